//! What a judge found out about a passing suite.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{FindingCounts, TestName};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Judgement {
    pub score: FaultScore,
    /// The counts of the faults that do not count for the goal, once they have been injected.
    pub held_out: Option<FaultCounts>,
    /// How many verdicts were taken from an earlier run.
    pub reused: usize,
    /// How it compares with the report that the user gave as a baseline.
    pub baseline: Option<Comparison>,
    pub reference: Option<ReferenceCheck>,
    /// Each way in which the goal is missed, as a sentence. Empty when it is met.
    pub shortfalls: Vec<String>,
    /// The faults that escaped or were inconclusive.
    pub escapes: Vec<Escape>,
    /// The behaviour faults that were not caught.
    pub behaviour_gaps: Vec<BehaviourGap>,
    /// Whether the goal names a behaviour score.
    #[serde(skip)]
    pub wants_behaviour: bool,
    pub brittle: Vec<TestNote>,
    /// People's tests that fail on a new field and on nothing else. That may be on purpose.
    pub strict: Vec<TestNote>,
    pub set_aside: Vec<TestNote>,
    /// The tests that made no call that could be seen.
    pub silent: Vec<TestNote>,
    /// The tests that were seen to fail on a fault. Complete only where the judge was asked to probe each.
    #[serde(skip)]
    pub able_to_fail: Vec<TestName>,
    /// What could not be given faults, each as a sentence.
    pub notices: Vec<String>,
    /// The operations that no test got a 2xx from, as `METHOD /path`. Those that were left out are not among them.
    pub unreached: Vec<String>,
    /// How many fields the spec promises in the replies that were reached, and no reply held.
    pub unseen_fields: usize,
    /// Where a clean run showed the subject itself to be wrong, each as a sentence.
    pub findings: Vec<String>,
    /// This attempt's `fault_simulation_report.json`, absolute.
    pub report: PathBuf,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultScore {
    pub operations: OperationCounts,
    pub tests: TestCounts,
    pub faults: FaultCounts,
    #[serde(default)]
    pub behaviour: BehaviourCounts,
    #[serde(default)]
    pub findings: FindingCounts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationCounts {
    pub total: usize,
    pub reached: usize,
    /// How many of the total were not safe to call.
    #[serde(default)]
    pub left_out: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub total: usize,
    pub set_aside: usize,
    pub brittle: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultCounts {
    /// Caught, escaped and inconclusive. Excused faults are not part of it.
    pub total: usize,
    pub caught: usize,
    pub escaped: usize,
    pub inconclusive: usize,
    pub excused: usize,
}

impl FaultCounts {
    /// Zero when there is no fault: having nothing to catch proves nothing.
    pub fn rate(&self) -> f64 {
        self.caught as f64 / self.total.max(1) as f64
    }

    /// The rate as people read it, to one decimal. Only a perfect score reads as 100.0%, and 0 of 0 has no rate.
    pub fn percent(&self) -> String {
        if self.total == 0 {
            return "n/a".to_owned();
        }
        let ceiling = if self.caught < self.total { 99.9 } else { 100.0 };
        format!("{:.1}%", (self.rate() * 100.0).min(ceiling))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BehaviourCounts {
    /// Those that are waived are not part of it.
    pub total: usize,
    pub caught: usize,
    pub escaped: usize,
    /// No test sets up a case in which the bug would change a reply.
    pub uncovered: usize,
    pub inconclusive: usize,
}

impl BehaviourCounts {
    pub fn rate(&self) -> f64 {
        self.as_faults().rate()
    }

    pub fn percent(&self) -> String {
        self.as_faults().percent()
    }

    fn as_faults(self) -> FaultCounts {
        FaultCounts { total: self.total, caught: self.caught, ..FaultCounts::default() }
    }
}

/// A behaviour fault that no test is known to catch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct BehaviourGap {
    /// `GET /orders status ignored_parameter`
    pub id: String,
    pub operation: String,
    /// `escaped`, `uncovered` or `inconclusive`.
    pub verdict: &'static str,
    /// What would go unnoticed, and which test to write.
    pub explanation: String,
}

impl fmt::Display for BehaviourGap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.explanation)
    }
}

/// Each list holds the names of faults.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// Caught now, and not in the baseline.
    pub better: Vec<String>,
    /// Not caught now. In the baseline they were caught, or did not exist.
    pub worse: Vec<String>,
    /// Caught in the baseline. No test receives their reply any more.
    pub lost: Vec<String>,
    /// Those of `lost` that were lost because a test was removed or changed, and not the API. They miss the goal.
    #[serde(default)]
    pub dropped: Vec<String>,
}

impl Comparison {
    /// Those of `lost` that were lost because a field or an operation left the API.
    pub fn gone(&self) -> Vec<String> {
        let dropped: std::collections::HashSet<&String> = self.dropped.iter().collect();
        self.lost.iter().filter(|name| !dropped.contains(name)).cloned().collect()
    }
}

/// The result of checking a sample of the verdicts again, with a new worker for each run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReferenceCheck {
    pub sampled: usize,
    pub disagreements: Vec<String>,
}

/// A fault that no test is known to catch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Escape {
    /// `METHOD /path`, with the spec's path.
    pub operation: String,
    pub status: u16,
    /// `address.city`, `items[].price`, `[].price`, `labels.*`, `["geo.lat"]`, or `$` for the whole body.
    pub field: String,
    /// The fault's kind, such as `null_field`.
    pub fault: String,
    /// The tests that received the faulted reply.
    pub seen_by: Vec<TestName>,
    /// Why there is no verdict, where there is none.
    pub inconclusive: Option<String>,
    /// The assertion to add, and where. Only for a test that is a file of the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

impl fmt::Display for Escape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}: {} on {}", self.operation, self.status, self.fault, self.field)?;
        self.inconclusive.as_ref().map_or(Ok(()), |reason| write!(formatter, " (inconclusive: {reason})"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestNote {
    pub test: TestName,
    pub reason: String,
}

impl fmt::Display for TestNote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.test, self.reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_perfect_score_reads_as_100_percent() {
        let percent = |caught, total| FaultCounts { caught, total, ..FaultCounts::default() }.percent();
        assert_eq!([percent(0, 0), percent(19, 42), percent(9999, 10000)], ["n/a", "45.2%", "99.9%"]);
        assert_eq!(percent(7, 7), "100.0%");
    }
}
