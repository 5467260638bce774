//! Ids whose names do not say which call makes them.

use antigen_api_client::Api;
use serde_json::{Value, json};

use crate::support::{Mock, bad, find, missing, refuse, spec, store, unreached, write};

#[test]
fn a_maker_is_known_by_its_title_where_its_path_names_nothing() {
    let mock = Mock::start(Vec::new(), |divers, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(divers, call, "id"),
        ("POST", _) => bad(),
        (_, path) => find(divers, "id", path[1]).map_or(missing(), |diver| (200, diver)),
    });
    let diver = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /desk/add": {"in": {"name!": ""}, "200": diver, "summary": "Add a diver"},
        "GET /divers/{id}": {"200": diver},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_maker_may_end_in_any_verb_and_an_id_may_follow_an_adjective() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(things, call, "id"),
        ("POST", _) => bad(),
        (_, path) => find(things, "id", path[path.len() - 1]).map_or(missing(), |thing| (200, thing)),
    });
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /boards": {"in": {"name!": ""}, "201": thing},
        "GET /boards/{id}": {"200": thing},
        "GET /boards/public/{id}": {"200": thing},
        "POST /boards/{id}/memos/pin": {"in": {"name!": ""}, "200": thing},
        "GET /boards/{id}/memos/{memoId}": {"200": thing},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_bare_id_or_list_of_ids_names_what_the_path_speaks_of() {
    let mock = Mock::start(Vec::new(), |kegs, call| {
        let id = [&call.body["id"], &call.body["ids"][0], &call.body[0]].into_iter().find(|id| id.is_number());
        match (call.route(), id) {
            (("POST", path), _) if path.len() == 1 && call.body["name"].is_string() => store(kegs, call, "id"),
            (("GET", path), _) => find(kegs, "id", path[1]).map_or(missing(), |keg| (200, keg)),
            (_, Some(id)) => find(kegs, "id", &id.to_string()).map_or(missing(), |keg| (200, keg)),
            _ => bad(),
        }
    });
    let keg = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /kegs": {"in": {"name!": ""}, "201": keg},
        "GET /kegs/{id}": {"200": keg},
        "POST /kegs/tap": {"in": {"id!": 1}, "200": keg},
        "POST /kegs/chill": {"in": {"ids!": [1]}, "200": keg},
        "POST /kegs/rinse": {"in": [1], "200": keg},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0]);
}

#[test]
fn a_thing_gets_the_parent_of_the_thing_that_it_refers_to() {
    let mock = Mock::start(Vec::new(), |things, call| {
        let known = |id: &Value| find(things, "id", &id.to_string());
        match call.route() {
            ("GET", path) => find(things, "id", path[1]).map_or(missing(), |thing| (200, thing)),
            _ if !call.body["name"].is_string() => bad(),
            (_, path) if path == ["fields"] && known(&call.body["farmId"]).is_none_or(|it| it["isLeased"] != true) => {
                refuse("farmId is not leased")
            }
            (_, path)
                if path == ["crops"]
                    && known(&call.body["fieldId"]).is_none_or(|it| it["farmId"] != call.body["farmId"]) =>
            {
                refuse("that is on another estate")
            }
            (_, path) => {
                let (status, thing) = store(things, call, "id");
                things.last_mut().unwrap()["isLeased"] = (path[0] == "leased").into();
                (status, thing)
            }
        }
    });
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /farms": {"in": {"name!": ""}, "201": thing},
        "POST /leased/farms": {"in": {"name!": ""}, "201": thing},
        "POST /fields": {"in": {"name!": "", "farmId!": 1}, "201": thing},
        "POST /crops": {"in": {"name!": "", "farmId!": 1, "fieldId!": 1}, "201": thing},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn an_id_of_another_kind_is_not_used_where_it_would_work_by_chance() {
    let mock = Mock::start(Vec::new(), |groups, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(groups, call, "id"),
        ("POST", _) => bad(),
        (_, path) if path == ["tide-groups"] => (200, json!([{"id": 7, "depth": 3}])),
        (_, path) if path[0] == "tide-groups" => (200, json!({"id": path[1].parse::<u64>().ok(), "depth": 3})),
        (_, path) => find(groups, "id", path[1]).map_or(missing(), |group| (200, group)),
    });
    let (group, tides) = (json!({"id": 1, "name": ""}), json!({"id": 1, "depth": 1}));
    let operations = json!({
        "POST /groups": {"in": {"name!": ""}, "201": group},
        "GET /groups/{id}": {"200": group},
        "GET /tide-groups": {"200": [tides]},
        "GET /tide-groups/{tideGroupId}": {"200": tides},
    });

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("getsTideGroup").contains("tideGroups.jsonPath()"), "{}", written.test("getsTideGroup"));
}

