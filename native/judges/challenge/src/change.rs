//! A change to the code, as Git shows it.

use std::path::Path;

use antigen_base::{Error, Result, SourceText};
use antigen_process::git;

use crate::Subject;
use crate::discovery::Supported;

/// About 50,000 tokens.
const MAX_BYTES: usize = 150_000;
/// Git's name for the tree with no file, which is what comes before the first commit.
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// Reads the change to the main code only. Other files may hold credentials, and a tester would copy the change's own
/// tests. Without `since`, the change is what is not committed.
pub fn read_change(project: &Path, since: Option<&str>, supported: Supported) -> Result<Subject> {
    let mut files = Vec::from_iter(git::changed(project, since.unwrap_or("uncommitted"))?);
    files.retain(|file| supported.is_main_code(project, file));
    files.sort();
    if files.is_empty() {
        let when = since.map_or("since the last commit".to_owned(), |since| format!("({since})"));
        return Err(Error::bad_input(format!("No main code of {} has changed {when}", project.display()))
            .hint("Name what to compare with, such as --diff HEAD~1 or --diff main."));
    }
    let run = |arguments: &[&str]| git::run(project, arguments).map(|parts| parts.join("\n"));
    let (base, commits): (Vec<&str>, _) = match since {
        Some("staged") => (vec!["--cached"], None),
        Some(range) if range.contains("..") => (vec!["--end-of-options", range], Some(range.replace("...", ".."))),
        None | Some("uncommitted") => (vec![run(&["rev-parse", "HEAD"]).map_or(EMPTY_TREE, |_| "HEAD")], None),
        Some(revision) => (vec!["--merge-base", "--end-of-options", revision], Some(format!("{revision}..HEAD"))),
    };
    let log = |range: String| run(&["log", "-20", "--format=Commit: %B", "--end-of-options", &range, "--", "."]).ok();
    let mut parts = Vec::from_iter(commits.and_then(log).filter(|messages| !messages.is_empty()));
    for file in &files {
        let options = ["--literal-pathspecs", "diff", "--no-color", "--no-ext-diff", "--relative", "--unified=25"];
        let diff = run(&[&options[..], &base, &["--", file]].concat())
            .map_err(|cause| Error::unavailable(format!("Git cannot show how {file} has changed: {cause}")))?;
        // Git shows nothing of a file that it does not track yet.
        let whole = || SourceText::read(&project.join(file)).map(|it| format!("New file {file}:\n{}", it.text));
        parts.push(if diff.is_empty() { whole()? } else { diff });
    }
    let text = parts.join("\n\n");
    if text.len() > MAX_BYTES {
        return Err(Error::bad_input(format!("The change to {} files is longer than 150 kB", files.len()))
            .hint("Challenge a part of it: a range such as --diff HEAD~1..HEAD, or --diff staged."));
    }
    Ok(Subject::Change { text, files })
}
