//! Deals with a thing of which the server keeps only one, since its key cannot vary: a rule for each type, an address range.

use antigen_base::Result;

use super::Explorer;
use crate::call::OperationId;
use crate::run::{Exchange, Run};

impl Explorer<'_> {
    /// Deletes the thing that is in the way of another call of `maker`, once its delete is known.
    pub(super) fn delete_earlier_thing(&mut self, maker: OperationId) -> Result<()> {
        if !self.single_things.contains(&maker) || !self.known.templates.clean_ups.contains_key(&maker) {
            return Ok(());
        }
        let has_one = |run: &Run| run.success(maker).is_some();
        let (mut holders, others): (Vec<_>, Vec<_>) = self.prepared.drain(..).partition(has_one);
        self.prepared = others;
        holders.extend(self.shared_set_ups.extract_if(.., |run| has_one(run)));
        holders.extend(self.untidy.iter_mut().flat_map(|untidy| untidy.extract_if(.., |run| has_one(run))));
        for mut run in holders {
            self.delete_things_from(&run, 0)?;
            // What has no known delete yet still awaits one.
            run.exchanges.retain(|made| made.operation != maker);
            self.untidy.iter_mut().for_each(|untidy| untidy.push(run.clone()));
        }
        Ok(())
    }

    /// Such a thing has nothing random to show whose it is. But the create that went before would have been refused.
    pub(super) fn is_on_single_thing(&self, id: OperationId) -> bool {
        let operation_index = &self.known.templates.operation_index;
        let is_item = |maker: &OperationId| operation_index.on_items_of(operation_index.outline(*maker)).contains(&id);
        self.single_things.iter().any(is_item)
    }

    /// Whether a template was refused while another run holds such a thing, and that is news.
    pub(super) fn note_single_thing(&mut self, refusal: &Exchange) -> bool {
        let maker = refusal.operation;
        let mut runs = self.prepared.iter().chain(&self.shared_set_ups).chain(self.untidy.iter().flatten());
        may_be_conflict(refusal)
            && self.known.templates.creates(maker)
            && runs.any(|run| run.success(maker).is_some())
            && self.single_things.insert(maker)
    }

    /// Until its delete is known, the thing that is in the way is used again. `failed` ends with the refusal.
    pub(super) fn earlier_thing(&self, failed: &Run) -> Option<Run> {
        let steps = failed.exchanges.iter().map(|it| Some(it.operation));
        let is_single = failed.exchanges.last().is_some_and(|it| self.single_things.contains(&it.operation));
        let fits = |run: &&Run| {
            let done = run.exchanges.iter().map(|it| it.succeeded().then_some(it.operation));
            let is_there = run.exchanges.iter().all(|it| self.operation(it.operation).usual_method != "DELETE");
            done.take(steps.len()).eq(steps.clone()) && run.earlier_fields == failed.earlier_fields && is_there
        };
        let mut earlier = self.untidy.as_ref()?.iter().chain(&self.prepared).filter(|_| is_single).rfind(fits)?.clone();
        earlier.exchanges.truncate(steps.len());
        Some(earlier)
    }
}

/// The rules of ownership withhold a create whose key is taken.
pub(super) fn may_be_conflict(answer: &Exchange) -> bool {
    matches!(answer.meaning(), 400 | 409 | 422 | 500) || answer.was_withheld()
}
