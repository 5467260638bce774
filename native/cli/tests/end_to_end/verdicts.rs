//! What the judge says of suites whose right verdicts are known.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::project::Project;

const FIELDS: &str = r#"
    GET /order-items    name=caught unused=escaped
    GET /user-profiles  name=escaped unused=escaped
    GET /nested         ["geo.lat"]=escaped address=caught address.city=escaped items=caught items[].price=escaped
    GET /list           $=caught [].name=caught [].unused=escaped
    GET /nullable       name=escaped note=caught
"#;

fn set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(ToString::to_string).collect()
}

#[test]
fn a_fault_is_caught_exactly_where_its_field_is_checked() {
    let project = Project::with_tests(&["FieldsTest"]);

    let run = project.simulate(&[]).exits(1).has_verdicts(FIELDS);

    assert_eq!(run.summary()["outcome"], "below_goal");
    assert_eq!(project.server.calls().len(), 2 * 5, "no fault may reach the server");
    let report: Value = serde_json::from_str(&project.read("fault_simulation_report.json")).unwrap();
    let details = json!([{"test": "checksOneField", "caught": false, "error": null}]);
    assert_eq!(
        report["/order-items"]["unused"]["null_field"],
        json!({"caught_by_any_test": false, "details": details})
    );
    assert_eq!(report["/order-items"]["name"]["null_field"]["caught_by_any_test"], true);
}

#[test]
fn one_worker_under_plain_java_agrees_and_a_threshold_is_the_gate() {
    let mut project = Project::with_tests(&["FieldsTest"]);
    project.environment.push(("ANTIGEN_WORKER_HOST", "java".to_owned()));
    project.simulate(&["--jobs", "1", "--threshold", "30%"]).exits(0).has_verdicts(FIELDS);
}

#[test]
fn fresh_values_are_carried_into_the_replies_that_echo_them() {
    Project::with_tests(&["FreshValuesTest"]).simulate(&[]).has_verdicts(
        "POST /echoes      id=escaped name=caught unused=escaped
         POST /uniques     id=escaped name=escaped unused=escaped
         POST /rounds      id=caught name=escaped unused=escaped
         GET /rounds/{id}  id=escaped name=caught unused=escaped
         GET /terms        name=escaped unused=inconclusive
         GET /searches     name=escaped unused=escaped",
    );
}

#[test]
fn state_that_tests_share_is_replayed_and_never_outlives_a_fault() {
    Project::with_tests(&["SharedStateTest"]).simulate(&[]).has_verdicts(
        "POST /login        token=missing_field:caught,null_field:caught,invalid_value:caught,empty_string:escaped unused=escaped
         POST /ordered      id=caught name=escaped unused=escaped
         GET /ordered/{id}  id=escaped name=caught unused=escaped
         GET /cached        name=caught unused=escaped",
    );
}

#[test]
fn a_failed_clean_up_an_assumption_and_an_unrecorded_request_catch_nothing() {
    Project::with_tests(&["NoCatchTest"]).simulate(&[]).has_verdicts(
        "GET /cleanups     name=escaped unused=escaped
         GET /assumptions  name=escaped unused=escaped
         GET /detours      name=inconclusive unused=escaped",
    );
}

#[test]
fn a_test_that_takes_its_jvm_down_is_inconclusive_and_the_run_goes_on() {
    let verdicts =
        "name=missing_field:escaped,null_field:escaped,invalid_value:escaped,empty_string:inconclusive unused=escaped";
    let table = ["exits", "hangs", "hoards"].map(|path| format!("GET /{path} {verdicts}\n")).concat();
    Project::with_tests(&["FatalTest"]).simulate(&[]).exits(1).has_verdicts(&table);
}

#[test]
fn brittle_strict_and_flaky_tests_are_told_apart() {
    let run = Project::with_tests(&["UnfitTest"]).simulate(&["--jobs", "1"]);

    assert_eq!(run.tests_listed("brittle"), set(&["comparesTheText", "needsAnEmptyServer"]), "{}", run.text);
    assert_eq!(run.tests_listed("strict"), set(&["countsTheFields"]));
    assert_eq!(run.tests_listed("set_aside"), set(&["failsFromItsFifthRunOn"]));
    let report = run.report();
    let flaky = report["faults"].as_array().unwrap().iter().filter(|fault| fault["path"] == "/flakes");
    assert_eq!(flaky.map(|fault| fault["verdict"].as_str().unwrap()).collect::<Vec<_>>(), ["inconclusive"; 8]);
}

#[test]
fn a_test_that_cannot_be_replayed_is_judged_live_only_when_allowed() {
    let project = Project::with_tests(&["LiveOnlyTest"]);
    let run = project
        .simulate(&[])
        .has_verdicts("POST /hashes hash=inconclusive id=inconclusive name=inconclusive unused=inconclusive");
    assert_eq!(run.tests_listed("set_aside"), set(&["checksAValueThatTheServerDerives"]));
    assert_eq!(project.server.calls().len(), 2);

    project.write("antigen.yml", "validation: {liveFallback: true}");
    project.simulate(&[]).has_verdicts("POST /hashes hash=caught id=escaped name=escaped unused=escaped");
}

#[test]
fn rest_assured_is_judged_in_every_encoding_and_thread() {
    let table = ["gzip", "plain", "chunked", "threads"].map(|path| format!("GET /{path} name=caught unused=escaped\n"));
    Project::with_tests(&["RestAssuredTest"]).simulate(&[]).has_verdicts(&table.concat());
}

