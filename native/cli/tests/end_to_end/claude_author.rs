//! The whole loop through the real Claude Code CLI and a scripted server. No model takes part.

use crate::support::fixture_text;
use crate::support::project::{OUTPUT, Project};
use crate::support::scripted_model::{ScriptedModel, Turn, read, real_claude, write};

const TEST: &str = "NoteApiTest.java";

/// A project whose author writes one of these files in each attempt.
fn scripted(name: &str, drafts: &[String]) -> Option<(Project, ScriptedModel)> {
    let settings = format!("author: claude\nclaude: {{path: '{}'}}", real_claude()?.display());
    let mut project =
        Project::with_spec(&format!("{settings}\nllm: {{draft: false}}\nvalidation: {{operationsThreshold: 0.3}}"));
    let staged = format!("{OUTPUT}/{name}");
    let turns = |draft: &String| -> Vec<Turn> { vec![read(&staged), write(&staged, draft)] };
    let model = ScriptedModel::start(drafts.iter().map(turns).collect());
    project.environment = model.environment(&project.outside("home"));
    Some((project, model))
}

fn draft_without(fields: &[&str]) -> String {
    let checks = |line: &&str| fields.iter().any(|field| line.contains(&format!("note.get(\"{field}\")")));
    fixture_text("drafts/NoteApiTest.java")
        .lines()
        .filter(|line| !checks(line))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn a_weak_attempt_a_compile_error_and_a_repair_reach_the_goal() {
    let good = draft_without(&[]).replace("    @Test", "    // Covers R1, R2\n    @Test");
    let drafts =
        [draft_without(&["unused"]), good.replace("UUID.random", "UUID.randoom"), good.replace("201", "200"), good];
    let Some((project, model)) = scripted(TEST, &drafts) else { return };

    project.run(&["generate", "--requirements", "Cover paging,Cover errors"]).exits(0).says(&[
        "=== Attempt 1/5 ===\nState 1: Generating tests with Claude...\n",
        "fault injection...\nResult: FAILED\nFault Detection Rate: 63.6%\n",
        "State 2: Building project...\nResult: FAILED\n",
        "State 3: Running tests (without MetaTest)...\nResult: FAILED\n",
        "Fault Detection Rate: 100.0%",
        "=== SUCCESS ===\nGenerated and validated 1 test files\nAttempts: 4\n",
        "1 written, 1 compiled, 1 passed, 1 kept",
        "Cost: $0.0",
        "Cover errors\n      NoteApiTest.createsANote",
    ]);

    assert!(project.read(&format!("{OUTPUT}/{TEST}")).contains("note.get(\"unused\")"));
    let news: [&[&str]; 4] = [
        &[],
        &["METATEST FAILURE", "POST /notes", "unused", "fault_simulation_report.json", "UNMET REQUIREMENTS"],
        &["src/test/java/generated/NoteApiTest.java:17", "randoomUUID"],
        &["createsANote", "Expected status code <200> but was <201>"],
    ];
    assert_eq!(model.prompts().len(), news.len());
    for (prompt, news) in model.prompts().iter().zip(news) {
        for part in ["notes.yaml", "Cover paging", "Cover errors"].iter().chain(news) {
            assert!(prompt.contains(part), "no `{part}` in:\n{prompt}");
        }
    }
}

#[test]
fn a_weaker_version_is_rejected_and_the_same_escapes_twice_stop_the_run() {
    let best = draft_without(&["unused"]);
    let drafts = [best.clone(), draft_without(&["name", "unused"]), format!("{best}// Again.\n")];
    let Some((project, _model)) = scripted(TEST, &drafts) else { return };

    let run = project.run(&["generate"]).exits(1).says(&[
        "lets new faults escape",
        "same faults escaped in attempts 1 and 3",
        "at 63.6%",
    ]);

    assert!(project.read(&format!("{OUTPUT}/{TEST}")).contains("note.get(\"name\")"));
    assert_eq!(run.report()["score"]["faults"]["caught"], 7);
}

#[test]
fn a_suite_that_never_compiles_is_not_installed() {
    let Some((project, model)) =
        scripted(TEST, &["one".to_owned(), draft_without(&[]).replace("UUID.random", "UUID.randoom")])
    else {
        return;
    };
    project.run(&["generate", "--max-retries", "2"]).exits(1).says(&["Attempt 2/2", "The tests do not compile."]);
    assert_eq!(model.prompts().len(), 2);
    assert!(!project.path(OUTPUT).exists());
}

#[test]
fn debug_shows_the_command_and_has_a_test_written() {
    let test = "class DebugTest { @Test void works() {} }".to_owned();
    let Some((project, _model)) = scripted("DebugTest.java", std::slice::from_ref(&test)) else { return };
    project.run(&["debug"]).exits(0).says(&["Claude CLI: ", "Command: ", "Claude works"]);
    assert_eq!(project.read(&format!("{OUTPUT}/DebugTest.java")), test);
}
