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
