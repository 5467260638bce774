//! The unit tests that an author offers, and which of them stay. The built-in author of unit tests is here too.
//!
//! A model's API tests follow the same `rules`.

mod candidates;
mod recorder;
pub mod rules;
mod task;

pub use candidates::{Candidates, Rejection};
pub use recorder::Recorder;
pub use task::Task;
