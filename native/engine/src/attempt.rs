//! One pass through the loop, and how two of them compare.

use std::cmp::Ordering;
use std::sync::Arc;

use antigen_base::Suite;
use antigen_events::{Feedback, Outcome, Score, Stage, Summary, TestCounts, TestRun};

#[derive(Debug, Clone, PartialEq)]
pub struct Attempt<S> {
    /// What the author wrote.
    pub draft: Suite,
    pub result: AttemptResult<S>,
    /// The greatest reach of an earlier attempt.
    pub reached_before: usize,
    /// What each test did. Empty if the tests were not run against a server.
    pub runs: Arc<[TestRun]>,
}

/// How far an attempt got.
#[derive(Debug, Clone, PartialEq)]
pub enum AttemptResult<S> {
    Failed(Stage, Feedback),
    /// It compiles, and the run was not asked to go further.
    Compiled,
    /// It passes, and the run was not asked to go further.
    Passed(TestCounts),
    Scored(Box<S>),
}

impl<S: Score> AttemptResult<S> {
    pub fn score(&self) -> Option<&S> {
        if let Self::Scored(score) = self { Some(score) } else { None }
    }

    pub fn failed_stage(&self) -> Option<Stage> {
        if let Self::Failed(stage, _) = self { Some(*stage) } else { None }
    }

    pub fn meets_goal(&self) -> bool {
        self.failed_stage().is_none() && self.score().is_none_or(|score| score.shortfalls().is_empty())
    }

    /// How a run ends that has this result.
    pub fn summary(&self) -> Summary {
        let missed = |message: &str| Summary::new(Outcome::BelowGoal, Some(message.to_owned()));
        let success = Summary::new(Outcome::Success, None);
        match self {
            Self::Compiled => success,
            Self::Passed(tests) => Summary { tests: Some(*tests), ..success },
            Self::Scored(score) => {
                score.add_to(score.shortfalls().iter().fold(success, |it, why| it.falling_short(why)))
            }
            Self::Failed(_, Feedback::Stalled(reason)) => missed(reason.lines().next().unwrap_or_default()),
            Self::Failed(_, Feedback::CompileErrors(_)) => missed("The tests do not compile."),
            Self::Failed(_, Feedback::TestFailures(_)) => missed("The tests fail with no fault injected."),
        }
    }
}

impl<S: Score> Attempt<S> {
    /// Whether a build would stay green with this suite in it.
    pub fn is_installable(&self) -> bool {
        self.result.failed_stage().is_none()
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |Self { result, .. }: &Self| {
            let (score, failed) = (result.score(), result.failed_stage());
            (score.map_or(0, S::suspected_bugs), result.meets_goal(), failed.is_none(), failed, score.is_some())
        };
        let scores = self.result.score().zip(other.result.score());
        rank(self).cmp(&rank(other)).then_with(|| scores.map_or(Ordering::Equal, |(one, other)| one.compare(other)))
    }
}
