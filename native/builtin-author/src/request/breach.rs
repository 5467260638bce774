//! Ways to break one rule of the spec in a body that is otherwise valid.

use antigen_openapi::{JsonType, Shape, Spec, is_json};

use crate::call::{Alphabet, Call, Expr, Unique};
use crate::recipes::only_reads;

/// A longer limit is a column's width, not a rule of the API.
const MAX_TESTED_LENGTH: usize = 5000;

#[derive(Debug, Clone, PartialEq)]
pub struct Breach {
    pub key: String,
    /// None leaves the field out.
    pub value: Option<Expr>,
    /// Completes "refuses to create order …".
    pub wording: String,
}

impl Breach {
    pub fn applied_to(&self, call: &Call) -> Option<Expr> {
        let Some(Expr::Object(members)) = &call.body else { return None };
        let changed = |(key, value): &(String, Expr)| {
            Some((key.clone(), if *key == self.key { self.value.clone()? } else { value.clone() }))
        };
        Some(Expr::Object(members.iter().filter_map(changed).collect()))
    }
}

/// At most one of each kind, so that they do not crowd out the other tests.
pub fn breaches(spec: &Spec, call: &Call) -> Vec<Breach> {
    let operation = &spec.operations[call.operation];
    let (Some(Expr::Object(members)), Some(body)) = (&call.body, &operation.body) else { return Vec::new() };
    if only_reads(operation) || operation.method == "DELETE" {
        return Vec::new();
    }
    let shape = spec.shape(body.schema);
    let keys = || members.iter().map(|(key, _)| key.as_str());
    // A server may fill in a default, and a PATCH often borrows the schema of the whole resource.
    let is_needed = |key: &&str| shape.requires(key) && shape.member(key).default_value().is_none();
    let missing = keys().find(is_needed).filter(|_| operation.method != "PATCH");
    let missing = missing.map(|key| Breach { key: key.to_owned(), value: None, wording: format!("without {key}") });
    type Breaker = fn(&Shape<'_>) -> Option<(Expr, &'static str)>;
    let kinds: [Breaker; 4] = [too_long, out_of_range, not_allowed, wrong_type];
    let kinds = &kinds[..if operation.method == "POST" && is_json(&body.media_type) { 4 } else { 3 }];
    let invalid = kinds.iter().filter_map(|kind| {
        keys().filter(|key| shape.member(key).variant_count() == 1).find_map(|key| {
            let (value, fault) = kind(&shape.member(key))?;
            Some(Breach { key: key.to_owned(), value: Some(value), wording: fault.replace("{}", key) })
        })
    });
    missing.into_iter().chain(invalid).collect()
}

fn too_long(shape: &Shape<'_>) -> Option<(Expr, &'static str)> {
    // With a format or a pattern, the text would break that rule too.
    let limit = shape.limits().max_length.filter(|_| shape.format().is_none() && shape.pattern().is_none())?;
    let text = Unique { alphabet: Alphabet::Lower, length: limit.saturating_add(1), ..Unique::new("", "") };
    (limit <= MAX_TESTED_LENGTH).then_some((Expr::Unique(text), "with too long {}"))
}

fn out_of_range(shape: &Shape<'_>) -> Option<(Expr, &'static str)> {
    let limits = shape.limits();
    let below =
        limits.above.or(limits.minimum.map(|minimum| minimum - 1.0)).map(|low| (low.floor(), "with {} below minimum"));
    let above =
        limits.below.or(limits.maximum.map(|maximum| maximum + 1.0)).map(|high| (high.ceil(), "with {} above maximum"));
    let (number, wording) = below.into_iter().chain(above).find(|(number, _)| number.abs() < f64::from(i32::MAX))?;
    Some((Expr::Literal((number as i64).into()), wording))
}

fn not_allowed(shape: &Shape<'_>) -> Option<(Expr, &'static str)> {
    let (allowed, stranger) = (shape.allowed_values(), "no-such-value");
    let applies = allowed.first()?.is_string() && allowed.iter().all(|value| value != stranger);
    applies.then(|| (Expr::text(stranger), "with unknown {}"))
}

fn wrong_type(shape: &Shape<'_>) -> Option<(Expr, &'static str)> {
    // Many servers read a number as a string, so only the other direction is surely wrong.
    let is_number = matches!(shape.json_type()?, JsonType::Integer | JsonType::Number);
    is_number.then(|| (Expr::text("not a number"), "with non numeric {}"))
}
