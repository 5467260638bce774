//! The judge: it runs the tests, and tells code that is wrong from a test that is broken.

use std::collections::{BTreeMap, HashSet};

use antigen_base::{Error, Result, files, pattern};
use antigen_engine::{AttemptResult, Judge};
use antigen_events::{Feedback, Measurement, Step, TestCounts, TestFailure, TestName};
use antigen_runner::units::SideEffect;
use antigen_scripts::copy::without_folder;
use antigen_syntax::Language;
use async_trait::async_trait;

use crate::code::Code;
use crate::outline::{Outline, Test};
use crate::runners::{self, Failure, Kind, Runner, SuiteRun};
use crate::{ChallengeWorkspace, defect, mutants, packages, place};

/// Each costs its whole time limit.
const MAX_CRASHES: usize = 3;

pub struct ChallengeJudge<'a> {
    workspace: &'a ChallengeWorkspace,
    runner: Option<Box<dyn Runner + 'a>>,
    /// Where the tests are, in the copy.
    file: String,
    /// Each is settled once.
    packages: HashSet<String>,
    /// What the last run did beyond its own files.
    side_effects: Vec<SideEffect>,
    /// The tests that would do harm outside the sandbox, each with the reason.
    harmful: BTreeMap<String, String>,
}

/// Each test with how it failed, if it did; or why none could run.
type Results = Result<Vec<(Test, Option<Failure>)>, Vec<Failure>>;

impl<'a> ChallengeJudge<'a> {
    pub fn new(workspace: &'a ChallengeWorkspace) -> Self {
        Self {
            workspace,
            runner: None,
            file: String::new(),
            packages: HashSet::new(),
            side_effects: Vec::new(),
            harmful: BTreeMap::new(),
        }
    }

