//! `antigen hook`: the hooks of the Claude Code plugin. Each reads an event as JSON, and prints its answer as JSON.
//!
//! If Antigen cannot run a check, it says so and does not block the agent.

mod check;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use check::is_unit_test;

use antigen_base::{Error, Result, files};

use serde_json::{Value, json};

use crate::Context;

use crate::options::{Global, HookEvent};
use crate::settings::Settings;
use check::{Depth, problems};

/// An agent that cannot make the tests pass must be able to stop and say so.
const MAX_BLOCKS: usize = 5;
const MAX_PROBLEMS: usize = 20;
const REMINDER: &str =
    "For tests, coverage or test debt, use the skill antigen:tests. Antigen proves what tests catch.";

pub async fn run(moment: HookEvent, context: &Context) -> Result<Option<Value>> {
    let event: Value = serde_json::from_reader(std::io::stdin()).map_err(|cause| {
        Error::bad_input(format!("The input is no hook event: {cause}"))
            .hint("Claude Code runs this command, and gives it JSON.")
    })?;
    let global = Global { project: project_of(&event, &context.global.project), ..context.global.clone() };
    let (events, secrets) = (context.events.clone(), context.secrets.clone());
    let context = &Context { global, events, secrets, server: Default::default() };
    let answer = match moment {
        HookEvent::Prompt => Ok(remind(&event)),
        HookEvent::Edit => check_edit(&event, context).await,
        HookEvent::Stop => check_stop(&event, context).await,
    };
    Ok(answer
        .unwrap_or_else(|error| Some(json!({"systemMessage": format!("Antigen could not check the tests. {error}")}))))
}

/// The folder in which Claude Code was started, or the same folder in the worktree that it has entered since. Entering
/// a worktree changes only the event's `cwd`, and not `CLAUDE_PROJECT_DIR`. A plain `cd` changes `cwd` too.
fn project_of(event: &Value, given: &Path) -> PathBuf {
    let started = std::env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| given.to_owned(), PathBuf::from);
    let in_worktree = || {
        let (started, current) =
            (files::resolve(&started).ok()?, files::resolve(Path::new(event["cwd"].as_str()?)).ok()?);
        let ((old_top, repository), (new_top, other)) = (checkout_of(&started)?, checkout_of(&current)?);
        (repository == other).then_some(new_top.join(started.strip_prefix(old_top).ok()?))
    };
    in_worktree().unwrap_or(started)
}

/// The top of the checkout that holds a folder, and the Git folder that all worktrees of that repository share.
fn checkout_of(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let output = Command::new("git")
        .args(["rev-parse", "--show-toplevel", "--git-common-dir"])
        .current_dir(folder)
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut paths = text.lines().map(|line| files::resolve(&folder.join(line)).ok());
    paths.next()?.zip(paths.next()?)
}

fn context_for(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

fn remind(event: &Value) -> Option<Value> {
    let is_wanted = std::env::var("ANTIGEN_REMIND").is_ok_and(|value| !["", "0", "false"].contains(&&*value));
    let prompt = event["prompt"].as_str().unwrap_or_default().to_lowercase();
    let mut words = prompt.split(|letter: char| !letter.is_alphabetic());
    (is_wanted && words.any(|word| ["test", "coverage", "mutant"].iter().any(|it| word.starts_with(it))))
        .then(|| context_for("UserPromptSubmit", REMINDER))
}

fn listed(problems: &[String]) -> String {
    problems.iter().take(MAX_PROBLEMS).map(|problem| format!("\n- {problem}")).collect()
}

async fn check_edit(event: &Value, context: &Context) -> Result<Option<Value>> {
    let resolved = |path: &Path| files::resolve(path).ok();
    let (project, path) =
        (resolved(&context.global.project), event["tool_input"]["file_path"].as_str().map(PathBuf::from));
    let inner = |(project, path): (PathBuf, PathBuf)| {
        let file = files::slashed(resolved(&project.join(path))?.strip_prefix(&project).ok()?);
        is_unit_test(&project, &file).then_some(file)
    };
    let Some(file) = project.zip(path).and_then(inner) else { return Ok(None) };
    let settings = Settings::of_files(context)?;
    let problems = problems(std::slice::from_ref(&file), Depth::Compile, &settings, context).await?;
    Ok((!problems.is_empty())
        .then(|| context_for("PostToolUse", &format!("Antigen: {file} does not compile.{}", listed(&problems)))))
}

async fn check_stop(event: &Value, context: &Context) -> Result<Option<Value>> {
    let project = &context.global.project;
    // Outside a repository, nothing tells which tests have changed.
    let mut changed = Vec::from_iter(antigen_process::git::changed(project, "uncommitted").unwrap_or_default());
    changed.sort();
    let tests: Vec<String> = changed.iter().filter(|file| is_unit_test(project, file)).cloned().collect();
    if tests.is_empty() {
        return Ok(None);
    }
    let settings = Settings::of_files(context)?;
    let problems = problems(&tests, Depth::Run, &settings, context).await?;
    if problems.is_empty() {
        return Ok(None);
    }
    // The log has one line for each block since the user's last message. The line identifies the changed code at that
    // time.
    let log = settings.usual_layout().work.join("blocked");
    let earlier =
        if event["stop_hook_active"] == true { fs::read_to_string(&log).unwrap_or_default() } else { String::new() };
    let code = changed.iter().filter(|file| antigen_syntax::Language::of(file).is_some());
    let state =
        files::digest(code.flat_map(|file| fs::read(project.join(file)).unwrap_or_default()).collect::<Vec<_>>());
    if earlier.contains(&state) || earlier.lines().count() >= MAX_BLOCKS {
        return Ok(Some(json!({"systemMessage": format!("Antigen: changed tests still fail.{}", listed(&problems))})));
    }
    files::write(&log, format!("{earlier}{state}\n"))?;
    let reason = format!(
        "Antigen: changed tests fail.{}\nFix the test if it is wrong. If it has found a bug, do not weaken it: tell the user.",
        listed(&problems)
    );
    Ok(Some(json!({"decision": "block", "reason": reason})))
}
