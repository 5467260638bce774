//! How judges and authors run tests without knowing their language. Each crate in `languages` implements this.
//!
//! No code of the user's runs in Antigen's own process. Only the live runs of the user's own API tests run outside the
//! sandbox.

mod channel;
pub mod check;
mod command;
pub mod editor;
mod hooks;
mod language;
mod runner;
mod suite_style;
pub mod units;
pub mod user_cache;
mod worker_sandbox;

pub use channel::{Channel, Child, expiry};
pub use check::Check;
pub use command::{
    CommandSettings, CommandSupport, CommandToolchain, HookVariable, MOCKED_HTTP, SPEC_VARIABLE, SuiteTools,
    TestCommand,
};
pub use hooks::write_hooks;
pub use language::{ChallengeProject, ChallengeSetup, LanguageSupport, Package, TestStyle, path_variable_for};
pub use runner::{
    ApiAddress, Capabilities, Denial, Failure, FailureCause, Input, Mode, Route, Run, RunEnd, Runner, Selection,
    TestEvent, TestNode, TestResult, WHOLE_COMMAND,
};
pub use suite_style::{Application, SuiteFramework, SuiteStyle, test_name};
pub use worker_sandbox::{WorkerSandbox, possible_inputs};
