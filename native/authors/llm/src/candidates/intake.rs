//! Adds what a model wrote as pending tests: in a file of its own, joined with the tests that are kept there.

use std::collections::HashSet;

use antigen_syntax::{Class, Import, Member, Role};

use super::{Candidates, Cause, Reached, lint};
use crate::Written;
use crate::requirements::claims_any;

/// Models often leave these out.
const USUAL_IMPORTS: &str = "org.junit.jupiter.api.Test, org.junit.jupiter.api.Tag, org.junit.jupiter.api.BeforeEach, \
    org.junit.jupiter.api.AfterEach, java.util.List, java.util.Map, java.util.UUID, java.util.Set, \
    java.util.Collections, java.util.ArrayList, java.util.HashMap, java.math.BigDecimal, java.time.Instant, \
    static org.assertj.core.api.Assertions.assertThat, static io.restassured.RestAssured.given";
/// The draft's class whose static methods tests import.
const TEST_DATA: &str = "TestData";

impl Candidates {
    /// `assigned` is the class for tests that come without one. Returns the files that were written to.
    pub fn offer(&mut self, written: &Written, assigned: &str) -> Vec<String> {
        let classes = self.classes_in(&written.source, assigned);
        let is_package = written.folder.split_terminator('/').all(|name| {
            name.starts_with(|first: char| first.is_ascii_lowercase())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        });
        let folder = if is_package { &written.folder } else { "" };
        if classes.is_empty() {
            let file = format!("{assigned}.java");
            self.note(&file, "", Cause::Unfit, "What was written is no whole Java class: check its braces.");
            return vec![file];
        }
        classes.into_iter().map(|class| self.admit(folder, class)).collect()
    }

    /// Ends the offers of an attempt.
    pub fn open_pending(&mut self) {
        // A class of helpers went with the last of its tests, and is back with their repair.
        let is_wanted = |(file, class): &(&String, &Class)| {
            class.tests().next().is_none()
                && self.current().all(|(other, _)| other != *file)
                && self.pending.values().any(|user| user.mentions(&class.name))
        };
        let helpers: Vec<_> =
            self.offered.iter().filter(is_wanted).map(|(file, it)| (file.clone(), it.clone())).collect();
        self.pending.extend(helpers);
        self.has_run_again = false;
        self.advance(Reached::Written);
        let secrets = self.secrets.known_only();
        for (file, class) in self.pending.clone() {
            if let Some(reason) = lint::objection(&class.head, &secrets) {
                self.note(&file, "", Cause::Unfit, &reason);
                self.pending.remove(&file);
            }
            for member in &class.members {
                if self.is_disabled(&file, &member.name) {
                    continue;
                }
                if let Some(reason) = lint::objection(&member.code, &secrets) {
                    self.note(&file, &member.name, Cause::Unfit, &reason);
                    self.withdraw(&file, member);
                }
            }
        }
        self.reject_copies();
        self.tidy();
    }

    /// Weak models hand back the example that they were shown. A copy may still show that a requirement is covered.
    fn reject_copies(&mut self) {
        let body =
            |test: &Member| test.code.text.split_once('{').map(|(_, body)| body.split_whitespace().collect::<String>());
        let drafted: Vec<Class> = self.draft.files.values().flat_map(|source| Class::parse(source)).collect();
        let bodies: HashSet<String> = drafted.iter().flat_map(Class::tests).filter_map(body).collect();
        for (file, test) in self.candidates() {
            if body(&test).is_some_and(|body| bodies.contains(&body)) && !claims_any(&test) {
                self.note(&file, &test.name, Cause::Unfit, "It repeats a test that the suite already has.");
                self.withdraw(&file, &test);
            }
        }
    }

    fn classes_in(&self, source: &str, assigned: &str) -> Vec<Class> {
        let classes = Class::parse(source);
        if !classes.is_empty() || source.contains("class ") || !source.contains("@Test") {
            return classes;
        }
        let (imports, members): (Vec<&str>, Vec<&str>) =
            source.lines().partition(|line| line.starts_with("import ") || line.starts_with("package "));
        let base = if self.draft.files.is_empty() { "" } else { " extends ApiFixtures" };
        let kept = self.offered.get(&format!("{assigned}.java")).map(|class| class.head.text.clone());
        let head = kept.unwrap_or(format!("class {assigned}{base} {{"));
        Class::parse(&format!("{}\n{head}\n{}\n}}", imports.join("\n"), members.join("\n")))
    }

