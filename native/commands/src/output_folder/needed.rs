//! The generated files that a new draft lacks, and that stay because a person's or a model's code needs them.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::{Suite, is_schema, pattern};
use antigen_syntax::tree::{descendants, parse, text};
use antigen_syntax::{Language, Merger, SuiteFile, split_java};

use super::Contents;

/// Every suite in the older style has it, and no other does.
const OLDER_HELPER: &str = "JsonAssert.java";
const NEWER_HELPER: &str = "ApiTestBase.java";

/// Whether a class is built on the helpers of Antigen 0.1.0.
fn is_older(source: &str) -> bool {
    pattern!(r"\bextends\s+(\w+\.)*(ApiFixtures|ApiClient)\b").is_match(source)
}

fn tests_in(source: &str) -> BTreeSet<String> {
    SuiteFile::parse(Language::Java, source).iter().flat_map(SuiteFile::tests).map(|test| test.name.clone()).collect()
}

impl Contents {
    /// See [`antigen_runner::SuiteStyle::older_files`].
    pub fn older_files(&self) -> BTreeMap<String, BTreeSet<String>> {
        let others = self.others();
        let is_older_test = |(name, source): &(&String, &String)| {
            let is_generated_test = self.manifest.files.contains_key(*name) && name.ends_with("Test.java");
            self.has_older_helpers() && is_older(source) && (is_generated_test || !tests_in(source).is_empty())
        };
        let changed_tests = |(name, source): (&String, &String)| {
            let (written, present) = (self.manifest.methods.get(name), Merger(split_java).digests(source));
            let changed = match written.filter(|_| !present.is_empty() || split_java(source).is_some()) {
                _ if !self.kept.files.contains_key(name) => BTreeSet::new(),
                None => tests_in(source),
                Some(written) => {
                    let all = written.keys().chain(present.keys());
                    all.filter(|method| written.get(*method) != present.get(*method)).cloned().collect()
                }
            };
            (name.clone(), changed)
        };
        others.files.iter().filter(is_older_test).map(changed_tests).collect()
    }

    /// Only for the run that brings the new style.
    pub(super) fn warnings_on_older_files(&self, draft: &Suite) -> Vec<String> {
        if self.manifest.files.contains_key(NEWER_HELPER) || !draft.files.contains_key(NEWER_HELPER) {
            return Vec::new();
        }
        let helpers = self.older_helpers(draft).files.into_keys();
        let helpers = helpers.map(|name| (name, "The new tests do not use it, so repeat the change in their helpers."));
        let tests = self.older_files().into_keys().map(|name| (name, "It keeps the older helpers that it needs."));
        let edited = helpers.chain(tests).filter(|(name, _)| self.kept.files.contains_key(name));
        edited.map(|(name, rest)| format!("{name} was written or edited by hand, and stays. {rest}")).collect()
    }

    fn has_older_helpers(&self) -> bool {
        self.manifest.files.contains_key(OLDER_HELPER)
    }

    /// The helpers in the older style that `draft` does not use. Each file is kept or removed as a whole.
    pub(super) fn older_helpers(&self, draft: &Suite) -> Suite {
        let is_helper = |(name, source): &(String, String)| {
            let is_test = name.ends_with("Test.java") || name.ends_with("IT.java") || !tests_in(source).is_empty();
            self.manifest.files.contains_key(name) && !draft.files.contains_key(name) && !is_schema(name) && !is_test
        };
        let all = if self.has_older_helpers() { self.suite() } else { Suite::default() };
        all.files.into_iter().filter(is_helper).collect()
    }
}

/// Adds each of the `helpers` that the files named in `others` need, directly or through another.
pub fn keep_classes(suite: &mut Suite, helpers: &Suite, others: &[String]) {
    let mut waiting = if helpers.files.is_empty() { Vec::new() } else { others.to_vec() };
    while let Some(source) = waiting.pop().map(|name| suite.files[&name].clone()) {
        let Some(tree) = parse(&source) else { continue };
        for name in descendants(tree.root_node()).filter(|node| node.kind().ends_with("identifier")) {
            let file = format!("{}.java", text(name, &source));
            if let Some(helper) = helpers.files.get(&file).filter(|_| !suite.files.contains_key(&file)) {
                suite.files.insert(file.clone(), helper.clone());
                waiting.push(file);
            }
        }
    }
}

/// Adds each schema of `earlier` that the files named in `others` name, and those that it refers to.
pub fn keep_schemas(suite: &mut Suite, earlier: &Suite, others: &[String]) {
    let mut waiting = others.to_vec();
    while let Some(source) = waiting.pop().map(|name| suite.files[&name].clone()) {
        for named in pattern!(r#"["'`/]([^"'`/\s#]+?)(?:\.json\b|["'`])"#).captures_iter(&source) {
            let file = format!("schemas/{}.json", &named[1]);
            if let Some(schema) = earlier.files.get(&file).filter(|_| !suite.files.contains_key(&file)) {
                suite.files.insert(file.clone(), schema.clone());
                waiting.push(file);
            }
        }
    }
}
