//! The reports, and the commands that read them.

use std::process::Command;

use serde_json::Value;

use crate::extended_faults::orders;
use crate::support::fixture;
use crate::support::libraries::provided;
use crate::support::project::Project;

#[test]
fn the_page_shows_what_is_unguarded_in_a_real_browser_and_the_other_forms_hold() {
    let mut project = orders();
    let step = project.outside("step.md");
    project.environment.push(("GITHUB_STEP_SUMMARY", step.display().to_string()));
    project.simulate_all(&[]);

    assert!(std::fs::read_to_string(step).unwrap().contains("| GET /orders 200 | mail | missing\\_field,"));
    let sarif: Value = serde_json::from_str(&project.read("build/reports/antigen/report.sarif")).unwrap();
    let path = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!((&path["artifactLocation"]["uri"], &path["region"]["startLine"]), (&"orders.yaml".into(), &5.into()));

    let Some(modules) = provided("ANTIGEN_TEST_CHROMIUM").and(provided("ANTIGEN_TEST_NODE_MODULES")) else { return };
    let mut check = Command::new("node");
    check.arg(fixture("check-reports.cjs")).arg(project.path("build/reports/antigen")).env("NODE_PATH", modules);
    let output = check.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_assertions_that_it_suggests_catch_what_escaped() {
    let project = Project::with_tests(&["RestAssuredTest"]);
    let paths = ["/nested", "/list", "/nullable"];
    let write_test = |checks: &dyn Fn(&str) -> String| {
        let calls =
            paths.map(|path| format!("io.restassured.RestAssured.get(Http.BASE + \"{path}\").then(){};", checks(path)));
        let imports = "import static org.hamcrest.Matchers.*; import java.util.*; import io.restassured.http.*;";
        let source = format!(
            "{imports} class AdvisedTest {{ @org.junit.jupiter.api.Test void reads() {{ {} }} }}",
            calls.concat()
        );
        project.write("src/test/java/AdvisedTest.java", &source);
    };
    let arguments = ["--tests", "AdvisedTest", "--faults", "standard,wrong_status,wrong_content_type,last_element"];
    write_test(&|_| String::new());
    let first = project.simulate(&arguments).exits(1);
    assert_eq!(first.summary()["faults"]["caught"], 0);

    let faults = first.report()["faults"].as_array().unwrap();
    write_test(&|path| {
        faults.iter().filter(|it| it["path"] == path).map(|it| it["assertion"].as_str().unwrap()).collect()
    });
    project.simulate(&arguments).exits(0);
}

#[test]
fn one_fault_is_replayed_with_the_tests_output() {
    let project = orders();
    let replay = |fault| project.run(&["replay", fault, "--base-url", &project.server.url]);

    replay("GET /orders 200 count null_field").exits(0).says(&[
        "--- OrdersTest.readsAnOrder ---\nReading an order\nIt failed at OrdersTest.java:15: ",
        "count null_field: caught",
    ]);
    replay("GET /orders 200 mail null_field")
        .exits(1)
        .says(&["It passed.", "OrdersTest.java:10, add a check that mail is a string"]);
    replay("GET /orders 200 mial null_field").exits(2).says(&["Did you mean 'GET /orders 200 mail null_field'?"]);
}

#[test]
fn a_baseline_fails_on_new_escapes_alone() {
    let project = orders();
    project.simulate(&[]).exits(1);
    for (report, copy) in
        [("build/reports/antigen/report.json", "full.json"), ("fault_simulation_report.json", "short.json")]
    {
        project.write(copy, &project.read(report));
    }
    project.simulate(&["--baseline", "full.json"]).exits(0).says(&["0 better, 0 worse"]);

    let test = "src/test/java/OrdersTest.java";
    project.write(test, &project.read(test).replace(r#"path("count").isInt()"#, r#"has("mail")"#));
    for baseline in ["full.json", "short.json"] {
        project.simulate(&["--baseline", baseline]).exits(1).says(&[
            "1 better, 3 worse",
            "Worse than the baseline:\n  - GET /orders 200 count missing_field",
            "Better than the baseline:\n  - GET /orders 200 mail missing_field",
        ]);
    }
    project.simulate(&["--baseline", "orders.yaml"]).exits(2).says(&["orders.yaml: this is not a report", "hint:"]);
}

#[test]
fn no_file_that_it_writes_holds_a_credential() {
    let mut project = Project::with_tests(&["LoginTest"]);
    project.environment.push(("SHOP_PASSWORD", "correct-horse".to_owned()));
    project.simulate(&["--record", "build/reports/recording.json"]).exits(0);
    let live = project.simulate_all(&[]);
    let written = project.files_in("build/reports").into_iter();
    let others = ["fault_simulation_report.json", "build/antigen/verdicts.json"]
        .map(|name| (name.to_owned(), project.read(name)));

    for (name, content) in written.chain(others).chain([("the output".to_owned(), live.text.clone())]) {
        assert!(["correct-horse", "tok0000", "s3cr"].iter().all(|secret| !content.contains(secret)), "{name}");
    }
    assert!(project.read("build/reports/antigen/report.json").contains("***"));
    let replayed = project.simulate_all(&["--recording", "build/reports/recording.json", "--fresh"]);
    assert_eq!(replayed.faults("verdict"), live.faults("verdict"));
}
