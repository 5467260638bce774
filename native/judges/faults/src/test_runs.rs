//! Reads from a live recording what each test sent and received, and how it ended.

use antigen_api_client::Setting;
use antigen_base::Secrets;
use antigen_base::text::shortened;
use antigen_events::{TestEnd, TestExchange, TestRun};
use antigen_runner::TestResult;
use serde_json::Value;

use crate::JudgeSettings;
use crate::traffic::{Recording, Reply, Request};

/// A larger body is not looked into.
const MAX_JSON_BYTES: usize = 256 << 10;
const MAX_CURL_BODY_LETTERS: usize = 4000;
/// Clients add these by themselves.
const AUTOMATIC_HEADERS: [&str; 3] = ["user-agent", "accept-encoding", "host"];

/// Each with the id of its node. A class is among them only if its own set-up or clean-up went wrong.
pub fn of(recording: &Recording, settings: &JudgeSettings) -> Vec<(String, TestRun)> {
    let timeline = &recording.timeline;
    let mut owned = vec![Vec::new(); recording.nodes.len()];
    for (index, exchange) in recording.exchanges.iter().enumerate().filter(|(_, it)| !it.request.is_foreign) {
        if timeline.failures.get(&exchange.owner).is_none_or(|failure| index < failure.exchanges) {
            owned[exchange.owner].push(exchange_of(&exchange.request, Some(&exchange.reply), settings));
        }
    }
    // After an outage, only the result of the test whose request got no reply is meaningful.
    let first_broken = timeline.outage.and(recording.exchanges.iter().find(|exchange| exchange.reply.is_broken));
    let is_after_outage = |node: usize| first_broken.is_some_and(|broken| node > broken.owner);

    let mut runs = Vec::new();
    for ((index, node), mut exchanges) in recording.nodes.iter().enumerate().zip(owned) {
        let failure = timeline.failures.get(&index);
        let end = match (timeline.refusals.get(&index).or(node.obstacle.as_ref()), &node.result) {
            (Some(reason), _) => TestEnd::Refused(settings.present_reason(reason)),
            _ if is_after_outage(index) => TestEnd::Unknown,
            (_, Some(TestResult::Failed(failure))) => {
                TestEnd::Failed { message: settings.present(&failure.message), location: failure.location.clone() }
            }
            (_, None) if failure.is_some() => {
                TestEnd::Failed { message: "It did not finish.".to_owned(), location: None }
            }
            (_, Some(TestResult::Passed)) => TestEnd::Passed,
            _ => TestEnd::Unknown,
        };
        let awaited = failure.and_then(|failure| failure.awaited.as_ref());
        exchanges.extend(awaited.map(|request| exchange_of(request, None, settings)));
        if node.test.is_test || matches!(end, TestEnd::Failed { .. } | TestEnd::Refused(_)) {
            let run = TestRun { test: node.test.name.clone(), end, is_unfinished: node.result.is_none(), exchanges };
            runs.push((node.test.id.clone(), run));
        }
    }
    runs
}

fn exchange_of(request: &Request, reply: Option<&Reply>, settings: &JudgeSettings) -> TestExchange {
    let json = |body: &[u8]| -> Value {
        Some(body)
            .filter(|body| body.len() <= MAX_JSON_BYTES)
            .and_then(|it| serde_json::from_slice(it).ok())
            .unwrap_or_default()
    };
    let (reply, query) = (reply.filter(|reply| !reply.is_broken), request.query.as_deref().unwrap_or_default());
    let is_secret = |text: &str| settings.secrets.mask(text) != text;
    TestExchange {
        operation: request.operation.to_string(),
        path: request.path.clone(),
        query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        has_credentials: is_secret(query)
            || request.headers.iter().any(|(name, value)| {
                Secrets::is_credential_header(name.as_str()) || value.to_str().is_ok_and(is_secret)
            }),
        status: reply.map(|reply| reply.status.as_u16()),
        sent: json(&request.body),
        reply: reply.map(|reply| json(&reply.body)).unwrap_or_default(),
        curl: curl(request, settings),
    }
}

/// One line that repeats a request. It reads the base URL and each credential from a variable.
pub fn curl(request: &Request, settings: &JudgeSettings) -> String {
    let quoted = |text: &str| quote(&shortened(&settings.secrets.mask(text), MAX_CURL_BODY_LETTERS));
    let base = settings.target.base_url.as_deref().and_then(|url| url::Url::parse(url).ok());
    let below_base = base.and_then(|base| request.path.strip_prefix(base.path().trim_end_matches('/')));
    let query = request.query.as_ref().map(|query| format!("?{query}")).unwrap_or_default();
    let url = match below_base {
        Some(path) => format!("\"${}\"{}", Setting::base_url().variable, quoted(&format!("{path}{query}"))),
        None => quoted(&format!("{}{}{query}", request.origin, request.path)),
    };
    let method = &request.operation.method;
    let method = if method.chars().all(|letter| letter.is_ascii_alphabetic()) { method.clone() } else { quote(method) };
    let mut line = format!("curl -X {method} {url}");
    for (name, value) in request.headers.iter().filter(|(name, _)| !AUTOMATIC_HEADERS.contains(&name.as_str())) {
        let (name, value) = (name.as_str(), String::from_utf8_lossy(value.as_bytes()));
        if Secrets::is_credential_header(name) {
            let variable = Setting::named(&format!("header.{name}")).variable;
            line += &format!(" -H {}\"${variable}\"", quote(&format!("{name}: ")));
        } else if value != "*/*" {
            line += &format!(" -H {}", quoted(&format!("{name}: {value}")));
        }
    }
    match std::str::from_utf8(&request.body) {
        Ok("") => line,
        Ok(body) => format!("{line} --data-raw {}", quoted(body)),
        Err(_) => format!("{line} --data-binary @body.bin"),
    }
}

/// The result is one word for a shell, on one line.
fn quote(text: &str) -> String {
    if text.contains(['\r', '\n']) {
        format!("$'{}'", text.replace('\\', r"\\").replace('\'', r"\'").replace('\r', r"\r").replace('\n', r"\n"))
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
