//! Rules that the spec does not state, and that the server's refusal does not explain.

use antigen_api_client::Api;
use serde_json::{Value, json};

use crate::support::{Answer, Call, Mock, Written, bad, find, missing, refuse, spec, store, unreached, write};

#[track_caller]
fn reach_all(operations: &Value, answer: impl Fn(&mut Vec<Value>, &Call) -> Answer + Send + 'static) -> Written {
    let mock = Mock::start(Vec::new(), answer);
    let written = write(&spec(operations), Api { disposable: true, ..mock.api() });
    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    written
}

fn create(body: Value) -> Value {
    json!({"in": body, "201": {"id": 1}})
}

#[test]
fn a_name_is_tried_in_each_usual_form_and_stays_unique() {
    let rules: [fn(&str) -> bool; 6] = [
        |name| name.chars().all(|it| it.is_ascii_uppercase()),
        |name| name.len() <= 8,
        |name| name.starts_with(char::is_uppercase),
        |name| name.chars().all(|it| it.is_ascii_digit()),
        |name| name.contains('.') && !name.contains(['@', '/']),
        |name| name.contains(' '),
    ];
    for rule in rules {
        reach_all(&json!({"POST /kilns": create(json!({"name!": ""}))}), move |kilns, call| {
            match call.body["name"].as_str().filter(|name| !name.is_empty() && rule(name)) {
                Some(name) if kilns.iter().any(|kiln| kiln["name"] == name) => (409, json!({"error": "taken"})),
                Some(_) => store(kilns, call, "id"),
                None => refuse("Invalid name"),
            }
        });
    }
}

#[test]
fn all_times_are_spelled_as_the_server_reads_them() {
    for form in [r"T[\d:]+$", r"\d [\d:]+$", r"\.\d{3}Z$", r"\+00:00$", r"^[\d-]{10}$"] {
        let (time, form) = (json!({"type": "string", "format": "date-time"}), regex::Regex::new(form).unwrap());
        reach_all(&json!({"POST /naps": create(json!({"start!": time, "end!": time}))}), move |naps, call| {
            let is_read = |key| call.body[key].as_str().is_some_and(|it| form.is_match(it));
            if is_read("start") && is_read("end") { store(naps, call, "id") } else { bad() }
        });
    }
}

#[test]
fn a_number_may_be_a_time() {
    reach_all(&json!({"POST /passes": create(json!({"expiresAt!": 1}))}), |passes, call| {
        if call.body["expiresAt"].as_i64() > Some(2_000_000_000) { store(passes, call, "id") } else { bad() }
    });
}

#[test]
fn several_fields_are_changed_at_once_and_only_those_that_matter_are_kept() {
    let choice = json!({"type": "string", "enum": ["a", "b", "c"]});
    let body = json!({"name!": "", "size": 1, "mode": choice, "note": "", "fuel": choice, "age": 1, "tall": true});
    let written = reach_all(&json!({"POST /kilns": create(body)}), |kilns, call| match &call.body {
        body if body["size"].is_number() => bad(),
        body if body["mode"] == "b" && body["fuel"].is_string() && body["age"].is_number() => store(kilns, call, "id"),
        _ => bad(),
    });

    let body = r#"with("name", unique("name")).with("mode", "b").with("age", 2).with("fuel", "a");"#;
    assert!(written.suite.contains(body), "{}", written.suite);
}

#[test]
fn a_list_may_need_two_elements_and_the_spec_may_be_wrong_about_a_list() {
    reach_all(&json!({"POST /polls": create(json!({"options!": [""], "round!": 1}))}), |polls, call| {
        match call.body["options"].as_array() {
            Some(options) if options.len() < 2 || options[0] == options[1] => refuse("Too few options"),
            Some(_) if call.body["round"].is_array() => store(polls, call, "id"),
            _ => refuse("Cannot read round"),
        }
    });
}

#[test]
fn further_entries_of_a_list_are_tried_and_named_only_on_a_disposable_server() {
    let operations = json!({"GET /clays": {"200": [{"id": 1}]}, "POST /pots": create(json!({"clayId!": 1}))});
    let answer = |pots: &mut Vec<Value>, call: &Call| match &*call.method {
        "GET" => (200, json!([{"id": 31, "name": "red"}, {"id": 32, "name": "grey"}, {"id": 33, "name": "china"}])),
        _ if call.body["clayId"] == 33 => store(pots, call, "id"),
        _ => refuse("That clay is not for pots"),
    };

    assert!(reach_all(&operations, answer).suite.contains("china"));
    assert!(!write(&spec(&operations), Mock::start(Vec::new(), answer).api()).suite.contains("china"));
}

#[test]
fn a_read_may_give_the_choices_as_entries_or_as_keys() {
    for choices in [json!([{"value": "stoneware", "label": "Stone ware"}]), json!({"stoneware": "Stone ware"})] {
        let operations = json!({"GET /pots/types": {"200": null}, "POST /pots": create(json!({"type!": ""}))});
        reach_all(&operations, move |pots, call| match &*call.method {
            "GET" => (200, choices.clone()),
            _ if call.body["type"] == "stoneware" => store(pots, call, "id"),
            _ => bad(),
        });
    }
}

#[test]
fn a_header_or_a_query_may_name_a_thing_whose_id_is_a_number() {
    let header = json!([{"name": "X-Kiln", "in": "header", "required": true, "schema": {"type": "string"}}]);
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "GET /pots": {"200": [""], "parameters": header},
        "GET /tiles": {"200": [""], "query": {"page": 1, "kiln": ""}},
    });
    reach_all(&operations, |kilns, call| match call.headers.get("x-kiln").or(call.query.get("kiln")) {
        _ if call.method == "POST" => store(kilns, call, "id"),
        Some(id) if find(kilns, "id", id).is_some() => (200, json!([])),
        _ if call.path[0] == "pots" => (403, json!({"error": "no"})),
        _ => bad(),
    });
}

#[test]
fn two_things_of_one_path_are_made_to_belong_together() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "POST /pots": create(json!({"name!": "", "kilnId": 1})),
        "GET /kilns/{kilnId}/pots/{id}": {"200": {"id": 1}},
    });
    reach_all(&operations, |things, call| match call.route() {
        ("POST", _) => store(things, call, "id"),
        (_, path) => {
            let pot = find(things, "id", path[3]).filter(|pot| pot["kilnId"].as_u64() == path[1].parse().ok());
            pot.map_or(missing(), |pot| (200, pot))
        }
    });
}

