//! Runs the formatters that a Python project uses on chosen files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_base::paths::holds;
use antigen_process::program::finish;
use tokio::process::Command;

use crate::interpreter::Interpreter;

/// The files in which a project declares or configures its tools.
const SETTINGS: [&str; 7] = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    ".pre-commit-config.yaml",
    "requirements.txt",
    "requirements-dev.txt",
    "dev-requirements.txt",
];

/// `files` have full paths. Those that are not Python are left out.
pub async fn format(project: &Path, files: &[PathBuf], timeout: Duration) -> Result<()> {
    let files: Vec<_> = files.iter().filter(|file| file.extension() == Some(OsStr::new("py"))).collect();
    let settings: String = SETTINGS.iter().filter_map(|it| std::fs::read_to_string(project.join(it)).ok()).collect();
    let names = |tool: &str| settings.split(|it: char| !it.is_alphanumeric()).any(|word| word == tool);
    let has_ruff = names("ruff") || holds(project, &["ruff.toml", ".ruff.toml"]);
    let steps: [(bool, &str, &[&str]); 4] = [
        // What it cannot mend is for the project's own check to report.
        (has_ruff, "ruff", &["check", "--fix-only", "--no-cache", "--force-exclude", "--quiet"]),
        (names("isort") && !has_ruff || holds(project, &[".isort.cfg"]), "isort", &["--quiet"]),
        (has_ruff && !names("black"), "ruff", &["format", "--no-cache", "--force-exclude", "--quiet"]),
        (names("black"), "black", &["--quiet"]),
    ];
    if files.is_empty() || !steps.iter().any(|(is_used, ..)| *is_used) {
        return Ok(());
    }
    let python = Interpreter::of(&[project])?;
    for (_, tool, arguments) in steps.into_iter().filter(|(is_used, ..)| *is_used) {
        let mut command = if python.version_of(tool).is_some() {
            let mut command = Command::new(&python.program);
            command.args(["-m", tool]);
            command
        } else if let Ok(program) = which::which(tool) {
            Command::new(program)
        } else {
            continue;
        };
        command.args(arguments).args(&files).current_dir(project);
        finish(command, timeout).await?.or_fail(&format!("run {tool} on the generated files"))?;
    }
    Ok(())
}
