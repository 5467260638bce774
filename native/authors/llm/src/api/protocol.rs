//! What the three protocols have in common.

use antigen_config::Endpoint;
use antigen_events::Usage;
use serde_json::Value;
use url::Url;

use crate::Prompt;

pub trait Protocol: Send + Sync {
    /// The headers that carry the key, and that name the protocol's version.
    fn headers(&self, target: &Target) -> Vec<(&'static str, String)>;

    fn request(&self, target: &Target, prompt: &Prompt, limit: Option<u64>) -> (Url, Value);

    /// The URL of a request that is free and still needs the key.
    fn list_of_models(&self, target: &Target) -> Url;

    /// `None` if the body is no reply of this protocol.
    fn read(&self, body: &Value) -> Option<Reply>;

    /// Whether a stream that holds this event is complete.
    fn is_last(&self, event: &Value) -> bool;

    /// Joins the events of a stream into the body that a reply without streaming would have.
    fn join(&self, events: &[Value]) -> Value;

    /// Changes the parameter that the server rejected, and returns a description of the change.
    fn adapt(&self, status: u16, objection: &str, quirks: &mut Quirks) -> Option<&'static str>;
}

pub struct Target<'a> {
    pub endpoint: &'a Endpoint,
    pub base: &'a Url,
    pub model: &'a str,
    pub key: Option<&'a str>,
    pub quirks: Quirks,
}

/// What Antigen has learned about a server from the requests that it rejected.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Quirks {
    pub refuses_temperature: bool,
    pub refuses_system_role: bool,
    pub refuses_caching: bool,
    pub refuses_streaming: bool,
    pub refuses_stream_options: bool,
    /// It wants the other of the two names for the limit on a reply.
    pub wants_other_limit: bool,
    /// It wants the other of the protocol's two versions.
    pub wants_other_version: bool,
    pub longest_reply: Option<u64>,
}

pub struct Reply {
    pub text: String,
    pub stop: Stop,
    /// `None` where the server tells nothing.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stop {
    Complete,
    CutOff,
    /// The model refused. This holds the provider's name for the reason.
    Refused(String),
    Unknown(String),
}

impl Target<'_> {
    pub fn temperature(&self) -> Option<f64> {
        self.endpoint.temperature.filter(|_| !self.quirks.refuses_temperature)
    }

    /// The base's path, without a slash at its end.
    pub fn path(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// The base with another path. Its query stays: Azure names its version there.
    pub fn at(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(path);
        url
    }
}

/// Sets a flag. Returns `note` if the flag was not set before.
pub fn learn(flag: &mut bool, note: &'static str) -> Option<&'static str> {
    (!std::mem::replace(flag, true)).then_some(note)
}

/// The last value at this JSON pointer that any event has.
pub fn last_at<'a>(events: &'a [Value], pointer: &str) -> &'a Value {
    events.iter().rev().find_map(|event| event.pointer(pointer).filter(|it| !it.is_null())).unwrap_or(&Value::Null)
}

/// The texts at this JSON pointer, one after the other.
pub fn joined_at(events: &[Value], pointer: &str) -> String {
    events.iter().filter_map(|event| event.pointer(pointer)?.as_str()).collect()
}
