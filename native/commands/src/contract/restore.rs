//! Puts back the proved tests that still pass and that the built-in author did not write again.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::paths::stem_of;
use antigen_base::text::identifiers;
use antigen_base::{Result, Suite};
use antigen_engine::{Attempt, AttemptResult, Author, AuthorInput, AuthorStatus};
use antigen_events::{Events, Feedback, Judgement, Step, TestEnd, TestName, TestRun};
use antigen_llm_author::is_by_a_model;
use antigen_syntax::{Language, Member, Role, SuiteFile, TestFile};
use async_trait::async_trait;

use super::Contract;
use super::tests_in::{SourceTest, tests_in};

/// It runs after the built-in author, so the loop proves the restored suite like any other.
pub struct Restorer<'a> {
    pub contract: &'a Contract<'a>,
    pub events: Events,
}

#[async_trait]
impl Author<Judgement> for Restorer<'_> {
    fn id(&self) -> &'static str {
        "builtin"
    }

    fn title(&self) -> &'static str {
        "the suite that was there"
    }

    fn build_on(&mut self, input: AuthorInput<'_, Judgement>) -> Option<Suite> {
        let attempt = input.draft?;
        let lost = self.contract.lost_tests(attempt, &input);
        if lost.is_empty() {
            return None;
        }
        let count = lost.len();
        self.events
            .notice(format!("Proved tests that still pass were not written again ({count}). Putting them back..."));
        Some(restored(&attempt.draft, &lost, &self.contract.suite, input.installed))
    }

    async fn write(&mut self, _: Option<&AttemptResult<Judgement>>) -> Result<Step<Suite>> {
        Ok(Err(Feedback::Stalled("There is nothing to write.".to_owned())))
    }

    fn status(&self) -> AuthorStatus {
        AuthorStatus::Exhausted
    }
}

/// The operations that a test calls, each with the status that it gets.
fn calls_of(run: &TestRun) -> BTreeSet<(&str, Option<u16>)> {
    run.exchanges.iter().map(|exchange| (exchange.operation.as_str(), exchange.status)).collect()
}

impl Contract<'_> {
    /// A test is not lost if it was only renamed, or if there is a reason to drop it. A model's author keeps its own.
    fn lost_tests(&self, attempt: &Attempt<Judgement>, input: &AuthorInput<'_, Judgement>) -> Vec<&SourceTest> {
        let written = tests_in(&attempt.draft, self.layout);
        let reached: BTreeSet<_> = attempt.runs.iter().flat_map(calls_of).collect();
        let mut newcomers = BTreeMap::<_, usize>::new();
        for run in attempt.runs.iter().filter(|run| !self.tests.contains_key(&run.test)) {
            *newcomers.entry(calls_of(run)).or_default() += 1;
        }
        // Tests that were proved while this bug was already known do not expect it.
        let disabled = self.tests.iter().filter(|(_, test)| test.is_disabled() && self.knows_earlier_spec());
        let known: BTreeSet<String> = disabled.map(|(name, _)| name.to_string()).collect();
        let suspected =
            input.findings.iter().filter(|it| !known.contains(&it.test)).map(|finding| finding.operation.as_str());
        let barred: BTreeSet<&str> = suspected.chain(input.left_out.iter().map(|it| it.operation.as_str())).collect();

        let mut is_lost = |name: &TestName, test: &SourceTest| {
            let Some(run) = self.run_of(name).filter(|run| run.end == TestEnd::Passed) else { return false };
            let calls = calls_of(run);
            if written.contains_key(name) || !self.is_generated(name) || is_by_a_model(&self.suite.files[&test.file]) {
                return false;
            }
            if self.has_older_helpers(test) {
                return false;
            }
            if let Some(count) = newcomers.get_mut(&calls).filter(|count| **count > 0) {
                *count -= 1;
                return false;
            }
            // A test of an operation with a new bug may expect that bug. A test of a changed operation is out of date.
            let is_current = |(operation, _): &(&str, _)| !barred.contains(operation) && !self.has_new_spec(operation);
            // Antigen 0.1.0 chose and named its tests differently. Such a test is kept only if it reaches something
            // that no new test does.
            let is_needed = self.knows_earlier_spec() || !calls.is_subset(&reached);
            calls.iter().all(is_current) && is_needed
        };
        self.tests.iter().filter(|(name, test)| is_lost(name, test)).map(|(_, test)| test).collect()
    }

    /// Such a test does not compile in a class of today's style.
    fn has_older_helpers(&self, test: &SourceTest) -> bool {
        let classes = SuiteFile::read(&test.file, &self.suite.files[&test.file]);
        self.suite.files.contains_key("JsonAssert.java") && classes.iter().any(SuiteFile::has_older_helpers)
    }
}