#[test]
fn a_waiver_takes_its_faults_out_of_the_rate() {
    let project = Project::with_tests(&["FieldsTest"]);
    project.write("antigen.yml", "waive: [{operation: GET /order-*, field: unused, reason: No client reads it}]");

    let run = project.simulate(&["--tests", "*.checksOneField"]).exits(0);

    let counts = json!({"total": 4, "caught": 4, "escaped": 0, "inconclusive": 0, "excused": 4});
    assert_eq!(run.summary()["faults"], counts);
}

#[test]
fn an_excluded_operation_never_reaches_the_server() {
    let project = Project::with_tests(&["FreshValuesTest"]);
    project.simulate(&["--exclude", "DELETE /rounds/*"]).exits(1).says(&["createsReadsAndDeletes", "it is excluded"]);
    assert!(project.server.calls().iter().all(|call| !call.starts_with("DELETE")));
}

#[test]
fn nothing_to_judge_is_a_failure_even_with_a_threshold_of_zero() {
    let mut project = Project::new();
    project.lacks.push("rest-assured");
    let simulate = || project.simulate(&["--threshold", "0"]).exits(1);
    simulate().says(&["There are no tests"]);

    project.write("src/test/java/EmptyTest.java", "class EmptyTest {}");
    simulate().says(&["No test ran"]);

    project.write("src/test/java/EmptyTest.java", "class EmptyTest { @org.junit.jupiter.api.Test void idles() {} }");
    simulate().says(&["No test got a 2xx reply"]);
}

#[test]
fn the_time_limits_end_the_stage_that_they_are_for() {
    let project = Project::with_tests(&["FieldsTest"]);
    project.simulate(&["--timeout-build", "1ms"]).exits(1).says(&["Compiling timed out", "timeouts.build"]);

    let run = project.simulate(&["--timeout-metatest", "1ms"]).exits(1).says(&["time ran out (timeouts.metatest)"]);
    assert_eq!(run.summary()["faults"]["inconclusive"], run.summary()["faults"]["total"]);

    project.server.stop_answering();
    project.simulate(&["--timeout-test", "2s"]).exits(1).says(&["The tests timed out", "timeouts.test"]);
}

#[test]
fn four_workers_and_the_reference_run_agree_with_the_fast_path() {
    let project = Project::with_tests(&["FieldsTest", "FreshValuesTest", "SharedStateTest", "NoCatchTest"]);
    let one = project.simulate_all(&["--jobs", "1", "--fresh"]);
    let four = project.simulate_all(&["--jobs", "4", "--fresh", "--reference", "12", "--seed", "7"]);

    assert_eq!(one.faults("verdict"), four.faults("verdict"));
    four.says(&["Reference:   12 of 12 verdicts agree"]);
}

#[test]
fn the_reference_run_can_disagree() {
    let run = Project::with_tests(&["WarmOnlyTest"]).simulate(&["--jobs", "1", "--threshold", "0", "--reference", "8"]);
    run.exits(1).says(&["4 of 8 verdicts agree", "name null_field: caught, and escaped in the reference run"]);
}

#[test]
fn a_test_that_is_set_aside_after_the_injection_loses_its_catches() {
    let project = Project::with_tests(&["OneJvmOnlyTest"]);
    let run = project.simulate(&["--jobs", "1", "--reference", "1"]);

    assert_eq!(run.tests_listed("set_aside"), set(&["leavesALockFile"]));
    run.has_verdicts("GET /locked name=inconclusive unused=inconclusive");
}

#[test]
fn a_test_that_fails_with_no_fault_stops_the_run_unless_it_then_passes() {
    let project = Project::with_tests(&["UnsteadyTest"]);
    project
        .simulate(&[])
        .exits(1)
        .says(&["Failing tests:\n  - UnsteadyTest.alwaysFails", "fail with no fault injected"]);

    std::fs::remove_file(project.path("has failed")).unwrap();
    let run = project.simulate(&["--tests", "failsOnce", "--tests", "isSteady"]).has_verdicts(
        "GET /unsteady  name=inconclusive unused=inconclusive
         GET /steady    name=caught unused=escaped",
    );
    assert_eq!(run.tests_listed("set_aside"), set(&["failsOnce"]));
}

#[test]
fn metatests_exclusion_of_a_login_leaves_the_rest_of_the_test_judged() {
    let project = Project::with_tests(&["SharedStateTest"]);
    project.write("src/test/resources/config.yml", "exclusions: {urls: ['*/login*'], tests: ['keeps*']}");
    project.simulate(&[]).has_verdicts(
        "POST /ordered      id=caught name=escaped unused=escaped
         GET /ordered/{id}  id=escaped name=caught unused=escaped",
    );
}

#[test]
fn nothing_that_a_fault_leaves_behind_decides_another() {
    let table = ["fields", "properties", "settings", "filters"]
        .map(|path| format!("GET /{path} name=escaped unused=escaped\n"));
    let run = Project::with_tests(&["LeftoverTest"]).simulate(&[]).has_verdicts(&table.concat());
    assert_eq!(run.tests_listed("set_aside"), set(&[]));
}

#[test]
fn a_tests_extensions_have_their_say() {
    Project::with_tests(&["ExtendedTest"]).simulate(&[]).has_verdicts(
        "GET /forgiven  name=escaped unused=escaped
         GET /gathered  name=caught unused=escaped
         GET /softly    name=caught unused=escaped",
    );
}
