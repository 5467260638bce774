//! What a statement of a test file is.

use tree_sitter::Node;

use crate::tree::{child, children, descendants, field_text, is_comment, is_function, text};
use crate::{Language, Role};

const GROUPS: [&str; 6] = ["describe", "context", "suite", "Describe", "Context", "When"];
const TESTS: [&str; 7] = ["it", "test", "specify", "tape", "It", "Specify", "DescribeTable"];
const PYTHON_HOOKS: [&str; 4] = ["setup", "teardown", "asyncsetup", "asyncteardown"];
/// In the place of a title that is worked out at run time.
const ANY_TITLE: &str = "${}";

pub enum Shape<'t> {
    Group {
        title: String,
        body: Node<'t>,
    },
    /// It has at least one title. A template's titles have placeholders, or are only the start of the real titles.
    Test {
        titles: Vec<String>,
        is_template: bool,
    },
    Named(Role, String),
    /// A method of a Go type. It is kept or removed together with its type.
    Method {
        of: String,
        name: String,
    },
    Unnamed,
    Nothing,
}

pub fn of<'t>(language: Language, node: Node<'t>, source: &str, may_group: bool) -> Shape<'t> {
    match node.kind() {
        "ERROR" | "empty_statement" | "pass_statement" => Shape::Nothing,
        _ if language == Language::Python => python(node, source, may_group),
        _ => declared(language, node, source).unwrap_or_else(|| called(node, source, may_group)),
    }
}

/// How many of a file's first nodes must stay its first.
pub fn head_length(top: &[Node], source: &str) -> usize {
    let is_text = |node: Node| node.kind() == "expression_statement" && child(node, "string").is_some();
    let is_head = |node: Node| matches!(node.kind(), "package_clause" | "hash_bang_line") || is_text(node);
    let stands_alone = |node: Node| {
        let after = source[node.end_byte()..].trim_start_matches('\r');
        after.starts_with("\n\n") || after.starts_with("\n\r\n") || text(node, source).contains("-environment")
    };
    let leading = top.iter().take_while(|node| is_comment(**node) || is_head(**node));
    leading.enumerate().filter(|(_, it)| is_head(**it) || stands_alone(**it)).last().map_or(0, |(last, _)| last + 1)
}

pub fn is_main_guard(node: Node, source: &str) -> bool {
    node.kind() == "if_statement" && field_text(node, "condition", source).starts_with("__name__")
}

fn test<'t>(name: &str) -> Shape<'t> {
    Shape::Test { titles: vec![name.to_owned()], is_template: false }
}

fn python<'t>(node: Node<'t>, source: &str, may_group: bool) -> Shape<'t> {
    let definition = node.child_by_field_name("definition").unwrap_or(node);
    let (name, decorators) =
        (field_text(definition, "name", source), &source[node.start_byte()..definition.start_byte()]);
    let is_hook = PYTHON_HOOKS.iter().any(|hook| name.to_lowercase().starts_with(hook));
    let holds_tests = name.starts_with("Test") || field_text(definition, "superclasses", source).contains("TestCase");
    let assigned = child(node, "assignment").and_then(|it| it.child_by_field_name("left"));
    match (definition.kind(), definition.child_by_field_name("body")) {
        ("class_definition", Some(body)) if holds_tests && may_group => Shape::Group { title: name.to_owned(), body },
        ("class_definition", _) if holds_tests => test(name),
        ("function_definition", _) if is_hook || decorators.contains("autouse=True") => {
            Shape::Named(Role::Lifecycle, name.to_owned())
        }
        ("function_definition", _) if name.starts_with("test") && !decorators.contains("fixture") => test(name),
        ("function_definition" | "class_definition", _) => Shape::Named(Role::Helper, name.to_owned()),
        _ => match assigned.filter(|it| it.kind() == "identifier").map(|it| text(it, source)) {
            Some(name) if name != "pytestmark" => Shape::Named(Role::Field, name.to_owned()),
            _ => Shape::Unnamed,
        },
    }
}

