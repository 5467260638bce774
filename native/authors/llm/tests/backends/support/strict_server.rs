//! A loopback server that speaks the model protocols, refuses any request that a provider would, and plays a script.
//!
//! It shows that the plumbing works. It says nothing of what a model would write.

// Each test program that includes this file uses a part of it.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response};

pub const KEY: &str = "sk-model-5ecret";

#[derive(Debug, Clone)]
pub struct Asked {
    /// With its query.
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub system: String,
    pub user: String,
}

#[derive(Clone)]
pub enum Say {
    Text(String),
    CutOff(String),
    Refusal,
    Raw(u16, Vec<(&'static str, &'static str)>, String),
}

pub fn code(source: &str) -> Say {
    Say::Text(format!("Here you are:\n\n```java\n{source}\n```\n\nAnything else?"))
}

pub fn fail(status: u16, error: Value) -> Say {
    Say::Raw(status, vec![("retry-after-ms", "1")], json!({"error": error}).to_string())
}

pub struct StrictServer {
    pub url: String,
    listener: Arc<tiny_http::Server>,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl StrictServer {
    /// The last of `script` is repeated.
    pub fn playing(script: Vec<Say>) -> Self {
        Self::start(move |_, before| script[before.min(script.len() - 1)].clone())
    }

    /// `script` is given each request that is in order, and how many came before it.
    pub fn start(script: impl Fn(&Asked, usize) -> Say + Send + Sync + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (url, asked) = (format!("http://{}", listener.server_addr()), Arc::<Mutex<Vec<Asked>>>::default());
        let (requests, shared, script) = (Arc::clone(&listener), Arc::clone(&asked), Arc::new(script));
        std::thread::spawn(move || {
            for mut request in requests.incoming_requests() {
                let (shared, script) = (Arc::clone(&shared), Arc::clone(&script));
                std::thread::spawn(move || {
                    let asked = read(&mut request);
                    let before = {
                        let mut all = shared.lock().unwrap();
                        all.push(asked.clone());
                        all.len() - 1
                    };
                    let (status, headers, body) =
                        spell(objection(&asked).unwrap_or_else(|| script(&asked, before)), &asked);
                    let mut response = Response::from_string(body).with_status_code(status);
                    let has_type = headers.iter().any(|(name, _)| *name == "content-type");
                    for (name, value) in
                        headers.into_iter().chain((!has_type).then_some(("content-type", "application/json")))
                    {
                        response.add_header(Header::from_bytes(name, value).unwrap());
                    }
                    let _ = request.respond(response);
                });
            }
        });
        Self { url, listener, asked }
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Drop for StrictServer {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn read(request: &mut tiny_http::Request) -> Asked {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let header = |it: &Header| (it.field.to_string().to_lowercase(), it.value.to_string());
    let first =
        |pointers: &[&str]| pointers.iter().find_map(|it| body.pointer(it)?.as_str()).unwrap_or_default().to_owned();
    Asked {
        path: request.url().to_owned(),
        headers: request.headers().iter().map(header).collect(),
        system: first(&["/system/0/text", "/systemInstruction/parts/0/text", "/messages/0/content"]),
        user: first(&["/messages/1/content", "/messages/0/content", "/contents/0/parts/0/text"]),
        body,
    }
}

fn objection(Asked { path, headers, body, user, .. }: &Asked) -> Option<Say> {
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|sent| sent == value);
    let (route, bearer) = (path.split('?').next().unwrap(), has("authorization", &format!("Bearer {KEY}")));
    let (is_let_in, required, optional): (_, &[&str], &[&str]) = if route.ends_with("/chat/completions") {
        let is_let_in = if route.contains("/deployments/") { has("api-key", KEY) } else { bearer };
        (
            is_let_in,
            &["model", "messages"],
            &["temperature", "max_tokens", "max_completion_tokens", "stream", "stream_options"],
        )
    } else if route == "/v1/messages" && headers.contains_key("anthropic-version") {
        let optional: &[&str] = if has("anthropic-version", "2023-06-01") {
            &["system", "stream", "temperature"]
        } else {
            &["system", "stream"]
        };
        (bearer || has("x-api-key", KEY), &["model", "messages", "max_tokens"], optional)
    } else if (route.ends_with(":generateContent") || path.ends_with(":streamGenerateContent?alt=sse"))
        && ["/v1/models/", "/v1beta/models/"].iter().any(|it| route.starts_with(it))
    {
        if !has("x-goog-api-key", KEY) {
            return Some(fail(
                400,
                json!({"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT"}),
            ));
        }
        (true, &["contents"], &["systemInstruction", "generationConfig"])
    } else if route == "/v1/models" {
        let is_let_in = bearer || has("x-api-key", KEY) || has("x-goog-api-key", KEY);
        return Some(if is_let_in {
            Say::Raw(200, vec![], "{}".into())
        } else {
            fail(401, json!({"message": "Bad key"}))
        });
    } else {
        return Some(fail(404, json!({"message": format!("No route {route}")})));
    };
    if !is_let_in {
        return Some(fail(401, json!({"message": format!("Incorrect API key provided: {headers:?}")})));
    }
    let keys: Vec<&str> =
        body.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null()).map(|(key, _)| key.as_str()).collect();
    let turns = body.get("messages").or(body.get("contents")).and_then(Value::as_array);
    let is_in_order = headers.get("content-type").is_some_and(|sent| sent.starts_with("application/json"))
        && required.iter().all(|key| keys.contains(key))
        && keys.iter().all(|key| required.contains(key) || optional.contains(key))
        && turns.and_then(|turns| turns.last()).is_some_and(|last| last["role"] == "user")
        && !user.is_empty();
    (!is_in_order).then(|| fail(400, json!({"message": "The request is malformed"})))
}

/// Each reply counts 1,000 tokens in, 600 of them cached, and 200 out.
fn spell(say: Say, asked: &Asked) -> (u16, Vec<(&'static str, &'static str)>, String) {
    let (text, stop) = match say {
        Say::Raw(status, headers, body) => return (status, headers, body),
        Say::Text(text) => (text, ["stop", "end_turn", "STOP"]),
        Say::CutOff(text) => (text, ["length", "max_tokens", "MAX_TOKENS"]),
        Say::Refusal => (String::new(), ["content_filter", "refusal", "SAFETY"]),
    };
    let thought = "```java\nclass Thought {}\n```";
    if asked.body["stream"] == true || asked.path.ends_with("alt=sse") {
        return (200, vec![("content-type", "text/event-stream")], events(&text, thought, stop, asked).concat());
    }
    let body = if asked.path.contains("/chat/completions") {
        json!({
            "choices": [{"index": 0, "finish_reason": stop[0], "message": {"role": "assistant", "content": text, "reasoning_content": thought}}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 200, "prompt_tokens_details": {"cached_tokens": 600}},
        })
    } else if asked.path.contains("/messages") {
        json!({
            "type": "message", "role": "assistant", "stop_reason": stop[1],
            "content": [{"type": "thinking", "thinking": thought}, {"type": "text", "text": text}],
            "usage": {"input_tokens": 300, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 600, "output_tokens": 200},
        })
    } else {
        json!({
            "candidates": [{"finishReason": stop[2], "content": {"role": "model", "parts": [{"text": thought, "thought": true}, {"text": text}]}}],
            "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "candidatesTokenCount": 150, "thoughtsTokenCount": 50},
        })
    };
    (200, Vec::new(), body.to_string())
}

/// The same reply as a stream, with its text in two pieces.
fn events(text: &str, thought: &str, stop: [&str; 3], asked: &Asked) -> Vec<String> {
    let pieces = <[&str; 2]>::from(text.split_at(text.floor_char_boundary(text.len() / 2)));
    if asked.path.contains("/chat/completions") {
        let chunk = |delta: Value, reason: Option<&str>| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});
        let mut all = vec![chunk(json!({"role": "assistant", "reasoning_content": thought}), None)];
        all.extend(pieces.map(|piece| chunk(json!({"content": piece}), None)));
        all.push(chunk(json!({}), Some(stop[0])));
        let usage =
            json!({"prompt_tokens": 1000, "completion_tokens": 200, "prompt_tokens_details": {"cached_tokens": 600}});
        all.push(json!({"choices": [], "usage": usage}));
        all.iter().map(|it| format!("data: {it}\n\n")).chain(["data: [DONE]\n\n".to_owned()]).collect()
    } else if asked.path.contains("/messages") {
        let usage = json!({"input_tokens": 300, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 600, "output_tokens": 1});
        let delta = |index: usize, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
        let mut all = vec![
            json!({"type": "message_start", "message": {"type": "message", "role": "assistant", "content": [], "usage": usage}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
            delta(0, json!({"type": "thinking_delta", "thinking": thought})),
            json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}),
        ];
        all.extend(pieces.map(|piece| delta(1, json!({"type": "text_delta", "text": piece}))));
        all.push(json!({"type": "message_delta", "delta": {"stop_reason": stop[1]}, "usage": {"output_tokens": 200}}));
        all.push(json!({"type": "message_stop"}));
        all.iter().map(|it| format!("event: {}\ndata: {it}\n\n", it["type"].as_str().unwrap())).collect()
    } else {
        let chunk = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
        let mut all =
            [json!({"text": thought, "thought": true}), json!({"text": pieces[0]}), json!({"text": pieces[1]})]
                .map(chunk);
        all[2]["candidates"][0]["finishReason"] = stop[2].into();
        all[2]["usageMetadata"] = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 600, "candidatesTokenCount": 150, "thoughtsTokenCount": 50});
        all.iter().map(|it| format!("data: {it}\r\n\r\n")).collect()
    }
}
