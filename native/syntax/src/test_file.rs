//! A test class or a test script. New members can be added without changing any byte that it already has.

use tree_sitter::Node;

use crate::class::with_comments;
use crate::code::{Joined, indent_of, next_line};
use crate::script::{self, Script};
use crate::tree::{child, children, closing_brace, descendants, field_text, header, text};
use crate::{Code, Language, Member, Role};

const USUAL_INDENT: &str = "    ";

#[derive(Debug, Clone, Default)]
pub struct TestFile {
    pub package: String,
    /// The class's.
    pub name: String,
    /// Each is a whole statement.
    pub imports: Vec<String>,
    /// From its annotations to the brace after which its members begin.
    pub head: Code,
    pub members: Vec<Member>,
    /// The style of a Kotest spec, such as `FunSpec`. Its members are statements.
    pub spec: Option<String>,
    /// False if it has a syntax error.
    pub is_well_formed: bool,
    pub source: String,
    /// One level of indentation, as its first member has it.
    pub indent: String,
    /// Where the line after each import starts, or else after the package.
    import_ends: Vec<usize>,
    fields_end: usize,
    /// The offset of the closing brace.
    members_end: usize,
    end: usize,
    /// Set where the members are a file's, and not a class's.
    script: Option<Script>,
}

impl TestFile {
    /// Reads the class called `name`, or else the first that has tests, or else the first. A script is given the name.
    pub fn parse(language: Language, source: &str, name: &str) -> Option<Self> {
        if !language.is_jvm() {
            let script::Reading { script, head, imports, members, is_well_formed } = script::read(language, source)?;
            let (name, source, script) = (name.to_owned(), source.to_owned(), Some(script));
            return Some(Self { name, imports, head, members, is_well_formed, source, script, ..Self::default() });
        }
        let tree = language.parse(source)?;
        let root = tree.root_node();
        let classes = with_comments(&children(root)).into_iter().filter(|(node, _)| node.kind() == "class_declaration");
        let mut files: Vec<Self> =
            classes.filter_map(|(class, group)| Self::read(root, class, &group, language, source)).collect();
        let index = files
            .iter()
            .position(|it| it.name == name)
            .or_else(|| files.iter().position(|it| it.tests().next().is_some()));
        (!files.is_empty()).then(|| files.swap_remove(index.unwrap_or(0)))
    }

