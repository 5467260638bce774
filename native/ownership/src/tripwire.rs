//! Keeps what was on the server before the run, and reads it again to notice a call that changed it.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use antigen_openapi::{Operation, words};
use indexmap::IndexMap;
use serde_json::Value;

use crate::field_names::{is_identity, is_party};
use crate::fields::{Field, entries, fields, id_of};
use crate::index::is_list;
use crate::things::Thing;
use crate::{Check, Effect, Index, Request};

/// How many lists and singletons are read before the first change.
const MAX_READS: usize = 100;
/// How many of them are read again after a call.
const MAX_REREADS: usize = 16;
/// After a pause, a difference is as likely to be a colleague's work as the next call's.
const MAX_PAUSE: Duration = Duration::from_secs(5);
/// How many sets of credentials a read is tried with.
const MAX_TRIES: u8 = 3;
/// Numbers that follow what the run adds, and values that follow the clock.
const MOVING: &str = "count total num size used usage time timestamp at last modified updated seen etag version";

#[derive(Default)]
pub(crate) struct Tripwire {
    /// By the path of the collection or singleton.
    watched: IndexMap<String, Watched>,
    has_begun: bool,
    last_read: Option<Instant>,
    /// The requests, less their random values, after which nothing had changed.
    harmless: HashSet<String>,
}

struct Watched {
    noun: String,
    request: Request,
    tries: u8,
    /// `None` until it could be read.
    snapshot: Option<Snapshot>,
}

#[derive(Clone)]
struct Snapshot {
    /// By their ids. A singleton is one record with an empty id.
    records: BTreeMap<String, Value>,
    /// How many entries the list had, the run's own among them.
    length: usize,
    /// The fields that change by themselves.
    volatile: HashSet<String>,
}

impl Tripwire {
    pub fn was_listed(&self, thing: &Thing, id: &str) -> bool {
        let is_of_its_kind = |(path, watched): &(&String, &Watched)| {
            **path == thing.collection || thing.parents.is_empty() && thing.nouns.contains(&watched.noun)
        };
        let mut snapshots = self.watched.iter().filter(is_of_its_kind).filter_map(|(_, it)| it.snapshot.as_ref());
        !id.is_empty() && snapshots.any(|snapshot| snapshot.records.contains_key(id))
    }

    /// Whether a thing in the collection has this value under this name, and no two of them share one.
    pub fn is_taken(&self, collection: &str, field: &Field<'_>, may_repeat: bool) -> bool {
        let records = self.records_at(collection).into_iter().flat_map(BTreeMap::values);
        let values: Vec<&Value> = records.filter_map(|record| record.get(field.name())).collect();
        let is_distinct = values.iter().map(|it| it.to_string()).collect::<HashSet<_>>().len() == values.len();
        values.contains(&field.value) && (is_distinct || may_repeat)
    }

    /// Whether a text is the id, or with `by_name` even the name, of a thing that a call could change.
    pub fn names_anothers(&self, text: &str, by_name: bool, index: &Index) -> bool {
        let names = |(name, value): (&String, &Value)| {
            value == text && is_identity(name) && (by_name || !words::ends_in(name, "name title"))
        };
        self.changeable(index).filter_map(Value::as_object).any(|record| record.iter().any(names))
    }

    /// Ids are counted up, and a list may show only its first page.
    pub fn may_have_id(&self, text: &str, index: &Index) -> bool {
        let ids = self.changeable(index).filter_map(|record| id_of(record)?.parse::<i64>().ok());
        let (lowest, highest) = ids.fold((i64::MAX, 0), |(low, high), id| (id.min(low), id.max(high)));
        text.parse::<i64>().is_ok_and(|number| (lowest..=highest).contains(&number))
    }

    /// Whether `id` names a listed thing that no operation changes and that has no state to change, as a country.
    pub fn is_reference_data(&self, noun: &str, id: &str, index: &Index) -> bool {
        let is_of_kind = |watched: &&Watched| {
            words::endings(noun).any(|it| it == watched.noun) && !index.is_changeable(&watched.noun)
        };
        let mut records = self.watched.values().filter(is_of_kind).flat_map(Watched::records);
        records.any(|record| {
            !has_state(record)
                && fields(record).iter().any(|it| it.names.len() == 1 && is_identity(it.name()) && it.text() == id)
        })
    }

    fn changeable<'a>(&'a self, index: &'a Index) -> impl Iterator<Item = &'a Value> {
        self.watched.values().flat_map(|watched| {
            watched
                .records()
                .filter(|record| index.is_changeable(&watched.noun) || is_party(&watched.noun) || has_state(record))
        })
    }

