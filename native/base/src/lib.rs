//! What every crate needs in the same form: errors, files, secrets and text.

mod error;
pub mod files;
pub mod paths;
mod secrets;
mod source_text;
mod suite;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use secrets::{DataExchange, Secrets, StandIns};
pub use source_text::SourceText;
pub use suite::{Layout, Suite};

/// A thread that panicked while it held the lock is no reason to stop the others.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
