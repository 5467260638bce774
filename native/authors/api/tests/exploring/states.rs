//! Calls that work only on a thing in a certain state.

use antigen_api_client::Api;
use serde_json::{Value, json};

use crate::support::{Mock, bad, find, missing, refuse, spec, store, unreached, write};

#[test]
fn a_thing_is_made_with_the_choice_that_a_refusal_names() {
    let mock = Mock::start(Vec::<Value>::new(), |clubs, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["name"].is_string() => {
            clubs.push(call.body.clone());
            (201, call.body.clone())
        }
        ("POST", path) if path.len() == 3 => match clubs.iter().find(|it| it["name"] == path[1]) {
            Some(club) if club["door"] == "open" => (204, Value::Null),
            Some(_) => (403, json!({"error": "only open clubs can be visited"})),
            None => missing(),
        },
        _ => bad(),
    });
    let club = json!({"name!": "", "door!": {"type": "string", "enum": ["shut", "guarded", "open"]}});
    let operations =
        json!({"POST /clubs": {"in": club, "201": club}, "POST /clubs/{name}/visit": {"id": "", "204": null}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.suite.contains(r#".with("door", "open")"#), "{}", written.suite);
}

#[test]
fn a_thing_is_deleted_before_it_is_restored() {
    let mock = Mock::start(Vec::<(Value, bool)>::new(), |drafts, call| {
        let (method, path) = call.route();
        if path.len() == 1 {
            if drafts.iter().any(|(name, _)| *name == call.body["name"]) {
                return bad();
            }
            drafts.push((call.body["name"].clone(), false));
            return if call.body["name"].is_string() { (201, call.body.clone()) } else { bad() };
        }
        let Some((_, is_deleted)) = drafts.iter_mut().find(|(name, _)| name == path[1]) else { return missing() };
        match (method, std::mem::replace(is_deleted, method == "DELETE")) {
            ("POST", false) => refuse("nothing to do"),
            _ => (204, Value::Null),
        }
    });
    let operations = json!({
        "POST /drafts": {"in": {"name!": ""}, "201": {"name": ""}},
        "DELETE /drafts/{name}": {"id": "", "204": null},
        "POST /drafts/{name}/restore": {"id": "", "204": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(mock.state.lock().unwrap().iter().all(|(name, is_deleted)| *is_deleted || !name.is_string()));
}

#[test]
fn a_part_that_is_not_found_may_have_to_be_switched_on_in_its_parent() {
    let mock = Mock::start(Vec::new(), |clubs, call| match call.route() {
        ("POST", _) => store(clubs, call, "id"),
        (_, path) if find(clubs, "id", path[1]).is_some_and(|it| it["hasForum"] == true) => (200, json!({"posts": 0})),
        _ => missing(),
    });
    let operations = json!({
        "POST /clubs": {"in": {"name!": "", "hasBar": true, "hasForum": true}, "201": {"id": 1}},
        "GET /clubs/{id}/forum": {"200": {"posts": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn what_is_put_under_two_chosen_keys_is_read_under_the_same() {
    let mock = Mock::start(Vec::new(), |texts, call| match call.method.as_str() {
        "PUT" => {
            texts.push(call.path.clone());
            (204, Value::Null)
        }
        _ if texts.contains(&call.path) => (200, json!({"text": "hello"})),
        _ => missing(),
    });
    let operations = json!({
        "PUT /texts/{bundle}/{key}": {"id": "", "in": {"text!": ""}, "204": null},
        "GET /texts/{bundle}/{key}": {"id": "", "200": {"text": ""}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_thing_is_made_with_the_reference_that_a_later_call_misses() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        ("POST", path) if path.len() == 1 => store(things, call, "id"),
        (_, path) => match find(things, "id", path[1]) {
            Some(chore) if find(things, "id", &chore["helperId"].to_string()).is_some() => (204, Value::Null),
            Some(_) => (409, json!({"error": "the chore has no helper"})),
            None => missing(),
        },
    });
    let operations = json!({
        "POST /chores": {"in": {"name!": "", "helperId": 1}, "201": {"id": 1}},
        "POST /chores/{id}/start": {"204": null},
        "POST /helpers": {"in": {"name!": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    let test = written.test("startsChore");
    assert!(test.find("createHelper(") < test.find(r#".with("helperId", helper.path("id"))"#), "{test}");
}

#[test]
fn a_switch_that_starts_on_is_put_after_it_was_deleted() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(lamps, dark), call| match call.route() {
        ("POST", _) => store(lamps, call, "id"),
        (_, path) if find(lamps, "id", path[1]).is_none() => missing(),
        ("DELETE", path) => {
            dark.push(path[1].to_owned());
            (204, Value::Null)
        }
        (_, path) if dark.iter().any(|it| it == path[1]) => (204, Value::Null),
        _ => (400, json!({"error": "it is on already"})),
    });
    let operations = json!({
        "POST /lamps": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "PUT /lamps/{id}/light": {"204": null},
        "DELETE /lamps/{id}/light": {"204": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn the_keys_of_a_row_name_columns_that_the_test_has_made() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(things, columns), call| match call.route() {
        (_, path) if path.len() == 1 => store(things, call, "id"),
        (_, path) if find(things, "id", path[1]).is_none() => missing(),
        (_, path) if path[2] == "columns" => {
            columns.push((path[1].to_owned(), call.body["name"].clone()));
            store(things, call, "id")
        }
        (_, path) => match call.body["cells"].as_object().and_then(|cells| cells.keys().next()) {
            None => refuse("cells cannot be empty"),
            Some(key) if columns.contains(&(path[1].to_owned(), json!(key))) => store(things, call, "id"),
            Some(key) => refuse(&format!("unknown key '{key}' in cells")),
        },
    });
    let cells = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let operations = json!({
        "POST /sheets": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /sheets/{id}/columns": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /sheets/{id}/rows": {"in": {"cells!": cells}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.test("createsRow").contains(r#".with("name", "sample")"#), "{}", written.suite);
}

#[test]
fn an_earlier_call_is_tried_with_the_request_that_holds_no_guess() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(polls, open), call| match call.route() {
        (_, path) if path.len() == 1 => store(polls, call, "id"),
        (_, path) if find(polls, "id", path[1]).is_none() => missing(),
        (_, path) if path[2] == "open" => {
            open.push(path[1].to_owned());
            (204, Value::Null)
        }
        _ if call.body["voucher"].is_string() => refuse("the checksum is wrong"),
        (_, path) if open.iter().any(|it| it == path[1]) => (201, json!({"id": 7})),
        _ => refuse("it is too early"),
    });
    let operations = json!({
        "POST /polls": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /polls/{id}/open": {"204": null},
        "POST /polls/{id}/votes": {"in": {"weight!": 1, "voucher": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_field_that_its_create_refuses_is_not_tried_for_each_later_call() {
    let mock = Mock::start((Vec::new(), 0), |(kilns, refusals), call| match call.route() {
        (_, path) if path.len() > 1 => (409, json!({"error": "the kiln has no licence"})),
        _ if call.body["licence"].is_string() => {
            *refusals += 1;
            bad()
        }
        _ => store(kilns, call, "id"),
    });
    let mut operations = json!({"POST /kilns": {"in": {"name!": "", "licence": ""}, "201": {"id": 1}}});
    for action in ["fire", "vent", "load", "cool", "seal", "clean"] {
        operations[format!("POST /kilns/{{id}}/{action}")] = json!({"204": null});
    }

    write(&spec(&operations), mock.api());

    assert_eq!(mock.state.lock().unwrap().1, 2);
}

#[test]
fn what_is_put_under_its_type_is_read_under_the_name_that_it_got() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(albums, covered), call| match call.route() {
        ("POST", _) => store(albums, call, "id"),
        (_, path) if find(albums, "id", path[1]).is_none() => missing(),
        ("PUT", path) => {
            covered.push(path[1].to_owned());
            (200, json!({"filename": "front.jpg"}))
        }
        (_, path) if path[3] == "front.jpg" && covered.iter().any(|it| it == path[1]) => (200, json!({"size": 1})),
        _ => missing(),
    });
    let parameter = |name, schema| json!({"name": name, "in": "path", "required": true, "schema": schema});
    let sides = [parameter("id", json!({"type": "integer"})), parameter("side", json!({"enum": ["FRONT", "BACK"]}))];
    let operations = json!({
        "POST /albums": {"in": {"name!": ""}, "201": {"id": 1}},
        "PUT /albums/{id}/cover/{side}": {"parameters": sides, "200": {"filename": ""}},
        "GET /albums/{id}/cover/{file_name}": {"id": "", "200": {"size": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_guessed_id_that_is_not_found_does_not_hide_what_the_own_thing_lacks() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(plays, cast), call| match call.route() {
        ("POST", path) if path[0] == "plays" => store(plays, call, "id"),
        ("PUT", path) => {
            cast.push(path[1].to_owned());
            (204, Value::Null)
        }
        _ if find(plays, "id", &call.body["play_id"].to_string()).is_none() => missing(),
        _ if cast.contains(&call.body["play_id"].to_string()) => (201, json!({"id": 7})),
        _ => refuse("play_id: nobody is in it"),
    });
    let operations = json!({
        "POST /plays": {"in": {"name!": ""}, "201": {"id": 1}},
        "PUT /plays/{id}/lead": {"204": null},
        "POST /shows": {"in": {"play_id!": 1}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}
