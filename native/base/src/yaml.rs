//! YAML as a tree that remembers its lines, and leaves every scalar as the text that was written.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use libyaml_safer::{EventData, Parser, ScalarStyle};

/// The JSON parser has the same limit. It keeps every recursive walk of a document within the stack.
const MAX_DEPTH: usize = 128;
/// Aliases may repeat this many values. Without a limit, a few lines could expand into gigabytes.
const MAX_REPEATED_VALUES: usize = 1_000_000;
/// This many bytes of text count as one value.
const BYTES_PER_VALUE: usize = 64;
const SYNTAX_HINT: &str =
    "Indent with spaces, and put quotes around a value that holds `: ` or starts with *, &, !, % or @.";
const SIZE_HINT: &str = "Check that this is the right file.";

#[derive(Debug, Clone)]
pub struct Node {
    /// A map's value has the line of its key.
    pub line: usize,
    pub value: Rc<Value>,
    size: usize,
    depth: usize,
}

#[derive(Debug)]
pub enum Value {
    Empty,
    Scalar {
        text: String,
        quoted: bool,
    },
    List(Vec<Node>),
    /// A repeated key is kept, so that the reader can refuse it by its full name.
    Map(Vec<(String, Node)>),
}

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
    pub hint: &'static str,
}

pub struct Options {
    /// Refuses what is valid YAML and most likely a typing error: a tag, a list as a key, a second document.
    pub is_strict: bool,
    /// Is applied to each key and each scalar.
    pub map_text: fn(String) -> String,
}

/// Gives `None` for a text that holds nothing but comments and white space.
pub fn parse(text: &str, options: Options) -> Result<Option<Node>, SyntaxError> {
    if let Some(offset) = text.find('\0').filter(|_| options.is_strict) {
        return Err(refuse(text[..offset].split('\n').count(), "it holds a NUL byte", "Save it as UTF-8 text."));
    }
    // Published descriptions hold control characters, which YAML does not allow.
    let text = text.replace(|letter: char| letter.is_control() && !letter.is_ascii_whitespace(), "\u{fffd}") + "\n";
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let last_line = (text.lines().count() - 1).max(1);
    let mut builder = Builder { parser, options, last_line, anchors: HashMap::new(), repeated: 0 };
    let mut root = None;
    while root.is_none() || builder.options.is_strict {
        match builder.next()? {
            (EventData::StreamEnd, _) => break,
            (EventData::StreamStart { .. } | EventData::DocumentStart { .. } | EventData::DocumentEnd { .. }, _) => {}
            (event, line) => {
                let node = builder.node(event, line, 0)?;
                if !matches!(*node.value, Value::Empty) && root.replace(node).is_some() {
                    return Err(refuse(line, "a second YAML document starts here", "Remove the `---` above it."));
                }
            }
        }
    }
    Ok(root)
}

fn refuse(line: usize, cause: impl Into<String>, hint: &'static str) -> SyntaxError {
    SyntaxError { line, cause: cause.into(), hint }
}

struct Builder<'a> {
    parser: Parser<&'a [u8]>,
    options: Options,
    last_line: usize,
    anchors: HashMap<String, Node>,
    repeated: usize,
}

