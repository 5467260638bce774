//! Tests that try to break an implementation, written from a task or a change.
//!
//! The [`Tester`] is the loop's author, and learns no more of the code than `code` gives out. The [`Copier`] is its
//! toolchain, and the [`ChallengeJudge`] its judge.

mod change;
mod code;
mod coder;
mod defect;
mod discovery;
mod judge;
mod limits;
mod mutants;
mod objections;
mod packages;
mod prompt;
mod runs;
mod subject;
mod tester;
mod workspace;

pub use change::read_change;
pub use coder::{Coder, Signal};
pub use discovery::{Discovery, Supported};
pub use judge::ChallengeJudge;
pub use limits::Limits;
pub use subject::Subject;
pub use tester::{Model, Tester};
pub use workspace::{ChallengeWorkspace, Copier, Settings};
