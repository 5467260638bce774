//! What the unit tests of Node, Python and Go have in common.
//!
//! A [`ScriptModule`] runs tests in a copy of the project, and tries each mutant. A language takes part by implementing
//! [`ScriptLanguage`] and [`Tools`].

mod conventions;
mod copy;
mod discovery;
mod journal;
mod judging;
mod language;
mod module;
mod module_state;
mod mutation;
mod session;
mod test_locations;
mod tools;

pub use copy::{Copy, Overlay};
pub use discovery::may_hold_tests;
pub use journal::{Journal, write_plan};
pub use language::{Convention, Layout, Opened, ScriptLanguage, TestFileRules};
pub use module_state::ScriptModule;
pub use mutation::OUT_OF_TIME;
pub use tools::{EarlyExit, LOADED, MutantResult, PendingMutant, Plan, SuiteRun, Tools, WorkDir, test_name, texts};
