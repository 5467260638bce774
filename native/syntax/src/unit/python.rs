//! Python's declarations.

use antigen_events::unit::{Parameter, TypeKind, TypeOutline};
use tree_sitter::Node;

use super::Reader;
use super::constraints::{from_rules, union_variants};
use crate::tree::{child, children, decorators, descendants, field_text, one_line, statements, text};

const RECORDS: [&str; 6] = ["dataclass", "define", "BaseModel", "NamedTuple", "TypedDict", "Struct"];
/// Definitions within these are the module's own.
const FRAMES: [&str; 6] = ["if_statement", "try_statement", "elif_clause", "else_clause", "except_clause", "block"];

pub fn read(root: Node, reader: &mut Reader) {
    let mut waiting: Vec<(Node, &str)> = children(root).into_iter().rev().map(|node| (node, "")).collect();
    while let Some((node, owner)) = waiting.pop() {
        let definition = node.child_by_field_name("definition").unwrap_or(node);
        let (name, body) = (field_text(definition, "name", reader.source), definition.child_by_field_name("body"));
        match definition.kind() {
            "function_definition" => read_function(node, definition, owner, reader),
            "class_definition" => {
                read_class(node, definition, reader);
                waiting.extend(body.map(statements).unwrap_or_default().into_iter().rev().map(|it| (it, name)));
            }
            "expression_statement" if owner.is_empty() => read_alias(node, reader),
            kind if FRAMES.contains(&kind) => waiting.extend(children(node).into_iter().rev().map(|it| (it, owner))),
            _ => {}
        }
    }
    reader.hide_called(|name| name.starts_with('_') && !name.ends_with("__"));
}

fn read_function(node: Node, definition: Node, owner: &str, reader: &mut Reader) {
    let (source, body) = (reader.source, definition.child_by_field_name("body"));
    let list = definition.child_by_field_name("parameters").map(children).unwrap_or_default();
    let parameters = list.into_iter().filter_map(|it| parameter(it, "name", "value", source));
    let parameters = parameters.filter(|it| owner.is_empty() || !["self", "cls"].contains(&&*it.name)).collect();
    let mut method = reader.method(node, body, owner, field_text(definition, "name", source), parameters);
    let head = children(definition).into_iter().rfind(|it| !matches!(it.kind(), "block" | "comment"));
    method.signature = one_line(&source[node.start_byte()..head.unwrap_or(node).end_byte()]);
    method.is_constructor = method.name == "__init__";
    method.has_body = body.is_some_and(|it| !matches!(text(it, source).lines().last().map(str::trim), Some("...")));
    if method.is_constructor && reader.unit.dependencies.is_empty() {
        reader.unit.dependencies = method.parameters.clone();
    }
    if let Some(outline) = reader.unit.types.iter_mut().rfind(|it| it.name == owner && method.is_constructor) {
        outline.fields.extend(method.parameters.clone());
    }
    reader.unit.methods.push(method);
}

fn parameter(node: Node, name_field: &str, value_field: &str, source: &str) -> Option<Parameter> {
    let name =
        node.child_by_field_name(name_field).or_else(|| descendants(node).find(|it| it.kind() == "identifier"))?;
    let (written, value) = (one_line(field_text(node, "type", source)), field_text(node, value_field, source));
    let optional = written.strip_prefix("Optional[").and_then(|it| it.strip_suffix(']'));
    let type_name = optional.unwrap_or(written.trim_end_matches(" | None")).trim_matches('"').to_owned();
    let rules = format!("{written} {value}");
    Some(Parameter {
        name: text(name, source).to_owned(),
        is_nullable: optional.is_some() || written.ends_with("| None") || value == "None",
        annotations: from_rules(&rules, type_name.starts_with("str") || type_name.starts_with("list")),
        type_name,
    })
}

fn read_class(node: Node, definition: Node, reader: &mut Reader) {
    let (source, body) = (reader.source, definition.child_by_field_name("body"));
    let bases = definition.child_by_field_name("superclasses").map(children).unwrap_or_default();
    let head = one_line(
        &source[node.start_byte()
            ..definition
                .child_by_field_name("superclasses")
                .or(definition.child_by_field_name("name"))
                .unwrap_or(node)
                .end_byte()],
    );
    let name = field_text(definition, "name", source);
    let marks = head.replacen(&format!("class {name}"), "", 1);
    let kind = match () {
        () if marks.contains("Enum") || marks.contains("Flag") => TypeKind::Enum,
        () if marks.contains("Protocol") || marks.contains("ABC") => TypeKind::Interface,
        () if RECORDS.iter().any(|mark| marks.contains(mark)) => TypeKind::Record,
        () => TypeKind::Class,
    };
    let assignments: Vec<Node> =
        body.map(statements).unwrap_or_default().into_iter().filter_map(|it| child(it, "assignment")).collect();
    let fields = assignments.iter().filter_map(|it| parameter(*it, "left", "right", source));
    let (variants, fields): (Vec<Parameter>, _) = fields.partition(|_| kind == TypeKind::Enum);
    reader.unit.types.push(TypeOutline {
        name: name.to_owned(),
        kind,
        annotations: decorators(node, source),
        supertypes: bases
            .iter()
            .filter(|it| it.kind() != "keyword_argument")
            .map(|it| one_line(text(*it, source)))
            .collect(),
        variants: variants.into_iter().map(|it| it.name).collect(),
        fields,
        head,
        declarations: assignments.iter().map(|it| one_line(text(*it, source))).collect(),
        is_sealed: false,
    });
}

/// `Size = Literal["S", "M"]`
fn read_alias(node: Node, reader: &mut Reader) {
    let Some(assignment) = child(node, "assignment") else { return };
    let (name, value) = (field_text(assignment, "left", reader.source), field_text(assignment, "right", reader.source));
    if value.starts_with("Literal[") {
        let (name, head, variants) = (name.to_owned(), one_line(text(node, reader.source)), union_variants(value));
        reader.unit.types.push(TypeOutline { name, kind: TypeKind::Enum, head, variants, ..TypeOutline::default() });
    }
}
