//! What a test may demand of one value.

use std::cell::RefCell;
use std::collections::HashMap;

use antigen_openapi::{JsonType, Shape};
use regex::Regex;
use serde_json::Value;

use super::ObservedSchema;
use crate::value::{instant, same};
use crate::words;

/// A longer list of allowed values would bury the check that it is part of.
const MAX_CHOICES: usize = 24;

/// The formats that are checked by a pattern.
pub const EMAIL: &str = r"^\S+@\S+$";
pub const URI: &str = r"^[a-zA-Z][a-zA-Z0-9+.-]*:\S*$";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rule {
    pub optional: bool,
    pub nullable: bool,
    /// Empty where nothing is known but that the field is there.
    pub types: Vec<JsonType>,
    pub non_empty: bool,
    pub detail: Option<Detail>,
    /// The least and the most characters of a string.
    pub length: (Option<usize>, Option<usize>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    Schema(String),
    Uuid,
    Date,
    DateTime,
    Email,
    Uri,
    Pattern(String),
    /// The field must not be there.
    Absent,
    OneOf(Vec<Value>),
    Range(Option<f64>, Option<f64>),
}

impl Rule {
    /// As strict as all that was seen allows. Of the spec's constraints, it has those that the server keeps.
    pub fn observed(form: &ObservedSchema, shape: &Shape<'_>) -> Self {
        let any = |test: fn(&Value) -> bool| form.scalars.iter().any(test);
        let is_whole = shape.json_type() == Some(JsonType::Integer) && !any(Value::is_f64);
        let seen = [
            (JsonType::String, any(Value::is_string)),
            (if is_whole { JsonType::Integer } else { JsonType::Number }, any(Value::is_number)),
            (JsonType::Boolean, any(Value::is_boolean)),
            (JsonType::Array, form.arrays > 0),
            (JsonType::Object, form.objects > 0),
        ];
        let mut types: Vec<JsonType> = seen.into_iter().filter_map(|(kind, is_seen)| is_seen.then_some(kind)).collect();
        // A wrong type is a bug, so the test must also pass once that is put right.
        let is_seen =
            |kind: &JsonType| types.contains(kind) || *kind == JsonType::Integer && types.contains(&JsonType::Number);
        types
            .extend(shape.json_type().filter(|kind| shape.variant_count() == 1 && !types.is_empty() && !is_seen(kind)));
        let can_be_emptied = any(Value::is_string) || form.arrays > 0 || form.values.is_some();
        let was_empty = any(|value| value == "") || form.empty_arrays + form.empty_objects > 0;
        let is_kept = |detail: &Detail| form.scalars.iter().all(|value| detail.accepts(value));
        let detail = if let [only] = types[..] { Detail::stated(only, shape).filter(is_kept) } else { None };
        let (limits, lengths) =
            (shape.limits(), || form.scalars.iter().filter_map(Value::as_str).map(|it| it.chars().count()));
        let has_length = types == [JsonType::String] && !matches!(detail, Some(Detail::Uuid | Detail::OneOf(_)));
        let least = limits.min_length.filter(|&least| has_length && least > 1 && lengths().all(|it| it >= least));
        let most =
            limits.max_length.filter(|&most| has_length && most < i32::MAX as usize && lengths().all(|it| it <= most));
        let (nullable, non_empty) = (form.nulls > 0, can_be_emptied && !was_empty);
        Self { optional: false, nullable, types, non_empty, detail, length: (least, most) }
    }

    pub fn promised(shape: &Shape<'_>) -> Self {
        let kind = shape.json_type().filter(|_| shape.variant_count() == 1);
        let detail = kind.and_then(|kind| Detail::stated(kind, shape));
        Self { nullable: !shape.forbids_null(), types: Vec::from_iter(kind), detail, ..Self::default() }
    }

    /// Whether a path that goes on from here may find nothing to step into.
    pub fn needs_guard(&self) -> bool {
        self.optional || self.nullable || self.types.len() != 1
    }
}

impl Detail {
    pub fn stated(kind: JsonType, shape: &Shape<'_>) -> Option<Self> {
        let (allowed, limits) = (shape.allowed_values(), shape.limits());
        let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
        // Code generators give every integer the bounds of its machine type, which say nothing.
        let telling = |bound: Option<f64>| bound.filter(|bound| bound.abs() < f64::from(i32::MAX));
        match (kind, shape.format()) {
            (JsonType::Array | JsonType::Object, _) => None,
            _ if (1..=MAX_CHOICES).contains(&allowed.len()) && allowed.iter().all(is_scalar) => {
                Some(Self::OneOf(allowed.to_vec()))
            }
            (JsonType::String, Some("uuid")) => Some(Self::Uuid),
            (JsonType::String, Some("date")) => Some(Self::Date),
            (JsonType::String, Some("date-time")) => Some(Self::DateTime),
            (JsonType::String, Some("email")) => Some(Self::Email),
            (JsonType::String, Some("uri" | "url")) => Some(Self::Uri),
            (JsonType::String, _) => {
                shape.pattern().filter(|it| is_read_alike(it)).map(|it| Self::Pattern(it.to_owned()))
            }
            (JsonType::Integer | JsonType::Number, _) => match (telling(limits.minimum), telling(limits.maximum)) {
                (None, None) => None,
                (minimum, maximum) => Some(Self::Range(minimum, maximum)),
            },
            _ => None,
        }
    }

    pub fn accepts(&self, value: &Value) -> bool {
        let text = value.as_str().unwrap_or_default();
        match self {
            Self::Schema(_) => value.is_object(),
            Self::Uuid => words::is_uuid(text),
            Self::Date => text.len() == "0000-00-00".len() && words::is_time(text),
            Self::DateTime => instant(value).is_some(),
            Self::Email => is_match(EMAIL, text),
            Self::Uri => is_match(URI, text),
            Self::Pattern(pattern) => is_match(pattern, text),
            Self::Absent => false,
            Self::OneOf(allowed) => allowed.iter().any(|other| same(other, value)),
            Self::Range(low, high) => value
                .as_f64()
                .is_some_and(|number| low.is_none_or(|low| number >= low) && high.is_none_or(|high| number <= high)),
        }
    }

    /// Whether no empty string meets it.
    pub fn implies_content(&self) -> bool {
        !matches!(self, Self::Schema(_)) && !self.accepts(&Value::from(""))
    }
}

/// Whether Java, Python and JavaScript take a pattern as Rust does. Their rarer syntax differs.
fn is_read_alike(pattern: &str) -> bool {
    let rare = ["\\A", "\\z", "[[", "&&", "--", "~~", "\\p", "\\P", "\\u", "\\x", "{,", "[]", "[^]"];
    let has_flags = pattern.replace("(?:", "").contains("(?");
    pattern.is_ascii() && !has_flags && !rare.iter().any(|piece| pattern.contains(piece)) && Regex::new(pattern).is_ok()
}

/// A list may hold thousands of values with one pattern.
fn is_match(pattern: &str, text: &str) -> bool {
    thread_local!(static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(pattern.to_owned()).or_insert_with(|| Regex::new(pattern).ok());
        regex.as_ref().is_some_and(|regex| regex.is_match(text))
    })
}
