//! The loop's judge: the live runs, and then a fault run on what they recorded.

use std::path::Path;
use std::sync::Arc;

use antigen_base::Result;
use antigen_engine::{AttemptResult, Judge};
use antigen_events::{Feedback, Judgement, Step, TestCounts, TestFailure, TestName, TestRun, Unreached};
use antigen_report::{Judged, Report};
use antigen_runner::{Runner, TestResult};
use async_trait::async_trait;

use crate::execution::{WorkerProxies, Workers};
use crate::fault_run::FaultRun;
use crate::live_run::{CleanRun, run_live};
use crate::traffic::{Gateway, Recording, Stored};
use crate::{HeldOut, JudgeSettings, check, test_runs};

/// A worker takes seconds to warm up, so a small recording gets few workers.
const RECORDED_BYTES_PER_WORKER: usize = 1000;
const EXCHANGES_PER_WORKER: usize = 4;

pub struct FaultJudge {
    settings: JudgeSettings,
    proxies: WorkerProxies,
    /// The operations that an author found not safe to call.
    left_out: Vec<Unreached>,
    /// What an author's tests did in the last clean run.
    runs: Vec<TestRun>,
    failures: Vec<TestFailure>,
    /// The clean run of the installed suite, with that suite's digest.
    checked: Option<(String, Recording)>,
    /// Each with its judgement's report. They are kept until the best is known.
    fault_runs: Vec<(std::path::PathBuf, FaultRun)>,
}

impl FaultJudge {
    pub fn new(settings: JudgeSettings) -> Result<Self> {
        let gateway = Gateway::new(settings.target.clone(), settings.spec.clone(), settings.secrets.clone())?;
        Ok(Self {
            settings,
            proxies: WorkerProxies::new(gateway),
            left_out: Vec::new(),
            runs: Vec::new(),
            failures: Vec::new(),
            checked: None,
            fault_runs: Vec::new(),
        })
    }

    /// The certificate, in PEM, that tests must trust for their HTTPS to be seen.
    pub fn authority(&self) -> String {
        self.proxies.gateway().authority.pem()
    }

    /// Runs a suite that is already installed, to see which of its tests still pass.
    pub async fn check(&mut self, runner: &dyn Runner) -> Result<Step<Vec<TestRun>>> {
        self.proxies.open(1).await?;
        let checked = check::run(self.live_workers(runner).first(), &self.settings).await?;
        Ok(checked.map(|check::Checked { runs, clean }| {
            self.checked = clean.map(|recording| (runner.digest(), recording));
            runs
        }))
    }

    /// Notes in a report where the spec describes the operations of its findings and regressions.
    pub fn locate(&self, report: &mut Report) {
        self.settings.locate(report);
    }

    /// Saves both live runs, for shards to judge from.
    pub async fn record(&mut self, CleanRun { runner, recording, second }: CleanRun, file: &Path) -> Result<()> {
        let second = match second {
            Some(second) => second,
            None => run_live(self.live_workers(&*runner).first(), &self.settings, false).await?.0,
        };
        Stored::write(file, runner.digest(), [&recording, &second], &self.settings.secrets)
    }

    /// Injects one fault, by its name. Returns its verdict, and what each test that was run with it printed.
    pub async fn replay(&mut self, clean_run: CleanRun, fault: &str) -> Result<(Judged, Vec<String>)> {
        let runner = Arc::clone(&clean_run.runner);
        let workers = Workers::new(&*runner, &self.proxies, 1, self.settings.config.timeouts.metatest);
        let replayed =
            FaultRun::open(&workers, clean_run, &self.settings).await?.replay(&workers, fault, &self.settings).await;
        runner.finish().await;
        replayed
    }

    /// The tests that failed in both live runs.
    pub fn failures(&self) -> &[TestFailure] {
        &self.failures
    }

    /// These get twice the time limit, so that the limit of a single run is reached first.
    fn live_workers<'a>(&'a self, runner: &'a dyn Runner) -> Workers<'a> {
        Workers::new(runner, &self.proxies, 1, self.settings.config.timeouts.test * 2)
    }

    /// A user's test that fails once and then passes is flaky. The other tests are still judged.
    async fn run_until_clean(&mut self, runner: &dyn Runner) -> Result<Step<(Recording, Option<Recording>)>> {
        let (mut first, mut feedback) = run_live(self.live_workers(runner).first(), &self.settings, true).await?;
        if feedback.is_some() && may_be_upset_by_probes(&first, &self.settings) {
            let again = run_live(self.live_workers(runner).first(), &self.settings, false).await?;
            let failing = |feedback: &Option<Feedback>| match feedback {
                Some(Feedback::TestFailures(failures)) => Vec::from_iter(failures.iter().map(|it| it.test.clone())),
                _ => Vec::new(),
            };
            // The probes were not to blame if the same tests fail without them.
            if !self.settings.sets_failures_aside || failing(&again.1) != failing(&feedback) {
                (first, feedback) = again;
            }
        }
        if self.settings.target.is_fenced {
            self.runs = test_runs::of(&first, &self.settings).into_iter().map(|(_, run)| run).collect();
        }
        match feedback {
            None => Ok(Ok((first, None))),
            Some(Feedback::TestFailures(failures))
                if !self.settings.target.is_fenced && has_own_failures(&first, &failures) =>
            {
                let (second, _) = run_live(self.live_workers(runner).first(), &self.settings, false).await?;
                let has_passed = |name: &TestName| {
                    let mut same = second.nodes.iter().filter(|node| node.test.name == *name).peekable();
                    same.peek().is_some() && same.all(|node| node.result == Some(TestResult::Passed))
                };
                let lasting: Vec<_> = failures.into_iter().filter(|failure| !has_passed(&failure.test)).collect();
                let goes_on = lasting.is_empty() || self.settings.sets_failures_aside;
                self.failures.clone_from(&lasting);
                Ok(if goes_on { Ok((first, Some(second))) } else { Err(Feedback::TestFailures(lasting)) })
            }
            Some(feedback) => Ok(Err(feedback)),
        }
    }
}

