//! Makes sure that a call works a second time, and that a create makes a new thing.
//!
//! A fixed value, such as a phone number, may have to be unique, and a small id may fit by chance.

use antigen_base::Result;
use antigen_ownership::Effect;

use super::search::{BodyForm, Search};
use super::single_things::may_be_conflict;
use super::{CallResult, Explorer};
use crate::call::{Call, Change, Expr};
use crate::request::{Draft, Style, ValidationError, unique_variant};
use crate::value::{Key, last_name, leaves, shapes_at};

const MAX_FIELDS: usize = 4;
const MAX_DEPTH: usize = 3;

impl Explorer<'_> {
    /// `first` has made a thing, which is still there.
    pub(super) fn make_repeatable(&mut self, call: &mut Call, first: CallResult) -> Result<CallResult> {
        let is_create = self.settings.ownership.index.effect(call.operation) == Effect::Create;
        // An action below an own thing has a new one each time, and nothing to collide with.
        let may_collide = is_create
            || self.operation(call.operation).usual_method == "POST"
                && !self.only_reads(call.operation)
                && call.target().is_none();
        if !may_collide || !self.settings.live || self.is_late() {
            return Ok(first);
        }
        let mut changes = self.unique_changes(call, &first);
        let is_fixed = is_create && call.body.as_ref().is_some_and(Expr::is_repeatable);
        if changes.is_empty() && !is_fixed {
            return Ok(first);
        }
        let second = self.try_call(call)?;
        self.finish(&second)?;
        // A server may give the thing that it already has, with a 200 in the place of a 201.
        let is_old = second.exchange.succeeded() && second.exchange.status != first.exchange.status;
        if !second.was_sent || !is_old && !may_be_conflict(&second.exchange) {
            return Ok(first);
        }
        let validation_error = ValidationError::of(&second.exchange);
        let is_number = |change: &Change| change.value == Some(Expr::UnusedId);
        changes.sort_by_key(|change| (!validation_error.names(last_name(&change.keys)), is_number(change)));
        for change in changes.into_iter().take(MAX_FIELDS) {
            let mut search = Search::default();
            self.attempt(call.changed(&[change]), &mut search)?;
            if let Some((unique, call_result)) =
                search.closest.filter(|(_, call_result)| call_result.exchange.succeeded())
            {
                *call = unique;
                return self.finish(&first).map(|()| call_result);
            }
        }
        self.single_things.extend(is_create.then_some(call.operation));
        Ok(first)
    }

    /// Part 2 of thing 2 may be there only this once. So a guessed number is tried under another parent, too.
    pub(super) fn unless_by_chance(&mut self, call: &Call, first: CallResult) -> Result<CallResult> {
        let operation_index = &self.known.templates.operation_index;
        let is_guess = |(name, value): &(String, Expr)| match value {
            Expr::Literal(value) => value.is_number(),
            Expr::Link(link) => {
                let is_above =
                    operation_index.outline(call.operation).starts_with(operation_index.outline(link.operation));
                first.exchange.path[name].is_number() && !is_above
            }
            _ => false,
        };
        let is_own = |(_, value): &&(String, Expr)| value.links().iter().any(|link| link.owned);
        let mut below_own = call.path.iter().skip_while(|it| !is_own(it)).skip(1);
        if !first.exchange.succeeded() || !self.settings.live || !below_own.any(is_guess) {
            return Ok(first);
        }
        let second = self.try_afresh(call)?;
        let (kept, spare) =
            if second.exchange.succeeded() || !second.was_sent { (first, second) } else { (second, first) };
        self.finish(&spare).map(|()| kept)
    }

    /// A call with nothing random in it is made again: if it then gives another thing, both are new.
    pub(super) fn prove_new(&mut self, call: &mut Call, first: CallResult) -> Result<CallResult> {
        if !first.exchange.is_unproven || call.is_permitted {
            return Ok(first);
        }
        let second = self.try_call(call)?;
        let is_proved = second.exchange.succeeded() && !second.exchange.is_unproven;
        call.is_permitted = !is_proved && self.settings.ownership.is_permitted(call.operation);
        let (kept, spare) = if is_proved { (second, first) } else { (first, second) };
        self.finish(&spare).map(|()| kept)
    }

    /// A body with nothing random in it makes the same thing in every test, and two runs at once would collide on it.
    pub(super) fn make_distinct(&mut self, frame: &Call, search: &mut Search) -> Result<()> {
        let is_distinct = |(_, CallResult { exchange, run, .. }): &(Call, CallResult)| {
            exchange.status == 201 && leaves(&exchange.sent, usize::MAX).iter().any(|(_, value)| run.is_fresh(value))
        };
        if search.closest.as_ref().is_some_and(is_distinct) || self.operation(frame.operation).body.is_none() {
            return Ok(());
        }
        let mut fuller = Search::without(search.tried.clone());
        // One random field is enough, and needs no set-up.
        let mut draft = Draft::new(&frame.path, Style::Full, 0);
        let full = self.call_of(&mut draft, frame);
        let random = full.body.iter().flat_map(Expr::members).filter(|(_, it)| matches!(it, Expr::Unique(_)));
        let Some((plain, _)) = search.closest.as_ref() else { return Ok(()) };
        for (key, value) in random.take(MAX_FIELDS) {
            if !fuller.has_succeeded() && plain.body.iter().any(|body| matches!(body, Expr::Object(_))) {
                let change = Change { keys: vec![Key::name(key)], value: Some(value.clone()) };
                self.attempt(plain.changed(&[change]), &mut fuller)?;
            }
        }
        if !fuller.has_succeeded() {
            self.try_form(frame, BodyForm { style: Style::Full, variant: 0, varies: false }, &mut fuller)?;
        }
        if fuller.closest.as_ref().is_some_and(is_distinct) {
            std::mem::swap(&mut search.closest, &mut fuller.closest);
        }
        fuller
            .closest
            .filter(|(_, unused)| unused.exchange.succeeded())
            .map_or(Ok(()), |(_, unused)| self.finish(&unused))
    }

    /// One for each fixed value of a create that the spec leaves free.
    fn unique_changes(&self, call: &Call, CallResult { exchange, .. }: &CallResult) -> Vec<Change> {
        let shape = self.spec.shape(self.operation(call.operation).body.as_ref().and_then(|body| body.schema));
        let fields = leaves(&exchange.sent, MAX_DEPTH).into_iter().map(|(keys, _)| keys);
        let texts = fields.filter(|keys| keys.iter().all(|key| key.as_name().is_some())).filter_map(|keys| {
            let (_, field) = shapes_at(&shape, &keys);
            let Expr::Literal(fixed) = call.body.as_ref()?.at(&keys)? else { return None };
            Some(Change { value: Some(unique_variant(fixed, &field)?), keys })
        });
        texts.collect()
    }
}
