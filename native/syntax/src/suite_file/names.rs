//! The names that a member takes from outside, and how other files call it.

use std::collections::BTreeSet;

use tree_sitter::{Node, Tree};

use crate::tree::{children, descendants, field_text, is_function, one_line, text};
use crate::{Language, Member};

const BINDING_LISTS: [&str; 7] = [
    "parameters",
    "typed_parameter",
    "lambda_parameters",
    "pattern_list",
    "tuple_pattern",
    "as_pattern_target",
    "array_pattern",
];
/// Each is a kind of node, and its field that declares a name.
const BINDING_FIELDS: [(&str, &str); 12] = [
    ("assignment", "left"),
    ("for_statement", "left"),
    ("for_in_clause", "left"),
    ("for_in_statement", "left"),
    ("default_parameter", "name"),
    ("typed_default_parameter", "name"),
    ("function_definition", "name"),
    ("function_declaration", "name"),
    ("variable_declarator", "name"),
    ("required_parameter", "pattern"),
    ("optional_parameter", "pattern"),
    ("arrow_function", "parameter"),
];

impl Member {
    /// Its syntax tree, and the text that the tree is of.
    pub fn tree(&self, language: Language) -> Option<(Tree, String)> {
        let code = &self.code.text;
        let source = if language.is_jvm() { format!("class Holder {{\n{code}\n}}") } else { code.clone() };
        Some((language.parse(&source)?, source))
    }

    /// The names that an import or another member must give it. In Java, those are types, constants and methods.
    pub fn free_names(&self, language: Language) -> BTreeSet<String> {
        let Some((tree, source)) = self.tree(language) else { return BTreeSet::new() };
        let (mut used, mut bound) = (BTreeSet::new(), BTreeSet::new());
        for parent in descendants(tree.root_node()) {
            for node in children(parent).into_iter().filter(|it| it.kind().contains("identifier")) {
                let is =
                    |kind: &str, field: &str| parent.kind() == kind && parent.child_by_field_name(field) == Some(node);
                let name = text(node, &source).to_owned();
                if language.is_jvm() {
                    let is_call = is("method_invocation", "name") && parent.child_by_field_name("object").is_none();
                    let is_qualified = is("field_access", "field") || parent.kind().starts_with("scoped");
                    if is_call
                        || name.starts_with(char::is_uppercase) && (!is_qualified || parent.child(0) == Some(node))
                    {
                        used.insert(name);
                    }
                } else if BINDING_LISTS.contains(&parent.kind())
                    || BINDING_FIELDS.iter().any(|(kind, field)| is(kind, field))
                    || node.kind().ends_with("_pattern")
                {
                    bound.insert(name);
                } else if node.kind() != "property_identifier"
                    && !is("attribute", "attribute")
                    && !is("keyword_argument", "name")
                {
                    used.insert(name);
                }
            }
        }
        &used - &bound
    }
}

/// That of a script's member, if other files can use it. A class is given with its methods and fields.
pub fn signature(language: Language, member: &Member) -> Option<String> {
    let (tree, source) = member.tree(language)?;
    let top = children(tree.root_node()).into_iter().find(|it| !it.is_extra())?;
    let declared = match language {
        Language::Python => top.child_by_field_name("definition").unwrap_or(top),
        // An instance of a class may be exported without it.
        _ if top.kind() == "class_declaration" => top,
        _ => top.child_by_field_name("declaration")?,
    };
    declaration(declared, &source).filter(|_| !member.name.starts_with('_'))
}

fn declaration(node: Node, source: &str) -> Option<String> {
    let node = node.child_by_field_name("definition").unwrap_or(node);
    let up_to = |end: Node| {
        let words = one_line(&source[node.start_byte()..end.start_byte()]);
        let words = words.split(" # ").next().unwrap_or_default().trim_end_matches([':', '=', '>', ' ']);
        let words = words.replace("def ", "").replace("function ", "").replace("(self, ", "(").replace("(self)", "()");
        let unclosed = words.matches('<').count().saturating_sub(words.replace("=>", "").matches('>').count());
        words + &">".repeat(unclosed)
    };
    let value =
        children(node).first().and_then(|it| it.child_by_field_name("value").or(it.child_by_field_name("right")));
    match (node.child_by_field_name("body"), value) {
        (Some(body), _) if node.kind().starts_with("class") || node.kind().starts_with("interface") => {
            let is_public = |member: &Node| {
                let name = field_text(member.child_by_field_name("definition").unwrap_or(*member), "name", source);
                let is_hidden =
                    ["_", "#", "private ", "\"", "constructor"].iter().any(|it| text(*member, source).starts_with(it));
                !member.is_extra() && !is_hidden && !name.starts_with(['_', '#'])
            };
            let members = children(body).into_iter().filter(is_public).filter_map(|it| declaration(it, source));
            Some(format!("{} {{ {} }}", up_to(body), members.collect::<Vec<_>>().join("; ")))
        }
        (Some(body), _) => Some(up_to(body)),
        (_, Some(value)) if is_function(value) => value.child_by_field_name("body").map(up_to),
        (_, Some(value)) if text(value, source).contains('\n') => Some(up_to(value)),
        _ if node.kind() == "public_field_definition" => {
            Some(node.child_by_field_name("value").map_or_else(|| one_line(text(node, source)), up_to))
        }
        _ => Some(one_line(text(node, source)).trim_end_matches(';').to_owned()),
    }
}
