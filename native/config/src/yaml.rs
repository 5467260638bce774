//! YAML as a tree that remembers its lines and leaves every scalar as the text that was written.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

const MAX_DEPTH: usize = 64;
/// Counts an alias as all that it stands for, so that a few lines cannot expand into gigabytes.
const MAX_WEIGHT: usize = 16 << 20;
const NODE_WEIGHT: usize = 64;
/// Unicode non-characters, which stand in for the braces of a placeholder while the text is parsed.
const OPEN: &str = "\u{fdd0}";
const CLOSE: &str = "\u{fdd1}";

#[derive(Debug, Clone)]
pub struct Node {
    pub line: usize,
    pub value: Rc<Value>,
    weight: usize,
    height: usize,
}

#[derive(Debug)]
pub enum Value {
    Empty,
    Scalar { text: String, quoted: bool },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
    pub hint: &'static str,
}

/// Gives `None` for a file that holds nothing but comments and white space.
pub fn parse(text: &str) -> Result<Option<Node>, SyntaxError> {
    // The parser would take a NUL for the end of the file, and drop the rest in silence.
    if let Some(at) = text.find('\0') {
        return Err(refuse(text[..at].split('\n').count(), "it holds a NUL byte", "Save it as UTF-8 text."));
    }
    let text = hide_placeholder_braces(text);
    let mut builder = Builder { parser: Parser::new_from_str(&text), anchors: HashMap::new() };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, line) => {
                let node = builder.node(event, line, 0)?;
                if !matches!(*node.value, Value::Empty) && root.replace(node).is_some() {
                    return Err(refuse(line, "a second YAML document starts here", "Remove the `---` above it."));
                }
            }
        }
    }
}

/// To YAML, `PORT: {port}` is a map and `[${env:NAME}]` is a mistake. Nobody who writes them means that.
fn hide_placeholder_braces(text: &str) -> String {
    let text = text.replace("{port}", &format!("{OPEN}port{CLOSE}"));
    let mut pieces = text.split("${env:");
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| !name.contains(char::is_whitespace)) {
            Some((name, rest)) => hidden.extend(["$", OPEN, "env:", name, CLOSE, rest]),
            None => hidden.extend(["${env:", piece]),
        }
    }
    hidden
}

fn refuse(line: usize, cause: impl Into<String>, hint: &'static str) -> SyntaxError {
    SyntaxError { line, cause: cause.into(), hint }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), SyntaxError> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => Err(refuse(
                error.marker().line(),
                format!("not valid YAML: {}", error.info()),
                "Indent with spaces, and put quotes around a value that holds `: ` or starts with *, &, !, % or @.",
            )),
            None => Ok((Event::StreamEnd, 1)),
        }
    }

    fn node(&mut self, event: Event<'a>, line: usize, depth: usize) -> Result<Node, SyntaxError> {
        let too_large = || refuse(line, "it nests or repeats far too much", "Check that this is the right file.");
        if depth > MAX_DEPTH {
            return Err(too_large());
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => (scalar(&text, style, tag.as_deref(), line)?, anchor),
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth)?, anchor),
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).map(|node| Node { line, ..node.clone() });
                return node.ok_or_else(|| refuse(line, "this alias is inside its own anchor", "Write the value out."));
            }
            _ => return Err(refuse(line, "not valid YAML: it ends too early", "Close each bracket and quote.")),
        };
        let add = |(weight, height): (usize, usize), node: &Node| (weight + node.weight, height.max(node.height + 1));
        let (weight, height) = match &value {
            Value::Empty => (0, 0),
            Value::Scalar { text, .. } => (text.len(), 0),
            Value::List(items) => items.iter().fold((0, 0), add),
            Value::Map(entries) => {
                entries.iter().fold((0, 0), |(sum, most), (key, node)| add((sum + key.len(), most), node))
            }
        };
        if weight > MAX_WEIGHT || height > MAX_DEPTH {
            return Err(too_large());
        }
        let node = Node { line, value: Rc::new(value), weight: weight + NODE_WEIGHT, height };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items)),
                (event, line) => items.push(self.node(event, line, depth + 1)?),
            }
        }
    }

    /// Each value takes its key's line. A repeated key is kept, for the reader to refuse by its full name.
    fn map(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let (mut entries, mut merged) = (Vec::new(), None);
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, ..), line) => (restore_braces(&key), line),
                (_, line) => return Err(refuse(line, "a key must be a word", "Put quotes around text with { or [.")),
            };
            let (event, value_line) = self.next()?;
            let node = Node { line, ..self.node(event, value_line, depth + 1)? };
            if key == "<<" && merged.is_none() {
                merged = Some(node);
            } else {
                entries.push((key, node));
            }
        }
        merged.map_or(Ok(()), |source| merge(&mut entries, &source))?;
        Ok(Value::Map(entries))
    }
}

/// Adds what `<<: *anchor` brings in, below the map's own keys.
fn merge(entries: &mut Vec<(String, Node)>, source: &Node) -> Result<(), SyntaxError> {
    match &*source.value {
        Value::Map(inherited) => {
            let own: HashSet<&String> = entries.iter().map(|(key, _)| key).collect();
            let missing: Vec<_> = inherited.iter().filter(|(key, _)| !own.contains(key)).cloned().collect();
            entries.extend(missing);
            Ok(())
        }
        Value::List(sources) => sources.iter().try_for_each(|source| merge(entries, source)),
        _ => Err(refuse(source.line, "`<<` must bring in keys", "Give it the alias of a map.")),
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>, line: usize) -> Result<Value, SyntaxError> {
    if tag.is_some_and(|tag| !tag.is_yaml_core_schema()) {
        return Err(refuse(line, "YAML reads a value that starts with ! as a tag", "Put quotes around the value."));
    }
    let quoted = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
    if !quoted && ["", "~", "null", "Null", "NULL"].contains(&text) {
        return Ok(Value::Empty);
    }
    Ok(Value::Scalar { text: restore_braces(text), quoted })
}

fn restore_braces(text: &str) -> String {
    text.replace(OPEN, "{").replace(CLOSE, "}")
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
}
