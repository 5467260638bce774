//! Finds the values that a test can name: what it sent, the ids of what it made, and the state that it brought about.

use antigen_openapi::Shape;
use serde_json::Value;

use super::{Path, Step};
use crate::call::{Call, Key, Part, Run, last_name, leaves, value_at};
use crate::words;

const MAX_DEPTH: usize = 5;
/// A value that turns up deeper than this under another name belongs to something else.
const MAX_MOVED_DEPTH: usize = 2;
const MIN_TOKEN_LENGTH: usize = 6;
const MAX_SOURCES: usize = 2;
const MAX_CONSTANTS: usize = 6;
/// Numbers under these names follow the clock, the server's other data or its set-up, however steady they look.
const UNSTEADY: &str = "id ids index number version revision time timestamp modified created updated at expires ttl \
                        duration delta seconds size count port position sequence remaining uptime";

#[derive(Debug, Clone, PartialEq)]
pub enum Relation {
    /// The reply has at `keys` what the exchange in this place of the run has at `source`.
    Repeats {
        keys: Vec<Key>,
        place: usize,
        part: Part,
        source: Vec<Key>,
    },
    Is {
        keys: Vec<Key>,
        value: Value,
    },
}

/// The element of a list that the test itself made.
pub struct Entry<'r> {
    /// Selects all elements.
    pub elements: Path,
    /// What tells it from the others.
    pub identity: Relation,
    /// As each run saw it.
    pub values: Vec<&'r Value>,
    /// Whether it was the first element each time, and so stays on the first page as the list grows.
    pub leads: bool,
}

/// What holds in every run between `values`, one for each run, and the exchanges up to `place`.
pub fn relations(
    runs: &[Run],
    place: usize,
    call: &Call,
    values: &[&Value],
    constants_of: Option<&Shape<'_>>,
) -> Vec<Relation> {
    let view = View { runs, values };
    let mut found: Vec<Relation> = Vec::new();
    let add = |found: &mut Vec<Relation>, relation: Relation| {
        if found.iter().all(|known| known.keys() != relation.keys()) {
            found.push(relation);
        }
    };
    view.identifiers(place, call).into_iter().for_each(|relation| add(&mut found, relation));
    let echoes =
        (0..=place).rev().map(|source| view.echoes(source, source == place)).filter(|echoes| !echoes.is_empty());
    echoes.take(MAX_SOURCES).flatten().for_each(|relation| add(&mut found, relation));
    if let Some(shape) = constants_of {
        view.constants(shape, !found.is_empty()).into_iter().for_each(|relation| add(&mut found, relation));
    }
    found
}

/// Where the reply in `place` lists the product of the exchange in `maker`.
pub fn entry_of(runs: &[Run], place: usize, maker: usize) -> Option<Entry<'_>> {
    let first = runs.first()?;
    let made = [Part::Reply, Part::Sent, Part::Path].into_iter().flat_map(|part| {
        let found = leaves(first.exchanges[maker].part(part), MAX_MOVED_DEPTH + 1).into_iter();
        found
            .filter(move |(keys, _)| is_distinctive(runs, maker, part, keys) || *keys == [Key::Name("id".to_owned())])
            .map(move |(keys, _)| (part, keys))
    });
    let mut made: Vec<(Part, Vec<Key>)> = made.collect();
    made.sort_by_key(|(_, keys)| (keys.len(), !words::among(last_name(keys), "id uuid name")));
    let lists = lists_in(first.exchanges[place].part(Part::Reply));
    made.iter().find_map(|(part, source)| {
        let wanted = |run: &'_ Run| value_at(run.exchanges[maker].part(*part), source).cloned();
        lists.iter().find_map(|list| {
            let items = |run| elements(run, place, list);
            let own = wanted(first)?;
            let holds = |(keys, value): &(Vec<Key>, &Value)| **value == own && (own.is_string() || keys == source);
            let (keys, _) =
                items(first).iter().find_map(|item| leaves(item, MAX_MOVED_DEPTH).into_iter().find(holds))?;
            let position = |run| items(run).iter().position(|item| value_at(item, &keys) == wanted(run).as_ref());
            let positions: Vec<usize> = runs.iter().map(position).collect::<Option<_>>()?;
            Some(Entry {
                elements: Path::of(list).then(Step::Elements),
                values: runs.iter().zip(&positions).map(|(run, &position)| &items(run)[position]).collect(),
                leads: positions.iter().all(|&position| position == 0),
                identity: Relation::Repeats { keys, place: maker, part: *part, source: source.clone() },
            })
        })
    })
}

