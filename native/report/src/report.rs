//! The full report, as `report.json` holds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};
use antigen_events::{
    Access, Comparison, FaultCounts, FaultScore, Finding, FindingCounts, FindingGroup, FindingKind, Judgement,
    ReferenceCheck, Regression, TestName, TestNote, Trace, Unreached,
};
use serde::{Deserialize, Serialize};

use crate::wording::counted;
use crate::{CodeReport, Judged, Share};

pub const REPORT_FILE: &str = "report.json";
/// It goes up only when a field is removed or changes its meaning.
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: u32,
    pub rate: f64,
    pub score: FaultScore,
    pub held_out: Option<FaultCounts>,
    pub reused: usize,
    pub shortfalls: Vec<String>,
    pub baseline: Option<Comparison>,
    pub reference: Option<ReferenceCheck>,
    /// Set where it holds only a share of the faults.
    pub shard: Option<Share>,
    pub unreached: Vec<String>,
    /// The operations that were not safe to call.
    pub left_out: Vec<Unreached>,
    pub unseen_fields: usize,
    pub brittle: Vec<TestNote>,
    pub strict: Vec<TestNote>,
    pub set_aside: Vec<TestNote>,
    pub silent: Vec<TestNote>,
    /// The tests that passed with no fault injected.
    pub passed_tests: Vec<TestName>,
    /// Each finding of `finding_groups`, as text.
    pub findings: Vec<String>,
    pub finding_groups: Vec<FindingGroup>,
    /// Where there are some, the run stopped before it injected any fault.
    pub regressions: Vec<Regression>,
    /// Where the spec describes the operations that have findings, regressions or behaviour gaps. Empty if the spec is not a file.
    #[serde(rename = "places")]
    pub operation_lines: BTreeMap<String, SourceLine>,
    pub notices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Trace>,
    pub replies: Vec<Sample>,
    pub faults: Vec<Judged>,
    pub behaviours: Vec<Judged>,
    /// Who can do what. Empty where there is only one user.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub access: Vec<Access>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeReport>,
}

/// What the replies of one operation and status look like.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Sample {
    /// As [`Judged::reply`].
    pub reply: String,
    /// Where the spec describes the operation.
    pub place: Option<SourceLine>,
    /// A body that has every field that was seen, and one element of each list. Empty if the body is not JSON.
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SourceLine {
    /// From the top of the repository.
    pub file: String,
    pub line: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    /// The field that begins on this line.
    pub field: Option<String>,
}

impl Report {
    pub fn of_code(code: CodeReport) -> Self {
        Self { version: VERSION, code: Some(code), ..Self::default() }
    }

    /// For a run that ended before it could inject a fault.
    pub fn unjudged(shortfall: Option<String>) -> Self {
        Self { version: VERSION, shortfalls: shortfall.into_iter().collect(), ..Self::default() }
    }

    pub fn is_judged(&self) -> bool {
        self.score.tests.total > 0 || !self.faults.is_empty()
    }

    /// Whether it has regressions, or findings about the API.
    pub fn has_bugs(&self) -> bool {
        !self.regressions.is_empty() || !self.finding_groups.is_empty()
    }

    /// The report that the judge wrote for an attempt.
    pub fn of(judgement: &Judgement) -> Result<Self> {
        let report = Self::read(&judgement.report.with_file_name(REPORT_FILE))?;
        Ok(Self { shortfalls: judgement.shortfalls.clone(), ..report })
    }

    /// Groups all findings again. What was waived before stays waived.
    pub fn add_findings(&mut self, more: Vec<Finding>, waiver: impl Fn(&Finding) -> Option<String>) {
        let earlier = std::mem::take(&mut self.finding_groups);
        let waived_before = |finding: &Finding| {
            earlier.iter().filter(|group| group.findings.contains(finding)).find_map(|group| group.waived.clone())
        };
        // An author's finding has a disabled test, so it leads its group.
        let all = more.into_iter().chain(earlier.iter().flat_map(|group| group.findings.clone()));
        self.finding_groups = FindingGroup::of(all, |finding| waiver(finding).or_else(|| waived_before(finding)));
        self.findings = self.finding_groups.iter().flat_map(|group| &group.findings).map(Finding::to_string).collect();
        self.score.findings = FindingCounts::of(&self.finding_groups);
    }

