//! Judges a suite by coverage, mutants and quality. The first suite that it sees is people's tests alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use antigen_base::{Error, Result, Secrets, Suite};
use antigen_engine::{AttemptResult, Judge, Toolchain};
use antigen_events::unit::Unit;
use antigen_events::{
    CoverageItem, Feedback, MeasuredFile, Measurement, Step, TestCounts, TestFailure, TestName, TestNote,
};
use antigen_runner::units::{Build, Failure, FailureKind, Goal, Module, Order, Run, SideEffect, TestRun, Trial};
use antigen_syntax::lint;
use async_trait::async_trait;

use crate::suspects::Suspects;
use crate::trials::{Revision, Trials, in_order_of_need, revision};

/// Leaving out failing tests may make the tests that depend on them fail too. This limits how often that is repeated.
const MAX_RED_ROUNDS: usize = 5;
/// At most this many failing tests are run alone, to see which of them the sandbox stopped.
const MAX_TRACED: usize = 20;
/// After this many runs, a group of tests that does harm is removed as a whole. Each run starts a process.
const MAX_SPLITS: usize = 24;

#[derive(Debug, Clone)]
pub struct JudgeOptions {
    pub has_mutants: bool,
    /// How often each test is run again, on its own and in another order.
    pub reruns: usize,
    /// The folder that keeps the mutants' verdicts from one run to the next.
    pub results: Option<PathBuf>,
    /// Whether to reuse none of them.
    pub is_fresh: bool,
    /// Whether to look for the mutant on which a failing test passes.
    pub locates_failures: bool,
}

pub struct CodeJudge<'a> {
    targets: &'a [Unit],
    /// `None` for `debt`, which only measures.
    goal: Option<Goal>,
    judge_options: JudgeOptions,
    suspects: Suspects<'a>,
    /// Whether people's tests have been run.
    has_input: bool,
    set_aside: Vec<TestNote>,
    /// Those of them that the sandbox stopped.
    blocked: Vec<TestName>,
    /// What people's tests do while they pass.
    known_effects: Vec<SideEffect>,
    /// People's tests of the targets, until their use of the home folder is needed and known.
    unwatched: Vec<TestRun>,
    flaws: Vec<TestNote>,
    /// People's tests that fail on their own, and so would seem to kill every mutant.
    unfit: HashSet<TestName>,
    /// What each test covered in every order. A class's set-up runs with whichever test is first, so it does not count
    /// for that test.
    steady: HashMap<Revision, BTreeSet<CoverageItem>>,
    trials: Trials,
}

fn block(test: &mut TestRun, effect: &SideEffect) {
    test.failure = Some(Failure::new(FailureKind::Blocked, effect.reason()));
}

fn flaky_tests() -> Error {
    Error::unavailable(format!("Other tests fail in each of {MAX_RED_ROUNDS} runs, so none can be trusted"))
        .hint("Make the project's tests pass, or choose steady ones with --tests.")
}

impl<'a> CodeJudge<'a> {
    pub fn new(
        module: &dyn Module,
        targets: &'a [Unit],
        goal: Option<Goal>,
        judge_options: JudgeOptions,
        requirements: &[String],
        secrets: &Secrets,
    ) -> Self {
        let is_of_a_target = |class: &str| targets.iter().any(|unit| class.contains(&unit.name));
        let files = module.tests().iter().map(|(_, file)| file).filter(|file| is_of_a_target(&file.name));
        let support: Vec<_> = module.tests().iter().map(|(_, file)| file).chain(module.test_support()).collect();
        let flaws = files.flat_map(|file| lint::flaws(file, &support)).collect();
        let (set_aside, blocked, known_effects, unwatched, unfit, steady, trials) = Default::default();
        let suspects = Suspects::new(module, targets, requirements, secrets);
        Self {
            targets,
            goal,
            judge_options,
            suspects,
            has_input: false,
            set_aside,
            blocked,
            known_effects,
            unwatched,
            flaws,
            unfit,
            steady,
            trials,
        }
    }

