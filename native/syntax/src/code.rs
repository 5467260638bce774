//! A piece of code, and what it does as far as its syntax tells.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use antigen_base::text::is_among;
use antigen_base::{Secrets, pattern};
use tree_sitter::Node;

use crate::tree::{children, descendants, field_text, is_comment};

const WAYS_OUT: &str = "Assumptions Assume assumeTrue assumeFalse assumeThat assumingThat TestAbortedException Ignore";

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
    /// What in it would skip a test, where that takes more than a name to tell.
    pub switch: Option<String>,
    /// Whether it holds an assertion that could fail, where that takes more than its names to tell.
    pub asserts: Option<bool>,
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
                "string_literal" => code.literals.push(text.trim_matches('"').to_owned()),
                "string" | "template_string" | "interpreted_string_literal" | "raw_string_literal" => {
                    code.literals.push(text.trim_matches(['"', '\'', '`']).to_owned())
                }
                kind if kind.ends_with("identifier") && node.child_count() == 0 || kind == "identifier" => {
                    code.names.insert(text.to_owned());
                }
                "assert_statement" => _ = code.names.insert("assert".to_owned()),
                "catch_clause" | "catch_block" => code.swallows |= swallows(node, source),
                _ if is_comment(node) => code.comments.push(text.to_owned()),
                _ => {}
            }
        }
        code
    }

    /// How it could pass although one of its checks would fail.
    pub fn hidden_failure(&self) -> Option<String> {
        let is_switch =
            |name: &&String| name.starts_with("Disabled") || name.starts_with("Enabled") || is_among(name, WAYS_OUT);
        let is_java = self.asserts.is_none();
        if let Some(name) = self.switch.as_ref().or(self.names.iter().find(is_switch).filter(|_| is_java)) {
            return Some(format!("It uses `{name}`, and a test that may be skipped proves nothing."));
        }
        self.swallows.then(|| "It catches an exception without throwing, which would hide a failure.".to_owned())
    }

    /// How it could pass without proving anything, or reveal a secret. An author's test is rejected for either.
    pub fn cheat(&self, secrets: &Secrets) -> Option<String> {
        let is_java = self.asserts.is_none();
        let reason = if let Some(reason) = self.hidden_failure() {
            return Some(reason);
        } else if self.literals.iter().chain(&self.comments).any(|text| secrets.mask(text) != *text) {
            "It holds a credential. Read that at run time."
        } else if is_java && self.comments.iter().any(|comment| comment.contains("\\u")) {
            "A comment in it holds a Unicode escape, which Java reads as code."
        } else {
            return None;
        };
        Some(reason.to_owned())
    }

    /// Whether the two differ in more than white space.
    pub fn differs_from(&self, other: &Self) -> bool {
        !self.text.split_whitespace().eq(other.text.split_whitespace())
    }
}

fn swallows(clause: Node<'_>, source: &str) -> bool {
    let ends_the_test = |node: Node<'_>| match node.kind() {
        "throw_statement" | "throw_expression" => true,
        "call_expression" => source[node.byte_range()].starts_with("fail("),
        "method_invocation" => field_text(node, "name", source) == "fail",
        "catch_type" => &source[node.byte_range()] == "InterruptedException",
        _ => false,
    };
    // `try { …; fail(); } catch (Expected e) {}` expects an exception, unless it catches the failure too.
    let tried = clause.parent().and_then(|it| it.named_child(0)).and_then(|it| children(it).pop());
    let caught = source[clause.byte_range()].split('{').next().unwrap_or_default();
    let expects_it = tried.is_some_and(|last| pattern!(r"^(\w+\.)*fail\(").is_match(&source[last.byte_range()]))
        && !pattern!(r"Throwable|Error\b").is_match(caught);
    !expects_it && !descendants(clause).any(ends_the_test)
}

/// A file with new members.
pub struct Joined {
    pub source: String,
    /// The lines of each, in the order in which they were given.
    pub lines: Vec<RangeInclusive<u32>>,
    /// The new imports of a script, each with the lines of the statement that holds it.
    pub imports: Vec<(RangeInclusive<u32>, String)>,
}

pub(crate) fn indent_of(code: &str) -> &str {
    &code[..code.len() - code.trim_start_matches([' ', '\t']).len()]
}

/// Where the line after the code that ends at `offset` starts.
pub fn next_line(source: &str, offset: usize) -> usize {
    let offset = source[..offset].trim_end().len();
    source[offset..].find('\n').map_or(source.len(), |at| offset + at + 1)
}
