//! What the user adds to a plan, and leaves out of it.

use antigen_config::{Invariant, MetatestConfig, Operator, Rule};
use antigen_events::TestName;
use serde_json::{Value, json};

use super::*;

fn ids(recording: &Recording, scope: &Scope) -> Vec<String> {
    let plan = Plan::new(recording, &Recording::default(), None, scope, &|_| true);
    plan.faults.iter().map(|it| it.fault.id()).collect()
}

#[test]
fn redirects_broken_replies_and_those_that_no_test_receives_offer_nothing() {
    let mut lines = recording(&["GET /a 302 ", "PUT /a 200 ", "POST /a 400 ", "PATCH /a 200 "]);
    lines.exchanges[1].reply.is_broken = true;
    let plan = Plan::new(&lines, &Recording::default(), None, &Scope::default(), &|exchange| exchange != 3);
    assert_eq!(plan.faults.iter().map(|it| it.fault.id()).collect::<Vec<_>>(), ["POST /things 400 $ wrong_status"]);
}

#[test]
fn metatests_lists_choose_operations_urls_and_tests() {
    let mut lines = recording(&["GET /users/7 200 "]);
    lines.exchanges[0].request.operation.path = "/users/{userId}".into();
    lines.exchanges[0].request.origin = "http://shop".into();
    lines.nodes[0].test.name = TestName { class: "a.UserTest".into(), method: "reads[2]".into() };
    let is_covered = |metatest| !ids(&lines, &Scope { metatest, ..Scope::default() }).is_empty();

    for (method, path, expected) in [
        ("GET", "/users/{id}", true),
        ("*", "/users/*", true),
        ("PUT", "/users/{id}", false),
        ("GET", "/users/me", false),
    ] {
        assert_eq!(
            is_covered(MetatestConfig { endpoints: vec![(method.into(), path.into())], ..Default::default() }),
            expected
        );
    }
    for (glob, expected) in
        [("http://shop/*", false), ("/users/7", false), ("/users/{userId}", false), ("/orders", true)]
    {
        assert_eq!(is_covered(MetatestConfig { excluded_urls: vec![glob.into()], ..Default::default() }), expected);
    }
    for (glob, expected) in
        [("reads", false), ("UserTest.*", false), ("a.UserTest", false), ("a.UserTest.reads", false), ("writes", true)]
    {
        assert_eq!(is_covered(MetatestConfig { excluded_tests: vec![glob.into()], ..Default::default() }), expected);
    }
}

#[test]
fn a_waiver_must_match_the_operation_the_field_and_the_kind() {
    for (operation, fault, excused) in [("GET *", Some("null_field"), "a null_field"), ("PUT *", None, "")] {
        let waiver = Waiver {
            operation: operation.into(),
            field: "*".into(),
            fault: fault.map(Into::into),
            reason: "unused".into(),
        };
        let scope = Scope { waivers: vec![waiver], ..Scope::default() };
        let plan = Plan::new(&recording(&[r#"GET /a 200 {"a":1}"#]), &recording(&[]), None, &scope, &|_| true);
        assert_eq!(names(&plan, true).join(", "), excused);
        assert!(plan.faults.iter().filter_map(|it| it.excuse.as_ref()).all(|it| it == "Waived: unused"));
    }
}

/// The invariant's faults, each with the body that it gives, then the findings and the notices.
fn under(field: &str, demands: &[(Operator, Value)], lines: &[&str]) -> String {
    let rule = Rule { field: field.into(), demands: demands.to_vec() };
    let invariant =
        Invariant { name: "it".into(), method: "GET".into(), path: "/things".into(), condition: None, rule };
    let (lines, scope) = (recording(lines), Scope { invariants: vec![invariant], ..Scope::default() });
    let plan = Plan::new(&lines, &recording(&[]), None, &scope, &|_| true);
    let describe = |it: &Planned| {
        let body = it.fault.apply(&lines.exchanges[it.offered_by[0]].reply).unwrap().reply.body;
        format!("{} {} {}", it.fault.field, it.fault.name(), String::from_utf8_lossy(&body))
    };
    let faults = plan.faults.iter().filter(|it| it.fault.kind == FaultKind::Invariant).map(describe);
    faults
        .chain(plan.findings.iter().map(|it| it.summary.clone()))
        .chain(plan.notices.clone())
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn each_demand_of_an_invariant_is_a_fault_wherever_it_holds() {
    use Operator::*;
    let (positive, small) = ((GreaterThan, json!(0)), (LessThan, json!(9)));
    assert_eq!(
        under("a.n", &[positive.clone(), small], &[r#"GET /a 200 {"a":[{"n":[5]}]}"#]),
        r#"a[].n invariant:it:greater_than {"a":[{"n":[0]}]}; a[].n invariant:it:less_than {"a":[{"n":[9]}]}"#
    );
    let idle = "GET /things: no reply gave the invariant it anything to break.";
    let broken = format!("GET /things 200: a reply breaks the invariant it; {idle}");
    let positive = &[positive];
    assert_eq!(under("n", positive, &[r#"GET /a 200 {"n":0}"#]), broken);
    for line in [r#"GET /a 200 {"n":null}"#, r#"GET /a 200 {"m":1}"#, r#"GET /a 404 {"n":1}"#, r#"PUT /a 200 {"n":1}"#]
    {
        assert_eq!(under("n", positive, &[line]), idle, "{line}");
    }
    for (operator, value) in [
        (IsNotNull, "null"),
        (IsNotEmpty, "null"),
        (IsNotEmpty, "[]"),
        (IsNotEmpty, "\"\""),
        (IsEmpty, "[1]"),
        (IsNull, "1"),
    ] {
        assert_eq!(under("n", &[(operator, Value::Null)], &[&format!(r#"GET /a 200 {{"n":{value}}}"#)]), broken);
    }
}

#[test]
fn an_invariant_is_broken_with_a_value_of_the_fields_own_kind() {
    use Operator::*;
    for (operator, operand, value, wrong) in [
        (IsEmpty, json!(null), "[]", r#"["unexpected"]"#),
        (IsEmpty, json!(null), "null", r#""unexpected""#),
        (IsNotEmpty, json!(null), r#""x""#, r#""""#),
        (NotEquals, json!(5), r#""x""#, r#""5""#),
        (NotEquals, json!(false), "true", "false"),
        (Equals, json!(5), "5.0", "6.0"),
        (GreaterThanOrEqual, json!("bb"), r#""c""#, r#""b""#),
        (GreaterThanOrEqual, json!("2026-02-01"), r#""2026-03-01""#, r#""2022-02-01""#),
        (GreaterThanOrEqual, json!(3), "5", "2"),
        (LessThanOrEqual, json!("bb"), r#""a""#, r#""bbz""#),
        (LessThan, json!(7.5), "5", "8"),
        (LessThan, json!("$[*].max"), "5", "9"),
    ] {
        let body = |value| format!(r#"{{"n":{value},"max":9}}"#);
        assert_eq!(
            under("n", &[(operator, operand)], &[&format!("GET /a 200 {}", body(value))]),
            format!("n invariant:it {}", body(wrong))
        );
    }
    let seen_elsewhere = under(
        "n",
        &[(IsNull, Value::Null)],
        &[r#"GET /a 200 {"n":null}"#, r#"GET /b 200 {"n":""}"#, r#"GET /c 200 {"n":7}"#],
    );
    assert!(seen_elsewhere.starts_with(r#"n invariant:it {"n":7};"#), "{seen_elsewhere}");
}
