//! The model APIs against a strict server.

use std::time::Duration;

use antigen_base::{Result, files};
use antigen_config::AuthorName::{self, Anthropic, Gemini, Openai, OpenaiZhipu};
use antigen_config::{Budget, Price};
use antigen_llm_author::{Answer, Backend, ModelError, Question};
use serde_json::{Value, json};

use crate::support::strict_server::{Asked, KEY, Say, StrictServer, code, fail};
use crate::support::{Fixture, SECRET, check_holds, question, shortfall, sources};

const CLASS: &str = "class A {}";

async fn ask(fixture: &Fixture, protocol: AuthorName, script: Vec<Say>) -> (Result<Answer>, Vec<Asked>) {
    let server = StrictServer::playing(script);
    let lean = Question {
        lean_prompt: Some(antigen_llm_author::Prompt { prefix: "Lean.".into(), body: "Lean.".into() }),
        ..question()
    };
    (
        Backend::Api(Box::new(fixture.api(protocol, &server.url))).ask(&lean, &fixture.model_context()).await,
        server.asked(),
    )
}

#[tokio::test]
async fn each_protocol_gives_the_code_and_counts_its_tokens_and_cost() {
    for protocol in AuthorName::PROTOCOLS {
        let (mut fixture, server) =
            (Fixture::new(), StrictServer::playing(vec![code(&format!("{CLASS} // {SECRET}"))]));
        fixture.connection.price = Some(Price { input: 10.0, cached_input: 1.0, output: 100.0 });
        fixture.connection.headers = [("X-Team".to_owned(), "qa".to_owned())].into();
        let model_context = fixture.model_context();

        let answer =
            Backend::Api(Box::new(fixture.api(protocol, &server.url))).ask(&question(), &model_context).await.unwrap();

        assert!(matches!(sources(&answer)[..], [only] if only.starts_with(CLASS)), "{answer:?}");
        let [asked] = &server.asked()[..] else { panic!("{protocol}") };
        assert_eq!([&asked.system, &asked.user, &asked.headers["x-team"]], ["The rules.", "The resource.", "qa"]);
        assert!(!asked.body.to_string().contains("temperature"));
        let spent = model_context.spent();
        assert_eq!((spent.input_tokens, spent.cached_tokens, spent.output_tokens), (1000, 600, 200));
        assert!((spent.cost_usd.unwrap() - 0.0246).abs() < 1e-9);
        let kept = files::list(&fixture.layout.work).unwrap();
        assert_eq!(kept[..2], ["runs/1/001-Note-prompt.txt", "runs/1/001-Note-reply.txt"]);
        assert!(
            kept.iter().all(|name| !std::fs::read_to_string(fixture.layout.work.join(name)).unwrap().contains(SECRET))
        );
    }
}

#[tokio::test]
async fn a_base_url_is_taken_in_each_form_that_people_write() {
    let azure = "/openai/deployments/mine/chat/completions?api-version=2026-01-01";
    for (protocol, base, path) in [
        (Openai, "/", "/v1/chat/completions"),
        (Openai, "/compatible-mode/v1/", "/compatible-mode/v1/chat/completions"),
        (Openai, "/v1/chat/completions", "/v1/chat/completions"),
        (Openai, "/openai/deployments/mine?api-version=2026-01-01", azure),
        (OpenaiZhipu, "/api/paas/v4", "/api/paas/v4/chat/completions"),
        (Anthropic, "/v1/", "/v1/messages"),
        (Gemini, "", "/v1/models/some-model:streamGenerateContent?alt=sse"),
        (Gemini, "/v1beta", "/v1beta/models/some-model:streamGenerateContent?alt=sse"),
    ] {
        let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![code(CLASS)]));
        let backend = Backend::Api(Box::new(fixture.api(protocol, &format!("{}{base}", server.url))));
        assert_eq!(sources(&backend.ask(&question(), &fixture.model_context()).await.unwrap()), [CLASS]);
        assert_eq!(server.asked()[0].path, path);
    }
}

