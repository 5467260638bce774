//! Reads the result of the suite with its pending tests, and finds the tests that are to blame for what is wrong with it.

use std::collections::HashSet;

use antigen_base::paths::name_of;
use antigen_base::pattern;
use antigen_candidates::rules::imports_to_blame;
use antigen_engine::AttemptResult;
use antigen_events::{CompileError, Escape, Feedback, Judgement, Stage, TestFailure, TestName};
use antigen_syntax::{FilePart, Member, Role, is_run_of};

use super::{Candidates, Cause, Reached};

const MAX_NAMED_ESCAPES: usize = 30;
const NEVER_FAILS: &str = "It did not run, or it passes whatever the API replies. Assert the status and the fields.";

impl Candidates {
    /// Returns whether the pending tests are kept. If not, some are withdrawn, or all are run once more.
    pub fn review(&mut self, result: &AttemptResult<Judgement>) -> bool {
        let before = self.pending.clone();
        if !matches!(result, AttemptResult::Failed(Stage::Compile, _)) {
            self.advance(Reached::Compiled);
        }
        let has_changed = match result {
            AttemptResult::Compiled => self.disable_untried(),
            AttemptResult::Passed(_) | AttemptResult::Scored(_) => self.reject_tests_that_demand_bugs(),
            _ => false,
        };
        if has_changed {
            self.tidy();
            return false;
        }
        let complaint = match result {
            AttemptResult::Compiled => None,
            AttemptResult::Passed(_) => {
                self.advance(Reached::Passed);
                None
            }
            AttemptResult::Scored(judgement) => self.review_score(judgement),
            AttemptResult::Failed(_, Feedback::CompileErrors(errors)) => self.blame_errors(errors),
            AttemptResult::Failed(_, Feedback::TestFailures(failures)) => self.blame_failures(failures),
            AttemptResult::Failed(_, Feedback::Stalled(reason)) => self.blame_stall(reason),
        };
        if complaint.is_none() && !matches!(result, AttemptResult::Failed(..)) {
            self.advance(Reached::Kept);
            self.kept.append(&mut self.pending);
            self.kept_runs.clone_from(&self.runs);
            self.retried.clear();
            if let AttemptResult::Scored(judgement) = result {
                self.best = Some(*judgement.clone());
            }
            return true;
        }
        if self.pending == before {
            // Run once more, so that another author's flaky test does not get all the model's tests rejected.
            if !matches!(result, AttemptResult::Failed(Stage::Compile, _))
                && !std::mem::replace(&mut self.has_run_again, true)
            {
                return false;
            }
            let reason = format!("With it in the suite, {}", complaint.unwrap_or_default());
            before.keys().for_each(|file| self.note(file, "", Cause::Unfit, &reason));
            self.pending.clear();
        }
        self.tidy();
        false
    }

    // Each function below withdraws the tests that it can blame. It also describes the problem, in case it can blame
    // none.

    fn blame_errors(&mut self, errors: &[CompileError]) -> Option<String> {
        let compiled = self.pending.clone();
        for error in errors {
            let Some((file, class)) = compiled.iter().find(|(file, _)| self.layout.display(file) == error.file) else {
                continue;
            };
            let cause = Cause::CompileError(self.secrets.known_only().mask(error.line_in(&self.render(file, class))));
            match class.part_at(error.line as usize, &self.preamble(file)) {
                FilePart::Member(member) => {
                    self.note(file, &member.name, cause, &error.message);
                    self.withdraw(file, member);
                }
                FilePart::Imports(imports) => {
                    let imports = imports_to_blame(imports, error, |import| Some(import.simple_name()));
                    self.note(file, "", cause, &error.message);
                    let holders = [self.pending.get_mut(file)].into_iter().flatten();
                    holders.for_each(|class| class.imports.retain(|other| !imports.contains(&other)));
                }
                FilePart::Frame => {
                    self.note(file, "", cause, &error.message);
                    self.pending.remove(file);
                }
            }
        }
        errors.first().map(|error| format!("this does not compile: {error}"))
    }

