//! What Antigen asks a language's test tools, and what they answer. Paths are relative to the project.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result, SourceText};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, CoverageItem, MeasuredFile, MutantVerdict, TestName};
use antigen_process::program::capture;
use antigen_runner::units::{Dependency, Failure, FailureKind, Settings, SideEffect};
use async_trait::async_trait;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::process::Command;

use crate::copy::{Copy, Overlay};

/// The coverage item of a test that loads a file, whether or not it runs any of it.
pub const LOADED: &str = "loaded";

/// A mutant may fill the memory sooner than its time runs out.
const MUTANT_MEMORY_MB: u64 = 4096;

#[async_trait]
pub trait Tools: Send + Sync {
    fn needs(&self) -> Vec<Dependency>;

    fn version_of(&self, library: &str) -> Option<String>;

    /// Comes before all below. Returns the errors of the units that do not compile.
    async fn start(&mut self, units: &[Unit]) -> Result<Vec<CompileError>>;

    /// What the compiler says of the plan's files. Loading them is left to [`Self::run_plan`].
    async fn check(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<Vec<CompileError>>;

    async fn run_plan(&self, copy: &mut Copy, plan: &Plan<'_>) -> Result<SuiteRun>;

    /// Whether the tests of a file are run for these targets.
    fn serves(&self, _: &str, _: &[Unit]) -> bool {
        true
    }

    /// In the order of their files' text.
    async fn changes(&self, targets: &[Unit]) -> Result<Vec<PendingMutant>>;

    /// By each mutant's key, where a tool has a faster way than one run of the suite for each.
    async fn try_all(&self, _: &mut Copy, _: &Plan<'_>) -> Result<Option<HashMap<String, MutantResult>>> {
        Ok(None)
    }
}

/// Where a module's tools work.
#[derive(Clone)]
pub struct WorkDir {
    pub settings: Settings,
    /// The module's folder. Empty for the project's own.
    pub folder: String,
    /// Outside the project, whose test runner would otherwise find the copies.
    pub scratch: PathBuf,
}

/// A test is named by its file and by the title that its framework gives it.
#[derive(Clone)]
pub struct Plan<'a> {
    /// The text of each test file, with what an author has added. `None` for one that is left out.
    pub tests: &'a Overlay,
    /// Those of them that are run.
    pub files: Vec<String>,
    /// In their order. `None` is all.
    pub only: Option<Vec<TestName>>,
    pub except: Vec<TestName>,
    pub is_apart: bool,
    pub watches_home: bool,
    /// The units whose coverage is measured.
    pub targets: &'a [Unit],
    /// An error that passes through one of these is the code's, and not the test's.
    pub code: &'a [Unit],
    pub mutant: Option<&'a PendingMutant>,
    pub stops_at_a_failure: bool,
    pub settings: &'a Settings,
    /// How long this test may take, or the framework between two tests.
    pub time_limit: &'a (dyn Fn(Option<&TestName>) -> Duration + Sync),
}

#[derive(Debug, Default)]
pub struct SuiteRun {
    /// A name without a title stands for a file that fails as a whole.
    pub outcomes: IndexMap<TestName, Outcome>,
    pub files: Vec<MeasuredFile>,
    /// What ran outside any test.
    pub at_load: HashSet<CoverageItem>,
    /// Set if the run did not come to its end.
    pub early_exit: Option<EarlyExit>,
    pub side_effects: Vec<SideEffect>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub failure: Option<Failure>,
    pub reached: BTreeSet<CoverageItem>,
}

#[derive(Debug)]
pub struct EarlyExit {
    pub test: Option<TestName>,
    pub cause: String,
    pub is_timeout: bool,
}

/// A mutant that has not been tried.
#[derive(Debug, Clone, Deserialize)]
pub struct PendingMutant {
    pub file: String,
    pub line: u32,
    pub mutator: String,
    /// The bytes that it replaces.
    pub range: Range<usize>,
    pub replacement: String,
    /// The coverage item of the tests that run it. `None` where coverage cannot tell.
    pub anchor: Option<String>,
    /// By which its tool knows it.
    #[serde(default)]
    pub key: String,
    /// What turns it on, where all of a file's mutants are compiled into it.
    #[serde(default)]
    pub switch: String,
}

#[derive(Debug)]
pub struct MutantResult {
    pub verdict: MutantVerdict,
    pub reason: Option<String>,
    pub killers: Vec<TestName>,
}

impl WorkDir {
    /// The module's folder in the project, or in a copy.
    pub fn within(&self, top: &Path) -> PathBuf {
        if self.folder.is_empty() { top.to_owned() } else { top.join(&self.folder) }
    }

