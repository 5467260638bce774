//! What a run of unit tests leaves out or takes from an earlier one must change no verdict.

use serde_json::Value;

use crate::support::archive::Archive;
use crate::support::run::Finished;

const VALIDATOR_TEST: &str = "src/test/java/rentals/StationValidatorTest.java";

fn verdicts(run: &Finished, file: &str) -> Vec<String> {
    let files = run.report()["code"]["files"].as_array().unwrap();
    let own = files.iter().find(|it| it["file"].as_str().unwrap().ends_with(file)).unwrap();
    let verdict = |it: &Value| format!("{} {}", it["id"], it["verdict"]);
    own["mutants"].as_array().unwrap().iter().map(verdict).collect()
}

fn killed(run: &Finished) -> u64 {
    run.summary()["mutants"]["killed"].as_u64().unwrap()
}

#[test]
fn a_target_runs_only_the_tests_that_touch_it_and_an_edit_changes_its_verdicts() {
    let archive = Archive::read("scripts/rentals-java");
    let Some(project) = archive.project() else { return };
    project.write("src/test/java/rentals/StationPagesTest.java", archive.text("slice"));
    project.write("src/test/java/rentals/CalendarTest.java", archive.text("unrelated"));
    project.write(VALIDATOR_TEST, archive.text("weak"));
    let debt =
        |options: &str| project.run_line(&format!("debt -t StationValidator -t StationController{options}")).exits(0);

    let first = debt("");

    assert_eq!((first.summary()["tests"]["total"].as_u64(), killed(&first)), (Some(3), 4), "{}", first.text);
    assert!(!first.text.contains("isRed"), "{}", first.text);
    assert_eq!(debt("").report()["code"]["files"], first.report()["code"]["files"]);

    project.write(VALIDATOR_TEST, &archive.text("weak").replace("isFalse()", "isNotNull()"));
    let weakened = debt("");

    assert_eq!(killed(&weakened), 3, "{}", weakened.text);
    assert!(!weakened.text.contains("Asking Gradle"), "{}", weakened.text);

    std::fs::remove_file(project.path(VALIDATOR_TEST)).unwrap();
    let validator = verdicts(&debt(""), "StationValidator.java");
    assert!(validator.iter().all(|it| it.ends_with("\"uncovered\"")), "{validator:#?}");
    project.run_line("debt --tier light").exits(0).says(&["CalendarTest.isRed"]);
}
