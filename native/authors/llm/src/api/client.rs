//! One request for a completion. It is retried after a temporary failure, and changed if the server rejects a
//! parameter.

use std::sync::Mutex;
use std::time::Duration;

use antigen_api_client::describe_failure;
use antigen_base::{Error, Result, lock, pattern};
use antigen_config::{AuthorName, Endpoint};
use reqwest::RequestBuilder;
use tokio::time::timeout;
use url::Url;

use super::anthropic::Anthropic;
use super::failure::{Failure, Kind};
use super::gemini::Gemini;
use super::openai::OpenAi;
use super::protocol::{Protocol, Quirks, Reply, Target, learn};
use super::{USUAL_REPLY_TOKENS, stream};
use crate::model_context::estimate_tokens;
use crate::{ModelContext, ModelError, Prompt, Question};

const RETRIES: u32 = 4;
/// The waits between these retries add up to a minute. By then a limit on requests or tokens has been reset.
const RETRIES_AFTER_RATE_LIMIT: u32 = 9;
/// These are few, since each one waits for the whole time limit and may be charged.
const RETRIES_AFTER_SILENCE: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MOST_DOUBLINGS: u32 = 5;
/// A server that asks for a longer wait has run out of quota, and the run should not wait for that.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const KEY_CHECK_TIME: Duration = Duration::from_secs(10);
/// A server may keep the connection alive for ever without finishing its reply.
const LONGEST_REPLY_TIME: Duration = Duration::from_secs(30 * 60);
/// A stream has some hundred bytes for each token.
const MAX_REPLY_BYTES: usize = 64 << 20;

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
    Missed(ModelError),
}

/// What has come back for one request.
#[derive(Default)]
struct Received {
    body: Vec<u8>,
    /// False if the server was not reached, or refused the request.
    may_be_billed: bool,
}

/// A request that is under way. If it is lost, or dropped at a time limit, the budget is charged an estimate.
struct Try<'a> {
    client: &'a Client,
    prompt: &'a Prompt,
    model_context: &'a ModelContext,
    received: Received,
}

