//! What an author has to say about the API, apart from the tests that it wrote.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Finding;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Exploration {
    pub unreached: Vec<Unreached>,
    /// The operations that are not safe to call. Each remedy holds the line for `allow`.
    pub left_out: Vec<Unreached>,
    pub findings: Vec<Finding>,
    /// Refusals that are right, and that the spec does not mention.
    pub spec_gaps: Vec<String>,
    pub unmet_requirements: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unreached {
    pub operation: String,
    /// The last reply, or why it was never called.
    pub reason: String,
    /// What the user can do to make the operation reachable.
    pub remedy: String,
    /// The operation whose failure is the cause of this one's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
}

/// What one user of antigen.yml got from an operation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub operation: String,
    pub user: String,
    pub status: u16,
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

/// A request that the server refuses, whatever the author has tried. It holds no secret and no value of a reply.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RefusedRequest {
    pub operation: String,
    /// By name.
    pub parameters: serde_json::Value,
    /// Null where it has none.
    pub body: serde_json::Value,
    pub status: u16,
    pub reply: String,
}

/// By operation, the `parameters` and the fields of the `body` to change.
pub type Suggestions = serde_json::Map<String, serde_json::Value>;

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
