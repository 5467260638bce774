//! A test demands only what will hold on its next run, and a finding only what the server owes.

use serde_json::{Value, json};

use crate::support::{Mock, Options, bad, find, missing, spec, store, write, write_with};

#[test]
fn a_choice_that_one_operation_draws_is_pinned_in_no_other() {
    let mock = Mock::start(Vec::new(), |things, call| {
        let drawn = ["green", "blue", "white", "black", "grey"][things.len() % 5];
        let (status, mut thing) = store(things, call, "id");
        thing["colour"] = if call.path[0] == "kites" { "red" } else { drawn }.into();
        if call.body["name"].is_string() { (status, thing) } else { bad() }
    });
    let colour = json!({"type": "string", "enum": ["red", "green", "blue", "white", "black", "grey"]});
    let create = json!({"in": {"name!": ""}, "201": {"id": 1, "name": "", "colour": colour}});

    let alone = write(&spec(&json!({"POST /kites": create})), mock.api());
    let both = write(&spec(&json!({"POST /kites": create, "POST /flags": create})), mock.api());

    assert!(alone.test("createsKite").contains("\"red\""), "{}", alone.suite);
    assert!(!both.test("createsKite").contains("\"red\""), "{}", both.suite);
}

#[test]
fn a_list_below_a_new_thing_that_has_other_entries_is_asked_for_a_large_page() {
    let state = (Vec::new(), vec![json!({"id": 1, "name": "first"})]);
    let mock = Mock::start(state, |(sheds, tools), call| match call.route() {
        ("POST", path) if path.len() == 1 => store(sheds, call, "id"),
        ("POST", _) => store(tools, call, "id"),
        _ => (200, json!(tools)),
    });
    let create = json!({"in": {"name!": ""}, "201": {"id": 1, "name": ""}});
    let list = json!({"query": {"take": 1}, "200": [{"id": 1, "name": ""}]});
    let operations = json!({"POST /sheds": create, "POST /sheds/{id}/tools": create, "GET /sheds/{id}/tools": list});

    let written = write(&spec(&operations), mock.api());

    assert!(written.test("getsTools").contains(r#"queryParam("take", 100)"#), "{}", written.suite);
}

#[test]
fn a_test_of_paging_that_fails_stops_comparing_pages_before_it_is_dropped() {
    let mock = Mock::start(Vec::new(), |beads, call| {
        let number = |name: &str, usual| call.query.get(name).and_then(|it| it.parse().ok()).unwrap_or(usual);
        match call.method.as_str() {
            "POST" => store(beads, call, "id"),
            _ => (200, beads.iter().rev().skip(number("offset", 0)).take(number("limit", 20)).cloned().collect()),
        }
    });
    let bead = json!({"id": 1, "name": ""});
    let list = json!({"query": {"limit": 1, "offset": 1}, "200": [bead]});
    let operations = json!({"POST /beads": {"in": {"name!": ""}, "201": bead}, "GET /beads": list});
    let [at_first, weaker, without] = [0, 1, 2].map(|failures| {
        let options = Options { failing_tests: vec!["BeadApiTest.pagesThroughBeads"; failures], ..Options::default() };
        write_with(&spec(&operations), mock.api(), options)
    });

    assert!(at_first.test("pagesThroughBeads").contains("doublePage"));
    let weaker = weaker.test("pagesThroughBeads");
    assert!(weaker.contains("secondPage") && !weaker.contains("doublePage"), "{weaker}");
    assert!(!without.suite.contains("pagesThroughBeads"), "{}", without.suite);
}

fn lost_writes(reply: &Value, show: fn(&Value) -> Value) -> Vec<String> {
    let mock = Mock::start(Vec::new(), move |posts, call| {
        let post = match call.route() {
            ("POST", _) => Some(store(posts, call, "id").1),
            (_, path) => find(posts, "id", path[1]),
        };
        let Some(post) = post else { return missing() };
        let mut shown = show(&post["tags"]);
        shown["id"] = post["id"].clone();
        (if call.method == "POST" { 201 } else { 200 }, shown)
    });
    let operations = json!({"POST /posts": {"in": {"tags": [""]}, "201": reply}, "GET /posts/{id}": {"200": reply}});
    let written = write(&spec(&operations), mock.api());
    written.summaries().into_iter().filter(|it| it.contains("does not store")).map(str::to_owned).collect()
}

#[test]
fn a_list_is_lost_only_if_the_reply_should_have_it_and_has_it_nowhere() {
    let (without, with) = (json!({"id": 1}), json!({"id": 1, "tags": [""]}));
    assert_eq!(lost_writes(&without, |_| json!({})), [""; 0]);
    assert_eq!(lost_writes(&with, |tags| json!({"related": {"tags": tags}})), [""; 0]);
    assert_eq!(lost_writes(&with, |_| json!({})), ["POST /posts does not store `tags`"]);
    assert_eq!(lost_writes(&without, |_| json!({"tags": []})), ["POST /posts does not store `tags`"]);
}

#[test]
fn the_latest_entry_of_a_log_need_not_have_what_the_spec_lets_be_null() {
    let mock = Mock::start(100, |last, call| {
        *last += 1;
        let entry = |id| json!({"id": id, "note": "seen"});
        (
            200,
            if call.path.len() == 1 {
                json!({"events": [entry(*last)]})
            } else {
                entry(call.path[1].parse().unwrap_or(0))
            },
        )
    });
    let reference = json!({"type": "object", "$ref": "#/components/schemas/Event"});
    let mut spec =
        spec(&json!({"GET /events": {"200": {"events": [reference]}}, "GET /events/{id}": {"200": reference}}));
    let fields = json!({"id": {"type": "integer"}, "note": {"type": ["string", "null"]}});
    spec["components"]["schemas"] = json!({"Event": {"type": "object", "required": ["id"], "properties": fields}});

    let written = write(&spec, mock.api());

    assert!(written.test("getsEvent").contains(r#"matchesSchema("Event")"#), "{}", written.suite);
    assert!(!written.test("getsEvent").contains("note") && !written.suite.contains("WithNote"), "{}", written.suite);
}

#[test]
fn a_text_of_one_letter_is_sent_only_where_it_need_not_be_unique() {
    for is_unique in [true, false] {
        let mock = Mock::start(Vec::new(), move |tags: &mut Vec<Value>, call| match &call.body["text"] {
            text if is_unique && tags.iter().any(|it| it["text"] == *text) => (409, json!({"error": "taken"})),
            _ => store(tags, call, "id"),
        });
        let text = json!({"type": "string", "minLength": 1});

        let written = write(&spec(&json!({"POST /tags": {"in": {"text!": text}, "201": {"id": 1}}})), mock.api());

        assert_eq!(written.suite.contains("createsTagAtLowerLimits"), !is_unique, "{}", written.suite);
    }
}
