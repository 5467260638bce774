//! Unit tests: what a language supplies, so that they can be written, run and measured.

mod failure;
mod goal;
mod module;
mod settings;
mod side_effect;
mod style;

pub use failure::{Failure, FailureKind};
pub use goal::Goal;
pub use module::{
    Build, Conventions, Dependency, Description, Module, Order, Recording, Run, TestLocation, TestRun, Trial,
};
pub use settings::{ChallengeLimits, Settings, TIME_ON_A_MUTANT};
pub use side_effect::{SideEffect, TestSandbox};
pub use style::{commonest, read_knowledge_base};
