//! The check that would catch a fault, as a sentence.

use crate::body::{Fault, FaultKind};

pub fn assertion(fault: &Fault) -> String {
    let demand = match fault.kind {
        FaultKind::WrongStatus => return format!("a check that the status is {}", fault.reply.status),
        FaultKind::WrongContentType => return "a check that the Content-Type is JSON".to_owned(),
        FaultKind::MissingField => "is present".to_owned(),
        FaultKind::EmptyList | FaultKind::EmptyString => "is not empty".to_owned(),
        FaultKind::WrongValue => "has the expected value".to_owned(),
        FaultKind::DroppedElement | FaultKind::RepeatedElement => "has the expected length".to_owned(),
        FaultKind::OutOfEnum => "is one of the values that the spec lists".to_owned(),
        FaultKind::BadFormat => "has the format that the spec gives".to_owned(),
        FaultKind::OutOfRange => "is within the limits that the spec gives".to_owned(),
        FaultKind::Invariant => {
            format!("keeps the invariant {}", fault.violation.as_ref().map(|it| it.name()).unwrap_or_default())
        }
        _ => match fault.outline.at(&fault.field).example.chars().next() {
            Some('"') => "is a string",
            Some('{') => "is an object",
            Some('[') => "is a list",
            Some('t' | 'f') => "is a boolean",
            _ => "is a number",
        }
        .to_owned(),
    };
    let subject = if fault.field.0.is_empty() { "the body".to_owned() } else { fault.field.to_string() };
    format!("a check that {subject} {demand}")
}
