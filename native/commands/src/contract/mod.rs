//! The installed suite is treated as a contract. `generate` runs it first, and reports what became of each of its
//! tests.

mod changes;
mod check;
mod restore;
#[cfg(test)]
mod tests;
mod tests_in;

use std::collections::BTreeMap;

use antigen_base::{Layout, Suite};
use antigen_events::{Regression, TestEnd, TestName, TestRun};

use crate::output_folder::Contents;

pub use check::{Stop, check};
pub use restore::Restorer;
use tests_in::{SourceTest, declaration_of, tests_in};

pub struct Contract<'a> {
    contents: &'a Contents,
    layout: &'a Layout,
    /// The digest of each operation's spec, as it is now.
    digests: &'a BTreeMap<String, String>,
    suite: Suite,
    tests: BTreeMap<TestName, SourceTest>,
    /// Empty if the suite was not run.
    runs: Vec<TestRun>,
}

impl<'a> Contract<'a> {
    pub fn new(contents: &'a Contents, layout: &'a Layout, digests: &'a BTreeMap<String, String>) -> Self {
        let suite = contents.suite();
        Self { contents, layout, digests, tests: tests_in(&suite, layout), suite, runs: Vec::new() }
    }

    /// The suite to run first, if it holds tests that were proved.
    pub fn proved_suite(&self) -> Option<&Suite> {
        (self.contents.is_proved() && self.tests.keys().any(|test| self.is_generated(test))).then_some(&self.suite)
    }

    #[must_use]
    pub fn with_runs(self, runs: Vec<TestRun>) -> Self {
        Self { runs, ..self }
    }

    pub fn runs(&self) -> &[TestRun] {
        &self.runs
    }

    /// A test that failed before it sent anything, for example for lack of a variable, says nothing about the API.
    pub fn regressions(&self) -> Vec<Regression> {
        let regression = |run: &TestRun| {
            let (TestEnd::Failed { message, .. }, Some(last)) = (&run.end, run.exchanges.last()) else { return None };
            (self.is_generated(declaration_of(&run.test, &self.tests)) && !self.has_new_spec(&last.operation)).then(
                || Regression {
                    test: run.test.clone(),
                    operation: last.operation.clone(),
                    status: last.status,
                    curl: last.curl.clone(),
                    difference: message.trim().to_owned(),
                },
            )
        };
        self.runs.iter().filter_map(regression).collect()
    }

    /// Whether the manifest says what the spec was when the suite was proved.
    pub fn knows_earlier_spec(&self) -> bool {
        !self.contents.operations().is_empty()
    }

    /// Whether the spec of this operation has changed. A call to an operation that is no longer in the spec is recorded
    /// under a guessed name. If the earlier spec is unknown, only that change can be detected.
    fn has_new_spec(&self, operation: &str) -> bool {
        let earlier = self.contents.operations();
        match self.digests.get(operation) {
            Some(now) => self.knows_earlier_spec() && earlier.get(operation) != Some(now),
            None => !self.knows_earlier_spec() || earlier.keys().any(|known| !self.digests.contains_key(known)),
        }
    }

    /// A name without a method stands for the set-up of its class or file.
    fn is_generated(&self, name: &TestName) -> bool {
        let mut tests = self.tests.iter().filter(|(test, _)| test.class == name.class);
        tests.any(|(test, SourceTest { file, member, .. })| {
            (name.method.is_empty() || test.method == name.method)
                && self.contents.is_generated(file, &member.name, &member.code.text)
        })
    }

    /// The worst result among the runs of a test.
    fn run_of(&self, test: &TestName) -> Option<&TestRun> {
        let is_its = |run: &&TestRun| {
            let name = declaration_of(&run.test, &self.tests);
            name.class == test.class && (name.method == test.method || name.method.is_empty())
        };
        self.runs
            .iter()
            .filter(|run| run.test.class.starts_with(&test.class))
            .filter(is_its)
            .min_by_key(|run| run.end == TestEnd::Passed)
    }
}
