//! The body of a reply as it arrives: server-sent events, or one JSON document from a server that does not stream.

use serde_json::Value;

use super::failure::Failure;
use super::protocol::{Protocol, Reply};

/// The reply in a body that has arrived whole.
pub fn read(body: &str, protocol: &dyn Protocol) -> Result<Reply, Failure> {
    let refused = |text: &str| Failure::of_reply(200, &Default::default(), text);
    let events = events(body);
    if let Some(error) = events.iter().find(|event| !event["error"].is_null()) {
        return Err(refused(&error.to_string()));
    }
    let whole = match serde_json::from_str::<Value>(body) {
        Ok(json) => json,
        Err(_) if events.iter().any(|event| protocol.is_last(event)) => protocol.join(&events),
        Err(_) if events.is_empty() => Value::Null,
        Err(_) => return Err(Failure::of_silence("the reply broke off".to_owned())),
    };
    Some(whole)
        .filter(|json| json["error"].is_null())
        .and_then(|json| protocol.read(&json))
        .ok_or_else(|| refused(body))
}

/// What has come of a reply that may have broken off.
pub fn text_so_far(body: &str, protocol: &dyn Protocol) -> String {
    protocol.read(&protocol.join(&events(body))).map(|reply| reply.text).unwrap_or_default()
}

/// The data of each event. Data that is no JSON, such as `[DONE]`, becomes a string.
fn events(body: &str) -> Vec<Value> {
    let event = |block: &str| {
        let data: Vec<&str> = block.lines().filter_map(|line| line.strip_prefix("data:")).collect();
        let data = Some(data.join("\n")).filter(|data| !data.is_empty())?;
        Some(serde_json::from_str(&data).unwrap_or_else(|_| data.trim().into()))
    };
    body.replace("\r\n", "\n").split("\n\n").filter_map(event).collect()
}
