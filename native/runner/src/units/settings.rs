//! What every ecosystem's modules are set up with.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use antigen_base::{Result, Secrets};
use antigen_events::Events;
use antigen_sandbox::{Policy, Variables};

use crate::units::TestSandbox;

/// A new test that takes longer is no unit test. The first of a run also loads the mocks and the framework.
const NEW_TEST_LIMIT: Duration = Duration::from_secs(30);
/// How long a failing test may take on a mutant that might make it pass. A mutant may loop for ever.
pub const TIME_ON_A_MUTANT: Duration = Duration::from_secs(15);
/// One of people's tests may take this share of the limit for all of them.
pub const SHARE_OF_ONE_TEST: u32 = 5;

#[derive(Clone)]
pub struct Settings {
    pub project: PathBuf,
    /// Antigen's scratch folder.
    pub work: PathBuf,
    pub knowledge_base: Option<PathBuf>,
    /// Globs over the names of people's tests. With none, all count.
    pub tests: Vec<String>,
    pub has_strong_mutants: bool,
    pub jobs: usize,
    pub build_timeout: Duration,
    pub test_timeout: Duration,
    pub mutation_timeout: Duration,
    /// What tests and mutants may reach.
    pub sandbox: Policy,
    /// More variables for tests and mutants.
    pub variables: Vec<(String, OsString)>,
    /// The interpreter to use, in the place of the one that would be found.
    pub python: Option<PathBuf>,
    pub secrets: Secrets,
    pub events: Events,
}

impl Settings {
    /// `watches_home` is for new tests, and slows each read of a file. `folder` can be written too.
    pub fn new_sandbox(&self, watches_home: bool, folder: Option<PathBuf>) -> Result<TestSandbox> {
        let mut policy = Policy { records_reads: watches_home || self.sandbox.records_reads, ..self.sandbox.clone() };
        policy.write.extend(folder);
        TestSandbox::new(policy, &self.variables)
    }

    /// The value that tests would be given.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.variables.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var_os(name).filter(|_| self.sandbox.variables == Variables::All))
    }

    pub fn time_for_a_test(&self, is_new: bool) -> Duration {
        (self.test_timeout / SHARE_OF_ONE_TEST).min(if is_new { NEW_TEST_LIMIT } else { self.test_timeout })
    }
}
