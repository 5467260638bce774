//! Tests that are not in the usual task of a build. This project has TestNG's, with a Gradle and a Maven build.

use crate::suites::name_is_checked;
use crate::support::libraries::has_program;
use crate::support::project::Project;

const SIMULATE: &str = "simulate --faults null_field --no-held-out";

fn table() -> String {
    name_is_checked(&["before", "first", "second", "given"]) + "GET /after name=escaped unused=escaped"
}

#[test]
fn the_only_gradle_suite_that_has_tests_is_judged() {
    let project = Project::copy_of("tasks");
    project.run_line(SIMULATE).says(&["so those of `apiTest` are judged"]).has_verdicts(&table());
    assert!(!project.server.calls().contains(&"GET /harmful".to_owned()));
}

#[test]
fn maven_and_failsafe_are_chosen_by_their_options() {
    if has_program("mvn") {
        let project = Project::copy_of("tasks");
        let simulate = |task: &str| project.run_line(&format!("{SIMULATE} --build-tool maven --test-task {task}"));
        simulate("verify").exits(2).says(&["has no test task `verify`", "--test-task: test, failsafe"]);
        simulate("failsafe").has_verdicts(&table());
        project.write("suite.xml", &project.read("suite.xml").replace("<classes>", "<method-selectors/><classes>"));
        simulate("failsafe").exits(2).says(&["suite.xml:6: Antigen does not understand this <method-selectors>"]);
    }
}
