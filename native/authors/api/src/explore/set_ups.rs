//! Runs calls after their set-up, and cleans up. A set-up that a call leaves unchanged serves the next call too.

use std::sync::Arc;

use antigen_base::Result;

use super::Explorer;
use crate::call::{Actor, Call, EarlierField, OperationId};
use crate::run::{Exchange, Run};

/// How many set-ups stay on the server at once.
const MAX_PREPARED: usize = 6;
/// And how many slow ones beside those.
const MAX_SLOW: usize = 24;

pub(super) struct CallResult {
    /// The call's own, or that of the set-up step that failed.
    pub exchange: Arc<Exchange>,
    pub run: Run,
    /// Whether the whole set-up succeeded.
    pub was_sent: bool,
    /// Whether the run is now the caller's to keep or to clean up.
    pub is_spent: bool,
}

impl Explorer<'_> {
    /// A call that another one's crash of the server got in the way of is tried again.
    pub(super) fn try_call(&mut self, call: &Call) -> Result<CallResult> {
        let outages = self.server.outages();
        let call_result = self.try_after_set_up(call)?;
        if self.server.outages() == outages {
            return Ok(call_result);
        }
        // The server may have lost its data.
        self.prepared.clear();
        self.shared_set_ups.clear();
        if self.server.is_fatal(call) { Ok(call_result) } else { self.try_after_set_up(call) }
    }

    fn try_after_set_up(&mut self, call: &Call) -> Result<CallResult> {
        let (set_up, fields) = (self.known.templates.set_up(call), self.known.templates.earlier_fields(call));
        let mut run = self.take_prepared(&set_up, &fields)?;
        // The call may wreck the other set-ups.
        if call.runs_alone {
            self.release_prepared()?;
        }
        while let Some(&step) = set_up.get(run.exchanges.len()) {
            let templates = &self.known.templates;
            let changes = templates.changes_in_set_up(call, step);
            let sent = templates.call(step).changed(&changes);
            self.delete_earlier_thing(step)?;
            let exchange = self.server.send(&sent, &mut run, &self.known.templates)?;
            run.earlier_fields = run.fields_sent(&fields);
            // A step that sends more than its template may be refused for that.
            if exchange.succeeded() {
                continue;
            } else if changes.is_empty() && self.note_single_thing(&exchange) {
                run.exchanges.pop();
            } else if let Some(earlier) = self.earlier_thing(&run) {
                self.clean_up(std::mem::replace(&mut run, earlier))?;
            } else {
                return Ok(CallResult { exchange, run, was_sent: false, is_spent: true });
            }
        }
        self.delete_earlier_thing(call.operation)?;
        let before = run.clone();
        let exchange = self.send_as_its_actor(call, &mut run)?;
        let is_refused = exchange.was_withheld() || (400..500).contains(&exchange.meaning());
        let is_spent = !self.is_plain_read(call.operation) && !is_refused;
        if !is_spent {
            self.keep_prepared(before)?;
        }
        Ok(CallResult { exchange, run, was_sent: true, is_spent })
    }

    /// Where tests sign their users up, a stranger is signed up for this one call.
    fn send_as_its_actor(&mut self, call: &Call, run: &mut Run) -> Result<Arc<Exchange>> {
        let templates = &self.known.templates;
        let Some(token) = templates.usual_session().map(|it| &it.token).filter(|_| call.actor == Actor::Stranger)
        else {
            return self.server.send(call, run, templates);
        };
        let mut strangers = Run::default();
        for step in templates.set_up(&Call { after: vec![token.operation], ..Call::default() }) {
            self.server.send(templates.call(step), &mut strangers, templates)?;
        }
        let own = run.token.replace(strangers.resolve(token).cloned().unwrap_or_default());
        let exchange = self.server.send(call, run, templates)?;
        run.token = own;
        self.clean_up(strangers).map(|()| exchange)
    }

    /// Tries a call after a set-up that no other call has used.
    pub(super) fn try_afresh(&mut self, call: &Call) -> Result<CallResult> {
        let mut prepared = std::mem::take(&mut self.prepared);
        let call_result = self.try_call(call);
        prepared.append(&mut self.prepared);
        self.prepared = prepared;
        call_result
    }

    /// Tries a call of which nothing is needed afterwards.
    pub(super) fn try_once(&mut self, call: &Call) -> Result<CallResult> {
        let call_result = self.try_call(call)?;
        self.finish(&call_result)?;
        Ok(call_result)
    }

    pub(super) fn finish(&mut self, call_result: &CallResult) -> Result<()> {
        if call_result.is_spent { self.clean_up_or_keep(call_result.run.clone()) } else { Ok(()) }
    }

    /// The prepared run that has most of `set_up`. One with a slow step may lose its other steps for that.
    fn take_prepared(&mut self, set_up: &[OperationId], fields: &[EarlierField]) -> Result<Run> {
        let rank = |(location, run): (usize, &Run)| {
            let is_as_wanted = |&(done, &step): &(&Arc<Exchange>, &OperationId)| {
                let is_of_step = |field: &&EarlierField| field.operation == step;
                done.operation == step
                    && run.earlier_fields.iter().filter(is_of_step).eq(fields.iter().filter(is_of_step))
            };
            let (length, slow) =
                (run.exchanges.iter().zip(set_up).take_while(is_as_wanted).count(), self.slow_steps(run));
            let is_whole = length == run.exchanges.len();
            let is_usable = is_whole || slow.last().is_some_and(|&last| last < length) && self.can_undo(run, length);
            is_usable.then_some((slow.len(), is_whole, length, location))
        };
        let Some((_, _, length, location)) = self.prepared.iter().enumerate().filter_map(rank).max() else {
            return Ok(Run::default());
        };
        let run = self.prepared.remove(location);
        self.undo(run, length)
    }

    pub(super) fn keep_prepared(&mut self, run: Run) -> Result<()> {
        self.prepared.extend((!run.exchanges.is_empty()).then_some(run));
        let prepared = std::mem::take(&mut self.prepared);
        let (prepared, mut surplus) = self.split_off_oldest(prepared);
        let shared = std::mem::take(&mut self.shared_set_ups);
        let (shared, more) = self.split_off_oldest(shared);
        (self.prepared, self.shared_set_ups) = (prepared, shared);
        surplus.extend(more);
        surplus.into_iter().try_for_each(|run| self.clean_up(run))
    }

    /// The runs that there is room for, and the others.
    fn split_off_oldest(&self, runs: Vec<Run>) -> (Vec<Run>, Vec<Run>) {
        let (mut room, mut kept, mut surplus) = ([MAX_PREPARED, MAX_SLOW], Vec::new(), Vec::new());
        for run in runs.into_iter().rev() {
            let left = &mut room[usize::from(!self.slow_steps(&run).is_empty())];
            if *left > 0 { &mut kept } else { &mut surplus }.insert(0, run);
            *left = left.saturating_sub(1);
        }
        (kept, surplus)
    }

    /// Cleans up all the set-ups that were kept.
    pub(super) fn release_prepared(&mut self) -> Result<()> {
        let runs: Vec<Run> = self.prepared.drain(..).chain(self.shared_set_ups.drain(..)).collect();
        runs.into_iter().try_for_each(|run| self.clean_up(run))
    }

    pub(super) fn clean_up(&mut self, run: Run) -> Result<()> {
        if !self.settings.live {
            return Ok(());
        }
        let templates = &self.known.templates;
        let is_unsettled = |made: &Arc<Exchange>| {
            let operation = &self.spec.operations[made.operation];
            made.succeeded()
                && matches!(&*operation.usual_method, "POST" | "PUT" | "PATCH")
                && !templates.operation_index.only_reads(made.operation)
                && !templates.clean_ups.contains_key(&made.operation)
        };
        if let Some(untidy) = self.untidy.as_mut().filter(|_| run.exchanges.iter().any(is_unsettled)) {
            untidy.push(run);
            return Ok(());
        }
        self.delete_things_from(&run, 0).map(drop)
    }

    /// Deletes what the steps from `start` on have made. False if a delete failed.
    pub(super) fn delete_things_from(&mut self, run: &Run, start: usize) -> Result<bool> {
        let (templates, mut are_gone) = (&self.known.templates, true);
        for position in (start..run.exchanges.len()).rev() {
            let made = &run.exchanges[position];
            let delete = templates.reached.get(&made.operation).and_then(|maker| templates.clean_up_of(&maker.call));
            if let Some(delete) = delete.filter(|_| made.succeeded()) {
                // Links take the first exchange of their operation, and a run may hold two.
                let mut view = run.clone();
                view.exchanges[..=position].rotate_right(1);
                let answer = self.server.send(&delete, &mut view, templates)?;
                are_gone &= answer.succeeded() || matches!(answer.status, 404 | 410);
            }
        }
        Ok(are_gone)
    }
}