impl Drop for Try<'_> {
    fn drop(&mut self) {
        if self.received.may_be_billed {
            let text = stream::text_so_far(&String::from_utf8_lossy(&self.received.body), self.client.protocol);
            self.model_context.charge(None, self.prompt, &text, self.client.endpoint.price);
        }
    }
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
        let http = antigen_api_client::client(base.as_str())?;
        Ok(Self { endpoint, base, model, protocol, http, quirks: Mutex::default() })
    }

    pub async fn check_key(&self, model_context: &ModelContext) -> Result<()> {
        let target = self.target();
        let request = self.http.get(self.protocol.list_of_models(&target)).timeout(KEY_CHECK_TIME);
        match self.send(request, &target, &mut Received::default()).await {
            // A key may be allowed to request completions but not to list models.
            Err(failure)
                if failure.kind == Kind::BadKey && failure.status != 403 && !failure.objection.contains("scope") =>
            {
                Err(self.error(&failure, model_context))
            }
            _ => Ok(()),
        }
    }

    pub async fn complete(
        &self,
        question: &Question,
        prompt: &Prompt,
        limit: Option<u64>,
        model_context: &ModelContext,
    ) -> Result<Outcome> {
        let (mut index, mut log, mut retries) = (None, String::new(), 0);
        loop {
            let (input, wanted) = (estimate_tokens(&prompt.whole()), limit.unwrap_or(USUAL_REPLY_TOKENS));
            let Some(reservation) = model_context.budget_tracker.allow(input, wanted, self.endpoint.price).await else {
                return Ok(Outcome::Missed(ModelError::OverBudget));
            };
            let index = match &mut index {
                Some(index) => index,
                none => none.insert(model_context.log_prompt(&question.name, &prompt.whole())?),
            };
            let (target, limit) = (self.target(), reservation.output_tokens.or(limit));
            let limit = limit.map(|limit| limit.min(target.quirks.longest_reply.unwrap_or(limit)));
            let failure = match self.try_once(&target, prompt, limit, model_context).await {
                Ok(reply) => {
                    model_context.log_reply(index, &format!("{log}{}\n\n[{:?}]\n", reply.text, reply.stop))?;
                    return Ok(Outcome::Replied(reply));
                }
                Err(failure) => failure,
            };
            drop(reservation);
            log += &format!("[{}] {}\n", failure.status, failure.message);
            model_context.log_reply(index, &log)?;
            if self.adapt(&failure, &target, limit.unwrap_or(USUAL_REPLY_TOKENS), model_context) {
                continue;
            }
            let asked = match failure.kind {
                Kind::Passing(asked) => asked,
                Kind::TooLong => return Ok(Outcome::TooLong(model_context.quote(&failure.message))),
                Kind::Filtered => {
                    let reason = format!("The provider refused the prompt: {}", model_context.quote(&failure.message));
                    return Ok(Outcome::Missed(ModelError::Refusal(reason)));
                }
                Kind::BadKey | Kind::OutOfMoney | Kind::Lasting => return Err(self.error(&failure, model_context)),
            };
            let wait = asked.unwrap_or_else(|| {
                (FIRST_WAIT * (1 << retries.min(MOST_DOUBLINGS))).mul_f64(1.0 - fastrand::f64() / 4.0)
            });
            let most_retries = match (failure.status, asked) {
                (0, _) => RETRIES_AFTER_SILENCE,
                (429, None) => RETRIES_AFTER_RATE_LIMIT,
                _ => RETRIES,
            };
            if retries >= most_retries || wait > LONGEST_WAIT {
                return Ok(Outcome::Missed(ModelError::Outage(self.error(&failure, model_context))));
            }
            let summary = self.error(&failure, model_context).message;
            model_context.events.warning(format!(
                "{}: {summary}. Trying again in {:.1} s.",
                question.title(),
                wait.as_secs_f64()
            ));
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    /// Sends the request, and charges the budget for it.
    async fn try_once(
        &self,
        target: &Target<'_>,
        prompt: &Prompt,
        limit: Option<u64>,
        model_context: &ModelContext,
    ) -> Result<Reply, Failure> {
        let (url, body) = self.protocol.request(target, prompt, limit);
        let request = self.http.post(url).header("content-type", "application/json").body(body.to_string());
        let mut current = Try { client: self, prompt, model_context, received: Received::default() };
        let sent = self.send(request.timeout(LONGEST_REPLY_TIME), target, &mut current.received).await;
        let reply = match (stream::read(&String::from_utf8_lossy(&current.received.body), self.protocol), sent) {
            // A connection may break, or stay open, after the last event.
            (Ok(reply), _) if current.received.may_be_billed => reply,
            (_, Err(failure)) => return Err(failure),
            (reply, Ok(())) => reply?,
        };
        current.received.may_be_billed = false;
        model_context.charge(reply.usage, prompt, &reply.text, self.endpoint.price);
        Ok(reply)
    }

    fn target(&self) -> Target<'_> {
        let (key, quirks) = (self.endpoint.api_key.as_ref(), *lock(&self.quirks));
        Target {
            endpoint: &self.endpoint,
            base: &self.base,
            model: &self.model,
            key: key.map(|key| &*key.value),
            quirks,
        }
    }

    /// Fails unless the status is 2xx. The time limit counts only time without data, so a long reply may take longer.
    async fn send(
        &self,
        mut request: RequestBuilder,
        target: &Target<'_>,
        received: &mut Received,
    ) -> Result<(), Failure> {
        let custom = &self.endpoint.headers;
        for (name, value) in self.protocol.headers(target) {
            if !custom.keys().any(|own| own.eq_ignore_ascii_case(name)) {
                request = request.header(name, value);
            }
        }
        request = custom.iter().fold(request, |request, (name, value)| request.header(name, value));
        let limit = self.endpoint.timeout;
        let silent = |_| Failure::of_silence(format!("no reply within {limit:?} (llm.timeout)"));
        let broken = |failure: reqwest::Error| Failure::of_silence(describe_failure(&failure));
        received.may_be_billed = true;
        let sent = timeout(limit, request.send()).await.map_err(silent)?;
        received.may_be_billed = sent.as_ref().map_or_else(|it| !it.is_connect(), |it| it.status().is_success());
        let mut response = sent.map_err(broken)?;
        while received.body.len() < MAX_REPLY_BYTES
            && let Some(chunk) = timeout(limit, response.chunk()).await.map_err(silent)?.map_err(broken)?
        {
            received.body.extend(chunk);
        }
        match response.status() {
            status if status.is_success() => Ok(()),
            status => {
                Err(Failure::of_reply(status.as_u16(), response.headers(), &String::from_utf8_lossy(&received.body)))
            }
        }
    }

    /// Changes the request after a refusal. Returns whether it now differs from the one that was sent to `target`.
    fn adapt(&self, failure: &Failure, target: &Target, limit: u64, model_context: &ModelContext) -> bool {
        let mut quirks = lock(&self.quirks);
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
            self.protocol.adapt(failure.status, &failure.objection, &mut quirks).or_else(|| {
                let is_about_streaming = failure.status != 200 && pattern!(r"\bstream").is_match(&failure.objection);
                is_about_streaming.then(|| learn(&mut quirks.refuses_streaming, "replies are not streamed"))?
            })
        } else {
            None
        };
        let objection = model_context.quote(&failure.message);
        note.inspect(|note| model_context.events.notice(format!("From now on {note}, as the server said: {objection}")))
            .is_some()
    }

    fn error(&self, failure: &Failure, model_context: &ModelContext) -> Error {
        let server = format!("The model's server at {}", self.base.origin().ascii_serialization());
        let (status, words) = (failure.status, model_context.quote(&failure.message));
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
                (
                    format!("answered {status}"),
                    format!("{hint} The next run reuses the replies that were already paid for."),
                )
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
