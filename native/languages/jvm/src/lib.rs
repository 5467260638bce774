//! Java and Kotlin.
//!
//! `build_tool` asks Gradle or Maven once for the project's [`Facts`]. After that, `workers` compile and run API tests,
//! and `units` compiles, runs and measures unit tests.

mod build_tool;
mod units;
mod workers;

pub use build_tool::{BuildTool, Facts, MainCode, Purpose, path_list, version_of};
pub use units::JvmModule;
pub use workers::{
    HOST_COMMAND, JUNIT, Jdk, Jvm, JvmSettings, Library, Modules, SHARED_SOURCES, WarmUp, argument_file,
    check_libraries, declaration, declarations, host_worker, java_command, quick_options, survives_as_utf8,
};
