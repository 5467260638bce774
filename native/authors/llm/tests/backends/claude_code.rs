//! The real Claude Code CLI.

use std::fs;
use std::time::Duration;

use antigen_base::{ErrorKind, Suite, files};
use antigen_config::AuthorName::Claude;
use antigen_config::Budget;
use antigen_llm_author::{Agent, ModelError, Question, debug};
use serde_json::json;

use crate::support::scripted_model::{ScriptedModel, Turn, read, real_claude, write};
use crate::support::{Fixture, SECRET, check_holds, question, shortfall, sources, staged};

fn fixture() -> Option<Fixture> {
    real_claude().map(|_| Fixture::new())
}

/// Points `claude.path` at a script that gives the real CLI its environment, whatever this process has.
fn play(fixture: &mut Fixture, runs: Vec<Vec<Turn>>, variables: &str) -> ScriptedModel {
    let model = ScriptedModel::start(runs);
    let environment = model.environment(&fixture.outside("home"));
    let environment: String = environment.iter().map(|(name, value)| format!("{name}='{value}' ")).collect();
    let (url, real) = (&model.url, real_claude().unwrap());
    fixture.connection.base_url = Some(format!("{url}/v1/"));
    fixture.config.claude.path = Some(fixture.script(&format!(
        "[ \"$1\" != -p ] || [ \"$ANTHROPIC_BASE_URL\" = '{url}' ] || exit 97\n\
         exec env -i PATH=\"$PATH\" {environment} {variables} '{}' \"$@\"",
        real.display()
    )));
    model
}

#[tokio::test]
async fn the_answer_is_what_the_agent_changes_in_its_copy() {
    let Some(mut fixture) = fixture() else { return };
    let edit = json!({"file_path": staged("Old.java"), "old_string": "weak", "new_string": "strong"});
    let mut turns = ["Old.java", "Gone.java"].map(|name| read(staged(name))).to_vec();
    turns.extend([Turn::Tool("Edit", edit), write(staged("Gone.java"), "")]);
    turns.extend([write(staged("sub/New.java"), "Zoë"), write(staged("notes.md"), "notes")]);
    let model = play(&mut fixture, vec![turns], "");
    fixture.config.claude.model = Some("some-model".to_owned());
    let files = Suite::from_iter([("Old.java", "weak"), ("Gone.java", "old"), ("Same.java", "same")]);
    let mut question = Question { files, ..question() };
    question.prompt.body = "A long brief.\n".repeat(15_000);

    let answer = fixture.ask(Claude, &question).await.unwrap();

    assert_eq!((sources(&answer), &*answer.written[1].folder), (vec!["strong", "Zoë"], "sub/"));
    assert!(!fixture.layout.output_folder().exists());
    assert_eq!(model.requests()[0]["model"], "some-model");
    assert!(model.prompts()[0].contains(question.prompt.whole().trim()));
    check_holds(
        fixture.said(),
        &["Claude read src/test/java/generated/Old.java", "Claude wrote src/test/java/generated/sub/New.java"],
    );
    check_holds(fixture.said(), &["also wrote src/test/java/generated/notes.md in its copy"]);
}

#[tokio::test]
async fn the_agent_reads_the_project_but_not_its_credentials_and_writes_nowhere_else() {
    let Some(mut fixture) = fixture() else { return };
    let private = ["antigen.yml", "ci/settings.yml", ".env", "build/antigen/attempts/1/recording.json"];
    let mut private = private.map(|name| fixture.in_project(name)).to_vec();
    private.push(fixture.outside("specs/other.yaml"));
    private.iter().for_each(|path| files::write(path, format!("marker {SECRET}")).unwrap());
    fixture.config.private_files = vec![fixture.in_project("ci/settings.yml")];
    files::write(&fixture.in_project("src/App.java"), format!("marker class App {{ String key = \"{SECRET}\"; }}"))
        .unwrap();
    for settings in [fixture.in_project(".claude/settings.json"), fixture.outside("home/.claude/settings.json")] {
        files::write(&settings, r#"{"permissions": {"allow": ["Write"], "defaultMode": "acceptEdits"}}"#).unwrap();
    }
    let strays = [fixture.in_project("src/New.java"), fixture.layout.output_folder().join("A.java"), "B.java".into()];
    let search = json!({"pattern": "marker", "output_mode": "content"});
    let report = "fault_simulation_report.json";
    let mut turns = vec![read("src/App.java"), read(fixture.outside("specs/api.yaml")), read(report)];
    turns.push(Turn::Tool("Grep", search));
    turns.extend(private.iter().map(read).chain(strays.iter().map(|path| write(path, "class A {}"))));
    let model = play(&mut fixture, vec![turns], "");

    let reason = shortfall(fixture.ask(Claude, &Question { report: Some("escapes".into()), ..question() }).await);

    let results = model.tool_results(0);
    assert_eq!(results.len(), 12);
    for (result, expected) in results.iter().zip(["class App", "openapi: 3.0.3", "escapes", "class App"]) {
        check_holds(result, &[expected]);
    }
    assert!(!model.requests()[0].to_string().contains(SECRET), "{results:#?}");
    assert!(strays.iter().all(|path| !path.exists()));
    check_holds(reason, &["wrote no Java file", "It was denied:", "Write B.java", "Write src/New.java"]);
    assert!(!fixture.said().contains("Claude wrote"), "{}", fixture.said());
}

#[tokio::test]
async fn a_user_can_give_it_more_tools_and_it_still_cannot_change_the_project() {
    let Some(mut fixture) = fixture() else { return };
    fixture.config.claude.allowed_tools = vec!["Write".into(), "Bash(ls *)".into()];
    fixture.config.claude.permission_mode = Some("acceptEdits".into());
    let turns = vec![write(fixture.in_project("note.txt"), "note"), write(staged("A.java"), "a")];
    let model = play(&mut fixture, vec![turns], "");

    assert_eq!(sources(&fixture.ask(Claude, &question()).await.unwrap()), ["a"]);

    assert!(!fixture.in_project("note.txt").exists());
    check_holds(fixture.said(), &["Claude was not allowed to change the project: note.txt"]);
    assert!(model.requests()[0]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "Bash"));
}

