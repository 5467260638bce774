//! Builds JSON values from YAML events: keys become strings, merge keys are applied, and aliases are bounded.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Number, Value};

/// Far more than a real spec copies through aliases, and few enough to refuse an alias bomb at once.
const MAX_ALIASED_WEIGHT: usize = 1_000_000;
/// The same bound as the JSON parser's. It keeps every recursive walk of a document within the stack.
const MAX_DEPTH: usize = 128;
/// How many bytes of text weigh as much as one value.
const BYTES_PER_VALUE: usize = 64;
/// Each costs one more pass over the file.
const MAX_REINDENTED_LINES: usize = 200;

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
    anchor: usize,
    key: Option<String>,
}

/// Reads the first document of `text`.
///
/// JSON pasted into YAML often has lines further left than the standard allows, which most tools accept. Inside
/// brackets and quotes indentation means nothing, so such a line is moved right.
pub(crate) fn parse(text: &str) -> Result<Value, SyntaxError> {
    let mut text = text.to_owned();
    for _ in 0..MAX_REINDENTED_LINES {
        match parse_strictly(&text) {
            Err(error) if error.cause.starts_with("invalid indentation") => {
                let start = text.split_inclusive('\n').take(error.line.saturating_sub(1)).map(str::len).sum();
                text.insert_str(start, &" ".repeat(MAX_DEPTH));
            }
            result => return result,
        }
    }
    parse_strictly(&text)
}

fn parse_strictly(text: &str) -> Result<Value, SyntaxError> {
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Built> = HashMap::new();
    let mut aliased_weight = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| SyntaxError { line: error.marker().line(), cause: error.info().to_owned() })?;
        let refuse = |cause: &str| SyntaxError { line: span.start.line(), cause: cause.to_owned() };
        let (built, anchor) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() >= MAX_DEPTH {
                    return Err(refuse("it is nested too deeply"));
                }
                let is_list = matches!(event, Event::SequenceStart(..));
                let value = if is_list { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
                open.push(Open { built: Built { value, weight: 1, depth: 1 }, anchor, key: None });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(closed) => (closed.built, closed.anchor),
                None => continue,
            },
            Event::Scalar(text, style, anchor, tag) => {
                let is_text = style != ScalarStyle::Plain
                    || tag.is_some_and(|tag| tag.suffix == "str")
                    || open.last().is_some_and(Open::awaits_key);
                let weight = 1 + text.len() / BYTES_PER_VALUE;
                let value = if is_text { Value::String(text.into_owned()) } else { plain_scalar(&text) };
                (Built { value, weight, depth: 0 }, anchor)
            }
            Event::Alias(anchor) => {
                let built = anchors.get(&anchor).ok_or_else(|| refuse("an alias refers to a value that holds it"))?;
                aliased_weight += built.weight;
                if aliased_weight > MAX_ALIASED_WEIGHT || open.len() + built.depth > MAX_DEPTH {
                    return Err(refuse("its aliases expand to too much data"));
                }
                (built.clone(), 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, built.clone());
        }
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
