//! The least that a model must see to test one method: its code, the types that it touches, and the test class.

use std::collections::{BTreeMap, BTreeSet};

use antigen_events::unit::{Lines, Method, TypeKind, TypeOutline, Unit};
use antigen_runner::units::Description;
use antigen_syntax::{Catalog, Group, Language, Role, TestFile};

use super::topic::{Topic, helpers};

const MAX_TYPES: usize = 8;
/// Enough to show the shape of a table of cases.
const MAX_FIXTURE_LINES: usize = 25;
const MAX_SIGNATURES: usize = 10;
const MAX_DECLARATION_CHARS: usize = 160;

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub topic: &'a Topic<'a>,
    pub catalog: &'a Catalog<'a>,
    /// By qualified name.
    pub described: &'a BTreeMap<String, Description>,
}

impl Context<'_> {
    fn names(&self) -> BTreeSet<&str> {
        self.topic.methods().flat_map(|method| &method.names).map(String::as_str).collect()
    }

    /// The topic's own code, within a sketch of its class.
    pub fn code(&self) -> String {
        let (unit, names) = (self.unit, self.names());
        let owner = self.topic.method.map(|method| method.owner.as_str());
        let mut lines = antigen_syntax::surroundings(unit, &names);
        for outline in unit.types.iter().filter(|it| owner.is_none_or(|owner| it.name == owner)) {
            lines.push(outline.head.clone());
            let is_named = |declaration: &&String| {
                words(declaration.split('=').next().unwrap_or_default()).last().is_some_and(|name| names.contains(name))
            };
            lines.extend(
                outline.declarations.iter().filter(is_named).map(|it| it.chars().take(MAX_DECLARATION_CHARS).collect()),
            );
            let called = self.topic.method.map(|method| helpers(unit, method)).unwrap_or_default();
            let is_needed = |method: &&Method| {
                is_maker(method, outline)
                    || called.contains(method)
                    || names.contains(&*method.name) && !method.is_private
            };
            let others =
                unit.methods.iter().filter(|it| it.owner == outline.name && self.topic.methods().all(|own| own != *it));
            lines.extend(others.filter(is_needed).take(MAX_SIGNATURES).map(|method| method.signature.clone()));
        }
        let is_free = |it: &&Method| {
            it.owner.is_empty() && names.contains(&*it.name) && self.topic.methods().all(|own| own != *it)
        };
        lines.extend(unit.methods.iter().filter(is_free).take(MAX_SIGNATURES).map(|it| it.signature.clone()));
        let comments = antigen_syntax::doc_comments(unit);
        lines.extend(self.topic.methods().map(|method| {
            let own = comments.iter().filter(|it| it.method == Some(method)).map(|it| it.lines.first);
            unit.numbered(Lines { first: own.fold(method.lines.first, u32::min), ..method.lines })
        }));
        let is_loose = |line: &u32| self.topic.methods().all(|method| !method.lines.range().contains(line));
        let gaps = self.topic.gaps.iter().flat_map(|gaps| &gaps.lines).filter(|it| !it.covered).map(|it| it.line);
        lines.extend(gaps.filter(is_loose).map(|line| unit.numbered(Lines { first: line, last: line })));
        lines.join("\n")
    }

    pub fn types(&self) -> String {
        let (unit, names) = (self.unit, self.names());
        let dependencies = unit.dependencies.iter().flat_map(|it| words(&it.type_name));
        let mut wanted: Vec<&str> = self
            .topic
            .methods()
            .flat_map(|it| words(&it.signature))
            .chain(dependencies)
            .chain(names.iter().copied())
            .collect();
        let (mut seen, mut sketches) = (BTreeSet::new(), Vec::new());
        let mut index = 0;
        while let Some(&name) = wanted.get(index).filter(|_| sketches.len() < MAX_TYPES) {
            index += 1;
            let is_own =
                self.topic.method.is_none_or(|it| it.owner == name) && unit.types.iter().any(|it| it.name == name);
            if is_own || !name.starts_with(char::is_uppercase) || !seen.insert(name) {
                continue;
            }
            if let Some((holder, outline)) = self.catalog.find(name, unit) {
                sketches.push(self.sketch(holder, outline, &names));
                wanted.extend(self.catalog.subtypes(name).iter().filter(|_| outline.is_sealed));
            }
        }
        let is_of_a_library = |import: &&String| {
            words(import).last().is_some_and(|name| seen.contains(name) && self.catalog.find(name, unit).is_none())
                && !import.starts_with("import java.")
        };
        sketches.extend(unit.imports.iter().filter(is_of_a_library).cloned());
        sketches.join("\n")
    }

    /// How to make one, and the methods that the topic calls or that tell its state.
    fn sketch(&self, holder: &Unit, outline: &TypeOutline, names: &BTreeSet<&str>) -> String {
        let is_jvm = Language::of(&holder.file).is_none_or(Language::is_jvm);
        let (path, own) = if is_jvm { (&holder.package, &self.unit.package) } else { (&holder.file, &self.unit.file) };
        let package = if path == own { String::new() } else { format!(" // in {path}") };
        let constants = Some(outline.variants.join(", ")).filter(|_| outline.kind == TypeKind::Enum);
        let is_needed = |method: &&Method| {
            is_maker(method, outline)
                || names.contains(&*method.name)
                || method.is_trivial && method.has_body && method.parameters.is_empty()
        };
        let own = holder.methods.iter().filter(|it| it.owner == outline.name && !it.is_private && constants.is_none());
        let mut members: Vec<String> =
            constants.iter().cloned().chain(own.filter(is_needed).map(|it| it.signature.clone())).collect();
        // A script's record is made from its fields, with no constructor to show them.
        members.extend(outline.declarations.iter().filter(|_| !is_jvm && outline.kind == TypeKind::Record).cloned());
        // Only the bytecode shows what it inherits, and what an annotation processor adds.
        let described =
            self.described.get(&format!("{}.{}", holder.package, outline.name)).into_iter().flat_map(|it| &it.methods);
        let is_hidden = |signature: &&String| {
            let name = words(signature.split('(').next().unwrap_or_default()).last().unwrap_or_default();
            names.contains(name)
                && constants.is_none()
                && holder.methods.iter().all(|it| it.name != name)
                && outline.fields.iter().all(|it| it.name != name)
        };
        members.extend(described.filter(is_hidden).cloned());
        members.truncate(MAX_SIGNATURES);
        let body = if members.is_empty() { String::new() } else { format!(" {{ {} }}", members.join("; ")) };
        format!("{}{body}{package}", outline.head.trim_start_matches("public "))
    }

    /// Its frame, its fixtures, and the names of its tests of this topic.
    pub fn test_class(&self, class: &TestFile) -> String {
        let mut lines = vec![class.head.text.trim().rsplit("*/").next().unwrap_or_default().trim().to_owned()];
        if class.tests().any(|test| test.code.asserts.is_some()) {
            lines.extend(class.imports.iter().cloned());
        }
        let mut open: &[Group] = &[];
        for member in &class.members {
            let shared = open.iter().zip(&member.within).take_while(|(one, other)| one.title == other.title).count();
            lines.extend(member.within[shared..].iter().map(|group| group.head.text.clone()));
            open = &member.within;
            let head = member.code.text.split('{').next().unwrap_or_default();
            let first_line = || head.split(":\n").next().unwrap_or_default().trim_end().to_owned();
            match member.role {
                Role::Field | Role::Lifecycle => {
                    lines.extend(member.code.text.lines().take(MAX_FIXTURE_LINES).map(str::to_owned))
                }
                Role::Helper => lines.push(first_line()),
                Role::Test if self.topic.method.is_some_and(|it| member.code.names.contains(&it.name)) => {
                    let mark = if self.unit.language == "python" { "#" } else { "//" };
                    lines.push(format!("    {mark} test: {}", member.name))
                }
                Role::Test => {}
            }
        }
        lines.join("\n")
    }
}

fn is_maker(method: &Method, outline: &TypeOutline) -> bool {
    let is_factory = method.signature.starts_with("static ")
        && words(&method.signature).nth(1).is_some_and(|it| it == outline.name || it.ends_with("Builder"));
    !method.is_private && (method.is_constructor && method.signature.contains('(') || is_factory)
}

fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
