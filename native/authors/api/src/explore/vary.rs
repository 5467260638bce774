//! Searches the requests near a refused one. A refusal that has not been heard before counts as progress.

use std::collections::HashSet;
use std::sync::Arc;

use antigen_base::Result;
use antigen_openapi::{JsonType, Location, Parameter, is_json};
use antigen_ownership::{Effect, Reason};

use super::search::Search;
use super::{CallResult, Explorer};
use crate::call::{Call, EarlierField, Expr, Part};
use crate::request::{Draft, Style, ValidationError, Variation, may_be_switched_on, with_shared_parents};
use crate::run::Exchange;
use crate::value::leaves;
use crate::words;

/// How many requests in a row may bring nothing new. Other operations wait for one that makes a thing.
const PATIENCE: usize = 8;
const PATIENCE_WITH_MAKERS: usize = 20;
const MAX_EARLIER_FIELDS: usize = 2;
const MAX_FLAGS: usize = 3;
const MAX_PROVED_BODIES: usize = 2;
const MAX_REQUESTS: usize = 80;
/// What it costs to go on from a request that mended nothing and spoiled a field.
const SETBACK: usize = 20;

struct Open<'a> {
    variation: Variation<'a>,
    /// The refusal of the request that it varies.
    before: Option<Arc<Exchange>>,
    /// What its set-up sends beyond the templates.
    earlier_fields: Vec<EarlierField>,
    /// Whether a field of it is spoiled, so that its refusal says nothing of what is really wrong.
    is_spoiled: bool,
}

