//! Fills in a request's body and parameters, and repairs them from the server's complaints.

use std::collections::BTreeMap;

use antigen_openapi::{JsonType, Location, Shape, is_json};
use serde_json::Value;

use super::complaint::Complaint;
use super::{Linker, styles};
use crate::call::{Call, Expr, Members};
use crate::run::Exchange;
use crate::value::{last_name, leaves};
use crate::words;

/// Below this, only required members are filled in, which ends the descent into a recursive schema.
const MAX_OPTIONAL_DEPTH: usize = 2;
const MAX_DEPTH: usize = 8;
const MAX_ITEMS: usize = 20;
/// A schema whose required members multiply at each level stops growing here.
const MAX_VALUES: usize = 400;
/// Keys that hold free text, and so can be sent without changing what a request means.
const DESCRIPTIVE: &str = "name title description summary note notes comment body content message text tags email init";
/// Keys that must repeat what the server last said about the thing.
const VERSION_MARKS: &str = "sha etag checksum revision";
const WRAPPERS: &str = "data attributes";

/// Which optional members a body holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    /// Those of the spec's example.
    Example,
    /// Those that are unlikely to be refused.
    Typical,
    Minimal,
    /// Like `Typical`, taking each value from another call where one might fit.
    Linked,
    Full,
}

pub struct Draft<'a> {
    path: &'a Members,
    style: Style,
    /// Which alternative of each `oneOf` to take.
    variant: usize,
    repairs: BTreeMap<String, Repair>,
    /// The keys that the last call could have held.
    offered: BTreeMap<String, Offer>,
    /// What the server demands and the spec does not declare. With no location, it is a field of the body.
    undeclared: Vec<(String, Option<Location>)>,
}

#[derive(Clone, PartialEq)]
enum Repair {
    Omit,
    /// Send it, with the candidate value of this rank.
    Send(usize),
    /// Send a value that the server asked for.
    Use(Expr),
}

#[derive(Clone, Copy)]
struct Offer {
    required: bool,
    sent: bool,
    is_scalar: bool,
}

/// One pass over an operation's schemas.
struct Pass<'p, 'a> {
    linker: &'p Linker<'p>,
    draft: &'p mut Draft<'a>,
    values: usize,
    /// The hints that other keys have taken: a `base` and a `head` must differ.
    taken: Vec<Expr>,
}

impl<'a> Draft<'a> {
    pub fn new(path: &'a Members, style: Style, variant: usize) -> Self {
        Self { path, style, variant, repairs: BTreeMap::new(), offered: BTreeMap::new(), undeclared: Vec::new() }
    }

    pub fn call(&mut self, linker: &Linker<'_>) -> Call {
        self.offered.clear();
        let path = self.path.clone();
        let mut pass = Pass { linker, draft: self, values: 0, taken: Vec::new() };
        let [query, headers, cookies] =
            [Location::Query, Location::Header, Location::Cookie].map(|it| pass.parameters(it));
        Call { operation: linker.id, path, query, headers, cookies, body: pass.body(), ..Call::default() }
    }

    /// Changes the keys that a refusal names. False where it names none that can be changed.
    pub fn repair(&mut self, refusal: &Exchange) -> bool {
        let complaint = Complaint::of(refusal);
        let sent = leaves(&refusal.sent, MAX_OPTIONAL_DEPTH);
        let is_quoted = |key: &str| {
            let mut values =
                sent.iter().filter(|(keys, _)| last_name(keys) == key).filter_map(|(_, value)| value.as_str());
            values.any(|value| complaint.quotes(value))
        };
        // A 404 is about the path, unless it quotes a value of the body.
        let is_named = |key: &str| is_quoted(key) || refusal.status != 404 && complaint.names(key);
        let named: Vec<_> = self.offered.iter().filter(|(key, _)| is_named(key)).collect();
        // A complaint about `address.city` names the object too, which is not at fault.
        let names_scalar = named.iter().any(|(_, offer)| offer.is_scalar && offer.sent);
        let before = self.repairs.clone();
        for (key, offer) in named.into_iter().filter(|(_, offer)| offer.is_scalar || !names_scalar) {
            let demanded = complaint.demand(key).map(Repair::Use).filter(|it| before.get(key) != Some(it));
            let repair = match (before.get(key), offer.sent) {
                (None, false) => Repair::Send(0),
                (None, true) if !offer.required => Repair::Omit,
                (None | Some(Repair::Omit | Repair::Send(0) | Repair::Use(_)), _) => {
                    demanded.unwrap_or(Repair::Send(1))
                }
                (Some(Repair::Send(rank)), _) => Repair::Send(rank + 1),
            };
            self.repairs.insert(key.clone(), repair);
        }
        if self.repairs == before && matches!(refusal.status, 400 | 422) {
            self.add_undeclared(&complaint, refusal);
        }
        self.repairs != before
    }

