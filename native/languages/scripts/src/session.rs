//! Runs a module's tests, with what an author has added, until each has passed or failed.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use antigen_base::{Error, Result, Suite, files};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, TestName};
use antigen_runner::units::{Module, Run, SideEffect, TestRun};
use antigen_syntax::{Language, Role, TestFile};
use indexmap::IndexMap;

use crate::ScriptModule;
use crate::copy::Overlay;
use crate::tools::{Plan, SuiteRun, test_name};
use antigen_runner::units::Failure;

pub struct Session<'a> {
    pub module: &'a ScriptModule,
    pub targets: &'a [Unit],
    /// Each test file as it now stands.
    pub parsed: IndexMap<String, TestFile>,
    /// The files that an author has changed.
    pub changed: Vec<String>,
    /// Of the tests that an author wrote.
    revisions: HashMap<TestName, String>,
}

impl<'a> Session<'a> {
    pub fn new(module: &'a ScriptModule, suite: &Suite, targets: &'a [Unit]) -> Self {
        let mut parsed: IndexMap<String, TestFile> = module.tests().iter().cloned().collect();
        let mut revisions = HashMap::new();
        for (file, source) in &suite.files {
            let Some(now) = Language::of(file).and_then(|it| TestFile::parse(it, source, file)) else { continue };
            let is_new =
                |key: &str| parsed.get(file).is_none_or(|before| before.members.iter().all(|it| it.key != key));
            for test in now.tests().filter(|test| is_new(&test.key)) {
                let used = now.members.iter().filter(|it| it.role != Role::Test && test.code.names.contains(&it.name));
                let text: String = used.chain([test]).map(|it| it.code.text.as_str()).collect();
                revisions.insert(test_name(file, &test.name), files::digest(text));
            }
            parsed.insert(file.clone(), now);
        }
        Self { module, targets, parsed, changed: suite.files.keys().cloned().collect(), revisions }
    }

    /// Without the files that `except` names as a whole.
    pub fn overlay(&self, except: &[TestName]) -> Overlay {
        let is_kept = |file: &String| !except.contains(&test_name(file, "")) || self.changed.contains(file);
        self.parsed.iter().map(|(file, it)| (file.clone(), is_kept(file).then(|| it.source.clone()))).collect()
    }

