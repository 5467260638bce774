//! One run as the proxy sees it: where replies come from, what is changed in them, and what the tests then did.

use std::mem::{replace, take};
use std::sync::Arc;
use std::time::Instant;

use antigen_base::Error;
use antigen_events::{TestFailure, TestName};
use antigen_runner::{Denial, Failure, TestEvent, TestResult};
use hyper::StatusCode;

use crate::body::{Fault, Harmless};
use crate::plan::Catalog;
use crate::replay::{Answer, Replay, Rewrite};
use crate::traffic::{Forwarded, Recording, Reply, Request};

#[derive(Clone, Default)]
pub enum Change {
    #[default]
    None,
    Fault(Arc<Fault>, Arc<Catalog>),
    Behaviour(Arc<Rewrite>),
    Harmless(Vec<Harmless>, Arc<Catalog>),
}

/// What answers the requests for an application in the tests' own process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum InProcess {
    #[default]
    Recording,
    /// For a test that looks at what the application did, or that puts new data into it.
    Application,
    /// The same, where the application can change things outside the sandbox. No write that a fault has altered reaches it.
    GuardedApplication,
}

/// What has happened so far that bears on the meaning of a failure.
#[derive(Debug, Clone, Default)]
pub struct RunState {
    pub is_delivered: bool,
    /// Whether the test has varied its requests in a way that no control has.
    pub has_new_variation: bool,
    /// How the run left the recording, after which its replies were not a real server's.
    pub left_recording: Option<String>,
    /// Whether the test has gone on asking for the changed reply, as one does that awaits another.
    pub has_polled: bool,
    /// What the sandbox has denied, each with the test that was running.
    pub denials: Vec<(TestName, Denial)>,
}

pub struct Failed {
    pub test: TestName,
    pub failure: Failure,
    /// As it was when the test threw, before its clean-up.
    pub run_state: RunState,
}

#[derive(Default)]
pub struct Session {
    /// `None` for a live run.
    pub replay: Option<Replay>,
    change: Change,
    pub run_state: RunState,
    run_state_at_throw: Option<RunState>,
    /// Only a live run keeps its exchanges.
    pub recording: Recording,
    pub failures: Vec<Failed>,
    pub refusals: Vec<TestFailure>,
    /// A server that took no connection. A test may well expect that.
    pub server_down: Option<Error>,
    /// Whether the caller looks at `server_down` itself, so that it does not end the run.
    pub reports_outage: bool,
    pub wants_probes: bool,
    /// When the test last repeated a request that had already been answered.
    pub last_poll: Option<Instant>,
    pub output: String,
    /// How the values of the delivered fault read in a URL.
    readings: Vec<String>,
    pub in_process: InProcess,
    /// What the application is called for while the worker prepares.
    pub in_process_while_preparing: InProcess,
    pub own_ports: Vec<u16>,
    /// The requests that the application is working on, each with the recorded exchange that it repeats.
    with_application: Vec<(Request, usize)>,
    /// Kept here while the worker prepares.
    of_the_run: Option<(Option<Replay>, Change, InProcess)>,
}

impl Session {
    pub fn new(replay: Option<Replay>, change: Change) -> Self {
        let rewrite = if let Change::Behaviour(rewrite) = &change { Some(Arc::clone(rewrite)) } else { None };
        Self { replay: replay.map(|replay| replay.with_rewrite(rewrite)), change, ..Self::default() }
    }

    pub fn live(wants_probes: bool) -> Self {
        Self { wants_probes, ..Self::default() }
    }

    pub fn observe(&mut self, event: TestEvent) {
        if matches!(event, TestEvent::Failing | TestEvent::Finished { result: TestResult::Failed(_), .. }) {
            self.refuse_if_denied();
        }
        match event {
            TestEvent::Started(node) => self.recording.start(node),
            TestEvent::Failing => {
                self.recording.note_failure();
                self.run_state_at_throw.get_or_insert_with(|| self.run_state.clone());
            }
            TestEvent::Finished { result, other_socket } => {
                let run_state = self.run_state_at_throw.take();
                if let TestResult::Failed(failure) = &result {
                    let (test, run_state) =
                        (self.recording.running_test(), run_state.unwrap_or(self.run_state.clone()));
                    self.failures.push(Failed { test, failure: failure.clone(), run_state });
                }
                self.recording.finish(result, other_socket);
            }
            TestEvent::Denied(denial) => self.run_state.denials.push((self.recording.running_test(), denial)),
            TestEvent::Output(text) => self.output += &text,
            TestEvent::Listening(port) => self.own_ports.push(port),
            TestEvent::Preparing if self.of_the_run.is_none() => {
                let borrowing = self.replay.as_ref().map(Replay::borrowing);
                let in_process = replace(&mut self.in_process, self.in_process_while_preparing);
                self.of_the_run = Some((replace(&mut self.replay, borrowing), take(&mut self.change), in_process));
            }
            TestEvent::Preparing => {}
            TestEvent::Ready => {
                if let Some(of_the_run) = self.of_the_run.take() {
                    (self.replay, self.change, self.in_process) = of_the_run;
                    self.run_state = RunState { denials: take(&mut self.run_state.denials), ..RunState::default() };
                }
            }
        }
    }

    pub fn only_records(&self) -> bool {
        self.replay.is_none() && matches!(self.change, Change::None)
    }

    pub fn refused(&mut self, reason: &str) {
        self.recording.note_refusal(reason);
        self.leave_recording(|| "it then called something that is not allowed".to_owned());
        let refusal = TestFailure { test: self.recording.running_test(), message: reason.to_owned(), location: None };
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }

