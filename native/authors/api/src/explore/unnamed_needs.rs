//! Finds a thing that a call needs although none of its inputs names it: no parcel ships until there is a carrier.
//!
//! During the search such a call may work by chance, since earlier tries have left their things on the server.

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

    /// Gives a refused call the first create after which it works. `earlier` were reached before it.
    pub(super) fn add_unnamed_need(&mut self, call: &Call, refusal: &Exchange, earlier: &[OperationId]) -> Result<()> {
        let mut calls = self.after_things_spoken_of(call, refusal);
        if self.known.templates.creates(call.operation) {
            // What it found on the server was made before it worked.
            let makers = self.other_makers(call).into_iter().filter(|maker| earlier.contains(maker));
            calls.extend(makers.rev().take(MAX_BLIND_TRIES).map(|maker| call.preceded_by(maker)));
        }
        for fuller in calls {
            let call_result = self.try_once(&fuller)?;
            self.release_prepared()?;
            if call_result.was_sent && call_result.exchange.succeeded() {
                self.learn(fuller, call_result.exchange);
                break;
            }
        }
        Ok(())
    }

    /// The creates that could be added to the call's set-up.
    pub(super) fn other_makers(&self, call: &Call) -> Vec<OperationId> {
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