impl Explorer<'_> {
    /// `frame` has the path, the user and the earlier calls.
    pub(super) fn vary<'f>(&mut self, frame: &'f Call, search: &mut Search) -> Result<()> {
        let mut first = Draft::new(&frame.path, Style::Minimal, 0);
        first.is_permitted = frame.is_permitted;
        let (variation, earlier_fields) =
            (Variation { draft: first, cost: 0, changed: None }, frame.earlier_fields.clone());
        let mut open = vec![Open { variation, before: None, earlier_fields, is_spoiled: false }];
        let patience =
            if self.operation(frame.operation).usual_method == "POST" { PATIENCE_WITH_MAKERS } else { PATIENCE };
        let (mut heard, mut tried, mut in_vain) = (HashSet::new(), Vec::new(), 0);
        while let Some(next) = (0..open.len()).min_by_key(|&at| open[at].variation.cost) {
            let mut next = open.remove(next);
            let frame = &Call { earlier_fields: next.earlier_fields.clone(), ..frame.clone() };
            let call = self.call_of(&mut next.variation.draft, frame);
            if in_vain >= patience || tried.len() >= MAX_REQUESTS || self.is_late() {
                break;
            } else if tried.contains(&call) {
                continue;
            }
            tried.push(call.clone());
            let is_known = self.earlier_refusal(&call).is_some();
            let Some(exchange) = self.attempt(call.clone(), search)? else { continue };
            if exchange.succeeded() {
                return self.shrink(next.variation.draft, frame, search);
            }
            if let Some(Reason::OthersInField(key)) = exchange.refusal.as_ref().map(|it| &it.reason) {
                next.variation.draft.avoid(key);
                open.push(next);
                continue;
            }
            let Open { variation: Variation { draft, changed, .. }, before, earlier_fields, is_spoiled } = next;
            let is_news = (400..=500).contains(&exchange.meaning()) && heard.insert(ValidationError::gist(&exchange));
            let names = |it: &Exchange| changed.as_ref().is_some_and(|key| ValidationError::of(it).names(key));
            let is_taken_out = |before: &Exchange| {
                changed.as_ref().is_some_and(|key| !before.sent[key].is_null() && exchange.sent[key].is_null())
            };
            let was_at_fault = before.as_deref().is_some_and(|before| names(before) && !is_taken_out(before));
            let is_setback = exchange.status != 404 && names(&exchange) && !was_at_fault;
            // A text that the server had not objected to has been replaced on a guess, and now it objects anew.
            let was_accepted = |before: &Exchange| {
                changed.as_ref().is_some_and(|key| before.sent[key].is_string() && !is_link(&call, key))
                    && draft.is_blamed_by(before)
                    && !names(before)
            };
            let is_setback = is_setback || before.as_deref().is_some_and(was_accepted);
            // An answer that is known from an earlier round has cost nothing.
            in_vain = if is_news && !is_setback { 0 } else { in_vain + usize::from(!is_known) };
            if !is_news {
                // A key that the refusal asked for has been added, and perhaps only its value is not yet right.
                let is_added = |key: &String| before.as_ref().is_some_and(|it| it.sent[key].is_null());
                if was_at_fault && changed.as_ref().is_some_and(is_added) {
                    let others = draft.variations(&exchange).into_iter().filter(|it| it.changed == changed);
                    open.extend(others.map(|variation| Open {
                        variation,
                        before: Some(Arc::clone(&exchange)),
                        earlier_fields: earlier_fields.clone(),
                        is_spoiled,
                    }));
                }
                continue;
            }
            // Only a change of the spoiled field itself takes a request back to where it was.
            let is_spoiled = is_setback || is_spoiled && (names(&exchange) || !was_at_fault);
            // What goes on from the latest progress comes first.
            open.iter_mut().filter(|_| !is_spoiled).for_each(|older| older.variation.cost += 3);
            let opened = |variation: Variation<'f>, earlier_fields| Open {
                variation: Variation { cost: variation.cost + if is_spoiled { SETBACK } else { 0 }, ..variation },
                before: Some(Arc::clone(&exchange)),
                earlier_fields,
                is_spoiled,
            };
            open.extend(draft.variations(&exchange).into_iter().map(|it| opened(it, earlier_fields.clone())));
            if !is_spoiled {
                let (spoken_of, _) = self.fields_spoken_of(&call, &ValidationError::of(&exchange));
                for (field, cost) in spoken_of.into_iter().take(MAX_EARLIER_FIELDS).zip(2..) {
                    let variation = Variation { draft: draft.clone(), cost, changed: None };
                    open.push(opened(variation, [&earlier_fields[..], &[field]].concat()));
                }
                search.note_progress(call, &exchange);
            }
        }
        Ok(())
    }

    /// One field more changes nothing where the server wants two, and refuses in the same words.
    pub(super) fn try_pairs(&mut self, frame: &Call, search: &mut Search) -> Result<()> {
        let mut first = Draft::new(&frame.path, Style::Minimal, 0);
        first.is_permitted = frame.is_permitted;
        let plainest = self.call_of(&mut first, frame);
        if self.earlier_refusal(&plainest).is_none_or(|it| !matches!(it.meaning(), 400 | 422 | 500)) {
            return Ok(());
        }
        for mut draft in first.with_pairs() {
            if !search.has_succeeded() && !self.is_late() {
                let call = self.call_of(&mut draft, frame);
                self.attempt(call, search)?;
            }
        }
        Ok(())
    }

    /// A body that has worked for another operation of the same schema may work here, as at an older address.
    pub(super) fn try_proved_bodies(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, _)) = search.refused() else { return Ok(()) };
        let schema_of = |id| self.spec.shape(self.operation(id).body.as_ref()?.schema).name();
        let (templates, schema) = (&self.known.templates, schema_of(call.operation));
        let proved = templates.reached.values().map(|template| &template.call);
        // An update whose body the spec leaves out mostly takes that of the create.
        let is_bare_update = self.is_update(call.operation)
            && self.operation(call.operation).body.is_none()
            && words::ends_in_parameter(&self.operation(call.operation).path);
        let fits = |other: &Call| match is_bare_update {
            true => call.target() == Some(other.operation),
            false => schema.is_some() && schema_of(other.operation) == schema,
        };
        let others = proved.filter(|it| fits(it) && !it.runs_alone);
        // A body that needed permission may hold a guess at somebody's id.
        let is_permitted = |other: &Call| call.is_permitted || other.is_permitted;
        let others = others.filter(|it| !is_permitted(it) || self.settings.ownership.is_permitted(call.operation));
        let with_body =
            |other: &Call| Call { body: other.body.clone(), is_permitted: is_permitted(other), ..call.clone() };
        let calls: Vec<_> =
            others.take(MAX_PROVED_BODIES).map(|it| with_shared_parents(templates, with_body(it))).collect();
        for call in calls {
            if !search.has_succeeded() && !self.is_late() {
                self.attempt(call, search)?;
            }
        }
        Ok(())
    }

    /// A spec may describe one element of a body that is a list. A server that cannot read a body names no field.
    pub(super) fn try_as_list(&mut self, frame: &Call, search: &mut Search) -> Result<()> {
        let Some((_, refusal)) = search.refused() else { return Ok(()) };
        let validation_error = ValidationError::of(&refusal);
        let is_unread =
            refusal.sent.as_object().is_some_and(|sent| !sent.keys().any(|key| validation_error.names(key)));
        let takes_json = self.operation(frame.operation).body.as_ref().is_some_and(|it| is_json(&it.media_type));
        // The spec does not say what such a request does.
        if !frame.is_permitted || !takes_json || !is_unread || !matches!(refusal.meaning(), 400 | 422) {
            return Ok(());
        }
        let mut other = Search::default();
        for style in [Style::Typical, Style::Full] {
            let call = self.call_of(&mut Draft::new(&frame.path, style, 0), frame);
            if !other.has_succeeded() && !self.is_late() {
                self.attempt(Call { body: call.body.clone().map(|body| Expr::List(vec![body])), ..call }, &mut other)?;
            }
        }
        if other.has_succeeded() {
            search.take_unless_worse(other);
        }
        Ok(())
    }

    /// A create may give the reply of its spec only when a flag asks for it, and later calls need the id in that reply.
    pub(super) fn ask_for_reply(&mut self, search: &mut Search) -> Result<()> {
        let is_mute = |call_result: &CallResult| {
            call_result.exchange.succeeded() && leaves(call_result.exchange.part(Part::Reply), 2).is_empty()
        };
        let Some((call, call_result)) = search.closest.as_ref().filter(|(_, call_result)| is_mute(call_result)) else {
            return Ok(());
        };
        let (call, operation) = (call.clone(), self.operation(call.operation));
        let promises_fields =
            !self.spec.response_shape(operation, call_result.exchange.status).declared_keys().is_empty();
        let is_flag = |it: &&Parameter| {
            it.location == Location::Query
                && self.spec.shape(it.schema).json_type() == Some(JsonType::Boolean)
                && may_be_switched_on(&it.name)
                && call.query.iter().all(|(name, _)| *name != it.name)
        };
        let is_create = self.settings.ownership.index.effect(call.operation) == Effect::Create;
        let flags: Vec<_> =
            operation.parameters.iter().filter(|_| is_create && promises_fields).filter(is_flag).collect();
        for flag in flags.into_iter().take(MAX_FLAGS) {
            let (mut asking, mut other) = (call.clone(), Search::default());
            asking.query.push((flag.name.clone(), Expr::Literal(true.into())));
            self.attempt(asking, &mut other)?;
            let has_reply = other.has_succeeded() && other.closest.iter().all(|(_, call_result)| !is_mute(call_result));
            if has_reply {
                std::mem::swap(&mut search.closest, &mut other.closest);
            }
            other.closest.iter().filter(|_| other.has_succeeded()).try_for_each(|(_, unused)| self.finish(unused))?;
            if has_reply {
                break;
            }
        }
        Ok(())
    }

    /// Takes out what the call that works can do without, so that its test is short and runs on any server.
    pub(super) fn shrink(&mut self, mut draft: Draft<'_>, frame: &Call, search: &mut Search) -> Result<()> {
        let mut position = 0;
        while let Some(mut smaller) = draft.reductions().into_iter().nth(position).filter(|_| !self.is_late()) {
            let call = self.call_of(&mut smaller, frame);
            if self.replace_if_it_works(call, search)? {
                draft = smaller;
            } else {
                position += 1;
            }
        }
        if frame.is_permitted && !frame.runs_alone {
            let call = Call { is_permitted: false, ..self.call_of(&mut draft, frame) };
            self.replace_if_it_works(call, search)?;
        }
        Ok(())
    }

    pub(super) fn replace_if_it_works(&mut self, call: Call, search: &mut Search) -> Result<bool> {
        let mut other = Search::default();
        let works = self.attempt(call, &mut other)?.is_some_and(|exchange| exchange.succeeded());
        if works && let Some((_, superseded)) = std::mem::replace(&mut search.closest, other.closest) {
            self.finish(&superseded)?;
        }
        Ok(works)
    }
}

fn is_link(call: &Call, key: &str) -> bool {
    call.body.iter().flat_map(Expr::members).any(|(name, value)| name == key && !value.links().is_empty())
}
