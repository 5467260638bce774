//! The declarations of JavaScript and TypeScript.

use antigen_events::unit::{Parameter, TypeKind, TypeOutline};
use tree_sitter::Node;

use super::Reader;
use super::constraints::union_variants;
use crate::tree::{child, children, decorators, descendants, field_text, is_function, one_line, text};

const ROUTES: [&str; 6] = ["get", "post", "put", "patch", "delete", "all"];

/// Each function that is within no other is a method, wherever it stands.
pub fn read(root: Node, reader: &mut Reader) {
    let source = reader.source;
    let exports: Vec<Node> = descendants(root).filter(|it| is_export(*it, source)).collect();
    let mut waiting = vec![(root, "")];
    while let Some((node, mut owner)) = waiting.pop() {
        let is_wrapper = || {
            ancestors(node).find(|it| it.kind() != "parenthesized_expression").is_some_and(|outer| {
                outer
                    .child_by_field_name("function")
                    .is_some_and(|callee| callee.byte_range().contains(&node.start_byte()))
            })
        };
        if is_function(node) && !is_wrapper() {
            read_function(node, owner, &exports, reader);
            continue;
        }
        if read_type(node, reader) {
            owner = field_text(node, "name", source);
        }
        waiting.extend(children(node).into_iter().rev().map(|inner| (inner, owner)));
    }
}

pub fn is_export(node: Node, source: &str) -> bool {
    let target = field_text(node, "left", source);
    node.kind() == "export_statement"
        || node.kind() == "assignment_expression"
            && (target.starts_with("module.exports") || target.starts_with("exports."))
}

fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

fn read_function(node: Node, owner: &str, exports: &[Node], reader: &mut Reader) {
    let (source, body) = (reader.source, node.child_by_field_name("body"));
    let holds_it = |it: &Node| {
        matches!(it.kind(), "variable_declarator" | "pair" | "assignment_expression" | "public_field_definition")
    };
    let holder = node.parent().filter(holds_it).unwrap_or(node);
    let given =
        ["name", "key", "left"].into_iter().map(|field| field_text(holder, field, source)).find(|it| !it.is_empty());
    let given = given.and_then(|name| name.rsplit('.').next()).filter(|name| *name != "exports");
    let name = given.map(str::to_owned).or_else(|| route(node, source));
    let is_callback = name.is_none() && node.parent().is_some_and(|it| it.kind() == "arguments");
    let outer_name =
        ancestors(node).filter(|it| it.kind() == "variable_declarator").last().map(|it| field_text(it, "name", source));
    let name = name.or(outer_name.map(str::to_owned)).unwrap_or_else(|| reader.unit.name.clone());
    let list = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    let list = list.into_iter().chain(node.child_by_field_name("parameter"));
    let parameters = list.filter_map(|it| parameter(it, reader)).collect();
    let mut method = reader.method(holder, body, owner, &name, parameters);
    let marks = std::iter::successors(holder.prev_named_sibling(), Node::prev_named_sibling);
    if let Some(first) = marks.take_while(|it| it.kind() == "decorator").last() {
        method.lines.first = first.start_position().row as u32 + 1;
    }
    method.is_constructor = name == "constructor";
    let is_exported = |export: &Node| {
        export.byte_range().contains(&node.start_byte())
            || export.child_by_field_name("declaration").is_none()
                && !descendants(*export).any(|it| is_function(it) && it.parent() == Some(*export))
                && descendants(*export).any(|it| text(it, source) == outer_name.unwrap_or(&name))
    };
    let is_declared = holder.kind() == "variable_declarator" || node.kind().ends_with("_declaration");
    method.is_private = match owner {
        "" => (is_declared || is_callback) && !exports.is_empty() && !exports.iter().any(is_exported),
        _ => {
            name.starts_with('#')
                || child(holder, "accessibility_modifier").is_some_and(|it| text(it, source) != "public")
        }
    };
    if method.is_constructor && reader.unit.dependencies.is_empty() {
        reader.unit.dependencies = method.parameters.clone();
    }
    reader.unit.methods.push(method);
}

