//! The sandbox of unit tests, and what the tests in it did beyond their own temporary files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use antigen_base::{Result, files, lock};
use antigen_sandbox::{Denial, Policy, Record, Sandbox};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

/// What a runtime looks for in the home by itself, whatever a test does: Node its modules, and the JDK its settings.
const READ_BY_RUNTIMES: [&str; 4] = [".node_modules", ".node_libraries", ".java.policy", ".accessibility.properties"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum SideEffect {
    Denied(Denial),
    /// It changed this path below the private home, which stands in for the user's.
    HomeWrite(PathBuf),
    /// It looked at this path below the private home. What it does with a file there may not have shown.
    HomeRead(PathBuf),
    /// It changed or deleted this file of the project's copy.
    Project(String),
}

pub struct TestSandbox {
    pub sandbox: Sandbox,
    variables: Vec<(String, OsString)>,
    records: Mutex<Vec<Record>>,
    /// When each entry of the private home was last changed. `None` if the home is not watched.
    home: Option<Mutex<BTreeMap<PathBuf, Option<SystemTime>>>>,
}

impl SideEffect {
    pub fn is_denial(&self) -> bool {
        matches!(self, Self::Denied(_))
    }

    /// Whether passing tests are known to do the same. In the user's home, only the very same path counts.
    pub fn is_among(&self, known: &[Self]) -> bool {
        let is_in_home = |path: &Path| std::env::home_dir().is_some_and(|home| path.starts_with(home));
        known.iter().any(|other| match (self, other) {
            (Self::Denied(Denial::Write(path)), _) if is_in_home(path) => self == other,
            (Self::Denied(one), Self::Denied(other)) => one.is_like(other),
            _ => self == other,
        })
    }

    pub fn reason(&self) -> String {
        match self {
            Self::Denied(denial) => denial.reason(),
            Self::HomeWrite(path) | Self::HomeRead(path) => format!(
                "It uses ~/{}. Once committed, it would use the real home folder. Give the code a temporary folder.",
                files::slashed(path)
            ),
            Self::Project(file) => {
                format!("It changes {file}. Once committed, it would change that file of the project.")
            }
        }
    }
}

impl TestSandbox {
    /// The use of the home is watched if the policy records reads. Each command gets the `variables`, of which
    /// the last of a name counts.
    pub fn new(policy: Policy, variables: &[(String, OsString)]) -> Result<Self> {
        let watches_home = policy.records_reads;
        let sandbox = Sandbox::new(policy)?;
        let home = watches_home.then(|| Mutex::new(entries_below(sandbox.home())));
        Ok(Self { sandbox, variables: variables.to_vec(), records: Mutex::default(), home })
    }

    pub fn watches_home(&self) -> bool {
        self.home.is_some()
    }

    /// It must be the last change to the command.
    pub fn confine(&self, command: &mut Command) -> Result<()> {
        for (name, value) in self.variables.iter().rev() {
            if command.as_std().get_envs().all(|(own, _)| own != name.as_str()) {
                command.env(name, value);
            }
        }
        let record = self.sandbox.confine(command)?;
        lock(&self.records).push(record);
        Ok(())
    }

    /// What its programs did since the last call. Denials come first.
    pub fn take_side_effects(&self) -> Vec<SideEffect> {
        let records = lock(&self.records);
        let mut effects: Vec<_> = records
            .iter()
            .flat_map(Record::take_denials)
            .filter(|it| !it.is_of_tools())
            .map(SideEffect::Denied)
            .collect();

        let Some(known) = &self.home else { return effects };
        let (home, mut known) = (self.sandbox.home(), lock(known));
        let now = entries_below(home);
        let inner = |path: &Path| path.strip_prefix(home).ok().map(Path::to_owned);
        let changed = now.keys().rev().chain(known.keys()).filter(|path| now.get(*path) != known.get(*path));
        effects.extend(changed.filter_map(|path| inner(path)).map(SideEffect::HomeWrite));
        let read = records.iter().flat_map(|record| record.take_reads().into_keys()).filter_map(|path| inner(&path));
        let read = read.filter(|path| READ_BY_RUNTIMES.iter().all(|folder| !path.starts_with(folder)));
        effects.extend(read.map(SideEffect::HomeRead));
        // The next test must not find what this one made.
        for path in now.keys().rev().filter(|path| !known.contains_key(*path)) {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
        *known = entries_below(home);
        effects
    }
}

/// It follows no link.
fn entries_below(folder: &Path) -> BTreeMap<PathBuf, Option<SystemTime>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), entry.metadata().ok().and_then(|it| it.modified().ok()))).collect()
}
