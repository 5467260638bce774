//! The limits of a challenge's tests, and the sandbox that they run in.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use antigen_events::challenge::Confinement;
use antigen_sandbox::{Policy, Variables};

/// The folders of the home that hold credentials.
const PRIVATE: [&str; 8] = [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".claude"];

#[derive(Debug, Clone)]
pub struct Limits {
    /// For one test.
    pub time: Duration,
    pub memory_mb: u64,
    /// What the user lets the tests reach.
    pub allowed: Policy,
    pub variables: Vec<(String, OsString)>,
}

impl Limits {
    /// The tests get no variable that the user has not named, and cannot read the user's credentials.
    pub(crate) fn policy(&self) -> Policy {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let holds_programs = |folder: &PathBuf| std::env::split_paths(&path).any(|it| it.starts_with(folder));
        let private = std::env::home_dir().into_iter().flat_map(|home| PRIVATE.map(|name| home.join(name)));
        let hide = private.filter(|folder| folder.is_dir() && !holds_programs(folder)).collect();
        Policy { hide, variables: Variables::Essential, ..self.allowed.clone() }
    }

    pub(crate) fn confinement(&self, sandbox: bool, is_on_jvm: bool) -> Confinement {
        let Self { time, memory_mb, allowed, variables } = self;
        Confinement {
            seconds_a_test: time.as_secs_f64(),
            memory_mb: (is_on_jvm || cfg!(target_os = "linux")).then_some(*memory_mb),
            sandbox,
            bubblewrap: false,
            why_no_bubblewrap: Some("Antigen's own sandbox has replaced it".to_owned()),
            network: allowed.is_network_open,
            variables: variables.iter().map(|(name, _)| name.clone()).collect(),
            tester_is_blind: true,
        }
    }
}
