//! Any other agent: a command of the user's, which writes files or prints code.

use antigen_base::{Error, Result};
use tokio::process::Command;

use super::adapter::{AgentAdapter, Ending, Exit, Product, Run, Transcript};

static COMMAND: Product = Product {
    title: "the command",
    name: "The author's command",
    program: "",
    package: None,
    setting: "command",
    login_hint: "",
};
/// The exit codes of a shell for a program that cannot be run or is missing.
const UNRUNNABLE: [i32; 2] = [126, 127];
/// How many lines of its output are shown. Longer output is most likely the test code.
const SHOWN_LINES: usize = 10;

/// Its arguments.
pub struct OwnCommand(pub Vec<String>);

#[derive(Default)]
struct Lines(Vec<String>);

impl AgentAdapter for OwnCommand {
    fn product(&self) -> &'static Product {
        &COMMAND
    }

    fn prepare(&self, command: &mut Command, run: &Run) -> Result<()> {
        let connection = &run.settings.connection;
        command.args(&self.0).env("ANTIGEN_OUTPUT_DIR", run.work_dir.root.join(&run.work_dir.output));
        let given =
            [("MODEL", &connection.model), ("BASE_URL", &connection.base_url), ("API_KEY", &connection.api_key)];
        command.envs(given.iter().filter_map(|(name, value)| Some((format!("ANTIGEN_LLM_{name}"), value.as_ref()?))));
        Ok(())
    }

    fn transcript(&self) -> Box<dyn Transcript> {
        Box::<Lines>::default()
    }
}

impl Transcript for Lines {
    fn follow(&mut self, line: &str, run: &Run) -> Result<()> {
        if self.0.len() < SHOWN_LINES && !line.trim().is_empty() {
            run.model_context.events.notice(format!("  | {}", run.model_context.quote(line)));
        }
        self.0.push(line.to_owned());
        Ok(())
    }

    fn is_over(&self) -> bool {
        false
    }

    fn ending(&mut self, exit: &Exit, _: &Run) -> Result<Ending> {
        if exit.code.is_some_and(|code| UNRUNNABLE.contains(&code)) {
            return Err(Error::unavailable(exit.early(COMMAND.name)).hint("Correct `command` in antigen.yml."));
        }
        let cut_off = (exit.code != Some(0)).then(|| exit.early(COMMAND.name));
        Ok(Ending { cut_off, said: self.0.join("\n"), ..Ending::default() })
    }
}
