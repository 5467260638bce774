//! Stands in for the server under `--no-server`: every call succeeds, with the fields that the spec promises.

use antigen_openapi::{JsonType, Operation, Shape, Spec};
use serde_json::{Value, json};

use crate::call::Exchange;

/// Deep enough to hold the ids that later calls take from a reply.
const MAX_DEPTH: usize = 2;

pub fn answer(spec: &Spec, operation: &Operation, exchange: &mut Exchange) {
    exchange.status = operation.success_status();
    let shape = spec.response_shape(operation, exchange.status);
    exchange.reply = shape.json_type().filter(|_| exchange.status != 204).map(|_| imagine(&shape, 0));
}

fn imagine(shape: &Shape<'_>, depth: usize) -> Value {
    match shape.json_type() {
        Some(JsonType::Object | JsonType::Array) if depth >= MAX_DEPTH => Value::Null,
        Some(JsonType::Object) => {
            shape.declared_keys().into_iter().map(|key| (key, imagine(&shape.member(key), depth + 1))).collect()
        }
        Some(JsonType::Array) => json!([imagine(&shape.items(), depth + 1)]),
        Some(JsonType::Integer | JsonType::Number) => json!(1),
        Some(JsonType::Boolean) => json!(true),
        _ if shape.format() == Some("uuid") => json!("00000000-0000-4000-8000-000000000000"),
        _ => json!("text"),
    }
}
