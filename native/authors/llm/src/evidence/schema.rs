//! Finds where a body certainly breaks its schema. A value whose schema has several alternatives is not checked.

use antigen_openapi::{Shape, Spec};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Request,
    Reply,
}

/// Each is the name of a field, and words that follow it: `is missing`.
pub fn violations(spec: &Spec, shape: &Shape, body: &Value, side: Side) -> Vec<(String, &'static str)> {
    let (mut found, mut waiting) = (Vec::new(), vec![("the body", shape.clone(), body)]);
    while let Some((name, shape, value)) = waiting.pop().filter(|_| !body.is_null()) {
        if shape.variant_count() > 1 {
            continue;
        }
        found.extend(fault_of(spec, &shape, value).map(|wording| (name.to_owned(), wording)));
        match value {
            Value::Array(items) => waiting.extend(items.iter().map(|item| (name, shape.items(), item))),
            Value::Object(members) => {
                for key in if side == Side::Request { shape.writable_keys() } else { shape.declared_keys() } {
                    match members.get_key_value(key) {
                        Some((key, member)) => waiting.push((key, shape.member(key), member)),
                        None if shape.requires(key) => found.push((key.to_owned(), "is missing")),
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }
    found.dedup();
    found
}

/// `1` and `1.0` are the same number.
pub fn is_same(one: &Value, other: &Value) -> bool {
    one == other || one.as_f64().is_some_and(|number| other.as_f64() == Some(number))
}

fn fault_of(spec: &Spec, shape: &Shape, value: &Value) -> Option<&'static str> {
    if value.is_null() {
        return (spec.can_say_null && shape.forbids_null()).then_some("is null");
    }
    let (limits, allowed) = (shape.limits(), shape.allowed_values());
    let is_outside = |size: usize, least: Option<usize>, most: Option<usize>| {
        least.is_some_and(|least| size < least) || most.is_some_and(|most| size > most)
    };
    let is_out_of_range = match (value, value.as_f64()) {
        (Value::String(text), _) => is_outside(text.chars().count(), limits.min_length, limits.max_length),
        (Value::Array(items), _) => is_outside(items.len(), limits.min_items, limits.max_items),
        (_, Some(number)) => {
            limits.minimum.is_some_and(|bound| number < bound)
                || limits.maximum.is_some_and(|bound| number > bound)
                || limits.above.is_some_and(|bound| number <= bound)
                || limits.below.is_some_and(|bound| number >= bound)
        }
        _ => false,
    };
    if !shape.json_type().is_none_or(|wanted| wanted.accepts(value)) {
        Some("has the wrong type")
    } else if !allowed.is_empty() && !allowed.iter().any(|it| is_same(it, value)) {
        Some("is not one of the listed values")
    } else {
        is_out_of_range.then_some("is outside its limits")
    }
}