    pub fn plan<'p>(
        &'p self,
        tests: &'p Overlay,
        time_limit: &'p (dyn Fn(Option<&TestName>) -> Duration + Sync),
    ) -> Plan<'p> {
        let counts =
            |file: &&String| tests[*file].is_some() && (self.module.counts(file) || self.changed.contains(file));
        Plan {
            tests,
            files: tests.keys().filter(counts).cloned().collect(),
            only: None,
            except: Vec::new(),
            is_apart: false,
            watches_home: false,
            targets: &[],
            code: if self.targets.is_empty() { self.module.units() } else { self.targets },
            mutant: None,
            stops_at_a_failure: false,
            settings: &self.module.work_dir.settings,
            time_limit,
        }
    }

    pub fn time_limit(&self, test: Option<&TestName>) -> Duration {
        let settings = &self.module.work_dir.settings;
        test.map_or(settings.time_to_start(), |it| {
            settings.time_for_a_test(self.revisions.contains_key(&self.declared(it)))
        })
    }

    /// The test in the source that makes the one of this title.
    pub fn declared(&self, test: &TestName) -> TestName {
        let member = self.parsed.get(&test.class).and_then(|file| file.test_titled(&test.method));
        member.filter(|_| !test.method.is_empty()).map_or_else(|| test.clone(), |it| test_name(&test.class, &it.name))
    }

    /// The reverse of [`Self::declared`].
    pub fn titles(&self, test: &TestName) -> Vec<TestName> {
        let known =
            self.module.run_cache().titles.get(test).cloned().unwrap_or_else(|| BTreeSet::from([test.method.clone()]));
        known.iter().map(|title| test_name(&test.class, title)).collect()
    }

    /// The test files that have failed as a whole.
    pub fn broken_files(&self) -> Vec<TestName> {
        self.module.run_cache().titles.keys().filter(|it| it.method.is_empty()).cloned().collect()
    }

    pub async fn run_plan(&self, plan: &Plan<'_>) -> Result<SuiteRun> {
        let mut copy = self.module.take_copy(plan.watches_home)?;
        let suite_run = self.module.tools.run_plan(&mut copy, plan).await;
        let side_effects = self.module.give_back(copy)?;
        Ok(SuiteRun { side_effects, ..suite_run? })
    }

    /// Compiles the changed files where that is done, and loads them.
    pub async fn check(&self) -> Result<Vec<CompileError>> {
        if self.changed.is_empty() {
            return Ok(Vec::new());
        }
        let (tests, time_limit) = (self.overlay(&[]), |test: Option<&TestName>| self.time_limit(test));
        let plan = Plan { files: self.changed.clone(), only: Some(Vec::new()), ..self.plan(&tests, &time_limit) };
        let mut copy = self.module.take_copy(false)?;
        let errors = self.module.tools.check(&mut copy, &plan).await;
        self.module.give_back(copy)?;
        let mut errors = errors?;
        // `challenge` needs to know whose fault it is that a file does not load, and a run tells that.
        if errors.is_empty() && plan.settings.challenge.is_none() {
            let loaded = self.complete(plan).await?;
            let denial = loaded.side_effects.iter().find(|it| it.is_denial()).map(|it| format!("\n{}", it.reason()));
            let error = |(test, it): (&TestName, &Failure)| CompileError {
                file: test.class.clone(),
                line: it.line.unwrap_or(0),
                message: format!("{}{}", it.message, denial.as_deref().unwrap_or_default()),
            };
            errors = loaded.failed().filter(|(test, _)| self.changed.contains(&test.class)).map(error).collect();
        }
        let secrets = &self.module.work_dir.settings.secrets;
        Ok(errors.into_iter().map(|it| CompileError { message: secrets.mask(&it.message), ..it }).collect())
    }

    /// If a test or a file ends the run early, it fails, and the rest is run again without it.
    pub async fn complete(&self, mut plan: Plan<'_>) -> Result<SuiteRun> {
        let (mut dead, limit, start) =
            (SuiteRun::default(), self.module.work_dir.settings.test_timeout, Instant::now());
        let too_slow = || {
            Error::unavailable(format!("The tests took longer than {limit:?}"))
                .hint("Choose fewer with --tests, or raise timeouts.test in antigen.yml.")
        };
        loop {
            let left = limit.saturating_sub(start.elapsed());
            let mut suite_run = tokio::time::timeout(left, self.run_plan(&plan)).await.map_err(|_| too_slow())??;
            let Some(early_exit) = suite_run.early_exit.take() else {
                suite_run.absorb(dead);
                return Ok(suite_run);
            };
            let Some(test) = early_exit.test.clone().filter(|test| !dead.outcomes.contains_key(test)) else {
                let cause = self.module.work_dir.settings.secrets.mask(&early_exit.cause);
                let denial = suite_run.side_effects.iter().find(|it| it.is_denial());
                return Err(Error::unavailable(format!("The tests cannot be run\n{cause}"))
                    .hint(denial.map_or("Make them run by hand, then run again.".to_owned(), SideEffect::reason)));
            };
            dead.side_effects.append(&mut suite_run.side_effects);
            let own = suite_run.outcomes.get(&test).and_then(|it| it.failure.clone());
            dead.fail(test.clone(), own.unwrap_or_else(|| early_exit.failure(&test.class)));
            if plan.settings.stops_after(dead.outcomes.len()) {
                suite_run.absorb(dead);
                return Ok(suite_run);
            }
            plan.files.retain(|file| test != test_name(file, ""));
            plan.except.push(test);
        }
    }

    pub fn gather(&self, suite_run: SuiteRun) -> Run {
        let (mut tests, mut run_cache) = (IndexMap::<TestName, TestRun>::new(), self.module.run_cache());
        run_cache.at_load.extend(suite_run.at_load);
        for (title, outcome) in suite_run.outcomes {
            let name = self.declared(&title);
            run_cache.titles.entry(name.clone()).or_default().insert(title.method.clone());
            let test = tests.entry(name.clone()).or_insert_with(|| TestRun {
                id: format!("{}::{}", name.class, name.method),
                revision: self.revisions.get(&name).cloned(),
                name: name.clone(),
                ..TestRun::default()
            });
            let failure = outcome.failure.map(|failure| {
                let case = if title == name { String::new() } else { format!("{}: ", title.method) };
                Failure { message: self.module.work_dir.settings.secrets.mask(&(case + &failure.message)), ..failure }
            });
            test.failure = test.failure.take().or(failure);
            test.reached.extend(outcome.reached);
        }
        for test in tests.values_mut() {
            test.reached.sort();
            test.reached.dedup();
        }
        Run { tests: tests.into_values().collect(), files: suite_run.files, side_effects: suite_run.side_effects }
    }
}
