//! One pass through the loop, as a value, and how two of them compare.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::{Feedback, Judgement, Measurement, Stage, Suite, TestCounts, TestRun};

#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    /// What the author wrote.
    pub draft: Suite,
    pub result: AttemptResult,
    /// The most operations that an earlier attempt reached.
    pub reached_before: usize,
    /// What each test did. Empty if the tests were not run against a server.
    pub runs: Arc<[TestRun]>,
}

/// How far an attempt got.
#[derive(Debug, Clone, PartialEq)]
pub enum AttemptResult {
    Failed(Stage, Feedback),
    /// It compiles, and the run was not asked to go further.
    Compiled,
    /// It passes, and the run was not asked to go further.
    Passed(TestCounts),
    Judged(Box<Judgement>),
    Measured(Box<Measurement>),
}

impl AttemptResult {
    /// `None` when it meets the goal.
    pub fn feedback(&self) -> Option<Feedback> {
        match self {
            Self::Failed(_, feedback) => Some(feedback.clone()),
            Self::Judged(judgement) if !judgement.shortfalls.is_empty() => Some(Feedback::BelowGoal(judgement.clone())),
            Self::Measured(measured) if !measured.shortfalls.is_empty() => Some(Feedback::Gaps(measured.clone())),
            _ => None,
        }
    }

    pub fn measurement(&self) -> Option<&Measurement> {
        if let Self::Measured(measurement) = self { Some(measurement) } else { None }
    }
}

impl Attempt {
    pub fn judgement(&self) -> Option<&Judgement> {
        match &self.result {
            AttemptResult::Judged(judgement) => Some(judgement),
            _ => None,
        }
    }

    /// `None` when the attempt meets the goal.
    pub fn feedback(&self) -> Option<Feedback> {
        self.result.feedback()
    }

    /// Whether a build would stay green with this suite in it.
    pub fn is_installable(&self) -> bool {
        !matches!(self.result, AttemptResult::Failed(..))
    }

    /// Operations come before the rate: dropping an operation drops its escapes, and is no improvement.
    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |attempt: &Self| {
            let score = attempt.judgement().map(|judgement| judgement.score).unwrap_or_default();
            let stage = if let AttemptResult::Failed(stage, _) = attempt.result { Some(stage) } else { None };
            // A suite that has lost the tests which pinned a bug covers less, and is still the better one.
            let bugs = attempt.result.measurement().map_or(0, |it| it.suspected_bugs.len());
            let rank = (bugs, attempt.feedback().is_none(), attempt.is_installable(), stage);
            let covered = attempt.result.measurement().map(|it| it.figures().overall().covered);
            let soundness = (score.faults.rate(), std::cmp::Reverse(score.tests.brittle));
            (rank, covered, score.operations.reached, soundness, score.behaviour.caught)
        };
        rank(self).partial_cmp(&rank(other)).unwrap_or(Ordering::Equal)
    }

    /// Whether both were judged, and fell short in just the same ways.
    pub fn repeats(&self, other: &Self) -> bool {
        let gaps = |judgement: &Judgement| {
            let name = |escape: &crate::Escape| {
                (escape.operation.clone(), escape.status, escape.field.clone(), escape.fault.clone())
            };
            let escapes: Vec<_> = judgement.escapes.iter().map(name).collect();
            let brittle: Vec<_> = judgement.brittle.iter().map(|note| note.test.clone()).collect();
            (escapes, brittle, judgement.unreached.clone(), judgement.score.behaviour.caught)
        };
        self.judgement().zip(other.judgement()).is_some_and(|(one, other)| gaps(one) == gaps(other))
    }
}
