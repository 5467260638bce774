//! Requests that the spec alone does not give away.

use antigen_api_client::Api;
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::support::{Mock, bad, find, missing, refuse, spec, store, unreached, write};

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

    assert!(written.test("getsKiln").contains(r#".getString("pk")"#), "{}", written.suite);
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

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.test("submitsEssay").contains(r#".with("wordLimit""#));
    assert!(!written.test("getsEssay").contains(r#".with("wordLimit""#));
}

#[test]
fn a_flag_of_the_set_up_is_sent_only_by_the_tests_that_need_it() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        ("POST", _) if !call.body["name"].is_string() => bad(),
        ("POST", path) if path.len() == 1 => store(things, call, "id"),
        (method, path) => match (find(things, "id", path[1]), path.get(3)) {
            (None, _) => missing(),
            (Some(garden), _) if path.len() == 2 => (200, garden),
            (Some(garden), _) if garden["withSoil"] != true => missing(),
            _ if method == "POST" => store(things, call, "id"),
            (_, plant) => find(things, "id", plant.unwrap()).map_or(missing(), |plant| (200, plant)),
        },
    });
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /gardens": {"in": {"name!": "", "isWalled": true, "withSoil": true}, "201": thing},
        "GET /gardens/{id}": {"200": thing},
        "POST /gardens/{id}/plants": {"in": {"name!": ""}, "201": thing},
        "GET /gardens/{id}/plants/{plantId}": {"200": thing},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    let flags =
        |test| ["isWalled", "withSoil"].map(|flag| written.test(test).contains(&format!(".with(\"{flag}\", true)")));
    assert_eq!(["getsGarden", "createsPlant", "getsPlant"].map(flags), [[false, false], [false, true], [false, true]]);
}

#[test]
fn a_thing_that_no_call_makes_may_come_with_its_parent() {
    let mock = Mock::start(Vec::new(), |ships, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(ships, call, "id"),
        ("POST", _) => bad(),
        (_, path) => {
            let ship = find(ships, "id", path[1]).unwrap_or_default();
            let mast = ship["firstMast"].as_str().map(|name| json!({"id": 7000, "name": name}));
            match path.get(3) {
                None => (200, Vec::from_iter(mast).into()),
                Some(id) => mast.filter(|_| *id == "7000").map_or(missing(), |mast| (200, mast)),
            }
        }
    });
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /ships": {"in": {"name!": "", "firstMast": ""}, "201": thing},
        "GET /ships/{id}/masts": {"200": [thing]},
        "GET /ships/{id}/masts/{mastId}": {"200": thing},
    });

    assert!(write(&spec(&operations), mock.api()).test("getsMast").contains("firstMast"));
}

