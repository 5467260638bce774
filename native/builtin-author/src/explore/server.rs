//! Sends calls to the live server, exactly as the generated `Request` class will.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use antigen_api::{Auth, Login, Setting, blocking_client, describe_failure};
use antigen_engine::{Error, Result};
use antigen_openapi::{Operation, is_json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::Value;

use super::imagined;
use crate::BuiltinSettings;
use crate::call::{Call, Exchange, Expr, Run, plain_text};
use crate::recipes::Recipes;

/// A call that takes longer, such as a stream or a long poll, has no place in a suite.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 8 << 20;
const MAX_RETRY_AFTER_SECONDS: u64 = 5;
/// After this many refused connections in a row, the server counts as down.
const MAX_REFUSED_CONNECTIONS: usize = 3;
const BOUNDARY: &str = "antigen-form-boundary";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

pub struct Server<'a> {
    settings: &'a BuiltinSettings,
    /// None where replies are imagined from the spec.
    client: Option<Client>,
    /// The header that the configured login gave.
    login: Option<(String, String)>,
    pub logins: Vec<Exchange>,
    cancelled: Arc<AtomicBool>,
    refused_connections: usize,
    has_answered: bool,
}

struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Option<String>,
}

impl Request {
    fn curl(&self, base_url: &str) -> String {
        let quote = |text: &str| format!("'{}'", text.replace('\'', "'\\''"));
        let path = quote(self.url.strip_prefix(base_url).unwrap_or(&self.url));
        let headers = self.headers.iter().map(|(name, value)| format!(" -H {}", quote(&format!("{name}: {value}"))));
        let body = self.body.iter().map(|body| format!(" --data-raw {}", quote(body)));
        let options: String = headers.chain(body).collect();
        format!("curl -X {} \"${}\"{path}{options}", self.method, Setting::base_url().variable)
    }
}

impl<'a> Server<'a> {
    pub fn connect(settings: &'a BuiltinSettings, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let client = settings.live.then(|| blocking_client(REQUEST_TIMEOUT.min(settings.timeout))).transpose()?;
        let mut server = Self {
            settings,
            client,
            login: None,
            logins: Vec::new(),
            cancelled,
            refused_connections: 0,
            has_answered: false,
        };
        if let Some(login) = settings.api.auth.login.as_ref().filter(|_| settings.live) {
            server.log_in(login)?;
        }
        Ok(server)
    }

    fn log_in(&mut self, login: &Login) -> Result<()> {
        let mut headers: Vec<_> = self.settings.api.auth.headers.clone().into_iter().collect();
        headers.push(("Content-Type".to_owned(), "application/json".to_owned()));
        let body = Some(Value::from_iter(login.body.clone()).to_string());
        let url = format!("{}{}", self.settings.api.base_url, login.path);
        let (status, text) = self.transmit(&Request { method: login.method.clone(), url, headers, body })?;
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        let token = login.token.split('.').fold(&reply, |value, key| &value[key]).as_str().ok_or_else(|| {
            let request = format!("{} {}", login.method, login.path);
            Error::bad_input(format!("The login {request} answered {status}, with no token at `{}`", login.token))
                .hint("Check the path, the credentials and `token` under auth.login in antigen.yml.")
        })?;
        let value = format!("{}{token}", login.prefix);
        Auth::register_header(&value, &self.settings.secrets);
        self.login = Some((login.header.clone(), value));
        self.logins.push(Exchange { status, reply: Some(reply), ..Exchange::default() });
        Ok(())
    }

