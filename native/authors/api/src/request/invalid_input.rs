//! Ways to break one rule of the spec in a request that is otherwise valid, and to come as near to that as is allowed.

use antigen_openapi::{JsonType, Location, Shape, Spec, is_json};
use regex::Regex;

use super::is_identity;
use crate::call::{Call, Change, Expr, Unique};
use crate::value::{Key, last_name};

/// A longer limit is a column's width, not a rule of the API.
const MAX_TESTED_LENGTH: usize = 5000;
const MAX_TESTED_ITEMS: usize = 100;
const MAX_DEPTH: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct InvalidInput {
    pub change: Change,
    /// Where the key is a parameter's.
    pub location: Option<Location>,
    /// Completes "refuses to create order …".
    pub wording: String,
    /// The same, with `{}` for the field.
    pub rule: &'static str,
}

struct Field<'a> {
    keys: Vec<Key>,
    shape: Shape<'a>,
    /// What the valid request has there.
    sent: Option<&'a Expr>,
    is_required: bool,
    location: Option<Location>,
}

/// Gives the value and the wording, with `{}` for the field.
type InvalidInputs = fn(&Field<'_>) -> Option<(Option<Expr>, &'static str)>;

const BREAKERS: [InvalidInputs; 9] =
    [missing, too_long, too_low, not_allowed, wrong_type, malformed, too_high, too_short, too_many];

/// The first of each kind, then the second of each, and so on: any number from the front is a fair sample.
pub fn invalid_inputs(spec: &Spec, call: &Call, only_reads: bool) -> Vec<InvalidInput> {
    let operation = &spec.operations[call.operation];
    let mut fields =
        if only_reads || operation.usual_method == "DELETE" { Vec::new() } else { body_fields(spec, call) };
    // A PATCH often borrows the schema of the whole resource.
    fields.iter_mut().for_each(|field| field.is_required &= operation.usual_method != "PATCH");
    let is_form = operation.body.as_ref().is_some_and(|body| !is_json(&body.media_type));
    let parameters = operation.parameters.iter().filter(|it| match it.location {
        Location::Query => only_reads,
        Location::Header => only_reads && !antigen_base::Secrets::is_credential_header(&it.name),
        _ => false,
    });
    fields.extend(parameters.map(|parameter| Field {
        keys: vec![Key::name(&parameter.name)],
        shape: spec.shape(parameter.schema),
        sent: None,
        is_required: parameter.required && call.query.iter().any(|(name, _)| *name == parameter.name),
        location: Some(parameter.location),
    }));
    let mut ranked = Vec::new();
    for (kind, breaker) in BREAKERS.iter().enumerate() {
        let applicable = fields.iter().filter(|field| field.shape.variant_count() == 1);
        let broken = applicable.filter_map(|field| Some((field, breaker(field)?)));
        let sendable = broken.filter(|(field, (value, _))| {
            !(is_form || field.location.is_some()) || !matches!(value, Some(Expr::List(_) | Expr::Copies(..)))
        });
        for (round, (field, (value, rule))) in sendable.enumerate() {
            let name = field.keys.iter().filter_map(Key::as_name).collect::<Vec<_>>().join(".");
            let (change, wording) = (Change { keys: field.keys.clone(), value }, rule.replace("{}", &name));
            ranked.push(((round, kind), InvalidInput { change, location: field.location, wording, rule }));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, invalid_input)| invalid_input).collect()
}

