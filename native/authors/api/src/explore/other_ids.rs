//! Tries a refused call with other things in its path or body: a second one of a kind, or one that the refusal names.

use antigen_base::Result;
use antigen_openapi::Location;
use antigen_ownership::Effect;

use super::Explorer;
use super::search::Search;
use crate::call::{Actor, Call, Expr, Link};
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::value::{last_name, plain_text};
use crate::words;

const MAX_SECONDS: usize = 3;
const MAX_SPOKEN_OF: usize = 3;

impl Explorer<'_> {
    pub(super) fn try_other_ids(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, refusal)) = search.refused().filter(|_| self.searches_deeply) else { return Ok(()) };
        if !matches!(refusal.meaning(), 400 | 403 | 404 | 409 | 412 | 422 | 500) {
            return Ok(());
        }
        // The rules of ownership cannot tell what kind of thing a number names in such a place.
        let is_permitted = self.settings.ownership.is_permitted(call.operation) && !self.only_reads(call.operation);
        let heard = ValidationError::gist(&refusal);
        let others = [
            Self::with_quoted_value,
            Self::with_listed_parent,
            Self::with_second_thing,
            Self::without_body,
            Self::with_thing_spoken_of,
            Self::with_sibling,
            Self::with_new_name,
            Self::with_named_entry,
            Self::without_credentials,
        ];
        for mut other in others.map(|calls| calls(self, &call, &refusal)).concat() {
            // An own thing may be given one of the things that came with the server, as a role is given a right.
            let is_below_own = other.path.first().is_some_and(|(_, first)| first.links().iter().any(|it| it.owned));
            other.is_permitted |= is_permitted && is_below_own && self.forbidden_guess(&other).is_some();
            if search.has_succeeded() || self.is_late() || self.forbidden_guess(&other).is_some() {
                continue;
            }
            let mut answer = self.attempt(other.clone(), search)?;
            if is_permitted && answer.as_ref().is_some_and(|it| it.was_withheld()) {
                other.is_permitted = true;
                answer = self.attempt(other.clone(), search)?;
            }
            let answer = answer.filter(|it| matches!(it.meaning(), 400 | 422));
            if let Some(answer) = answer.filter(|it| other.path != call.path && ValidationError::gist(it) != heard) {
                search.note_progress(other, &answer);
            }
        }
        Ok(())
    }

    /// "The family must be 'users' or 'groups'" gives the values of a parameter of the path.
    fn with_quoted_value(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let validation_error = ValidationError::of(refusal);
        let is_blamed = |(name, value): &(String, Expr)| {
            matches!(refusal.meaning(), 400 | 422) && validation_error.names(name) && !matches!(value, Expr::Given(..))
        };
        let Some(position) = call.path.iter().position(is_blamed) else { return Vec::new() };
        let values = validation_error.quoted_values(&call.path[position].0);
        values.into_iter().take(MAX_SPOKEN_OF).map(|value| with_in_path(call, position, value)).collect()
    }

    /// A server may need some seconds before it knows a new thing everywhere. One that was there before is ready.
    fn with_listed_parent(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let (id, ownership) = (call.operation, &self.settings.ownership);
        let (Some((name, Expr::Link(own))), others) = (call.path.first(), call.path.get(1..).unwrap_or_default())
        else {
            return Vec::new();
        };
        let validation_error = ValidationError::of(refusal);
        let is_quoted = |name: &str| validation_error.quotes(&plain_text(&refusal.path[name]));
        let is_missed = refusal.status == 404
            && own.owned
            && is_quoted(name)
            && !refusal.text.contains(&refusal.address)
            && others.iter().all(|(name, value)| !is_quoted(name) && value.links().is_empty());
        let is_below = !self.operation(id).path.trim_end_matches('/').ends_with(&format!("{{{name}}}"));
        let only_adds = ownership.index.effect(id) == Effect::Create
            || self.operation(id).usual_method == "POST" && call.path.last().is_some_and(|(_, key)| key.is_fresh());
        let is_permitted = only_adds && ownership.is_permitted(id);
        if !is_missed || !is_below || !is_permitted && !self.only_reads(id) {
            return Vec::new();
        }
        let listed = self.linker(id).listed_thing(name, words::ends_in(last_name(&own.keys), "id"));
        let templates = &self.known.templates;
        let listed = listed.filter(|link| templates.set_up(templates.call(link.operation)).is_empty());
        Vec::from_iter(listed.map(|parent| Call { is_permitted, ..with_in_path(call, 0, Expr::Link(parent)) }))
    }

    /// A merge or a comparison takes two things of one kind, and its inputs are seldom named after that kind.
    fn with_second_thing(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let (templates, links) = (&self.known.templates, call.links());
        let is_made = |link: &&&Link| link.owned && templates.creates(link.operation);
        let made: Vec<&Link> = links.iter().filter(is_made).copied().collect();
        let validation_error = ValidationError::of(refusal);
        let (mut repeats, mut guesses, mut seen) = (Vec::new(), Vec::new(), Vec::<&Link>::new());
        for (position, (name, value)) in inputs(call).into_iter().enumerate() {
            let with_second = |first: &Link| {
                let mut other = call.clone();
                let second = first.of_second();
                match other.inputs_mut().nth(position) {
                    Some((_, Expr::List(items))) if !items.is_empty() => items[0] = second,
                    Some((_, value)) => *value = second,
                    None => {}
                }
                other
            };
            let may_refer = position < call.path.len()
                || words::referred_noun(name).is_some()
                || validation_error.names(name)
                || matches!(value, Expr::Uuid | Expr::UnusedId | Expr::Link(_));
            match value {
                Expr::Link(link) if seen.contains(&link) => repeats.push(with_second(link)),
                Expr::Link(link) if made.contains(&link) && (position >= call.path.len() || seen.is_empty()) => {
                    seen.push(link);
                }
                Expr::Given(..) => {}
                _ => guesses.extend(seen.last().filter(|_| may_refer).map(|first| with_second(first))),
            }
        }
        let has_second = links.iter().any(|link| link.is_second);
        repeats.into_iter().chain(guesses).take(if has_second { 0 } else { MAX_SECONDS }).collect()
    }

    /// An action on an own thing may do without a body that the spec describes wrongly.
    fn without_body(&self, call: &Call, _: &Exchange) -> Vec<Call> {
        let is_optional = self.operation(call.operation).body.as_ref().is_some_and(|body| !body.required);
        let is_action = self.known.templates.operation_index.is_action(call.operation) && call.target().is_some();
        Vec::from_iter((is_optional && is_action).then(|| Call { body: None, ..call.clone() }))
    }

    /// The last of a parent's things may not be deleted.
    fn with_sibling(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let is_kept = self.operation(call.operation).usual_method == "DELETE" && !matches!(refusal.status, 404 | 500);
        let [.., _, (_, Expr::Link(link @ Link { owned: true, is_second: false, .. }))] = &call.path[..] else {
            return Vec::new();
        };
        let is_made = self.known.templates.creates(link.operation);
        Vec::from_iter((is_kept && is_made).then(|| with_in_path(call, call.path.len() - 1, link.of_second())))
    }

    /// `POST /teams/{name}/provision` may make the team, and refuse one that is there.
    fn with_new_name(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let operation = self.operation(call.operation);
        let is_conflict = refusal.status == 409 && matches!(&*operation.usual_method, "POST" | "PUT");
        let Some(((name, Expr::Link(_)), parents)) = call.path.split_last().filter(|_| is_conflict) else {
            return Vec::new();
        };
        let shape = self.spec.shape(operation.parameter(Location::Path, name).and_then(|it| it.schema));
        let new = self.linker(call.operation).made_up(name, &shape, &[]).into_iter().find(Expr::is_fresh);
        Vec::from_iter(new.map(|new| with_in_path(call, parents.len(), new)))
    }

    /// The first thing of a list may not be open to such a call. Nor may a new tenant, if the caller is of another.
    fn with_named_entry(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let (linker, operation) = (self.linker(call.operation), self.operation(call.operation));
        let at = |(position, (name, value)): (usize, &(String, Expr))| {
            let is_parent = position + 1 < call.path.len() || !words::ends_in_parameter(&operation.path);
            let listed = match value {
                Expr::Link(own) if own.owned && is_parent && refusal.status == 403 => {
                    linker.listed_thing(name, words::ends_in(last_name(&own.keys), "id")).map(Expr::Link)
                }
                _ => Some(value.clone()),
            };
            let entries = listed.iter().flat_map(|listed| linker.of_named_entries(listed)).take(MAX_SPOKEN_OF);
            entries.map(|entry| with_in_path(call, position, entry)).collect::<Vec<_>>()
        };
        call.path.iter().enumerate().flat_map(at).collect()
    }

    /// A sign-up may refuse a caller who is logged in.
    fn without_credentials(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let is_about_login = words::mentions(&refusal.text, "logged signed session authenticated");
        let is_public = self.operation(call.operation).credentials.is_empty() && call.actor == Actor::Owner;
        Vec::from_iter((is_about_login && is_public).then(|| Call { actor: Actor::Nobody, ..call.clone() }))
    }

    /// "No such person" says what the last parameter of the path must name.
    fn with_thing_spoken_of(&self, call: &Call, refusal: &Exchange) -> Vec<Call> {
        let Some(((name, _), parents)) = call.path.split_last() else { return Vec::new() };
        let (operation, validation_error) = (self.operation(call.operation), ValidationError::of(refusal));
        let sent = plain_text(&refusal.path[name]);
        let is_blamed = refusal.status == 404 && words::ends_in_parameter(&operation.path)
            || validation_error.quotes(&sent)
            || validation_error.names(name);
        if !is_blamed || matches!(call.path[parents.len()].1, Expr::Given(..)) {
            return Vec::new();
        }
        let shape = self.spec.shape(operation.parameter(Location::Path, name).and_then(|it| it.schema));
        let said = validation_error.about(name, &sent);
        let things = self.linker(call.operation).spoken_of(name, said, &shape, &parents.to_vec());
        things.into_iter().take(MAX_SPOKEN_OF).map(|thing| with_in_path(call, parents.len(), thing)).collect()
    }
}

/// The parameters of the path and the query, and the fields of the body. Of a list, the first element counts.
fn inputs(call: &Call) -> Vec<(&str, &Expr)> {
    let all = call.path.iter().chain(&call.query).chain(call.body.iter().flat_map(Expr::members));
    all.map(|(name, value)| match value {
        Expr::List(items) if !items.is_empty() => (name.as_str(), &items[0]),
        _ => (name.as_str(), value),
    })
    .collect()
}

fn with_in_path(call: &Call, position: usize, value: Expr) -> Call {
    let mut other = call.clone();
    other.path[position].1 = value;
    other
}
