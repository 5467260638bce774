//! Ranks the values of the pool for one input, by type, format and likeness of name.

use antigen_openapi::{JsonType, Shape};
use serde_json::Value;

use super::Linker;
use super::identifiers::identifiers;
use super::needs::DESCRIBING_WORDS;
use crate::call::{Call, Expr, Link, Members, OperationId, Part};
use crate::pool::{Seen, abbreviates, singular_words, stem_and_identifier};
use crate::request_templates::RequestTemplate;
use crate::value::{Key, last_name, leaves};
use crate::words;

const MAX_CANDIDATES: usize = 5;
const MAX_ENTRY_DEPTH: usize = 4;
const MAX_REFUSAL_WORDS: usize = 30;
/// The first three identifiers are a thing's id, and the rest are names for it.
const IDS: usize = 3;

/// What an input asks for.
struct Wanted<'a> {
    name: Vec<String>,
    /// The words of a field beside it that says what kind of thing it refers to.
    kind: Vec<String>,
    described: Vec<String>,
    shape: &'a Shape<'a>,
}

impl Linker<'_> {
    /// The likeliest first. Things that the test makes anyway come before those that need more calls, or are others'.
    pub fn pooled(&self, key: &str, kind: &str, shape: &Shape<'_>, path: &Members) -> Vec<Expr> {
        let described = singular_words(self.description(key, shape)).into_iter().take(DESCRIBING_WORDS);
        let wanted =
            Wanted { name: singular_words(key), kind: singular_words(kind), described: described.collect(), shape };
        self.ranked_values(&wanted, path)
    }

    /// The ids and names of the things that a refusal speaks of, as "no such role" does of roles.
    pub fn spoken_of(&self, key: &str, refusal: &str, shape: &Shape<'_>, path: &Members) -> Vec<Expr> {
        let name = singular_words(key);
        let identifier = name[stem_and_identifier(&name).0.len()..].to_vec();
        let described = singular_words(refusal).into_iter().take(MAX_REFUSAL_WORDS).collect();
        self.ranked_values(&Wanted { name: identifier, kind: Vec::new(), described, shape }, path)
    }

    /// An id of each kind of thing that a test can make, those that need the fewest calls first.
    pub fn any_things(&self, shape: &Shape<'_>) -> Vec<Expr> {
        let templates = self.templates;
        let makers = templates.reached.values().filter(|it| templates.creates(it.call.operation));
        let best_id = |maker: &RequestTemplate| {
            let (_, link) = identifiers(templates, maker, "id", shape).into_iter().min_by_key(|(rank, _)| *rank)?;
            Some((self.cost_of(maker.call.operation, &[])?, link))
        };
        let mut ids: Vec<_> = makers.filter_map(best_id).collect();
        ids.sort_by_key(|(cost, _)| *cost);
        ids.into_iter().map(|(_, link)| Expr::Link(link)).collect()
    }

    /// The path at which the thing with this id is read, as in `/api/books/7`.
    pub fn address_of(&self, id: &Expr) -> Option<Expr> {
        let read = self.templates.on_product_of(id.links().first()?.operation, "GET")?;
        let ([(_, id)], path) = (&read.path[..], &self.spec.operations[read.operation].path) else { return None };
        let (before, after) = (path.split('{').next()?, path.rsplit('}').next()?);
        let base = url::Url::parse(&self.api.base_url).ok()?.path().trim_end_matches('/').to_owned();
        let parts = [Expr::text(&(base + before)), id.clone()].into_iter();
        Some(Expr::Text(parts.chain((!after.is_empty()).then(|| Expr::text(after))).collect()))
    }

    /// A text that is named after a kind of thing may have to be the address of one. That comes first where it has
    /// worked elsewhere, since an API mostly refers to all its things in one way.
    pub fn with_address(&self, key: &str, shape: &Shape<'_>, path: &Members, mut others: Vec<Expr>) -> Vec<Expr> {
        if shape.json_type() != Some(JsonType::String) || shape.format() == Some("uuid") {
            return others;
        }
        let kind = words::noun(key);
        let ids = self.pooled("id", &kind, &Shape::unknown(), path);
        let is_own = |id: &&Expr| {
            id.links().iter().all(|it| it.owned && self.templates.operation_index.subject(it.operation) == kind)
        };
        let address = ids.iter().find(is_own).and_then(|id| self.address_of(id));
        let position = if self.templates.refers_by_address { 0 } else { others.len().min(1) };
        others.splice(position..position, address);
        others
    }

    /// The field `key` of the first entry in the list of the things of a kind.
    pub fn of_listed_entry(&self, kind: &str, key: &str) -> Option<Expr> {
        let (templates, lists) =
            (self.templates, self.templates.operation_index.about(&["GET"], &words::noun(kind), self.id));
        let list = lists.iter().filter_map(|id| templates.reached.get(id)).find(|it| it.call.path.is_empty())?;
        let fields = leaves(list.sample.part(Part::Reply), MAX_ENTRY_DEPTH).into_iter().map(|(keys, _)| keys);
        let keys = fields.filter(|keys| keys.contains(&Key::First) && last_name(keys) == key).min_by_key(Vec::len)?;
        Some(Expr::Link(Link {
            operation: list.call.operation,
            part: Part::Reply,
            keys,
            owned: false,
            is_second: false,
        }))
    }

    /// The names of such things that are there without any set-up, as they were seen.
    pub fn names_listed(&self, refusal: &str) -> Vec<String> {
        let things = self.spoken_of("name", refusal, &Shape::unknown(), &Members::new());
        let is_plain_read = |link: &&Link| {
            self.templates.operation_index.only_reads(link.operation)
                && self.templates.set_up(self.templates.call(link.operation)).is_empty()
        };
        let links = things.iter().flat_map(Expr::links).filter(is_plain_read);
        links.filter_map(|link| Some(self.templates.sample_value(link)?.as_str()?.to_owned())).collect()
    }

    fn ranked_values(&self, wanted: &Wanted<'_>, path: &Members) -> Vec<Expr> {
        let (templates, at_hand) =
            (self.templates, self.templates.set_up(&Call { path: path.clone(), ..Call::default() }));
        let (stem, _) = stem_and_identifier(&wanted.name);
        let mut ranked = Vec::new();
        for (operation, values) in templates.pool.near(&[stem, &wanted.kind, &wanted.described].concat()) {
            // A small id of another kind of thing would work only by chance.
            let is_other_kind = |seen: &Seen| {
                seen.value.is_number()
                    && stem_and_identifier(&seen.name).0.is_empty()
                    && wanted.kind.last() != seen.thing.last()
                    && templates.operation_index.are_different_kinds(&stem.join(" "), &seen.thing.join(" "))
            };
            let fitting = values.iter().filter_map(|seen| Some((wanted.distance(seen)?, seen)));
            // Of an update, only what it has brought into being beside its subject is new.
            let is_new = |seen: &Seen| !self.is_update(operation) || seen.part == Part::Reply && !seen.is_of_subject;
            let fitting = fitting.filter(|(_, seen)| !is_other_kind(seen) && is_new(seen));
            let Some((distance, seen)) = fitting.min_by_key(|(distance, _)| *distance) else { continue };
            let Some(cost) = self.cost_of(operation, &at_hand) else { continue };
            let is_own_field = seen.is_of_subject
                && !(stem_and_identifier(&seen.name).1.is_some_and(|it| it < IDS) && seen.name.len() > 1);
            let owned = templates.makes_own(operation) && is_own_field;
            let link = Link { operation, part: seen.part, keys: seen.keys.clone(), owned, is_second: false };
            ranked.push((distance + cost + usize::from(!owned) * 10, &seen.value, link));
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let is_new =
            |at: &usize| ranked[..*at].iter().all(|(_, earlier, _)| *earlier != ranked[*at].1 || earlier.is_number());
        (0..ranked.len()).filter(is_new).take(MAX_CANDIDATES).map(|at| Expr::Link(ranked[at].2.clone())).collect()
    }

    fn is_update(&self, operation: OperationId) -> bool {
        matches!(&*self.spec.operations[operation].usual_method, "PUT" | "PATCH") && !self.templates.is_maker(operation)
    }

    /// How many more calls it takes to have a value of `source`. `None` where no test should depend on it.
    pub fn cost_of(&self, source: OperationId, at_hand: &[OperationId]) -> Option<usize> {
        let (templates, call) = (self.templates, self.templates.call(source));
        let set_up = templates.set_up(call);
        let is_usable = (templates.is_maker(source)
            || templates.operation_index.only_reads(source)
            || self.searches_deeply && self.is_update(source) && call.target().is_some())
            && source != self.id
            && !set_up.contains(&self.id)
            && (self.goes_wide || !call.runs_alone);
        is_usable.then(|| set_up.iter().chain([&source]).filter(|step| !at_hand.contains(step)).count())
    }
}

