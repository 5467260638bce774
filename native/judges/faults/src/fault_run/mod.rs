//! The judging of one suite: its controls, its harmless changes and its faults.

mod behaviours;
mod summary;

use crate::HeldOut;
use crate::execution::FirstControl;
use crate::plan::Planned;
use antigen_base::glob_matches;
use std::collections::HashSet;
use std::sync::Arc;

use antigen_base::{Error, Result};
use antigen_events::{ReferenceCheck, TestName, TestNote};
use antigen_report::Judged;
use antigen_runner::{Mode, Runner};

use crate::behaviour::BehaviourPlan;
use crate::body::Harmless;
use crate::execution::{
    FieldFaults, Injection, OUT_OF_TIME, ResultCache, TestCase, TestResult, Worker, Workers, find_brittleness,
};
use crate::live_run::{CleanRun, run_live};
use crate::plan::{Plan, Scope};
use crate::traffic::Recording;
use crate::{JudgeSettings, ReferenceSample, verdict};
use behaviours::Behaviours;

/// A test that failed its second live run may be flaky, or may just need fresh state. This many controls tell which.
const CONTROLS_ON_SUSPICION: usize = 10;
const NO_FIT_TEST: &str = "no test that received the reply is fit to judge";

pub struct FaultRun {
    pub runner: Arc<dyn Runner>,
    pub recording: Arc<Recording>,
    second: Recording,
    /// By exchange, whether a test itself gets the reply.
    received: Vec<bool>,
    test_cases: Vec<TestCase>,
    plan: Plan,
    result_cache: ResultCache,
    behaviours: Behaviours,
    /// By fault. For each fault that is done, the reason to report if no test gave a result.
    skip_reasons: Vec<Option<&'static str>>,
    test_results: Vec<Vec<TestResult>>,
    brittle: Vec<TestNote>,
    strict: Vec<TestNote>,
    able_to_fail: Vec<TestName>,
    reference: Option<ReferenceCheck>,
}

/// The work that comes before any plan.
enum Setup<Live, Alone> {
    Live(Live),
    Alone(Alone),
}

impl FaultRun {
    /// Makes the second live run and the first controls, side by side, and then the plan.
    pub async fn open<'a>(workers: &'a Workers<'a>, clean_run: CleanRun, settings: &JudgeSettings) -> Result<Self> {
        let (CleanRun { runner, recording, mut second }, scope) = (clean_run, Scope::of(&settings.config));
        if settings.recording.is_some() {
            recording.note_data(&settings.secrets);
        }
        let may_go_live = settings.config.validation.live_fallback && settings.recording.is_none();
        let reaches_outside = settings.config.sandbox_policy().reaches_outside();
        let first_control = FirstControl::new(&recording, workers.first(), may_go_live, reaches_outside);
        let tests = recording.passed_tests().filter(|&test| !scope.leaves_out(&recording.nodes[test].test.name));
        let mut tests: Vec<usize> = tests.collect();
        // In the usual order, a test would find the state that earlier tests left, and would seem not to depend on
        // them.
        if runner.capabilities().keeps_variables {
            tests.reverse();
        }
        let jobs = second
            .is_none()
            .then_some(Setup::Live(()))
            .into_iter()
            .chain(tests.into_iter().map(Setup::Alone))
            .collect();
        let opened = workers.share(jobs, async |worker, job| {
            Ok(match job {
                Setup::Live(()) => Setup::Live(run_live(worker, settings, false).await?.0),
                Setup::Alone(_) if worker.time_left().is_zero() => Setup::Alone(None),
                Setup::Alone(test) => Setup::Alone(Some(first_control.run(worker, test).await?)),
            })
        });
        let mut test_cases = Vec::new();
        for result in opened.await? {
            match result {
                Setup::Live(recording) => second = Some(recording),
                Setup::Alone(test_case) => test_cases.extend(test_case),
            }
        }
        test_cases.sort_by_key(|test_case| test_case.node);
        if settings.tests.is_empty() && test_cases.len() == recording.passed_tests().count() {
            test_cases.extend(first_control.run_for_the_rest(workers.first(), &test_cases).await?);
        }
        runner.end_live_worker().await;
        tracing::debug!("the second live run and {} controls are done", test_cases.len());

