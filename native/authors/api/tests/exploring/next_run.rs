//! What a search keeps for the next run.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Mock, Options, Written, bad, find, missing, refuse, spec, store, unreached, write_with};

#[derive(Default)]
struct Dairy {
    things: Vec<Value>,
    is_open: bool,
    refusals: usize,
}

/// A cheese takes some searching, and no vat can be made until the dairy opens.
fn dairy() -> Mock<Dairy> {
    Mock::start(Dairy::default(), |dairy, call| {
        let has = |key: &str| !call.body[key].is_null();
        let answer = match call.route() {
            ("POST", _) if has("crust") => (500, json!({"error": "oops"})),
            ("POST", _) if !call.body["name"].is_string() => bad(),
            ("POST", path) if path[0] == "vats" && !dairy.is_open => refuse("not today"),
            ("POST", path) if path[0] == "cheeses" && (!has("age") || has("rind")) => refuse("no"),
            ("POST", _) => store(&mut dairy.things, call, "id"),
            (_, path) => find(&dairy.things, "id", path[1]).map_or(missing(), |thing| (200, thing)),
        };
        dairy.refusals += usize::from(answer.0 == 400);
        answer
    })
}

fn operations() -> Value {
    let thing = json!({"id": 1, "name": ""});
    json!({
        "POST /cheeses": {"in": {"name!": "", "age": 1, "rind": ""}, "201": thing},
        "GET /cheeses/{id}": {"200": thing},
        "POST /loaves": {"in": {"name!": "", "crust!": ""}, "201": thing},
        "POST /vats": {"in": {"name!": "", "litres": 1, "metal": ""}, "201": thing},
    })
}

/// With how many of its requests were refused.
fn run(mock: &Mock<Dairy>, operations: &Value, cache: &Path) -> (Written, usize) {
    let written =
        write_with(&spec(operations), mock.api(), Options { search_cache: Some(cache.into()), ..Options::default() });
    (written, std::mem::take(&mut mock.state.lock().unwrap().refusals))
}

#[test]
fn the_next_run_searches_less_and_writes_the_same() {
    let (mock, cache) = (dairy(), tempfile::NamedTempFile::new().unwrap());

    let [(first, searched), (second, repeated), (third, _)] = [(); 3].map(|()| run(&mock, &operations(), cache.path()));

    assert_eq!(unreached(&first), ["POST /loaves", "POST /vats"]);
    assert!(repeated < searched, "{repeated} after {searched}");
    for later in [second, third] {
        assert_eq!(
            (&later.suite, later.summaries(), &later.unreached),
            (&first.suite, first.summaries(), &first.unreached)
        );
    }
}

#[test]
fn what_was_kept_follows_a_changed_server_and_a_changed_spec() {
    let (mock, cache) = (dairy(), tempfile::NamedTempFile::new().unwrap());
    run(&mock, &operations(), cache.path());
    mock.state.lock().unwrap().is_open = true;
    let mut changed = json!({"POST /aprons": {"in": {"name!": ""}, "201": {"id": 1}}});
    changed.as_object_mut().unwrap().extend(operations().as_object().unwrap().clone());

    let (written, _) = run(&mock, &changed, cache.path());

    assert_eq!(unreached(&written), ["POST /loaves"]);
    assert!(written.test("getsCheese").contains("createCheese()"));
}

#[test]
fn a_damaged_file_is_passed_over() {
    let (mock, cache) = (dairy(), tempfile::NamedTempFile::new().unwrap());
    let (first, _) = run(&mock, &operations(), cache.path());
    let whole = std::fs::read_to_string(cache.path()).unwrap();

    for damaged in [whole[..whole.len() / 2].to_owned(), whole.replace(r#""operation":0"#, r#""operation":99"#)] {
        std::fs::write(cache.path(), damaged).unwrap();
        assert_eq!(run(&mock, &operations(), cache.path()).0.suite, first.suite);
    }
}
