//! What a model's work cost, and what came of it.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct AuthorSummary {
    pub funnel: Funnel,
    pub usage: Usage,
    pub requirements: Vec<Trace>,
}

/// How many of a model's tests reached each stage. A test that was repaired counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Funnel {
    pub written: usize,
    pub compiled: usize,
    pub passed: usize,
    pub kept: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Usage {
    /// Replies of an API, or runs of an agent.
    pub requests: u64,
    /// With those that came from a cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// `None` where no price is known.
    pub cost_usd: Option<f64>,
    /// Whether some tokens were not reported, and are counted from the length of the text.
    pub estimated: bool,
    /// Replies that an unfinished run had paid for.
    pub resumed: u64,
}

/// A requirement of the user's, and what the tests show about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub requirement: String,
    /// The passing tests that cover it. Empty unless it is covered.
    pub tests: Vec<String>,
    /// A report of Antigen 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<RequirementStatus>,
    /// The disabled tests that show it to be violated.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub violated_by: Vec<String>,
    /// Why it is untested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequirementStatus {
    Covered,
    Violated,
    Untested,
}

impl Trace {
    pub fn covered(requirement: String, tests: Vec<String>) -> Self {
        Self { requirement, tests, status: Some(RequirementStatus::Covered), violated_by: Vec::new(), reason: None }
    }

    pub fn violated(requirement: String, violated_by: Vec<String>) -> Self {
        Self { status: Some(RequirementStatus::Violated), violated_by, ..Self::covered(requirement, Vec::new()) }
    }

    pub fn untested(requirement: String, reason: &str) -> Self {
        let (status, reason) = (Some(RequirementStatus::Untested), Some(reason.to_owned()));
        Self { status, reason, ..Self::covered(requirement, Vec::new()) }
    }

    pub fn status(&self) -> RequirementStatus {
        self.status.unwrap_or(if self.tests.is_empty() {
            RequirementStatus::Untested
        } else {
            RequirementStatus::Covered
        })
    }

    /// Those of `all` with this status, each with its tests or its reason on a second line.
    pub fn listed(all: &[Self], status: RequirementStatus) -> Vec<String> {
        let entry = |trace: &Self| {
            let details: Vec<_> = trace.tests.iter().chain(&trace.violated_by).chain(&trace.reason).cloned().collect();
            format!("{}\n{}", trace.requirement, details.join(", ")).trim_end().to_owned()
        };
        all.iter().filter(|trace| trace.status() == status).map(entry).collect()
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Funnel {
    fn add_assign(&mut self, other: Self) {
        self.written += other.written;
        self.compiled += other.compiled;
        self.passed += other.passed;
        self.kept += other.kept;
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|one, other| one + other);
        self.estimated |= other.estimated;
        self.resumed += other.resumed;
    }
}
