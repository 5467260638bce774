//! The real Claude Code CLI against a scripted server. No model takes part.
#![cfg(unix)]

mod support;

use std::fs;
use std::time::Duration;

use antigen_config::ClaudeConfig;
use antigen_engine::{Author, Brief, ErrorKind, Feedback, Judgement, Result, Secrets, Step, Suite, files};
use antigen_model_authors::{ClaudeCli, debug};
use serde_json::json;
use support::scripted_model::{Turn, read, write};
use support::{Bench, SECRET, attempt, check_holds};

#[track_caller]
fn stall(step: Result<Step<Suite>>) -> String {
    match step {
        Ok(Err(Feedback::Stalled(reason))) => reason,
        other => panic!("not stalled: {other:?}"),
    }
}

#[tokio::test]
async fn the_suite_is_what_the_agent_leaves_in_the_mirror() {
    let Some(mut bench) = Bench::new() else { return };
    let edit = json!({"file_path": bench.staged("Old.java"), "old_string": "weak", "new_string": "strong"});
    let mut turns = ["Old.java", "Gone.java", "Mine.java"].map(|name| read(bench.staged(name))).to_vec();
    turns.extend([
        Turn::Tool("Edit", edit),
        write(bench.staged("Gone.java"), ""),
        write(bench.staged("Mine.java"), "x"),
    ]);
    turns.extend([write(bench.staged("sub/New.java"), "Zoë"), write(bench.staged("notes.md"), "notes")]);
    bench.play(vec![turns]);
    bench.config.model = Some("some-model".to_owned());
    let previous = &Suite::from_iter([("Old.java", "weak"), ("Gone.java", "old")]);
    let kept = &Suite::from_iter([("Mine.java", "mine")]);
    let mut author = bench.author();

    let suite = author.write(Brief { attempt: 1, previous, kept, feedback: None }).await.unwrap().unwrap();
    assert_eq!(suite, Suite::from_iter([("Old.java", "strong"), ("sub/New.java", "Zoë"), ("Mine.java", "mine")]));
    assert!(!bench.layout.output_folder().exists());
    assert_eq!(bench.model.requests()[0]["model"], "some-model");
    check_holds(bench.said(), &["Claude wrote src/test/java/generated/sub/New.java", "Mine.java, which is yours"]);
    check_holds(bench.said(), &["notes.md is not a Java file"]);

    let unchanged = author.write(Brief { attempt: 1, previous: &suite, kept, feedback: None }).await;
    assert_eq!(unchanged, Ok(Ok(suite.clone())));
    let feedback = Some(&Feedback::CompileErrors(vec![]));
    let ignored = author.write(Brief { attempt: 2, previous: &suite, kept, feedback }).await;
    check_holds(stall(ignored), &["wrote no Java file", "It said: Done."]);
}

#[tokio::test]
async fn the_agent_reads_the_project_but_not_its_credentials_and_writes_nowhere_else() {
    let Some(mut bench) = Bench::new() else { return };
    let private = ["antigen.yml", "ci/settings.yml", ".env", "build/antigen/attempt-1/recording.json"];
    let mut private = private.map(|name| bench.in_project(name)).to_vec();
    private.push(bench.outside("specs/other.yaml"));
    private.iter().for_each(|path| files::write(path, format!("marker {SECRET}")).unwrap());
    bench.config.private_files = vec![bench.in_project("ci/settings.yml")];
    files::write(&bench.in_project("src/App.java"), "marker class App").unwrap();
    let report = bench.layout.work.join("attempt-1/report.json");
    files::write(&report, format!("escapes {SECRET}")).unwrap();
    let copy = bench.in_mirror("fault_simulation_report.json");
    let strays =
        [bench.in_project("src/New.java"), bench.layout.output_folder().join("A.java"), bench.in_mirror("B.java")];
    let search = json!({"pattern": "marker", "path": bench.layout.project, "output_mode": "content"});
    let mut turns = vec![read(bench.in_project("src/App.java")), read(bench.outside("specs/api.yaml")), read(&copy)];
    turns.push(Turn::Tool("Grep", search));
    turns.extend(private.iter().map(read).chain(strays.iter().map(|path| write(path, "class A {}"))));
    bench.play(vec![turns]);

    let feedback = Feedback::BelowGoal(Box::new(Judgement { report, ..Judgement::default() }));
    let reason = stall(attempt(&mut bench.author(), Some(&feedback)).await);
    let results = bench.model.tool_results(0);
    assert_eq!(results.len(), 12);
    for (result, expected) in results.iter().zip(["class App", "openapi: 3.0.3", "escapes ***", "class App"]) {
        check_holds(result, &[expected]);
    }
    assert!(!bench.model.requests()[0].to_string().contains(SECRET), "{results:#?}");
    assert!(strays.iter().all(|path| !path.exists()));
    check_holds(&bench.model.prompts()[0], &["METATEST FAILURE", &copy.display().to_string()]);
    check_holds(reason, &["wrote no Java file", "It was denied:", "Write B.java"]);
    check_holds(bench.said(), &["Claude was denied: Write B.java"]);
    assert!(!bench.said().contains("Claude wrote"));
}

