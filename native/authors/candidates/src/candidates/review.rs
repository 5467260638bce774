//! Finds the tests that are to blame for an attempt's result.

use std::collections::BTreeSet;

use antigen_base::Suite;
use antigen_engine::AttemptResult;
use antigen_events::{CompileError, Feedback, Measurement, Stage, SuspectedBug, TestFailure, TestNote};

use super::Candidates;
use super::file::{CandidateFile, Entry};
use super::redundant::{Candidate, needless};
use crate::rules::Reached;

impl Candidates {
    /// Returns a smaller suite to run next, or `None` when all remaining tests are kept.
    pub fn review(&mut self, result: &AttemptResult<Measurement>) -> Option<Suite> {
        let (was_trying, before) = (self.is_trying(), self.suite());
        if !std::mem::replace(&mut self.has_retried, true) {
            self.enable_fixed(result.score());
            if self.suite() != before {
                return Some(self.suite());
            }
        }
        if let Some(measurement) = result.score() {
            self.advance(Reached::Compiled);
            self.disable_suspects(measurement);
        }
        match result {
            AttemptResult::Failed(Stage::Compile, _) => {}
            AttemptResult::Failed(..) | AttemptResult::Compiled => self.advance(Reached::Compiled),
            _ => self.advance(Reached::Passed),
        }
        match result {
            AttemptResult::Failed(_, Feedback::CompileErrors(errors)) => self.blame_errors(errors),
            AttemptResult::Failed(_, Feedback::TestFailures(failures)) => self.blame_failures(failures),
            AttemptResult::Scored(measurement) => self.review_score(measurement),
            _ => {}
        }
        self.files.iter_mut().for_each(|candidate_file| candidate_file.tidy());
        let is_changed = self.suite() != before;
        if !is_changed {
            let AttemptResult::Failed(_, feedback) = result else {
                self.keep(result);
                return None;
            };
            let reason = format!("With it in the suite: {}", feedback.gist());
            (0..self.files.len()).for_each(|target| self.withdraw(target, &reason, true, Entry::is_test));
            self.files.iter_mut().for_each(|candidate_file| candidate_file.tidy());
        }
        (was_trying || is_changed).then(|| self.suite())
    }

    /// Of the tests that an earlier run disabled, only those that were seen to pass stay enabled.
    fn enable_fixed(&mut self, measurement: Option<&Measurement>) {
        for candidate_file in &mut self.files {
            let member_of = |test| candidate_file.test_location.member_of(test);
            let failing: Vec<&str> =
                measurement.iter().flat_map(|it| &it.suspected_bugs).filter_map(|it| member_of(&it.test)).collect();
            let fixed: Vec<&str> = measurement.iter().flat_map(|it| &it.fixed_bugs).filter_map(member_of).collect();
            candidate_file.enable(|member| fixed.contains(&&*member.name) && !failing.contains(&&*member.name));
        }
    }

    /// Also takes out the tests that the judge rejects because of a bug, even if they were kept in an earlier round.
    fn disable_suspects(&mut self, measurement: &Measurement) {
        for target in 0..self.files.len() {
            let index_of = |candidate_file: &CandidateFile, test| {
                let name = candidate_file.test_location.member_of(test)?;
                candidate_file.entries.iter().position(|entry| entry.is_test() && entry.member.name == name)
            };
            let mut rejected = measurement.rejected.clone();
            for SuspectedBug { test, reason, .. } in &measurement.suspected_bugs {
                let candidate_file = &mut self.files[target];
                let index =
                    index_of(candidate_file, test).filter(|it| candidate_file.entries[*it].reached < Reached::Passed);
                if index.is_some_and(|index| !candidate_file.disable(index, &test.method, reason)) {
                    let reason = "It shows a suspected bug, and its framework cannot disable it.".to_owned();
                    rejected.push(TestNote { test: test.clone(), reason });
                }
            }
            for TestNote { test, reason } in &rejected {
                let Some(index) = index_of(&self.files[target], test) else { continue };
                let entry = self.files[target].entries.remove(index);
                self.funnel.kept -= usize::from(!entry.is_pending() && !entry.is_suspect && !entry.is_draft);
                self.note(target, &entry, reason.clone(), true);
            }
        }
    }

    fn keep(&mut self, result: &AttemptResult<Measurement>) {
        for entry in self
            .files
            .iter_mut()
            .flat_map(|candidate_file| &mut candidate_file.entries)
            .filter(|entry| entry.is_pending())
        {
            self.funnel.kept += usize::from(entry.is_test() && !entry.is_suspect);
            entry.reached = Reached::Kept;
        }
        self.best = result.score().cloned();
    }

