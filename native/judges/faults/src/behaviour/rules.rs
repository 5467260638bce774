//! The rules that the spec sets for a request.

use antigen_base::text::text_of;
use antigen_openapi::{JsonType, Location, Operation, Shape, Spec};
use regex::Regex;
use serde_json::Value;

use super::role::{Role, readable_body};
use super::step::Step;
use crate::body::pattern_of;

const MAX_DEPTH: usize = 3;
/// A schema that refers to itself has no end of fields.
const MAX_FIELDS: usize = 200;
/// A larger limit is the size of a database column or of a number type, and not a rule of the API.
const MAX_LENGTH: usize = 5000;
const MAX_ITEMS: usize = 100;
const MAX_NUMBER: f64 = i32::MAX as f64 - 1.0;
/// Most servers do not enforce other formats.
const CHECKED_FORMATS: [&str; 4] = ["email", "uuid", "date", "date-time"];

#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// `None` stands for each element of a list.
    keys: Vec<Option<String>>,
    is_in_query: bool,
    pub constraint: Constraint,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Constraint {
    Present,
    /// It has no fault of its own. A request that breaks it says nothing about another rule.
    Number,
    OneOf(Vec<String>),
    Pattern(String),
    AtLeast(Measure, f64),
    AtMost(Measure, f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Value,
    Length,
    Items,
}

pub fn of(operation: &Operation, role: Role, spec: &Spec) -> Vec<Rule> {
    let mut rules = Vec::new();
    let mut add = |keys: &[Option<String>], is_in_query, constraints: Vec<Constraint>| {
        rules.extend(constraints.into_iter().map(|constraint| Rule { keys: keys.to_vec(), is_in_query, constraint }));
    };
    for parameter in operation.parameters.iter().filter(|it| it.location == Location::Query) {
        let shape = spec.shape(parameter.schema);
        // Most servers read a bad value as none, unless their spec has a status for it.
        if role == Role::Read
            && (operation.lists(400) || operation.lists(422))
            && shape.json_type() != Some(JsonType::Array)
        {
            add(&[Some(parameter.name.clone())], true, constraints_of(&shape, parameter.required));
        }
    }
    let body =
        if matches!(role, Role::Read | Role::Delete) { Shape::unknown() } else { readable_body(operation, spec) };
    let (mut fields, mut next) = (vec![(Vec::new(), body)], 0);
    while let Some((keys, holder)) = fields.get(next).filter(|(keys, _)| keys.len() < MAX_DEPTH).cloned() {
        let members = holder.writable_keys().into_iter().map(|key| (Some(key), holder.member(key)));
        let elements = (holder.json_type() == Some(JsonType::Array)).then(|| (None, holder.items()));
        for (key, shape) in members.chain(elements).filter(|(_, it)| it.variant_count() == 1 && !it.is_deprecated()) {
            // A PATCH often borrows the schema of the whole resource.
            let is_required =
                key.is_some_and(|key| holder.requires(key)) && (operation.method != "PATCH" || !keys.is_empty());
            let keys = [&keys[..], &[key.map(str::to_owned)]].concat();
            if fields.len() < MAX_FIELDS {
                add(&keys, false, constraints_of(&shape, is_required));
                fields.push((keys, shape));
            }
        }
        next += 1;
    }
    rules
}

fn constraints_of(shape: &Shape<'_>, is_required: bool) -> Vec<Constraint> {
    let (limits, allowed) = (shape.limits(), shape.allowed_values());
    let mut constraints =
        Vec::from_iter((is_required && shape.default_value().is_none()).then_some(Constraint::Present));
    if !allowed.is_empty() {
        constraints.push(Constraint::OneOf(allowed.iter().map(text_of).collect()));
        return constraints;
    }
    let is_checked = shape.pattern().is_some() || shape.format().is_some_and(|it| CHECKED_FORMATS.contains(&it));
    constraints.extend(pattern_of(shape).filter(|_| is_checked).map(Constraint::Pattern));
    constraints
        .extend(matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number)).then_some(Constraint::Number));
    let count =
        |limit: Option<usize>, range: std::ops::Range<usize>| limit.filter(|it| range.contains(it)).map(|it| it as f64);
    let number = |limit: Option<f64>| limit.filter(|it| it.abs() <= MAX_NUMBER);
    let bounds = [
        (Measure::Length, count(limits.min_length, 1..MAX_LENGTH), count(limits.max_length, 0..MAX_LENGTH)),
        (Measure::Items, count(limits.min_items, 1..MAX_ITEMS), count(limits.max_items, 0..MAX_ITEMS)),
        (
            Measure::Value,
            number(limits.minimum.or(limits.above.map(f64::next_up))),
            number(limits.maximum.or(limits.below.map(f64::next_down))),
        ),
    ];
    for (measure, least, most) in bounds {
        constraints.extend(
            least
                .map(|it| Constraint::AtLeast(measure, it))
                .into_iter()
                .chain(most.map(|it| Constraint::AtMost(measure, it))),
        );
    }
    constraints
}

impl Rule {
    /// Such as `items[].quantity`.
    pub fn field(&self) -> String {
        let steps = self.keys.iter().map(|key| key.as_ref().map_or("[]".to_owned(), |name| format!(".{name}")));
        steps.collect::<String>().trim_start_matches('.').to_owned()
    }

    /// As JSON Schema calls it.
    pub fn keyword(&self) -> &'static str {
        match self.constraint {
            Constraint::Present => "required",
            Constraint::Number => "type",
            Constraint::OneOf(_) => "enum",
            Constraint::Pattern(_) => "pattern",
            Constraint::AtLeast(Measure::Value, _) => "minimum",
            Constraint::AtLeast(Measure::Length, _) => "minLength",
            Constraint::AtLeast(Measure::Items, _) => "minItems",
            Constraint::AtMost(Measure::Value, _) => "maximum",
            Constraint::AtMost(Measure::Length, _) => "maxLength",
            Constraint::AtMost(Measure::Items, _) => "maxItems",
        }
    }

    pub fn is_broken_by(&self, step: &Step) -> bool {
        let query: Value = step.query.iter().cloned().collect();
        let mut values = vec![Some(if self.is_in_query { &query } else { &step.sent })];
        for key in &self.keys {
            let holders = values.into_iter().flatten();
            values = match key {
                Some(name) => holders.filter(|it| it.is_object()).map(|holder| holder.get(name)).collect(),
                None => holders.filter_map(Value::as_array).flatten().map(Some).collect(),
            };
        }
        values.into_iter().any(|value| match value.filter(|value| !value.is_null()) {
            Some(value) => self.rejects(value),
            None => self.constraint == Constraint::Present,
        })
    }

    fn rejects(&self, value: &Value) -> bool {
        let number = || value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let size = |measure| match measure {
            Measure::Value => number(),
            Measure::Length => value.as_str().map(|text| text.chars().count() as f64),
            Measure::Items => value.as_array().map(|items| items.len() as f64),
        };
        match &self.constraint {
            Constraint::Present => false,
            Constraint::Number => number().is_none(),
            Constraint::OneOf(allowed) => !allowed.contains(&text_of(value)),
            Constraint::Pattern(pattern) => {
                value.as_str().is_some_and(|text| Regex::new(pattern).is_ok_and(|it| !it.is_match(text)))
            }
            Constraint::AtLeast(measure, least) => size(*measure).is_some_and(|size| size < *least),
            Constraint::AtMost(measure, most) => size(*measure).is_some_and(|size| size > *most),
        }
    }
}
