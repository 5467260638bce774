//! The files of a spec, and the references between them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use antigen_base::{Error, Result};
use indexmap::IndexSet;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Address;
use antigen_base::yaml::{self, SyntaxError};

/// A longer chain of references that point at references is a loop.
const MAX_HOPS: usize = 32;
/// A server can make up files that refer to new files without end.
const MAX_FILES: usize = 5000;
/// Finding a warning's line is a pass over the file.
const MAX_PLACED_WARNINGS: usize = 200;

pub(crate) struct Documents {
    documents: Vec<Document>,
    /// For a document and a file name in its references: the document of that name, or why there is none.
    links: HashMap<(usize, String), Result<usize, String>>,
    warnings: RefCell<IndexSet<String>>,
    reported: RefCell<HashSet<(usize, String)>>,
}

struct Document {
    address: Address,
    text: String,
    root: Value,
}

/// A value that remembers its file, from which its references are resolved.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub value: &'a Value,
    document: usize,
}

impl Documents {
    /// Reads the file at `address` and every file that it refers to.
    pub fn load(address: &Address, headers: &[(String, String)]) -> Result<Self> {
        let mut documents = vec![Document::read(address, headers)?];
        let mut known = HashMap::from([(address.identity(), Ok(0))]);
        let mut links = HashMap::new();
        let mut next = 0;
        while let Some(document) = documents.get(next) {
            let (from, mut names) = (document.address.clone(), IndexSet::new());
            collect_file_names(&document.root, &mut names);
            for name in names {
                let link = from.join(&name).and_then(|address| {
                    let read = || {
                        if documents.len() >= MAX_FILES {
                            return Err(format!("the spec has more than {MAX_FILES} files"));
                        }
                        documents.push(Document::read(&address, headers).map_err(|error| error.message)?);
                        Ok(documents.len() - 1)
                    };
                    known.entry(address.identity()).or_insert_with(read).clone()
                });
                links.insert((next, name), link);
            }
            next += 1;
        }
        Ok(Self { documents, links, warnings: RefCell::default(), reported: RefCell::default() })
    }

    pub fn root(&self) -> Node<'_> {
        Node { value: &self.documents[0].root, document: 0 }
    }

    /// What `node` stands for: itself, or the end of its chain of references. A broken chain is a warning.
    pub fn resolve<'a>(&'a self, start: Node<'a>) -> Option<Node<'a>> {
        let mut node = start;
        for _ in 0..MAX_HOPS {
            match node.text("$ref") {
                Some(reference) => node = self.follow(node, reference)?,
                None => return Some(node),
            }
        }
        let reference = start.text("$ref")?;
        self.warn(start, reference, &format!("Skipped $ref {reference}: it leads back to itself"));
        None
    }

    /// Follows one reference. One that leads nowhere is a warning.
    pub fn follow<'a>(&'a self, from: Node<'a>, reference: &str) -> Option<Node<'a>> {
        let target = self.target(from.document, reference);
        target.map_err(|cause| self.warn(from, reference, &format!("Skipped $ref {reference}: {cause}"))).ok()
    }

    /// Follows one reference, and says nothing if it leads nowhere.
    pub fn find<'a>(&'a self, from: Node<'a>, reference: &str) -> Option<Node<'a>> {
        self.target(from.document, reference).ok()
    }

    fn target(&self, from: usize, reference: &str) -> Result<Node<'_>, String> {
        let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let document = self.links.get(&(from, name.to_owned())).cloned().unwrap_or(Ok(from))?;
        let value = self.documents[document].root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        value.map(|value| Node { value, document }).ok_or_else(|| "nothing is defined there".to_owned())
    }

    /// Notes a problem, once, at the first line of the node's file that holds `landmark`.
    pub fn warn(&self, node: Node<'_>, landmark: &str, problem: &str) {
        if self.reported.borrow_mut().insert((node.document, problem.to_owned())) {
            self.warnings.borrow_mut().insert(format!("{}: {problem}", self.location(node, landmark)));
        }
    }

    pub fn location(&self, node: Node<'_>, landmark: &str) -> String {
        let Document { address, text, .. } = &self.documents[node.document];
        if self.reported.borrow().len() > MAX_PLACED_WARNINGS {
            return address.to_string();
        }
        let ends_there = |end: usize| text[end..].chars().next().is_none_or(|next| "\"':,} \n".contains(next));
        let start = text.match_indices(landmark).map(|(start, _)| start).find(|at| ends_there(at + landmark.len()));
        format!("{address}:{}", text[..start.unwrap_or(0)].matches('\n').count() + 1)
    }

    /// The text of the first file, and the warnings.
    pub fn finish(mut self) -> (String, Vec<String>) {
        (self.documents.swap_remove(0).text, self.warnings.into_inner().into_iter().collect())
    }
}

