//! The faults off the gate.

use serde_json::json;

use crate::support::fixture_text;
use crate::support::project::Project;

/// Each row is a fault, its verdict, and whether the spec forbids it.
const HELD_OUT: &str = "
    GET /orders 200 $ wrong_status              escaped  true
    GET /orders 200 $ wrong_content_type        escaped  true
    GET /orders 200 status wrong_value          escaped  false
    GET /orders 200 status out_of_enum          caught   true
    GET /orders 200 status invariant:known      caught   true
    GET /orders 200 count wrong_value           escaped  false
    GET /orders 200 count out_of_range          escaped  true
    GET /orders 200 count invariant:some        escaped  false
    GET /orders 200 mail wrong_value            escaped  false
    GET /orders 200 mail bad_format             escaped  true
    GET /orders 200 lines dropped_element       caught   false
    GET /orders 200 lines repeated_element      caught   true
    GET /orders 200 lines[].sku wrong_value     caught   false
    GET /orders 200 lines[].sku last_element    escaped  true
    GET /orders/{orderId} 404 $ wrong_status       caught   true
    GET /orders/{orderId} 404 error missing_field  caught   false
    GET /orders/{orderId} 404 error null_field     escaped  false
    GET /orders/{orderId} 404 error invalid_value  escaped  false
    GET /orders/{orderId} 404 error empty_string   escaped  false";

const SETTINGS: &str = "
spec: orders.yaml
invariants:
  /orders:
    GET:
      - {name: known, field: status, in: [NEW, PAID]}
      - {name: some, if: {field: status, equals: NEW}, then: {field: count, greater_than: 2}}
      - {name: idle, if: {field: status, equals: PAID}, then: {field: count, is_not_null: true}}
      - {name: broken, field: count, less_than: 3}
";

pub fn orders() -> Project {
    let project = Project::with_tests(&["OrdersTest"]);
    project.write("orders.yaml", &fixture_text("orders.yaml"));
    project.write("antigen.yml", SETTINGS);
    project
}

#[test]
fn each_has_its_verdict_and_none_counts_unless_it_is_chosen() {
    let project = orders();
    let run = project.simulate_all(&[]).says(&[
        "Held out:    36.8%, 7 of 19",
        "no reply gave the invariant idle anything to break",
        "a reply breaks the invariant broken",
    ]);

    let held_out = run.report()["faults"].as_array().unwrap().iter().filter(|fault| fault["gated"] == false);
    let found: Vec<_> =
        held_out.map(|it| format!("{} {} {}", it["id"], it["verdict"], it["spec_forbids"]).replace('"', "")).collect();
    let expected: Vec<_> =
        HELD_OUT.trim().lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(found, expected);
    assert_eq!(project.server.calls().len(), 2 * 2);

    let chosen = project.simulate(&["--faults", "out_of_enum,dropped_element"]).exits(0);
    assert_eq!(
        chosen.summary()["faults"],
        json!({"total": 2, "caught": 2, "escaped": 0, "inconclusive": 0, "excused": 0})
    );
    assert_eq!(project.simulate(&["--faults", "error_body"]).exits(1).summary()["faults"]["total"], 4);
}
