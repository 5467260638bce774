//! The drafts that differ from a refused one in one respect, the most promising first.

use antigen_openapi::Location;
use antigen_ownership::is_identity;
use serde_json::Value;

use super::maps::ANY_KEY;
use super::times::{TIME_ENDINGS, Times};
use super::{Destination, Draft, Offer, Repair};
use crate::pool::IDENTIFIERS;
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::value::{last_name, leaves, plain_text};
use crate::words;

/// How many further values of one key are tried.
const MAX_STEPS: usize = 4;
/// The request cannot do without a required key that the server refuses, so more of its values are tried.
const MAX_STEPS_FOR_BLAMED: usize = 12;
const MAX_PAIRS: usize = 6;
const MAX_THINGS: usize = 3;
const MAX_KINDS: usize = 8;
/// Among this many optional keys, every two are tried together.
const MAX_PAIRED: usize = 4;
const SEPARATORS: [char; 2] = ['.', ':'];
/// What a change costs that the refusal gives no reason for.
pub(super) const BLIND: usize = 8;

pub struct Variation<'a> {
    pub draft: Draft<'a>,
    /// Lower is more promising.
    pub cost: usize,
    /// The key that it adds, or whose value it changes.
    pub changed: Option<String>,
}

impl<'a> Draft<'a> {
    /// `refusal` is the answer to the last call that this draft gave.
    pub fn variations(&self, refusal: &Exchange) -> Vec<Variation<'a>> {
        let validation_error = ValidationError::of(refusal);
        let named = self.named_by(refusal, &validation_error);
        let mut all = Vec::new();
        let mut repaired = self.clone();
        if repaired.repair(refusal) {
            all.push(Variation { draft: repaired, cost: 1, changed: None });
        }
        // "Either a, or b and c" is met by one of the fields that it names, or by two.
        let absent: Vec<&String> = named.iter().filter(|(_, offer)| !offer.sent).map(|(key, _)| key).collect();
        all.extend(absent.iter().map(|key| self.with(key, Repair::Send(0), 0)));
        for key in &absent {
            let quoted = validation_error.quoted_values(key).into_iter().take(MAX_STEPS);
            all.extend(quoted.zip(1..).map(|(value, rank)| self.with(key, Repair::Use(value), rank)));
        }
        // What is wrong with an element is not wrong with no element.
        let lists =
            self.offered.iter().filter(|(key, it)| it.required && it.may_be_empty && validation_error.touches(key));
        all.extend(lists.map(|(key, _)| self.with(key, Repair::Empty, 1)));
        let pairs =
            absent.iter().enumerate().flat_map(|(at, one)| absent[at + 1..].iter().map(move |other| (one, other)));
        all.extend(
            pairs
                .take(MAX_PAIRS)
                .map(|(one, other)| self.with(one, Repair::Send(0), 0).draft.with(other, Repair::Send(0), 3)),
        );
        for (key, offer) in named.iter().filter(|(_, offer)| offer.sent) {
            let asked = validation_error
                .demand(key)
                .into_iter()
                .chain(validation_error.quoted_values(key))
                .filter(|_| offer.is_scalar);
            all.extend(
                asked.take(MAX_STEPS).zip(0..).map(|(value, rank)| self.with(key, Repair::Use(value), rank * 2)),
            );
            let spellings = validation_error.spellings(key).into_iter().filter(|_| offer.is_scalar);
            all.extend(spellings.zip(0..).skip(1).map(|(value, rank)| self.with(key, Repair::Use(value), rank)));
            all.extend(self.other_values(key, offer, 1, if offer.required { MAX_STEPS_FOR_BLAMED } else { MAX_STEPS }));
            // A reference may be named after its role, as an `author` is, and not after its kind.
            let ranks =
                (0..MAX_KINDS).filter(|_| offer.may_be_id && self.is_permitted && validation_error.misses_thing(key));
            all.extend(ranks.map(|rank| self.with(key, Repair::AnyThing(rank), 3 + rank)));
            // An update often shares the schema of the create, and refuses some of its fields.
            let is_field = matches!(refusal.meaning(), 400 | 422) && !refusal.sent[key].is_null();
            all.extend((offer.required && is_field).then(|| self.with(key, Repair::Withhold, 2)));
        }
        for (key, offer) in self.offered.iter().filter(|(key, _)| named.iter().all(|(it, _)| it != *key)) {
            match offer {
                Offer { sent: false, .. } if validation_error.touches(key) => {
                    all.push(self.with(key, Repair::Send(0), BLIND - 4));
                }
                Offer { sent: false, .. } => all.push(self.with(key, Repair::Send(0), BLIND + 2)),
                Offer { refers: true, .. } => all.extend(self.other_values(key, offer, BLIND - 3, MAX_STEPS)),
                _ => all.extend(self.other_values(key, offer, BLIND + 1, MAX_STEPS)),
            }
        }
        all.extend(self.with_things_spoken_of(refusal, &validation_error, &named));
        all.extend(self.with_different_things());
        all.extend(self.with_path_ids(refusal, &validation_error));
        all.extend(self.with_fields_of_one_entry(&named));
        all.extend(self.with_other_entries(&validation_error));
        all.extend(self.with_marked_names(refusal, &validation_error));
        all.push(Variation { draft: Self { shares_parents: true, ..self.clone() }, cost: 1, changed: None });
        // A refusal of a range of times may name none of its fields.
        let is_about_times = ["future", "past", "duration", "period"].iter().any(|word| validation_error.touches(word));
        for (times, step) in Times::ALL.into_iter().filter(|it| *it != self.times).zip(0..) {
            let cost = if is_about_times { step } else { BLIND - 2 + step * 2 };
            all.push(Variation { draft: Self { times, ..self.clone() }, cost, changed: None });
        }
        let is_time = |(_, value): &(_, &Value)| value.as_str().is_some_and(words::is_time);
        let times = [&refusal.sent, &refusal.query].into_iter().flat_map(|it| leaves(it, usize::MAX)).filter(is_time);
        let blames_time = times.into_iter().any(|(keys, _)| named.iter().any(|(key, _)| key == last_name(&keys)));
        for (ending, step) in TIME_ENDINGS.into_iter().zip(0..) {
            let cost = step + if blames_time { 1 } else { BLIND + 3 };
            all.push(Variation { draft: Self { time_ending: Some(ending), ..self.clone() }, cost, changed: None });
        }
        all.push(Variation {
            draft: Self { variant: self.variant + 1, ..self.clone() },
            cost: BLIND - 2,
            changed: None,
        });
        all
    }

    /// "No such role" says what kind of thing a field must name, whatever the field is called.
    fn with_things_spoken_of(
        &self,
        refusal: &Exchange,
        validation_error: &ValidationError,
        named: &[(String, Offer)],
    ) -> Vec<Variation<'a>> {
        let mut all = Vec::new();
        for (key, offer) in self.offered.iter().filter(|(_, offer)| offer.is_scalar || offer.candidates > 0) {
            let is_named = named.iter().any(|(it, _)| it == key);
            let may_refer = offer.refers || offer.required || IDENTIFIERS.contains(&&*words::squash(key));
            if is_named || named.is_empty() && may_refer {
                let said = validation_error.about(key, &plain_text(&refusal.sent[key]));
                let cost = if is_named || offer.refers { 2 } else { BLIND - 2 };
                let refer = |rank| self.with(key, Repair::Refer(said.to_owned(), rank), cost + rank * 2);
                all.extend((0..MAX_THINGS).map(refer));
                all.extend(
                    (is_named && offer.sent).then(|| self.with(key, Repair::ReferById(said.to_owned()), cost + 3)),
                );
                // "The name lacks a namespace" asks for `sales.orders`.
                let qualify = |separator| self.with(key, Repair::Qualify(said.to_owned(), separator), cost + 1);
                all.extend(SEPARATORS.into_iter().filter(|_| is_named && offer.sent && is_identity(key)).map(qualify));
            }
        }
        all
    }

    /// "No driver of this name and type" is met only by two values that belong together.
    fn with_fields_of_one_entry(&self, named: &[(String, Offer)]) -> Vec<Variation<'a>> {
        let keys = named.iter().filter(|(key, offer)| offer.sent && offer.is_scalar && !is_identity(key));
        let keys: Vec<&String> = keys.map(|(key, _)| key).collect();
        let from_entry = |kind: &&String| {
            let mut draft = self.clone();
            draft.repairs.extend(keys.iter().map(|&key| (key.clone(), Repair::FromEntry((*kind).clone()))));
            Variation { draft, cost: 0, changed: Some((*kind).clone()) }
        };
        keys.iter().filter(|_| keys.len() > 1).map(from_entry).collect()
    }

    /// A map that is refused may want another key.
    fn with_other_entries(&self, validation_error: &ValidationError) -> Vec<Variation<'a>> {
        let mut maps = self.offered.iter().filter(|(_, offer)| offer.is_map && offer.sent).map(|(key, _)| key);
        let is_blamed =
            |key: &&String| key.is_empty() || validation_error.names(key) || validation_error.names(ANY_KEY);
        let Some(key) = maps.find(is_blamed) else { return Vec::new() };
        let with_key = |rank| {
            let entry_key = Some((validation_error.about(key, "").to_owned(), rank));
            Variation { draft: Self { entry_key, ..self.clone() }, cost: rank, changed: Some(key.clone()) }
        };
        (0..MAX_THINGS).map(with_key).collect()
    }

    /// "Give one of [a, b]" names fields that the spec may lack.
    fn with_marked_names(&self, refusal: &Exchange, validation_error: &ValidationError) -> Vec<Variation<'a>> {
        let is_new = |name: &&str| !self.offered.contains_key(*name) && !refusal.curl.contains(*name);
        let names = validation_error.marked_names().into_iter().filter(is_new).take(MAX_STEPS);
        let destination = match refusal.sent.is_object() {
            true => Destination::Member(String::new()),
            false => Destination::Parameter(Location::Query),
        };
        let with_name = |name: &str| {
            let mut variation = self.with(name, Repair::Send(0), BLIND - 1);
            variation.draft.undeclared.push((name.to_owned(), destination.clone()));
            variation
        };
        names.filter(|_| matches!(refusal.meaning(), 400 | 422)).map(with_name).collect()
    }

    /// For a server that wants some of the optional keys and does not say which. A spec lists the important ones first.
    pub fn with_pairs(&self) -> Vec<Self> {
        let mut absent: Vec<_> = self.offered.iter().filter(|(_, offer)| !offer.sent).collect();
        absent.sort_by_key(|(_, offer)| offer.position);
        absent.truncate(MAX_PAIRED);
        let pairs = (1..absent.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let sending = |draft: Self, at: usize| draft.with(absent[at].0, Repair::Send(0), 0).draft;
        pairs.map(|pair| pair.into_iter().fold(self.clone(), sending)).collect()
    }

    /// The drafts that each leave out one field that the search put in, or give one its first value back.
    pub fn reductions(&self) -> Vec<Self> {
        let added = self.repairs.keys().filter(|key| self.offered.get(*key).is_some_and(|it| it.sent && !it.required));
        let changed = self.repairs.iter().filter(|(_, repair)| {
            matches!(
                repair,
                Repair::Send(1..)
                    | Repair::Use(_)
                    | Repair::Refer(..)
                    | Repair::ReferById(_)
                    | Repair::FromEntry(_)
                    | Repair::AnyThing(_)
                    | Repair::Qualify(..)
                    | Repair::Empty
            )
        });
        let undone = added.map(|key| (key, Repair::Omit)).chain(changed.map(|(key, _)| (key, Repair::Send(0))));
        undone.map(|(key, repair)| self.with(key, repair, 0).draft).collect()
    }

    fn other_values(&self, key: &str, offer: &Offer, cost: usize, steps: usize) -> Vec<Variation<'a>> {
        let rank = if let Some(Repair::Send(rank)) = self.repairs.get(key) { *rank } else { 0 };
        // Only trying tells which kinds of file a server takes.
        let (steps, step_cost) = if offer.is_file { (usize::MAX, 0) } else { (steps, 2) };
        let ranks = (rank + 1..offer.candidates).take(steps).zip(0..);
        let mut all: Vec<_> =
            ranks.map(|(rank, step)| self.with(key, Repair::Send(rank), cost + step * step_cost)).collect();
        all.extend((!offer.required).then(|| self.with(key, Repair::Omit, cost)));
        all.extend((offer.required && offer.may_be_empty).then(|| self.with(key, Repair::Empty, cost + 3)));
        for variant in (self.variants.get(key).unwrap_or(&self.variant) + 1..offer.alternatives).take(MAX_STEPS) {
            let mut draft = self.clone();
            draft.variants.insert(key.to_owned(), variant);
            all.push(Variation { draft, cost: cost - 1, changed: None });
        }
        all
    }

    fn with(&self, key: &str, repair: Repair, cost: usize) -> Variation<'a> {
        let changed = (repair != Repair::Omit).then(|| key.to_owned());
        let mut draft = self.clone();
        draft.repairs.insert(key.to_owned(), repair);
        Variation { draft, cost, changed }
    }
}