/// Whether the value is one that no other thing has: random, a UUID, or a long text that differs in each run.
fn is_distinctive(runs: &[Run], place: usize, part: Part, keys: &[Key]) -> bool {
    let values: Vec<&Value> = runs.iter().filter_map(|run| value_at(run.exchanges[place].part(part), keys)).collect();
    let is_token =
        |value: &Value| value.as_str().is_some_and(|text| text.len() >= MIN_TOKEN_LENGTH && !words::is_time(text));
    match (runs, &values[..]) {
        ([run, ..], [value, ..]) if run.is_distinctive(value) => true,
        (_, [one, other, ..]) => one != other && is_token(one),
        _ => false,
    }
}

fn elements<'r>(run: &'r Run, place: usize, list: &[Key]) -> &'r [Value] {
    value_at(run.exchanges[place].part(Part::Reply), list).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn lists_in(value: &Value) -> Vec<Vec<Key>> {
    let below = |(key, member): (&String, &Value)| {
        let key = Key::Name(key.clone());
        lists_in(member).into_iter().map(move |rest| [std::slice::from_ref(&key), &rest].concat())
    };
    match value {
        Value::Array(_) => vec![Vec::new()],
        Value::Object(members) => members.iter().flat_map(below).collect(),
        _ => Vec::new(),
    }
}

impl Relation {
    pub fn keys(&self) -> &[Key] {
        let (Self::Repeats { keys, .. } | Self::Is { keys, .. }) = self;
        keys
    }
}

struct View<'r> {
    runs: &'r [Run],
    values: &'r [&'r Value],
}

