//! What the tester, the copier and the judge of one run share.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use antigen_base::{Error, Result, Secrets, Suite, lock, pattern};
use antigen_engine::{SuiteStore, Toolchain};
use antigen_events::challenge::Challenge;
use antigen_events::{Events, Step};
use antigen_runner::{ChallengeProject, ChallengeSetup};
use antigen_sandbox::{Sandbox, copy};
use antigen_syntax::{Language, Outline};
use async_trait::async_trait;

use crate::code::Code;
use crate::{Coder, Discovery, Limits, Subject};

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
    sandbox: Sandbox,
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
    /// The tests of the last run in which all found the code, without those that would do harm in the project.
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
        let sandbox = Sandbox::new(limits.policy())?;
        let copy = sandbox.folder().join("project");
        Ok(Self { settings, limits, sandbox, copy, code: OnceLock::new(), record: Mutex::default() })
    }

    /// For the modules that run the tests and their mutants.
    pub(crate) fn for_modules(&self) -> antigen_runner::units::Settings {
        antigen_runner::units::Settings {
            work: self.scratch().join("units"),

            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            build_timeout: self.settings.build_timeout,
            test_timeout: self.settings.mutation_timeout,
            mutation_timeout: self.settings.mutation_timeout,
            sandbox: self.limits.policy(),
            variables: self.limits.variables.clone(),
            ..antigen_runner::units::Settings::new(self.copy.clone(), self.settings.secrets.clone(), Events::new(drop))
        }
    }

    /// Holds the copy, and so must be hidden from an agent.
    pub fn scratch(&self) -> &Path {
        self.sandbox.folder()
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        lock(&self.record)
    }

    pub fn challenge(&self) -> Challenge {
        let record = self.record();
        let is_on_jvm = record.written.as_ref().is_some_and(|it| it.language.is_jvm());
        let confinement = self.limits.confinement(self.sandbox.has_kernel_fence(), is_on_jvm);
        Challenge { verdict: record.challenge.decide_verdict(), confinement, ..record.challenge.clone() }
    }

    /// The text of all the tests, with the extension of their file.
    pub fn written(&self) -> Option<(&'static str, String)> {
        self.record().written.as_ref().map(|it| (it.language.extension(), it.source.clone()))
    }

    /// The tests that ran, passing or not, with their path in the project.
    pub fn bound(&self) -> Option<(String, String)> {
        let (file, outline) = self.located(self.record().bound.as_ref()?, self.code.get()?);
        Some((file, outline.source))
    }

    /// The file for the tests, and the tests in the package of the code that they use.
    pub(crate) fn located(&self, outline: &Outline, code: &Code) -> (String, Outline) {
        let (support, style) = self.settings.discovery.support(outline.language);
        let unit = code.used_by(outline).first().copied().or(code.units.first());
        unit.map_or_else(|| (String::new(), outline.clone()), |unit| support.challenge_file(outline, unit, style))
    }

    pub(crate) async fn set_up(&self, language: Language) -> Result<Box<dyn ChallengeSetup>> {
        let (support, style) = self.settings.discovery.support(language);
        let project = ChallengeProject {
            original: self.settings.project.clone(),
            copy: self.copy.clone(),
            scratch: self.scratch().to_owned(),
            style: style.clone(),
            memory_mb: self.limits.memory_mb,
            build_timeout: self.settings.build_timeout,
            events: self.settings.events.clone(),
        };
        support.open_challenge(project).await
    }

    fn take_code(&self, language: Language) -> Result<Code> {
        let (project, supported) = (&self.settings.project, self.settings.discovery.supported);
        let mut names = copy::files_of(project)?;
        // A `.env` holds variables that the user has not named. The project's own tests must neither count nor keep the
        // new ones from compiling.
        let has_variables = |name: &str| pattern!(r"(^|/)\.env(\.|$)").is_match(name);
        names.retain(|name| {
            !project.join(name).starts_with(self.scratch()) && !has_variables(name) && !supported.is_test(project, name)
        });
        copy::make(project, &names, &self.copy)?;
        let code = Code::read(&self.copy, &names, language, supported, &self.settings.events);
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

/// A challenge looks for failing tests, so no test is added to the project unless the user asks.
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
