//! What Git knows of a project's files. Names are relative to the project.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::{Command, Stdio};

use antigen_base::{Error, Result};

/// `since` is `uncommitted`, `staged`, a revision, or a range.
pub fn changed(project: &Path, since: &str) -> Result<HashSet<String>> {
    let refuse = |cause: String| {
        Error::bad_input(format!("Cannot tell what has changed ({since}) in {}: {cause}", project.display()))
            .hint("In a Git repository, give uncommitted, staged, or a branch or commit that has been fetched.")
    };
    run(project, &["rev-parse", "--git-dir"]).map_err(refuse)?;
    let diff = |what: &[&str]| run(project, &[&["diff", "--name-only", "--relative", "-z"], what, &["--"]].concat());
    let untracked = || run(project, &["ls-files", "--others", "--exclude-standard", "-z"]);
    let lists = match since {
        "staged" => vec![diff(&["--cached"])],
        "uncommitted" => vec![diff(&["--cached"]), diff(&[]), untracked()],
        range if range.contains("..") => vec![diff(&["--end-of-options", range])],
        revision => vec![diff(&["--merge-base", "--end-of-options", revision]), untracked()],
    };
    Ok(lists.into_iter().collect::<Result<Vec<_>, _>>().map_err(refuse)?.into_iter().flatten().collect())
}

/// How many commits of the last year changed each file. Empty outside a repository.
pub fn churn(project: &Path) -> HashMap<String, usize> {
    let log = run(project, &["log", "--since=1.year", "--format=", "--name-only", "--relative", "-z", "--", "."]);
    let mut commits = HashMap::new();
    log.unwrap_or_default().into_iter().for_each(|file| *commits.entry(file).or_default() += 1);
    commits
}

/// What it prints, split where it puts a zero byte; or the first line of its error.
pub fn run(project: &Path, arguments: &[&str]) -> Result<Vec<String>, String> {
    let output = Command::new("git").args(arguments).current_dir(project).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| format!("git does not start: {cause}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().to_owned());
    }
    let names = String::from_utf8_lossy(&output.stdout).into_owned();
    Ok(names.split('\0').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}
