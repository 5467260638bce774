//! What the judge is asked to do.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use antigen_base::Secrets;
use antigen_config::Config;
use antigen_events::Events;
use antigen_openapi::{Operation, Spec};
use antigen_report::{Goal, Report, Shard, SourceLine};

use crate::Target;

pub struct JudgeSettings {
    pub target: Target,
    pub spec: Option<Arc<Spec>>,
    /// The spec's file, as reports name it. Empty if the spec is not a file.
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
    /// Whether to judge a user's other tests although some fail.
    pub sets_failures_aside: bool,
    /// A recording to judge from, in place of the live runs.
    pub recording: Option<PathBuf>,
    pub shard: Option<Shard>,

    pub reference: Option<ReferenceSample>,
    /// Where verdicts are kept for the next run.
    pub result_cache: PathBuf,
    /// Whether those that are there are ignored.
    pub is_fresh: bool,
    pub secrets: Secrets,
    pub events: Events,
}

/// When to inject the faults that do not count for the goal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeldOut {
    Never,
    AtOnce,
    /// When the loop is over, so that no author learns of them.
    AtTheEnd,
}

/// The verdicts to check again with a new worker for each run.
#[derive(Debug, Clone, Copy)]
pub struct ReferenceSample {
    pub size: usize,
    pub seed: u64,
}

impl JudgeSettings {
    /// Where the spec describes an operation.
    pub(crate) fn line_of(&self, operation: &Operation) -> Option<SourceLine> {
        let spec = self.spec.as_ref().filter(|_| !self.spec_name.is_empty())?;
        Some(SourceLine { file: self.spec_name.clone(), line: spec.line_of(operation) })
    }

    /// Notes in a report where the spec describes the operations of its findings, regressions and behaviour gaps.
    pub(crate) fn locate(&self, report: &mut Report) {
        let findings = report.finding_groups.iter().filter_map(|group| Some(&group.example()?.operation));
        let with_bugs = findings.chain(report.regressions.iter().map(|it| &it.operation)).cloned();
        let names: HashSet<String> = with_bugs.chain(report.behaviour_gaps().map(|it| it.operation())).collect();
        let operations =
            self.spec.iter().flat_map(|spec| &spec.operations).filter(|it| names.contains(&it.to_string()));
        report.operation_lines = operations.filter_map(|it| Some((it.to_string(), self.line_of(it)?))).collect();
    }

    pub(crate) fn present(&self, message: &str) -> String {
        crate::messages::presentable(message, &self.secrets)
    }

    pub(crate) fn present_reason(&self, reason: &str) -> String {
        crate::messages::presentable_reason(reason, &self.secrets)
    }
}