impl Builder<'_> {
    fn next(&mut self) -> Result<(EventData, usize), SyntaxError> {
        let event = self.parser.parse().map_err(|error| {
            let line = error.problem_mark().map_or(1, |mark| mark.line as usize + 1).min(self.last_line);
            let cause = format!("not valid YAML: {} {}", error.problem(), error.context().unwrap_or_default());
            refuse(line, cause.trim_end(), SYNTAX_HINT)
        })?;
        Ok((event.data, event.start_mark.line as usize + 1))
    }

    fn node(&mut self, event: EventData, line: usize, depth: usize) -> Result<Node, SyntaxError> {
        let (value, anchor) = match event {
            _ if depth >= MAX_DEPTH => return Err(refuse(line, "it is nested too deeply", SIZE_HINT)),
            EventData::Scalar { value, style, anchor, tag, .. } => (self.scalar(value, style, tag, line)?, anchor),
            EventData::SequenceStart { anchor, .. } => (self.list(depth)?, anchor),
            EventData::MappingStart { anchor, .. } => (self.map(depth)?, anchor),
            EventData::Alias { anchor } => return self.alias(&anchor, line, depth),
            _ => return Err(refuse(line, "not valid YAML: it ends too early", "Close each bracket and quote.")),
        };
        let add = |(size, depth): (usize, usize), node: &Node| (size + node.size, depth.max(node.depth + 1));
        let (size, depth) = match &value {
            Value::Empty => (1, 0),
            Value::Scalar { text, .. } => (1 + text.len() / BYTES_PER_VALUE, 0),
            Value::List(items) => items.iter().fold((1, 1), add),
            Value::Map(entries) => entries
                .iter()
                .fold((1, 1), |(size, depth), (key, node)| add((size + 1 + key.len() / BYTES_PER_VALUE, depth), node)),
        };
        let node = Node { line, value: Rc::new(value), size, depth };
        self.anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        Ok(node)
    }

    fn alias(&mut self, anchor: &str, line: usize, depth: usize) -> Result<Node, SyntaxError> {
        let unknown = || refuse(line, "not valid YAML: an alias refers to no earlier value", SYNTAX_HINT);
        let node = self.anchors.get(anchor).ok_or_else(unknown)?;
        self.repeated += node.size;
        if self.repeated > MAX_REPEATED_VALUES || depth + node.depth > MAX_DEPTH {
            return Err(refuse(line, "its aliases expand to too much data", SIZE_HINT));
        }
        Ok(Node { line, ..node.clone() })
    }

    fn scalar(&self, text: String, style: ScalarStyle, tag: Option<String>, line: usize) -> Result<Value, SyntaxError> {
        if self.options.is_strict && tag.as_ref().is_some_and(|tag| !tag.starts_with("tag:yaml.org,2002:")) {
            return Err(refuse(line, "YAML reads a value that starts with ! as a tag", "Put quotes around the value."));
        }
        let quoted = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.ends_with(":str"));
        let is_empty = !quoted && ["", "~", "null", "Null", "NULL"].contains(&&*text);
        Ok(if is_empty { Value::Empty } else { Value::Scalar { text: (self.options.map_text)(text), quoted } })
    }

    fn list(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (EventData::SequenceEnd, _) => return Ok(Value::List(items)),
                (event, line) => items.push(self.node(event, line, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        loop {
            let (mut event, line) = self.next()?;
            match &mut event {
                EventData::MappingEnd => break,
                // A key is a text, even one such as `null`.
                EventData::Scalar { style, .. } => *style = ScalarStyle::DoubleQuoted,
                _ => {}
            }
            let key = self.node(event, line, depth + 1)?;
            let (event, value_line) = self.next()?;
            let node = Node { line, ..self.node(event, value_line, depth + 1)? };
            match &*key.value {
                Value::Scalar { text, .. } if text == "<<" => merged.push(node),
                Value::Scalar { text, .. } => entries.push((text.clone(), node)),
                _ if !self.options.is_strict => {}
                _ => return Err(refuse(line, "a key must be a word", "Put quotes around text with { or [.")),
            }
        }
        merged.iter().try_for_each(|source| self.merge(&mut entries, source))?;
        Ok(Value::Map(entries))
    }

    /// Adds what `<<: *anchor` brings in, after the map's own keys.
    fn merge(&self, entries: &mut Vec<(String, Node)>, source: &Node) -> Result<(), SyntaxError> {
        match &*source.value {
            Value::Map(inherited) => {
                let own: HashSet<&String> = entries.iter().map(|(key, _)| key).collect();
                let missing: Vec<_> = inherited.iter().filter(|(key, _)| !own.contains(key)).cloned().collect();
                entries.extend(missing);
                Ok(())
            }
            Value::List(sources) => sources.iter().try_for_each(|source| self.merge(entries, source)),
            _ if !self.options.is_strict => Ok(()),
            _ => Err(refuse(source.line, "`<<` must bring in keys", "Give it the alias of a map.")),
        }
    }
}

impl Node {
    /// Whether this map, or one that is nested in it, has the key.
    pub fn holds_key(&self, key: &str) -> bool {
        let Value::Map(entries) = &*self.value else { return false };
        entries.iter().any(|(name, node)| name == key || node.holds_key(key))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(entries) = &*self.value else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Follows YAML 1.2, in which `on`, `off` and `no` are words.
    pub fn to_json(&self) -> serde_json::Value {
        match &*self.value {
            Value::Empty => serde_json::Value::Null,
            Value::Scalar { text, quoted: true } => text.as_str().into(),
            Value::Scalar { text, .. } if ["true", "True", "TRUE"].contains(&&**text) => true.into(),
            Value::Scalar { text, .. } if ["false", "False", "FALSE"].contains(&&**text) => false.into(),
            Value::Scalar { text, .. } => {
                let integer = text.parse::<i64>().ok().map(serde_json::Number::from);
                let number = integer.or_else(|| serde_json::Number::from_f64(text.parse().ok()?));
                number.map_or_else(|| text.as_str().into(), serde_json::Value::Number)
            }
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect(),
        }
    }
}
