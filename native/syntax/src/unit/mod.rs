//! Reads a source file as a unit: its types, its methods, and the cases that their own text calls for.

mod body;
mod constraints;
mod go;
mod java;
mod kotlin;
mod layer;
mod node;
mod python;

use std::collections::HashMap;

use antigen_base::paths::{folder_of, stem_of};
use antigen_base::pattern;
use antigen_events::unit::{Method, Parameter, Unit};
use tree_sitter::Node;

use crate::Language;
use crate::tree::{child, children, descendants, header, is_comment, lines_of, one_line, text};

pub use constraints::cases as cases_of;

const MAX_EXAMPLES: usize = 80;

/// Reads what it can of a file with a syntax error. Naming that is left to the compiler.
pub fn read_unit(file: &str, language: Language, source: &str) -> Unit {
    let stem = stem_of(file);
    let stem = if language.is_node() { stem } else { stem.split('.').next().unwrap_or_default() };
    let unit = Unit {
        file: file.into(),
        name: stem.into(),
        language: language.name(),
        source: source.into(),
        ..Unit::default()
    };
    let Some(tree) = language.parse(source) else { return unit };
    let root = tree.root_node();
    let mut reader = Reader { unit, source, constants: constants(root, source) };
    if language.is_jvm() {
        (reader.unit.package, reader.unit.imports) = header(root, source);
    } else {
        let imports =
            children(root).into_iter().filter_map(|it| crate::script::imports::of(language, it, source, true));
        reader.unit.imports = imports.flatten().collect();
        reader.unit.package = folder_of(file).replace('/', ".");
    }
    reader.unit.examples = examples(root, source);
    match language {
        Language::Java => java::read(root, &mut reader),
        Language::Kotlin => kotlin::read(root, &mut reader),
        Language::Python => python::read(root, &mut reader),
        Language::Go => go::read(root, &mut reader),
        Language::JavaScript | Language::TypeScript => node::read(root, &mut reader),
    }
    reader.unit.layer = layer::layer_of(&reader.unit);
    reader.unit
}

struct Reader<'s> {
    unit: Unit,
    source: &'s str,
    /// The literal that each named constant stands for.
    constants: HashMap<&'s str, &'s str>,
}

impl Reader<'_> {
    /// `node` is its whole declaration.
    fn method(&self, node: Node, body: Option<Node>, owner: &str, name: &str, parameters: Vec<Parameter>) -> Method {
        let modifiers = child(node, "modifiers");
        let start = modifiers.and_then(|it| it.next_sibling()).unwrap_or(node).start_byte();
        let end = body.map_or(node.end_byte(), |body| body.start_byte()).max(start);
        let is_static = if self.has_modifier(node, "static") { "static " } else { "" };
        let is_suspending = if self.has_modifier(node, "suspend") { "suspend " } else { "" };
        let mut cases = parameters.iter().flat_map(constraints::cases).collect::<Vec<_>>();
        for case in body.map(|body| body::cases(body, &parameters, self)).unwrap_or_default() {
            if !cases.iter().any(|other| other.description == case.description) {
                cases.push(case);
            }
        }
        let names = descendants(node).filter(|it| it.kind().ends_with("identifier"));
        let mut names: Vec<String> = names.map(|it| text(it, self.source).to_owned()).collect();
        names.sort();
        names.dedup();
        Method {
            owner: owner.to_owned(),
            name: name.to_owned(),
            signature: format!(
                "{is_static}{is_suspending}{}",
                one_line(&self.source[start..end]).trim_end_matches(';')
            ),
            parameters,
            lines: lines_of(node),
            complexity: body.map_or(1, |body| body::complexity(body, self.source)),
            is_constructor: name == owner,
            is_private: self.has_modifier(node, "private"),
            is_trivial: body.is_none_or(|body| body::is_trivial(body, self.source)),
            cases,
            has_body: body.is_some(),
            names,
        }
    }

    /// Some languages mark a method as private only by its name, so tests can still call it. It counts as private only
    /// if this file calls it.
    fn hide_called(&mut self, looks_private: impl Fn(&str) -> bool) {
        let methods = &mut self.unit.methods;
        for index in 0..methods.len() {
            let name = &methods[index].name;
            methods[index].is_private =
                looks_private(name) && methods.iter().any(|other| other.name != *name && other.names.contains(name));
        }
    }

    fn has_modifier(&self, node: Node, word: &str) -> bool {
        let is_it = |modifiers: Node| modifiers.children(&mut modifiers.walk()).any(|it| text(it, self.source) == word);
        child(node, "modifiers").is_some_and(is_it)
    }

    /// Those among `modifiers`, less Kotlin's `field:` and the like.
    fn annotations(&self, modifiers: Option<Node>) -> Vec<String> {
        let qualifier = pattern!(r"^@(\w+:)?([a-z]\w*\.)*");
        let found = modifiers.map(children).unwrap_or_default();
        let found = found.into_iter().filter(|it| it.kind().ends_with("annotation"));
        found.map(|it| qualifier.replace(&one_line(text(it, self.source)), "@").into_owned()).collect()
    }

    /// Up to its body.
    fn head(&self, node: Node, body: Option<Node>) -> String {
        one_line(&self.source[node.start_byte()..body.map_or(node.end_byte(), |body| body.start_byte())])
    }
}

fn constants<'s>(root: Node, source: &'s str) -> HashMap<&'s str, &'s str> {
    let constant = |node: Node| {
        let name = node.child_by_field_name("name").or(node.child_by_field_name("left"));
        let name = name.or_else(|| child(child(node, "variable_declaration")?, "identifier"))?;
        let (name, value) = (text(name, source), *children(node).last()?);
        let value = if value.kind() == "expression_list" { value.named_child(0)? } else { value };
        let is_constant = name == name.to_uppercase() || node.kind() == "const_spec";
        (is_constant && body::is_literal(value)).then(|| (name, text(value, source)))
    };
    let declarations = descendants(root)
        .filter(|it| matches!(it.kind(), "variable_declarator" | "property_declaration" | "assignment" | "const_spec"));
    declarations.filter_map(constant).collect()
}

fn examples(root: Node, source: &str) -> Vec<String> {
    let quotation =
        pattern!(r#"\{@code "?([^{}"\n]{1,40})"?\}|`([^`\n]{1,40})`|[ (]"([^"\n]{1,40})"|<code>([^<\n]{1,40})</code>"#);
    let comments = descendants(root).filter(|node| is_comment(*node) && node.start_byte() > 0);
    let quotes = comments.flat_map(|comment| quotation.captures_iter(text(comment, source)));
    let mut examples: Vec<String> = Vec::new();
    for quote in quotes.filter_map(|groups| groups.iter().skip(1).flatten().next()) {
        if examples.len() < MAX_EXAMPLES && !examples.iter().any(|known| known == quote.as_str()) {
            examples.push(quote.as_str().to_owned());
        }
    }
    examples
}
