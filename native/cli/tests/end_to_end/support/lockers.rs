//! A small API whose bugs a test can switch on and off.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use super::project::Project;

pub const SPEC: &str = "openapi: 3.0.3
info: {title: Lockers, version: '1'}
paths:
  /lockers:
    post:
      requestBody: {$ref: '#/components/requestBodies/Locker'}
      responses: {201: {$ref: '#/components/responses/Locker'}, 400: {description: Refused}}
  /lockers/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      responses: {200: {$ref: '#/components/responses/Locker'}, 404: {description: Unknown}}
    put:
      requestBody: {$ref: '#/components/requestBodies/Locker'}
      responses: {200: {$ref: '#/components/responses/Locker'}, 400: {description: Refused}, 404: {description: Unknown}}
    delete:
      responses: {204: {description: Gone}, 404: {description: Unknown}}
  /hours:
    get:
      responses:
        200:
          description: Opening hours
          content: {application/json: {schema: {required: [opens], properties: {opens: {type: string}}}}}
components:
  requestBodies:
    Locker: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Locker'}}}}
  responses:
    Locker: {description: A locker, content: {application/json: {schema: {$ref: '#/components/schemas/Locker'}}}}
  schemas:
    Locker:
      required: [name, fee]
      properties: {id: {type: integer, readOnly: true}, name: {type: string}, floor: {type: integer}, fee: {type: integer, readOnly: true}}
";

#[derive(Clone, Copy, PartialEq)]
pub enum Bug {
    CrashesOnRead,
    RenamesOpens,
    /// Every second reply has it as null.
    ForgetsOpens,
    AcceptsNegativeFloor,
    Overcharges,
    /// A locker cannot be moved there.
    SkipsFloor13,
    /// As a gateway does when nothing is behind it.
    IsDown,
}

pub struct Lockers {
    listener: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    bugs: Vec<Bug>,
    lockers: HashMap<String, Value>,
    calls: usize,
}

impl Lockers {
    /// The server, and a project that is set up for it.
    pub fn with_project(settings: &str) -> (Self, Project) {
        let (listener, state) =
            (Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()), Arc::<Mutex<State>>::default());
        let (requests, shared) = (Arc::clone(&listener), Arc::clone(&state));
        std::thread::spawn(move || requests.incoming_requests().for_each(|it| shared.lock().unwrap().serve(it)));
        let (url, project) = (format!("http://{}", listener.server_addr()), Project::new());
        project.write("lockers.yaml", SPEC);
        project.write("antigen.yml", &format!("spec: lockers.yaml\nbaseUrl: {url}\n{settings}\n"));
        (Self { listener, state }, project)
    }

    pub fn set_bugs(&self, bugs: &[Bug]) {
        self.state.lock().unwrap().bugs = bugs.to_vec();
    }
}

impl Drop for Lockers {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

impl State {
    fn serve(&mut self, mut request: Request) {
        self.calls += 1;
        let sent = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let (status, body) = self.answer(request.method().as_str(), request.url(), sent);
        let text = if body.is_null() { String::new() } else { body.to_string() };
        let json = Header::from_bytes("Content-Type", "application/json").unwrap();
        let _ = request.respond(Response::from_string(text).with_status_code(status).with_header(json));
    }

    fn answer(&mut self, method: &str, path: &str, sent: Value) -> (u16, Value) {
        let has = |bug| self.bugs.contains(&bug);
        let is_floor_valid = sent["floor"].as_i64().is_some_and(|floor| floor >= 0 || has(Bug::AcceptsNegativeFloor));
        let is_valid = sent["name"].is_string() && (is_floor_valid || sent.get("floor").is_none());
        let fee = if has(Bug::Overcharges) { 45 } else { 40 };
        let error = |status, text: &str| (status, json!({"error": text}));
        let locker = |id: &Value, floor: &Value| json!({"id": id, "name": sent["name"], "floor": floor.as_i64().unwrap_or(0), "fee": fee});
        match (method, path, self.lockers.get(path).cloned()) {
            _ if has(Bug::IsDown) => error(503, "No upstream"),
            ("GET", "/hours", _) if has(Bug::RenamesOpens) => (200, json!({"opening": "early"})),
            ("GET", "/hours", _) if has(Bug::ForgetsOpens) && self.calls.is_multiple_of(2) => {
                (200, json!({"opens": null}))
            }
            ("GET", "/hours", _) => (200, json!({"opens": "early"})),
            ("POST", "/lockers", _) | ("PUT", _, Some(_)) if !is_valid => error(400, "The name or the floor is wrong"),
            ("POST", "/lockers", _) => {
                let new = locker(&json!(5000 + self.calls), &sent["floor"]);
                self.lockers.insert(format!("/lockers/{}", new["id"]), new.clone());
                (201, new)
            }
            ("GET", _, Some(_)) if has(Bug::CrashesOnRead) => error(500, "The disk is full"),
            ("GET", _, Some(found)) => (200, found),
            ("PUT", _, Some(old)) => {
                let is_skipped = has(Bug::SkipsFloor13) && sent["floor"] == 13;
                let new = locker(&old["id"], if is_skipped { &old["floor"] } else { &sent["floor"] });
                self.lockers.insert(path.to_owned(), new.clone());
                (200, new)
            }
            ("DELETE", _, Some(_)) => {
                self.lockers.remove(path);
                (204, Value::Null)
            }
            _ => error(404, "No such locker"),
        }
    }
}