        // A server in the tests' own JVM makes calls while it serves one, and their replies reach no test.
        let asked: HashSet<usize> = test_cases.iter().flat_map(TestCase::exchanges).collect();
        let is_received = |exchange: usize| !recording.exchanges[exchange].overlaps || asked.contains(&exchange);
        let received = (0..recording.exchanges.len()).map(is_received).collect();
        let second = second.unwrap_or_default();
        let plan = Plan::new(&recording, &second, settings.spec.as_deref(), &scope, &is_received);
        let behaviours =
            Behaviours::new(BehaviourPlan::new([&recording, &second], &plan.catalog, &test_cases, settings));
        let result_cache = Some(&*settings.result_cache).filter(|_| !settings.is_fresh);
        let result_cache = ResultCache::open(result_cache, &*runner, &recording, &plan, &test_cases);
        tracing::debug!("{} faults are planned", plan.faults.len());
        let (skip_reasons, test_results) = (vec![None; plan.faults.len()], vec![Vec::new(); plan.faults.len()]);
        let (brittle, strict, able_to_fail, reference) = Default::default();
        Ok(Self {
            runner,
            recording,
            second,
            received,
            test_cases,
            plan,
            result_cache,
            behaviours,
            skip_reasons,
            test_results,
            brittle,
            strict,
            able_to_fail,
            reference,
        })
    }

    /// A command that is judged as one test runs whole for each fault, which may take hours.
    pub fn announce_time(&self, workers: usize, settings: &JudgeSettings) {
        let is_run =
            |planned: &&Planned| planned.excuse.is_none() && (planned.is_gated || settings.held_out != HeldOut::Never);
        let faults = self.plan.faults.iter().filter(is_run).count() / settings.shard.map_or(1, |shard| shard.count);
        if self.runner.capabilities().is_opaque && faults > 0 {
            let seconds = (self.recording.nodes[0].elapsed.as_secs_f64() * faults as f64 / workers as f64).ceil();
            let time =
                if seconds < 120.0 { format!("{seconds} s") } else { format!("{} min", (seconds / 60.0).ceil()) };
            settings.events.notice(format!(
                "Antigen has no hook for this command's tests, so it runs the whole command for each of {faults} faults. \
                 That takes about {time}."
            ));
        }
    }

    /// Finds the tests that fail on something harmless.
    pub async fn examine<'a>(&mut self, workers: &'a Workers<'a>, settings: &JudgeSettings) -> Result<()> {
        let jobs = self.test_cases.iter().enumerate().collect();
        let notes = workers
            .share(jobs, |worker, (location, test_case)| self.examine_one(worker, location, test_case, settings))
            .await?;
        for (note, is_strict) in notes.into_iter().flatten() {
            if is_strict { &mut self.strict } else { &mut self.brittle }.push(note);
        }
        tracing::debug!("the harmless changes are done");
        Ok(())
    }

    /// The note on a test, and whether it is merely strict.
    async fn examine_one(
        &self,
        worker: Worker<'_>,
        index: usize,
        test_case: &TestCase,
        settings: &JudgeSettings,
    ) -> Result<Option<(TestNote, bool)>> {
        let note = |reason: String| TestNote { test: test_case.name.clone(), reason: settings.present_reason(&reason) };
        if let Some(problem) = self.second.problem_of(test_case.id()).filter(|_| !worker.time_left().is_zero()) {
            for _ in 0..CONTROLS_ON_SUSPICION {
                if test_case.unfit().is_none() {
                    test_case.control(worker).await?;
                }
            }
            return Ok(Some((note(format!("It fails when the suite is run a second time: {problem}")), false)));
        }
        if test_case.exchanges().is_empty()
            || test_case.is_whole_command()
            || settings.shard.is_some_and(|shard| !shard.takes(index))
        {
            return Ok(None);
        }
        let found = find_brittleness(worker, test_case, &self.plan.catalog).await?;
        let is_users = settings.users_classes.iter().any(|glob| glob_matches(glob, &test_case.name.class));
        Ok(found.first().map(|(change, message)| {
            let is_strict = is_users && *change == Harmless::NewField;
            // A strict test needs no repair, so one line is enough.
            let message = if is_strict { message.lines().next().unwrap_or_default() } else { message };
            (note(format!("It fails when {}: {message}", change.description())), is_strict)
        }))
    }

    /// Injects this run's share of the faults that count for the goal, or of those that do not.
    pub async fn inject<'a>(
        &mut self,
        workers: &'a Workers<'a>,
        is_gated: bool,
        settings: &JudgeSettings,
    ) -> Result<()> {
        let faults = &self.plan.faults;
        let all: Vec<usize> = (0..faults.len()).filter(|&fault| faults[fault].is_gated == is_gated).collect();
        // A field's faults stay together, since they confirm each other.
        let field = |fault: &usize| (&faults[*fault].fault.reply, &faults[*fault].fault.field);
        let fields = all.chunk_by(|one, next| field(one) == field(next)).enumerate();
        let own = fields.filter(|(index, _)| settings.shard.is_none_or(|shard| shard.takes(*index)));
        let own: Vec<usize> = own.flat_map(|(_, faults)| faults.iter().copied()).collect();

        let open = own.iter().copied().filter(|&fault| faults[fault].excuse.is_none()).collect();
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.test_cases, &self.result_cache);
        let injection = Injection { faults: &faults, test_cases: &self.test_cases, secrets: &settings.secrets };
        injection.run(workers, open, &mut self.test_results, &settings.events).await?;
        let reason = if workers.first().time_left().is_zero() { OUT_OF_TIME } else { NO_FIT_TEST };
        own.into_iter().for_each(|fault| self.skip_reasons[fault] = Some(reason));
        Ok(())
    }

    /// Finds the tests that can fail at all. No verdict depends on it.
    pub async fn probe<'a>(&mut self, workers: &'a Workers<'a>, settings: &JudgeSettings) -> Result<()> {
        if !settings.probes_each_test {
            return Ok(());
        }
        let results = self.test_results.iter().chain(&self.behaviours.test_results).flatten();
        let catchers: HashSet<usize> = results.filter(|it| it.is_catch()).map(|it| it.test_case).collect();
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.test_cases, &self.result_cache);
        let injection = Injection { faults: &faults, test_cases: &self.test_cases, secrets: &settings.secrets };
        let probe = async |worker, test_case: usize| {
            let is_able = catchers.contains(&test_case)
                || match faults.plainest_for(&self.test_cases[test_case]) {
                    Some(plainest) => injection.can_fail(worker, test_case, plainest).await?,
                    None => true,
                };
            Ok(is_able.then(|| self.test_cases[test_case].name.clone()))
        };
        self.able_to_fail =
            workers.share((0..self.test_cases.len()).collect(), probe).await?.into_iter().flatten().collect();
        Ok(())
    }

    /// Reaches a sample of the verdicts again, with a new worker for each run.
    pub async fn check_against_reference<'a>(
        &mut self,
        workers: &'a Workers<'a>,
        sample: ReferenceSample,
        settings: &JudgeSettings,
    ) -> Result<()> {
        let mut faults: Vec<usize> =
            (0..self.plan.faults.len()).filter(|&it| !self.test_results[it].is_empty()).collect();
        fastrand::Rng::with_seed(sample.seed).shuffle(&mut faults);
        faults.truncate(sample.size);
        settings.events.notice(format!("Reaching {} verdicts again, with a new worker for each run...", faults.len()));
        let compare = async |worker, fault: usize| {
            let slow = self.judge_alone(worker, fault, Mode::Reference, settings).await?.0;
            let fast = self.judged(fault, &self.test_results[fault], settings).verdict;
            Ok((fast != slow.verdict)
                .then(|| format!("{}: {}, and {} in the reference run", slow.id, fast.name(), slow.verdict.name())))
        };
        let sampled = faults.len();
        let disagreements = workers.share(faults, compare).await?.into_iter().flatten().collect();
        self.reference = Some(ReferenceCheck { sampled, disagreements });
        Ok(())
    }

    /// Any run may set a test aside, even a probe or a reference run. The faults that it caught are then run against
    /// the other tests.
    pub async fn retry_void_catches<'a>(&mut self, workers: &'a Workers<'a>, settings: &JudgeSettings) -> Result<()> {
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.test_cases, &self.result_cache);
        let injection = Injection { faults: &faults, test_cases: &self.test_cases, secrets: &settings.secrets };
        let reopened = injection.drop_void(&mut self.test_results);
        injection.run(workers, reopened, &mut self.test_results, &settings.events).await
    }

    pub async fn replay<'a>(
        &self,
        workers: &'a Workers<'a>,
        name: &str,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let ids =
            self.plan.faults.iter().map(|it| it.fault.id()).chain(self.behaviours.plan.faults.iter().map(|it| it.id()));
        let names: Vec<String> = ids.map(|id| settings.secrets.mask_own_text(&id)).collect();
        let fault =
            names.iter().position(|known| known.split_whitespace().eq(name.split_whitespace())).ok_or_else(|| {
                let nearest = names.iter().min_by_key(|known| strsim::levenshtein(known, name));
                let hint = nearest
                    .map_or("The tests received no reply that a fault could be injected into.".to_owned(), |it| {
                        format!("Did you mean '{it}'?")
                    });
                Error::bad_input(format!("The tests' replies offer no fault '{name}'")).hint(hint)
            })?;
        match fault.checked_sub(self.plan.faults.len()) {
            Some(behaviour) => self.show_behaviour(workers.first(), behaviour, settings).await,
            None => self.judge_alone(workers.first(), fault, Mode::Shown, settings).await,
        }
    }

    async fn judge_alone(
        &self,
        worker: Worker<'_>,
        fault: usize,
        mode: Mode,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.test_cases, &self.result_cache);
        let injection = Injection { faults: &faults, test_cases: &self.test_cases, secrets: &settings.secrets };
        let (results, outputs): (Vec<_>, _) = injection.run_alone(worker, fault, mode).await?.into_iter().unzip();
        Ok((self.judged(fault, &results, settings), outputs))
    }

    fn judged(&self, fault: usize, results: &[TestResult], settings: &JudgeSettings) -> Judged {
        let offered_by = &self.plan.faults[fault].offered_by;
        let receives =
            |test_case: &TestCase| test_case.exchanges().iter().any(|it| offered_by.binary_search(it).is_ok());
        let denied = self.test_cases.iter().find_map(|it| {
            let reason = it.fatal_denial().filter(|_| results.is_empty() && receives(it))?;
            Some(format!("{}: {}", it.name, settings.present_reason(reason)))
        });
        let skip_reasons = denied.as_deref().or(self.skip_reasons[fault]).unwrap_or(NO_FIT_TEST);
        verdict::judge(
            &self.plan.faults[fault],
            results,
            &self.test_cases,
            skip_reasons,
            &*self.runner,
            &settings.secrets,
        )
    }
}
