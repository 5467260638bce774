//! What every crate needs in the same form: errors, files, globs, secrets, text and YAML.

mod error;
pub mod files;
mod globs;
pub mod paths;
pub mod pattern_text;
mod secrets;
mod source_text;
mod suite;
pub mod text;
pub mod yaml;

pub use error::{Error, ErrorKind, Result};
pub use globs::{FileGlob, glob_matches};
pub use secrets::{DataExchange, Secrets, StandIns};
pub use source_text::SourceText;
pub use suite::{Layout, MANIFEST_FILE, Suite, is_schema};

/// Ignores poisoning, since a thread that panicked is no reason to stop the others.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
