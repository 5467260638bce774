//! Judges unit tests by coverage, mutants and quality, in any language.

mod debt;
mod judge;
mod suspects;
mod trials;

pub use debt::rank;
pub use judge::{CodeJudge, Compiler, JudgeOptions};
pub use suspects::with_suspects_enabled;
