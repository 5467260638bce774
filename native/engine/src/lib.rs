//! The loop that writes, compiles, runs and judges a suite.
//!
//! It knows no language, judge, model or build tool. It prints nothing, and reports through events.

mod attempt;
mod generation;
mod roles;
mod stages;
#[cfg(test)]
mod tests;

pub use attempt::{Attempt, AttemptResult};
pub use generation::{Conclusion, Generation};
pub use roles::{Author, AuthorInput, AuthorStatus, Installed, Judge, SuiteStore, Toolchain, ValueSource};
pub use stages::Stages;
