//! The RestAssured check that would catch a fault.

use crate::body::json::quote;
use crate::body::{Fault, FaultKind, Step};

pub fn assertion(fault: &Fault) -> String {
    let (steps, example) = (&fault.field.0[..], &fault.outline.at(&fault.field).example);
    let contract = fault.contract();
    let matcher = match (fault.kind, steps) {
        (FaultKind::WrongStatus, _) => return format!(".statusCode({})", fault.reply.status),
        (FaultKind::WrongContentType, _) => return ".contentType(ContentType.JSON)".to_owned(),
        (FaultKind::MissingField, [above @ .., Step::Key(key)]) => {
            return check(above, &format!("hasKey({})", quote(key)));
        }
        (FaultKind::MissingField, [above @ .., _]) => return check(above, "not(anEmptyMap())"),
        (FaultKind::EmptyList, _) => "not(empty())".to_owned(),
        (FaultKind::EmptyString, _) => "not(emptyString())".to_owned(),
        (FaultKind::WrongValue, _) => "equalTo(expected)".to_owned(),
        (FaultKind::DroppedElement | FaultKind::RepeatedElement, _) => "hasSize(expected)".to_owned(),
        (FaultKind::OutOfEnum, _) => {
            format!("oneOf({})", contract.allowed.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
        }
        (FaultKind::BadFormat, _) => {
            format!("matchesPattern({})", quote(contract.pattern.as_ref().map_or("", |pattern| pattern.as_str())))
        }
        (FaultKind::OutOfRange, _) if example.starts_with('"') => {
            let (least, most) = (contract.limits.min_length.unwrap_or(0), contract.limits.max_length);
            format!("matchesPattern(\"(?s).{{{least},{}}}\")", most.map(|most| most.to_string()).unwrap_or_default())
        }
        (FaultKind::OutOfRange, _) => range(fault, example.contains('.')),
        (FaultKind::Invariant, _) => {
            format!("/* a matcher for {} */", fault.violation.as_ref().map(|it| it.name()).unwrap_or_default())
        }
        _ => format!("instanceOf({}.class)", java_type(example)),
    };
    check(steps, &matcher)
}

/// GPath crosses lists by itself, and gives a list of what it finds for each.
fn check(steps: &[Step], matcher: &str) -> String {
    let (mut path, mut matcher) = (Vec::new(), matcher.to_owned());
    for step in steps {
        match step {
            Step::Key(key) if key.starts_with(char::is_alphabetic) && key.chars().all(char::is_alphanumeric) => {
                path.push(key.clone())
            }
            Step::Key(key) => path.push(format!("'{}'", key.replace('\\', "\\\\").replace('\'', "\\'"))),
            Step::DataKeys => path.push("collect { it.value }".to_owned()),
            Step::Elements => {}
        }
        if !matches!(step, Step::Key(_)) {
            matcher = format!("everyItem({matcher})");
        }
    }
    format!(".body({}, {matcher})", quote(&if path.is_empty() { "$".to_owned() } else { path.join(".") }))
}

fn range(fault: &Fault, is_fraction: bool) -> String {
    let limits = &fault.contract().limits;
    let bounds = [
        ("greaterThanOrEqualTo", limits.minimum),
        ("greaterThan", limits.above),
        ("lessThanOrEqualTo", limits.maximum),
        ("lessThan", limits.below),
    ];
    let suffix = if is_fraction { "f" } else { "" };
    match &bounds.iter().filter_map(|(name, bound)| Some(format!("{name}({}{suffix})", (*bound)?))).collect::<Vec<_>>()
        [..]
    {
        [only] => only.clone(),
        all => format!("allOf({})", all.join(", ")),
    }
}

fn java_type(example: &str) -> &'static str {
    match example.chars().next() {
        Some('"') => "String",
        Some('{') => "Map",
        Some('[') => "List",
        Some('t' | 'f') => "Boolean",
        _ => "Number",
    }
}
