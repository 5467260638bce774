//! Stands in for the server in a plan and under `--no-server`: every call succeeds, with the ids that the spec promises.

use antigen_openapi::{JsonType, Operation, Shape, Spec};
use serde_json::{Value, json};

use crate::words;

/// Deep enough to hold the ids that later calls take from a reply.
const MAX_DEPTH: usize = 2;
const NAMING: &str = "id uuid number slug username login name title key code sha path token jwt ref";

pub fn reply(spec: &Spec, operation: &Operation) -> Option<Value> {
    let status = operation.success_status();
    let shape = spec.response_shape(operation, status);
    shape.json_type().filter(|_| status != 204).map(|_| imagine(&shape, 0))
}

fn imagine(shape: &Shape<'_>, depth: usize) -> Value {
    match shape.json_type() {
        Some(JsonType::Object | JsonType::Array) if depth >= MAX_DEPTH => Value::Null,
        Some(JsonType::Object) => {
            let keys = shape.keys_where(|key| depth == 0 || words::among(key, NAMING));
            keys.into_iter().map(|key| (key, imagine(&shape.member(key), depth + 1))).collect()
        }
        Some(JsonType::Array) => json!([imagine(&shape.items(), depth + 1)]),
        Some(JsonType::Integer | JsonType::Number) => json!(1),
        Some(JsonType::Boolean) => json!(true),
        _ if shape.format() == Some("uuid") => json!("00000000-0000-4000-8000-000000000000"),
        _ => json!("text"),
    }
}
