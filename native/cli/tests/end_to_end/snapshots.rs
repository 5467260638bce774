//! What each command prints, its events, and the files that it writes. Scripts and builds rely on all of these.
//!
//! After a change that is meant, run the tests with `INSTA_UPDATE=always` and review the difference.

use std::fmt::Write;

use serde_json::Value;

use crate::support::archive::Archive;
use crate::support::libraries::{has_program, provided};
use crate::support::project::{OUTPUT, Project};
use crate::support::run::Finished;

/// These differ from run to run, or from machine to machine.
const FILTERS: [(&str, &str); 6] = [
    (r#"/[^\s"]*/my project"#, "[project]"),
    (r"127\.0\.0\.1:\d+", "[address]"),
    (r#""millis":\d+"#, r#""millis":0"#),
    (r"[^\s]*/bin/pytest", "pytest"),
    (r#"(?m)^.*Installing .* This happens once.*\n"#, ""),
    (env!("CARGO_PKG_VERSION"), "[version]"),
];

#[track_caller]
fn check(name: &str, project: &Project, run: &Finished, files: &[&str]) {
    let mut whole = format!("exit code: {}\n\n--- text ---\n{}\n--- events ---\n", run.code, run.text);
    for event in run.events.iter().filter(|event| event["event"] != "progress" && event["event"] != "waiting") {
        let mut fields = event.as_object().unwrap().clone();
        fields.shift_remove("text");
        writeln!(whole, "{}", Value::Object(fields)).unwrap();
    }
    files.iter().for_each(|file| write!(whole, "\n--- {file} ---\n{}", project.read(file)).unwrap());
    insta::with_settings!({filters => FILTERS.to_vec(), omit_expression => true, prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(name, whole);
    });
}

#[test]
fn init_plan_config_and_an_error() {
    let project = Project::with_spec("author: builtin");
    check("plan", &project, &project.run(&["plan"]), &[]);
    check("config", &project, &project.run(&["config"]), &[]);

    project.write("antigen.yml", "spek: notes.yaml\n");
    check("unknown_key", &project, &project.run(&["plan"]), &[]);

    std::fs::remove_file(project.path("antigen.yml")).unwrap();
    check("init", &project, &project.run(&["init", "--build-tool", "maven"]), &["antigen.yml", "pom.xml"]);
}

#[test]
fn generate() {
    let project = Project::with_spec("author: builtin");
    let files = ["NoteApiTest.java", "ApiSteps.java", "RequestBodies.java"].map(|name| format!("{OUTPUT}/{name}"));

    let run = project.run(&["generate", "--no-held-out"]);

    check("generate", &project, &run, &files.each_ref().map(String::as_str));
}

#[test]
fn simulate_and_replay() {
    let project = Project::with_tests(&["OrdersTest"]);
    let reports = ["report.json", "summary.md"].map(|name| format!("build/reports/antigen/{name}"));

    let run = project.simulate(&["--faults", "null_field"]);
    check("simulate", &project, &run, &reports.each_ref().map(String::as_str));

    let fault = run.faults("verdict").into_keys().next().unwrap();
    check("replay", &project, &project.run(&["replay", &fault, "--base-url", &project.server.url]), &[]);
}

#[test]
fn unit_and_debt() {
    let archive = Archive::read("scripts/pytest");
    let Some(mut project) = archive.project() else { return };
    check("debt", &project, &project.run_line("debt"), &["build/reports/antigen/summary.md"]);

    let _model = archive.model(&mut project);
    let run = project.run_line("unit -t src/shop/prices.py --mutation-threshold 100 --threshold 100 --loop 2");

    check("unit", &project, &run, &["tests/test_prices.py"]);
}

/// Each archive holds code, and tests of it that end in every way that a test can.
fn challenge(language: &str, tests: &str) {
    let archive = Archive::read(&format!("outcomes/{language}"));
    let Some(project) = archive.project() else { return };
    let file = project.outside(tests);
    std::fs::write(&file, archive.text("tests")).unwrap();
    let options = ["--task", archive.text("task"), "--tests", file.to_str().unwrap(), "--time-limit", "3"];

    let run = project.run_with_real_tools(&[&["challenge", "--no-mutants"], &options[..]].concat());

    check(&format!("challenge_{language}"), &project, &run, &[]);
}

#[test]
fn challenge_in_python() {
    challenge("python", "given.py");
}

#[test]
fn challenge_in_javascript() {
    if provided("ANTIGEN_TEST_NODE_MODULES").is_some() {
        ["node", "jest", "mocha", "vitest"].into_iter().for_each(|runner| challenge(runner, "given.js"));
    }
}

#[test]
fn challenge_in_go() {
    if has_program("go") {
        challenge("go", "given.go");
    }
}
