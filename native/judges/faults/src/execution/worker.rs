//! A worker with a proxy of its own, so that each request belongs to one run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use antigen_base::{Result, lock};
use antigen_runner::{Capabilities, FailureCause, Mode, Run, RunEnd, Runner, Selection};
use futures_util::future::try_join_all;
use tokio::sync::RwLock;

use super::Session;
use crate::traffic::{Forwarded, Gateway, Listener, Proxy, Reply, Request};

/// RestAssured's first request alone takes seconds, an application's start more, and all far more on a busy machine.
const COLD_ALLOWANCE: Duration = Duration::from_secs(30);
/// A test that polls must be allowed to give up by itself, since that is how it fails. This is the longest wait for it.
const POLLING_TIME: Duration = Duration::from_secs(90);
/// A test that has not asked again for this long is no longer polling.
const POLL_INTERVAL: Duration = Duration::from_secs(6);

/// The workers' proxies. They last across attempts, since a library may remember a port.
pub struct WorkerProxies {
    gateway: Arc<Gateway>,
    all: Vec<WorkerProxy>,
    /// Set once two workers have wanted the same port. From then on, the first does all the work.
    is_narrowed: AtomicBool,
}

struct WorkerProxy {
    proxy: Proxy,
    current: Arc<Current>,
}

#[derive(Default)]
struct Current(Mutex<Option<Session>>);

pub struct Workers<'a> {
    runner: &'a dyn Runner,
    proxies: &'a WorkerProxies,
    count: usize,
    deadline: Instant,
    /// Held by a run that calls the server.
    live: tokio::sync::Mutex<()>,
    /// Shared by runs side by side, and held alone by a run once the workers are narrowed.
    exclusive: RwLock<()>,
}

#[derive(Clone, Copy)]
pub struct Worker<'a> {
    all: &'a Workers<'a>,
    index: usize,
    mode: Mode,
}

impl WorkerProxies {
    pub fn new(gateway: Gateway) -> Self {
        Self { gateway: Arc::new(gateway), all: Vec::new(), is_narrowed: AtomicBool::new(false) }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    pub async fn open(&mut self, count: usize) -> Result<()> {
        while self.all.len() < count {
            let current = Arc::new(Current::default());
            self.all.push(WorkerProxy {
                proxy: Proxy::start(Arc::clone(&self.gateway), Arc::clone(&current)).await?,
                current,
            });
        }
        Ok(())
    }

    fn is_narrowed(&self) -> bool {
        self.is_narrowed.load(Ordering::Relaxed)
    }
}

impl<'a> Workers<'a> {
    /// That many proxies must be open.
    pub fn new(runner: &'a dyn Runner, proxies: &'a WorkerProxies, count: usize, time: Duration) -> Self {
        Self {
            runner,
            proxies,
            count,
            deadline: Instant::now() + time,
            live: Default::default(),
            exclusive: RwLock::default(),
        }
    }

