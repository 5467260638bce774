//! Runs one file of tests in the copy, in each ecosystem's own way.

mod go;
mod jvm;
mod node;
mod python;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use antigen_base::{Result, pattern};
use antigen_process::program::{Ended, find as program, finish};
use antigen_runner::units::{Module, Settings, SideEffect};
use antigen_scripts::ScriptModule;
use antigen_syntax::Language;
use async_trait::async_trait;
use serde::Deserialize;
use tokio::process::Command;

use crate::ChallengeWorkspace;
use crate::outline::{Outline, Test};
use crate::packages::Package;
pub use node::framework_of;

/// What a framework may take to start, on top of the limit for a test.
const START_TIME: Duration = Duration::from_secs(5);

#[async_trait]
pub trait Runner: Send + Sync {
    /// `file` holds `outline`, and is relative to the copy.
    async fn run(&mut self, file: &str, outline: &Outline) -> Result<SuiteRun>;

    fn identify(&self, missing: &str) -> Package;

    /// Into a place that goes away with the copy. It runs outside the sandbox, with the user's registries.
    async fn install(&mut self, requirement: &str) -> Result<()>;

    /// The modules of the copy, set up to try mutants on the tests.
    async fn modules(&mut self, _passing: &Outline, settings: Settings) -> Result<Vec<Box<dyn Module>>> {
        script_modules(&settings)
    }

    /// What the tests did since the last call, if they ran in another sandbox than the workspace's.
    fn take_side_effects(&mut self) -> Vec<SideEffect> {
        Vec::new()
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuiteRun {
    Ran(Vec<Outcome>),
    /// It does not compile or load. A failure of the kind `Raised` is the code's.
    Unloadable(Vec<Failure>),
    /// The process hung or ended, and it is not known in which test.
    Died(Failure),
}

/// Of a test, or of one case of it.
#[derive(Debug, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    /// In the test file.
    pub line: Option<u32>,
    /// What was expected and what came, where the runner has them as values.
    pub compared: Option<(String, String)>,
    /// The values of the test's parameters.
    pub case: Option<String>,
    /// The package whose absence caused it.
    pub missing: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An assertion failed.
    Check,
    /// The code raised an error that the test did not expect.
    Raised,
    /// It ran into a limit, or ended its process.
    Died,
    /// The test itself went wrong, most often on a name. It may be repaired.
    Unbound,
    /// It shows nothing, and no repair would help.
    Unsure,
}

pub async fn open<'a>(workspace: &'a ChallengeWorkspace, outline: &Outline) -> Result<Box<dyn Runner + 'a>> {
    Ok(match outline.language {
        Language::Python => Box::new(python::Python::open(workspace)?),
        Language::JavaScript | Language::TypeScript => Box::new(node::Node::open(workspace).await?),
        Language::Go => Box::new(go::Go::open(workspace).await?),
        Language::Java | Language::Kotlin => Box::new(jvm::Jvm::new(workspace)),
    })
}

impl SuiteRun {
    pub fn failures(&mut self) -> impl Iterator<Item = &mut Failure> {
        let all: Vec<&mut Failure> = match self {
            Self::Ran(outcomes) => outcomes.iter_mut().filter_map(|it| it.failure.as_mut()).collect(),
            Self::Unloadable(failures) => failures.iter_mut().collect(),
            Self::Died(failure) => vec![failure],
        };
        all.into_iter()
    }

    fn lacking(package: &str) -> Self {
        let failure = Failure::new(Kind::Unbound, format!("{package} is not installed"));
        Self::Unloadable(vec![Failure { missing: Some(package.to_owned()), ..failure }])
    }
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), line: None, compared: None, case: None, missing: None }
    }

    /// Of a process that left no result.
    fn of_crash(ended: &Ended, workspace: &ChallengeWorkspace) -> Self {
        let limits = &workspace.limits;
        let message = match ended.status {
            None => format!("no result within {:?}", limits.time),
            Some(_)
                if pattern!(r"(?i)out of memory|MemoryError|cannot allocate|bad_alloc|\bOOM\b")
                    .is_match(&ended.output) =>
            {
                format!("it ran out of memory ({} MB)", limits.memory_mb)
            }
            Some(status) => format!("it ended the process ({status}) {}", ended.output).trim_end().to_owned(),
        };
        Self::new(Kind::Died, message)
    }
}

/// Each test with its first failure. One that the runner says nothing of has not passed.
pub fn match_up(outline: &Outline, outcomes: Vec<Outcome>) -> Vec<(Test, Option<Failure>)> {
    let owner = |outcome: &Outcome| {
        let is_part = |test: &&Test| outcome.name.strip_prefix(&test.name).is_some_and(|it| it.starts_with([' ', '/']));
        let named = outline.tests.iter().find(|test| test.name == outcome.name);
        let by_line = || outline.test_at(outcome.failure.as_ref()?.line?);
        named.or_else(by_line).or_else(|| outline.tests.iter().find(is_part)).map(|test| test.name.as_str())
    };
    let failure_of = |test: &Test| {
        let is_own = |it: &&Outcome| owner(it).map_or(test.is_dynamic, |name| name == test.name);
        let own: Vec<&Outcome> = outcomes.iter().filter(is_own).collect();
        // A set-up that fails is reported under a name of its own.
        let stray = outcomes.iter().filter(|it| owner(it).is_none()).find_map(|it| it.failure.clone());
        let absent = || match stray {
            Some(failure) if failure.kind == Kind::Unbound => failure,
            stray => Failure::new(
                Kind::Unsure,
                format!("It did not run. {}", stray.map(|it| it.message).unwrap_or_default()).trim_end(),
            ),
        };
        own.iter().find_map(|it| it.failure.clone()).or_else(|| own.is_empty().then(absent))
    };
    outline.tests.iter().map(|test| (test.clone(), failure_of(test))).collect()
}

/// Runs one of the user's own tools, with their environment. Returns what it printed.
async fn tool(
    workspace: &ChallengeWorkspace,
    program: impl AsRef<OsStr>,
    arguments: &[&str],
    purpose: &str,
) -> Result<String> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&workspace.copy);
    Ok(finish(command, workspace.settings.build_timeout).await?.or_fail(purpose)?.output)
}

fn script_modules(settings: &Settings) -> Result<Vec<Box<dyn Module>>> {
    Ok(ScriptModule::discovery(settings)?.into_iter().map(|it| Box::new(it) as Box<dyn Module>).collect())
}

/// The PATH with `folders` before it.
fn path_with(folders: impl IntoIterator<Item = PathBuf>) -> std::ffi::OsString {
    let own = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&own))).unwrap_or(own)
}
