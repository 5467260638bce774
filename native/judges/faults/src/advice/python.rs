//! The Python assertion that would catch a fault, for a `response` of requests or httpx.

use crate::body::json::quote;
use crate::body::{Fault, FaultKind, Step};

/// `None` for the kinds that a sentence explains better.
pub fn assertion(fault: &Fault) -> Option<String> {
    let steps = &fault.field.0[..];
    Some(match (fault.kind, steps) {
        (FaultKind::WrongStatus, _) => format!("assert response.status_code == {}", fault.reply.status),
        (FaultKind::WrongContentType, _) => r#"assert "json" in response.headers["Content-Type"]"#.to_owned(),
        (FaultKind::MissingField, [above @ .., Step::Key(key)]) => check(above, |it| format!("{} in {it}", quote(key))),
        (FaultKind::MissingField, [above @ .., _]) => check(above, |it| format!("len({it}) > 0")),
        (FaultKind::EmptyList | FaultKind::EmptyString, _) => check(steps, |it| format!("len({it}) > 0")),
        (FaultKind::WrongValue, _) => check(steps, |it| format!("{it} == expected")),
        (FaultKind::DroppedElement | FaultKind::RepeatedElement, _) => {
            check(steps, |it| format!("len({it}) == expected"))
        }
        (FaultKind::NullField | FaultKind::InvalidValue | FaultKind::LastElement, _) => {
            let python_type = match fault.outline.at(&fault.field).example.chars().next() {
                Some('"') => "str",
                Some('{') => "dict",
                Some('[') => "list",
                Some('t' | 'f') => "bool",
                _ => "(int, float)",
            };
            check(steps, |it| format!("isinstance({it}, {python_type})"))
        }
        _ => return None,
    })
}

fn check(steps: &[Step], condition: impl Fn(&str) -> String) -> String {
    let (mut value, mut loops) = ("response.json()".to_owned(), Vec::new());
    for step in steps {
        let source = match step {
            Step::Key(key) => {
                value = format!("{value}[{}]", quote(key));
                continue;
            }
            Step::DataKeys => format!("{value}.values()"),
            Step::Elements => value,
        };
        value = if loops.is_empty() { "item".to_owned() } else { format!("item{}", loops.len() + 1) };
        loops.push(format!(" for {value} in {source}"));
    }
    match loops.concat() {
        loops if loops.is_empty() => format!("assert {}", condition(&value)),
        loops => format!("assert all({}{loops})", condition(&value)),
    }
}
