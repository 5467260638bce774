//! What a method's body decides on, in any language.

use antigen_events::unit::{Argument, Case, CaseKind, Parameter};
use tree_sitter::Node;

use super::Reader;
use super::constraints::{around, null_case};
use crate::tree::{child, children, descendants, field_text, is_comment, one_line, text};

const DECISIONS: [&str; 21] = [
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
    "elif_clause",
    "except_clause",
    "conditional_expression",
    "boolean_operator",
    "for_in_clause",
    "for_in_statement",
    "case_clause",
    "switch_case",
    "expression_case",
    "type_case",
    "communication_case",
];
const THROWS: [&str; 3] = ["throw_statement", "throw_expression", "raise_statement"];
const COMPARISONS: [&str; 10] = ["<", "<=", ">", ">=", "==", "!=", "===", "!==", "is", "is not"];
const SIZES: [&str; 4] = [".length()", ".length", ".size()", ".size"];
const MAX_CONDITION_CHARS: usize = 100;

pub fn complexity(body: Node, source: &str) -> u32 {
    let is_decision = |node: &Node| match node.kind() {
        "binary_expression" => matches!(field_text(*node, "operator", source), "&&" | "||" | "?:" | "??"),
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
        let locations = ["this", "this_expression", "field_access", "return_expression"];
        let in_scripts = ["attribute", "member_expression", "selector_expression", "expression_list", "statement_list"];
        frames.iter().any(|end| kind.ends_with(end)) && !DECISIONS.contains(&kind) && !THROWS.contains(&kind)
            || in_scripts.contains(&kind)
            || locations.contains(&kind)
            || kind == "navigation_expression" && text(node, source).starts_with("this.")
    };
    descendants(body).all(|node| is_plain(node) && matches!(field_text(node, "operator", source), "" | "="))
}

pub fn is_literal(node: Node) -> bool {
    let is_plain = |node: Node| {
        let kinds = ["integer_literal", "floating_point_literal", "number_literal", "float_literal", "string_literal"];
        kinds.iter().any(|end| node.kind().ends_with(end))
            || ["integer", "float", "number", "string", "int_literal"].contains(&node.kind())
    };
    is_plain(node) || node.kind().starts_with("unary_") && children(node).into_iter().all(is_plain)
}

pub fn cases(body: Node, parameters: &[Parameter], reader: &Reader) -> Vec<Case> {
    let source = reader.source;
    let plain = |kind, description: String| Case { kind, description, argument: None };
    let mut cases = Vec::new();
    for node in descendants(body) {
        match node.kind() {
            "binary_expression" | "comparison_operator" => cases.extend(compared(node, parameters, reader)),
            "in_expression" | "range_test" => {
                let subject = node.child_by_field_name("left").map_or("the subject", |left| text(left, source));
                let range = children(node).into_iter().filter(|it| it.kind() == "range_expression");
                for end in range.flat_map(children).filter_map(|end| value_of(end, reader)) {
                    cases.extend(boundaries(subject, end, parameters));
                }
            }
            kind if THROWS.contains(&kind) => {
                let thrown = text(node, source).trim_start_matches("throw").trim_start_matches("raise");
                let thrown = thrown.trim().trim_start_matches("new ");
                let thrown = thrown.split(['(', ';']).next().unwrap_or_default();
                cases.push(plain(CaseKind::Throw, format!("throws {thrown}{}", condition_of(node, body, source))));
            }
            "return_statement" if returns_error(node, source) => {
                cases.push(plain(CaseKind::Throw, format!("returns an error{}", condition_of(node, body, source))));
            }
            "call_expression" if field_text(node, "function", source) == "panic" => {
                cases.push(plain(CaseKind::Throw, format!("panics{}", condition_of(node, body, source))));
            }
            "case_clause" | "switch_case" | "expression_case" | "type_case" => {
                let label = text(node, source).trim_start_matches("case").split(':').next().unwrap_or_default();
                cases.push(plain(CaseKind::Variant, format!("the branch `{}`", short(label))));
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

/// Go's way to fail.
fn returns_error(node: Node, source: &str) -> bool {
    let last = child(node, "expression_list").and_then(|list| children(list).pop());
    last.is_some_and(|it| ["err", "Err", "fmt.Errorf("].iter().any(|start| text(it, source).starts_with(start)))
}

/// Python chains them: `0 < size <= 9`.
fn compared(node: Node, parameters: &[Parameter], reader: &Reader) -> Vec<Case> {
    let operands: Vec<Node> = children(node).into_iter().filter(|it| !is_comment(*it)).collect();
    operands.windows(2).flat_map(|pair| compared_pair(pair[0], pair[1], parameters, reader)).collect()
}

fn compared_pair(left: Node, right: Node, parameters: &[Parameter], reader: &Reader) -> Vec<Case> {
    let source = reader.source;
    let operator = source[left.end_byte()..right.start_byte()].trim();
    if operator == "?:" || operator == "??" {
        return vec![null_case(&one_line(text(left, source)), parameters)];
    }
    if !COMPARISONS.contains(&operator) {
        return Vec::new();
    }
    let cases_of = |(subject, other): (Node, Node)| {
        let subject = one_line(text(subject, source));
        match text(other, source) {
            "nil" if subject == "err" => None,
            "null" | "None" | "nil" | "undefined" => Some(vec![null_case(&subject, parameters)]),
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
    let sized = sized.or_else(|| subject.strip_prefix("len(")?.strip_suffix(')'));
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
        if let Some(condition) = outer
            .child_by_field_name("condition")
            .filter(|_| outer.kind().starts_with("if_") || outer.kind() == "elif_clause")
        {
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
