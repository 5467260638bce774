//! The live runs of a suite as a file, from which other machines can judge it without the server.

mod anonymize;

use std::path::Path;

use antigen_base::{Error, Result, Secrets, StandIns, files};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use super::recording::Node;
use super::{Exchange, OperationName, Probe, Recording, Reply, Request};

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
    time: Option<std::time::SystemTime>,
    operation: OperationName,
    origin: String,
    is_foreign: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_in_process: bool,
    path: String,
    query: Option<String>,
    request: Message,
    status: u16,
    reason: Option<String>,
    was_gzipped: bool,
    is_broken: bool,
    reply: Message,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    probes: Vec<StoredProbe>,
}

#[derive(Serialize, Deserialize)]
struct StoredProbe {
    without: String,
    status: u16,
    reply: Message,
}

#[derive(Serialize, Deserialize)]
struct Message {
    headers: Vec<(String, String)>,
    body: String,
    is_base64: bool,
}

impl Stored {
    /// Each credential is replaced by a stand-in. The rest of the replies is there, so only its owner may read it.
    pub fn write(path: &Path, tests: String, runs: [&Recording; 2], secrets: &Secrets) -> Result<()> {
        let stand_ins = &mut StandIns::new(secrets);
        let file = File { version: VERSION, tests, runs: runs.map(|recording| Run::of(recording, secrets, stand_ins)) };
        files::write_private(path, serde_json::to_vec(&file).unwrap_or_default())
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
    fn of(recording: &Recording, secrets: &Secrets, stand_ins: &mut StandIns) -> Self {
        let mut nodes = recording.nodes.clone();
        for node in nodes.iter_mut().filter(|node| secrets.mask_own_text(&node.test.id) != node.test.id) {
            // pytest puts a test's parameters in its id. The plugin finds the test by this digest too.
            let parent = node.parent.map_or("", |parent| &recording.nodes[parent].test.id);
            node.test.id = format!("{parent}/{}", files::digest(&node.test.id));
        }
        let entry = |Exchange { owner, request, reply, overlaps, time, probes }: &Exchange| Entry {
            owner: *owner,
            overlaps: *overlaps,
            time: *time,
            operation: secrets.mask_document(request.operation.clone()),
            origin: request.origin.clone(),
            is_foreign: request.is_foreign,
            is_in_process: request.is_in_process,
            path: stand_ins.in_text(&request.path),
            query: request.query.as_ref().map(|query| anonymize::form(query, stand_ins)),
            // A request is only ever compared as text.
            request: Message::of(&request.headers, String::from_utf8_lossy(&request.body).as_bytes(), false, stand_ins),
            status: reply.status.as_u16(),
            reason: reply.reason.as_ref().map(|reason| stand_ins.in_text(&String::from_utf8_lossy(reason.as_bytes()))),
            was_gzipped: reply.was_gzipped,
            is_broken: reply.is_broken,
            reply: Message::of(&reply.headers, &reply.body, reply.status.as_u16() >= 400, stand_ins),
            probes: probes.iter().map(|probe| StoredProbe::of(probe, stand_ins)).collect(),
        };
        Self { nodes: secrets.mask_document(nodes), exchanges: recording.exchanges.iter().map(entry).collect() }
    }

    fn into_recording(self) -> Option<Recording> {
        let exchange = |entry: Entry| {
            let Entry { owner, overlaps, operation, origin, is_foreign, path, query, was_gzipped, is_broken, .. } =
                entry;
            let (headers, body) = entry.request.into_parts()?;
            let request = Request {
                operation,
                origin,
                is_foreign,
                is_in_process: entry.is_in_process,
                path,
                query,
                headers,
                body,
            };
            let (headers, body) = entry.reply.into_parts()?;
            let (status, reason) = (entry.status.try_into().ok()?, entry.reason.and_then(|it| it.try_into().ok()));
            let reply = Reply { status, reason, headers, body, was_gzipped, is_broken };
            let probes = entry.probes.into_iter().map(StoredProbe::into_probe).collect::<Option<_>>()?;
            (owner < self.nodes.len()).then_some(Exchange { owner, request, reply, overlaps, time: entry.time, probes })
        };
        let exchanges = self.exchanges.into_iter().map(exchange).collect::<Option<_>>()?;
        let is_tree =
            self.nodes.iter().enumerate().all(|(index, node)| node.parent.is_none_or(|parent| parent < index));
        is_tree.then(|| Recording::of(self.nodes, exchanges))
    }
}

impl StoredProbe {
    fn of(Probe { without, reply }: &Probe, stand_ins: &mut StandIns) -> Self {
        let status = reply.status.as_u16();
        Self {
            without: without.clone(),
            status,
            reply: Message::of(&reply.headers, &reply.body, status >= 400, stand_ins),
        }
    }

    fn into_probe(self) -> Option<Probe> {
        let ((headers, body), status) = (self.reply.into_parts()?, self.status.try_into().ok()?);
        let was_gzipped = headers.get(hyper::header::CONTENT_ENCODING).is_some_and(|coding| coding == "gzip");
        Some(Probe { without: self.without, reply: Reply { status, headers, body, was_gzipped, ..Reply::default() } })
    }
}

impl Message {
    fn of(headers: &HeaderMap, body: &[u8], is_refusal: bool, stand_ins: &mut StandIns) -> Self {
        let (body, is_base64) = match String::from_utf8(anonymize::body(headers, body, is_refusal, stand_ins)) {
            Ok(text) => (text, false),
            Err(binary) => (STANDARD.encode(binary.as_bytes()), true),
        };
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), anonymize::header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()), stand_ins))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn exchanges_of(file: &Path) -> Vec<Exchange> {
        Stored::read(file).unwrap().first.exchanges
    }

    #[test]
    fn a_binary_body_keeps_its_length_and_its_other_bytes() {
        let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cli/tests/fixtures/released/recording.json");
        let (Stored { tests, mut first, second }, secrets) = (Stored::read(&released).unwrap(), Secrets::default());
        secrets.add("hunter22");
        first.exchanges[0].reply.body = b"\xff\x08hunter22\x80end".as_slice().into();
        let copy = tempfile::NamedTempFile::new().unwrap();

        Stored::write(copy.path(), tests, [&first, &second], &secrets).unwrap();

        let body = &exchanges_of(copy.path())[0].reply.body;
        assert_eq!((&body[..2], &body[10..]), (b"\xff\x08".as_slice(), b"\x80end".as_slice()));
        assert!(body[2..10].iter().all(|byte| b"xyz".contains(byte)), "{body:?}");
        assert_eq!(exchanges_of(copy.path())[1].reply.body, first.exchanges[1].reply.body);
    }
}
