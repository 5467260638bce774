//! The judge: it runs the tests, and tells code that is wrong from a test that is broken.

use std::collections::{BTreeMap, HashSet};

use antigen_base::paths::without_folder;
use antigen_base::{Error, Result};
use antigen_engine::{AttemptResult, Judge};
use antigen_events::{Feedback, Measurement, Step, TestCounts, TestFailure, TestName};
use antigen_runner::ChallengeSetup;
use antigen_runner::units::{ChallengeLimits, Failure, FailureKind, Module};
use antigen_syntax::{Outline, OutlineTest};
use async_trait::async_trait;

use crate::code::Code;
use crate::runs::{Results, Runs, module_of};
use crate::{ChallengeWorkspace, defect, mutants, packages};

pub struct ChallengeJudge<'a> {
    workspace: &'a ChallengeWorkspace,
    setup: Option<Box<dyn ChallengeSetup>>,
    /// Where the tests are, in the copy.
    file: String,
    /// The missing packages that have been decided on.
    packages: HashSet<String>,
    /// The tests that would do harm outside the sandbox, each with the reason.
    harmful: BTreeMap<String, String>,
}

impl<'a> ChallengeJudge<'a> {
    pub fn new(workspace: &'a ChallengeWorkspace) -> Self {
        let (setup, file, packages, harmful) = Default::default();
        Self { workspace, setup, file, packages, harmful }
    }

    fn code(&self) -> Result<&'a Code> {
        self.workspace.code.get().ok_or_else(|| Error::unavailable("The project has not been copied"))
    }

    /// Installs each package that turns out to be missing, and runs the tests again.
    async fn results(&mut self, outline: &Outline) -> Result<Results> {
        let (workspace, code) = (self.workspace, self.code()?);
        let setup = match &mut self.setup {
            Some(setup) => setup,
            none => none.insert(workspace.set_up(outline.language).await?),
        };
        let mistakes = setup.mistakes(outline, &code.units);
        if !mistakes.is_empty() {
            return Ok(Results::Unloadable(mistakes));
        }
        loop {
            let (name, is_by_code) = match setup.lacking_package(&self.file, outline).await? {
                Some(name) if self.packages.contains(&name) => {
                    return Ok(Results::Unloadable(vec![Failure::new(
                        FailureKind::Mistake,
                        format!("{name} is not installed"),
                    )]));
                }
                Some(name) => (name, false),
                None => {
                    let mut runs = Runs { outline, limits: &workspace.limits, harmful: &mut self.harmful };
                    let mut results = match open_module(workspace, &mut **setup, &self.file, outline).await? {
                        Ok(module) => runs.run(&*module, &self.file).await?,
                        Err(unloadable) => unloadable,
                    };
                    let mut new = None;
                    for failure in results.failures().into_iter().filter(|it| it.kind != FailureKind::Check) {
                        let Some(name) = setup.missing_package(&failure.message) else { continue };
                        let is_by_code =
                            std::mem::replace(&mut failure.kind, FailureKind::Mistake) != FailureKind::Mistake;
                        new = new.or((!self.packages.contains(&name)).then_some((name, is_by_code)));
                    }
                    let Some(new) = new else { return Ok(results) };
                    new
                }
            };
            self.packages.insert(name.clone());
            packages::supply(&name, is_by_code, code.is_used_by(outline), &mut **setup, workspace).await?;
        }
    }

    /// With no path of the copy, and no secret.
    fn tidy(&self, text: &str) -> String {
        self.workspace.settings.secrets.mask(&without_folder(text, &self.workspace.copy))
    }

    fn problem(&self, outline: &Outline, test: Option<&OutlineTest>, failure: &Failure) -> TestFailure {
        let test = test.or_else(|| outline.test_at(failure.line?));
        let missing = self.setup.as_ref().and_then(|setup| setup.missing_package(&failure.message));
        let of_package = || outline.import_texts().into_iter().find(|it| missing.iter().any(|name| it.contains(name)));
        let import =
            failure.line.and_then(|line| outline.import_at(line)).or_else(of_package).filter(|_| test.is_none());
        TestFailure {
            test: TestName { class: String::new(), method: test.map(|it| it.name.clone()).unwrap_or_default() },
            message: self.tidy(&failure.message),
            location: import.map(str::to_owned),
        }
    }

    fn note(&self, outline: &Outline, results: &[(OutlineTest, Option<Failure>)], code: &Code) {
        let mut record = self.workspace.record();
        let challenge = &mut record.challenge;
        for (test, failure) in results {
            match failure {
                None => challenge.passed.push(test.name.clone()),
                Some(failure) if matches!(failure.kind, FailureKind::Unclear | FailureKind::Blocked) => {
                    let (test, reason) = (test.name.clone(), self.tidy(&failure.message));
                    challenge.broken.push(antigen_events::challenge::BrokenTest { test, reason, is_rejected: false });
                }
                Some(failure) => {
                    let mut found = defect::describe(outline, test, failure, code, &self.workspace.settings.subject);
                    for text in [&mut found.input, &mut found.expected, &mut found.actual, &mut found.sentence] {
                        *text = self.tidy(text);
                    }
                    challenge.findings.push(found);
                }
            }
        }
        for (test, reason) in
            self.harmful.iter().filter(|(test, _)| challenge.broken.iter().all(|it| it.test != **test))
        {
            self.workspace.settings.events.warning(format!("--keep leaves out {test}. {reason}"));
        }
        record.bound = Some(outline.keeping(|test| !self.harmful.contains_key(&test.name)));
    }
}