    fn add_undeclared(&mut self, complaint: &Complaint, refusal: &Exchange) {
        for (name, line) in complaint.missing().into_iter().filter(|(name, _)| !self.offered.contains_key(*name)) {
            let location = match words::split(line) {
                said if said.iter().any(|word| word == "header") => Some(Location::Header),
                said if said.iter().any(|word| word == "query") || !refusal.sent.is_object() => Some(Location::Query),
                _ => None,
            };
            self.undeclared.push((name.to_owned(), location));
            self.repairs.insert(name.to_owned(), Repair::Send(0));
        }
    }
}

impl Pass<'_, '_> {
    fn parameters(&mut self, location: Location) -> Members {
        let mut members = Members::new();
        for parameter in self.linker.operation().parameters.iter().filter(|parameter| parameter.location == location) {
            let (name, shape) = (&parameter.name, self.linker.spec.shape(parameter.schema));
            let is_wanted = self.linker.given(name, &shape).is_some();
            if !self.linker.is_sent_anyway(location, name) && self.offer(name, parameter.required, is_wanted, true) {
                members.extend(styles::spread(parameter, self.value(name, &shape, parameter.examples.first(), 1)));
            }
        }
        [members, self.undeclared(Some(location))].concat()
    }

    fn undeclared(&mut self, location: Option<Location>) -> Members {
        let names = self.draft.undeclared.clone().into_iter().filter(|(_, place)| *place == location);
        let member = |(name, _): (String, _)| {
            self.offer(&name, true, true, true);
            let value = self.value(&name, &Shape::unknown(), None, 1);
            (name, value)
        };
        names.map(member).collect()
    }

    fn body(&mut self) -> Option<Expr> {
        let operation = self.linker.operation();
        let Some(body) = operation.body.as_ref().filter(|_| !matches!(operation.method.as_str(), "GET" | "HEAD"))
        else {
            return (self.draft.style == Style::Full).then(|| self.unmentioned_body());
        };
        if !is_json(&body.media_type) && !body.media_type.contains("form") {
            return Some(Expr::File);
        }
        let shape = self.linker.spec.shape(body.schema);
        let example = body.examples.first().filter(|_| self.draft.style == Style::Example);
        let is_unspecified = shape.json_type().is_none() && example.is_none();
        let value = if is_unspecified { Expr::Object(Vec::new()) } else { self.value("", &shape, example, 0) };
        Some(if is_json(&body.media_type) || matches!(value, Expr::Object(_)) {
            value
        } else {
            Expr::Object(Vec::new())
        })
    }

    /// For a server that wants a body although the spec has none. `/things/import` takes a list of things.
    fn unmentioned_body(&mut self) -> Expr {
        let path = &self.linker.operation().path;
        let collection =
            words::segments(path).into_iter().nth_back(1).filter(|_| words::ends_in(path, "import bulk batch"));
        let list = collection.map(|name| (name.to_owned(), Expr::List(Vec::new())));
        Expr::Object(list.into_iter().chain(self.undeclared(None)).collect())
    }

    /// Notes that `key` could be sent, and decides whether it is.
    fn offer(&mut self, key: &str, required: bool, wanted: bool, is_scalar: bool) -> bool {
        let sent = required || self.draft.repairs.get(key).map_or(wanted, |repair| *repair != Repair::Omit);
        let offer = self.draft.offered.entry(key.to_owned()).or_insert(Offer { required, sent, is_scalar });
        if sent && !offer.sent {
            *offer = Offer { required, sent, is_scalar };
        }
        sent
    }

    fn value(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        if let Some(given) = self.linker.given(key, shape) {
            return given;
        }
        self.values += 1;
        // An example of the whole value already chose among the alternatives.
        let shape =
            &if example.is_some_and(Value::is_object) { shape.clone() } else { shape.variant(self.draft.variant) };
        let own_example = shape.examples().first().copied().filter(|_| self.draft.style == Style::Example);
        let example = example.or(own_example).filter(|example| !example.is_null());
        let is_exhausted = depth > MAX_DEPTH || self.values > MAX_VALUES;
        match (shape.json_type(), example) {
            (_, Some(Value::Object(_))) | (Some(JsonType::Object), _) if is_exhausted => Expr::Object(Vec::new()),
            (_, Some(Value::Array(_))) | (Some(JsonType::Array), _) if is_exhausted => Expr::List(Vec::new()),
            (_, Some(Value::Object(_))) | (Some(JsonType::Object), _) => self.object(key, shape, example, depth),
            (Some(JsonType::Array), _) | (None, Some(Value::Array(_))) => self.list(key, shape, example, depth),
            _ => self.scalar(key, shape, example, depth),
        }
    }

