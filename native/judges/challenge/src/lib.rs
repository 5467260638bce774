//! Tests that try to break an implementation, written from a task or a change.
//!
//! The [`Tester`] is the loop's author, and learns no more of the code than `code` gives out. The [`Copier`] is its
//! toolchain, and the [`ChallengeJudge`] its judge. Only `outline`, `place` and `runners` know a language.

mod change;
mod code;
mod coder;
mod defect;
mod discovery;
mod judge;
mod mutants;
mod outline;
mod packages;
mod place;
mod prompt;
mod runners;
mod sandbox;
mod subject;
mod tester;
mod workspace;

pub use coder::{Coder, Signal};
pub use discovery::Discovery;
pub use judge::ChallengeJudge;
pub use sandbox::Limits;
pub use subject::Subject;
pub use tester::{Model, Tester};
pub use workspace::{ChallengeWorkspace, Copier, Settings};
