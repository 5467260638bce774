//! The check that would catch a fault. The test's language writes it as code.

use antigen_runner::Check;
use antigen_runner::check::{Condition, ValueType};

use crate::body::{Fault, FaultKind, Step};

pub fn check_for(fault: &Fault) -> Check {
    let (mut path, example) = (fault.field.0.clone(), &fault.outline.at(&fault.field).example);
    let (contract, value_type) = (fault.contract(), type_of(example));
    let limits = &contract.limits;
    let condition = match fault.kind {
        FaultKind::WrongStatus => Condition::Status(fault.reply.status),
        FaultKind::WrongContentType => Condition::JsonContentType,
        FaultKind::MissingField => match path.pop() {
            Some(Step::Key(key)) => Condition::HasKey(key),
            _ => Condition::NotEmpty(ValueType::Object),
        },
        FaultKind::EmptyList => Condition::NotEmpty(ValueType::List),
        FaultKind::EmptyString => Condition::NotEmpty(ValueType::Text),
        FaultKind::WrongValue => Condition::EqualsExpected,
        FaultKind::DroppedElement | FaultKind::RepeatedElement => Condition::HasExpectedLength,
        FaultKind::OutOfEnum => Condition::OneOf(contract.allowed.clone()),
        FaultKind::BadFormat => Condition::Matches(contract.pattern.iter().map(|it| it.as_str()).collect()),
        FaultKind::OutOfRange if value_type == ValueType::Text => {
            let most = limits.max_length.map(|most| most.to_string()).unwrap_or_default();
            Condition::Matches(format!("(?s).{{{},{most}}}", limits.min_length.unwrap_or(0)))
        }
        FaultKind::OutOfRange => {
            let all = [(">=", limits.minimum), (">", limits.above), ("<=", limits.maximum), ("<", limits.below)];
            let limits = all.into_iter().filter_map(|(operator, limit)| Some((operator, limit?))).collect();
            Condition::Within { limits, is_fraction: example.contains('.') }
        }
        FaultKind::Invariant => Condition::Invariant(fault.violation.iter().map(|it| it.name()).collect()),
        _ => Condition::Is(value_type),
    };
    Check { path, condition }
}

/// For a test whose library is not known. It completes "Add …".
pub fn in_words(fault: &Fault) -> String {
    let demand = match check_for(fault).condition {
        Condition::Status(status) => return format!("a check that the status is {status}"),
        Condition::JsonContentType => return "a check that the Content-Type is JSON".to_owned(),
        Condition::Invariant(name) => format!("keeps the invariant {name}"),
        _ if fault.kind == FaultKind::MissingField => "is present".to_owned(),
        _ if fault.kind == FaultKind::OutOfRange => "is within the limits that the spec gives".to_owned(),
        Condition::HasKey(_) | Condition::NotEmpty(_) => "is not empty".to_owned(),
        Condition::EqualsExpected => "has the expected value".to_owned(),
        Condition::HasExpectedLength => "has the expected length".to_owned(),
        Condition::OneOf(_) => "is one of the values that the spec lists".to_owned(),
        Condition::Matches(_) | Condition::Within { .. } => "has the format that the spec gives".to_owned(),
        Condition::Is(ValueType::Text) => "is a string".to_owned(),
        Condition::Is(ValueType::Object) => "is an object".to_owned(),
        Condition::Is(ValueType::List) => "is a list".to_owned(),
        Condition::Is(ValueType::Boolean) => "is a boolean".to_owned(),
        Condition::Is(ValueType::Number) => "is a number".to_owned(),
    };
    let subject = if fault.field.0.is_empty() { "the body".to_owned() } else { fault.field.to_string() };
    format!("a check that {subject} {demand}")
}

fn type_of(example: &str) -> ValueType {
    match example.chars().next() {
        Some('"') => ValueType::Text,
        Some('{') => ValueType::Object,
        Some('[') => ValueType::List,
        Some('t' | 'f') => ValueType::Boolean,
        _ => ValueType::Number,
    }
}
