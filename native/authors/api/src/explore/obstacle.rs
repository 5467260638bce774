//! Why an operation has no test, and what would unlock it.

use antigen_base::{Secrets, pattern};
use antigen_openapi::Spec;
use antigen_ownership::Refusal;
use serde_json::Value;

use crate::call::{Call, Expr, OperationId};
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::value::{leaves, plain_text};

pub(super) const FAILING_SERVER_REMEDY: &str =
    "See its log, and start it again. With `server:` in antigen.yml, Antigen does that itself.";
const MAX_BLAMED: usize = 3;
const MAX_QUOTED_CHARACTERS: usize = 160;

#[derive(Debug, Clone)]
pub struct Obstacle {
    pub reason: String,
    pub remedy: String,
    /// Whether the operation is not safe to call, as opposed to called in vain.
    pub is_left_out: bool,
    /// The operation that should have made what this one needs.
    pub needs: Option<OperationId>,
}

impl Obstacle {
    pub fn new(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: remedy.into(), is_left_out: false, needs: None }
    }

    pub fn left_out(refusal: &Refusal) -> Self {
        Self { is_left_out: true, ..Self::new(refusal.cause(), refusal.remedy()) }
    }

    pub fn lacks_maker(spec: &Spec, id: OperationId) -> Self {
        let maker = &spec.operations[id];
        let reason = format!("it needs a thing from {maker}, which was not reached");
        Self { needs: Some(id), ..Self::new(reason, format!("Make {maker} work.")) }
    }

    pub fn out_of_time() -> Self {
        Self::new("the time ran out before it was tried", "Raise timeouts.llm.")
    }

    pub fn unreliable(reason: &str) -> Self {
        Self::new(reason, "Write this test by hand, or exclude the operation.")
    }

    /// `exchange` is that of `call`, or of the step of its set-up that failed.
    pub fn of_reply(spec: &Spec, call: &Call, exchange: &Exchange, secrets: &Secrets) -> Self {
        if let Some(refusal) = &exchange.refusal {
            let is_own = exchange.operation == call.operation;
            let reason = format!("its set-up {} is left out", refusal.operation);
            return Self { reason: if is_own { refusal.cause() } else { reason }, ..Self::left_out(refusal) };
        }
        secrets.learn_text(&exchange.text);
        let text = message_of(&secrets.mask(&exchange.text));
        let words =
            text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|it| !it.is_empty());
        let quote: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED_CHARACTERS).collect();
        let location = exchange.headers["location"].as_str().filter(|_| (300..400).contains(&exchange.status));
        let quote = location.map_or(quote, |it| format!("to {}", secrets.mask(it.split('?').next().unwrap_or(it))));
        let reply =
            if exchange.status == 0 { quote } else { format!("{} {quote}", exchange.status).trim_end().to_owned() };
        if exchange.met_failing_server {
            return Self::new("the server had begun to fail requests that worked before", FAILING_SERVER_REMEDY);
        }
        if exchange.operation != call.operation {
            let step = &spec.operations[exchange.operation];
            return Self::new(format!("its set-up {step} gave {reply}"), format!("Make {step} work each time."));
        }
        Self::new(reply, remedy(spec, call, exchange))
    }
}

/// A long reply may begin with ids and codes, so only its sentences are quoted. Of a page, its title is.
fn message_of(text: &str) -> String {
    fn sentences(key: &str, value: &Value) -> Vec<String> {
        match value {
            Value::Object(members) => {
                members.iter().filter(|(key, _)| *key != "input").flat_map(|(key, it)| sentences(key, it)).collect()
            }
            Value::Array(items) if key == "loc" => vec![items.iter().map(plain_text).collect::<Vec<_>>().join(".")],
            Value::Array(items) => items.iter().flat_map(|item| sentences(key, item)).collect(),
            Value::String(text) if text.contains(' ') => vec![format!("{key}: {text}")],
            _ => Vec::new(),
        }
    }
    let reply = serde_json::from_str::<Value>(text).ok();
    let of_json = reply.map(|reply| sentences("error", &reply).join("; ")).filter(|it| !it.is_empty());
    let of_page = || Some(pattern!("(?is)<title>(.*?)</title>").captures(text)?[1].to_owned());
    let message = of_json.or_else(of_page).filter(|_| text.len() > MAX_QUOTED_CHARACTERS);
    message.unwrap_or_else(|| text.to_owned())
}

fn remedy(spec: &Spec, call: &Call, refusal: &Exchange) -> String {
    let (operation, status, validation_error) =
        (&spec.operations[call.operation], refusal.meaning(), ValidationError::of(refusal));
    let body = spec.shape(operation.body.as_ref().and_then(|body| body.schema));
    let inputs = body.writable_keys().into_iter().chain(operation.parameters.iter().map(|it| it.name.as_str()));
    let is_blamed = |key: &&str| {
        validation_error.names(key) || refusal.sent[key].as_str().is_some_and(|it| validation_error.quotes(it))
    };
    let blamed: Vec<&str> = inputs.filter(is_blamed).take(MAX_BLAMED).collect();
    let guessed = call.path.iter().filter(|(_, value)| !matches!(value, Expr::Link(_) | Expr::Given(..)));
    let guessed: Vec<&str> = guessed.map(|(name, _)| name.as_str()).collect();
    let unused = call.body.iter().flat_map(Expr::members).filter(|(_, value)| *value == Expr::UnusedId);
    let unused: Vec<&str> = unused.map(|(name, _)| name.as_str()).collect();
    let give = |what: &str, names: &[&str]| {
        let entries: Vec<String> = names.iter().map(|name| format!("{name}: …")).collect();
        format!("Give {what} in antigen.yml: values: {{\"{operation}\": {{{}}}}}", entries.join(", "))
    };
    match status {
        0 => refusal.remedy.unwrap_or("If it is a stream or a long poll, exclude it.").to_owned(),
        401 | 403 => "Give credentials that may call it under `auth`, if that is what the reply means.".to_owned(),
        429 => "Lower rateLimit.".to_owned(),
        300..400 => "It redirects, and only a 2xx counts. Check the base URL, or exclude it.".to_owned(),
        400 | 404 | 410 | 422 | 500 if !guessed.is_empty() => give("something that exists", &guessed),
        400 | 404 | 409 | 422 if !unused.is_empty() => give("something that the tests may use", &unused),
        400 | 404 | 409 | 422 if !blamed.is_empty() => give("values that the server takes", &blamed),
        400 | 422 => give("values that the server takes", &["FIELD"]),
        404 if leaves(&refusal.sent, usize::MAX).iter().any(|(keys, _)| !keys.is_empty()) => {
            give("something that exists", &["FIELD"])
        }
        404 | 405 | 501 if call.path.is_empty() => {
            "This server does not offer it. Turn it on, or exclude it.".to_owned()
        }
        415 => "Correct the media type of its body in the spec.".to_owned(),
        500.. => "Put the server's error right.".to_owned(),
        _ => {
            "It needs a state that no sequence of calls brought about. Write this test by hand, or use a model author."
                .to_owned()
        }
    }
}
