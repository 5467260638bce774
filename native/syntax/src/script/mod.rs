//! A test file in Python, Go, JavaScript or TypeScript. Each test is a member, however deep in groups it stands.

mod conduct;
pub mod imports;
mod joining;
mod shape;

use antigen_base::pattern;
use regex::Regex;
use tree_sitter::Node;

use crate::class::{Group, with_comments};
use crate::code::{indent_of, next_line};
use crate::tree::{is_comment, one_line, statements};
use crate::{Code, Language, Member, Role};
use shape::Shape;

const MAX_DEPTH: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Script {
    language: Language,
    depth: usize,
    /// Where each group's last member ends, by the titles that lead to it. The file itself has none.
    ends: Vec<(Vec<String>, usize, String)>,
    /// Where the line after the imports starts, or else the line after the head.
    imports_end: usize,
    /// What the titles that a test gets at run time look like, each with its index among the members.
    patterns: Vec<(Regex, usize)>,
}

pub struct Reading {
    pub script: Script,
    /// What must come first in the file: its package, its pragmas.
    pub head: Code,
    pub imports: Vec<String>,
    pub members: Vec<Member>,
    pub is_well_formed: bool,
}

pub fn read(language: Language, source: &str) -> Option<Reading> {
    read_to_depth(language, source, MAX_DEPTH)
}

/// Groups below `depth` are read as one test each.
pub fn read_to_depth(language: Language, source: &str, depth: usize) -> Option<Reading> {
    let tree = language.parse(source)?;
    let (root, script) = (tree.root_node(), Script { language, depth, ..Script::default() });
    let top = statements(root);
    let (head, rest) = top.split_at(shape::head_length(&top, source));
    let head_end = head.last().map_or(0, Node::end_byte);
    let mut reading = Reading {
        script,
        head: Code::of(head, head_end, source),
        imports: Vec::new(),
        members: Vec::new(),
        is_well_formed: !root.has_error(),
    };
    reading.script.imports_end = if head.is_empty() { 0 } else { next_line(source, head_end) };
    let mut end = source.trim_end().len();
    for (node, comments) in with_comments(rest) {
        let is_leading = reading.members.is_empty();
        if let Some(imports) = imports::of(language, node, source, is_leading) {
            reading.imports.extend(imports);
            if is_leading || language.is_node() && node.kind() == "import_statement" {
                reading.script.imports_end = next_line(source, node.end_byte());
            }
        } else if shape::is_main_guard(node, source) {
            end = source[..comments[0].start_byte()].trim_end().len();
        } else {
            reading.add(node, &comments, &[], source);
        }
    }
    reading.script.ends.push((Vec::new(), end, String::new()));
    // The more of a title is fixed, the surer a match is.
    reading.script.patterns.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.as_str().replace(".*", "").len()));
    Some(reading)
}

impl Reading {
    fn add(&mut self, node: Node, with_comments: &[Node], within: &[Group], source: &str) {
        let language = self.script.language;
        let path = |title: &str| {
            within.iter().map(|it| it.title.as_str()).chain([title]).collect::<Vec<_>>().join(language.separator())
        };
        let end = with_comments.last().unwrap_or(&node).end_byte();
        let (role, name, key) = match shape::of(language, node, source, within.len() < self.script.depth) {
            Shape::Nothing => return,
            Shape::Group { title, body } => return self.add_group(title, body, with_comments, within, source),
            Shape::Test { titles, is_template } => {
                let patterns = titles.iter().filter(|_| is_template).filter_map(|title| pattern(&path(title)));
                self.script.patterns.extend(patterns.map(|pattern| (pattern, self.members.len())));
                (Role::Test, path(&titles[0]), None)
            }
            Shape::Named(role, name) => (role, name.clone(), Some(name)),
            Shape::Method { of, name } => (Role::Helper, of.clone(), Some(format!("{of}.{name}"))),
            Shape::Unnamed => (Role::Lifecycle, "set-up".to_owned(), Some(one_line(&source[node.byte_range()]))),
        };
        let mut code = Code::of(with_comments, end, source);
        conduct::note(&mut code, language, node, end, source);
        for group in within {
            code.names.extend(group.head.names.iter().cloned());
            code.switch = code.switch.or(group.head.switch.clone());
        }
        let key = key.map_or(name.clone(), |key| path(&key));
        self.members.push(Member { name, key, role, code, signature: None, within: within.to_vec() });
    }

    fn add_group(&mut self, title: String, body: Node, nodes: &[Node], within: &[Group], source: &str) {
        let (language, inside) = (self.script.language, statements(body));
        let is_braced = language != Language::Python;
        let start = if is_braced { body.start_byte() + 1 } else { body.start_byte() };
        let mut head = Code::of(nodes, start, source);
        let own = nodes.iter().copied().find(|it| !is_comment(*it)).unwrap_or(body);
        conduct::note(&mut head, language, own, start, source);
        let first_line = inside.first().map(|first| source[..first.start_byte()].rsplit('\n').next().unwrap_or(""));
        let indent = first_line
            .filter(|before| before.trim().is_empty())
            .map_or_else(|| format!("{}  ", indent_of(&head.text)), str::to_owned);
        let tail = if is_braced { &source[body.end_byte() - 1..own.end_byte()] } else { "" };
        let end = source[..body.end_byte() - usize::from(is_braced)].trim_end().len();
        let within = [within, &[Group { title, head, tail: tail.to_owned(), indent: indent.clone() }]].concat();
        self.script.ends.push((within.iter().map(|it| it.title.clone()).collect(), end, indent));
        with_comments(&inside).iter().for_each(|(node, comments)| self.add(*node, comments, &within, source));
    }
}

impl Script {
    /// The index of the member that makes tests with titles like this one.
    pub fn template_of(&self, title: &str) -> Option<usize> {
        self.patterns.iter().find(|(pattern, _)| pattern.is_match(title)).map(|(_, index)| *index)
    }
}

pub fn pattern(title: &str) -> Option<Regex> {
    let blank = pattern!(r"\$\{[^}]*\}|\$[\w.#]+|%[a-zA-Z#$%]");
    let fixed: Vec<String> = blank.split(title).map(regex::escape).collect();
    Regex::new(&format!("(?s)^{}( > .*)?$", fixed.join(".*"))).ok()
}