    /// Sends `call` and adds the exchange to `run`. One that cannot be sent has status 0.
    pub fn send(&mut self, call: &Call, run: &mut Run, recipes: &Recipes) -> Result<Exchange> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::unavailable("Exploring was interrupted"));
        }
        let operation = &self.settings.spec.operations[call.operation];
        let mut exchange = Exchange { operation: call.operation, ..Exchange::default() };
        match self.prepare(operation, call, run, &mut exchange) {
            None => exchange.text = "an earlier reply lacked a value that this call needs".to_owned(),
            Some(_) if self.client.is_none() => imagined::answer(&self.settings.spec, operation, &mut exchange),
            Some(mut request) => {
                exchange.curl = request.curl(&self.settings.api.base_url);
                let own_headers = request.headers.len();
                request.headers.extend(if call.anonymous { Vec::new() } else { self.credentials(run, recipes) });
                (exchange.status, exchange.text) = self.transmit(&request)?;
                // The token may have expired.
                if let Some(login) =
                    self.settings.api.auth.login.as_ref().filter(|_| exchange.status == 401 && !call.anonymous)
                {
                    self.log_in(login)?;
                    request.headers.splice(own_headers.., self.credentials(run, recipes));
                    (exchange.status, exchange.text) = self.transmit(&request)?;
                }
                exchange.reply = serde_json::from_str(&exchange.text).ok();
            }
        }
        run.exchanges.push(exchange.clone());
        Ok(exchange)
    }

    fn credentials(&self, run: &Run, recipes: &Recipes) -> Vec<(String, String)> {
        let session = recipes.session.as_ref().and_then(|session| {
            let token = plain_text(run.resolve(&session.token)?);
            Some((session.header.clone(), format!("{}{token}", session.prefix)))
        });
        self.settings.api.auth.headers.clone().into_iter().chain(self.login.clone()).chain(session).collect()
    }

    fn prepare(&self, operation: &Operation, call: &Call, run: &mut Run, exchange: &mut Exchange) -> Option<Request> {
        exchange.path = run.evaluate_members(&call.path)?;
        let mut path = operation.path.split('#').next()?.to_owned();
        for (name, value) in pairs(&exchange.path) {
            // A dot segment would lead to another operation, which may be excluded.
            if value.chars().all(|letter| letter == '.') {
                return None;
            }
            path = path.replace(&format!("{{{name}}}"), &encode(&value));
        }
        if self.leads_to_excluded(operation, &path) {
            return None;
        }
        let query = url_encoded(&run.evaluate_members(&call.query)?);
        let separator = if query.is_empty() {
            ""
        } else if path.contains('?') {
            "&"
        } else {
            "?"
        };
        let url = format!("{}{path}{separator}{query}", self.settings.api.base_url);
        let headers = pairs(&run.evaluate_members(&call.headers)?);
        let mut request = Request { method: operation.method.clone(), url, headers, body: None };
        if let Some((body, declared)) = call.body.as_ref().zip(operation.body.as_ref()) {
            exchange.sent = run.evaluate(body)?;
            let (media_type, content) = serialize(&declared.media_type, body, &exchange.sent);
            request.headers.push(("Content-Type".to_owned(), media_type));
            request.body = Some(content);
        }
        Some(request)
    }

    fn leads_to_excluded(&self, operation: &Operation, path: &str) -> bool {
        let is_excluded = |found: &Operation| self.settings.api.exclusions.excludes(&found.method, &found.path);
        let routed = self.client.as_ref().and_then(|_| self.settings.spec.find_operation(&operation.method, path));
        is_excluded(operation) || routed.is_some_and(is_excluded)
    }

    /// The status and the body, or 0 and why there is none.
    fn transmit(&mut self, request: &Request) -> Result<(u16, String)> {
        let mut outcome = self.transmit_once(request);
        if let Ok(reply) = &outcome
            && reply.status() == 429
        {
            let seconds = reply.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            std::thread::sleep(Duration::from_secs(seconds.unwrap_or(1).min(MAX_RETRY_AFTER_SECONDS)));
            outcome = self.transmit_once(request);
        }
        match outcome {
            Ok(reply) => {
                (self.has_answered, self.refused_connections) = (true, 0);
                let status = reply.status().as_u16();
                Ok(read_body(reply).map_or_else(|| (0, "the reply did not end".to_owned()), |text| (status, text)))
            }
            Err((cause, is_refused)) => {
                self.refused_connections += usize::from(is_refused);
                if is_refused && (!self.has_answered || self.refused_connections >= MAX_REFUSED_CONNECTIONS) {
                    return Err(self.settings.api.server_down(&cause));
                }
                Ok((0, cause))
            }
        }
    }

    /// A failure comes with whether it was one to connect.
    fn transmit_once(&self, request: &Request) -> Result<reqwest::blocking::Response, (String, bool)> {
        let method = Method::from_bytes(request.method.as_bytes()).ok();
        let (client, method) = self.client.as_ref().zip(method).ok_or(("not an HTTP method".to_owned(), false))?;
        let mut builder = client.request(method, &request.url);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if request.body.is_some() || matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
            let body = request.body.clone().unwrap_or_default();
            builder = builder.header("Content-Length", body.len()).body(body);
        }
        builder.send().map_err(|failure| (describe_failure(&failure), failure.is_connect()))
    }
}

/// None for a reply that is too long or too slow, as a stream is.
fn read_body(mut reply: impl std::io::Read) -> Option<String> {
    let (started, mut bytes, mut buffer) = (Instant::now(), Vec::new(), [0; 1 << 14]);
    while started.elapsed() < REQUEST_TIMEOUT && (bytes.len() as u64) < MAX_REPLY_BYTES {
        match reply.read(&mut buffer).ok()? {
            0 => return Some(String::from_utf8_lossy(&bytes).into_owned()),
            count => bytes.extend(&buffer[..count]),
        }
    }
    None
}

/// The media type and the content.
fn serialize(media_type: &str, body: &Expr, value: &Value) -> (String, String) {
    match body {
        _ if is_json(media_type) => (media_type.to_owned(), value.to_string()),
        Expr::Object(members) if media_type.starts_with("multipart") => {
            let part = |(name, member): &(String, Expr)| {
                let is_file = *member == Expr::File;
                let file = if is_file { "; filename=\"sample.txt\"\r\nContent-Type: text/plain" } else { "" };
                let content = plain_text(&value[name]);
                format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name={name:?}{file}\r\n\r\n{content}\r\n")
            };
            let parts: String = members.iter().map(part).collect();
            (format!("multipart/form-data; boundary={BOUNDARY}"), format!("{parts}--{BOUNDARY}--\r\n"))
        }
        Expr::Object(_) => (media_type.to_owned(), url_encoded(value)),
        _ => (media_type.to_owned(), plain_text(value)),
    }
}

fn pairs(object: &Value) -> Vec<(String, String)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), plain_text(value))).collect()
}

fn url_encoded(object: &Value) -> String {
    let pairs = pairs(object).into_iter().map(|(name, value)| format!("{}={}", encode(&name), encode(&value)));
    pairs.collect::<Vec<_>>().join("&")
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