    /// The findings about the API, and then those about the code.
    pub(crate) fn all_finding_groups(&self) -> impl Iterator<Item = &FindingGroup> {
        self.finding_groups.iter().chain(self.code.iter().flat_map(|code| &code.finding_groups))
    }

    /// A rate alone may mislead, so the behaviour score, the operations and the bugs stand beside it.
    pub(crate) fn headline(&self) -> String {
        if !self.regressions.is_empty() {
            return counted(self.regressions.len(), "proved test now fails", "proved tests now fail");
        }
        let FaultScore { operations, faults, behaviour, findings, .. } = self.score;
        let mut parts = vec![match faults.total {
            0 => "No fault was injected".to_owned(),
            _ => format!("{} of faults caught", faults.percent()),
        }];
        parts.extend((behaviour.total > 0).then(|| format!("{} of behaviours guarded", behaviour.percent())));
        if operations.total > 0 {
            parts.push(format!("{} of {} operations reached", operations.reached, operations.total));
        }
        parts.extend((findings.open() > 0).then(|| counted(findings.open(), "suspected bug", "suspected bugs")));
        parts.join(", ")
    }

    /// False where only unit tests have been judged.
    pub(crate) fn is_of_faults(&self) -> bool {
        self.code.is_none() || !self.faults.is_empty() || !self.shortfalls.is_empty() || self.has_bugs()
    }

    /// `simulation_report` is where that form of it is.
    pub fn judgement(&self, simulation_report: PathBuf) -> Judgement {
        Judgement {
            score: self.score,
            held_out: self.held_out,
            reused: self.reused,
            baseline: self.baseline.clone(),
            reference: self.reference.clone(),
            shortfalls: self.shortfalls.clone(),
            escapes: self.escapes().map(Judged::as_escape).collect(),
            behaviour_gaps: self.behaviour_gaps().map(Judged::as_gap).collect(),
            wants_behaviour: self.behaviours.iter().any(|it| it.gated),
            brittle: self.brittle.clone(),
            strict: self.strict.clone(),
            set_aside: self.set_aside.clone(),
            silent: self.silent.clone(),
            able_to_fail: Vec::new(),
            notices: self.notices.clone(),
            unreached: self.unreached.clone(),
            unseen_fields: self.unseen_fields,
            findings: self.findings.clone(),
            report: simulation_report,
        }
    }

    /// The faults that count against the detection rate.
    pub fn escapes(&self) -> impl Iterator<Item = &Judged> {
        self.faults.iter().filter(|fault| fault.gated && fault.is_missed())
    }

    /// The behaviour faults that count against the behaviour score.
    pub fn behaviour_gaps(&self) -> impl Iterator<Item = &Judged> {
        self.behaviours.iter().filter(|fault| fault.is_missed())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let hint = "Give a report.json that Antigen wrote, or for merge, the files of the shards.";
        let refuse = |cause: String| Error::bad_input(format!("{}: {cause}", path.display())).hint(hint);
        let bytes = std::fs::read(path).map_err(|cause| refuse(cause.to_string()))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let not_a_report = |cause| refuse(format!("this is not a report: {cause}"));
        match serde_json::from_slice::<Head>(bytes).map_err(not_a_report)?.version {
            VERSION => serde_json::from_slice(bytes).map(Self::with_groups).map_err(not_a_report),
            other => {
                Err(refuse(format!("its version is {other}, and this Antigen reads {VERSION}"))
                    .hint("Upgrade Antigen."))
            }
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, serde_json::to_string_pretty(self).unwrap_or_default() + "\n")
    }

    /// A report of Antigen 0.1.0 holds its findings only as text.
    fn with_groups(mut self) -> Self {
        if self.finding_groups.is_empty() {
            let finding = |text: &String| Finding {
                summary: text.clone(),
                cause: text.clone(),
                kind: FindingKind::Other,
                ..Finding::default()
            };
            self.finding_groups = FindingGroup::of(self.findings.iter().map(finding), |_| None);
            self.score.findings = FindingCounts::of(&self.finding_groups);
        }
        self
    }
}
