//! Mends the calls that worked during the search, and fail once its things are gone from the server.

use std::collections::BTreeSet;

use antigen_base::Result;

use super::Explorer;
use crate::call::OperationId;

impl Explorer<'_> {
    /// Returns the operations whose tests that changes.
    pub(super) fn mend_broken_calls(&mut self) -> Result<BTreeSet<OperationId>> {
        let reached: Vec<OperationId> = self.known.templates.reached.keys().copied().collect();
        let mut mended = Vec::new();
        for (position, &id) in reached.iter().enumerate() {
            if !self.is_late() && self.known.obstacles.contains_key(&id) && self.mend(id, &reached[..position])? {
                mended.push(id);
            }
        }
        mended.extend(self.reach_after(&mended)?);
        self.fill_optional_fields(&mended)?;
        let templates = &self.known.templates;
        let is_changed = |&id: &OperationId| {
            mended.contains(&id) || templates.set_up(templates.call(id)).iter().any(|step| mended.contains(step))
        };
        Ok(templates.reached.keys().copied().filter(is_changed).collect())
    }

    /// Searches again for the operations whose maker had stopped working when they were tried. Returns those it reaches.
    fn reach_after(&mut self, mended: &[OperationId]) -> Result<Vec<OperationId>> {
        let waits = |id: &OperationId| self.sources(*id).iter().any(|source| mended.contains(source));
        let mut waiting: Vec<OperationId> =
            self.refused.keys().copied().filter(|id| !self.is_reached(*id)).filter(waits).collect();
        self.failures.retain(|id, _| !waiting.contains(id));
        self.combined.retain(|(id, _), _| !waiting.contains(id));
        self.reach_in_rounds(&waiting, &BTreeSet::new())?;
        self.release_prepared()?;
        waiting.retain(|&id| self.is_reached(id));
        Ok(waiting)
    }

    /// True if the operation has got another call.
    fn mend(&mut self, id: OperationId, earlier: &[OperationId]) -> Result<bool> {
        let call = self.known.templates.call(id).clone();
        let first = self.try_once(&call)?;
        if first.was_sent && first.exchange.succeeded() {
            return Ok(false);
        }
        if first.was_sent && (400..500).contains(&first.exchange.meaning()) {
            self.add_unnamed_need(&call, &first.exchange, earlier)?;
        }
        // A guessed id, or one of the wrong kind, may have fitted a thing that is gone now.
        // Nothing mends a call whose path names a thing that can no longer be made.
        let is_orphan = call.target().is_some_and(|maker| self.broken.contains(&maker));
        if *self.known.templates.call(id) == call && !is_orphan {
            self.failures.remove(&id);
            self.search(id)?;
            self.release_prepared()?;
        }
        let is_mended = *self.known.templates.call(id) != call;
        self.broken.extend((!is_mended).then_some(id));
        Ok(is_mended)
    }
}
