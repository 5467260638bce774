//! Runs the formatters that a Python project uses on chosen files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_base::paths::holds;
use antigen_process::program::finish;
use tokio::process::Command;

use crate::interpreter::Interpreter;
use crate::requirements::{DEV_FILES, MAIN_FILES, PYPROJECT};

/// Besides the requirements, these declare or configure a project's tools.
const SETTINGS: [&str; 5] = [PYPROJECT, "setup.cfg", "tox.ini", "Pipfile", ".pre-commit-config.yaml"];

/// `files` have full paths. Those that are not Python are left out.
pub async fn format(project: &Path, files: &[PathBuf], timeout: Duration) -> Result<()> {
    let files: Vec<_> = files.iter().filter(|file| file.extension() == Some(OsStr::new("py"))).collect();
    if files.is_empty() {
        return Ok(());
    }
    let names = SETTINGS.iter().chain(&MAIN_FILES).chain(&DEV_FILES);
    let settings: String = names.filter_map(|name| std::fs::read_to_string(project.join(name)).ok()).collect();
    let python = Interpreter::of(&[project])?;
    let command_of = |tool: &str| {
        let is_named = settings.split(|it: char| !it.is_alphanumeric()).any(|word| word == tool);
        if !is_named && !holds(project, &[&format!("{tool}.toml"), &format!(".{tool}.toml"), &format!(".{tool}.cfg")]) {
            None
        } else if python.version_of(tool).is_some() {
            let mut command = Command::new(&python.program);
            command.args(["-m", tool]);
            Some(command)
        } else {
            which::which(tool).ok().map(Command::new)
        }
    };
    let (has_ruff, has_black) = (command_of("ruff").is_some(), command_of("black").is_some());
    let steps: [(bool, &str, &[&str]); 4] = [
        // Problems that it cannot fix are left for the project's own check to report.
        (true, "ruff", &["check", "--fix-only", "--no-cache", "--force-exclude"]),
        // Ruff has a section of that name too.
        (!has_ruff || !settings.contains(".isort]") || settings.contains("[tool.isort]"), "isort", &[]),
        (!has_black, "ruff", &["format", "--no-cache", "--force-exclude"]),
        (true, "black", &[]),
    ];
    for (_, tool, arguments) in steps.into_iter().filter(|(is_due, ..)| *is_due) {
        let Some(mut command) = command_of(tool) else { continue };
        command.args(arguments).arg("--quiet").args(&files).current_dir(project);
        finish(command, timeout).await?.or_fail(&format!("run {tool} on the generated files"))?;
    }
    Ok(())
}
