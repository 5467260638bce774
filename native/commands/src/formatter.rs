//! Passes generated files through the project's own formatter, since its build may fail on a file that is not formatted.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_jvm::Facts;
use antigen_syntax::Language;

/// `files` have full paths. No other file is changed. A project with no formatter is left as it is.
pub async fn format(
    project: &Path,
    language: Language,
    facts: Option<&Facts>,
    files: &[PathBuf],
    timeout: Duration,
) -> Result<()> {
    match (language, facts) {
        _ if files.is_empty() => Ok(()),
        (Language::Python, _) => antigen_python::format(project, files, timeout).await,
        _ if language.is_node() => antigen_node::format(project, files, timeout).await,
        (_, Some(facts)) => antigen_jvm::format(facts, files, timeout).await,
        (_, None) => Ok(()),
    }
}
