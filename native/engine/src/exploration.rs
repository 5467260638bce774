//! What an author has to say about the API, apart from the tests that it wrote.

use std::fmt;

use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Exploration {
    pub unreached: Vec<Unreached>,
    pub findings: Vec<Finding>,
    /// Refusals that are right, and that the spec does not mention.
    pub spec_gaps: Vec<String>,
    pub unmet_requirements: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Unreached {
    pub operation: String,
    /// The last reply, or why it was never called.
    pub reason: String,
    /// What would unlock it.
    pub remedy: String,
}

/// A bug of the API.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub summary: String,
    /// The disabled test that states the right behaviour.
    pub test: String,
    /// The operations that made what the request refers to.
    pub set_up: Vec<String>,
    pub curl: String,
}

/// A request that was really sent, and the reply that it got.
#[derive(Debug, Clone, PartialEq)]
pub struct Observation {
    pub operation: String,
    pub status: u16,
    /// Each is null where there was no JSON body.
    pub sent: serde_json::Value,
    pub reply: serde_json::Value,
}

/// What would be done about one operation.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PlannedOperation {
    pub operation: String,
    pub set_up: Vec<String>,
    pub tests: Vec<String>,
    /// Why it would not be called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

impl fmt::Display for Unreached {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}\n{}", self.operation, self.reason, self.remedy)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{} ({})", self.summary, self.test)?;
        if !self.set_up.is_empty() {
            writeln!(formatter, "# after {}", self.set_up.join(", "))?;
        }
        formatter.write_str(&self.curl)
    }
}
