//! What a method's body decides on, in either language.

use antigen_engine::unit::{Argument, Case, CaseKind, Parameter};
use tree_sitter::Node;

use super::Reader;
use super::constraints::{around, null_case};
use crate::tree::{children, descendants, field_text, is_comment, one_line, text};

const DECISIONS: [&str; 10] = [
    "if_statement",
    "if_expression",
    "for_statement",
    "enhanced_for_statement",
    "while_statement",
    "do_statement",
    "do_while_statement",
    "ternary_expression",
    "catch_clause",
    "catch_block",
];
const SIZES: [&str; 4] = [".length()", ".length", ".size()", ".size"];
const MAX_CONDITION_CHARS: usize = 100;

pub fn complexity(body: Node, source: &str) -> u32 {
    let is_decision = |node: &Node| match node.kind() {
        "binary_expression" => matches!(field_text(*node, "operator", source), "&&" | "||" | "?:"),
        "switch_label" => text(*node, source) != "default",
        "when_entry" => node.child_by_field_name("condition").is_some(),
        "call_expression" => precondition(*node, source).is_some(),
        kind => DECISIONS.contains(&kind),
    };
    1 + descendants(body).filter(is_decision).count() as u32
}

/// Whether it does no more than return a field, or store what it is given.
pub fn is_trivial(body: Node, source: &str) -> bool {
    let is_plain = |node: Node| {
        let kind = node.kind();
        let frames = ["block", "body", "statement", "identifier", "comment", "assignment", "assignment_expression"];
        let places = ["this", "this_expression", "field_access", "return_expression"];
        frames.iter().any(|end| kind.ends_with(end)) && !DECISIONS.contains(&kind) && kind != "throw_statement"
            || places.contains(&kind)
            || kind == "navigation_expression" && text(node, source).starts_with("this.")
    };
    descendants(body).all(|node| is_plain(node) && matches!(field_text(node, "operator", source), "" | "="))
}

pub fn is_literal(node: Node) -> bool {
    let is_plain = |node: Node| {
        let kinds = ["integer_literal", "floating_point_literal", "number_literal", "float_literal", "string_literal"];
        kinds.iter().any(|end| node.kind().ends_with(end))
    };
    is_plain(node) || node.kind() == "unary_expression" && children(node).into_iter().all(is_plain)
}

pub fn cases(body: Node, parameters: &[Parameter], reader: &Reader) -> Vec<Case> {
    let source = reader.source;
    let plain = |kind, description: String| Case { kind, description, argument: None };
    let mut cases = Vec::new();
    for node in descendants(body) {
        match node.kind() {
            "binary_expression" => cases.extend(compared(node, parameters, reader)),
            "in_expression" | "range_test" => {
                let subject = node.child_by_field_name("left").map_or("the subject", |left| text(left, source));
                let range = children(node).into_iter().filter(|it| it.kind() == "range_expression");
                for end in range.flat_map(children).filter_map(|end| value_of(end, reader)) {
                    cases.extend(boundaries(subject, end, parameters));
                }
            }
            "throw_statement" | "throw_expression" => {
                let thrown = text(node, source).trim_start_matches("throw").trim().trim_start_matches("new ");
                let thrown = thrown.split(['(', ';']).next().unwrap_or_default();
                cases.push(plain(CaseKind::Throw, format!("throws {thrown}{}", condition_of(node, body, source))));
            }
            "call_expression" => cases.extend(precondition(node, source).map(|it| plain(CaseKind::Throw, it))),
            "method_invocation" if field_text(node, "name", source) == "requireNonNull" => {
                let checked = node.child_by_field_name("arguments").and_then(|list| list.named_child(0));
                cases.extend(checked.map(|checked| null_case(text(checked, source), parameters)));
            }
            "switch_label" | "when_entry" => {
                let label = one_line(text(node, source).split("->").next().unwrap_or_default());
                cases.push(plain(CaseKind::Variant, format!("the branch `{}`", label.trim_start_matches("case "))));
            }
            _ => {}
        }
    }
    cases
}

fn compared(node: Node, parameters: &[Parameter], reader: &Reader) -> Vec<Case> {
    let (Some(left), Some(right)) = (node.child_by_field_name("left"), node.child_by_field_name("right")) else {
        return Vec::new();
    };
    let (operator, source) = (field_text(node, "operator", reader.source), reader.source);
    if operator == "?:" {
        return vec![null_case(&one_line(text(left, source)), parameters)];
    }
    if !["<", "<=", ">", ">=", "==", "!="].contains(&operator) {
        return Vec::new();
    }
    let cases_of = |(subject, other): (Node, Node)| {
        let subject = one_line(text(subject, source));
        match text(other, source) {
            "null" => Some(vec![null_case(&subject, parameters)]),
            // What `compareTo` gives has a sign, and no size.
            _ if subject.contains("compareTo(") => None,
            _ => value_of(other, reader).map(|value| boundaries(&subject, value, parameters)),
        }
    };
    [(left, right), (right, left)].into_iter().find_map(cases_of).unwrap_or_default()
}

fn value_of<'s>(node: Node, reader: &Reader<'s>) -> Option<&'s str> {
    let written = text(node, reader.source);
    if is_literal(node) { Some(written) } else { reader.constants.get(written).copied() }
}

fn boundaries(subject: &str, literal: &str, parameters: &[Parameter]) -> Vec<Case> {
    let sized = SIZES.iter().find_map(|size| subject.strip_suffix(size));
    let parameter = parameters.iter().find(|it| it.name == sized.unwrap_or(subject));
    let values = around(literal).into_iter().filter(|value| sized.is_none() || !value.starts_with('-'));
    let case = |value: String| Case {
        kind: CaseKind::Boundary,
        description: format!("{subject} is {value}"),
        argument: parameter.map(|it| Argument {
            parameter: it.name.clone(),
            value: if sized.is_some() { format!("length {value}") } else { value },
        }),
    };
    values.map(case).collect()
}

/// Kotlin's `require` and its kin.
fn precondition(call: Node, source: &str) -> Option<String> {
    let (name, arguments) = (call.named_child(0)?, call.named_child(1).filter(|it| it.kind() == "value_arguments")?);
    let exception = match text(name, source) {
        "require" | "requireNotNull" => "IllegalArgumentException",
        "check" | "checkNotNull" | "error" => "IllegalStateException",
        _ => return None,
    };
    Some(format!("throws {exception} from {}{}", text(name, source), short(text(arguments, source))))
}

fn condition_of(node: Node, body: Node, source: &str) -> String {
    let mut inner = node;
    while let Some(outer) = inner.parent().filter(|_| inner != body) {
        if let Some(condition) = outer.child_by_field_name("condition").filter(|_| outer.kind().starts_with("if_")) {
            let consequence = std::iter::successors(condition.next_named_sibling(), Node::next_named_sibling);
            let word =
                if consequence.into_iter().find(|it| !is_comment(*it)) == Some(inner) { "when" } else { "unless" };
            let condition =
                if condition.kind() == "parenthesized_expression" { condition.named_child(0) } else { Some(condition) };
            return format!(" {word} {}", short(condition.map_or("", |it| text(it, source))));
        }
        inner = outer;
    }
    String::new()
}

fn short(code: &str) -> String {
    one_line(code).chars().take(MAX_CONDITION_CHARS).collect()
}
