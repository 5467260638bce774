//! A file of an API suite as a list of members, which can be taken out and put in without touching the others.
//!
//! In Java it is one top-level type. In a script, a group of tests is one member.

mod import;
mod names;

use std::collections::BTreeSet;

use antigen_base::paths::stem_of;
use antigen_events::TestName;
use tree_sitter::Node;

use crate::class::{TYPES, with_comments};
use crate::tree::{children, closing_brace, descendants, field_text, parse, text};
use crate::{Code, Language, Member, Role, disabled, script};
pub use import::Import;

/// It starts the reason of each test that is disabled here.
const SUSPECTED: &str = "Suspected bug: ";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SuiteFile {
    pub language: Language,
    /// The type's, or that of a script's file without folder and extension.
    pub name: String,
    pub imports: Vec<Import>,
    /// In Java up to the opening brace, or for a type that is no class up to the closing one. In a script, what stands
    /// before the imports.
    pub head: Code,
    pub members: Vec<Member>,
}

/// What a line of a rendered file belongs to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FilePart<'a> {
    /// Those of one statement.
    Imports(Vec<&'a Import>),
    Member(&'a Member),
    Frame,
}

impl SuiteFile {
    /// Nothing for a file that is no source code.
    pub fn read(file: &str, source: &str) -> Vec<Self> {
        let Some(language) = Language::of(file) else { return Vec::new() };
        let stem = stem_of(file);
        let named = |it: Self| if language.is_jvm() { it } else { it.renamed(stem) };
        Self::parse(language, source).into_iter().map(named).collect()
    }

    /// A script, or every top-level type with all the file's imports. An error within a member is left for the compiler.
    pub fn parse(language: Language, source: &str) -> Vec<Self> {
        let source = &source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if !language.is_jvm() {
            return Self::read_script(language, source).into_iter().collect();
        }
        let Some(tree) = parse(source) else { return Vec::new() };
        let top = children(tree.root_node());
        let import = |node: &Node| Import::java(text(*node, source)["import".len()..].trim_end_matches(';').trim());
        let imports: Vec<_> = top.iter().filter(|node| node.kind() == "import_declaration").map(import).collect();
        let types = with_comments(&top).into_iter().filter(|(node, _)| TYPES.contains(&node.kind()));
        types.filter_map(|(node, group)| Self::read_type(node, &group, imports.clone(), source)).collect()
    }

    fn read_type(node: Node<'_>, group: &[Node<'_>], imports: Vec<Import>, source: &str) -> Option<Self> {
        let (name, body) = (field_text(node, "name", source).to_owned(), node.child_by_field_name("body")?);
        let closing = closing_brace(body)?;
        let is_class = node.kind() == "class_declaration";
        let mut head = Code::of(group, if is_class { body.start_byte() + 1 } else { closing }, source);
        head.text = head.text.trim_start().to_owned();
        let inside = if is_class { with_comments(&children(body)) } else { Vec::new() };
        let members = inside.iter().map(|(node, group)| Member::read(*node, group, source)).collect();
        (!name.is_empty()).then_some(Self { language: Language::Java, name, imports, head, members })
    }

    fn read_script(language: Language, source: &str) -> Option<Self> {
        let script::Reading { mut head, imports, mut members, .. } = script::read_to_depth(language, source, 0)?;
        head.text = head.text.trim().to_owned();
        for member in members.iter_mut().filter(|it| matches!(it.role, Role::Helper | Role::Field)) {
            member.signature = names::signature(language, member);
        }
        let imports = imports.iter().map(|statement| Import::of(language, statement)).collect();
        Some(Self { language, name: String::new(), imports, head, members })
    }

    /// The first line of each part of a script that is too broken to be a member.
    pub fn unreadable_lines(language: Language, source: &str) -> Vec<String> {
        let Some(tree) = language.parse(source).filter(|_| !language.is_jvm()) else { return Vec::new() };
        let broken = children(tree.root_node()).into_iter().filter(Node::is_error);
        broken.filter_map(|node| Some(text(node, source).lines().next()?.to_owned())).collect()
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.key == key)
    }

    pub fn tests(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Test)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.head.names.contains(name) || self.members.iter().any(|member| member.code.names.contains(name))
    }

    /// Whether it is built on the helpers of Antigen 0.1.0.
    pub fn has_older_helpers(&self) -> bool {
        ["ApiFixtures", "ApiClient"].iter().any(|base| self.head.names.contains(*base) && self.name != *base)
    }

    /// The names that it uses and does not declare.
    pub fn free_names(&self) -> BTreeSet<String> {
        let of_members = self.members.iter().flat_map(|member| member.free_names(self.language));
        let is_own = |name: &String| {
            *name == self.name || self.members.iter().any(|it| it.role != Role::Test && it.name == *name)
        };
        self.head.names.iter().cloned().chain(of_members).filter(|name| !is_own(name)).collect()
    }

    /// Adds it unless another import may bring its name.
    pub fn import(&mut self, import: Import) {
        if !self.imports.iter().any(|own| own.may_bring(&import)) {
            self.imports.push(import);
        }
    }

    #[must_use]
    pub fn without_unused_imports(self) -> Self {
        let free = self.free_names();
        let is_used = |name: &str| name == "*" || free.contains(name) || self.language.is_jvm() && self.mentions(name);
        Self { imports: self.imports.iter().filter(|it| is_used(it.simple_name())).cloned().collect(), ..self }
    }

    #[must_use]
    pub fn renamed(&self, name: &str) -> Self {
        if !self.language.is_jvm() {
            return Self { name: name.to_owned(), ..self.clone() };
        }
        let source = self.render("");
        let mut renamed = source.clone();
        if let Some(tree) = parse(&source) {
            let uses: Vec<_> =
                descendants(tree.root_node()).filter(|node| source[node.byte_range()] == self.name).collect();
            let uses = uses.iter().rev().filter(|node| node.kind().ends_with("identifier"));
            uses.for_each(|node| renamed.replace_range(node.byte_range(), name));
        }
        Self::parse(self.language, &renamed).pop().unwrap_or_else(|| self.clone())
    }

    /// Disables a test for a suspected bug. Returns whether it could.
    pub fn disable(&mut self, key: &str, bug: &str) -> bool {
        let Some(test) = self.members.iter_mut().find(|member| member.key == key) else { return false };
        let Some((disabled, import)) = disabled::disable_with(SUSPECTED, self.language, test, &test.name, bug) else {
            return false;
        };
        *test = disabled;
        test.code.switch = (!self.language.is_jvm()).then(|| "skip".to_owned());
        import.into_iter().for_each(|statement| self.import(Import::of(self.language, &statement)));
        true
    }

    /// The bug for which [`Self::disable`] has disabled this test.
    pub fn suspected_bug(test: &Member) -> Option<String> {
        disabled::reason_after(SUSPECTED, test).filter(|_| test.is_disabled())
    }

    /// The source with the tests enabled that [`Self::disable`] has disabled, and the key and the bug of each.
    pub fn enabled_again(file: &str, source: &str) -> (String, Vec<(String, String)>) {
        let (mut source, mut bugs) = (source.replace("\r\n", "\n"), Vec::new());
        for test in Self::read(file, &source).iter().flat_map(Self::tests) {
            if let Some(bug) = Self::suspected_bug(test) {
                let code = &test.code.text;
                source = source.replacen(code.trim_start(), disabled::enabled(code).trim_start(), 1);
                bugs.push((test.key.clone(), bug));
            }
        }
        (source, bugs)
    }

    /// `preamble` is whole lines, such as the package's.
    pub fn render(&self, preamble: &str) -> String {
        self.pieces(preamble).into_iter().map(|(text, _)| text).collect()
    }

    /// Lines are those of [`Self::render`], counted from 1.
    pub fn part_at(&self, line: usize, preamble: &str) -> FilePart<'_> {
        let mut last = 0;
        let mut holds_it = |text: &str| {
            last += text.matches('\n').count();
            line <= last
        };
        self.pieces(preamble).into_iter().find(|(text, _)| holds_it(text)).map_or(FilePart::Frame, |(_, part)| part)
    }

    fn pieces(&self, preamble: &str) -> Vec<(String, FilePart<'_>)> {
        let (is_class, mut pieces) = (self.language.is_jvm(), Vec::new());
        let mut add = |blank_lines: usize, text: &str, part| {
            let gap = "\n".repeat(if pieces.is_empty() { 0 } else { blank_lines });
            pieces.push((format!("{gap}{text}\n"), part));
        };
        if !preamble.is_empty() {
            add(0, preamble.trim_end(), FilePart::Frame);
        }
        if !is_class && !self.head.text.is_empty() {
            add(1, &self.head.text, FilePart::Frame);
        }
        for (index, (statement, held)) in import::statements(self.language, &self.imports).into_iter().enumerate() {
            add(usize::from(index == 0), &statement, FilePart::Imports(held));
        }
        if is_class {
            add(1, &self.head.text, FilePart::Frame);
        }
        let is_definition = |it: &Member| it.code.names.contains(&it.name) && it.role != Role::Field;
        for (index, member) in self.members.iter().enumerate() {
            let before = self.members[..index].last();
            let blank_lines = match before {
                _ if self.language == Language::Python && before.into_iter().chain([member]).any(is_definition) => 2,
                None => usize::from(!is_class),
                Some(before) => usize::from(before.role != Role::Field || member.role != Role::Field),
            };
            add(blank_lines, &member.code.text, FilePart::Member(member));
        }
        if is_class {
            add(0, "}", FilePart::Frame);
        }
        pieces
    }
}

/// Whether `run` belongs to the test `declared`. A parameterized test has many runs, and so has a group.
pub fn is_run_of(language: Language, declared: &TestName, run: &TestName) -> bool {
    let Some(nested) = run.class.strip_prefix(&declared.class) else { return false };
    if language.is_node() {
        let fits = || script::pattern(&declared.method).is_some_and(|title| title.is_match(&run.method));
        return nested.is_empty() && (run.method == declared.method || fits());
    }
    let name = nested.strip_prefix('$').or(nested.is_empty().then_some(&run.method));
    name.and_then(|name| name.split(['$', '[', '(', ':']).next()) == Some(&declared.method)
}
