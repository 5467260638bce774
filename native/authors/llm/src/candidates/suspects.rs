//! A model's tests that show a bug of the API. They stay in the suite, disabled, and each later run tries them again.

use antigen_base::paths::name_of;
use antigen_base::text::shortened;
use antigen_events::{Finding, TestEnd, TestFailure, TestRun};
use antigen_syntax::{Member, SuiteFile};

use super::constants::without_constants;
use super::{Candidates, Cause};
use crate::evidence::{FailedTest, Requirement, TestCode, demanded_bug};

const MAX_REASON_LETTERS: usize = 200;

pub struct Suspect {
    pub finding: Finding,
    /// The requirements that it shows to be violated, by their index.
    pub violates: Vec<usize>,
    code: TestCode,
    failing: TestCode,
    /// The part of `failing` that its message is about.
    unmet: TestCode,
}

impl Candidates {
    /// Whether Antigen has disabled this test. The model can neither do that itself nor replace such a test.
    pub fn is_disabled(&self, file: &str, test: &str) -> bool {
        let member = self.pending.get(file).or(self.kept.get(file)).and_then(|class| class.member(test));
        self.disabled.contains_key(&(file.to_owned(), test.to_owned()))
            && member.is_some_and(|member| SuiteFile::suspected_bug(member).is_some())
    }

    pub fn suspect(&self, file: &str, test: &str) -> Option<&Suspect> {
        self.disabled.get(&(file.to_owned(), test.to_owned()))?.as_ref()
    }