/// `draft` with the `lost` tests of `earlier`, and with the helpers and schemas in `generated` that they need and it lacks.
pub(super) fn restored(draft: &Suite, lost: &[&SourceTest], earlier: &Suite, generated: &Suite) -> Suite {
    let (mut suite, mut used) = (draft.clone(), BTreeSet::new());
    for test in lost {
        used.extend(add_member(&mut suite, &test.file, &earlier.files[&test.file], &test.member));
    }
    let read = |file: &str, source: &str| SuiteFile::read(file, source).into_iter().next();
    let sources: Vec<_> = generated.files.iter().map(|(file, source)| (file, source, read(file, source))).collect();
    loop {
        let before = suite.clone();
        for (file, source, class) in &sources {
            let stem = stem_of(file);
            match (class, suite.files.get(*file)) {
                (Some(class), Some(present)) => {
                    let present = read(file, present).unwrap_or_default();
                    let is_missing = |member: &&Member| present.members.iter().all(|other| other.name != member.name);
                    let helpers = class.members.iter().filter(|it| it.role != Role::Test && used.contains(&it.name));
                    for helper in helpers.filter(is_missing).collect::<Vec<_>>() {
                        used.extend(add_member(&mut suite, file, source, helper));
                    }
                }
                // A schema is no source code, and may refer to others.
                (class, None) if used.contains(stem) && class.iter().all(|it| it.tests().next().is_none()) => {
                    used.extend(identifiers(source).map(str::to_owned));
                    suite.files.insert((*file).clone(), (*source).clone());
                }
                _ => {}
            }
        }
        if suite == before {
            return suite;
        }
    }
}

/// Copies a member of the file `origin` into the suite's file, and returns the names that it uses.
fn add_member(suite: &mut Suite, file: &str, origin: &str, member: &Member) -> BTreeSet<String> {
    let language = Language::of(file).unwrap_or_default();
    let Some(old) = TestFile::parse(language, origin, "") else { return BTreeSet::new() };
    let present = suite.files.get(file).and_then(|source| TestFile::parse(language, source, &old.name));
    let set_up =
        old.members.iter().filter(|it| it.role == Role::Lifecycle && it.key != member.key && present.is_none());
    let members: Vec<&Member> = set_up.chain([member]).collect();
    let Some(holder) = present.or_else(|| old.emptied(language, &old.package, &old.name)) else {
        return BTreeSet::new();
    };
    let free: BTreeSet<String> =
        members.iter().flat_map(|it| it.free_names(language)).chain(old.head.names.clone()).collect();
    let has = |name: &str| holder.imports.iter().any(|own| language.imported_name(own) == Some(name));
    let is_needed =
        |import: &&str| language.imported_name(import).is_some_and(|name| free.contains(name) && !has(name));
    let imports: Vec<&str> = old.imports.iter().map(String::as_str).filter(is_needed).collect();
    // Python's sorters of imports want one blank line before a statement.
    let joined = holder.joined(&imports, &members).source.replacen("\n\n\npytestmark", "\n\npytestmark", 1);
    suite.files.insert(file.to_owned(), joined);
    let in_members = members.iter().flat_map(|it| it.code.names.iter().chain(&it.code.literals)).cloned();
    in_members.chain(imports.iter().flat_map(|import| identifiers(import)).map(str::to_owned)).chain(free).collect()
}
