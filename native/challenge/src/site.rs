//! What the tester, the copier and the trial of one run share.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use antigen_engine::challenge::Challenge;
use antigen_engine::{Error, Events, Result, Secrets, Shelf, Step, Suite, Toolchain};
use antigen_source::Language;
use async_trait::async_trait;
use tempfile::TempDir;

use crate::code::Code;
use crate::outline::Outline;
use crate::sandbox::Sandbox;
use crate::survey::is_test;
use crate::{Bubblewrap, Coder, Limits, Subject, Survey, place};
use antigen_ecosystems::copy;

pub struct Settings {
    /// Absolute.
    pub project: PathBuf,
    pub subject: Subject,
    /// From before the coder began.
    pub survey: Survey,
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

pub struct Site {
    pub(crate) settings: Settings,
    pub(crate) sandbox: Sandbox,
    pub(crate) copy: PathBuf,
    /// Once the coder is done.
    pub(crate) code: OnceLock<Code>,
    record: Mutex<Record>,
    _scratch: TempDir,
}

#[derive(Default)]
pub(crate) struct Record {
    pub challenge: Challenge,
    /// The latest tests, with those that were then set aside as broken.
    pub written: Option<Outline>,
    /// Those of the last run in which all were bound.
    pub bound: Option<Outline>,
}

/// The loop's toolchain: it waits for the code, and copies the project once.
pub struct Copier<'a> {
    pub site: &'a Site,
    pub coder: &'a mut Coder,
}

impl Site {
    pub fn open(settings: Settings, limits: Limits, bubblewrap: Bubblewrap) -> Result<Self> {
        let scratch = copy::scratch()?;
        let folder = scratch.path().to_owned();
        let (copy, sandbox) = (folder.join("project"), Sandbox::new(limits, bubblewrap, folder)?);
        Ok(Self { settings, sandbox, copy, code: OnceLock::new(), record: Mutex::default(), _scratch: scratch })
    }

    /// Holds the copy, and so must be hidden from an agent.
    pub fn scratch(&self) -> &Path {
        &self.sandbox.scratch
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn challenge(&self) -> Challenge {
        let record = self.record();
        let is_on_jvm = record.written.as_ref().is_some_and(|it| it.language.is_jvm());
        let confinement = self.sandbox.confinement(is_on_jvm);
        Challenge { verdict: record.challenge.ruling(), confinement, ..record.challenge.clone() }
    }

    /// The text of all the tests, with the extension of their file.
    pub fn written(&self) -> Option<(&'static str, String)> {
        self.record().written.as_ref().map(|it| (it.language.extension(), it.source.clone()))
    }

    /// The tests that ran, passing or not, with their place in the project.
    pub fn bound(&self) -> Option<(String, String)> {
        let (file, outline) = place::place(self.record().bound.as_ref()?, self.code.get()?, &self.settings.survey);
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
        let code = Code::read(&self.copy, &names, language);
        if code.units.is_empty() {
            let title = language.title();
            return Err(Error::bad_input(format!(
                "The tests are in {title}, and {} has no such code",
                project.display()
            ))
            .hint("Check that the code was written there, or name its language with --language."));
        }
        let credentials = code.units.iter().flat_map(antigen_units::credentials_in);
        credentials.for_each(|secret| self.settings.secrets.add(secret));
        Ok(code)
    }
}

/// A failing test is the point, so nothing is installed unless the user asks.
impl Shelf for Site {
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
        self.coder.finish(&self.site.settings.events).await?;
        if self.site.code.get().is_none() {
            let _ = self.site.code.set(self.site.take_code(outline.language)?);
        }
        Ok(Ok(outline))
    }
}
