//! OpenAI's Codex CLI.

use antigen_base::Result;
use antigen_events::Usage;
use serde_json::{Value, json};
use tokio::process::Command;

use super::adapter::{AgentAdapter, Ending, Exit, Product, Run, Transcript};
use crate::json::{count, items, text};

static CODEX: Product = Product {
    title: "Codex",
    name: "Codex CLI",
    program: "codex",
    package: Some("@openai/codex"),
    setting: "codex.path",
    login_hint: "Run `codex login`, or set CODEX_API_KEY.",
};

/// Apps and plugins come with the user's account, and their tools run outside the sandbox, as hooks do.
const SETTINGS: [&str; 8] = [
    "sandbox_workspace_write.writable_roots=[]",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=true",
    "sandbox_workspace_write.network_access=false",
    "web_search=disabled",
    "features.apps=false",
    "features.plugins=false",
    "features.hooks=false",
];

pub struct Codex;

#[derive(Default)]
struct Lines {
    has_begun: bool,
    said: String,
    last: Option<Value>,
}

impl AgentAdapter for Codex {
    fn product(&self) -> &'static Product {
        &CODEX
    }

    fn prepare(&self, command: &mut Command, run: &Run) -> Result<()> {
        let connection = &run.settings.connection;
        command.args(["exec", "--json", "--sandbox", "workspace-write", "--skip-git-repo-check", "--ephemeral"]);
        // The user's rules and settings could open other folders or the network, and start MCP servers.
        command.args(["--ignore-rules", "--ignore-user-config"]).args(SETTINGS.iter().flat_map(|it| ["-c", it]));
        if let Some(url) = &connection.base_url {
            let key = if connection.api_key.is_some() { "CODEX_API_KEY" } else { "OPENAI_API_KEY" };
            let provider =
                format!(r#"{{name="antigen",base_url={},env_key="{key}",wire_api="responses"}}"#, json!(url));
            command.args(["-c", &format!("model_providers.antigen={provider}"), "-c", "model_provider=antigen"]);
        }
        command.args(connection.model.iter().flat_map(|model| ["--model", model])).arg("-");
        command.envs(connection.api_key.iter().map(|key| ("CODEX_API_KEY", key)));
        Ok(())
    }

    fn transcript(&self) -> Box<dyn Transcript> {
        Box::<Lines>::default()
    }

    fn has_own_sandbox(&self) -> bool {
        true
    }
}

impl Transcript for Lines {
    fn follow(&mut self, line: &str, run: &Run) -> Result<()> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return Ok(()) };
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("thread.started", _) => self.has_begun = true,
            ("item.completed", "agent_message") => text(&item["text"]).clone_into(&mut self.said),
            ("item.completed", "file_change") if item["status"] == "completed" => {
                items(&item["changes"]).for_each(|change| run.tell("wrote", text(&change["path"])));
            }
            ("item.started", "command_execution") => run.tell("runs", text(&item["command"])),
            ("turn.completed" | "turn.failed", _) => self.last = Some(event),
            _ => {}
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.last.is_some()
    }

    fn ending(&mut self, exit: &Exit, run: &Run) -> Result<Ending> {
        let ending = Ending { said: std::mem::take(&mut self.said), ..Ending::default() };
        let Some(last) = &self.last else {
            let early = Ending { cut_off: (exit.code != Some(0)).then(|| exit.early(run.title)), ..ending };
            return if self.has_begun || early.cut_off.is_none() {
                Ok(early)
            } else {
                Err(CODEX.refusal_to_start(exit))
            };
        };
        let (failure, usage) = (run.model_context.quote(text(&last["error"]["message"])), &last["usage"]);
        if failure.contains("401") || failure.contains("Missing environment variable") {
            return Err(CODEX.bad_credentials(&failure));
        }
        Ok(Ending {
            cut_off: (last["type"] == "turn.failed").then(|| format!("Codex stopped before it finished: {failure}")),
            usage: usage.is_object().then(|| Usage {
                input_tokens: count(&usage["input_tokens"]),
                cached_tokens: count(&usage["cached_input_tokens"]),
                output_tokens: count(&usage["output_tokens"]),
                ..Usage::default()
            }),
            ..ending
        })
    }
}
