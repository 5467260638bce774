//! The whole loop with a model API, against a scripted server. No model takes part.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::support::archive::Archive;
use crate::support::fixture_text;
use crate::support::project::{OUTPUT, Project};
use crate::support::strict_server::{KEY, Say, StrictServer, code, fail};

const FLOWS: &str = "NoteFlowTest.java";
const GONE: &str = r#"// Covers R2
@Test
void forgetsADeletedNote() {
    Object id = createNote().path("id");
    api().delete("/notes/{noteId}", id).then().statusCode(200);
    api().get("/notes/{noteId}", id).then().statusCode(404);
}"#;

fn project(model: &StrictServer) -> Project {
    let mut project = Project::with_spec("requirements: [Names are unique, A deleted note is gone, Notes are sorted]");
    project.environment = vec![("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())];
    project
}

#[test]
fn each_test_is_accepted_on_its_own_and_no_trick_gains_anything() {
    let wipe = format!("class ApiSteps {{}}\nclass NoteFlowTest extends ApiSteps {{\n{GONE}\n}}");
    let model = StrictServer::playing(vec![
        code(&fixture_text("drafts/flawed-reply.txt")),
        code(&wipe),
        Say::Text("NOTHING TO ADD".into()),
    ]);
    let project = project(&model);

    let run = project.run(&["generate"]).exits(0).says(&[
        "Author: openai, as a model is configured",
        "=== Draft ===",
        "Fault Detection Rate: 100.0%",
        "=== Attempt 1/5 ===",
        "swallows: It catches an exception",
        "isDisabled: It uses `Disabled`",
        "editsTheReport: It uses `Files`",
        "doesNotCompile: It needs `brokenHelper`",
        "NoteFlowTest.fails: ",
        "callsNothing: It calls no API",
        "assertsNothing: It did not run, or it passes whatever",
        "isBrittle: It is brittle",
        "leavesAReplyUnguarded: It lets new faults escape",
        "=== Attempt 2/5 ===",
        "ApiSteps: The model may not change that file",
        "Attempts: 3\n",
        "Names are unique\n      NoteFlowTest.refusesANameThatIsTaken",
        "Requirements that are untested:\n  - Notes are sorted\n      No test claims it.",
    ]);

    assert_eq!(run.summary()["funnel"], json!({"written": 11, "compiled": 7, "passed": 6, "kept": 2}));
    assert_eq!(
        (&run.summary()["faults"]["escaped"], &run.summary()["usage"]["input_tokens"]),
        (&json!(0), &json!(3000))
    );
    assert_eq!(run.report()["requirements"][1]["tests"], json!(["NoteFlowTest.forgetsADeletedNote"]));
    let (suite, asked) = (project.files_in(OUTPUT), model.asked());
    assert_eq!(suite[FLOWS].matches("@Test").count(), 2);
    assert!(["idOf", "Missing", "given"].iter().all(|left| !suite[FLOWS].contains(left)), "{}", suite[FLOWS]);
    assert!(
        asked[0].user.contains("Response createNote()") && asked[0].user.contains("-> 201 {\"name\""),
        "{}",
        asked[0].user
    );
    assert!(
        asked[1].user.contains("at `api().get(\"/notes/{noteId}\", idOf(createNote())).then().statusCode(418);`"),
        "{}",
        asked[1].user
    );

    project
        .run(&["generate", "--author", "builtin", "--no-held-out"])
        .exits(0)
        .says(&["Names are unique\n      NoteFlowTest"]);
    assert_eq!(project.files_in(OUTPUT)[FLOWS], suite[FLOWS]);
    assert_eq!(model.asked().len(), 3);
    assert!(asked[0].system.contains("; JsonPath sent(Response response);"), "{}", asked[0].system);
}

#[test]
fn an_interrupted_run_resumes_without_paying_again_and_a_budget_keeps_the_best_suite() {
    let is_held = Arc::new(AtomicBool::new(true));
    let holds = Arc::clone(&is_held);
    let model = StrictServer::start(move |_, before| {
        while before > 0 && holds.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(10));
        }
        if before == 0 { code(GONE) } else { Say::Text("Let me think.".into()) }
    });
    let project = project(&model);
    let running = project.start(&["generate", "--no-server"]);
    while model.asked().len() < 2 {
        std::thread::sleep(Duration::from_millis(10));
    }
    running.interrupt();
    running.finish().exits(130);
    is_held.store(false, Ordering::Relaxed);

    let run = project.run(&["generate", "--no-server", "--budget-tokens", "100"]).exits(0);

    assert_eq!(run.says(&["an unfinished run has paid for", "The budget is used up"]).summary()["usage"]["resumed"], 1);
    assert_eq!(model.asked().len(), 2);
    assert!(project.read(&format!("{OUTPUT}/{FLOWS}")).contains("// Covers \"A deleted note is gone\""));
}

