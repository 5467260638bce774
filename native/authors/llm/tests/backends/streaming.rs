//! Replies that come slowly, break off or are refused, and what each costs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use antigen_config::AuthorName::{self, Anthropic, Gemini, Openai, OpenaiZhipu};
use antigen_config::Budget;
use antigen_llm_author::{Answer, Backend, ModelContext, ModelError, Prompt, Question};
use serde_json::json;

use crate::support::strict_server::{Say, StrictServer, code, fail};
use crate::support::{Fixture, check_holds, question, sources};

const CLASS: &str = "class A {}";

async fn ask(fixture: &Fixture, protocol: AuthorName, url: &str, model_context: &ModelContext) -> Answer {
    let lean_prompt = Some(Prompt { prefix: "Lean.".into(), body: "Lean.".into() });
    Backend::Api(Box::new(fixture.api(protocol, url)))
        .ask(&Question { lean_prompt, ..question() }, model_context)
        .await
        .unwrap()
}

fn chunk(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

/// Sends the pieces with a pause before each, and then stays silent until the client gives up.
fn dripping(pieces: Vec<String>, pause: Duration) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).read_line(&mut String::new()).unwrap();
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n");
            for piece in &pieces {
                std::thread::sleep(pause);
                let _ = stream.write_all(piece.as_bytes());
            }
            let _ = stream.read_to_end(&mut Vec::new());
        }
    });
    url
}

#[tokio::test]
async fn a_reply_that_keeps_coming_may_take_longer_than_the_time_limit() {
    let mut fixture = Fixture::new();
    fixture.connection.timeout = Some(Duration::from_secs(3));
    let mut pieces = vec![chunk(" "); 350];
    pieces.extend([chunk(&format!("\n```java\n{CLASS}\n```")), "data: [DONE]\n\n".to_owned()]);

    let answer = ask(&fixture, Openai, &dripping(pieces, Duration::from_millis(10)), &fixture.model_context()).await;

    assert_eq!(sources(&answer), [CLASS]);
}

#[tokio::test]
async fn each_lost_try_is_charged_and_the_budget_stops_the_next() {
    let mut fixture = Fixture::new();
    let half = Say::Raw(200, vec![], chunk(&format!("```java\nclass Half {{}}\n```{}", " ".repeat(3000))));
    let (server, model_context) = (StrictServer::playing(vec![half.clone(), code(CLASS)]), fixture.model_context());
    assert_eq!(sources(&ask(&fixture, Openai, &server.url, &model_context).await), [CLASS]);
    assert!(
        model_context.spent().requests == 2 && model_context.spent().output_tokens > 1200,
        "{:?}",
        model_context.spent()
    );

    let (server, model_context) =
        (StrictServer::playing(vec![half]), fixture.model_context_with(Budget { usd: None, tokens: Some(1400) }));
    assert_eq!(
        (ask(&fixture, Openai, &server.url, &model_context).await.model_error, server.asked().len()),
        (Some(ModelError::OverBudget), 1)
    );

    let (server, model_context) =
        (StrictServer::playing(vec![fail(503, json!("Down")), code(CLASS)]), fixture.model_context());
    ask(&fixture, Openai, &server.url, &model_context).await;
    assert_eq!(model_context.spent().requests, 1, "a refusal costs nothing");

    fixture.connection.timeout = Some(Duration::from_millis(50));
    let model_context = fixture.model_context();
    let answer = ask(&fixture, Openai, &dripping(Vec::new(), Duration::ZERO), &model_context).await;
    assert!(
        matches!(answer.model_error, Some(ModelError::Outage(_))) && model_context.spent().requests == 3,
        "{answer:?}"
    );
}

#[tokio::test]
async fn an_error_inside_a_stream_is_retried() {
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let broken = Say::Raw(200, vec![], format!("event: ping\ndata: {{}}\n\nevent: error\ndata: {error}\n\n"));
    let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![broken, code(CLASS)]));
    assert_eq!(sources(&ask(&fixture, Anthropic, &server.url, &fixture.model_context()).await), [CLASS]);
    check_holds(fixture.said(), &["Overloaded"]);
}

#[tokio::test]
async fn a_server_that_cannot_stream_is_asked_for_whole_replies() {
    let refusal = |status, message| fail(status, json!({"message": message}));
    let no_stream = refusal(400, "Your organization must be verified to stream this model.");
    for (protocol, refusals) in [
        (Openai, vec![refusal(422, "Unknown field: stream_options"), no_stream.clone()]),
        (Anthropic, vec![no_stream]),
        (Gemini, vec![refusal(404, "No such route")]),
    ] {
        let (fixture, server) = (Fixture::new(), StrictServer::playing([refusals, vec![code(CLASS)]].concat()));
        assert_eq!(sources(&ask(&fixture, protocol, &server.url, &fixture.model_context()).await), [CLASS]);
        let last = server.asked().pop().unwrap();
        assert!(!format!("{} {}", last.path, last.body).contains("stream"), "{last:?}");
    }
}

#[tokio::test]
async fn a_quota_of_tokens_a_minute_is_waited_out() {
    let message = "You exceeded your current quota. See https://help.example/model-studio/error-code#token-limit";
    let limit = fail(429, json!({"code": "insufficient_quota", "message": message}));
    let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![limit, code(CLASS)]));
    assert_eq!(sources(&ask(&fixture, Openai, &server.url, &fixture.model_context()).await), [CLASS]);
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_shortened_whatever_the_provider_calls_it() {
    for error in [
        json!({"code": "1261", "message": "?"}),
        json!({"message": "Prompt 超长"}),
        json!({"code": "invalid_parameter_error", "message": "Range of input length should be [1, 30720]"}),
        json!({"code": "context_length_exceeded", "message": "Please reduce it."}),
        json!({"message": "prompt is too long: 210000 tokens > 200000 maximum"}),
        json!({"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}),
    ] {
        let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![fail(400, error), code(CLASS)]));
        assert_eq!(sources(&ask(&fixture, OpenaiZhipu, &server.url, &fixture.model_context()).await), [CLASS]);
        assert_eq!(server.asked()[1].user, "Lean.");
    }
}