#[tokio::test]
async fn a_user_can_widen_the_fence_but_not_to_the_installed_suite() {
    let Some(mut bench) = Bench::new() else { return };
    let by_tools = ClaudeConfig { allowed_tools: vec!["Write".into(), "Bash(ls *)".into()], ..bench.config.clone() };
    let by_mode = ClaudeConfig { permission_mode: Some("acceptEdits".into()), ..bench.config.clone() };
    for (config, name, has_shell) in [(by_tools, "tools.txt", true), (by_mode, "mode.txt", false)] {
        let (note, installed) = (bench.in_project(name), bench.layout.output_folder().join("A.java"));
        bench.play(vec![vec![write(&note, "note"), write(&installed, "a"), write(bench.staged("A.java"), "a")]]);
        bench.config = config;
        assert_eq!(attempt(&mut bench.author(), None).await, Ok(Ok(Suite::from_iter([("A.java", "a")]))));
        assert_eq!((note.exists(), installed.exists()), (true, false), "{name}");
        let tools = bench.model.requests()[0]["tools"].as_array().unwrap().clone();
        assert_eq!(tools.iter().any(|tool| tool["name"] == "Bash"), has_shell);
    }
}

#[tokio::test]
async fn a_key_from_the_users_settings_works_only_without_isolation() {
    let Some(mut bench) = Bench::new() else { return };
    assert!(ClaudeCli::find(&bench.config).unwrap().is_logged_in().await);
    bench.play(vec![vec![write(bench.staged("A.java"), "a")]]);
    bench.launch_with("ANTHROPIC_API_KEY=", "");
    files::write(&bench.outside("home/.claude/settings.json"), r#"{"apiKeyHelper": "echo dummy"}"#).unwrap();
    assert!(!ClaudeCli::find(&bench.config).unwrap().is_logged_in().await);
    check_holds(attempt(&mut bench.author(), None).await.unwrap_err(), &["not logged in", "isolateSettings: false"]);

    bench.config.isolate_settings = false;
    assert!(ClaudeCli::find(&bench.config).unwrap().is_logged_in().await);
    assert_eq!(attempt(&mut bench.author(), None).await, Ok(Ok(Suite::from_iter([("A.java", "a")]))));
}

#[tokio::test]
async fn a_failure_that_would_only_repeat_ends_the_run() {
    let Some(mut bench) = Bench::new() else { return };
    for (status, expected) in [(401, "rejected the credentials (401)"), (404, "refused the request (404)")] {
        bench.play(vec![vec![Turn::Fail(status)]]);
        let error = attempt(&mut bench.author(), None).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        check_holds(error, &[expected]);
    }
    bench.launch_with("", "--no-such-flag");
    check_holds(attempt(&mut bench.author(), None).await.unwrap_err(), &["--no-such-flag", "claude update"]);
}

#[tokio::test]
async fn skipping_permissions_writes_anywhere_and_is_refused_for_root() {
    let Some(mut bench) = Bench::new() else { return };
    bench.play(vec![vec![write(bench.in_project("note.txt"), "note"), write(bench.staged("A.java"), "a")]]);
    bench.config.use_dangerous_skip = true;
    let step = attempt(&mut bench.author(), None).await;
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(&bench.layout.project).unwrap()) == 0 {
        check_holds(step.unwrap_err(), &["root/sudo", "Remove `claude.useDangerousSkip`"]);
    } else {
        assert!(step.unwrap().is_ok() && bench.in_project("note.txt").exists());
    }
}