#[test]
fn a_thing_that_gets_the_id_of_a_vanished_one_is_known_by_its_own_name() {
    let mock = Mock::start(Value::Null, |only, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["slug"].is_string() => {
            *only = json!({"id": 1, "slug": call.body["slug"]});
            (201, only.clone())
        }
        ("POST", path) if path.len() == 1 => bad(),
        (_, path) if only["slug"] == path[1] => (200, only.clone()),
        _ => missing(),
    });
    let poster = json!({"id": 1, "slug": ""});
    let operations = json!({
        "POST /posters": {"in": {"slug!": ""}, "201": poster},
        "POST /posters/{slug}/print": {"id": "", "200": poster},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn a_thing_that_an_own_one_only_refers_to_is_not_used_up() {
    let mock = Mock::start(Vec::new(), |sleds, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => {
            let (status, mut sled) = store(sleds, call, "id");
            sled["dogs"] = json!([{"id": 7}]);
            (status, sled)
        }
        ("DELETE", path) if path[1] == "7" => (204, Value::Null),
        _ => bad(),
    });
    let operations = json!({
        "POST /sleds": {"in": {"name!": ""}, "201": {"id": 1, "name": "", "dogs": [{"id": 1}]}},
        "DELETE /dogs/{dogId}": {"204": null},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), ["DELETE /dogs/{dogId}"]);
    assert!(!mock.was_called("DELETE /dogs/7"));
}

#[test]
fn a_parents_id_is_not_taken_for_that_of_its_part() {
    let mock = Mock::start(Vec::new(), |operas, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() => store(operas, call, "id"),
        ("GET", path) if path[1] == path[3] => find(operas, "id", path[1]).map_or(missing(), |opera| (200, opera)),
        _ => missing(),
    });
    let thing = json!({"id": 1, "name": ""});
    let id = json!({"type": "integer", "description": "An opera, or its act"});
    let operations = json!({
        "POST /operas": {"in": {"name!": ""}, "201": thing},
        "GET /operas/{operaId}/acts/{actId}": {"id": id, "200": thing},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), ["GET /operas/{operaId}/acts/{actId}"]);
}

#[test]
fn a_field_that_is_shown_with_a_whole_other_record_is_not_compared() {
    let mock = Mock::start(Vec::<Value>::new(), |canoes, call| match call.route() {
        ("POST", _) if call.body["name"].is_string() && call.body["berth"].is_string() => {
            let (status, mut canoe) = store(canoes, call, "id");
            canoe["berth"] = json!({"label": call.body["berth"], "lake": {"id": 5, "depth": 9}});
            canoes.last_mut().unwrap().clone_from(&canoe);
            (status, canoe)
        }
        ("POST", _) => bad(),
        (method, path) => match canoes.iter_mut().find(|it| it["id"].as_u64() == path[1].parse().ok()) {
            Some(canoe) if method == "PATCH" && call.body["name"].is_string() => {
                canoe["name"] = call.body["name"].clone();
                (200, canoe.clone())
            }
            Some(canoe) => (200, canoe.clone()),
            None => missing(),
        },
    });
    let canoe = json!({"id": 1, "name": "", "berth": {"label": "", "lake": {"id": 1, "depth": 1}}});
    let operations = json!({
        "POST /canoes": {"in": {"name!": "", "berth!": ""}, "201": canoe},
        "GET /canoes/{id}": {"200": canoe},
        "PATCH /canoes/{id}": {"in": {"name": ""}, "200": canoe},
    });

    let written = write(&spec(&operations), mock.api());

    assert!(
        written.test("updatingOneCanoeKeepsTheOthers").matches("before.path(").eq(["before.path("]),
        "{}",
        written.suite
    );
}

