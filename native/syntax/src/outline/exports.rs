//! How a JavaScript file hands out its names, which a signature does not tell.

use antigen_base::pattern;
use antigen_events::unit::Unit;
use tree_sitter::Node;

use super::is_name;
use crate::Language;
use crate::tree::{children, field_text, text};

/// Each with names alone: no value is shown.
pub fn exports(unit: &Unit) -> Vec<String> {
    let language = Language::of(&unit.file).filter(|it| it.is_node());
    let Some(tree) = language.and_then(|language| language.parse(&unit.source)) else { return Vec::new() };
    let source = &unit.source;
    let describe = |node: Node| match node.kind() {
        "export_statement" => {
            let how = if text(node, source).starts_with("export default") { "the default export" } else { "exported" };
            Some(format!(
                "{how} (import): {}",
                names(*children(node).iter().find(|it| it.kind() != "decorator")?, source)
            ))
        }
        "expression_statement" => {
            let assignment = node.named_child(0)?;
            let target = Some(field_text(assignment, "left", source));
            let target = target.filter(|it| pattern!(r"^(module\.)?exports(\.\w+)?$").is_match(it))?;
            Some(format!("{target} (require): {}", names(assignment.child_by_field_name("right")?, source)))
        }
        _ => None,
    };
    children(tree.root_node()).into_iter().filter_map(describe).collect()
}

fn names(node: Node, source: &str) -> String {
    let name = |node: Node| {
        let named = ["alias", "name", "key"].iter().find_map(|field| node.child_by_field_name(field)).unwrap_or(node);
        is_name(named).then(|| text(named, source).to_owned())
    };
    let listed = || children(node).into_iter().filter_map(name).collect::<Vec<_>>().join(", ");
    match node.kind() {
        "object" => format!("an object with {}", listed()),
        "export_clause" | "lexical_declaration" | "variable_declaration" => listed(),
        kind => name(node).unwrap_or_else(|| format!("a {}", kind.trim_start_matches("arrow_").replace('_', " "))),
    }
}
