//! One fault with its verdict.

use antigen_events::{BehaviourGap, Escape, TestName};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Caught,
    Escaped,
    /// No test sets up a case in which this behaviour fault would change a reply.
    Uncovered,
    #[default]
    Inconclusive,
    Excused,
}

/// It holds no secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Judged {
    /// `GET /users/{id} 200 address.city null_field`: the same in every run.
    pub id: String,
    pub method: String,
    pub path: String,
    /// 0 for a behaviour fault, which may change any reply.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub status: u16,
    /// For a behaviour fault, what it is about, such as a parameter.
    pub field: String,
    pub fault: String,
    /// Whether it counts towards the detection rate.
    pub gated: bool,
    /// `None` where no spec describes the operation.
    pub spec_forbids: Option<bool>,
    pub verdict: Verdict,
    /// Why it is inconclusive or excused.
    pub reason: Option<String>,
    /// Whether the verdict was taken from an earlier run.
    pub reused: bool,
    /// A check, in the language of the tests, that would catch it, where it was not caught.
    pub assertion: Option<String>,
    /// The file and line of the test to add it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assertion_location: Option<String>,
    /// Set for a behaviour fault.
    #[serde(default, flatten)]
    pub behaviour: Option<BehaviourWording>,
    /// The tests that were run with it, up to the first that caught it.
    pub tests: Vec<Detail>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BehaviourWording {
    /// Completes "Nothing would notice if …".
    pub bug: String,
    /// The test that would catch it, as one sentence.
    pub advice: String,
}

fn is_zero(status: &u16) -> bool {
    *status == 0
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Detail {
    pub test: TestName,
    pub caught: bool,
    /// The test's failure, or why its run says nothing.
    pub error: Option<String>,
    pub location: Option<String>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Escaped => "escaped",
            Self::Uncovered => "uncovered",
            Self::Inconclusive => "inconclusive",
            Self::Excused => "excused",
        }
    }
}

impl Judged {
    /// Whether it counts against a rate.
    pub fn is_missed(&self) -> bool {
        matches!(self.verdict, Verdict::Escaped | Verdict::Uncovered | Verdict::Inconclusive)
    }

    pub fn operation(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// The operation and the status.
    pub fn reply(&self) -> String {
        format!("{} {}", self.operation(), self.status)
    }

    /// Its kind, without an invariant's name.
    pub fn kind(&self) -> &str {
        self.fault.split(':').next().unwrap_or_default()
    }

    /// What went unnoticed and what to do about it, as a few sentences.
    pub fn explanation(&self) -> String {
        if let Some(BehaviourWording { bug, advice }) = &self.behaviour {
            return match &self.reason {
                Some(reason) => format!("No verdict on what happens if {bug}: {}.", reason.trim_end_matches('.')),
                None => format!("Nothing would notice if {bug}. {advice}"),
            };
        }
        let tests: Vec<String> = self.tests.iter().map(|detail| detail.test.to_string()).collect();
        let outcome = match &self.reason {
            Some(reason) => format!("has no verdict: {reason}"),
            None => format!("escaped {}", tests.join(", ")),
        };
        let advice = self.advice().map(|advice| format!(" {advice}")).unwrap_or_default();
        format!("{} on {} of {} {}.{advice}", self.fault, self.field, self.reply(), outcome.trim_end_matches('.'))
    }

    fn advice(&self) -> Option<String> {
        let assertion = self.assertion.as_ref()?;
        Some(match &self.assertion_location {
            Some(location) => format!("In the test at {location}, add {assertion}"),
            None => format!("Add {assertion}"),
        })
    }

    pub(crate) fn as_gap(&self) -> BehaviourGap {
        let (id, verdict) = (self.id.clone(), self.verdict.name());
        BehaviourGap { id, operation: self.operation(), verdict, explanation: self.explanation() }
    }

    pub(crate) fn as_escape(&self) -> Escape {
        Escape {
            operation: self.operation(),
            status: self.status,
            field: self.field.clone(),
            fault: self.fault.clone(),
            seen_by: self.tests.iter().map(|detail| detail.test.clone()).collect(),
            inconclusive: self.reason.clone(),
            advice: self.advice().filter(|_| self.assertion_location.is_some() && self.reason.is_none()),
        }
    }
}

pub fn replay_command(fault: &Judged, replay_options: &str) -> String {
    format!("antigen replay '{}'{replay_options}", fault.id.replace('\'', r"'\''"))
}
