//! Runs one file of tests in a module, and finds out how each test ended.

use std::collections::BTreeMap;

use antigen_base::{Error, Result, Suite, pattern};
use antigen_events::{CompileError, Feedback, TestName};
use antigen_runner::units::{Build, Failure, FailureKind, Module, Order, Run, SideEffect, TestRun};
use antigen_syntax::{Outline, OutlineTest};

use crate::limits::Limits;

pub enum Results {
    /// Each test, with its failure if it has one.
    Ran(Vec<(OutlineTest, Option<Failure>)>),
    /// The file does not compile or load. A failure of the kind `Raised` is the code's.
    Unloadable(Vec<Failure>),
}

pub struct Runs<'a> {
    pub outline: &'a Outline,
    pub limits: &'a Limits,
    /// The tests that would do harm outside the sandbox, each with the reason.
    pub harmful: &'a mut BTreeMap<String, String>,
}

/// The innermost module around a file, or else the first.
pub fn module_of(file: &str, modules: Vec<Box<dyn Module>>) -> Result<Box<dyn Module>> {
    let depth =
        |name: &str| if name == "." { Some(0) } else { file.starts_with(&format!("{name}/")).then_some(name.len()) };
    let module = modules.into_iter().rev().max_by_key(|module| depth(module.name()));
    module.ok_or_else(|| Error::unavailable("The tests are not in a module that has code."))
}

impl Results {
    pub fn failures(&mut self) -> Vec<&mut Failure> {
        match self {
            Self::Ran(results) => results.iter_mut().filter_map(|(_, failure)| failure.as_mut()).collect(),
            Self::Unloadable(failures) => failures.iter_mut().collect(),
        }
    }

    /// `file` holds the tests, and an error in any other is the code's.
    pub fn of_errors(errors: Vec<CompileError>, file: &str) -> Self {
        let failure = |error: CompileError| match error.file == file {
            true => Failure { line: Some(error.line), ..Failure::new(FailureKind::Mistake, error.message) },
            false => Failure::new(FailureKind::Raised, error.to_string()),
        };
        Self::Unloadable(errors.into_iter().map(failure).collect())
    }
}

