//! The API of `fixtures/studio.yaml`. It has no bug, and refuses each request that is not just as the spec says.
//!
//! A login sets a session cookie, and a CSRF cookie that each write must repeat in a header.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

const SESSION: &str = "sid=5e55a0b1c2d3e4f60718";
const CSRF_TOKEN: &str = "c5f0a9b8d7e6f5041322";
const PAGE_SIZE: usize = 5;

pub struct Studio {
    pub origin: String,
    listener: Arc<tiny_http::Server>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    /// Each with its version.
    tracks: BTreeMap<u64, (Value, u64)>,
    /// Each with whether it has been asked for. The first read finds nothing yet.
    mixes: BTreeMap<u64, (Value, bool)>,
}

type Answer = (u16, Value, Vec<(&'static str, String)>);

impl Studio {
    /// Other people's tracks fill its first page.
    pub fn start() -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (requests, mut state) = (Arc::clone(&listener), State::default());
        for title in ["Dawn", "Morning", "Noon", "Evening", "Dusk", "Night"] {
            let track = state.make(&title.into());
            state.tracks.insert(state.last_id, (track, 1));
        }
        std::thread::spawn(move || requests.incoming_requests().for_each(|request| state.serve(request)));
        Self { origin: format!("http://{}", listener.server_addr()), listener }
    }
}

impl Drop for Studio {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({"error": message}), vec![])
}

fn header<'a>(request: &'a Request, name: &'static str) -> &'a str {
    request.headers().iter().find(|it| it.field.equiv(name)).map_or("", |it| it.value.as_str())
}

impl State {
    fn serve(&mut self, mut request: Request) {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        let (status, reply, mut headers) = self.answer(&request, &String::from_utf8_lossy(&body));
        headers.push(("Content-Type", "application/json".to_owned()));
        let headers = headers.into_iter().map(|(name, value)| Header::from_bytes(name, value).unwrap()).collect();
        let text = if reply.is_null() { String::new() } else { reply.to_string() };
        let _ = request.respond(Response::new(status.into(), headers, text.as_bytes(), Some(text.len()), None));
    }

    fn make(&mut self, title: &Value) -> Value {
        self.last_id += 1;
        json!({"id": self.last_id, "title": title})
    }

    fn answer(&mut self, request: &Request, body: &str) -> Answer {
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let (method, sent) = (request.method().as_str(), serde_json::from_str::<Value>(body).unwrap_or_default());
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let id = segments.get(1).and_then(|id| id.parse().ok()).unwrap_or_default();
        match (method, &segments[..]) {
            ("POST", ["session"]) => {
                let cookies = [SESSION.to_owned(), format!("XSRF-TOKEN={CSRF_TOKEN}")];
                (204, Value::Null, cookies.map(|cookie| ("Set-Cookie", cookie)).into())
            }
            _ if !header(request, "Cookie").contains(SESSION) => refusal(401, "Log in"),
            _ if method != "GET" && header(request, "X-XSRF-TOKEN") != CSRF_TOKEN => refusal(403, "Forbidden"),
            ("GET", ["opening-hours"]) => (308, Value::Null, vec![("Location", "/opening-hours/".to_owned())]),
            ("GET", ["opening-hours", ""]) => (200, json!({"open": true}), vec![]),
            ("GET", ["tracks"]) => self.page(query).unwrap_or(refusal(400, "Bad limit or cursor")),
            ("POST", [_]) if !sent["title"].is_string() => refusal(400, "title is required"),
            ("POST", ["tracks"]) => {
                let track = self.make(&sent["title"]);
                self.tracks.insert(self.last_id, (track.clone(), 1));
                (201, track, vec![])
            }
            ("POST", ["mixes"]) => {
                let mix = self.make(&sent["title"]);
                self.mixes.insert(self.last_id, (mix.clone(), false));
                (202, mix, vec![("Location", format!("/mixes/{}", self.last_id))])
            }
            ("GET", ["mixes", _]) => {
                match self.mixes.get_mut(&id).map(|it| (std::mem::replace(&mut it.1, true), &it.0)) {
                    Some((true, mix)) => (200, mix.clone(), vec![]),
                    _ => refusal(404, "No such mix"),
                }
            }
            (_, ["tracks", _, rest @ ..]) if self.tracks.contains_key(&id) => self.on_track(id, rest, request, body),
            _ => refusal(404, "Not found"),
        }
    }

    fn on_track(&mut self, id: u64, rest: &[&str], request: &Request, body: &str) -> Answer {
        let (sent, (track, version)) = (serde_json::from_str(body).unwrap_or(Value::Null), &self.tracks[&id]);
        let is_patch = header(request, "Content-Type").starts_with("application/json-patch+json");
        let title = match (request.method().as_str(), rest) {
            ("GET", []) => return (200, track.clone(), vec![("ETag", format!("\"{version}\""))]),
            ("DELETE", []) => return self.tracks.remove(&id).map(|_| (204, Value::Null, vec![])).unwrap(),
            ("PUT", []) if header(request, "If-Match").is_empty() => return refusal(428, "If-Match is required"),
            ("PUT", []) if header(request, "If-Match") != format!("\"{version}\"") => return refusal(412, "Stale"),
            ("PUT", []) => &sent["title"],
            ("PATCH", []) if is_patch && sent[0]["op"] == "replace" && sent[0]["path"] == "/title" => &sent[0]["value"],
            ("POST", ["cover"])
                if ["PNG\r\n", "image/png", "application/json", "\"artist\""].iter().all(|it| body.contains(it)) =>
            {
                return (204, Value::Null, vec![]);
            }
            ("PUT", ["lyrics"])
                if body.ends_with(r#"<lyrics lang="en"><verse>salt &amp; &lt;pepper</verse></lyrics>"#) =>
            {
                return (204, Value::Null, vec![]);
            }
            _ => return refusal(400, "Not as the spec says"),
        };
        if !title.is_string() {
            return refusal(400, "title is required");
        }
        let changed = json!({"id": id, "title": title});
        self.tracks.insert(id, (changed.clone(), version + 1));
        (200, changed, vec![])
    }

    /// A cursor is the last id of the page before.
    fn page(&self, query: &str) -> Option<Answer> {
        let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let limit = parameter("limit").map_or(Some(PAGE_SIZE), |it| it.parse().ok())?;
        let after: u64 = parameter("cursor").map_or(Some(0), |it| it.strip_prefix("after-")?.parse().ok())?;
        let rest: Vec<&Value> = self.tracks.range(after + 1..).map(|(_, (track, _))| track).collect();
        let items = &rest[..rest.len().min(limit)];
        let next = items.last().filter(|_| rest.len() > limit).map(|last| format!("after-{}", last["id"]));
        (1..=PAGE_SIZE).contains(&limit).then(|| (200, json!({"items": items, "next": next}), vec![]))
    }
}