    fn code(&self) -> Result<&'a Code> {
        self.workspace.code.get().ok_or_else(|| Error::unavailable("The project has not been copied"))
    }

    /// Installs what is missing, and runs again.
    async fn sit(&mut self, outline: &Outline) -> Result<SuiteRun> {
        let (workspace, is_bound) = (self.workspace, refers_to(self.code()?, outline));
        files::write(&workspace.copy.join(&self.file), &outline.source)?;
        let runner = match &mut self.runner {
            Some(runner) => runner,
            none => none.insert(runners::open(workspace, outline).await?),
        };
        loop {
            let mut suite_run = runner.run(&self.file, outline).await?;
            self.side_effects = [workspace.sandbox.take_side_effects(), runner.take_side_effects()].concat();
            let lacking =
                suite_run.failures().find(|it| it.missing.as_ref().is_some_and(|it| !self.packages.contains(it)));
            let Some((name, is_by_code)) = lacking.and_then(|it| Some((it.missing.clone()?, it.kind == Kind::Raised)))
            else {
                suite_run.failures().filter(|it| it.missing.is_some()).for_each(|it| it.kind = Kind::Unbound);
                return Ok(suite_run);
            };
            self.packages.insert(name.clone());
            packages::supply(&name, is_by_code, is_bound, &mut **runner, workspace).await?;
        }
    }

    async fn results(&mut self, outline: &Outline) -> Result<Results> {
        let whole = self.sit(outline).await?;
        let side_effects = std::mem::take(&mut self.side_effects);
        let denial = side_effects.iter().find(|it| it.is_denial()).map(SideEffect::reason);
        let together = match (whole, &denial) {
            (SuiteRun::Ran(outcomes), _) if side_effects.is_empty() => {
                return Ok(Ok(runners::match_up(outline, outcomes)));
            }
            (SuiteRun::Ran(outcomes), _) => Some(runners::match_up(outline, outcomes)),
            (SuiteRun::Unloadable(failures), Some(denial)) if failures.iter().any(|it| it.kind == Kind::Raised) => {
                return Err(
                    Error::unavailable("There is no verdict. The code does not load in the sandbox").hint(denial)
                );
            }
            (SuiteRun::Unloadable(failures), _) => return Ok(Err(failures)),
            (SuiteRun::Died(_), _) => None,
        };
        // The control: a runner that dies with no test to run would make every test look like a finding.
        if let SuiteRun::Died(failure) = self.sit(&outline.keeping(|_| false)).await? {
            let hint = "Check that importing the code does no work, or raise --time-limit or --memory-limit.";
            return Err(Error::unavailable(format!("The tests cannot be loaded: {}", failure.message))
                .hint(denial.as_deref().unwrap_or(hint)));
        }
        let at_start = std::mem::take(&mut self.side_effects);
        if let Some(mut results) = together {
            let new: Vec<SideEffect> = side_effects.into_iter().filter(|it| !it.is_among(&at_start)).collect();
            self.trace(outline, &mut results, &new, &at_start).await?;
            return Ok(Ok(results));
        }
        self.workspace.settings.events.notice("The run did not come to its end, so each test is run on its own.");
        let (mut results, mut crashes) = (Vec::new(), 0);
        for test in &outline.tests {
            if crashes == MAX_CRASHES {
                let reason = format!("It was not run, as {MAX_CRASHES} tests before it hung or crashed.");
                results.push((test.clone(), Some(Failure::new(Kind::Unsure, reason))));
                continue;
            }
            let alone = outline.keeping(|other| other.name == test.name);
            let mut failure = match self.sit(&alone).await? {
                SuiteRun::Ran(outcomes) => runners::match_up(&alone, outcomes).pop().and_then(|(_, failure)| failure),
                SuiteRun::Unloadable(failures) => {
                    failures.into_iter().next().map(|it| Failure { kind: Kind::Unsure, ..it })
                }
                SuiteRun::Died(failure) => {
                    crashes += 1;
                    Some(failure)
                }
            };
            failure.iter_mut().for_each(|it| it.line = None);
            self.note_side_effects(test, &mut failure, &at_start);
            results.push((test.clone(), failure));
        }
        Ok(Ok(results))
    }

    /// Runs each test on its own, to find those that caused the `new` side effects of the whole run.
    async fn trace(
        &mut self,
        outline: &Outline,
        results: &mut [(Test, Option<Failure>)],
        new: &[SideEffect],
        at_start: &[SideEffect],
    ) -> Result<()> {
        let mut untraced: Vec<&SideEffect> = new.iter().filter(|it| it.is_denial()).collect();
        for (test, failure) in results.iter_mut().filter(|_| !new.is_empty()) {
            self.sit(&outline.keeping(|other| other.name == test.name)).await?;
            untraced.retain(|it| !it.is_among(&self.side_effects));
            self.note_side_effects(test, failure, at_start);
        }
        // Tests may cause a denial only together, and then any failure may come from it.
        if let Some(denial) = untraced.first() {
            let failures = results.iter_mut().filter_map(|(_, failure)| failure.as_mut());
            failures.for_each(|failure| *failure = Failure::new(Kind::Unsure, denial.reason()));
        }
        Ok(())
    }

    /// The last run was of this test alone. If the sandbox stopped it, it shows nothing, even if it passed.
    fn note_side_effects(&mut self, test: &Test, failure: &mut Option<Failure>, at_start: &[SideEffect]) {
        if let Some(effect) = self.side_effects.iter().find(|it| !it.is_among(at_start)) {
            self.harmful.insert(test.name.clone(), effect.reason());
            if effect.is_denial() {
                *failure = Some(Failure::new(Kind::Unsure, effect.reason()));
            }
        }
    }

    /// A failure that does not come again is no finding. One that ran into a limit has cost enough.
    async fn confirm(&mut self, outline: &Outline, results: &mut [(Test, Option<Failure>)]) -> Result<()> {
        let is =
            |failure: &Option<Failure>, kinds: &[Kind]| failure.as_ref().is_some_and(|it| kinds.contains(&it.kind));
        if !results.iter().any(|(_, failure)| is(failure, &[Kind::Check, Kind::Raised])) {
            return Ok(());
        }
        let is_due =
            |test: &Test| results.iter().any(|(own, it)| own.name == test.name && !is(it, &[Kind::Died, Kind::Unsure]));
        let again = self.results(&outline.keeping(is_due)).await?.unwrap_or_default();
        for (test, failure) in results {
            let Some((_, second)) = again.iter().find(|(other, _)| other.name == test.name) else { continue };
            if let (Some(once), None) | (None, Some(once)) = (&*failure, second) {
                *failure = Some(Failure::new(Kind::Unsure, format!("It failed in one of two runs: {}", once.message)));
            }
        }
        Ok(())
    }

    /// With no path of the copy, and no secret.
    fn tidy(&self, text: &str) -> String {
        self.workspace.settings.secrets.mask(&without_folder(text, &self.workspace.copy))
    }

    fn problem(&self, outline: &Outline, test: Option<&Test>, failure: &Failure) -> TestFailure {
        let test = test.or_else(|| outline.test_at(failure.line?));
        let of_package =
            || outline.import_texts().into_iter().find(|it| failure.missing.iter().any(|name| it.contains(name)));
        let import =
            failure.line.and_then(|line| outline.import_at(line)).or_else(of_package).filter(|_| test.is_none());
        TestFailure {
            test: TestName { class: String::new(), method: test.map(|it| it.name.clone()).unwrap_or_default() },
            message: self.tidy(&failure.message),
            location: import.map(str::to_owned),
        }
    }

    fn note(&self, outline: &Outline, results: &[(Test, Option<Failure>)], code: &Code) {
        let mut record = self.workspace.record();
        let challenge = &mut record.challenge;
        for (test, failure) in results {
            match failure {
                None => challenge.passed.push(test.name.clone()),
                Some(failure) if failure.kind == Kind::Unsure => {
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

/// A test may pass without the code: on a library of the same name, or on a function of its own.
fn refers_to(code: &Code, outline: &Outline) -> bool {
    if matches!(outline.language, Language::Go | Language::Java | Language::Kotlin) {
        return !code.used_by(outline).is_empty();
    }
    let source = pattern!(r#"from\s+['"]?([^\s'"]+)|^import\s+([\w.]+)\s*(?:,|as\b|$)|\(['"]([^'"]+)"#);
    let imports = outline.import_texts();
    let modules = imports.iter().filter_map(|it| source.captures(it)?.iter().skip(1).flatten().next());
    let is_own = |module: &str| {
        let top = module.trim_start_matches(['@', '~', '#', '/']).split(['.', '/']).next().unwrap_or_default();
        module.starts_with('.') || code.units.iter().any(|unit| unit.file.split(['/', '.']).any(|part| part == top))
    };
    let is_run = |file: &str| {
        file.rsplit('/').next().is_some_and(|name| {
            outline.source.contains(&format!("{name}\"")) || outline.source.contains(&format!("{name}'"))
        })
    };
    modules.into_iter().any(|module| is_own(module.as_str())) || code.units.iter().any(|unit| is_run(&unit.file))
}

#[async_trait]
impl Judge<Outline> for ChallengeJudge<'_> {
    type Score = Measurement;
    /// The tests that pass.
    type CleanRun = Outline;

    async fn run_clean(&mut self, written: Outline) -> Result<Step<(Outline, TestCounts)>> {
        let (workspace, code) = (self.workspace, self.code()?);
        let (file, outline) = place::place(&written, code, &workspace.settings.discovery);
        let _ = std::fs::remove_file(workspace.copy.join(std::mem::replace(&mut self.file, file)));
        let mut results = match self.results(&outline).await? {
            Ok(results) => results,
            Err(failures) if failures.iter().any(|it| it.kind == Kind::Raised) => {
                let errors = failures.iter().filter(|it| it.kind == Kind::Raised).map(|it| self.tidy(&it.message));
                workspace.record().challenge.code_errors = errors.collect();
                return Ok(Ok((outline.keeping(|_| false), TestCounts::default())));
            }
            Err(failures) => {
                return Ok(Err(Feedback::TestFailures(
                    failures.iter().map(|it| self.problem(&outline, None, it)).collect(),
                )));
            }
        };
        let unbound =
            results.iter().filter_map(|(test, it)| Some((test, it.as_ref().filter(|it| it.kind == Kind::Unbound)?)));
        let mut problems: Vec<TestFailure> = unbound.map(|(test, it)| self.problem(&outline, Some(test), it)).collect();
        if problems.is_empty() && !refers_to(code, &outline) {
            problems.push(self.problem(
                &outline,
                None,
                &Failure::new(Kind::Unbound, "The tests use none of the project's code."),
            ));
        }
        if !problems.is_empty() {
            return Ok(Err(Feedback::TestFailures(problems)));
        }
        self.confirm(&outline, &mut results).await?;
        self.note(&outline, &results, code);
        let passing = outline.keeping(|test| results.iter().any(|(own, it)| own.name == test.name && it.is_none()));
        workspace.settings.events.notice(format!("{} of {} pass.", passing.tests.len(), results.len()));
        Ok(Ok((passing, TestCounts { total: results.len(), ..TestCounts::default() })))
    }

    async fn judge(&mut self, passing: Outline) -> Result<AttemptResult<Measurement>> {
        let (workspace, counts) = (self.workspace, TestCounts { total: passing.tests.len(), ..TestCounts::default() });
        let code = self.code()?;
        if let Some(runner) = self.runner.as_mut().filter(|_| workspace.settings.has_mutants && counts.total > 0) {
            // What the tests have shown stands, whatever becomes of the score.
            match mutants::score(workspace, &mut **runner, &self.file, &passing, code).await {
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
