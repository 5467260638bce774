//! A mock server, a spec builder, and one run of the author.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use antigen_api_author::{BuiltinAuthor, BuiltinSettings, RestartRequest};
use antigen_api_client::Api;
use antigen_base::Secrets;
use antigen_engine::{AttemptResult, Author, ValueSource};
use antigen_events::{
    Access, Event, Events, Feedback, Finding, Observation, Stage, TestEnd, TestFailure, TestName, TestRun, Unreached,
};
use antigen_openapi::Spec;
use antigen_ownership::Ownership;
use serde_json::{Map, Value, json};

pub struct Call {
    pub method: String,
    pub path: Vec<String>,
    pub query: HashMap<String, String>,
    pub token: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub type Answer = (u16, Value);

const PLAIN: &str = "text/plain:";

/// A body that is not JSON.
pub fn plain(text: &str) -> Value {
    format!("{PLAIN}{text}").into()
}

pub fn missing() -> Answer {
    (404, json!({"error": "not found"}))
}

pub fn bad() -> Answer {
    (400, json!({"error": "bad request"}))
}

pub fn refuse(why: &str) -> Answer {
    (400, json!({"error": why}))
}

/// Stores the body under a new value of `key`.
pub fn store(things: &mut Vec<Value>, call: &Call, key: &str) -> Answer {
    let mut thing = call.body.clone();
    thing[key] = (100 + things.len()).into();
    things.push(thing.clone());
    (201, thing)
}

pub fn find(things: &[Value], key: &str, wanted: &str) -> Option<Value> {
    things.iter().find(|it| it[key].as_u64().is_some_and(|id| wanted.parse() == Ok(id))).cloned()
}

pub fn unreached(written: &Written) -> Vec<&str> {
    written.unreached.iter().chain(&written.left_out).map(|it| it.operation.as_str()).collect()
}

pub struct Mock<S> {
    pub url: String,
    pub state: Arc<Mutex<S>>,
    pub calls: Arc<Mutex<Vec<String>>>,
    listener: Arc<tiny_http::Server>,
}

impl Call {
    pub fn route(&self) -> (&str, Vec<&str>) {
        (&self.method, self.path.iter().map(String::as_str).collect())
    }
}

impl<S: Send + 'static> Mock<S> {
    pub fn start(state: S, answer: impl Fn(&mut S, &Call) -> Answer + Send + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", listener.server_addr());
        let mock = Self { url, state: Arc::new(Mutex::new(state)), calls: Arc::default(), listener };
        let (requests, state, calls) = (mock.listener.clone(), mock.state.clone(), mock.calls.clone());
        std::thread::spawn(move || {
            for mut request in requests.incoming_requests() {
                let url = url::Url::parse(&format!("http://mock{}", request.url())).unwrap();
                let token = request.headers().iter().find(|it| it.field.equiv("Authorization"));
                let call = Call {
                    method: request.method().to_string(),
                    path: url.path_segments().unwrap().map(str::to_owned).collect(),
                    query: url.query_pairs().into_owned().collect(),
                    token: token.map(|it| it.value.to_string().replace("Bearer ", "")).unwrap_or_default(),
                    headers: (request.headers().iter())
                        .map(|it| (it.field.to_string().to_lowercase(), it.value.to_string()))
                        .collect(),
                    body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                };
                calls.lock().unwrap().push(format!("{} {}", call.method, url.path()));
                let (status, body) = answer(&mut state.lock().unwrap(), &call);
                let plain = body.as_str().and_then(|text| text.strip_prefix(PLAIN)).map(str::to_owned);
                let media_type = if plain.is_some() { "text/plain" } else { "application/json" };
                let text = plain.unwrap_or_else(|| match body {
                    Value::Null => String::new(),
                    Value::String(page) if page.starts_with('<') => page,
                    body => body.to_string(),
                });
                let label = tiny_http::Header::from_bytes("Content-Type", media_type).unwrap();
                let _ =
                    request.respond(tiny_http::Response::from_string(text).with_status_code(status).with_header(label));
            }
        });
        mock
    }