/// Takes every field that has one to its upper limit, or to its lower one.
pub fn at_limits(spec: &Spec, call: &Call, is_upper: bool) -> Vec<Change> {
    let limit = |field: &Field<'_>| {
        let limits = field.shape.limits();
        match field.shape.json_type()? {
            _ if matches!(field.sent, Some(Expr::Link(_) | Expr::Given(..) | Expr::UnusedId | Expr::Repeated(_)))
                || limits.multiple_of.is_some() =>
            {
                None
            }
            JsonType::Array if is_upper && !limits.unique_items => copies(field, limits.max_items?),
            JsonType::Integer | JsonType::Number if is_upper && limits.below.is_none() => number(limits.maximum?),
            JsonType::Integer | JsonType::Number if !is_upper && limits.above.is_none() => number(limits.minimum?),
            JsonType::String if is_upper => text(field, limits.max_length?),
            // Two runs at once could draw the same short name.
            JsonType::String => {
                text(field, limits.min_length.filter(|&it| it >= 8 || it > 0 && !is_identity(last_name(&field.keys)))?)
            }
            _ => None,
        }
    };
    let fields = body_fields(spec, call).into_iter().filter(|field| field.shape.allowed_values().is_empty());
    let changes: Vec<Change> =
        fields.filter_map(|it| Some(Change { value: Some(limit(&it)?), keys: it.keys })).collect();
    // A list that is replaced has no first element left to change.
    let is_outermost = |it: &&Change| !changes.iter().any(|other| other != *it && it.keys.starts_with(&other.keys));
    changes.iter().filter(is_outermost).cloned().collect()
}

fn body_fields<'a>(spec: &'a Spec, call: &'a Call) -> Vec<Field<'a>> {
    let body = spec.operations[call.operation].body.as_ref();
    let shape = spec.shape(body.and_then(|body| body.schema));
    let sent = call.body.as_ref().filter(|body| !body.members().is_empty());
    let mut fields = vec![Field { keys: Vec::new(), shape, sent, is_required: false, location: None }];
    let mut next = 0;
    while let Some(holder) = fields.get(next).filter(|holder| holder.keys.len() < MAX_DEPTH) {
        let inner = |key: Key, shape: Shape<'a>, sent, is_required| Field {
            keys: key.after(&holder.keys),
            shape,
            sent: Some(sent),
            is_required,
            location: None,
        };
        let found: Vec<Field<'a>> = match holder.sent {
            Some(Expr::List(items)) => {
                items.iter().take(1).map(|it| inner(Key::First, holder.shape.items(), it, false)).collect()
            }
            // The generated `Fields` reads a dot as a step.
            Some(Expr::Object(members)) => (members.iter().filter(|(key, _)| !key.contains(['.', '['])))
                .map(|(key, it)| inner(Key::name(key), holder.shape.member(key), it, holder.shape.requires(key)))
                .collect(),
            _ => Vec::new(),
        };
        fields.extend(found);
        next += 1;
    }
    fields.split_off(1)
}

fn missing(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    // A server may fill in a default.
    (field.is_required && field.shape.default_value().is_none()).then_some((None, "without {}"))
}

fn too_long(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    Some((Some(text(field, field.shape.limits().max_length?.saturating_add(1))?), "with too long {}"))
}

fn too_short(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let limits = field.shape.limits();
    match (limits.min_length.unwrap_or(0), limits.min_items.unwrap_or(0)) {
        (0, 1) => Some((Some(Expr::List(Vec::new())), "with empty {}")),
        (0, _) => None,
        (1, _) => (field.location.is_none()).then(|| (Some(Expr::text("")), "with empty {}")),
        (least, _) => Some((Some(text(field, least - 1)?), "with too short {}")),
    }
}

fn too_many(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let limit = field.shape.limits().max_items.filter(|_| !field.shape.limits().unique_items)?;
    Some((Some(copies(field, limit.saturating_add(1))?), "with too many {}"))
}

fn too_low(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let limits = field.shape.limits();
    Some((Some(number(limits.above.or(limits.minimum.map(|it| it - 1.0))?.floor())?), "with {} below minimum"))
}

fn too_high(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let limits = field.shape.limits();
    Some((Some(number(limits.below.or(limits.maximum.map(|it| it + 1.0))?.ceil())?), "with {} above maximum"))
}

