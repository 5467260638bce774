//! Where a reply breaks its schema, each with the check that states what the spec says.

use antigen_openapi::{Shape, Spec};
use serde_json::Value;

use super::{Check, Detail, Path, Rule, Step};
use crate::run::Exchange;
use crate::value::{Key, last_name};
use crate::words;

pub struct SchemaViolation {
    /// The same for one fault of one schema, whichever reply shows it.
    pub identity: String,
    pub wording: String,
    /// The same for one fault of one field, whichever schema has it.
    pub cause: String,
    pub check: Check,
}

struct Walk {
    can_say_null: bool,
    found: Vec<SchemaViolation>,
}

pub fn violations(spec: &Spec, exchange: &Exchange) -> Vec<SchemaViolation> {
    let operation = &spec.operations[exchange.operation];
    let (mut walk, owner) = (Walk { can_say_null: spec.can_say_null, found: Vec::new() }, operation.to_string());
    if let Some(reply) = &exchange.reply {
        walk.visit(Some(reply), &spec.response_shape(operation, exchange.status), true, &Path::default(), &owner);
    }
    for keys in &exchange.leaked {
        let steps =
            keys.iter().map(|key| if let Key::Name(name) = key { Step::Key(name.clone()) } else { Step::Elements });
        let rule = Rule { detail: Some(Detail::Absent), ..Rule::default() };
        walk.note(&Path(steps.collect()), "is write-only", last_name(keys), rule);
    }
    walk.found
}

/// Of a string, number or boolean.
pub fn is_as_promised(value: &Value, shape: &Shape<'_>) -> bool {
    flaw(value, shape).is_none()
}

fn flaw(value: &Value, shape: &Shape<'_>) -> Option<&'static str> {
    let promised = shape.json_type().filter(|_| shape.variant_count() == 1)?;
    match Detail::stated(promised, shape).filter(|detail| !detail.accepts(value)) {
        _ if !promised.accepts(value) => Some("has the wrong type"),
        Some(Detail::OneOf(_)) => Some("is not in its enum"),
        Some(Detail::Range(..)) => Some("is out of range"),
        other => other.map(|_| "is malformed"),
    }
}

impl Walk {
    /// `owner` names the schema and the field.
    fn visit(&mut self, value: Option<&Value>, shape: &Shape<'_>, is_required: bool, path: &Path, owner: &str) {
        let is_null_wrong =
            shape.forbids_null() && (self.can_say_null || is_required && matches!(path.0.last(), Some(Step::Key(_))));
        let rule = || Rule { optional: !is_required, nullable: !is_null_wrong, ..Rule::promised(shape) };
        let problem = match value {
            None => is_required.then_some("is missing"),
            Some(Value::Null) => is_null_wrong.then_some("is null"),
            Some(value) => flaw(value, shape),
        };
        if let Some(problem) = problem {
            return self.note(path, problem, owner, rule());
        }
        let below = if is_required && is_null_wrong || path.is_root() { path.clone() } else { path.then(Step::Guard) };
        match value.filter(|_| shape.variant_count() == 1) {
            Some(Value::Array(items)) if shape.tuple().is_empty() => {
                let (inner, path) = (shape.items(), below.then(Step::Elements));
                items.iter().for_each(|item| self.visit(Some(item), &inner, true, &path, &format!("{owner}[]")));
            }
            Some(Value::Object(members)) => {
                for key in shape.declared_keys().into_iter().filter(|key| !words::looks_like_data(key)) {
                    let (path, owner) =
                        (below.then(Step::Key(key.to_owned())), format!("{}.{key}", shape.name().unwrap_or(owner)));
                    self.visit(members.get(key), &shape.member(key), shape.requires(key), &path, &owner);
                }
            }
            _ => {}
        }
    }

    fn note(&mut self, path: &Path, problem: &str, owner: &str, rule: Rule) {
        let identity = format!("{owner} {problem}");
        if self.found.iter().all(|known| known.identity != identity) {
            let location = Path(path.unguarded().into_iter().cloned().collect());
            let wording =
                format!("{} {problem}", if location.is_root() { "the body".to_owned() } else { location.to_string() });
            let name = path.0.iter().rev().find_map(|step| if let Step::Key(name) = step { Some(name) } else { None });
            let cause = name.map_or_else(|| wording.clone(), |name| format!("`{name}` {problem}"));
            self.found.push(SchemaViolation { identity, wording, cause, check: Check { path: path.clone(), rule } });
        }
    }
}
