//! Requests that the spec alone does not give away.

use antigen_api::Api;
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::support::{Answer, Call, Mock, Written, bad, missing, spec, write};

fn refuse(why: &str) -> Answer {
    (400, json!({"error": why}))
}

/// Stores the body under a new value of `key`.
fn store(things: &mut Vec<Value>, call: &Call, key: &str) -> Answer {
    let mut thing = call.body.clone();
    thing[key] = (100 + things.len()).into();
    things.push(thing.clone());
    (201, thing)
}

fn find(things: &[Value], key: &str, wanted: &str) -> Option<Value> {
    things.iter().find(|it| it[key].as_u64().is_some_and(|id| wanted.parse() == Ok(id))).cloned()
}

fn unreached(written: &Written) -> Vec<&str> {
    written.unreached.iter().chain(&written.left_out).map(|it| it.operation.as_str()).collect()
}

#[test]
fn an_id_may_have_another_name_in_the_reply_than_in_the_path() {
    let mock = Mock::start(Vec::new(), |kilns, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(kilns, call, "pk"),
        ("POST", _) => bad(),
        (_, path) => find(kilns, "pk", path[1]).map_or(missing(), |kiln| (200, kiln)),
    });
    let kiln = json!({"pk": 1, "name": ""});
    let operations = json!({"POST /kilns": {"in": {"name!": ""}, "201": kiln}, "GET /kilns/{id}": {"200": kiln}});

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("getsKiln").contains(r#".at("pk")"#), "{}", written.suite);
}

