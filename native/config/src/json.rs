//! Values of the user's that are sent as JSON.

use antigen_base::{Result, Secrets};
use serde_json::Value as Json;

use crate::reader::Field;
use antigen_base::yaml::Value;

/// Whether a value comes from a variable, or has a credential's name.
pub fn is_credential(name: &str, field: &Field) -> bool {
    match &*field.node.value {
        Value::Scalar { text, .. } => {
            text.contains("${env:") || (Secrets::is_sensitive_name(name) && !["true", "false"].contains(&text.as_str()))
        }
        Value::Empty => Secrets::is_sensitive_name(name),
        _ => false,
    }
}

pub fn read_json(name: &str, field: &Field) -> Result<Json> {
    match &*field.node.value {
        Value::Map(_) => {
            let entry = |(name, value): (&str, Field)| Ok((name.to_owned(), read_json(name, &value)?));
            field.entries()?.into_iter().map(entry).collect::<Result<_>>().map(Json::Object)
        }
        Value::List(_) => field.all_items().iter().map(|item| read_json(name, item)).collect(),
        Value::Empty => Ok(Json::Null),
        // Only text is kept out of the tests' source, so a password of digits must not become a number.
        Value::Scalar { .. } if is_credential(name, field) => field.exact_text().map(Json::String),
        Value::Scalar { text, quoted } => {
            // `007` and `1.10` stay text: as numbers they would be sent differently.
            let literal = serde_json::from_str::<Json>(text).ok().filter(|json| !quoted && json.to_string().eq(text));
            Ok(literal.unwrap_or_else(|| Json::String(text.clone())))
        }
    }
}
