//! What the spec promises of one value.

use antigen_openapi::{JsonType, Limits, Shape};
use regex::Regex;
use serde_json::Value;

/// The formats that a string is checked against, each with a pattern that Rust and Java read alike.
const FORMATS: [(&str, &str); 8] = [
    ("date-time", r"\d{4}-\d\d-\d\d[Tt ]\d\d:.+"),
    ("date", r"\d{4}-\d\d-\d\d"),
    ("time", r"\d\d:\d\d.*"),
    ("uuid", r"[0-9a-fA-F-]{36}"),
    ("email", r"\S+@\S+"),
    ("uri", r"[a-zA-Z][a-zA-Z0-9+.-]*:\S*"),
    ("url", r"[a-zA-Z][a-zA-Z0-9+.-]*:\S*"),
    ("ipv4", r"(\d{1,3}\.){3}\d{1,3}"),
];

#[derive(Debug, Clone, Default)]
pub struct Contract {
    pub is_required: bool,
    pub forbids_null: bool,
    pub json_type: Option<JsonType>,
    /// Empty where any value will do.
    pub allowed: Vec<Value>,
    pub limits: Limits,
    /// Of its `pattern`, or else of its `format`.
    pub pattern: Option<Regex>,
}

/// Its `pattern`, or else that of its `format`.
pub fn pattern_of(shape: &Shape) -> Option<String> {
    shape.pattern().map(str::to_owned).or_else(|| pattern_of_format(shape))
}

fn pattern_of_format(shape: &Shape) -> Option<String> {
    FORMATS.iter().find(|(name, _)| shape.format() == Some(name)).map(|(_, it)| format!("^{it}$"))
}

impl Contract {
    pub fn of(shape: &Shape) -> Self {
        let of_format = pattern_of_format(shape);
        Self {
            is_required: false,
            forbids_null: shape.forbids_null(),
            json_type: shape.json_type().filter(|_| shape.variant_count() == 1),
            allowed: shape.allowed_values().to_vec(),
            limits: shape.limits(),
            pattern: [shape.pattern(), of_format.as_deref()].into_iter().flatten().find_map(|it| Regex::new(it).ok()),
        }
    }

    pub fn rejects(&self, value: &Value) -> bool {
        let is_listed = |allowed: &Value| allowed == value || allowed.is_number() && allowed.as_f64() == value.as_f64();
        match (value, self.json_type) {
            (Value::Null, _) => self.forbids_null,
            _ if !self.allowed.is_empty() && !self.allowed.iter().any(is_listed) => true,
            (Value::String(text), None | Some(JsonType::String)) => {
                is_outside(text.chars().count(), self.limits.min_length, self.limits.max_length)
                    || self.pattern.as_ref().is_some_and(|pattern| !pattern.is_match(text))
            }
            (Value::Number(number), None | Some(JsonType::Number | JsonType::Integer)) => {
                number.as_f64().is_some_and(|number| self.rejects_number(number))
            }
            (Value::Array(elements), None | Some(JsonType::Array)) => self.rejects_length(elements.len()),
            (Value::Bool(_), None | Some(JsonType::Boolean)) | (Value::Object(_), None | Some(JsonType::Object)) => {
                false
            }
            _ => true,
        }
    }

    pub fn rejects_length(&self, length: usize) -> bool {
        is_outside(length, self.limits.min_items, self.limits.max_items)
    }

    fn rejects_number(&self, number: f64) -> bool {
        !self.limits.allows(number) || self.json_type == Some(JsonType::Integer) && number.fract() != 0.0
    }
}

fn is_outside<T: PartialOrd>(value: T, least: Option<T>, most: Option<T>) -> bool {
    least.is_some_and(|least| value < least) || most.is_some_and(|most| value > most)
}