    pub fn hooks(&self) -> PathBuf {
        self.scratch.join("hooks")
    }

    pub fn module_folder(&self) -> PathBuf {
        self.within(&self.settings.project)
    }

    /// Runs a hook that answers a question about sources, and reads the JSON that it prints.
    pub async fn answer<T: DeserializeOwned>(&self, hook: Command, question: &str) -> Result<T> {
        let ended = capture(hook, self.settings.build_timeout).await?;
        serde_json::from_str(&ended.or_fail(&format!("list the {question} of the code"))?.printed)
            .map_err(|cause| Error::unavailable(format!("Cannot read the {question}: {cause}")))
    }

    /// A change's file with the change in it. Its range counts the file's own bytes, so none is dropped or converted.
    pub fn mutated(&self, change: &PendingMutant) -> Result<String> {
        let source = SourceText::read(&self.settings.project.join(&change.file))?.text;
        Ok([&source[..change.range.start], &change.replacement, &source[change.range.end..]].concat())
    }
}

impl Plan<'_> {
    /// Each file that is run, with its text.
    pub fn texts(&self) -> Vec<(&str, &str)> {
        self.files.iter().filter_map(|file| Some((file.as_str(), self.tests[file].as_deref()?))).collect()
    }

    /// The limit on the memory of the process that runs the tests.
    pub fn memory_mb(&self) -> Option<u64> {
        self.settings.challenge.map(|limits| limits.memory_mb).or(self.mutant.map(|_| MUTANT_MEMORY_MB))
    }

    pub fn admits(&self, test: &TestName) -> bool {
        !self.except.contains(test) && self.only.as_ref().is_none_or(|only| only.contains(test))
    }

    #[must_use]
    pub fn of_only(&self, tests: Vec<TestName>) -> Self {
        let files: indexmap::IndexSet<String> = tests.iter().map(|test| test.class.clone()).collect();
        Self { files: files.into_iter().collect(), only: Some(tests), ..self.clone() }
    }
}

impl SuiteRun {
    /// The first failure of a test is the one that counts.
    pub fn fail(&mut self, test: TestName, failure: Failure) {
        self.outcomes.entry(test).or_default().failure.get_or_insert(failure);
    }

    pub fn absorb(&mut self, other: Self) {
        for (test, outcome) in other.outcomes {
            let own = self.outcomes.entry(test).or_default();
            own.failure = own.failure.take().or(outcome.failure);
            own.reached.extend(outcome.reached);
        }
        self.files.extend(other.files);
        self.at_load.extend(other.at_load);
        self.side_effects.extend(other.side_effects);
        self.early_exit = self.early_exit.take().or(other.early_exit);
    }

    pub fn failed(&self) -> impl Iterator<Item = (&TestName, &Failure)> {
        self.outcomes.iter().filter_map(|(test, outcome)| Some((test, outcome.failure.as_ref()?)))
    }

    /// Whether the run should stop here.
    pub fn ends(&self, plan: &Plan) -> bool {
        self.early_exit.is_some() || plan.stops_at_a_failure && self.failed().next().is_some()
    }
}

impl EarlyExit {
    pub fn failure(&self, file: &str) -> Failure {
        let kind = if self.is_timeout { FailureKind::TimedOut } else { FailureKind::Crash };
        Failure::read(kind, &self.cause, file)
    }
}

impl MutantResult {
    pub fn plain(verdict: MutantVerdict) -> Self {
        Self { verdict, reason: None, killers: Vec::new() }
    }

    pub fn inconclusive(reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..Self::plain(MutantVerdict::Inconclusive) }
    }
}

/// Each file with its text.
pub fn texts(units: &[Unit]) -> Vec<(&str, &str)> {
    units.iter().map(|unit| (unit.file.as_str(), unit.source.as_str())).collect()
}

pub fn test_name(file: &str, title: &str) -> TestName {
    TestName { class: file.to_owned(), method: title.to_owned() }
}