fn not_allowed(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let (allowed, stranger) = (field.shape.allowed_values(), "no-such-value");
    if let Some(highest) = allowed
        .iter()
        .map(serde_json::Value::as_f64)
        .collect::<Option<Vec<_>>>()
        .and_then(|it| it.into_iter().reduce(f64::max))
    {
        return Some((Some(number(highest + 1.0)?), "with unknown {}"));
    }
    let applies = allowed.first()?.is_string() && allowed.iter().all(|value| value != stranger);
    applies.then(|| (Some(Expr::text(stranger)), "with unknown {}"))
}

fn wrong_type(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    // Many servers read a number as a string, so only what no one could convert is surely wrong.
    match field.shape.json_type()? {
        JsonType::Integer | JsonType::Number => Some((Some(Expr::text("not a number")), "with non numeric {}")),
        JsonType::String if field.is_required && field.shape.allowed_values().is_empty() && field.keys.len() == 1 => {
            Some((Some(Expr::List(vec![Expr::Literal(1.into()), Expr::Literal(2.into())])), "with a list as {}"))
        }
        _ => None,
    }
}

fn malformed(field: &Field<'_>) -> Option<(Option<Expr>, &'static str)> {
    let (shape, limits) = (&field.shape, field.shape.limits());
    let garbage = "?".repeat(
        limits.min_length.unwrap_or(3).clamp(1, MAX_TESTED_LENGTH).min(limits.max_length.unwrap_or(usize::MAX)),
    );
    let has_format = matches!(shape.format(), Some("email" | "uuid" | "date" | "date-time"));
    let breaks_pattern = shape.pattern().and_then(|it| Regex::new(it).ok()).is_some_and(|it| !it.is_match(&garbage));
    (has_format || breaks_pattern).then(|| (Some(Expr::text(&garbage)), "with malformed {}"))
}

/// None where a text of that length would break a format or a pattern too.
fn text(field: &Field<'_>, length: usize) -> Option<Expr> {
    if let (Some("email"), None, Some(Expr::Unique(address))) =
        (field.shape.format(), field.shape.pattern(), field.sent)
    {
        return long_address(address, length).filter(|_| field.shape.limits().max_length < Some(length));
    }
    let samples = || ('a'..='z').map(|letter| letter.to_string().repeat(length.min(MAX_TESTED_LENGTH)));
    let fits = |pattern: &str| Regex::new(pattern).is_ok_and(|it| samples().all(|text| it.is_match(&text)));
    let is_free = matches!(field.shape.format(), None | Some("password")) && field.shape.pattern().is_none_or(fits);
    (is_free && length <= MAX_TESTED_LENGTH).then(|| Expr::Unique(Unique::of_length(length)))
}

/// The part before the `@` has a limit of its own, so the length goes into the domain's labels.
fn long_address(address: &Unique, length: usize) -> Option<Expr> {
    let (_, domain) = address.suffix.split_once('@')?;
    let room = length
        .checked_sub(address.around("").len() + address.length)
        .filter(|it| (2..MAX_TESTED_LENGTH).contains(it))?;
    let labels: String =
        (0..room).rev().map(|left| if left % 50 == 0 && left + 1 < room { '.' } else { 'a' }).collect();
    Some(Expr::Unique(Unique { suffix: format!("@{labels}{domain}"), ..address.clone() }))
}

/// Code generators give every integer the bounds of its machine type, which say nothing.
fn number(value: f64) -> Option<Expr> {
    let literal = if value.fract() == 0.0 { (value as i64).into() } else { value.into() };
    (value.abs() < f64::from(i32::MAX)).then_some(Expr::Literal(literal))
}

fn copies(field: &Field<'_>, count: usize) -> Option<Expr> {
    let Some(Expr::List(items)) = field.sent.filter(|_| (2..=MAX_TESTED_ITEMS).contains(&count)) else { return None };
    Some(Expr::Copies(count, Box::new(items.first()?.clone())))
}
