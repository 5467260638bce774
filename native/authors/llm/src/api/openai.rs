//! OpenAI's Chat Completions, which Zhipu, Azure, Ollama, llama.cpp and many others speak too.

use antigen_config::AuthorName;
use antigen_events::Usage;
use serde_json::{Value, json};
use url::Url;

use super::protocol::{Protocol, Quirks, Reply, Stop, Target, joined_at, last_at, learn};
use crate::Prompt;
use crate::json::{count, items, text};

const COMPLETIONS: &str = "/chat/completions";

pub struct OpenAi;

fn below_base(target: &Target, path: &str) -> Url {
    let base = target.path().trim_end_matches(COMPLETIONS);
    target.at(&format!("{}{path}", if target.path().is_empty() { "/v1" } else { base }))
}

/// Azure's older form, in which the path names a deployment.
fn is_deployment(target: &Target) -> bool {
    target.path().contains("/openai/deployments/")
}

impl Protocol for OpenAi {
    fn headers(&self, target: &Target) -> Vec<(&'static str, String)> {
        let header = |key: &str| match is_deployment(target) {
            true => ("api-key", key.to_owned()),
            false => ("authorization", format!("Bearer {key}")),
        };
        target.key.map(header).into_iter().collect()
    }

    fn request(&self, target: &Target, prompt: &Prompt, limit: Option<u64>) -> (Url, Value) {
        let messages = match target.quirks.refuses_system_role {
            true => json!([{"role": "user", "content": prompt.whole()}]),
            false => json!([{"role": "system", "content": prompt.prefix}, {"role": "user", "content": prompt.body}]),
        };
        let mut body = json!({"model": target.model, "messages": messages});
        let is_zhipu = target.endpoint.protocol == AuthorName::OpenaiZhipu;
        if !target.quirks.refuses_streaming {
            body["stream"] = true.into();
            // Zhipu counts the tokens of a stream without being asked.
            if !is_zhipu && !target.quirks.refuses_stream_options {
                body["stream_options"] = json!({"include_usage": true});
            }
        }
        if let Some(temperature) = target.temperature() {
            body["temperature"] = temperature.min(if is_zhipu { 1.0 } else { 2.0 }).into();
        }
        if let Some(limit) = limit {
            // Most compatible servers know only the old name of this parameter, and silently ignore the new one.
            let host = target.base.host_str().unwrap_or_default();
            let is_openais = host == "api.openai.com" || host.ends_with(".azure.com");
            let name =
                if is_openais == target.quirks.wants_other_limit { "max_tokens" } else { "max_completion_tokens" };
            body[name] = limit.into();
        }
        (below_base(target, COMPLETIONS), body)
    }

    fn list_of_models(&self, target: &Target) -> Url {
        below_base(target, "/models")
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        let (choice, usage) = (body.get("choices")?.get(0).unwrap_or(&Value::Null), &body["usage"]);
        let (content, refusal) = (&choice["message"]["content"], text(&choice["message"]["refusal"]));
        let stop = match text(&choice["finish_reason"]) {
            _ if !refusal.is_empty() => Stop::Refused(refusal.to_owned()),
            // Some compatible servers give no reason.
            "stop" | "" => Stop::Complete,
            "length" | "model_context_window_exceeded" => Stop::CutOff,
            reason @ ("content_filter" | "sensitive") => Stop::Refused(reason.to_owned()),
            other => Stop::Unknown(other.to_owned()),
        };
        let usage = usage.get("prompt_tokens").map(|input| Usage {
            input_tokens: count(input),
            cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
            output_tokens: count(&usage["completion_tokens"]),
            ..Usage::default()
        });
        let parts = [content].into_iter().chain(items(content).map(|part| &part["text"]));
        Some(Reply { text: parts.map(text).collect(), stop, usage })
    }

    fn is_last(&self, event: &Value) -> bool {
        event == "[DONE]" || !text(&event["choices"][0]["finish_reason"]).is_empty()
    }

    fn join(&self, events: &[Value]) -> Value {
        // Some compatible servers send a list of parts instead of a text.
        let contents = events.iter().map(|event| &event["choices"][0]["delta"]["content"]);
        let parts = contents.flat_map(|content| [content].into_iter().chain(items(content).map(|part| &part["text"])));
        let message = json!({"content": parts.map(text).collect::<String>(), "refusal": joined_at(events, "/choices/0/delta/refusal")});
        let choice = json!({"message": message, "finish_reason": last_at(events, "/choices/0/finish_reason")});
        json!({"choices": [choice], "usage": last_at(events, "/usage")})
    }

    fn adapt(&self, status: u16, objection: &str, quirks: &mut Quirks) -> Option<&'static str> {
        let names = |words: &[&str]| matches!(status, 400 | 422) && words.iter().any(|word| objection.contains(word));
        if names(&["stream_options", "include_usage"]) && !quirks.refuses_stream_options {
            return learn(&mut quirks.refuses_stream_options, "no count of tokens is asked for");
        }
        if names(&["max_tokens", "max_completion_tokens"]) {
            return learn(&mut quirks.wants_other_limit, "the limit on a reply is sent under its other name");
        }
        names(&["'system'", "system role", "role system"])
            .then(|| learn(&mut quirks.refuses_system_role, "the instructions are sent as the user's"))?
    }
}
