//! Runs of tests: live, as a control, and with a change made to their replies.

mod brittleness;
mod dependencies;
mod field_faults;
mod first_control;
mod injection;
mod outcome;
mod result_cache;
mod session;
mod test_case;
mod worker;

pub use brittleness::find_brittleness;
pub use field_faults::FieldFaults;
pub use first_control::FirstControl;
pub use injection::{FaultSet, Injection};
pub use outcome::{OUT_OF_TIME, TestOutcome, TestResult};
pub use result_cache::ResultCache;
pub use session::{Change, RunState, Session};
pub use test_case::TestCase;
pub use worker::{Worker, WorkerProxies, Workers};
