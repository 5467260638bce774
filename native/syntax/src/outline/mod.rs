//! A file of a challenge's tests, with its syntax tree. Unlike `TestFile`, it finds tests at any depth and in any
//! class.

mod exports;
mod lint;
mod repair;

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use antigen_base::pattern;
use antigen_base::text::is_among;
use tree_sitter::{Node, Tree};

use crate::Language;
use crate::tree::{children, descendants, field_text, is_comment, is_name, lines_of, statements, text};

pub use exports::exports;

/// The nodes that make up `new Cart(1).add(2).total`.
const LINKS: &str = "call attribute await call_expression member_expression new_expression await_expression \
    selector_expression method_invocation field_access object_creation_expression navigation_expression \
    parenthesized_expression non_null_expression qualified_type scoped_type_identifier";

#[derive(Clone)]
pub struct Outline {
    pub language: Language,
    pub source: String,
    tree: Tree,
    pub tests: Vec<OutlineTest>,
}

#[derive(Debug, Clone)]
pub struct OutlineTest {
    /// As its runner reports it: after its Python class, or its `describe` blocks.
    pub name: String,
    /// Whether its name is made at run time.
    pub is_dynamic: bool,
    /// What its `task:` comment says.
    pub quote: Option<String>,
    pub lines: RangeInclusive<u32>,
    /// With the comments above it.
    range: Range<usize>,
    /// Of its node.
    start: usize,
}

impl Outline {
    pub fn parse(language: Language, source: &str) -> Option<Self> {
        let source = format!("{}\n", source.replace("\r\n", "\n").trim());
        let tree = language.parse(&source)?;
        let mut tests: Vec<OutlineTest> = Vec::new();
        for node in descendants(tree.root_node()) {
            if tests.last().is_none_or(|last| last.range.end <= node.start_byte()) {
                tests.extend(OutlineTest::read(node, language, &source));
            }
        }
        Some(Self { language, source, tree, tests })
    }

    pub fn has_syntax_error(&self) -> bool {
        self.tree.root_node().has_error()
    }

    pub fn text_of(&self, test: &OutlineTest) -> &str {
        &self.source[test.range.clone()]
    }

    pub fn test_at(&self, line: u32) -> Option<&OutlineTest> {
        self.tests.iter().find(|test| test.lines.contains(&line))
    }

    /// The identifiers outside its imports.
    pub fn names(&self) -> HashSet<&str> {
        let imports: Vec<Range<usize>> = self.imports().iter().map(Node::byte_range).collect();
        let all = descendants(self.tree.root_node()).filter(|node| is_name(*node));
        let own = all.filter(|node| !imports.iter().any(|import| import.contains(&node.start_byte())));
        own.map(|node| text(node, &self.source)).collect()
    }

    pub fn import_texts(&self) -> Vec<&str> {
        self.imports().into_iter().map(|node| text(node, &self.source)).collect()
    }

    pub fn imported_words(&self) -> HashSet<String> {
        self.import_texts().into_iter().flat_map(words_in).map(str::to_owned).collect()
    }

    pub fn import_at(&self, line: u32) -> Option<&str> {
        let import = self.imports().into_iter().find(|node| lines_of(*node).range().contains(&line))?;
        Some(text(import, &self.source))
    }

    /// The functions and classes at its top, other than tests.
    pub fn declarations(&self) -> Vec<&str> {
        let top = children(self.tree.root_node()).into_iter().filter(|node| !is_import(*node, &self.source));
        let declared = top.flat_map(|node| match node.kind() {
            "lexical_declaration" | "decorated_definition" => children(node),
            _ => vec![node],
        });
        let is_plain_value =
            |node: &Node| node.child_by_field_name("value").is_some_and(|value| !value.kind().contains("function"));
        let names = declared.filter(|node| !is_plain_value(node)).map(|node| field_text(node, "name", &self.source));
        names.filter(|name| !name.is_empty() && self.tests.iter().all(|test| test.name != *name)).collect()
    }

