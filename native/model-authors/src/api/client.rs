//! One completion: it is sent again while the trouble may pass, and changed where the server objects to a parameter.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use antigen_api::{describe_failure, is_loopback};
use antigen_config::{AuthorName, Endpoint};
use antigen_engine::{Error, Result};
use reqwest::RequestBuilder;
use serde_json::Value;
use url::Url;

use super::USUAL_REPLY_TOKENS;
use super::failure::{Failure, Kind};
use super::protocol::{Protocol, Quirks, Reply, Target, learn};
use super::{anthropic::Anthropic, gemini::Gemini, openai::OpenAi};
use crate::{Desk, Miss, Prompt, Question};

const RETRIES: u32 = 4;
/// A silent server has had the whole time limit each time, and may charge for each.
const RETRIES_AFTER_SILENCE: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A server that asks for more is out of quota, and no one would want the run to wait.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const KEY_CHECK_TIME: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Client {
    pub endpoint: Endpoint,
    base: Url,
    model: String,
    protocol: &'static dyn Protocol,
    http: reqwest::Client,
    quirks: Mutex<Quirks>,
}

pub enum Outcome {
    Replied(Reply),
    TooLong(String),
    Missed(Miss),
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let name = endpoint.protocol;
        if endpoint.api_key.is_none() && endpoint.is_providers_own() {
            return Err(Error::bad_input(format!("The author {name} needs a key, and none is set")).hint(format!(
                "Set {}, or run `antigen config --protocol {name} --api-key KEY --save`.",
                endpoint.key_variable()
            )));
        }
        let model = endpoint.model.as_ref().map(|model| model.value.clone()).ok_or_else(|| {
            Error::bad_input(format!("The author {name} needs a model's name"))
                .hint("Pass --model, or set `llm.model`.")
        })?;
        let base = Url::parse(&endpoint.base_url.value).map_err(|cause| {
            Error::bad_input(format!("The model's base URL is not usable: {cause}")).hint("Correct --llm-base-url.")
        })?;
        let protocol: &dyn Protocol = match name {
            AuthorName::Anthropic => &Anthropic,
            AuthorName::Gemini => &Gemini,
            _ => &OpenAi,
        };
        let http = if is_loopback(&base) { antigen_api::client()? } else { antigen_api::outbound_client()? };
        Ok(Self { endpoint, base, model, protocol, http, quirks: Mutex::default() })
    }

    pub async fn check_key(&self, desk: &Desk) -> Result<()> {
        let target = self.target();
        let request = self.http.get(self.protocol.list_of_models(&target)).timeout(KEY_CHECK_TIME);
        match self.send(request, &target).await {
            // A key may be allowed to complete, and not to list.
            Err(failure)
                if failure.kind == Kind::BadKey && failure.status != 403 && !failure.objection.contains("scope") =>
            {
                Err(self.error(&failure, desk))
            }
            _ => Ok(()),
        }
    }

    pub async fn complete(
        &self,
        question: &Question,
        prompt: &Prompt,
        limit: Option<u64>,
        desk: &Desk,
    ) -> Result<Outcome> {
        let (place, mut log, mut retries) = (desk.log_prompt(&question.name, &prompt.whole())?, String::new(), 0);
        loop {
            let target = self.target();
            let limit = limit.map(|limit| limit.min(target.quirks.longest_reply.unwrap_or(limit)));
            let (url, body) = self.protocol.request(&target, prompt, limit);
            let request = self.http.post(url).header("content-type", "application/json").body(body.to_string());
            let sent = self.send(request.timeout(self.endpoint.timeout), &target).await;
            let failure = match sent.and_then(|text| self.read(&text)) {
                Ok(reply) => {
                    desk.log_reply(&place, &format!("{log}{}\n\n[{:?}]\n", reply.text, reply.stop))?;
                    return Ok(Outcome::Replied(reply));
                }
                Err(failure) => failure,
            };
            log += &format!("[{}] {}\n", failure.status, failure.message);
            desk.log_reply(&place, &log)?;
            if self.adapt(&failure, &target, limit.unwrap_or(USUAL_REPLY_TOKENS), desk) {
                continue;
            }
            let asked = match failure.kind {
                Kind::Passing(asked) => asked,
                Kind::TooLong => return Ok(Outcome::TooLong(desk.quote(&failure.message))),
                Kind::Filtered => {
                    let reason = format!("The provider refused the prompt: {}", desk.quote(&failure.message));
                    return Ok(Outcome::Missed(Miss::Refusal(reason)));
                }
                Kind::BadKey | Kind::OutOfMoney | Kind::Lasting => return Err(self.error(&failure, desk)),
            };
            let wait = asked.unwrap_or_else(|| (FIRST_WAIT * (1 << retries)).mul_f64(1.0 - fastrand::f64() / 4.0));
            if retries >= if failure.status == 0 { RETRIES_AFTER_SILENCE } else { RETRIES } || wait > LONGEST_WAIT {
                return Ok(Outcome::Missed(Miss::Outage(self.error(&failure, desk))));
            }
            let summary = self.error(&failure, desk).message;
            desk.events.warning(format!(
                "{}: {summary}. Trying again in {:.1} s.",
                question.title(),
                wait.as_secs_f64()
            ));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn target(&self) -> Target<'_> {
        let (key, quirks) =
            (self.endpoint.api_key.as_ref(), *self.quirks.lock().unwrap_or_else(PoisonError::into_inner));
        Target {
            endpoint: &self.endpoint,
            base: &self.base,
            model: &self.model,
            key: key.map(|key| &*key.value),
            quirks,
        }
    }

    /// The body of a 2xx reply.
    async fn send(&self, mut request: RequestBuilder, target: &Target<'_>) -> Result<String, Failure> {
        let custom = &self.endpoint.headers;
        for (name, value) in self.protocol.headers(target) {
            if !custom.keys().any(|own| own.eq_ignore_ascii_case(name)) {
                request = request.header(name, value);
            }
        }
        request = custom.iter().fold(request, |request, (name, value)| request.header(name, value));
        let silence = |failure: reqwest::Error| {
            let late = || format!("no reply within {:?} (llm.timeout)", self.endpoint.timeout);
            Failure::of_silence(if failure.is_timeout() && !failure.is_connect() {
                late()
            } else {
                describe_failure(&failure)
            })
        };
        let (mut response, mut body) = (request.send().await.map_err(silence)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(silence)?.filter(|_| body.len() < MAX_REPLY_BYTES) {
            body.extend(chunk);
        }
        let body = String::from_utf8_lossy(&body).into_owned();
        match response.status() {
            status if status.is_success() => Ok(body),
            status => Err(Failure::of_reply(status.as_u16(), response.headers(), &body)),
        }
    }

    fn read(&self, body: &str) -> Result<Reply, Failure> {
        let json = serde_json::from_str::<Value>(body).ok().filter(|json| json["error"].is_null());
        json.and_then(|json| self.protocol.read(&json)).ok_or_else(|| Failure::of_reply(200, &Default::default(), body))
    }

    /// Whether the request would now be another than the one that was sent to `target`.
    fn adapt(&self, failure: &Failure, target: &Target, limit: u64, desk: &Desk) -> bool {
        let mut quirks = self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        let is_refusal = matches!(failure.kind, Kind::Lasting | Kind::TooLong);
        if *quirks != target.quirks {
            return is_refusal;
        }
        let note = if !is_refusal {
            None
        } else if target.temperature().is_some() && failure.objection.contains("temperature") {
            learn(&mut quirks.refuses_temperature, "no temperature is sent")
        } else if let Some(longest) = failure.longest_reply(limit).filter(|_| quirks.longest_reply.is_none()) {
            quirks.longest_reply = Some(longest);
            Some("shorter replies are asked for")
        } else if failure.kind == Kind::Lasting {
            self.protocol.adapt(failure.status, &failure.objection, &mut quirks)
        } else {
            None
        };
        let objection = desk.quote(&failure.message);
        note.inspect(|note| desk.events.notice(format!("From now on {note}, as the server said: {objection}")))
            .is_some()
    }

    fn error(&self, failure: &Failure, desk: &Desk) -> Error {
        let server = format!("The model's server at {}", self.base.origin().ascii_serialization());
        let (status, words) = (failure.status, desk.quote(&failure.message));
        let words = words.trim_end_matches('.');
        let origin = self.endpoint.api_key.as_ref().and_then(|key| key.origin.as_deref());
        let (what, hint) = match (failure.kind, status) {
            (Kind::BadKey, _) => (
                format!("rejected the key ({status})"),
                match origin {
                    Some(origin) => format!("Check the key, which came from {origin}, and what it is allowed to do."),
                    None => format!("No key was sent. Set {}, or pass --api-key.", self.endpoint.key_variable()),
                },
            ),
            (Kind::OutOfMoney, _) => (
                format!("says that the account has no credit ({status})"),
                "Add credit, or use another key.".to_owned(),
            ),
            (_, 0) => (
                "does not answer".to_owned(),
                "Check --llm-base-url and the network, or raise `llm.timeout`.".to_owned(),
            ),
            (Kind::Passing(asked), _) => {
                let wait = asked.filter(|wait| *wait > LONGEST_WAIT).map(|wait| format!(" in {} s", wait.as_secs()));
                let hint = format!("Run again{}, perhaps with fewer --jobs.", wait.unwrap_or(" later".to_owned()));
                (format!("answered {status}"), format!("{hint} The replies so far are not paid for twice."))
            }
            (_, 200..400) => (
                format!("answered {status}, and not as {} does", self.endpoint.protocol),
                "Check --llm-base-url and --protocol.".to_owned(),
            ),
            _ => (
                format!("refused the request for {} ({status})", self.model),
                "Check --model, --protocol and --llm-base-url. `antigen config` shows them.".to_owned(),
            ),
        };
        Error::unavailable(format!("{server} {what}: {words}")).hint(hint)
    }
}