impl Document {
    fn read(address: &Address, headers: &[(String, String)]) -> Result<Self> {
        let text = address.read(headers)?;
        if text.trim_start().starts_with('<') {
            return Err(Error::bad_input(format!("{address}:1: This is HTML or XML, and no spec"))
                .hint("Name the JSON or YAML that the page shows, such as /v3/api-docs or /openapi.json."));
        }
        let root = parse(&text).map_err(|SyntaxError { line, cause, .. }| {
            Error::bad_input(format!("{address}:{line}: Cannot read the spec: {cause}"))
                .hint("Correct the YAML or JSON at that line. YAML is indented with spaces, never with tabs.")
        })?;
        if root.is_null() {
            return Err(Error::bad_input(format!("{address}:1: The spec is empty"))
                .hint("Put the API's Swagger 2.0 or OpenAPI 3 description in it, as YAML or JSON."));
        }
        Ok(Self { address: address.clone(), text, root })
    }
}

/// Goes by content, since a file's extension is often wrong.
fn parse(text: &str) -> Result<Value, SyntaxError> {
    if text.trim_start().starts_with("//") {
        return Err(SyntaxError { line: 1, cause: "JSON has no comments".to_owned(), hint: "Remove them." });
    }
    if !text.trim_start().starts_with('{') {
        return parse_yaml(text);
    }
    serde_json::from_str(text).or_else(|error| {
        let cause = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
        parse_yaml(text).map_err(|as_yaml| SyntaxError { line: error.line(), cause, ..as_yaml })
    })
}

fn collect_file_names(value: &Value, names: &mut IndexSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_file_names(item, names)),
        Value::Object(members) => {
            let name = members.get("$ref").and_then(Value::as_str).and_then(|reference| reference.split('#').next());
            names.extend(name.filter(|name| !name.is_empty()).map(str::to_owned));
            members.values().for_each(|member| collect_file_names(member, names));
        }
        _ => {}
    }
}

impl<'a> Node<'a> {
    pub fn get(self, key: &str) -> Option<Self> {
        self.value.get(key).map(|value| Self { value, ..self })
    }

    pub fn text(self, key: &str) -> Option<&'a str> {
        self.value.get(key)?.as_str()
    }

    pub fn flag(self, key: &str) -> bool {
        self.value.get(key) == Some(&Value::Bool(true))
    }

    /// The elements of the list under `key`, if that is one.
    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let items = self.value.get(key).and_then(Value::as_array);
        items.into_iter().flatten().map(move |value| Self { value, ..self })
    }

    /// The entries of the map under `key`, if that is one.
    pub fn map(self, key: &str) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| (key.as_str(), Self { value, ..self }))
    }
}

fn parse_yaml(text: &str) -> Result<Value, SyntaxError> {
    let root = yaml::parse(text, yaml::Options { is_strict: false, map_text: std::convert::identity })?;
    Ok(root.map(|root| root.to_json()).unwrap_or_default())
}
