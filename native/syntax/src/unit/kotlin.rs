//! Kotlin's declarations.

use antigen_events::unit::{Method, Parameter, TypeKind, TypeOutline};
use tree_sitter::Node;

use super::Reader;
use crate::tree::{child, children, field_text, one_line, text};

pub fn read(root: Node, reader: &mut Reader) {
    // Each with the type that it is a member of.
    let mut waiting: Vec<(Node, Option<usize>)> = children(root).into_iter().rev().map(|node| (node, None)).collect();
    while let Some((node, owner)) = waiting.pop() {
        let owner_name = owner.map_or(String::new(), |index| reader.unit.types[index].name.clone());
        let mut inner_owner = owner;
        match node.kind() {
            "class_declaration" | "object_declaration" => {
                inner_owner = Some(reader.unit.types.len());
                read_type(node, reader);
            }
            "companion_object" => {}
            _ => {
                let method = read_member(node, &owner_name, reader);
                reader.unit.methods.extend(method);
                if let Some(index) = owner {
                    read_state(node, index, reader);
                }
                continue;
            }
        }
        waiting.extend(body_of(node).map(children).unwrap_or_default().into_iter().rev().map(|it| (it, inner_owner)));
    }
}

fn body_of(node: Node) -> Option<Node> {
    child(node, "class_body").or_else(|| child(node, "enum_class_body"))
}

fn read_type(node: Node, reader: &mut Reader) {
    let source = reader.source;
    let has = |word| reader.has_modifier(node, word);
    let kind = match node.kind() {
        "object_declaration" => TypeKind::Object,
        _ if node.children(&mut node.walk()).any(|it| it.kind() == "interface") => TypeKind::Interface,
        _ if has("enum") => TypeKind::Enum,
        _ if has("data") || has("value") => TypeKind::Record,
        _ if has("abstract") || has("sealed") => TypeKind::Abstract,
        _ => TypeKind::Class,
    };
    let supertypes = child(node, "delegation_specifiers").map(children).unwrap_or_default();
    let supertype = |it: Node| one_line(text(it, source).split('(').next().unwrap_or_default());
    let outline = TypeOutline {
        name: field_text(node, "name", source).to_owned(),
        kind,
        is_sealed: has("sealed"),
        annotations: reader.annotations(child(node, "modifiers")),
        supertypes: supertypes.into_iter().map(supertype).collect(),
        fields: child(node, "primary_constructor").map(|it| parameters(it, reader)).unwrap_or_default(),
        head: reader.head(node, body_of(node)),
        ..TypeOutline::default()
    };
    if kind == TypeKind::Class && (outline.name == reader.unit.name || reader.unit.dependencies.is_empty()) {
        reader.unit.dependencies = outline.fields.clone();
    }
    reader.unit.types.push(outline);
}

fn read_member(node: Node, owner: &str, reader: &Reader) -> Option<Method> {
    let (name, body, taken) = match node.kind() {
        "function_declaration" => {
            (field_text(node, "name", reader.source), child(node, "function_body"), parameters(node, reader))
        }
        "secondary_constructor" => (owner, child(node, "block"), parameters(node, reader)),
        "anonymous_initializer" => {
            let fields = reader.unit.types.iter().rfind(|it| it.name == owner).map(|it| it.fields.clone());
            (owner, child(node, "block"), fields.unwrap_or_default())
        }
        "property_declaration" => {
            let name = child(child(node, "variable_declaration")?, "identifier")?;
            (text(name, reader.source), Some(child(child(node, "getter")?, "function_body")?), Vec::new())
        }
        _ => return None,
    };
    Some(reader.method(node, body, owner, name, taken))
}

fn read_state(node: Node, owner: usize, reader: &mut Reader) {
    let (source, outline) = (reader.source, &mut reader.unit.types[owner]);
    match node.kind() {
        "enum_entry" => outline.variants.extend(child(node, "identifier").map(|it| text(it, source).to_owned())),
        "property_declaration" if child(node, "getter").is_none() => {
            outline.declarations.push(one_line(text(node, source)))
        }
        _ => {}
    }
}

fn parameters(node: Node, reader: &Reader) -> Vec<Parameter> {
    let list = child(node, "function_value_parameters").or_else(|| child(node, "class_parameters"));
    let read = |it: Node| {
        let name = child(it, "identifier").filter(|_| it.kind().ends_with("parameter"))?;
        let type_name = one_line(text(name.next_named_sibling()?, reader.source));
        let before = it.prev_named_sibling().filter(|it| it.kind() == "parameter_modifiers");
        Some(Parameter {
            name: text(name, reader.source).to_owned(),
            is_nullable: type_name.ends_with('?'),
            type_name,
            annotations: reader.annotations(before.or_else(|| child(it, "modifiers"))),
        })
    };
    list.map(children).unwrap_or_default().into_iter().filter_map(read).collect()
}