    /// Sets aside people's failing tests, until the rest pass.
    async fn run_existing(&mut self, build: &dyn Build) -> Result<Run> {
        let (mut failing, mut denials) = (Vec::<TestRun>::new(), Vec::new());
        for _ in 0..MAX_RED_ROUNDS {
            let except: Vec<TestName> = failing.iter().map(|test| test.name.clone()).collect();
            let run = build.run(Order::Usual { except: &except }).await?;
            if run.tests.iter().any(|test| test.failure.is_some()) {
                failing.extend(run.tests.into_iter().filter(|test| test.failure.is_some()));
                denials.extend(run.side_effects.into_iter().filter(SideEffect::is_denial));
                continue;
            }
            self.known_effects.clone_from(&run.side_effects);
            self.unwatched = run.tests.iter().filter(|test| !test.reached.is_empty()).cloned().collect();
            denials.retain(|denial| !denial.is_among(&self.known_effects));
            for (number, mut test) in failing.into_iter().enumerate() {
                let denial = match denials.first() {
                    Some(_) if number < MAX_TRACED && !test.name.method.is_empty() => {
                        let alone = build.run(Order::Apart(&[&test])).await?.side_effects;
                        alone.into_iter().find(|it| it.is_denial() && !it.is_among(&self.known_effects))
                    }
                    first => first.cloned(),
                };
                if let Some(denial) = denial {
                    block(&mut test, &denial);
                    self.blocked.push(test.name.clone());
                }
                if !self.suspects.note_existing(&test, build) {
                    self.set_aside.extend(test.failure.map(|it| TestNote { test: test.name, reason: it.message }));
                }
            }
            run.tests.iter().for_each(|test| _ = self.suspects.note_existing(test, build));
            return Ok(run);
        }
        Err(flaky_tests())
    }

    /// Leaves out the new tests that show a suspected bug. Any other failure ends the attempt.
    async fn run_with_new(&mut self, build: &dyn Build) -> Result<Step<Run>> {
        for _ in 0..MAX_RED_ROUNDS {
            let set_aside = self.set_aside.iter().map(|note| note.test.clone());
            let except: Vec<TestName> = set_aside.chain(self.suspects.failing(build)).collect();
            let run = build.run(Order::Usual { except: &except }).await?;
            if run.tests.iter().all(|test| test.failure.is_none()) {
                return Ok(Ok(run));
            }
            let has_denial = run.side_effects.iter().any(|it| it.is_denial() && !it.is_among(&self.known_effects));
            let mut failures = Vec::new();
            for mut test in run.tests.into_iter().filter(|test| test.failure.is_some()) {
                let is_suspect = self.suspects.has_source(&test, build);
                if is_suspect || has_denial && test.revision.is_some() {
                    let alone = build.run(Order::Watched(&[&test])).await?;
                    let fails_again = alone.tests.iter().any(TestRun::has_wrong_result);
                    if let Some(effect) = self.new_effect(build, &alone).await? {
                        block(&mut test, &effect);
                    } else if is_suspect && fails_again {
                        self.suspects.take_new(&test, build);
                        continue;
                    }
                }
                failures.extend(test.test_failure());
            }
            if !failures.is_empty() {
                return Ok(Err(Feedback::TestFailures(failures)));
            }
        }
        Err(flaky_tests())
    }

    /// The first thing that new tests did in a run, and that neither people's tests nor the test framework do.
    async fn new_effect(&mut self, build: &dyn Build, run: &Run) -> Result<Option<SideEffect>> {
        let first = |known: &[SideEffect]| run.side_effects.iter().find(|it| !it.is_among(known)).cloned();
        let is_in_home = |it: &SideEffect| matches!(it, SideEffect::HomeRead(_) | SideEffect::HomeWrite(_));
        if first(&self.known_effects).is_some_and(|it| is_in_home(&it)) {
            // A library may keep a cache in the home, whichever test loads it.
            let existing = std::mem::take(&mut self.unwatched);
            if !existing.is_empty() {
                let effects = build.run(Order::Watched(&Vec::from_iter(&existing))).await?.side_effects;
                self.known_effects.extend(effects.into_iter().filter(is_in_home));
            }
            let at_start = build.run(Order::Watched(&[])).await?.side_effects;
            self.known_effects.extend(at_start.into_iter().filter(|it| matches!(it, SideEffect::HomeRead(_))));
        }
        Ok(first(&self.known_effects))
    }