    fn admit(&mut self, folder: &str, mut class: Class) -> String {
        let mut file = format!("{folder}{}.java", class.name);
        if let Some(original) = self.protected(&file) {
            let original = Class::parse(original);
            let is_copied = |test: &Member| {
                original
                    .iter()
                    .filter_map(|class| class.member(&test.key))
                    .any(|old| !old.code.differs_from(&test.code))
            };
            class.members.retain(|member| member.role != Role::Test || !is_copied(member));
            if class.tests().next().is_none() {
                self.note(&file, "", Cause::Unfit, "That file is not the model's to change, and stays as it was.");
                return file;
            }
            let mut name = format!("{}FlowTest", class.name.trim_end_matches("Test").trim_end_matches("Api"));
            while self.protected(&format!("{folder}{name}.java")).is_some() {
                name.insert_str(0, "More");
            }
            (class, file) = (class.renamed(&name), format!("{folder}{name}.java"));
        }
        // Two files may not differ by case alone.
        if let Some((twin, other)) =
            self.current().find(|(other, _)| **other != file && other.eq_ignore_ascii_case(&file))
        {
            (class, file) = (class.renamed(&other.name), twin.clone());
        }
        let joined = self.completed(self.joined(&file, class));
        self.offered.insert(file.clone(), joined.clone());
        self.pending.insert(file.clone(), joined);
        file
    }

    fn protected(&self, file: &str) -> Option<&String> {
        self.people
            .files
            .iter()
            .chain(&self.draft.files)
            .find(|(name, _)| name.eq_ignore_ascii_case(file))
            .map(|(_, it)| it)
    }

    /// All that the file had, with the members of `new` in place of their namesakes, and the others after them.
    fn joined(&self, file: &str, new: Class) -> Class {
        let earlier = self.pending.get(file).or(self.kept.get(file));
        let mut class = Class { members: earlier.map(|it| it.members.clone()).unwrap_or_default(), ..new.clone() };
        for member in new.members {
            match class.members.iter_mut().find(|old| old.key == member.key) {
                Some(_) if self.is_disabled(file, &member.name) => {}
                Some(old) => *old = member,
                None => class.members.push(member),
            }
        }
        // A repaired test still needs the helpers that left with it.
        let spare = self.offered.get(file).into_iter().flat_map(|offered| &offered.members);
        let spare: Vec<&Member> = spare.filter(|member| matches!(member.role, Role::Helper | Role::Field)).collect();
        while let Some(needed) = spare.iter().find(|it| class.member(&it.key).is_none() && class.mentions(&it.name)) {
            class.members.push((*needed).clone());
        }
        class.members.sort_by_key(|member| member.role != Role::Field);
        for import in earlier.into_iter().chain(self.offered.get(file)).flat_map(|class| &class.imports) {
            let (name, is_kept) = (import.simple_name(), earlier.is_some_and(|it| it.imports.contains(import)));
            if if name == "*" { is_kept } else { class.imports.iter().all(|own| own.simple_name() != name) } {
                class.imports.push(import.clone());
            }
        }
        class
    }

    /// With the tag that lets a build leave it out, and the imports that it lacks.
    fn completed(&self, mut class: Class) -> Class {
        if class.tests().next().is_some() && !class.head.literals.iter().any(|literal| literal == "api") {
            let declaration = class.head.text.rfind(&format!("class {}", class.name)).unwrap_or(0);
            let line = class.head.text[..declaration].rfind('\n').map_or(0, |end| end + 1);
            class.head.text.insert_str(line, "@Tag(\"api\")\n");
            class.head.names.insert("Tag".to_owned());
            class.head.literals.push("api".to_owned());
        }
        let makers =
            self.draft.files.get(&format!("{TEST_DATA}.java")).into_iter().flat_map(|source| Class::parse(source));
        let makers = makers.flat_map(|class| class.members).filter(|member| member.signature.is_some());
        let makers =
            makers.map(|maker| Import::of(&format!("static {}.{TEST_DATA}.{}", self.layout.package, maker.name)));
        for import in USUAL_IMPORTS.split(", ").map(Import::of).chain(makers) {
            let name = import.simple_name();
            let is_local = class.members.iter().any(|member| member.name == name)
                || self.current().any(|(_, other)| other.name == name);
            if class.mentions(name) && !is_local && !class.imports.iter().any(|own| own.may_bring(&import)) {
                class.imports.push(import);
            }
        }
        class
    }
}