    pub fn unrecordable(&mut self, reason: &str) {
        self.leave_recording(|| "it then sent something that cannot be recorded".to_owned());
        self.recording.note_obstacle(reason);
    }

    pub fn requested(&mut self, request: &Request) -> Option<Reply> {
        let is_faulted = self.run_state.is_delivered && matches!(self.change, Change::Fault(..) | Change::Behaviour(_));
        let operation = &request.operation;
        if self.replay.is_none() {
            self.recording.timeline.awaited = Some(request.clone());
        }
        let mut answer = self.replay.as_mut()?.answer(request, is_faulted.then_some(&self.readings));
        if is_faulted && matches!(answer, Answer::Recorded { is_repeat: true, .. }) {
            (self.run_state.has_polled, self.last_poll) = (true, Some(Instant::now()));
        }
        if request.is_in_process && self.in_process != InProcess::Recording {
            let is_as_recorded = matches!(answer, Answer::Recorded { is_altered: false, .. });
            let is_guarded = self.in_process == InProcess::GuardedApplication && !request.only_reads();
            if is_faulted && !is_as_recorded && matches!(self.change, Change::Behaviour(_)) {
                self.leave_recording(|| format!("it then sent a {operation} that was never recorded"));
            }
            match answer {
                Answer::Recorded { .. } if is_guarded && is_faulted && !is_as_recorded => answer = Answer::Unrecorded,
                Answer::Recorded { exchange, .. } => {
                    self.with_application.push((request.clone(), exchange));
                    return None;
                }
                _ if is_guarded && is_faulted => {}
                _ => return None,
            }
        }
        Some(match answer {
            Answer::Recorded { exchange, reply, has_new_variation, skips_write, .. } => {
                self.run_state.has_new_variation |= has_new_variation;
                if skips_write && is_faulted {
                    self.leave_recording(|| format!("it then left out a write that came before its {operation}"));
                }
                self.deliver(request, Some(exchange), reply)
            }
            Answer::NotFound => Reply::made_up(StatusCode::NOT_FOUND, "Not Found"),
            Answer::Unrecorded => {
                self.leave_recording(|| format!("it then sent a {operation} that was never recorded"));
                // A 5xx that clients retry would only make the run slow.
                Reply::made_up(StatusCode::NOT_IMPLEMENTED, "Antigen has no recorded reply to this request")
            }
        })
    }

    pub fn forwarded(&mut self, request: Request, Forwarded { reply, overlaps, probes }: Forwarded) -> Reply {
        if self.replay.is_some() {
            return self.deliver_from_application(&request, reply.unwrap_or_else(|_| Reply::broken()));
        }
        let reply = reply.unwrap_or_else(|error| {
            self.server_down = Some(error);
            self.recording.timeline.outage.get_or_insert(self.recording.exchanges.len());
            Reply::broken()
        });
        let delivered = self.deliver(&request, None, reply.clone());
        self.recording.add(request, reply, overlaps, probes);
        delivered
    }

    fn deliver_from_application(&mut self, request: &Request, mut reply: Reply) -> Reply {
        let index = self.with_application.iter().position(|(known, _)| known == request);
        let mut recorded = index.map(|index| self.with_application.remove(index).1);
        if let Some((replay, exchange)) = self.replay.as_mut().zip(recorded) {
            let is_explained = replay.learn_from_reply(exchange, &reply);
            match replay.rewritten(exchange) {
                Some(rewritten) => {
                    (reply, self.run_state.has_new_variation) =
                        (rewritten, self.run_state.has_new_variation || !is_explained)
                }
                None => recorded = recorded.filter(|_| replay.status_of(exchange) == reply.status),
            }
        }
        self.deliver(request, recorded, reply)
    }

    /// `recorded` is the exchange that the reply is taken from.
    fn deliver(&mut self, request: &Request, recorded: Option<usize>, reply: Reply) -> Reply {
        let class = |catalog: &Catalog| match recorded {
            Some(exchange) => catalog.classes[exchange].clone(),
            None => Some(request.class_of(&reply)).filter(|_| !request.is_foreign),
        };
        let changed = match &self.change {
            Change::Fault(fault, catalog) if class(catalog).as_ref() == Some(&fault.reply) => {
                fault.apply(&reply).map(|faulted| {
                    self.readings.extend(faulted.readings);
                    faulted.reply
                })
            }
            // The replay has made the change already.
            Change::Behaviour(rewrite) => recorded.and_then(|exchange| rewrite.reply(exchange)).map(|_| reply.clone()),
            Change::Harmless(changes, catalog) if reply.status.is_success() => {
                let body = class(catalog)
                    .and_then(|class| Harmless::apply(changes, &reply.json()?, catalog.outlines.get(&class)?));
                body.map(|body| Reply { body: body.into(), ..reply.clone() })
            }
            _ => None,
        };
        self.run_state.is_delivered |= changed.is_some();
        changed.unwrap_or(reply)
    }

    /// A test that fails live because of the sandbox says nothing about the server.
    fn refuse_if_denied(&mut self) {
        if self.only_records() {
            let test = self.recording.running_test();
            if let Some((_, denial)) = self.run_state.denials.iter().find(|(denied, _)| *denied == test) {
                self.refused(&denial.reason.clone());
            }
        }
    }

    fn leave_recording(&mut self, how: impl FnOnce() -> String) {
        self.run_state.left_recording.get_or_insert_with(how);
    }
}
