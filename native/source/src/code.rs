//! A piece of Java, and what it does as far as its syntax tells.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::tree::{descendants, field_text, is_comment};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Code {
    /// With the comments before it, and no line end after it.
    pub text: String,
    /// The identifiers in it.
    pub names: BTreeSet<String>,
    pub comments: Vec<String>,
    /// Without their quotes.
    pub literals: Vec<String>,
    /// Whether a `catch` in it lets a failure pass.
    pub swallows: bool,
}

impl Code {
    /// `nodes` are in the order of the text, and their parts from `end` on are left out.
    pub(crate) fn of(nodes: &[Node<'_>], end: usize, source: &str) -> Self {
        let start = nodes.first().map_or(end, Node::start_byte);
        let before = source[..start].rsplit('\n').next().unwrap_or_default();
        let indent = if before.trim().is_empty() { before } else { "    " };
        let mut code = Self { text: format!("{indent}{}", source[start..end].trim_end()), ..Self::default() };
        for node in nodes.iter().flat_map(|node| descendants(*node)).filter(|node| node.start_byte() < end) {
            let text = &source[node.byte_range()];
            match node.kind() {
                "identifier" | "type_identifier" => drop(code.names.insert(text.to_owned())),
                "string_literal" => code.literals.push(text.trim_matches('"').to_owned()),
                "catch_clause" => code.swallows |= swallows(node, source),
                _ if is_comment(node) => code.comments.push(text.to_owned()),
                _ => {}
            }
        }
        code
    }

    /// Whether the two differ in more than white space.
    pub fn differs_from(&self, other: &Self) -> bool {
        !self.text.split_whitespace().eq(other.text.split_whitespace())
    }
}

fn swallows(clause: Node<'_>, source: &str) -> bool {
    let ends_the_test = |node: Node<'_>| match node.kind() {
        "throw_statement" => true,
        "method_invocation" => field_text(node, "name", source) == "fail",
        "catch_type" => &source[node.byte_range()] == "InterruptedException",
        _ => false,
    };
    !descendants(clause).any(ends_the_test)
}
