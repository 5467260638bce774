//! Why a call is not sent, and what the user can do about it.

use std::fmt;

use antigen_openapi::Operation;

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// `METHOD /path`.
    pub operation: String,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    /// It acts on a singleton, on a whole collection, or on the caller's own account.
    NoOwnTarget,
    /// This parameter of its path names something that the run did not make.
    OthersInPath(String),
    /// This field or query parameter may name something that the run did not make.
    OthersInField(String),
    LocksOut,
    /// With what changed.
    DidHarm(String),
    NotInSpec,
    Ended,
}

impl Refusal {
    pub(crate) fn of(operation: &Operation, reason: Reason) -> Self {
        Self { operation: operation.to_string(), reason }
    }

    pub fn cause(&self) -> String {
        match &self.reason {
            Reason::NoOwnTarget => "it could change data that the tests did not make".to_owned(),
            Reason::OthersInPath(name) => format!("{{{name}}} would name something that the tests did not make"),
            Reason::OthersInField(name) => format!("`{name}` could name something that the tests did not make"),
            Reason::LocksOut => "it could lock the tests out, or stop the server".to_owned(),
            Reason::DidHarm(change) => format!("right after it was called, {change}"),
            Reason::NotInSpec => "the spec does not say what it changes".to_owned(),
            Reason::Ended => "the run has ended".to_owned(),
        }
    }

    pub fn remedy(&self) -> String {
        let allow = format!("allow: [{}]", serde_json::json!(self.operation));
        match &self.reason {
            Reason::OthersInPath(name) | Reason::OthersInField(name)
                if self.operation.starts_with("POST ") && !self.operation.ends_with('}') =>
            {
                format!("Give a `{name}` that the tests may use under `values`. Or to call it anyway: {allow}")
            }
            Reason::LocksOut => {
                "Write this test by hand. Antigen calls it only as a user that it signed up.".to_owned()
            }
            _ => format!("To call it anyway: {allow}"),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} was refused: {}. {}", self.operation, self.cause(), self.remedy())
    }
}
