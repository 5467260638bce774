//! The error that ends a run: what failed, why, and what to try.

use std::fmt;
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// Names the file, the location and the cause. The first line stands alone as a summary.
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The command line, the configuration or the spec is wrong.
    BadInput,
    /// Something that the run needs is missing or down.
    Unavailable,
}

impl Error {
    pub fn bad_input(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::BadInput, message: message.into(), hint: None }
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unavailable, message: message.into(), hint: None }
    }

    /// A failure to `action` (a verb) one of Antigen's own files.
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::unavailable(format!("Cannot {action} {}: {cause}", path.display()))
            .hint("Check the path's permissions and the free space on its disk.")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.hint.as_ref().map_or(Ok(()), |hint| write!(formatter, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}
