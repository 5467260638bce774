//! One small round trip to a back end, with each step shown.

use std::time::Instant;

use antigen_base::{Error, Layout, Result, files};
use antigen_events::Event;

use crate::{Answer, Backend, ModelApi, ModelContext, ModelError, Question, prompt};

const CLASS: &str = "DebugTest";

pub async fn debug(backend: &Backend, layout: &Layout, model_context: &ModelContext) -> Result<()> {
    let shown = layout.display(&format!("{CLASS}.java"));
    let prompt = prompt::debug_prompt(&shown, &layout.package, matches!(backend, Backend::Agent(_)))?;
    let question = &Question { name: "Debug".to_owned(), prompt, ..Question::default() };
    let agent = match backend {
        Backend::Api(api) => return debug_api(api, question, model_context).await,
        Backend::Agent(agent) => agent,
    };
    agent.describe(question, model_context).await?;
    model_context
        .events
        .notice(format!("Prompt, on its standard input: {}", model_context.quote(&question.prompt.whole())));
    let answer = agent.ask(question, model_context).await?;
    model_context.events.emit(Event::Spent(model_context.spent()));
    let is_asked_for = |source: &&String| source.contains(&format!("class {CLASS}")) && source.contains("@Test");
    let source = answer.written.iter().map(|file| &file.source).find(is_asked_for).ok_or_else(|| {
        Error::unavailable(format!("{} ran, and did not write {shown}. {}", agent.title(), problem(&answer)).trim_end())
            .hint("Check its login, its model and its permissions, or raise `timeouts.llm`.")
    })?;
    model_context.events.notice(format!("{CLASS}.java holds:\n{}", source.trim_end()));
    let installed = layout.project.join(&shown);
    if installed.symlink_metadata().is_ok() {
        model_context.events.notice(format!("{} works. {shown} already exists, and is left as it is.", agent.title()));
    } else {
        files::write(&installed, model_context.secrets.known_only().mask(source))?;
        model_context.events.notice(format!("{} works. Its file is {shown}, which you can delete.", agent.title()));
    }
    Ok(())
}

async fn debug_api(api: &ModelApi, question: &Question, model_context: &ModelContext) -> Result<()> {
    let start = Instant::now();
    let answer = api.converse(question, model_context, 1).await?;
    if let Some(ModelError::Outage(error)) = answer.model_error {
        return Err(error);
    }
    model_context.events.emit(Event::Spent(model_context.spent()));
    if answer.said.is_empty() {
        return Err(Error::unavailable(format!(
            "The server answered, and the model said nothing. {}",
            problem(&answer)
        ))
        .hint("Check --model, and raise `llm.maxOutputTokens` for a model that thinks first."));
    }
    model_context.events.notice(format!(
        "The model replied in {:.1} s: {}",
        start.elapsed().as_secs_f64(),
        model_context.quote(&answer.said)
    ));
    if answer.written.is_empty() {
        model_context
            .events
            .warning("That is not the Java that was asked for. The connection works; the model may be too weak.");
    }
    Ok(())
}

fn problem(answer: &Answer) -> &str {
    match &answer.model_error {
        Some(ModelError::Shortfall(reason) | ModelError::Refusal(reason)) => reason,
        Some(ModelError::OverBudget) => "The budget does not allow it.",
        Some(ModelError::Outage(_)) | None => "",
    }
}