    fn advance(&mut self, reached: Reached) {
        for entry in self
            .files
            .iter_mut()
            .flat_map(|candidate_file| &mut candidate_file.entries)
            .filter(|entry| entry.reached < reached)
        {
            self.funnel.compiled += usize::from(entry.is_test() && entry.reached < Reached::Compiled);
            self.funnel.passed += usize::from(entry.is_test() && !entry.is_suspect && reached == Reached::Passed);
            entry.reached = reached;
        }
    }

    fn withdraw(&mut self, target: usize, reason: &str, is_faulty: bool, is_it: impl Fn(&Entry) -> bool) {
        let withdrawn: Vec<Entry> =
            self.files[target].entries.extract_if(.., |it| it.is_pending() && is_it(it)).collect();
        withdrawn.iter().for_each(|entry| self.note(target, entry, reason.to_owned(), is_faulty));
    }

    fn blame_errors(&mut self, errors: &[CompileError]) {
        for target in 0..self.files.len() {
            let Some(joined) = self.files[target].render() else { continue };
            let keys: Vec<String> = self.files[target].entries.iter().map(|entry| entry.member.key.clone()).collect();
            let (file, mut unplaced, before) =
                (self.files[target].test_location.file.clone(), None, self.rejections.len());
            let imports = self.files[target].imports.len();
            for error in errors.iter().filter(|error| error.file == file) {
                let line = error.line_in(&joined.source).trim();
                let reason = format!("It does not compile at `{line}`: {}", error.message);
                if let Some(index) = joined.lines.iter().position(|lines| lines.contains(&error.line)) {
                    self.withdraw(target, &reason, true, |entry| entry.member.key == keys[index]);
                    continue;
                }
                let (blamed, language) =
                    (self.files[target].imports_at(&joined, error), self.files[target].test_location.language);
                self.files[target].imports.retain(|import| !blamed.contains(import));
                let names: Vec<&str> = blamed.iter().filter_map(|import| language.imported_name(import)).collect();
                self.withdraw(target, &reason, true, |it| {
                    names.iter().any(|name| it.member.code.names.contains(*name))
                });
                if blamed.is_empty() {
                    unplaced.get_or_insert(reason);
                }
            }
            // A syntax error in one member shows in others too.
            if let Some(reason) =
                unplaced.filter(|_| self.rejections.len() == before && self.files[target].imports.len() == imports)
            {
                self.withdraw(target, &reason, true, Entry::is_test);
            }
        }
    }

    fn blame_failures(&mut self, failures: &[TestFailure]) {
        for target in 0..self.files.len() {
            let (test_location, before) = (self.files[target].test_location.clone(), self.rejections.len());
            let own: Vec<_> = failures.iter().filter_map(|it| Some((test_location.member_of(&it.test)?, it))).collect();
            for (member, failure) in &own {
                self.withdraw(target, &format!("It fails: {}", failure.message), true, |it| it.member.name == *member);
            }
            if let Some((_, failure)) = own.first().filter(|_| self.rejections.len() == before) {
                self.withdraw(target, &format!("With it in the class, this fails: {failure}"), true, |it| {
                    it.is_test() && !it.is_suspect
                });
            }
        }
    }

    fn review_score(&mut self, measurement: &Measurement) {
        let (mut candidates, mut indexes) = (Vec::new(), Vec::new());
        for (target, candidate_file) in self.files.iter().enumerate() {
            let own: Vec<_> = measurement
                .coverage_items
                .iter()
                .filter_map(|(test, it)| Some((candidate_file.test_location.member_of(test)?, it)))
                .collect();
            for entry in candidate_file.entries.iter().filter(|entry| entry.is_test()) {
                let runs: Vec<_> = own.iter().filter(|(member, _)| *member == entry.member.name).collect();
                let coverage_items: BTreeSet<_> = runs.iter().flat_map(|(_, coverage_items)| *coverage_items).collect();
                let adds_main_path =
                    entry.is_main_path && coverage_items.iter().any(|it| it.file == candidate_file.unit);
                let is_safe = !entry.is_pending()
                    || entry.is_suspect
                    || adds_main_path
                    || candidate_file.checks_structure && !runs.is_empty();
                candidates.push(Candidate { unit: &candidate_file.unit, coverage_items, is_safe });
                indexes.push((target, entry.member.key.clone(), runs.is_empty()));
            }
        }
        for index in needless(&candidates) {
            let (target, key, is_unrun) = &indexes[index];
            let reason = if *is_unrun {
                "The test framework does not run it."
            } else {
                "It adds no coverage and kills no new mutant."
            };
            self.withdraw(*target, reason, *is_unrun, |entry| entry.member.key == *key);
        }
    }
}
