//! The judge of API tests. It records a suite once, then replays each test with one fault at a time in its replies.
//!
//! `traffic` is the proxy and the recording, `body` the changes to JSON, `plan` the faults that a recording offers,
//! `behaviour` the bugs that give well-formed replies, `replay` the stand-in for the server, and `execution` the runs from
//! which verdicts are drawn.

mod advice;
mod behaviour;
mod body;
mod check;
mod execution;
mod fault_run;
mod json;
mod judge;
mod live_run;
mod messages;
mod plan;
mod replay;
mod settings;
mod test_runs;
#[cfg(test)]
mod tests;
mod traffic;
mod verdict;

pub use judge::FaultJudge;
pub use live_run::CleanRun;
pub use settings::{HeldOut, JudgeSettings, ReferenceSample};
pub use traffic::Target;
