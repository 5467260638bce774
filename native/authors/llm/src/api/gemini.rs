//! Google's generateContent.

use antigen_events::Usage;
use serde_json::{Value, json};
use url::Url;

use super::protocol::{Protocol, Quirks, Reply, Stop, Target, last_at, learn};
use crate::Prompt;
use crate::json::{count, items, text};

const REFUSALS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub struct Gemini;

/// Aliases and previews exist only in the beta version. A base that names a version keeps it.
fn below_base(target: &Target, path: &str) -> Url {
    let is_beta = target.quirks.wants_other_version || target.model.ends_with("-latest");
    let has_version = target.path().rsplit('/').next().is_some_and(|last| last.starts_with("v1"));
    let version = if has_version {
        ""
    } else if is_beta {
        "/v1beta"
    } else {
        "/v1"
    };
    target.at(&format!("{}{version}{path}", target.path()))
}

impl Protocol for Gemini {
    fn headers(&self, target: &Target) -> Vec<(&'static str, String)> {
        target.key.map(|key| ("x-goog-api-key", key.to_owned())).into_iter().collect()
    }

    fn request(&self, target: &Target, prompt: &Prompt, limit: Option<u64>) -> (Url, Value) {
        let turn = |text: &str| json!({"role": "user", "parts": [{"text": text}]});
        let mut body = match target.quirks.refuses_system_role {
            true => json!({"contents": [turn(&prompt.whole())]}),
            false => json!({"contents": [turn(&prompt.body)], "systemInstruction": turn(&prompt.prefix)}),
        };
        target.temperature().into_iter().for_each(|value| body["generationConfig"]["temperature"] = value.into());
        limit.into_iter().for_each(|limit| body["generationConfig"]["maxOutputTokens"] = limit.into());
        let action = if target.quirks.refuses_streaming { "generateContent" } else { "streamGenerateContent" };
        let mut url = below_base(target, &format!("/models/{}:{action}", target.model.trim_start_matches("models/")));
        if !target.quirks.refuses_streaming {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        (url, body)
    }

    fn list_of_models(&self, target: &Target) -> Url {
        below_base(target, "/models")
    }

    fn read(&self, body: &Value) -> Option<Reply> {
        ["candidates", "promptFeedback", "usageMetadata"].iter().find_map(|key| body.get(key))?;
        let (candidate, usage) = (&body["candidates"][0], &body["usageMetadata"]);
        let stop = match (text(&body["promptFeedback"]["blockReason"]), text(&candidate["finishReason"])) {
            ("", "STOP") => Stop::Complete,
            ("", "MAX_TOKENS") => Stop::CutOff,
            ("", reason) if REFUSALS.contains(&reason) => Stop::Refused(reason.to_owned()),
            ("", other) => Stop::Unknown(other.to_owned()),
            (reason, _) => Stop::Refused(reason.to_owned()),
        };
        let usage = usage.get("promptTokenCount").map(|input| Usage {
            input_tokens: count(input),
            cached_tokens: count(&usage["cachedContentTokenCount"]),
            output_tokens: count(&usage["candidatesTokenCount"]) + count(&usage["thoughtsTokenCount"]),
            ..Usage::default()
        });
        let parts = items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
        Some(Reply { text: parts.map(|part| text(&part["text"])).collect(), stop, usage })
    }

    fn is_last(&self, event: &Value) -> bool {
        event["candidates"][0]["finishReason"].is_string() || event["promptFeedback"]["blockReason"].is_string()
    }

    fn join(&self, events: &[Value]) -> Value {
        let parts: Vec<&Value> = events.iter().flat_map(|it| items(&it["candidates"][0]["content"]["parts"])).collect();
        json!({
            "candidates": [{"content": {"parts": parts}, "finishReason": last_at(events, "/candidates/0/finishReason")}],
            "promptFeedback": last_at(events, "/promptFeedback"),
            "usageMetadata": last_at(events, "/usageMetadata"),
        })
    }

    fn adapt(&self, status: u16, objection: &str, quirks: &mut Quirks) -> Option<&'static str> {
        match status {
            404 if objection.contains("api version v1,") => learn(&mut quirks.wants_other_version, "v1beta is used"),
            // A stream has an address of its own, which a gateway may lack.
            404 | 405 => learn(&mut quirks.refuses_streaming, "replies are not streamed"),
            400 if objection.contains("instruction") => {
                learn(&mut quirks.refuses_system_role, "the instructions are sent as the user's")
            }
            _ => None,
        }
    }
}
