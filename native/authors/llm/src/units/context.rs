//! What a model is shown of a unit: its code, the types that it touches, and the test class.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::text::identifiers;
use antigen_events::unit::{Lines, Method, TypeKind, TypeOutline, Unit};
use antigen_runner::units::Description;
use antigen_syntax::{Catalog, DocComment, Group, Language, Role, TestFile, calls, doc_comments};

use super::topic::{Topic, helpers};

const MAX_TYPES: usize = 12;
/// Enough to show the shape of a table of cases.
const MAX_FIXTURE_LINES: usize = 25;
const MAX_SIGNATURES: usize = 10;
/// A longer test class is shown as its frame, the names of its tests, and a few of them.
const MAX_WHOLE_TEST_BYTES: usize = 6000;
const MAX_NAMED_TESTS: usize = 40;
const EXAMPLES: usize = 2;

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub topic: &'a Topic<'a>,
    pub catalog: &'a Catalog<'a>,
    /// By qualified name.
    pub described: &'a BTreeMap<String, Description>,
}

impl Context<'_> {
    fn names(&self) -> BTreeSet<&str> {
        self.topic.methods.iter().flat_map(|method| &method.names).map(String::as_str).collect()
    }

    /// The whole source, or else only the methods that are open and those that they need, and the heads of the others.
    pub fn code(&self, is_whole: bool) -> String {
        let (unit, open) = (self.unit, BTreeSet::from_iter(self.topic.open_lines()));
        let is_shown = |method: &Method| {
            let calls_open = || helpers(unit, method).iter().any(|it| self.topic.methods.contains(it));
            let is_helper = || self.topic.methods.iter().any(|it| helpers(unit, it).contains(&method));
            is_whole || self.topic.methods.contains(&method) || is_helper() || !method.is_private && calls_open()
        };
        let folded: Vec<&Method> = unit.methods.iter().filter(|it| !is_shown(it)).collect();
        let is_licence =
            |it: &DocComment| it.method.is_none() && it.lines.first == 1 && it.text.to_lowercase().contains("licen");
        let is_cut =
            |it: &DocComment| is_licence(it) || !is_whole && it.method.is_none_or(|method| folded.contains(&method));
        let cut: Vec<Lines> = doc_comments(unit).iter().filter(|it| is_cut(it)).map(|it| it.lines).collect();
        let line = |(text, number): (&str, u32)| match folded.iter().find(|it| it.lines.range().contains(&number)) {
            Some(method) => {
                (number == method.lines.last && !method.is_private).then(|| format!("{} …", method.signature))
            }
            None if open.contains(&number) => Some(format!("{number} {text}")),
            None if text.trim().is_empty() || cut.iter().any(|it| it.range().contains(&number)) => None,
            None => Some(text.to_owned()),
        };
        // Only Python's indentation means something.
        let trimmed = unit.source.lines().map(|text| if unit.language == "python" { text } else { text.trim() });
        trimmed.zip(1..).filter_map(line).collect::<Vec<_>>().join("\n")
    }

    pub fn types(&self) -> String {
        let (unit, names) = (self.unit, self.names());
        let dependencies = unit.dependencies.iter().flat_map(|it| identifiers(&it.type_name));
        let mut wanted: Vec<&str> = self
            .topic
            .methods
            .iter()
            .flat_map(|it| identifiers(&it.signature))
            .chain(dependencies)
            .chain(names.iter().copied())
            .collect();
        let (mut seen, mut sketches) = (BTreeSet::new(), Vec::new());
        let mut index = 0;
        while let Some(&name) = wanted.get(index).filter(|_| sketches.len() < MAX_TYPES) {
            index += 1;
            let is_own = unit.types.iter().any(|it| it.name == name);
            if is_own || !name.starts_with(char::is_uppercase) || !seen.insert(name) {
                continue;
            }
            if let Some((holder, outline)) = self.catalog.find(name, unit) {
                sketches.push(self.sketch(holder, outline, &names));
                wanted.extend(self.catalog.subtypes(name).iter().filter(|_| outline.is_sealed));
            }
        }
        let is_of_a_library = |import: &&String| {
            identifiers(import)
                .last()
                .is_some_and(|name| seen.contains(name) && self.catalog.find(name, unit).is_none())
                && !import.starts_with("import java.")
        };
        sketches.extend(unit.imports.iter().filter(is_of_a_library).cloned());
        sketches.join("\n")
    }

    /// A short description of a type: how to make one, and the methods that the topic calls or that show its state.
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
            let name = identifiers(signature.split('(').next().unwrap_or_default()).last().unwrap_or_default();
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

    /// A short test class is shown whole. Of a long one, only the frame, the fixtures and the tests of the open methods
    /// are.
    pub fn test_class(&self, class: &TestFile, is_whole: bool) -> String {
        if is_whole && class.source.len() <= MAX_WHOLE_TEST_BYTES {
            return class.source.trim().to_owned();
        }
        let mut related = 0;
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
                Role::Test if related < MAX_NAMED_TESTS && self.topic.methods.iter().any(|it| calls(member, it)) => {
                    let mark = if self.unit.language == "python" { "#" } else { "//" };
                    lines.push(if related < EXAMPLES {
                        member.code.text.clone()
                    } else {
                        format!("{mark} test: {}", member.name)
                    });
                    related += 1;
                }
                Role::Test => {}
            }
        }
        lines.join("\n")
    }
}

fn is_maker(method: &Method, outline: &TypeOutline) -> bool {
    let is_factory = method.signature.starts_with("static ")
        && identifiers(&method.signature).nth(1).is_some_and(|it| it == outline.name || it.ends_with("Builder"));
    !method.is_private && (method.is_constructor && method.signature.contains('(') || is_factory)
}
