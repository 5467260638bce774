//! What the judge is asked to do.

use std::path::PathBuf;
use std::sync::Arc;

use antigen_config::Config;
use antigen_engine::{Events, Secrets};
use antigen_openapi::Spec;
use antigen_report::{Goal, Shard};

use crate::Target;

pub struct JudgeSettings {
    pub target: Target,
    pub spec: Option<Arc<Spec>>,
    /// The spec's file, as reports name it.
    pub spec_name: String,
    pub config: Config,
    pub goal: Goal,
    pub held_out: HeldOut,
    /// Globs of the tests to run. Empty means all.
    pub tests: Vec<String>,
    /// Globs of the classes that people wrote. They may be strict about new fields on purpose.
    pub users_classes: Vec<String>,
    /// Whether each test that was not needed for a catch must still show that it can fail.
    pub probes_each_test: bool,
    /// A recording to judge from, in place of the live runs.
    pub recording: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub reference: Option<ReferenceSample>,
    /// Where verdicts are kept for the next run.
    pub memory: PathBuf,
    /// Whether those that are there are ignored.
    pub is_fresh: bool,
    pub secrets: Secrets,
    pub events: Events,
}

/// When the faults off the gate are injected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeldOut {
    Never,
    AtOnce,
    /// When the loop is over, so that no author learns of them.
    AtTheEnd,
}

/// The verdicts to reach again the slow way.
#[derive(Debug, Clone, Copy)]
pub struct ReferenceSample {
    pub size: usize,
    pub seed: u64,
}

impl JudgeSettings {
    pub(crate) fn present(&self, message: &str) -> String {
        crate::verdict::presentable(message, &self.secrets)
    }
}
