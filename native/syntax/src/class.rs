//! One top-level Java type as a list of members, which can be taken out and put in without touching the others.

use tree_sitter::Node;

use crate::tree::{children, descendants, field_text, is_comment, parse};
use crate::{Code, Group};

const TEST_ANNOTATIONS: [&str; 7] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Property", "ArchTest"];
const TYPES: [&str; 5] = [
    "class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "annotation_type_declaration",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    pub imports: Vec<Import>,
    /// Up to the opening brace. For a type that is no class, up to the closing one.
    pub head: Code,
    pub members: Vec<Member>,
}

/// What follows the keyword: `static a.B.c`. Static ones sort first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    is_plain: bool,
    path: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    /// Tells it from its overloads.
    pub key: String,
    pub role: Role,
    pub code: Code,
    /// How it is called, if it is a method that other classes can call.
    pub signature: Option<String>,
    /// The groups around it in a script, the outermost first.
    pub within: Vec<Group>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Also a nested class that holds tests.
    Test,
    /// It runs only when something calls it by name.
    Helper,
    Field,
    /// It runs unasked: set-up, clean-up, a constructor.
    Lifecycle,
}

/// What a line of a rendered class belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClassPart<'a> {
    Import(&'a Import),
    Member(&'a Member),
    Frame,
}

impl Import {
    pub fn of(words: &str) -> Self {
        let path = words.strip_prefix("static").filter(|rest| rest.starts_with(char::is_whitespace));
        Self { is_plain: path.is_none(), path: path.unwrap_or(words).split_whitespace().collect() }
    }

    /// `*` for a whole package or class.
    pub fn simple_name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    /// Whether it may already give the name that `other` would. What a class's `*` holds is not known.
    pub fn may_bring(&self, other: &Self) -> bool {
        match self.path.strip_suffix('*') {
            Some(package) if self.is_plain => other.path.strip_suffix(other.simple_name()) == Some(package),
            Some(_) => !other.is_plain,
            None => self.simple_name() == other.simple_name(),
        }
    }

    pub fn line(&self) -> String {
        format!("import {}{};", if self.is_plain { "" } else { "static " }, self.path)
    }
}

impl Class {
    /// Every top-level type, each with all the file's imports. An error within a member is left for the compiler.
    pub fn parse(source: &str) -> Vec<Self> {
        let source = &source.replace("\r\n", "\n");
        let Some(tree) = parse(source) else { return Vec::new() };
        let top = children(tree.root_node());
        let import = |node: &Node| Import::of(source[node.byte_range()]["import".len()..].trim_end_matches(';').trim());
        let imports: Vec<_> = top.iter().filter(|node| node.kind() == "import_declaration").map(import).collect();
        let types = with_comments(&top).into_iter().filter(|(node, _)| TYPES.contains(&node.kind()));
        types.filter_map(|(node, group)| Self::read(node, &group, imports.clone(), source)).collect()
    }

    fn read(node: Node<'_>, group: &[Node<'_>], imports: Vec<Import>, source: &str) -> Option<Self> {
        let (name, body) = (field_text(node, "name", source).to_owned(), node.child_by_field_name("body")?);
        let closing = body.child(body.child_count().checked_sub(1)?).filter(|last| !last.is_missing())?;
        let is_class = node.kind() == "class_declaration";
        let mut head = Code::of(group, if is_class { body.start_byte() + 1 } else { closing.start_byte() }, source);
        head.text = head.text.trim_start().to_owned();
        let inside = if is_class { with_comments(&children(body)) } else { Vec::new() };
        let members = inside.iter().map(|(node, group)| Member::read(*node, group, source)).collect();
        (!name.is_empty()).then_some(Self { name, imports, head, members })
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

    #[must_use]
    pub fn renamed(&self, name: &str) -> Self {
        let source = self.render("");
        let mut renamed = source.clone();
        if let Some(tree) = parse(&source) {
            let uses: Vec<_> =
                descendants(tree.root_node()).filter(|node| source[node.byte_range()] == self.name).collect();
            let uses = uses.iter().rev().filter(|node| node.kind().ends_with("identifier"));
            uses.for_each(|node| renamed.replace_range(node.byte_range(), name));
        }
        Self::parse(&renamed).pop().unwrap_or_else(|| self.clone())
    }

    /// `preamble` is whole lines, such as the package's.
    pub fn render(&self, preamble: &str) -> String {
        self.pieces(preamble).into_iter().map(|(text, _)| text).collect()
    }

    /// Lines are those of [`Self::render`], counted from 1.
    pub fn part_at(&self, line: usize, preamble: &str) -> ClassPart<'_> {
        let mut last = 0;
        let mut holds_it = |text: &str| {
            last += text.matches('\n').count();
            line <= last
        };
        self.pieces(preamble)
            .into_iter()
            .find(|(text, _)| holds_it(text))
            .map_or(ClassPart::Frame, |(_, location)| location)
    }

    fn pieces(&self, preamble: &str) -> Vec<(String, ClassPart<'_>)> {
        let mut pieces = vec![(preamble.to_owned(), ClassPart::Frame)];
        let mut imports: Vec<&Import> = self.imports.iter().collect();
        imports.sort();
        imports.dedup();
        for group in imports.chunk_by(|one, next| one.is_plain == next.is_plain) {
            pieces.push(("\n".to_owned(), ClassPart::Frame));
            pieces.extend(group.iter().map(|import| (import.line() + "\n", ClassPart::Import(import))));
        }
        pieces.push((format!("\n{}\n", self.head.text), ClassPart::Frame));
        for (index, member) in self.members.iter().enumerate() {
            let is_close = index == 0 || member.role == Role::Field && self.members[index - 1].role == Role::Field;
            pieces.push((
                format!("{}{}\n", if is_close { "" } else { "\n" }, member.code.text),
                ClassPart::Member(member),
            ));
        }
        pieces.push(("}\n".to_owned(), ClassPart::Frame));
        pieces
    }
}