    fn blame_failures(&mut self, failures: &[TestFailure]) -> Option<String> {
        failures.iter().filter(|it| it.test.method.is_empty()).for_each(|it| self.blame_loading(&it.message));
        let (mut tried, mut suspects) = (self.pending_tests(), Vec::new());
        tried.retain(|(file, member)| {
            let mut own = failures.iter().filter(|failure| self.is_run_of(&failure.test, file, member));
            let suspect = own.find_map(|failure| self.examine(failure, file, &self.pending[file], member));
            suspect.map(|suspect| suspects.push((file.clone(), member.name.clone(), suspect))).is_none()
        });
        for TestFailure { test, message, location } in failures {
            let reason = location
                .as_ref()
                .map_or(message.clone(), |position| format!("{message}\nat {}", self.source_at(position)));
            if let Some((file, member)) = tried.iter().find(|(file, member)| self.is_run_of(test, file, member)) {
                self.note(file, &member.name, Cause::Failure, &reason);
            } else if let Some((file, _)) = tried.iter().find(|(file, _)| self.name_of(file, "") == *test) {
                self.note(file, "", Cause::Failure, &reason);
            }
        }
        for (file, member) in &tried {
            if failures.iter().any(|failure| failure.test == self.name_of(file, "")) {
                self.pending.remove(file);
            } else if failures.iter().any(|failure| self.is_run_of(&failure.test, file, member)) {
                self.withdraw(file, member);
            }
        }
        suspects.into_iter().for_each(|(file, test, suspect)| self.keep_disabled(&file, &test, suspect));
        self.advance(Reached::Passed);
        failures.first().map(|failure| format!("this fails: {failure}"))
    }

    /// Python finds a wrong import only as it loads the file, and then runs no test.
    fn blame_loading(&mut self, message: &str) {
        let cause = message.lines().rev().find_map(|line| line.strip_prefix("E ")).unwrap_or(message).trim();
        let error = |found: regex::Captures| {
            Some(CompileError { file: found[1].to_owned(), line: found[2].parse().ok()?, message: cause.to_owned() })
        };
        let found = pattern!(r"(?m)^(.+\.py):(\d+): in <module>").captures_iter(message);
        self.blame_errors(&found.filter_map(error).collect::<Vec<_>>());
    }

    /// After a time-out or a crash, the test that was running is to blame.
    fn blame_stall(&mut self, reason: &str) -> Option<String> {
        self.blame_loading(reason);
        for (file, member) in self.candidates() {
            if self.runs.iter().any(|run| run.is_unfinished && self.is_run_of(&run.test, &file, &member)) {
                self.note(&file, &member.name, Cause::Failure, reason);
                self.withdraw(&file, &member);
            }
        }
        Some(format!("there is no result: {reason}"))
    }

    /// `None` if the pending tests have passed.
    fn review_score(&mut self, judgement: &Judgement) -> Option<String> {
        self.advance(Reached::Passed);
        let all = self.current().flat_map(|(file, class)| class.tests().map(move |test| (file.clone(), test.clone())));
        let all = all.filter(|(file, test)| !self.is_disabled(file, &test.name));
        let flawed = all.filter_map(|(file, test)| Some((self.flaw(judgement, &file, &test)?, file, test)));
        let flawed: Vec<_> = flawed.filter(|_| self.is_trying()).collect();
        for (reason, file, test) in &flawed {
            if self.pending.contains_key(file) {
                self.note(file, &test.name, Cause::Unfit, reason);
                self.withdraw(file, test);
            }
        }
        match flawed.first() {
            Some((reason, file, test)) => Some(format!("{} is unfit: {reason}", self.name_of(file, &test.name))),
            None => self.compare(judgement),
        }
    }

