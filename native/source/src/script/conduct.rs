//! Whether a piece of a test script asserts, skips, or hides a failure.

use antigen_engine::pattern;
use tree_sitter::Node;

use crate::tree::{children, descendants, field_text, text};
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
    let is_handler = |it: &Node| matches!(it.kind(), "except_clause" | "catch_clause");
    let speaks_up = |it: Node| matches!(it.kind(), "raise_statement" | "throw_statement") || asserts(it, source);
    let has_output = language == Language::Go && code.comments.iter().any(|it| it.to_lowercase().contains("output:"));
    code.switch = parts().find(is_switch).map(|it| text(it, source).to_owned());
    // Only a handler around an assertion can hide its failure.
    code.swallows = parts().filter(is_handler).any(|handler| {
        let tried = handler.parent().and_then(|it| it.child_by_field_name("body"));
        !descendants(handler).any(speaks_up) && tried.is_some_and(|it| descendants(it).any(|it| asserts(it, source)))
    });
    code.asserts = Some(has_output || parts().any(|it| asserts(it, source)));
}

fn asserts(node: Node, source: &str) -> bool {
    let is_constant = |it: &Node| {
        ["true", "false", "none", "null", "nil", "integer", "number", "int_literal", "string"].contains(&it.kind())
    };
    match node.kind() {
        "assert_statement" => node.named_child(0).is_some_and(|condition| {
            !is_constant(&condition)
                && (condition.kind() != "comparison_operator" || !children(condition).iter().all(is_constant))
        }),
        "call" | "call_expression" => {
            let callee = field_text(node, "function", source).replace("['", ".").replace("']", "");
            let callee = callee.as_str();
            let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
            let is_tester = |it: &Node| text(*it, source) == "t";
            let is_fixed =
                arguments.iter().any(is_constant) && arguments.iter().all(|it| is_constant(it) || is_tester(it));
            let is_complaint =
                callee.to_lowercase().ends_with("fail") || callee.contains(".Error") || callee.contains(".Fatal");
            // A helper that is handed Go's `t` is there to fail it.
            let hands_over = arguments.iter().any(is_tester) && !callee.contains('.');
            !callee.contains('(') && (is_assertion_by_name(callee) && (is_complaint || !is_fixed) || hands_over)
                || callee.contains(".should.")
        }
        "member_expression" => field_text(node, "property", source) == "should",
        _ => false,
    }
}
