//! What a language tells about its projects.

use std::path::Path;

use antigen_base::Result;
use antigen_events::unit::Unit;
use antigen_runner::LanguageSupport;
use antigen_syntax::TestFile;

use crate::tools::{Tools, WorkDir};

pub trait ScriptLanguage: LanguageSupport {
    /// Of the `folders` around a file, the innermost first, the one from which its tests are run.
    fn module_folder<'f>(&self, project: &Path, folders: &[&'f str]) -> Option<&'f str>;

    /// By the last part of its path alone.
    fn is_test_file(&self, name: &str) -> bool;

    fn test_file_rules(&self) -> TestFileRules;

    fn conventions(&self) -> &'static [Convention];

    /// Starts nothing. It may rename the units to what the language imports them as.
    fn open(&self, work_dir: WorkDir, units: &mut [Unit], tests: &[(String, TestFile)]) -> Result<Opened>;
}

pub struct Opened {
    pub tools: Box<dyn Tools>,
    /// Where tests go in a module that has none to learn from.
    pub layout: Layout,
    /// What stands before and after a unit's name in the name of its test file, in such a module.
    pub affixes: (&'static str, &'static str),
    /// What its manifest tells, besides the conventions.
    pub facts: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TestFileRules {
    /// Whether a test belongs to the code in its own folder, and to no other.
    pub are_beside_code: bool,
    /// Whether a file in a folder such as `test` is run under any name.
    pub have_any_name: bool,
    /// Whether two test files need different names even in different folders.
    pub need_unique_names: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    Beside,
    /// In a folder of this name next to the code.
    Below(String),
    /// In one folder of the module.
    Apart(String),
}

/// A fact such as `mocks`, one choice for it, the text that shows this choice in a test, and the library that it needs.
/// An empty library name means that it needs none.
pub type Convention = (&'static str, &'static str, &'static str, &'static str);