    /// With this `package` line in the place of its own. An empty line removes it.
    #[must_use]
    pub fn with_package_line(&self, line: &str) -> Self {
        match pattern!(r"(?m)^package [\w.]+;?").find(&self.source) {
            Some(own) => self.replaced(&self.source.replacen(own.as_str(), line, 1)),
            None => self.replaced(&format!("{line}\n\n{}", self.source)),
        }
    }

    /// The modules that it imports by their path or name. `None` in a language whose tests share the code's package.
    pub fn imported_modules(&self) -> Option<Vec<&str>> {
        let source = pattern!(r#"from\s+['"]?([^\s'"]+)|^import\s+([\w.]+)\s*(?:,|as\b|$)|\(['"]([^'"]+)"#);
        let module = |import| Some(source.captures(import)?.iter().skip(1).flatten().next()?.as_str());
        let shares_package = self.language.is_jvm() || self.language == Language::Go;
        (!shares_package).then(|| self.import_texts().into_iter().filter_map(module).collect())
    }

    /// Whether a runner's title is that of `test`, or of one of its cases.
    pub fn is_title_of(&self, test: &OutlineTest, title: &str) -> bool {
        let joint = if self.language == Language::Python { "." } else { " " };
        title.replace(self.language.separator(), joint) == test.name
    }

    /// With only the tests for which `is_kept` holds.
    #[must_use]
    pub fn keeping(&self, is_kept: impl Fn(&OutlineTest) -> bool) -> Self {
        let removal = |test: &OutlineTest| {
            let (before, after) = (&self.source[..test.range.start], &self.source[test.range.end..]);
            let end = test.range.end + after.len() - after.trim_start_matches('\n').len();
            (test.range.start..if before.ends_with('\n') { end } else { test.range.end }, String::new())
        };
        let kept = self.edited(self.tests.iter().filter(|test| !is_kept(test)).map(removal).collect());
        if self.language != Language::Python {
            return kept;
        }
        // Python has no empty class.
        let emptied = pattern!(r"(?m)^class [^\n]*:[ \t]*\n+(\S|\z)");
        let mut source = kept.source.clone();
        while emptied.is_match(&source) {
            source = emptied.replace(&source, "$1").into_owned();
        }
        kept.replaced(&source)
    }

    /// Removes one import. If `complaint` is about one of several names in it, only that name is removed.
    #[must_use]
    pub fn without_import(&self, import: &str, complaint: &str) -> Self {
        let named = pattern!(r#"(?:import name|export named|export|member) ['"`](\w+)['"`]"#).captures(complaint);
        let shorter = named.and_then(|groups| {
            let name = format!(r"\b{}\b(?:\s*(?:as|:)\s*\w+)?", &groups[1]);
            let entry = regex::Regex::new(&format!(r"{name}\s*,\s*|,\s*{name}")).ok()?;
            entry.is_match(import).then(|| entry.replace(import, "").into_owned())
        });
        let node = self.imports().into_iter().find(|node| text(*node, &self.source) == import);
        let whole = node.map(|it| it.parent().filter(|it| it.kind() == "import_declaration").unwrap_or(it));
        self.edited(Vec::from_iter(whole.map(|node| (node.byte_range(), shorter.unwrap_or_default()))))
    }

    /// `edits` are in the order of the text.
    fn edited(&self, edits: Vec<(Range<usize>, String)>) -> Self {
        let mut source = self.source.clone();
        edits.into_iter().rev().for_each(|(range, text)| source.replace_range(range, &text));
        self.replaced(&source)
    }

    #[must_use]
    pub fn replaced(&self, source: &str) -> Self {
        Self::parse(self.language, source).unwrap_or_else(|| self.clone())
    }

    /// The statements that a test runs before `line`, and the assertion there. Without a line, all its assertions are
    /// returned.
    pub fn steps(&self, test: &OutlineTest, line: Option<u32>, is_of_code: impl Fn(&str) -> bool) -> (String, String) {
        let statements = self.statements(test);
        let checks = |node: &Node| lint::asserts(text(*node, &self.source));
        let position = line.and_then(|line| statements.iter().position(|node| lines_of(*node).range().contains(&line)));
        let (mut input, mut checked) = (Vec::<String>::new(), Vec::new());
        for (index, statement) in statements.iter().enumerate() {
            let is_next_check = position.is_none_or(|position| index >= position && checked.is_empty());
            if checks(statement) && is_next_check {
                checked.push(one_line_of_code(*statement, &self.source));
            }
            if position.is_some_and(|position| index > position) {
                continue;
            } else if !checks(statement) {
                input.push(one_line_of_code(*statement, &self.source));
            } else if is_next_check {
                input.extend(self.calls(*statement, &is_of_code));
            }
        }
        input.dedup();
        let steps: Vec<&str> = input.iter().map(|step| step.trim_end_matches(';')).collect();
        (steps.join("; "), checked.join(" "))
    }

    /// The outermost calls of the code in a statement.
    fn calls(&self, statement: Node, is_of_code: &impl Fn(&str) -> bool) -> Vec<String> {
        let (mut calls, mut end) = (Vec::new(), 0);
        for node in descendants(statement).filter(|node| is_link(*node)) {
            let chain = Chain::of(node, &self.source);
            let is_call = text(node, &self.source).contains('(') && chain.names.iter().any(|name| is_of_code(name));
            if node.start_byte() >= end && is_call && !chain.is_assertion() {
                calls.push(one_line_of_code(node, &self.source));
                end = node.end_byte();
            }
        }
        calls
    }

    fn node_of(&self, test: &OutlineTest) -> Option<Node<'_>> {
        self.tree.root_node().named_descendant_for_byte_range(test.start, test.range.end)
    }

    fn statements(&self, test: &OutlineTest) -> Vec<Node<'_>> {
        let inner = || self.node_of(test).into_iter().flat_map(descendants).filter(|it| it.start_byte() > test.start);
        let block = inner().find(|node| ["block", "statement_block"].contains(&node.kind()));
        let arrow = inner().find(|node| node.kind() == "arrow_function").and_then(|it| it.child_by_field_name("body"));
        let all = match (arrow, block) {
            (Some(body), block) if block.is_none_or(|it| body.start_byte() < it.start_byte()) => vec![body],
            (_, block) => block.map(statements).unwrap_or_default(),
        };
        all.into_iter()
            .filter(|node| !is_comment(*node) && !text(*node, &self.source).starts_with(['"', '\'']))
            .collect()
    }

