//! The tests of the suite, as calls, together with what was seen when they ran.

mod lists;
mod propose;

use antigen_events::{FindingKind, TestName};
use antigen_openapi::{Operation, Response};
pub use lists::SEARCHES;
pub use propose::Proposer;

use crate::call::{Call, Change, OperationId};
use crate::expect::Check;
use crate::request::InvalidInput;
use crate::run::{Exchange, Run};
use crate::value::Key;

#[derive(Debug, Clone)]
pub struct Scenario {
    pub purpose: Purpose,
    /// The call under test. Its set-up follows from the templates.
    pub call: Call,
    /// How its body differs from the template's.
    pub changes: Vec<Change>,
    pub follow_up: Option<FollowUp>,
    /// Each holds the set-up, the call and the follow-up, in that order.
    pub runs: Vec<Run>,
    /// How many attempts it has failed in, or been brittle in.
    pub strikes: u32,
    pub finding: Option<Bug>,
    /// Set once it has been written.
    pub name: TestId,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TestId {
    pub file: String,
    pub name: TestName,
    /// Whether a person has edited or deleted this test in a file of the older style.
    pub is_left_to_people: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Succeeds,
    /// Succeeds with as many optional fields as the server takes.
    WithAllFields,
    /// Succeeds with another alternative of its body.
    AsVariant(String),
    /// Succeeds with every field at its upper limit, or its lower one.
    AtLimits {
        is_upper: bool,
    },
    /// Lists the test's own thing when this parameter fits it, and not otherwise. `field` is what it compares with.
    Filters {
        parameter: String,
        field: Option<Vec<Key>>,
    },
    Pages,
    Rejects(InvalidInput),
    WrongPassword,
    UnknownId,
    /// This field of the body names a thing that does not exist.
    UnknownReference(String),
    NoCredentials,
    /// Another user is turned away.
    Isolates,
    /// The call is made a second time.
    Conflicts,
    /// The rest have a test only as findings.
    Removes,
    /// Each field is named as it was sent, and as it is shown.
    KeepsWrite {
        write: usize,
        view: usize,
        fields: Vec<(Vec<Key>, Vec<Key>)>,
    },
    CountsAllPages,
    KeepsSchema,
    KeepsStatus,
    DoesNotCrash,
}

/// A read that shows the call's effect.
#[derive(Debug, Clone)]
pub struct FollowUp {
    pub call: Call,
    pub shows: ExpectedEffect,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExpectedEffect {
    /// The thing as it is now.
    Thing,
    /// A 404, or the thing in another state.
    Deletion,
    /// A list without the test's own thing.
    Absence,
    NextPage,
}

/// A bug of the API. Its test states the right behaviour and is disabled.
#[derive(Debug, Clone, PartialEq)]
pub struct Bug {
    pub summary: String,
    pub operation: OperationId,
    pub kind: FindingKind,
    /// Is the same for all operations that have this bug for one reason.
    pub cause: String,
    /// For the test's last call.
    pub right: Status,
    /// What the spec says of that call's reply.
    pub checks: Vec<Check>,
    pub curl: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Exactly(u16),
    Success,
    Refusal,
    NoServerError,
}

impl Status {
    /// What a test demands where the server answers `seen`. It does not insist on a success that the spec lacks.
    pub fn of(operation: &Operation, seen: u16) -> Self {
        let promises_another =
            operation.response(operation.success_status()).is_some() && operation.response(seen).is_none();
        if (200..300).contains(&seen) && promises_another { Self::Success } else { Self::Exactly(seen) }
    }
}

impl Purpose {
    /// A server that has no status for a refusal says it in the body.
    pub fn is_met_by(&self, exchange: &Exchange, operation: &Operation) -> bool {
        if !exchange.is_refusal_in_body() {
            return self.accepts(exchange.status);
        }
        let has_status = |response: &Response| response.status.parse().is_ok_and(|status| self.accepts(status));
        !self.accepts(200) && !operation.responses.iter().any(has_status)
    }

    /// Whether `status` is a right answer. Anything else is no test, and perhaps a bug of the API.
    pub fn accepts(&self, status: u16) -> bool {
        match self {
            Self::Rejects(_) => matches!(status, 400 | 422),
            Self::WrongPassword => matches!(status, 400 | 401 | 403 | 422),
            // Some servers do not say whether a thing exists to one who has no right to it.
            Self::UnknownId => matches!(status, 403 | 404),
            Self::UnknownReference(_) => matches!(status, 400 | 404 | 409 | 422),
            Self::NoCredentials => matches!(status, 401 | 403),
            Self::Isolates => matches!(status, 401 | 403 | 404),
            Self::Conflicts => status == 409,
            _ => (200..300).contains(&status),
        }
    }
}

impl Scenario {
    pub fn new(purpose: Purpose, call: Call) -> Self {
        let (changes, runs, name) = Default::default();
        Self { purpose, call, changes, follow_up: None, runs, strikes: 0, finding: None, name }
    }

    pub fn then(mut self, call: Call, shows: ExpectedEffect) -> Self {
        self.call.earlier_fields.extend(call.earlier_fields.iter().cloned());
        Self { follow_up: Some(FollowUp { call, shows }), ..self }
    }

    /// The position in a run of the call under test.
    pub fn position(&self) -> usize {
        self.runs.first().map_or(0, |run| run.exchanges.len() - 1 - usize::from(self.follow_up.is_some()))
    }
}
