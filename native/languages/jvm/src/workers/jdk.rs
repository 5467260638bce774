//! The files of a JDK, and starting its tools.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use crate::java_home::INSTALL_HINT;
use antigen_base::{Error, Result};
use antigen_process::ProcessTree;
use antigen_runner::Child;
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::arguments::{argument_file, private_file, quoted};
use super::quick_options;

const MINIMUM_VERSION: u32 = 17;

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

    /// The file holds the arguments, and must exist until the JVM has started.
    pub fn java(&self, arguments: &[String]) -> Result<(Command, NamedTempFile)> {
        let (file, mut command) = (argument_file(arguments)?, Command::new(self.tool("java")));
        command.arg(format!("@{}", file.path().display()));
        Ok((command, file))
    }

    /// Starts a short-lived JVM whose main class calls back. `prepare` sets its folder and its environment.
    pub async fn start(&self, arguments: &[String], prepare: impl FnOnce(&mut Command)) -> Result<Child> {
        let (mut command, _arguments) = self.java(&[&quick_options(arguments), arguments].concat())?;
        prepare(&mut command);
        Child::start(command).await.map_err(|cause| super::does_not_start(&cause.to_string()))
    }

    /// Compiles Antigen's own Java. Returns the compiler's error, if it has one.
    pub async fn javac(&self, arguments: &[String]) -> Result<Option<String>> {
        let (file, mut command) = (private_file(quoted(arguments).as_bytes())?, Command::new(self.tool("javac")));
        // Unlike `java`, it reads the file in its JVM's own encoding.
        let options = quick_options(&[]).into_iter().chain(["-Dfile.encoding=UTF-8".to_owned()]);
        command.args(options.map(|option| format!("-J{option}"))).args(["-nowarn", "-proc:none"]);
        command.arg(format!("@{}", file.path().display()));
        let mut javac = ProcessTree::spawn(command).map_err(|cause| Error::io("start", &self.tool("javac"), &cause))?;
        Ok(if javac.wait().await.is_ok_and(|status| status.success()) { None } else { Some(javac.output().await) })
    }

    pub(crate) fn libjvm(&self) -> Option<PathBuf> {
        let paths = ["lib/server/libjvm.so", "lib/server/libjvm.dylib", "bin/server/jvm.dll"];
        paths.iter().map(|path| self.home.join(path)).find(|library| library.is_file())
    }

    pub(crate) fn has_security_manager(&self) -> bool {
        self.version().is_some_and(|version| version < 24)
    }

    pub fn version(&self) -> Option<u32> {
        let version = self.release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
    }
}
