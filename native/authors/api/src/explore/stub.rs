//! Stands in for the server in a plan and under `--no-server`: every call succeeds, with the ids that the spec promises.

use antigen_openapi::{JsonType, Shape, Spec};
use serde_json::{Value, json};

use crate::call::OperationId;
use crate::words;

/// Deep enough to hold the ids that later calls take from a reply.
const MAX_DEPTH: usize = 2;
/// Beyond the numbers that requests are made up with.
const FIRST_ID: usize = 100_000;
const NAMING: &str = "id uuid number slug username login name title key code sha path token jwt ref";

/// Each operation has values of its own, so that no listed thing is taken for one that a test made.
pub fn reply(spec: &Spec, id: OperationId) -> Option<Value> {
    let operation = &spec.operations[id];
    let status = operation.success_status();
    let shape = spec.response_shape(operation, status);
    shape.json_type().filter(|_| status != 204).map(|_| imagine(&shape, 0, FIRST_ID + id))
}

fn imagine(shape: &Shape<'_>, depth: usize, id: usize) -> Value {
    match shape.json_type() {
        Some(JsonType::Object | JsonType::Array) if depth >= MAX_DEPTH => Value::Null,
        Some(JsonType::Object) => {
            let keys = shape.keys_where(|key| depth == 0 || words::among(key, NAMING));
            keys.into_iter().map(|key| (key, imagine(&shape.member(key), depth + 1, id))).collect()
        }
        Some(JsonType::Array) => json!([imagine(&shape.items(), depth + 1, id)]),
        Some(JsonType::Integer | JsonType::Number) => json!(id),
        Some(JsonType::Boolean) => json!(true),
        _ if shape.format() == Some("uuid") => json!(format!("0a1b2c3d-0000-4000-8000-abcd{id:08}")),
        _ => json!(format!("text{id}")),
    }
}
