//! Makes the thing that a key of a map must name, as the keys of a row name the columns of its table.

use std::cmp::Reverse;
use std::sync::Arc;

use antigen_base::Result;

use super::Explorer;
use super::earlier_calls::with_fields;
use super::search::Search;
use crate::call::{Call, EarlierField, Expr, OperationId};
use crate::request::{ANY_KEY, ValidationError, is_identity};
use crate::run::Exchange;
use crate::value::{last_name, nodes};

const MAX_KINDS: usize = 3;

impl Explorer<'_> {
    pub(super) fn try_things_named_by_key(&mut self, id: OperationId) -> Result<()> {
        for call in self.after_things_named_by_key(id) {
            if !self.is_reached(id) && !self.is_late() {
                let mut search = Search::after_clue();
                self.attempt(call, &mut search)?;
                self.accept_if_it_works(search)?;
            }
        }
        Ok(())
    }

    /// A call whose key was refused, after each create that can give a thing that name, the likeliest first.
    fn after_things_named_by_key(&self, id: OperationId) -> Vec<Call> {
        let blames_key = |(_, refusal): &&(Call, Arc<Exchange>)| {
            refusal.operation == id
                && matches!(refusal.meaning(), 400 | 404 | 422)
                && nodes(&refusal.sent, usize::MAX).iter().any(|(keys, _)| last_name(keys) == ANY_KEY)
                && ValidationError::of(refusal).names(ANY_KEY)
        };
        let refused = self.failures.get(&id).into_iter().flatten().filter(blames_key);
        // The call that has had most of its prerequisites has come furthest.
        let rank = |(call, it): &&(Call, Arc<Exchange>)| (Reverse(call.after.len()), nodes(&it.sent, usize::MAX).len());
        let Some((call, refusal)) = refused.min_by_key(rank) else { return Vec::new() };
        let is_permitted = self.refused.get(&id).is_some_and(|(closest, _)| closest.is_permitted);
        let call = &Call { is_permitted, ..call.clone() };
        let (templates, validation_error) = (&self.known.templates, ValidationError::of(refusal));
        let set_up = templates.set_up(call);
        // A fixed name meets no other test's only under a parent that the test has made.
        let has_own_parent = |maker: &OperationId| {
            let parent = templates.call(*maker).target();
            templates.creates(*maker) && parent.is_some_and(|it| set_up.contains(&it) && templates.creates(it))
        };
        let is_spoken_of = |maker: &OperationId| validation_error.speaks_of(templates.operation_index.subject(*maker));
        let mut makers = [self.makers_in_set_up(call), self.other_makers(call)].concat();
        makers.retain(has_own_parent);
        makers.sort_by_key(|maker| !is_spoken_of(maker));
        let named = |operation: OperationId| {
            let mut members = templates.call(operation).body.iter().flat_map(Expr::members);
            let (key, _) = members.find(|(key, value)| is_identity(key) && value.is_fresh())?;
            let field = EarlierField { operation, key: key.clone(), value: Expr::text(ANY_KEY) };
            let after = if set_up.contains(&operation) { call.clone() } else { call.preceded_by(operation) };
            (!templates.earlier_fields(call).contains(&field)).then(|| with_fields(&after, vec![field]))
        };
        makers.into_iter().filter_map(named).take(MAX_KINDS).collect()
    }
}
