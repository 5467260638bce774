//! What a judge of source code found out about a passing suite: what it covers, and which mutants it kills.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::{Comparison, Finding, TestCounts, TestName, TestNote};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    pub files: Vec<MeasuredFile>,
    /// False where only coverage was asked for.
    pub has_mutants: bool,
    pub tests: usize,
    /// Existing tests that fail or are flaky. Their coverage and kills do not count.
    pub set_aside: Vec<TestNote>,
    /// Those of them that failed because the sandbox stopped them. They are inconclusive, and the rest are regressions.
    pub blocked: Vec<TestName>,
    /// Existing tests that count, but have a flaw such as no assertion.
    pub flaws: Vec<TestNote>,
    /// Each way in which the goal is missed, as a sentence. Empty when it is met.
    pub shortfalls: Vec<String>,
    /// How its mutants compare with those of the report that the user gave as a baseline.
    pub baseline: Option<Comparison>,
    /// What each new test reaches that people's tests do not.
    #[serde(skip)]
    pub coverage_items: BTreeMap<TestName, BTreeSet<CoverageItem>>,
    /// Reports and events hold these as findings.
    #[serde(skip)]
    pub suspected_bugs: Vec<SuspectedBug>,
    /// The tests that an earlier run disabled as suspected bugs, and that pass now.
    pub fixed_bugs: Vec<TestName>,
    /// The methods that a failing test calls, each after its file. They get no new tests.
    #[serde(skip)]
    pub faulty_methods: BTreeSet<(String, String)>,
    /// New tests that must be taken out, such as those that expect a suspected bug.
    #[serde(skip)]
    pub rejected: Vec<TestNote>,
}

/// A failing unit test whose expected value comes from a requirement, a doc comment or a constraint.
#[derive(Debug, Clone, PartialEq)]
pub struct SuspectedBug {
    pub test: TestName,
    /// Why the test is disabled.
    pub reason: String,
    pub finding: Finding,
}

/// A piece of code that a test runs, or a mutant that it kills.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CoverageItem {
    pub file: String,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MeasuredFile {
    /// Relative to the project.
    pub file: String,
    /// Those that hold code, in order.
    pub lines: Vec<CoveredLine>,
    pub mutants: Vec<Mutant>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoveredLine {
    pub line: u32,
    pub covered: bool,
    pub branches: Tally,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub covered: usize,
    pub total: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    /// Holds no line number, so it outlives an edit elsewhere in its file.
    pub id: String,
    pub line: u32,
    pub mutator: String,
    pub description: String,
    pub verdict: MutantVerdict,
    /// Why it is inconclusive.
    pub reason: Option<String>,
    pub killed_by: Vec<TestName>,
}

/// From the weakest evidence to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantVerdict {
    Uncovered,
    Survived,
    /// It ran out of time or memory, or crashed. That is not a kill, so that an author gains nothing by breaking a run.
    Inconclusive,
    Killed,
}

/// Shares from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Coverage {
    pub line: f64,
    pub branch: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutantCounts {
    pub total: usize,
    pub killed: usize,
    pub survived: usize,
    pub uncovered: usize,
    pub inconclusive: usize,
}

/// The figures of any part of the code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub lines: Tally,
    pub branches: Tally,
    pub mutants: MutantCounts,
}

impl Measurement {
    pub fn figures(&self) -> Figures {
        Figures::of(self.files.iter().flat_map(|it| &it.lines), self.files.iter().flat_map(|it| &it.mutants))
    }

    pub fn test_counts(&self) -> TestCounts {
        TestCounts { total: self.tests, set_aside: self.set_aside.len(), brittle: 0 }
    }

    pub fn file(&self, name: &str) -> Option<&MeasuredFile> {
        self.files.iter().find(|measured| measured.file == name)
    }

    /// Adds the measurement of another module.
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.has_mutants |= other.has_mutants;
        self.tests += other.tests;
        self.set_aside.extend(other.set_aside);
        self.blocked.extend(other.blocked);
        self.flaws.extend(other.flaws);
        self.suspected_bugs.extend(other.suspected_bugs);
        self.fixed_bugs.extend(other.fixed_bugs);
    }
}

impl MeasuredFile {
    pub fn figures(&self) -> Figures {
        Figures::of(&self.lines, &self.mutants)
    }

    /// The lines for which `is_in` holds, with their mutants.
    #[must_use]
    pub fn part(&self, is_in: impl Fn(u32) -> bool) -> Self {
        Self {
            file: self.file.clone(),
            lines: self.lines.iter().copied().filter(|it| is_in(it.line)).collect(),
            mutants: self.mutants.iter().filter(|it| is_in(it.line)).cloned().collect(),
        }
    }
}

impl Figures {
    fn of<'a>(lines: impl IntoIterator<Item = &'a CoveredLine>, mutants: impl IntoIterator<Item = &'a Mutant>) -> Self {
        let lines: Vec<&CoveredLine> = lines.into_iter().collect();
        let verdicts: Vec<MutantVerdict> = mutants.into_iter().map(|mutant| mutant.verdict).collect();
        let count = |verdict| verdicts.iter().filter(|it| **it == verdict).count();
        Self {
            lines: Tally { covered: lines.iter().filter(|it| it.covered).count(), total: lines.len() },
            branches: lines.iter().map(|it| it.branches).sum(),
            mutants: MutantCounts {
                total: verdicts.len(),
                killed: count(MutantVerdict::Killed),
                survived: count(MutantVerdict::Survived),
                uncovered: count(MutantVerdict::Uncovered),
                inconclusive: count(MutantVerdict::Inconclusive),
            },
        }
    }

    pub fn coverage(&self) -> Coverage {
        Coverage { line: self.lines.share(), branch: self.branches.share() }
    }

    /// Lines, branches and mutants as one.
    pub fn overall(&self) -> Tally {
        [self.lines, self.branches, self.mutants.tally()].into_iter().sum()
    }
}

impl MutantCounts {
    pub fn tally(&self) -> Tally {
        Tally { covered: self.killed, total: self.total }
    }
}

impl Tally {
    /// From 0 to 1. It is 1 if there is nothing to cover.
    pub fn share(&self) -> f64 {
        if self.total == 0 { 1.0 } else { self.covered as f64 / self.total as f64 }
    }

    /// Rounded down, so that a figure never reads as a goal that it misses.
    pub fn percent(&self) -> String {
        let thousandths = (self.covered * 1000).checked_div(self.total);
        thousandths.map_or("-".to_owned(), |it| format!("{}.{}%", it / 10, it % 10))
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, it| Self { covered: sum.covered + it.covered, total: sum.total + it.total })
    }
}

impl MutantVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uncovered => "uncovered",
            Self::Survived => "survived",
            Self::Inconclusive => "inconclusive",
            Self::Killed => "killed",
        }
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.description, self.reason.as_deref().unwrap_or(self.verdict.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_never_reads_higher_than_it_is() {
        let percent = |covered, total| Tally { covered, total }.percent();
        assert_eq!(
            [percent(7999, 10000), percent(2, 3), percent(5, 5), percent(0, 0)],
            ["79.9%", "66.6%", "100.0%", "-"]
        );
    }
}
