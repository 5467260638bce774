//! The real judge, proxy and server, around tests that are closures. Each run takes a millisecond, so a test can say
//! exactly when its subject fails, hangs or leaves state behind.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use antigen_base::{Result, Secrets};
use antigen_config::Config;
use antigen_engine::{AttemptResult, Judge};
use antigen_events::{Event, Events, Feedback, Judgement, TestName};
use antigen_report::{Goal, REPORT_FILE, Report};
use antigen_runner::*;
use async_trait::async_trait;
use http_body_util::{BodyExt, Full};
use serde_json::Value;

use crate::{FaultJudge, HeldOut, JudgeSettings, Target};

#[derive(Clone, Copy)]
pub enum End {
    Passes,
    Fails(FailureCause),
    Skips,
    Hangs,
    Crashes,
}

pub const FAILS: End = End::Fails(FailureCause::Test);

pub fn check(holds: bool) -> End {
    if holds { End::Passes } else { FAILS }
}

/// What a test can do.
pub struct Client {
    route: (u16, String),
    pub mode: Mode,
    pub worker: usize,
    pub is_live: bool,
    pub timeout: Duration,
    /// Lasts as a static field does: for one run, or where classes stay loaded, until the worker is replaced.
    pub state: Arc<AtomicUsize>,
    pub other_socket: Mutex<Option<String>>,
}

impl Client {
    /// `line` is a method, and a path or a URL.
    pub fn send(&self, line: &str, body: &str) -> (u16, String) {
        self.send_with(line, &format!("Content-Length: {}", body.len()), body)
    }

    pub fn opens_a_socket(&self) -> bool {
        self.send_with("GET /feed", "Upgrade: websocket", "").0 == 101
    }

    fn send_with(&self, line: &str, header: &str, body: &str) -> (u16, String) {
        let (method, path) = line.split_once(' ').unwrap();
        let origin = if path.starts_with('/') { &self.route.1 } else { "" };
        let mut proxy = std::net::TcpStream::connect(("127.0.0.1", self.route.0)).unwrap();
        let request = format!("{method} {origin}{path} HTTP/1.1\r\n{header}\r\n\r\n{body}");
        proxy.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        proxy.read_to_string(&mut reply).unwrap();
        reply
            .split_once("\r\n\r\n")
            .map_or((0, reply.clone()), |(head, body)| (head[9..12].parse().unwrap(), body.into()))
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&self.send(&format!("GET {path}"), "").1).unwrap_or_default()
    }

    pub fn has_id(&self) -> bool {
        self.get("/a")["id"].is_number()
    }
}

/// Counts its calls, from 1.
pub fn counter() -> impl Fn() -> usize + Send + Sync {
    let count = AtomicUsize::new(0);
    move || count.fetch_add(1, Relaxed) + 1
}

pub fn looks(it: &Client) -> End {
    check(it.get("/a").is_object())
}

/// It checks nothing. The first two runs are the clean one and the second live one, and the third is its first control.
pub fn ending_in(runs: &'static [usize], end: End) -> impl Fn(&Client) -> End + Send + Sync {
    let run = counter();
    move |it| if runs.contains(&(it.get("/a"), run()).1) { end } else { End::Passes }
}

type Body = Arc<dyn Fn(&Client) -> End + Send + Sync>;
type Server = Arc<dyn Fn(&str, &str) -> (u16, String) + Send + Sync>;

