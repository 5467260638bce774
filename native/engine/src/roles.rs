//! The traits that the loop is made of. Each part enforces its own time limit.
//!
//! A run is interrupted by dropping its future, so whatever a part starts must end when it is dropped.

use antigen_base::{Result, Suite};
use antigen_events::{
    Access, AuthorSummary, Events, Finding, Observation, RefusedRequest, Score, Step, Suggestions, TestCounts, TestRun,
    Unreached,
};
use async_trait::async_trait;

use crate::{Attempt, AttemptResult};

/// An author's input.
#[derive(Debug)]
pub struct AuthorInput<'a, S> {
    /// The best attempt of the author before, if one was fit to be installed.
    pub draft: Option<&'a Attempt<S>>,
    /// What the authors before it saw, found and left out.
    pub observations: &'a [Observation],
    pub findings: &'a [Finding],
    pub left_out: &'a [Unreached],
    /// The files that an earlier run installed.
    pub installed: &'a Suite,
    /// Files that a person wrote or edited. They are part of every attempt.
    pub kept: &'a Suite,
}

/// What an author expects of another attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuthorStatus {
    /// It tries again if the goal is missed.
    Open,
    /// It has work to do even if the goal is met.
    HasWork,
    Exhausted,
}

#[async_trait]
pub trait Author<S: Score>: Send {
    /// As in antigen.yml: `builtin`, `claude`.
    fn id(&self) -> &'static str;

    /// Completes "Generating tests with …".
    fn title(&self) -> &'static str;

    /// Comes before its first attempt. Returns a suite to prove first, if it takes over tests of an earlier run.
    fn build_on(&mut self, _input: AuthorInput<'_, S>) -> Option<Suite> {
        None
    }

    /// `last` is the result of its last attempt, if that missed the goal.
    /// Returns the whole suite. An author never touches the output folder: the loop installs the best attempt.
    async fn write(&mut self, last: Option<&AttemptResult<S>>) -> Result<Step<Suite>>;

    /// Sees what each test of its suite did against the server. It comes before each review.
    fn observe(&mut self, _runs: &[TestRun]) {}

    /// Receives the result of its suite. To try again within this attempt, it returns the suite without the tests that
    /// are to blame.
    fn review(&mut self, _result: &AttemptResult<S>) -> Option<Suite> {
        None
    }

    /// Whether it adds to a proven suite, so that handing that back unchanged needs no new run.
    fn is_cumulative(&self) -> bool {
        false
    }

    fn status(&self) -> AuthorStatus {
        AuthorStatus::Open
    }

    /// The suspected bugs that it has found in the API or the code.
    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// The operations that it found not safe to call.
    fn left_out(&self) -> Vec<Unreached> {
        Vec::new()
    }

    /// Who can do what. Empty where there is only one user.
    fn access(&self) -> Vec<Access> {
        Vec::new()
    }

    fn observations(&self) -> Vec<Observation> {
        Vec::new()
    }

    /// The model's usage and results. `None` if no model takes part.
    fn account(&self) -> Option<AuthorSummary> {
        None
    }

    /// Called when the run is complete, so that the next run reuses nothing of it.
    fn finish(&mut self) {}
}

/// Knows values that a server may take. The author that asks must try them before it relies on them.
#[async_trait]
pub trait ValueSource: Send + Sync {
    async fn suggest(&self, refused: &[RefusedRequest]) -> Result<Suggestions>;
}

#[async_trait]
pub trait Toolchain: Send {
    /// A suite that is ready to run.
    type Build: Send;

    /// Builds are counted from 1, and an attempt may take several. Build 0 is the suite that was there.
    async fn compile(&mut self, build: u32, suite: &Suite) -> Result<Step<Self::Build>>;
}

#[async_trait]
pub trait Judge<Build>: Send {
    type Score: Score;
    /// Proof of a passing run, without which nothing can be judged.
    type CleanRun: Send;

    /// Tells it of operations that are not safe to call. They do not count against the goal.
    fn leave_out(&mut self, _operations: Vec<Unreached>) {}

    async fn run_clean(&mut self, build: Build) -> Result<Step<(Self::CleanRun, TestCounts)>>;

    /// What each test did in the last clean run, whether it passed or not. Each run is handed over once.
    fn take_runs(&mut self) -> Vec<TestRun> {
        Vec::new()
    }

    async fn judge(&mut self, clean_run: Self::CleanRun) -> Result<AttemptResult<Self::Score>>;

    /// Completes the score of the best attempt with the measures that are kept hidden from authors.
    async fn conclude(&mut self, score: &Self::Score) -> Result<Self::Score> {
        Ok(score.clone())
    }
}

/// The suite that a project has before a run.
#[derive(Debug, Default)]
pub struct Installed {
    /// The files that are as Antigen wrote them.
    pub generated: Suite,
    /// The files that a person wrote or edited.
    pub kept: Suite,
}

/// Where a project keeps its suite.
pub trait SuiteStore {
    fn installed(&self) -> Result<Installed> {
        Ok(Installed::default())
    }

    /// What it will hold once `draft` is installed.
    fn combined_with(&self, draft: &Suite) -> Result<Suite> {
        Ok(draft.clone())
    }

    /// Installs the suite, and returns the names of its files. It never awaits, so it cannot be interrupted halfway.
    fn put(&self, draft: &Suite, author: &str, events: &Events) -> Result<Vec<String>>;
}
