//! Unit tests in any language: choosing what to test, judging by coverage and mutants, and keeping what gains.
//!
//! An ecosystem takes part by being a [`Module`]. Nothing else here knows a build tool or a test framework.

mod candidates;
mod catalog;
mod debt;
pub mod git;
mod goal;
mod judge;
mod module;
mod quality;
mod recorder;
mod scope;
mod settings;
mod side_effect;
mod store;
mod strategy;
mod style;
mod suspects;
mod task;

pub use candidates::{Candidates, Rejection};
pub use catalog::Catalog;
pub use debt::rank;
pub use goal::Goal;
pub use judge::{CodeJudge, JudgeOptions};
pub use module::{
    Build, Compiler, Conventions, Dependency, Description, FailureKind, Module, Order, Run, TestLocation, TestRun,
};
pub use quality::cannot_fail;
pub use recorder::Recorder;
pub use scope::Scope;
pub use settings::{SHARE_OF_ONE_TEST, Settings, TIME_ON_A_MUTANT};
pub use side_effect::{SideEffect, TestSandbox};
pub use store::TestTree;
pub use strategy::choose_strategy;
pub use style::{commonest, read_knowledge_base};
pub use suspects::{Expectation, expectations, with_suspects_enabled};
pub use task::Task;
