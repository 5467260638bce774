//! Finds the things in a reply that an earlier reply of the test showed too. The two must agree.

use std::collections::BTreeSet;

use serde_json::Value;

use super::view::is_nameable;
use super::{Expected, Source, ValueCheck, View};
use crate::call::Part;
use crate::request::is_identity;
use crate::value::{Key, instant, is_scalar, last_name, nodes, same, value_at};
use crate::words;

const MAX_SOURCE_DEPTH: usize = 2;
/// With more exceptions than this, it is shorter to name what agrees.
const MAX_EXCEPTIONS: usize = 12;
/// Times that move with each change, even one made in the background.
const MOVING_TIMES: &str = "updated modified changed last seen accessed pushed";
/// Numbers that follow the clock, or work done in the background.
const MOVING_NUMBERS: &str = "uptime remaining ttl elapsed age size delta";
const TALLIES: &str = "count total counter num";

/// Two views of one thing, field by field.
#[derive(Default)]
struct Comparison {
    /// Relative to the thing.
    agreeing: Vec<Vec<Key>>,
    exceptions: BTreeSet<String>,
}

impl<'r> View<'r> {
    pub(super) fn add_consistency_checks(&mut self) {
        let sources = self.earlier_objects();
        let mut matched: Vec<Vec<Key>> = Vec::new();
        for (keys, _) in self.nodes().into_iter().filter(|(_, value)| value.is_object()) {
            if matched.iter().any(|outer| keys.starts_with(outer)) {
                continue;
            }
            let own = self.at(&keys).unwrap_or_default();
            let alike = sources.iter().filter(|(_, others)| self.is_same_thing(&own, others));
            let compared = alike.map(|(source, others)| (source, self.compare(&keys, &own, others, source)));
            let Some((source, found)) = compared.min_by_key(|(_, it)| std::cmp::Reverse(it.agreeing.len())) else {
                continue;
            };
            if found.agreeing.len() > 1 {
                self.claim_consistency(&keys, source, found);
                matched.push(keys);
            }
        }
    }

    fn claim_consistency(&mut self, keys: &[Key], source: &Source, Comparison { agreeing, exceptions }: Comparison) {
        let is_short = exceptions.len() <= MAX_EXCEPTIONS.min(agreeing.len()) || agreeing.len() > MAX_EXCEPTIONS;
        for rest in &agreeing {
            let (own, other) =
                ([keys, rest].concat(), Source { keys: [&source.keys[..], rest].concat(), ..source.clone() });
            if is_short {
                self.cite(&Expected::At(other));
                self.covered.insert(own);
            } else if self.agrees(&own, &other) && !self.covered.contains(&own) {
                self.claim(own, Expected::At(other));
            }
        }
        if is_short {
            self.claims.push(ValueCheck::Matches(keys.to_vec(), source.clone(), exceptions.into_iter().collect()));
        }
    }

    fn earlier_objects(&self) -> Vec<(Source, Vec<&'r Value>)> {
        let mut objects = Vec::new();
        for position in self.earlier_positions() {
            let exchange = &self.runs[0].exchanges[position];
            let may_enter_lists = !self.known.templates.operation_index.only_reads(exchange.operation);
            for (keys, _) in
                nodes(exchange.part(Part::Reply), MAX_SOURCE_DEPTH).into_iter().filter(|(_, it)| it.is_object())
            {
                let source = Source { position, part: Part::Reply, keys };
                let is_usable = is_nameable(&source.keys) && (may_enter_lists || !source.keys.contains(&Key::First));
                objects.extend(self.at_source(&source).filter(|_| is_usable).map(|values| (source, values)));
            }
        }
        objects
    }

    fn is_same_thing(&self, own: &[&Value], others: &[&Value]) -> bool {
        let Some((one, other)) = own[0].as_object().zip(others[0].as_object()) else { return false };
        let common: Vec<&String> = one.keys().filter(|key| other.contains_key(*key)).collect();
        let agrees = |key: &str| own.iter().zip(others).all(|(one, other)| one[key] == other[key]);
        let is_mark = |key: &str| {
            one[key].as_str().is_some_and(|text| !text.is_empty())
                && (is_identity(key) || self.is_distinctive(&members(own, key)))
                && agrees(key)
        };
        let has_id = common.iter().any(|key| *key == "id");
        let is_twin = has_id && common.len() == one.len() && common.len() == other.len() && common.len() > 2;
        let is_known = common.iter().any(|key| is_mark(key)) || is_twin;
        common.len() * 2 > one.len().min(other.len())
            && (is_known && (!has_id || agrees("id"))
                || self.is_same_thing(&members(own, "data"), &members(others, "data")))
    }