/// A server may count its reads. An author's tests share no data, so only a test's own probes can change its result.
fn may_be_upset_by_probes(recording: &Recording, settings: &JudgeSettings) -> bool {
    let mut probed = recording.exchanges.iter().filter(|exchange| !exchange.probes.is_empty());
    probed.any(|it| !settings.target.is_fenced || recording.nodes[it.owner].result != Some(TestResult::Passed))
}

/// Whether the tests really failed. Antigen may also have refused a call of a test that then passed.
fn has_own_failures(recording: &Recording, failures: &[TestFailure]) -> bool {
    let has_failed = |name: &TestName| {
        recording.nodes.iter().any(|it| it.test.name == *name && matches!(it.result, Some(TestResult::Failed(_))))
    };
    failures.iter().all(|failure| has_failed(&failure.test))
}

fn worker_count(runner: &dyn Runner, recording: &Recording) -> usize {
    let bytes: usize = recording.exchanges.iter().map(|exchange| exchange.reply.body.len()).sum();
    let useful = recording.exchanges.len().div_ceil(EXCHANGES_PER_WORKER).max(bytes / RECORDED_BYTES_PER_WORKER);
    // Each replay really uses what else the tests connect to, such as a database.
    if recording.has_side_effects() { 1 } else { runner.workers().min(useful).max(1) }
}

#[async_trait]
impl Judge<Arc<dyn Runner>> for FaultJudge {
    type Score = Judgement;
    type CleanRun = CleanRun;

    fn leave_out(&mut self, operations: Vec<Unreached>) {
        self.left_out.retain(|known| operations.iter().all(|new| new.operation != known.operation));
        self.left_out.extend(operations);
    }

    async fn run_clean(&mut self, runner: Arc<dyn Runner>) -> Result<Step<(CleanRun, TestCounts)>> {
        self.proxies.open(1).await?;
        let runs = match &self.settings.recording {
            Some(file) => match Stored::read(file)? {
                stored if stored.tests == runner.digest() => Ok((stored.first, Some(stored.second))),
                _ => return Err(Stored::of_other_tests(file)),
            },
            None => self.run_until_clean(&*runner).await?,
        };
        if let Ok((recording, _)) = &runs {
            runner.prepare_for(&recording.nodes.iter().map(|node| &node.test).collect::<Vec<_>>());
        }
        Ok(runs.and_then(|(recording, second)| match recording.passed_tests().count() {
            0 if second.is_none() => Err(Feedback::Stalled(match recording.obstacles().next() {
                Some(obstacle) => format!("No test can be judged. {obstacle}"),
                None => "No test ran: none was found, or all were skipped.".to_owned(),
            })),
            total => Ok((
                CleanRun { runner, recording: Arc::new(recording), second },
                TestCounts { total, ..TestCounts::default() },
            )),
        }))
    }

    fn take_runs(&mut self) -> Vec<TestRun> {
        std::mem::take(&mut self.runs)
    }

    async fn judge(&mut self, mut clean_run: CleanRun) -> Result<AttemptResult<Judgement>> {
        let (runner, count) = (Arc::clone(&clean_run.runner), worker_count(&*clean_run.runner, &clean_run.recording));
        // A suite that was written again as it was has had two live runs by now.
        let checked = self.checked.take().filter(|(digest, _)| *digest == runner.digest());
        clean_run.second = clean_run.second.or(checked.map(|(_, recording)| recording));
        self.proxies.open(count).await?;
        let settings = &self.settings;
        let workers = &Workers::new(&*runner, &self.proxies, count, settings.config.timeouts.metatest);
        let mut fault_run = FaultRun::open(workers, clean_run, settings).await?;
        fault_run.announce_time(count, settings);
        fault_run.examine(workers, settings).await?;
        fault_run.inject(workers, true, settings).await?;
        fault_run.inject_behaviours(workers, settings).await?;
        fault_run.probe(workers, settings).await?;
        if settings.held_out == HeldOut::AtOnce {
            fault_run.inject(workers, false, settings).await?;
        }
        if let Some(sample) = settings.reference {
            fault_run.check_against_reference(workers, sample, settings).await?;
        }
        fault_run.retry_void_catches(workers, settings).await?;
        fault_run.retry_void_behaviours(workers, settings).await?;
        runner.finish().await;
        let judgement = fault_run.conclude(settings, &self.left_out)?;
        if settings.held_out == HeldOut::AtTheEnd {
            self.fault_runs.push((judgement.report.clone(), fault_run));
        }
        Ok(AttemptResult::Scored(Box::new(judgement)))
    }

    async fn conclude(&mut self, judgement: &Judgement) -> Result<Judgement> {
        let Some((_, fault_run)) = self.fault_runs.iter_mut().find(|(report, _)| *report == judgement.report) else {
            return Ok(judgement.clone());
        };
        let (runner, settings) = (Arc::clone(&fault_run.runner), &self.settings);
        let workers = &Workers::new(
            &*runner,
            &self.proxies,
            worker_count(&*runner, &fault_run.recording),
            settings.config.timeouts.metatest,
        );
        fault_run.inject(workers, false, settings).await?;
        fault_run.conclude(settings, &self.left_out)
    }
}
