//! Finding Claude Code, and asking it about itself.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_config::ClaudeConfig;
use antigen_engine::{Error, Result};
use antigen_process::ProcessTree;
use tokio::process::Command;

/// An answer takes under a second, but the first start of so large a program can wait on a virus scanner.
const QUESTION_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct ClaudeCli {
    path: PathBuf,
    isolated: bool,
}

impl ClaudeCli {
    pub fn find(config: &ClaudeConfig) -> Result<Self> {
        let found = which::which(config.path.as_deref().unwrap_or(Path::new("claude")));
        let found = found.map_err(|_| match &config.path {
            Some(path) => not_available(&format!("`claude.path` is {}, which is not a program", path.display())),
            None => not_available("there is no `claude` on the PATH"),
        })?;
        // It runs in another folder, and the PATH may hold relative ones.
        let path = std::path::absolute(&found).unwrap_or(found);
        Ok(Self { path: behind_shim(&path).unwrap_or(path), isolated: config.isolate_settings })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has credentials. Only a request can show that they are good.
    pub async fn is_logged_in(&self) -> bool {
        // A login that only the user's settings give would be gone in the isolated run.
        let isolation: &[&str] = if self.isolated { &["--setting-sources", ""] } else { &[] };
        self.ask(&[isolation, &["auth", "status"]].concat()).await.is_ok()
    }

    pub(crate) async fn version(&self) -> Result<String> {
        self.ask(&["--version"]).await
    }

    pub(crate) fn cannot_start(&self, cause: &io::Error) -> Error {
        not_available(&format!("{} does not start: {cause}", self.path.display()))
    }

    async fn ask(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.path);
        command.args(arguments);
        let mut tree = ProcessTree::spawn(command).map_err(|cause| self.cannot_start(&cause))?;
        let asked = format!("`{} {}`", self.path.display(), arguments.join(" "));
        match tokio::time::timeout(QUESTION_TIME, tree.wait()).await {
            Ok(Ok(status)) if status.success() => Ok(tree.output().await),
            Ok(_) => Err(not_available(&format!("{asked} failed\n{}", tree.output().await))),
            Err(_) => Err(not_available(&format!("{asked} gave no answer in {QUESTION_TIME:?}"))),
        }
    }
}

/// On Windows, npm's `claude.cmd` passes arguments through `cmd`, which mangles some. The program is beside it.
fn behind_shim(path: &Path) -> Option<PathBuf> {
    path.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    Some(path.parent()?.join("node_modules/@anthropic-ai/claude-code/bin/claude.exe")).filter(|exe| exe.is_file())
}

fn not_available(cause: &str) -> Error {
    Error::unavailable(format!("Claude CLI is not available: {}", cause.trim_end())).hint(
        "Install it with `npm install -g @anthropic-ai/claude-code`, or set `claude.path` in antigen.yml. \
         `author: builtin` needs no model.",
    )
}
