//! Go's declarations.

use antigen_events::unit::{Parameter, TypeKind, TypeOutline};
use tree_sitter::Node;

use super::Reader;
use super::constraints::from_rules;
use crate::tree::{children, descendants, field_text, one_line, text};

pub fn read(root: Node, reader: &mut Reader) {
    let (source, top) = (reader.source, children(root));
    let specs = |kind: &'static str| top.iter().flat_map(|it| children(*it)).filter(move |it| it.kind() == kind);
    specs("type_spec").for_each(|spec| read_type(spec, reader));
    let mut type_name = "";
    for spec in specs("const_spec") {
        // A constant with no value repeats the line before it.
        if spec.child_by_field_name("value").is_some() {
            type_name = field_text(spec, "type", source);
        }
        let name = field_text(spec, "name", source);
        if let Some(outline) = reader.unit.types.iter_mut().find(|it| it.name == type_name && name != "_") {
            outline.kind = TypeKind::Enum;
            outline.variants.push(name.to_owned());
        }
    }
    for &node in top.iter().filter(|it| matches!(it.kind(), "function_declaration" | "method_declaration")) {
        let (name, body) = (field_text(node, "name", source), node.child_by_field_name("body"));
        let type_in = |field: &str| {
            let found = descendants(node.child_by_field_name(field)?).find(|it| it.kind() == "type_identifier");
            found.map(|it| text(it, source))
        };
        let made = type_in("result")
            .filter(|made| name.starts_with("New") && reader.unit.types.iter().any(|it| it.name == *made));
        let list = node.child_by_field_name("parameters").map(children).unwrap_or_default();
        let parameters = list.into_iter().flat_map(|it| named(it, source)).collect();
        let mut method = reader.method(node, body, type_in("receiver").or(made).unwrap_or_default(), name, parameters);
        method.is_constructor = made.is_some();
        if method.is_constructor && reader.unit.dependencies.is_empty() {
            reader.unit.dependencies = method.parameters.clone();
        }
        reader.unit.methods.push(method);
    }
    reader.hide_called(|name| name.starts_with(char::is_lowercase));
}

fn read_type(spec: Node, reader: &mut Reader) {
    let (source, Some(shape)) = (reader.source, spec.child_by_field_name("type")) else { return };
    let list = shape.named_child(0).filter(|_| shape.kind() == "struct_type").map(children).unwrap_or_default();
    let fields: Vec<Parameter> = list.iter().flat_map(|it| named(*it, source)).collect();
    let comments = descendants(spec).filter(|it| it.kind() == "comment");
    let bare =
        comments.fold(text(spec, source).to_owned(), |code, comment| code.replacen(text(comment, source), "", 1));
    let lines: Vec<String> = bare.lines().map(one_line).filter(|line| !line.is_empty()).collect();
    reader.unit.types.push(TypeOutline {
        name: field_text(spec, "name", source).to_owned(),
        kind: match shape.kind() {
            "interface_type" => TypeKind::Interface,
            _ if fields.iter().any(|it| !it.annotations.is_empty()) => TypeKind::Record,
            _ => TypeKind::Class,
        },
        fields,
        // A test fills in a struct by its fields, and implements an interface by all its methods.
        head: format!("type {}", lines.join("; ").replace("{;", "{").replace("; }", " }")),
        ..TypeOutline::default()
    });
}

/// One declaration may name several: `a, b int`.
fn named(node: Node, source: &str) -> Vec<Parameter> {
    let written = one_line(field_text(node, "type", source));
    let is_sized = written == "string" || written.starts_with("[]");
    let parameter = |name: Node| Parameter {
        name: text(name, source).to_owned(),
        type_name: written.trim_start_matches('*').to_owned(),
        is_nullable: false,
        annotations: from_rules(field_text(node, "tag", source), is_sized),
    };
    node.children_by_field_name("name", &mut node.walk()).filter(|it| it.is_named()).map(parameter).collect()
}