    fn records_at(&self, collection: &str) -> Option<&BTreeMap<String, Value>> {
        Some(&self.watched.get(collection)?.snapshot.as_ref()?.records)
    }
}

impl Watched {
    fn records(&self) -> impl Iterator<Item = &Value> {
        self.snapshot.iter().flat_map(|snapshot| snapshot.records.values())
    }
}

impl Check<'_> {
    /// Comes before each call, since even a GET may change something.
    pub(crate) fn watch_others(&mut self) {
        if self.reader.is_none() {
            return;
        }
        if !std::mem::replace(&mut self.state.tripwire.has_begun, true) {
            let spec = &self.index.spec;
            let readable = spec.operations.iter().filter(|it| self.is_worth_watching(it)).take(MAX_READS);
            for operation in readable.collect::<Vec<_>>() {
                self.watch(&operation.method, &operation.template(), operation);
            }
        }
        if !self.only_reads() {
            self.watch_collection();
        }
        let unread = self.state.tripwire.watched.iter().filter(|(_, it)| it.snapshot.is_none() && it.tries < MAX_TRIES);
        for path in unread.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.take_snapshot(&path);
        }
        let tripwire = &self.state.tripwire;
        if !self.api.disposable
            && tripwire.last_read.is_some_and(|it| it.elapsed() > MAX_PAUSE)
            && !tripwire.harmless.contains(&self.signature())
        {
            self.compare_all();
        }
        self.state.tripwire.last_read.get_or_insert_with(Instant::now);
    }

    /// What has changed since the last look, if this is the first call of its form.
    pub(crate) fn look_for_harm(&mut self) -> Option<String> {
        let signature = self.signature();
        self.state.tripwire.harmless.insert(signature).then(|| self.compare_all())?
    }

    fn is_worth_watching(&self, operation: &Operation) -> bool {
        let (index, outline) = (self.index, words::outline(&operation.path));
        let reply = index.spec.response_shape(operation, operation.success_status());
        let is_written = index
            .at(&outline)
            .chain(index.on_items(&outline))
            .any(|it| index.effect(index.spec.index_of(it)) != Effect::Read);
        let body = index.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let is_search =
            operation.method == "POST" && is_list(&reply) && body.keys_where(|key| body.requires(key)).is_empty();
        index.effect(index.spec.index_of(operation)) == Effect::Read
            && !operation.parameters.iter().any(|parameter| parameter.required)
            && !self.api.exclusions.matches(&operation.method, &operation.path)
            && (is_search || operation.method == "GET" && (is_list(&reply) || is_written))
    }

    /// A collection below somebody else's thing is read when the run first adds to it.
    fn watch_collection(&mut self) {
        let (steps, spec) = (self.steps(), &self.index.spec);
        let path = match steps.last() {
            Some(step) if step.path == self.request.path.trim_end_matches('/') => step.collection.clone(),
            _ => self.request.path.clone(),
        };
        let is_below_own =
            steps.iter().any(|step| path.starts_with(&step.path) && !self.state.things.named(&step.value).is_empty());
        let list = spec
            .find_operation("GET", &path)
            .filter(|it| it.path.contains('{') && !is_below_own && !words::ends_in_parameter(&it.path));
        if let Some(list) = list.filter(|it| {
            self.index.effect(spec.index_of(it)) == Effect::Read && !self.api.exclusions.matches("GET", &it.path)
        }) {
            self.watch("GET", &path, list);
        }
    }

    fn watch(&mut self, method: &str, path: &str, operation: &Operation) {
        let mut request = self.request.with_same_credentials(method, path, self.api);
        let (mut collection, mut nouns) = (path.trim_end_matches('/'), words::path_nouns(&operation.path));
        if method == "POST" {
            request.body = serde_json::json!({});
            collection = collection.rsplit_once('/').map_or(collection, |(before, _)| before);
            nouns.pop();
        }
        let watched = Watched { noun: nouns.pop().unwrap_or_default(), request, tries: 0, snapshot: None };
        self.state.tripwire.watched.entry(collection.to_owned()).or_insert(watched);
    }

    /// Reads twice, to find the fields that change by themselves.
    fn take_snapshot(&mut self, path: &str) {
        let watched = &mut self.state.tripwire.watched[path];
        let with_new_credentials =
            self.request.with_same_credentials(&watched.request.method, &watched.request.path, self.api);
        let is_same = with_new_credentials.headers == watched.request.headers;
        if watched.tries > 0 && is_same {
            return;
        }
        watched.tries += 1;
        watched.request = Request { body: watched.request.body.clone(), ..with_new_credentials };
        let request = watched.request.clone();
        let Some(mut snapshot) = self.snapshot(&request) else { return };
        snapshot.records.retain(|_, record| !fields(record).iter().any(|it| self.state.random.was_sent(&it.text())));
        snapshot.records.retain(|id, _| {
            !self.state.things.named(id).iter().any(|&it| self.state.things.all[it].collection == path)
        });
        if let Some(again) = (!snapshot.records.is_empty()).then(|| self.snapshot(&request)).flatten() {
            snapshot.records.retain(|id, _| again.records.contains_key(id));
            let changed = snapshot.records.iter().flat_map(|(id, record)| differences(record, &again.records[id]));
            snapshot.volatile = changed.collect();
        }
        self.state.tripwire.watched[path].snapshot = Some(snapshot);
    }

    fn snapshot(&mut self, request: &Request) -> Option<Snapshot> {
        let body = self.read(request).filter(crate::Reply::succeeded)?.body;
        let (records, length) = match entries(&body) {
            Some(listed) => {
                // Entries may share what looks like an id. The run's own must not stand in for another's then.
                let is_others = |entry: &&Value| !fields(entry).iter().any(|it| self.state.random.was_sent(&it.text()));
                let (others, own): (Vec<_>, Vec<_>) = listed.iter().rev().partition(is_others);
                (own.into_iter().chain(others).filter_map(|it| Some((id_of(it)?, it.clone()))).collect(), listed.len())
            }
            None => (BTreeMap::from_iter(body.is_object().then(|| (String::new(), body.clone()))), 1),
        };
        Some(Snapshot { records, length, volatile: HashSet::new() })
    }

    /// Reads again what is nearest to the request, and takes what it shows as the new state.
    fn compare_all(&mut self) -> Option<String> {
        let names: Vec<String> = fields(&self.request.body).iter().map(|field| field.name().to_owned()).collect();
        let words = format!("{} {}", self.request.path, names.join(" ")).to_lowercase();
        let watched = self.state.tripwire.watched.iter().filter(|(_, watched)| watched.records().next().is_some());
        let mut paths: Vec<_> = watched
            .map(|(path, it)| (!words.contains(&it.noun), !self.index.is_changeable(&it.noun), path.clone()))
            .collect();
        paths.sort_by_key(|(is_far, is_fixed, _)| (*is_far, *is_fixed));
        let changes: Vec<String> = paths.iter().take(MAX_REREADS).filter_map(|(.., path)| self.compare(path)).collect();
        self.state.tripwire.last_read = Some(Instant::now());
        changes.into_iter().next()
    }

    fn compare(&mut self, path: &str) -> Option<String> {
        let request = self.state.tripwire.watched[path].request.clone();
        let now = self.snapshot(&request)?;
        let before = self.state.tripwire.watched[path].snapshot.as_mut()?;
        // New entries push old ones off a full page.
        let has_new_entries = now.records.keys().any(|id| !before.records.contains_key(id));
        let may_have_moved = has_new_entries && now.length >= before.length;
        let gone = before.records.keys().filter(|id| !now.records.contains_key(*id) && !may_have_moved).count();
        let changed = before.records.iter().find_map(|(id, record)| {
            let names = differences(record, now.records.get(id)?);
            names.into_iter().find(|name| !before.volatile.contains(name) && !words::mentions(name, MOVING))
        });
        let kept = now.records.into_iter().filter(|(id, _)| before.records.contains_key(id));
        (before.records, before.length) = (kept.collect(), now.length.min(before.length));
        let read = format!("{} {}", request.method, request.path);
        match (gone, changed) {
            (0, None) => None,
            (0, Some(name)) => Some(format!("`{name}` had changed in a record of {read}")),
            (1, _) => Some(format!("a record was gone from {read}")),
            _ => Some(format!("{gone} records were gone from {read}")),
        }
    }
}

/// The names of the fields that differ. A list that only grew has not changed.
fn differences(before: &Value, after: &Value) -> Vec<String> {
    let differs = |(name, old): (&String, &Value)| match (old, &after[name]) {
        (Value::Object(_), new @ Value::Object(_)) => differences(old, new),
        (Value::Array(old), Value::Array(new)) if new.len() >= old.len() => Vec::new(),
        (Value::String(old), Value::String(new)) if words::is_time(old) && words::is_time(new) => Vec::new(),
        (old, new) => Vec::from_iter((old != new).then(|| name.clone())),
    };
    before.as_object().into_iter().flatten().flat_map(differs).collect()
}

fn has_state(record: &Value) -> bool {
    record.as_object().is_some_and(|it| it.keys().any(|name| words::mentions(name, "status state balance")))
}
