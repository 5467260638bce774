//! The API of `fixtures/ledger.yaml`: an ordinary one, with bugs that can be switched on.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use antigen_api_author::{BuiltinAuthor, BuiltinSettings};
use antigen_api_client::Api;
use antigen_base::{Secrets, Suite};
use antigen_engine::Author;
use antigen_events::Events;
use antigen_openapi::Spec;
use antigen_ownership::Ownership;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use super::project::Project;
use super::{fixture, fixture_text};

pub const BUGS: [&str; 15] = [
    "update ignores memo",
    "update ignores kind",
    "update keeps the old total",
    "update keeps the revision",
    "create drops voucher",
    "total ignores the count",
    "settle does nothing",
    "delete keeps the entry",
    "filter is ignored",
    "offset is ignored",
    "total is that of the page",
    "long memo is accepted",
    "missing memo crashes",
    "create answers 200",
    "count is text",
];

pub struct Ledger {
    pub url: String,
    listener: Arc<tiny_http::Server>,
    pub state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub bugs: Vec<&'static str>,
    pub entries: BTreeMap<u64, Value>,
    pub calls: Vec<String>,
    last_id: u64,
}

impl Ledger {
    /// Entry 1 is somebody else's.
    pub fn start(bugs: &[&'static str]) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State { last_id: 40, ..State::default() }));
        let theirs = json!({"id": 1, "memo": "rent", "voucher": "v", "kind": "debit", "count": 1, "cents": 9, "total": 9, "state": "OPEN", "revision": 1});
        state.lock().unwrap().entries.insert(1, theirs);
        state.lock().unwrap().bugs = bugs.to_vec();
        let (requests, shared) = (Arc::clone(&listener), Arc::clone(&state));
        std::thread::spawn(move || requests.incoming_requests().for_each(|it| shared.lock().unwrap().serve(it)));
        Self { url: format!("http://{}", listener.server_addr()), listener, state }
    }

    pub fn project(&self, settings: &str) -> Project {
        let project = Project::new();
        project.write("ledger.yaml", &fixture_text("ledger.yaml"));
        project.write("antigen.yml", &format!("spec: ledger.yaml\nbaseUrl: {}\n{settings}\n", self.url));
        project
    }

    /// What the built-in author writes, and the summaries of its findings. No JVM takes part.
    pub fn explore(&self, package: &str) -> (Suite, Vec<String>) {
        let spec = Arc::new(Spec::load(&fixture("ledger.yaml")).unwrap());
        let (api, events) = (Api { base_url: self.url.clone(), ..Api::default() }, Events::new(drop));
        let mut author = BuiltinAuthor::new(BuiltinSettings {
            ownership: Arc::new(Ownership::new(spec.clone(), api.clone(), events.clone())),
            spec,
            api,
            restarts: None,
            package: package.to_owned(),
            output: String::new(),
            style: Default::default(),
            live: true,
            requirements: Vec::new(),
            timeout: None,
            test_time: std::time::Duration::MAX,
            search_cache: None,
            secrets: Secrets::default(),
            events,
        });
        let written = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(author.write(None));
        (written.unwrap().unwrap(), author.findings().into_iter().map(|finding| finding.summary).collect())
    }

    pub fn ids(&self) -> Vec<u64> {
        self.state.lock().unwrap().entries.keys().copied().collect()
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn refusal(status: u16, field: &str) -> (u16, Value) {
    (status, json!({"error": format!("{field} is wrong")}))
}

impl State {
    fn has(&self, bug: &str) -> bool {
        assert!(BUGS.contains(&bug));
        self.bugs.contains(&bug)
    }

    fn serve(&mut self, mut request: Request) {
        let (method, url) = (request.method().to_string(), request.url().to_owned());
        let (path, query) = url.split_once('?').unwrap_or((&url, ""));
        self.calls.push(format!("{method} {path}"));
        let query = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let sent = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let (status, reply) = self.answer(&method, &path.split('/').skip(2).collect::<Vec<_>>(), &query, &sent);
        let text = if reply.is_null() { String::new() } else { reply.to_string() };
        let json = Header::from_bytes("Content-Type", "application/json").unwrap();
        let _ = request.respond(Response::from_string(text).with_status_code(status).with_header(json));
    }

    fn answer(&mut self, method: &str, path: &[&str], query: &BTreeMap<&str, &str>, sent: &Value) -> (u16, Value) {
        let id = path.first().map(|id| id.parse().unwrap_or(0));
        if id.is_some_and(|id| !self.entries.contains_key(&id)) {
            return refusal(404, "id");
        }
        if let Some(refusal) = self.check(sent).filter(|_| method == "PUT" || method == "POST" && id.is_none()) {
            return refusal;
        }
        let (status, id) = match (method, id) {
            ("GET", None) => return self.list(query),
            ("DELETE", None) => {
                self.entries.clear();
                return (204, Value::Null);
            }
            ("DELETE", Some(id)) => {
                if !self.has("delete keeps the entry") {
                    self.entries.remove(&id);
                }
                return (204, Value::Null);
            }
            ("POST", None) => {
                self.last_id += 1;
                self.entries.insert(self.last_id, json!({"id": self.last_id, "state": "OPEN", "revision": 0}));
                self.store(self.last_id, sent, false);
                (if self.has("create answers 200") { 200 } else { 201 }, self.last_id)
            }
            ("PUT", Some(id)) => {
                self.store(id, sent, true);
                (200, id)
            }
            ("POST", Some(id)) if !self.has("settle does nothing") => {
                self.entries.get_mut(&id).unwrap()["state"] = "SETTLED".into();
                (200, id)
            }
            (_, id) => (200, id.unwrap_or(1)),
        };
        (status, self.shown(&self.entries[&id]))
    }

    fn check(&self, sent: &Value) -> Option<(u16, Value)> {
        let memo = sent["memo"].as_str().filter(|memo| memo.len() <= 40 || self.has("long memo is accepted"));
        match ["count", "cents"].into_iter().find(|key| sent[key].as_u64().is_none_or(|it| it == 0)) {
            _ if sent["memo"].is_null() && self.has("missing memo crashes") => Some(refusal(500, "server")),
            _ if memo.is_none() => Some(refusal(400, "memo")),
            _ if sent["kind"] != "debit" && sent["kind"] != "credit" => Some(refusal(400, "kind")),
            wrong => wrong.map(|key| refusal(400, key)),
        }
    }

    fn store(&mut self, id: u64, sent: &Value, is_update: bool) {
        let mut entry = self.entries[&id].clone();
        let is_skipped = |key: &str| match key {
            "memo" => is_update && self.has("update ignores memo"),
            "kind" => is_update && self.has("update ignores kind"),
            "voucher" => !is_update && self.has("create drops voucher"),
            _ => false,
        };
        sent.as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| !is_skipped(key))
            .for_each(|(key, it)| entry[key] = it.clone());
        let count = if self.has("total ignores the count") { 1 } else { sent["count"].as_u64().unwrap() };
        if !(is_update && self.has("update keeps the old total")) {
            entry["total"] = (count * sent["cents"].as_u64().unwrap()).into();
        }
        if !(is_update && self.has("update keeps the revision")) {
            entry["revision"] = (entry["revision"].as_u64().unwrap() + 1).into();
        }
        self.entries.insert(id, entry);
    }

    fn shown(&self, entry: &Value) -> Value {
        let mut entry = entry.clone();
        if self.has("count is text") {
            entry["count"] = entry["count"].to_string().into();
        }
        entry
    }

    fn list(&self, query: &BTreeMap<&str, &str>) -> (u16, Value) {
        let number = |name, usual| query.get(name).map_or(Some(usual), |it| it.parse::<usize>().ok());
        let (Some(limit), Some(offset)) = (number("limit", 100), number("offset", 0)) else {
            return refusal(400, "limit");
        };
        let kind = query.get("kind");
        if kind.is_some_and(|kind| !["debit", "credit"].contains(kind)) {
            return refusal(400, "kind");
        }
        let fits = |entry: &&Value| self.has("filter is ignored") || kind.is_none_or(|kind| entry["kind"] == *kind);
        let all: Vec<Value> = self.entries.values().rev().filter(fits).map(|entry| self.shown(entry)).collect();
        let skipped = if self.has("offset is ignored") { 0 } else { offset };
        let page: Vec<&Value> = all.iter().skip(skipped).take(limit).collect();
        (
            200,
            json!({"items": page, "total": if self.has("total is that of the page") { page.len() } else { all.len() }}),
        )
    }
}
