//! Tries a refused call with things of another type, or in another state: only an approved order may be shipped.

use std::collections::BTreeSet;

use antigen_base::Result;

use super::earlier_calls::with_fields;
use super::search::Search;
use super::{CallResult, Explorer};
use crate::call::{Call, EarlierField, Expr, OperationId};
use crate::request::ValidationError;
use crate::value::{Key, plain_text};

const MAX_CHOICES: usize = 16;

impl Explorer<'_> {
    pub(super) fn vary_choices(&mut self, id: OperationId) -> Result<()> {
        let may_help = |(call, call_result): &&(Call, CallResult)| {
            self.may_lack_state(call, call_result)
                && call_result.exchange.status != 405
                && call.path.iter().all(|(_, value)| !value.is_fresh())
        };
        let Some((call, call_result)) = self.refused.get(&id).filter(may_help) else { return Ok(()) };
        let mut makers = self.makers_in_set_up(call);
        makers.retain(|&maker| call.links().iter().any(|link| link.operation == maker));
        let choices_of = |id| self.other_choices(self.known.templates.call(id));
        let made = makers.iter().flat_map(|&maker| choices_of(maker)).map(|field| (call.clone(), field));
        let updates = makers.iter().flat_map(|&maker| self.updates_of(maker)).filter(|update| *update != id);
        let updated = updates.flat_map(choices_of).map(|it| (call.preceded_by(it.operation), it));
        let (validation_error, mut choices) =
            (ValidationError::of(&call_result.exchange), Vec::from_iter(made.chain(updated)));
        let is_named = |value: &Expr| matches!(value, Expr::Literal(it) if validation_error.names(&plain_text(it)));
        choices.sort_by_key(|(_, field)| !is_named(&field.value));
        let choices = choices.into_iter().take(MAX_CHOICES).map(|(call, field)| with_fields(&call, vec![field]));
        // A server may be able to make only some types of thing.
        let own = self.other_choices(call).into_iter().take(MAX_CHOICES).map(|field| call.changed(&[field.change()]));
        let calls: Vec<Call> = self.with_plain_fields(call, &makers).into_iter().chain(choices).chain(own).collect();
        let mut search = Search::default();
        for call in calls {
            if !self.is_late() && !search.has_succeeded() {
                self.attempt(call, &mut search)?;
            }
        }
        self.accept_if_it_works(search)
    }

    /// The call with all the optional numbers and fixed texts of these makers, such as an account's currency.
    fn with_plain_fields(&self, call: &Call, makers: &[OperationId]) -> Option<Call> {
        let mut plain = self.unsent_fields(call);
        plain.retain(|it| makers.contains(&it.operation) && matches!(&it.value, Expr::Literal(it) if !it.is_boolean()));
        plain.sort_by_key(|field| (field.operation, field.key.clone()));
        plain.dedup_by_key(|field| (field.operation, field.key.clone()));
        (!plain.is_empty()).then(|| with_fields(call, plain))
    }

    /// The plainest update of what a call makes, and the calls below it that set a state, as `PUT …/status` does.
    fn updates_of(&self, maker: OperationId) -> Vec<OperationId> {
        let templates = &self.known.templates;
        let set_up = templates.set_up(templates.call(maker));
        let is_update = |call: &&Call| {
            self.is_update(call.operation)
                && call.target() == Some(maker)
                && !call.is_permitted
                && call.links().iter().all(|link| set_up.contains(&link.operation) || link.operation == maker)
        };
        let mut updates: Vec<&Call> = templates.reached.values().map(|it| &it.call).filter(is_update).collect();
        updates.sort_by_key(|call| self.operation(call.operation).usual_method != "PATCH");
        let mut outlines = BTreeSet::new();
        updates.retain(|call| outlines.insert(templates.operation_index.outline(call.operation)));
        updates.into_iter().map(|call| call.operation).collect()
    }

    /// The other members of each enum that says what type of thing a call makes, or what state it puts one in.
    fn other_choices(&self, call: &Call) -> Vec<EarlierField> {
        let (operation, sent) = (call.operation, call.body.as_ref());
        let body = self.spec.shape(self.operation(operation).body.as_ref().and_then(|body| body.schema));
        let mut keys = body.writable_keys();
        // What the create cannot do without says most about its thing.
        keys.sort_by_key(|key| !body.requires(key));
        let choices = |key: &str| {
            let (shape, usual) = (body.member(key), sent.and_then(|it| it.at(&[Key::name(key)])));
            let allowed = shape.allowed_values().iter().filter(|it| it.as_str().is_some_and(|it| !it.is_empty()));
            let others = allowed.map(Expr::of).filter(|value| Some(value) != usual);
            // A long enum is one of countries or currencies, of which any will do.
            let count = if shape.allowed_values().len() > MAX_CHOICES { 0 } else { MAX_CHOICES };
            others.take(count).map(|value| EarlierField { operation, key: key.to_owned(), value }).collect::<Vec<_>>()
        };
        keys.into_iter().flat_map(choices).collect()
    }
}