#[tokio::test]
async fn a_run_that_is_cut_off_hands_on_its_files_and_the_feedback_it_had() {
    let Some(mut bench) = Bench::new() else { return };
    bench.play(vec![vec![write(bench.staged("A.java"), "a"), Turn::Fail(529)]]);
    bench.launch_with("CLAUDE_CODE_MAX_RETRIES=1", "");
    let mut author = bench.author();
    let reason = stall(attempt(&mut author, Some(&Feedback::CompileErrors(vec![]))).await);
    check_holds(&reason, &["stopped before it finished", "529"]);
    check_holds(bench.said(), &["Claude's API answered 529"]);

    bench.model.recover(vec![write(bench.staged("B.java"), "b")]);
    let suite = attempt(&mut author, Some(&Feedback::Stalled(reason))).await;
    assert_eq!(suite, Ok(Ok(Suite::from_iter([("A.java", "a"), ("B.java", "b")]))));
    check_holds(&bench.model.prompts()[1], &["NO RESULT", "COMPILATION FAILURE", "- A.java", "- Cover paging"]);
}

#[tokio::test]
async fn a_program_that_hangs_crashes_or_is_not_claude_never_holds_up_the_run() {
    let Some(mut bench) = Bench::new() else { return };
    bench.use_script("echo '{\"type\":\"system\",\"subtype\":\"init\"}'; sleep 600 & echo out of memory >&2; exit 9");
    check_holds(stall(attempt(&mut bench.author(), None).await), &["stopped before it finished", "9", "out of memory"]);
    bench.use_script("printf 'hello \\377\\n[1]\\n'");
    check_holds(attempt(&mut bench.author(), None).await.unwrap_err(), &["check that it is Claude Code"]);
    bench.use_script("sleep 600");
    bench.timeout = Duration::from_millis(200);
    check_holds(stall(attempt(&mut bench.author(), None).await), &["within 200ms (timeouts.llm)"]);
}

#[tokio::test]
async fn a_template_is_checked_at_once_and_then_sent() {
    let Some(bench) = Bench::new() else { return };
    let path = bench.in_project("prompt.txt");
    let refusal = || bench.author_with(Some(&path)).err().unwrap();
    check_holds(refusal(), &["prompt.txt: no such file"]);
    fs::write(&path, " \n").unwrap();
    check_holds(refusal(), &["is empty"]);
    fs::write(&path, format!("Test {{SPEC_PATH}}.\r\n{}", "A long brief.\n".repeat(15_000))).unwrap();
    stall(attempt(&mut bench.author_with(Some(&path)).unwrap(), None).await);
    let prompt = &bench.model.prompts()[0];
    assert!(prompt.contains("specs/api.yaml.\nA long brief.") && prompt.contains("- Cover paging"));
}

#[tokio::test]
async fn debug_shows_each_step_and_never_overwrites() {
    let Some(mut bench) = Bench::new() else { return };
    let sources = ["class DebugTest { @Test void first() {} }", "class DebugTest { @Test void second() {} }"];
    bench.play(sources.map(|source| vec![write(bench.staged("DebugTest.java"), source)]).to_vec());
    let (secrets, events) = (Secrets::default(), bench.events());
    let run = || debug(&bench.config, &bench.layout, bench.timeout, Some(&bench.model.url), &secrets, &events);
    run().await.unwrap();
    check_holds(bench.said(), &["(Claude Code)", "--allowedTools 'Edit(./src/test/java/generated/**)'", "can delete"]);
    run().await.unwrap();
    check_holds(bench.said(), &[sources[1], "already exists"]);
    assert_eq!(fs::read_to_string(bench.layout.output_folder().join("DebugTest.java")).unwrap(), sources[0]);
    check_holds(run().await.unwrap_err(), &["did not write src/test/java/generated/DebugTest.java"]);
}

#[test]
fn a_missing_cli_is_named_with_its_cure() {
    let error = ClaudeCli::find(&ClaudeConfig { path: Some("/no/claude".into()), ..Default::default() }).unwrap_err();
    assert!(error.message.starts_with("Claude CLI is not available") && error.kind == ErrorKind::Unavailable);
    check_holds(error, &["/no/claude", "npm install"]);
}
