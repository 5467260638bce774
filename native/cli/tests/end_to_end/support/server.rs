//! A small API with state. Any first segment names a collection, so each case can have operations of its own.
//!
//! | Request | Reply |
//! |---|---|
//! | `POST /things` | 201: what was sent, a new `id` and `unused`; 409 if the `name` is taken, 400 without one |
//! | `GET /things/ID`, `DELETE /things/ID` | 200 and 204, or 404 |
//! | `GET /things` | 200: `name` and `unused`, or the form that the collection's name begins with |
//! | `POST /login` | 200: a new `token` and `unused`, and the token as a cookie |
//! | `GET /redirect-things` | 302 to `/things` |
//! | `GET /private-things` | As `/things`; 401 without a cookie |
//! | `GET /huge` | 200: 65 MB |
//! | `GET /jobs` | 200: a `name` that is `done` every second time, and `unused` |

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

pub struct Server {
    pub url: String,
    listener: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    url: String,
    things: HashMap<String, Value>,
    calls: Vec<String>,
    added_fields: HashMap<String, String>,
    /// While it is set, requests are kept here and never answered.
    held: Option<Vec<Request>>,
    required_header: Option<(String, String)>,
}

impl Server {
    pub fn start() -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", listener.server_addr());
        let state = Arc::new(Mutex::new(State { url: url.clone(), ..State::default() }));
        let (requests, shared) = (Arc::clone(&listener), Arc::clone(&state));
        std::thread::spawn(move || requests.incoming_requests().for_each(|it| shared.lock().unwrap().serve(it)));
        Self { url, listener, state }
    }

    /// Each request so far, as `METHOD /path`.
    pub fn calls(&self) -> Vec<String> {
        self.state.lock().unwrap().calls.clone()
    }

    pub fn things(&self) -> usize {
        self.state.lock().unwrap().things.len()
    }

    pub fn require_header(&self, name: &str, value: &str) {
        self.state.lock().unwrap().required_header = Some((name.to_owned(), value.to_owned()));
    }

    pub fn add_to_reply(&self, path: &str, field: &str) {
        self.state.lock().unwrap().added_fields.insert(path.to_owned(), field.to_owned());
    }

    pub fn stop_answering(&self) {
        self.state.lock().unwrap().held = Some(Vec::new());
    }

    pub fn await_unanswered_request(&self) {
        while self.state.lock().unwrap().held.as_ref().is_some_and(Vec::is_empty) {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn answer_again(&self) {
        self.state.lock().unwrap().held = None;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

impl State {
    fn serve(&mut self, mut request: Request) {
        if let Some(held) = &mut self.held {
            return held.push(request);
        }
        let (method, path) = (request.method().to_string(), request.url().split('?').next().unwrap().to_owned());
        self.calls.push(format!("{method} {path}"));
        let has = |(name, value): &(String, String)| {
            request.headers().iter().any(|it| it.field.to_string().eq_ignore_ascii_case(name) && it.value == **value)
        };
        let has_cookie = request.headers().iter().any(|header| header.field.equiv("Cookie"));
        let is_let_in = self.required_header.as_ref().is_none_or(has) && (has_cookie || !path.starts_with("/private"));
        let (status, body) = if is_let_in {
            self.answer(&method, &path, serde_json::from_reader(request.as_reader()).unwrap_or_default())
        } else {
            (401, json!({"error": "Who are you?"}))
        };

        let cookie = body["token"].as_str().map(|token| ("Set-Cookie", format!("session={token}; Path=/")));
        let location = path.strip_prefix("/redirect-").map(|target| ("Location", format!("{}/{target}", self.url)));
        let mut body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        if path == "/huge" {
            body.resize(65 << 20, b' ');
        }
        let media_type = if path.starts_with("/plain") { "text/plain; charset=utf-8" } else { "application/json" };
        let mut headers = vec![Header::from_bytes("Content-Type", media_type).unwrap()];
        headers
            .extend(cookie.into_iter().chain(location).map(|(name, value)| Header::from_bytes(name, value).unwrap()));
        if path.starts_with("/gzip") {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&body).unwrap();
            body = encoder.finish().unwrap();
            headers.push(Header::from_bytes("Content-Encoding", "gzip").unwrap());
        }
        let length = (!path.starts_with("/chunked")).then_some(body.len());
        let _ = request.respond(Response::new(status.into(), headers, &*body, length, None));
    }

    fn answer(&mut self, method: &str, path: &str, sent: Value) -> (u16, Value) {
        let is_item = path.matches('/').count() > 1;
        let unknown = (404, json!({"error": "No such thing"}));
        // A 200 with no body ties up a client's connection in a way that a 204 does not.
        let gone = if path.starts_with("/notes") { 200 } else { 204 };
        match (method, is_item) {
            ("POST", false) if path.starts_with("/login") => {
                (200, json!({"token": format!("tok{:017x}", self.calls.len() * 7919), "unused": "x"}))
            }
            ("POST", false) => self.create(path, sent),
            ("GET", false) if path.starts_with("/redirect-") => (302, Value::Null),
            ("GET", false) if path.starts_with("/jobs") => {
                let is_done = self.calls.iter().filter(|call| call.ends_with(path)).count() % 2 == 0;
                (200, json!({"name": if is_done { "done" } else { "running" }, "unused": "x"}))
            }
            ("GET", false) => {
                let mut reply = fixed_reply(&path[1..]);
                self.added_fields.get(path).into_iter().for_each(|field| reply[field] = json!(1));
                (200, reply)
            }
            ("GET", true) => self.things.get(path).map_or(unknown, |thing| (200, thing.clone())),
            ("DELETE", true) => self.things.remove(path).map_or(unknown, |_| (gone, Value::Null)),
            _ => (405, json!({"error": "Not allowed"})),
        }
    }

    fn create(&mut self, collection: &str, mut thing: Value) -> (u16, Value) {
        if thing["name"].as_str().is_none_or(str::is_empty) {
            return (400, json!({"error": "It needs a name"}));
        }
        if self.things.iter().any(|(path, other)| path.starts_with(collection) && other["name"] == thing["name"]) {
            return (409, json!({"error": "The name is taken"}));
        }
        let id = 1000 + self.calls.len();
        (thing["id"], thing["unused"]) = (id.into(), "x".into());
        if collection == "/hashes" {
            let name = thing["name"].as_str().unwrap().to_owned();
            let hash = name.bytes().fold(0_i32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
            thing["hash"] = format!("{}:{hash}", name.len()).into();
        }
        self.things.insert(format!("{collection}/{id}"), thing.clone());
        (201, thing)
    }
}

fn fixed_reply(collection: &str) -> Value {
    match collection.split('-').next() {
        Some("list") => json!([{"name": "a", "unused": "x"}, {"name": "b", "unused": "y"}]),
        Some("nested") => json!({"address": {"city": "Oslo"}, "items": [{"price": 1.5}], "geo.lat": 59}),
        Some("orders") => json!({"status": "NEW", "count": 5, "mail": "a@b.c", "lines": [{"sku": "a"}, {"sku": "b"}]}),
        Some("nullable") => json!({"name": "a", "note": null}),
        _ => json!({"name": "Zoë 東京", "unused": "x"}),
    }
}
