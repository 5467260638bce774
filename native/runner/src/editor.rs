//! Makes the changes with which `init` prepares a project, and tells the user of each that it makes or leaves to them.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use antigen_base::{Error, Result, SourceText, files};
use antigen_events::Events;
use antigen_process::program::finish;
use tokio::process::Command;

/// Text that replaces a range of a file's bytes. Its lines end in `\n`, whatever those of the file end in.
pub type Edit = (Range<usize>, String);

pub struct Editor<'a> {
    pub project: &'a Path,
    pub may_edit: bool,
    pub timeout: Duration,
    pub events: &'a Events,
    /// The files that it has made or changed.
    pub changed: Vec<String>,
    pub has_left_work: bool,
}

impl<'a> Editor<'a> {
    pub fn new(project: &'a Path, may_edit: bool, timeout: Duration, events: &'a Events) -> Self {
        Self { project, may_edit, timeout, events, changed: Vec::new(), has_left_work: false }
    }

    /// With its byte order mark and its line ends. Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        SourceText::or_empty(&self.project.join(name))
    }

    /// `edits` are for the text that `read` gives, or else say why there are none. `lines` are for doing it by hand.
    pub fn add(&mut self, name: &str, what: &str, edits: Result<Vec<Edit>, String>, lines: &str) -> Result<bool> {
        let path = self.project.join(name);
        // A link stays a link.
        let path = files::resolve(&path).unwrap_or(path);
        let text = String::from_utf8(if path.exists() { files::read(&path)? } else { Vec::new() });
        let cause = match (edits, text.ok().filter(|text| !text.contains('\0'))) {
            _ if !self.may_edit => "--no-edit is given".to_owned(),
            _ if fs::metadata(&path).is_ok_and(|it| it.permissions().readonly()) => "it is read-only".to_owned(),
            (_, None) => "it is not UTF-8".to_owned(),
            (Err(cause), _) => cause,
            (Ok(edits), Some(text)) => {
                files::write(&path, apply(&text, edits))?;
                self.events.notice(format!("Added to {name}: {what}."));
                self.note_change(name);
                return Ok(true);
            }
        };
        self.leave(format!("{name} is left as it is, since {cause}. Add these lines to it:\n\n{}\n", lines.trim_end()));
        Ok(false)
    }

    /// Runs a package manager in the project, which may change the `watched` files. Returns whether it succeeded.
    pub async fn run(&mut self, words: &[String], watched: &[&str]) -> bool {
        let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "));
        if !self.may_edit {
            self.leave(format!("To install what the tests need, run: {line}"));
            return false;
        }
        self.events.notice(format!("Running {line}"));
        let before: Vec<String> = watched.iter().map(|name| self.read(name)).collect();
        let ended = self.finish(words).await;
        for (name, text) in watched.iter().zip(before) {
            if self.read(name) != text {
                self.note_change(name);
            }
        }
        if let Err(error) = &ended {
            self.leave(format!("{}\nMake this command succeed: {line}", error.message.trim_end()));
        }
        ended.is_ok()
    }

    pub fn leave(&mut self, work: String) {
        self.events.warning(work);
        self.has_left_work = true;
    }

    async fn finish(&self, words: &[String]) -> Result<()> {
        let program = which::which_in(&words[0], std::env::var_os("PATH"), self.project)
            .map_err(|_| Error::unavailable(format!("There is no `{}` on the PATH.", words[0])))?;
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(self.project);
        finish(command, self.timeout).await?.or_fail("install what the tests need").map(drop)
    }

    fn note_change(&mut self, name: &str) {
        if !self.changed.iter().any(|it| it == name) {
            self.changed.push(name.to_owned());
        }
    }
}

/// Edits at the same offset keep their order.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    let line_end = if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" };
    edits.sort_by_key(|(range, _)| range.start);
    let mut changed = text.to_owned();
    for (range, new) in edits.into_iter().rev() {
        changed.replace_range(range, &new.replace('\n', line_end));
    }
    changed
}

pub fn insert(offset: usize, text: String) -> Edit {
    (offset..offset, text)
}

/// Adds whole lines at the end of a file.
pub fn append(text: &str, lines: &str) -> Edit {
    insert(text.len(), format!("{}{lines}", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" }))
}

/// The white space before `offset`, if nothing else is before it on its line.
pub fn indent_at(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].rsplit('\n').next().unwrap_or_default();
    before.trim().is_empty().then_some(before)
}

/// Adds items to the JSON or TOML list at `list`, whose last item is at `last`.
pub fn extend_list(text: &str, list: Range<usize>, last: Option<Range<usize>>, items: &[String]) -> Vec<Edit> {
    let Some(last) = last else { return vec![insert(list.start + 1, items.join(", "))] };
    let rest = &text[last.end..list.end];
    let line = text[..last.start].rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let Some(line_end) = rest.find(['\r', '\n']) else {
        return vec![insert(last.end, format!(", {}", items.join(", ")))];
    };
    let lines = items.iter().map(|item| format!("\n{indent}{item}")).collect::<Vec<_>>().join(",");
    if rest.trim_start().starts_with(',') {
        vec![insert(last.end + line_end, lines + ",")]
    } else {
        vec![insert(last.end, ",".to_owned()), insert(last.end + line_end, lines)]
    }
}