impl Wanted<'_> {
    /// Lower is likelier. `None` for a value that does not fit.
    fn distance(&self, seen: &Seen) -> Option<usize> {
        let ((stem, identifier), (own_stem, own_identifier)) =
            (stem_and_identifier(&self.name), stem_and_identifier(&seen.name));
        // Some APIs refer to a thing by its address.
        let is_address = seen.name.last().is_some_and(|last| last == "href") || seen.name == ["url"];
        let own_stem = if is_address { &[] } else { own_stem };
        let thing = if own_stem.is_empty() { &seen.thing[..] } else { own_stem };
        let likeness = |noun: &[String]| match () {
            () if noun.is_empty() => None,
            () if noun == thing => Some(0),
            () if noun == seen.kind && own_stem.is_empty() => Some(2),
            () if thing.ends_with(noun) || noun.ends_with(thing) => Some(4),
            () if thing.last() == noun.last() => Some(8),
            () => None,
        };
        let by_abbreviation = || {
            let pairs = [stem, &self.kind].into_iter().filter_map(|noun| noun.last().zip(thing.last()));
            pairs.into_iter().any(|(short, word)| abbreviates(short, word)).then_some(22)
        };
        let by_description = || thing.last().filter(|word| self.described.contains(word)).map(|_| 20);
        let is_id = matches!(self.shape.json_type(), Some(JsonType::Integer)) || self.shape.format() == Some("uuid");
        let by_identifier = own_identifier.filter(|_| self.shape.allowed_values().is_empty()).and_then(|own| {
            let misfit = match identifier {
                Some(wanted) if wanted == own => 0,
                Some(wanted) if (wanted < IDS) != (own < IDS) => 12,
                None if (own < IDS) != is_id => 3,
                _ => 1,
            };
            Some(likeness(&self.kind).or(likeness(stem)).or_else(by_description).or_else(by_abbreviation)? + misfit)
        });
        let by_name = (seen.name == self.name && !stem.is_empty()).then_some(6);
        // A user's `defaultWorkspace` names a workspace.
        let by_name = by_name.or((identifier.is_none() && !stem.is_empty() && seen.name.ends_with(stem)).then_some(24));
        // An entry of `/endpoints` may be known by its `endpoint`.
        let by_name = by_name.or(by_description().filter(|_| seen.name == seen.thing));
        let by_address = likeness(stem).filter(|_| is_address && matches!(self.shape.format(), Some("uri" | "url")));
        let by_identifier = by_address.or(by_identifier);
        let is_nested_list = seen.keys.iter().filter(|key| **key == Key::First).count() > 1;
        let doubt = usize::from(!seen.is_of_subject) * 5
            + usize::from(seen.part == Part::Sent) * 2
            + usize::from(is_nested_list) * 5;
        let fits = |_: &usize| self.takes(&seen.value, own_identifier.is_some_and(|it| it < IDS));
        Some(by_identifier.into_iter().chain(by_name).min().filter(fits)? + doubt)
    }

    fn takes(&self, value: &Value, is_id: bool) -> bool {
        let (allowed, text) = (self.shape.allowed_values(), value.as_str().unwrap_or_default());
        match (self.shape.json_type(), self.shape.format()) {
            _ if !allowed.is_empty() => allowed.contains(value),
            (Some(JsonType::Integer), _) => value.is_i64() || is_id && text.parse::<u64>().is_ok(),
            (Some(JsonType::Number), _) => value.is_number(),
            (Some(JsonType::String), Some("uuid")) => words::is_uuid(text),
            (Some(JsonType::String), Some("uri" | "url")) => text.contains('/'),
            (Some(JsonType::String), Some("date" | "date-time")) => words::is_time(text),
            (Some(JsonType::String), _) => value.is_string(),
            (kind, _) => kind.is_none(),
        }
    }
}
