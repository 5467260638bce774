//! Each field that a reply of the suite fills is demanded by some test, and no harmless change fails one.

use serde_json::{Value, json};

use crate::support::{Mock, bad, find, missing, schema, spec, store, write};

/// A run has a start once it is begun, and each call answers with the run.
fn runs() -> Mock<Vec<Value>> {
    Mock::start(Vec::new(), |runs: &mut Vec<Value>, call| {
        let (method, path) = call.route();
        if path.len() == 1 {
            runs.push(json!({"id": runs.len() + 100, "name": call.body["name"], "start": null, "state": "new"}));
            return (201, runs[runs.len() - 1].clone());
        }
        let Some(run) = runs.iter_mut().find(|it| path[1].parse().ok() == it["id"].as_u64() && !it.is_null()) else {
            return missing();
        };
        match (method, path.get(2).copied()) {
            ("DELETE", _) => return (200, run.take()),
            (_, Some("begin")) => run["start"] = "early".into(),
            (_, Some("halt")) => run["state"] = "halted".into(),
            (_, Some("finish")) if run["start"].is_null() || run["state"] != "new" => {
                return (409, json!({"error": "not under way"}));
            }
            _ => {}
        }
        (200, run.clone())
    })
}

fn spec_of_runs(actions: &[&str]) -> Value {
    let run = json!({"type": "object", "$ref": "#/components/schemas/Run"});
    let mut operations = json!({
        "POST /runs": {"in": {"name!": ""}, "201": run},
        "GET /runs/{id}": {"200": run},
        "DELETE /runs/{id}": {"200": run},
    });
    actions.iter().for_each(|action| operations[format!("POST /runs/{{id}}/{action}")] = json!({"200": run}));
    let mut spec = spec(&operations);
    let fields = json!({"id!": 1, "name!": "", "state!": "", "start!": {"type": ["string", "null"]}});
    spec["components"]["schemas"] = json!({"Run": schema(&fields)});
    spec
}

#[test]
fn a_delete_that_shows_the_thing_is_tested_after_the_call_that_fills_a_field() {
    let mock = runs();

    let written = write(&spec_of_runs(&["begin"]), mock.api());

    let test = written.test("deletesRunAfterPostingBegin");
    assert!(test.split_once(".delete(").unwrap().1.contains(r#".body("start", "#), "{test}");
}

#[test]
fn a_field_that_is_filled_only_in_the_reply_to_a_set_up_step_is_demanded_there() {
    let mock = runs();

    let written = write(&spec_of_runs(&["begin", "halt", "finish"]), mock.api());

    let test = written.test("refusesToFinishRunAfterPostingHalt");
    assert!(test.split_once("postHalt(").unwrap().1.contains(r#".body("start", "#), "{test}");
    assert!(!written.test("finishesRun").split_once("/finish").unwrap().0.contains("\"start\""));
}

#[test]
fn a_record_inside_an_entry_is_compared_by_its_values_since_it_may_gain_a_field() {
    let mock = Mock::start(Vec::new(), |jobs, call| match call.method.as_str() {
        "POST" if !call.body["name"].is_string() => bad(),
        "POST" => store(jobs, call, "id"),
        _ => (200, json!(jobs)),
    });
    let job = json!({"name!": "", "parts": [{"mode!": "", "nodes!": 1}]});
    let operations = json!({"POST /jobs": {"in": job, "201": job}, "GET /jobs": {"200": [job]}});

    let written = write(&spec(&operations), mock.api());

    let test = written.test("gettingJobsShowsOptionalFields");
    assert!(test.contains(r#""parts[0].mode""#) && !test.contains(r#""parts[0]""#), "{test}");
}

#[test]
fn the_schema_that_errors_of_two_statuses_share_is_named_after_neither() {
    let mock = Mock::start(Vec::new(), |pots, call| match call.method.as_str() {
        "POST" if call.body["name"].is_string() => store(pots, call, "id"),
        "POST" => bad(),
        _ => find(pots, "id", &call.path[1]).map_or_else(missing, |pot| (200, pot)),
    });
    let operations = json!({"POST /pots": {"in": {"name!": ""}, "201": {"id": 1}}, "GET /pots/{id}": {"200": {}}});

    let written = write(&spec(&operations), mock.api());

    for test in ["cannotGetUnknownPot", "refusesToCreatePotWithoutName"] {
        assert!(written.test(test).contains(r#"matchesSchema("ErrorReply")"#), "{}", written.test(test));
    }
}