    fn imports(&self) -> Vec<Node<'_>> {
        let all = descendants(self.tree.root_node());
        match self.language {
            Language::Go => all.filter(|node| node.kind() == "import_spec").collect(),
            _ => all.filter(|node| is_import(*node, &self.source)).collect(),
        }
    }
}

impl OutlineTest {
    fn read(node: Node, language: Language, source: &str) -> Option<Self> {
        let own = field_text(node, "name", source);
        let is_marked = || pattern!(r"@(\w+\.)*\w*Test\b").is_match(text(node, source).split(own).next().unwrap_or(""));
        let outer = |kind: &str| node.parent().filter(|parent| parent.kind() == kind).unwrap_or(node);
        let above = || std::iter::successors(node.parent(), Node::parent);
        let (whole, name, is_dynamic) = match (language, node.kind()) {
            (Language::Python, "function_definition") if own.starts_with("test") => {
                let whole = outer("decorated_definition");
                if source[whole.start_byte()..node.start_byte()].contains("fixture") {
                    return None;
                }
                let classes = above().filter(|it| it.kind() == "class_definition");
                let mut names: Vec<&str> = classes.map(|it| field_text(it, "name", source)).collect();
                names.reverse();
                (whole, [names, vec![own]].concat().join("."), false)
            }
            (Language::Go, "function_declaration") if own.starts_with("Test") && own != "TestMain" => {
                (node, own.to_owned(), false)
            }
            (Language::Java | Language::Kotlin, "method_declaration" | "function_declaration") if is_marked() => {
                (node, own.trim_matches('`').to_owned(), false)
            }
            (Language::JavaScript | Language::TypeScript, "call_expression") => {
                let own = title(node, &["it", "test"], source)?;
                let mut titles: Vec<_> = above().filter_map(|it| title(it, &["describe", "suite"], source)).collect();
                titles.reverse();
                titles.push(own);
                let name = titles.iter().map(|(title, _)| title.as_str()).collect::<Vec<_>>().join(" ");
                (outer("expression_statement"), name, titles.iter().any(|(_, is_dynamic)| *is_dynamic))
            }
            _ => return None,
        };
        let end = whole.start_byte() + text(whole, source).trim_end().len();
        let range = start_of_comments(source, whole.start_byte())..end;
        let quote = pattern!(r#"(?mi)^\s*(?:#|//|/?\*+|"{3})\s*(?:task|change):\s*(.+?)\s*(?:\*/|"{3})?$"#)
            .captures(&source[range.clone()])
            .map(|groups| groups[1].trim_matches(['"', '“', '”']).to_owned());
        Some(Self { name, is_dynamic, quote, lines: lines_of(whole).range(), range, start: whole.start_byte() })
    }
}

/// Of a call such as `it("adds", …)`, with whether it is made at run time.
fn title(call: Node, callees: &[&str], source: &str) -> Option<(String, bool)> {
    let callee = field_text(call, "function", source);
    let arguments = children(call.child_by_field_name("arguments").filter(|_| call.kind() == "call_expression")?);
    let has_body = arguments.iter().skip(1).any(|it| it.kind().contains("function"));
    let first = arguments.first().filter(|_| has_body && callees.contains(&callee.split('.').next().unwrap_or("")))?;
    let spelled = text(*first, source);
    if !first.kind().contains("string") {
        return Some((spelled.to_owned(), true));
    }
    let plain = pattern!(r#"\\(['"`])"#).replace_all(spelled.get(1..spelled.len() - 1)?, "$1").into_owned();
    let is_dynamic = callee.contains("each") || plain.contains("${") || plain.contains('\\');
    Some((plain, is_dynamic))
}

/// The start of the comment lines that stand right above `start`, or else of its own line.
fn start_of_comments(source: &str, start: usize) -> usize {
    let line_start = |at: usize| source[..at].rfind('\n').map_or(0, |end| end + 1);
    let mut first = line_start(start);
    if !source[first..start].trim().is_empty() {
        return start;
    }
    while first > 0 && pattern!(r"^\s*(#|//|/\*|\*)").is_match(&source[line_start(first - 1)..first - 1]) {
        first = line_start(first - 1);
    }
    first
}

/// A call or a path, taken apart.
#[derive(Default)]
struct Chain<'t> {
    names: Vec<&'t str>,
    arguments: Vec<Node<'t>>,
    /// What it is called on, where that is no name.
    others: Vec<Node<'t>>,
}

impl<'t> Chain<'t> {
    fn of(node: Node<'t>, source: &'t str) -> Self {
        let (mut chain, mut waiting) = (Self::default(), vec![node]);
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "argument_list" | "arguments" | "value_arguments" => chain.arguments.extend(children(node)),
                _ if is_link(node) => waiting.extend(children(node).into_iter().rev()),
                _ if is_name(node) => chain.names.push(text(node, source)),
                _ => chain.others.push(node),
            }
        }
        chain.arguments.retain(|node| !is_comment(*node));
        chain
    }

    fn is_assertion(&self) -> bool {
        let is_head = self.names.first().is_some_and(|it| ["t", "pytest", "require", "expect", "fail"].contains(it));
        is_head || self.names.iter().any(|name| pattern!(r"^(assert|should|raises$|approx$)").is_match(name))
    }
}

fn is_link(node: Node) -> bool {
    is_among(node.kind(), LINKS)
}

fn is_import(node: Node, source: &str) -> bool {
    match node.kind() {
        "import_statement" | "import_from_statement" | "import_declaration" => true,
        "import" => node.named_child_count() > 0,
        "lexical_declaration" | "variable_declaration" => {
            pattern!(r#"^[^=]*=\s*(require|await import)\(['"][^()]*\)[\w.]*;?$"#).is_match(text(node, source))
        }
        _ => false,
    }
}

/// White space within a literal may be the very thing that is tested, so only line ends are taken out.
fn one_line_of_code(node: Node, source: &str) -> String {
    text(node, source).lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    pattern!(r"[\w$]+").find_iter(text).map(|word| word.as_str())
}
