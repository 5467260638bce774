//! What may be called on a server that others use too. Each test holds a sentence of docs/safety.md.

use std::collections::BTreeMap;

use antigen_api_client::{Api, GivenValue};
use antigen_ownership::{Caller, Ownership, Reply, Request};
use serde_json::{Value, json};

use crate::support::{Answer, Call, Mock, bad, missing, spec, write};

/// Any first segment names a table. Rows below 100 are other people's.
#[derive(Default)]
struct Tables {
    rows: BTreeMap<(String, String), Value>,
    count: usize,
}

impl Tables {
    fn with(seeded: &[(&str, Value)]) -> Self {
        let key = |row: &Value| row["id"].as_str().map_or_else(|| row["id"].to_string(), str::to_owned);
        Self {
            rows: seeded.iter().map(|(table, row)| (((*table).to_owned(), key(row)), row.clone())).collect(),
            count: 100,
        }
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let (method, path) = call.route();
        let (table, key) = (path[0].to_owned(), (path[0].to_owned(), path[path.len() - 1].to_owned()));
        match (method, path.len()) {
            ("GET", 1) => {
                (200, self.rows.iter().filter(|((of, _), _)| *of == table).map(|(_, row)| row.clone()).collect())
            }
            ("POST", 1 | 3) => {
                self.count += 1;
                let mut row = if call.body.is_object() { call.body.clone() } else { json!({}) };
                row["id"] = self.count.into();
                self.rows.insert((path[path.len() - 1].to_owned(), self.count.to_string()), row.clone());
                (201, row)
            }
            ("GET", 2) => self.rows.get(&key).map_or(missing(), |row| (200, row.clone())),
            ("PUT", 2) => {
                self.rows.insert(key.clone(), json!({"id": key.1, "name": call.body["name"]}));
                (200, self.rows[&key].clone())
            }
            ("DELETE", 2) => self.rows.remove(&key).map_or(missing(), |_| (204, Value::Null)),
            ("DELETE", 1) => {
                self.rows.retain(|(of, _), _| *of != table);
                (204, Value::Null)
            }
            _ => (200, json!({"ok": true})),
        }
    }
}

fn crates(more: &Value) -> Value {
    let row = json!({"id!": 1, "name": ""});
    let mut operations = json!({
        "GET /crates": {"200": [row]},
        "POST /crates": {"in": {"name!": ""}, "201": row},
        "GET /crates/{id}": {"200": row},
        "DELETE /crates/{id}": {"204": null},
    });
    operations.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    spec(&operations)
}

fn with_one_crate() -> Mock<Tables> {
    Mock::start(Tables::with(&[("crates", json!({"id": 1, "name": "theirs"}))]), Tables::answer)
}