#[test]
fn an_action_may_want_the_things_version_and_a_path_may_abbreviate_its_kind() {
    let operations = json!({
        "POST /repositories": create(json!({"name!": ""})),
        "POST /freezes/{repo_id}/start": {"in": {"expectedVersion!": 1}, "204": null},
    });
    reach_all(&operations, |all, call| match call.route().1[..] {
        [_] => (201, json!({"id": store(all, call, "id").1["id"], "name": call.body["name"], "version": 7})),
        [_, id, _] if find(all, "id", id).is_none() => missing(),
        _ if call.body["expectedVersion"] == 7 => (204, Value::Null),
        _ => (409, json!({"error": "conflict"})),
    });
}

#[test]
fn an_address_may_have_to_be_in_a_domain_that_the_server_knows() {
    let operations =
        json!({"POST /domains": create(json!({"name!": ""})), "POST /mailboxes": create(json!({"email!": ""}))});
    reach_all(&operations, |things, call| match call.body["email"].as_str().and_then(|it| it.split_once('@')) {
        _ if call.path[0] == "domains" => store(things, call, "id"),
        Some((_, domain)) if things.iter().any(|it| it["name"] == domain) => store(things, call, "id"),
        _ => refuse("email: domain not found"),
    });
}

#[test]
fn the_callers_own_record_gives_a_user_and_a_workspace() {
    let operations = json!({
        "GET /me": {"200": {"id": 1}},
        "POST /{workspace}/notes": {"id": "", "in": {"name!": "", "userId!": 1}, "201": {"id": 1}},
    });
    reach_all(&operations, |notes, call| match &*call.path[0] {
        "me" => (200, json!({"id": 77, "defaultWorkspace": "acme"})),
        "acme" if call.body["userId"] == 77 => store(notes, call, "id"),
        "acme" => refuse("Invalid user ID"),
        _ => missing(),
    });
}

#[test]
fn a_parent_that_no_call_shows_may_be_the_one_that_a_server_starts_with() {
    for (sketch, first) in [(json!(""), "default"), (json!(1), "1")] {
        let operations = json!({"POST /spaces/{space}/notes": {"id": sketch, "in": {"name!": ""}, "201": {"id": 1}}});
        let answer = move |notes: &mut Vec<Value>, call: &Call| match call.path[1] == first {
            true => store(notes, call, "id"),
            false => missing(),
        };
        reach_all(&operations, answer);

        let shared = Mock::start(Vec::new(), answer);
        write(&spec(&operations), shared.api());
        assert_eq!(*shared.state.lock().unwrap(), [Value::Null; 0]);
    }
}

