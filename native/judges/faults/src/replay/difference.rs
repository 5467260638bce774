//! How a request differs from a recorded one, value by value.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use crate::traffic::{Request, is_form, parts_of};
use antigen_openapi::words::is_time;

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// Where in the recorded request, such as `/body/items/0/name`.
    pub pointer: String,
    /// The nearest name above it. Empty in the path.
    pub key: String,
    /// The recorded text and the new one. `None` where the two differ in type or in shape.
    pub texts: Option<(String, String)>,
}

impl Difference {
    /// Whether the difference cannot be avoided: the clock moves on, and a server that a test starts takes any free
    /// port.
    pub fn is_inevitable(&self) -> bool {
        self.pointer == "/origin" || self.texts.as_ref().is_some_and(|(old, new)| is_time(old) && is_time(new))
    }

    pub fn is_in_path(&self) -> bool {
        self.pointer.starts_with("/path/")
    }
}

/// A request as one tree, so that order, spacing and percent-encoding make no difference.
pub fn tree_of(request: &Request) -> Value {
    let path: Vec<_> = request.path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let headers =
        request.headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes())));
    let form = |bytes| group(url::form_urlencoded::parse(bytes).map(|(name, value)| (name.into_owned(), value)));
    let content =
        |bytes: &[u8]| serde_json::from_slice(bytes).unwrap_or_else(|_| json!(String::from_utf8_lossy(bytes)));
    let body = match parts_of(request).filter(|parts| !parts.is_empty()) {
        Some(parts) => group(parts.into_iter().map(|part| {
            // A random text of digits and an `e` would pass for a number.
            let value =
                if part.text.starts_with(['{', '[']) { content(part.text.as_bytes()) } else { json!(part.text) };
            (part.name, json!([part.file_name, value]))
        })),
        None if is_form(&request.headers) => form(&request.body),
        None => content(&request.body),
    };
    let query = form(request.query.as_deref().unwrap_or_default().as_bytes());
    json!({ "origin": request.origin, "path": path, "query": query, "headers": group(headers), "body": body })
}

fn group<V: Into<Value>>(pairs: impl Iterator<Item = (String, V)>) -> Value {
    let mut groups = Map::new();
    for (name, value) in pairs {
        if let Value::Array(values) = groups.entry(name).or_insert_with(|| json!([])) {
            values.push(value.into());
        }
    }
    groups.into()
}

pub fn differences(recorded: &Value, new: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    for part in ["origin", "path", "query", "headers", "body"] {
        compare(&recorded[part], &new[part], format!("/{part}"), "", &mut found);
    }
    found
}

fn compare(recorded: &Value, new: &Value, pointer: String, key: &str, found: &mut Vec<Difference>) {
    let texts = match (recorded, new) {
        _ if recorded == new => return,
        (Value::Object(recorded), Value::Object(new)) if recorded.len() == new.len() => {
            // A key may be generated for each run too. Keys with no match by name are paired in order.
            let mut strangers = new.iter().filter(|(name, _)| !recorded.contains_key(*name));
            for (name, value) in recorded {
                let Some((new_name, new_value)) = new.get_key_value(name).or_else(|| strangers.next()) else {
                    continue;
                };
                if new_name != name {
                    let texts = Some((name.clone(), new_name.clone()));
                    found.push(Difference { pointer: format!("{pointer}/{name}#key"), key: key.to_owned(), texts });
                }
                compare(value, new_value, format!("{pointer}/{name}"), name, found);
            }
            return;
        }
        (Value::Array(recorded), Value::Array(new)) if recorded.len() == new.len() => {
            for (index, (value, new_value)) in recorded.iter().zip(new).enumerate() {
                compare(value, new_value, format!("{pointer}/{index}"), key, found);
            }
            return;
        }
        (Value::String(recorded), Value::String(new)) => Some((recorded.clone(), new.clone())),
        (Value::Number(_), Value::Number(_)) | (Value::Bool(_), Value::Bool(_)) => {
            Some((plain_number(&recorded.to_string()), plain_number(&new.to_string())))
        }
        _ => None,
    };
    let pointer = if texts.is_some() { pointer } else { pointer + "#shape" };
    found.push(Difference { pointer, key: key.to_owned(), texts });
}

/// One spelling for `12.50` and `12.5`, and for `12.0` and `12`.
pub fn plain_number(text: &str) -> String {
    text.parse::<f64>().ok().filter(|_| text.contains('.')).map_or_else(|| text.to_owned(), |number| number.to_string())
}
