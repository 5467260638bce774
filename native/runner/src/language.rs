//! What each crate in `languages` supplies.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_events::Events;
use antigen_events::unit::Unit;
use antigen_process::program::finish;
use antigen_syntax::{Language, Outline};
use async_trait::async_trait;
use tokio::process::Command;

use crate::units::{Failure, Module, Settings};

#[async_trait]
pub trait LanguageSupport: Sync {
    fn knows(&self, language: Language) -> bool;

    /// The files that show a project to be in one of its languages, the surest first.
    fn manifests(&self) -> &'static [(&'static str, Language)];

    /// Whether a file of its languages belongs to the project's own tests.
    fn holds_tests(&self, project: &Path, file: &str) -> bool;

    /// `neighbour` is the test file that is nearest to the top of the project.
    fn test_style(&self, _project: &Path, _neighbour: Option<&str>) -> Result<TestStyle> {
        Ok(TestStyle::default())
    }

    /// The file for tests of `unit` that were written without sight of it, and those tests in its package.
    fn challenge_file(&self, tests: &Outline, unit: &Unit, style: &TestStyle) -> (String, Outline);

    async fn open_challenge(&self, project: ChallengeProject) -> Result<Box<dyn ChallengeSetup>>;
}

/// How a project writes its tests, as far as that shows before there is any code.
#[derive(Debug, Clone, Default)]
pub struct TestStyle {
    /// `None` for the language's usual one.
    pub framework: Option<&'static str>,
    /// Whether Node reads a `.js` file as a module.
    pub has_modules: bool,
    /// An existing test file. The project's settings will also find a new test that is put beside it. `None` if the
    /// package decides the folder.
    pub neighbour: Option<String>,
}

/// The copy of a project that `challenge` works in.
#[derive(Clone)]
pub struct ChallengeProject {
    pub original: PathBuf,
    pub copy: PathBuf,
    /// The folder above the copy. It goes away with the run.
    pub scratch: PathBuf,
    pub style: TestStyle,
    pub memory_mb: u64,
    pub build_timeout: Duration,
    pub events: Events,
}

/// Makes that copy ready to run new tests. A [`Module`] then runs them, as it does for `unit`.
#[async_trait]
pub trait ChallengeSetup: Send + Sync {
    /// A package without which the tests in `file` cannot even start.
    async fn lacking_package(&mut self, _file: &str, _tests: &Outline) -> Result<Option<String>> {
        Ok(None)
    }

    /// Mistakes in the tests that running them would not show.
    fn mistakes(&self, _tests: &Outline, _code: &[Unit]) -> Vec<Failure> {
        Vec::new()
    }

    async fn modules(&mut self, tests: &Outline, settings: Settings) -> Result<Vec<Box<dyn Module>>>;

    /// The package that an error of the language's tools says is not installed.
    fn missing_package(&self, _error: &str) -> Option<String> {
        None
    }

    fn identify(&self, missing: &str) -> Package;

    /// Into a folder that goes away with the copy. It runs outside the sandbox, with the user's registries.
    async fn install(&mut self, requirement: &str) -> Result<()>;
}

/// A missing import, as its ecosystem's installer would be asked for it.
pub struct Package {
    pub requirement: String,
    /// Whether it is a well-known test package, or one that the project declares.
    pub is_trusted: bool,
}

impl ChallengeProject {
    /// Runs one of the user's own tools in the copy, with the user's environment. Returns what it printed.
    pub async fn run_tool(&self, program: &Path, arguments: &[&str], purpose: &str) -> Result<String> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.copy);
        Ok(finish(command, self.build_timeout).await?.or_fail(purpose)?.output)
    }
}

/// The PATH, with the folder of `program` before all others.
pub fn path_variable_for(program: &Path) -> (String, OsString) {
    let own = std::env::var_os("PATH").unwrap_or_default();
    let folders = program.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&own));
    ("PATH".to_owned(), std::env::join_paths(folders).unwrap_or(own))
}