#[derive(Clone)]
pub struct Harness {
    /// Each is named `Class.method`.
    tests: Vec<(&'static str, Body)>,
    server: Server,
    pub starts_clean: bool,
    pub keeps_variables: bool,
    pub is_ordered: bool,
    pub workers: usize,
    pub version: &'static str,
    pub folder: Arc<tempfile::TempDir>,
    /// Each test that was run on its own, and each `replace`.
    pub log: Arc<Mutex<Vec<String>>>,
    pub events: Arc<Mutex<Vec<Event>>>,
    states: [Arc<AtomicUsize>; 2],
}

impl Harness {
    /// Its server answers everything with `{"id":1}`.
    pub fn new() -> Self {
        Self {
            tests: Vec::new(),
            server: Arc::new(|_, _| (200, r#"{"id":1}"#.into())),
            starts_clean: true,
            keeps_variables: false,
            is_ordered: false,
            workers: 1,
            version: "1",
            folder: Arc::new(tempfile::tempdir().unwrap()),
            log: Arc::default(),
            events: Arc::default(),
            states: Default::default(),
        }
    }

    pub fn test(mut self, name: &'static str, body: impl Fn(&Client) -> End + Send + Sync + 'static) -> Self {
        self.tests.push((name, Arc::new(body)));
        self
    }

    /// It is given the method with the path and the query, and the body.
    pub fn serving(self, server: impl Fn(&str, &str) -> (u16, String) + Send + Sync + 'static) -> Self {
        Self { server: Arc::new(server), ..self }
    }

    pub fn replying(self, body: &'static str) -> Self {
        self.serving(move |_, _| (200, body.into()))
    }

    pub fn count(&self, entry: &str) -> usize {
        self.log.lock().unwrap().iter().filter(|it| *it == entry).count()
    }

    pub async fn open(&self, adjust: impl FnOnce(&mut JudgeSettings)) -> FaultJudge {
        let events = Arc::clone(&self.events);
        let mut settings = JudgeSettings {
            target: Target { base_url: Some(self.serve().await), ..Target::default() },
            spec: None,
            spec_name: "api.yaml".into(),
            config: Config::default(),
            goal: Goal { rate: 1.0, ..Goal::default() },
            held_out: HeldOut::Never,
            tests: Vec::new(),
            users_classes: Vec::new(),
            probes_each_test: false,
            sets_failures_aside: false,
            recording: None,
            shard: None,

            reference: None,
            result_cache: self.folder.path().join("verdicts.json"),
            is_fresh: false,
            secrets: Secrets::default(),
            events: Events::new(move |event| events.lock().unwrap().push(event)),
        };
        adjust(&mut settings);
        FaultJudge::new(settings).unwrap()
    }

    pub fn runner(&self) -> Arc<dyn Runner> {
        Arc::new(self.clone())
    }

    pub async fn judge_suite(&self, judge: &mut FaultJudge) -> Result<Judgement, Feedback> {
        let (clean_run, _) = judge.run_clean(self.runner()).await.unwrap()?;
        let AttemptResult::Scored(judgement) = judge.judge(clean_run).await.unwrap() else { panic!("no judgement") };
        Ok(*judgement)
    }

    pub async fn judge_with(&self, adjust: impl FnOnce(&mut JudgeSettings)) -> Report {
        self.judge_suite(&mut self.open(adjust).await).await.unwrap();
        self.report()
    }

    pub async fn judge(&self) -> Report {
        self.judge_with(|_| {}).await
    }

    pub fn report(&self) -> Report {
        Report::read(&self.folder.path().join(REPORT_FILE)).unwrap()
    }

    pub async fn serve(&self) -> String {
        let (socket, server) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::clone(&self.server));
        let address = format!("http://{}", socket.local_addr().unwrap());
        tokio::spawn(async move {
            let answer = async |request: hyper::Request<hyper::body::Incoming>| {
                let line = format!("{} {}", request.method(), request.uri());
                let sent = request.collect().await.unwrap().to_bytes();
                let (status, body) = server(&line, &String::from_utf8_lossy(&sent));
                let reply = hyper::Response::builder().status(status).header("content-type", "application/json");
                let reply = if status == 201 { reply.header("location", "/new") } else { reply };
                reply.body(Full::new(bytes::Bytes::from(body)))
            };
            while let Ok((stream, _)) = socket.accept().await {
                let connection = hyper_util::rt::TokioIo::new(stream);
                let mut http = hyper::server::conn::http1::Builder::new();
                let _ = http.keep_alive(false).serve_connection(connection, hyper::service::service_fn(&answer)).await;
            }
        });
        address
    }
}

fn id_of(test: &str) -> String {
    format!("all/{}", test.replace('.', "/"))
}

#[async_trait]
impl Runner for Harness {
    fn workers(&self) -> usize {
        self.workers
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { starts_clean: self.starts_clean, is_opaque: false, keeps_variables: self.keeps_variables }
    }

    fn blind_spot(&self, _: &TestNode) -> String {
        "It opened no connection.".into()
    }

    fn digest(&self) -> String {
        self.version.into()
    }

    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>> {
        vec![Some(self.version.into()); tests.len()]
    }

    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd> {
        let is_live = matches!(run.selection, Selection::Matching(_));
        let is_chosen = |name: &str| is_live || run.selection.words().contains(&id_of(name));
        let chosen: Vec<_> = self.tests.iter().filter(|(name, _)| is_chosen(name)).collect();
        let class_of = |name: &'static str| name.split_once('.').unwrap().0;
        let passed = || TestEvent::Finished { result: TestResult::Passed, other_socket: None };
        if self.starts_clean {
            self.states[worker].store(0, Relaxed);
        }
        observer(TestEvent::Started(TestNode { id: "all".into(), ..TestNode::default() }));
        for tests in chosen.chunk_by(|one, next| class_of(one.0) == class_of(next.0)) {
            let name = TestName { class: class_of(tests[0].0).into(), method: String::new() };
            let class =
                TestNode { id: id_of(&name.class), name, is_test: false, is_ordered: self.is_ordered, location: None };
            observer(TestEvent::Started(class.clone()));
            for (test, body) in tests {
                let name = TestName { method: test.split_once('.').unwrap().1.into(), ..class.name.clone() };
                observer(TestEvent::Started(TestNode { id: id_of(test), name, is_test: true, ..TestNode::default() }));
                self.log.lock().unwrap().extend((!is_live).then(|| test.to_string()));
                let route = (run.route.proxy_port, run.route.api.as_ref().unwrap().origin.clone());
                let (state, body) = (Arc::clone(&self.states[worker]), Arc::clone(body));
                let (mode, timeout, other_socket) = (run.mode, run.timeout, Mutex::default());
                let client = Client { route, mode, worker, is_live, timeout, state, other_socket };
                let ran =
                    tokio::task::spawn_blocking(move || (body(&client), client.other_socket.into_inner().unwrap()));
                let (end, other_socket) = ran.await.unwrap();
                let result = match end {
                    End::Passes => TestResult::Passed,
                    End::Skips => TestResult::Aborted,
                    End::Fails(cause) => {
                        TestResult::Failed(Failure { cause, message: "no".into(), location: Some("T:1".into()) })
                    }
                    End::Hangs => return Ok(RunEnd::TimedOut),
                    End::Crashes => return Ok(RunEnd::Crashed("gone".into())),
                };
                if run.mode == Mode::Shown {
                    observer(TestEvent::Output(format!("{test} ran")));
                }
                observer(TestEvent::Finished { result, other_socket });
            }
            observer(passed());
        }
        observer(passed());
        Ok(RunEnd::Completed)
    }

    async fn replace(&self, worker: usize) {
        self.log.lock().unwrap().push("replace".into());
        self.states[worker].store(0, Relaxed);
    }
}
