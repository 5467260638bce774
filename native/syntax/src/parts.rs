//! Finds the imports and methods of a Java file, so that a person's edits can be told from Antigen's own text.

use tree_sitter::Node;

use crate::Parts;
use crate::tree::{children, parse};

/// The methods are those of the file's first class.
pub fn split_java(source: &str) -> Option<Parts> {
    let tree = parse(source).filter(|tree| !tree.root_node().has_error())?;
    // The rest of the line, which may hold a comment, goes with what stands before it.
    let end_of = |node: Node| source[node.end_byte()..].find('\n').map_or(source.len(), |at| node.end_byte() + at + 1);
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
            let name = &source[name.byte_range()];
            let overloads = parts.methods.iter().filter(|(other, _)| other.split('#').next() == Some(name)).count();
            parts.methods.push((
                if overloads == 0 { name.to_owned() } else { format!("{name}#{overloads}") },
                start..end_of(node),
            ));
        }
        start = end_of(node);
    }
    (start < body.end_byte()).then_some(Parts { methods_end: start, ..parts })
}
