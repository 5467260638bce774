//! A test as it is run on its own, and its control: a run with no fault, which must pass before the test is judged.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use antigen_base::{Result, lock};
use antigen_events::TestName;
use antigen_runner::{Denial, RunEnd, Selection};
use antigen_runner::{TestNode, WHOLE_COMMAND};

use super::session::InProcess;
use super::{Change, RunState, Session, Worker};
use crate::replay::{ExpectedExchange, Replay, Times};
use crate::traffic::Recording;

/// A run may take this long, and a few times what the live run took.
const BASE_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT_FACTOR: u32 = 3;
/// How often a control is tried when it fails for a reason that is not the test's own.
const CONTROL_TRIES: usize = 3;
/// A test that passes with times this old does not compare them with its clock.
const OLD: Duration = Duration::from_secs(25 * 3600);
/// From this age on, moving a time changes it, even where it is written in whole seconds.
const NOTICEABLE_AGE: Duration = Duration::from_secs(2);

pub struct TestCase {
    pub name: TestName,
    /// Its node in the recording.
    pub node: usize,
    recording: Arc<Recording>,
    /// The test, after those that it needs before it.
    pub ids: Vec<String>,
    script: Mutex<Vec<ExpectedExchange>>,
    pub is_live: bool,
    pub(super) in_process: InProcess,
    pub(super) in_process_while_preparing: InProcess,
    /// Whether it passes only as the first run of a process.
    pub(super) needs_new_worker: bool,
    /// Set where it is a whole command, which is run only for the replies that no single test receives.
    only_exchanges: Option<Vec<usize>>,
    timeout: Duration,
    /// How old the server's times are made to look. `None` leaves them as recorded.
    age_of_times: Option<Duration>,
    unfit: OnceLock<String>,
    /// What the sandbox denied in controls that passed all the same, such as a library's log file.
    tolerated: Mutex<Vec<Denial>>,
    /// What the sandbox denied in a control that failed.
    fatal_denial: OnceLock<String>,
}

impl TestCase {
    /// The last of `tests`, after the others.
    pub(super) fn of(recording: &Arc<Recording>, tests: &[usize]) -> Self {
        let test = tests.last().copied().unwrap_or_default();
        let involved: HashSet<usize> = tests.iter().flat_map(|&index| recording.lineage(index)).collect();
        let exchanges = (0..recording.exchanges.len()).filter(|&it| involved.contains(&recording.exchanges[it].owner));
        // A class's own time is its total minus the time of its children.
        let own_time = |&index: &usize| {
            let children = recording.nodes.iter().filter(|node| node.parent == Some(index));
            recording.nodes[index].elapsed.saturating_sub(children.map(|node| node.elapsed).sum())
        };
        Self {
            name: recording.nodes[test].test.name.clone(),
            node: test,
            recording: Arc::clone(recording),
            ids: tests.iter().map(|&index| recording.nodes[index].test.id.clone()).collect(),
            script: Mutex::new(exchanges.map(|exchange| ExpectedExchange::new(recording, exchange)).collect()),
            is_live: false,
            in_process: InProcess::Recording,
            in_process_while_preparing: InProcess::Recording,
            needs_new_worker: false,
            only_exchanges: None,
            timeout: BASE_TIMEOUT + involved.iter().map(own_time).sum::<Duration>() * TIMEOUT_FACTOR,
            age_of_times: None,
            unfit: OnceLock::new(),
            tolerated: Mutex::default(),
            fatal_denial: OnceLock::new(),
        }
    }

    pub(super) fn whole_command(recording: &Arc<Recording>, exchanges: Vec<usize>) -> Self {
        let script = (0..recording.exchanges.len()).map(|exchange| ExpectedExchange::new(recording, exchange));
        Self {
            ids: vec![WHOLE_COMMAND.to_owned()],
            script: Mutex::new(script.collect()),
            timeout: BASE_TIMEOUT + recording.nodes[0].elapsed * TIMEOUT_FACTOR,
            only_exchanges: Some(exchanges),
            ..Self::of(recording, &[])
        }
    }

