//! Calls that work only on a thing in a certain state.

use serde_json::{Value, json};

use crate::support::{Mock, bad, missing, refuse, spec, unreached, write};

#[test]
fn a_thing_is_made_with_the_choice_that_a_refusal_names() {
    let mock = Mock::start(Vec::<Value>::new(), |clubs, call| match call.route() {
        ("POST", path) if path.len() == 1 && call.body["name"].is_string() => {
            clubs.push(call.body.clone());
            (201, call.body.clone())
        }
        ("POST", path) if path.len() == 3 => match clubs.iter().find(|it| it["name"] == path[1]) {
            Some(club) if club["door"] == "open" => (204, Value::Null),
            Some(_) => (403, json!({"error": "only open clubs can be visited"})),
            None => missing(),
        },
        _ => bad(),
    });
    let club = json!({"name!": "", "door!": {"type": "string", "enum": ["shut", "guarded", "open"]}});
    let operations =
        json!({"POST /clubs": {"in": club, "201": club}, "POST /clubs/{name}/visit": {"id": "", "204": null}});

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(written.suite.contains(r#".with("door", "open")"#), "{}", written.suite);
}

#[test]
fn a_thing_is_deleted_before_it_is_restored() {
    let mock = Mock::start(Vec::<(Value, bool)>::new(), |drafts, call| {
        let (method, path) = call.route();
        if path.len() == 1 {
            if drafts.iter().any(|(name, _)| *name == call.body["name"]) {
                return bad();
            }
            drafts.push((call.body["name"].clone(), false));
            return if call.body["name"].is_string() { (201, call.body.clone()) } else { bad() };
        }
        let Some((_, is_deleted)) = drafts.iter_mut().find(|(name, _)| name == path[1]) else { return missing() };
        match (method, std::mem::replace(is_deleted, method == "DELETE")) {
            ("POST", false) => refuse("nothing to do"),
            _ => (204, Value::Null),
        }
    });
    let operations = json!({
        "POST /drafts": {"in": {"name!": ""}, "201": {"name": ""}},
        "DELETE /drafts/{name}": {"id": "", "204": null},
        "POST /drafts/{name}/restore": {"id": "", "204": null},
    });

    let written = write(&spec(&operations), mock.api());

    assert_eq!(unreached(&written), [""; 0], "{:?}", written.unreached);
    assert!(mock.state.lock().unwrap().iter().all(|(name, is_deleted)| *is_deleted || !name.is_string()));
}
