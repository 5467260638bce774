//! A request and its reply.

use flate2::{Compression, write::GzEncoder};
use std::fmt;
use std::io::Write;
use std::time::SystemTime;

use antigen_openapi::{Operation, Spec, is_json};
use bytes::Bytes;
use hyper::StatusCode;
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::json::{Document, json_of};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OperationName {
    /// The spec's, or else a guessed template.
    pub path: String,
    pub method: String,
    pub is_in_spec: bool,
}

/// The replies that one operation gives with one status. A fault changes them all.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReplyClass {
    pub operation: OperationName,
    pub status: u16,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub operation: OperationName,
    /// The scheme, host and port that it is for.
    pub origin: String,
    /// Whether that is some other server than the API.
    pub is_foreign: bool,
    /// Whether it is for an application in the tests' own process.
    pub is_in_process: bool,
    /// As it was sent, from the server's root.
    pub path: String,
    pub query: Option<String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub status: StatusCode,
    pub reason: Option<ReasonPhrase>,
    pub headers: HeaderMap,
    /// Never compressed with gzip.
    pub body: Bytes,
    /// Whether the server had compressed it, and the test should get it so.
    pub was_gzipped: bool,
    /// Whether the connection broke instead, and should break for the test too.
    pub is_broken: bool,
}

#[derive(Debug, Clone)]
pub struct Exchange {
    /// The innermost node of the recording that was running.
    pub owner: usize,
    pub request: Request,
    pub reply: Reply,
    /// Whether another request was awaiting its reply: one of another thread, or one that the server was serving.
    pub overlaps: bool,
    /// When the reply arrived. The recordings of 0.1.0 do not say.
    pub time: Option<SystemTime>,
    pub probes: Vec<Probe>,
}

impl Request {
    pub fn only_reads(&self) -> bool {
        matches!(self.operation.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    pub fn query_pairs(&self) -> Vec<(String, String)> {
        url::form_urlencoded::parse(self.query.as_deref().unwrap_or_default().as_bytes()).into_owned().collect()
    }

    /// Its body as JSON. A form is read as an object.
    pub fn sent(&self) -> Option<serde_json::Value> {
        let form = || url::form_urlencoded::parse(&self.body).collect();
        json_of(&self.body).or_else(|| is_form(&self.headers).then(form))
    }

    /// A guessed template may hold a fresh name, so it cannot tell two operations apart.
    pub fn may_be_same_operation(&self, other: &Self) -> bool {
        if self.operation.is_in_spec || other.operation.is_in_spec {
            self.operation == other.operation
        } else {
            self.has_same_outline(other)
        }
    }

    pub fn has_same_outline(&self, other: &Self) -> bool {
        let outline = |it: &Self| (it.is_foreign, it.path.split('/').count());
        self.operation.method == other.operation.method && outline(self) == outline(other)
    }

    pub fn class_of(&self, reply: &Reply) -> ReplyClass {
        ReplyClass { operation: self.operation.clone(), status: reply.status.as_u16() }
    }
}

impl Exchange {
    pub fn class(&self) -> ReplyClass {
        self.request.class_of(&self.reply)
    }
}

impl Reply {
    /// A reply of Antigen's own.
    pub fn made_up(status: StatusCode, message: &str) -> Self {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        Self { status, headers, body: serde_json::json!({ "error": message }).to_string().into(), ..Self::default() }
    }

    /// The body as the server sent it.
    pub fn encoded_body(&self) -> Bytes {
        if !self.was_gzipped {
            return self.body.clone();
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&self.body).and_then(|()| encoder.finish()).unwrap_or_default().into()
    }

    pub fn broken() -> Self {
        Self { status: StatusCode::BAD_GATEWAY, is_broken: true, ..Self::default() }
    }

    /// Servers send JSON under other media types too. There, a bare number or word is more likely text.
    pub fn json(&self) -> Option<Document<'_>> {
        Document::parse(&self.body).filter(|body| body.root.is_container() || is_json(media_type(&self.headers)))
    }
}

pub fn is_form(headers: &HeaderMap) -> bool {
    media_type(headers).starts_with("application/x-www-form-urlencoded")
}

pub fn media_type(headers: &HeaderMap) -> &str {
    headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl fmt::Display for OperationName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

impl fmt::Display for ReplyClass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.operation, self.status)
    }
}

pub fn operation_of<'a>(name: &OperationName, spec: &'a Spec) -> Option<&'a Operation> {
    spec.operations.iter().find(|known| name.is_in_spec && known.method == name.method && known.path == name.path)
}

#[derive(Debug, Clone)]
pub struct Probe {
    pub without: String,
    pub reply: Reply,
}