    /// Finds the new tests that would do harm once committed, by running ever smaller groups of them.
    async fn harmful(&mut self, build: &dyn Build, tests: &[&TestRun]) -> Result<Vec<TestFailure>> {
        let (mut failures, mut groups, mut runs) = (Vec::new(), VecDeque::from([tests]), 0);
        while let Some(group) = groups.pop_front() {
            runs += 1;
            let run = build.run(Order::Watched(group)).await?;
            match (self.new_effect(build, &run).await?, group) {
                (None, _) => {}
                (Some(effect), _) if group.len() == 1 || runs > MAX_SPLITS => {
                    failures.extend(group.iter().map(|test| TestFailure {
                        test: test.name.clone(),
                        message: effect.reason(),
                        location: None,
                    }))
                }
                _ => groups.extend(group.chunks(group.len().div_ceil(2))),
            }
        }
        Ok(failures)
    }

    /// Returns the failures of new tests.
    async fn run_apart(&mut self, build: &dyn Build, run: &Run) -> Result<Vec<TestFailure>> {
        let is_due = |test: &&TestRun| {
            (test.revision.is_some() || self.judge_options.has_mutants && !test.reached.is_empty())
                && !self.steady.contains_key(&revision(test))
        };
        let mut due: Vec<&TestRun> = run.tests.iter().filter(is_due).collect();
        let mut failures: Vec<TestFailure> = Vec::new();
        let mut reached: HashMap<&str, BTreeSet<CoverageItem>> =
            due.iter().map(|it| (&*it.id, it.reached.iter().cloned().collect())).collect();
        for round in 0..self.judge_options.reruns {
            due.reverse();
            let third = due.len() / 3;
            due.rotate_left(if round == 0 { 0 } else { third });
            let new: Vec<&TestRun> = due.iter().copied().filter(|test| test.revision.is_some()).collect();
            let order = if new.is_empty() { Order::Apart(&due) } else { Order::Watched(&due) };
            let again = if due.is_empty() { Run::default() } else { build.run(order).await? };
            if let Some(effect) = if new.is_empty() { None } else { self.new_effect(build, &again).await? } {
                let found = self.harmful(build, &new).await?;
                // The tests may cause the side effect only when they run together.
                let blame =
                    |test: &&TestRun| TestFailure { test: test.name.clone(), message: effect.reason(), location: None };
                return Ok(if found.is_empty() { new.iter().map(blame).collect() } else { found });
            }
            for test in &again.tests {
                let again: HashSet<&CoverageItem> = test.reached.iter().collect();
                reached
                    .get_mut(&*test.id)
                    .into_iter()
                    .for_each(|coverage_items| coverage_items.retain(|coverage_item| again.contains(coverage_item)));
            }
            for failure in again.tests.iter().filter_map(TestRun::test_failure) {
                let is_it = |test: &&TestRun| {
                    test.name == failure.test || failure.test.method.is_empty() && test.name.class == failure.test.class
                };
                let message = format!("It fails when it is run again, on its own: {}", failure.message);
                for test in due.extract_if(.., |test| is_it(test)) {
                    if test.revision.is_some() {
                        failures.push(TestFailure {
                            test: test.name.clone(),
                            message: message.clone(),
                            location: None,
                        });
                    } else if self.unfit.insert(test.name.clone()) {
                        self.flaws.push(TestNote {
                            test: test.name.clone(),
                            reason: format!("It is given no mutants. {message}"),
                        });
                    }
                }
            }
        }
        self.steady.extend(due.into_iter().map(|test| (revision(test), reached.remove(&*test.id).unwrap_or_default())));
        Ok(failures)
    }

    /// If an earlier run tried mutants on a test, that test has already passed on its own.
    fn take_over_results(&mut self, build: &dyn Build, run: &Run) {
        let JudgeOptions { has_mutants: true, results: Some(folder), is_fresh: false, .. } = &self.judge_options else {
            return;
        };
        let unchanged = self.trials.load(folder, build, &run.tests, &run.files);
        self.steady.extend(unchanged.into_iter().map(|test| (revision(test), test.reached.iter().cloned().collect())));
    }

    async fn try_mutants(&mut self, build: &dyn Build, run: &Run) -> Result<()> {
        let is_fit = |test: &&TestRun| !test.reached.is_empty() && !self.unfit.contains(&test.name);
        let mut fit: Vec<&TestRun> = run.tests.iter().filter(is_fit).collect();
        // In the order of their files, because of two new tests that do the same, the earlier one stays.
        fit.sort_by_cached_key(|test| (test.name.class.clone(), build.position(&test.name)));
        let fit = in_order_of_need(fit);
        // To find the new tests that expect a suspected bug, all the mutants that each test kills must be known.
        let every_killer = !self.suspects.is_empty() && fit.iter().any(|test| test.revision.is_some());
        if let Some(due) = self.trials.due(&fit, &run.files, every_killer) {
            let trial = Trial { tests: &due.tests, every_killer, settled: &due.settled, known: &self.known_effects };
            self.trials.add(&due, &run.files, build.mutate(trial).await?, every_killer);
        }
        self.judge_options.results.as_ref().map_or(Ok(()), |folder| self.trials.save(folder, build, &fit))
    }

