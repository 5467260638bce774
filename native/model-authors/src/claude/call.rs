//! One run of Claude Code in a mirror: its command, and the wait for its end.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_api::Auth;
use antigen_config::ClaudeConfig;
use antigen_engine::{Events, Layout, Result, Secrets, files};
use antigen_process::ProcessTree;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use super::transcript::{Ending, Transcript, refusal_to_start};
use super::{ClaudeCli, fence};
use crate::mirror::Mirror;

const TOOLS: [&str; 5] = ["Read", "Write", "Edit", "Glob", "Grep"];
/// Far more than a large suite takes. It ends an agent that goes round in circles before the clock does.
const MAX_TURNS: &str = "300";
/// How long its output is still read after it has exited, and how long it has to exit after its last word.
const LINGER: Duration = Duration::from_secs(2);

pub struct Call<'a> {
    pub cli: &'a ClaudeCli,
    pub config: &'a ClaudeConfig,
    pub layout: &'a Layout,
    pub mirror: &'a Mirror,
    pub spec: Option<&'a Path>,
    pub auth: &'a Auth,
    pub timeout: Duration,
    pub llm_base_url: Option<&'a str>,
    pub secrets: &'a Secrets,
    pub events: &'a Events,
}

impl Call<'_> {
    /// An `Err` is a failure that another attempt would only repeat.
    pub async fn run(&self, prompt: &str) -> Result<Ending> {
        let settings = fence::settings(self.config, self.layout, self.mirror, self.spec);
        files::write(&self.settings_file(), format!("{settings:#}\n"))?;
        let started = ProcessTree::spawn_piped(self.command());
        let (mut tree, mut input, output) = started.map_err(|cause| self.cli.cannot_start(&cause))?;
        let mut transcript = Transcript::new(self.mirror, self.secrets, self.events);
        let send = async {
            // A CLI that refuses to start closes its input, and says why on its own.
            let _ = input.write_all(prompt.as_bytes()).await;
            drop(input);
            let _ = tree.wait().await;
            tokio::time::sleep(LINGER).await;
        };
        let listen = async {
            let mut lines = BufReader::new(output).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                transcript.follow(&line)?;
                if transcript.is_over() {
                    break;
                }
            }
            Ok(())
        };
        let timed_out = tokio::select! {
            heard = listen => heard.map(|()| false)?,
            () = send => false,
            () = tokio::time::sleep(self.timeout) => true,
        };
        if timed_out {
            tree.stop().await;
            let limit = self.timeout;
            return Ok(transcript.cut_off(format!("Claude did not finish within {limit:?} (timeouts.llm).")));
        }
        let status = tokio::time::timeout(LINGER, tree.wait()).await.ok().and_then(Result::ok);
        if transcript.is_over() {
            return transcript.ending();
        }
        let status = status.map_or_else(|| "its output closed".to_owned(), |status| status.to_string());
        let complaint = self.secrets.mask(&tree.output().await);
        if !transcript.has_begun() {
            return Err(refusal_to_start(&status, &complaint));
        }
        Ok(transcript.cut_off(format!("Claude stopped before it finished ({status}). {complaint}")))
    }

    /// The command as a POSIX shell would take it.
    pub fn command_line(&self) -> String {
        let quote = |word: String| {
            let is_plain = |letter: char| letter.is_alphanumeric() || "-_/.,:".contains(letter);
            if !word.is_empty() && word.chars().all(is_plain) {
                word
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        };
        let program = self.cli.path().display().to_string();
        [program].into_iter().chain(self.arguments()).map(quote).collect::<Vec<_>>().join(" ")
    }

    fn settings_file(&self) -> PathBuf {
        self.layout.work.join("claude-settings.json")
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.cli.path());
        command.args(self.arguments()).current_dir(&self.mirror.root);
        for (name, value) in std::env::vars_os() {
            if fence::is_withheld(&name.to_string_lossy(), &value.to_string_lossy(), self.auth, self.secrets) {
                command.env_remove(name);
            }
        }
        if let Some(url) = self.llm_base_url {
            // The CLI adds the version itself.
            command.env("ANTHROPIC_BASE_URL", url.trim_end_matches('/').trim_end_matches("/v1"));
        }
        command
    }

    fn arguments(&self) -> Vec<String> {
        let config = self.config;
        let mut tools = TOOLS.to_vec();
        for name in config.allowed_tools.iter().filter_map(|rule| rule.split('(').next()) {
            if !tools.contains(&name) && !name.starts_with("mcp__") {
                tools.push(name);
            }
        }
        let (tools, settings) = (tools.join(","), self.settings_file().display().to_string());
        // An `Edit` rule covers every tool that writes. A `Write` rule with a path grants nothing.
        let own_folder = format!("Edit(./{}/**)", self.mirror.output);
        let project = self.layout.project.display().to_string();
        let mut arguments = vec!["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"];
        match config.permission_mode.as_deref() {
            _ if config.use_dangerous_skip => arguments.push("--dangerously-skip-permissions"),
            // This mode covers the working directories, and the user means the project by it.
            Some(mode @ "acceptEdits") => arguments.extend(["--permission-mode", mode, "--add-dir", &project]),
            mode => arguments.extend(["--permission-mode", mode.unwrap_or("dontAsk")]),
        }
        arguments.extend(["--tools", &tools, "--allowedTools", &own_folder]);
        arguments.extend(config.allowed_tools.iter().map(String::as_str));
        arguments.extend(["--settings", &settings, "--max-turns", MAX_TURNS]);
        if config.isolate_settings {
            arguments.extend(["--setting-sources", "", "--strict-mcp-config"]);
        }
        arguments.extend(config.model.iter().flat_map(|model| ["--model", model]));
        arguments.into_iter().map(str::to_owned).collect()
    }
}
