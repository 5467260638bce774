//! Every value that a call which works has sent or got, with where it came from.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::Secrets;
use indexmap::IndexSet;
use serde_json::Value;

use crate::call::{OperationId, Part};
use crate::operation_index::OperationIndex;
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves, lists_in, value_at};
use crate::words;

const MAX_DEPTH: usize = 4;
const MAX_KINDS: usize = 12;
/// A longer text is prose, and names nothing.
const MAX_LENGTH: usize = 200;
/// The keys by which things are known, the most usual first.
pub const IDENTIFIERS: [&str; 12] =
    ["id", "pk", "uuid", "number", "slug", "username", "login", "name", "key", "code", "sha", "path"];

#[derive(Default)]
pub struct Pool {
    by_operation: BTreeMap<OperationId, Vec<Seen>>,
    /// The operations that have a value with this word in its name, or in that of its thing.
    by_word: BTreeMap<String, BTreeSet<OperationId>>,
}

pub struct Seen {
    pub part: Part,
    pub keys: Vec<Key>,
    pub value: Value,
    /// The words of its key, in the singular.
    pub name: Vec<String>,
    /// The words for the thing that it belongs to.
    pub thing: Vec<String>,
    /// What that thing's `type` or `kind` says that it is, where it is picked from a list by that.
    pub kind: Vec<String>,
    /// Whether that thing is the one that the operation is about.
    pub is_of_subject: bool,
}

impl Seen {
    /// A value that is the `name` of the operation's own thing, whatever its key is.
    fn of_subject(subject: &str, name: &str, part: Part, keys: Vec<Key>, value: Value) -> Self {
        let (name, thing) = (vec![name.to_owned()], singular_words(subject));
        Self { part, keys, value, name, thing, kind: Vec::new(), is_of_subject: true }
    }
}

pub fn singular_words(text: &str) -> Vec<String> {
    words::split(text).iter().map(|word| words::singular(word)).collect()
}

/// Whether an input says what sort of thing a call is about.
pub fn names_kind(key: &str) -> bool {
    words::ends_in(key, "type kind")
}

/// As `repo` does `repository`.
pub fn abbreviates(short: &str, word: &str) -> bool {
    short.len() >= 3 && word.starts_with(short)
}

/// The words of a key that say what it refers to, and the one that says by what: `owner` and `id` in `ownerId`.
pub fn stem_and_identifier(name: &[String]) -> (&[String], Option<usize>) {
    let rank = name.last().and_then(|last| IDENTIFIERS.iter().position(|known| known == last));
    (&name[..name.len() - usize::from(rank.is_some())], rank)
}

impl Pool {
    /// `chosen` is the parameter of the path that holds a new name.
    pub fn add(&mut self, index: &OperationIndex, chosen: Option<&str>, exchange: &Exchange) {
        let subject = index.subject(exchange.operation);
        let reply = exchange.part(Part::Reply);
        let mut all = [(Part::Reply, reply), (Part::Sent, &exchange.sent)]
            .map(|(part, value)| values_of(index, subject, part, &[], value))
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        // `PUT /teams/{name}` may answer with no name at all.
        let chosen = chosen.and_then(|name| Some((vec![Key::name(name)], exchange.path.get(name)?.clone())));
        all.extend(chosen.map(|(keys, value)| Seen::of_subject(subject, "name", Part::Path, keys, value)));
        let new_id = exchange.place_of_new_id();
        all.extend(new_id.map(|(part, keys, value)| Seen::of_subject(subject, "id", part, keys, value.clone())));
        let has_id = all.iter().any(|seen| seen.is_of_subject && seen.part == Part::Reply && seen.name == ["id"]);
        if !has_id && exchange.status == 201 && exchange.located.is_string() {
            all.push(Seen::of_subject(subject, "id", Part::Location, Vec::new(), exchange.located.clone()));
        }
        for list in lists_in(reply) {
            let entries = value_at(reply, &list).and_then(Value::as_array).into_iter().flatten();
            let mut kinds = BTreeSet::new();
            for (entry, (names, kind)) in entries.filter_map(|entry| Some((entry, kind_of(entry)?))) {
                if kinds.len() < MAX_KINDS && kinds.insert(kind) {
                    let location = Key::FirstWith(names, kind.to_owned()).after(&list);
                    let kind = singular_words(kind);
                    let values = values_of(index, subject, Part::Reply, &location, entry).into_iter();
                    all.extend(values.filter(|it| it.is_of_subject).map(|it| Seen { kind: kind.clone(), ..it }));
                }
            }
        }
        for word in all.iter().flat_map(|seen| seen.name.iter().chain(&seen.thing).chain(&seen.kind)) {
            self.by_word.entry(word.clone()).or_default().insert(exchange.operation);
        }
        self.by_operation.insert(exchange.operation, all);
    }

