//! What is a finding, and what is a server's right.

use serde_json::{Value, json};

use crate::support::{Mock, bad, missing, spec, write};

#[test]
fn a_200_whose_body_says_that_the_call_failed_is_a_refusal() {
    let mock = Mock::start(Vec::<Value>::new(), |passes, call| {
        let refuse = |why: &str| (200, json!({"ok": false, "message": why}));
        match call.route() {
            ("POST", _) if !call.body["holder"].is_string() => refuse("holder is required"),
            ("POST", _) if call.body["zone"] != "inner" => refuse("zone must be one of: inner, outer"),
            ("POST", _) => {
                passes.push(json!({"id": passes.len() + 1, "holder": call.body["holder"]}));
                (200, json!({"ok": true, "data": passes.last()}))
            }
            (_, path) => match passes.iter().find(|it| it["id"].as_u64() == path[path.len() - 1].parse().ok()) {
                Some(pass) => (200, json!({"ok": true, "data": pass})),
                None => refuse("not found"),
            },
        }
    });
    let reply = json!({"ok!": true, "message": "", "data": {"id": 1, "holder": ""}});
    let operations = json!({
        "POST /passes": {"in": {"holder!": "", "zone!": ""}, "200": reply},
        "GET /passes/{id}": {"200": reply},
        "GET /vault": {"200": reply},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(written.summaries(), [""; 0]);
    assert_eq!(written.unreached.iter().map(|it| &it.operation).collect::<Vec<_>>(), ["GET /vault"]);
    assert!(written.suite.contains(r#".with("zone", "inner")"#));
    assert!(written.test("createsPass").contains(r#".body("ok", equalTo(true))"#), "{}", written.suite);
    assert!(written.test("refusesToCreatePassWithoutHolder").contains(r#".body("ok", equalTo(false))"#));
}

#[test]
fn a_type_union_a_right_refusal_and_a_public_list_are_no_findings() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("GET", path) if path == ["rates"] => (200, json!({"value": 2.5})),
        ("GET", _) if call.token.is_empty() => (200, json!([{"name": "open"}])),
        ("GET", _) => (200, json!([{"name": "open"}, {"name": "hidden"}])),
        _ if !call.token.ends_with("0123456789") => (401, json!({"error": "who?"})),
        _ if call.body["name"].is_string() => (201, json!({"id": 1, "name": call.body["name"]})),
        _ => (412, json!({"error": "no"})),
    });
    let secured = json!([{"token": []}]);
    let operations = json!({
        "GET /rates": {"200": {"value!": {"type": ["string", "number"]}}},
        "GET /rooms": {"200": [{"name": ""}], "401": null, "security": secured},
        "POST /rooms": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}, "security": secured},
    });
    let mut api = mock.api();
    api.auth.add_header("Authorization", "Bearer 0123456789");

    assert_eq!(write(&spec(&operations), api).summaries(), [""; 0]);
}

#[test]
fn one_fault_in_many_operations_has_one_cause() {
    let mock = Mock::start(0, |count, call| match call.route() {
        ("POST", _) if call.body["name"].is_null() => (500, json!({"error": "Internal Server Error"})),
        ("POST", _) if !call.body["name"].is_string() => bad(),
        ("POST", _) => {
            *count += 1;
            (201, json!({"id": count, "name": call.body["name"], "tags": null}))
        }
        _ => missing(),
    });
    let create = json!({"in": {"name!": ""}, "201": {"id": 1, "name": "", "tags!": [""]}});

    let written = write(&spec(&json!({"POST /hats": create, "POST /caps": create, "POST /wigs": create})), mock.api());

    let causes: std::collections::BTreeSet<_> = written.findings.iter().map(|it| it.cause.as_str()).collect();
    assert_eq!(
        (written.findings.len(), Vec::from_iter(causes)),
        (6, vec!["`tags` is null", "answers 500 for a request without …"])
    );
}

#[test]
fn what_a_second_create_does_to_the_first_thing_is_not_blamed_on_a_later_write() {
    for gives_the_same in [false, true] {
        let mock = Mock::start((0, Vec::<Value>::new()), move |(count, drafts), call| {
            let position =
                call.path.get(1).and_then(|id| drafts.iter().position(|it| it["id"].as_u64() == id.parse().ok()));
            match (call.method.as_str(), position) {
                ("POST" | "PUT", _) if !call.body["name"].is_string() => bad(),
                ("POST", _) => {
                    drafts.iter_mut().for_each(|older| older["latest"] = false.into());
                    let id =
                        drafts.pop_if(|_| gives_the_same).map_or_else(|| json!(*count + 100), |it| it["id"].clone());
                    drafts.push(json!({"id": id, "name": call.body["name"], "latest": true}));
                    *count += 1;
                    (201, drafts[drafts.len() - 1].clone())
                }
                (_, None) => missing(),
                ("DELETE", Some(position)) => (200, drafts.remove(position)),
                (method, Some(position)) => {
                    (method == "PUT").then(|| drafts[position]["name"] = call.body["name"].clone());
                    (200, drafts[position].clone())
                }
            }
        });
        let (sent, draft) = (json!({"name!": "", "latest": true}), json!({"id": 1, "name": "", "latest": true}));
        let operations = json!({
            "POST /drafts": {"in": sent, "201": draft},
            "GET /drafts/{id}": {"200": draft},
            "PUT /drafts/{id}": {"in": {"name!": ""}, "200": draft},
            "DELETE /drafts/{id}": {"200": draft},
        });

        let written = write(&spec(&operations), mock.api());

        assert!(!written.suite.contains("other things than"), "{:?}", written.summaries());
        assert_eq!(written.suite.contains("void deletingOneDraftKeepsTheOthers"), !gives_the_same);
    }
}

#[test]
fn a_filter_by_an_enums_placeholder_may_show_all_and_an_empty_cursor_is_still_demanded() {
    let mock = Mock::start(Vec::<Value>::new(), |notes, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => {
            notes.push(json!({"id": notes.len() + 1, "name": call.body["name"], "state": "OPEN"}));
            (201, notes[notes.len() - 1].clone())
        }
        ("POST", _) => bad(),
        _ => match call.query.get("state").map(String::as_str) {
            None | Some("OPEN" | "STATE_UNSPECIFIED") => (200, json!({"notes": notes, "nextPageToken": ""})),
            Some("DONE") => (200, json!({"notes": [], "nextPageToken": ""})),
            Some(_) => bad(),
        },
    });
    let state = json!({"type": "string", "enum": ["STATE_UNSPECIFIED", "OPEN", "DONE"]});
    let note = json!({"id": 1, "name": "", "state": state});
    let operations = json!({
        "POST /notes": {"in": {"name!": ""}, "201": note},
        "GET /notes": {"query": {"state": state}, "200": {"notes": [note], "nextPageToken": ""}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(written.summaries(), [""; 0]);
    assert!(written.suite.contains(r#""required": ["notes", "nextPageToken"]"#), "{}", written.suite);
}
