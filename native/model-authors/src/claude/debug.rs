//! `antigen debug`: one small, real run of Claude Code, with each step shown.

use std::time::Duration;

use antigen_api::Auth;
use antigen_config::ClaudeConfig;
use antigen_engine::{Error, Events, Layout, Result, Secrets, Suite, files};

use super::ClaudeCli;
use super::call::Call;
use crate::mirror::Mirror;
use crate::prompt;

const FILE: &str = "DebugTest.java";

/// Has Claude Code write `DebugTest.java` under the same rules as a suite, and copies it to the output folder.
pub async fn debug(
    config: &ClaudeConfig,
    layout: &Layout,
    timeout: Duration,
    llm_base_url: Option<&str>,
    secrets: &Secrets,
    events: &Events,
) -> Result<()> {
    let cli = &ClaudeCli::find(config)?;
    events.notice(format!("Claude CLI: {}", cli.path().display()));
    events.notice(format!("Version: {}", cli.version().await?));
    let (mirror, auth) = (&Mirror::seeded(layout, &Suite::default())?, &Auth::default());
    let call = Call { cli, config, layout, mirror, spec: None, auth, timeout, llm_base_url, secrets, events };
    let shown = layout.display(FILE);
    let prompt = prompt::debug_prompt(&shown, &layout.package)?;
    events.notice(format!("Working directory: {}", mirror.root.display()));
    events.notice(format!("Command: {}", secrets.mask(&call.command_line())));
    events.notice(format!("Prompt, on its standard input: {}", prompt.replace('\n', " ")));

    let ending = call.run(&prompt).await?;
    if let Some(reason) = &ending.cut_off {
        return Err(Error::unavailable(ending.explain(reason))
            .hint("Check the connection to Claude's API and the account's limits, or raise `timeouts.llm`."));
    }
    let source = mirror.suite()?.files.remove(FILE).ok_or_else(|| {
        Error::unavailable(ending.explain(&format!("Claude ran, and did not write {shown}.")))
            .hint("Check `claude.permissionMode`, and any settings that your organisation sets for Claude Code.")
    })?;
    events.notice(format!("{FILE} holds:\n{}", secrets.mask(source.trim_end())));
    if !source.contains("class DebugTest") || !source.contains("@Test") {
        return Err(Error::unavailable(format!("Claude wrote {FILE}, but not the JUnit test that was asked for"))
            .hint("The CLI works. Check `claude.model` and --llm-base-url."));
    }
    let installed = layout.output_folder().join(FILE);
    if installed.symlink_metadata().is_ok() {
        let staged = mirror.root.join(&shown);
        events.notice(format!("{shown} already exists and is left as it is. The new file is {}.", staged.display()));
    } else {
        files::write(&installed, source)?;
        events.notice(format!("Claude Code works. Its file is {shown}, which you can delete."));
    }
    Ok(())
}
