//! The locations in Go code that coverage counts and that mutants change.

use crate::Language;
use crate::tree::{descendants, is_comment, statements, text};

/// A line and a column in bytes, each from 1, as Go's tools count.
pub type Position = (u32, u32);

pub struct Operator<'s> {
    pub text: &'s str,
    pub start: usize,
    pub position: Position,
    /// The expression or statement that it is of.
    pub whole: std::ops::Range<usize>,
}

fn position(node: tree_sitter::Node) -> Position {
    (node.start_position().row as u32 + 1, node.start_position().column as u32 + 1)
}

/// In the order of the text. `break` and `continue` count as operators.
pub fn operators(source: &str) -> Vec<Operator<'_>> {
    let Some(tree) = Language::Go.parse(source) else { return Vec::new() };
    let operator = |node: tree_sitter::Node| {
        let sign = match node.kind() {
            "binary_expression" | "unary_expression" | "assignment_statement" => node.child_by_field_name("operator"),
            "inc_statement" | "dec_statement" => node.child(1),
            "break_statement" | "continue_statement" => node.child(0),
            _ => None,
        };
        // To Go, `*p` is no operation.
        let sign = sign.filter(|sign| node.kind() != "unary_expression" || sign.kind() != "*")?;
        Some(Operator {
            text: text(sign, source),
            start: sign.start_byte(),
            position: position(sign),
            whole: node.byte_range(),
        })
    };
    let mut operators: Vec<Operator> = descendants(tree.root_node()).filter_map(operator).collect();
    operators.sort_by_key(|operator| operator.start);
    operators
}

/// Where each statement starts, in the order of the text.
pub fn statement_starts(source: &str) -> Vec<Position> {
    let Some(tree) = Language::Go.parse(source) else { return Vec::new() };
    let lists = descendants(tree.root_node()).filter(|it| it.kind() == "statement_list");
    let chained = descendants(tree.root_node())
        .filter_map(|it| it.child_by_field_name("alternative"))
        .filter(|it| it.kind() == "if_statement");
    let mut starts: Vec<Position> =
        lists.flat_map(statements).chain(chained).filter(|it| !is_comment(*it)).map(position).collect();
    starts.sort_unstable();
    starts
}
