//! The three parts that the loop is made of. Each keeps to its own time limit.
//!
//! A run is interrupted by dropping its future, so whatever a part starts must end when it is dropped.

use async_trait::async_trait;

use crate::{Feedback, Finding, Judgement, Result, Suite, TestCounts};

/// A stage's product, or the feedback that ends the attempt. An `Err` around it ends the whole run instead.
pub type Step<T> = std::result::Result<T, Feedback>;

/// What an author starts an attempt from.
#[derive(Debug, Clone, Copy)]
pub struct Brief<'a> {
    /// Counted from 1.
    pub attempt: u32,
    /// The last attempt's files. At first, those that this same author installed in an earlier run.
    pub previous: &'a Suite,
    /// Files that a person wrote or edited. They are part of every attempt and replace any file of the same name.
    pub kept: &'a Suite,
    pub feedback: Option<&'a Feedback>,
}

#[async_trait]
pub trait Author: Send {
    /// As in antigen.yml: `builtin`, `claude`.
    fn id(&self) -> &'static str;

    /// Completes "Generating tests with …".
    fn title(&self) -> &'static str;

    /// Returns the whole suite. An author never touches the output folder: the loop installs the best attempt.
    async fn write(&mut self, brief: Brief<'_>) -> Result<Step<Suite>>;

    /// The bugs of the subject that it has come upon.
    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }
}

#[async_trait]
pub trait Toolchain: Send {
    /// A suite that is ready to run.
    type Build: Send;

    async fn compile(&mut self, attempt: u32, suite: &Suite) -> Result<Step<Self::Build>>;
}

#[async_trait]
pub trait Judge<Build>: Send {
    /// Proof of a passing run, without which nothing can be judged.
    type Baseline: Send;

    async fn run_clean(&mut self, build: Build) -> Result<Step<(Self::Baseline, TestCounts)>>;

    async fn judge(&mut self, baseline: Self::Baseline) -> Result<Judgement>;

    /// Completes the judgement of the best attempt with the measures that no author may learn from.
    async fn conclude(&mut self, judgement: &Judgement) -> Result<Judgement>;
}
