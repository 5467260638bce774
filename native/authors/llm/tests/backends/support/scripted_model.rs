//! A loopback server that plays a script in the shape of Anthropic's Messages API, and the real CLI to point at it.
//!
//! It shows that the plumbing works. It says nothing of what a model would write.

// Each test program that includes this file uses a part of it.
#![allow(dead_code)]

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// The real CLI, or `None` if the test is to be skipped, which CI does not allow.
pub fn real_claude() -> Option<PathBuf> {
    let path = std::env::var_os("ANTIGEN_TEST_CLAUDE").filter(|path| !path.is_empty());
    if path.is_none() {
        assert!(std::env::var_os("CI").is_none(), "ANTIGEN_TEST_CLAUDE must name the Claude Code CLI in CI");
        // Past the harness, which would hide it.
        io::stderr().write_all(b"skipped: set ANTIGEN_TEST_CLAUDE to the Claude Code CLI\n").unwrap();
    }
    path.map(PathBuf::from)
}

/// One reply. When a run's turns are used up, the model says that it is done.
#[derive(Clone)]
pub enum Turn {
    Tool(&'static str, Value),
    /// This and every later request get the status.
    Fail(u16),
    /// No reply, until the CLI goes away.
    Hang,
}

pub fn write(path: impl AsRef<Path>, content: &str) -> Turn {
    Turn::Tool("Write", json!({"file_path": path.as_ref(), "content": content}))
}

pub fn read(path: impl AsRef<Path>) -> Turn {
    Turn::Tool("Read", json!({"file_path": path.as_ref()}))
}

#[derive(Default)]
struct State {
    runs: VecDeque<Vec<Turn>>,
    current: Vec<Turn>,
    failure: Option<u16>,
    hung: usize,
    /// The latest request of each run, which holds all of its conversation.
    requests: Vec<Value>,
}

pub struct ScriptedModel {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl ScriptedModel {
    /// `runs` holds the turns for each start of the CLI.
    pub fn start(runs: Vec<Vec<Turn>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { runs: runs.into(), ..State::default() }));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        Self { url, state }
    }

    /// All that the CLI may have of an environment besides the PATH: no real key, home or address.
    pub fn environment(&self, home: &Path) -> Vec<(&'static str, String)> {
        std::fs::create_dir_all(home).unwrap();
        vec![
            ("HOME", home.display().to_string()),
            ("TMPDIR", home.display().to_string()),
            ("ANTHROPIC_API_KEY", "dummy".to_owned()),
            ("ANTHROPIC_BASE_URL", self.url.clone()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
            ("DISABLE_AUTOUPDATER", "1".to_owned()),
        ]
    }

    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// How many requests have met a [`Turn::Hang`].
    pub fn hung(&self) -> usize {
        self.state.lock().unwrap().hung
    }

    /// The text of each run's first message.
    pub fn prompts(&self) -> Vec<String> {
        let first = |request: &Value| messages(request, "user").next().map(|message| text(&message["content"]));
        self.requests().iter().filter_map(first).collect()
    }

    /// What each tool call of a run gave back.
    pub fn tool_results(&self, run: usize) -> Vec<String> {
        let requests = self.requests();
        let blocks = messages(&requests[run], "user").filter_map(|message| message["content"].as_array()).flatten();
        blocks.filter(|block| block["type"] == "tool_result").map(|block| text(&block["content"])).collect()
    }
}

fn messages<'a>(request: &'a Value, role: &'a str) -> impl Iterator<Item = &'a Value> {
    request["messages"].as_array().into_iter().flatten().filter(move |message| message["role"] == role)
}

fn text(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks.iter().map(|block| text(&block["text"])).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let (step, turn) = match head.first() {
        Some(line) if line.starts_with("POST /v1/messages") => next_turn(serde_json::from_slice(&body)?, state),
        _ => (0, Some(Turn::Fail(404))),
    };
    let (status, kind, body) = match turn {
        Some(Turn::Hang) => return reader.read_to_end(&mut body).map(drop),
        Some(Turn::Fail(status)) => {
            let error = json!({"type": "error", "error": {"type": "api_error", "message": "scripted failure"}});
            (status, "application/json", error.to_string())
        }
        Some(Turn::Tool(name, input)) => {
            let block = json!({"type": "tool_use", "id": format!("toolu_{step}"), "name": name, "input": {}});
            let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
            (200, "text/event-stream", event_stream(step, &block, &delta, "tool_use"))
        }
        None => {
            let (block, delta) = (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}));
            (200, "text/event-stream", event_stream(step, &block, &delta, "end_turn"))
        }
    };
    let headers = format!("content-type: {kind}\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n\r\n{body}").as_bytes())
}

fn next_turn(request: Value, state: &Mutex<State>) -> (usize, Option<Turn>) {
    let mut state = state.lock().unwrap();
    let step = messages(&request, "assistant").count();
    if let Some(status) = state.failure {
        return (step, Some(Turn::Fail(status)));
    }
    if step == 0 {
        state.current = state.runs.pop_front().unwrap_or_default();
    } else {
        state.requests.pop();
    }
    state.requests.push(request);
    let turn = state.current.get(step).cloned();
    match turn {
        Some(Turn::Fail(status)) => state.failure = Some(status),
        Some(Turn::Hang) => state.hung += 1,
        _ => {}
    }
    (step, turn)
}

fn event_stream(step: usize, block: &Value, delta: &Value, stop_reason: &str) -> String {
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let id = format!("msg_{step}");
    let message =
        json!({"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    events.map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"]))).concat()
}
