//! The ways in which APIs tell the id of a new thing, and in which they refer to one.

use serde_json::{Value, json};

use crate::support::{Mock, Written, bad, missing, plain, spec, unreached, write};

const THEIRS: &str = "0f1e2d3c-0000-4000-8000-000000000000";

/// Kilns and the pots in them. `made` is the reply to a new kiln, and `refers` is how a pot must name one.
struct Style {
    key: &'static str,
    made: fn(&Value) -> Value,
    field: &'static str,
    sketch: Value,
    refers: fn(&Value) -> Value,
}

fn usual() -> Style {
    Style { key: "id", made: Value::clone, field: "kilnId", sketch: json!(""), refers: |kiln| kiln["id"].clone() }
}

fn explore(Style { key, made, field, sketch, refers }: Style) -> Written {
    let theirs = json!({key: THEIRS, "name": "old", "heat": 1});
    let mock = Mock::start((vec![theirs.clone()], 0), move |(kilns, count), call| {
        let (method, path) = call.route();
        let position = path.get(1).and_then(|id| kilns.iter().position(|kiln| kiln[key] == *id));
        match (method, &path[..], position) {
            ("GET", ["kilns"], _) => (200, json!(kilns)),
            ("POST", ["kilns"], _) if call.body["name"].is_string() => {
                *count += 1;
                let id = format!("a1b2{:04x}-1c2d-4e3f-8a4b-5c6d7e8f9a0b", *count);
                kilns.push(json!({key: id, "name": call.body["name"], "heat": 1}));
                (201, made(&kilns[kilns.len() - 1]))
            }
            ("GET", ["kilns", _], Some(at)) => (200, kilns[at].clone()),
            ("PUT", ["kilns", _], Some(at)) if call.body["name"].is_string() => {
                kilns[at]["name"] = call.body["name"].clone();
                (200, kilns[at].clone())
            }
            ("DELETE", ["kilns", _], Some(at)) => (204, kilns.remove(at)["none"].clone()),
            ("POST", ["pots"], _) if kilns[1..].iter().any(|kiln| refers(kiln) == call.body[field]) => {
                (201, json!({"id": fastrand::u32(..), "title": call.body["title"]}))
            }
            (_, [_], _) | (_, _, Some(_)) => bad(),
            _ => missing(),
        }
    });
    let kiln = json!({key: "", "name": "", "heat": 1});
    let operations = json!({
        "GET /kilns": {"200": [kiln]},
        "POST /kilns": {"in": {"name!": ""}, "201": null},
        "GET /kilns/{id}": {"id": "", "200": kiln},
        "PUT /kilns/{id}": {"id": "", "in": {"name!": ""}, "200": kiln},
        "DELETE /kilns/{id}": {"id": "", "204": null},
        "POST /pots": {"in": {"title!": "", format!("{field}!"): sketch}, "201": {"id": 1, "title": ""}},
    });
    let written = write(&spec(&operations), mock.api());
    assert_eq!(mock.state.lock().unwrap().0[0], theirs);
    written
}

#[test]
fn a_new_things_id_is_found_in_any_reply_or_else_in_the_list_and_the_thing_is_deleted() {
    let replies: [fn(&Value) -> Value; 9] = [
        |_| Value::Null,
        |_| json!({"success": true}),
        |kiln| plain(kiln["id"].as_str().unwrap()),
        |kiln| json!({"ids": [kiln["id"]]}),
        |kiln| json!({"created": kiln}),
        |kiln| json!({"status": "ok", "payload": {"record": kiln}}),
        |kiln| json!({"requestId": "9f8e7d6c5b4a", "insertedId": kiln["id"]}),
        |kiln| json!({"identifiers": [{"id": kiln["id"]}]}),
        |kiln| json!({"code": 0, "data": kiln["id"]}),
    ];
    for made in replies {
        let written = explore(Style { made, ..usual() });

        assert_eq!(unreached(&written), [""; 0], "{}", made(&json!({"id": "ID"})));
        assert!(written.suite.contains("deleteAfterTest"), "{}", written.suite);
    }
}

#[test]
fn things_are_still_deleted_after_some_whose_id_was_not_found() {
    // The list never shows the first two kilns.
    let mock = Mock::start(Vec::<Value>::new(), |kilns, call| match call.route() {
        ("GET", path) if path.len() == 1 => (200, kilns.iter().skip(2).filter(|it| !it.is_null()).cloned().collect()),
        ("POST", _) if call.body["name"].is_string() => {
            kilns.push(json!({"id": kilns.len(), "name": call.body["name"]}));
            (201, Value::Null)
        }
        ("DELETE", path) => match path[1].parse().ok().and_then(|at: usize| kilns.get_mut(at)).map(Value::take) {
            Some(Value::Object(_)) => (204, Value::Null),
            _ => missing(),
        },
        _ => bad(),
    });
    let operations = json!({
        "GET /kilns": {"200": [{"id": 1, "name": ""}]},
        "POST /kilns": {"in": {"name!": ""}, "201": null},
        "DELETE /kilns/{id}": {"204": null},
    });

    write(&spec(&operations), mock.api());

    let kilns = mock.state.lock().unwrap();
    assert!(kilns.len() > 2 && kilns[2..].iter().all(Value::is_null), "{kilns:?}");
}

#[test]
fn an_id_of_any_name_serves_paths_and_references() {
    for key in ["guid", "entityId", "externalRef"] {
        let refers = |kiln: &Value| kiln.as_object().unwrap().values().next().unwrap().clone();

        assert_eq!(unreached(&explore(Style { key, refers, ..usual() })), [""; 0], "{key}");
    }
}

#[test]
fn the_id_of_another_thing_in_a_reply_is_not_taken_for_the_new_ones() {
    let written = explore(Style { made: |_| json!({"templateId": THEIRS}), ..usual() });

    assert!(written.test("deletesKiln").contains("idOf(kiln)"), "{}", written.suite);
}

#[test]
fn a_reference_is_tried_in_each_usual_form_though_the_server_names_no_field() {
    let styles = [
        ("kiln", json!({"name!": ""}), (|kiln| json!({"name": kiln["name"]})) as fn(&Value) -> Value),
        ("kiln", json!({"type": "object"}), |kiln| json!({"id": kiln["id"]})),
        ("kiln", json!({"name!": ""}), |kiln| kiln["id"].clone()),
        ("kiln", json!(""), |kiln| format!("/kilns/{}", kiln["id"].as_str().unwrap()).into()),
        ("oven", json!(""), |kiln| kiln["id"].clone()),
        ("target", json!({"id!": ""}), |kiln| json!({"id": kiln["id"]})),
        ("links", json!({"kiln!": {"data!": {"id!": ""}}}), |kiln| json!({"kiln": {"data": {"id": kiln["id"]}}})),
    ];
    for (field, sketch, refers) in styles {
        let written = explore(Style { field, sketch, refers, ..usual() });

        assert_eq!(unreached(&written), [""; 0], "{field}: {}", refers(&json!({"id": "ID", "name": "NAME"})));
    }
}
