//! Unit tests in any language: choosing what to test, judging by coverage and mutants, and keeping what gains.
//!
//! An ecosystem takes part by being a [`Module`]. Nothing else here knows a build tool or a test framework.

mod artifacts;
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
mod strategy;
mod style;

pub use artifacts::{is_environment, is_made_by_a_tool};
pub use brief::Brief;
pub use catalog::Catalog;
pub use debt::rank;
pub use goal::Goal;
pub use judge::{CodeJudge, Rigour};
pub use ledger::{Ledger, Rejection};
pub use module::{Build, Compiler, Description, Habits, Home, Module, Need, Order, Run, TestRun};
pub use quality::credentials_in;
pub use recorder::Recorder;
pub use scope::Scope;
pub use settings::{SHARE_OF_ONE_TEST, Settings};
pub use shelf::TestTree;
pub use strategy::choose_strategy;
pub use style::{commonest, read_knowledge_base};
