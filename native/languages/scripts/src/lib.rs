//! Unit tests for TypeScript, JavaScript, Go and Python.
//!
//! A [`ScriptModule`] is the same for all of them: it runs tests in a copy of the project, and tries each mutant. What
//! differs is behind `tools::Tools`, which `node`, `go` and `python` implement.

mod conventions;
pub mod copy;
mod discovery;
mod go;
mod journal;
mod module;
mod mutation;
pub mod node;
pub mod python;
mod session;
mod store;
mod test_locations;
mod tools;

pub use discovery::may_hold_tests;
pub use module::ScriptModule;
