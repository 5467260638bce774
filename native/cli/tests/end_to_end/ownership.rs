//! What a whole run may do to a server that others use too.

use serde_json::json;

use crate::support::ledger::Ledger;
use crate::support::project::OUTPUT;
use crate::support::strict_server::{KEY, StrictServer, code};

const FLOWS: &str = r#"
class EntryFlowTest extends ApiSteps {
    @Test
    void settlesAndDeletes() {
        Response entry = createEntry();
        api().post("/entries/{id}/settle", entry.<Object>path("id")).then().statusCode(200);
        api().delete("/entries/{id}", entry.<Object>path("id")).then().statusCode(204);
        api().delete("/entries/{id}", entry.<Object>path("id")).then().statusCode(404);
    }

    @Test
    void deletesTheOldest() {
        Response page = api().get("/entries");
        api().delete("/entries/{id}", page.<Object>path("items[0].id")).then().statusCode(204);
    }

    @Test
    void settlesANumberThatItGuessed() {
        api().post("/entries/1/settle").then().statusCode(200);
    }

    @Test
    void startsFromNothing() {
        api().delete("/entries").then().statusCode(204);
    }

    @Test
    void callsWhatTheSpecLacks() {
        api().post("/entries/1/2/3").then().statusCode(200);
    }
}"#;

#[test]
fn a_models_tests_change_only_what_they_made_and_what_is_left_out_is_counted() {
    let (ledger, model) = (Ledger::start(&[]), StrictServer::playing(vec![code(FLOWS)]));
    let mut project = ledger.project("maxRetries: 1\nvalidation: {heldOut: false, operationsThreshold: 100%}");
    project.environment = vec![("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())];
    let before = ledger.state.lock().unwrap().entries.clone();

    let run = project.run(&["generate"]).exits(0);

    assert_eq!(ledger.state.lock().unwrap().entries, before, "{}", run.text);
    assert_eq!(run.summary()["operations"], json!({"total": 7, "reached": 6, "left_out": 1}));
    let refusals = [
        "deletesTheOldest: DELETE /entries/{id} was refused",
        "settlesANumberThatItGuessed: POST /entries/{id}/settle was refused",
        "startsFromNothing: DELETE /entries was refused",
        "callsWhatTheSpecLacks: POST /entries/1/2/3 was refused",
        r#"allow: ["DELETE /entries"]"#,
    ];
    assert!(refusals.iter().all(|it| run.text.contains(it)), "{}", run.text);
    let flows = project.read(&format!("{OUTPUT}/EntryFlowTest.java"));
    assert!(flows.contains("settlesAndDeletes") && flows.matches("@Test").count() == 1, "{flows}");
    assert!(model.asked().iter().all(|it| !it.user.contains("\"rent\"")));
}

#[test]
fn a_test_that_needs_a_disposable_server_is_skipped_on_any_other_and_peoples_tests_are_not_limited() {
    let ledger = Ledger::start(&[]);
    let project = ledger.project("author: builtin\nvalidation: {enabled: false}");
    project.run(&["generate", "--disposable"]).exits(0);
    assert!(ledger.ids().is_empty());

    let shared = Ledger::start(&[]);
    let record = project.outside("recording.json");
    project.run(&["simulate", "--base-url", &shared.url, "--record", record.to_str().unwrap()]).exits(0);
    assert_eq!(shared.ids(), [1]);

    let own = "package generated;\n\nclass MyTest extends ApiSteps {\n    @org.junit.jupiter.api.Test\n    \
        void settlesOurs() {\n        api().post(\"/entries/1/settle\").then().statusCode(200);\n    }\n}\n";
    project.write(&format!("{OUTPUT}/MyTest.java"), own);
    project.run(&["generate", "--base-url", &shared.url]).exits(0).says(&["DELETE /entries"]);
    assert_eq!((shared.ids(), &shared.state.lock().unwrap().entries[&1]["state"]), (vec![1], &json!("SETTLED")));
}

#[test]
fn disposable_in_the_file_does_not_hold_for_another_machine() {
    let project = Ledger::start(&[]).project("disposable: true");
    assert!(!project.run(&["plan"]).exits(0).text.contains("Left out"));
    // A plan calls nothing.
    let elsewhere = project.run(&["plan", "--base-url", "https://shared.invalid"]);
    elsewhere.exits(0).says(&["`disposable` does not hold for https://shared.invalid", "Left out", "DELETE /entries"]);
}

#[test]
fn what_was_made_is_deleted_after_ctrl_c() {
    let ledger = Ledger::start(&[]);
    let project = ledger.project("author: builtin\nrateLimit: 20/s");
    let running = project.start(&["generate"]);
    while ledger.ids().len() < 2 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }

    running.interrupt();

    let run = running.finish().exits(130);
    let calls = ledger.state.lock().unwrap().calls.clone();
    assert_eq!(ledger.ids(), [1], "{calls:?}\n{}", run.text);
}

#[test]
fn an_exclusion_that_matches_nothing_stops_the_run_before_any_call() {
    let ledger = Ledger::start(&[]);
    let project = ledger.project("exclude:\n  - DELETE /v2/entries\n  - POST /entries/*/setle");
    let base_url = format!("{}/v2", ledger.url);
    for command in ["generate", "plan", "simulate"] {
        let run = project.run(&[command, "--base-url", &base_url]).exits(2).says(&[
            "antigen.yml:5: `POST /entries/*/setle` excludes no operation of the spec. The nearest is POST /entries/{id}/settle",
            "hint:",
        ]);
        assert!(!run.text.contains("/v2/entries"), "{}", run.text);
    }
    assert_eq!(ledger.state.lock().unwrap().calls, [""; 0]);
}