    fn object(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        let example = example.and_then(Value::as_object);
        let mut keys = shape.writable_keys();
        let is_free_form = keys.is_empty() || words::among(key, WRAPPERS) && shape.has_data_keys();
        keys.extend(example.into_iter().flatten().map(|(key, _)| key.as_str()).filter(|key| !shape.declares(key)));
        let mut members = Members::new();
        for key in keys {
            let member = shape.member(key);
            let shown = example.and_then(|example| example.get(key)).filter(|shown| !shown.is_null());
            let is_usual = if example.is_some() { shown.is_some() } else { self.wants(key, &member, depth) };
            let wanted = is_usual && !self.is_address(key) || self.linker.given(key, &member).is_some();
            let is_scalar = !matches!(member.json_type(), Some(JsonType::Object | JsonType::Array));
            if self.offer(key, shape.requires(key), wanted, is_scalar) {
                members.push((key.to_owned(), self.value(key, &member, shown, depth + 1)));
            }
        }
        members.extend(if depth == 0 { self.undeclared(None) } else { Vec::new() });
        let needs_entry = self.draft.style != Style::Minimal && example.is_none() && !shape.is_closed();
        if is_free_form && members.is_empty() && needs_entry {
            members.push(("sample".to_owned(), self.value("sample", &shape.member("sample"), None, depth + 1)));
        }
        Expr::Object(members)
    }

    /// Whether the path finds the thing by this key. An update that changed it could not be read back.
    fn is_address(&self, key: &str) -> bool {
        let link = self.draft.path.last().and_then(|(_, value)| value.links().pop());
        let is_update =
            self.linker.operation().method != "POST" && words::ends_in_parameter(&self.linker.operation().path);
        is_update
            && key != "id"
            && link.is_some_and(|link| {
                last_name(&link.keys) == key
                    || key == "name"
                        && link.keys.iter().all(|it| it.as_name().is_some_and(|name| name.ends_with("name")))
            })
    }

    fn wants(&self, key: &str, shape: &Shape<'_>, depth: usize) -> bool {
        if depth > MAX_OPTIONAL_DEPTH || shape.is_deprecated() || self.draft.style == Style::Minimal {
            return false;
        }
        if words::ends_in(key, "id ids uuid") {
            let is_needed = self.draft.style == Style::Full
                || self.linker.operation().method == "PUT" && self.draft.path.is_empty();
            return is_needed && self.linker.for_key(key, shape, self.draft.path, depth + 1).is_some();
        }
        let is_wrapper =
            words::among(key, WRAPPERS) || words::noun(key) == self.linker.recipes.atlas.subject(self.linker.id);
        let is_text = matches!(shape.json_type(), Some(JsonType::String | JsonType::Boolean))
            || shape.items().json_type() == Some(JsonType::String);
        let is_descriptive = words::among(&words::squash(key), DESCRIPTIVE) || words::ends_in(key, "init");
        self.draft.style == Style::Full
            || is_text && is_descriptive
            || depth == 0 && self.linker.is_looked_up_by(key)
            || depth == 0 && (is_wrapper || shape.format() == Some("binary") || is_text && !shape.examples().is_empty())
    }

    fn list(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        let (tuple, limits) = (shape.tuple(), shape.limits());
        if !tuple.is_empty() {
            return Expr::List(tuple.iter().map(|item| self.value(key, item, None, depth + 1)).collect());
        }
        let shown = example.and_then(Value::as_array).map_or(0, Vec::len);
        let count =
            limits.min_items.unwrap_or(1).max(shown).clamp(1, MAX_ITEMS).min(limits.max_items.unwrap_or(MAX_ITEMS));
        let (items, allowed) = (shape.items(), shape.items().allowed_values());
        let item =
            |place| self.value(key, &items, example.and_then(|it| it.get(place)).or(allowed.get(place)), depth + 1);
        Expr::List((0..count).map(item).collect())
    }

    fn scalar(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        let (linker, style) = (self.linker, self.draft.style);
        // An update proves nothing if it sends the values that the thing was made with.
        let varies = style == Style::Typical && matches!(&*linker.operation().method, "PUT" | "PATCH") && depth > 0;
        let has_choice =
            shape.allowed_values().len() > 1 || matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number));
        let link = linker.for_key(key, shape, self.draft.path, depth);
        let rank = match self.draft.repairs.get(key) {
            Some(Repair::Use(value)) if !linker.holds_secret(value) => return value.clone(),
            Some(Repair::Send(rank)) => *rank,
            _ => usize::from(varies && has_choice && link.is_none() && shape.tag().is_none()),
        };
        let mut hints =
            if has_choice && style != Style::Linked { Vec::new() } else { linker.hints(key, shape, self.draft.path) };
        hints.retain(|hint| !self.taken.contains(hint));
        let mut made_up = linker.made_up(key, shape, example.as_slice());
        let is_demanded =
            self.draft.repairs.contains_key(key) && self.draft.offered.get(key).is_some_and(|offer| !offer.required);
        let trusts_hints = style == Style::Linked || is_demanded || words::ends_in(key, VERSION_MARKS);
        let place = if trusts_hints { 0 } else { 1 };
        made_up.splice(place..place, hints.iter().cloned());
        let mut candidates: Vec<Expr> = link.into_iter().chain(made_up).collect();
        candidates.dedup();
        let value = candidates.swap_remove(rank.min(candidates.len() - 1));
        self.taken.extend(hints.into_iter().filter(|hint| *hint == value));
        value
    }
}