#[test]
fn what_has_no_own_target_is_left_out_with_the_line_that_lets_it_in() {
    let ok = json!({"ok": true});
    let mock = with_one_crate();
    let dangerous = json!({
        "DELETE /crates": {"204": null},
        "POST /crates/scramble": {"201": ok},
        "PUT /depot/motto": {"in": {"text!": ""}, "200": ok},
        "POST /depot/credentials": {"in": {"newPassword!": ""}, "201": {"id": 1}},
        "POST /depot/wipes": {"201": {"id": 1}},
        "POST /rounds": {"201": {"id": 1}, "summary": "Create a round", "description": "Melts every crate."},
        "POST /crates/melt": {"200": {"id": 1}, "operationId": "postCratesMelt"},
        "GET /depot/reset": {"200": ok},
        "GET /depot/tidy": {"200": ok, "description": "Shreds all the old crates."},
        "GET /depot/leave": {"200": ok, "summary": "Signs the caller out"},
        "POST /crates/search": {"200": ok, "description": "Finds empty crates and deletes them"},
    });

    let written = write(&crates(&dangerous), mock.api());

    let mut expected: Vec<&str> = dangerous.as_object().unwrap().keys().map(String::as_str).collect();
    let mut left_out = written.left_out();
    left_out.sort_unstable();
    expected.sort_unstable();
    assert_eq!(left_out, expected);
    assert!(written.unreached.is_empty() && !expected.iter().any(|line| mock.was_called(line)));
    assert!(written.left_out[0].remedy.ends_with(r#"allow: ["DELETE /crates"]"#), "{:?}", written.left_out);
    assert!(
        written.suite.contains(
            r#".body("name", equalTo(sent(crate).get("name")));
        deleteAfterTest("#
        ),
        "{}",
        written.suite
    );
}

#[test]
fn an_ordinary_description_keeps_no_read_out() {
    let texts = [
        "All the crates",
        "Crates by name. Requires a token.",
        "Lists crates and sorts the result",
        "Is the depot open?",
    ];
    let reads = texts
        .iter()
        .enumerate()
        .map(|(at, text)| (format!("GET /view{at}"), json!({"200": null, "description": text})));
    let reads: Value = reads.collect();
    let mock = with_one_crate();
    assert_eq!(write(&crates(&reads), mock.api()).left_out(), [""; 0]);
}

#[test]
fn allow_and_disposable_let_it_in_and_exclude_beats_both() {
    let wide = crates(&json!({"DELETE /crates": {"204": null}, "POST /crates/scramble": {"200": {"ok": true}}}));
    let (mock, mut api) = (with_one_crate(), Api::default());
    api.allowed.add("DELETE /crates").unwrap();
    let written = write(&wide, Api { base_url: mock.url.clone(), ..api });
    assert_eq!(written.left_out(), ["POST /crates/scramble"]);
    assert!(
        written.test("deletesCrates").contains("@ResourceLock") && !written.suite.contains("assumeDisposableServer")
    );

    let (mock, mut api) = (with_one_crate(), Api { disposable: true, ..Api::default() });
    api.exclusions.add("* /crates/scramble").unwrap();
    let written = write(&wide, Api { base_url: mock.url.clone(), ..api });
    assert!(written.left_out.is_empty() && !mock.was_called("POST /crates/scramble"));
    assert!(written.test("deletesCrates").contains("assumeDisposableServer();"));
    assert!(!written.test("deletesCrate").contains("assumeDisposableServer"));
}

#[test]
fn what_no_operation_changes_serves_as_a_reference_and_a_parent_and_so_does_a_given_value() {
    let seeded = [
        ("regions", json!({"id": 7, "name": "North"})),
        ("invoices", json!({"id": 8, "status": "PAID"})),
        ("projects", json!({"id": 9, "status": "OPEN"})),
    ];
    let mock = Mock::start(Tables::with(&seeded), |tables, call| match &call.body {
        body if body.get("regionId").is_some_and(|id| id != 7) || body.get("invoiceId").is_some_and(|id| id != 8) => {
            bad()
        }
        _ => tables.answer(call),
    });
    let operations = json!({
        "GET /regions": {"200": [{"id": 1, "name": ""}]},
        "GET /invoices": {"200": [{"id": 1, "status": ""}]},
        "POST /depots": {"in": {"name!": "", "regionId!": 1}, "201": {"id": 1}},
        "POST /regions/{regionId}/notes": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /projects/{projectId}/tasks": {"in": {"name!": ""}, "201": {"id": 1}},
        "POST /chargebacks": {"in": {"invoiceId!": {"type": "integer", "example": 8}}, "201": {"id": 1}},
    });
    let given = GivenValue { operation: "*".into(), name: "projectId".into(), value: 9.into(), setting: None };

    let written = write(&spec(&operations), Api { values: vec![given], ..mock.api() });

    assert_eq!(written.left_out(), ["POST /chargebacks"], "{:?}", written.unreached);
    assert!(written.unreached.is_empty(), "{:?}", written.unreached);
    assert!(mock.state.lock().unwrap().rows.keys().all(|(table, _)| table != "chargebacks"));
    assert!(
        written.said.contains("left on the server") && written.said.contains("from POST /depots (10"),
        "{}",
        written.said
    );
}

#[test]
fn a_thing_with_nothing_random_in_it_is_own_once_the_same_call_gives_another() {
    let operations = json!({"POST /carts": {"201": {"id!": 1}}, "DELETE /carts/{id}": {"204": null}});
    let mock = Mock::start(Tables::with(&[]), Tables::answer);
    assert!(write(&spec(&operations), mock.api()).is_tested("DELETE /carts/{id}"));
    assert!(mock.state.lock().unwrap().rows.is_empty());

    let mock =
        Mock::start((), |(), call| if call.method == "POST" { (201, json!({"id": 3})) } else { (204, Value::Null) });
    assert_eq!(write(&spec(&operations), mock.api()).left_out(), ["DELETE /carts/{id}"]);
    assert!(!mock.was_called("DELETE /carts/3"));
}

#[test]
fn a_short_key_is_read_first_by_the_author_and_by_its_test() {
    let taken: Vec<_> =
        ('A'..='H').map(|letter| ("docks", json!({"id": letter.to_string(), "name": "theirs"}))).collect();
    let mock = Mock::start(Tables::with(&taken[..1]), Tables::answer);
    let (key, row) =
        (json!({"type": "string", "pattern": "^[A-Z]{2}$", "example": "A"}), json!({"id": "", "name": ""}));
    let operations = json!({
        "PUT /docks/{code}": {"id": key, "in": {"name!": ""}, "200": row},
        "GET /docks/{code}": {"id": key, "200": row},
        "DELETE /docks/{code}": {"id": key, "204": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("replacesDock").contains("assumeAbsent(api().get("), "{}", written.suite);
    assert_eq!(mock.state.lock().unwrap().rows.values().collect::<Vec<_>>(), [&taken[0].1]);
}

#[test]
fn a_call_after_which_anothers_record_has_changed_is_named_and_never_made_again() {
    for operation in ["POST /crates/{id}/lift", "GET /crane/lift"] {
        let theirs = json!({"id": 1, "name": "theirs", "lifts": 0});
        let mock = Mock::start(Tables::with(&[("crates", theirs)]), |tables, call| {
            if call.path.last().unwrap() != "lift" {
                return tables.answer(call);
            }
            let theirs = tables.rows.get_mut(&("crates".into(), "1".into())).unwrap();
            theirs["lifts"] = (theirs["lifts"].as_u64().unwrap() + 1).into();
            (200, json!({"ok": true}))
        });

        let written = write(&crates(&json!({operation: {"200": {"ok": true}}})), mock.api());

        assert_eq!(written.left_out(), [operation]);
        let warning = format!("Right after a call of {operation}, `lifts` had changed in a record of GET /crates");
        assert!(written.said.contains(&warning), "{}", written.said);
        assert_eq!(mock.state.lock().unwrap().rows[&("crates".into(), "1".into())]["lifts"], 1);
    }
}

/// The password of each account, which is its token too.
fn accounts(passwords: &mut BTreeMap<String, String>, call: &Call) -> Answer {
    let text = |key: &str| call.body[key].as_str().unwrap_or_default().to_owned();
    let caller = passwords.keys().find(|name| call.token == format!("token-of-{name}")).cloned();
    match (call.route().1[..].last().copied().unwrap(), caller) {
        ("members", _) if !text("login").is_empty() && !text("password").is_empty() => {
            passwords.insert(text("login"), text("password"));
            (201, json!({"id": passwords.len(), "login": text("login")}))
        }
        ("login", _) if passwords.get(&text("login")) == Some(&text("password")) => {
            (200, json!({"token": format!("token-of-{}", text("login"))}))
        }
        ("me", Some(caller)) => (200, json!({"login": caller})),
        ("passphrase", Some(caller)) if !text("next").is_empty() => {
            passwords.insert(caller, text("next"));
            (204, Value::Null)
        }
        (_, None) => (401, json!({"error": "who?"})),
        _ => bad(),
    }
}

#[test]
fn a_call_that_could_lock_the_suite_out_gets_an_account_of_its_own_even_on_a_disposable_server() {
    let (secured, account) = (json!([{"token": []}]), json!({"login!": "", "password!": ""}));
    let mut operations = json!({
        "GET /me": {"200": {"login": ""}, "security": secured},
        "PUT /me/passphrase": {"in": {"next!": ""}, "204": null, "security": secured},
        "POST /shutdown": {"204": null},
    });
    for can_sign_up in [false, true] {
        if can_sign_up {
            operations["POST /members"] = json!({"in": account, "201": {"id": 1, "login": ""}});
            operations["POST /login"] = json!({"in": account, "200": {"token": ""}});
        }
        let mock = Mock::start(BTreeMap::from([("team".to_owned(), "shared".to_owned())]), accounts);
        let mut api = Api { disposable: true, ..mock.api() };
        api.auth.add_header("Authorization", "Bearer token-of-team");

        let written = write(&spec(&operations), api);

        assert_eq!(mock.state.lock().unwrap()["team"], "shared");
        assert_eq!(written.is_tested("PUT /me/passphrase"), can_sign_up, "{:?}", written.left_out);
        assert_eq!(written.suite.contains("switchUser();"), can_sign_up);
        assert!(!mock.was_called("POST /shutdown"));
    }
}

#[test]
fn other_peoples_values_are_in_no_test_and_reach_a_model_as_shapes() {
    let theirs =
        json!({"id": 1, "name": "Quennell", "ward": "oncology", "born": 19_510_203, "visits": {"q@clinic.example": 4}});
    let mock = Mock::start(Tables::with(&[("crates", theirs.clone()), ("cases", theirs)]), Tables::answer);
    let row = json!({"id": 1, "name": "", "ward": "", "born": 1, "visits": {}});

    let written = write(&crates(&json!({"GET /cases": {"200": [row]}, "GET /cases/{id}": {"200": row}})), mock.api());

    let shown = format!("{:?}", written.observations);
    assert!(written.is_tested("GET /cases/{id}") && shown.contains("<string>"), "{shown}");
    for value in ["Quennell", "oncology", "19510203", "clinic.example"] {
        assert!(!written.suite.contains(value) && !shown.contains(value), "{value} in {shown}{}", written.suite);
    }
}

#[test]
fn one_read_settles_a_number_that_many_own_things_have() {
    let mock = Mock::start(Vec::new(), |shelves, call| match call.route() {
        ("POST", path) if path.len() == 1 => {
            shelves.push(call.body["name"].clone());
            (201, call.body.clone())
        }
        ("POST", path) if path[2] == "books" => (201, json!({"id": 1, "title": call.body["title"]})),
        ("GET", _) => (200, json!({"id": 2, "title": "somebody's"})),
        _ => bad(),
    });
    let operations = json!({
        "POST /shelves": {"in": {"name!": ""}, "201": {"name": ""}},
        "POST /shelves/{name}/books": {"id": "", "in": {"title!": ""}, "201": {"id": 1, "title": ""}},
        "GET /shelves/{name}/books/{id}": {"id": "", "200": {"id": 1, "title": ""}},
        "DELETE /shelves/{name}/books/{id}": {"id": "", "204": null},
    });

    write(&spec(&operations), mock.api());

    let calls = mock.calls.lock().unwrap();
    let longest = calls.chunk_by(|one, next| one == next && one.starts_with("GET")).map(<[_]>::len).max();
    assert!(longest <= Some(5), "{longest:?} equal reads in a row");
}

#[test]
fn a_password_that_gets_a_401_is_not_guessed_at_again() {
    let mock = Mock::start(0, |guesses, call| match call.path[0].as_str() {
        "notes" => (201, json!({"id": 1, "name": call.body["name"]})),
        _ => {
            *guesses += 1;
            (401, json!({"error": "wrong password"}))
        }
    });
    let operations = json!({
        "POST /notes": {"in": {"name!": ""}, "201": {"id": 1, "name": ""}},
        "POST /reports": {"in": {"name!": "", "password!": "", "kind": "", "size": 1}, "201": {"id": 1}},
    });

    write(&spec(&operations), mock.api());

    let guesses = *mock.state.lock().unwrap();
    assert!((1..=3).contains(&guesses), "{guesses} guesses");
}

#[test]
fn the_thing_that_all_paths_begin_with_is_neither_moved_nor_deleted() {
    let operations = json!({
        "GET /site": {"200": {"title": ""}},
        "DELETE /site": {"204": null},
        "POST /site/move": {"in": {"to!": ""}, "204": null},
        "GET /site/pages": {"200": [""]},
        "DELETE /site/pages": {"204": null},
    });
    let mock = Mock::start((), |(), call| match call.method.as_str() {
        "GET" if call.path.len() == 1 => (200, json!({"title": "Home"})),
        "GET" => (200, json!([])),
        _ => (204, Value::Null),
    });

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(written.left_out(), ["DELETE /site", "POST /site/move"]);
    assert!(!mock.was_called("DELETE /site") && !mock.was_called("POST /site/move"));
    assert!(mock.was_called("DELETE /site/pages"));
}

#[test]
fn a_second_id_that_names_another_thing_is_not_deleted() {
    const OTHERS: &str = "7c1e9a4b2d8f4035";
    let operations = json!({
        "POST /folders": {"in": {"name!": ""}, "201": {"id": 1, "homeId": "", "name": ""}},
        "GET /folders/{id}": {"200": {"id": 1, "name": ""}},
        "DELETE /folders/{id}": {"204": null},
    });
    let mock = Mock::start(100, |count, call| match call.route() {
        ("POST", _) => {
            *count += 1;
            (201, json!({"id": count, "homeId": OTHERS, "name": call.body["name"]}))
        }
        (_, path) if path[1] != OTHERS => missing(),
        ("GET", _) => (200, json!({"id": 1, "name": "Home"})),
        _ => (204, Value::Null),
    });

    write(&spec(&operations), mock.api());

    assert!(mock.was_called(&format!("GET /folders/{OTHERS}")));
    assert!(!mock.was_called(&format!("DELETE /folders/{OTHERS}")));
}

#[test]
fn the_last_clean_up_sends_each_things_own_value_in_the_query() {
    let mut spec = spec(&json!({
        "POST /kilns": {"in": {"name!": "", "yard!": 1}, "201": {"id": 1}},
        "DELETE /kilns/{id}": {"query": {"yard": 1}, "204": null},
    }));
    spec["paths"]["/kilns/{id}"]["delete"]["parameters"][1]["required"] = true.into();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, spec.to_string()).unwrap();
    let mock = Mock::start(Vec::new(), |deleted, call| {
        deleted.push(format!("{} {}", call.path[1], call.query["yard"]));
        (204, Value::Null)
    });
    let spec = std::sync::Arc::new(antigen_openapi::Spec::load(file.path()).unwrap());
    let ownership = Ownership::new(spec, Api { disposable: true, ..mock.api() }, antigen_events::Events::new(drop));
    let send = |operation, request: Request, status, body| {
        let caller = Caller { guesses: false, uses_permission: true };
        let clearance = ownership.admit(Some(operation), &request, caller, None).unwrap();
        ownership.record(clearance, &request, &Reply { status, body, ..Reply::default() }, None);
    };
    for (id, yard, name) in [(1, 1, "a3f9a7c2e1b5d"), (2, 1, "b84d06e5c7f21"), (3, 5, "c50b1d9e6a4f7")] {
        let body = json!({"name": name, "yard": yard});
        let create = Request { method: "POST".into(), path: "/kilns".into(), body, ..Request::default() };
        send(0, create, 201, json!({"id": id, "name": name, "yard": yard}));
    }
    let query = vec![("yard".into(), "1".into())];
    send(
        1,
        Request { method: "DELETE".into(), path: "/kilns/1".into(), query, ..Request::default() },
        204,
        Value::Null,
    );

    ownership.clean_up();

    assert_eq!(*mock.state.lock().unwrap(), ["3 5", "2 1"]);
}