    fn flaw(&self, judgement: &Judgement, file: &str, test: &Member) -> Option<String> {
        let lists = [
            ("It calls no API", &judgement.silent),
            ("It is brittle", &judgement.brittle),
            ("It cannot be judged", &judgement.set_aside),
        ];
        let noted = lists.iter().find_map(|(flaw, notes)| {
            Some(format!("{flaw}. {}", notes.iter().find(|note| self.is_run_of(&note.test, file, test))?.reason))
        });
        let can_fail = judgement.able_to_fail.iter().any(|name| self.is_run_of(name, file, test));
        noted.or((!can_fail).then(|| NEVER_FAILS.to_owned()))
    }

    /// Blames the tests that receive a new reply without checking it, or that are weaker than the tests they replace.
    fn compare(&mut self, judgement: &Judgement) -> Option<String> {
        let best = self.best.clone().filter(|_| self.is_trying())?;
        let (old, new, candidates) = (best.score, judgement.score, self.candidates());
        let is_replacement = |file: &str, test: &Member| self.kept_version(file, test).is_some();
        let replacements: Vec<_> = candidates.iter().filter(|(file, test)| is_replacement(file, test)).collect();
        // Without a draft, reaching more operations matters most. With a draft, the rate must not fall below the
        // draft's.
        let has_grown = !self.has_draft && new.operations.reached > old.operations.reached;
        let has_lost = new.operations.reached < old.operations.reached
            || !replacements.is_empty()
                && (new.faults.caught < old.faults.caught || new.behaviour.caught < old.behaviour.caught);
        // A test that catches a new behaviour fault may lower the rate, as long as the goal is still met.
        let has_grown = has_grown || new.behaviour.caught > old.behaviour.caught;
        let is_worse = has_lost
            || new.faults.rate() < old.faults.rate() && !has_grown
            || new.tests.brittle > old.tests.brittle
            || best.shortfalls.is_empty() && !judgement.shortfalls.is_empty();
        if !is_worse {
            return None;
        }
        let name =
            |escape: &Escape| format!("{} {}: {} on {}", escape.operation, escape.status, escape.fault, escape.field);
        let known: HashSet<String> = best.escapes.iter().map(name).collect();
        for candidate @ (file, test) in &candidates {
            let saw = |escape: &&Escape| escape.seen_by.iter().any(|seer| self.is_run_of(seer, file, test));
            let escapes = judgement.escapes.iter().filter(saw).map(name).filter(|escape| !known.contains(escape));
            let escapes: Vec<String> = escapes.take(MAX_NAMED_ESCAPES).collect();
            if !escapes.is_empty() {
                self.note(
                    file,
                    &test.name,
                    Cause::Escapes,
                    &format!("It lets new faults escape:\n{}", escapes.join("\n")),
                );
            } else if has_lost && replacements.contains(&candidate) {
                self.note(file, &test.name, Cause::Unfit, "It covers less than its earlier version, which stays.");
            } else {
                continue;
            }
            self.withdraw(file, test);
        }
        Some(format!(
            "the score falls to {} on {} operations with {} brittle tests, from {} on {}.",
            new.faults.percent(),
            new.operations.reached,
            new.tests.brittle,
            old.faults.percent(),
            old.operations.reached
        ))
    }

    fn pending_tests(&self) -> Vec<(String, Member)> {
        self.pending.iter().flat_map(|(file, class)| class.tests().map(|test| (file.clone(), test.clone()))).collect()
    }

    pub(super) fn is_run_of(&self, run: &TestName, file: &str, test: &Member) -> bool {
        test.role == Role::Test && is_run_of(self.style.language(), &self.name_of(file, &test.name), run)
    }

    /// The code at `UserFlowTest.java:42`, since lines move as tests are taken out.
    fn source_at(&self, location: &str) -> String {
        let code = location.rsplit(" from ").next().unwrap_or(location).split_once(':').and_then(|(name, line)| {
            let (file, class) = self.offered.iter().find(|(file, _)| name_of(file) == name)?;
            let source = self.render(file, self.pending.get(file).unwrap_or(class));
            Some(format!("`{}`", source.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?.trim()))
        });
        code.unwrap_or_else(|| location.to_owned())
    }
}
