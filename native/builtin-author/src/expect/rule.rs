//! What a test may demand of one value.

use std::sync::LazyLock;

use antigen_openapi::{JsonType, Shape};
use regex::Regex;
use serde_json::Value;

use super::Form;
use crate::words;

/// A longer list of allowed values would bury the check that it is part of.
const MAX_CHOICES: usize = 24;

/// Only what `OffsetDateTime.parse` accepts too.
static DATE_TIME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\d{4}-(0[1-9]|1[0-2])-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$").ok());

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rule {
    pub optional: bool,
    pub nullable: bool,
    /// Empty where nothing is known but that the field is there.
    pub types: Vec<JsonType>,
    pub non_empty: bool,
    pub detail: Option<Detail>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    Schema(String),
    Uuid,
    Date,
    DateTime,
    OneOf(Vec<Value>),
    Range(Option<f64>, Option<f64>),
}

impl Rule {
    /// As strict as all that was seen allows. Of the spec's constraints, it has those that the server keeps.
    pub fn observed(form: &Form, shape: &Shape<'_>) -> Self {
        let any = |test: fn(&Value) -> bool| form.scalars.iter().any(test);
        let is_whole = shape.json_type() == Some(JsonType::Integer) && !any(Value::is_f64);
        let seen = [
            (JsonType::String, any(Value::is_string)),
            (if is_whole { JsonType::Integer } else { JsonType::Number }, any(Value::is_number)),
            (JsonType::Boolean, any(Value::is_boolean)),
            (JsonType::Array, form.arrays > 0),
            (JsonType::Object, form.objects > 0),
        ];
        let types: Vec<JsonType> = seen.into_iter().filter_map(|(kind, is_seen)| is_seen.then_some(kind)).collect();
        let can_be_emptied = any(Value::is_string) || form.arrays > 0 || form.values.is_some();
        let was_empty = any(|value| value == "") || form.empty_arrays + form.empty_objects > 0;
        let is_kept = |detail: &Detail| form.scalars.iter().all(|value| detail.accepts(value));
        let detail = if let [only] = types[..] { Detail::stated(only, shape).filter(is_kept) } else { None };
        Self { optional: false, nullable: form.nulls > 0, types, non_empty: can_be_emptied && !was_empty, detail }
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
            Self::DateTime => DATE_TIME.as_ref().is_some_and(|pattern| pattern.is_match(text)),
            Self::OneOf(allowed) => allowed.contains(value),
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
