//! The unit tests that an author offers, and which of them stay. The built-in author of unit tests is here too.

mod candidates;
mod recorder;
mod task;

pub use candidates::{Candidates, Rejection};
pub use recorder::Recorder;
pub use task::Task;