fn declared<'t>(language: Language, node: Node<'t>, source: &str) -> Option<Shape<'t>> {
    let node = node.child_by_field_name("declaration").unwrap_or(node);
    let name = field_text(node, "name", source).to_owned();
    let is_go = language == Language::Go;
    let is_called_by_go = ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start));
    Some(match node.kind() {
        "function_declaration" if is_go && ["init", "TestMain"].contains(&&*name) => {
            Shape::Named(Role::Lifecycle, name)
        }
        "function_declaration" if is_go && is_called_by_go => test(&name),
        "method_declaration" => {
            let receiver = descendants(node.child_by_field_name("receiver")?).find(|it| it.kind() == "type_identifier");
            Shape::Method { of: text(receiver?, source).to_owned(), name }
        }
        kind if kind.ends_with("_declaration") && !name.is_empty() => Shape::Named(Role::Helper, name),
        kind if kind.ends_with("_declaration") => {
            let [only] = children(node)[..] else { return None };
            let mut cursor = only.walk();
            let [name] = only.children_by_field_name("name", &mut cursor).collect::<Vec<_>>()[..] else { return None };
            let is_code = kind == "type_declaration" || only.child_by_field_name("value").is_some_and(is_function);
            let name = Some(text(name, source)).filter(|it| name.kind().ends_with("identifier") && *it != "_")?;
            Shape::Named(if is_code { Role::Helper } else { Role::Field }, name.to_owned())
        }
        _ => return None,
    })
}

/// A call that declares a test or a group.
struct Declaring<'t> {
    title: String,
    is_group: bool,
    is_template: bool,
    body: Option<Node<'t>>,
}

fn called<'t>(node: Node<'t>, source: &str, may_group: bool) -> Shape<'t> {
    let mut found: Vec<(Node, Declaring)> = Vec::new();
    for call in descendants(node).filter(|it| it.kind() == "call_expression") {
        if found.last().is_none_or(|(outer, _)| call.start_byte() >= outer.end_byte()) {
            found.extend(declaring(call, source).map(|it| (call, it)));
        }
    }
    let is_whole = |call: &Node| text(node, source).trim_end_matches(';').ends_with(text(*call, source));
    match &found[..] {
        [] => Shape::Unnamed,
        [(call, Declaring { title, is_group: true, is_template: false, body: Some(body) })]
            if may_group && is_whole(call) =>
        {
            Shape::Group { title: title.clone(), body: *body }
        }
        _ => Shape::Test {
            is_template: found.len() > 1 || found.iter().any(|(_, it)| it.is_template || it.is_group),
            titles: found.into_iter().map(|(_, it)| it.title).collect(),
        },
    }
}

fn declaring<'t>(call: Node<'t>, source: &str) -> Option<Declaring<'t>> {
    let callee = field_text(call, "function", source).trim_start_matches("ginkgo.");
    let word = callee.split(|letter: char| !letter.is_alphanumeric()).next()?;
    let is_among =
        |words: &[&str]| words.contains(&word) || words.contains(&word.trim_start_matches(['x', 'f', 'X', 'F', 'P']));
    let is_group = is_among(&GROUPS) || callee.starts_with("test.describe");
    let arguments = children(call.child_by_field_name("arguments").filter(|_| is_group || is_among(&TESTS))?);
    let (first, function) = (*arguments.first()?, arguments.iter().skip(1).copied().find(|it| is_function(*it)));
    let is_text = first.kind().contains("string");
    let written = text(first, source);
    let title = if is_text { unescaped(written.get(1..written.len().checked_sub(1)?)?) } else { ANY_TITLE.to_owned() };
    let is_closed = |body: &Node| body.kind().ends_with("block") && text(*body, source).ends_with('}');
    (arguments.len() > 1 && (is_text || function.is_some())).then(|| Declaring {
        is_template: callee.contains(['(', '`']) || title.contains("${") || word.ends_with("Table"),
        title,
        is_group,
        body: function.and_then(|it| it.child_by_field_name("body")).filter(is_closed),
    })
}

fn unescaped(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        plain.extend(match letter {
            '\\' => letters.next().map(|next| match next {
                'n' => '\n',
                't' => '\t',
                other => other,
            }),
            _ => Some(letter),
        });
    }
    plain
}
