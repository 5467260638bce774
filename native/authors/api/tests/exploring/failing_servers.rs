//! Servers that go on answering, and fail what they did before.

use antigen_api_client::Api;
use serde_json::{Map, Value, json};

use crate::support::{Mock, Options, spec, try_to_write, unreached, write, write_with};

const LISTS: [&str; 8] = ["apples", "beans", "corn", "dates", "eggs", "figs", "grapes", "herbs"];

/// Its state is the number of requests left until it fails all that follow.
fn tiring_server() -> (Mock<i64>, Value) {
    let mock = Mock::start(12, |left, _| {
        *left -= 1;
        if *left < 0 { (500, json!({"error": "the connection is closed"})) } else { (200, json!({"count": 1})) }
    });
    let list = |name| (format!("GET /{name}"), json!({"query": {"size": 1}, "200": {"count": 1}}));
    (mock, spec(&LISTS.map(list).into_iter().collect::<Map<_, _>>().into()))
}

#[test]
fn a_server_that_has_begun_to_fail_is_named_once_and_not_blamed_for_each_request() {
    let (mock, spec) = tiring_server();

    let written = write(&spec, mock.api());

    assert_eq!(written.summaries(), [""; 0]);
    assert_eq!(written.said.matches("now fails requests that worked before").count(), 1, "{}", written.said);
    assert!(written.unreached.iter().any(|it| it.reason.contains("had begun to fail")), "{:?}", written.unreached);
}

#[test]
fn a_failing_server_that_antigen_has_started_is_started_again() {
    let (mock, spec) = tiring_server();
    let (restarts, mut requests) = tokio::sync::mpsc::unbounded_channel();
    let left = mock.state.clone();
    std::thread::spawn(move || {
        while let Some(_request) = requests.blocking_recv() {
            *left.lock().unwrap() = i64::MAX;
        }
    });

    let written = write_with(&spec, mock.api(), Options { restarts: Some(restarts), ..Options::default() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert_eq!(written.summaries(), [""; 0]);
}

#[test]
fn a_call_after_which_nothing_works_is_named() {
    for (status, problem) in [(401, "refuses the credentials"), (404, "refuses all the reads that worked before")] {
        let mut operations = json!({"POST /relocation": {"204": null}});
        for number in 0..10 {
            operations[format!("GET /dial{number}")] = json!({"200": {"level": 1}});
        }
        let mock = Mock::start(false, move |is_gone, call| match call.method.as_str() {
            _ if *is_gone => (status, json!({})),
            "GET" => (200, json!({"level": 3})),
            _ => {
                *is_gone = true;
                (204, Value::Null)
            }
        });

        let api = Api { disposable: true, ..mock.api() };
        let error = try_to_write(&spec(&operations), api, Options::default()).err().unwrap();

        assert!(
            error.to_string().starts_with(&format!("Since a call of POST /relocation, the server {problem}")),
            "{error}"
        );
    }
}
