//! What the tester, the copier and the trial of one run share.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use antigen_base::{Error, Result, Secrets, Suite, pattern};
use antigen_engine::{SuiteStore, Toolchain};
use antigen_events::challenge::Challenge;
use antigen_events::{Events, Step};
use antigen_runner::units::TestSandbox;
use antigen_sandbox::copy;
use antigen_syntax::Language;
use async_trait::async_trait;

use crate::code::Code;
use crate::discovery::is_test;
use crate::outline::Outline;
use crate::{Coder, Discovery, Limits, Subject, place};

pub struct Settings {
    /// Absolute.
    pub project: PathBuf,
    pub subject: Subject,
    /// From before the coder began.
    pub discovery: Discovery,
    /// The packages that the user has said yes to.
    pub allowed_packages: Vec<String>,
    /// Whether there is a person to ask about any other.
    pub is_interactive: bool,
    pub has_mutants: bool,
    pub build_timeout: Duration,
    pub mutation_timeout: Duration,
    pub secrets: Secrets,
    pub events: Events,
}

pub struct ChallengeWorkspace {
    pub(crate) settings: Settings,
    pub(crate) limits: Limits,
    pub(crate) sandbox: TestSandbox,
    pub(crate) copy: PathBuf,
    /// Once the coder is done.
    pub(crate) code: OnceLock<Code>,
    record: Mutex<Record>,
}

#[derive(Default)]
pub(crate) struct Record {
    pub challenge: Challenge,
    /// The latest tests, with those that were then set aside as broken.
    pub written: Option<Outline>,
    /// Those of the last run in which all were bound, less those that would do harm in the project.
    pub bound: Option<Outline>,
}

/// The loop's toolchain: it waits for the code, and copies the project once.
pub struct Copier<'a> {
    pub workspace: &'a ChallengeWorkspace,
    pub coder: &'a mut Coder,
}

impl ChallengeWorkspace {
    pub fn open(settings: Settings, limits: Limits) -> Result<Self> {
        if let Subject::Change { text, .. } = &settings.subject {
            settings.secrets.learn_text(text);
        }
        let sandbox = limits.sandbox()?;
        let copy = sandbox.sandbox.folder().join("project");
        Ok(Self { settings, limits, sandbox, copy, code: OnceLock::new(), record: Mutex::default() })
    }

    /// For the modules of `unit`, which run the JVM's tests and all mutants.
    pub(crate) fn for_modules(&self, test_timeout: Duration) -> antigen_runner::units::Settings {
        antigen_runner::units::Settings {
            project: self.copy.clone(),
            work: self.scratch().join("units"),
            knowledge_base: None,
            tests: Vec::new(),
            has_strong_mutants: false,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            build_timeout: self.settings.build_timeout,
            test_timeout,
            mutation_timeout: self.settings.mutation_timeout,
            sandbox: self.limits.policy(),
            variables: self.limits.variables.clone(),
            python: None,
            secrets: self.settings.secrets.clone(),
            events: Events::new(|_| {}),
        }
    }

    /// Holds the copy, and so must be hidden from an agent.
    pub fn scratch(&self) -> &Path {
        self.sandbox.sandbox.folder()
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn challenge(&self) -> Challenge {
        let record = self.record();
        let is_on_jvm = record.written.as_ref().is_some_and(|it| it.language.is_jvm());
        let confinement = self.confinement(is_on_jvm);
        Challenge { verdict: record.challenge.ruling(), confinement, ..record.challenge.clone() }
    }

    /// The text of all the tests, with the extension of their file.
    pub fn written(&self) -> Option<(&'static str, String)> {
        self.record().written.as_ref().map(|it| (it.language.extension(), it.source.clone()))
    }

    /// The tests that ran, passing or not, with their place in the project.
    pub fn bound(&self) -> Option<(String, String)> {
        let (file, outline) = place::place(self.record().bound.as_ref()?, self.code.get()?, &self.settings.discovery);
        Some((file, outline.source))
    }

    fn take_code(&self, language: Language) -> Result<Code> {
        let project = &self.settings.project;
        let mut names = copy::files_of(project)?;
        // A `.env` holds variables that the user has not named. The project's own tests must neither count nor keep the
        // new ones from compiling.
        let has_variables = |name: &str| pattern!(r"(^|/)\.env(\.|$)").is_match(name);
        names.retain(|name| {
            !project.join(name).starts_with(self.scratch()) && !has_variables(name) && !is_test(project, name)
        });
        copy::make(project, &names, &self.copy)?;
        let code = Code::read(&self.copy, &names, language, &self.settings.events);
        if code.units.is_empty() {
            let title = language.title();
            return Err(Error::bad_input(format!(
                "The tests are in {title}, and {} has no such code",
                project.display()
            ))
            .hint("Check that the code was written there, or name its language with --language."));
        }
        code.units.iter().for_each(|unit| self.settings.secrets.learn_text(&unit.source));
        Ok(code)
    }
}

/// A failing test is the point, so nothing is installed unless the user asks.
impl SuiteStore for ChallengeWorkspace {
    fn put(&self, _: &Suite, _: &str, _: &Events) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl Toolchain for Copier<'_> {
    type Build = Outline;

    async fn compile(&mut self, _: u32, suite: &Suite) -> Result<Step<Outline>> {
        let parse = |(name, source): (&String, &String)| Outline::parse(Language::of(name)?, source);
        let outline = suite.files.iter().find_map(parse).ok_or_else(|| Error::unavailable("No tests were written"))?;
        self.coder.finish(&self.workspace.settings.events).await?;
        if self.workspace.code.get().is_none() {
            let _ = self.workspace.code.set(self.workspace.take_code(outline.language)?);
        }
        Ok(Ok(outline))
    }
}
