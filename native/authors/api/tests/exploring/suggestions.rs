//! Values that only a model knows. The model here is a script.

use std::sync::{Arc, Mutex};

use antigen_base::Result;
use antigen_engine::ValueSource;
use antigen_events::{RefusedRequest, Suggestions};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::support::{Mock, Options, Written, bad, find, missing, refuse, spec, store, unreached, write_with};

struct Script {
    answer: Value,
    asked: Arc<Mutex<Vec<RefusedRequest>>>,
}

#[async_trait]
impl ValueSource for Script {
    async fn suggest(&self, refused: &[RefusedRequest]) -> Result<Suggestions> {
        self.asked.lock().unwrap().extend_from_slice(refused);
        Ok(self.answer.as_object().unwrap().clone())
    }
}

fn chess_club() -> Mock<Vec<Value>> {
    Mock::start(vec![json!({"id": 7, "name": "Somebody's"})], |things, call| match call.route() {
        ("POST", _) if !call.body["name"].is_string() => bad(),
        ("POST", path) if path[0] == "games" && call.body["opening"] != "e2e4" => refuse("illegal move"),
        ("POST", _) => store(things, call, "id"),
        (_, path) => find(things, "id", path[1]).map_or(missing(), |thing| (200, thing)),
    })
}

fn run(mock: &Mock<Vec<Value>>, answer: Value, options: Options) -> (Written, Vec<RefusedRequest>) {
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /boards": {"in": {"name!": ""}, "201": thing},
        "POST /games": {"in": {"name!": "", "boardId!": 1, "ownerId": 1, "opening!": ""}, "201": thing},
        "GET /games/{id}": {"200": thing},
    });
    let asked = Arc::default();
    let options = Options { value_source: Some(Box::new(Script { answer, asked: Arc::clone(&asked) })), ..options };
    let written = write_with(&spec(&operations), mock.api(), options);
    (written, asked.lock().unwrap().clone())
}

#[test]
fn only_the_root_cause_is_asked_about_and_only_the_needed_value_is_kept() {
    let answer = json!({"POST /games": {"body": {"name": "Final", "boardId": 7, "opening": "e2e4"}}});

    let (written, asked) = run(&chess_club(), answer, Options::default());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains("e2e4") && !written.suite.contains("Final"), "{}", written.suite);
    let [request] = &asked[..] else { panic!("{asked:?}") };
    assert_eq!((&*request.operation, &request.body["boardId"]), ("POST /games", &json!("<from POST /boards>")));
    assert!(request.reply.contains("illegal move"));
}

#[test]
fn a_suggestion_that_is_wrong_or_names_somebodys_thing_is_not_used() {
    for body in [json!({"opening": "e2e5"}), json!({"opening": "e2e4", "ownerId": 7}), json!([1]), json!(null)] {
        let mock = chess_club();

        let (written, asked) = run(&mock, json!({"POST /games": {"body": body}}), Options::default());

        assert!(!written.is_tested("POST /games") && asked.len() <= 2, "{body}");
        assert!(mock.state.lock().unwrap().iter().all(|thing| thing["ownerId"] != 7));
    }
}

#[test]
fn the_next_run_does_not_ask_again() {
    for (opening, is_reached) in [("e2e4", true), ("e2e5", false)] {
        let (mock, cache) = (chess_club(), tempfile::NamedTempFile::new().unwrap());
        let options = || Options { search_cache: Some(cache.path().into()), ..Options::default() };
        run(&mock, json!({"POST /games": {"body": {"opening": opening}}}), options());

        let (written, asked) = run(&mock, json!({}), options());

        assert_eq!((written.is_tested("POST /games"), asked.len()), (is_reached, 0));
    }
}
