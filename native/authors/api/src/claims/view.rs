//! A reply, or one entry of it, as every run of a test saw it, and the claims that hold for it.

use std::collections::HashSet;

use serde_json::Value;

use super::doubts::doubtful_fields;
use super::{Expected, Source, ValueCheck};
use crate::call::{Call, OperationId, Part};
use crate::explore::Knowledge;
use crate::run::Run;
use crate::value::{Key, is_scalar, last_name, nodes, same, sole_value_at};
use crate::words;

const MAX_DEPTH: usize = 5;
const MIN_TOKEN_LENGTH: usize = 6;

/// A field of an operation's reply.
pub(super) type Field = (OperationId, Vec<Key>);

pub struct View<'r> {
    pub position: usize,
    /// None for the whole reply.
    pub entry: Option<Entry>,
    /// One for each run.
    pub values: Vec<&'r Value>,
    pub claims: Vec<ValueCheck>,
    pub(super) runs: &'r [Run],
    pub(super) call: &'r Call,
    pub(super) known: &'r Knowledge,
    pub(super) data_owner: DataOwner,
    /// Whether a list of one element will have one whenever the test runs.
    pub(super) enters_lists: bool,
    /// The names of the fields whose values may be wrong, and so must not be demanded.
    pub(super) doubtful: HashSet<String>,
    /// The values that its claims are about.
    pub(super) covered: HashSet<Vec<Key>>,
    /// The fields of earlier replies that its claims compare with.
    pub(super) cited: Vec<Field>,
}

/// The element of a list that a test looks for.
pub struct Entry {
    pub list: Vec<Key>,
    pub keys: Vec<Key>,
    pub identity: Expected,
}

/// Whose data a view shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DataOwner {
    Own,
    Shared,
}

impl<'r> View<'r> {
    pub(super) fn new(
        known: &'r Knowledge,
        runs: &'r [Run],
        position: usize,
        call: &'r Call,
        values: Vec<&'r Value>,
    ) -> Self {
        let is_own = call.target().is_some()
            || call.query.iter().flat_map(|(_, it)| it.links()).any(|link| link.owned)
            || !known.templates.operation_index.only_reads(call.operation)
                && !call.runs_alone
                && !runs[0].exchanges[position].is_unproven;
        let data_owner = if is_own { DataOwner::Own } else { DataOwner::Shared };
        let (claims, covered, cited) = Default::default();
        let doubtful = doubtful_fields(known, runs, position, call, &values);
        let enters_lists = is_own;
        Self {
            position,
            entry: None,
            values,
            claims,
            runs,
            call,
            known,
            data_owner,
            enters_lists,
            doubtful,
            covered,
            cited,
        }
    }

    pub(super) fn field(&self, keys: &[Key]) -> Field {
        let start = self.entry.iter().flat_map(|entry| Key::First.after(&entry.list));
        (self.call.operation, start.chain(keys.iter().cloned()).collect())
    }

    /// The fields that every run has, and that a test can name.
    pub(super) fn nodes(&self) -> Vec<(Vec<Key>, &'r Value)> {
        let mut found = nodes(self.values[0], MAX_DEPTH);
        found.retain(|(keys, _)| {
            (self.enters_lists || !keys.contains(&Key::First)) && is_nameable(keys) && self.at(keys).is_some()
        });
        found
    }

    /// The strings, numbers and booleans that no claim is about yet.
    pub(super) fn open_scalars(&self) -> Vec<(Vec<Key>, &'r Value)> {
        let mut found = self.nodes();
        found.retain(|(keys, value)| {
            is_scalar(value) && !self.covered.contains(keys) && !self.is_volatile(last_name(keys))
        });
        found
    }

    pub(super) fn is_volatile(&self, name: &str) -> bool {
        self.known.volatile.holds(self.call.operation, name) || self.doubtful.contains(name)
    }

    /// What each run has there.
    pub(super) fn at(&self, keys: &[Key]) -> Option<Vec<&'r Value>> {
        self.values.iter().map(|value| sole_value_at(value, keys)).collect()
    }

    pub(super) fn at_source(&self, Source { position, part, keys }: &Source) -> Option<Vec<&'r Value>> {
        self.runs.iter().map(|run| sole_value_at(run.exchanges[*position].part(*part), keys)).collect()
    }

    pub(super) fn agrees(&self, keys: &[Key], source: &Source) -> bool {
        let pair = self.at(keys).zip(self.at_source(source));
        pair.is_some_and(|(own, others)| own.iter().zip(others).all(|(own, other)| is_scalar(own) && same(own, other)))
    }

    /// Whether a value is one that no other thing has: random, a UUID, or a long text that differs in each run.
    pub(super) fn is_distinctive(&self, values: &[&Value]) -> bool {
        // Two things that are made in one second have the same time, however it is written.
        let is_token = |value: &Value| {
            value.as_str().is_some_and(|it| it.len() >= MIN_TOKEN_LENGTH && !words::is_time(it) && !it.contains(' '))
        };
        match values {
            [value, ..] if self.runs[0].is_fresh(value) => true,
            [one, other, ..] => one != other && is_token(one),
            _ => false,
        }
    }

    /// Whether a field is in something that was there before the test, such as the user that it acts as.
    pub(super) fn is_in_foreign_object(&self, keys: &[Key]) -> bool {
        let is_foreign = |holder: &[Key]| {
            let Some(Value::Object(members)) = sole_value_at(self.values[0], holder) else { return false };
            let values = |name: &str| self.at(&Key::name(name).after(holder)).unwrap_or_default();
            let is_lasting = |name| {
                values(name).windows(2).all(|pair| pair[0] == pair[1]) && members.get(name).is_some_and(is_scalar)
            };
            ["id", "pk", "uuid", "login", "username"].into_iter().any(is_lasting)
                && !members.keys().any(|name| self.is_distinctive(&values(name)))
        };
        (0..keys.len()).any(|length| is_foreign(&keys[..length]))
    }

    pub(super) fn claim(&mut self, keys: Vec<Key>, expected: Expected) {
        self.cite(&expected);
        self.covered.insert(keys.clone());
        self.claims.push(ValueCheck::Equals(keys, expected));
    }

    pub(super) fn cite(&mut self, expected: &Expected) {
        match expected {
            Expected::At(Source { position, part: Part::Reply, keys }) => {
                self.cited.push((self.runs[0].exchanges[*position].operation, keys.clone()));
            }
            Expected::Beside(keys) => self.cited.push(self.field(keys)),
            _ => {}
        }
    }

    /// The positions before this one whose replies a test has in a variable, the latest first.
    pub(super) fn earlier_positions(&self) -> impl Iterator<Item = usize> + use<'r> {
        let (known, run) = (self.known, &self.runs[0]);
        (0..self.position).rev().filter(move |&position| !known.templates.is_login(run.exchanges[position].operation))
    }
}

pub(super) fn is_nameable(keys: &[Key]) -> bool {
    keys.iter().filter_map(Key::as_name).all(|name| !words::looks_like_data(name))
}
