//! Keeps what a run leaves in a project out of `git status`, with no change to a file that is committed.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// For a folder that is Antigen's own. npm obeys this file too, where it packs a `build` folder.
pub fn ignore_folder(folder: &Path) {
    let file = folder.join(".gitignore");
    if !file.exists() {
        let _ = fs::write(file, "*\n");
    }
}

/// For a file in the project's folder. Without git, or with a repository that cannot be written, it does nothing.
pub fn exclude_file(project: &Path, name: &str) {
    let git = |arguments: &[&str]| {
        let ended = Command::new("git").args(arguments).current_dir(project).stdin(Stdio::null()).output().ok()?;
        ended.status.success().then(|| String::from_utf8_lossy(&ended.stdout).trim_end().to_owned())
    };
    // It lists a file that is neither tracked nor ignored.
    if git(&["ls-files", "--others", "--exclude-standard", "--", name]).is_none_or(|listed| listed.is_empty()) {
        return;
    }
    let Some(file) = git(&["rev-parse", "--git-path", "info/exclude"]).map(|path| project.join(path)) else { return };
    let known = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
    if known.lines().all(|line| line != name) {
        let gap = if known.is_empty() || known.ends_with('\n') { "" } else { "\n" };
        let _ = file.parent().map(fs::create_dir_all);
        let opened = OpenOptions::new().create(true).append(true).open(&file);
        let _ = opened.and_then(|mut file| writeln!(file, "{gap}{name}"));
    }
}

/// After the reports are written.
pub fn ignore_reports(project: &Path, folder: &Path) {
    ignore_folder(folder);
    exclude_file(project, antigen_report::SIMULATION_REPORT);
}
