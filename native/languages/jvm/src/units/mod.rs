//! Unit tests for Java and Kotlin: JUnit runs them, JaCoCo and PIT judge them, and the explorer records them.
//!
//! The Java that does this is in `java-units/`. None of the project's code runs in Antigen's own process.

mod class_graph;
mod compile;
mod conventions;
mod module_state;

mod edited_tests;
mod libraries;
mod module;
mod module_path;
mod pit;
mod promises;
mod recording;
mod reuse;
mod samples;
mod session;
mod single_mutant;
mod sources;
mod test_class;
mod tool_jvm;
mod work_dir;

pub use module_state::JvmModule;
pub use tool_jvm::keep_compilers_warm;

/// A path as an argument.
fn text(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