    pub fn first(&'a self) -> Worker<'a> {
        Worker { all: self, index: 0, mode: Mode::Fast }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Does the jobs on all workers, each worker taking the next when it is free. Results are in the order of the jobs.
    pub async fn share<J, R, F>(&'a self, jobs: Vec<J>, work: impl Fn(Worker<'a>, J) -> F) -> Result<Vec<R>>
    where
        F: Future<Output = Result<R>>,
    {
        let queue = Mutex::new(jobs.into_iter().enumerate());
        let next = || lock(&queue).next();
        let (next, work) = (&next, &work);
        let workers = (0..self.count()).map(|index| async move {
            let mut results = Vec::new();
            while (index == 0 || !self.proxies.is_narrowed())
                && let Some((position, job)) = next()
            {
                results.push((position, work(Worker { index, ..self.first() }, job).await?));
            }
            Result::Ok(results)
        });
        let mut results: Vec<_> = try_join_all(workers).await?.into_iter().flatten().collect();
        results.sort_by_key(|(position, _)| *position);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}

impl Worker<'_> {
    #[must_use]
    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    pub fn capabilities(self) -> Capabilities {
        self.all.runner.capabilities()
    }

    /// Fails if the server is down, or no worker can be started.
    pub async fn run(
        self,
        selection: Selection<'_>,
        session: impl Fn() -> Session,
        timeout: Duration,
    ) -> Result<(RunEnd, Session)> {
        let Workers { runner, proxies, exclusive, .. } = self.all;
        let lacked_port = |(_, session): &(RunEnd, Session)| {
            session.failures.iter().any(|it| it.failure.cause == FailureCause::PortInUse)
        };
        {
            let _shared = exclusive.read().await;
            if !proxies.is_narrowed() {
                let result = self.run_once(selection, session(), timeout).await?;
                if !lacked_port(&result) {
                    return Ok(result);
                }
                runner.replace(self.index).await;
            }
        }
        let (first, _alone) = (Self { index: 0, ..self }, exclusive.write().await);
        runner.end_live_worker().await;
        if !proxies.is_narrowed.swap(true, Ordering::Relaxed) {
            tracing::debug!("the tests start a server on a fixed port, so they run one at a time");
            for index in 1..runner.workers() {
                runner.replace(index).await;
            }
        }
        let result = first.run_once(selection, session(), timeout).await?;
        if !lacked_port(&result) {
            return Ok(result);
        }
        // An earlier run in this worker never stopped its server.
        runner.replace(0).await;
        first.run_once(selection, session(), timeout).await
    }

    async fn run_once(
        self,
        selection: Selection<'_>,
        session: Session,
        timeout: Duration,
    ) -> Result<(RunEnd, Session)> {
        let _turn = if session.replay.is_none() { Some(self.all.live.lock().await) } else { None };
        let WorkerProxy { proxy, current } = &self.all.proxies.all[self.index];
        *current.lock() = Some(session);
        // The time limit of a whole run is set by the user, so it is never extended.
        let cold_allowance = if matches!(selection, Selection::Ids(_)) { COLD_ALLOWANCE } else { Duration::ZERO };
        let patience = Instant::now() + POLLING_TIME.min(self.time_left());
        let is_busy = || {
            let last_poll = current.lock().as_ref().and_then(|session| session.last_poll);
            Instant::now() < patience && last_poll.is_some_and(|last| last.elapsed() < POLL_INTERVAL)
        };
        let run = Run { selection, route: &proxy.route, mode: self.mode, timeout, cold_allowance, is_busy: &is_busy };
        let mut observer = |event| {
            if let Some(session) = current.lock().as_mut() {
                session.observe(event);
            }
        };
        let end = self.all.runner.run(self.index, run, &mut observer).await?;
        let mut session = current.lock().take().unwrap_or_default();
        session.recording.close();
        let is_fatal = !session.failures.is_empty() && !session.reports_outage;
        session.server_down.take_if(|_| is_fatal).map_or(Ok((end, session)), Err)
    }

    pub async fn replace_worker(self) {
        self.all.runner.replace(if self.all.proxies.is_narrowed() { 0 } else { self.index }).await;
    }

    pub fn time_left(self) -> Duration {
        self.all.deadline.saturating_duration_since(Instant::now())
    }
}

impl Current {
    fn lock(&self) -> MutexGuard<'_, Option<Session>> {
        lock(&self.0)
    }
}

/// A thread that a test left behind may call when no run is on. It must not reach the server.
fn no_run() -> Reply {
    Reply::made_up(hyper::StatusCode::NOT_IMPLEMENTED, "No test is running")
}

impl Listener for Current {
    fn running_class(&self) -> String {
        self.lock().as_ref().map(|session| session.recording.running_test().class).unwrap_or_default()
    }

    fn own_ports(&self) -> Vec<u16> {
        self.lock().as_ref().map(|session| session.own_ports.clone()).unwrap_or_default()
    }

    fn only_records(&self) -> bool {
        self.lock().as_ref().is_some_and(Session::only_records)
    }

    fn refused(&self, reason: &str) {
        if let Some(session) = self.lock().as_mut() {
            session.refused(reason);
        }
    }

    fn unrecordable(&self, reason: &str) {
        if let Some(session) = self.lock().as_mut() {
            session.unrecordable(reason);
        }
    }

    fn requested(&self, request: &Request) -> Option<Reply> {
        self.lock().as_mut().map_or_else(|| Some(no_run()), |session| session.requested(request))
    }

    fn wants_probes(&self) -> bool {
        self.lock().as_ref().is_some_and(|session| session.wants_probes)
    }

    fn forwarded(&self, request: Request, outcome: Forwarded) -> Reply {
        self.lock().as_mut().map_or_else(no_run, |session| session.forwarded(request, outcome))
    }
}
