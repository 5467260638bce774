//! The conventions of frameworks that make an API's paths, bodies and spec.

use antigen_api_client::{Api, GivenValue};
use serde_json::{Value, json};

use crate::support::{Mock, bad, find, missing, refuse, schema, spec, store, unreached, write};

#[test]
fn a_parameter_may_hold_the_whole_name_of_a_thing() {
    let mock = Mock::start(Vec::<Value>::new(), |things, call| {
        let address = call.path[1..].join("/");
        let is_there = |name: &str| things.iter().position(|it| it["name"] == name);
        let has_parent = address.rsplit_once('/').is_none_or(|(parent, _)| is_there(parent).is_some());
        match (call.method.as_str(), is_there(&address)) {
            ("POST", _) if !call.body["title"].is_string() => bad(),
            ("POST", _) if has_parent => {
                things.push(json!({"name": format!("{address}/{}", fastrand::u32(..)), "title": call.body["title"]}));
                (200, things[things.len() - 1].clone())
            }
            ("GET", Some(at)) => (200, things[at].clone()),
            ("DELETE", Some(at)) => (200, things.remove(at)["none"].clone()),
            _ => missing(),
        }
    });
    let (thing, named) = (json!({"name": "", "title": ""}), |pattern| json!({"type": "string", "pattern": pattern}));
    let (shelf, book) = (named("shelves/[^/]+"), named("shelves/[^/]+/books/[^/]+"));
    let operations = json!({
        "POST /v1/shelves": {"in": {"title!": ""}, "200": thing},
        "GET /v1/{name}": {"id": shelf, "200": thing},
        "DELETE /v1/{name}": {"id": shelf, "200": null},
        "POST /v1/{parent}/books": {"id": shelf, "in": {"title!": ""}, "200": thing},
        "GET /v1/{name_1}": {"id": book, "200": thing},
        "DELETE /v1/{name_1}": {"id": book, "200": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert_eq!(*mock.state.lock().unwrap(), [Value::Null; 0]);
}

#[test]
fn an_id_may_stand_in_parentheses_and_other_peoples_things_stay() {
    let theirs = json!({"ID": 2, "name": "old"});
    let mock = Mock::start(vec![theirs.clone()], |kilns, call| {
        let id = call.path[0].strip_prefix("Kilns(").and_then(|rest| rest.strip_suffix(')'));
        let position = id.and_then(|id| kilns.iter().position(|kiln| kiln["ID"].as_u64() == id.parse().ok()));
        match (call.method.as_str(), call.path.len(), position) {
            ("GET", 1, None) if id.is_none() => (200, json!({"value": kilns})),
            ("POST", 1, None) if call.body["name"].is_string() => store(kilns, call, "ID"),
            ("POST", 1, None) => bad(),
            ("GET", 1, Some(at)) | ("POST", 2, Some(at)) => (200, kilns[at].clone()),
            ("DELETE", 1, Some(at)) => (204, kilns[at].take()["none"].clone()),
            _ => missing(),
        }
    });
    let kiln = json!({"ID": 1, "name": ""});
    let operations = json!({
        "GET /Kilns": {"200": {"value": [kiln]}},
        "POST /Kilns": {"in": {"name!": ""}, "201": kiln},
        "GET /Kilns({ID})": {"200": kiln},
        "DELETE /Kilns({ID})": {"204": null},
        "POST /Kilns({ID})/fire": {"200": kiln},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert_eq!(Vec::from_iter(mock.state.lock().unwrap().iter().filter(|kiln| !kiln.is_null())), [&theirs]);
}

#[test]
fn a_reply_may_have_as_text_the_id_that_a_path_calls_a_number() {
    let mock = Mock::start(Vec::<Value>::new(), |kilns, call| match call.route() {
        ("POST", _) if call.body["data"]["attributes"]["name"].is_string() => {
            let mut kiln = call.body.clone();
            kiln["data"]["id"] = (kilns.len() + 100).to_string().into();
            kilns.push(kiln);
            (201, kilns[kilns.len() - 1].clone())
        }
        ("POST", _) => {
            let error = json!({"detail": "This field is required.", "source": {"pointer": "/data/attributes/name"}});
            (400, json!({"errors": [error]}))
        }
        (_, path) => kilns.iter().find(|it| it["data"]["id"] == path[1]).map_or(missing(), |it| (200, it.clone())),
    });
    let kiln = json!({"data": {"id": 1, "attributes": {"name": ""}}});
    let operations = json!({
        "POST /kilns": {"in": {"data!": {"attributes": {"name!": ""}}}, "201": kiln},
        "GET /kilns/{id}": {"200": kiln},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0]);
    assert!(mock.state.lock().unwrap().iter().all(|kiln| kiln["data"]["name"].is_null()));
}

#[test]
fn a_plain_text_may_be_the_address_of_a_thing_whose_reply_has_no_id() {
    let mock = Mock::start(Vec::<Value>::new(), |kilns, call| {
        let kiln = |id: &str| find(kilns, "id", id).map(|kiln| json!({"name": kiln["name"]}));
        match call.route() {
            ("POST", path) if path == ["kilns"] => {
                let (_, kiln) = store(kilns, call, "id");
                let own = json!({"self": {"href": format!("http://mock/kilns/{}", kiln["id"])}});
                (201, json!({"name": kiln["name"], "_links": own}))
            }
            ("POST", _) => match call.body["kiln"].as_str().and_then(|it| kiln(it.strip_prefix("/kilns/")?)) {
                Some(_) => (201, json!({"id": fastrand::u32(..), "title": call.body["title"]})),
                None => refuse("Cannot resolve the URI"),
            },
            (_, path) => kiln(path[1]).map_or(missing(), |kiln| (200, kiln)),
        }
    });
    let operations = json!({
        "POST /kilns": {"in": {"name!": ""}, "201": {"name": ""}},
        "GET /kilns/{id}": {"id": "", "200": {"name": ""}},
        "POST /pots": {"in": {"title!": "", "kiln!": ""}, "201": {"id": 1, "title": ""}},
    });

    assert_eq!(unreached(&write(&spec(&operations), mock.api())), [""; 0]);
}

#[test]
fn the_second_page_must_lead_back_to_the_first() {
    let mock = Mock::start(Vec::<Value>::new(), |kilns, call| {
        let number = |name: &str, usual: usize| call.query.get(name).and_then(|it| it.parse().ok()).unwrap_or(usual);
        let (offset, limit) = (number("offset", 0), number("limit", 1000));
        let results = Vec::from_iter(kilns.iter().skip(offset).take(limit));
        match call.method.as_str() {
            "GET" => (200, json!({"previous": (offset > 0).then_some("/kilns?offset=0"), "results": results})),
            _ if call.body["name"].is_string() => store(kilns, call, "id"),
            _ => bad(),
        }
    });
    let (kiln, previous) = (json!({"id": 1, "name": ""}), json!({"type": ["string", "null"]}));
    let operations = json!({
        "GET /kilns": {"query": {"offset": 1, "limit": 1}, "200": {"previous": previous, "results": [kiln]}},
        "POST /kilns": {"in": {"name!": ""}, "201": kiln},
    });

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("pagesThroughKilns").contains("\"previous\""), "{}", written.test("pagesThroughKilns"));
}

#[test]
fn a_json_api_resource_is_sent_under_data_with_a_parent_that_is_there() {
    let root = json!({"type": "drawers", "id": "0a1b2c3d-0a1b-4a1b-8a1b-0a1b2c3d4e5f"});
    let mock = Mock::start(root, |root, call| match call.method.as_str() {
        "GET" => (200, json!({"data": [root]})),
        _ if call.body["data"]["relationships"]["parent"]["data"] == *root => {
            (201, json!({"data": {"type": "drawers", "id": "1a1b2c3d-0a1b-4a1b-8a1b-0a1b2c3d4e5f"}}))
        }
        _ => bad(),
    });
    let resource = schema(&json!({
        "type!": {"type": "string", "enum": ["drawers"]},
        "attributes!": {"title!": ""},
        "relationships!": {"parent!": {"data!": {"type!": "", "id!": ""}}},
    }));
    let body = json!({"content": {"application/json": {"schema": resource}, "application/vnd.api+json": {"schema": resource}}});
    let operations = json!({"GET /drawers": {"200": {}}, "POST /drawers": {"requestBody": body, "201": {}}});

    let written = write(&spec(&operations), Api { disposable: true, ..mock.api() });

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    let given = GivenValue { operation: "*".into(), name: "id".into(), value: "attic".into(), setting: None };
    let written = write(&spec(&operations), Api { disposable: true, values: vec![given], ..mock.api() });
    assert_eq!(unreached(&written), ["POST /drawers"], "the parent that the user names is the only one to try");
}
