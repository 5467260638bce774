//! Google's Gemini CLI.

use std::collections::{BTreeSet, HashMap};

use antigen_base::{Result, files};
use antigen_events::Usage;
use serde_json::Value;
use tokio::process::Command;

use super::adapter::{AgentAdapter, Ending, Exit, Product, Run, Transcript};
use crate::json::{count, text};

static GEMINI: Product = Product {
    title: "Gemini CLI",
    name: "Gemini CLI",
    program: "gemini",
    package: Some("@google/gemini-cli"),
    setting: "geminiCli.path",
    login_hint: "Run `gemini` once to log in, or set GEMINI_API_KEY.",
};
/// The exit codes for missing credentials and for HTTP 401, which is cut to one byte.
const LOGIN_EXIT_CODES: [i32; 2] = [41, 145];

/// It denies each tool that is not named, such as the shell and `web_fetch`, whatever the user's own policies allow.
const POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search", "write_file", "replace"]
decision = "allow"
priority = 999
"#;

pub struct Gemini;

#[derive(Default)]
struct Lines {
    has_begun: bool,
    /// The tool and target of each call that has no result yet, by the call's id.
    pending: HashMap<String, (String, String)>,
    denied: BTreeSet<String>,
    said: String,
    result: Option<Value>,
}

impl AgentAdapter for Gemini {
    fn product(&self) -> &'static Product {
        &GEMINI
    }

    /// Its file tools keep to the working directory.
    fn prepare(&self, command: &mut Command, run: &Run) -> Result<()> {
        let connection = &run.settings.connection;
        command.args(["--output-format", "stream-json", "--approval-mode", "auto_edit", "--skip-trust"]);
        let policy = run.work_dir.root.with_extension("toml");
        files::write(&policy, POLICY)?;
        // Gemini ignores an admin policy on the command line if the system has its own.
        command.arg("--admin-policy").arg(&policy).arg("--policy").arg(&policy);
        command.args(["--extensions", "none", "--allowed-mcp-server-names", "none"]);
        command.args(connection.model.iter().flat_map(|model| ["--model", model]));
        command.envs(connection.base_url.iter().map(|url| ("GOOGLE_GEMINI_BASE_URL", url)));
        command.envs(connection.api_key.iter().map(|key| ("GEMINI_API_KEY", key)));
        Ok(())
    }

    fn transcript(&self) -> Box<dyn Transcript> {
        Box::<Lines>::default()
    }
}

impl Transcript for Lines {
    fn follow(&mut self, line: &str, run: &Run) -> Result<()> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return Ok(()) };
        let id = text(&event["tool_id"]);
        match text(&event["type"]) {
            "init" => self.has_begun = true,
            "message" if event["role"] == "assistant" => self.said += text(&event["content"]),
            "tool_use" => {
                let target =
                    ["file_path", "dir_path", "pattern"].iter().find_map(|key| event["parameters"][key].as_str());
                self.pending
                    .insert(id.to_owned(), (text(&event["tool_name"]).into(), target.unwrap_or_default().into()));
                self.said.clear();
            }
            "tool_result" => match self.pending.remove(id) {
                Some((tool, target)) if event["status"] != "success" => {
                    let action = format!("{tool} {}", run.name_of(&target));
                    run.model_context.events.warning(format!("Gemini CLI could not do this: {action}"));
                    self.denied.insert(action);
                }
                Some((tool, target)) => {
                    run.tell(if matches!(&*tool, "write_file" | "replace") { "wrote" } else { "read" }, &target);
                }
                None => {}
            },
            "result" => self.result = Some(event),
            _ => {}
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.result.is_some()
    }

    fn ending(&mut self, exit: &Exit, run: &Run) -> Result<Ending> {
        let result = self.result.take().unwrap_or_default();
        let (failure, stats) = (run.model_context.quote(text(&result["error"]["message"])), &result["stats"]);
        let is_about_key = ["401", "API key not valid", "API_KEY_INVALID"].iter().any(|sign| failure.contains(sign));
        if is_about_key || exit.code.is_some_and(|code| LOGIN_EXIT_CODES.contains(&code)) {
            return Err(GEMINI.bad_credentials(&run.model_context.quote(if failure.is_empty() {
                &exit.complaint
            } else {
                &failure
            })));
        }
        let has_failed = result["status"] != "success" && (!result.is_null() || exit.code != Some(0));
        if has_failed && !self.has_begun {
            return Err(GEMINI.refusal_to_start(exit));
        }
        let reason =
            || if failure.is_empty() { exit.early(run.title) } else { format!("Gemini CLI stopped: {failure}") };
        Ok(Ending {
            cut_off: has_failed.then(reason),
            is_over_budget: false,
            denied: std::mem::take(&mut self.denied),
            said: std::mem::take(&mut self.said),
            usage: stats.is_object().then(|| Usage {
                input_tokens: count(&stats["input_tokens"]),
                cached_tokens: count(&stats["cached"]),
                // Only the total includes the tokens that were spent on thinking.
                output_tokens: count(&stats["total_tokens"]).saturating_sub(count(&stats["input_tokens"])),
                ..Usage::default()
            }),
        })
    }
}
