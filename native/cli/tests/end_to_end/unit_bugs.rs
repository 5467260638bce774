//! What `unit` and `challenge` make of failing tests, and of tests that cannot fail. The model is a script.

use serde_json::json;

use crate::support::archive::Archive;
use crate::support::libraries::has_program;

/// The code breaks its doc comment. It is then fixed, and then broken again.
fn follows_a_bug_through_its_life(name: &str, code: &str) {
    let archive = Archive::read(&format!("scripts/bug-{name}"));
    let Some(mut project) = archive.project() else { return };
    let (model, tests, wrong) = (archive.model(&mut project), archive.text("tests"), project.read(code));
    let plain = |text: &str| text.to_lowercase().replace(['_', ' '], "");

    let run = project.run_line("unit --threshold 50 --loop 3").exits(0).says(&[
        "Suspected bugs",
        "the doc comment says 'Riders of 65 years or older travel free.'",
        &format!("The test passes with this change at {code}:"),
        ">=",
    ]);

    assert_eq!(run.summary()["findings"], json!({"total": 1, "waived": 0}), "{}", run.text);
    let disabled = project.read(tests);
    assert!(disabled.contains(archive.text("switch")) && plain(&disabled).contains("anadultpays"), "{disabled}");
    assert!(["pins", "guesses", "misspells"].iter().all(|it| !plain(&disabled).contains(it)), "{disabled}");
    assert!(model.asked()[0].user.contains("travel free") && model.asked().len() == 1, "{}", run.text);
    for form in ["report.json", "index.html", "junit.xml", "report.sarif"] {
        assert!(project.read(&format!("build/reports/antigen/{form}")).contains("travel free"), "{form}");
    }

    project.write("antigen.yml", "validation: {failOnFindings: true}");
    project.run_line("unit --threshold 50 --tier light").exits(1).says(&["1 finding is not waived"]);
    assert_eq!(project.read(tests), disabled);

    project.write(code, &wrong.replace(archive.text("wrong line"), archive.text("right line")));
    let run = project.run_line("unit --validate-only --tier light --threshold 50").exits(0).says(&["pass now"]);
    let enabled = project.read(tests);
    assert!(!enabled.contains("Suspected bug") && plain(&enabled).contains("youngestsenior"), "{enabled}");
    assert_eq!(run.summary()["findings"]["total"], 0);

    project.write(code, &wrong);
    let run =
        project.run_line("unit --threshold 100").exits(1).says(&["Regressions", "The test passes with this change"]);
    assert!(plain(&run.text).contains("youngestsenior") && model.asked().len() == 1, "{}", run.text);
    assert_eq!(project.read(tests), enabled);
}

#[test]
fn a_suspected_bug_in_python() {
    follows_a_bug_through_its_life("pytest", "fares.py");
}

#[test]
fn a_suspected_bug_in_javascript() {
    follows_a_bug_through_its_life("node", "fares.js");
}

#[test]
fn a_suspected_bug_in_go() {
    if has_program("go") {
        follows_a_bug_through_its_life("go", "fares.go");
    }
}

#[test]
fn the_built_in_author_follows_a_throws_tag_and_pins_no_line_separator() {
    let Some(project) = Archive::read("scripts/depot-java").project() else { return };
    let (code, tests) = ("src/main/java/depot/Crates.java", "src/test/java/depot/CratesTest.java");
    std::fs::remove_dir_all(project.path("src/test")).unwrap();

    project.run_line("unit --author builtin -t Crates --threshold 20").exits(0).says(&[
        "bottles} is zero or negative",
        "The test passes with this change at src/main/java/depot/Crates.java:10: changed conditional boundary",
    ]);

    let written = project.read(tests);
    assert!(written.contains("@Disabled(\"Suspected bug") && written.matches("needed(0)").count() == 1, "{written}");
    assert!(written.contains("assertEquals(") && !written.contains("To\\"), "{written}");

    project.write(code, &project.read(code).replace("bottles < 0", "bottles <= 0"));
    project.run_line("unit --author builtin -t Crates --threshold 20 --tier light").exits(0).says(&["pass now"]);
    assert!(!project.read(tests).contains("Disabled") && project.read(tests).contains("needed(0)"));
}

#[test]
fn a_java_module_is_tested_on_the_module_path_beside_the_builds_own_coverage_agent() {
    let Some(project) = Archive::read("scripts/modules-java").project().filter(|_| has_program("mvn")) else { return };

    let run = project.run_line("unit --author builtin -t Postage --mutation-threshold 100").exits(0);

    assert_eq!(run.summary()["tests"]["set_aside"], 0, "{}", run.text);
    let written = project.read("src/test/java/stamps/PostageTest.java");
    assert!(expects_the_tariff(&written), "{written}");
}

/// Whether a test expects a price that only the module's service gives.
fn expects_the_tariff(tests: &str) -> bool {
    let expected = tests.split("assertEquals(").skip(1).filter_map(|rest| rest.split(',').next()?.parse::<i32>().ok());
    expected.into_iter().any(|price| price != 0 && price % 7 == 0)
}

#[test]
fn files_in_latin_1_are_named_and_measured_and_never_changed() {
    let archive = Archive::read("scripts/bug-pytest");
    let Some(mut project) = archive.project() else { return };
    let reply = "```python\nfrom towns import town\n\ndef test_abroad():\n    assert town(False) == 'Bern'\n```";
    let _model = archive.with("reply 1", reply).model(&mut project);
    let code = b"# coding: latin-1\ndef town(is_home):\n    if is_home:\n        return 'K\xf6ln'\n    return 'Bern'\n";
    let test = b"# coding: latin-1\nfrom towns import town\n\ndef test_home():\n    assert town(True) == 'K\xf6ln'\n";
    std::fs::write(project.path("towns.py"), code).unwrap();
    std::fs::write(project.path("test_towns.py"), test).unwrap();

    let run = project.run_line("unit -t towns.py --threshold 100 --mutation-threshold 100 --loop 1").exits(0);

    let run = run.says(&["test_towns.py is not UTF-8", "towns.py is not UTF-8"]);
    assert_eq!(run.summary()["files"], json!(["test_towns_unit.py"]), "{}", run.text);
    assert_eq!(std::fs::read(project.path("test_towns.py")).unwrap(), test);
}

#[test]
fn tests_that_cannot_fail_clear_no_code() {
    let Some(project) = Archive::read("scripts/bug-pytest").project() else { return };
    let challenge = |tests: &str| {
        project.write("given.py", &format!("from fares import fare\n\n{tests}"));
        let task = "In fares.py, fare(age) is 3, and 0 from the age of 65 on.";
        project.run_with_real_tools(&["challenge", "--task", task, "--tests", "given.py"]).exits(3)
    };

    let hidden = "def test_senior():\n    try:\n        assert fare(65) == 0\n    except Exception:\n        pass\n";
    challenge(&format!("{hidden}\ndef test_adult():\n    assert fare(30) == 3\n")).says(&["would hide a failure"]);
    challenge("def test_senior():\n    assert len(str(fare(65))) >= 0\n").says(&["pass on every mutant"]);
}
