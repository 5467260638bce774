//! The live runs of a suite as a file, from which other machines can judge it without the server.

use std::path::Path;

use antigen_engine::runner::TestResult;
use antigen_engine::{Error, Result, Secrets, files};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use super::credentials::is_sensitive_header;
use super::recording::Node;
use super::{Exchange, OperationName, Recording, Reply, Request, is_form};
use crate::body::json::{Document, Value, quote};

const VERSION: u32 = 1;
const HINT: &str = "Make it again with `antigen simulate --record FILE`.";

pub struct Stored {
    /// The digest of the tests that were recorded.
    pub tests: String,
    pub first: Recording,
    pub second: Recording,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    tests: String,
    runs: [Run; 2],
}

#[derive(Serialize, Deserialize)]
struct Run {
    nodes: Vec<Node>,
    exchanges: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    owner: usize,
    overlaps: bool,
    operation: OperationName,
    origin: String,
    is_foreign: bool,
    path: String,
    query: Option<String>,
    request: Message,
    status: u16,
    reason: Option<String>,
    was_gzipped: bool,
    is_broken: bool,
    reply: Message,
}

#[derive(Serialize, Deserialize)]
struct Message {
    headers: Vec<(String, String)>,
    body: String,
    is_base64: bool,
}

impl Stored {
    /// Each credential is replaced by a stand-in.
    pub fn write(path: &Path, tests: String, runs: [&Recording; 2], secrets: &Secrets) -> Result<()> {
        let file = File { version: VERSION, tests, runs: runs.map(|recording| Run::of(recording, secrets)) };
        files::write(path, serde_json::to_vec(&file).unwrap_or_default())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::bad_input(format!("Cannot use the recording {}: {cause}", path.display())).hint(HINT)
        };
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let bytes = std::fs::read(path).map_err(|cause| refuse(&cause))?;
        let Head { version } = serde_json::from_slice(&bytes).map_err(|cause| refuse(&cause))?;
        if version != VERSION {
            return Err(refuse(&format!("its version is {version}, and this Antigen reads {VERSION}")));
        }
        let File { tests, runs, .. } = serde_json::from_slice(&bytes).map_err(|cause| refuse(&cause))?;
        match runs.map(Run::into_recording) {
            [Some(first), Some(second)] => Ok(Self { tests, first, second }),
            _ => Err(refuse(&"it is damaged")),
        }
    }

    pub fn of_other_tests(path: &Path) -> Error {
        Error::bad_input(format!("The recording {} was made with other tests than these", path.display())).hint(HINT)
    }
}

impl Run {
    fn of(recording: &Recording, secrets: &Secrets) -> Self {
        let mut nodes = recording.nodes.clone();
        for node in &mut nodes {
            node.obstacle = node.obstacle.as_ref().map(|reason| secrets.mask(reason));
            if let Some(TestResult::Failed(failure)) = &mut node.result {
                failure.message = secrets.mask(&failure.message);
            }
        }
        let entry = |Exchange { owner, request, reply, overlaps }: &Exchange| Entry {
            owner: *owner,
            overlaps: *overlaps,
            operation: request.operation.clone(),
            origin: request.origin.clone(),
            is_foreign: request.is_foreign,
            path: secrets.disguise(&request.path),
            query: request.query.as_ref().map(|query| hide_in_form(&secrets.disguise(query))),
            // A request is only ever compared as text, and a binary one may hold a credential too.
            request: Message::of(&request.headers, String::from_utf8_lossy(&request.body).as_bytes(), secrets),
            status: reply.status.as_u16(),
            reason: reply.reason.as_ref().map(|reason| String::from_utf8_lossy(reason.as_bytes()).into_owned()),
            was_gzipped: reply.was_gzipped,
            is_broken: reply.is_broken,
            reply: Message::of(&reply.headers, &reply.body, secrets),
        };
        Self { nodes, exchanges: recording.exchanges.iter().map(entry).collect() }
    }

    fn into_recording(self) -> Option<Recording> {
        let exchange = |entry: Entry| {
            let Entry { owner, overlaps, operation, origin, is_foreign, path, query, was_gzipped, is_broken, .. } =
                entry;
            let (headers, body) = entry.request.into_parts()?;
            let request = Request { operation, origin, is_foreign, path, query, headers, body };
            let (headers, body) = entry.reply.into_parts()?;
            let (status, reason) = (entry.status.try_into().ok()?, entry.reason.and_then(|it| it.try_into().ok()));
            let reply = Reply { status, reason, headers, body, was_gzipped, is_broken };
            (owner < self.nodes.len()).then_some(Exchange { owner, request, reply, overlaps })
        };
        let exchanges = self.exchanges.into_iter().map(exchange).collect::<Option<_>>()?;
        let is_tree =
            self.nodes.iter().enumerate().all(|(place, node)| node.parent.is_none_or(|parent| parent < place));
        is_tree.then(|| Recording::of(self.nodes, exchanges))
    }
}

impl Message {
    fn of(headers: &HeaderMap, body: &[u8], secrets: &Secrets) -> Self {
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            let text = String::from_utf8_lossy(value.as_bytes());
            let disguised = secrets.disguise(&text);
            let is_unknown =
                disguised == text && is_sensitive_header(name.as_str()) && !name.as_str().contains("cookie");
            (name.to_string(), if is_unknown { stand_in(&text) } else { disguised })
        };
        let (body, is_base64) = match std::str::from_utf8(body).map(|text| secrets.disguise(text)) {
            Ok(text) if is_form(headers) => (hide_in_form(&text), false),
            Ok(text) => (hide_in_json(&text).unwrap_or(text), false),
            Err(_) => (STANDARD.encode(body), true),
        };
        Self { headers: headers.iter().map(header).collect(), body, is_base64 }
    }

    fn into_parts(self) -> Option<(HeaderMap, bytes::Bytes)> {
        let header = |(name, value): (String, String)| Some((name.try_into().ok()?, value.try_into().ok()?));
        let headers = self.headers.into_iter().map(header).collect::<Option<Vec<(HeaderName, HeaderValue)>>>()?;
        let body = if self.is_base64 { STANDARD.decode(self.body).ok()? } else { self.body.into_bytes() };
        Some((HeaderMap::from_iter(headers), body.into()))
    }
}

/// A password may be too short and too common a word to be looked for everywhere, so it is hidden where it is named.
fn is_password(name: &str) -> bool {
    ["password", "passwd", "secret"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

fn stand_in(text: &str) -> String {
    "x".repeat(text.len())
}

fn hide_in_form(form: &str) -> String {
    let hide = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if is_password(name) => format!("{name}={}", stand_in(value)),
        _ => pair.to_owned(),
    };
    form.split('&').map(hide).collect::<Vec<_>>().join("&")
}

fn hide_in_json(text: &str) -> Option<String> {
    let (document, mut edits) = (Document::parse(text.as_bytes())?, Vec::new());
    document.root.visit("", &mut |key, node| match &node.value {
        Value::String(value) if is_password(key) => edits.push((node.span.clone(), quote(&stand_in(value)))),
        _ => {}
    });
    document.edited(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_recording_of_version_1_opens_whole() {
        let (file, copy) = (
            Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/recording-1.json"),
            tempfile::NamedTempFile::new().unwrap(),
        );
        let Stored { tests, first, second } = Stored::read(&file).unwrap();
        Stored::write(copy.path(), tests, [&first, &second], &Secrets::default()).unwrap();
        let parsed = |file: &Path| serde_json::from_slice::<serde_json::Value>(&std::fs::read(file).unwrap()).unwrap();
        assert_eq!(parsed(copy.path()), parsed(&file));
    }
}
