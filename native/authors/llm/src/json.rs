//! Reads a provider's JSON, in which any level may be missing.

use serde_json::Value;

pub fn count(value: &Value) -> u64 {
    // No real count is this high, and a sum of such counts cannot overflow.
    value.as_u64().unwrap_or(0).min(u32::MAX.into())
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