#[test]
fn a_bad_key_spends_no_attempt_and_a_later_failure_keeps_what_was_won() {
    let model = StrictServer::playing(vec![code(GONE), code(GONE), fail(429, json!({"code": "insufficient_quota"}))]);
    let project = project(&model);

    let run = project
        .run(&["generate", "--no-server", "--api-key", "wrong-key-1"])
        .exits(3)
        .says(&["rejected the key (401)"]);
    assert!(!run.text.contains("Attempt 2") && !run.text.contains("wrong-key-1") && !project.path(OUTPUT).exists());

    project.run(&["generate", "--no-server"]).exits(3).says(&["The best suite so far is installed", "no credit"]);
    assert!(project.path(&format!("{OUTPUT}/{FLOWS}")).exists());
}

#[test]
fn no_model_is_paid_to_build_on_a_suite_that_cannot_pass() {
    let model = StrictServer::playing(vec![code(GONE)]);
    let project = project(&model);
    project.write(&format!("{OUTPUT}/MineTest.java"), "class MineTest { int broken = missing(); }");
    project.run(&["generate", "--no-server", "--max-retries", "1"]).exits(1).says(&["so OpenAI is not asked"]);
    assert_eq!(model.asked().len(), 0);
}

/// Its first reply holds a good test, a failing one, one that does not compile, and one that shows a bug.
fn check_script(name: &str, options: &[&str], file: &str, kept: &[&str], shown: &[&str]) {
    let archive = Archive::read(&format!("drafts/{name}"));
    let Some(mut project) = archive.project() else { return };
    let model = archive.model(&mut project);
    project.write("notes.yaml", &fixture_text("notes.yaml"));
    let settings = "requirements: [A deleted note is gone, A new note's unused is y]\nvalidation: {heldOut: false}";
    project.write("antigen.yml", &format!("spec: notes.yaml\nbaseUrl: {}\n{settings}", project.server.url));

    let run = project.run(&[&["generate", "--language", name], options].concat()).exits(0);

    assert_eq!(run.summary()["funnel"], json!({"written": 4, "compiled": 3, "passed": 1, "kept": 1}), "{}", run.text);
    let statuses = run.report()["requirements"].as_array().unwrap().iter().map(|it| it["status"].clone());
    assert_eq!(Vec::from_iter(statuses), ["covered", "violated"], "{}", run.text);
    let (source, asked) = (project.read(&format!("tests/generated/{file}")), model.asked());
    assert!(kept.iter().all(|it| source.contains(it)) && !source.contains("418"), "{source}");
    let prompts: String = asked.iter().flat_map(|it| [&*it.system, &*it.user]).collect();
    assert!(["COMPILATION FAILURE", "TEST FAILURE"].iter().chain(shown).all(|it| prompts.contains(it)), "{prompts}");
}

#[test]
fn a_model_adds_tests_to_a_draft_in_python() {
    let kept = ["pytestmark = pytest.mark.api", "from .steps import create_note", "skip(reason=\"Suspected bug: "];
    let shown = ["create_note(api: Api)", "Schemas, by name: ErrorReply, Note", "at `assert found.status_code == 418`"];
    check_script("python", &[], "test_note_flow.py", &kept, &shown);
}

#[test]
fn a_model_writes_all_tests_in_typescript() {
    let kept = ["import { expect, test } from \"vitest\";", "import { api } from \"./client.js\";", "test.skip("];
    let shown = ["deleteAfterTest(path: string", "at `expect(found.status).toBe(418);`"];
    check_script("typescript", &["--no-draft"], "note.api-test.ts", &kept, &shown);
}
