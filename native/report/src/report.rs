//! The full report, as `report.json` holds it.

use std::path::{Path, PathBuf};

use antigen_engine::{
    Comparison, Error, FaultCounts, Judgement, ReferenceCheck, Result, Score, TestNote, Trace, files,
};
use serde::{Deserialize, Serialize};

use crate::{CodeReport, Goal, Judged, Share, Verdict};

pub const REPORT_FILE: &str = "report.json";
/// It goes up only when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: u32,
    pub rate: f64,
    pub score: Score,
    pub held_out: Option<FaultCounts>,
    pub reused: usize,
    pub shortfalls: Vec<String>,
    pub baseline: Option<Comparison>,
    pub reference: Option<ReferenceCheck>,
    /// Set where it holds only a share of the faults.
    pub shard: Option<Share>,
    pub unreached: Vec<String>,
    pub unseen_fields: usize,
    pub brittle: Vec<TestNote>,
    pub strict: Vec<TestNote>,
    pub set_aside: Vec<TestNote>,
    pub silent: Vec<TestNote>,
    pub findings: Vec<String>,
    pub notices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Trace>,
    pub replies: Vec<Sample>,
    pub faults: Vec<Judged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<CodeReport>,
}

/// What the replies of one operation and status look like.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Sample {
    /// As [`Judged::reply`].
    pub reply: String,
    /// Where the spec describes the operation.
    pub place: Option<Place>,
    /// A body that has every field that was seen, and one element of each list. Empty if the body is not JSON.
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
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

    /// False where only unit tests have been judged.
    pub(crate) fn is_of_faults(&self) -> bool {
        self.code.is_none() || !self.faults.is_empty() || !self.shortfalls.is_empty()
    }

    /// Works out the figures and the shortfalls from the lists.
    pub fn settle(&mut self, goal: &Goal) {
        self.version = VERSION;
        self.score.faults = self.count(true);
        (self.score.tests.brittle, self.score.tests.set_aside) = (self.brittle.len(), self.set_aside.len());
        self.rate = self.score.faults.rate();
        self.held_out = Some(self.count(false)).filter(|counts| counts.total > 0);
        self.reused = self.faults.iter().filter(|fault| fault.reused).count();
        // The gate is for the whole.
        let is_whole = self.shard.is_none();
        self.baseline = goal.baseline.as_ref().filter(|_| is_whole).map(|baseline| baseline.compare(&self.faults));
        self.shortfalls = if is_whole { goal.shortfalls(self) } else { Vec::new() };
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
            VERSION => serde_json::from_slice(bytes).map_err(not_a_report),
            other => {
                Err(refuse(format!("its version is {other}, and this Antigen reads {VERSION}"))
                    .hint("Upgrade Antigen."))
            }
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, serde_json::to_string_pretty(self).unwrap_or_default() + "\n")
    }

    fn count(&self, gated: bool) -> FaultCounts {
        let count =
            |verdict| self.faults.iter().filter(|fault| fault.gated == gated && fault.verdict == verdict).count();
        let (caught, escaped, inconclusive) =
            (count(Verdict::Caught), count(Verdict::Escaped), count(Verdict::Inconclusive));
        FaultCounts {
            total: caught + escaped + inconclusive,
            caught,
            escaped,
            inconclusive,
            excused: count(Verdict::Excused),
        }
    }
}