    /// A bug is reported even if its test was removed with the rest of its file.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |((file, test), suspect): (&(String, String), &Option<Suspect>)| {
            let is_kept = self.kept.get(file).is_some_and(|class| class.member(test).is_some());
            let test = if is_kept { self.name_of(file, test).to_string() } else { String::new() };
            Some(Finding { test, ..suspect.as_ref()?.finding.clone() })
        };
        self.disabled.iter().filter_map(finding).collect()
    }

    /// The file of an earlier run, with the tests that Antigen disabled then enabled for another try.
    pub fn enabled_again(&mut self, file: &str, source: &str) -> String {
        let (source, bugs) = SuiteFile::enabled_again(file, source);
        self.retried.extend(bugs.into_iter().map(|(test, bug)| (file.to_owned(), test, bug)));
        source
    }

    /// Without a server, nothing shows that a bug is fixed. Returns whether any test was disabled again.
    pub(super) fn disable_untried(&mut self) -> bool {
        let retried = std::mem::take(&mut self.retried);
        retried.iter().for_each(|(file, test, reason)| self.disable(file, test, reason, None));
        !retried.is_empty()
    }

    /// `None` if the failure may be the test's own mistake. `class` is the test's, as it was run.
    pub(super) fn examine(
        &self,
        failure: &TestFailure,
        file: &str,
        class: &SuiteFile,
        test: &Member,
    ) -> Option<Suspect> {
        let run = self.runs.iter().find(|run| run.test == failure.test)?;
        let TestEnd::Failed { message, location } = &run.end else { return None };
        let (name, line) = location.as_ref()?.rsplit(" from ").next()?.split_once(':')?;
        let line = line.parse().ok().filter(|_| name_of(file) == name)?;
        let (code, failing) = (TestCode::of(test, class), TestCode::at_line(&self.render(file, class), line, class));
        let unmet = failing.narrowed_by(message);
        let failed = FailedTest { code: &code, failing: &unmet, message, exchanges: &run.exchanges };

        let claimed =
            self.requirements.texts.iter().enumerate().filter(|(it, _)| self.requirements.is_claimed_by(*it, test));
        let violation =
            |(index, text): (usize, &String)| Some((index, failed.violation(&Requirement::new(text), &self.spec)?));
        let (violates, violations): (Vec<usize>, Vec<Finding>) = claimed.filter_map(violation).unzip();
        let found = failed.bug(&self.spec).into_iter().chain(violations).min_by_key(|finding| finding.kind)?;
        // The summary goes into the suite, and it may quote a reply.
        let summary = self.secrets.hide_foreign(&self.secrets.mask_own_text(&found.summary));
        let cause = self.secrets.mask_own_text(&found.cause);
        Some(Suspect { finding: Finding { summary, cause, ..found }, violates, code, failing, unmet })
    }

    pub(super) fn keep_disabled(&mut self, file: &str, test: &str, suspect: Suspect) {
        let bug = shortened(&suspect.finding.summary, MAX_REASON_LETTERS).replace('\\', "/");
        if !suspect.violates.is_empty() {
            for (name, source) in &mut self.draft.files {
                *source = without_constants(name, source, &suspect.unmet.value_assertions());
            }
        }
        self.disable(file, test, &bug, Some(suspect));
    }

    fn disable(&mut self, file: &str, test: &str, bug: &str, suspect: Option<Suspect>) {
        if !self.pending.get_mut(file).is_some_and(|class| class.disable(test, bug)) {
            return;
        }
        self.offered.insert(file.to_owned(), self.with_offered_members(file));
        self.disabled.insert((file.to_owned(), test.to_owned()), suspect);
    }

    /// The file as the model last had it, with the disabled tests as they are in the pending suite.
    fn with_offered_members(&self, file: &str) -> SuiteFile {
        let (pending, mut offered) =
            (&self.pending[file], self.offered.get(file).unwrap_or(&self.pending[file]).clone());
        for member in &mut offered.members {
            if let Some(disabled) = pending.member(&member.key).filter(|it| it.is_disabled()) {
                member.clone_from(disabled);
            }
        }
        pending.imports.iter().for_each(|import| offered.import(import.clone()));
        offered
    }

    /// Rejects the model's passing tests that expect buggy behaviour. Returns whether there were any.
    pub(super) fn reject_tests_that_demand_bugs(&mut self) -> bool {
        let suspects = || self.disabled.values().flatten();
        let known: Vec<&Finding> = suspects().map(|it| &it.finding).chain(&self.draft_findings).collect();
        let demanded = |(file, class, test): (&String, &SuiteFile, &Member)| {
            let code = TestCode::of(test, class);
            let in_exchanges = self
                .passing_runs(&self.runs, file, test)
                .find_map(|run| demanded_bug(&code, &run.exchanges, &known, &self.spec));
            let rewritten =
                || suspects().find(|it| code.is_rewrite_of(&it.code, &it.failing)).map(|it| it.finding.summary.clone());
            Some((in_exchanges.or_else(rewritten)?, file.clone(), test.clone()))
        };
        let tests = self.current().flat_map(|(file, class)| class.tests().map(move |test| (file, class, test)));
        let enabled = tests.filter(|(file, _, test)| self.is_trying() && !self.is_disabled(file, &test.name));
        let rejected: Vec<_> = enabled.filter_map(demanded).collect();
        for (bug, file, test) in &rejected {
            let reason =
                format!("It expects a suspected bug: {bug}. Expect the right behaviour, even if the test then fails.");
            self.note(file, &test.name, Cause::Unfit, &reason);
            if self.is_new(file, test) {
                self.withdraw(file, test);
            } else {
                // It was kept before the bug was known.
                let classes = [self.kept.get_mut(file), self.pending.get_mut(file)].into_iter().flatten();
                classes.for_each(|class| class.members.retain(|member| member.key != test.key));
            }
        }
        !rejected.is_empty()
    }

    pub(super) fn passing_runs<'a>(
        &'a self,
        runs: &'a [TestRun],
        file: &'a str,
        test: &'a Member,
    ) -> impl Iterator<Item = &'a TestRun> {
        runs.iter().filter(move |run| run.end == TestEnd::Passed && self.is_run_of(&run.test, file, test))
    }
}
