//! What one test did about one fault, and how a run is read to find that out.

use antigen_engine::runner::{FailureCause, RunEnd};
use antigen_engine::{Result, Secrets, TestFailure};
use serde::{Deserialize, Serialize};

use super::{Change, Lane, Session, Witness};
use crate::verdict::{presentable, presentable_reason};

/// How often a fault is tried on a test whose failures are in doubt.
const TRIES: usize = 3;
pub const OUT_OF_TIME: &str = "time ran out (timeouts.metatest)";

#[derive(Debug, Clone)]
pub struct Testimony {
    pub witness: usize,
    pub reaction: Reaction,
    /// Whether it was given in an earlier run.
    pub is_reused: bool,
}

/// It holds no secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reaction {
    Caught(TestFailure),
    Missed,
    Inconclusive(String),
}

/// How one run with a fault ended.
enum Outcome {
    Settled(Reaction),
    /// It failed after doing something that its controls did not.
    Doubtful {
        reason: String,
        is_worth_repeating: bool,
    },
    FailedWithoutFault(String),
}

impl Testimony {
    pub fn is_catch(&self) -> bool {
        matches!(self.reaction, Reaction::Caught(_))
    }
}

/// Runs the test with the fault until its outcome is clear. Also returns what the last run printed, if that was kept.
pub async fn settle(
    lane: Lane<'_>,
    witness: &Witness,
    fault: &Change,
    secrets: &Secrets,
) -> Result<(Reaction, String)> {
    let (mut doubt, mut output) = (String::new(), String::new());
    for attempt in 0..TRIES {
        if lane.time_left().is_zero() {
            return Ok((Reaction::Inconclusive(OUT_OF_TIME.to_owned()), output));
        }
        let (end, mut session) = witness.run(lane, fault.clone()).await?;
        output = std::mem::take(&mut session.output);
        match interpret(&end, session, witness, secrets) {
            // What earlier runs had left in the worker may have ended it.
            Outcome::Settled(Reaction::Inconclusive(_)) if attempt == 0 && matches!(end, RunEnd::Crashed(_)) => {}
            Outcome::Settled(reaction) => return Ok((reaction, output)),
            Outcome::FailedWithoutFault(_) if attempt == 0 && !lane.manner().forgets => lane.replace_worker().await,
            Outcome::FailedWithoutFault(message) => {
                lane.replace_worker().await;
                witness
                    .set_aside(format!("It is flaky, or leaves state behind. Before any fault, it failed: {message}"));
                break;
            }
            Outcome::Doubtful { reason, is_worth_repeating } => {
                // A value that was the same in the control only by chance, such as a time, shows up as fresh now.
                let known = witness.fresh_places();
                if lane.manner().forgets {
                    witness.control(lane).await?
                } else {
                    witness.cleanse(lane).await?
                }
                doubt = reason;
                if witness.unfit().is_some() || !is_worth_repeating && witness.fresh_places() == known {
                    break;
                }
            }
        }
    }
    Ok((Reaction::Inconclusive(presentable_reason(&doubt, secrets)), output))
}

fn interpret(end: &RunEnd, session: Session, witness: &Witness, secrets: &Secrets) -> Outcome {
    let inconclusive = |reason: &str| Outcome::Settled(Reaction::Inconclusive(presentable_reason(reason, secrets)));
    let failed = session.failures.into_iter().find(|failed| failed.failure.cause != FailureCause::CleanUp);
    let until_it_ended = (*end != RunEnd::Completed).then_some(&session.standing);
    let until_it_failed = failed.as_ref().map(|failed| &failed.standing).or(until_it_ended);
    if let Some(reason) = until_it_failed.and_then(|standing| witness.new_denial(standing)) {
        // A library may have been denied something once, as it loaded. That does not happen in the next run.
        return Outcome::Doubtful { reason, is_worth_repeating: *end == RunEnd::Completed };
    }
    let Some(failed) = failed else {
        return match end {
            RunEnd::TimedOut => inconclusive("the test timed out"),
            RunEnd::Crashed(_) => inconclusive("the test ended its process"),
            RunEnd::Completed if !session.standing.is_delivered => inconclusive("the test did not ask for the reply"),
            RunEnd::Completed => Outcome::Settled(Reaction::Missed),
        };
    };
    let (standing, failure) = (failed.standing, failed.failure);
    // A test that kept asking for a better reply ran out of time because of the fault.
    let gave_up = failure.cause == FailureCause::TimeLimit && standing.has_polled;
    if failure.cause.may_be_chance() && !gave_up {
        inconclusive(&format!(
            "the test failed as on a busy machine: {}",
            failure.message.lines().next().unwrap_or_default()
        ))
    } else if let Some(departure) = standing.departure {
        Outcome::Doubtful { reason: format!("the test accepted the reply; {departure}"), is_worth_repeating: false }
    } else if standing.is_novel {
        Outcome::Doubtful {
            reason: "the test's own values vary too much to replay".to_owned(),
            is_worth_repeating: true,
        }
    } else if !standing.is_delivered {
        Outcome::FailedWithoutFault(failure.message)
    } else {
        let message = presentable(&failure.message, secrets);
        Outcome::Settled(Reaction::Caught(TestFailure { test: failed.test, message, location: failure.location }))
    }
}
