//! What one test did about one fault, and how a run is read to find that out.

use antigen_base::{Result, Secrets};
use antigen_events::TestFailure;
use antigen_runner::{FailureCause, RunEnd};
use serde::{Deserialize, Serialize};

use super::{Change, Session, TestCase, Worker};
use crate::messages::{presentable, presentable_reason};

/// How often a fault is tried on a test whose failures are in doubt.
const TRIES: usize = 3;
pub const OUT_OF_TIME: &str = "time ran out (timeouts.metatest)";

#[derive(Debug, Clone)]
pub struct TestResult {
    pub test_case: usize,
    pub outcome: TestOutcome,
    /// Whether it was given in an earlier run.
    pub is_reused: bool,
}

/// What a test did about a fault, after as many runs as that took. It holds no secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TestOutcome {
    Caught(TestFailure),
    Missed,
    Inconclusive(String),
}

/// How one run with a fault ended.
enum RunOutcome {
    Settled(TestOutcome),
    /// It failed after doing something that it did not do in a control, which is a run with no fault.
    Doubtful {
        reason: String,
        is_worth_repeating: bool,
    },
    FailedWithoutFault(String),
}

impl TestResult {
    pub fn is_catch(&self) -> bool {
        matches!(self.outcome, TestOutcome::Caught(_))
    }
}

/// Runs the test with the fault until its outcome is clear. Also returns what the last run printed, if that was kept.
pub async fn settle(
    worker: Worker<'_>,
    test_case: &TestCase,
    fault: &Change,
    secrets: &Secrets,
) -> Result<(TestOutcome, String)> {
    let (mut doubt, mut output) = (String::new(), String::new());
    for attempt in 0..TRIES {
        if worker.time_left().is_zero() {
            return Ok((TestOutcome::Inconclusive(OUT_OF_TIME.to_owned()), output));
        }
        let (end, mut session) = test_case.run(worker, fault.clone()).await?;
        output = std::mem::take(&mut session.output);
        let is_unasked = worker.capabilities().keeps_variables
            && end == RunEnd::Completed
            && session.failures.is_empty()
            && !session.run_state.is_delivered;
        match interpret(&end, session, test_case, secrets) {
            // State from earlier runs in this worker may have caused the crash.
            RunOutcome::Settled(TestOutcome::Inconclusive(_)) if attempt == 0 && matches!(end, RunEnd::Crashed(_)) => {}
            // An earlier run may have left the reply in a variable.
            RunOutcome::Settled(TestOutcome::Inconclusive(_)) if attempt == 0 && is_unasked => {
                worker.replace_worker().await
            }
            RunOutcome::Settled(outcome) => return Ok((outcome, output)),
            RunOutcome::FailedWithoutFault(_) if attempt == 0 && !worker.capabilities().starts_clean => {
                worker.replace_worker().await
            }
            RunOutcome::FailedWithoutFault(message) => {
                worker.replace_worker().await;
                test_case
                    .set_aside(format!("It is flaky, or leaves state behind. Before any fault, it failed: {message}"));
                break;
            }
            RunOutcome::Doubtful { reason, is_worth_repeating } => {
                // A value that was the same in the control only by chance, such as a time, shows up as fresh now.
                let known = test_case.fresh_values();
                if worker.capabilities().starts_clean {
                    test_case.control(worker).await?
                } else {
                    test_case.ensure_clean_worker(worker).await?
                }
                doubt = reason;
                if test_case.unfit().is_some() || !is_worth_repeating && test_case.fresh_values() == known {
                    break;
                }
            }
        }
    }
    Ok((TestOutcome::Inconclusive(presentable_reason(&doubt, secrets)), output))
}

fn interpret(end: &RunEnd, session: Session, test_case: &TestCase, secrets: &Secrets) -> RunOutcome {
    let inconclusive =
        |reason: &str| RunOutcome::Settled(TestOutcome::Inconclusive(presentable_reason(reason, secrets)));
    let failed = session.failures.into_iter().find(|failed| failed.failure.cause != FailureCause::CleanUp);
    let until_it_ended = (*end != RunEnd::Completed).then_some(&session.run_state);
    let until_it_failed = failed.as_ref().map(|failed| &failed.run_state).or(until_it_ended);
    if let Some(reason) = until_it_failed.and_then(|run_state| test_case.new_denial(run_state)) {
        // A library may have been denied something once, as it loaded. That does not happen in the next run.
        return RunOutcome::Doubtful { reason, is_worth_repeating: *end == RunEnd::Completed };
    }
    let Some(failed) = failed else {
        return match end {
            RunEnd::TimedOut => inconclusive("the test timed out"),
            RunEnd::Crashed(_) => inconclusive("the test ended its process"),
            RunEnd::Completed if !session.run_state.is_delivered => inconclusive("the test did not ask for the reply"),
            RunEnd::Completed => RunOutcome::Settled(TestOutcome::Missed),
        };
    };
    let (run_state, failure) = (failed.run_state, failed.failure);
    // A test that kept polling for a correct reply ran out of time because of the fault.
    let gave_up = failure.cause == FailureCause::TimeLimit && run_state.has_polled;
    if failure.cause.may_be_chance() && !gave_up {
        inconclusive(&format!(
            "the test failed as on a busy machine: {}",
            failure.message.lines().next().unwrap_or_default()
        ))
    } else if let Some(left_recording) = run_state.left_recording {
        RunOutcome::Doubtful {
            reason: format!("the test accepted the reply; {left_recording}"),
            is_worth_repeating: false,
        }
    } else if run_state.has_new_variation {
        RunOutcome::Doubtful {
            reason: "the test's own values vary too much to replay".to_owned(),
            is_worth_repeating: true,
        }
    } else if !run_state.is_delivered {
        RunOutcome::FailedWithoutFault(failure.message)
    } else {
        let message = presentable(&failure.message, secrets);
        RunOutcome::Settled(TestOutcome::Caught(TestFailure { test: failed.test, message, location: failure.location }))
    }
}
