//! The members of a class, or of a test script.

use tree_sitter::Node;

use crate::Code;
use crate::tree::{children, descendants, field_text, is_comment};

const TEST_ANNOTATIONS: [&str; 7] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Property", "ArchTest"];
pub(crate) const TYPES: [&str; 5] = [
    "class_declaration",
    "interface_declaration",
    "enum_declaration",
    "record_declaration",
    "annotation_type_declaration",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    /// Tells it from its overloads.
    pub key: String,
    pub role: Role,
    pub code: Code,
    /// How it is called, if other files can call it.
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
    /// The framework runs it without a call by name: set-up, clean-up, a constructor.
    Lifecycle,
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

    pub fn is_disabled(&self) -> bool {
        self.code.names.contains("Disabled") || self.code.switch.is_some()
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

/// A class of tests, or a `describe`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub title: String,
    /// All before its first member.
    pub head: Code,
    /// What closes it.
    pub(crate) tail: String,
    /// That of its members.
    pub(crate) indent: String,
}
