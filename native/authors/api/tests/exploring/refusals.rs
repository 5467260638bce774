//! What the search reads from a refusal, and from the other calls at the same address.

use antigen_api_client::Api;
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::support::{Mock, bad, find, missing, refuse, spec, store, unreached, write};

fn disposable<S: Send + 'static>(mock: &Mock<S>) -> Api {
    Api { disposable: true, ..mock.api() }
}

#[test]
fn a_field_names_the_kind_of_thing_that_the_refusal_speaks_of() {
    let mock = Mock::start(Vec::<Value>::new(), |things, call| match call.route() {
        ("POST", path) if path == ["quays"] && call.body["name"].is_string() => store(things, call, "id"),
        ("POST", path) if path == ["ferries"] && call.body["home"].is_string() => {
            match things.iter().any(|quay| quay["name"] == call.body["home"]) {
                true => (201, json!({"id": 1, "home": call.body["home"]})),
                false => refuse("no such quay"),
            }
        }
        _ => bad(),
    });
    let operations = json!({
        "POST /quays": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /ferries": {"in": {"home!": ""}, "201": {"id": 1, "home": ""}},
    });

    assert_eq!(unreached(&write(&spec(&operations), disposable(&mock))), [""; 0]);
}

#[test]
fn a_field_that_was_not_sent_takes_a_value_that_the_refusal_quotes() {
    let mock = Mock::start(Vec::new(), |scans, call| match call.body["coding"].as_str() {
        Some("plain" | "packed") => store(scans, call, "id"),
        _ => refuse("State the coding of the scan: 'plain' or 'packed'"),
    });
    let operations = json!({"POST /scans": {"in": {"name!": "", "coding": ""}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_required_list_is_sent_empty_where_its_element_is_refused() {
    let mock = Mock::start(Vec::new(), |papers, call| match call.body["citations"].as_array() {
        Some(citations) if citations.is_empty() => store(papers, call, "id"),
        Some(citations) => (500, json!({"error": format!("Broken citation {}", citations[0])})),
        None => bad(),
    });
    let citation = json!({"book!": "", "chapter!": "", "line!": "", "edition!": ""});
    let operations = json!({"POST /papers": {"in": {"name!": "", "citations!": [citation]}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_crash_names_the_missing_field_by_its_column_in_its_first_line() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        (_, path) if path == ["barns"] && call.body["name"].is_string() => store(things, call, "id"),
        _ if find(things, "id", &call.body["barn"].to_string()).is_some() => (201, json!({"id": 1})),
        _ => (500, json!({"error": "NOT NULL failed: bales.barn_id\nINSERT INTO bales (a, b, c, d, barn_id)"})),
    });
    let bale = json!({"a": 1, "b": 1, "c": 1, "d": 1, "barn": 1});
    let operations = json!({
        "POST /barns": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /bales": {"in": bale, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains(r#""barn", barn"#), "{}", written.suite);
}

#[test]
fn an_update_takes_what_no_search_can_guess_from_a_read() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("PUT", _) if call.body["layout"] != "3x4/wide" => bad(),
        _ => (200, json!({"title": "Lobby", "layout": "3x4/wide"})),
    });
    let board = json!({"title!": "", "layout!": ""});
    let operations = json!({"GET /board": {"200": board}, "PUT /board": {"in": board, "200": board}});

    assert_eq!(unreached(&write(&spec(&operations), disposable(&mock))), [""; 0]);
}

#[test]
fn a_merge_gets_two_things_of_one_kind() {
    let mock = Mock::start(Vec::new(), |tribes, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["name"].is_string() => store(tribes, call, "id"),
        ("GET", path) => find(tribes, "id", path[1]).map_or(missing(), |tribe| (200, tribe)),
        ("POST", path) if path.len() == 4 && path[1] != path[3] => {
            find(tribes, "id", path[1]).and(find(tribes, "id", path[3])).map_or(missing(), |tribe| (200, tribe))
        }
        _ => bad(),
    });
    let tribe = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /tribes": {"in": {"name!": ""}, "201": tribe},
        "GET /tribes/{id}": {"200": tribe},
        "POST /tribes/{id}/merge/{other}": {"200": tribe},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0]);
    let merge = written.suite.split("@Test\n").find(|test| test.contains("/merge/")).unwrap();
    assert_eq!(merge.matches("createTribe()").count(), 2, "{merge}");
}

#[test]
fn a_part_that_only_an_update_makes_is_found_in_its_reply_and_not_by_a_guess() {
    let mock = Mock::start((Vec::new(), Vec::new()), |(trails, markers), call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(trails, call, "id"),
        ("PUT", path) if call.body["start"].is_string() && find(trails, "id", path[1]).is_some() => {
            markers.push(path[1].to_owned());
            (200, json!({"id": path[1].parse::<u64>().ok(), "firstMarker": {"id": markers.len()}}))
        }
        ("GET", path) if path.len() == 2 => find(trails, "id", path[1]).map_or(missing(), |trail| (200, trail)),
        ("GET", path) => match path[3].parse::<usize>().ok().and_then(|id| markers.get(id.checked_sub(1)?)) {
            Some(trail) if trail == path[1] => (200, json!({"id": path[3].parse::<u64>().ok()})),
            _ => missing(),
        },
        _ => bad(),
    });
    let operations = json!({
        "POST /trails": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "GET /trails/{id}": {"200": {"id": 1, "name": ""}},
        "PUT /trails/{id}": {"in": {"start!": ""}, "200": {"id": 1, "firstMarker": {"id": 1}}},
        "GET /trails/{id}/markers/{mk}": {"200": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains(r#""firstMarker.id""#), "{}", written.suite);
}

#[test]
fn a_thing_whose_key_cannot_vary_is_deleted_before_the_next_is_made() {
    let mock = Mock::start((None::<Value>, 100), |(band, id), call| {
        let is_there = band.as_ref().is_some_and(|it| call.path.get(1) == Some(&it["id"].to_string()));
        match call.route() {
            ("POST", _) if call.body["range"] != "88.1/108" || !call.body["name"].is_string() => bad(),
            ("POST", _) if band.is_some() => refuse("that range is taken"),
            ("POST", _) => {
                *id += 1;
                (201, band.insert(json!({"id": id, "name": call.body["name"]})).clone())
            }
            _ if !is_there => missing(),
            ("DELETE", _) => (204, band.take().map(|_| Value::Null).unwrap()),
            _ => (200, band.clone().unwrap()),
        }
    });
    let (band, range) = (json!({"id": 1, "name": ""}), json!({"type": "string", "example": "88.1/108"}));
    let operations = json!({
        "POST /bands": {"in": {"name!": "", "range!": range}, "201": band},
        "GET /bands/{id}": {"200": band},
        "PUT /bands/{id}": {"in": {"name!": ""}, "200": band},
        "DELETE /bands/{id}": {"204": null},
    });
    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert_eq!(mock.state.lock().unwrap().0, None);
}

#[test]
fn a_web_page_that_answers_for_an_unknown_path_is_no_success() {
    let mock = Mock::start((), |(), call| match call.route() {
        (_, path) if path == ["tides"] => (200, json!([{"id": 1}])),
        _ => (200, "<!DOCTYPE html><html></html>".into()),
    });
    let operations = json!({"GET /tides": {"200": [{"id": 1}]}, "GET /winds": {"200": [{"id": 1}]}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), ["GET /winds"]);
}

#[test]
fn a_required_field_that_the_server_refuses_is_left_out() {
    let mock = Mock::start(Vec::new(), |ovens, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(ovens, call, "id"),
        ("PATCH", _) if !call.body["fuel"].is_null() => refuse("fuel: unknown field"),
        ("POST", _) => bad(),
        (_, path) => find(ovens, "id", path[1]).map_or(missing(), |oven| (200, oven)),
    });
    let oven = json!({"name!": "", "fuel!": ""});
    let operations = json!({
        "POST /ovens": {"in": oven, "201": {"id": 1}},
        "PATCH /ovens/{id}": {"in": oven, "200": {"id": 1}},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_parameter_takes_a_value_from_its_description_but_no_wildcard() {
    let mock = Mock::start(Vec::new(), |asked, call| {
        asked.extend(call.query.get("rack").cloned());
        match call.query.get("rack") {
            Some(rack) if rack == "nearest" || rack == "*" => (200, json!({"load": 3})),
            rack => refuse(&format!("nothing matches {rack:?}")),
        }
    });
    let description = "Where to look: `*` for everywhere, or `nearest`";
    let rack = json!({"name": "rack", "in": "query", "required": true, "description": description, "schema": {"type": "string"}});
    let operations = json!({"GET /load": {"200": {"load": 1}, "parameters": [rack]}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
    assert!(!mock.state.lock().unwrap().contains(&"*".to_owned()));
}

#[test]
fn a_body_without_a_type_is_sent_as_its_example() {
    let mock = Mock::start(Vec::new(), |pings, call| match call.body["probe"]["depth"].is_number() {
        true => store(pings, call, "id"),
        false => bad(),
    });
    let body = json!({"content": {"application/json": {"schema": {"example": {"probe": {"depth": 4}}}}}});
    let operations = json!({"POST /pings": {"requestBody": body, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), Api { disposable: true, ..mock.api() })), [""; 0]);
}

#[test]
fn a_setting_with_a_fixed_key_is_gone_before_the_calls_that_it_would_block() {
    let mock = Mock::start((false, Vec::new()), |(is_locked, parcels), call| match call.route() {
        ("POST", path) if path == ["locks"] && call.body["kind"] != "ALL" => bad(),
        ("POST", path) if path == ["locks"] => {
            (if std::mem::replace(is_locked, true) { 409 } else { 204 }, Value::Null)
        }
        ("DELETE", _) => (if std::mem::take(is_locked) { 204 } else { 404 }, Value::Null),
        ("GET", path) if path == ["locks"] => (200, if *is_locked { json!(["ALL"]) } else { json!([]) }),
        (_, path) if path[0] == "locks" => {
            if *is_locked {
                (200, json!({"kind": "ALL"}))
            } else {
                missing()
            }
        }
        _ if *is_locked || call.body["weight"] != 100 => bad(),
        _ => store(parcels, call, "id"),
    });
    let kind = json!({"type": "string", "enum": ["ALL"]});
    let operations = json!({
        "POST /locks": {"in": {"kind!": kind}, "204": null},
        "GET /locks": {"200": [kind]},
        "GET /locks/{kind}": {"id": kind, "200": {"kind": kind}},
        "PUT /locks/{kind}": {"id": kind, "in": {"kind!": kind}, "200": {"kind": kind}},
        "DELETE /locks/{kind}": {"id": kind, "204": null},
        "POST /parcels": {"in": {"name!": "", "weight!": 1}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0]);
}

#[test]
fn an_optional_name_is_that_of_the_thing_which_the_refusal_speaks_of() {
    let mock = Mock::start(Vec::<Value>::new(), |crews, call| match call.route() {
        (_, path) if path[1] == "list" => (200, json!({"crews": crews})),
        (_, path) if path[1] == "add" && call.body["name"].is_string() => {
            crews.push(call.body["name"].clone());
            (200, json!({"revision": 1}))
        }
        (_, path) if path[1] == "grant" && crews.contains(&call.body["name"]) => (200, json!({"revision": 1})),
        _ => refuse("crew name not found"),
    });
    let operations = json!({
        "POST /crew/add": {"in": {"name": ""}, "200": {"revision": 1}, "summary": "Adds a new crew"},
        "POST /crew/grant": {"in": {"name": ""}, "200": {"revision": 1}},
        "POST /crew/list": {"in": {}, "200": {"crews": [""]}},
    });

    assert_eq!(unreached(&write(&spec(&operations), disposable(&mock))), [""; 0]);
}

#[test]
fn a_name_is_qualified_by_the_thing_that_the_refusal_speaks_of() {
    let mock = Mock::start(Vec::<String>::new(), |realms, call| {
        let realm = call.body["name"].as_str().and_then(|name| name.split_once('.')).map(|(realm, _)| realm.to_owned());
        match call.route() {
            ("PUT", path) => {
                realms.push(path[1].to_owned());
                (201, json!({"message": "done"}))
            }
            ("GET", path) if realms.iter().any(|it| it == path[1]) => (200, json!({"size": 1})),
            ("GET", _) => missing(),
            _ if realm.is_some_and(|realm| realms.contains(&realm)) => (201, call.body.clone()),
            _ => refuse(&format!("No realm provided: {}", call.body["name"])),
        }
    });
    let operations = json!({
        "PUT /realms/{realm}": {"id": "", "201": {"message": ""}},
        "GET /realms/{realm}": {"id": "", "200": {"size": 1}},
        "POST /views": {"in": {"name!": ""}, "201": {"name": ""}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains(r#" + "." + "#), "{}", written.suite);
}

#[test]
fn a_map_gets_the_kind_of_key_that_the_refusal_asks_for() {
    let mock = Mock::start(Vec::new(), |halls, call| match call.body["title"].as_object() {
        Some(title) if title.is_empty() => refuse("title: may not be blank"),
        Some(title) if title.keys().all(|key| key == "en") => store(halls, call, "id"),
        _ => refuse("title: unknown languages"),
    });
    let title = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let operations = json!({"POST /halls": {"in": {"title!": title}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_flag_that_is_added_is_switched_on() {
    let mock = Mock::start(Vec::new(), |badges, call| match call.body["opensGate"] == true {
        true => store(badges, call, "id"),
        false => refuse("pick at least one right"),
    });
    let operations = json!({"POST /badges": {"in": {"name!": "", "opensGate": true}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_call_gets_the_thing_that_it_needs_and_does_not_name() {
    for refusal in ["there is no courier yet", "not possible"] {
        let mock =
            Mock::start((Vec::new(), 0, Vec::new()), move |(couriers, count, parcels), call| match call.route() {
                ("POST", _) if !call.body["name"].is_string() => bad(),
                ("POST", path) if path == ["couriers"] => {
                    *count += 1;
                    store(couriers, call, "id")
                }
                ("POST", _) if *count == 0 => refuse(refusal),
                ("POST", _) => store(parcels, call, "id"),
                ("DELETE", path) => match couriers.iter_mut().find(|it| it["id"].as_u64() == path[1].parse().ok()) {
                    Some(courier) if !courier.is_null() => {
                        (*courier, *count) = (Value::Null, *count - 1);
                        (204, Value::Null)
                    }
                    _ => missing(),
                },
                (_, path) => find(parcels, "id", path[1]).map_or(missing(), |parcel| (200, parcel)),
            });
        let thing = json!({"id": 1, "name": ""});
        let operations = json!({
            "POST /couriers": {"in": {"name!": ""}, "201": thing},
            "DELETE /couriers/{id}": {"204": null},
            "POST /parcels": {"in": {"name!": ""}, "201": thing},
            "GET /parcels/{id}": {"200": thing},
        });

        let written = write(&spec(&operations), mock.api());

        assert_eq!(unreached(&written), [""; 0], "{refusal}");
        assert!(written.test("getsParcel").contains("createCourier()"), "{}", written.suite);
    }
}

#[test]
fn a_path_takes_a_value_that_the_refusal_quotes() {
    let mock = Mock::start((), |(), call| match call.path[1].as_str() {
        "north" | "south" => (200, json!({"height": 3})),
        _ => refuse("The bank should be 'north' or 'south'."),
    });
    let operations = json!({"GET /levels/{bank}": {"id": "", "200": {"height": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_body_is_sent_in_a_list_where_the_server_reads_only_that() {
    let mock = Mock::start((), |(), call| match call.body[0]["name"].is_string() {
        true => (201, call.body.clone()),
        false => refuse("cannot read this"),
    });
    let operations = json!({"POST /readings": {"in": {"name!": ""}, "201": [{"name": ""}]}});

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0]);
    assert_eq!(written.summaries(), [""; 0]);
}

#[test]
fn a_field_that_a_refusal_names_inside_an_open_object_is_put_there() {
    let mock = Mock::start(Vec::new(), |crates, call| match call.body["extra"]["shelf"].is_string() {
        true => store(crates, call, "id"),
        false => refuse("Crates require an extra.shelf field"),
    });
    let operations = json!({"POST /crates": {"in": {"name!": "", "extra": {"type": "object"}}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_plain_text_takes_the_choices_that_its_name_has_elsewhere_in_the_spec() {
    let mock = Mock::start(Vec::new(), |crates, call| match call.route() {
        ("POST", _) if call.body["wood_kind"] == "pine" => store(crates, call, "id"),
        ("POST", _) => refuse("wood_kind is not a valid choice"),
        (_, path) if path == ["crates"] || path == ["prices", "pine"] => (200, json!({"count": 1})),
        _ => missing(),
    });
    let operations = json!({
        "GET /crates": {"query": {"woodKind": {"type": "string", "enum": ["oak", "pine"]}}, "200": {"count": 1}},
        "POST /crates": {"in": {"name!": "", "wood_kind!": ""}, "201": {"id": 1}},
        "GET /prices/{wood_kind}": {"id": "", "200": {"count": 1}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_locale_is_tried_in_each_usual_spelling() {
    let mock = Mock::start(Vec::new(), |signs, call| match call.body["locale"] == "en_US" {
        true => store(signs, call, "id"),
        false => refuse("invalid locale"),
    });
    let operations = json!({"POST /signs": {"in": {"name!": "", "locale!": ""}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_number_is_sent_as_text_where_the_spec_and_the_server_want_that() {
    let mock = Mock::start(Vec::new(), |crates, call| match call.route() {
        (_, path) if path == ["crates"] => store(crates, call, "id"),
        _ => match call.body["crateId"].as_str().map(|id| find(crates, "id", id)) {
            Some(Some(_)) => (201, json!({"id": 1})),
            Some(None) => missing(),
            None => refuse("crateId must be a string"),
        },
    });
    let operations = json!({
        "POST /crates": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /labels": {"in": {"crateId!": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.suite.contains(r#"crate.jsonPath().getString("id")"#), "{}", written.suite);
}

#[test]
fn a_call_that_checks_a_password_gets_that_of_an_account_of_the_test() {
    let mock = Mock::start(Vec::<Value>::new(), |members, call| {
        let is_it = |it: &Value| ["username", "password"].iter().all(|key| it[key] == call.body[key]);
        match call.route() {
            (_, path) if path == ["members"] => store(members, call, "id"),
            _ if members.iter().any(is_it) => (200, json!({"valid": true})),
            _ => (403, json!({"error": "wrong"})),
        }
    });
    let operations = json!({
        "POST /members": {"in": {"username!": "", "password": ""}, "201": {"id": 1}},
        "POST /gate/pass": {"in": {"username!": "", "password!": ""}, "200": {"valid": true}},
    });

    let written = write(&spec(&operations), disposable(&mock));

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn the_reason_that_is_given_is_not_about_a_parameter_that_the_search_has_made_up() {
    let mock = Mock::start((), |(), call| match (call.query.get("mode"), call.query.keys().find(|it| *it != "mode")) {
        (_, Some(other)) => refuse(&format!("'{other}' is not allowed")),
        (Some(_), None) => refuse("mode must be of the kinds [fast, slow]"),
        (None, None) => refuse("the printer is off"),
    });

    let written = write(&spec(&json!({"GET /status": {"query": {"mode": ""}, "200": {"ok": true}}})), mock.api());

    assert!(written.unreached[0].reason.contains("the printer is off"), "{:?}", written.unreached);
}

#[test]
fn two_optional_fields_are_tried_together_where_the_refusal_names_none() {
    let mock = Mock::start(Vec::new(), |ropes, call| {
        let keys: Vec<&String> = call.body.as_object().into_iter().flat_map(|it| it.keys()).collect();
        if keys == ["length", "width"] { store(ropes, call, "id") } else { bad() }
    });
    let rope = json!({"length": 1, "weight": 1, "width": 1, "age": 1});

    let written = write(&spec(&json!({"POST /ropes": {"in": rope, "201": {"id": 1}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_range_of_times_is_made_short_and_past_at_once() {
    let mock = Mock::start(Vec::new(), |naps, call| {
        let time = |key: &str| OffsetDateTime::parse(call.body[key].as_str()?, &Rfc3339).ok();
        match time("start").zip(time("end")) {
            Some((_, end)) if end > OffsetDateTime::now_utc() => refuse("It cannot be in the future"),
            Some((start, end)) if (end - start).whole_hours() > 3 => refuse("Duration too long"),
            Some(_) => store(naps, call, "id"),
            None => bad(),
        }
    });
    let time = json!({"type": "string", "format": "date-time"});
    let operations = json!({"POST /naps": {"in": {"name!": "", "start!": time, "end!": time}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn an_upload_for_a_range_of_media_types_is_labelled_with_its_own() {
    let mock = Mock::start((), |(), _| (201, json!({"id": 1})));
    let upload = json!({"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}});

    let written = write(&spec(&json!({"POST /icons": {"requestBody": upload, "201": {"id": 1}}})), disposable(&mock));

    assert!(written.suite.contains(r#"contentType("image/png")"#), "{}", written.suite);
}

#[test]
fn the_search_follows_a_chain_of_objections_and_not_those_that_its_own_guesses_cause() {
    let mock = Mock::start(Vec::new(), |boxes, call| {
        let text = |key: &str| call.body[key].as_str().unwrap_or_default();
        match call.body["rights"].as_object() {
            _ if text("label").is_empty() => refuse("label is mandatory"),
            _ if !text("label").chars().all(char::is_alphanumeric) => refuse("Only letters and digits are allowed"),
            _ if !text("home").starts_with('/') => refuse("home must be an absolute path"),
            Some(rights) if rights.contains_key("/") => store(boxes, call, "id"),
            Some(rights) if !rights.is_empty() => refuse("rights for '/' must be set"),
            _ => refuse("please grant some rights"),
        }
    });
    let rights = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let body = json!({"label": "", "home": "", "rights": rights, "size": 1, "weight": 1});

    let written = write(&spec(&json!({"POST /boxes": {"in": body, "201": {"id": 1}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_value_of_the_body_that_is_not_found_is_reported_before_the_refusal_of_a_guess() {
    let mock = Mock::start(Vec::new(), |farms, call| match call.route() {
        (_, path) if path.len() == 1 => store(farms, call, "id"),
        (_, path) if find(farms, "id", path[1]).is_none() => missing(),
        _ if call.body["season"] != "spring" => (422, json!({"error": "season must be spring"})),
        _ => (404, json!({"error": format!("{} is not in the catalogue", call.body["cropName"])})),
    });
    let season = json!({"type": "string", "enum": ["spring", "autumn"]});
    let operations = json!({
        "POST /farms": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /farms/{id}/sowings": {"in": {"cropName!": "", "season!": season}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    let (reason, remedy) = (&written.unreached[0].reason, &written.unreached[0].remedy);
    assert!(reason.contains("is not in the catalogue") && remedy.contains("{cropName: …}"), "{reason} {remedy}");
}

#[test]
fn a_list_whose_things_are_not_found_is_not_taken_for_a_missing_operation() {
    let mock = Mock::start((), |(), _| missing());

    let written = write(&spec(&json!({"POST /quotas": {"in": [{"plan!": ""}], "201": {"id": 1}}})), mock.api());

    assert!(written.unreached[0].remedy.starts_with("Give something that exists"), "{:?}", written.unreached);
}

#[test]
fn a_refusal_that_repeats_the_whole_body_blames_only_the_field_that_it_names() {
    let mock = Mock::start(Vec::new(), |hosts, call| match (&call.body["scheme"], &call.body["port"]) {
        (scheme, port) if scheme == "gopher" && port.is_u64() => store(hosts, call, "id"),
        _ => {
            let detail = json!([{"loc": ["body", "scheme"], "msg": "It must be one of the following gopher, finger"}]);
            (422, json!({"detail": detail, "echo": call.body}))
        }
    });
    let operations = json!({"POST /hosts": {"in": {"name!": "", "port!": 1, "scheme!": ""}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert_eq!(written.suite.matches(r#""name", "gopher""#).count(), 0, "{}", written.suite);
}

#[test]
fn a_refusal_that_misses_if_match_gets_the_etag_whatever_its_status() {
    let mock = Mock::start(Vec::new(), |pots, call| match call.method.as_str() {
        "POST" => store(pots, call, "id"),
        "PATCH" if !call.headers.contains_key("if-match") => refuse("If-Match header is required"),
        _ => find(pots, "id", &call.path[1]).map_or_else(missing, |pot| (200, pot)),
    });
    let operations = json!({
        "POST /pots": {"in": {"name!": ""}, "201": {"id": 1}},
        "GET /pots/{id}": {"200": {"id": 1}},
        "PATCH /pots/{id}": {"in": {"name": ""}, "200": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("updatesPot").contains("CURRENT_ETAG"), "{}", written.test("updatesPot"));
}
