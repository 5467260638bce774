//! Compiles and runs a suite with the project's own tools.
//!
//! `build_tool` asks Gradle or Maven once for the project's [`Facts`]. From then on everything happens in `jvm`'s warm
//! workers. `command` runs the tests of any other language. No code of the user's ever runs in Antigen's own process,
//! and only the live runs of the user's own tests run outside the sandbox.

mod build_tool;
mod channel;
mod command;
mod jvm;
mod sandboxed;
mod user_cache;

pub use build_tool::{BuildTool, Facts, MainCode, Purpose, path_list, version_of};
pub use channel::{Channel, Child};
pub use command::{CommandSettings, TestCommand};
pub use jvm::{
    HOST_COMMAND, JUNIT, Jdk, Jvm, JvmSettings, Library, Modules, SHARED_SOURCES, WarmUp, argument_file,
    check_libraries, declaration, declarations, host_worker, java_command, quick_options, survives_as_utf8,
};
pub use user_cache::cache_folder;