    /// As the generated `JsonAssert.matchesExcept` compares.
    fn compare(&self, root: &[Key], own: &[&Value], others: &[&Value], source: &Source) -> Comparison {
        let mut found = Comparison::default();
        let mut waiting = vec![(Vec::new(), own.to_vec(), others.to_vec())];
        while let Some((keys, own, others)) = waiting.pop() {
            let pairs = || own.iter().zip(&others);
            let is_record =
                |value: &&Value| value.as_object().is_some_and(|it| it.keys().all(|key| !words::looks_like_data(key)));
            let is_single = |value: &&Value| value.as_array().is_some_and(|items| items.len() == 1);
            let (name, operation) = (last_name(&keys), self.runs[0].exchanges[source.position].operation);
            if self.is_volatile(name)
                || pairs().any(|(one, other)| id_of(one).zip(id_of(other)).is_some_and(|(one, other)| one != other))
                || self.known.volatile.holds(operation, name)
                || self.may_move(&[root, &keys].concat(), own[0])
            {
                found.exceptions.insert(name.to_owned());
            } else if own.iter().chain(&others).all(is_record) {
                let names: BTreeSet<&String> =
                    own.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys()).collect();
                for name in names
                    .into_iter()
                    .rev()
                    .filter(|name| pairs().any(|(one, other)| one.get(name).and(other.get(name)).is_some()))
                {
                    waiting.push((Key::name(name).after(&keys), members(&own, name), members(&others, name)));
                }
            } else if own.iter().chain(&others).all(is_single) {
                waiting.push((
                    Key::First.after(&keys),
                    own.iter().map(|it| &it[0]).collect(),
                    others.iter().map(|it| &it[0]).collect(),
                ));
            } else if pairs().all(|(one, other)| same(one, other)) {
                found.agreeing.extend((is_scalar(own[0]) || own[0].is_array()).then_some(keys));
            } else {
                found.exceptions.insert(name.to_owned());
            }
        }
        let is_excepted =
            |keys: &Vec<Key>| keys.iter().filter_map(Key::as_name).any(|name| found.exceptions.contains(name));
        let agreeing = found
            .agreeing
            .iter()
            .filter(|keys| !is_excepted(keys) && !found.exceptions.contains(""))
            .cloned()
            .collect();
        Comparison { agreeing, ..found }
    }

    /// Whether a value may differ between two replies although it never did while it was watched.
    fn may_move(&self, keys: &[Key], value: &Value) -> bool {
        let name = last_name(keys);
        match value {
            // A time that is cut to the second hides a change within that second.
            Value::String(text) if words::is_time(text) && !text.contains('.') => {
                let holder = keys.split_last().and_then(|(_, holder)| value_at(self.values[0], holder));
                let is_birth =
                    words::mentions(name, "created creation") && holder.is_some_and(|it| id_of(it).is_some());
                let age = instant(value).zip(self.runs[0].exchanges[self.position].time).map(|(time, now)| now - time);
                words::mentions(name, MOVING_TIMES) || !is_birth && age.is_none_or(|age| age.whole_hours() == 0)
            }
            Value::String(text) if words::is_time(text) => {
                words::mentions(name, MOVING_TIMES) && self.is_in_foreign_object(keys)
            }
            Value::Number(_) if words::mentions(name, TALLIES) => self.is_in_foreign_object(keys),
            Value::Number(_) => words::mentions(name, MOVING_NUMBERS),
            _ => false,
        }
    }
}

fn id_of(object: &Value) -> Option<&Value> {
    ["id", "pk", "uuid", "sha"].into_iter().find_map(|key| object.get(key))
}

fn members<'v>(objects: &[&'v Value], key: &str) -> Vec<&'v Value> {
    objects.iter().map(|object| &object[key]).collect()
}
