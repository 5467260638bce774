//! The settings of a module, in any language.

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
const SHARE_OF_ONE_TEST: u32 = 5;
/// Each hang costs the whole time limit, and `challenge` has its verdict after the first.
const MAX_CHALLENGE_CRASHES: usize = 3;

#[derive(Clone)]
pub struct Settings {
    pub project: PathBuf,
    /// Antigen's scratch folder.
    pub work: PathBuf,
    pub knowledge_base: Option<PathBuf>,
    /// Globs over the names of people's tests. With none, all count.
    pub tests: Vec<String>,
    pub has_strong_mutants: bool,
    /// Whether to reuse no result of an earlier run.
    pub is_fresh: bool,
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
    /// Set while `challenge` runs its tests. They are then run as they are, and nothing is measured.
    pub challenge: Option<ChallengeLimits>,
    pub secrets: Secrets,
    pub events: Events,
}

#[derive(Debug, Clone, Copy)]
pub struct ChallengeLimits {
    /// For one test.
    pub time: Duration,
    pub memory_mb: u64,
}

impl Settings {
    /// With all of people's tests, one job, the strictest sandbox, and a minute for each limit.
    pub fn new(project: PathBuf, secrets: Secrets, events: Events) -> Self {
        let (work, knowledge_base, tests, sandbox, variables, python, challenge) = Default::default();
        let minute = Duration::from_secs(60);
        Self {
            project,
            work,
            knowledge_base,
            tests,
            has_strong_mutants: false,
            is_fresh: true,
            jobs: 1,
            build_timeout: minute,
            test_timeout: minute,
            mutation_timeout: minute,
            sandbox,
            variables,
            python,
            challenge,
            secrets,
            events,
        }
    }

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
        let usual =
            (self.test_timeout / SHARE_OF_ONE_TEST).min(if is_new { NEW_TEST_LIMIT } else { self.test_timeout });
        self.challenge.map_or(usual, |limits| limits.time)
    }

    /// Whether to leave out the remaining tests, once so many have hung or have ended their process.
    pub fn stops_after(&self, crashes: usize) -> bool {
        self.challenge.is_some() && crashes >= MAX_CHALLENGE_CRASHES
    }

    /// How long a test framework may take to start, and between two tests.
    pub fn time_to_start(&self) -> Duration {
        self.time_for_a_test(false) + self.challenge.map_or(Duration::ZERO, |_| NEW_TEST_LIMIT)
    }
}
