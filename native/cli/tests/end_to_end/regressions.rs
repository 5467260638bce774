//! `generate` on a project that has a proved suite.

use serde_json::{Value, json};

use crate::support::lockers::{Bug, Lockers, SPEC};
use crate::support::project::OUTPUT;

#[test]
fn a_proved_test_is_rewritten_only_for_a_new_spec_or_with_accept_and_none_goes_silently() {
    let (server, project) = Lockers::with_project("author: builtin\nvalidation: {enabled: false}");
    project.run(&["generate"]).exits(0);
    let proved = project.files_in(OUTPUT);

    // The new spec excuses the one operation that it is about. A new description excuses nothing.
    server.set_bugs(&[Bug::CrashesOnRead, Bug::RenamesOpens]);
    project.write("lockers.yaml", &SPEC.replace("opens", "opening").replace("A locker", "One locker"));
    let run = project.run(&["generate"]).exits(1).says(&[
        "Regressions: ",
        "GET /lockers/{id} answers 500\n      curl -X GET \"$API_BASE_URL\"'/lockers/5",
        "LockerApiTest.getsLocker",
        "Expected status code <200>",
        "=== FAILED ===",
        "pass --accept",
    ]);
    assert_eq!(project.files_in(OUTPUT), proved);
    let regressions = run.report()["regressions"].as_array().unwrap();
    assert!(regressions.iter().all(|it| it["operation"] == "GET /lockers/{id}"), "{}", run.text);
    assert_eq!(run.summary()["regressions"], regressions.len());
    let sarif: Value = serde_json::from_str(&project.read("build/reports/antigen/report.sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "regression");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 10);

    server.set_bugs(&[Bug::IsDown]);
    project.run(&["generate"]).exits(3).says(&["does not answer"]);

    server.set_bugs(&[Bug::RenamesOpens]);
    project.run(&["generate", "--exclude", "PUT /lockers/*"]).exits(0).says(&[
        "Tests changed:\n  - HourApiTest.getsHours\n      It failed, and the spec of GET /hours has changed.",
        "Tests removed:",
        "LockerApiTest.replacesLocker",
        "PUT /lockers/{id} was refused: it is excluded",
    ]);

    server.set_bugs(&[Bug::CrashesOnRead, Bug::RenamesOpens]);
    let run = project.run(&["generate", "--accept", "--fail-on-findings"]).exits(1).says(&[
        "Tests added:",
        "LockerApiTest.getsLocker",
        "Suspected bugs",
        "not waived",
    ]);
    assert_eq!((&run.summary()["regressions"], &run.summary()["findings"]["waived"]), (&Value::Null, &json!(0)));
    assert_ne!(project.read(&format!("{OUTPUT}/LockerApiTest.java")), proved["LockerApiTest.java"]);
}
