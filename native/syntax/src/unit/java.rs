//! Java's declarations.

use antigen_events::unit::{Parameter, TypeKind, TypeOutline};
use tree_sitter::Node;

use super::Reader;
use crate::tree::{child, children, field_text, one_line, text};

const INJECTED: [&str; 6] = ["@Autowired", "@Inject", "@Resource", "@EJB", "@PersistenceContext", "@Value"];

pub fn read(root: Node, reader: &mut Reader) {
    let mut waiting = children(root);
    waiting.reverse();
    while let Some(node) = waiting.pop() {
        let kind = match node.kind() {
            "class_declaration" if reader.has_modifier(node, "abstract") => TypeKind::Abstract,
            "class_declaration" => TypeKind::Class,
            "interface_declaration" => TypeKind::Interface,
            "enum_declaration" => TypeKind::Enum,
            "record_declaration" => TypeKind::Record,
            _ => continue,
        };
        let body = node.child_by_field_name("body");
        let unwrap =
            |member| if Node::kind(&member) == "enum_body_declarations" { children(member) } else { vec![member] };
        let members: Vec<Node> = body.map(children).unwrap_or_default().into_iter().flat_map(unwrap).collect();
        read_type(node, kind, &members, reader);
        waiting.extend(members.into_iter().rev());
    }
}

fn read_type(node: Node, kind: TypeKind, members: &[Node], reader: &mut Reader) {
    let source = reader.source;
    let listed = |kinds: &[&str]| {
        let lists = children(node).into_iter().filter(|it| kinds.contains(&it.kind()));
        let types = lists.flat_map(|list| children(child(list, "type_list").unwrap_or(list)));
        types.map(|it| one_line(text(it, source))).collect::<Vec<_>>()
    };
    let mut outline = TypeOutline {
        name: field_text(node, "name", source).to_owned(),
        kind,
        is_sealed: reader.has_modifier(node, "sealed"),
        annotations: reader.annotations(child(node, "modifiers")),
        supertypes: listed(&["superclass", "super_interfaces", "extends_interfaces"]),
        variants: listed(&["permits"]),
        fields: parameters(node, reader),
        head: reader.head(node, node.child_by_field_name("body")),
        declarations: Vec::new(),
    };
    let is_main = outline.name == reader.unit.name;
    let has_lombok_constructor =
        outline.annotations.iter().any(|it| it.contains("ArgsConstructor") && !it.contains("NoArgs"));
    let mut dependencies = Vec::new();
    for &member in members {
        match member.kind() {
            "enum_constant" => outline.variants.push(field_text(member, "name", source).to_owned()),
            "field_declaration" | "constant_declaration" => {
                outline.declarations.push(one_line(text(member, source)));
                let name = member.child_by_field_name("declarator").map_or("", |it| field_text(it, "name", source));
                let field = parameter(member, name, reader);
                let is_given = has_lombok_constructor && reader.has_modifier(member, "final")
                    || field.annotations.iter().any(|it| INJECTED.iter().any(|start| it.starts_with(start)));
                if !reader.has_modifier(member, "static") && kind != TypeKind::Interface {
                    dependencies.extend(is_given.then(|| field.clone()));
                    outline.fields.push(field);
                }
            }
            "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
                let is_compact = member.kind().starts_with("compact");
                let taken = parameters(if is_compact { node } else { member }, reader);
                let (name, body) = (field_text(member, "name", source), member.child_by_field_name("body"));
                let method = reader.method(member, body, &outline.name, name, taken);
                if method.is_constructor && kind == TypeKind::Class {
                    let new = method
                        .parameters
                        .iter()
                        .filter(|it| dependencies.iter().all(|known: &Parameter| known.name != it.name));
                    dependencies.extend(new.cloned().collect::<Vec<_>>());
                }
                reader.unit.methods.push(method);
            }
            _ => {}
        }
    }
    if is_main {
        reader.unit.dependencies = dependencies;
    }
    reader.unit.types.push(outline);
}

fn parameters(node: Node, reader: &Reader) -> Vec<Parameter> {
    let list = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    let read = |it: Node| match it.kind() {
        "formal_parameter" => Some(parameter(it, field_text(it, "name", reader.source), reader)),
        "spread_parameter" => {
            let (type_name, name) = text(it, reader.source).split_once("...")?;
            let type_name = format!("{}...", type_name.trim_start_matches("final ").trim());
            Some(Parameter { name: name.trim().to_owned(), type_name, ..Parameter::default() })
        }
        _ => None,
    };
    list.into_iter().filter_map(read).collect()
}

fn parameter(node: Node, name: &str, reader: &Reader) -> Parameter {
    let annotations = reader.annotations(child(node, "modifiers"));
    Parameter {
        name: name.to_owned(),
        type_name: one_line(field_text(node, "type", reader.source)),
        is_nullable: annotations.iter().any(|it| it == "@Nullable" || it == "@CheckForNull"),
        annotations,
    }
}