#[test]
fn a_call_that_refuses_whoever_is_logged_in_is_made_by_nobody() {
    let mock = Mock::start(Vec::new(), |users, call| match call.token.is_empty() {
        true => store(users, call, "id"),
        false => (403, json!({"error": "You are already logged in"})),
    });
    let mut api = mock.api();
    api.auth.main.headers.insert("Authorization".into(), "Bearer secret-token".into());

    let written = write(&spec(&json!({"POST /guests": create(json!({"name!": ""}))})), api);

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_read_that_finds_nothing_is_not_asked_for_one_new_name_after_another() {
    let mock = Mock::start(Vec::new(), |keys, call| {
        keys.extend(call.query.get("key").cloned());
        (404, json!({"error": "No such key"}))
    });
    let key = json!([{"name": "key", "in": "query", "required": true, "schema": {"type": "string"}}]);

    write(&spec(&json!({"GET /settings": {"parameters": key, "200": {"id": 1}}})), mock.api());

    let keys = mock.state.lock().unwrap();
    let is_new_name = |key: &&String| key.len() >= 8 && !key.contains([':', '@']);
    assert_eq!(keys.iter().filter(is_new_name).count(), 1, "{keys:?}");
}

#[test]
fn the_thing_that_a_call_names_is_made_as_each_type_and_with_its_plain_fields() {
    let kind = json!({"type": "string", "enum": ["text", "number", "date", "choice"]});
    let operations = json!({
        "POST /questions": create(json!({"name!": "", "kind!": kind, "currency": "", "width": 1})),
        "POST /options": create(json!({"name!": "", "questionId!": 1})),
        "POST /fees": create(json!({"name!": "", "questionId!": 1})),
    });
    let written = reach_all(&operations, |things, call| {
        let question = find(things, "id", &call.body["questionId"].to_string()).unwrap_or_default();
        match &*call.path[0] {
            "options" if question["kind"] != "choice" => bad(),
            "fees" if question["currency"].is_null() => bad(),
            _ => store(things, call, "id"),
        }
    });

    assert!(!written.test("createsFee").contains("width"), "{}", written.test("createsFee"));
}

#[test]
fn an_id_may_come_from_a_read_beside_the_call() {
    let id = json!([{"name": "id", "in": "query", "required": true, "schema": {"type": "string"}}]);
    let operations = json!({"GET /checkout/begin": {"200": {"id": ""}}, "GET /checkout/state": {"parameters": id, "200": {"id": ""}}});
    reach_all(&operations, |begun, call| match call.query.get("id") {
        _ if call.path[1] == "begin" => (200, json!({"id": store(begun, call, "id").1["id"].to_string()})),
        Some(id) if find(begun, "id", id).is_some() => (200, json!({"id": id})),
        _ => missing(),
    });
}

#[test]
fn a_required_field_may_have_to_be_null_or_empty_or_spelled_otherwise() {
    for (sketch, wanted) in [
        (json!({"type": ["integer", "null"]}), Value::Null),
        (json!(""), json!("")),
        (json!({"type": "string", "enum": ["Gas", "Wood"]}), json!("GAS")),
        (json!(1), json!(2020)),
    ] {
        reach_all(&json!({"POST /kilns": create(json!({"name!": "", "fuel!": sketch}))}), move |kilns, call| {
            if call.body.get("fuel") == Some(&wanted) { store(kilns, call, "id") } else { refuse("Invalid fuel") }
        });
    }
}

#[test]
fn a_search_may_need_an_empty_list_of_filters_and_a_field_to_sort_by() {
    let body = json!({"sortBy!": "", "filters!": [{"field!": "", "value!": ""}]});
    reach_all(&json!({"POST /kilns/search": {"in": body, "200": [""]}}), |_, call| {
        if call.body == json!({"sortBy": "id", "filters": []}) { (200, json!([])) } else { bad() }
    });
}

#[test]
fn a_number_or_an_address_that_must_be_unique_is_drawn_anew() {
    for sketch in [json!(1), json!({"type": "string", "format": "ipv4"})] {
        let operations =
            json!({"POST /hosts": create(json!({"name!": "", "at!": sketch})), "GET /hosts/{id}": {"200": null}});
        reach_all(&operations, |hosts, call| match call.body["at"].as_str().map(str::parse::<std::net::Ipv4Addr>) {
            _ if call.method == "GET" => find(hosts, "id", &call.path[1]).map_or(missing(), |host| (200, host)),
            Some(Err(_)) => bad(),
            _ if hosts.iter().any(|host| host["at"] == call.body["at"]) => (409, json!({"error": "taken"})),
            _ => store(hosts, call, "id"),
        });
    }
}

#[test]
fn a_list_may_need_two_things_and_a_request_may_say_the_kind_of_its_thing() {
    let operations = json!({
        "POST /players": create(json!({"name!": ""})),
        "POST /matches": create(json!({"playerIds!": [1]})),
        "POST /notes": create(json!({"objectType!": "", "objectId!": 1})),
        "GET /{kind}/{id}/history": {"id": "", "200": [""]},
    });
    reach_all(&operations, |players, call| {
        let (is_player, ids) = (|id: &Value| find(players, "id", &id.to_string()).is_some(), &call.body["playerIds"]);
        match &*call.path[0] {
            "players" if call.method == "POST" => store(players, call, "id"),
            "players" if find(players, "id", &call.path[1]).is_some() => (200, json!([])),
            "matches" if is_player(&ids[0]) && is_player(&ids[1]) && ids[0] != ids[1] => (201, json!({"id": 1})),
            "notes" if call.body["objectType"] != "Player" => refuse("Invalid objectType"),
            "notes" if is_player(&call.body["objectId"]) => (201, json!({"id": 1})),
            _ => bad(),
        }
    });
}

#[test]
fn a_member_is_known_by_the_user_that_was_added_and_the_last_one_may_have_to_stay() {
    let operations = json!({
        "POST /teams": create(json!({"name!": ""})),
        "POST /users": create(json!({"name!": ""})),
        "POST /teams/{id}/members": {"in": {"userId!": 1}, "201": null},
        "DELETE /teams/{id}/members/{memberId}": {"204": null},
        "POST /teams/{id}/boards": create(json!({"name!": ""})),
        "DELETE /teams/{id}/boards/{boardId}": {"204": null},
    });
    reach_all(&operations, |all, call| {
        let below = |it: &&Value| call.path.len() > 2 && it["team"] == call.path[1] && it["kind"] == call.path[2];
        let parts: Vec<Value> = all.iter().filter(below).cloned().collect();
        match call.route() {
            ("POST", path) if path.len() == 1 => store(all, call, "id"),
            ("POST", path) => {
                let id = 100 + all.len();
                all.push(json!({"id": id, "team": path[1], "kind": path[2], "userId": call.body["userId"]}));
                (201, if path[2] == "boards" { json!({"id": id}) } else { Value::Null })
            }
            (_, path) if path[2] == "members" => {
                find(&parts, "userId", path[3]).map_or(missing(), |_| (204, Value::Null))
            }
            (_, path) if find(&parts, "id", path[3]).is_none() => missing(),
            _ if parts.len() == 1 => (412, json!({"error": "It is the last one"})),
            _ => (204, Value::Null),
        }
    });
}

#[test]
fn an_action_may_need_an_update_to_another_state() {
    let status = json!({"type": "string", "enum": ["draft", "review", "approved", "closed"]});
    let operations = json!({
        "POST /orders": create(json!({"name!": ""})),
        "PATCH /orders/{id}": {"in": {"name": "", "status": status}, "204": null},
        "POST /orders/{id}/ship": {"204": null},
    });
    let written = reach_all(&operations, |orders, call| {
        let Some(id) = call.path.get(1) else { return store(orders, call, "id") };
        match orders.iter_mut().find(|order| order["id"].as_u64() == id.parse().ok()) {
            None => missing(),
            Some(order) if call.method == "PATCH" => {
                order["status"] = call.body["status"].clone();
                (204, Value::Null)
            }
            Some(order) if order["status"] == "approved" => (204, Value::Null),
            Some(_) => (409, json!({"error": "Wrong state"})),
        }
    });

    assert!(written.test("shipsOrder").contains(r#""status", "approved""#), "{}", written.test("shipsOrder"));
}

#[test]
fn an_action_may_need_two_earlier_calls() {
    let operations = json!({
        "POST /orders": create(json!({"name!": ""})),
        "POST /orders/{id}/lines": create(json!({"name!": ""})),
        "PUT /orders/{id}/address": {"in": {"street!": ""}, "204": null},
        "POST /orders/{id}/submit": {"204": null},
    });
    reach_all(&operations, |orders, call| {
        let [_, id, part] = &call.path[..] else { return store(orders, call, "id") };
        match orders.iter_mut().find(|order| order["id"].as_u64() == id.parse().ok()) {
            None => missing(),
            Some(order) if part != "submit" => {
                order[part] = true.into();
                if part == "lines" { (201, json!({"id": 1})) } else { (204, Value::Null) }
            }
            Some(order) if order["lines"].is_null() => refuse("The order is empty"),
            Some(order) if order["address"].is_null() => refuse("Nowhere to go"),
            Some(_) => (204, Value::Null),
        }
    });
}

#[test]
fn the_callers_tenant_is_found_by_its_name_where_new_ones_are_listed_first() {
    let operations = json!({
        "GET /tenants": {"200": [{"id": 1, "name": ""}]},
        "POST /tenants": create(json!({"name!": ""})),
        "POST /tenants/{id}/groups": create(json!({"name!": ""})),
        "GET /tenants/{id}/groups": {"200": [""]},
    });
    reach_all(&operations, |tenants, call| match call.route() {
        ("POST", path) if path.len() == 1 => store(tenants, call, "id"),
        (_, path) if path.len() == 1 => {
            (200, tenants.iter().rev().cloned().chain([json!({"id": 7, "name": "Ours"})]).collect())
        }
        (_, path) if path[1] != "7" => (403, json!({"error": "Not your tenant"})),
        ("POST", _) => (201, json!({"id": 1, "name": call.body["name"]})),
        _ => (200, json!([])),
    });
}

#[test]
fn a_kind_in_a_path_may_be_a_word_that_other_paths_have_there() {
    let operations = json!({
        "POST /pets/{petType}": {"id": "", "in": {"name!": ""}, "200": {"id": 1}},
        "GET /pets/{petType}/{petId}": {"id": "", "200": {"id": 1}},
        "GET /pets/cat/{petId}/whiskers": {"200": [""]},
    });
    reach_all(&operations, |cats, call| match call.route() {
        (_, path) if path[1] != "cat" => refuse("No handler for that"),
        ("POST", _) => store(cats, call, "id"),
        (_, path) => {
            find(cats, "id", path[2]).map_or(missing(), |cat| (200, if path.len() == 3 { cat } else { json!([]) }))
        }
    });
}

#[test]
fn what_waits_for_a_maker_that_had_stopped_working_is_reached_once_that_is_mended() {
    let operations = json!({
        "GET /tenants": {"200": [{"id": 1, "name": ""}]},
        "POST /tenants": create(json!({"name!": "", "code": "", "size": 1, "key": ""})),
        "POST /tenants/{id}/groups": create(json!({"name!": ""})),
        "POST /tenants/{id}/groups/{groupId}/close": {"in": {"mode": {"type": "string", "enum": ["a", "b"]}, "size": 1}, "204": null},
    });
    reach_all(&operations, |all, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["key"].is_string() && call.body["code"].is_null() => {
            store(all, call, "id")
        }
        ("POST", path) if path.len() == 1 => bad(),
        (_, path) if path.len() == 1 => {
            let tenants = all.iter().rev().filter(|it| it["key"].is_string()).cloned();
            (200, tenants.chain([json!({"id": 7, "name": "Ours"})]).collect())
        }
        (_, path) if path[1] != "7" => (403, json!({"error": "Not your tenant"})),
        (_, path) if path.len() == 3 => store(all, call, "id"),
        (_, path) if find(all, "id", path[3]).is_none() => missing(),
        _ if call.body == json!({"mode": "b"}) => (204, Value::Null),
        _ => bad(),
    });
}

#[test]
fn no_search_switches_on_a_flag_that_sends_a_message() {
    let mock = Mock::start(Vec::new(), |notices, call| {
        notices.push(call.body.clone());
        bad()
    });
    let body = json!({"name!": "", "site!": "", "size": 1, "notifyAll": true});

    write(&spec(&json!({"POST /notices": create(body)})), mock.api());

    let notices = mock.state.lock().unwrap();
    assert!(notices.len() > 50, "{notices:?}");
    assert_eq!(notices.iter().find(|it| it["notifyAll"] == true), None);
}

#[test]
fn an_update_may_have_to_repeat_the_ids_of_its_path() {
    for message in ["The IDs in the body and the URL differ", "Bad request"] {
        let operations = json!({
            "POST /kilns": create(json!({"name!": ""})),
            "PUT /kilns/{kilnId}": {"in": {"name!": ""}, "204": null},
            "POST /kilns/{kilnId}/pots": create(json!({"name!": ""})),
            "PUT /kilns/{kilnId}/pots/{potId}": {"in": {"name!": ""}, "204": null},
        });
        reach_all(&operations, move |things, call| {
            let repeats =
                |key: &str, at: usize| call.body[key].as_u64().is_some_and(|id| call.path[at].parse() == Ok(id));
            match call.path.len() {
                1 | 3 => store(things, call, "id"),
                2 if repeats("id", 1) => (204, Value::Null),
                4 if repeats("id", 3) && repeats("kilnId", 1) => (204, Value::Null),
                _ => refuse(message),
            }
        });
    }
}

#[test]
fn a_body_may_need_two_things_of_a_kind_that_the_refusal_names_in_words() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "POST /moves": create(json!({"sourceKilnId": 1, "targetKilnId": 1, "shelfId": 1})),
        "POST /swaps": create(json!({"firstKiln!": {"id!": 1}, "secondKiln!": {"id!": 1}})),
    });
    reach_all(&operations, |things, call| {
        let ids = match call.path[0].as_str() {
            "kilns" => return store(things, call, "id"),
            "moves" => [&call.body["sourceKilnId"], &call.body["targetKilnId"]],
            _ => [&call.body["firstKiln"]["id"], &call.body["secondKiln"]["id"]],
        };
        match ids.map(|id| things.iter().any(|kiln| kiln["id"] == *id)) {
            [false, _] => refuse("Unknown source kiln"),
            [_, false] => refuse("Unknown target kiln"),
            _ if ids[0] == ids[1] => refuse("Not to itself"),
            _ => (201, json!({"id": fastrand::u32(1000..)})),
        }
    });
}

