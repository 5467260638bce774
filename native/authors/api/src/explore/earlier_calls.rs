//! Gives a refused call's set-up more optional fields: a snapshot may need a name before it can be shared.
//!
//! Only the tests of that call send them, since such a field can make its maker much slower.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use antigen_base::Result;
use serde_json::Value;

use super::search::Search;
use super::{CallResult, Explorer};
use crate::call::{Call, EarlierField, Expr, Link, Members, OperationId, Part};
use crate::pool::singular_words;
use crate::request::{Draft, Style, ValidationError, may_be_switched_on};
use crate::run::Exchange;
use crate::value::{Key, lists_in, value_at};
use crate::words;

/// Of the fields that the refusal does not speak of, only those of the thing itself are tried.
const MAX_BLIND_TRIES: usize = 3;
const MAX_TRIES: usize = 6;
const MAX_HELPFUL_TRIES: usize = 3;
/// One refusal of a field may have had another cause.
const MAX_REFUSALS: usize = 2;

impl Explorer<'_> {
    /// Tries the fields that have helped other calls, and then all the flags of the set-up at once.
    pub(super) fn try_fuller_set_ups(&mut self, paths: &[Members], search: &mut Search) -> Result<()> {
        let Some((call, call_result)) = search.closest.as_ref() else { return Ok(()) };
        let call = call.clone();
        if !self.may_lack_state(&call, call_result) {
            return Ok(());
        }
        let (makers, sent) = (self.makers_in_set_up(&call), self.known.templates.earlier_fields(&call));
        let is_new = |field: &EarlierField| makers.contains(&field.operation) && !sent.contains(field);
        let mut helpful = self.helpful_fields.clone();
        helpful.retain(|(fields, _)| fields.iter().all(is_new));
        helpful.sort_by_key(|(_, uses)| Reverse(*uses));
        for (rank, (fields, _)) in helpful.into_iter().take(MAX_HELPFUL_TRIES).enumerate() {
            let (fuller, mut other) = (with_fields(&call, fields), Search::default());
            match rank {
                0 => self.try_paths(&fuller, paths, &mut other)?,
                _ => drop(self.attempt(fuller, &mut other)?),
            }
            // The search goes on with the likeliest fields, and a call that works without them loses them later.
            if rank == 0 || other.has_succeeded() {
                search.take_unless_worse(other);
            }
            if search.has_succeeded() {
                return Ok(());
            }
        }
        let Some((call, _)) = search.closest.as_ref() else { return Ok(()) };
        let is_flag = |it: &EarlierField| it.value == Expr::Literal(true.into()) && may_be_switched_on(&it.key);
        let flags: Vec<_> = self.unsent_fields(call).into_iter().filter(is_flag).collect();
        if !flags.is_empty() {
            let mut other = Search::default();
            self.attempt(with_fields(call, flags), &mut other)?;
            if other.has_succeeded() || other.is_refused_as_invalid() && !search.is_refused_as_invalid() {
                search.take_unless_worse(other);
            }
        }
        Ok(())
    }

    /// Tries one field at a time, first those that the refusal speaks of.
    pub(super) fn vary_earlier_calls(&mut self, id: OperationId) -> Result<()> {
        let may_help = |(call, call_result): &&(Call, CallResult)| match call_result.exchange.status {
            // What the path names is there, so the part below it may be switched off.
            404 => call_result.was_sent && is_below_own(call) && !words::ends_in_parameter(&self.operation(id).path),
            405 => false,
            _ => self.may_lack_state(call, call_result),
        };
        let Some(refused @ (call, call_result)) = self.refused.get(&id) else { return Ok(()) };
        let mut fields = if may_help(&refused) { self.fields_to_add(call, &call_result.exchange) } else { Vec::new() };
        let may_be_unrelated = self.may_lack_state(call, call_result) || call_result.was_sent && is_below_own(call);
        fields.extend(if may_be_unrelated { self.relating_fields(call) } else { Vec::new() });
        let (call, mut search) = (call.clone(), Search::after_clue());
        for field in fields {
            if !self.is_late() && !search.has_succeeded() {
                self.attempt(with_fields(&call, vec![field]), &mut search)?;
            }
        }
        self.accept_if_it_works(search)
    }

    /// A list that no call adds to may be filled as its parent is made: an order's `lines` are those that it was sent.
    pub(super) fn fill_from_parent(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, _)) = search.closest.as_ref().filter(|(_, it)| shows_empty_list(&it.exchange)) else {
            return Ok(());
        };
        let (call, operation_index) = (call.clone(), &self.known.templates.operation_index);
        let has_maker = operation_index
            .at(operation_index.outline(call.operation))
            .iter()
            .any(|&it| self.operation(it).usual_method == "POST");
        if has_maker || !self.only_reads(call.operation) {
            return Ok(());
        }
        let noun = singular_words(operation_index.subject(call.operation));
        let mut fields = self.unsent_fields(&call);
        fields.retain(|it| Some(it.operation) == call.target() && singular_words(&it.key).ends_with(&noun));
        for field in fields.into_iter().take(MAX_BLIND_TRIES) {
            let mut other = Search::default();
            self.attempt(with_fields(&call, vec![field]), &mut other)?;
            if other.has_succeeded() && other.closest.iter().all(|(_, it)| !shows_empty_list(&it.exchange)) {
                search.take_unless_worse(other);
                break;
            }
        }
        Ok(())
    }

    /// Leaves a call that works with only the earlier fields that it needs.
    pub(super) fn drop_needless_fields(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, _)) = search.closest.as_ref().filter(|_| search.has_succeeded()) else { return Ok(()) };
        let mut call = call.clone();
        for field in call.earlier_fields.clone().into_iter().rev() {
            let mut smaller = call.clone();
            smaller.earlier_fields.retain(|other| *other != field);
            let is_same_set_up =
                self.known.templates.earlier_fields(&smaller) == self.known.templates.earlier_fields(&call);
            if is_same_set_up {
                search.closest.iter_mut().for_each(|(closest, _)| closest.clone_from(&smaller));
            }
            if is_same_set_up || !self.is_late() && self.replace_if_it_works(smaller.clone(), search)? {
                call = smaller;
            }
        }
        Ok(())
    }

    /// Notes what has helped `call`. A field without which a thing cannot even be read or deleted goes into its template.
    pub(super) fn settle_earlier_fields(&mut self, call: &mut Call, call_result: &CallResult) -> Result<()> {
        let (templates, id) = (&self.known.templates, call.operation);
        let session = templates.session.as_ref().map(|it| Call { after: vec![it.token.operation], ..Call::default() });
        let session_steps = session.map(|call| templates.set_up(&call)).unwrap_or_default();
        let is_on_item = templates.operation_index.outline(id).last().is_some_and(|last| last == "{}")
            && matches!(&*self.operation(id).usual_method, "GET" | "DELETE");
        let owner = call.target().filter(|&maker| {
            is_on_item && templates.operation_index.subject(maker) == templates.operation_index.subject(id)
        });
        let is_for_all = |it: &mut EarlierField| Some(it.operation) == owner || session_steps.contains(&it.operation);
        for field in call.earlier_fields.extract_if(.., is_for_all).collect::<Vec<_>>() {
            self.release_prepared()?;
            let fuller = self.known.templates.call(field.operation).changed(&[field.change()]);
            if let Some(made) = call_result.run.exchanges.iter().find(|it| it.operation == field.operation) {
                self.learn(fuller, made.clone());
            }
        }
        match self.helpful_fields.iter_mut().find(|(fields, _)| *fields == call.earlier_fields) {
            Some((_, uses)) => *uses += 1,
            None if call.earlier_fields.is_empty() => {}
            None => self.helpful_fields.push((call.earlier_fields.clone(), 1)),
        }
        Ok(())
    }

    /// A made-up value that its own operation refuses would fail in every other set-up too.
    pub(super) fn note_refused_field(&mut self, call: &Call, refusal: &Exchange) {
        let has_helped = |field: &EarlierField| self.helpful_fields.iter().any(|(fields, _)| fields.contains(field));
        let is_suspect = |field: &&EarlierField| field.operation == refusal.operation && !has_helped(field);
        let suspects: Vec<_> = call.earlier_fields.iter().filter(is_suspect).collect();
        if let ([field], 400 | 422 | 500) = (&suspects[..], refusal.meaning())
            && field.value.links().is_empty()
        {
            self.refused_fields.push((*field).clone());
        }
    }

    pub(super) fn may_lack_state(&self, call: &Call, call_result: &CallResult) -> bool {
        call_result.was_sent
            && matches!(call_result.exchange.meaning(), 400 | 403..=405 | 409 | 412 | 422 | 423 | 500)
            && self.missing_maker(call).is_none()
            && !self.is_late()
    }

    /// The latest first.
    pub(super) fn makers_in_set_up(&self, call: &Call) -> Vec<OperationId> {
        let templates = &self.known.templates;
        let steps = templates.set_up(call).into_iter().rev();
        steps.filter(|&step| templates.makes_own(step) && !templates.is_login(step)).collect()
    }

    fn fields_to_add(&self, call: &Call, refusal: &Exchange) -> Vec<EarlierField> {
        let validation_error = ValidationError::of(refusal);
        if refusal.status == 404 {
            let part = singular_words(self.known.templates.operation_index.subject(call.operation));
            let is_switch = |it: &EarlierField| {
                let said = singular_words(&it.key);
                it.value == Expr::Literal(true.into())
                    && may_be_switched_on(&it.key)
                    && said.iter().any(|word| part.contains(word))
            };
            return self.unsent_fields(call).into_iter().filter(is_switch).take(MAX_BLIND_TRIES).collect();
        }
        let (mut named, others) = self.fields_spoken_of(call, &validation_error);
        let is_telling = |it: &EarlierField| {
            Some(it.operation) == call.target() && call.body.is_none() && !it.value.is_fresh() && refusal.status != 500
        };
        named.extend(others.into_iter().filter(is_telling).take(MAX_BLIND_TRIES));
        named.truncate(MAX_TRIES);
        named
    }

    /// `/teams/{team}/users/{user}` may take only a user that was made with that team.
    fn relating_fields(&self, call: &Call) -> Vec<EarlierField> {
        let named: BTreeSet<OperationId> = call.links().iter().filter(|it| it.owned).map(|it| it.operation).collect();
        let relates = |field: &EarlierField| {
            named.contains(&field.operation) && field.value.links().iter().any(|it| named.contains(&it.operation))
        };
        let fields = if named.len() > 1 { self.unsent_fields(call) } else { Vec::new() };
        fields.into_iter().filter(relates).take(MAX_BLIND_TRIES).collect()
    }

    /// The unsent fields of the set-up that a refusal may be about, and the others.
    pub(super) fn fields_spoken_of(
        &self,
        call: &Call,
        validation_error: &ValidationError,
    ) -> (Vec<EarlierField>, Vec<EarlierField>) {
        let (mut touched, mut others): (Vec<_>, Vec<_>) =
            self.unsent_fields(call).into_iter().partition(|field| validation_error.touches(&field.key));
        // A field that refers to another thing makes the set-up longer, so it needs a reason.
        others.retain(|field| field.value.links().is_empty());
        // A flag says what state a thing is in, and costs least.
        touched.sort_by_key(|field| (field.value != Expr::Literal(true.into()), !field.value.links().is_empty()));
        let mut fields = [self.choices_named(call, validation_error), touched].concat();
        fields.retain(|field| !call.earlier_fields.contains(field));
        (fields, others)
    }

    /// "Only public teams can be joined" names one of the values of a field of the set-up.
    fn choices_named(&self, call: &Call, validation_error: &ValidationError) -> Vec<EarlierField> {
        let mut fields = Vec::new();
        for operation in self.makers_in_set_up(call) {
            let (linker, maker) = (self.linker(operation), self.known.templates.call(operation));
            let body = self.spec.shape(self.operation(operation).body.as_ref().and_then(|body| body.schema));
            for key in body.writable_keys() {
                let (shape, sent) = (body.member(key), maker.body.as_ref().and_then(|it| it.at(&[Key::name(key)])));
                let usual = sent.cloned().or_else(|| shape.default_value().map(Expr::of));
                let is_named = |value: &Expr| {
                    matches!(value, Expr::Literal(Value::String(text)) if text.len() > 3 && validation_error.names(text))
                        && Some(value) != usual.as_ref()
                };
                let values = linker.made_up(key, &shape, &[]).into_iter().filter(is_named);
                fields.extend(values.map(|value| EarlierField { operation, key: key.to_owned(), value }));
            }
        }
        fields.dedup();
        fields
    }

    /// Those of its set-up, each with a value that it would not have anyway.
    pub(super) fn unsent_fields(&self, call: &Call) -> Vec<EarlierField> {
        let (templates, mut fields) = (&self.known.templates, Vec::new());
        for operation in self.makers_in_set_up(call) {
            let maker = templates.call(operation).changed(&templates.changes_in_set_up(call, operation));
            let Some(Expr::Object(sent)) = &maker.body else { continue };
            for variant in 0..2 {
                let mut draft = Draft::new(&maker.path, Style::Full, variant);
                draft.varies = true;
                for (key, value) in draft.call(&self.linker(operation)).body.iter().flat_map(Expr::members) {
                    let field = EarlierField { operation, key: key.clone(), value: value.clone() };
                    let is_new = sent.iter().all(|(other, _)| other != key) && !fields.contains(&field);
                    let can_come_first = |link: &&Link| {
                        link.owned && !link.is_second && self.linker(operation).cost_of(link.operation, &[]).is_some()
                    };
                    let is_usable = value.links().iter().all(can_come_first) && value.repeated().is_none();
                    let is_refused = self.refused_fields.iter().filter(|it| **it == field).count() >= MAX_REFUSALS;
                    fields.extend((is_new && is_usable && !is_refused).then_some(field));
                }
            }
        }
        fields
    }
}

fn is_below_own(call: &Call) -> bool {
    call.target().is_some() && call.path.iter().all(|(_, value)| matches!(value, Expr::Link(_)))
}

pub(super) fn with_fields(call: &Call, fields: Vec<EarlierField>) -> Call {
    Call { earlier_fields: [call.earlier_fields.clone(), fields].concat(), ..call.clone() }
}

fn shows_empty_list(read: &Exchange) -> bool {
    let reply = read.part(Part::Reply);
    let lists: Vec<_> = lists_in(reply).iter().filter_map(|keys| value_at(reply, keys)?.as_array()).collect();
    read.succeeded() && !lists.is_empty() && lists.iter().all(|list| list.is_empty())
}
