//! A model behind an HTTP API: it is asked until it gives code, within limits.

mod anthropic;
mod client;
mod failure;
mod gemini;
mod openai;
mod protocol;
mod stream;

use std::time::Duration;

use antigen_base::Result;
use antigen_config::{AuthorName, Endpoint};

use crate::{Answer, ModelContext, ModelError, Prompt, Question, templates};
use client::{Client, Outcome};
use protocol::Stop;

/// Enough for one class of tests and the reasoning before it.
const USUAL_REPLY_TOKENS: u64 = 16_000;
const LONG_REPLY_TOKENS: u64 = 32_000;
/// How often a model is asked within one attempt when its reply is cut off or holds no code.
const ASKINGS: usize = 3;

pub struct ModelApi {
    client: Client,
    /// For one question, with all its retries.
    time_limit: Option<Duration>,
}

impl ModelApi {
    pub fn new(endpoint: Endpoint, time_limit: Option<Duration>) -> Result<Self> {
        Ok(Self { client: Client::new(endpoint)?, time_limit })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.client.endpoint
    }

    pub fn id(&self) -> &'static str {
        self.endpoint().protocol.as_str()
    }

    pub fn title(&self) -> &'static str {
        match self.endpoint().protocol {
            AuthorName::Anthropic => "Anthropic",
            AuthorName::Gemini => "Gemini",
            AuthorName::OpenaiZhipu => "Zhipu",
            _ => "OpenAI",
        }
    }

    /// Fails if the provider rejects the key. The check is free. Any other problem shows in the first real request.
    pub async fn check_key(&self, model_context: &ModelContext) -> Result<()> {
        self.client.check_key(model_context).await
    }

    pub(crate) async fn ask(&self, question: &Question, model_context: &ModelContext) -> Result<Answer> {
        let askings = if question.wants_text { 1 } else { ASKINGS };
        let Some(limit) = self.time_limit else { return self.converse(question, model_context, askings).await };
        let late = || format!("{} did not finish within {limit:?} (timeouts.llm).", self.title());
        let answer = tokio::time::timeout(limit, self.converse(question, model_context, askings)).await;
        answer.unwrap_or_else(|_| Ok(Answer::missed(ModelError::Shortfall(late()))))
    }

    pub(crate) async fn converse(
        &self,
        question: &Question,
        model_context: &ModelContext,
        askings: usize,
    ) -> Result<Answer> {
        let (mut prompts, mut limit) = (question.lean_prompt.iter(), self.endpoint().max_output_tokens);
        let (mut current, mut nudge, mut last) = (&question.prompt, String::new(), Answer::default());
        for asking in 1..=askings {
            let prompt = Prompt { prefix: current.prefix.clone(), body: format!("{}{nudge}", current.body) };
            let reply = match self.client.complete(question, &prompt, limit, model_context).await? {
                Outcome::Replied(reply) => reply,
                Outcome::Missed(model_error) => return Ok(Answer::missed(model_error)),
                Outcome::TooLong(message) => {
                    let reason = format!("The prompt is too long for this model: {message}");
                    last = Answer::missed(ModelError::Refusal(reason));
                    let Some(leaner) = prompts.next() else { break };
                    current = leaner;
                    continue;
                }
            };
            let answer = question.read(&reply.text);
            let (problem, is_cut_off) = match &reply.stop {
                Stop::Refused(reason) => {
                    let words = model_context.quote(&format!("{reason} {}", reply.text));
                    return Ok(Answer::missed(ModelError::Refusal(format!("The model refused: {words}"))));
                }
                Stop::Complete if question.is_answered_by(&answer) => return Ok(answer),
                Stop::Complete if answer.said.is_empty() => ("The reply was empty.".to_owned(), false),
                Stop::Complete => (
                    format!("The reply held no {}: {}", question.language.title(), model_context.quote(&answer.said)),
                    false,
                ),
                Stop::CutOff => ("The reply was cut off at its limit of tokens.".to_owned(), true),
                Stop::Unknown(reason) => {
                    (format!("The reply was not complete ({}).", model_context.quote(reason)), false)
                }
            };
            if asking < askings {
                model_context.events.notice(format!("{}: {problem} Asking again.", question.title()));
            }
            if is_cut_off {
                limit = self.endpoint().max_output_tokens.or(Some(LONG_REPLY_TOKENS));
            }
            nudge = format!("\n\n{}", templates::nudge(is_cut_off, question.language)?);
            last = Answer { written: Vec::new(), said: answer.said, model_error: Some(ModelError::Shortfall(problem)) };
        }
        Ok(last)
    }
}