#[test]
fn a_body_that_the_spec_calls_a_text_may_be_an_object_or_have_to_be_absent() {
    let text = json!({"content": {"application/json": {"schema": {"type": "string"}}}});
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "PUT /kilns/{id}/labels": {"in": "", "204": null},
        "POST /kilns/{id}/fire": {"requestBody": text, "204": null},
    });
    reach_all(&operations, |things, call| match call.path.get(2).map(String::as_str) {
        None => store(things, call, "id"),
        Some("labels") if call.body.is_object() => (204, Value::Null),
        Some("fire") if call.body.is_null() => (204, Value::Null),
        _ => refuse("Cannot read the request"),
    });
}

#[test]
fn an_own_user_is_changed_and_removed_as_a_member_of_an_own_team() {
    let mock = Mock::start(Vec::<Value>::new(), |things, call| {
        let member = |user: &str| json!({"team": call.path[1], "user": user});
        match call.route() {
            ("POST", path) if path.len() == 1 => store(things, call, "id"),
            ("POST", _) if things.iter().any(|it| it["id"] == call.body["user_id"] && it["login"].is_string()) => {
                things.push(member(&call.body["user_id"].to_string()));
                (204, Value::Null)
            }
            (_, path) if path.len() == 4 && things.contains(&member(path[3])) => (204, Value::Null),
            _ => (404, json!({"error": "not found"})),
        }
    });
    let operations = json!({
        "POST /users": create(json!({"login!": ""})),
        "POST /teams": create(json!({"name!": ""})),
        "POST /teams/{team_id}/users": {"in": {"user_id!": 1}, "204": null},
        "PUT /teams/{team_id}/users/{user_id}": {"in": {"note!": ""}, "204": null},
        "DELETE /teams/{team_id}/users/{user_id}": {"204": null},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn the_reason_is_the_failure_on_an_own_thing_and_not_the_refusal_of_a_guessed_id() {
    let mock = Mock::start(Vec::<Value>::new(), |things, call| match call.path.get(1) {
        None => store(things, call, "id"),
        Some(id) if things.iter().any(|it| it["id"].as_u64() == id.parse().ok()) => {
            (502, json!({"error": "no worker"}))
        }
        Some(_) => refuse("Malformed"),
    });
    let operations =
        json!({"POST /kilns": create(json!({"name!": ""})), "GET /kilns/{id}": {"id": "", "200": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert!(written.unreached[0].reason.contains("no worker"), "{:?}", written.unreached);
}

#[test]
fn a_url_may_need_a_real_top_level_domain_and_a_path_an_extension() {
    let operations = json!({
        "POST /kilns": create(json!({"url!": ""})),
        "GET /kilns/{id}/log.{format}": {"id": "", "200": {"id": 1}},
    });
    reach_all(&operations, |kilns, call| match call.path.get(2) {
        None if call.body["url"].as_str().is_some_and(|url| url.contains(".example.com/")) => store(kilns, call, "id"),
        None => refuse("Bad request"),
        Some(file) if file == "log.json" => (200, json!({"id": 1})),
        Some(_) => (404, Value::Null),
    });
}

#[test]
fn a_reference_may_say_the_class_of_its_thing_and_a_create_may_add_things_by_their_ids() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "POST /pots": create(json!({"title!": ""})),
        "POST /notes": create(json!({"about!": {"class!": "", "id!": 1}})),
        "POST /kilns/{id}/pots": create(json!({"ids!": [1]})),
    });
    reach_all(&operations, |things, call| {
        let is_pot = |id: &Value| things.iter().any(|it| it["id"] == *id && it["title"].is_string());
        match (call.path[0].as_str(), call.path.len()) {
            ("notes", _) if call.body["about"]["class"] != "Pot" || !is_pot(&call.body["about"]["id"]) => {
                refuse("about: must be a Pot")
            }
            (_, 3) if !is_pot(&call.body["ids"][0]) => refuse("Bad request"),
            _ => store(things, call, "id"),
        }
    });
}

#[test]
fn an_id_may_stand_under_the_bare_name_of_its_kind() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "GET /kilns/{id}/snapshots": {"200": [{"id": 1, "snapshot": 1}]},
        "GET /kilns/{id}/snapshots/{snapshotId}": {"200": {"id": 1}},
    });
    reach_all(&operations, |kilns, call| {
        let id: u64 = call.path.get(1).and_then(|id| id.parse().ok()).unwrap_or(0);
        match call.path.get(3) {
            None if id == 0 => store(kilns, call, "id"),
            None => (200, json!([{"id": id, "snapshot": id + 5000}])),
            Some(snapshot) if snapshot.parse() == Ok(id + 5000) => (200, json!({"id": id})),
            Some(_) => (404, Value::Null),
        }
    });
}

