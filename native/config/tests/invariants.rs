mod support;

use antigen_config::{FaultKind, Operator};
use serde_json::json;
use support::Project;

#[test]
fn the_rules_of_every_kind_of_file_add_up() {
    let config = Project::with(&[
        ("antigen.yml", "invariants:\n  /a:\n    get: [{name: own, field: total, greater_than: 0, in: [1, '2']}]"),
        (
            "src/main/resources/config.yml",
            "endpoints:\n  /b/{id}:\n    GET:\n      invariants:\n      - name: old\n        quantifier: all\n        \
             if: {field: status, equals: PAID}\n        then: {field: paidAt, is_not_null: true}",
        ),
        (
            "src/test/resources/antigen/simulation/features/c.yaml",
            "feature: C\ninvariants: {/c: {POST: {invariants: [{name: feature, field: a, is_empty: true}]}}}",
        ),
        (
            "src/test/resources/antigen/simulation/com.acme.DTest.antigen.yml",
            "endpoints: {/d: {GET: {invariants: [{name: class, field: a, less_than: $.b}]}}}",
        ),
    ])
    .load(None)
    .unwrap();

    let names: Vec<_> = config.invariants.iter().map(|it| format!("{} {} {}", it.method, it.path, it.name)).collect();
    assert_eq!(names, ["GET /a own", "GET /b/{id} old", "GET /d class", "POST /c feature"]);
    assert_eq!(config.invariants[0].rule.demands, [(Operator::In, json!([1, "2"])), (Operator::GreaterThan, json!(0))]);
    assert_eq!(config.invariants[1].condition.as_ref().unwrap().demands, [(Operator::Equals, json!("PAID"))]);
}

#[test]
fn a_faulty_rule_is_refused_with_its_line() {
    let refusal =
        |rule| Project::with(&[("antigen.yml", &format!("invariants:\n  /a:\n    GET:\n    - {rule}"))]).refusal(None);
    assert!(refusal("{name: a, field: b, greater_then: 0}").contains("Did you mean `greater_than`?"));
    assert!(refusal("{name: a, field: b}").starts_with("antigen.yml:4: `invariants./a.GET[1]` demands nothing"));
    assert!(refusal("{name: a, if: {field: b, equals: 1}}").contains("needs `then`"));
}

#[test]
fn the_gate_holds_what_is_chosen_and_nothing_else() {
    let project = Project::with(&[("antigen.yml", "validation: {faults: [null_field, wrong_status]}")]);
    let gate = project.load(None).unwrap().validation.faults;
    let held =
        |status| FaultKind::all().filter(|kind| gate.holds(*kind, status)).map(FaultKind::name).collect::<Vec<_>>();
    assert_eq!((held(200), held(404)), (vec!["null_field", "wrong_status"], vec!["wrong_status"]));
    assert!(Project::with(&[("antigen.yml", "validation: {faults: [extnded]}")]).refusal(None).contains("`extended`?"));
}
