//! Commands whose tests are judged one by one, in processes that stay warm: their set-ups and their shared state.

use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;
use crate::support::run::Finished;

const LOGIN_AND_PROFILE: &str = "POST /login   token=caught unused=escaped
                                 GET /profile  name=caught unused=escaped";

fn simulate(project: &Project, options: &[&str], command: &str) -> Finished {
    let head = ["simulate", "--faults", "null_field", "--no-held-out"];
    project.run_with_real_tools(&[&head[..], options, &["--", "sh", "-c", command]].concat())
}

/// The log is outside the sandbox, as a database would be. Returns the run and the lines of the log.
fn simulate_with_log(mut project: Project, command: &str) -> (Finished, Vec<String>) {
    let log = project.outside("log.txt");
    std::fs::write(&log, "").unwrap();
    project.write("antigen.yml", &format!("sandbox: {{write: ['{}']}}", log.display()));
    project.environment.push(("LOG", log.display().to_string()));
    let run = simulate(&project, &[], command);
    (run, std::fs::read_to_string(log).unwrap().lines().map(String::from).collect())
}

fn count(log: &[String], line: &str) -> usize {
    log.iter().filter(|it| *it == line).count()
}

#[test]
fn a_node_application_starts_once_and_steps_that_share_a_variable_are_judged_together() {
    let Some(modules) = provided("ANTIGEN_TEST_NODE_MODULES") else { return };
    let as_in_jest = "const [before, after] = [beforeAll, afterAll];";
    for (head, command) in [
        (r#"const { describe, it, before, after } = require("node:test");"#, "node steps.test.js"),
        ("", "node_modules/.bin/mocha steps.test.js"),
        (as_in_jest, "node_modules/.bin/jest"),
        (as_in_jest, "node_modules/.bin/vitest run --globals"),
    ] {
        let project = Project::new();
        project.write("package.json", "{}");
        project.write("steps.test.js", &format!("{head}\n{}", fixture_text("runners/steps.js.txt")));
        std::os::unix::fs::symlink(&modules, project.path("node_modules")).unwrap();
        let (run, log) = simulate_with_log(project, command);
        let others =
            "POST /carts id=caught unused=escaped\nGET /carts/{id} total=caught unused=escaped\nPOST /rows id=caught";
        let run = run.has_verdicts(&format!("{LOGIN_AND_PROFILE}\n{others}"));
        assert_eq!(run.summary()["tests"], serde_json::json!({"total": 6, "set_aside": 0, "brittle": 0}), "{command}");
        // There are two live runs, and one worker.
        assert_eq!([count(&log, "start"), count(&log, "stop")], [3, 3], "{command}");
        assert_eq!(count(&log, "DELETE /rows/null"), 0, "{command}");
    }
}

#[test]
fn a_lost_write_that_a_test_might_see_in_the_applications_own_data_gets_no_verdict() {
    if !has_program("node") {
        return;
    }
    let mut project = Project::new();
    let head = r#"const { describe, it, before, after } = require("node:test");"#;
    project.write("steps.test.js", &format!("{head}\n{}", fixture_text("runners/steps.js.txt")));
    project.environment.push(("LOG", "/dev/null".to_owned()));
    let run = project.run_with_real_tools(&["simulate", "--", "node", "steps.test.js"]);
    let mut behaviours = run.report()["behaviours"].as_array().unwrap().iter();
    let lost_delete = behaviours.find(|it| it["id"] == "DELETE /rows/{id} effect lost_write");
    assert_eq!(lost_delete.unwrap()["verdict"], "inconclusive", "{}", run.text);
}

#[test]
fn a_session_fixture_runs_once_unless_it_makes_a_call() {
    let Some(pytest) = provided("ANTIGEN_TEST_PYTEST") else { return };
    let project = Project::new();
    project.write("test_steps.py", &fixture_text("runners/test_steps.py"));
    let (run, log) = simulate_with_log(project, &pytest);
    run.has_verdicts(LOGIN_AND_PROFILE);
    assert_eq!([count(&log, "start"), count(&log, "stop")], [3, 3]);
}

fn project_with_two_tests() -> Project {
    let mut project = Project::new();
    project.environment.push(("API", project.server.url.clone()));
    let check = "const check = async (path) => require('assert').ok((await (await fetch(process.env.API + path)).json()).name);";
    let tests = "for (const name of ['first', 'second']) require('node:test')(name, () => check('/' + name));";
    project.write("two.js", &format!("{check}\n{tests}"));
    project.write("script.js", &format!("{check}\ncheck('/script');"));
    project
}

#[test]
fn what_a_script_calls_beside_the_tests_is_judged_by_the_whole_command() {
    if has_program("node") {
        let table = crate::suites::name_is_checked(&["first", "second", "script"]);
        let run = simulate(&project_with_two_tests(), &[], "node script.js && node two.js").has_verdicts(&table);
        assert_eq!(run.summary()["tests"]["total"], 2);
    }
}

#[test]
fn a_module_that_awaits_its_tests_is_judged_one_by_one_unless_it_goes_on_after_them() {
    if has_program("node") {
        let project = project_with_two_tests();
        let tests = "import test from 'node:test'; import assert from 'node:assert'; let api = process.env.API;\n\
                     const check = async (path) => assert.ok((await (await fetch(api + path)).json()).name);\n\
                     await test('first', () => check('/first'));\nawait test('second', () => check('/second'));\n";
        for (ending, count) in [("", 2), ("api = undefined;", 1)] {
            project.write("awaits.mjs", &format!("{tests}{ending}"));
            let run = simulate(&project, &[], "node awaits.mjs")
                .has_verdicts(&crate::suites::name_is_checked(&["first", "second"]));
            assert_eq!(run.summary()["tests"]["total"], count);
        }
    }
}

#[test]
fn tests_are_chosen_by_name_only_where_a_hook_can_do_that() {
    if has_program("node") {
        let project = project_with_two_tests();
        simulate(&project, &["--tests", "sec*"], "node script.js").exits(2).says(&["--tests cannot choose"]);
        assert_eq!(project.server.calls(), [""; 0]);
        simulate(&project, &["--tests", "sec*"], "node two.js")
            .has_verdicts(&crate::suites::name_is_checked(&["second"]));
        assert_eq!(project.server.calls(), ["GET /second"; 2]);
    }
}

#[test]
fn a_command_with_no_hook_says_how_long_it_takes_and_why_nothing_was_seen() {
    if has_program("node") {
        let project = project_with_two_tests();
        simulate(&project, &[], "node script.js")
            .says(&["it runs the whole command for each of 2 faults. That takes about"]);
        simulate(&project, &[], "true").says(&["none of the test runners that Antigen has a hook for (pytest, "]);
        project.write("mocked.js", "// require('nock')\nrequire('node:test')('adds', () => {});");
        simulate(&project, &[], "node mocked.js").says(&["It ran in node:test. Its file mocks HTTP"]);
    }
}