#[test]
fn the_callers_account_is_not_renamed_at_any_of_its_usual_addresses() {
    let mock = Mock::start((), |(), _| (200, json!({"id": 1})));
    let update = json!({"in": {"username!": ""}, "200": {"id": 1}});
    let mut api = Api { disposable: true, ..mock.api() };
    api.auth.main.headers.insert("Authorization".into(), "Bearer abcdefghijk".into());

    let written = write(&spec(&json!({"PUT /users/current": update, "PUT /current-user": update})), api);

    assert_eq!(written.left_out(), ["PUT /users/current", "PUT /current-user"]);
}

#[test]
fn the_object_that_holds_an_id_may_say_what_it_refers_to() {
    let method = json!({"methodId!": {"type": "number"}});
    let operations = json!({
        "POST /firings": create(json!({"heating!": method, "cooling!": method})),
        "POST /heating-methods": create(json!({"heat!": ""})),
        "POST /cooling-methods": create(json!({"cold!": ""})),
    });
    reach_all(&operations, |things, call| {
        let has = |holder: &str, key: &str| {
            things.iter().any(|it| it["id"] == call.body[holder]["methodId"] && it[key].is_string())
        };
        match call.path[0] != "firings" || has("heating", "heat") && has("cooling", "cold") {
            true => store(things, call, "id"),
            false => refuse("Bad request"),
        }
    });
}

#[test]
fn a_crash_on_a_fraction_is_a_finding_and_whole_numbers_are_sent_from_then_on() {
    let number = json!({"type": "number"});
    let body =
        json!({"name!": "", "width!": number, "height!": number, "shelves!": [{"depth!": number, "load!": number}]});
    let written =
        reach_all(&json!({"POST /kilns": create(body)}), |kilns, call| match call.body.to_string().contains(".5") {
            true => (500, json!({"error": "Internal server error"})),
            false => store(kilns, call, "id"),
        });

    assert!(written.summaries().iter().any(|it| it.contains("500")), "{:?}", written.summaries());
}

#[test]
fn a_field_that_the_spec_calls_read_only_may_be_required() {
    let body = json!({"name!": "", "glaze": {"type": "string", "readOnly": true}});
    reach_all(&json!({"POST /kilns": create(body)}), |kilns, call| match call.body["glaze"].is_string() {
        true => store(kilns, call, "id"),
        false => (400, json!({"glaze": ["This field is required."]})),
    });
}

