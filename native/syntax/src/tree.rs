//! Walks a syntax tree.

use antigen_base::text::single_spaced;
use antigen_events::unit::Lines;
use tree_sitter::{Node, Tree};

use crate::Language;

pub fn parse(source: &str) -> Option<Tree> {
    Language::Java.parse(source)
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

pub fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// The node and all below it, in the order of the text. No depth of nesting overflows the stack.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut waiting = vec![node];
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(children(next).into_iter().rev());
        Some(next)
    })
}

pub fn is_comment(node: Node<'_>) -> bool {
    matches!(node.kind(), "line_comment" | "block_comment" | "comment")
}

pub fn is_function(node: Node<'_>) -> bool {
    let kinds = ["arrow_function", "func_literal", "method_definition", "function_expression", "function_declaration"];
    kinds.contains(&node.kind()) || node.kind().starts_with("generator_function")
}

pub fn decorators(node: Node, source: &str) -> Vec<String> {
    children(node).into_iter().filter(|it| it.kind() == "decorator").map(|it| one_line(text(it, source))).collect()
}

/// Those of a block, with its comments.
pub fn statements(block: Node<'_>) -> Vec<Node<'_>> {
    let unwrap = |node| if Node::kind(&node) == "statement_list" { children(node) } else { vec![node] };
    children(block).into_iter().flat_map(unwrap).collect()
}

pub fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    &source[node.byte_range()]
}

pub fn field_text<'s>(node: Node<'_>, field: &str, source: &'s str) -> &'s str {
    node.child_by_field_name(field).map_or("", |child| text(child, source))
}

pub fn one_line(code: &str) -> String {
    single_spaced(code).replace("( ", "(").replace(", )", ")").replace(" )", ")")
}

/// A file's package, and its import statements.
pub fn header(root: Node<'_>, source: &str) -> (String, Vec<String>) {
    let top = children(root);
    let package = top.iter().find(|node| node.kind().starts_with("package"));
    let package = package.and_then(|node| children(*node).into_iter().find(|it| it.kind().ends_with("identifier")));
    let imports = top.iter().filter(|node| node.kind().starts_with("import"));
    (package.map_or("", |name| text(name, source)).to_owned(), imports.map(|it| one_line(text(*it, source))).collect())
}

pub fn lines_of(node: Node) -> Lines {
    Lines { first: node.start_position().row as u32 + 1, last: node.end_position().row as u32 + 1 }
}

/// The offset of the brace that ends a body. `None` if the brace is missing.
pub fn closing_brace(body: Node) -> Option<usize> {
    body.child(body.child_count().checked_sub(1)?).filter(|last| !last.is_missing()).map(|last| last.start_byte())
}

pub fn is_name(node: Node) -> bool {
    node.child_count() == 0 && node.kind().contains("identifier")
}
