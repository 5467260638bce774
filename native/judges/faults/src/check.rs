//! Runs the suite that is already installed against the server, and injects no fault.

use antigen_api_client::server_down;
use antigen_base::Result;
use antigen_events::{Feedback, Step, TestEnd, TestRun};
use antigen_runner::{RunEnd, Selection};

use crate::execution::{Session, Worker};
use crate::traffic::{Exchange, Recording};
use crate::{JudgeSettings, test_runs};

/// A gateway gives these when the server behind it is down.
const GATEWAY_STATUSES: [u16; 3] = [502, 503, 504];

pub struct Checked {
    pub runs: Vec<TestRun>,
    /// Only where the run came to its end with no failure.
    pub clean: Option<Recording>,
}

/// A test that fails is run again, and counts as passed if it then passes. Fails if the server is down.
pub async fn run(worker: Worker<'_>, settings: &JudgeSettings) -> Result<Step<Checked>> {
    let timeout = settings.config.timeouts.test;
    let new_session = || {
        let mut session = Session::default();
        session.reports_outage = true;
        session
    };
    let (end, mut session) = worker.run(Selection::Matching(&settings.tests), new_session, timeout).await?;
    if end == RunEnd::TimedOut {
        session.recording.note_failure();
    }
    let (exchanges, outage) = (&session.recording.exchanges, session.recording.timeline.outage);
    let mut runs = test_runs::of(&session.recording, settings);
    let failed: Vec<String> = runs.iter().filter(|(_, run)| run.has_failed()).map(|(id, _)| id.clone()).collect();

    // If the server dropped a request and then accepted no more, that request has crashed it.
    let was_stopped = outage.is_some_and(|outage| exchanges.iter().take(outage).any(|it| it.reply.is_broken));
    if let Some(error) = session.server_down.filter(|_| !was_stopped && !failed.is_empty()) {
        return Err(error);
    }
    let is_answer = |it: &Exchange| !it.reply.is_broken && !GATEWAY_STATUSES.contains(&it.reply.status.as_u16());
    let has_called = runs.iter().any(|(_, run)| run.has_failed() && !run.exchanges.is_empty());
    if has_called && !was_stopped && !exchanges.iter().any(is_answer) {
        let address = settings.target.base_url.as_deref().unwrap_or_default();
        return Err(server_down(address, "no request of the tests got an answer from the API"));
    }
    if let RunEnd::Crashed(output) = end {
        return Ok(Err(Feedback::Stalled(format!("The tests' process ended: {}", settings.present(&output)))));
    }
    if !failed.is_empty() && !was_stopped {
        let (_, second) = worker.run(Selection::Ids(&failed), new_session, timeout).await?;
        let again = test_runs::of(&second.recording, settings);
        for (id, second_run) in again.into_iter().filter(|(_, run)| run.end == TestEnd::Passed) {
            if let Some((_, run)) = runs.iter_mut().find(|(known, run)| *known == id && run.has_failed()) {
                if end == RunEnd::Completed {
                    settings.events.warning(format!("{} is flaky: it failed, and then passed.", run.test));
                }
                *run = second_run;
            }
        }
    }
    // The time limit is the server's fault only if a test waits for a reply when it is run alone too.
    let awaits_reply = |run: &TestRun| run.has_failed() && run.exchanges.last().is_some_and(|it| it.status.is_none());
    if end == RunEnd::TimedOut && !runs.iter().any(|(_, run)| awaits_reply(run)) {
        return Ok(Err(Feedback::Stalled(format!("The tests timed out after {timeout:?} (timeouts.test)."))));
    }
    let is_clean = end == RunEnd::Completed && session.failures.is_empty() && session.refusals.is_empty();
    let runs = runs.into_iter().map(|(_, run)| run).collect();
    Ok(Ok(Checked { runs, clean: is_clean.then_some(session.recording) }))
}
