//! The files of a JDK.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result};

const MINIMUM_VERSION: u32 = 17;
const INSTALL_HINT: &str = "Install JDK 17 or later, and point JAVA_HOME at it.";

#[derive(Debug, Clone)]
pub struct Jdk {
    home: PathBuf,
    /// The `release` file, which identifies the exact build.
    pub release: String,
}

impl Jdk {
    pub fn at(home: &Path) -> Result<Self> {
        let release = std::fs::read_to_string(home.join("release")).unwrap_or_default();
        let jdk = Self { home: home.to_owned(), release };
        let refuse = |cause: &str| {
            Err(Error::unavailable(format!("No usable JDK at {}: {cause}", home.display())).hint(INSTALL_HINT))
        };
        if !jdk.tool("javac").is_file() {
            return refuse("it has no bin/javac, and Antigen needs the compiler");
        }
        match jdk.version() {
            Some(version) if version < MINIMUM_VERSION => refuse("it is older than 17"),
            _ => Ok(jdk),
        }
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(format!("{name}{EXE_SUFFIX}"))
    }

    pub(crate) fn libjvm(&self) -> Option<PathBuf> {
        let places = ["lib/server/libjvm.so", "lib/server/libjvm.dylib", "bin/server/jvm.dll"];
        places.iter().map(|place| self.home.join(place)).find(|library| library.is_file())
    }

    pub fn version(&self) -> Option<u32> {
        let version = self.release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }
}

/// Checks for the Java that a build tool would start on, to say so more plainly than its script would.
pub fn require_java() -> Result<()> {
    let cause = match std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
        Some(home) if home.join("bin").join(format!("java{EXE_SUFFIX}")).is_file() => return Ok(()),
        Some(home) => format!("JAVA_HOME is {}, which has no bin/java", home.display()),
        None if which::which("java").is_ok() => return Ok(()),
        None => "JAVA_HOME is not set, and no java is on PATH".to_owned(),
    };
    Err(Error::unavailable(format!("No JDK was found: {cause}")).hint(INSTALL_HINT))
}

/// The JDK that Maven's script starts on.
pub fn default_java_home() -> PathBuf {
    let given = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let on_path = || Some(which::which("javac").ok()?.canonicalize().ok()?.parent()?.parent()?.to_owned());
    given.or_else(on_path).unwrap_or_default()
}
