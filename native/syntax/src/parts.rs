//! Finds the imports and methods of a file, so that a person's edits can be told from Antigen's own text.

use std::ops::Range;

use antigen_base::pattern;
use tree_sitter::Node;

use crate::Language;
use crate::tree::{child, children, field_text, is_function, parse, text};

/// The methods are those of the file's first class.
pub fn split_java(source: &str) -> Option<Parts> {
    let tree = parse(source).filter(|tree| !tree.root_node().has_error())?;
    let end_of = |node: Node| line_end(node, source);
    let (mut parts, top) = (Parts::default(), children(tree.root_node()));
    for &node in &top {
        match node.kind() {
            "package_declaration" => parts.imports_start = end_of(node),
            "import_declaration" => parts.imports.push(node.start_byte()..end_of(node)),
            _ => {}
        }
    }
    let body = top.iter().find(|node| node.kind() == "class_declaration")?.child_by_field_name("body")?;
    let mut start = end_of(body.child(0)?);
    for node in children(body).into_iter().filter(|node| !node.is_extra()) {
        if node.start_byte() < start || end_of(node) >= body.end_byte() {
            return None;
        }
        if let Some(name) = node.child_by_field_name("name").filter(|_| node.kind() == "method_declaration") {
            parts.add_method(text(name, source), start..end_of(node));
        }
        start = end_of(node);
    }
    (start < body.end_byte()).then_some(Parts { methods_end: start, ..parts })
}

/// The methods are the functions and classes at the top of the file.
pub fn split_python(source: &str) -> Option<Parts> {
    split_script(Language::Python, source, |node| {
        let definition = node.child_by_field_name("definition").unwrap_or(node);
        definition.kind().ends_with("_definition").then(|| field_text(definition, "name", source).to_owned())
    })
}

/// The methods are the functions and classes at the top of the file, and its tests, each under its title.
pub fn split_typescript(source: &str) -> Option<Parts> {
    split_script(Language::TypeScript, source, |node| {
        let declaration = node.child_by_field_name("declaration").unwrap_or(node);
        let named = match declaration.kind() {
            "function_declaration" | "generator_function_declaration" | "class_declaration" => declaration,
            "lexical_declaration" => {
                let [only] = children(declaration)[..] else { return None };
                only.child_by_field_name("value").filter(|value| is_function(*value)).map(|_| only)?
            }
            "expression_statement" => return title(child(declaration, "call_expression")?, source),
            _ => return None,
        };
        Some(field_text(named, "name", source).to_owned())
    })
}

fn title(call: Node, source: &str) -> Option<String> {
    let is_test = pattern!(r"^(test|it)\b").is_match(field_text(call, "function", source));
    let literal = child(call.child_by_field_name("arguments").filter(|_| is_test)?, "string")?;
    let quoted = text(literal, source);
    // A formatter may change the quotes, and so which of them are escaped.
    Some(pattern!(r#"\\(["'\\])"#).replace_all(quoted.get(1..quoted.len() - 1)?, "$1").into_owned())
}

fn split_script(language: Language, source: &str, name_of: impl Fn(Node) -> Option<String>) -> Option<Parts> {
    let tree = language.parse(source).filter(|tree| !tree.root_node().has_error())?;
    let (mut parts, mut start) = (Parts { language, ..Parts::default() }, 0);
    for node in children(tree.root_node()).into_iter().filter(|node| !node.is_extra()) {
        let end = line_end(node, source);
        if node.start_byte() < start {
            return None;
        }
        if node.kind().contains("import_") {
            parts.imports.push(node.start_byte()..end);
        } else if let Some(name) = name_of(node) {
            parts.add_method(&name, start..end);
        } else if start == 0 && child(node, "string").is_some() && node.kind() == "expression_statement" {
            parts.imports_start = end;
        }
        start = end;
    }
    Some(Parts { methods_end: start, ..parts })
}

/// The rest of the line, which may hold a comment, goes with what stands before it.
fn line_end(node: Node, source: &str) -> usize {
    source[node.end_byte()..].find('\n').map_or(source.len(), |at| node.end_byte() + at + 1)
}

impl Parts {
    fn add_method(&mut self, name: &str, range: Range<usize>) {
        let is_overload = |other: &str| other.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('#'));
        let overloads = self.methods.iter().filter(|(other, _)| is_overload(other)).count();
        self.methods.push((if overloads == 0 { name.to_owned() } else { format!("{name}#{overloads}") }, range));
    }
}

/// Finds the parts of a source file. `None` if it is not well formed.
pub type Splitter = fn(&str) -> Option<Parts>;

#[derive(Debug, Default)]
pub struct Parts {
    pub language: Language,
    /// Whole lines, in order.
    pub imports: Vec<Range<usize>>,
    /// Where a first import would go.
    pub imports_start: usize,
    /// By name and in order. Each is whole lines, from the end of what stands before it.
    pub methods: Vec<(String, Range<usize>)>,
    /// Where a last method would go.
    pub methods_end: usize,
}