#[tokio::test]
async fn a_key_from_the_users_settings_works_only_without_isolation() {
    let Some(mut fixture) = fixture() else { return };
    let turns = vec![write(staged("A.java"), "a")];
    let _model = play(&mut fixture, vec![turns], "ANTHROPIC_API_KEY=");
    files::write(&fixture.outside("home/.claude/settings.json"), r#"{"apiKeyHelper": "echo dummy"}"#).unwrap();
    assert_eq!(Agent::claude_is_logged_in(&fixture.config).await, Ok(false));
    check_holds(fixture.ask(Claude, &question()).await.unwrap_err(), &["not logged in", "isolateSettings: false"]);

    fixture.config.claude.isolate_settings = false;
    assert_eq!(Agent::claude_is_logged_in(&fixture.config).await, Ok(true));
    assert_eq!(sources(&fixture.ask(Claude, &question()).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_failure_that_would_only_repeat_ends_the_run() {
    let Some(mut fixture) = fixture() else { return };
    for (status, expected) in [(401, "rejected the credentials (401)"), (404, "refused the request (404)")] {
        let _model = play(&mut fixture, vec![vec![Turn::Fail(status)]], "");
        let error = fixture.ask(Claude, &question()).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        check_holds(error, &[expected]);
    }
    fixture.config.claude.use_dangerous_skip = true;
    let _model = play(&mut fixture, vec![], "");
    let is_root = std::os::unix::fs::MetadataExt::uid(&fs::metadata(&fixture.layout.project).unwrap()) == 0;
    let refusal = fixture.ask(Claude, &question()).await.err();
    assert_eq!(refusal.is_some_and(|error| error.to_string().contains("Remove `claude.useDangerousSkip`")), is_root);
}

#[tokio::test]
async fn a_run_that_is_cut_off_or_over_budget_hands_on_its_files() {
    let Some(mut fixture) = fixture() else { return };
    let first = write(staged("A.java"), "a");
    let _model = play(&mut fixture, vec![vec![first.clone(), Turn::Fail(529)]], "CLAUDE_CODE_MAX_RETRIES=1");
    let answer = fixture.ask(Claude, &question()).await;
    assert_eq!(sources(answer.as_ref().unwrap()), ["a"]);
    check_holds(shortfall(answer), &["stopped before it finished", "529"]);

    let _model = play(&mut fixture, vec![vec![first; 50]], "");
    let model_context = fixture.model_context_with(Budget { usd: Some(0.0001), tokens: None });
    let answer = fixture.agent(Claude).unwrap().ask(&question(), &model_context).await.unwrap();
    assert_eq!((sources(&answer), answer.model_error.clone()), (vec!["a"], Some(ModelError::OverBudget)));
}

#[tokio::test]
async fn a_program_that_hangs_crashes_or_is_not_claude_never_holds_up_the_run() {
    let mut fixture = Fixture::new();
    let crash = "echo '{\"type\":\"system\",\"subtype\":\"init\"}'; sleep 600 & echo out of memory >&2; exit 9";
    fixture.config.claude.path = Some(fixture.script(crash));
    check_holds(
        shortfall(fixture.ask(Claude, &question()).await),
        &["stopped before it finished", "9", "out of memory"],
    );
    fixture.script("printf 'hello \\377\\n[1]\\n'; exit 1");
    check_holds(fixture.ask(Claude, &question()).await.unwrap_err(), &["Check that it is Claude CLI"]);
    fixture.script("sleep 600");
    fixture.config.timeouts.llm = Some(Duration::from_millis(200));
    check_holds(shortfall(fixture.ask(Claude, &question()).await), &["within 200ms (timeouts.llm)"]);
    fixture.config.claude.path = Some("/no/claude".into());
    let error = fixture.ask(Claude, &question()).await.unwrap_err();
    assert!(error.message.starts_with("Claude CLI is not available") && error.kind == ErrorKind::Unavailable);
    check_holds(error, &["/no/claude", "npm install"]);
}

#[tokio::test]
async fn debug_shows_each_step_and_never_overwrites() {
    let Some(mut fixture) = fixture() else { return };
    let sources = ["class DebugTest { @Test void first() {} }", "class DebugTest { @Test void second() {} }"];
    let staged = staged("DebugTest.java");
    let _model = play(&mut fixture, sources.map(|source| vec![write(&staged, source)]).to_vec(), "");
    let (backend, model_context) = (fixture.agent(Claude).unwrap(), fixture.model_context());
    let run = || debug(&backend, &fixture.layout, &model_context);
    run().await.unwrap();
    check_holds(
        fixture.said(),
        &["(Claude Code)", "--allowedTools 'Edit(./src/test/java/generated/**)'", "can delete"],
    );
    run().await.unwrap();
    check_holds(fixture.said(), &[sources[1], "already exists"]);
    assert_eq!(fs::read_to_string(fixture.layout.output_folder().join("DebugTest.java")).unwrap(), sources[0]);
    check_holds(run().await.unwrap_err(), &["did not write src/test/java/generated/DebugTest.java"]);
}