/// The module that runs the tests in `file`, or the errors of its code.
async fn open_module(
    workspace: &ChallengeWorkspace,
    setup: &mut dyn ChallengeSetup,
    file: &str,
    outline: &Outline,
) -> Result<Result<Box<dyn Module>, Results>> {
    let mut settings = workspace.for_modules();
    settings.challenge = Some(ChallengeLimits { time: workspace.limits.time, memory_mb: workspace.limits.memory_mb });
    settings.sandbox.records_reads = true;
    let mut module = module_of(file, setup.modules(outline, settings).await?)?;
    let errors = module.prepare().await?;
    Ok(if errors.is_empty() { Ok(module) } else { Err(Results::of_errors(errors, file)) })
}

#[async_trait]
impl Judge<Outline> for ChallengeJudge<'_> {
    type Score = Measurement;
    /// The tests that pass.
    type CleanRun = Outline;

    async fn run_clean(&mut self, written: Outline) -> Result<Step<(Outline, TestCounts)>> {
        let (workspace, code) = (self.workspace, self.code()?);
        let outline;
        (self.file, outline) = workspace.located(&written, code);
        let results = match self.results(&outline).await? {
            Results::Ran(results) => results,
            Results::Unloadable(failures) => {
                let of_kind = |kinds: &'static [FailureKind]| failures.iter().filter(|it| kinds.contains(&it.kind));
                if let Some(crash) = of_kind(&[FailureKind::Crash, FailureKind::TimedOut]).next() {
                    return Err(Error::unavailable(format!(
                        "The tests cannot be loaded: {}",
                        self.tidy(&crash.message)
                    ))
                    .hint("Check that importing the code does no work, or raise --time-limit or --memory-limit."));
                }
                let error = |it: &Failure| self.tidy(it.raised.as_ref().unwrap_or(&it.message));
                let errors: Vec<String> = of_kind(&[FailureKind::Raised]).map(error).collect();
                if errors.is_empty() {
                    return Ok(Err(Feedback::TestFailures(
                        failures.iter().map(|it| self.problem(&outline, None, it)).collect(),
                    )));
                }
                workspace.record().challenge.code_errors = errors;
                return Ok(Ok((outline.keeping(|_| false), TestCounts::default())));
            }
        };
        let unbound = results
            .iter()
            .filter_map(|(test, it)| Some((test, it.as_ref().filter(|it| it.kind == FailureKind::Mistake)?)));
        let mut problems: Vec<TestFailure> = unbound.map(|(test, it)| self.problem(&outline, Some(test), it)).collect();
        if problems.is_empty() && !code.is_used_by(&outline) {
            problems.push(self.problem(
                &outline,
                None,
                &Failure::new(FailureKind::Mistake, "The tests use none of the project's code."),
            ));
        }
        if !problems.is_empty() {
            return Ok(Err(Feedback::TestFailures(problems)));
        }

        self.note(&outline, &results, code);
        let passing = outline.keeping(|test| results.iter().any(|(own, it)| own.name == test.name && it.is_none()));
        workspace.settings.events.notice(format!("{} of {} pass.", passing.tests.len(), results.len()));
        Ok(Ok((passing, TestCounts { total: results.len(), ..TestCounts::default() })))
    }

    async fn judge(&mut self, passing: Outline) -> Result<AttemptResult<Measurement>> {
        let (workspace, counts) = (self.workspace, TestCounts { total: passing.tests.len(), ..TestCounts::default() });
        let code = self.code()?;
        if let Some(setup) = self.setup.as_mut().filter(|_| workspace.settings.has_mutants && counts.total > 0) {
            // The verdict stands even if the mutants cannot be scored.
            match mutants::score(workspace, &mut **setup, &self.file, &passing, code).await {
                Ok(measurement) => workspace.record().challenge.measurement = Some(measurement),
                Err(error) => workspace
                    .settings
                    .events
                    .warning(self.tidy(&format!("The tests are not scored. {}", error.message))),
            }
        }
        Ok(AttemptResult::Passed(counts))
    }
}
