//! The whole loop with the built-in author.

use serde_json::json;

use crate::support::fixture_text;
use crate::support::libraries::has_program;
use crate::support::project::{OUTPUT, Project};

#[test]
fn it_writes_a_suite_that_catches_every_fault_and_holds_no_secret() {
    let mut project = Project::with_spec("author: builtin\nauth: {headers: {X-Api-Key: '${env:NOTES_KEY}'}}");
    project.environment.push(("NOTES_KEY", "k3y-of-the-notes".to_owned()));
    project.server.require_header("X-Api-Key", "k3y-of-the-notes");

    let run = project.run(&["generate"]).exits(0).says(&[
        "=== Attempt 1/5 ===\nState 1: Generating tests with the built-in author...\n",
        "Result: SUCCESS\nState 2: Building project...\nResult: SUCCESS\n",
        "State 3: Running tests (without MetaTest)...\nResult: SUCCESS\n",
        "State 4: Running tests with MetaTest fault injection...\n",
        "Result: SUCCESS\nFault Detection Rate: 100.0%\n",
        "=== SUCCESS ===\nGenerated and validated ",
        "Attempts: 1\n\nGenerated files:\n",
        "  - src/test/java/generated/NoteApiTest.java\n",
    ]);

    let summary = run.summary();
    assert_eq!(summary["operations"], json!({"total": 3, "reached": 3, "left_out": 0}));
    assert_eq!(summary["faults"], json!({"total": 22, "caught": 22, "escaped": 0, "inconclusive": 0, "excused": 0}));
    assert_eq!(project.server.things(), 0, "all that was made must be deleted again");
    assert!(project.read(&format!("{OUTPUT}/NoteApiTest.java")).contains("@Tag(\"api\")"));
    let written = [project.files_in(OUTPUT), project.files_in("build/reports")].into_iter().flatten();
    for (name, content) in written.chain([("the output".to_owned(), run.text)]) {
        assert!(!content.contains("k3y-of-the-notes"), "{name}");
    }
}

#[test]
fn a_second_run_writes_the_same_suite_and_spares_an_edit() {
    let project = Project::with_spec("author: builtin\noutputDir: com/acme/api\nvalidation: {enabled: false}");
    let (folder, test) = ("src/test/java/com/acme/api", "src/test/java/com/acme/api/NoteApiTest.java");
    let run = project.run(&["generate"]).exits(0).says(&["State 3", "unproven"]);
    assert!(!run.text.contains("State 4"));
    let first = project.files_in(folder);
    assert!(first["NoteApiTest.java"].starts_with("package com.acme.api;"));

    let edited =
        first["NoteApiTest.java"].replacen("    @Test\n    void gets", "    // Reviewed.\n    @Test\n    void gets", 1);
    project.write(test, &edited);
    // The operation is gone, so its tests go too, but for the one that someone has made their own.
    project
        .run(&["generate", "--no-server", "--exclude", "* /notes/*"])
        .exits(0)
        .says(&["NoteApiTest.java was written or edited by hand"]);
    let merged = project.read(test);
    assert!(merged.contains("// Reviewed.\n    @Test\n    void gets") && !merged.contains("void deletes"), "{merged}");

    project.run(&["generate", "--overwrite"]).exits(0);
    assert_eq!(project.files_in(folder), first);
}

#[test]
fn a_server_that_refuses_everything_is_no_success() {
    let project = Project::with_spec("author: builtin\nmaxRetries: 1");
    project.server.require_header("Authorization", "never sent");
    project.run(&["generate"]).exits(1).says(&[
        "POST /notes fails",
        "401",
        "under `auth`",
        "No operation answered with a 2xx",
    ]);
    assert!(!project.path(OUTPUT).exists());
}

#[test]
fn without_a_server_it_calls_nothing_and_says_that_the_tests_are_unproven() {
    let project = Project::with_spec("author: builtin");
    project.run(&["generate", "--no-server"]).exits(0).says(&["unproven", "NoteApiTest.java"]);
    assert_eq!(project.server.calls(), [""; 0]);
}

#[test]
fn it_writes_into_a_maven_project() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::with_spec("author: builtin\nvalidation: {enabled: false}");
    project.write("pom.xml", &fixture_text("generated.pom.xml"));
    project.run_with_real_tools(&["generate"]).exits(0).says(&["State 3", "SUCCESS", "NoteApiTest.java"]);
    assert!(project.path("target/antigen").is_dir() && !project.path("build").exists());
}