    fn read(root: Node, class: Node, group: &[Node], language: Language, source: &str) -> Option<Self> {
        let supertypes = child(class, "delegation_specifiers");
        let supertype = supertypes.and_then(|it| text(it, source).split('(').next());
        let spec = supertype.filter(|name| name.ends_with("Spec")).map(str::to_owned);
        let own_body = class.child_by_field_name("body").or_else(|| child(class, "class_body"));
        let body = match &spec {
            Some(_) => descendants(supertypes?)
                .find(|node| node.kind() == "lambda_literal")
                .or_else(|| child(child(own_body?, "anonymous_initializer")?, "block"))?,
            None => own_body?,
        };
        let closing = closing_brace(body)?;
        let groups = with_comments(&children(body));
        let read = |(node, group): &(Node, Vec<Node>)| match language {
            Language::Kotlin => kotlin_member(*node, group, spec.is_some(), source),
            _ => Member::read(*node, group, source),
        };
        let members: Vec<Member> = groups.iter().map(read).collect();
        let leading_fields = groups.iter().zip(&members).take_while(|(_, member)| member.role == Role::Field);
        let last_field = leading_fields.last().and_then(|((_, group), _)| group.last().copied());
        let top = children(root);
        let ends = |start: &str| {
            top.iter()
                .filter(|it| it.kind().starts_with(start))
                .map(|it| next_line(source, it.end_byte()))
                .collect::<Vec<_>>()
        };
        let indent = members.first().map(|member| indent_of(&member.code.text)).filter(|it| !it.is_empty());
        let (package, imports) = header(root, source);
        let fields_end = last_field.map_or(body.start_byte() + 1, |field| field.end_byte());
        Some(Self {
            package,
            name: field_text(class, "name", source).to_owned(),
            indent: indent.unwrap_or(USUAL_INDENT).to_owned(),
            import_ends: ends(if imports.is_empty() { "package" } else { "import" }),
            imports,
            head: Code::of(group, body.start_byte() + 1, source),
            members,
            spec,
            is_well_formed: !root.has_error(),
            source: source.to_owned(),
            fields_end,
            members_end: closing,
            end: class.end_byte(),
            script: None,
        })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Test)
    }

    /// The test that a framework reports under this title, which may be one of many that it makes.
    pub fn test_titled(&self, title: &str) -> Option<&Member> {
        let by_template = || self.members.get(self.script.as_ref()?.template_of(title)?);
        self.tests().find(|test| test.name == title).or_else(by_template)
    }

    /// Its class with no member and no import, under another name.
    pub fn emptied(&self, language: Language, package: &str, name: &str) -> Option<Self> {
        if self.script.is_some() {
            let head = self.head.text.trim();
            return Self::parse(language, &if head.is_empty() { String::new() } else { format!("{head}\n") }, name);
        }
        let package =
            if package.is_empty() { String::new() } else { format!("package {package}{}\n\n", language.terminator()) };
        let head = self.head.text.trim_start().replacen(&format!("class {}", self.name), &format!("class {name}"), 1);
        let tail =
            self.source[self.source[..self.members_end].trim_end_matches([' ', '\t']).len()..self.end].to_owned();
        let empty = Self::parse(language, &format!("{package}{head}\n{tail}\n"), name)?;
        Some(Self { indent: self.indent.clone(), ..empty })
    }

    /// Fields go after its first fields, and all else before its closing brace.
    pub fn joined(&self, imports: &[&str], members: &[&Member]) -> Joined {
        if let Some(script) = &self.script {
            return script.joined(&self.source, imports, members);
        }
        let line_end = if self.source.contains("\r\n") { "\r\n" } else { "\n" };
        let end = self.source[..self.members_end].trim_end().len();
        let fields_end = self.fields_end.min(end);
        let mut source = self.with_imports(imports, line_end);
        source += &self.source[self.import_ends.last().copied().unwrap_or(0)..fields_end];

        let (mut lines, mut is_first) = (vec![0..=0; members.len()], self.members.is_empty());
        for are_fields in [true, false] {
            for (index, member) in members.iter().enumerate().filter(|(_, it)| (it.role == Role::Field) == are_fields) {
                source += &line_end.repeat(if are_fields || is_first { 1 } else { 2 });
                let start = source.matches('\n').count() as u32 + 1;
                source += &reindented(&member.code.text, &self.indent).replace('\n', line_end);
                (lines[index], is_first) = (start..=source.matches('\n').count() as u32 + 1, false);
            }
            if are_fields {
                source += &self.source[fields_end..end];
            }
        }
        if !members.is_empty() && !self.source[end..self.members_end].contains('\n') {
            source += line_end;
        }
        Joined { source: source + &self.source[end..], lines, imports: Vec::new() }
    }

    /// The file up to its last import. A new one goes after the last of its kind that sorts before it.
    fn with_imports(&self, imports: &[&str], line_end: &str) -> String {
        let is_static = |import: &str| import.starts_with("import static ");
        let mut new: Vec<&str> =
            imports.iter().copied().filter(|it| !self.imports.iter().any(|own| own == it)).collect();
        new.sort_by_key(|import| (!is_static(import), import.trim_end_matches(';')));
        new.dedup();
        let last = self.import_ends.last().copied().unwrap_or(0);
        if self.imports.is_empty() {
            let groups = new.chunk_by(|one, next| is_static(one) == is_static(next));
            let groups: String = groups.map(|group| format!("{line_end}{}{line_end}", group.join(line_end))).collect();
            return match last {
                0 if !new.is_empty() => format!("{}{line_end}", groups.trim_start()),
                _ => format!("{}{groups}", &self.source[..last]),
            };
        }
        let offset = |import: &str| {
            let kin = self.imports.iter().zip(&self.import_ends).filter(|(own, _)| is_static(own) == is_static(import));
            let line_start = |(_, end): (_, &usize)| self.source[..end - 1].rfind('\n').map_or(0, |at| at + 1);
            let after = kin.clone().filter(|(own, _)| own.as_str() < import).map(|(_, end)| *end).next_back();
            after.or_else(|| kin.map(line_start).next()).unwrap_or(last)
        };
        let mut located: Vec<(usize, &str)> = new.into_iter().map(|import| (offset(import), import)).collect();
        located.sort_by_key(|(offset, _)| *offset);
        let mut top = self.source[..last].to_owned();
        located.into_iter().rev().for_each(|(offset, import)| top.insert_str(offset, &format!("{import}{line_end}")));
        top
    }
}

fn kotlin_member(node: Node, group: &[Node], is_in_spec: bool, source: &str) -> Member {
    let code = Code::of(group, group.last().unwrap_or(&node).end_byte(), source);
    let declared =
        node.child_by_field_name("name").or_else(|| child(child(node, "variable_declaration")?, "identifier"));
    let annotations = descendants(node).filter(|it| it.kind() == "annotation").map(|it| text(it, source));
    let annotations = annotations.filter_map(|it| it.split('(').next()?.rsplit(['@', '.']).next());
    let title =
        descendants(node).take_while(|it| it.kind() != "annotated_lambda").find(|it| it.kind() == "string_literal");
    let title = title.filter(|_| is_in_spec && declared.is_none() && text(node, source).ends_with('}'));
    let role = Role::by_annotations(&annotations.collect::<Vec<_>>()).unwrap_or(match node.kind() {
        _ if title.is_some() => Role::Test,
        "property_declaration" => Role::Field,
        _ if declared.is_some() => Role::Helper,
        _ => Role::Lifecycle,
    });
    let name = declared.or(title).map_or(node.kind(), |name| text(name, source).trim_matches(['`', '"'])).to_owned();
    Member {
        key: if declared.or(title).is_some() { name.clone() } else { code.text.trim().to_owned() },
        name,
        role,
        code,
        signature: None,
        within: Vec::new(),
    }
}

/// A member's first line shows how deep one level of its own is.
fn reindented(code: &str, indent: &str) -> String {
    let own = indent_of(code);
    let line = |line: &str| match line.trim_end() {
        "" => String::new(),
        line if own.is_empty() => format!("{indent}{line}"),
        line => {
            let rest = line.trim_start_matches(own);
            format!("{}{rest}", indent.repeat((line.len() - rest.len()) / own.len()))
        }
    };
    // White space within a text block is part of its value.
    if code.contains("\"\"\"") {
        code.replace("\r\n", "\n")
    } else {
        code.lines().map(line).collect::<Vec<_>>().join("\n")
    }
}