    pub fn api(&self) -> Api {
        Api { base_url: self.url.clone(), ..Api::default() }
    }

    pub fn was_called(&self, line: &str) -> bool {
        self.calls.lock().unwrap().iter().any(|call| call == line)
    }
}

impl<S> Drop for Mock<S> {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

/// A schema from an example of it: `{"name!": "text", "size": 1}`. A `!` marks a required field, and an object with a
/// `type` stands for itself.
pub fn schema(sketch: &Value) -> Value {
    match sketch {
        Value::Object(members) if members.contains_key("type") => sketch.clone(),
        Value::Object(members) => {
            let required: Vec<_> = members.keys().filter_map(|key| key.strip_suffix('!')).collect();
            let properties: Map<_, _> = members.iter().map(|(key, it)| (key.replace('!', ""), schema(it))).collect();
            json!({"type": "object", "required": required, "properties": properties})
        }
        Value::Array(items) => json!({"type": "array", "items": schema(&items[0])}),
        Value::Number(_) => json!({"type": "integer"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        _ => json!({"type": "string"}),
    }
}

/// From `{"POST /things": {"in": SKETCH, "201": SKETCH, …}}`. `id` is the sketch of every path parameter, `query` has
/// those of the query, and any other key is the operation's own.
pub fn spec(operations: &Value) -> Value {
    let mut paths = json!({});
    for (line, sketch) in operations.as_object().unwrap() {
        let (method, path) = line.split_once(' ').unwrap();
        let content = |sketch: &Value| json!({"application/json": {"schema": schema(sketch)}});
        let id = schema(sketch.get("id").unwrap_or(&json!(1)));
        let in_path = antigen_openapi::parameter_names(path)
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": id}));
        let mut operation = json!({"parameters": in_path.collect::<Vec<_>>(), "responses": {}});
        for (key, value) in sketch.as_object().unwrap() {
            match key.as_str() {
                "id" => {}
                "query" => {
                    let parameter = |(name, it)| json!({"name": name, "in": "query", "schema": schema(it)});
                    operation["parameters"]
                        .as_array_mut()
                        .unwrap()
                        .extend(value.as_object().unwrap().iter().map(parameter));
                }
                "in" => operation["requestBody"] = json!({"required": true, "content": content(value)}),
                status if status.parse::<u16>().is_ok() && value.is_null() => {
                    operation["responses"][status] = json!({"description": ""})
                }
                status if status.parse::<u16>().is_ok() => {
                    operation["responses"][status] = json!({"description": "", "content": content(value)})
                }
                _ => operation[key] = value.clone(),
            }
        }
        paths[path][method.to_lowercase()] = operation;
    }
    json!({"openapi": "3.1.0", "paths": paths, "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}})
}

pub struct Written {
    pub suite: String,
    pub unreached: Vec<Unreached>,
    pub left_out: Vec<Unreached>,
    pub findings: Vec<Finding>,
    pub observations: Vec<Observation>,
    pub access: Vec<Access>,
    /// The notices and warnings.
    pub said: String,
}

impl Written {
    pub fn left_out(&self) -> Vec<&str> {
        self.left_out.iter().map(|it| it.operation.as_str()).collect()
    }

    pub fn is_tested(&self, operation: &str) -> bool {
        self.left_out.iter().chain(&self.unreached).all(|it| it.operation != operation)
    }

    pub fn summaries(&self) -> Vec<&str> {
        self.findings.iter().map(|it| it.summary.as_str()).collect()
    }

    /// The source of one test, from its annotations on.
    #[track_caller]
    pub fn test(&self, name: &str) -> &str {
        let test = self.suite.split("@Test\n").find(|it| it.contains(&format!("void {name}()")));
        test.unwrap_or_else(|| panic!("no {name} in {}", self.suite)).split("\n    }\n").next().unwrap()
    }
}

/// What a run may have beyond a spec and a server.
#[derive(Default)]
pub struct Options {
    pub search_cache: Option<PathBuf>,
    pub value_source: Option<Box<dyn ValueSource>>,
    pub test_time: Option<Duration>,
    pub restarts: Option<tokio::sync::mpsc::UnboundedSender<RestartRequest>>,
    /// With these tests begun, and all but the last passed, the suite's run ends early, and the author writes again.
    pub stalled_run: Vec<&'static str>,
    /// For each of these in turn, the test fails in the suite's run, and the author writes again.
    pub failing_tests: Vec<&'static str>,
}

fn test_name(name: &str) -> TestName {
    let (class, method) = name.split_once('.').unwrap();
    TestName { class: format!("generated.{class}"), method: method.into() }
}

pub fn write(spec: &Value, api: Api) -> Written {
    write_with(spec, api, Options::default())
}

pub fn write_with(spec: &Value, api: Api, options: Options) -> Written {
    try_to_write(spec, api, options).unwrap()
}

pub fn try_to_write(spec: &Value, api: Api, options: Options) -> antigen_base::Result<Written> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, spec.to_string()).unwrap();
    let (spec, heard) = (Arc::new(Spec::load(file.path()).unwrap()), Arc::new(Mutex::new(Vec::new())));
    let events = Events::new({
        let heard = heard.clone();
        move |event| heard.lock().unwrap().push(event)
    });
    let ownership = Arc::new(Ownership::new(spec.clone(), api.clone(), events.clone()));
    let mut author = BuiltinAuthor::new(BuiltinSettings {
        spec,
        api,
        ownership: ownership.clone(),
        restarts: options.restarts,
        package: "generated".to_owned(),
        output: "src/test/java/generated".to_owned(),
        style: Default::default(),
        live: true,
        requirements: Vec::new(),
        timeout: None,
        test_time: options.test_time.unwrap_or(Duration::MAX),
        search_cache: options.search_cache,
        secrets: Secrets::default(),
        events,
    });
    if let Some(source) = options.value_source {
        author = author.asking(source);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut suite = runtime.block_on(author.write(None))?;
    if let Some(last) = options.stalled_run.last() {
        let run = |name: &&str| {
            let end = if name == last { TestEnd::Unknown } else { TestEnd::Passed };
            TestRun { test: test_name(name), end, is_unfinished: name == last, exchanges: Vec::new() }
        };
        author.observe(&options.stalled_run.iter().map(run).collect::<Vec<_>>());
        suite = runtime
            .block_on(author.write(Some(&AttemptResult::Failed(Stage::RunClean, Feedback::Stalled(String::new())))))
            .unwrap();
    }
    for name in options.failing_tests {
        let failure = TestFailure { test: test_name(name), message: String::new(), location: None };
        let result = AttemptResult::Failed(Stage::RunClean, Feedback::TestFailures(vec![failure]));
        suite = runtime.block_on(author.write(Some(&result))).unwrap();
    }
    ownership.clean_up();
    let own = suite
        .into_iter()
        .flat_map(|it| it.files)
        .filter(|(name, _)| ["Test.java", "Steps.java", "Bodies.java", ".json"].iter().any(|end| name.ends_with(end)));
    let heard = heard.lock().unwrap();
    let explored = heard.iter().find_map(|event| if let Event::Explored(it) = event { Some(it.clone()) } else { None });
    let others = heard.iter().filter(|event| !matches!(event, Event::Explored(_)));
    Ok(Written {
        suite: own.map(|(_, source)| source).collect(),
        unreached: explored.unwrap_or_default().unreached,
        left_out: author.left_out(),
        findings: author.findings(),
        observations: author.observations(),
        access: author.access(),
        said: others.map(|event| format!("{}\n", serde_json::to_value(event).unwrap())).collect(),
    })
}
