//! Builds JSON values from YAML events: keys become strings, merge keys are applied, and aliases are bounded.

use std::collections::HashMap;

use libyaml_safer::{EventData, Parser, ScalarStyle};
use serde_json::{Map, Number, Value};

/// Far more than a real spec copies through aliases, and few enough to refuse an alias bomb at once.
const MAX_ALIASED_WEIGHT: usize = 1_000_000;
/// The same bound as the JSON parser's. It keeps every recursive walk of a document within the stack.
const MAX_DEPTH: usize = 128;
/// How many bytes of text weigh as much as one value.
const BYTES_PER_VALUE: usize = 64;

pub(crate) struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

#[derive(Clone)]
struct Built {
    value: Value,
    weight: usize,
    depth: usize,
}

/// A list or map whose end has not been read yet.
struct Open {
    built: Built,
    anchor: Option<String>,
    key: Option<String>,
}

/// Reads the first document of `text`.
pub(crate) fn parse(text: &str) -> Result<Value, SyntaxError> {
    // Published descriptions hold control characters, which YAML does not allow.
    let text = text.replace(|letter: char| letter.is_control() && !letter.is_ascii_whitespace(), "\u{fffd}") + "\n";
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<String, Built> = HashMap::new();
    let mut aliased_weight = 0;
    for event in parser {
        let event = event.map_err(|error| SyntaxError {
            line: error.problem_mark().map_or(1, |mark| mark.line as usize + 1).min(text.lines().count() - 1).max(1),
            cause: [Some(error.problem()), error.context()].into_iter().flatten().collect::<Vec<_>>().join(" "),
        })?;
        let refuse = |cause: &str| SyntaxError { line: event.start_mark.line as usize + 1, cause: cause.to_owned() };
        let is_list = matches!(event.data, EventData::SequenceStart { .. });
        let (built, anchor) = match event.data {
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                if open.len() >= MAX_DEPTH {
                    return Err(refuse("it is nested too deeply"));
                }
                let value = if is_list { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
                open.push(Open { built: Built { value, weight: 1, depth: 1 }, anchor, key: None });
                continue;
            }
            EventData::SequenceEnd | EventData::MappingEnd => match open.pop() {
                Some(closed) => (closed.built, closed.anchor),
                None => continue,
            },
            EventData::Scalar { value: text, style, anchor, tag, .. } => {
                let is_text = style != ScalarStyle::Plain
                    || tag.is_some_and(|tag| tag.ends_with(":str"))
                    || open.last().is_some_and(Open::awaits_key);
                let weight = 1 + text.len() / BYTES_PER_VALUE;
                let value = if is_text { Value::String(text) } else { plain_scalar(&text) };
                (Built { value, weight, depth: 0 }, anchor)
            }
            EventData::Alias { anchor } => {
                let built = anchors.get(&anchor).ok_or_else(|| refuse("an alias refers to no earlier value"))?;
                aliased_weight += built.weight;
                if aliased_weight > MAX_ALIASED_WEIGHT || open.len() + built.depth > MAX_DEPTH {
                    return Err(refuse("its aliases expand to too much data"));
                }
                (built.clone(), None)
            }
            EventData::StreamEnd => break,
            _ => continue,
        };
        anchors.extend(anchor.map(|anchor| (anchor, built.clone())));
        match open.last_mut() {
            Some(parent) => parent.add(built),
            None => return Ok(built.value),
        }
    }
    Ok(Value::Null)
}

impl Open {
    fn awaits_key(&self) -> bool {
        self.built.value.is_object() && self.key.is_none()
    }

    fn add(&mut self, child: Built) {
        self.built.weight += child.weight;
        self.built.depth = self.built.depth.max(child.depth + 1);
        match (&mut self.built.value, self.key.take(), child.value) {
            (Value::Array(items), _, item) => items.push(item),
            (Value::Object(members), Some(key), value) if key == "<<" => merge(members, value),
            (Value::Object(members), Some(key), value) => drop(members.insert(key, value)),
            (_, _, Value::String(key)) => self.key = Some(key),
            (_, _, key) => self.key = Some(key.to_string()),
        }
    }
}

fn merge(members: &mut Map<String, Value>, source: Value) {
    match source {
        Value::Array(sources) => sources.into_iter().for_each(|source| merge(members, source)),
        Value::Object(source) => {
            for (key, value) in source {
                members.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

/// Follows YAML 1.2, as OpenAPI asks: `on`, `off` and `no` are words.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => {
            let integer = text.parse::<i64>().ok().map(Number::from);
            let number = integer.or_else(|| Number::from_f64(text.parse().ok()?));
            number.map_or_else(|| text.into(), Value::Number)
        }
    }
}
