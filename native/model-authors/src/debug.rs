//! One small round trip to a back end, with each step shown.

use std::time::Instant;

use antigen_engine::{Error, Event, Layout, Result, files};

use crate::{Answer, Backend, Desk, Miss, ModelApi, Question, prompt};

const CLASS: &str = "DebugTest";

pub async fn debug(backend: &Backend, layout: &Layout, desk: &Desk) -> Result<()> {
    let shown = layout.display(&format!("{CLASS}.java"));
    let prompt = prompt::debug_prompt(&shown, &layout.package, matches!(backend, Backend::Agent(_)))?;
    let question = &Question { name: "Debug".to_owned(), prompt, ..Question::default() };
    let agent = match backend {
        Backend::Api(api) => return debug_api(api, question, desk).await,
        Backend::Agent(agent) => agent,
    };
    agent.describe(question, desk).await?;
    desk.events.notice(format!("Prompt, on its standard input: {}", desk.quote(&question.prompt.whole())));
    let answer = agent.ask(question, desk).await?;
    desk.events.emit(Event::Spent(desk.spent()));
    let is_asked_for = |source: &&String| source.contains(&format!("class {CLASS}")) && source.contains("@Test");
    let source = answer.written.iter().map(|file| &file.source).find(is_asked_for).ok_or_else(|| {
        Error::unavailable(format!("{} ran, and did not write {shown}. {}", agent.title(), problem(&answer)).trim_end())
            .hint("Check its login, its model and its permissions, or raise `timeouts.llm`.")
    })?;
    desk.events.notice(format!("{CLASS}.java holds:\n{}", source.trim_end()));
    let installed = layout.project.join(&shown);
    if installed.symlink_metadata().is_ok() {
        desk.events.notice(format!("{} works. {shown} already exists, and is left as it is.", agent.title()));
    } else {
        files::write(&installed, desk.secrets.distinctive().mask(source))?;
        desk.events.notice(format!("{} works. Its file is {shown}, which you can delete.", agent.title()));
    }
    Ok(())
}

async fn debug_api(api: &ModelApi, question: &Question, desk: &Desk) -> Result<()> {
    let start = Instant::now();
    let answer = api.converse(question, desk, 1).await?;
    if let Some(Miss::Outage(error)) = answer.miss {
        return Err(error);
    }
    desk.events.emit(Event::Spent(desk.spent()));
    if answer.said.is_empty() {
        return Err(Error::unavailable(format!(
            "The server answered, and the model said nothing. {}",
            problem(&answer)
        ))
        .hint("Check --model, and raise `llm.maxOutputTokens` for a model that thinks first."));
    }
    desk.events.notice(format!(
        "The model replied in {:.1} s: {}",
        start.elapsed().as_secs_f64(),
        desk.quote(&answer.said)
    ));
    if answer.written.is_empty() {
        desk.events
            .warning("That is not the Java that was asked for. The connection works; the model may be too weak.");
    }
    Ok(())
}

fn problem(answer: &Answer) -> &str {
    match &answer.miss {
        Some(Miss::Shortfall(reason) | Miss::Refusal(reason)) => reason,
        Some(Miss::OverBudget) => "The budget does not allow it.",
        Some(Miss::Outage(_)) | None => "",
    }
}