/// `GET /carts`, for a handler that is given to a router.
fn route(handler: Node, source: &str) -> Option<String> {
    let arguments = handler.parent().filter(|it| it.kind() == "arguments")?;
    let verb =
        field_text(arguments.parent()?, "function", source).rsplit('.').next().filter(|it| ROUTES.contains(it))?;
    let path = text(arguments.named_child(0).filter(|it| it.kind() == "string")?, source).trim_matches(['"', '\'']);
    Some(format!("{} {path}", verb.to_uppercase()))
}

fn parameter(node: Node, reader: &Reader) -> Option<Parameter> {
    let source = reader.source;
    let name = ["pattern", "name"].into_iter().find_map(|field| node.child_by_field_name(field));
    let name = name.or((node.kind() == "identifier").then_some(node))?;
    let written = one_line(field_text(node, "type", source).trim_start_matches(':'));
    let (absent, kinds): (Vec<&str>, Vec<&str>) = written
        .split('|')
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .partition(|it| ["null", "undefined"].contains(it));
    Some(Parameter {
        name: one_line(text(name, source)),
        type_name: kinds.join(" | "),
        is_nullable: !absent.is_empty() || node.children(&mut node.walk()).any(|it| it.kind() == "?"),
        annotations: decorators(node, source),
    })
}

/// Returns whether it is one.
fn read_type(node: Node, reader: &mut Reader) -> bool {
    let source = reader.source;
    let body = node.child_by_field_name("body").or(node.child_by_field_name("value"));
    let inside = || body.map(children).unwrap_or_default();
    let has_methods = || inside().iter().any(|it| it.kind().starts_with("method_") || text(*it, source).contains("=>"));
    let literals = || union_variants(field_text(node, "value", source));
    let kind = match node.kind() {
        "abstract_class_declaration" => TypeKind::Abstract,
        "class_declaration" | "class" if node.child_by_field_name("name").is_some() => {
            if has_methods() {
                TypeKind::Class
            } else {
                TypeKind::Record
            }
        }
        "enum_declaration" => TypeKind::Enum,
        "type_alias_declaration" if !literals().is_empty() => TypeKind::Enum,
        "interface_declaration" | "type_alias_declaration" if has_methods() => TypeKind::Interface,
        "interface_declaration" | "type_alias_declaration" => TypeKind::Record,
        _ => return false,
    };
    let is_field = |it: &Node| matches!(it.kind(), "public_field_definition" | "property_signature");
    let fields: Vec<Node> = inside().into_iter().filter(is_field).collect();
    let name_of = |it: Node| text(it.child_by_field_name("name").unwrap_or(it), source).to_owned();
    let heritage =
        children(node).into_iter().filter(|it| matches!(it.kind(), "class_heritage" | "extends_type_clause"));
    let supertypes = heritage.flat_map(descendants).filter(|it| it.kind().ends_with("identifier"));
    let outer = node.parent().filter(|it| it.kind() == "export_statement").unwrap_or(node);
    let has_code = matches!(kind, TypeKind::Class | TypeKind::Abstract);
    reader.unit.types.push(TypeOutline {
        name: name_of(node),
        kind,
        annotations: [outer, node]
            .iter()
            .take(1 + usize::from(outer != node))
            .flat_map(|it| decorators(*it, source))
            .collect(),
        supertypes: supertypes.map(|it| text(it, source).to_owned()).collect(),
        variants: match node.kind() {
            "enum_declaration" => inside().into_iter().filter(|it| it.kind() != "comment").map(name_of).collect(),
            _ => literals(),
        },
        fields: fields.iter().filter_map(|it| parameter(*it, reader)).collect(),
        head: reader.head(outer, body.filter(|_| has_code)),
        declarations: fields.iter().filter(|_| has_code).map(|it| one_line(text(*it, source))).collect(),
        is_sealed: false,
    });
    true
}
