//! Acts on what the last attempt showed.

use std::collections::BTreeSet;

use antigen_base::Result;
use antigen_engine::AttemptResult;
use antigen_events::{CompileError, Feedback, Judgement, TestName};

use super::observe::ROUNDS;
use super::{Explorer, Obstacle};
use crate::scenario::{Purpose, Scenario};

/// A test that fails first stops counting on the field that it failed on, then on any value, and then is dropped.
const MAX_STRIKES: u32 = 3;

impl Explorer<'_> {
    /// Watching a test again adds the forms of reply that it had not seen.
    pub(super) fn revise(&mut self, last: &AttemptResult<Judgement>) -> Result<()> {
        let (faulty, weak): (Vec<(&TestName, &str)>, Vec<&TestName>) = match last {
            AttemptResult::Failed(_, Feedback::TestFailures(failures)) => {
                (failures.iter().map(|it| (&it.test, &*it.message)).collect(), Vec::new())
            }
            AttemptResult::Scored(judgement) => (
                judgement.brittle.iter().chain(&judgement.set_aside).map(|note| (&note.test, &*note.reason)).collect(),
                judgement.escapes.iter().flat_map(|escape| escape.seen_by.first()).collect(),
            ),
            AttemptResult::Failed(_, Feedback::CompileErrors(errors)) => {
                let broken: Vec<_> = errors.iter().flat_map(|error| self.tests_at(error)).collect();
                self.drop_tests("its test did not compile", |scenario| broken.contains(&scenario.name));
                self.known.plans.retain(|plan| !broken.contains(&plan.name));
                return Ok(());
            }
            AttemptResult::Failed(_, Feedback::Stalled(_)) => {
                self.shorten_after_stall();
                return Ok(());
            }
            AttemptResult::Compiled | AttemptResult::Passed(_) => return Ok(()),
        };
        for scenario in &mut self.known.scenarios {
            if let Some((_, message)) = faulty.iter().find(|(test, _)| is_named(scenario, test)) {
                let is_explained = self.known.volatile.learn_from_failure(message);
                scenario.strikes = (scenario.strikes + 1).max(if is_explained { 1 } else { 2 });
            }
        }
        self.drop_tests("its test did not pass reliably", |scenario| scenario.strikes >= MAX_STRIKES);
        // A plan claims nothing that it could do without.
        self.known.plans.retain(|plan| !faulty.iter().any(|(test, _)| has_name(&plan.name, test)));
        if let Some(judgement) = last.score() {
            self.close_gaps(judgement)?;
        }
        let revisited: Vec<&TestName> = faulty.iter().map(|(test, _)| *test).chain(weak).collect();
        (0..ROUNDS)
            .try_for_each(|_| self.observe_each(|scenario| revisited.iter().any(|test| is_named(scenario, test))))
    }

    /// The test that holds the line of an error, or where it is in none, all those of its class.
    fn tests_at(&self, error: &CompileError) -> Vec<(String, String)> {
        let names = self.known.scenarios.iter().map(|it| &it.name).chain(self.known.plans.iter().map(|it| &it.name));
        let of_class: Vec<_> =
            names.filter(|(class, _)| error.file.ends_with(&format!("/{class}.java"))).cloned().collect();
        let source = of_class.first().and_then(|(class, _)| self.known.written.files.get(&format!("{class}.java")));
        let above: Vec<&str> = source.into_iter().flat_map(|it| it.lines()).take(error.line as usize).collect();
        let declared =
            |line: &&str| of_class.iter().find(|(_, method)| line.trim() == format!("void {method}() {{")).cloned();
        above.iter().rev().find_map(declared).map_or(of_class.clone(), |test| vec![test])
    }

    /// Gives each operation that has a behaviour gap the tests for which a large spec had no room.
    fn close_gaps(&mut self, judgement: &Judgement) -> Result<()> {
        let with_gaps: BTreeSet<&str> = judgement.behaviour_gaps.iter().map(|gap| gap.operation.as_str()).collect();
        let has_test = |&id: &usize| {
            self.known.scenarios.iter().any(|it| it.call.operation == id && it.purpose == Purpose::Succeeds)
        };
        let mut open = self.allowed.clone();
        open.retain(|id| {
            with_gaps.contains(&*self.operation(*id).to_string()) && has_test(id) && !self.known.deepened.contains(id)
        });
        // Where the goal is another one, more tests would only make the attempt slow.
        if open.is_empty() || !judgement.wants_behaviour {
            return Ok(());
        }
        self.known.deepened.extend(&open);
        let is_new = |new: &Scenario| {
            let is_same = |old: &Scenario| old.call.operation == new.call.operation && old.purpose == new.purpose;
            !new.purpose.accepts(200) && !self.known.scenarios.iter().any(is_same)
        };
        let new: Vec<Scenario> = open.iter().flat_map(|&id| self.proposer().propose(id)).filter(is_new).collect();
        self.known.scenarios.extend(new);
        self.observe_each(|scenario| scenario.runs.is_empty())?;
        self.known.scenarios.retain(|scenario| !scenario.runs.is_empty() || scenario.finding.is_some());
        self.known.scenarios.sort_by_key(|scenario| (scenario.call.operation, scenario.finding.is_some()));
        self.plan_for(&open)
    }

    pub(super) fn drop_tests(&mut self, reason: &str, is_dropped: impl Fn(&Scenario) -> bool) {
        for dropped in self.known.scenarios.extract_if(.., |scenario| is_dropped(scenario)) {
            if dropped.purpose == Purpose::Succeeds {
                self.known.obstacles.insert(dropped.call.operation, Obstacle::unreliable(reason));
            }
        }
    }
}

fn is_named(scenario: &Scenario, test: &TestName) -> bool {
    has_name(&scenario.name, test)
}

pub(super) fn has_name((class, method): &(String, String), test: &TestName) -> bool {
    test.method == *method && test.class.rsplit('.').next() == Some(class)
}
