//! The tests of other languages, run by their own commands.

use crate::suites::name_is_checked;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;

const ECHO: &str = "POST /echoes id=escaped name=caught unused=escaped\n";

#[test]
fn pytest_is_judged_test_by_test() {
    let Some(pytest) = provided("ANTIGEN_TEST_PYTEST") else { return };
    let project = Project::copy_of("python");

    let run = project.run_with_real_tools(&["simulate", "--no-held-out", "--", &pytest, "-q"]).exits(1);

    let table = name_is_checked(&["requests"]) + ECHO + "GET /cleanups name=escaped unused=escaped";
    let run =
        run.has_verdicts(&table).says(&["test_api.test_adds_numbers\n      It ran in pytest. It may be a unit test."]);
    assert_eq!(run.faults("tests")["GET /requests 200 name null_field"][0]["location"], "test_api.py:18");
    assert_eq!(project.server.calls().len(), 2 * 3);
}

#[test]
fn npm_test_is_judged_by_its_exit_code() {
    if has_program("npm") {
        let project = Project::copy_of("node");
        let run = project.run_with_real_tools(&["simulate", "--no-held-out", "--jobs", "2", "--", "npm", "test"]);
        run.has_verdicts(&(name_is_checked(&["http"]) + ECHO));
    }
}

#[test]
fn go_test_is_told_that_the_proxy_is_the_api() {
    if has_program("go") {
        let project = Project::copy_of("go");
        let arguments = ["simulate", "--no-held-out", "--base-url", &project.server.url, "--", "go", "test", "./..."];
        project.run_with_real_tools(&arguments).has_verdicts(&name_is_checked(&["go"]));
        assert_eq!(project.server.calls().len(), 2 * 2);
    }
}

#[test]
fn a_command_that_is_missing_fails_or_calls_nothing_is_no_success() {
    let project = Project::new();
    let simulate = |words: &[&str]| project.run_with_real_tools(&[&["simulate", "--threshold", "0"], words].concat());
    simulate(&["--", "no-such-program"]).exits(3).says(&["there is no program `no-such-program`", "hint:"]);
    simulate(&["--", "sh", "-c", "echo broken; exit 1"]).exits(1).says(&["exit code 1\n      broken"]);
    simulate(&["--", "true"]).exits(1).says(&["sent nothing through HTTP_PROXY", "No test got a 2xx"]);
    simulate(&["--tests", "a", "--", "true"]).exits(2).says(&["--tests cannot choose"]);
    simulate(&[]).exits(2).says(&["has no build.gradle(.kts) and no pom.xml", "-- pytest"]);
}
