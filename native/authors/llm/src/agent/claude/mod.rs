//! Claude Code.

mod fence;
mod transcript;

use antigen_base::{Result, files};
use antigen_config::ClaudeConfig;
use tokio::process::Command;

use super::adapter::{AgentAdapter, Product, Run, Transcript};

pub static CLAUDE: Product = Product {
    title: "Claude",
    name: "Claude CLI",
    program: "claude",
    package: Some("@anthropic-ai/claude-code"),
    setting: "claude.path",
    login_hint: "Run `claude auth login`, or set ANTHROPIC_API_KEY. If your key comes from Claude Code's own settings, \
                 set `claude.isolateSettings: false`.",
};
const TOOLS: [&str; 5] = ["Read", "Write", "Edit", "Glob", "Grep"];
/// Far more turns than a resource needs. This stops an agent that is stuck in a loop before the time limit does.
const MAX_TURNS: &str = "100";

pub struct Claude(pub ClaudeConfig);

impl Claude {
    /// An isolated run ignores the user's settings, so a login that comes only from them does not count.
    pub fn login_check(&self) -> Vec<&'static str> {
        let isolation: &[&str] = if self.0.isolate_settings { &["--setting-sources", ""] } else { &[] };
        [isolation, &["auth", "status"]].concat()
    }

    fn tools(&self) -> String {
        let mut tools = TOOLS.to_vec();
        for name in self.0.allowed_tools.iter().filter_map(|rule| rule.split('(').next()) {
            if !tools.contains(&name) && !name.starts_with("mcp__") {
                tools.push(name);
            }
        }
        tools.join(",")
    }
}

impl AgentAdapter for Claude {
    fn product(&self) -> &'static Product {
        &CLAUDE
    }

    fn prepare(&self, command: &mut Command, run: &Run) -> Result<()> {
        let (config, connection) = (&self.0, &run.settings.connection);
        let settings = run.work_dir.root.with_extension("json");
        files::write(&settings, format!("{:#}\n", fence::settings(run.settings)))?;
        command.args(["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
        match config.permission_mode.as_deref() {
            _ if config.use_dangerous_skip => command.arg("--dangerously-skip-permissions"),
            mode => command.args(["--permission-mode", mode.unwrap_or("dontAsk")]),
        };
        // An `Edit` rule covers every tool that writes. A `Write` rule with a path grants nothing.
        command.args(["--tools", &self.tools(), "--allowedTools", &format!("Edit(./{}/**)", run.work_dir.output)]);
        command.args(&config.allowed_tools).arg("--settings").arg(settings).args(["--max-turns", MAX_TURNS]);
        if config.isolate_settings {
            command.args(["--setting-sources", "", "--strict-mcp-config"]);
        }
        command.args(connection.model.iter().flat_map(|model| ["--model", model]));
        command.args(run.usd_left.iter().flat_map(|usd| ["--max-budget-usd".to_owned(), usd.to_string()]));
        // The CLI adds the version itself.
        let url = connection.base_url.as_ref().map(|url| url.trim_end_matches('/').trim_end_matches("/v1"));
        command.envs(url.map(|url| ("ANTHROPIC_BASE_URL", url)));
        command.envs(connection.api_key.iter().map(|key| ("ANTHROPIC_API_KEY", key)));
        Ok(())
    }

    fn transcript(&self) -> Box<dyn Transcript> {
        Box::<transcript::Lines>::default()
    }
}
