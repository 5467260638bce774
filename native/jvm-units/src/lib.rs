//! Unit tests for Java and Kotlin: JUnit runs them, JaCoCo and PIT judge them, and the explorer records them.
//!
//! The Java that does this is in `java/`. None of the project's code runs in Antigen's own process.

mod compile;
mod habits;

mod libraries;
mod module;
mod pit;
mod recording;
mod samples;
mod session;
mod sources;
mod test_class;
mod workshop;

pub use module::JvmModule;

/// A path as an argument.
fn text(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
