//! Runs calls after their set-up, and cleans up. A set-up that a call leaves unchanged serves the next call too.

use std::sync::Arc;

use antigen_base::Result;

use super::Explorer;
use crate::call::{Actor, Call, EarlierField, OperationId};
use crate::run::{Exchange, Run};

/// How many set-ups stay on the server at once.
const MAX_PREPARED: usize = 6;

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
        let mut run = self.take_prepared(&set_up, &fields);
        // The call may wreck the other set-ups.
        if call.runs_alone {
            self.release_prepared(0)?;
        }
        while let Some(&step) = set_up.get(run.exchanges.len()) {
            let templates = &self.known.templates;
            let sent = templates.call(step).changed(&templates.changes_in_set_up(call, step));
            self.delete_earlier_thing(step)?;
            let exchange = self.server.send(&sent, &mut run, &self.known.templates)?;
            run.earlier_fields = fields_sent_in(&run, &fields);
            if exchange.succeeded() {
                continue;
            } else if self.note_single_thing(&exchange) {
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
        // A search that is sent by POST may well leave a mark, such as when the thing was last polled.
        let is_plain_read = self.only_reads(call.operation) && self.operation(call.operation).usual_method != "POST";
        let is_spent = !is_plain_read && !exchange.was_withheld() && !(400..500).contains(&exchange.meaning());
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
        if call_result.is_spent { self.clean_up(call_result.run.clone()) } else { Ok(()) }
    }

    /// The longest prepared run that `set_up` begins with.
    fn take_prepared(&mut self, set_up: &[OperationId], fields: &[EarlierField]) -> Run {
        let fits = |run: &Run| {
            run.exchanges.len() <= set_up.len()
                && run.exchanges.iter().zip(set_up).all(|(done, step)| done.operation == *step)
                && run.earlier_fields == fields_sent_in(run, fields)
        };
        let fitting = self.prepared.iter().enumerate().filter(|(_, run)| fits(run));
        let longest = fitting.max_by_key(|(_, run)| run.exchanges.len()).map(|(location, _)| location);
        longest.and_then(|location| self.prepared.remove(location)).unwrap_or_default()
    }

    pub(super) fn keep_prepared(&mut self, run: Run) -> Result<()> {
        self.prepared.extend((!run.exchanges.is_empty()).then_some(run));
        self.release_prepared(MAX_PREPARED)
    }

    /// Cleans up all but the `kept` newest set-ups.
    pub(super) fn release_prepared(&mut self, kept: usize) -> Result<()> {
        let mut surplus: Vec<Run> = self.prepared.drain(..self.prepared.len().saturating_sub(kept)).collect();
        surplus.extend(self.shared_set_ups.drain(..self.shared_set_ups.len().saturating_sub(kept)));
        surplus.into_iter().try_for_each(|run| self.clean_up(run))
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
        self.delete_things_of(&run)
    }

    pub(super) fn delete_things_of(&mut self, run: &Run) -> Result<()> {
        let templates = &self.known.templates;
        for position in (0..run.exchanges.len()).rev() {
            let made = &run.exchanges[position];
            let delete = templates.reached.get(&made.operation).and_then(|maker| templates.clean_up_of(&maker.call));
            if let Some(delete) = delete.filter(|_| made.succeeded()) {
                // Links take the first exchange of their operation, and a run may hold two.
                let mut view = run.clone();
                view.exchanges[..=position].rotate_right(1);
                self.server.send(&delete, &mut view, templates)?;
            }
        }
        Ok(())
    }
}

fn fields_sent_in(run: &Run, fields: &[EarlierField]) -> Vec<EarlierField> {
    let is_sent = |field: &&EarlierField| run.exchanges.iter().any(|it| it.operation == field.operation);
    fields.iter().filter(is_sent).cloned().collect()
}
