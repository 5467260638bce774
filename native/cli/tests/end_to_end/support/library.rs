//! The API of `fixtures/library.yaml`: awkward to call, and with bugs on purpose.
//!
//! A token is good for five calls, and every 50th request gets a 429. Ann logs in as an OAuth 2 client, and Bob by a
//! form that sets a cookie. A shelf needs a `region` and a `code` that the spec says nothing about.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use super::fixture_text;

pub const SECRETS: [&str; 3] = ["ann-s3cret", "bob-s3cret", "isbn-s3cret"];
pub const SEEDED_SHELF: &str = "seeded";

pub struct Library {
    pub origin: String,
    listener: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: usize,
    /// Each with its user and the calls that it has made.
    tokens: HashMap<String, (&'static str, usize)>,
    shelves: BTreeMap<String, (&'static str, Value)>,
    books: HashMap<String, Value>,
}

type Answer = (u16, Value, Option<(&'static str, String)>);

impl Library {
    pub fn start() -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let shelf = json!({"id": SEEDED_SHELF, "name": "Theirs", "code": "SH-1", "region": "north"});
        let state =
            Arc::new(Mutex::new(State { shelves: [(SEEDED_SHELF.into(), ("ann", shelf))].into(), ..State::default() }));
        let (requests, shared) = (Arc::clone(&listener), Arc::clone(&state));
        std::thread::spawn(move || requests.incoming_requests().for_each(|it| shared.lock().unwrap().serve(it)));
        Self { origin: format!("http://{}", listener.server_addr()), listener, state }
    }

    pub fn shelves(&self) -> Vec<String> {
        self.state.lock().unwrap().shelves.keys().cloned().collect()
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn refusal(status: u16, message: &str) -> Answer {
    (status, json!({"error": message}), None)
}

impl State {
    fn serve(&mut self, mut request: Request) {
        self.requests += 1;
        if request.url() == "/docs/openapi.yaml" {
            return drop(request.respond(Response::from_string(fixture_text("library.yaml"))));
        }
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        let (status, reply, header) = self.admit(&request, &String::from_utf8_lossy(&body));
        let headers = [("Content-Type", "application/json".to_owned())].into_iter().chain(header);
        let headers = headers.map(|(name, value)| Header::from_bytes(name, value).unwrap()).collect();
        let text = if reply.is_null() { String::new() } else { reply.to_string() };
        let _ = request.respond(Response::new(status.into(), headers, text.as_bytes(), Some(text.len()), None));
    }

    fn admit(&mut self, request: &Request, body: &str) -> Answer {
        let header = |name| request.headers().iter().find(|it| it.field.equiv(name)).map_or("", |it| it.value.as_str());
        let token = format!("tok{:020}", self.requests);
        match request.url() {
            _ if self.requests.is_multiple_of(50) => return (429, Value::Null, Some(("Retry-After", "0".into()))),
            "/oauth/token" if body.contains("client_id=ann&client_secret=ann-s3cret") => {
                self.tokens.insert(token.clone(), ("ann", 0));
                return (200, json!({"access_token": token}), None);
            }
            "/lib/session" if body == "user=bob&password=bob-s3cret" => {
                self.tokens.insert(token.clone(), ("bob", 0));
                return (302, Value::Null, Some(("Set-Cookie", format!("sid={token}; HttpOnly"))));
            }
            _ => {}
        }
        let credentials = format!("{} {}", header("Authorization"), header("Cookie"));
        let known = self.tokens.iter_mut().find(|(token, (_, calls))| credentials.contains(*token) && *calls < 5);
        let Some((_, (user, calls))) = known else { return refusal(401, "Log in") };
        *calls += 1;
        let user = *user;
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        match (request.method().as_str(), &path.split('/').skip(2).collect::<Vec<_>>()[..]) {
            ("GET", ["search"])
                if query == "sizes=S,M&tag=a&tag=b&near%5Bfloor%5D=3" && credentials.contains("view=grid") =>
            {
                (200, json!({"found": true}), None)
            }
            ("POST", ["photos"]) if body.contains("filename=\"sample.txt\"") => (200, json!({"stored": true}), None),
            (_, ["search" | "photos"]) => refusal(400, "Not as the spec says"),
            (method, segments) => self.answer(user, method, segments, serde_json::from_str(body).unwrap_or_default()),
        }
    }

    fn answer(&mut self, user: &'static str, method: &str, segments: &[&str], mut sent: Value) -> Answer {
        let id = format!("n{:07}x", self.requests);
        let owner = segments.get(1).and_then(|id| self.shelves.get(*id)).map(|(owner, _)| *owner);
        match (method, segments) {
            ("POST", ["shelves"]) if !sent["id"].is_null() => refusal(400, "The server picks ids"),
            ("POST", ["shelves"]) if sent["region"].is_null() => refusal(400, "Missing required field: region"),
            ("POST", ["shelves"]) if !sent["code"].as_str().is_some_and(|it| it.starts_with("SH-")) => {
                refusal(400, "code must start with 'SH-'")
            }
            // The bug: nothing limits the length of a name.
            ("POST", ["shelves"]) if !sent["name"].is_string() || !sent["pin"].is_string() => {
                refusal(400, "Incomplete")
            }
            ("POST", ["shelves"]) => {
                sent["id"] = id.clone().into();
                sent.as_object_mut().unwrap().remove("pin");
                self.shelves.insert(id.clone(), (user, sent));
                (201, Value::Null, Some(("Location", format!("/lib/shelves/{id}"))))
            }
            ("GET", ["shelves"]) => (200, self.shelves.values().map(|(_, shelf)| shelf.clone()).collect(), None),
            ("DELETE", ["shelves"]) => {
                self.shelves.clear();
                (204, Value::Null, None)
            }
            (_, ["shelves", ..]) if owner.is_none() => refusal(404, "No such shelf"),
            // The bugs: anyone may do it, and the status is not the spec's.
            ("PUT", ["shelves", _]) => (202, Value::Null, None),
            (_, ["shelves", ..]) if owner != Some(user) => refusal(403, "Not yours"),
            ("GET", ["shelves", id]) => (200, self.shelves[*id].1.clone(), None),
            ("DELETE", ["shelves", id]) => {
                self.shelves.remove(*id);
                (204, Value::Null, None)
            }
            ("POST", ["shelves", _, "books"]) if sent["kind"] == "fiction" && sent["title"].is_string() => {
                sent["handle"] = id.clone().into();
                self.books.insert(id, sent.clone());
                (201, sent, None)
            }
            ("POST", _) => refusal(400, "Not a book"),
            (_, ["volumes", _]) if user != "ann" => refusal(403, "Not yours"),
            ("GET", ["volumes", mark]) if self.books.contains_key(*mark) => (200, self.books[*mark].clone(), None),
            // The bug: the book stays.
            ("DELETE", ["volumes", mark]) if self.books.contains_key(*mark) => (204, Value::Null, None),
            ("GET", ["editions", "isbn-s3cret"]) => (200, json!({"inPrint": true}), None),
            ("GET", ["crash"]) => refusal(500, "Oops"),
            // The bug: the spec promises a number.
            ("GET", ["stock"]) => (200, json!({"copies": "7"}), None),
            _ => refusal(404, "No such thing"),
        }
    }
}
