//! Commands that are judged by their exit code: their clean-up, their links and their own servers.

use std::path::Path;

use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;
use crate::support::run::Finished;

fn simulate(project: &Project, options: &[&str], command: &[&str]) -> Finished {
    let head = ["simulate", "--faults", "null_field", "--no-held-out"];
    project.run_with_real_tools(&[&head[..], options, &["--"], command].concat())
}

/// Each suite checks `name` in its test, and trips over `unused` in its clean-up.
fn clean_up_is_no_catch(project: &Project, file: &str, source: &str, line: &str) {
    project.write(file, source);
    project.write("check.sh", line);
    simulate(project, &["--base-url", &project.server.url], &["sh", "check.sh"])
        .has_verdicts("GET /tidied name=caught unused=escaped");
}

#[test]
fn a_failed_teardown_of_pytest_behind_a_script_is_no_catch() {
    let Some(pytest) = provided("ANTIGEN_TEST_PYTEST") else { return };
    clean_up_is_no_catch(&Project::new(), "test_tidy.py", &fixture_text("commands/tidy.py"), &pytest);
}

#[test]
fn a_failed_after_hook_of_any_node_runner_is_no_catch() {
    let Some(modules) = provided("ANTIGEN_TEST_NODE_MODULES") else { return };
    let runners = [
        ("tidy.test.js", r#"const { test, afterEach } = require("node:test");"#, "node tidy.test.js"),
        ("tidy.test.js", "", "node_modules/.bin/jest"),
        ("tidy.test.js", "const test = it;", "node_modules/.bin/mocha tidy.test.js"),
        ("tidy.test.mjs", r#"import { test, afterEach } from "vitest";"#, "node_modules/.bin/vitest run"),
    ];
    for (file, head, line) in runners {
        let project = Project::new();
        project.write("package.json", "{}");
        std::os::unix::fs::symlink(Path::new(&modules), project.path("node_modules")).unwrap();
        clean_up_is_no_catch(&project, file, &format!("{head}\n{}", fixture_text("commands/tidy.js.txt")), line);
    }
}

#[test]
fn a_failed_cleanup_of_go_is_no_catch_and_its_links_lead_to_the_proxy() {
    if has_program("go") {
        let mut project = Project::new();
        project.environment.push(("REAL_SERVER", format!("at {}", project.server.url)));
        project.write("go.mod", "module tidy\n\ngo 1.20\n");
        project.write("tidy_test.go", &fixture_text("commands/tidy.go.txt"));

        simulate(&project, &["--base-url", &project.server.url], &["go", "test"]).has_verdicts(
            "POST /links id=escaped link=caught name=escaped unused=escaped\nGET /tidied name=caught unused=escaped",
        );

        assert_eq!(project.server.calls(), ["POST /links", "GET /tidied"].repeat(2));
    }
}

#[test]
fn what_the_tests_own_server_fetches_is_no_operation_and_a_strict_test_gets_one_line() {
    if has_program("node") {
        let project = Project::new();
        project.write("gateway.js", &fixture_text("commands/gateway.js.txt"));

        let run = simulate(&project, &[], &["node", "gateway.js"]).exits(0).has_verdicts("GET /greeting text=caught");

        assert_eq!([&run.summary()["operations"]["total"], &run.summary()["operations"]["reached"]], [1, 1]);
        assert_eq!(run.report()["strict"][0]["reason"].as_str().unwrap().lines().count(), 1);
    }
}