#[test]
fn a_request_may_work_with_some_optional_fields_and_keeps_only_those() {
    let mock = Mock::start(Vec::new(), |alarms, call| {
        let has = |key: &str| !call.body[key].is_null();
        match (has("cron"), has("interval"), has("unit")) {
            _ if !call.body["name"].is_string() => bad(),
            (false, true, true) => store(alarms, call, "id"),
            (true, ..) => refuse("cron is turned off here"),
            _ => refuse("give both interval and unit"),
        }
    });
    let sent = json!({"name!": "", "cron": "", "interval": 1, "unit": "", "remark": ""});

    let written = write(&spec(&json!({"POST /alarms": {"in": sent, "201": {"id": 1}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    let has = |key: &str| written.suite.contains(&format!(".with(\"{key}\""));
    assert_eq!(["interval", "unit", "cron", "remark"].map(has), [true, true, false, false], "{}", written.suite);
}

#[test]
fn the_right_value_may_stand_in_a_description_an_error_or_another_reply() {
    let mock = Mock::start(Vec::new(), |pots, call| match call.route() {
        ("GET", _) => (200, json!([{"slug": "tenmoku", "title": "Iron black"}])),
        _ if call.body["finish"] != "matte" => bad(),
        _ if call.body["firing"] != "raku" => refuse("firing: only 'raku' is open this week"),
        _ if call.body["glaze"] != "tenmoku" => refuse("no such glaze"),
        _ => store(pots, call, "id"),
    });
    let finish = json!({"type": "string", "description": "Either `matte` or `gloss`."});
    let operations = json!({
        "GET /glazes": {"200": [{"slug": "", "title": ""}]},
        "POST /pots": {"in": {"name!": "", "finish!": finish, "firing!": "", "glaze!": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(!written.suite.contains("tenmoku"), "a value of the server's is read, not pinned: {}", written.suite);
}

#[test]
fn a_date_is_moved_to_the_past_or_the_future_as_the_server_asks() {
    let mock = Mock::start(Vec::new(), |leases, call| {
        let now = OffsetDateTime::now_utc();
        match ["one", "other"].map(|key| OffsetDateTime::parse(call.body[key].as_str()?, &Rfc3339).ok()) {
            [None, _] | [_, None] => bad(),
            [Some(one), _] if one >= now => refuse("one must be in the past"),
            [_, Some(other)] if other <= now => refuse("other must be in the future"),
            _ => store(leases, call, "id"),
        }
    });
    let time = json!({"type": "string", "format": "date-time"});
    let operations = json!({"POST /leases": {"in": {"name!": "", "one!": time, "other!": time}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn an_earlier_call_gets_the_field_that_a_later_one_needs() {
    let mock = Mock::start(Vec::new(), |essays, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["name"].is_string() => store(essays, call, "id"),
        ("POST", path) if path.len() == 1 => bad(),
        (method, path) => match find(essays, "id", path[1]) {
            None => missing(),
            Some(essay) if method == "POST" && essay["wordLimit"].is_null() => refuse("the essay has no wordLimit"),
            Some(essay) => (200, essay),
        },
    });
    let essay = json!({"id": 1, "name": "", "wordLimit": 1});
    let operations = json!({
        "POST /essays": {"in": {"name!": "", "wordLimit": 1}, "201": essay},
        "GET /essays/{id}": {"200": essay},
        "POST /essays/{id}/submit": {"200": essay},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_token_is_sent_with_the_prefix_that_its_scheme_describes() {
    const TOKEN: &str = "9f8e7d6c5b4a39281706";
    let mock = Mock::start(0, |count, call| match call.route() {
        ("POST", _) if call.body["password"].is_string() && call.body["username"].is_string() => {
            *count += 1;
            (201, json!({"id": count, "username": call.body["username"], "token": TOKEN}))
        }
        ("POST", _) => bad(),
        _ if call.token == format!("Token {TOKEN}") => (200, json!({"open": true})),
        _ => (401, json!({"error": "who?"})),
    });
    let mut spec = spec(&json!({
        "POST /users": {"in": {"username!": "", "password!": ""}, "201": {"id": 1, "username": "", "token": ""}},
        "GET /vault": {"200": {"open": true}, "security": [{"token": []}]},
    }));
    spec["components"]["securitySchemes"]["token"] = json!({
        "type": "apiKey", "in": "header", "name": "Authorization", "description": "A key, with the prefix \"Token\"",
    });

    let written = write(&spec, mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains(r#""Token " + "#), "{}", written.suite);
}

#[test]
fn what_is_not_reached_names_the_failure_that_it_waits_for_and_still_gets_its_404() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("POST", _) => refuse("the yard is closed"),
        (_, path) if path == ["tide"] => (200, json!({"high": true})),
        _ => missing(),
    });
    let boat = json!({"id": 1, "name": ""});
    let operations = json!({
        "GET /tide": {"200": {"high": true}},
        "POST /boats": {"in": {"name!": ""}, "201": boat},
        "GET /boats/{id}": {"200": boat, "404": null},
        "GET /boats/{id}/sails": {"200": [boat]},
    });

    let written = write(&spec(&operations), mock.api());

    let causes: Vec<_> = written.unreached.iter().map(|it| (it.operation.as_str(), it.needs.as_deref())).collect();
    let cause = Some("POST /boats");
    assert_eq!(causes, [("POST /boats", None), ("GET /boats/{id}", cause), ("GET /boats/{id}/sails", cause)]);
    assert!(written.unreached[0].reason.contains("the yard is closed"));
    assert!(written.test("cannotGetBoatWithUnknownId").contains("expect(404)"));
}

#[test]
fn a_call_that_only_needed_an_earlier_one_does_not_need_a_disposable_server() {
    let mock = Mock::start(Vec::new(), |parcels, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["name"].is_string() => store(parcels, call, "id"),
        ("POST", path) if path.len() == 1 => bad(),
        (_, path) => match (parcels.iter_mut().find(|it| it["id"].as_u64() == path[1].parse().ok()), path.get(2)) {
            (None, _) => missing(),
            (Some(parcel), Some(&"send")) if parcel["sealed"] != true => (409, json!({"error": "too soon"})),
            (Some(parcel), action) => {
                parcel["sealed"] = (parcel["sealed"] == true || action.is_some()).into();
                (200, parcel.clone())
            }
        },
    });
    let parcel = json!({"id": 1, "name": "", "sealed": true});
    let operations = json!({
        "POST /parcels": {"in": {"name!": ""}, "201": parcel},
        "GET /parcels/{id}": {"200": parcel},
        "POST /parcels/{id}/send": {"200": parcel, "operationId": "sendParcel"},
        "POST /parcels/{id}/seal": {"200": parcel},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert!(!written.test("sendsParcel").contains("assumeDisposableServer"), "{}", written.suite);
}

#[test]
fn breaking_an_optional_reference_makes_what_the_reference_needs() {
    let mock = Mock::start(Vec::new(), |things, call| {
        let are_numbers = |ids: &Vec<Value>| ids.iter().all(Value::is_u64);
        match call.route() {
            ("POST", _)
                if !call.body["name"].is_string() || !call.body["labelIds"].as_array().is_none_or(are_numbers) =>
            {
                bad()
            }
            ("POST", _) => store(things, call, "id"),
            (_, path) => find(things, "id", path[1]).map_or(missing(), |thing| (200, thing)),
        }
    });
    let (label, jar) = (json!({"id": 1, "name": ""}), json!({"id": 1, "name": "", "labelIds": [1]}));
    let operations = json!({
        "POST /labels": {"in": {"name!": ""}, "201": label},
        "POST /jars": {"in": {"name!": "", "labelIds": [1]}, "201": jar},
        "GET /jars/{id}": {"200": jar},
    });

    let written = write(&spec(&operations), mock.api());

    let test = written.test("refusesToCreateJarWithNonNumericLabelIds");
    assert!(test.contains("createLabel()") && !test.contains("(.at("), "{test}");
}

#[test]
fn a_patch_is_told_from_a_put_of_the_same_name_by_its_method_and_a_list_is_plural() {
    let mock = Mock::start(Vec::new(), |urns, call| match call.route() {
        ("GET", path) if path.len() == 2 => (200, json!(urns)),
        _ if !call.body["name"].is_string() => bad(),
        ("POST", _) => store(urns, call, "id"),
        (_, path) => urns.iter_mut().find(|it| it["id"].as_u64() == path[2].parse().ok()).map_or(missing(), |urn| {
            urn["name"] = call.body["name"].clone();
            (200, urn.clone())
        }),
    });
    let (sent, urn) = (json!({"name!": ""}), json!({"id": 1, "name": ""}));
    let operations = json!({
        "GET /v2/urns": {"200": [urn], "operationId": "v2_urns_list"},
        "POST /v2/urns": {"in": sent, "201": urn},
        "PUT /v2/urns/{id}": {"in": sent, "200": urn, "operationId": "v2_urns_update"},
        "PATCH /v2/urns/{id}": {"in": sent, "200": urn, "operationId": "v2_urns_partial_update"},
    });

    let written = write(&spec(&operations), mock.api());

    for (name, call) in [("listsUrns", "get("), ("updatesUrn", "put("), ("updatesUrnWithPatch", "patch(")] {
        assert!(written.test(name).contains(call), "{name}");
    }
}
