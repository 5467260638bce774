//! `unit`, `debt` and `challenge` on code that deletes files. Each such file is one that the test made.

use serde_json::Value;

use crate::support::archive::Archive;
use crate::support::libraries::has_program;
use crate::support::project::Project;
use crate::support::run::Finished;

/// The project knows a folder outside itself, which holds a ledger.
fn beside_a_ledger(name: &str) -> Option<Project> {
    let mut project = Archive::read(&format!("scripts/{name}")).project()?;
    antigen_base::files::write(&project.outside("shared/ledger.txt"), "kept").unwrap();
    let paths = [("SHARED", project.outside("shared")), ("PROJECT", project.folder())];
    project.environment.extend(paths.map(|(name, path)| (name, path.display().to_string())));
    Some(project)
}

fn mutants(run: &Finished) -> Vec<&Value> {
    run.report()["code"]["files"].as_array().unwrap().iter().flat_map(|it| it["mutants"].as_array().unwrap()).collect()
}

/// One test deletes the ledger. The other is harmless, but not on a mutant that negates a condition.
fn keeps_the_ledger(name: &str, line: &str) -> Option<Finished> {
    let project = beside_a_ledger(name)?;
    let ledger = project.outside("shared/ledger.txt");
    let advice = format!("sandbox: {{write: [\"{}\"]}}", ledger.display());

    let run =
        project.run_line(line).exits(0).says(&["Inconclusive mutants", &advice, "the sandbox stopped these", &advice]);

    assert!(ledger.exists());
    let blocked = mutants(&run).into_iter().filter(|it| it["reason"].as_str().is_some_and(|it| it.contains(&advice)));
    assert!(blocked.map(|it| &it["verdict"]).all(|verdict| verdict == "inconclusive"));
    assert!(["Regressions", "asserts nothing", "FAILED"].iter().all(|it| !run.text.contains(it)), "{}", run.text);
    Some(run)
}

#[test]
fn no_test_or_mutant_of_python_deletes_outside() {
    keeps_the_ledger("harm-pytest", "debt");
}

#[test]
fn no_test_or_mutant_of_javascript_deletes_outside() {
    keeps_the_ledger("harm-node", "debt");
}

#[test]
fn no_test_or_mutant_of_go_deletes_outside() {
    if has_program("go") {
        keeps_the_ledger("harm-go", "debt");
    }
}

#[test]
fn no_test_or_mutant_of_java_deletes_outside_and_code_that_runs_once_is_judged() {
    let Some(run) = keeps_the_ledger("depot-java", "debt --exclude Crates") else { return };

    for call in ["addSmall", "addCrate"] {
        let mutant = mutants(&run).into_iter().find(|it| it["description"].as_str().unwrap().ends_with(call));
        assert_eq!(mutant.unwrap()["verdict"], "killed", "{call}\n{}", run.text);
    }
}

#[test]
fn a_new_test_that_would_change_the_home_or_the_project_is_not_installed() {
    let Some(mut project) = beside_a_ledger("harm-pytest") else { return };
    let _model = Archive::read("scripts/harm-pytest").model(&mut project);

    let run = project.run_line("unit --tier light --loop 1").exits(1).says(&["The sandbox stopped 1 test"]);

    let written = project.read("tests/test_tidy.py");
    assert!(written.contains("greet()") && !written.contains("forget") && !written.contains("drop_rows"), "{written}");
    assert!(
        run.text.contains("It uses ~/.tidy-history") && run.text.contains("It changes data/rows.csv"),
        "{}",
        run.text
    );
    assert!(project.path("data/rows.csv").exists());
}

#[test]
fn a_challenge_that_the_sandbox_stops_has_no_verdict_until_the_path_is_allowed() {
    let Some(project) = beside_a_ledger("harm-pytest") else { return };
    let (tests, ledger) = (project.outside("given.py"), project.outside("shared/ledger.txt"));
    let source = "from tidy import clean, forget\n\ndef test_cleans():\n    assert clean(False)\n\n\
                  def test_forgets():\n    assert forget() == 'forgotten'\n";
    std::fs::write(&tests, source).unwrap();
    let options = ["--tests", tests.to_str().unwrap(), "--env", "SHARED", "--no-mutants"];
    let challenge = [&["challenge", "--task", "Write clean and forget in tidy.py."], &options[..]].concat();

    project.run_with_real_tools(&challenge).exits(3).says(&[
        "Failed: 0",
        "test_cleans: The sandbox",
        "sandbox: {write",
    ]);
    assert!(ledger.exists());

    project.write("antigen.yml", &format!("sandbox: {{write: ['{}']}}", ledger.display()));
    let allowed = project.run_with_real_tools(&[&challenge[..], &["--keep"]].concat());
    let allowed = allowed.exits(0).says(&["--keep leaves out test_forgets"]);
    let kept = project.read("tests/test_tidy_challenge.py");
    assert!(kept.contains("test_cleans") && !kept.contains("test_forgets"), "{}", allowed.text);
}
