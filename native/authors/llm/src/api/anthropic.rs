//! Anthropic's Messages API.

use antigen_events::Usage;
use serde_json::{Value, json};
use url::Url;

use super::USUAL_REPLY_TOKENS;
use super::protocol::{Protocol, Quirks, Reply, Stop, Target, joined_at, last_at, learn};
use crate::Prompt;
use crate::json::{count, items, text};

const VERSION: &str = "2026-10-21";
/// The last that has a temperature, and the only one that many gateways know.
const OLD_VERSION: &str = "2023-06-01";

pub struct Anthropic;

fn below_base(target: &Target, path: &str) -> Url {
    target.at(&format!("{}/v1{path}", target.path().trim_end_matches("/v1/messages").trim_end_matches("/v1")))
}

impl Protocol for Anthropic {
    fn headers(&self, target: &Target) -> Vec<(&'static str, String)> {
        let is_old = target.temperature().is_some() || target.quirks.wants_other_version;
        let version = ("anthropic-version", if is_old { OLD_VERSION } else { VERSION }.to_owned());
        target.key.map(|key| ("x-api-key", key.to_owned())).into_iter().chain([version]).collect()
    }

    fn request(&self, target: &Target, prompt: &Prompt, limit: Option<u64>) -> (Url, Value) {
        let cached = json!([{"type": "text", "text": prompt.prefix, "cache_control": {"type": "ephemeral"}}]);
        let mut body = json!({
            "model": target.model,
            "max_tokens": limit.or(target.quirks.longest_reply).unwrap_or(USUAL_REPLY_TOKENS),
            "system": if target.quirks.refuses_caching { json!(prompt.prefix) } else { cached },
            "messages": [{"role": "user", "content": prompt.body}],
        });
        target.temperature().into_iter().for_each(|temperature| body["temperature"] = temperature.into());
        if !target.quirks.refuses_streaming {
            body["stream"] = true.into();
        }
        (below_base(target, "/messages"), body)
    }

    fn list_of_models(&self, target: &Target) -> Url {
        below_base(target, "/models")
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        let (blocks, usage) = (items(body.get("content")?).filter(|block| block["type"] == "text"), &body["usage"]);
        let stop = match text(&body["stop_reason"]) {
            "end_turn" | "stop_sequence" => Stop::Complete,
            "max_tokens" | "model_context_window_exceeded" => Stop::CutOff,
            "refusal" => Stop::Refused(body["stop_details"]["explanation"].as_str().unwrap_or("refusal").to_owned()),
            other => Stop::Unknown(other.to_owned()),
        };
        let cached_tokens = count(&usage["cache_read_input_tokens"]);
        let usage = usage.get("input_tokens").map(|input| Usage {
            input_tokens: count(input) + count(&usage["cache_creation_input_tokens"]) + cached_tokens,
            cached_tokens,
            output_tokens: count(&usage["output_tokens"]),
            ..Usage::default()
        });
        Some(Reply { text: blocks.map(|block| text(&block["text"])).collect(), stop, usage })
    }

    fn is_last(&self, event: &Value) -> bool {
        event["type"] == "message_stop"
    }

    fn join(&self, events: &[Value]) -> Value {
        // The first event counts the input, and the last ones count all that has changed since.
        let counts =
            ["/message/usage", "/usage"].into_iter().filter_map(|it| last_at(events, it).as_object()).flatten();
        let usage: Value = counts.filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, it.clone())).collect();
        json!({
            "content": [{"type": "text", "text": joined_at(events, "/delta/text")}],
            "stop_reason": last_at(events, "/delta/stop_reason"),
            "stop_details": last_at(events, "/delta/stop_details"),
            "usage": usage,
        })
    }

    fn adapt(&self, status: u16, objection: &str, quirks: &mut Quirks) -> Option<&'static str> {
        match status {
            400 if objection.contains("anthropic-version") => {
                learn(&mut quirks.wants_other_version, "the protocol's older version is used")
            }
            400 if objection.contains("cache_control") => learn(&mut quirks.refuses_caching, "nothing is cached"),
            _ => None,
        }
    }
}
