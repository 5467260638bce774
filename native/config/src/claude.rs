//! The `claude:` block: which Claude Code runs, and what it may do.

use std::path::PathBuf;

use antigen_base::Result;

use crate::agent::read_program;
use crate::reader::Field;
use crate::schema::{self, PERMISSION_MODES, names};

pub const KEYS: [&str; 6] = names(&schema::CLAUDE);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaudeConfig {
    /// Claude Code's own rules, such as `Write` or `Bash(ls *)`, allowed on top of the defaults.
    pub allowed_tools: Vec<String>,
    pub permission_mode: Option<String>,
    pub use_dangerous_skip: bool,
    pub model: Option<String>,
    /// Absolute, or a bare name to look for on the PATH.
    pub path: Option<PathBuf>,
    /// Whether the user's own Claude Code settings, hooks and MCP servers are left out.
    pub isolate_settings: bool,
}

impl Default for ClaudeConfig {
    fn default() -> Self {
        Self {
            allowed_tools: Vec::new(),
            permission_mode: None,
            use_dangerous_skip: false,
            model: None,
            path: None,
            isolate_settings: true,
        }
    }
}

impl ClaudeConfig {
    pub(crate) fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&KEYS)?;
        keys.set(&mut self.allowed_tools, "allowedTools", |field| {
            Ok(field.list(|item| item.parsed("a list of tools", parse_tools))?.concat())
        })?;
        keys.set(&mut self.permission_mode, "permissionMode", |mode| mode.one_of("a mode", &PERMISSION_MODES))?;
        keys.set(&mut self.use_dangerous_skip, "useDangerousSkip", Field::flag)?;
        keys.set(&mut self.model, "model", Field::text)?;
        keys.set(&mut self.isolate_settings, "isolateSettings", Field::flag)?;
        keys.set(&mut self.path, "path", read_program)
    }
}

/// Splits at commas and spaces, but not inside a rule's brackets.
fn parse_tools(text: &str) -> Result<Vec<String>, String> {
    let mut inside = false;
    let pieces = text.split(|letter: char| {
        inside = letter == '(' || (inside && letter != ')');
        !inside && (letter == ',' || letter.is_whitespace())
    });
    let tools: Vec<String> = pieces.filter(|tool| !tool.is_empty()).map(str::to_owned).collect();
    let is_rule = |tool: &String| tool.starts_with(char::is_alphabetic) && tool.contains('(') == tool.ends_with(')');
    if tools.iter().all(is_rule) {
        return Ok(tools);
    }
    Err("Write Claude Code's names or rules, such as Write,Read,Edit or \"Bash(ls *)\".".to_owned())
}