#[tokio::test]
async fn a_bad_key_or_an_empty_account_fails_on_the_first_request() {
    let mut fixture = Fixture::new();
    let broke = [
        (Openai, fail(429, json!({"message": "You exceeded your current quota", "code": "insufficient_quota"}))),
        (OpenaiZhipu, fail(429, json!({"message": "Please recharge.", "code": "1113"}))),
        (Anthropic, fail(400, json!({"type": "invalid_request_error", "message": "Your credit balance is too low"}))),
    ];
    for (protocol, say) in broke {
        let (answer, asked) = ask(&fixture, protocol, vec![say]).await;
        check_holds(answer.unwrap_err(), &["no credit"]);
        assert_eq!(asked.len(), 1);
    }
    let server = StrictServer::playing(vec![]);
    assert_eq!(fixture.api(Openai, &server.url).check_key(&fixture.model_context()).await, Ok(()));
    fixture.connection.api_key = Some(SECRET.into());
    for protocol in AuthorName::PROTOCOLS {
        let (answer, asked) = ask(&fixture, protocol, vec![]).await;
        let error = answer.unwrap_err().to_string();
        assert!(error.contains("rejected the key") && !error.contains(SECRET) && asked.len() == 1, "{error}");
        check_holds(
            fixture.api(protocol, &server.url).check_key(&fixture.model_context()).await.unwrap_err(),
            &["rejected the key"],
        );
    }
}

#[tokio::test]
async fn passing_trouble_is_waited_out_as_asked_and_not_for_ever() {
    let fixture = Fixture::new();
    let delayed = |delay: &str| {
        Say::Raw(429, vec![], json!({"error": {"code": 429, "details": [{"retryDelay": delay}]}}).to_string())
    };
    let busy = vec![
        Say::Raw(429, vec![("retry-after", "0.2")], "slow down".into()),
        fail(529, json!({"type": "overloaded_error", "message": "Overloaded"})),
        delayed("0.1s"),
        Say::Raw(
            200,
            vec![],
            json!({"error": {"code": 502, "message": "Upstream", "details": [{"retryDelay": "0s"}]}}).to_string(),
        ),
        code(CLASS),
    ];
    assert_eq!(sources(&ask(&fixture, Gemini, busy).await.0.unwrap()), [CLASS]);
    check_holds(fixture.said(), &["slow down. Trying again in 0.2 s", "Overloaded", "in 0.1 s", "502: Upstream"]);

    for (say, requests, hint) in [(fail(503, json!("Down")), 5, "Run again later"), (delayed("3600s"), 1, "in 3600 s")]
    {
        let (answer, asked) = ask(&fixture, Openai, vec![say]).await;
        let Some(ModelError::Outage(error)) = answer.unwrap().model_error else { panic!("{hint}") };
        check_holds(error, &[hint]);
        assert_eq!(asked.len(), requests);
    }
    for say in [Say::Raw(500, vec![("x-should-retry", "false")], "No".into()), Say::Raw(200, vec![], "<html>".into())] {
        let (answer, asked) = ask(&fixture, Anthropic, vec![say]).await;
        assert!(answer.unwrap_err().to_string().contains("--protocol") && asked.len() == 1);
    }
}

