//! Finds the Java that the user's build tool starts on.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use antigen_base::{Error, Result, files};

pub const INSTALL_HINT: &str = "Install JDK 17 or later, and point JAVA_HOME at it.";

/// Checks for the Java that a build tool would start on, to say so more plainly than its script would.
pub fn require_java() -> Result<()> {
    let cause = match given_java_home() {
        Some(home) if home.join("bin").join(format!("java{EXE_SUFFIX}")).is_file() => return Ok(()),
        Some(home) => format!("JAVA_HOME is {}, which has no bin/java", home.display()),
        None if which::which("java").is_ok() => return Ok(()),
        None => "JAVA_HOME is not set, and no java is on PATH".to_owned(),
    };
    Err(Error::unavailable(format!("No JDK was found: {cause}")).hint(INSTALL_HINT))
}

/// The JDK that Maven's script starts on.
pub fn default_java_home() -> PathBuf {
    let on_path = || Some(files::resolve(&which::which("javac").ok()?).ok()?.parent()?.parent()?.to_owned());
    given_java_home().or_else(on_path).unwrap_or_default()
}

fn given_java_home() -> Option<PathBuf> {
    std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}
