//! What a test's author must know of a unit's file, apart from its types and methods.

use std::collections::BTreeSet;

use antigen_events::unit::Unit;
use tree_sitter::Node;

use super::node::is_export;
use crate::Language;
use crate::tree::{child, children, descendants, is_function, one_line, text};

const MAX_CHARS: usize = 240;

/// How the unit is reached, and those of its constants, variables and exports that are among `names`.
pub fn surroundings(unit: &Unit, names: &BTreeSet<&str>) -> Vec<String> {
    let (language, source) = (Language::of(&unit.file).unwrap_or_default(), unit.source.as_str());
    let Some(tree) = language.parse(source).filter(|_| !language.is_jvm()) else {
        return vec![format!("package {}", unit.package)];
    };
    let is_needed = |node: &Node| match node.kind() {
        "package_clause" => true,
        _ if is_export(node.named_child(0).unwrap_or(*node), source) => true,
        "export_statement" if node.child_by_field_name("declaration").is_none() => true,
        kind => {
            let declares = ["lexical_declaration", "variable_declaration", "var_declaration", "const_declaration"];
            let inner = node.child_by_field_name("declaration").map_or(kind, |it| it.kind());
            let is_declared = |it: Node| {
                let name = it.child_by_field_name("name").or(it.child_by_field_name("left"));
                name.is_some_and(|name| names.contains(text(name, source)))
            };
            (declares.contains(&inner) || child(*node, "assignment").is_some())
                && descendants(*node).any(is_declared)
                && !descendants(*node).any(is_function)
        }
    };
    let line = |node: Node| {
        let end = descendants(node).find(|it| is_function(*it)).and_then(|it| it.child_by_field_name("body"));
        one_line(&source[node.start_byte()..end.map_or(node.end_byte(), |it| it.start_byte())])
            .chars()
            .take(MAX_CHARS)
            .collect()
    };
    let location = match language {
        Language::Python => format!("# {}, imported as {}", unit.file, unit.qualified_name()),
        _ => format!("// {}", unit.file),
    };
    let imports = unit.imports.iter().filter(|it| language.imported_name(it).is_some_and(|name| names.contains(name)));
    let imports = imports.filter(|it| !it.contains("require("));
    let imports = imports.map(|it| if language == Language::Go { format!("import {it}") } else { it.clone() });
    let mut lines: Vec<String> = children(tree.root_node()).into_iter().filter(is_needed).map(line).collect();
    let after_package = usize::from(language == Language::Go).min(lines.len());
    lines.splice(after_package..after_package, imports);
    lines.insert(0, location);
    lines
}
