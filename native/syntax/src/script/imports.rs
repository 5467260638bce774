//! Imports, taken apart so that each brings one name, and put together again.

use antigen_base::text::is_among;
use tree_sitter::Node;

use crate::Language;
use crate::tree::{child, children, descendants, field_text, is_comment, one_line, text};

const MAX_LINE: usize = 100;
const PYTHON_OWN: &str = "abc asyncio collections contextlib copy dataclasses datetime decimal enum fractions functools \
                          io itertools json logging math operator os pathlib re string sys time types typing unittest uuid";
const PYTHON_TOOLS: &str = "pytest hypothesis fastapi flask django pydantic httpx requests jsonschema";

/// `None` if the statement is no import. A `require` after other code may depend on it, and stays where it is.
pub fn of(language: Language, node: Node, source: &str, is_leading: bool) -> Option<Vec<String>> {
    let line = |node: Node| one_line(text(node, source));
    let parts = |node| children(node).into_iter().filter(|it| !is_comment(*it));
    let end = if text(node, source).ends_with(';') { ";" } else { "" };
    let mut cursor = node.walk();
    Some(match node.kind() {
        "import_declaration" => descendants(node).filter(|it| it.kind() == "import_spec").map(line).collect(),
        "import_statement" | "import_from_statement" | "future_import_statement" if language == Language::Python => {
            let start = match node.kind() {
                "import_statement" => String::new(),
                "future_import_statement" => "from __future__ ".to_owned(),
                _ => format!("from {} ", field_text(node, "module_name", source)),
            };
            let names = node.children_by_field_name("name", &mut cursor).chain(child(node, "wildcard_import"));
            names.map(|name| format!("{start}import {}", line(name))).collect()
        }
        "import_statement" => {
            let Some(clause) = child(node, "import_clause") else { return Some(vec![line(node)]) };
            let start = one_line(&source[node.start_byte()..clause.start_byte()]);
            let rest = one_line(&source[clause.end_byte()..node.end_byte()]);
            let bindings = parts(clause).flat_map(|part| match part.kind() {
                "named_imports" => parts(part).map(|name| format!("{{ {} }}", line(name))).collect(),
                _ => vec![line(part)],
            });
            bindings.map(|binding| format!("{start} {binding} {rest}")).collect()
        }
        "lexical_declaration" | "variable_declaration" if is_leading => {
            let [only] = children(node)[..] else { return None };
            let (name, value) = (only.child_by_field_name("name")?, one_line(field_text(only, "value", source)));
            let keyword = text(node.child(0).filter(|_| value.starts_with("require("))?, source);
            let bindings = match name.kind() {
                "object_pattern" => parts(name).map(|name| format!("{{ {} }}", line(name))).collect(),
                _ => vec![line(name)],
            };
            bindings.iter().map(|binding| format!("{keyword} {binding} = {value}{end}")).collect()
        }
        _ => return None,
    })
}

/// The statements, each with the imports that it holds. An empty statement separates two kinds of import.
pub fn statements<'i>(language: Language, imports: &[&'i str]) -> Vec<(String, Vec<&'i str>)> {
    let mut sorted = imports.to_vec();
    sorted.sort_by_key(|import| match language {
        Language::Python => (kind(language, import), import.starts_with("from "), *import),
        Language::Go => (kind(language, import), false, path_of(import)),
        _ => (kind(language, import), false, ""),
    });
    let mut statements = Vec::new();
    for kin in sorted.chunk_by(|one, next| kind(language, one) == kind(language, next)) {
        statements.extend((!statements.is_empty() && !language.is_node()).then(Default::default));
        let mut waiting = kin.to_vec();
        while let Some(&first) = waiting.first() {
            let frame =
                |import: &'i str| list_parts(language, import).map_or((import, ""), |(start, _, end)| (start, end));
            let held: Vec<&str> = waiting.extract_if(.., |import| frame(import) == frame(first)).collect();
            statements.push((statement(language, &held), held));
        }
    }
    statements
}

/// The order of kinds: the language's own, libraries, the project's.
pub fn kind(language: Language, import: &str) -> u8 {
    let top = import.split([' ', '.']).nth(1).unwrap_or_default();
    match language {
        Language::Python if top == "__future__" => 0,
        Language::Python if import.starts_with("from .") => 4,
        Language::Python if is_among(top, PYTHON_OWN) => 1,
        Language::Python => 3 - u8::from(is_among(top, PYTHON_TOOLS)),
        Language::Go => u8::from(path_of(import).split('/').next().is_some_and(|host| host.contains('.'))),
        _ => u8::from(import.contains("'.") || import.contains("\".")),
    }
}

pub fn path_of(go_import: &str) -> &str {
    go_import.rsplit(' ').next().unwrap_or_default()
}

/// What stands before a list of names, the one name, and what stands after.
pub fn list_parts(language: Language, import: &str) -> Option<(&str, &str, &str)> {
    if language == Language::Python {
        return import.split_once(" import ").filter(|(_, name)| *name != "*").map(|(start, name)| (start, name, ""));
    }
    let (start, rest) = import.split_once("{ ")?;
    rest.split_once(" }").map(|(name, end)| (start, name, end))
}

/// The statements for these imports, with no sorting.
pub fn in_their_order(language: Language, imports: &[&str]) -> Vec<String> {
    let frame = |import| list_parts(language, import).map(|(start, _, end)| (start, end));
    let kin = imports.chunk_by(|one, next| frame(one).is_some() && frame(one) == frame(next));
    kin.map(|held| statement(language, held)).collect()
}

fn statement(language: Language, held: &[&str]) -> String {
    let Some((start, _, end)) = list_parts(language, held[0]) else { return held[0].to_owned() };
    let names: Vec<&str> = held.iter().filter_map(|it| list_parts(language, it)).map(|(_, name, _)| name).collect();
    let (listed, stacked) =
        (names.join(", "), |indent: &str| names.iter().map(|it| format!("{indent}{it},\n")).collect::<String>());
    match (language == Language::Python, start.len() + listed.len() + end.len() < MAX_LINE - " import ".len()) {
        (true, true) => format!("{start} import {listed}"),
        (true, false) => format!("{start} import (\n{})", stacked("    ")),
        (false, true) => format!("{start}{{ {listed} }}{end}"),
        (false, false) => format!("{start}{{\n{}}}{end}", stacked("  ")),
    }
}