    fn coverage_items(&self, run: &Run, files: &[MeasuredFile]) -> BTreeMap<TestName, BTreeSet<CoverageItem>> {
        let mut kills: HashMap<&TestName, Vec<CoverageItem>> = HashMap::new();
        for (file, mutant) in files.iter().flat_map(|file| file.mutants.iter().map(move |it| (&file.file, it))) {
            let kill = CoverageItem { file: file.clone(), name: mutant.id.clone() };
            mutant.killed_by.iter().for_each(|test| kills.entry(test).or_default().push(kill.clone()));
        }
        let reached = |test: &TestRun| match self.steady.get(&revision(test)).filter(|_| test.revision.is_some()) {
            Some(steady) => steady.iter().cloned().collect(),
            None => test.reached.clone(),
        };
        let all = |test: &TestRun| {
            reached(test)
                .into_iter()
                .chain(kills.get(&test.name).into_iter().flatten().cloned())
                .collect::<BTreeSet<_>>()
        };
        let (new, people): (Vec<&TestRun>, _) = run.tests.iter().partition(|test| test.revision.is_some());
        let input: BTreeSet<CoverageItem> = people.into_iter().flat_map(all).collect();
        new.into_iter().map(|test| (test.name.clone(), &all(test) - &input)).collect()
    }
}

#[async_trait]
impl<'a> Judge<Box<dyn Build + 'a>> for CodeJudge<'a> {
    type Score = Measurement;
    type CleanRun = (Box<dyn Build + 'a>, Run);

    async fn run_clean(&mut self, build: Box<dyn Build + 'a>) -> Result<Step<(Self::CleanRun, TestCounts)>> {
        let run =
            if self.has_input { self.run_with_new(&*build).await? } else { Ok(self.run_existing(&*build).await?) };
        let run = match run {
            Ok(run) => run,
            Err(feedback) => return Ok(Err(feedback)),
        };
        if !std::mem::replace(&mut self.has_input, true) {
            self.take_over_results(&*build, &run);
        }
        let failures = self.run_apart(&*build, &run).await?;
        let counts = TestCounts { total: run.tests.len(), set_aside: self.set_aside.len(), brittle: 0 };
        Ok(if failures.is_empty() { Ok(((build, run), counts)) } else { Err(Feedback::TestFailures(failures)) })
    }

    async fn judge(&mut self, (build, run): Self::CleanRun) -> Result<AttemptResult<Measurement>> {
        if self.judge_options.has_mutants {
            self.try_mutants(&*build, &run).await?;
        }
        let with_mutants =
            |file: &MeasuredFile| MeasuredFile { mutants: self.trials.mutants(&file.file, &run.tests), ..file.clone() };
        let files: Vec<MeasuredFile> = run.files.iter().map(with_mutants).collect();
        let mut measurement = Measurement {
            coverage_items: self.coverage_items(&run, &files),
            files,
            has_mutants: self.judge_options.has_mutants,
            tests: run.tests.len(),
            set_aside: self.set_aside.clone(),
            blocked: self.blocked.clone(),
            flaws: self.flaws.clone(),
            ..Measurement::default()
        };
        self.suspects.judge(&*build, &run, &mut measurement, self.judge_options.locates_failures).await?;
        measurement.shortfalls = self.goal.map(|goal| goal.shortfalls(&measurement, self.targets)).unwrap_or_default();
        Ok(AttemptResult::Scored(Box::new(measurement)))
    }
}

/// A module as the loop's toolchain.
pub struct Compiler<'a> {
    pub module: &'a dyn Module,
    pub targets: &'a [Unit],
}

#[async_trait]
impl<'a> Toolchain for Compiler<'a> {
    type Build = Box<dyn Build + 'a>;

    async fn compile(&mut self, _: u32, suite: &Suite) -> Result<Step<Self::Build>> {
        self.module.compile(suite, self.targets).await
    }
}
