//! The result of a challenge.

use serde::Serialize;

use crate::Measurement;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Challenge {
    pub verdict: ChallengeVerdict,
    pub passed: Vec<String>,
    /// Where the code is wrong.
    pub findings: Vec<Defect>,
    /// Why the code does not compile or load.
    pub code_errors: Vec<String>,
    /// Tests that say nothing about the code.
    pub broken: Vec<BrokenTest>,
    /// How often the tests were repaired to use the code's real names.
    pub repairs: u32,
    /// The packages that were installed for this run alone.
    pub installed: Vec<String>,
    pub confinement: Confinement,
    /// Of the passing tests, in the functions that they reach.
    pub measurement: Option<Measurement>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChallengeVerdict {
    Cleared,
    CodeIsWrong,
    #[default]
    Inconclusive,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Defect {
    pub test: String,
    pub input: String,
    pub expected: String,
    pub actual: String,
    /// The sentence of the task behind the test. For a change, what the tester thinks that the change promises.
    pub sentence: String,
    /// False where the test cites none, and the sentence is the one that is closest to it.
    pub is_cited: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct BrokenTest {
    pub test: String,
    pub reason: String,
    /// Whether it broke a rule and was never run. Any other broken test leaves a part of the task unchecked.
    pub is_rejected: bool,
}

/// The limits that applied, as opposed to those that were asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Confinement {
    pub seconds_a_test: f64,
    /// `None` on a system that enforces none.
    pub memory_mb: Option<u64>,
    /// False only where the user has allowed everything on a system that has no sandbox.
    pub sandbox: bool,
    /// Always false. Version 1 of the report has this field and the next.
    pub bubblewrap: bool,
    pub why_no_bubblewrap: Option<String>,
    pub network: bool,
    /// The names of those that were passed on.
    pub variables: Vec<String>,
    /// Whether the tester had no way to read the project.
    pub tester_is_blind: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ChallengeCounts {
    pub verdict: ChallengeVerdict,
    pub passed: usize,
    pub findings: usize,
    pub broken: usize,
}

impl Challenge {
    pub fn counts(&self) -> ChallengeCounts {
        let (passed, broken) = (self.passed.len(), self.broken.len());
        ChallengeCounts { verdict: self.verdict, passed, findings: self.findings.len(), broken }
    }

    /// Whether the passing tests pass on every mutant that they reach.
    pub fn kills_nothing(&self) -> bool {
        self.measurement.as_ref().map(|it| it.figures().mutants).is_some_and(|it| it.killed == 0 && it.survived > 0)
    }

    /// The code is cleared only if some test passes, the tests kill a mutant, and every test that was not rejected
    /// could run.
    pub fn decide_verdict(&self) -> ChallengeVerdict {
        if !self.findings.is_empty() || !self.code_errors.is_empty() {
            ChallengeVerdict::CodeIsWrong
        } else if self.passed.is_empty() || self.kills_nothing() || self.broken.iter().any(|it| !it.is_rejected) {
            ChallengeVerdict::Inconclusive
        } else {
            ChallengeVerdict::Cleared
        }
    }
}
