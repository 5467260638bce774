//! Whether a piece of a test script asserts, skips, or hides a failure.

use antigen_base::pattern;
use tree_sitter::Node;

use crate::tree::{child, children, descendants, field_text, text};
use crate::{Code, Language};

fn is_switch_by_name(code: &str) -> bool {
    let ways = pattern!(concat!(
        "^(",
        r"(pytest\.(mark\.)?|unittest\.|self\.)(skip\w*|xfail|importorskip|expectedFailure)|",
        r"(it|test|describe|context|suite|this|t|ctx)(\.concurrent)?\.(skip|skipIf|runIf|only|todo|failing|fails)|",
        r"[xf](it|test|describe)|[XFP](It|Describe|Context|When|Entry)|Skip|[tb]\.Skip(f|Now)?",
        ")$"
    ));
    ways.is_match(code)
}

fn is_assertion_by_name(callee: &str) -> bool {
    let ways = pattern!(concat!(
        r"(^|\.)_?(?i:assert|expect|verify|check)([A-Z_.]|$)|\.should\b|",
        r"^(require\.|Eventually|Consistently|Ω)|(^|\.)(raises|warns|fail)$|",
        r"^(t|s?s?t|tb|t2t)\.(Error|Fatal|Fail|is|ok|not|true|false|throws|doesNot|match|same|\w*[eE]qual)|",
        r"^(\w+Equal|equal|ok|throws|rejects)$",
    ));
    ways.is_match(callee)
}

/// The parts of `node` from `end` on are left out.
pub fn note(code: &mut Code, language: Language, node: Node, end: usize, source: &str) {
    let parts = || descendants(node).filter(|it| it.start_byte() < end);
    let is_switch = |it: &Node| {
        let is_name = it.kind() == "identifier" && it.parent().is_some_and(|it| it.kind() == "call_expression");
        let is_path = matches!(it.kind(), "attribute" | "member_expression" | "selector_expression");
        (is_name || is_path) && is_switch_by_name(text(*it, source))
    };
    let speaks_up = |it: Node| matches!(it.kind(), "raise_statement" | "throw_statement") || asserts(it, source);
    let has_output = language == Language::Go && code.comments.iter().any(|it| it.to_lowercase().contains("output:"));
    code.switch = parts().find(is_switch).map(|it| text(it, source).to_owned());
    let holds_assertion = |node: Option<Node>| node.is_some_and(|it| descendants(it).any(|it| asserts(it, source)));
    // Only a handler around an assertion can hide its failure.
    let hides_a_failure = |node: Node| match node.kind() {
        "except_clause" | "catch_clause" => {
            let caught = node.named_child(0).filter(|it| node.kind() == "except_clause" && it.kind() != "block");
            caught.is_none_or(|it| pattern!(r"\b(AssertionError|(Base)?Exception)\b").is_match(text(it, source)))
                && !descendants(node).any(speaks_up)
                && holds_assertion(node.parent().and_then(|it| it.child_by_field_name("body")))
        }
        "finally_clause" => {
            descendants(node).any(|it| it.kind() == "return_statement")
                && holds_assertion(node.parent().and_then(|it| it.child_by_field_name("body")))
        }
        "with_statement" => {
            let is_suppressing = pattern!(
                r"\b(suppress|raises)\([^)]*\b(AssertionError|BaseException)\b|\bsuppress\([^)]*\bException\b"
            );
            child(node, "with_clause").is_some_and(|it| is_suppressing.is_match(text(it, source)))
                && holds_assertion(node.child_by_field_name("body"))
        }
        "call_expression" => node.child_by_field_name("function").is_some_and(|callee| {
            field_text(callee, "property", source) == "catch"
                && holds_assertion(Some(callee))
                && node.child_by_field_name("arguments").is_some_and(|it| !descendants(it).any(speaks_up))
        }),
        _ => false,
    };
    code.swallows = parts().any(hides_a_failure);
    code.asserts = Some(has_output || parts().any(|it| asserts(it, source) && !is_unreachable(it, node, source)));
}

/// Whether a `return` or a constant condition within `top` keeps it from running.
fn is_unreachable(node: Node, top: Node, source: &str) -> bool {
    let mut around = std::iter::successors(Some(node), Node::parent).take_while(|it| *it != top);
    around.any(|inner| {
        let mut before = std::iter::successors(inner.prev_named_sibling(), Node::prev_named_sibling);
        let is_never_chosen = |outer: Node| {
            outer.child_by_field_name("consequence") == Some(inner)
                && ["false", "False", "0"].contains(&field_text(outer, "condition", source).trim_matches(['(', ')']))
        };
        let is_statement = inner.kind().ends_with("_statement");
        is_statement && before.any(|it| it.kind() == "return_statement") || inner.parent().is_some_and(is_never_chosen)
    })
}

fn is_constant(node: &Node) -> bool {
    ["true", "false", "none", "null", "nil", "integer", "number", "int_literal", "string"].contains(&node.kind())
}

/// Whether a condition of Python's has the same value whatever the code under test does.
fn is_settled(condition: Node, source: &str) -> bool {
    let parts = children(condition);
    match (condition.kind(), &parts[..]) {
        ("tuple", _) => true,
        ("parenthesized_expression" | "not_operator", [inner]) => is_settled(*inner, source),
        ("boolean_operator", _) if field_text(condition, "operator", source) == "or" => {
            parts.iter().any(|it| it.kind() == "true")
        }
        ("comparison_operator", [one, other]) if one.kind() == "identifier" => {
            text(*one, source) == text(*other, source)
        }
        ("comparison_operator", _) => parts.iter().all(is_constant),
        _ => is_constant(&condition),
    }
}

fn asserts(node: Node, source: &str) -> bool {
    match node.kind() {
        // `assert False` is how a test says that it should not have come this far.
        "assert_statement" => node.named_child(0).is_some_and(|it| it.kind() == "false" || !is_settled(it, source)),
        "raise_statement" => text(node, source).contains("AssertionError"),
        "call" | "call_expression" => {
            let callee = field_text(node, "function", source).replace("['", ".").replace("']", "");
            let callee = callee.as_str();
            let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
            let is_tester = |it: &Node| text(*it, source) == "t";
            let is_fixed =
                arguments.iter().any(is_constant) && arguments.iter().all(|it| is_constant(it) || is_tester(it));
            let is_complaint =
                callee.to_lowercase().ends_with("fail") || callee.contains(".Error") || callee.contains(".Fatal");
            let is_statement = node.parent().is_some_and(|it| it.kind() == "expression_statement");
            // A helper that is handed Go's `t` is there to fail it. A library's constructor is called for its result.
            let hands_over = arguments.iter().any(is_tester) && (is_statement || !callee.contains('.'));
            // `expect(value)` checks nothing until a matcher follows it.
            let lacks_matcher = is_statement && ["expect", "Expect"].contains(&callee) && arguments.len() == 1;
            !callee.contains('(') && is_assertion_by_name(callee) && (is_complaint || !is_fixed) && !lacks_matcher
                || hands_over
                || callee.contains(".should.")
        }
        "member_expression" => field_text(node, "property", source) == "should",
        _ => false,
    }
}