#[tokio::test]
async fn a_server_that_never_answers_is_an_outage() {
    let (mut fixture, silent) = (Fixture::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    fixture.connection.timeout = Some(Duration::from_millis(50));
    let backend = Backend::Api(Box::new(fixture.api(Openai, &format!("http://{}", silent.local_addr().unwrap()))));
    let Some(ModelError::Outage(error)) = backend.ask(&question(), &fixture.model_context()).await.unwrap().model_error
    else {
        panic!()
    };
    check_holds(error, &["no reply within 50ms (llm.timeout)"]);
}

#[tokio::test]
async fn a_parameter_that_a_model_rejects_is_changed_once() {
    let mut fixture = Fixture::new();
    (fixture.connection.temperature, fixture.connection.max_output_tokens) = (Some(0.0), Some(9000));
    let objections = [
        "Unsupported value: 'temperature' does not support 0.0 with this model.",
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "max_completion_tokens is too large: 9000. This model supports at most 4096 completion tokens.",
    ]
    .map(|message| fail(400, json!({"message": message})));

    let (answer, asked) = ask(&fixture, Openai, [&objections[..], &[code(CLASS)]].concat()).await;

    assert_eq!(sources(&answer.unwrap()), [CLASS]);
    let sent = |it: &Asked| json!([it.body["temperature"], it.body["max_tokens"], it.body["max_completion_tokens"]]);
    let expected = json!([[0.0, 9000, null], [null, 9000, null], [null, null, 9000], [null, null, 4096]]);
    assert_eq!(asked.iter().map(sent).collect::<Value>(), expected);
    for protocol in AuthorName::PROTOCOLS {
        let (answer, asked) = ask(&fixture, protocol, vec![objections[0].clone()]).await;
        let sends = |it: &Asked| it.body.to_string().contains("temperature");
        assert!(answer.is_err() && asked.iter().map(sends).eq([true, false]), "{protocol}");
    }
}

#[tokio::test]
async fn a_cut_off_empty_or_chatty_reply_is_asked_for_again_and_a_refusal_is_not() {
    let fixture = Fixture::new();
    for protocol in AuthorName::PROTOCOLS {
        let half = Say::CutOff("```java\nclass Half {}\n```\n```java\nclass".into());
        let (answer, asked) =
            ask(&fixture, protocol, vec![Say::CutOff(String::new()), half.clone(), code(CLASS)]).await;
        assert_eq!(sources(&answer.unwrap()), [CLASS]);
        check_holds(&asked[1].body, &["32000", "Write half as many tests"]);

        let (answer, asked) =
            ask(&fixture, protocol, vec![Say::Text(String::new()), Say::Text("Gladly!".into()), half]).await;
        assert!(answer.as_ref().unwrap().written.is_empty() && asked.len() == 3);
        check_holds(shortfall(answer), &["cut off"]);

        let (answer, asked) = ask(&fixture, protocol, vec![Say::Refusal]).await;
        assert!(matches!(answer.unwrap().model_error, Some(ModelError::Refusal(_))) && asked.len() == 1);
    }
    let too_long = fail(400, json!({"code": 400, "type": "exceed_context_size_error", "message": "Too long"}));
    let (answer, asked) = ask(&fixture, Openai, vec![too_long, code(CLASS)]).await;
    assert_eq!((sources(&answer.unwrap()), &*asked[1].user), (vec![CLASS], "Lean."));
}

#[tokio::test]
async fn a_budget_limits_the_reply_and_then_stops_the_asking() {
    let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![Say::Text("Gladly!".into())]));
    let model_context = fixture.model_context_with(Budget { usd: None, tokens: Some(1500) });
    let answer =
        Backend::Api(Box::new(fixture.api(Anthropic, &server.url))).ask(&question(), &model_context).await.unwrap();
    assert_eq!(answer.model_error, Some(ModelError::OverBudget));
    assert_eq!(server.asked().iter().map(|it| it.body["max_tokens"].clone()).collect::<Value>(), json!([1491]));
}

#[tokio::test]
#[ignore = "needs the providers' libraries, which ./dev test-backends installs"]
async fn each_providers_own_library_sends_the_same_request_and_reads_the_same_reply() {
    for (protocol, base) in [(Openai, "/v1"), (OpenaiZhipu, "/api/paas/v4"), (Anthropic, ""), (Gemini, "")] {
        let (fixture, server) = (Fixture::new(), StrictServer::playing(vec![code(CLASS)]));
        let url = format!("{}{base}", server.url);
        let answer = Backend::Api(Box::new(fixture.api(protocol, &url)))
            .ask(&question(), &fixture.model_context())
            .await
            .unwrap();
        let mut python = std::process::Command::new(std::env::var_os("ANTIGEN_TEST_SDK_PYTHON").unwrap());
        let run =
            python.env_clear().args(["tests/backends/ask_with_sdk.py", protocol.as_str(), &url, KEY]).output().unwrap();

        let printed = String::from_utf8_lossy(&run.stdout);
        assert_eq!(printed.trim(), answer.said, "{}\n{:?}", String::from_utf8_lossy(&run.stderr), server.asked());
        let gist = |asked: &Asked| {
            let mut body = asked.body.clone();
            body.as_object_mut().unwrap().retain(|_, value| !value.is_null() && *value != json!({}));
            (asked.path.clone(), body, asked.headers.get("anthropic-version").cloned())
        };
        assert_eq!(gist(&server.asked()[0]), gist(&server.asked()[1]));
    }
}