    /// Returns what went wrong, if anything did.
    pub(super) async fn check_fitness(&mut self, worker: Worker<'_>) -> Result<Option<String>> {
        let problem = match self.in_process {
            InProcess::Recording if !self.is_live => self.first_control_with_times(worker).await?,
            _ => self.first_control(worker).await?,
        };
        // A test that puts data into its own application may pass only once, by chance or because it does not clean up.
        if problem.is_none()
            && self.calls_own_process()
            && !worker.capabilities().starts_clean
            && !self.needs_new_worker
        {
            return Ok(self.run_unchanged(worker, false).await?.err());
        }
        Ok(problem)
    }

    pub(super) fn calls_own_process(&self) -> bool {
        self.script().iter().any(|it| self.recording.exchanges[it.exchange].request.is_in_process)
    }

    /// What the sandbox denied in a control that failed.
    pub(super) fn denial_in_control(&self) -> Option<&String> {
        self.fatal_denial.get()
    }

    /// Whether it needs the application itself, and so may look at the stored data and not only at replies.
    pub fn needs_application(&self) -> bool {
        self.in_process != InProcess::Recording
    }

    pub fn is_whole_command(&self) -> bool {
        self.only_exchanges.is_some()
    }

    pub fn test(&self) -> &TestNode {
        &self.recording.nodes[self.node].test
    }

    /// Recorded times get older during a run, so a test that compares them with its clock would start failing halfway
    /// through the faults. This finds such a test now, and gives it current times from then on.
    async fn first_control_with_times(&mut self, worker: Worker<'_>) -> Result<Option<String>> {
        let problem = self.first_control(worker).await?;
        let exchanges = self.exchanges().into_iter().map(|exchange| &self.recording.exchanges[exchange]);
        let Some(latest) = exchanges.filter(|it| Times::are_in(it)).filter_map(|it| it.time).max() else {
            return Ok(problem);
        };
        if problem.is_none() {
            self.age_of_times = Some(OLD);
            let (end, session) = self.run(worker, Change::None).await?;
            self.age_of_times = None;
            if self.problem_in(&end, &session).is_none() {
                return Ok(None);
            }
        }
        // Some tests cannot be given other times, for example one that checks a signature over a time.
        tokio::time::sleep(NOTICEABLE_AGE.saturating_sub(latest.elapsed().unwrap_or_default())).await;
        self.age_of_times = Some(Duration::ZERO);
        if self.first_control(worker).await?.is_none() {
            return Ok(None);
        }
        self.age_of_times = None;
        Ok(problem)
    }

    /// The first control, which settles the script. Returns what went wrong, if anything did.
    async fn first_control(&self, worker: Worker<'_>) -> Result<Option<String>> {
        let passed = self.run_unchanged(worker, true).await?;
        Ok(passed.map(|script| script.map(|script| *self.script() = script)).err())
    }

    /// Runs the test with no fault. If it does not pass, it is set aside, and its catches no longer count.
    pub async fn control(&self, worker: Worker<'_>) -> Result<()> {
        if let Some(problem) = self.try_control(worker).await? {
            let cause = self.fatal_denial.get().map_or("It is flaky, or leaves state behind.", String::as_str);
            self.set_aside(format!("{cause} With no fault, it failed: {problem}"));
        }
        Ok(())
    }

    /// Where classes stay loaded, a fault may leave state behind. This checks that none is left, or else starts a new
    /// worker.
    pub async fn ensure_clean_worker(&self, worker: Worker<'_>) -> Result<()> {
        if self.try_control(worker).await?.is_some() {
            // A test that passes only as a worker's first, say on a database's first id, fails the second of these.
            self.control(worker).await?;
            self.control(worker).await?;
        }
        Ok(())
    }

    /// Returns what went wrong, if anything did. The worker is then replaced.
    async fn try_control(&self, worker: Worker<'_>) -> Result<Option<String>> {
        let script = match self.run_unchanged(worker, false).await? {
            Ok(script) => script,
            Err(problem) => {
                worker.replace_worker().await;
                return Ok(Some(problem));
            }
        };
        let mut known = self.script();
        for expected in script.into_iter().flatten() {
            let same = known.iter_mut().find(|known| known.exchange == expected.exchange);
            same.into_iter().for_each(|known| known.fresh.extend(expected.fresh.iter().cloned()));
        }
        Ok(None)
    }

