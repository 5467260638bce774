//! The check that would catch a fault. It holds no value of the server's, which may be fresh or secret.

mod python;
mod rest_assured;
mod words;

use std::path::Path;

use crate::body::Fault;

/// How the advice is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AdviceStyle {
    #[default]
    RestAssured,
    Python,
    /// A sentence, for tests whose assertion library is not known.
    Words,
}

impl AdviceStyle {
    /// For the tests that a command runs. Without a command, they are the JVM's.
    pub fn of_command(words: &[String]) -> Self {
        let is_python = |word: &String| {
            let (path, is_named) = (Path::new(word), |name: &str| name == "pytest" || name.starts_with("python"));
            path.extension().is_some_and(|it| it == "py")
                || path.file_stem().and_then(|it| it.to_str()).is_some_and(is_named)
        };
        match words {
            [] => Self::RestAssured,
            _ if words.iter().any(is_python) => Self::Python,
            _ => Self::Words,
        }
    }

    /// Completes "Add …".
    pub(crate) fn assertion(self, fault: &Fault) -> String {
        match self {
            Self::RestAssured => rest_assured::assertion(fault),
            Self::Python => python::assertion(fault).unwrap_or_else(|| words::assertion(fault)),
            Self::Words => words::assertion(fault),
        }
    }
}
