//! Fields in a JSON value, and what they hold.

use std::collections::VecDeque;

use antigen_openapi::Shape;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Key {
    Name(String),
    First,
    /// The first element of a list that has this text at these names.
    FirstWith(Vec<String>, String),
}

impl Key {
    pub fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }

    pub fn as_name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// `keys`, and then this.
    pub fn after(self, keys: &[Self]) -> Vec<Self> {
        [keys, &[self]].concat()
    }
}

pub fn value_at<'a>(value: &'a Value, keys: &[Key]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match key {
        Key::Name(name) => value.get(name),
        Key::First => value.get(0),
        Key::FirstWith(names, text) => {
            value.as_array()?.iter().find(|entry| names.iter().fold(*entry, |holder, name| &holder[name]) == text)
        }
    })
}

/// Like `value_at`, but a list on the way must have one element: the order of more may change.
pub fn sole_value_at<'a>(value: &'a Value, keys: &[Key]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match key {
        Key::Name(name) => value.get(name),
        _ => value.get(0).filter(|_| value.get(1).is_none()),
    })
}

/// `value` and all that is in it, shallowest first. Of a list, only the first element counts.
pub fn nodes(value: &Value, max_depth: usize) -> Vec<(Vec<Key>, &Value)> {
    let (mut found, mut waiting) = (Vec::new(), VecDeque::from([(Vec::new(), value)]));
    while let Some((keys, value)) = waiting.pop_front() {
        match value {
            _ if keys.len() >= max_depth => {}
            Value::Object(members) => {
                waiting.extend(members.iter().map(|(name, it)| (Key::name(name).after(&keys), it)))
            }
            Value::Array(items) => waiting.extend(items.first().map(|first| (Key::First.after(&keys), first))),
            _ => {}
        }
        found.push((keys, value));
    }
    found
}

/// The nodes that could name something: numbers, and strings that are not empty.
pub fn leaves(value: &Value, max_depth: usize) -> Vec<(Vec<Key>, &Value)> {
    let mut found = nodes(value, max_depth);
    found.retain(|(_, value)| value.is_number() || value.as_str().is_some_and(|text| !text.is_empty()));
    found
}

/// The fields of the lists that are in no other list.
pub fn lists_in(value: &Value) -> Vec<Vec<Key>> {
    let is_outer_list = |(keys, value): &(Vec<Key>, &Value)| value.is_array() && !keys.contains(&Key::First);
    nodes(value, 3).into_iter().filter(is_outer_list).map(|(keys, _)| keys).collect()
}

pub fn last_name(keys: &[Key]) -> &str {
    keys.iter().rev().find_map(Key::as_name).unwrap_or_default()
}

pub fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

/// Whether it is null or empty.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => value.is_null() || value == "",
    }
}

/// A value as it stands in a URL, header or form.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Only what Java's `OffsetDateTime.parse` accepts too.
pub fn instant(value: &Value) -> Option<OffsetDateTime> {
    let is_strict = |text: &&str| text.len() <= 35 && text.contains('T') && !text.ends_with('z');
    OffsetDateTime::parse(value.as_str().filter(is_strict)?, &Rfc3339).ok()
}

/// As the generated `assertEquivalent`: numbers and times are the same however they are written.
pub fn same(one: &Value, other: &Value) -> bool {
    let is_fraction = one.is_f64() != other.is_f64() && one.is_number();
    one == other
        || is_fraction && one.as_f64() == other.as_f64()
        || instant(one).is_some_and(|time| instant(other) == Some(time))
}

/// The shapes of the object that holds a field, and of the field.
pub fn shapes_at<'s>(root: &Shape<'s>, keys: &[Key]) -> (Shape<'s>, Shape<'s>) {
    keys.iter().fold((root.clone(), root.clone()), |(_, holder), key| {
        let member = key.as_name().map_or_else(|| holder.items(), |name| holder.member(name));
        (holder, member)
    })
}