impl View<'_> {
    fn holds(&self, keys: &[Key], place: usize, part: Part, source: &[Key]) -> bool {
        self.runs.iter().zip(self.values).all(|(run, value)| {
            let expected = value_at(run.exchanges[place].part(part), source);
            expected.is_some() && sole_value_at(value, keys) == expected
        })
    }

    /// Where the reply has the value at `source`: in the same place, under the same name, or, if it is unique, anywhere.
    fn locate(&self, place: usize, part: Part, source: &[Key], is_distinctive: bool) -> Option<Relation> {
        let nearby = leaves(self.values.first()?, MAX_MOVED_DEPTH).into_iter().map(|(keys, _)| keys);
        let moved = nearby.filter(|keys| !keys.contains(&Key::First) && (is_distinctive || keys.ends_with(source)));
        let keys = std::iter::once(source.to_vec()).chain(moved).find(|keys| self.holds(keys, place, part, source))?;
        let is_nameable = keys.iter().all(|key| !matches!(key, Key::Name(name) if words::looks_like_data(name)));
        is_nameable.then(|| Relation::Repeats { keys, place, part, source: source.to_vec() })
    }

    /// The id of the thing in the path, and those of the other things that the test made.
    fn identifiers(&self, place: usize, call: &Call) -> Vec<Relation> {
        let Some(run) = self.runs.first() else { return Vec::new() };
        let target = call.path.last().and_then(|(_, value)| value.links().pop());
        let mut found = Vec::new();
        for (earlier, exchange) in run.exchanges.iter().enumerate().take(place + 1) {
            let linked = target.filter(|link| link.operation == exchange.operation && earlier < place);
            let id = (earlier < place).then(|| (Part::Reply, vec![Key::Name("id".to_owned())]));
            let chosen = call.path.last().filter(|(_, value)| earlier == place && value.is_fresh());
            let chosen = chosen.map(|(name, _)| (Part::Path, vec![Key::Name(name.clone())]));
            for (part, source) in linked.map(|link| (link.part, link.keys.clone())).into_iter().chain(id).chain(chosen)
            {
                // Small numbers meet by chance, so one counts only as the id of the very thing that was asked for.
                let is_asked_for = linked.is_some_and(|link| link.owned && link.keys == source) && call.lists.is_none();
                if is_distinctive(self.runs, earlier, part, &source) {
                    found.extend(self.locate(earlier, part, &source, true));
                } else if is_asked_for
                    && self.holds(&source, earlier, part, &source)
                    && !self.echoes(earlier, false).is_empty()
                {
                    found.push(Relation::Repeats { keys: source.clone(), place: earlier, part, source });
                }
            }
        }
        found
    }

    /// What comes back of the body that was sent in `place`.
    fn echoes(&self, place: usize, is_own: bool) -> Vec<Relation> {
        let Some(run) = self.runs.first() else { return Vec::new() };
        let id = [Key::Name("id".to_owned())];
        let has_same_id =
            is_distinctive(self.runs, place, Part::Reply, &id) && self.holds(&id, place, Part::Reply, &id);
        let (mut found, mut is_same_thing) = (Vec::new(), is_own || has_same_id);
        for (source, value) in scalars(&run.exchanges[place].sent, Vec::new()) {
            let Some(relation) = self.locate(place, Part::Sent, &source, run.is_distinctive(value)) else { continue };
            is_same_thing |=
                run.is_fresh(value) && relation.keys().ends_with(&source) && relation.keys().len() <= source.len() + 1;
            is_same_thing |= run.is_distinctive(value) && relation.keys() == source;
            found.push(relation);
        }
        if is_same_thing { found } else { Vec::new() }
    }

    /// The state of the test's own resource, where every run agrees on it.
    fn constants(&self, shape: &Shape<'_>, is_own: bool) -> Vec<Relation> {
        let Some(first) = self.values.first().filter(|_| is_own && self.values.len() > 1) else { return Vec::new() };
        let is_constant = |(keys, value): &(Vec<Key>, &Value)| {
            let name = last_name(keys);
            let (holder, member) = keys.iter().fold((shape.clone(), shape.clone()), |(_, holder), key| {
                let member = if let Key::Name(name) = key { holder.member(name) } else { Shape::unknown() };
                (holder, member)
            });
            let is_telling = match value {
                Value::String(text) if words::among(name, "status state") => {
                    !text.is_empty() && !words::looks_like_data(text)
                }
                Value::String(_) => member.allowed_values().len() > 1,
                _ => {
                    holder.requires(name) && !words::mentions(name, UNSTEADY) && !words::among(name, "total page pages")
                }
            };
            is_telling
                && keys.len() <= MAX_MOVED_DEPTH
                && !keys.contains(&Key::First)
                && self.values.iter().all(|other| value_at(other, keys) == Some(value))
        };
        let constants = scalars(first, Vec::new()).into_iter().filter(is_constant).take(MAX_CONSTANTS);
        constants.map(|(keys, value)| Relation::Is { keys, value: value.clone() }).collect()
    }
}

/// Like `value_at`, but a list on the way must have one element: the order of more may change.
fn sole_value_at<'v>(value: &'v Value, keys: &[Key]) -> Option<&'v Value> {
    keys.iter().try_fold(value, |value, key| match key {
        Key::Name(name) => value.get(name),
        Key::First => value.get(0).filter(|_| value.get(1).is_none()),
    })
}

/// The strings, numbers and booleans in `value`, in the order in which they are written.
fn scalars(value: &Value, keys: Vec<Key>) -> Vec<(Vec<Key>, &Value)> {
    let below = |key| [&keys[..], &[key]].concat();
    match value {
        _ if keys.len() > MAX_DEPTH => Vec::new(),
        Value::Object(members) => {
            members.iter().flat_map(|(key, member)| scalars(member, below(Key::Name(key.clone())))).collect()
        }
        Value::Array(items) => items.first().map(|first| scalars(first, below(Key::First))).unwrap_or_default(),
        Value::Null => Vec::new(),
        _ => vec![(keys, value)],
    }
}
