//! Tries a refused call again after each other call that changes the same thing: a payment before shipping.

use std::cmp::Reverse;
use std::sync::Arc;

use antigen_base::Result;

use super::Explorer;
use super::earlier_calls::with_fields;
use super::search::Search;
use crate::call::{Call, Expr, Link, OperationId, Part};
use crate::request::{ValidationError, guessed_parameter};
use crate::request_templates::RequestTemplate;
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves, nodes};
use crate::words;

const MAX_PREREQUISITES: usize = 6;
/// How many different refusals of one call are followed.
const MAX_REFUSALS: usize = 4;
const MAX_FIELDS: usize = 2;
const ON_DELETED: &str = "restore undelete revive recover unarchive archive trash deleted purge permanent";
/// In a larger API, too many calls change the same thing to try them for a body that may just be wrong.
const SMALL_API: usize = 100;

impl Explorer<'_> {
    pub(super) fn try_prerequisites(&mut self, id: OperationId) -> Result<()> {
        let Some((call, call_result)) = self.refused.get(&id) else { return Ok(()) };
        let closest = (call.clone(), Arc::clone(&call_result.exchange));
        let plainest = self.plainest_refused(&closest.0).map(|it| (it, true));
        for ((call, refusal), is_plainest) in plainest.into_iter().chain([(closest, false)]) {
            if !self.is_reached(id) {
                self.add_prerequisites(&call, &refusal, is_plainest, &mut vec![ValidationError::gist(&refusal)])?;
            }
        }
        Ok(())
    }

    /// The shortest request to the same address that was refused for none of its inputs. The search has gone on from
    /// there with guesses, which the server may refuse as soon as the thing is in the right state.
    fn plainest_refused(&self, closest: &Call) -> Option<(Call, Arc<Exchange>)> {
        let size = |sent: &Exchange| nodes(&sent.sent, usize::MAX).len() + nodes(&sent.query, 1).len();
        let is_alike = |(call, refusal): &&(Call, Arc<Exchange>)| {
            refusal.operation == call.operation
                && (&call.path, &call.after, call.actor) == (&closest.path, &closest.after, closest.actor)
                && matches!(refusal.meaning(), 400 | 404 | 409 | 412 | 422 | 423 | 500)
        };
        let is_about_state = |(_, refusal): &&(Call, Arc<Exchange>)| {
            let validation_error = ValidationError::of(refusal);
            let mut inputs = [&refusal.sent, &refusal.query].into_iter().flat_map(|it| nodes(it, usize::MAX));
            validation_error.missing().is_empty() && !inputs.any(|(keys, _)| validation_error.names(last_name(&keys)))
        };
        let limit = size(&self.refused[&closest.operation].1.exchange);
        let failures = self.failures.get(&closest.operation)?.iter().filter(|(_, it)| size(it) < limit);
        let (call, refusal) = failures.filter(is_alike).filter(is_about_state).min_by_key(|(_, it)| size(it))?;
        Some((Call { is_permitted: closest.is_permitted, ..call.clone() }, Arc::clone(refusal)))
    }

    /// Goes on from a call that is now refused for a new reason: an order may need a line, and an address too.
    fn add_prerequisites(
        &mut self,
        call: &Call,
        refusal: &Exchange,
        is_plainest: bool,
        heard: &mut Vec<(u16, String)>,
    ) -> Result<()> {
        let (id, is_first) = (call.operation, heard.len() == 1);
        let after_changes = self.after_changes(call, refusal.meaning());
        let after_things = self.after_things_spoken_of(call, refusal);
        let attempts =
            [self.after_same_path(call), Vec::from_iter(self.after_deletion(call)), after_changes, after_things]
                .concat();
        let mut further = Vec::new();
        for call in attempts {
            let is_new =
                call.after.last().is_some_and(|&last| self.tried_prerequisites.insert((id, last, is_plainest)));
            if self.is_late() || is_first && !is_new {
                continue;
            }
            if !call.is_permitted
                && !self.only_reads(id)
                && guessed_parameter(self.spec, &self.known.templates, &call).is_some()
            {
                continue;
            }
            let mut search = Search::after_clue();
            let answer = self.attempt(call.clone(), &mut search)?;
            for fuller in answer.as_ref().map(|it| self.with_fuller_prerequisite(&call, it)).unwrap_or_default() {
                if !search.has_succeeded() {
                    self.attempt(fuller, &mut search)?;
                }
            }
            if search.has_succeeded() {
                return self.accept_if_it_works(search);
            }
            further.extend(answer.filter(|it| matches!(it.meaning(), 400 | 409 | 412 | 422)).map(|it| (call, it)));
        }
        for (call, refusal) in further {
            let gist = ValidationError::gist(&refusal);
            if heard.len() < MAX_REFUSALS && !heard.contains(&gist) && !self.is_reached(id) {
                heard.push(gist);
                self.add_prerequisites(&call, &refusal, is_plainest, heard)?;
                // The server may only now have got as far as to look at the body.
                if call.body.is_some() && !self.is_reached(id) {
                    let mut search = Search::default();
                    self.try_paths(&call, std::slice::from_ref(&call.path), &mut search)?;
                    self.accept_if_it_works(search)?;
                }
            }
        }
        Ok(())
    }

    /// "It has no active member" asks for a member, and for one of the member's fields.
    fn with_fuller_prerequisite(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let validation_error = ValidationError::of(refusal);
        let is_spoken_of = |last: &&OperationId| {
            !refusal.succeeded() && validation_error.speaks_of(self.known.templates.operation_index.subject(**last))
        };
        let Some(&last) = call.after.last().filter(is_spoken_of) else { return Vec::new() };
        let fields = self.fields_spoken_of(call, &validation_error).0.into_iter().filter(|it| it.operation == last);
        fields.take(MAX_FIELDS).map(|field| with_fields(call, vec![field])).collect()
    }

    /// A membership or a star can be read and deleted once it has been put at the same path. One that a new thing
    /// starts with can be put once it has been deleted there.
    fn after_same_path(&self, call: &Call) -> Vec<Call> {
        let templates = &self.known.templates;
        let others = templates.operation_index.at(templates.operation_index.outline(call.operation)).iter();
        let is_put = |id| matches!(&*self.operation(id).usual_method, "PUT" | "POST");
        let is_switch = is_put(call.operation) && !words::ends_in_parameter(&self.operation(call.operation).path);
        let switches_off = |id| is_switch && call.target().is_some() && self.operation(id).usual_method == "DELETE";
        let puts = others.filter(|&&other| is_put(other) || switches_off(other));
        let after = |put: &RequestTemplate| {
            let operation = put.call.operation;
            let again = |(name, value): &(String, Expr)| match value.is_repeatable() {
                true => value.clone(),
                false => {
                    let (keys, owned) = (vec![Key::name(name)], templates.makes_own(operation));
                    Expr::Link(Link { operation, part: Part::Path, keys, owned, is_second: false })
                }
            };
            // A file that is put under its type is read under the name that the reply gives it.
            let told = |name: &str| {
                let mut fields = leaves(put.sample.part(Part::Reply), 1).into_iter().map(|(keys, _)| keys);
                let keys = fields.find(|keys| words::squash(last_name(keys)) == words::squash(name))?;
                Some(Expr::Link(Link { operation, part: Part::Reply, keys, owned: false, is_second: false }))
            };
            let value = |((name, _), of_put): (&(String, Expr), &(String, Expr))| {
                let is_other = *name != of_put.0 && of_put.1.links().is_empty();
                (name.clone(), is_other.then(|| told(name)).flatten().unwrap_or_else(|| again(of_put)))
            };
            let path = call.path.iter().zip(&put.call.path).map(value).collect();
            let is_permitted = call.is_permitted || put.call.is_permitted;
            Call {
                path,
                is_permitted,
                runs_alone: call.runs_alone || put.call.runs_alone,
                ..call.preceded_by(operation)
            }
        };
        puts.filter_map(|other| templates.reached.get(other)).map(after).collect()
    }

    /// Where a delete only puts a thing aside, other calls bring it back or remove it for good.
    fn after_deletion(&self, call: &Call) -> Option<Call> {
        let (templates, operation) = (&self.known.templates, self.operation(call.operation));
        let delete = templates.clean_ups.get(&call.target()?)?.operation;
        let is_fitting =
            words::mentions(&operation.path, ON_DELETED) && templates.call(delete).target() == call.target();
        // Once a thing is deleted, its number no longer shows that it is the run's own.
        let is_permitted = self.settings.ownership.is_permitted(call.operation);
        is_fitting.then(|| Call { is_permitted, ..call.preceded_by(delete) })
    }

    fn after_changes(&self, call: &Call, status: u16) -> Vec<Call> {
        let (id, templates, operation_index) =
            (call.operation, &self.known.templates, &self.known.templates.operation_index);
        let Some(target) = call.target().or_else(|| Some(call.links().last()?.operation)) else { return Vec::new() };
        let (set_up, outline) = (templates.set_up(call), operation_index.outline(id));
        let rank = |(&other, template): (&OperationId, &RequestTemplate)| {
            let shared = operation_index.shared(id, other);
            let is_near = outline.starts_with(operation_index.outline(other))
                || operation_index.subject(other) == operation_index.subject(id)
                || shared + 1 >= outline.len() && outline[..shared].last().is_some_and(|segment| segment != "{}");
            let is_plausible = matches!(status, 409 | 412 | 423)
                || matches!(status, 400 | 422)
                    && (is_near || call.body.is_none() || templates.reached.len() < SMALL_API)
                || matches!(status, 403..=405 | 500) && is_near;
            let changes_target = is_plausible
                && !operation_index.only_reads(other)
                && self.operation(other).usual_method != "DELETE"
                && !set_up.contains(&other)
                && template.call.links().iter().any(|link| link.operation == target)
                && !templates.set_up(&template.call).contains(&id);
            changes_target.then_some((Reverse(shared), other))
        };
        let mut candidates: Vec<_> = templates.reached.iter().filter_map(rank).collect();
        candidates.sort_unstable();
        candidates.into_iter().take(MAX_PREREQUISITES).map(|(_, other)| call.preceded_by(other)).collect()
    }
}
