//! Starts from what the last run's search found, and leaves the same for the next.

use std::collections::BTreeSet;

use antigen_base::{Result, files};

use super::Explorer;
use super::search::Search;
use super::search_cache::SearchCache;
use crate::call::{Call, OperationId};
use crate::request::ValidationError;
use crate::run::Exchange;

impl Explorer<'_> {
    /// In their old order, so that a server which answers alike gets the same suite.
    pub(super) fn repeat_calls(&mut self, earlier: &SearchCache) -> Result<()> {
        let goes_wide = self.goes_wide;
        for (call, _) in earlier.calls.iter().filter(|(_, is_wide)| *is_wide == goes_wide) {
            let (id, mut search) = (call.operation, Search::default());
            if !self.can_send(call) {
                continue;
            }
            self.show_progress("trying", id);
            self.attempt(call.clone(), &mut search)?;
            match &search.closest {
                Some((_, call_result)) if search.has_succeeded() && self.is_reached(id) => self.finish(call_result)?,
                Some(_) if search.has_succeeded() => {
                    self.visited.insert(id);
                    self.check_access_after(&search)?;
                    self.conclude(id, search)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The operations that a search would not reach this time either: nothing is new, and they are refused as before.
    pub(super) fn find_exhausted(&mut self, earlier: &SearchCache) -> Result<BTreeSet<OperationId>> {
        let is_known = |id: &OperationId| earlier.calls.iter().any(|(call, _)| call.operation == *id);
        let has_news = !self.cache.calls.iter().all(|(call, _)| is_known(&call.operation));
        let (mut exhausted, goes_wide) = (BTreeSet::new(), self.goes_wide);
        for (call, digest) in earlier.refusals.iter().filter(|(call, _)| !has_news && call.runs_alone == goes_wide) {
            let (id, mut search) = (call.operation, Search::default());
            if !self.is_reached(id) && self.can_send(call) {
                self.attempt(call.clone(), &mut search)?;
                exhausted.extend(search.closest.iter().any(|(_, it)| digest_of(&it.exchange) == *digest).then_some(id));
                self.check_access_after(&search)?;
                self.conclude(id, search)?;
            }
        }
        Ok(exhausted)
    }

    pub(super) fn save_search(&mut self, is_whole: bool) -> Result<()> {
        let mut cache = std::mem::take(&mut self.cache);
        // The request that took the server down must be found again, or its finding would be gone.
        let fatal: BTreeSet<_> = self.server.fatal_calls().iter().map(|outage| outage.call.operation).collect();
        cache.calls.retain(|(call, _)| !fatal.contains(&call.operation));
        let refused = self
            .refused
            .iter()
            .filter(|(id, (_, call_result))| is_whole && call_result.was_sent && !fatal.contains(id));
        cache.refusals =
            refused.map(|(_, (call, call_result))| (call.clone(), digest_of(&call_result.exchange))).collect();
        cache.write(self.settings)
    }

    fn can_send(&self, call: &Call) -> bool {
        let of_fields = call.earlier_fields.iter().flat_map(|field| field.value.links());
        let needed =
            call.links().into_iter().chain(of_fields).map(|link| link.operation).chain(call.after.iter().copied());
        self.allowed.contains(&call.operation)
            && !self.is_late()
            && needed.chain(call.again).all(|it| self.is_reached(it))
    }
}

fn digest_of(refusal: &Exchange) -> String {
    files::digest(format!("{:?}", ValidationError::gist(refusal)))
}