    /// The keys that replies have under a member of this name.
    pub fn keys_of(&self, map: &str) -> Vec<String> {
        let shown = self.near(&singular_words(map)).flat_map(|(_, values)| values).filter(|it| it.part == Part::Reply);
        let key = |seen: &Seen| match &seen.keys[..] {
            [.., Key::Name(holder), Key::Name(key)] if holder == map => Some(key.clone()),
            _ => None,
        };
        shown.filter_map(key).collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The values of the operations that have one of these words anywhere.
    pub fn near(&self, said: &[String]) -> impl Iterator<Item = (OperationId, &[Seen])> + use<'_> {
        let with_word = |word: &String| {
            let later = self.by_word.range(word.clone()..).take_while(|(it, _)| *it == word || abbreviates(word, it));
            later.flat_map(|(_, operations)| operations).collect::<Vec<_>>()
        };
        let operations: BTreeSet<_> = said.iter().flat_map(with_word).collect();
        operations.into_iter().map(|&operation| (operation, &self.by_operation[&operation][..]))
    }
}

/// The field that says what sort of thing an entry is, and what it says.
fn kind_of(entry: &Value) -> Option<(Vec<String>, &str)> {
    let is_word = |text: &str| {
        text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) && !words::looks_like_data(text)
    };
    leaves(entry, 2).into_iter().find_map(|(keys, value)| {
        let names: Vec<String> =
            keys.iter().map(|key| key.as_name().filter(|it| is_word(it)).map(str::to_owned)).collect::<Option<_>>()?;
        value
            .as_str()
            .filter(|kind| is_word(kind) && words::among(last_name(&keys), "type kind"))
            .map(|kind| (names, kind))
    })
}

/// The values in `holder`, which is at `position`.
fn values_of(index: &OperationIndex, subject: &str, part: Part, position: &[Key], holder: &Value) -> Vec<Seen> {
    let is_usable = |(keys, value): &(Vec<Key>, &Value)| {
        // A body that is one bare text is a file or a document, and names nothing.
        (part == Part::Reply || !keys.is_empty())
            && value.as_str().is_none_or(|text| text.len() <= MAX_LENGTH)
            && !Secrets::is_sensitive_name(last_name(keys))
            && keys.iter().filter_map(Key::as_name).all(|key| !words::looks_like_data(key))
    };
    let seen = |(keys, value): (Vec<Key>, &Value)| {
        let (name, keys) = (singular_words(last_name(&keys)), [position, &keys].concat());
        let mut holders = keys.iter().filter_map(Key::as_name).rev().skip(1);
        let holder = holders.find(|key| !index.is_part_of(key, subject));
        let (thing, is_of_subject) = (singular_words(holder.unwrap_or(subject)), holder.is_none());
        // A list of bare texts is one of names.
        let name = if name.is_empty() { vec!["name".to_owned()] } else { name };
        Seen { part, keys, value: value.clone(), name, thing, kind: Vec::new(), is_of_subject }
    };
    leaves(holder, MAX_DEPTH).into_iter().filter(is_usable).map(seen).collect()
}