#[test]
fn a_thing_may_be_made_below_a_verb_and_give_its_id_only_when_a_flag_asks() {
    let mock = Mock::start(Vec::new(), |maps, call| match call.route() {
        ("POST", _) if !call.body["title"].is_string() => bad(),
        ("POST", _) => {
            let (_, map) = store(maps, call, "map_id");
            (200, if call.query.get("wait").is_some_and(|it| it == "true") { map } else { Value::Null })
        }
        (_, path) => find(maps, "map_id", path[1]).map_or(missing(), |map| (200, map)),
    });
    let map = json!({"map_id": 1, "title": ""});
    let operations = json!({
        "POST /maps/upload": {"in": {"title!": ""}, "query": {"pretty": true, "wait": true}, "200": map},
        "GET /maps/{id}": {"200": map},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(!written.suite.contains("pretty"), "{}", written.suite);
}

#[test]
fn a_read_that_gives_404_may_lack_an_optional_parameter() {
    let mock = Mock::start(Vec::new(), |herds, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(herds, call, "id"),
        ("POST", _) => bad(),
        _ => match call.query.get("herd").and_then(|id| find(herds, "id", id)) {
            Some(_) => (200, json!({"count": 0})),
            None => (404, json!({"error": "Name a herd"})),
        },
    });
    let operations = json!({
        "POST /herds": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "GET /census": {"query": {"herd": 1}, "200": {"count": 1}},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_name_takes_the_form_of_its_example_and_is_still_unique() {
    for (example, form) in [("“farm.test.”", r"^\w+\.farm\.test\.$"), ("'LOT-17'", r"^LOT-\d+$"), ("`a/b`", r"^a/\w+$")]
    {
        let form = regex::Regex::new(form).unwrap();
        let mock = Mock::start(Vec::new(), move |lots: &mut Vec<Value>, call| match call.body["name"].as_str() {
            Some(name) if lots.iter().any(|it| it["name"] == name) => (409, json!({"error": "taken"})),
            Some(name) if form.is_match(name) => store(lots, call, "id"),
            _ => refuse("name is malformed"),
        });
        let name = json!({"type": "string", "description": format!("Its name (e.g. {example})")});

        let written = write(&spec(&json!({"POST /lots": {"in": {"name!": name}, "201": {"id": 1}}})), mock.api());

        assert_eq!(unreached(&written), [""; 0], "{example}");
    }
}

#[test]
fn a_range_of_times_moves_to_the_past_as_a_whole() {
    let mock = Mock::start(Vec::new(), |audits, call| {
        match ["from", "until"].map(|key| OffsetDateTime::parse(call.body[key].as_str()?, &Rfc3339).ok()) {
            [Some(from), Some(until)] if from < until && until < OffsetDateTime::now_utc() => store(audits, call, "id"),
            _ => refuse("That cannot be done"),
        }
    });
    let time = json!({"type": "string", "format": "date-time"});
    let operations = json!({"POST /audits": {"in": {"name!": "", "from!": time, "until!": time}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn one_operation_may_want_the_name_where_others_take_the_id_and_an_update_may_repeat_it() {
    let mock = Mock::start(Vec::new(), |bins: &mut Vec<Value>, call| {
        let with = |key: &str| bins.iter().find(|it| call.path.get(1).is_some_and(|value| it[key] == **value)).cloned();
        match call.route() {
            ("POST", _) if call.body["name"].is_string() => {
                bins.push(json!({"id": format!("b{}", bins.len()), "name": call.body["name"]}));
                (201, bins[bins.len() - 1].clone())
            }
            ("POST", _) => bad(),
            ("GET", _) => with("id").map_or(missing(), |bin| (200, bin)),
            _ => match with("name") {
                Some(bin) if bin["name"] != call.body["name"] => refuse("name differs from that of the address"),
                bin => bin.map_or(missing(), |bin| (200, bin)),
            },
        }
    });
    let bin = json!({"id": "", "name": ""});
    let operations = json!({
        "POST /bins": {"in": {"name!": ""}, "201": bin},
        "GET /bins/{id}": {"id": "", "200": bin},
        "PATCH /bins/{id}": {"id": "", "in": {"name!": ""}, "200": bin},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_thing_is_asked_for_only_under_the_parent_that_lists_it() {
    let mock = Mock::start((), |(), call| match call.route().1[..] {
        ["lines"] => (200, json!([{"slug": "north"}])),
        ["lines", "north", "stops"] => (200, json!([{"code": "n1"}])),
        _ => missing(),
    });
    let operations = json!({
        "GET /lines": {"200": [{"slug": ""}]},
        "GET /lines/{slug}/stops": {"id": "", "200": [{"code": ""}]},
        "GET /lines/{slug}/stops/{code}/board": {"id": "", "200": {"open": true}},
    });

    write(&spec(&operations), mock.api());

    let calls = mock.calls.lock().unwrap();
    let of_stop: std::collections::BTreeSet<_> = calls.iter().filter(|it| it.contains("/n1/")).collect();
    assert_eq!(Vec::from_iter(of_stop), ["GET /lines/north/stops/n1/board"]);
}

#[test]
fn a_search_does_not_make_a_new_set_up_for_each_value_that_it_tries() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        ("POST", path) if path[0] == "tours" => {
            refuse(&format!("not with {:?}", call.body.as_object().map(|it| it.keys().collect::<Vec<_>>())))
        }
        _ if call.body["name"].is_string() => store(things, call, "id"),
        _ => bad(),
    });
    let thing = json!({"in": {"name!": ""}, "201": {"id": 1, "name": ""}});
    let sent = json!({"name!": "", "aleId": 1, "bandId": 1, "coachId": 1, "driverId": 1, "venueId!": 1});
    let mut operations = json!({"POST /tours": {"in": sent, "201": {"id": 1}}});
    ["ales", "bands", "coaches", "drivers", "venues"]
        .iter()
        .for_each(|it| operations[format!("POST /{it}")] = thing.clone());

    write(&spec(&operations), mock.api());

    let count = |line: &str| mock.calls.lock().unwrap().iter().filter(|it| *it == line).count();
    let (tours, venues) = (count("POST /tours"), count("POST /venues"));
    assert!(tours > 2 * venues, "{tours} tours, {venues} venues");
}

#[test]
fn a_value_that_the_search_changed_in_vain_is_changed_back() {
    let mock = Mock::start(Vec::new(), |looms, call| match call.body["name"].as_str() {
        _ if !call.body["weft"].is_null() => store(looms, call, "id"),
        Some(name) if name.starts_with("name") => refuse("no loom of that name can be set up"),
        _ => refuse("give it a weft"),
    });
    // Only a search near the refusals sends a field that is deprecated.
    let weft = json!({"type": "integer", "deprecated": true});
    let operations = json!({"POST /looms": {"in": {"name!": "", "weft": weft}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert!(written.suite.contains(r#".with("name", unique("name"))"#), "{}", written.suite);
}

#[test]
fn a_long_refusal_is_quoted_by_its_sentences() {
    let reply = json!({"trace": "f".repeat(200), "errors": {"depth": ["The river is too shallow."]}});
    let mock = Mock::start((), move |(), _| (400, reply.clone()));

    let written = write(&spec(&json!({"POST /dams": {"in": {"name!": ""}, "201": {"id": 1}}})), mock.api());

    assert_eq!(written.unreached[0].reason, "400 depth: The river is too shallow.");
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
    assert!(written.test("cannotGetBoatWithUnknownId").contains("statusCode(404)"));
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
    assert!(test.contains("createLabel()") && !test.contains("null"), "{test}");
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

#[test]
fn the_quoted_refusal_is_not_about_a_field_that_was_added_on_a_guess() {
    let mock = Mock::start((), |(), call| match call.body["pennant"] {
        Value::Null => (404, json!({"error": "the harbour is unknown"})),
        _ => (422, json!({"error": "pennant is no good"})),
    });
    let operations = json!({"POST /moorings": {"in": {"name!": "", "pennant": 1}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert!(written.unreached[0].reason.contains("the harbour is unknown"), "{:?}", written.unreached);
}

#[test]
fn a_string_holds_the_file_or_the_json_that_its_media_type_names() {
    let mock = Mock::start(Vec::new(), |scans, call| match call.route() {
        (_, path) if path == ["layouts"] && call.body["grid"] != "{}" => bad(),
        _ => store(scans, call, "id"),
    });
    let holding = |media_type| json!({"type": "string", "contentMediaType": media_type});
    let mut spec = spec(&json!({
        "POST /layouts": {"in": {"name!": "", "grid!": holding("application/json")}, "201": {"id": 1}},
        "POST /scans": {"in": {"page!": holding("application/pdf")}, "201": {"id": 1}},
    }));
    let content = &mut spec["paths"]["/scans"]["post"]["requestBody"]["content"];
    *content = json!({"multipart/form-data": content["application/json"]});

    let written = write(&spec, Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains("PDF"), "{}", written.suite);
}

#[test]
fn a_body_that_works_at_one_address_is_tried_at_another_of_the_same_schema() {
    let mock = Mock::start(Vec::new(), |inks, call| match call.route() {
        _ if call.body["name"].is_string() && call.body["base"] == "gall" => store(inks, call, "id"),
        (_, path) if path == ["inks"] => refuse("base must be 'gall'"),
        _ => bad(),
    });
    let create = json!({"in": {"name!": "", "base!": ""}, "201": {"id": 1}});
    let mut spec = spec(&json!({"POST /inks": create, "POST /old/inks": create}));
    for path in ["/inks", "/old/inks"] {
        let own = &mut spec["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"];
        spec["components"]["schemas"]["Ink"] = std::mem::replace(own, json!({"$ref": "#/components/schemas/Ink"}));
    }

    assert_eq!(unreached(&write(&spec, mock.api())), [""; 0]);
}

#[test]
fn a_fixed_value_that_must_be_unique_is_drawn_anew_each_time() {
    let mock = Mock::start(Vec::<Value>::new(), |pagers, call| match &call.body["phone"] {
        phone if !call.body["name"].is_string() || phone.as_str().is_none_or(|it| it.parse::<u64>().is_err()) => bad(),
        phone if pagers.iter().any(|it| it["phone"] == *phone) => refuse("we have that one"),
        _ => store(pagers, call, "id"),
    });
    let operations = json!({"POST /pagers": {"in": {"name!": "", "country!": "", "phone!": ""}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(written.suite.contains(r#".with("country", "US")"#), "{}", written.suite);
}

#[test]
fn a_thing_that_came_with_the_server_keeps_its_name() {
    let mock = Mock::start(json!({"id": 7, "name": "default", "note": ""}), |preset, call| match call.route() {
        ("GET", path) if path.len() == 1 => (200, json!([preset])),
        (_, path) if path[1] != "7" => missing(),
        _ => {
            let texts = call.body.as_object().into_iter().flatten().filter(|(_, value)| value.is_string());
            texts.for_each(|(key, value)| preset[key] = value.clone());
            (200, preset.clone())
        }
    });
    let preset = json!({"id": 1, "name": "", "note": ""});
    let operations = json!({"GET /presets": {"200": [preset]}, "PATCH /presets/{id}": {"in": {"name": "", "note": ""}, "200": preset}});

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0]);
    assert_eq!(mock.state.lock().unwrap()["name"], "default");
}

#[test]
fn a_choice_that_the_server_draws_is_not_pinned_where_it_came_twice() {
    // Only a flag with the longest name is always red.
    let mock = Mock::start(Vec::new(), |flags, call| match (call.route(), call.body["name"].as_str()) {
        (("POST", _), Some(name)) if name.len() <= 40 => {
            let colour =
                if name.len() == 40 { "red" } else { ["red", "green", "blue", "white", "black"][flags.len() % 5] };
            let (status, mut flag) = store(flags, call, "id");
            flag["colour"] = colour.into();
            (status, flag)
        }
        _ => bad(),
    });
    let colour = json!({"type": "string", "enum": ["red", "green", "blue", "white", "black"]});
    let name = json!({"type": "string", "maxLength": 40});
    let operations = json!({"POST /flags": {"in": {"name!": name}, "201": {"id": 1, "name": "", "colour": colour}}});

    let written = write(&spec(&operations), mock.api());

    assert!(!written.test("createsFlagAtUpperLimits").contains("\"red\""), "{}", written.suite);
}

#[test]
fn a_password_and_its_confirmation_are_the_same_random_text() {
    for (password, confirmation) in [("password", "confirmPassword"), ("password1", "password2")] {
        let mock = Mock::start(Vec::new(), move |members, call| match call.body[password].is_string() {
            true if call.body[password] == call.body[confirmation] && call.body["username"].is_string() => {
                store(members, call, "id")
            }
            _ => bad(),
        });
        let sent = json!({"username!": "", format!("{password}!"): "", format!("{confirmation}!"): ""});

        let written = write(&spec(&json!({"POST /members": {"in": sent, "201": {"id": 1}}})), mock.api());

        assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
        assert!(written.suite.contains(r#"var confirmed = unique("Pw1!");"#), "{}", written.suite);
        for key in [password, confirmation] {
            assert!(written.suite.contains(&format!(r#"("{key}", confirmed)"#)), "{}", written.suite);
        }
    }
}

#[test]
fn each_choice_that_a_text_lists_or_a_pattern_allows_is_tried() {
    let mock = Mock::start(Vec::new(), |pots, call| match () {
        () if call.body["clay"] != "porcelain" => refuse("clay cannot be had"),
        () if call.body["kiln"] != "gas" => refuse("kiln is cold"),
        () => store(pots, call, "id"),
    });
    let clay = json!({"type": "string", "description": "One of stoneware, porcelain or terracotta."});
    let sent = json!({"name!": "", "clay!": clay, "kiln!": {"type": "string", "pattern": "^(wood|gas)$"}});

    let written = write(&spec(&json!({"POST /pots": {"in": sent, "201": {"id": 1}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_required_list_is_left_empty_where_nothing_can_be_put_into_it() {
    let mock = Mock::start(Vec::new(), |pots, call| match call.body["stamps"] == json!([]) {
        true => store(pots, call, "id"),
        false => refuse("stamps: no such object"),
    });
    let operations = json!({"POST /pots": {"in": {"name!": "", "stamps!": [""]}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_map_gets_the_entries_that_a_refusal_names() {
    let mock =
        Mock::start(Vec::new(), |sets, call| match ["tea_pot", "cup"].map(|it| call.body["pieces"][it].is_i64()) {
            [true, true] => store(sets, call, "id"),
            _ => refuse("a set needs a tea pot and a cup"),
        });
    let names = json!({"enum": ["jug", "cup", "saucer", "tea_pot"]});
    let pieces = json!({"type": "object", "propertyNames": names, "additionalProperties": {"type": "integer"}});
    let operations = json!({"POST /sets": {"in": {"name!": "", "pieces!": pieces}, "201": {"id": 1}}});

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn the_address_in_an_example_is_not_given_to_the_server_first() {
    let mock = Mock::start(Vec::new(), |hooks, call| store(hooks, call, "id"));
    let sent = json!({"name!": "", "endpoint!": {"type": "string", "example": "https://shop.test/hook"}});

    write(&spec(&json!({"POST /hooks": {"in": sent, "201": {"id": 1}}})), mock.api());

    let hooks = mock.state.lock().unwrap();
    assert!(!hooks.is_empty() && hooks.iter().all(|it| it["endpoint"] != "https://shop.test/hook"), "{hooks:?}");
}

#[test]
fn a_503_that_stays_is_waited_for_once() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("GET", _) => (200, json!({"ok": true})),
        _ => (503, json!({"error": "the queue is switched off"})),
    });
    let operations =
        json!({"GET /health": {"200": {"ok": true}}, "POST /jobs": {"in": {"name!": "", "size": 1}, "201": {"id": 1}}});

    let written = write(&spec(&operations), mock.api());

    let sent = mock.calls.lock().unwrap().iter().filter(|call| *call == "POST /jobs").count();
    assert_eq!(unreached(&written), ["POST /jobs"]);
    assert!((7..12).contains(&sent), "six for the first request, and one for each other: {sent}");
}

#[test]
fn a_create_whose_body_the_spec_leaves_open_takes_the_fields_of_the_update() {
    let mock = Mock::start(Vec::new(), |kilns, call| match call.route() {
        ("POST", _) if call.body["title"].is_string() => store(kilns, call, "id"),
        ("POST", _) => bad(),
        (_, path) => find(kilns, "id", path[1]).map_or(missing(), |_| (204, Value::Null)),
    });
    let operations = json!({
        "POST /kilns": {"in": {"type": "string", "format": "binary"}, "201": {"id": 1}},
        "PUT /kilns/{id}": {"in": {"title": ""}, "204": null},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_document_is_checked_by_its_outermost_fields() {
    let word = |number: u32| number.to_string().bytes().map(|digit| char::from(digit + b'a' - b'0')).collect();
    let parts: serde_json::Map<_, _> = (0..2000).map(|number| (word(number), json!({"inner": 1}))).collect();
    let mock = Mock::start(parts, |parts, _| (200, json!({"title": "Manual", "parts": parts})));

    let written = write(&spec(&json!({"GET /manual": {"200": {"type": "object"}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.suite.contains("parts") && !written.suite.contains("inner"), "{}", written.suite);
}

#[test]
fn an_upload_whose_part_has_no_name_in_the_spec_is_sent_as_file() {
    let mock = Mock::start(Vec::new(), |scans, call| store(scans, call, "id"));
    let mut spec = spec(&json!({"POST /scans": {"in": {"type": "string", "format": "binary"}, "201": {"id": 1}}}));
    let content = &mut spec["paths"]["/scans"]["post"]["requestBody"]["content"];
    *content = json!({"multipart/form-data": content["application/json"]});

    let written = write(&spec, Api { disposable: true, ..mock.api() });

    assert!(written.suite.contains(r#""file", SampleFile."#), "{}", written.suite);
}

#[test]
fn a_create_without_a_body_in_the_spec_gets_the_fields_that_its_read_shows() {
    let mock = Mock::start(Vec::new(), |tips, call| match call.route() {
        ("POST", _) if !call.body["views"].is_null() => refuse("views is not permitted"),
        ("POST", _) if call.body["content"].is_string() && call.body["cost"].is_number() => store(tips, call, "id"),
        ("POST", _) => (500, json!({"error": "it failed"})),
        (_, path) => find(tips, "id", path[1]).map_or_else(missing, |tip| (200, tip)),
    });
    let tip = json!({"id": 1, "content": "", "cost": 1, "views!": 1});

    let written = write(&spec(&json!({"POST /tips": {"201": tip}, "GET /tips/{id}": {"200": tip}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_field_that_a_refusal_spells_in_capitals_is_not_sent_twice() {
    let mock = Mock::start(Vec::new(), |keys, call| {
        keys.extend(call.body.as_object().into_iter().flat_map(|it| it.keys().cloned()));
        refuse("No SKUs given")
    });

    write(&spec(&json!({"POST /batches": {"in": {"skus": [""]}, "201": {"id": 1}}})), mock.api());

    let keys = mock.state.lock().unwrap();
    assert!(!keys.is_empty() && keys.iter().all(|key| key == "skus"), "{keys:?}");
}

#[test]
fn a_kind_of_value_that_only_the_refusal_names_is_tried_in_each_spelling() {
    let mock = Mock::start(Vec::new(), |bins, call| match call.body["keep"].as_str() {
        Some("3600s") => store(bins, call, "id"),
        _ => refuse(&format!("invalid Duration value {}", call.body["keep"])),
    });

    let written =
        write(&spec(&json!({"POST /bins": {"in": {"name!": "", "keep!": ""}, "201": {"id": 1}}})), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn all_that_waits_for_one_unknown_parent_is_told_as_one_failure_with_one_value() {
    let mock = Mock::start((), |(), _| missing());
    let operations = json!({
        "POST /v1/{tenant}/boats": {"id": "", "in": {"name!": ""}, "201": {"id": 1}},
        "GET /v1/{tenant}/boats/{id}": {"id": "", "200": {"id": 1}},
        "GET /v1/{tenant}": {"id": "", "200": {"name": ""}},
        "GET /v1/{tenant}/usage": {"id": "", "200": {"count": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    let (roots, waiting): (Vec<_>, Vec<_>) = written.unreached.iter().partition(|it| it.needs.is_none());
    assert!(roots.len() == 1 && roots[0].remedy.ends_with("values: {tenant: …}"), "{roots:?}");
    assert_eq!(waiting.iter().map(|it| it.needs.as_deref()).collect::<Vec<_>>(), [Some("GET /v1/{tenant}"); 3]);
}

#[test]
fn a_missing_field_goes_into_a_body_that_the_spec_lacks_once_the_query_does_not_help() {
    let mock = Mock::start(Vec::new(), |memos, call| match call.body["topic"].is_string() {
        true => store(memos, call, "id"),
        false => (400, json!({"errors": [{"loc": ["topic"], "msg": "Field required"}]})),
    });

    let written = write(&spec(&json!({"POST /memos": {"201": null}})), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}
