mod schemas;
mod scope;

use antigen_config::Waiver;
use hyper::StatusCode;

use super::*;
use crate::traffic::{OperationName, Reply, Request};

/// Each line is a method, a path, a status and a body.
fn recording(lines: &[&str]) -> Recording {
    let mut recording = Recording::default();
    recording.start(Default::default());
    for line in lines {
        let [method, path, status, body] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let operation = OperationName { path: "/things".into(), method: method.into(), is_in_spec: true };
        let status = StatusCode::from_bytes(status.as_bytes()).unwrap();
        let reply = Reply { status, body: body.to_owned().into(), ..Reply::default() };
        recording.add(Request { operation, path: path.into(), ..Request::default() }, reply, false, Vec::new());
    }
    recording
}

fn names(plan: &Plan, excused: bool) -> Vec<String> {
    let faults = plan.faults.iter().filter(|planned| planned.is_gated && planned.excuse.is_some() == excused);
    faults.map(|planned| format!("{} {}", planned.fault.field, planned.fault.kind.name())).collect()
}

fn plan(first: &[&str], second: &[&str]) -> Plan {
    Plan::new(&recording(first), &recording(second), None, &Scope::default(), &|_| true)
}

#[test]
fn only_successful_json_replies_offer_faults_on_the_gate() {
    let lines = [r#"GET /a 404 {"error":1}"#, "DELETE /a 204 ", "GET /b 200 pong", "GET /c 200 42"];
    let ids: Vec<_> =
        plan(&lines, &lines).faults.iter().map(|it| (it.fault.id().replace(" /things", ""), it.is_gated)).collect();
    let held_out =
        ["DELETE 204 $ wrong_status", "GET 200 $ wrong_status", "GET 404 $ wrong_status"].into_iter().map(String::from);
    let in_error = ["missing_field", "null_field", "invalid_value"].map(|kind| format!("GET 404 error {kind}"));
    assert_eq!(ids, held_out.chain(in_error).map(|id| (id, false)).collect::<Vec<_>>());
}

#[test]
fn a_form_is_excused_when_the_same_request_shows_it() {
    let first = [r#"GET /a 200 {"note":"x","list":[{"tax":1},{}]}"#];
    let second = [r#"GET /a 200 {"note":null,"list":[{"tax":1}]}"#];
    assert_eq!(names(&plan(&first, &second), true), ["note null_field", "list[].tax missing_field"]);
}

#[test]
fn a_form_that_only_another_request_or_another_state_shows_is_no_excuse() {
    let (full, null) = (r#"GET /a 200 {"note":"x"}"#, r#"GET /a 200 {"note":null}"#);
    for lines in [&[full, r#"GET /b 200 {"note":null}"#][..], &[null, "PUT /a 204 ", full]] {
        assert_eq!(names(&plan(lines, lines), true), [""; 0]);
    }
    assert_eq!(names(&plan(&[null, full], &[]), true), ["note null_field"]);
}

#[test]
fn keys_that_change_between_runs_fold_and_one_null_among_them_excuses_nothing() {
    let plan = plan(&[r#"GET /a 200 {"ann":1,"bob":null}"#], &[r#"GET /a 200 {"eve":1,"joe":null}"#]);
    assert_eq!(names(&plan, false), ["* missing_field", "* null_field", "* invalid_value"]);
}

#[test]
fn a_field_below_keys_that_are_data_is_excused_by_another_entry_with_the_same_key() {
    let is_excused = |body: &str, fault: &str| {
        let plan = plan(&[&format!("GET /a 200 {body}")], &[]);
        assert_ne!(names(&plan, true).contains(&fault.into()), names(&plan, false).contains(&fault.into()));
        names(&plan, true).contains(&fault.into())
    };
    let (missing, null) = ("[].*.a missing_field", "[].*.a null_field");
    assert!(is_excused(r#"[{"1":{"a":1},"2":{}},{"1":{}}]"#, missing));
    assert!(!is_excused(r#"[{"1":{"a":1},"2":{}},{"1":{"a":2}}]"#, missing));
    assert!(is_excused(r#"[{"1":{"a":1}},{"1":{"a":null}}]"#, null));
    assert!(!is_excused(r#"[{"1":{"a":1}},{"2":{"a":null}}]"#, null));
}

#[test]
fn a_key_that_is_a_random_name_or_an_address_is_data() {
    let plan = plan(&[r#"GET /a 200 {"by":{"name790284ef0706":1,"ann@example.com":2}}"#], &[]);
    let below: Vec<String> =
        names(&plan, false).into_iter().filter(|it| it.starts_with("by") && it.contains("null")).collect();
    assert_eq!(below, ["by null_field", "by.* null_field"]);
}

#[test]
fn waivers_excuse_and_the_choice_of_kinds_leaves_out() {
    let mut scope = Scope::default();
    scope.metatest.fault_types = Some(vec!["null_field".into()]);
    scope.waivers.push(Waiver {
        operation: "GET /th*".into(),
        field: "b".into(),
        fault: None,
        reason: "unused".into(),
    });
    let plan = Plan::new(&recording(&[r#"GET /a 200 {"a":1,"b":2}"#]), &recording(&[]), None, &scope, &|_| true);
    assert_eq!((names(&plan, false), names(&plan, true)), (vec!["a null_field".into()], vec!["b null_field".into()]));
}

#[test]
fn the_spec_folds_keys_and_tells_findings_and_unseen_fields() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let schema = "{required: [id], properties: {id: {type: string}, labels: {additionalProperties: {type: integer}}, \
                  parts: {items: {properties: {a: {}, b: {}}}}, absent: {}}}";
    let text = format!("swagger: '2.0'\npaths: {{/things: {{get: {{responses: {{200: {{schema: {schema}}}}}}}}}}}");
    std::fs::write(&file, text).unwrap();
    let first = recording(&[r#"GET /a 200 {"id":"x","labels":{"team":1},"parts":[]}"#]);
    let second = recording(&[r#"GET /a 200 {"id":null,"labels":{"team":1},"parts":[]}"#]);

    let plan = Plan::new(&first, &second, Some(&Spec::load(file.path()).unwrap()), &Scope::default(), &|_| true);

    assert!(names(&plan, false).contains(&"labels.* null_field".to_owned()));
    assert_eq!(
        plan.findings.iter().map(|it| &it.summary).collect::<Vec<_>>(),
        ["GET /things 200: id is sometimes null, which the spec forbids"]
    );
    assert_eq!(plan.unseen_fields(), 3);
}

#[test]
fn a_body_past_a_limit_is_named() {
    let deep = format!("GET /a 200 {}1{}", r#"{"a":"#.repeat(70), "}".repeat(70));
    let large = format!(r#"PUT /a 200 ["{}"]"#, "x".repeat(MAX_JSON_BYTES));
    let expected = [
        "GET /things 200: fields more than 64 levels deep get no faults.",
        "PUT /things 200: a body over 10 MB gets no faults. Ask for a smaller page.",
    ];
    assert_eq!(plan(&[&deep, &large], &[]).notices, expected);
}

#[test]
fn only_the_outermost_fields_of_a_document_get_faults() {
    let word =
        |number: usize| number.to_string().bytes().map(|digit| char::from(digit + b'a' - b'0')).collect::<String>();
    let fields: Vec<_> = (0..DOCUMENT_FIELDS).map(|number| format!(r#""{}":1"#, word(number))).collect();
    let line = format!(r#"GET /a 200 {{"parts":{{{}}}}}"#, fields.join(","));

    let plan = plan(&[&line], &[]);

    assert_eq!(names(&plan, false), ["parts missing_field", "parts null_field", "parts invalid_value"]);
    assert_eq!(plan.notices, ["GET /things 200: of its more than 1500 fields, only the outermost get faults."]);
}

#[test]
fn each_standard_fault_is_excused_by_its_own_form_alone() {
    for (first, second, excused) in [
        (r#"{"a":[1]}"#, r#"{"a":[]}"#, "a empty_list"),
        (r#"{"a":[1]}"#, r#"{"a":[2]}"#, ""),
        (r#"{"a":"x"}"#, r#"{"a":""}"#, "a empty_string"),
        (r#"{"a":"x"}"#, r#"{"a":"y"}"#, ""),
        (r#"{"a":"x"}"#, r#"{"a":1}"#, "a invalid_value"),
        (r#"{"a":"x"}"#, r#"{"a":true}"#, ""),
        (r#"{"a":1}"#, "{}", "a missing_field"),
        (r#"{"1":1}"#, r#"{"1":null}"#, "* null_field"),
    ] {
        let plan = plan(&[&format!("GET /a 200 {first}")], &[&format!("GET /a 200 {second}")]);
        assert_eq!(names(&plan, true).join(", "), excused, "{first} {second}");
    }
}

#[test]
fn keys_are_data_only_where_each_run_has_some_that_the_other_lacks() {
    let fields = |first: &str, second: &str| {
        let plan = plan(&[&format!("GET /a 200 {first}")], &[&format!("GET /a 200 {second}")]);
        plan.faults.iter().rfind(|it| it.fault.kind == FaultKind::MissingField).unwrap().fault.field.to_string()
    };
    assert_eq!(fields(r#"{"a":1}"#, r#"{"a":1,"b":2}"#), "a");
    assert_eq!(fields(r#"{"a":1,"b":2}"#, r#"{"a":1}"#), "b");
    assert_eq!(fields(r#"{"x":{},"in":[{"ann":1}]}"#, r#"{"x":{},"in":[{"bob":1}]}"#), "in[].*");
    assert_eq!(fields(r#"[{"ann":1},{"ann":1}]"#, r#"[{"bob":1},{"bob":1}]"#), "[].ann");
}

#[test]
fn a_segment_that_differs_between_runs_is_a_parameter_unless_both_are_words() {
    for (first, second, path) in [
        ("/a/x1", "/a/y2", "/a/{id}"),
        ("/a/x1", "/a/x1", "/a/x1"),
        ("/a/on", "/a/o-ff", "/a/on"),
        ("/a/on", "/a/X", "/a/{id}"),
    ] {
        let run = |path: &str| {
            let mut recording = recording(&[&format!("GET {path} 200 {{}}")]);
            recording.exchanges[0].request.operation =
                OperationName { path: path.into(), method: "GET".into(), is_in_spec: false };
            recording
        };
        let plan = Plan::new(&run(first), &run(second), None, &Scope::default(), &|_| true);
        assert_eq!(plan.faults[0].fault.reply.operation.path, path);
    }
}

#[test]
fn a_body_at_a_limit_or_a_long_text_gets_no_notice() {
    let deep = format!("GET /a 200 {}1{}", r#"{"a":"#.repeat(64), "}".repeat(64));
    let long = recording(&[
        &deep,
        &format!("PUT /a 200 {}", "x".repeat(MAX_JSON_BYTES + 1)),
        &format!("POST /a 200 [{}", " ".repeat(MAX_JSON_BYTES - 1)),
    ]);

    assert_eq!(Plan::new(&long, &recording(&[]), None, &Scope::default(), &|_| true).notices, [""; 0]);
}

#[test]
fn an_operation_is_the_specs_only_with_its_method_and_its_path() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "swagger: '2.0'\npaths: {/a: {get: {}, put: {}}, /b: {put: {}}}").unwrap();
    let spec = Spec::load(file.path()).unwrap();
    let found = |method: &str, path: &str, is_in_spec| {
        let name = OperationName { path: path.into(), method: method.into(), is_in_spec };
        operation_of(&name, &spec).map(ToString::to_string)
    };
    assert_eq!(found("PUT", "/b", true).unwrap(), "PUT /b");
    assert_eq!((found("GET", "/b", true), found("PUT", "/b", false)), (None, None));
}

#[test]
fn a_sample_shows_each_field_on_a_line_and_no_credential() {
    let secrets = antigen_base::Secrets::default();
    secrets.add("hunter22");
    let line = r#"GET /a 200 {"ids":{"17":1},"token":["abc"],"auth":true,"note":"is hunter\u00322"}"#;
    let plan = plan(&[line], &[]);
    let lines = sample::lines(plan.catalog.outlines.values().next().unwrap(), &secrets);

    let expected = r#"{|  "ids": {|    "*": 1|  },|  "token": [|    "***"|  ],|  "auth": true,|  "note": "is ***"|}"#;
    assert_eq!(lines.iter().map(|it| &*it.text).collect::<Vec<_>>().join("|"), expected);
}
