//! Turns an error's body into lines of text, each with the field that it is about in front.

use antigen_base::{pattern, yaml};
use serde_json::Value;

use crate::words;

const MAX_PRINTED: usize = 10_000;
/// The keys under which an error says where it is.
const LOCATORS: &str =
    "loc path field fieldname attr param parameter property propertypath pointer instancepath source";

/// The words of an error body, less the parts that only repeat the request or frame the message.
pub fn wording(reply: &Value, sent: &Value) -> String {
    let wording = |inner: &Value| wording(inner, sent);
    let member = |(key, value): (&String, &Value)| match value {
        _ if value == sent && (sent.is_object() || sent.is_array()) || words::among(key, "input request_body") => None,
        Value::String(_) if words::among(key, "url instance path timestamp type location code") => None,
        _ if field_in(key, value).is_some() => None,
        Value::Array(items) if items.iter().all(Value::is_string) && !words::among(key, "errors message details") => {
            let has_own_name = |item: &Value| item.as_str().is_some_and(|it| pattern!(r"^\w+: ").is_match(it));
            let separator = if items.iter().all(has_own_name) { "\n" } else { " " };
            Some(format!("\n{key}:{separator}{}\n", items.iter().map(wording).collect::<Vec<_>>().join(separator)))
        }
        Value::Array(_) => Some(format!("\n{}\n", wording(value))),
        _ if words::among(key, "message msg title detail details description name field status error errors") => {
            Some(wording(value))
        }
        Value::String(text) if text.contains(' ') => Some(format!("{key}: {text}")),
        _ => Some(format!("{key} {}", wording(value))),
    };
    match reply {
        Value::String(text) => printed_object(text).as_ref().map_or_else(|| text.clone(), wording),
        Value::Array(items) => items.iter().map(wording).collect::<Vec<_>>().join("\n"),
        Value::Object(members) => {
            let field = members.iter().find_map(|(key, value)| field_in(key, value)).map(|field| format!("{field}:"));
            field.into_iter().chain(members.iter().filter_map(member)).collect::<Vec<_>>().join(" ")
        }
        _ => String::new(),
    }
}

/// A server may print its errors into one text, as JSON or as a dictionary of Python. Both are YAML.
fn printed_object(text: &str) -> Option<Value> {
    let is_printed = text.len() < MAX_PRINTED && pattern!(r#"^\[?\{['"]"#).is_match(text);
    let options = yaml::Options { is_strict: false, map_text: std::convert::identity };
    Some(yaml::parse(is_printed.then_some(text)?, options).ok()??.to_json())
}

/// The field that a member of an error points to, after the objects that hold it: `address.city`.
fn field_in(key: &str, value: &Value) -> Option<String> {
    let names: Vec<&str> = match value {
        _ if !words::among(&words::squash(key), LOCATORS) => return None,
        Value::Object(members) => return members.iter().find_map(|(key, value)| field_in(key, value)),
        // These are the messages about a field that is itself called `source` or `path`.
        Value::Array(items) if key != "loc" && items.iter().filter_map(Value::as_str).any(|it| it.contains(' ')) => {
            return None;
        }
        Value::Array(items) if items.iter().all(|item| !item.is_object()) => {
            items.iter().filter_map(Value::as_str).collect()
        }
        // Under this key, a text with a slash is the address that was called.
        Value::String(text) if text.contains(' ') || key == "source" || key == "path" && text.contains('/') => {
            return None;
        }
        Value::String(text) => text.split('/').filter(|name| !name.is_empty()).collect(),
        _ => return None,
    };
    // Some frameworks begin with the part of the request, and others with the field.
    let is_part = names.first().is_some_and(|first| words::among(first, "body query path header cookie"));
    Some(names[usize::from(is_part && (value.is_array() || names.len() > 1))..].join("."))
}