impl Role {
    /// `annotations` are the simple names of all within a member.
    pub(crate) fn by_annotations(annotations: &[&str]) -> Option<Self> {
        let runs_unasked =
            |name: &&str| ["Before", "After", "Register", "Override"].iter().any(|it| name.starts_with(it));
        let is_test = annotations.iter().any(|name| TEST_ANNOTATIONS.contains(name));
        is_test.then_some(Self::Test).or(annotations.iter().any(runs_unasked).then_some(Self::Lifecycle))
    }
}

impl Member {
    /// Whether it stands in the last of these groups, at any depth.
    pub fn is_within(&self, groups: &[Group]) -> bool {
        self.within.iter().map(|it| &it.title).take(groups.len()).eq(groups.iter().map(|it| &it.title))
    }

    pub(crate) fn read(node: Node<'_>, group: &[Node<'_>], source: &str) -> Self {
        let code = Code::of(group, group.last().unwrap_or(&node).end_byte(), source);
        let is_annotation = |node: &Node| matches!(node.kind(), "marker_annotation" | "annotation");
        let simple_name = |node| field_text(node, "name", source).rsplit('.').next().unwrap_or_default();
        let annotations: Vec<&str> = descendants(node).filter(is_annotation).map(simple_name).collect();
        let role = match (Role::by_annotations(&annotations), node.kind()) {
            (Some(Role::Test), _) => Role::Test,
            (_, kind) if TYPES.contains(&kind) => Role::Helper,
            (Some(role), _) => role,
            (_, "method_declaration") => Role::Helper,
            (_, "field_declaration") => Role::Field,
            _ => Role::Lifecycle,
        };
        let named = node.child_by_field_name("declarator").unwrap_or(node);
        let name = Some(field_text(named, "name", source)).filter(|name| !name.is_empty()).unwrap_or(node.kind());
        let parameters = node.child_by_field_name("parameters").filter(|_| role != Role::Test);
        let types = |list| children(list).into_iter().map(|it| field_text(it, "type", source)).collect::<Vec<_>>();
        let key = parameters.map_or(name.to_owned(), |list| format!("{name}({})", types(list).join(",")));
        Self {
            name: name.to_owned(),
            key,
            role,
            code,
            signature: signature(node, source).filter(|_| role == Role::Helper || annotations == ["Override"]),
            within: Vec::new(),
        }
    }
}

fn signature(method: Node<'_>, source: &str) -> Option<String> {
    let parameters = method.child_by_field_name("parameters").filter(|_| method.kind() == "method_declaration")?;
    let words = source[method.start_byte()..parameters.end_byte()].split_whitespace();
    let words: Vec<&str> = words.filter(|word| !word.starts_with('@') && *word != "public").collect();
    (!words.contains(&"private")).then(|| words.join(" "))
}

/// Each node with the comments that belong to it: those before it, and one on the line where it ends.
pub(crate) fn with_comments<'t>(nodes: &[Node<'t>]) -> Vec<(Node<'t>, Vec<Node<'t>>)> {
    let (mut groups, mut waiting): (Vec<(Node, Vec<Node>)>, _) = (Vec::new(), Vec::new());
    for &node in nodes {
        match groups.last_mut() {
            Some((last, group)) if is_comment(node) && last.end_position().row == node.start_position().row => {
                group.push(node);
            }
            _ => {
                waiting.push(node);
                if !is_comment(node) {
                    groups.push((node, std::mem::take(&mut waiting)));
                }
            }
        }
    }
    groups
}
