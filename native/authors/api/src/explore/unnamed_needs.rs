//! Finds a thing that a call needs although none of its inputs names it: no parcel ships until there is a carrier.
//!
//! During the search such a call may work by chance, since earlier tries have left their things on the server.

use std::collections::BTreeSet;

use antigen_base::Result;

use super::Explorer;
use crate::call::{Call, OperationId};
use crate::request::ValidationError;
use crate::run::Exchange;

const MAX_SPOKEN_OF: usize = 2;
const MAX_BLIND_TRIES: usize = 8;

impl Explorer<'_> {
    /// The call after each create of a kind of thing that its refusal speaks of.
    pub(super) fn after_things_spoken_of(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        // A guess in the path is what is not found, and no other thing changes that.
        let may_need_thing = matches!(refusal.meaning(), 400 | 404 | 409 | 412 | 422 | 424)
            && (refusal.status != 404 || call.path.iter().all(|(_, value)| !value.links().is_empty()));
        if !may_need_thing {
            return Vec::new();
        }
        let (operation_index, validation_error) = (&self.known.templates.operation_index, ValidationError::of(refusal));
        let subject = operation_index.subject(call.operation);
        let is_spoken_of = |&maker: &OperationId| {
            operation_index.subject(maker) != subject && validation_error.speaks_of(operation_index.subject(maker))
        };
        let makers = self.other_makers(call).into_iter().filter(is_spoken_of);
        makers.take(MAX_SPOKEN_OF).map(|maker| call.preceded_by(maker)).collect()
    }

    /// Gives the calls that no longer work what they need. Returns the operations whose tests that changes.
    pub(super) fn add_unnamed_needs(&mut self) -> Result<BTreeSet<OperationId>> {
        let reached: Vec<OperationId> = self.known.templates.reached.keys().copied().collect();
        let mut mended = Vec::new();
        for (position, &id) in reached.iter().enumerate() {
            if self.is_late() || !self.known.obstacles.contains_key(&id) {
                continue;
            }
            let call = self.known.templates.call(id).clone();
            let first = self.try_once(&call)?;
            if first.was_sent && first.exchange.succeeded() {
                continue;
            }
            let is_refused = first.was_sent && (400..500).contains(&first.exchange.meaning());
            let mut calls = self.after_things_spoken_of(&call, &first.exchange);
            if self.known.templates.creates(id) {
                // What it found on the server was made before it worked.
                let earlier = self.other_makers(&call).into_iter().filter(|maker| reached[..position].contains(maker));
                calls.extend(earlier.rev().take(MAX_BLIND_TRIES).map(|maker| call.preceded_by(maker)));
            }
            for fuller in calls.into_iter().filter(|_| is_refused) {
                let call_result = self.try_once(&fuller)?;
                self.release_prepared(0)?;
                if call_result.was_sent && call_result.exchange.succeeded() {
                    self.learn(fuller, call_result.exchange);
                    break;
                }
            }
            // A guessed id, or one of the wrong kind, may have fitted a thing that is gone now.
            // Nothing mends a call whose path names a thing that can no longer be made.
            let is_orphan = call.target().is_some_and(|maker| self.broken.contains(&maker));
            if *self.known.templates.call(id) == call && !is_orphan {
                self.failures.remove(&id);
                self.search(id)?;
                self.release_prepared(0)?;
            }
            if *self.known.templates.call(id) == call {
                self.broken.insert(id);
            } else {
                mended.push(id);
            }
        }
        self.fill_optional_fields(&mended)?;
        let templates = &self.known.templates;
        let is_changed = |&id: &OperationId| {
            mended.contains(&id) || templates.set_up(templates.call(id)).iter().any(|step| mended.contains(step))
        };
        Ok(reached.into_iter().filter(is_changed).collect())
    }

    /// The creates that could be added to the call's set-up.
    fn other_makers(&self, call: &Call) -> Vec<OperationId> {
        let (templates, set_up) = (&self.known.templates, self.known.templates.set_up(call));
        let is_usable = |&maker: &OperationId| {
            templates.creates(maker)
                && !templates.call(maker).runs_alone
                && maker != call.operation
                && !set_up.contains(&maker)
                && !templates.set_up(templates.call(maker)).contains(&call.operation)
        };
        templates.reached.keys().copied().filter(is_usable).collect()
    }
}
