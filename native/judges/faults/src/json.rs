//! JSON with the offset of each value in its text, so that a change can leave all other bytes as they were.

use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

/// Deeper values are not parsed, so that the stack cannot overflow. No real API nests this far.
pub const MAX_DEPTH: usize = 64;
/// A larger text is not parsed. Its tree would take several times its size in each parallel run.
pub const MAX_JSON_BYTES: usize = 10 << 20;

#[derive(Debug)]
pub struct Document<'a> {
    pub text: &'a str,
    pub root: Node,
}

#[derive(Debug)]
pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Object(Vec<Member>),
    Array(Vec<Node>),
    String(String),
    Number,
    Boolean,
    Null,
}

#[derive(Debug)]
pub struct Member {
    pub key: String,
    /// With its quotes.
    pub key_span: Range<usize>,
    pub node: Node,
}

/// A range of the text, and what takes its place.
pub type Edit = (Range<usize>, String);

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let text = std::str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_JSON_BYTES)?;
        let raw = serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text)).ok()?;
        Some(Self { text, root: Node::read(text, raw, MAX_DEPTH)? })
    }

    pub fn source(&self, node: &Node) -> &'a str {
        &self.text[node.span.clone()]
    }

    pub fn value(&self, node: &Node) -> serde_json::Value {
        serde_json::from_str(self.source(node)).unwrap_or_default()
    }

    /// `None` if there is nothing to edit. The edits must not overlap.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Option<String> {
        edits.sort_by_key(|(range, _)| range.start);
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, replacement) in &edits {
            text.push_str(&self.text[copied..range.start]);
            text.push_str(replacement);
            copied = range.end;
        }
        text.push_str(&self.text[copied..]);
        (!edits.is_empty()).then_some(text)
    }
}

impl Node {
    fn read(text: &str, raw: &RawValue, depth: usize) -> Option<Self> {
        let source = raw.get();
        let value = match source.bytes().next()? {
            b'{' if depth == 0 => Value::Object(Vec::new()),
            b'[' if depth == 0 => Value::Array(Vec::new()),
            b'{' => {
                let members = serde_json::Deserializer::from_str(source).deserialize_map(RawMembers).ok()?;
                let read = |(key, value)| {
                    Some(Member {
                        key: unquote(key),
                        key_span: span(text, key),
                        node: Self::read(text, value, depth - 1)?,
                    })
                };
                Value::Object(collect_exactly(members.into_iter().map(read))?)
            }
            b'[' => {
                let elements: Vec<&RawValue> = serde_json::from_str(source).ok()?;
                Value::Array(collect_exactly(elements.into_iter().map(|raw| Self::read(text, raw, depth - 1)))?)
            }
            b'"' => Value::String(unquote(raw)),
            b't' | b'f' => Value::Boolean,
            b'n' => Value::Null,
            _ => Value::Number,
        };
        Some(Self { span: span(text, raw), value })
    }

    pub fn members(&self) -> &[Member] {
        if let Value::Object(members) = &self.value { members } else { &[] }
    }

    pub fn elements(&self) -> &[Node] {
        if let Value::Array(elements) = &self.value { elements } else { &[] }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    pub fn is_container(&self) -> bool {
        matches!(self.value, Value::Object(_) | Value::Array(_))
    }

    /// Visits this node and all below it, each with the nearest key above it.
    pub fn visit<'n>(&'n self, key: &'n str, visitor: &mut impl FnMut(&'n str, &'n Node)) {
        visitor(key, self);
        self.members().iter().for_each(|member| member.node.visit(&member.key, visitor));
        self.elements().iter().for_each(|element| element.visit(key, visitor));
    }
}

/// Collecting into an `Option` would grow the list by doubling, and a large body has many lists.
fn collect_exactly<T>(items: impl ExactSizeIterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        all.push(item?);
    }
    Some(all)
}

pub use antigen_runner::check::quoted as quote;

/// Half a surrogate pair is legal JSON and no Rust string, so such a string keeps its escapes.
fn unquote(raw: &RawValue) -> String {
    serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().trim_matches('"').to_owned())
}

fn span(text: &str, part: &RawValue) -> Range<usize> {
    let start = part.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + part.get().len()
}

/// Keeps the order of the members, and repeated keys.
struct RawMembers;

impl<'de> Visitor<'de> for RawMembers {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

pub fn json_of(body: &[u8]) -> Option<serde_json::Value> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    (body.len() <= MAX_JSON_BYTES).then(|| serde_json::from_slice(body).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_hold_the_source_of_each_value() {
        let document = Document::parse("\u{feff} { \"Zoë\" : [ 1.50, \"\\ud83d\" ] }".as_bytes()).unwrap();
        let member = &document.root.members()[0];
        assert_eq!((&*member.key, &document.text[member.key_span.clone()]), ("Zoë", "\"Zoë\""));
        let sources: Vec<_> = member.node.elements().iter().map(|element| document.source(element)).collect();
        assert_eq!(sources, ["1.50", "\"\\ud83d\""]);
    }

    #[test]
    fn endless_nesting_does_not_exhaust_the_stack() {
        let text = "[".repeat(20_000) + &"]".repeat(20_000);
        let mut depth = 0;
        Document::parse(text.as_bytes()).unwrap().root.visit("", &mut |_, _| depth += 1);
        assert_eq!(depth, MAX_DEPTH + 1);
    }
}
