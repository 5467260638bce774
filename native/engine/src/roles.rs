//! The parts that the loop is made of. Each keeps to its own time limit.
//!
//! A run is interrupted by dropping its future, so whatever a part starts must end when it is dropped.

use async_trait::async_trait;

use crate::{
    Account, Attempt, Contents, Events, Feedback, Finding, Judgement, Observation, Proof, Result, Suite, TestCounts,
};

/// A stage's product, or the feedback that ends the attempt. An `Err` around it ends the whole run instead.
pub type Step<T> = std::result::Result<T, Feedback>;

/// What there is when an author's turn comes.
#[derive(Debug, Clone, Copy)]
pub struct Ground<'a> {
    /// The best attempt of the author before, if one was fit to be installed.
    pub draft: Option<&'a Attempt>,
    pub observations: &'a [Observation],
    /// The files that an earlier run installed.
    pub installed: &'a Suite,
    /// Files that a person wrote or edited. They are part of every attempt.
    pub kept: &'a Suite,
}

/// What an author expects of another attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    /// It tries again if the goal is missed.
    Open,
    /// It has work to do even if the goal is met.
    HasWork,
    Exhausted,
}

#[async_trait]
pub trait Author: Send {
    /// As in antigen.yml: `builtin`, `claude`.
    fn id(&self) -> &'static str;

    /// Completes "Generating tests with …".
    fn title(&self) -> &'static str;

    /// Comes before its first attempt. Returns a suite to prove first, if it takes over tests of an earlier run.
    fn build_on(&mut self, _ground: Ground<'_>) -> Option<Suite> {
        None
    }

    /// Returns the whole suite. An author never touches the output folder: the loop installs the best attempt.
    async fn write(&mut self, feedback: Option<&Feedback>) -> Result<Step<Suite>>;

    /// Sees how its suite fared. To go on within this attempt, it returns the suite less the tests that are to blame.
    fn review(&mut self, _proof: &Proof) -> Option<Suite> {
        None
    }

    /// Whether it adds to a proven suite, so that handing that back unchanged needs no new proof.
    fn is_cumulative(&self) -> bool {
        false
    }

    fn outlook(&self) -> Outlook {
        Outlook::Open
    }

    /// The bugs of the subject that it has come upon.
    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    fn observations(&self) -> Vec<Observation> {
        Vec::new()
    }

    /// `None` where no model takes part.
    fn account(&self) -> Option<Account> {
        None
    }

    /// The run has come to its end, and the next will start anew.
    fn finish(&mut self) {}
}

#[async_trait]
pub trait Toolchain: Send {
    /// A suite that is ready to run.
    type Build: Send;

    /// Builds are counted from 1. An attempt may take several.
    async fn compile(&mut self, build: u32, suite: &Suite) -> Result<Step<Self::Build>>;
}

#[async_trait]
pub trait Judge<Build>: Send {
    /// Proof of a passing run, without which nothing can be judged.
    type CleanRun: Send;

    async fn run_clean(&mut self, build: Build) -> Result<Step<(Self::CleanRun, TestCounts)>>;

    async fn judge(&mut self, clean_run: Self::CleanRun) -> Result<Proof>;

    /// Completes the judgement of the best attempt with the measures that no author may learn from.
    async fn conclude(&mut self, judgement: &Judgement) -> Result<Judgement> {
        Ok(judgement.clone())
    }
}

/// The place in a project where a suite lives.
pub trait Shelf {
    fn contents(&self) -> Result<Contents> {
        Ok(Contents::default())
    }

    /// What it will hold once `draft` is installed.
    fn combine(&self, draft: &Suite, _contents: &Contents) -> Suite {
        draft.clone()
    }

    /// Returns the names of the suite's files. It never yields, so an interrupt comes before it or after it.
    fn put(&self, draft: &Suite, author: &str, events: &Events) -> Result<Vec<String>>;
}
