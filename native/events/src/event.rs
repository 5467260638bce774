//! Everything that a run has to say. The terminal, the JSON lines and the Gradle plugin all show these.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::challenge::{Challenge, ChallengeCounts};
use crate::unit::{Debt, Unit};
use crate::{
    AuthorSummary, ChangeCounts, Coverage, Exploration, FaultCounts, Feedback, Figures, FindingCounts, FindingGroup,
    Judgement, Measurement, MutantCounts, OperationCounts, PlannedOperation, Regression, SuiteChanges, TestCounts,
    TestNote, Usage,
};

/// Goes up only when a field is removed or changes its meaning.
pub const PROTOCOL_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started {
        protocol: u32,
        version: &'static str,
        command: &'static str,
    },
    Notice {
        message: String,
    },
    Warning {
        message: String,
    },
    ServerReady {
        base_url: String,
    },
    /// Comes before any attempt, with the result of the installed suite against the server.
    Checked {
        passed: usize,
        failed: usize,
        regressions: Vec<Regression>,
    },
    /// How the suite that is now installed differs from the one that was there.
    SuiteChanged(SuiteChanges),
    /// An attempt at the suite that a model will build on.
    DraftStarted {
        attempt: u32,
    },
    AttemptStarted {
        attempt: u32,
        max_attempts: u32,
    },
    StageStarted {
        stage: Stage,
        #[serde(skip_serializing_if = "Option::is_none")]
        author: Option<&'static str>,
    },
    /// Within the write stage, whenever it differs from the last one.
    Explored(Exploration),
    Planned {
        operations: Vec<PlannedOperation>,
    },
    Progress {
        done: usize,
        total: usize,
        /// What is counted, such as `faults` or `mutants`.
        of: &'static str,
        /// Absent until enough steps are done to estimate it.
        #[serde(skip_serializing_if = "Option::is_none")]
        seconds_left: Option<u64>,
    },
    Briefed(crate::Brief),
    /// The run is still working, and has printed nothing for some seconds.
    Waiting {
        seconds: u64,
    },
    StageFinished {
        stage: Stage,
        passed: bool,
        millis: u64,
    },
    /// Follows a stage that failed before the suite could be judged.
    AttemptFailed {
        feedback: Feedback,
    },
    Judged(Box<Judgement>),
    /// What a module's tests are written with, and how.
    Discovered {
        module: String,
        #[serde(rename = "habits")]
        conventions: BTreeMap<&'static str, String>,
    },
    /// With their strategies, once those are chosen.
    Analyzed {
        units: Vec<Unit>,
    },
    /// The figures of one measurement of unit tests.
    Measured {
        tests: usize,
        #[serde(flatten)]
        figures: Figures,
    },
    /// Follows the last measurement: all that it found, in every module.
    Assessed(Box<Measurement>),
    Ranked {
        debts: Vec<Debt>,
    },
    /// Follows the last attempt of a challenge.
    Challenged(Box<Challenge>),
    /// Follows the last attempt, with the best suite's score on the faults that no author is told about.
    HeldOut {
        faults: FaultCounts,
    },
    /// A model's tests that were taken out of the suite, which is then proved again.
    Rejected {
        tests: Vec<TestNote>,
    },
    /// Follows the last attempt: the suspected bugs, the most serious first.
    Findings {
        groups: Vec<FindingGroup>,
    },
    /// What the run has used so far.
    Spent(Usage),
    Error {
        message: String,
        hint: Option<String>,
    },
    Finished(Box<Summary>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Write,
    Compile,
    RunClean,
    Judge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Success,
    BelowGoal,
    Error,
    Interrupted,
}

/// How a run ended. A group that does not apply to the command, or was never measured, is left out.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    pub outcome: Outcome,
    /// One line on why the outcome is not a success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    /// The suite that this run installed, relative to the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operations: Option<OperationCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faults: Option<FaultCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<crate::BehaviourCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out: Option<FaultCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<FindingCounts>,
    /// How many proved tests now fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regressions: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub challenge: Option<ChallengeCounts>,
    #[serde(flatten)]
    pub account: Option<Box<AuthorSummary>>,
}

impl Summary {
    pub fn new(outcome: Outcome, message: Option<String>) -> Self {
        Self {
            outcome,
            message,
            attempts: None,
            files: None,
            operations: None,
            tests: None,
            faults: None,
            behaviour: None,
            held_out: None,
            findings: None,
            regressions: None,
            changes: None,
            coverage: None,
            mutants: None,
            challenge: None,
            account: None,
        }
    }

    /// Adds one more way in which the goal is missed. `shortfall` has no full stop.
    #[must_use]
    pub fn falling_short(self, shortfall: &str) -> Self {
        let earlier = self.message.map(|message| message + " ").unwrap_or_default();
        Self { outcome: Outcome::BelowGoal, message: Some(format!("{earlier}{shortfall}.")), ..self }
    }
}

/// Where events go. Clones share one listener.
#[derive(Clone)]
pub struct Events(Arc<dyn Fn(Event) + Send + Sync>);

impl Events {
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub fn emit(&self, event: Event) {
        (self.0)(event);
    }

    pub fn notice(&self, message: impl Into<String>) {
        self.emit(Event::Notice { message: message.into() });
    }

    pub fn warning(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }
}