    async fn run_unchanged(
        &self,
        worker: Worker<'_>,
        may_borrow: bool,
    ) -> Result<Result<Option<Vec<ExpectedExchange>>, String>> {
        let mut tries = 1..CONTROL_TRIES;
        loop {
            let (end, session) = self.run_with(worker, Change::None, may_borrow).await?;
            let is_by_chance = session.replay.as_ref().is_some_and(Replay::is_ambiguous)
                || session.failures.first().is_some_and(|failed| failed.failure.cause.may_be_chance());
            match self.problem_in(&end, &session) {
                None => {
                    self.tolerate(session.run_state);
                    return Ok(Ok(session.replay.map(Replay::into_script)));
                }
                Some(_) if is_by_chance && tries.next().is_some() => {}
                Some(problem) => {
                    if let Some(reason) = self.new_denial(&session.run_state) {
                        self.fatal_denial.get_or_init(|| reason);
                    }
                    return Ok(Err(problem));
                }
            }
        }
    }

    fn problem_in(&self, end: &RunEnd, session: &Session) -> Option<String> {
        let recording = &session.recording;
        let has_passed = recording.passed_tests().any(|index| recording.nodes[index].test.id == self.id());
        match (end, session.failures.first()) {
            (RunEnd::TimedOut, _) => Some("the run timed out".to_owned()),
            (RunEnd::Crashed(output), _) => Some(format!("its process ended: {output}")),
            (_, Some(failed)) => Some(failed.failure.message.clone()),
            _ if !has_passed => Some("it was skipped".to_owned()),
            _ => None,
        }
    }

    pub async fn run(&self, worker: Worker<'_>, change: Change) -> Result<(RunEnd, Session)> {
        self.run_with(worker, change, false).await
    }

    async fn run_with(&self, worker: Worker<'_>, change: Change, may_borrow: bool) -> Result<(RunEnd, Session)> {
        if self.needs_new_worker {
            worker.replace_worker().await;
        }
        let is_ordered = !worker.capabilities().is_opaque && !self.is_whole_command();
        let replay = || {
            Replay::new(Arc::clone(&self.recording), self.script().clone(), may_borrow, is_ordered)
                .with_times(self.age_of_times.map(Times::aged_by))
        };
        let session = || {
            let mut session = Session::new((!self.is_live).then(replay), change.clone());
            (session.in_process, session.in_process_while_preparing) =
                (self.in_process, self.in_process_while_preparing);
            session
        };
        worker.run(Selection::Ids(&self.ids), session, self.timeout).await
    }

    pub fn id(&self) -> &str {
        self.ids.last().map_or("", String::as_str)
    }

    pub fn set_aside(&self, reason: String) {
        self.unfit.get_or_init(|| reason);
    }

    /// Why its failures do not count as catches.
    pub fn unfit(&self) -> Option<&str> {
        self.unfit.get().map(String::as_str)
    }

    /// Why the sandbox keeps it from passing.
    pub fn fatal_denial(&self) -> Option<&str> {
        self.unfit().and(self.fatal_denial.get()).map(String::as_str)
    }

    /// The reason of the first denial that no passing control has had.
    pub fn new_denial(&self, run_state: &RunState) -> Option<String> {
        let tolerated = self.tolerated();
        let is_new = |denial: &&Denial| tolerated.iter().all(|known| known.pattern != denial.pattern);
        run_state.denials.iter().map(|(_, denial)| denial).find(is_new).map(|denial| denial.reason.clone())
    }

    pub fn tolerated(&self) -> MutexGuard<'_, Vec<Denial>> {
        lock(&self.tolerated)
    }

    fn tolerate(&self, run_state: RunState) {
        let mut tolerated = self.tolerated();
        for (_, denial) in run_state.denials {
            if tolerated.iter().all(|known| known.pattern != denial.pattern) {
                tolerated.push(denial);
            }
        }
    }

    /// The exchanges that a run of it makes, in order.
    pub fn exchanges(&self) -> Vec<usize> {
        let is_wanted = |exchange: &usize| self.only_exchanges.as_ref().is_none_or(|only| only.contains(exchange));
        self.script().iter().map(|expected| expected.exchange).filter(is_wanted).collect()
    }

    /// Goes up whenever a control shows another value to be made afresh.
    pub fn fresh_values(&self) -> usize {
        self.script().iter().map(|expected| expected.fresh.len()).sum()
    }

    fn script(&self) -> MutexGuard<'_, Vec<ExpectedExchange>> {
        lock(&self.script)
    }
}