impl Runs<'_> {
    pub async fn run(&mut self, module: &dyn Module, file: &str) -> Result<Results> {
        let build = match module.compile(&Suite::from_iter([(file, &self.outline.source)]), &[]).await? {
            Ok(build) => build,
            Err(Feedback::CompileErrors(errors)) => return Ok(Results::of_errors(errors, file)),
            Err(other) => return Err(Error::unavailable(format!("The tests could not be compiled: {}", other.gist()))),
        };
        let run = build.run(Order::Usual { except: &[] }).await?;
        let is_of_file =
            |test: &TestRun| test.name.method.is_empty() && test.failure_kind() != Some(FailureKind::Unclear);
        if !run.tests.is_empty() && run.tests.iter().all(is_of_file) {
            let failures: Vec<Failure> = run.tests.iter().filter_map(|test| self.failure_of(test)).collect();
            let denial = run.side_effects.iter().find(|it| it.is_denial());
            return match denial.filter(|_| failures.iter().any(|it| it.kind != FailureKind::Mistake)) {
                Some(denial) => Err(Error::unavailable("There is no verdict. The code does not load in the sandbox")
                    .hint(denial.reason())),
                None => Ok(Results::Unloadable(failures)),
            };
        }
        let mut results: Vec<_> =
            self.outline.tests.iter().map(|test| (test.clone(), self.result_of(test, &run))).collect();
        self.trace_side_effects(&*build, &run, &mut results).await?;
        self.confirm(&*build, &run, &mut results).await?;
        Ok(Results::Ran(results))
    }

    fn runs_of<'r>(&self, test: &OutlineTest, run: &'r Run) -> Vec<&'r TestRun> {
        let is_named =
            |own: &TestRun| self.outline.tests.iter().any(|it| self.outline.is_title_of(it, &own.name.method));
        let is_its = |own: &&TestRun| {
            self.outline.is_title_of(test, &own.name.method)
                || test.is_dynamic && !own.name.method.is_empty() && !is_named(own)
        };
        run.tests.iter().filter(is_its).collect()
    }

    /// A test for which the runner reports no result has not passed.
    fn result_of(&self, test: &OutlineTest, run: &Run) -> Option<Failure> {
        let own = self.runs_of(test, run);
        if !own.is_empty() {
            return own.into_iter().find_map(|it| self.failure_of(it));
        }
        // A set-up that fails is reported without a test's name.
        Some(match run.tests.iter().filter(|it| it.name.method.is_empty()).find_map(|it| it.failure.clone()) {
            Some(failure) if failure.kind == FailureKind::Mistake => failure,
            other => {
                let cause = other.map(|it| it.message).unwrap_or_default();
                Failure::new(FailureKind::Unclear, format!("It did not run. {cause}").trim_end())
            }
        })
    }

    fn failure_of(&self, test: &TestRun) -> Option<Failure> {
        let failure = test.failure.clone()?;
        let is_out_of_memory = pattern!(r"(?i)out of memory|MemoryError|cannot allocate|bad_alloc|\bOOM\b");
        let message = match failure.kind {
            FailureKind::TimedOut => format!("no result within {:?}", self.limits.time),
            FailureKind::Crash if is_out_of_memory.is_match(&failure.message) => {
                format!("it ran out of memory ({} MB)", self.limits.memory_mb)
            }
            _ => return Some(failure),
        };
        Some(Failure { message, ..failure })
    }

    /// Runs each test on its own, to find those that caused the side effects of the whole run.
    async fn trace_side_effects(
        &mut self,
        build: &dyn Build,
        run: &Run,
        results: &mut [(OutlineTest, Option<Failure>)],
    ) -> Result<()> {
        if run.side_effects.is_empty() {
            return Ok(());
        }
        let at_start = build.run(Order::Watched(&[])).await?.side_effects;
        let mut untraced: Vec<&SideEffect> = run.side_effects.iter().filter(|it| !it.is_among(&at_start)).collect();
        let has_new = !untraced.is_empty();
        for (test, failure) in results.iter_mut().filter(|_| has_new) {
            let effects = build.run(Order::Watched(&self.runs_of(test, run))).await?.side_effects;
            untraced.retain(|it| !it.is_among(&effects));
            let Some(effect) = effects.iter().find(|it| !it.is_among(&at_start)) else { continue };
            self.harmful.insert(test.name.clone(), effect.reason());
            // A test that the sandbox stopped shows nothing, even if it passed.
            if effect.is_denial() {
                *failure = Some(Failure::new(FailureKind::Blocked, effect.reason()));
            }
        }
        // A denial that no single test causes may be behind any failure.
        if let Some(denial) = untraced.iter().find(|it| it.is_denial()) {
            let failures = results.iter_mut().filter_map(|(_, failure)| failure.as_mut());
            failures.for_each(|failure| *failure = Failure::new(FailureKind::Blocked, denial.reason()));
        }
        Ok(())
    }

    /// A failure that does not come again is no finding. A test that ran into a limit is not run again.
    async fn confirm(
        &self,
        build: &dyn Build,
        run: &Run,
        results: &mut [(OutlineTest, Option<Failure>)],
    ) -> Result<()> {
        let kinds: Vec<FailureKind> = results.iter().filter_map(|(_, it)| Some(it.as_ref()?.kind)).collect();
        // After a mistake, the tests are repaired and run again anyway.
        if !kinds.iter().any(|kind| kind.is_wrong_result()) || kinds.contains(&FailureKind::Mistake) {
            return Ok(());
        }
        let is_due = |failure: &Option<Failure>| failure.as_ref().is_none_or(|it| it.kind.is_wrong_result());
        let others =
            results.iter().filter(|(_, failure)| !is_due(failure)).flat_map(|(test, _)| self.runs_of(test, run));
        let except: Vec<TestName> = others.map(|it| it.name.clone()).collect();
        let again = build.run(Order::Usual { except: &except }).await?;
        for (test, failure) in results.iter_mut().filter(|(_, failure)| is_due(failure)) {
            if let (Some(once), None) | (None, Some(once)) = (&*failure, &self.result_of(test, &again)) {
                let reason = format!("It failed in one of two runs: {}", once.message);
                *failure = Some(Failure::new(FailureKind::Unclear, reason));
            }
        }
        Ok(())
    }
}
