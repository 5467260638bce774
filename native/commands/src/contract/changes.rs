//! Compares the suite that is installed now with the one that was there, and says why each test went or changed.

use antigen_base::Suite;
use antigen_events::{Finding, SuiteChanges, TestEnd, TestName, TestNote, Unreached};
use antigen_llm_author::is_by_a_model;

use super::Contract;
use super::tests_in::{SourceTest, tests_in};

impl Contract<'_> {
    /// `None` if there was no suite.
    pub fn changes(&self, after: &Suite, findings: &[Finding], left_out: &[Unreached]) -> Option<SuiteChanges> {
        if self.tests.is_empty() {
            return None;
        }
        let now = tests_in(after, self.layout);
        let mut changes = SuiteChanges::default();
        changes.added.extend(now.keys().filter(|test| !self.tests.contains_key(test)).cloned());
        for (test, old) in &self.tests {
            let note = |reason: String| TestNote { test: test.clone(), reason };
            match now.get(test) {
                None => changes.removed.push(note(self.why_removed(test, old, findings, left_out))),
                Some(new) => changes.changed.extend(self.why_changed(test, old, new).map(note)),
            }
        }
        let has_tests = |file: &String| self.tests.values().chain(now.values()).any(|test| test.file == *file);
        let differs = |file: &&String| {
            let lines = |suite: &'_ Suite| suite.files.get(*file).map(|source| source.replace("\r\n", "\n"));
            lines(&self.suite) != lines(after)
        };
        changes.helpers.extend(self.suite.files.keys().filter(|file| !has_tests(file)).filter(differs).cloned());
        Some(changes)
    }

    fn why_changed(&self, test: &TestName, old: &SourceTest, new: &SourceTest) -> Option<String> {
        let is_rewritten = old.member.code.differs_from(&new.member.code);
        match (old.is_disabled(), new.is_disabled()) {
            (true, false) => Some("It is enabled, because it passes now.".to_owned()),
            (false, true) => Some("It is disabled, because it shows a suspected bug.".to_owned()),
            // The change may be in a helper that it calls.
            _ => self.why_it_failed(test).or(is_rewritten.then(|| "The author now writes it differently.".to_owned())),
        }
    }

    fn why_removed(&self, test: &TestName, old: &SourceTest, findings: &[Finding], left_out: &[Unreached]) -> String {
        let reason_of = |operation: &String| {
            if left_out.iter().any(|it| it.operation == *operation) {
                Some(format!("{operation} is left out, as it is not safe to call."))
            } else if self.has_new_spec(operation) {
                Some(format!("The spec of {operation} has changed."))
            } else {
                findings
                    .iter()
                    .any(|it| it.operation == *operation)
                    .then(|| format!("{operation} has a suspected bug."))
            }
        };
        let exchanges = self.run_of(test).into_iter().flat_map(|run| &run.exchanges);
        let of_operation = || exchanges.map(|exchange| &exchange.operation).find_map(reason_of);
        self.why_it_failed(test).or_else(of_operation).unwrap_or_else(|| {
            let reason = if old.is_disabled() {
                "It was disabled for a bug that this run did not see."
            } else if is_by_a_model(&self.suite.files[&old.file]) {
                "It was rejected when it was proved again."
            } else {
                "The author did not write it again."
            };
            reason.to_owned()
        })
    }

    fn why_it_failed(&self, test: &TestName) -> Option<String> {
        let run = self.run_of(test)?;
        match (&run.end, run.exchanges.last().map(|last| &last.operation)) {
            (TestEnd::Passed | TestEnd::Unknown, _) => None,
            (TestEnd::Refused(reason), _) => Some(reason.clone()),
            (TestEnd::Failed { message, .. }, None) => {
                Some(format!("It could not run: {}", message.lines().next().unwrap_or_default()))
            }
            (_, Some(operation)) if self.has_new_spec(operation) => {
                Some(format!("It failed, and the spec of {operation} has changed."))
            }
            (_, Some(operation)) => Some(format!("It failed at {operation}, and --accept was given.")),
        }
    }
}
