//! Adds what a model wrote as pending tests: in a file of its own, joined with the tests that are kept there.

use std::collections::HashSet;

use antigen_base::paths::stem_of;
use antigen_base::pattern;
use antigen_syntax::{Language, Member, Role, SuiteFile};

use super::{Candidates, Cause, MARK, Reached, is_by_a_model, lint};
use crate::Written;
use crate::evidence::TestCode;
use crate::requirements::claims_any;

const NOT_THE_MODELS: &str = "The model may not change that file, so it stays as it was.";

impl Candidates {
    /// The file for a model's new tests of a resource.
    pub fn file_for(&self, resource: &str) -> String {
        self.free_file("", resource, if self.has_draft { "Flow" } else { "Api" })
    }

    /// The class that a model's Java tests extend, if any.
    pub fn base_class(&self) -> Option<&'static str> {
        ["ApiSteps", "ApiTestBase"].into_iter().find(|name| self.draft.files.contains_key(&format!("{name}.java")))
    }

    /// Tests that come without a name of their own go to the file of `resource`. Returns the files that were written to.
    pub fn offer(&mut self, written: &Written, resource: &str) -> Vec<String> {
        let assigned = self.file_for(resource);
        if !self.style.language().is_jvm() {
            return vec![self.offer_script(written, assigned)];
        }
        let classes = self.classes_in(&written.source, &assigned);
        let is_package = written.folder.split_terminator('/').all(|name| {
            name.starts_with(|first: char| first.is_ascii_lowercase())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        });
        let folder = if is_package { &written.folder } else { "" };
        if classes.is_empty() {
            self.note(&assigned, "", Cause::Unfit, "The code is not a complete Java class: check its braces.");
            return vec![assigned];
        }
        // Surefire would run a new class of another name in the plain build.
        let needs_ending = assigned.ends_with("IT.java") && !is_by_a_model(&written.source);
        let admit = |mut class: SuiteFile| {
            if needs_ending && class.tests().next().is_some() && !class.name.ends_with("IT") {
                class = class.renamed(&format!("{}IT", pattern!("^Test|Test(s|Case)?$").replace_all(&class.name, "")));
            }
            let resource = pattern!("(Api|Flow)?(Test|IT)?$").replace(&class.name, "");
            let spare = self.free_file(folder, &resource, "Flow");
            self.admit(format!("{folder}{}.java", class.name), spare, class)
        };
        classes.into_iter().map(admit).collect()
    }

    /// A script stays beside the helpers, under a name that the runner finds.
    fn offer_script(&mut self, written: &Written, assigned: String) -> String {
        let language = self.style.language();
        let is_test_file = pattern!(r"^(test_\w+\.py|[\w-]+\.api-test\.ts)$").is_match(&written.name);
        let is_helper = self.protected(&written.name).is_some();
        let file = if is_test_file || is_helper { written.name.clone() } else { assigned.clone() };
        let source = match is_by_a_model(&written.source) {
            true => written.source.split_once(MARK).map_or("", |(_, rest)| rest),
            false => &written.source,
        };
        for line in SuiteFile::unreadable_lines(language, source) {
            self.note(&file, "", Cause::Unfit, &format!("The code from `{line}` on has a syntax error."));
        }
        match SuiteFile::read(&file, source).pop() {
            Some(script) if is_test_file || is_helper || script.tests().next().is_some() => {
                self.admit(file, assigned, script)
            }
            _ => {
                self.note(&file, "", Cause::Unfit, "What was written holds no test. Keep helpers beside their tests.");
                file
            }
        }
    }

    /// A name that neither the draft nor a person has taken.
    fn free_file(&self, folder: &str, resource: &str, kind: &str) -> String {
        let names = (0..).map(|count| self.style.test_file(&format!("{}{resource}", "More".repeat(count)), kind));
        let is_free = |file: &String| self.protected(file).is_none() && !self.is_older(file);
        names.map(|name| format!("{folder}{name}")).find(is_free).unwrap_or_default()
    }

    fn is_older(&self, file: &str) -> bool {
        self.base_class().is_some() && self.kept.get(file).is_some_and(SuiteFile::has_older_helpers)
    }

    /// Checks the pending tests once all answers of an attempt have been offered.
    pub fn open_pending(&mut self) {
        // A class of helpers is removed with the last test that uses it. It must come back when that test is repaired.
        let is_wanted = |(file, class): &(&String, &SuiteFile)| {
            class.language.is_jvm()
                && class.tests().next().is_none()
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
            if let Some(reason) = lint::objection_to_head(&class, &secrets) {
                self.note(&file, "", Cause::Unfit, &reason);
                self.pending.remove(&file);
            }
            for member in &class.members {
                if self.is_disabled(&file, &member.name) {
                    continue;
                }
                if let Some(reason) = lint::objection(member, &class, &secrets) {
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
        let drafted: Vec<_> =
            self.draft.files.iter().flat_map(|(file, source)| SuiteFile::read(file, source)).collect();
        let tests = drafted.iter().flat_map(|class| class.tests().map(move |test| TestCode::of(test, class)));
        let bodies: HashSet<String> = tests.filter(|code| !code.is_empty()).map(|code| code.without_spaces()).collect();
        for (file, test) in self.candidates() {
            let body = self.pending.get(&file).map(|class| TestCode::of(&test, class).without_spaces());
            if body.is_some_and(|body| bodies.contains(&body)) && !claims_any(&test) {
                self.note(&file, &test.name, Cause::Unfit, "It repeats a test that the suite already has.");
                self.withdraw(&file, &test);
            }
        }
    }

    fn classes_in(&self, source: &str, assigned: &str) -> Vec<SuiteFile> {
        let classes = SuiteFile::parse(Language::Java, source);
        if !classes.is_empty() || source.contains("class ") || !source.contains("@Test") {
            return classes;
        }
        let (imports, members): (Vec<&str>, Vec<&str>) =
            source.lines().partition(|line| line.starts_with("import ") || line.starts_with("package "));
        let base = self.base_class().map(|name| format!(" extends {name}")).unwrap_or_default();
        let kept = self.offered.get(assigned).map(|class| class.head.text.clone());
        let head = kept.unwrap_or(format!("class {}{base} {{", stem_of(assigned)));
        SuiteFile::parse(Language::Java, &format!("{}\n{head}\n{}\n}}", imports.join("\n"), members.join("\n")))
    }

    /// The tests go to `spare` if `file` cannot take them.
    fn admit(&mut self, mut file: String, spare: String, mut class: SuiteFile) -> String {
        let original = self.protected(&file).map(|source| SuiteFile::read(&file, source));
        if let Some(original) = &original {
            let is_copied = |test: &Member| {
                original
                    .iter()
                    .filter_map(|class| class.member(&test.key))
                    .any(|old| !old.code.differs_from(&test.code))
            };
            class.members.retain(|member| member.role != Role::Test || !is_copied(member));
            if class.tests().next().is_none() {
                self.note(&file, "", Cause::Unfit, NOT_THE_MODELS);
                return file;
            }
        }
        if original.is_some() || self.is_older(&file) && !class.has_older_helpers() {
            (class, file) = (class.renamed(stem_of(&spare)), spare);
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

    /// The file's earlier members, where each member of `new` replaces the one of its name or is added at the end.
    fn joined(&self, file: &str, new: SuiteFile) -> SuiteFile {
        let earlier = self.pending.get(file).or(self.kept.get(file));
        let mut class = SuiteFile { members: earlier.map(|it| it.members.clone()).unwrap_or_default(), ..new.clone() };
        for member in new.members {
            match class.members.iter_mut().find(|old| old.key == member.key) {
                Some(_) if self.is_disabled(file, &member.name) => {}
                Some(old) => *old = member,
                None => class.members.push(member),
            }
        }
        // A repaired test still needs the helpers that were removed with it.
        let spare = self.offered.get(file).into_iter().flat_map(|offered| &offered.members);
        let spare: Vec<&Member> = spare.filter(|member| matches!(member.role, Role::Helper | Role::Field)).collect();
        while let Some(needed) = spare.iter().find(|it| class.member(&it.key).is_none() && class.mentions(&it.name)) {
            class.members.push((*needed).clone());
        }
        // The top level of a script runs in order, so members that are not tests keep their order.
        let is_class = class.language.is_jvm();
        class.members.sort_by_key(|it| if is_class { it.role != Role::Field } else { it.role == Role::Test });
        for import in earlier.into_iter().chain(self.offered.get(file)).flat_map(|class| &class.imports) {
            let (name, is_kept) = (import.simple_name(), earlier.is_some_and(|it| it.imports.contains(import)));
            if if name == "*" { is_kept } else { class.imports.iter().all(|own| own.simple_name() != name) } {
                class.imports.push(import.clone());
            }
        }
        class
    }
}
