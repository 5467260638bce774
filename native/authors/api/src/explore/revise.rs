//! Acts on what the last attempt showed.

use std::collections::BTreeSet;

use antigen_base::{Result, pattern};
use antigen_engine::AttemptResult;
use antigen_events::{CompileError, Feedback, Judgement, TestFailure, TestName};

use super::observe::ROUNDS;
use super::{Explorer, Knowledge, Obstacle};
use crate::behaviour::TestPlan;
use crate::scenario::{Purpose, Scenario, TestId};

/// A test that fails first stops counting on the field that it failed on, then on any value, and then is dropped.
const MAX_STRIKES: u32 = 3;

impl Explorer<'_> {
    /// Watching a test again adds the forms of reply that it had not seen.
    pub(super) fn revise(&mut self, last: &AttemptResult<Judgement>) -> Result<()> {
        let (faulty, weak): (Vec<(&TestName, String)>, Vec<&TestName>) = match last {
            AttemptResult::Failed(_, Feedback::TestFailures(failures)) => {
                (failures.iter().map(|it| (&it.test, self.with_failing_line(it))).collect(), Vec::new())
            }
            AttemptResult::Scored(judgement) => (
                judgement
                    .brittle
                    .iter()
                    .chain(&judgement.set_aside)
                    .map(|note| (&note.test, note.reason.clone()))
                    .collect(),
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
            if let Some((_, message)) = faulty.iter().find(|(test, _)| scenario.name.name == **test) {
                let is_explained = self.known.volatile.learn_from_failure(message);
                scenario.strikes = (scenario.strikes + 1).max(if is_explained { 1 } else { 2 });
            }
        }
        self.drop_tests("its test did not pass reliably", |scenario| scenario.strikes >= MAX_STRIKES);
        self.revise_plans(|plan| faulty.iter().any(|(test, _)| plan.name.name == **test));
        if let Some(judgement) = last.score() {
            self.close_gaps(judgement)?;
        }
        let revisited: Vec<&TestName> = faulty.iter().map(|(test, _)| *test).chain(weak).collect();
        (0..ROUNDS)
            .try_for_each(|_| self.observe_each(|scenario| revisited.iter().any(|test| scenario.name.name == **test)))
    }

    /// Entries that tie may come in any order, in each list that shows them. Paging is still worth a test there. Any
    /// other plan claims nothing that it could do without.
    fn revise_plans(&mut self, is_faulty: impl Fn(&TestPlan) -> bool) {
        let Knowledge { plans, templates, .. } = &mut self.known;
        plans.retain(|plan| !is_faulty(plan) || plan.compares_pages());
        let maker = |plan: &TestPlan| Some(templates.listings.get(&plan.operation)?.identity.operation);
        let may_tie: BTreeSet<_> = plans.iter().filter(|plan| is_faulty(plan)).map(maker).collect();
        for plan in plans.iter_mut().filter(|plan| plan.compares_pages() && may_tie.contains(&maker(plan))) {
            plan.steps.pop();
            plan.runs.iter_mut().for_each(|run| run.exchanges.truncate(plan.steps.len()));
        }
    }

    /// The test that holds the line of an error, or where it is in none, all those of its file.
    fn tests_at(&self, error: &CompileError) -> Vec<TestId> {
        let names = self.known.scenarios.iter().map(|it| &it.name).chain(self.known.plans.iter().map(|it| &it.name));
        let of_file: Vec<TestId> = names.filter(|it| error.file.ends_with(&format!("/{}", it.file))).cloned().collect();
        let source = of_file.first().and_then(|test| self.known.written.files.get(&test.file));
        let above: Vec<&str> = source.into_iter().flat_map(|it| it.lines()).take(error.line as usize).collect();
        let declared = |line: &&str| {
            let name = pattern!(r#"^\s*(?:void |def |test\b[^"]*")([\w ]+)"#).captures(line)?;
            of_file.iter().find(|test| test.name.method == name[1]).cloned()
        };
        above.iter().rev().find_map(declared).map_or(of_file.clone(), |test| vec![test])
    }

    /// A plain assertion names its field only in its own code.
    fn with_failing_line(&self, failure: &TestFailure) -> String {
        let line = failure.location.as_ref().and_then(|location| {
            let (file, line) = location.rsplit(" from ").next()?.split_once(':')?;
            self.known.written.files.get(file)?.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)
        });
        format!("{}\n{}", failure.message, line.unwrap_or_default())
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
