//! Lets the requests of a search share one set-up that grows, since most are refused and leave it as it was.

use antigen_base::Result;

use super::{CallResult, Explorer};
use crate::call::{Actor, Call, SetUpCall};
use crate::run::Run;

impl Explorer<'_> {
    /// Only a refusal of the request itself counts there. Any other answer is sought again after the call's own set-up.
    pub(super) fn try_in_search(&mut self, call: &Call) -> Result<CallResult> {
        let outages = self.server.outages();
        let Some(shared) = self.shared_set_up(call)? else { return self.try_call(call) };
        let mut run = shared.clone();
        let exchange = self.server.send(call, &mut run, &self.known.templates)?;
        let is_known_crash = exchange.status == 500 && self.crashes.contains_key(&call.operation);
        let is_refused = matches!(exchange.meaning(), 400 | 404 | 422) || is_known_crash || exchange.was_withheld();
        let is_kept = is_refused || !self.slow_steps(&shared).is_empty() && self.can_undo(&run, shared.exchanges.len());
        let call_result = CallResult { exchange, run, was_sent: true, is_spent: !is_kept };
        if is_kept {
            let shared = self.undo(call_result.run.clone(), shared.exchanges.len())?;
            self.shared_set_ups.push(shared);
        }
        if is_refused {
            return Ok(call_result);
        }
        self.finish(&call_result)?;
        if self.server.outages() > outages {
            self.prepared.clear();
            self.shared_set_ups.clear();
        }
        if call_result.exchange.refusal.is_some() || self.server.is_fatal(call) {
            return Ok(CallResult { is_spent: false, ..call_result });
        }
        let own = self.try_call(call)?;
        // What the first call made may be in the way of the second.
        if call_result.exchange.succeeded() && own.exchange.status == 409 {
            self.finish(&own)?;
            return Ok(CallResult { is_spent: false, ..call_result });
        }
        Ok(own)
    }

    /// A run that has all the steps of the call's set-up, and perhaps more. `None` where more could change the answer.
    fn shared_set_up(&mut self, call: &Call) -> Result<Option<Run>> {
        let templates = &self.known.templates;
        let (set_up, fields) = (templates.set_up_calls(call), templates.earlier_fields(call));
        let only_adds = |&(step, _): &SetUpCall| templates.creates(step) || templates.operation_index.only_reads(step);
        let is_plain =
            call.actor == Actor::Owner && !call.runs_alone && self.operation(call.operation).usual_method != "DELETE";
        let has_single_thing = set_up.iter().any(|(step, _)| self.single_things.contains(step));
        if !self.searches_deeply || has_single_thing || !is_plain || set_up.len() < 2 || !set_up.iter().all(only_adds) {
            return Ok(None);
        }
        let known = self.shared_set_ups.iter().position(|run| run.earlier_fields == fields);
        let mut run =
            known.map_or(Run { earlier_fields: fields, ..Run::default() }, |at| self.shared_set_ups.remove(at));
        for (step, is_second) in set_up {
            let sent = templates.call(step).changed(&templates.changes_in_set_up(call, step));
            let is_done = run.successes(step).nth(usize::from(is_second)).is_some();
            if !is_done && !self.server.send(&sent, &mut run, templates)?.succeeded() {
                run.exchanges.pop();
                return self.clean_up(run).map(|()| None);
            }
        }
        Ok(Some(run))
    }
}
