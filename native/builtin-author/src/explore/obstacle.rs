//! Why an operation has no test, and what would unlock it.

use antigen_engine::Secrets;
use antigen_openapi::Spec;

use crate::call::{Call, Expr};
use crate::run::Exchange;

const MAX_QUOTED_CHARACTERS: usize = 160;

#[derive(Debug, Clone)]
pub struct Obstacle {
    pub reason: String,
    pub remedy: String,
}

impl Obstacle {
    pub fn new(reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: remedy.into() }
    }

    pub fn unsafe_to_call() -> Self {
        let remedy = "Write this test by hand, against data that is yours to change, or exclude the operation.";
        Self::new("not called, since it could change data that the tests did not make", remedy)
    }

    pub fn out_of_time() -> Self {
        Self::new("the time ran out before it was tried", "Raise timeouts.llm.")
    }

    pub fn unreliable(reason: &str) -> Self {
        Self::new(reason, "Write this test by hand, or exclude the operation.")
    }

    /// `exchange` is that of `call`, or of the step of its set-up that failed.
    pub fn of_reply(spec: &Spec, call: &Call, exchange: &Exchange, secrets: &Secrets) -> Self {
        let text = secrets.mask(&exchange.text);
        let words =
            text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|it| !it.is_empty());
        let quote: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED_CHARACTERS).collect();
        let reply =
            if exchange.status == 0 { quote } else { format!("{} {quote}", exchange.status).trim_end().to_owned() };
        if exchange.operation != call.operation {
            let step = &spec.operations[exchange.operation];
            return Self::new(format!("its set-up {step} gave {reply}"), format!("Make {step} work each time."));
        }
        Self::new(reply, remedy(spec, call, exchange.status))
    }
}

fn remedy(spec: &Spec, call: &Call, status: u16) -> String {
    let operation = &spec.operations[call.operation];
    let guessed = call.path.iter().filter(|(_, value)| !matches!(value, Expr::Link(_) | Expr::Given(..)));
    let guessed: Vec<&str> = guessed.map(|(name, _)| name.as_str()).collect();
    let give = |what: &str, names: &[&str]| {
        let entries: Vec<String> = names.iter().map(|name| format!("{name}: …")).collect();
        format!("Give {what} in antigen.yml: values: {{\"{operation}\": {{{}}}}}", entries.join(", "))
    };
    match status {
        0 => "If it is a stream or a long poll, exclude it.".to_owned(),
        401 | 403 => "Give credentials that may call it under `auth`, if that is what the reply means.".to_owned(),
        429 => "Lower rateLimit.".to_owned(),
        300..400 => "It redirects, and only a 2xx counts. Check the base URL, or exclude it.".to_owned(),
        400 | 404 | 410 | 422 | 500 if !guessed.is_empty() => give("something that exists", &guessed),
        400 | 422 => give("values that the server takes", &["FIELD"]),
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