#[test]
fn a_call_is_tried_on_the_things_that_other_calls_make() {
    let quilt = json!({"id": 1, "name": "", "original": 1});
    let operations = json!({
        "POST /quilts": {"in": {"name!": ""}, "201": quilt},
        "GET /quilts/{id}": {"200": quilt},
        "POST /quilts/{id}/copies": {"in": {"name!": ""}, "201": quilt},
        "GET /quilts/{id}/differences": {"200": {"count": 1}},
    });
    reach_all(&operations, |quilts, call| {
        let known = call.path.get(1).and_then(|id| find(quilts, "id", id));
        match (call.method.as_str(), call.path.len(), known) {
            (_, 2.., None) => missing(),
            ("POST", _, known) if call.body["name"].is_string() => {
                let id = 100 + quilts.len();
                quilts.push(json!({"id": id, "name": call.body["name"], "original": known.map(|it| it["id"].clone())}));
                (201, quilts[id - 100].clone())
            }
            ("GET", 2, Some(quilt)) => (200, quilt),
            ("GET", _, Some(quilt)) if !quilt["original"].is_null() => (200, json!({"count": 0})),
            _ => (405, json!({"error": "not possible here"})),
        }
    });
}

#[test]
fn a_thing_that_is_found_only_with_its_owner_is_made_with_one() {
    let owner = json!([{"name": "keeper_id", "in": "query", "required": true, "schema": {"type": "string"}},
        {"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}]);
    let operations = json!({
        "POST /kilns": create(json!({"name": "", "keeper_id": ""})),
        "GET /kilns/{id}": {"parameters": owner, "200": {"id": 1}},
        "POST /firings": create(json!({"kiln_id!": 1, "keeper_id!": ""})),
    });
    reach_all(&operations, |things, call| {
        let kept = |id: &str, keeper: &Value| {
            find(things, "id", id).filter(|it| keeper.is_string() && it["keeper_id"] == *keeper)
        };
        match call.route() {
            ("POST", path) if path == ["kilns"] => store(things, call, "id"),
            ("POST", _) if kept(&call.body["kiln_id"].to_string(), &call.body["keeper_id"]).is_some() => {
                store(things, call, "id")
            }
            ("GET", path) => kept(path[1], &json!(call.query.get("keeper_id"))).map_or_else(missing, |it| (200, it)),
            _ => missing(),
        }
    });
}

#[test]
fn a_change_may_need_any_field_of_the_present_state() {
    let operations = json!({
        "POST /kilns": {"in": {"name!": ""}, "201": {"id": 1, "digest": ""}},
        "POST /kilns/{id}/fire": {"in": {"priorDigest!": ""}, "200": {"id": 1}},
    });
    reach_all(&operations, |kilns, call| match call.path.get(1).map(|id| find(kilns, "id", id)) {
        None => {
            kilns.push(json!({"id": 100 + kilns.len(), "digest": format!("d{}", kilns.len())}));
            (201, kilns[kilns.len() - 1].clone())
        }
        Some(Some(kiln)) if kiln["digest"] == call.body["priorDigest"] => (200, kiln),
        Some(_) => (409, json!({"error": "changed meanwhile"})),
    });
}

#[test]
fn an_object_in_the_path_may_be_a_plain_text() {
    let key = json!({"parts!": [""]});
    let operations = json!({
        "POST /kilns": {"in": {"name!": ""}, "201": {"name": ""}},
        "GET /kilns/{name}": {"id": key, "200": {"name": ""}},
    });
    reach_all(&operations, |kilns, call| match call.path.get(1) {
        None => store(kilns, call, "number"),
        Some(name) => kilns.iter().find(|it| it["name"] == **name).map_or_else(missing, |it| (200, it.clone())),
    });
}

#[test]
fn a_required_field_that_the_server_forbids_is_left_out_at_any_depth() {
    for why in
        ["Cannot set the earlier marks on the client side", "earlierMarks is read-only", "earlierMarks must be null"]
    {
        let operations = json!({
            "POST /kilns": create(json!({"name!": ""})),
            "PUT /kilns/{id}/log": {"in": {"entry!": {"text!": "", "earlierMarks!": [""]}}, "200": {"id": 1}},
        });
        let mock = Mock::start((Vec::new(), 0), move |(kilns, refusals), call| match &call.body["entry"] {
            _ if call.method == "POST" => store(kilns, call, "id"),
            entry if entry.get("earlierMarks").is_some() => {
                *refusals += 1;
                refuse(why)
            }
            entry if entry["text"].is_string() => (200, json!({"id": 1})),
            _ => bad(),
        });
        assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0], "{why}");
        assert_eq!(mock.state.lock().unwrap().1, 1, "{why}");
    }
}

#[test]
fn an_object_may_have_to_name_its_class() {
    let mut spec = spec(&json!({"POST /shelves": create(json!({}))}));
    spec["components"]["schemas"] =
        json!({"WallShelf": {"type": "object", "properties": {"name": {"type": "string"}}}});
    spec["paths"]["/shelves"]["post"]["requestBody"]["content"]["application/json"]["schema"] =
        json!({"$ref": "#/components/schemas/WallShelf"});
    let mock = Mock::start(Vec::new(), |shelves, call| match call.body["type"].as_str() {
        Some("WALL_SHELF") => store(shelves, call, "id"),
        Some(_) => refuse("Could not resolve the type"),
        None => refuse("missing property 'type'"),
    });

    assert_eq!(unreached(&write(&spec, mock.api())), [""; 0]);
}

#[test]
fn each_type_of_thing_is_tried_where_the_server_can_make_only_one() {
    let fuels: Vec<String> = (0..14).map(|number| format!("fuel{number}")).collect();
    let mut body = json!({"name!": "", "fuel!": {"type": "string", "enum": fuels}});
    (0..12).for_each(|number| body[format!("dial{number}")] = json!(1));
    reach_all(&json!({"POST /kilns": create(body)}), |kilns, call| match call.body["fuel"] == "fuel13" {
        true => store(kilns, call, "id"),
        false => (409, json!({"error": "The burner is not installed"})),
    });
}

#[test]
fn an_own_thing_is_given_one_that_came_with_the_server() {
    let operations = json!({
        "GET /glazes": {"200": [{"glaze_id": "", "name": ""}]},
        "POST /pots": create(json!({"name!": ""})),
        "PUT /pots/{id}/glazes/{glaze_id}": {"id": "", "204": null},
    });
    reach_all(&operations, |pots, call| match call.route() {
        ("GET", _) => (200, json!([{"glaze_id": "g-71", "name": "Celadon"}])),
        ("POST", _) => store(pots, call, "id"),
        (_, path) if find(pots, "id", path[1]).is_none() => missing(),
        (_, path) if path[3] == "g-71" => (204, Value::Null),
        (_, path) => (404, json!({"error": format!("Glaze '{}' not found", path[3])})),
    });
}

#[test]
fn a_thing_without_an_id_is_read_for_its_present_revision() {
    let operations = json!({
        "GET /recipe": {"200": {"revision": 1}},
        "POST /recipe/changes": {"in": {"base_revision!": 1, "text!": ""}, "200": {"revision": 1}},
    });
    reach_all(&operations, |changes, call| {
        let revision = json!({"revision": 40 + changes.len()});
        match call.method.as_str() {
            "GET" => (200, revision),
            _ if call.body["base_revision"] != revision["revision"] => (409, json!({"error": "Revision conflict"})),
            _ => {
                changes.push(call.body.clone());
                (200, revision)
            }
        }
    });
}

#[test]
fn a_listed_thing_may_be_known_by_a_field_that_is_named_after_it() {
    let operations = json!({
        "GET /routes": {"200": [{"route": "", "name": ""}]},
        "POST /tolls": create(json!({"where!": ""})),
    });
    reach_all(&operations, |tolls, call| match call.method.as_str() {
        "GET" => (200, json!([{"route": "north-7", "name": "Coast road"}])),
        _ if call.body["where"] == "north-7" => store(tolls, call, "id"),
        _ => refuse("where matches no route"),
    });
}

#[test]
fn a_thing_may_be_known_by_its_second_id_though_a_delete_takes_any() {
    let operations = json!({
        "POST /kilns": {"in": {"name": ""}, "201": {"id": 1, "publicId": "", "name": ""}},
        "GET /kilns/{id}": {"200": {"id": 1, "publicId": "", "name": ""}},
        "DELETE /kilns/{id}": {"204": null},
    });
    let mock = Mock::start((0_u64, Vec::<Value>::new()), |(count, kilns), call| match call.route() {
        ("POST", _) if !call.body["name"].is_string() => bad(),
        ("POST", _) => {
            *count += 1;
            let public = format!("k{:016x}", count.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            kilns.push(json!({"id": count, "publicId": public, "name": call.body["name"]}));
            (201, kilns[kilns.len() - 1].clone())
        }
        ("GET", path) => kilns.iter().find(|it| it["publicId"] == path[1]).map_or_else(missing, |it| (200, it.clone())),
        (_, path) => {
            kilns.retain(|it| it["publicId"] != path[1]);
            (204, Value::Null)
        }
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert_eq!(written.summaries(), [""; 0]);
    assert_eq!(mock.state.lock().unwrap().1, [Value::Null; 0]);
}

#[test]
fn a_single_thing_is_put_before_it_is_read() {
    let operations = json!({
        "GET /motto": {"query": {"parts": "", "depth": 1, "width": 1, "brief": true}, "200": {"text": ""}},
        "PUT /motto": {"in": {"text!": ""}, "200": {"text": ""}},
        "DELETE /motto": {"204": null},
    });
    let written = reach_all(&operations, |mottos, call| match call.method.as_str() {
        "GET" if call.query.contains_key("parts") => refuse(&format!("Invalid key {}", call.query["parts"])),
        "GET" => mottos.last().map_or_else(missing, |it| (200, it.clone())),
        "PUT" if !call.body["text"].is_string() => bad(),
        "PUT" => {
            mottos.push(call.body.clone());
            (200, call.body.clone())
        }
        _ => {
            mottos.clear();
            (204, Value::Null)
        }
    });

    let test = written.suite.split("void getsMotto()").nth(1).and_then(|it| it.split("@Test").next());
    assert!(test.is_some_and(|it| it.contains("replaceMotto(") && !it.contains("queryParam")), "{}", written.suite);
}

#[test]
fn a_thing_may_be_made_one_step_above_its_collection() {
    let operations =
        json!({"POST /studio": create(json!({"name!": ""})), "GET /studio/works/{id}": {"200": {"id": 1}}});
    reach_all(&operations, |works, call| match call.route() {
        ("POST", _) => store(works, call, "id"),
        (_, path) => find(works, "id", path[2]).map_or_else(missing, |it| (200, it)),
    });
}

#[test]
fn a_prerequisite_gets_the_field_that_the_refusal_speaks_of() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "POST /kilns/{id}/shelves": create(json!({"name!": ""})),
        "POST /kilns/{id}/burners": create(json!({"name!": "", "ready": false})),
        "PUT /kilns/{id}/fire": {"204": null},
    });
    reach_all(&operations, |things, call| {
        let of_kiln = |part: &str| things.iter().find(|it| it["at"] == json!(["kilns", call.path.get(1), part]));
        match call.method.as_str() {
            "PUT" if of_kiln("shelves").is_none() => refuse("A kiln cannot be fired without shelves"),
            "PUT" if of_kiln("burners").is_none_or(|it| it["ready"] != true) => refuse("It has no ready burners"),
            "PUT" => (204, Value::Null),
            _ if !call.body.is_object() => bad(),
            _ => {
                let answer = store(things, call, "id");
                things.last_mut().unwrap()["at"] = json!(call.path);
                answer
            }
        }
    });
}

#[test]
fn a_thing_whose_address_goes_on_in_the_query_is_cleaned_up() {
    let mut spec = spec(&json!({
        "POST /kilns": {"in": {"name!": "", "yard!": ""}, "201": {"id": 1, "name": "", "yard": ""}},
        "GET /kilns/{id}": {"query": {"yard": ""}, "200": {"id": 1}},
        "DELETE /kilns/{id}": {"query": {"yard": ""}, "204": null},
    }));
    for method in ["get", "delete"] {
        spec["paths"]["/kilns/{id}"][method]["parameters"][1]["required"] = true.into();
    }
    let mock = Mock::start(Vec::new(), |kilns: &mut Vec<Value>, call| {
        let kiln = call.path.get(1).and_then(|id| find(kilns, "id", id));
        match (call.method.as_str(), kiln.filter(|it| call.query.get("yard").is_some_and(|yard| it["yard"] == *yard))) {
            ("POST", _) if call.body["name"].is_string() && call.body["yard"].is_string() => store(kilns, call, "id"),
            _ if !call.query.contains_key("yard") => bad(),
            (_, None) => missing(),
            ("GET", Some(kiln)) => (200, kiln),
            (_, Some(kiln)) => {
                kilns.iter_mut().filter(|it| **it == kiln).for_each(|it| *it = Value::Null);
                (204, Value::Null)
            }
        }
    });

    let written = write(&spec, mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.suite.contains(r#"deleteAfterTest(api().queryParam("yard","#), "{}", written.suite);
    assert!(mock.state.lock().unwrap().iter().all(Value::is_null));
}

#[test]
fn a_success_that_shows_nothing_is_no_sign_that_a_thing_has_survived_its_delete() {
    let operations = json!({
        "POST /kilns": create(json!({"name!": ""})),
        "GET /kilns/{id}": {"200": {"code": 1}},
        "DELETE /kilns/{id}": {"204": null},
    });
    let survives = ["DELETE /kilns/{id} leaves the resource in place"];
    let answers: [(Option<Answer>, &[&str]); 4] = [
        (Some((204, Value::Null)), &[]),
        (Some((200, json!({}))), &[]),
        (Some((200, json!({"code": 0, "data": null}))), &[]),
        (None, &survives),
    ];
    for (when_gone, findings) in answers {
        let is_exact = when_gone.as_ref().is_some_and(|(status, _)| *status == 204);
        let written = reach_all(&operations, move |kilns, call| {
            match (call.method.as_str(), call.path.get(1).and_then(|id| find(kilns, "id", id))) {
                ("POST", _) if call.body["name"].is_string() => store(kilns, call, "id"),
                ("POST", _) => bad(),
                ("GET", Some(kiln)) => (200, json!({"code": 0, "data": kiln})),
                ("GET", None) => when_gone.clone().unwrap_or_else(missing),
                (_, kiln) => {
                    kilns
                        .iter_mut()
                        .filter(|it| when_gone.is_some() && Some(&**it) == kiln.as_ref())
                        .for_each(|it| *it = Value::Null);
                    (204, Value::Null)
                }
            }
        });

        assert_eq!(written.summaries(), findings);
        let test = written.suite.split("void deletesKiln()").nth(1).and_then(|it| it.split("@Test").next());
        assert!(!is_exact || test.unwrap().matches("statusCode(204)").count() == 2, "{}", written.suite);
    }
}

#[test]
fn a_sign_up_needs_no_credentials_whatever_the_top_of_the_spec_says() {
    let account = create(json!({"name!": "", "password!": ""}));
    let mut spec = spec(&json!({"POST /auth/sign-up": account, "POST /admins": account}));
    spec["security"] = json!([{"token": []}]);
    let mock = Mock::start(Vec::new(), |accounts, call| {
        match call.body["name"].is_string() && call.body["password"].is_string() {
            true => store(accounts, call, "id"),
            false => bad(),
        }
    });
    let mut api = Api { disposable: true, ..mock.api() };
    api.auth.main.headers.insert("Authorization".into(), "Bearer 4f9c2d7e".into());

    assert_eq!(write(&spec, api).summaries(), ["POST /admins answers 201 without credentials"]);
}

#[test]
fn a_choice_that_a_refusal_lists_keeps_its_first_sign() {
    for (list, wanted) in
        [("/v2/bisque, /v2/glaze. Code: 7", "/v2/bisque"), ("[.cone, .ring]", ".cone"), ("-heat or -age", "-heat")]
    {
        reach_all(&json!({"POST /firings": create(json!({"program!": ""}))}), move |firings, call| {
            match call.body["program"] == wanted {
                true => store(firings, call, "id"),
                false => refuse(&format!("Invalid program. Supported values: {list}")),
            }
        });
    }
}

#[test]
fn a_choice_that_a_refusal_lists_is_sent_next() {
    let mock = Mock::start(Vec::new(), |sent, call| {
        sent.push(call.body["stages"].clone());
        match call.body["stages"] == json!(["BISQUE"]) {
            true => (201, json!({"id": sent.len()})),
            false => refuse("Invalid stages. Valid options are: ['BISQUE', 'GLAZE']"),
        }
    });

    write(&spec(&json!({"POST /firings": create(json!({"stages!": [""]}))})), mock.api());

    assert_eq!(mock.state.lock().unwrap()[1], json!(["BISQUE"]));
}

#[test]
fn a_range_of_numbers_ends_above_its_start() {
    let mock = Mock::start(Vec::new(), |bands, call| store(bands, call, "id"));
    let band = json!({"start!": 1, "end!": 1, "minAge!": 1, "maxAge!": 1, "maxSize!": 1});

    write(&spec(&json!({"POST /bands": {"in": band, "201": {"id": 1}}})), mock.api());

    let first = mock.state.lock().unwrap()[0].clone();
    assert_eq!(first, json!({"start": 2, "end": 100, "minAge": 2, "maxAge": 100, "maxSize": 2, "id": 100}));
}

#[test]
fn the_choices_of_a_parameter_may_stand_in_the_description_of_its_operation() {
    let mock = Mock::start((), |(), call| if call.path[1] == "svg" { (200, json!({"size": 1})) } else { missing() });
    let description = "Pass `scale` or `dpi` for a larger one. Both `svg` and `eps` are output formats.";
    let operations = json!({"GET /chart/{output_format}": {"id": "", "description": description, "200": {"size": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn an_upload_is_begun_with_the_size_of_the_file_that_follows() {
    let mock = Mock::start(Vec::new(), |uploads, call| match call.route() {
        ("POST", _) => store(uploads, call, "id"),
        (_, path) => match find(uploads, "id", path[1]) {
            Some(upload) if upload["size"].as_u64() == call.headers["content-length"].parse().ok() => {
                (204, Value::Null)
            }
            _ => bad(),
        },
    });
    let file = json!({"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}});
    let operations = json!({
        "POST /uploads": {"in": {"name!": "", "size!": 1}, "201": {"id": 1}},
        "PUT /uploads/{id}": {"requestBody": file, "204": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn an_upload_announces_no_size_that_its_schema_forbids() {
    let mock = Mock::start(Vec::new(), |uploads, call| store(uploads, call, "id"));
    let size = json!({"type": "integer", "multipleOf": 512, "minimum": 1});

    let written = write(&spec(&json!({"POST /uploads": {"in": {"size!": size}, "201": {"id": 1}}})), mock.api());

    assert!(written.test("createsUpload").contains("statusCode(201)"));
    assert_eq!(mock.state.lock().unwrap()[0]["size"], 1024);
}