#[test]
fn an_operation_that_takes_any_id_does_not_mislead_the_others() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("GET", path) if path.len() == 1 => (200, json!({"total": 1, "rows": [{"id": "north", "title": "North"}]})),
        ("POST", _) => (202, Value::Null),
        (_, path) if path[1] != "north" => missing(),
        (_, path) if path.len() == 2 => (200, json!({"id": "north", "title": "North"})),
        _ => (200, json!({"degrees": 4})),
    });
    let site = json!({"id": "", "title": ""});
    let operations = json!({
        "POST /sites/{siteId}/ping": {"id": "", "202": null},
        "GET /sites/{siteId}/weather": {"id": "", "200": {"degrees": 1}},
        "GET /sites/{siteId}": {"id": "", "200": site},
        "GET /sites": {"200": {"total": 1, "rows": [site]}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(mock.was_called("POST /sites/north/ping"), "{:?}", mock.calls);
}

#[test]
fn a_thing_may_be_referred_to_by_its_address() {
    let mock = Mock::start(Vec::new(), |things, call| match call.path[0].as_str() {
        "shelves" => {
            let (status, mut shelf) = store(things, call, "id");
            shelf["url"] = format!("http://store.test/shelves/{}", shelf["id"]).into();
            (status, shelf)
        }
        _ if call.body["shelf"].as_str().is_some_and(|it| it.contains("/shelves/")) => store(things, call, "id"),
        _ => refuse("shelf: invalid hyperlink"),
    });
    let address = json!({"type": "string", "format": "uri"});
    let operations = json!({
        "POST /shelves": {"in": {"name!": ""}, "201": {"id": 1, "url": address}},
        "POST /jars": {"in": {"name!": "", "shelf!": address}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_call_by_verb_takes_the_name_that_the_call_beside_it_was_given() {
    let mock = Mock::start(Vec::new(), |notes, call| match call.path[1].as_str() {
        "upsert" if call.body["name"].is_string() => (200, store(notes, call, "id").1),
        _ => {
            notes.iter().find(|it| it["name"] == call.body["name"]).map_or(refuse("not found"), |it| (200, it.clone()))
        }
    });
    let operation = json!({"in": {"name!": ""}, "200": {"id": 1, "name": ""}});
    let operations = json!({"POST /notes/get": operation, "POST /notes/upsert": operation});

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_path_may_name_a_member_of_what_its_parent_shows() {
    let mock = Mock::start((), |(), call| match call.route() {
        (_, path) if path.len() == 1 => (200, json!({"reds": [1], "greens": [2], "blues": [3]})),
        (_, path) if path[1] == "reds" => (200, json!([1])),
        _ => missing(),
    });
    let operations =
        |shown| spec(&json!({"GET /palette": {"200": shown}, "GET /palette/{hue}": {"id": "", "200": [1]}}));
    let (declared, open) = (operations(json!({"reds": [1], "greens": [1], "blues": [1]})), operations(json!({})));

    assert_eq!(unreached(&write(&declared, mock.api())), [""; 0]);
    assert_eq!(unreached(&write(&open, Api { disposable: true, ..mock.api() })), [""; 0]);
    assert_eq!(unreached(&write(&open, mock.api())), ["GET /palette/{hue}"]);
}

#[test]
fn an_update_keeps_the_parent_that_the_server_has_assigned() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        (_, _) if call.method != "GET" && !call.body["name"].is_string() => bad(),
        ("POST", _) => {
            let (status, mut thing) = store(things, call, "id");
            thing["wardId"] = 7.into();
            (status, thing)
        }
        ("PUT", _) if call.body["wardId"] != 7 => missing(),
        (_, path) => find(things, "id", path[1]).map_or(missing(), |thing| (200, thing)),
    });
    let thing = json!({"id": 1, "name": ""});
    let operations = json!({
        "POST /wards": {"in": {"name!": ""}, "201": thing},
        "POST /beds": {"in": {"name!": ""}, "201": {"id": 1, "name": "", "wardId": 1}},
        "PUT /beds/{id}": {"in": {"name!": "", "wardId!": 1}, "200": thing},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert!(written.suite.contains(r#""wardId", bed.path("wardId")"#), "{}", written.suite);
}

#[test]
fn a_slug_that_nothing_explains_is_that_of_another_path() {
    let mock = Mock::start(Vec::new(), |dishes, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["slug"].is_string() => {
            dishes.push(call.body["slug"].clone());
            (201, call.body.clone())
        }
        (_, path) if dishes.iter().any(|slug| slug == path[path.len() - 1]) => (200, json!({"slug": path[1]})),
        _ => missing(),
    });
    let dish = json!({"slug!": ""});
    let operations = json!({
        "POST /dishes": {"in": dish, "201": dish},
        "GET /dishes/{slug}": {"id": "", "200": dish},
        "GET /ratings/{slug}": {"id": "", "200": dish},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

/// Poems are by poets, whom they call `author`. Each kind has numbers of its own.
fn poems(first_poet: u64) -> (Mock<Vec<u64>>, Value) {
    let next = std::sync::atomic::AtomicU64::new(0);
    let mock = Mock::start(Vec::new(), move |poets, call| {
        let count = next.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        match call.route() {
            ("POST", path) if path == ["poets"] => {
                poets.push(first_poet + poets.len() as u64);
                (201, json!({"id": poets.last(), "name": call.body["name"]}))
            }
            ("POST", path) if path == ["inks"] => (201, json!({"id": 5000 + count, "name": call.body["name"]})),
            ("POST", _) if poets.iter().any(|id| *id > 0 && call.body["author"] == *id) => {
                (201, json!({"id": 9000 + count, "title": call.body["title"]}))
            }
            ("POST", _) => (400, json!({"author": ["This object does not exist."]})),
            (_, path) => match poets.iter_mut().find(|id| path[1].parse() == Ok(**id)) {
                Some(id) => {
                    *id = 0;
                    (204, Value::Null)
                }
                None => missing(),
            },
        }
    });
    let operations = json!({
        "POST /inks": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /poets": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /poems": {"in": {"title!": "", "author!": 1}, "201": {"id": 1, "title": ""}},
        "DELETE /poets/{id}": {"204": null},
    });
    (mock, spec(&operations))
}

#[test]
fn a_reference_that_is_named_after_its_role_is_tried_with_each_kind_of_thing() {
    // With the first poet at 1, a guess works for as long as that poet is there.
    for first_poet in [700, 1] {
        let (mock, spec) = poems(first_poet);

        let written = write(&spec, Api { disposable: true, ..mock.api() });

        assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
        assert!(written.suite.contains(r#".with("author", poet.path("id"))"#), "{}", written.suite);
    }
}

#[test]
fn the_parameter_of_a_things_address_says_what_its_code_is_that_of() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("GET", path) if path == ["regions"] => (200, json!([{"code": "north"}])),
        ("POST", _) if call.body["code"] == "north" => (201, call.body.clone()),
        ("GET", path) if path[1] == "north" => (200, json!({"code": "north"})),
        _ => missing(),
    });
    let operations = json!({
        "GET /regions": {"200": [{"code": ""}]},
        "POST /offices": {"in": {"code!": ""}, "201": {"code": ""}},
        "GET /offices/{regionCode}": {"id": "", "200": {"code": ""}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_thing_that_no_call_makes_is_replaced_under_the_id_that_a_list_shows() {
    let mock = Mock::start((), |(), call| match call.route() {
        ("GET", path) if path == ["scans"] => (200, json!({"count": 1, "results": [{"id": 7, "title": "old"}]})),
        ("GET", path) if path[1] == "7" => (200, json!({"id": 7, "title": "old"})),
        ("PUT", path) if path[1] == "7" => (200, json!({"id": 7, "title": call.body["title"]})),
        _ => missing(),
    });
    let scan = json!({"id": 1, "title": ""});
    let operations = json!({
        "GET /scans": {"200": {"count": 1, "results": [scan]}},
        "GET /scans/{id}": {"200": scan},
        "PUT /scans/{id}": {"in": {"title!": ""}, "200": scan},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?} {:?}", written.unreached, mock.calls.lock().unwrap());
}

/// A collection of notes. `made` gives the reply for a new one from its id and its body, and `create` is the method.
fn notes(create: &'static str, made: fn(&str, &Value) -> Value) -> Mock<Vec<(String, Value)>> {
    Mock::start(Vec::new(), move |notes, call| {
        let (method, path) = call.route();
        let position = notes.iter().position(|(id, _)| path.get(1) == Some(&id.as_str()));
        match (method, position) {
            _ if path.len() == 1 && method == create && call.body["title"].is_string() => {
                let id =
                    call.body["serialId"].as_str().map_or_else(|| format!("n{}", fastrand::u32(..)), str::to_owned);
                notes.push((id.clone(), made(&id, &call.body)));
                (201, made(&id, &call.body))
            }
            _ if path.len() == 1 => bad(),
            ("GET", Some(at)) => (200, notes[at].1.clone()),
            ("POST", Some(at)) => {
                notes[at].1["title"] = call.body["title"].clone();
                (200, notes[at].1.clone())
            }
            ("DELETE", Some(at)) => (200, notes.remove(at).1),
            _ => missing(),
        }
    })
}

#[test]
fn an_id_may_be_the_end_of_a_things_name() {
    let mock = notes("POST", |id, sent| json!({"name": format!("notes/{id}"), "title": sent["title"]}));
    let note = json!({"name": "", "title": ""});
    let operations = json!({
        "POST /notes": {"in": {"title!": ""}, "201": note},
        "GET /notes/{note}": {"id": "", "200": note},
        "DELETE /notes/{note}": {"id": "", "200": note},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(
        written.test("getsNote").contains(r#"lastSegment(note.jsonPath().getString("name"))"#),
        "{}",
        written.suite
    );
    assert_eq!(mock.state.lock().unwrap().len(), 0);
}

#[test]
fn an_id_that_the_caller_chooses_may_have_a_name_of_its_own() {
    let mock = notes("POST", |_, sent| sent.clone());
    let note = json!({"name!": "", "title!": "", "serialId!": ""});
    let operations = json!({"POST /notes": {"in": note, "201": note}, "GET /notes/{noteId}": {"id": "", "200": note}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn an_api_may_create_with_a_put_and_update_with_a_post() {
    let mock = notes("PUT", |id, sent| json!({"id": id, "title": sent["title"]}));
    let note = json!({"id": "", "title": ""});
    let operations = json!({
        "PUT /notes": {"summary": "Create a note", "in": {"title!": ""}, "201": note},
        "GET /notes/{id}": {"id": "", "200": note},
        "POST /notes/{id}": {"summary": "Update a note", "id": "", "in": {"title!": ""}, "200": note},
        "DELETE /notes/{id}": {"id": "", "200": note},
        "PUT /rules": {"summary": "Store the rules", "in": {"title!": ""}, "201": note},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), ["PUT /rules"], "{:?}", written.unreached);
    assert!(!mock.was_called("PUT /rules"));
    assert!(written.test("updatesNote").contains(".get("), "{}", written.suite);
    assert_eq!(mock.state.lock().unwrap().len(), 0);
}

#[test]
fn what_is_below_a_user_may_be_open_to_the_caller_alone() {
    let mock = Mock::start(Vec::new(), |users, call| match call.route() {
        ("POST", _) => store(users, call, "id"),
        (_, path) if path == ["me"] => (200, json!({"id": 7})),
        (_, path) if path.len() == 2 => find(users, "id", path[1]).map_or_else(missing, |user| (200, user)),
        (_, path) if path[1] == "7" => (200, json!({"theme": "dark"})),
        _ => (403, json!({"error": "denied"})),
    });
    let operations = json!({
        "GET /me": {"200": {"id": 1}},
        "POST /users": {"in": {"name!": ""}, "201": {"id": 1}},
        "GET /users/{userId}": {"200": {"id": 1}},
        "GET /users/{userId}/settings": {"200": {"theme": ""}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_create_below_a_thing_may_add_one_that_is_there_and_a_path_may_name_its_kind() {
    let mock = Mock::start(Vec::new(), |things, call| {
        let is_made = |id: &str, kind: &str| find(things, "id", id).is_some_and(|it| it[kind].is_string());
        match call.route() {
            (_, path) if path.len() == 1 => store(things, call, "id"),
            ("POST", _) if is_made(&call.body["crew_id"].to_string(), "motto") => (201, call.body.clone()),
            ("GET", path) if path[1] == "ship" && is_made(path[2], "hull") => (200, json!({"likes": 0})),
            _ => missing(),
        }
    });
    let kind =
        json!({"name": "kind", "in": "path", "schema": {"type": "string", "enum": ["KIND_UNSPECIFIED", "ship"]}});
    let operations = json!({
        "POST /crews": {"in": {"motto!": ""}, "201": {"id": 1}},
        "POST /ships": {"in": {"hull!": ""}, "201": {"id": 1}},
        "POST /ships/{id}/crews": {"in": {"crew_id": 1}, "201": {"crew_id": 1}},
        "GET /likes/{kind}/{id}": {"parameters": [kind], "200": {"likes": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn the_key_that_wraps_most_replies_is_looked_through_whatever_its_name() {
    let mock = Mock::start(Vec::new(), |things, call| {
        let (status, content) = match call.route() {
            ("POST", _) => store(things, call, "tid"),
            ("PUT", _) if !call.body["title"].is_string() => bad(),
            (_, path) if path.len() == 1 => (200, json!({path[0]: 1})),
            (_, path) => find(things, "tid", path[1]).map_or_else(missing, |thing| (200, thing)),
        };
        (status, json!({"state": {"note": "done"}, "parcel": content}))
    });
    let wrapped = |content: Value| json!({"state": {"note": ""}, "parcel": content});
    let topic = wrapped(json!({"tid": 1, "title": ""}));
    let mut operations = json!({
        "POST /topics": {"in": {"title!": ""}, "201": topic},
        "GET /topics/{tid}": {"200": topic},
        "PUT /topics/{tid}": {"200": topic},
    });
    for name in ["load", "uptime", "build"] {
        operations[format!("GET /{name}")] = json!({"200": wrapped(json!({name: 1}))});
    }

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_401_for_another_users_address_does_not_end_the_search() {
    let mock = Mock::start(Vec::new(), |users, call| match call.route() {
        ("POST", _) => store(users, call, "id"),
        (_, path) if path == ["me"] || path[1] == "7" => (200, json!({"id": 7})),
        _ => (401, json!({"error": "not yours"})),
    });
    let security = json!([{"token": []}]);
    let operations = json!({
        "GET /me": {"200": {"id": 1}, "security": security},
        "POST /users": {"in": {"name!": ""}, "201": {"id": 1}, "security": security},
        "GET /users/{userId}": {"200": {"id": 1}, "security": security},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

/// A van needs the id of a depot in a field that is named neither id nor name. `refusal` is the answer to any other.
fn explore_vans(refusal: u16) -> Vec<String> {
    let mock = Mock::start(Vec::new(), move |things, call| {
        let has_depot = things.iter().any(|it: &Value| it["id"] == call.body["home"]);
        if call.path == ["vans"] && !has_depot {
            return (refusal, json!({"error": format!("no depot {}", call.body["home"])}));
        }
        things.push(json!({"id": format!("k{}", things.len()), "name": call.body["name"]}));
        (201, things[things.len() - 1].clone())
    });
    let made = json!({"id": "", "name": ""});
    let operations = json!({
        "POST /depots": {"in": {"name!": ""}, "201": made},
        "POST /vans": {"in": {"name!": "", "home!": ""}, "201": made},
    });
    unreached(&write(&spec(&operations), mock.api())).into_iter().map(str::to_owned).collect()
}

#[test]
fn a_thing_that_a_refusal_speaks_of_is_tried_by_its_id_as_well_as_its_name() {
    assert_eq!(explore_vans(400), [""; 0]);
}

#[test]
fn a_401_may_be_about_a_thing_in_the_body() {
    assert_eq!(explore_vans(401), [""; 0]);
}

#[test]
fn a_listed_thing_may_have_its_name_in_a_section_of_its_own() {
    let mock = Mock::start((), |(), call| match call.route() {
        (_, path) if path.len() == 1 => (200, json!({"realms": [{"realmInfo": {"name": "first"}, "size": 1}]})),
        (_, path) if path[1] == "first" => (200, json!({"count": 0})),
        _ => missing(),
    });
    let operations = json!({
        "GET /realms": {"200": {"realms": [{"realmInfo": {"name": ""}, "size": 1}]}},
        "GET /realms/{realm}/usage": {"id": "", "200": {"count": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_parent_that_is_there_serves_where_a_new_one_is_not_yet_known() {
    let mock = Mock::start(Vec::new(), |things, call| match call.route() {
        ("POST", path) if path.len() == 1 => (201, call.body.clone()),
        (_, path) if path.len() == 1 => (200, json!([{"name": "first"}])),
        (_, path) if path.len() == 2 => (200, json!({"name": path[1]})),
        (_, path) if path[1] != "first" => (404, json!({"error": format!("realm {} is not found", path[1])})),
        _ => store(things, call, "id"),
    });
    let operations = json!({
        "GET /realms": {"200": [{"name": ""}]},
        "POST /realms": {"in": {"name!": ""}, "201": {"name": ""}},
        "GET /realms/{realm}": {"id": "", "200": {"name": ""}},
        "POST /realms/{realm}/jobs": {"id": "", "in": {"name!": ""}, "201": {"id": 1, "name": ""}},
    });

    write(&spec(&operations), mock.api());
    assert!(!mock.was_called("POST /realms/first/jobs"), "it is somebody else's");

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });
    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn two_fields_that_must_belong_together_come_from_one_listed_thing() {
    let mock = Mock::start(Vec::new(), |devices, call| match call.route() {
        ("GET", _) => (200, json!([{"name": "laser", "about": {"type": "printer"}}])),
        _ if call.body["driver"] == "laser" && call.body["type"] == "printer" => store(devices, call, "id"),
        _ => (
            404,
            json!({"error": format!("no driver with name {} and type {}", call.body["driver"], call.body["type"])}),
        ),
    });
    let kind = json!({"type": "string", "enum": ["camera", "disk", "keyboard", "mouse", "printer"]});
    let operations = json!({
        "GET /drivers": {"200": [{"name": "", "about": {"type!": kind}}]},
        "POST /devices": {"in": {"name!": "", "type!": kind, "driver!": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_thing_may_be_found_only_by_its_name_after_that_of_its_parent() {
    let mock = Mock::start(Vec::new(), |disks, call| match call.route() {
        ("POST", _) => {
            let name = call.body["name"].as_str().unwrap_or_default();
            disks.push(json!({"name": name, "fullName": format!("main.{name}")}));
            (201, disks[disks.len() - 1].clone())
        }
        (_, path) => disks.iter().find(|it| it["fullName"] == path[1]).map_or_else(bad, |disk| (200, disk.clone())),
    });
    let disk = json!({"name": "", "fullName": ""});
    let operations =
        json!({"POST /disks": {"in": {"name!": ""}, "201": disk}, "GET /disks/{name}": {"id": "", "200": disk}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_thing_that_only_an_action_makes_is_known_by_that_actions_title() {
    let mock = Mock::start(Vec::new(), |letters, call| match call.route() {
        ("POST", _) => (200, json!({"id": store(letters, call, "id").1["id"]})),
        (_, path) => find(letters, "id", path[1]).map_or_else(missing, |letter| (200, letter)),
    });
    let operations = json!({
        "POST /dispatch": {"summary": "Send a letter", "in": {"text!": ""}, "200": {"id": 1}},
        "GET /letter/{id}": {"200": {"id": 1, "text": ""}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_thing_is_linked_to_a_second_one_of_its_kind() {
    let mock = Mock::start(Vec::new(), |pages, call| {
        let other = call.body["page_to"]["id"].to_string();
        match call.route() {
            (_, path) if path.len() == 1 => store(pages, call, "id"),
            (_, path) if path[1] == other => (409, json!({"error": "a page cannot lead to itself"})),
            _ if find(pages, "id", &other).is_some() || other == "2" => (201, json!({"id": 7})),
            _ => refuse("page_to.id: there is no such page"),
        }
    });
    let operations = json!({
        "POST /pages": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /pages/{id}/pages": {"in": {"page_to!": {"id!": 1}}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(!written.suite.contains(r#".with("id", 2)"#), "{}", written.suite);
}

#[test]
fn a_thing_with_no_usual_id_is_known_by_the_value_that_it_was_made_with() {
    let mock = Mock::start(Vec::new(), |molds: &mut Vec<Value>, call| match call.route() {
        ("POST", _) if !call.body["handle"].is_string() => bad(),
        ("POST", _) => {
            molds.push(call.body.clone());
            (200, call.body.clone())
        }
        (method, path) => match molds.iter().position(|it| it["handle"] == path[1]) {
            Some(at) if method == "DELETE" => (200, molds.remove(at)),
            Some(at) => (200, molds[at].clone()),
            None => missing(),
        },
    });
    let mold = json!({"handle!": ""});
    let operations = json!({
        "POST /molds": {"in": mold, "200": mold},
        "GET /molds/{mold_id}": {"id": "", "200": mold},
        "DELETE /molds/{mold_id}": {"id": "", "200": mold},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert_eq!(*mock.state.lock().unwrap(), [Value::Null; 0]);
}

#[test]
fn a_parent_that_is_read_only_gives_way_to_the_next_that_is_listed() {
    let mock = Mock::start(Vec::new(), |entries, call| match call.route() {
        ("GET", _) => (200, json!([{"id": "sample"}, {"id": "local"}])),
        (_, path) if path[1] == "local" => store(entries, call, "id"),
        (_, path) if path[1] == "sample" => (403, json!({"error": "read only"})),
        _ => missing(),
    });
    let operations = json!({
        "GET /shelves": {"200": [{"id": ""}]},
        "POST /shelves/{id}/entries": {"id": "", "in": {"name!": ""}, "201": {"id": 1}},
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
}

#[test]
fn a_public_address_takes_the_token_of_a_new_thing() {
    let mock = Mock::start(Vec::new(), |albums, call| match call.route() {
        ("POST", _) => {
            let (status, mut album) = store(albums, call, "id");
            album["share_token"] = format!("kq7zt{}wv3", album["id"]).into();
            (status, album)
        }
        (_, path) if path[2].starts_with("kq7zt") => (200, json!({"photos": 0})),
        _ => missing(),
    });
    let operations = json!({
        "POST /albums": {"in": {"name!": ""}, "201": {"id": 1, "share_token": ""}},
        "GET /album/s/{token}/summary": {"id": "", "200": {"photos": 1}},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(!written.suite.contains("kq7zt"), "{}", written.suite);
}
