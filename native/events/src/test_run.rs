//! What each test did in a run against the server.

use serde_json::Value;

use crate::TestName;

#[derive(Debug, Clone, PartialEq)]
pub struct TestRun {
    pub test: TestName,
    pub end: TestEnd,
    /// Whether it was still running when the run timed out or its process ended.
    pub is_unfinished: bool,
    /// In order. For a test that failed, the last is the one before the failure, so its clean-up is not among them.
    pub exchanges: Vec<TestExchange>,
}

/// The texts in it are masked.
#[derive(Debug, Clone, PartialEq)]
pub enum TestEnd {
    Passed,
    Failed {
        message: String,
        location: Option<String>,
    },
    /// Antigen refused one of its calls, or could not record one, for this reason.
    Refused(String),
    /// The run says nothing about it: an assumption did not hold, or the server had stopped.
    Unknown,
}

/// A request to the API, and its reply. Only `curl` is masked, so nothing else of it may be shown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TestExchange {
    /// `METHOD /path`, with the spec's path.
    pub operation: String,
    /// As it was sent.
    pub path: String,
    /// The names and values of its query.
    pub query: Vec<(String, String)>,
    pub has_credentials: bool,
    /// `None` if no reply came.
    pub status: Option<u16>,
    /// Each is null where the body is missing, very large or not JSON.
    pub sent: Value,
    pub reply: Value,
    pub curl: String,
}

impl TestRun {
    pub fn has_failed(&self) -> bool {
        matches!(self.end, TestEnd::Failed { .. })
    }
}

impl TestExchange {
    pub fn method(&self) -> &str {
        self.operation.split(' ').next().unwrap_or_default()
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    pub fn was_refused(&self) -> bool {
        self.status.is_some_and(|status| (400..500).contains(&status))
    }
}
