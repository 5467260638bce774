//! `unit` and `debt` in TypeScript, JavaScript, Go and Python, on their real tools. The model is a script.

use std::process::Command;

use serde_json::json;

use crate::support::archive::Archive;
use crate::support::libraries::has_program;

/// Each project has one good test and one that crashes. The model's first reply is weak, and wrong in three ways.
fn drives_a_weak_first_try_up(name: &str, code: &str, tests: &str, survivor: &str) {
    let archive = Archive::read(&format!("scripts/{name}"));
    let Some(mut project) = archive.project() else { return };
    let (model, own) = (archive.model(&mut project), project.read(tests));

    let run = project.run_line(&format!("unit -t {code} --mutation-threshold 100 --threshold 100 --loop 2")).exits(1);

    let text = run.text.to_lowercase().replace(['_', ' '], "");
    for part in [
        "assertsnothing:itassertsnothing",
        "madeuplibrary:itdoesnotcompile",
        "wrongsum:itfails",
        "1testthatwastherefails",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{}", run.text);
    }
    let (summary, second) = (run.summary(), &model.asked()[1].user);
    assert_eq!(summary["funnel"]["written"], 5, "{}", run.text);
    assert_eq!(summary["coverage"], json!({"line": 1.0, "branch": 1.0}), "{}", run.text);
    assert_eq!(summary["mutants"]["killed"], summary["mutants"]["total"], "{}", run.text);
    assert!(second.contains("Mutants that survive") && second.contains(survivor), "{second}");
    let joined = project.read(tests);
    let mut lines = joined.lines();
    assert!(own.lines().all(|line| lines.any(|it| it == line)) && joined.contains("999"), "{joined}");
    assert!(!joined.to_lowercase().contains("made"), "{joined}");
    assert_eq!(project.read(code).trim_end(), archive.text(code));
}

#[test]
fn pytest_with_a_model_that_errs() {
    drives_a_weak_first_try_up("pytest", "src/shop/prices.py", "tests/test_prices.py", "`> 1000`");
}

#[test]
fn vitest_with_a_model_that_errs() {
    drives_a_weak_first_try_up("vitest", "src/prices.ts", "src/prices.spec.ts", "`cents > 1000`");
}

#[test]
fn go_with_a_model_that_errs() {
    if has_program("go") {
        drives_a_weak_first_try_up("go", "prices/prices.go", "prices/prices_test.go", "`cents > 1000`");
    }
}

/// The one good test tries no boundary.
fn finds_the_debt(name: &str) {
    let Some(project) = Archive::read(&format!("scripts/{name}")).project() else { return };
    if name == "ginkgo" {
        assert!(Command::new("go").args(["mod", "tidy"]).current_dir(project.folder()).status().unwrap().success());
    }

    let run =
        project.run_line("debt -t prices").exits(0).says(&["with `cents > ", "a crash is no verdict", "weakly tested"]);

    let mutants = run.report()["code"]["files"][0]["mutants"].as_array().unwrap();
    let reversed = mutants.iter().find(|it| it["description"].as_str().unwrap().contains("with `cents < ")).unwrap();
    assert_eq!(reversed["verdict"], "killed", "{}", run.text);
    assert!(reversed["killed_by"][0]["method"].as_str().unwrap().contains("of "), "{reversed}");
    assert_eq!(run.summary()["mutants"]["inconclusive"], 0, "{}", run.text);
}

#[test]
fn jest_with_typescript_and_mocks() {
    finds_the_debt("jest");
}

#[test]
fn mocha_and_the_frameworks_that_are_libraries() {
    ["mocha", "node", "tape"].into_iter().for_each(finds_the_debt);
}

#[test]
fn ginkgo_spec_by_spec() {
    finds_the_debt("ginkgo");
}

#[test]
fn with_no_model_it_analyzes_and_validates_and_with_no_test_it_gives_no_verdict() {
    let Some(project) = Archive::read("scripts/pytest").project() else { return };
    project.write("antigen.yml", "author: builtin\nunit: {tier: light}\n");

    project.run_line("unit --step analyze -t prices").exits(0).says(&["pytest", "cents is 999", "cents is 1000"]);
    project.run_line("unit").exits(3).says(&["Writing Python tests takes a model", "antigen config"]);
    project.run_line("unit --validate-only").exits(1).says(&["broken.py:1", "75.0% (3 of 4)", "It ended the process"]);

    project.write("tests/test_prices.py", "import pytest\n\n@pytest.mark.skip\ndef test_later():\n    assert 0\n");
    project.run_line("debt").exits(3).says(&["No test was run, though tests/test_prices.py holds some"]);
    std::fs::remove_dir_all(project.path("tests")).unwrap();
    project.run_line("unit --validate-only").exits(3).says(&["No test was run"]);
    project.run_line("debt -t prices").exits(0).says(&["prices.py: untested"]);
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_kill_no_mutant() {
    let Some(project) = Archive::read("tasks/shipping").project() else { return };
    project.write("shipping.py", "\u{feff}def fee(cents):\r\n    return 0 if cents >= 5000 else 499\r\n");
    project.write(
        "test_shipping.py",
        "from shipping import fee\n\ndef test_gives_a_fee():\n    assert fee(1) is not None\n",
    );

    let run = project.run_line("debt").exits(0);

    let mutants = &run.summary()["mutants"];
    assert!(mutants["total"].as_u64() > Some(0) && mutants["survived"] == mutants["total"], "{}", run.text);
}
