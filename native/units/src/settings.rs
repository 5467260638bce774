//! What every ecosystem's modules are set up with.

use std::path::PathBuf;
use std::time::Duration;

use antigen_engine::{Events, Secrets};

/// A new test that takes longer is no unit test. The first of a run also loads the mocks and the framework.
const NEW_TEST_LIMIT: Duration = Duration::from_secs(30);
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
    pub secrets: Secrets,
    pub events: Events,
}

impl Settings {
    pub fn time_for_a_test(&self, is_new: bool) -> Duration {
        (self.test_timeout / SHARE_OF_ONE_TEST).min(if is_new { NEW_TEST_LIMIT } else { self.test_timeout })
    }
}
