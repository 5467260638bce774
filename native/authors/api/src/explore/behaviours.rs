//! Runs the plans of behaviour tests, and keeps those that hold every time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use antigen_base::Result;
use serde_json::Value;

use super::Explorer;
use super::observe::ROUNDS;
use crate::behaviour::{Alternatives, Expect, Planner, Second, Step, Test, TestPlan, Topic, Walk, Weight};
use crate::call::{Actor, Call, OperationId, Part};
use crate::paging::MAX_PAGES;
use crate::request::{Draft, Style};
use crate::run::{Exchange, Run};
use crate::scenario::{Bug, Purpose, Status};
use crate::value::value_at;

/// An order that is random holds this often in a row once in a thousand times.
const ROUNDS_FOR_A_GUESS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Holds,
    /// The plan is not for this server.
    Unfit,
    /// The step at this position shows the suspected bug.
    Wrong(usize),
}

impl Explorer<'_> {
    pub(super) fn planner<'p>(&'p self, seconds: &'p BTreeMap<OperationId, Second>, is_thorough: bool) -> Planner<'p> {
        let (templates, scenarios) = (&self.known.templates, &self.known.scenarios[..]);
        Planner { proposer: self.proposer(), spec: self.spec, templates, scenarios, seconds, is_thorough }
    }

    pub(super) fn observe_behaviours(&mut self) -> Result<()> {
        self.find_seconds()?;
        self.plan_for(&self.allowed.clone())?;
        self.observe_absences()?;
        if self.altered_header().is_some() {
            for plan in self.planner(&self.known.seconds, true).altered_tokens() {
                self.keep_first_that_holds(vec![plan])?;
            }
        }
        self.observe_access()
    }

    /// What cannot be made can still be asked for in vain.
    fn observe_absences(&mut self) -> Result<()> {
        let is_open = |id: &&OperationId| !self.is_reached(**id) && self.was_tried_in_vain(**id);
        for id in self.allowed.iter().filter(is_open).copied().collect::<Vec<_>>() {
            let Some(path) = self.linker(id).paths().into_iter().next().filter(|_| !self.is_late()) else { continue };
            let login = self.known.templates.usual_session().map(|session| session.token.operation);
            let frame = Call { operation: id, after: Vec::from_iter(login), ..Call::default() };
            let call = self.call_of(&mut Draft::new(&path, Style::Minimal, 0), &frame);
            for alternatives in self.planner(&self.known.seconds, self.is_thorough(id)).absences(&call) {
                self.keep_first_that_holds(alternatives)?;
            }
        }
        Ok(())
    }

    /// Tries the plans of these operations that have not been tried.
    pub(super) fn plan_for(&mut self, operations: &BTreeSet<OperationId>) -> Result<()> {
        for &id in operations {
            if !self.is_reached(id) || self.is_late() {
                continue;
            }
            for alternatives in self.planner(&self.known.seconds, self.is_thorough(id)).plans(id) {
                let key = (
                    id,
                    alternatives[0].title.clone(),
                    alternatives[0].steps.last().map(|it| format!("{:?}", it.call)),
                );
                if self.known.tried_plans.insert(key) {
                    self.keep_first_that_holds(alternatives)?;
                }
            }
        }
        // A plan says all that these do, and more.
        let plans = &self.known.plans;
        self.known.scenarios.retain(|scenario| {
            let topic = match &scenario.purpose {
                Purpose::Filters { parameter, .. } if scenario.finding.is_none() => Topic::Filter(parameter.clone()),
                Purpose::Pages if scenario.finding.is_none() => Topic::Pages,
                _ => return true,
            };
            !plans.iter().any(|plan| plan.operation == scenario.call.operation && plan.topic == topic)
        });
        Ok(())
    }

    fn find_seconds(&mut self) -> Result<()> {
        let templates = &self.known.templates;
        let has_test = |id: &OperationId| {
            self.known.scenarios.iter().any(|it| it.call.operation == *id && it.purpose == Purpose::Succeeds)
        };
        let makers = templates
            .reached
            .keys()
            .copied()
            .filter(|&id| templates.creates(id) && templates.makes_own(id) && !templates.call(id).runs_alone);
        for maker in makers.filter(has_test).collect::<Vec<_>>() {
            let refers = self.known.templates.call(maker).body.iter().any(|body| !body.links().is_empty());
            for way in [Second::SameSetUp].into_iter().chain(refers.then_some(Second::OwnReferences)) {
                let mut plan = self.planner(&BTreeMap::from([(maker, way)]), false).two_of(maker);
                if !self.is_late() && self.run_plan(&mut plan)? == Outcome::Holds && !self.made_the_same_twice(&plan) {
                    self.known.seconds.insert(maker, way);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Some creates give back the thing that is there, such as a user's one draft.
    fn made_the_same_twice(&self, plan: &TestPlan) -> bool {
        let Some(read) = self.known.templates.on_product_of(plan.operation, "GET") else { return false };
        let ids: Vec<_> = read.path.last().into_iter().flat_map(|(_, id)| id.links()).collect();
        let made: Vec<_> = plan.runs[0].exchanges.iter().filter(|it| it.operation == plan.operation).collect();
        let ([id], [first, second]) = (&ids[..], &made[..]) else { return false };
        let [one, other] = [first, second].map(|it| value_at(it.part(id.part), &id.keys));
        id.operation == plan.operation && first.address == second.address && one.is_some() && one == other
    }

    /// If none does, and all show the suspected bug, the first is kept as a disabled test.
    fn keep_first_that_holds(&mut self, alternatives: Alternatives) -> Result<()> {
        let (mut wrong, count) = (Vec::new(), alternatives.len());
        for mut plan in alternatives {
            let outcome = self.watch(&mut plan)?;
            tracing::debug!("{outcome:?} after {} runs: {}", plan.runs.len(), plan.title);
            match outcome {
                Outcome::Holds => {
                    self.known.plans.push(plan);
                    return Ok(());
                }
                Outcome::Wrong(location) => wrong.push((plan, location)),
                Outcome::Unfit => {}
            }
        }
        let first = (wrong.len() == count).then(|| wrong.swap_remove(0));
        self.known.plans.extend(first.and_then(|(plan, location)| self.as_finding(plan, location)));
        Ok(())
    }

    fn as_finding(&self, mut plan: TestPlan, position: usize) -> Option<TestPlan> {
        let ((kind, problem), operation) = (plan.suspicion.clone()?, self.operation(plan.operation));
        let is_same = |bug: &Bug| bug.operation == plan.operation && bug.summary.ends_with(&problem);
        if self.known.plans.iter().flat_map(|it| &it.finding).any(is_same) {
            return None;
        }
        plan.steps.truncate(position + 1);
        let (last, exchanges) = (&plan.steps[position], &plan.runs[0].exchanges);
        let right = match last.expect {
            expect if expect.accepts(exchanges[position].status) => {
                Status::of(self.operation(last.call.operation), exchanges[position].status)
            }
            Expect::Success => Status::Success,
            _ => Status::Refusal,
        };
        let summary = self.settings.secrets.mask_own_text(&format!("{operation} {problem}"));
        let curl = exchanges.iter().rfind(|it| it.operation == plan.operation)?.curl.clone();
        let finding =
            Bug { cause: summary.clone(), summary, operation: plan.operation, kind, right, checks: Vec::new(), curl };
        Some(TestPlan { finding: Some(finding), ..plan })
    }

    /// Runs a plan until it has ended the same way often enough.
    pub(super) fn watch(&mut self, plan: &mut TestPlan) -> Result<Outcome> {
        self.show_progress("testing the behaviour of", plan.operation);
        let first = if self.is_late() { Outcome::Unfit } else { self.run_plan(plan)? };
        let is_worth_repeating = first == Outcome::Holds || first != Outcome::Unfit && plan.suspicion.is_some();
        let rounds = match first {
            Outcome::Holds if plan.is_plain_refusal(&self.known.templates) => 1,
            Outcome::Holds if !plan.is_guess => ROUNDS,
            _ => ROUNDS_FOR_A_GUESS,
        };
        for _ in (1..rounds).filter(|_| is_worth_repeating) {
            if self.run_plan(plan)? != first {
                return Ok(Outcome::Unfit);
            }
        }
        for step in plan.steps.iter_mut().filter(|_| first == Outcome::Holds) {
            let spelled_out: Option<Vec<_>> = step.assertions.drain(..).map(|it| it.spelled_out(&plan.runs)).collect();
            let Some(assertions) = spelled_out else { return Ok(Outcome::Unfit) };
            step.assertions = assertions.concat();
        }
        Ok(first)
    }

    fn run_plan(&mut self, plan: &mut TestPlan) -> Result<Outcome> {
        let (mut run, mut outcome) = (Run::default(), Outcome::Holds);
        let had_assertions = plan.steps.iter().any(|step| !step.assertions.is_empty());
        for (position, step) in plan.steps.iter_mut().enumerate() {
            (run.bindings, run.token) = (Some(step.bindings.clone()), None);
            let exchange = match &step.walk {
                Some(walk) => self.walk(&step.call, walk, &mut run)?,
                None => self.server.send(&step.call, &mut run, &self.known.templates)?,
            };
            let is_steady = plan
                .runs
                .iter()
                .all(|earlier| earlier.exchanges.get(position).is_none_or(|it| it.status == exchange.status));
            outcome = if is_steady { self.judge_step(step, position, &exchange, &run) } else { Outcome::Unfit };
            if outcome != Outcome::Holds {
                break;
            }
        }
        self.clean_up_after(plan, &run)?;
        plan.runs.push(run);
        let says_nothing =
            had_assertions && plan.steps.iter().all(|step| step.assertions.is_empty() && !step.is_decisive);
        Ok(if says_nothing { Outcome::Unfit } else { outcome })
    }

    fn judge_step(&self, step: &mut Step, position: usize, exchange: &Exchange, run: &Run) -> Outcome {
        let templates = &self.known.templates;
        // The test would delete a thing that may be somebody else's.
        let is_doubtful =
            exchange.is_unproven && templates.clean_ups.get(&exchange.operation).is_some_and(|it| !it.is_permitted);
        let is_as_usual = !step.is_set_up || exchange.status == templates.reached[&exchange.operation].sample.status;
        if is_doubtful || templates.cannot_delete(exchange) || !is_as_usual || exchange.is_refusal_in_body() {
            return Outcome::Unfit;
        }
        if !step.expect.accepts(exchange.status) {
            let is_telling = exchange.succeeded() || matches!(exchange.status, 404 | 410);
            return if step.is_decisive && is_telling { Outcome::Wrong(position) } else { Outcome::Unfit };
        }
        step.assertions.retain_mut(|it| it.fit_to(run));
        for assertion in &mut step.assertions {
            if let Test::Keeps(_, fields) = &mut assertion.test {
                fields.retain(|keys| !self.known.volatile.holds(exchange.operation, crate::value::last_name(keys)));
            }
        }
        match step.assertions.iter().find(|it| !it.holds(run)).map(|it| it.weight) {
            None => Outcome::Holds,
            Some(Weight::Decisive) => Outcome::Wrong(position),
            Some(_) => Outcome::Unfit,
        }
    }

    /// As the generated `Pages.upTo` does. The run gets one exchange, whose reply is all the entries.
    fn walk(&mut self, call: &Call, walk: &Walk, run: &mut Run) -> Result<Arc<Exchange>> {
        let (mut entries, mut whole) =
            (Vec::<Value>::new(), Exchange { operation: call.operation, ..Exchange::default() });
        let wanted: Vec<Option<Value>> = walk.wanted.iter().map(|it| run.evaluate(it)).collect();
        let mut pages = Vec::new();
        while let Some(call) = walk.paging.next(call, &pages, entries.len()).filter(|_| pages.len() < MAX_PAGES) {
            let exchange = self.server.send(&call, &mut run.clone(), &self.known.templates)?;
            pages.push(Arc::clone(&exchange));
            let Some(found) = value_at(exchange.part(Part::Reply), &walk.list)
                .and_then(Value::as_array)
                .filter(|_| exchange.status == 200)
            else {
                break;
            };
            entries.extend(found.iter().cloned());
            let is_found = |id: &Option<Value>| entries.iter().any(|entry| value_at(entry, &walk.keys) == id.as_ref());
            let is_last = found.is_empty() || walk.paging.next(&call, &pages, entries.len()).is_none();
            if is_last || wanted.iter().all(is_found) {
                (whole.status, whole.curl) = (200, exchange.curl.clone());
                break;
            }
        }
        let whole = Arc::new(Exchange { reply: Some(entries.into()), pages, ..whole });
        run.exchanges.push(Arc::clone(&whole));
        Ok(whole)
    }

    fn clean_up_after(&mut self, plan: &TestPlan, run: &Run) -> Result<()> {
        let templates = &self.known.templates;
        let deleted = |delete: &Call, view: &mut Run| {
            let path = view.evaluate_members(&delete.path);
            let is_it = |it: &Arc<Exchange>| it.operation == delete.operation && Some(&it.path) == path.as_ref();
            // A call that needs the delete before it may bring the thing back.
            let may_restore = plan.steps.iter().any(|step| step.call.after.contains(&delete.operation));
            !may_restore && run.exchanges.iter().any(|it| it.succeeded() && is_it(it))
        };
        for (position, (step, made)) in plan.steps.iter().zip(&run.exchanges).enumerate().rev() {
            let Some(delete) = templates.clean_up_of(&step.call).filter(|_| made.succeeded()) else { continue };
            let mut bindings = step.bindings.clone();
            // An account is deleted with the token that a later step got for it.
            let is_its_login = |(_, it): &(usize, &Step)| {
                templates.is_login(it.call.operation) && it.bindings.get(&made.operation) == Some(&position)
            };
            let login = plan.steps.iter().enumerate().take(run.exchanges.len()).find(is_its_login);
            bindings
                .extend([(made.operation, position)].into_iter().chain(login.map(|(at, it)| (it.call.operation, at))));
            let mut view = Run { bindings: Some(bindings), token: None, ..run.clone() };
            if !deleted(&delete, &mut view) {
                let actor = if delete.actor == Actor::Owner && step.call.actor == Actor::Stranger {
                    Actor::Stranger
                } else {
                    delete.actor
                };
                self.server.send(&Call { actor, ..delete }, &mut view, templates)?;
            }
        }
        Ok(())
    }
}
