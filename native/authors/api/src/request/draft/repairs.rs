//! Changes a draft as the server's refusal asks.

use antigen_base::pattern;
use antigen_openapi::Location;

use super::{Destination, Draft, MAX_DEPTH, MAX_OPTIONAL_DEPTH, Offer, Pair, Repair};
use crate::call::Expr;
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::value::{last_name, leaves};
use crate::words;

impl Offer {
    fn is_absent_holder(self) -> bool {
        !self.sent && !self.is_scalar
    }
}

impl Draft<'_> {
    /// Changes the keys that a refusal names. False where it names none that can be changed.
    pub fn repair(&mut self, refusal: &Exchange) -> bool {
        let misses_etag = refusal.status == 428 || pattern!(r"(?i)if[-_]match").is_match(&refusal.text);
        if misses_etag && !std::mem::replace(&mut self.needs_etag, true) {
            return true;
        } else if refusal.status == 428 {
            return false;
        }
        let has_fraction = || leaves(&refusal.sent, MAX_DEPTH).iter().any(|(_, value)| value.is_f64());
        if refusal.status == 500 && has_fraction() && !std::mem::replace(&mut self.has_whole_numbers, true) {
            return true;
        }
        let validation_error = ValidationError::of(refusal);
        if self.move_into_body(&validation_error) {
            return true;
        }
        let named = self.named_by(refusal, &validation_error);
        let names_both = named.iter().filter(|(_, offer)| offer.sent && offer.refers).count() > 1;
        if self.pair == Pair::Same && (names_both || words::mentions(&refusal.text, "itself self same")) {
            self.pair = Pair::Different;
            return true;
        }
        let before = self.repairs.clone();
        for (key, offer) in &named {
            let demanded = validation_error.demand(key).map(Repair::Use).filter(|it| before.get(key) != Some(it));
            let repair = match (before.get(key), offer.sent) {
                (None, false) => Repair::Send(0),
                (None, true) if !offer.required => Repair::Omit,
                (None, true) if validation_error.forbids(key) => Repair::Withhold,
                (Some(Repair::Send(rank @ 1..)), _) => Repair::Send(rank + 1),
                _ => demanded.unwrap_or(Repair::Send(1)),
            };
            self.repairs.insert(key.clone(), repair);
        }
        if matches!(refusal.meaning(), 400 | 422)
            && (self.repairs == before
                || named.iter().all(|(key, it)| refusal.sent[key].is_object() || it.is_absent_holder()))
        {
            self.add_undeclared(&validation_error, refusal);
        }
        self.repairs != before
    }

    /// Whether a refusal names any of its keys, and so clears the others.
    pub fn is_blamed_by(&self, refusal: &Exchange) -> bool {
        !self.named_by(refusal, &ValidationError::of(refusal)).is_empty()
    }

    pub(super) fn named_by(&self, refusal: &Exchange, validation_error: &ValidationError) -> Vec<(String, Offer)> {
        let sent = [leaves(&refusal.sent, MAX_OPTIONAL_DEPTH + 1), leaves(&refusal.query, 1)].concat();
        let is_quoted = |key: &str| {
            let mut values =
                sent.iter().filter(|(keys, _)| last_name(keys) == key).filter_map(|(_, value)| value.as_str());
            values.any(|value| validation_error.quotes(value))
        };
        // A 404 is about the path, unless it quotes a value of the body, or all that the path names is there.
        let may_name_keys = refusal.meaning() != 404 || self.path.iter().all(|(_, it)| matches!(it, Expr::Link(_)));
        let is_named = |(key, offer): &(&String, &Offer)| {
            let is_spoken_of = || !offer.required && validation_error.names_thing_of(key);
            is_quoted(key) || may_name_keys && (validation_error.names(key) || is_spoken_of())
        };
        let mut named: Vec<_> = self.offered.iter().filter(is_named).map(|(key, it)| (key.clone(), *it)).collect();
        // An error about `address.city` names the object too, which is not at fault.
        let names_scalar = named.iter().any(|(_, offer)| offer.is_scalar && offer.sent);
        named.retain(|(_, offer)| offer.is_scalar || !names_scalar);
        named
    }

    /// Leaves a key out, or takes its next value, since the last could name somebody else's thing.
    pub fn avoid(&mut self, key: &str) {
        let repair = match (self.repairs.get(key), self.offered.get(key)) {
            (None, Some(offer)) if !offer.required => Repair::Omit,
            (Some(Repair::Send(rank)), _) => Repair::Send(rank + 1),
            _ => Repair::Send(1),
        };
        self.repairs.insert(key.to_owned(), repair);
    }

    /// A name that the spec lacks is first sent in the query. If it is still missed, the server wants it in a body.
    fn move_into_body(&mut self, validation_error: &ValidationError) -> bool {
        let (missing, mut has_moved) = (validation_error.missing(), false);
        for (name, destination) in &mut self.undeclared {
            if *destination == Destination::Parameter(Location::Query) && missing.iter().any(|(it, _)| it == name) {
                (*destination, has_moved) = (Destination::Member(String::new()), true);
            }
        }
        has_moved
    }

    /// A message may say `IDs` for `ids`.
    fn has_key_spelled_like(&self, name: &str) -> bool {
        self.offered.keys().any(|key| key.eq_ignore_ascii_case(name))
    }

    fn add_undeclared(&mut self, validation_error: &ValidationError, refusal: &Exchange) {
        let dotted_names = validation_error.dotted_names();
        for &(holder, name) in &dotted_names {
            if self.offered.get(holder).is_some_and(|it| !it.is_scalar) && !self.offered.contains_key(name) {
                self.undeclared.push((name.to_owned(), Destination::Member(holder.to_owned())));
                self.repairs.extend([holder, name].map(|key| (key.to_owned(), Repair::Send(0))));
            }
        }
        let mut missing = validation_error.missing();
        let is_placed = |name: &str| dotted_names.iter().any(|it| it.1 == name && self.offered.contains_key(it.0));
        missing.retain(|(name, _)| !self.has_key_spelled_like(name) && !is_placed(name));
        for (name, line) in missing {
            let is_holder = |(key, offer): &(&String, &Offer)| {
                offer.sent && refusal.sent[key].is_object() && validation_error.names(key)
            };
            let position = match words::split(line) {
                said if said.iter().any(|word| word == "header") => Destination::Parameter(Location::Header),
                said if said.iter().any(|word| word == "query") || !refusal.sent.is_object() => {
                    Destination::Parameter(Location::Query)
                }
                _ => Destination::Member(
                    self.offered.iter().find(is_holder).map(|(key, _)| key.clone()).unwrap_or_default(),
                ),
            };
            // An object that is still empty may be what lacks it.
            let empty = self.offered.keys().filter(|key| refusal.sent[key].as_object().is_some_and(|it| it.is_empty()));
            let others = empty
                .filter(|_| position == Destination::Member(String::new()))
                .map(|key| Destination::Member(key.clone()));
            let positions: Vec<Destination> = others.chain([position.clone()]).collect();
            self.undeclared.extend(positions.into_iter().map(|position| (name.to_owned(), position)));
            self.repairs.insert(name.to_owned(), Repair::Send(0));
        }
    }
}
