//! How often the search makes the things that its calls need.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Mock, Written, bad, find, missing, spec, store, unreached, write};

const PARTS: [&str; 6] = ["arms", "bells", "cords", "dials", "ends", "fins"];

#[derive(Default)]
struct Yard {
    things: Vec<Value>,
    ships: usize,
}

/// A ship takes `time` to make, and has parts of several kinds. No ship can be launched, or made with a sail.
fn explore(time: Duration) -> (Written, Mock<Yard>) {
    let mock = Mock::start(Yard::default(), move |yard, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["hasSail"] == true => bad(),
        ("POST", path) if path.len() == 1 => {
            std::thread::sleep(time);
            yard.ships += 1;
            store(&mut yard.things, call, "id")
        }
        (_, path) if find(&yard.things, "id", path[1]).is_none() => missing(),
        ("POST", path) if path[2] == "launch" => (409, json!({"error": "not now"})),
        ("POST", _) => store(&mut yard.things, call, "id"),
        (_, path) => match yard.things.iter_mut().find(|it| it["id"].as_u64() == path[path.len() - 1].parse().ok()) {
            Some(thing) => {
                *thing = Value::Null;
                (204, Value::Null)
            }
            None => missing(),
        },
    });
    let mut operations = json!({
        "POST /ships": {"in": {"name!": "", "hasSail": true}, "201": {"id": 1, "name": ""}},
        "DELETE /ships/{id}": {"204": null},
        "POST /ships/{id}/launch": {"204": null},
    });
    for part in PARTS {
        operations[format!("POST /ships/{{id}}/{part}")] = json!({"in": {"name!": ""}, "201": {"id": 1, "name": ""}});
        operations[format!("DELETE /ships/{{id}}/{part}/{{partId}}")] = json!({"204": null});
    }
    (write(&spec(&operations), mock.api()), mock)
}

/// The refused sail must not pass for a conflict with an earlier ship, which would have each ship deleted at once.
#[test]
fn a_slow_thing_serves_several_searches_and_the_suite_is_the_same() {
    let (quick, quick_mock) = explore(Duration::ZERO);
    let (slow, slow_mock) = explore(Duration::from_millis(250));

    assert_eq!(unreached(&slow), ["POST /ships/{id}/launch"]);
    assert_eq!(slow.suite, quick.suite);
    let [quick_ships, slow_ships] = [&quick_mock, &slow_mock].map(|it| it.state.lock().unwrap().ships);
    assert!(slow_ships + PARTS.len() <= quick_ships, "{slow_ships} slow and {quick_ships} quick ships");
    assert!(slow_mock.state.lock().unwrap().things.iter().all(Value::is_null), "all is deleted");
}
