//! What a run says about the suite that was there before it: what now fails, and what the run has changed.

use serde::{Deserialize, Serialize};

use crate::{TestName, TestNote};

/// A proved test that now fails, although the spec of the failing operation is the same. It holds no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Regression {
    pub test: TestName,
    /// That of the last request before the failure, as `METHOD /path`.
    pub operation: String,
    /// `None` if no reply came.
    pub status: Option<u16>,
    pub curl: String,
    /// The test's failure.
    pub difference: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct SuiteChanges {
    pub added: Vec<TestName>,
    pub changed: Vec<TestNote>,
    pub removed: Vec<TestNote>,
    /// The files without tests that differ. A check that tests share may be in one.
    pub helpers: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ChangeCounts {
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
}

impl Regression {
    /// One broken operation fails every test that calls it, so those are shown together.
    pub fn grouped(all: &[Self]) -> Vec<Vec<&Self>> {
        let mut sorted: Vec<&Self> = all.iter().collect();
        sorted.sort_by_key(|it| (&it.operation, it.status));
        let groups = sorted.chunk_by(|one, next| (&one.operation, one.status) == (&next.operation, next.status));
        groups.map(<[_]>::to_vec).collect()
    }

    pub fn headline(&self) -> String {
        match self.status {
            None => format!("{} gives no reply", self.operation),
            Some(status @ 200..300) => format!("{} answers {status}, but not as before", self.operation),
            Some(status) => format!("{} answers {status}", self.operation),
        }
    }
}

impl SuiteChanges {
    pub fn counts(&self) -> ChangeCounts {
        ChangeCounts { added: self.added.len(), changed: self.changed.len(), removed: self.removed.len() }
    }
}
