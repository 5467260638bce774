//! The agents besides Claude Code: the `codex:` and `geminiCli:` blocks, and `command`.

use std::path::PathBuf;

use antigen_base::Result;

use crate::reader::Field;
use crate::schema::{self, names};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AgentConfig {
    /// Absolute, or a bare name to look for on the PATH.
    pub path: Option<PathBuf>,
    pub model: Option<String>,
}

impl AgentConfig {
    pub(crate) fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&names(&schema::AGENT))?;
        keys.set(&mut self.model, "model", Field::text)?;
        keys.set(&mut self.path, "path", read_program)
    }
}

pub fn read_program(field: &Field) -> Result<PathBuf> {
    let text = field.text()?;
    if text.contains(['/', '\\']) { field.path() } else { Ok(PathBuf::from(text)) }
}

/// A list of words, or one line that is split as a shell would. The agent runs in another folder, so a word that
/// names a file beside antigen.yml becomes that file's full path.
pub fn read_command(field: &Field) -> Result<Vec<String>> {
    let words = match field.is_list() {
        true => field.all_items().iter().map(Field::exact_text).collect::<Result<_>>()?,
        false => shlex::split(&field.text()?)
            .ok_or_else(|| field.error("has a quote that is never closed", "Close it, or write a list of words."))?,
    };
    let folder = field.file().parent().unwrap_or(field.file());
    let located =
        |word: String| Some(folder.join(&word)).filter(|it| it.is_file()).map_or(word, |it| it.display().to_string());
    Ok(words.into_iter().map(located).collect())
}
