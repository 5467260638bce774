//! Unit tests in any language: choosing what to test, judging by coverage and mutants, and keeping what gains.
//!
//! An ecosystem takes part by being a [`Module`]. Nothing else here knows a build tool or a test framework.

mod brief;
mod catalog;
mod debt;
pub mod git;
mod goal;
mod judge;
mod ledger;
mod module;
mod quality;
mod recorder;
mod scope;
mod settings;
mod shelf;
mod side_effect;
mod strategy;
mod style;
mod suspects;

pub use brief::Brief;
pub use catalog::Catalog;
pub use debt::rank;
pub use goal::Goal;
pub use judge::{CodeJudge, Rigour};
pub use ledger::{Ledger, Rejection};
pub use module::{Build, Compiler, Description, FailureKind, Habits, Home, Module, Need, Order, Run, TestRun};
pub use quality::cannot_fail;
pub use recorder::Recorder;
pub use scope::Scope;
pub use settings::{SHARE_OF_ONE_TEST, Settings, TIME_ON_A_MUTANT};
pub use shelf::TestTree;
pub use side_effect::{SideEffect, TestSandbox};
pub use strategy::choose_strategy;
pub use style::{commonest, read_knowledge_base};
pub use suspects::{Expectation, expectations, with_suspects_enabled};
