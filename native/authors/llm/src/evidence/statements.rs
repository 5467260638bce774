//! A test's statements, in one spelling for all languages: the name of a field is a string in double quotes.

use antigen_base::pattern;
use antigen_syntax::tree::{descendants, field_text, text};
use antigen_syntax::{Language, Member};
use tree_sitter::Node;

const KINDS: [&str; 5] = [
    "expression_statement",
    "local_variable_declaration",
    "lexical_declaration",
    "assert_statement",
    "return_statement",
];
/// These belong to the client, unless they are read from a body.
const OF_THE_CLIENT: &str = "body json form path query params headers sent text ok";
const OF_THE_LANGUAGE: &str = "length not resolves rejects";

pub fn of(member: &Member, language: Language) -> Vec<String> {
    let Some((tree, source)) = member.tree(language) else { return Vec::new() };
    let statements = descendants(tree.root_node()).filter(|node| is_statement(*node, &source));
    statements.map(|node| spelled(node, &source, language)).collect()
}

/// The innermost on that line. Lines are counted from 1.
pub fn at_line(source: &str, line: usize, language: Language) -> Option<String> {
    let tree = language.parse(source)?;
    let on_line = descendants(tree.root_node()).filter(|node| {
        (node.start_position().row + 1..=node.end_position().row + 1).contains(&line) && is_statement(*node, source)
    });
    on_line.last().map(|node| spelled(node, source, language))
}

/// A docstring and the declaration of a test only describe it.
fn is_statement(node: Node, source: &str) -> bool {
    KINDS.contains(&node.kind()) && !pattern!(r#"^(["']|(test|it|describe)(\.\w+)*\()"#).is_match(text(node, source))
}

fn spelled(statement: Node, source: &str, language: Language) -> String {
    let (mut spelled, mut end) = (String::new(), statement.start_byte());
    for node in descendants(statement).filter(|_| !language.is_jvm()) {
        if let Some(text) = respelled(node, statement, source).filter(|_| node.start_byte() >= end) {
            spelled += &source[end..node.start_byte()];
            spelled += &text;
            end = node.end_byte();
        }
    }
    spelled + &source[end..statement.end_byte()]
}

fn respelled(node: Node, statement: Node, source: &str) -> Option<String> {
    let (words, parent) = (text(node, source), node.parent()?);
    let is_in_body = field_text(parent, "object", source).contains(".body");
    let is_among = |list: &str| list.split(' ').any(|listed| listed == words);
    let is_field = match node.kind() {
        "string" | "template_string" => {
            let inside = words.trim_start_matches(char::is_alphabetic).trim_matches(['"', '\'', '`']);
            return Some(format!("\"{}\"", inside.replace(['"', '\\'], "'")));
        }
        "property_identifier" => {
            let is_called = parent.parent().is_some_and(|it| it.child_by_field_name("function") == Some(parent));
            // A body may have a `status` too, which is then compared with a text.
            let is_of_reply = !is_in_body && !pattern!(r#"\.to\w+\(\s*["'`]"#).is_match(text(statement, source));
            if words == "status" && parent.kind() == "member_expression" && is_of_reply {
                return Some("status_code".to_owned());
            }
            !is_called
        }
        "shorthand_property_identifier" => true,
        "identifier" => parent.kind() == "keyword_argument" && parent.child(0) == Some(node),
        _ => false,
    };
    (is_field && !is_among(OF_THE_LANGUAGE) && (is_in_body || !is_among(OF_THE_CLIENT))).then(|| format!("\"{words}\""))
}
