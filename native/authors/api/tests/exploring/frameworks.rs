//! The conventions of frameworks that make an API's paths, bodies and spec.

use serde_json::{Value, json};

use crate::support::{Mock, bad, missing, spec, unreached, write};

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
