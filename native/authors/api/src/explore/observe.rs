//! Runs each test as it will be written, more than once, and keeps those that behave the same every time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use antigen_base::Result;
use serde_json::Value;

use super::{CallResult, Explorer, Obstacle};
use crate::call::{Call, Change, Expr, MIN_RANDOM, Part};
use crate::run::{Exchange, Run};
use crate::scenario::{ExpectedEffect, FollowUp, Purpose, Scenario};
use crate::value::{is_scalar, last_name, nodes, value_at};
use crate::words;

/// The first round leaves behind whatever cannot be deleted, and the second sees lists with that in them.
pub(super) const ROUNDS: usize = 2;
/// A read is cheap, so it is repeated to show up the values that change by themselves.
const REREADS: usize = 3;
/// Later tests have longer set-ups than those that have been timed.
const TIME_MARGIN: u32 = 2;
/// The fields by which a thing that is kept says that it is deleted.
const DELETION_MARKS: &str = "status state deleted removed archived active enabled disabled trashed";

impl Explorer<'_> {
    pub(super) fn observe_all(&mut self) -> Result<()> {
        self.known.scenarios = self.proposals();
        if !self.settings.live {
            self.known.scenarios.retain(|scenario| scenario.purpose == Purpose::Succeeds);
            self.known.scenarios.iter_mut().for_each(|scenario| scenario.follow_up = None);
        }
        for round in 0..if self.settings.live { ROUNDS } else { 1 } {
            tracing::debug!("round {} of {} tests", round + 1, self.known.scenarios.len());
            // A refusal has no values to tell apart.
            self.observe_each(|scenario| round == 0 || scenario.purpose.accepts(200))?;
            if round == 0 && self.settings.live {
                self.observe_mended_calls()?;
            }
        }
        self.known.scenarios.retain(|scenario| !scenario.runs.is_empty());
        self.leave_out_harmful_tests();
        if self.settings.live {
            self.note_broken_promises();
            self.note_lost_writes();
            self.note_wrong_totals();
            self.note_crashes();
            tracing::debug!("the tests of behaviour are next");
            self.observe_behaviours()?;
            self.leave_out_harmful_tests();
            self.note_outages();
        }
        self.known.scenarios.sort_by_key(|scenario| (scenario.call.operation, scenario.finding.is_some()));
        Ok(())
    }

    fn observe_mended_calls(&mut self) -> Result<()> {
        let changed = self.mend_broken_calls()?;
        if changed.is_empty() {
            return Ok(());
        }
        self.known.scenarios.retain(|scenario| !changed.contains(&scenario.call.operation));
        self.known.obstacles.retain(|id, _| !changed.contains(id));
        let proposals: Vec<_> = changed.iter().flat_map(|&id| self.proposer().propose(id)).collect();
        self.known.scenarios.extend(proposals);
        self.observe_each(|scenario| changed.contains(&scenario.call.operation))
    }

    /// An operation may have set off the tripwire only after its tests had been watched.
    fn leave_out_harmful_tests(&mut self) {
        let (known, ownership) = (&mut self.known, &self.settings.ownership);
        known.templates.clean_ups.retain(|_, delete| ownership.dropped(delete.operation).is_none());
        known.plans.retain(|plan| plan.steps.iter().all(|step| ownership.dropped(step.call.operation).is_none()));
        known.scenarios.retain(|scenario| {
            let refusal = scenario
                .runs
                .iter()
                .take(1)
                .flat_map(|run| &run.exchanges)
                .find_map(|exchange| ownership.dropped(exchange.operation));
            known.obstacles.extend(refusal.iter().map(|it| (scenario.call.operation, Obstacle::left_out(it))));
            refusal.is_none()
        });
    }

    pub(super) fn observe_each(&mut self, is_chosen: impl Fn(&Scenario) -> bool) -> Result<()> {
        let mut scenarios: Vec<(usize, Scenario)> =
            std::mem::take(&mut self.known.scenarios).into_iter().enumerate().collect();
        // Should one read leave a mark on what the next shows, another order in each round brings that out.
        if scenarios.iter().any(|(_, scenario)| scenario.runs.len() % 2 == 1) {
            scenarios.reverse();
        }
        // Tests with the same set-up share it until one changes it, so those that do come last.
        let changes = |scenario: &Scenario| {
            scenario.purpose.accepts(200)
                && (self.operation(scenario.call.operation).usual_method != "GET"
                    || !self.only_reads(scenario.call.operation))
        };
        scenarios.sort_by_cached_key(|(_, scenario)| {
            let fields =
                self.known.templates.earlier_fields(&scenario.call).into_iter().map(|it| (it.operation, it.key));
            (self.known.templates.set_up(&scenario.call), fields.collect::<Vec<_>>(), changes(scenario))
        });
        let is_first = |scenario: &Scenario| scenario.purpose == Purpose::Succeeds && scenario.runs.is_empty();
        let (mut firsts_left, mut firsts_done) = (scenarios.iter().filter(|(_, it)| is_first(it)).count() as u32, 0);
        let mut time_on_firsts = Duration::ZERO;
        let (mut kept, mut guarded, mut last_set_up) = (Vec::new(), Vec::new(), Vec::new());
        for (location, mut scenario) in scenarios {
            // In a large spec, each resource gets one read and one write without credentials.
            let id = scenario.call.operation;
            let guards =
                (scenario.purpose == Purpose::NoCredentials && scenario.finding.is_none() && !self.is_thorough(id))
                    .then(|| (words::resource(self.operation(id)), self.only_reads(id)));
            if guards.as_ref().is_some_and(|resource| guarded.contains(resource)) {
                continue;
            }
            // A list must not seem to be filled by what another test's set-up made.
            let set_up = self.known.templates.set_up(&scenario.call);
            if !set_up.starts_with(&std::mem::replace(&mut last_set_up, set_up.clone())) {
                self.release_prepared()?;
            }
            // When time is short, it goes to the operations that have no test yet.
            let (started, was_first) = (Instant::now(), is_first(&scenario));
            let needed = time_on_firsts.checked_div(firsts_done).unwrap_or_default() * firsts_left * TIME_MARGIN;
            let is_skipped = self.is_late() || !was_first && started + needed > self.deadline;
            self.was_short_of_time |= is_skipped;
            let is_fit =
                is_skipped || scenario.finding.is_some() || !is_chosen(&scenario) || self.observe(&mut scenario)?;
            if was_first {
                (firsts_left, firsts_done, time_on_firsts) =
                    (firsts_left - 1, firsts_done + 1, time_on_firsts + started.elapsed());
            }
            if is_fit {
                guarded.extend(guards);
                kept.push((location, scenario));
            }
        }
        kept.sort_by_key(|(location, _)| *location);
        self.known.scenarios.splice(..0, kept.into_iter().map(|(_, scenario)| scenario));
        self.release_prepared()
    }

    /// Runs a test once more. False where it is not fit to keep.
    fn observe(&mut self, scenario: &mut Scenario) -> Result<bool> {
        self.show_progress("testing", scenario.call.operation);
        let mut call_result = self.try_call(&scenario.call)?;
        let repeats = |run: &Run, runs: &[Run]| {
            let same_status = |(one, other): (&Arc<Exchange>, &Arc<Exchange>)| one.status == other.status;
            runs.iter().all(|earlier| earlier.exchanges.iter().zip(&run.exchanges).all(same_status))
        };
        // A step of the set-up is written once, with one status.
        let is_as_usual =
            |step: &Arc<Exchange>| step.status == self.known.templates.reached[&step.operation].sample.status;
        let is_steady = call_result.was_sent
            && call_result.run.exchanges.iter().rev().skip(1).all(is_as_usual)
            && repeats(&call_result.run, &scenario.runs);
        let is_steady = is_steady && self.may_delete_things_of(&call_result.run.exchanges);
        let works = is_steady
            && scenario.purpose.is_met_by(&call_result.exchange, self.operation(scenario.call.operation))
            && self.does_its_job(scenario, &call_result)
            && self.may_repeat_short_texts(scenario, &call_result)?;
        if works
            && self.settings.live
            && scenario.purpose == Purpose::Succeeds
            && self.only_reads(scenario.call.operation)
        {
            self.note_what_changes(&scenario.call, &call_result, if scenario.runs.is_empty() { REREADS } else { 0 })?;
        }
        let mut keeps_follow_up = true;
        if let Some(follow_up) = scenario.follow_up.as_ref().filter(|_| works) {
            let reply = self.server.send(&follow_up.call, &mut call_result.run, &self.known.templates)?;
            keeps_follow_up =
                self.shows_effect(follow_up, &reply, &call_result.run) && repeats(&call_result.run, &scenario.runs);
        }
        if call_result.was_sent && !(works && keeps_follow_up) {
            self.note_finding(scenario, &call_result.run)?;
        }
        self.finish(&call_result)?;
        let CallResult { exchange, mut run, .. } = call_result;
        if !works || !keeps_follow_up && matches!(scenario.purpose, Purpose::Filters { .. }) {
            if scenario.purpose == Purpose::Succeeds && exchange.succeeded() {
                let reason = "it works, but not in the same way each time";
                self.known.obstacles.insert(scenario.call.operation, Obstacle::unreliable(reason));
            } else if scenario.purpose == Purpose::Succeeds {
                self.note_obstacle(&scenario.call, &exchange);
            }
            return Ok(false);
        }
        if !keeps_follow_up {
            scenario.follow_up = None;
            let length = run.exchanges.len() - 1;
            scenario.runs.iter_mut().chain([&mut run]).for_each(|run| run.exchanges.truncate(length));
        }
        let only_reads = |id| self.known.templates.operation_index.only_reads(id);
        scenario.runs.iter().for_each(|earlier| self.known.volatile.compare_runs(earlier, &run, only_reads));
        scenario.runs.push(run);
        Ok(true)
    }

    /// A thing without proof may be somebody else's. With the user's leave, the tests that delete it come to need that.
    fn may_delete_things_of(&mut self, exchanges: &[Arc<Exchange>]) -> bool {
        let templates = &mut self.known.templates;
        if exchanges.iter().any(|made| templates.cannot_delete(made)) {
            return false;
        }
        exchanges.iter().filter(|made| made.is_unproven).all(|made| {
            let Some(delete) = templates.clean_ups.get_mut(&made.operation) else { return true };
            let ownership = &self.settings.ownership;
            if !delete.is_permitted
                && ownership.is_permitted(made.operation)
                && ownership.is_permitted(delete.operation)
            {
                delete.is_permitted = true;
                templates.reached[&made.operation].call.is_permitted = true;
            }
            delete.is_permitted
        })
    }

    /// A short random text comes up again sooner or later, so a test sends none where the server wants it unique.
    fn may_repeat_short_texts(
        &mut self,
        scenario: &Scenario,
        CallResult { exchange, run, .. }: &CallResult,
    ) -> Result<bool> {
        let again = |change: &Change| {
            let is_short = matches!(&change.value, Some(Expr::Unique(text)) if text.length < MIN_RANDOM);
            let sent = value_at(&exchange.sent, &change.keys).filter(|_| is_short)?;
            Some(Change { keys: change.keys.clone(), value: Some(Expr::of(sent)) })
        };
        let repeated: Vec<Change> = scenario.changes.iter().filter_map(again).collect();
        let is_new_test = self.settings.live && scenario.runs.is_empty() && exchange.succeeded();
        if repeated.is_empty() || !is_new_test || !self.known.templates.creates(scenario.call.operation) {
            return Ok(true);
        }
        let mut twice = run.clone();
        let answer = self.server.send(&scenario.call.changed(&repeated), &mut twice, &self.known.templates)?;
        self.delete_things_from(&twice, run.exchanges.len())?;
        Ok(answer.succeeded() || answer.was_withheld())
    }

    fn does_its_job(&self, scenario: &Scenario, CallResult { exchange, run, .. }: &CallResult) -> bool {
        let listing = self.known.templates.listings.get(&exchange.operation);
        match scenario.purpose {
            Purpose::Filters { .. } => listing.is_some_and(|it| it.own_entry(exchange, run).is_some()),
            Purpose::Pages => listing.and_then(|it| it.entries(exchange)).is_some_and(|entries| entries.len() == 1),
            _ => true,
        }
    }

    fn shows_effect(&self, follow_up: &FollowUp, read: &Exchange, run: &Run) -> bool {
        let templates = &self.known.templates;
        let listing = templates.listings.get(&read.operation).filter(|_| read.succeeded());
        match follow_up.shows {
            ExpectedEffect::Thing => read.succeeded(),
            ExpectedEffect::Absence => {
                listing.is_some_and(|it| it.entries(read).is_some() && it.own_entry(read, run).is_none())
            }
            ExpectedEffect::NextPage => {
                listing.and_then(|it| it.entries(read)).is_some_and(|entries| entries.len() == 1)
                    && !self.repeats_page(&run.exchanges[run.exchanges.len() - 2], read)
            }
            ExpectedEffect::Deletion => {
                let usual = templates.reached[&read.operation].sample.part(Part::Reply);
                let says_so = |(keys, value): &(Vec<_>, &Value)| {
                    words::mentions(last_name(keys), DELETION_MARKS)
                        && is_scalar(value)
                        && value_at(usual, keys) != Some(value)
                };
                // With the thing may go the right to ask for it.
                matches!(read.status, 401 | 403 | 404 | 410)
                    || read.status == 204 && !usual.is_null()
                    || read.succeeded() && nodes(read.part(Part::Reply), 2).iter().any(says_so)
            }
        }
    }

    /// Compares a read with itself, and with the reply that made the thing if nothing has happened since.
    fn note_what_changes(
        &mut self,
        read: &Call,
        CallResult { exchange, run, .. }: &CallResult,
        rereads: usize,
    ) -> Result<()> {
        let reply = exchange.part(Part::Reply);
        for _ in 0..rereads {
            let again = self.server.send(read, &mut run.clone(), &self.known.templates)?;
            self.known.volatile.compare_reads(read.operation, reply, again.part(Part::Reply));
        }
        if let [.., made, _] = &run.exchanges[..]
            && read.target() == Some(made.operation)
        {
            self.known.volatile.compare_with_new(made.part(Part::Reply), reply);
        }
        Ok(())
    }
}
