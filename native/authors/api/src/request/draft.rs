//! Fills in a request's body and parameters.

mod linkage;
mod maps;
mod pairs;
mod path_ids;
mod ranges;
mod references;
mod repairs;
mod samples;
mod times;
mod variations;

use std::collections::BTreeMap;

use antigen_openapi::{JsonType, Location, Shape, is_json, is_xml};
use antigen_ownership::{Effect, is_identity};
use serde_json::Value;

pub use maps::ANY_KEY;
use pairs::Pair;
use path_ids::PathIds;
use times::Times;
use variations::BLIND;
pub use variations::Variation;

use super::confirmations::pair_confirmations;
use super::field_names::{is_descriptive, is_list_of_ids, may_be_switched_on};
use super::parents::with_shared_parents;
use super::{Linker, patch, styles, xml};
use crate::call::{Call, Expr, Members};
use crate::samples::SampleFile;
use crate::value::last_name;
use crate::words;

/// Below this, only required members are filled in, which ends the descent into a recursive schema.
const MAX_OPTIONAL_DEPTH: usize = 2;
const MAX_DEPTH: usize = 8;
const MAX_ITEMS: usize = 20;
/// A schema whose required members multiply at each level stops growing here.
const MAX_VALUES: usize = 400;
/// The usual name of an upload's part, for a spec that gives none.
const FILE_PART: &str = "file";
const IF_MATCH: &str = "If-Match";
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

#[derive(Clone)]
pub struct Draft<'a> {
    path: &'a Members,
    style: Style,
    /// Which alternative of each `oneOf` to take.
    variant: usize,
    /// Whether it may guess at the ids of things that are there.
    pub is_permitted: bool,
    /// Whether an update sends other values than the thing was made with.
    pub varies: bool,
    times: Times,
    time_ending: Option<&'static str>,
    /// Whether it refers to the same parents as the things that it refers to.
    shares_parents: bool,
    path_ids: PathIds,
    pair: Pair,
    /// Whether it sends no fraction, since a `number` of the spec may be an integer to the server.
    has_whole_numbers: bool,
    /// Whether the server has asked for a precondition.
    needs_etag: bool,
    /// The refusal of a map's entry, and which of the keys that it suggests to take.
    entry_key: Option<(String, usize)>,
    repairs: BTreeMap<String, Repair>,
    /// The keys whose value takes another alternative than `variant` says.
    variants: BTreeMap<String, usize>,
    /// The keys that the last call could have held.
    offered: BTreeMap<String, Offer>,
    /// What the server demands and the spec does not declare.
    undeclared: Vec<(String, Destination)>,
}

#[derive(Clone, PartialEq)]
enum Destination {
    Parameter(Location),
    /// In the object under this key. The body's own is empty.
    Member(String),
}

#[derive(Clone, PartialEq)]
enum Repair {
    Omit,
    /// Leave it out although the spec requires it.
    Withhold,
    /// Send it, with the candidate value of this rank.
    Send(usize),
    /// Send a value that the server asked for.
    Use(Expr),
    /// Send the value of this rank among the things that a refusal speaks of.
    Refer(String, usize),
    /// Send the id of the likeliest of those things, where the key would have its name tried.
    ReferById(String),
    /// Send what one listed thing has for it. The thing is of the kind that this key names.
    FromEntry(String),
    /// Send a new name, after that of the thing which a refusal speaks of and this separator.
    Qualify(String, char),
    /// Send the id of this rank among all the things that a test can make.
    AnyThing(usize),
    /// Send a list with nothing in it.
    Empty,
}

#[derive(Clone, Copy)]
struct Offer {
    required: bool,
    sent: bool,
    is_scalar: bool,
    /// How many values there are to choose from, once it has been sent.
    candidates: usize,
    alternatives: usize,
    /// Whether its value comes from another call, or should.
    refers: bool,
    /// Whether it has the type of an id.
    may_be_id: bool,
    /// Its place among the keys, in the order of the spec.
    position: usize,
    is_file: bool,
    /// Whether it is an object whose keys the spec leaves open.
    is_map: bool,
    may_be_empty: bool,
}

/// One pass over an operation's schemas.
struct Pass<'p, 'a> {
    linker: &'p Linker<'p>,
    draft: &'p mut Draft<'a>,
    values: usize,
    /// The hints that other keys have taken: a `base` and a `head` must differ.
    taken: Vec<Expr>,
    /// The members that lead to the value at hand.
    names: Vec<String>,
    /// Whether that value is an element of a list.
    is_in_list: bool,
    /// What the fields such as `targetType` say, by the words before `type`.
    kinds: BTreeMap<String, String>,
}

impl<'a> Draft<'a> {
    pub fn new(path: &'a Members, style: Style, variant: usize) -> Self {
        let (repairs, variants, offered, undeclared) = Default::default();
        Self {
            path,
            style,
            variant,
            is_permitted: false,
            varies: false,
            times: Times::DaysAhead,
            time_ending: None,
            shares_parents: false,
            path_ids: PathIds::None,
            pair: Pair::None,
            has_whole_numbers: false,
            needs_etag: false,
            entry_key: None,
            repairs,
            variants,
            offered,
            undeclared,
        }
    }

    pub fn call(&mut self, linker: &Linker<'_>) -> Call {
        self.offered.clear();
        let path = self.path.clone();
        let (taken, names, kinds) = Default::default();
        let mut pass = Pass { linker, draft: self, values: 0, taken, names, is_in_list: false, kinds };
        let [query, headers, cookies] =
            [Location::Query, Location::Header, Location::Cookie].map(|it| pass.parameters(it));
        let mut call =
            Call { operation: linker.id, path, query, headers, cookies, body: pass.body(), ..Call::default() };
        self.settle_pair(linker.templates, &mut call);
        if self.shares_parents { with_shared_parents(linker.templates, call) } else { call }
    }
}

impl Pass<'_, '_> {
    fn parameters(&mut self, location: Location) -> Members {
        let mut members = Members::new();
        for parameter in self.linker.operation().parameters.iter().filter(|parameter| parameter.location == location) {
            let (name, shape) = (&parameter.name, self.linker.spec.shape(parameter.schema));
            let is_wanted = self.linker.given(name, &shape).is_some();
            if self.linker.is_sent_anyway(location, name) || !self.offer(name, parameter.required, is_wanted, true) {
                continue;
            }
            if location == Location::Header && name.eq_ignore_ascii_case(IF_MATCH) && !is_wanted {
                members.push((name.clone(), self.linker.etag(self.draft.path)));
            } else {
                members.extend(styles::spread(parameter, self.member(name, &shape, parameter.examples.first(), 1)));
            }
        }
        if location == Location::Header
            && self.draft.needs_etag
            && members.iter().all(|(it, _)| !it.eq_ignore_ascii_case(IF_MATCH))
        {
            members.push((IF_MATCH.to_owned(), self.linker.etag(self.draft.path)));
        }
        [members, self.undeclared(&Destination::Parameter(location))].concat()
    }

    fn undeclared(&mut self, wanted: &Destination) -> Members {
        let names = self.draft.undeclared.clone().into_iter().filter(|(_, location)| location == wanted);
        let member = |(name, _): (String, _)| {
            self.offer(&name, true, true, true);
            let value = self.member(&name, &Shape::unknown(), None, 1);
            (name, value)
        };
        names.map(member).collect()
    }

    fn body(&mut self) -> Option<Expr> {
        let operation = self.linker.operation();
        let Some(body) = operation.body.as_ref().filter(|_| !matches!(operation.usual_method.as_str(), "GET" | "HEAD"))
        else {
            if let Some(shape) = (self.draft.variant > 0).then(|| self.linker.item_shape()).flatten() {
                return Some(self.value("", &shape, None, 0));
            }
            let is_asked_for = !matches!(operation.usual_method.as_str(), "GET" | "HEAD")
                && self.draft.undeclared.iter().any(|(_, it)| matches!(it, Destination::Member(_)));
            let body = (self.draft.style == Style::Full || is_asked_for).then(|| self.unmentioned_body());
            // To a bulk delete, an empty list may mean all things.
            return body.filter(|body| *body != Expr::List(Vec::new()));
        };
        let shape = self.linker.spec.shape(body.schema);
        if is_xml(&body.media_type) && shape.json_type() == Some(JsonType::Object) {
            return Some(xml::document(self.value("", &shape, None, 0), &shape));
        }
        if !is_json(&body.media_type) && !body.media_type.contains("form") {
            let said = [&body.media_type, operation.summary.as_deref().unwrap_or_default(), &operation.path];
            return SampleFile::ranked(&said).into_iter().cycle().nth(self.draft.variant).map(Expr::File);
        }
        if body.media_type.starts_with("multipart") && shape.format() == Some("binary") {
            self.offer(FILE_PART, true, true, true);
            return Some(Expr::Object(vec![(FILE_PART.to_owned(), self.member(FILE_PART, &shape, None, 1))]));
        }
        let says_nothing = shape.format() == Some("binary")
            || shape.writable_keys().is_empty() && matches!(shape.json_type(), None | Some(JsonType::Object));
        let borrows =
            says_nothing && is_json(&body.media_type) && body.examples.is_empty() && shape.examples().is_empty();
        let shape = borrows.then(|| self.linker.item_shape()).flatten().unwrap_or(shape);
        let is_patch = patch::is_json_patch(&body.media_type) && shape.json_type() != Some(JsonType::Object);
        if let Some(patch) = patch::replacement(self.linker, self.draft.path, self.draft.variant).filter(|_| is_patch) {
            return Some(patch);
        }
        // A handler that takes its body as text mostly parses an object from it.
        let is_raw = is_json(&body.media_type)
            && shape.json_type() == Some(JsonType::String)
            && shape.allowed_values().is_empty();
        if is_raw && self.draft.variant > 0 {
            return Some(self.object("", &Shape::unknown(), None, 0));
        }
        let example = body.examples.first().or(shape.examples().first().copied());
        let example = example.filter(|_| self.draft.style == Style::Example);
        // A body that is one bare value, or a list of such, is varied like a field.
        let bare = if shape.json_type() == Some(JsonType::Array) { shape.items() } else { shape.clone() };
        if !matches!(bare.json_type(), None | Some(JsonType::Object | JsonType::Array)) {
            self.offer("", true, true, true);
        }
        let value = match shape.json_type().is_none() && example.is_none() {
            true => Expr::Object(self.undeclared(&Destination::Member(String::new()))),
            false => self.value("", &shape, example, 0),
        };
        Some(if is_json(&body.media_type) || matches!(value, Expr::Object(_)) {
            value
        } else {
            Expr::Object(Vec::new())
        })
    }

    /// For a server that wants a body although the spec has none. `/things/import` takes a list of things, and
    /// `DELETE /things` a list of their ids.
    fn unmentioned_body(&mut self) -> Expr {
        let path = &self.linker.operation().path;
        if self.linker.operation().usual_method == "DELETE" && self.draft.variant == 0 {
            return Expr::List(self.linker.subject_id(&Shape::unknown()).into_iter().collect());
        }
        let collection =
            words::segments(path).into_iter().nth_back(1).filter(|_| words::ends_in(path, "import bulk batch"));
        let list = collection.map(|name| (name.to_owned(), Expr::List(Vec::new())));
        Expr::Object(list.into_iter().chain(self.undeclared(&Destination::Member(String::new()))).collect())
    }

    /// Notes that `key` could be sent, and decides whether it is.
    fn offer(&mut self, key: &str, required: bool, wanted: bool, is_scalar: bool) -> bool {
        let sent = match self.draft.repairs.get(key) {
            Some(Repair::Withhold) => false,
            repair => required || repair.map_or(wanted, |repair| *repair != Repair::Omit),
        };
        let new = Offer {
            required,
            sent,
            is_scalar,
            candidates: 0,
            alternatives: 1,
            refers: false,
            may_be_id: false,
            position: self.draft.offered.len(),
            is_file: false,
            is_map: false,
            may_be_empty: false,
        };
        let offer = self.draft.offered.entry(key.to_owned()).or_insert(new);
        if sent && !offer.sent {
            *offer = new;
        }
        sent
    }

    fn member(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        self.names.push(key.to_owned());
        let was_in_list = std::mem::take(&mut self.is_in_list);
        let value = self.value(key, shape, example, depth);
        self.is_in_list = was_in_list;
        self.names.pop();
        value
    }

    fn value(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        if let Some(given) = self.linker.given(key, shape) {
            return given;
        }
        self.values += 1;
        // An example of the whole value already chose among the alternatives.
        let is_untyped = shape.json_type().is_none() && shape.allowed_values().is_empty() && example.is_none();
        let variant = self.draft.variants.get(key).copied().unwrap_or(self.draft.variant);
        if let Some(offer) = self.draft.offered.get_mut(key) {
            offer.alternatives = offer.alternatives.max(if is_untyped { 3 } else { shape.variant_count() });
        }
        // What the spec gives no type may have to be an object or a list.
        match self.draft.variants.get(key).filter(|_| is_untyped && self.names.last().is_some_and(|last| last == key)) {
            Some(1) => return Expr::Object(self.undeclared(&Destination::Member(key.to_owned()))),
            Some(_) => return Expr::List(Vec::new()),
            None => {}
        }
        if let Some(id) = (is_untyped && is_list_of_ids(key)).then(|| self.linker.subject_id(shape)).flatten() {
            return if self.is_in_list { id } else { Expr::List(vec![id]) };
        }
        let shape = &if example.is_some_and(Value::is_object) { shape.clone() } else { shape.variant(variant) };
        // Only its example shows which keys a map takes.
        let is_map = depth > 0 && shape.json_type() == Some(JsonType::Object) && shape.declared_keys().is_empty();
        let uses_example = self.draft.style == Style::Example || is_map && self.draft.entry_key.is_none();
        let own_example = shape.examples().first().copied().filter(|_| uses_example);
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
        if let Some(linkage) = self.linkage(shape) {
            return linkage;
        }
        let example = example.and_then(Value::as_object);
        let mut keys = shape.writable_keys();
        let is_free_form = keys.is_empty() || words::among(key, WRAPPERS) && shape.has_data_keys();
        keys.extend(example.into_iter().flatten().map(|(key, _)| key.as_str()).filter(|key| !shape.declares(key)));
        self.note_kinds(shape, &keys);
        let mut members = Members::new();
        for key in keys {
            let member = shape.member(key);
            let shown = example.and_then(|example| example.get(key)).filter(|shown| !shown.is_null());
            let is_usual = if example.is_some() { shown.is_some() } else { self.wants(key, &member, depth) };
            let wanted = is_usual && !self.is_address(key) && !self.is_blind_reference(key, &member, depth)
                || self.linker.given(key, &member).is_some()
                || depth == 0 && self.draft.style != Style::Minimal && self.linker.is_asked_for_again(key);
            let is_scalar = !matches!(member.json_type(), Some(JsonType::Object | JsonType::Array));
            // What a reply must have, a request for which the spec has no body may well do without.
            let is_borrowed = depth == 0 && self.linker.operation().body.is_none();
            if self.offer(key, shape.requires(key) && !is_borrowed, wanted || shape.requires(key), is_scalar) {
                members.push((key.to_owned(), self.member(key, &member, shown, depth + 1)));
            }
        }
        let mut undeclared = self.undeclared(&Destination::Member(key.to_owned()));
        undeclared.retain(|(name, _)| members.iter().all(|(sent, _)| sent != name));
        members.extend(undeclared);
        // A map may need an entry for some of the keys that it allows.
        let allowed = shape.key_names().allowed_values().iter().filter_map(Value::as_str);
        for name in allowed.filter(|_| is_free_form && example.is_none()) {
            if self.offer(name, false, false, false) {
                members.push((name.to_owned(), self.member(name, &shape.member(name), None, depth + 1)));
            }
        }
        pair_confirmations(&mut members);
        self.widen_ranges(&mut members, shape);
        if depth == 0 {
            self.add_path_ids(&mut members);
        }
        let may_have_entry = is_free_form && members.is_empty() && example.is_none() && !shape.is_closed();
        if may_have_entry {
            self.offer(key, true, true, false);
            self.draft.offered.entry(key.to_owned()).and_modify(|offer| offer.is_map = true);
        }
        if may_have_entry && (self.draft.style != Style::Minimal || self.draft.entry_key.is_some()) {
            let allowed = shape.key_names().allowed_values().first().and_then(Value::as_str);
            let name = allowed.map_or_else(|| self.entry_key(key), str::to_owned);
            let value = self.value(&name, &shape.member(&name), None, depth + 1);
            members.push((name, value));
        }
        Expr::Object(members)
    }

    /// Whether the path ends in the thing that the call is about, as that of an update does.
    fn is_on_item(&self) -> bool {
        let operation = self.linker.operation();
        operation.usual_method != "POST" && words::ends_in_parameter(&operation.path)
    }

    /// Whether the path finds the thing by this key. An update that changed it could not be read back.
    fn is_address(&self, key: &str) -> bool {
        let link = self.draft.path.last().and_then(|(_, value)| value.links().pop());
        self.is_on_item()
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
        // A new name may be a new address, at which the thing could be neither read back nor deleted.
        let is_update = self.draft.varies && self.linker.operation().usual_method != "POST";
        if is_update && self.draft.style == Style::Full && is_identity(key) && !is_descriptive(key) {
            return false;
        }
        // The server may need a thing that came with it, and find it by its name.
        let is_of_others = self.draft.path.last().is_some_and(|(_, id)| id.links().iter().any(|link| !link.owned));
        if self.linker.operation().usual_method != "POST" && is_of_others && is_identity(key) {
            return false;
        }
        if words::ends_in(key, "id ids uuid") || is_list_of_ids(key) {
            let is_needed = self.draft.style == Style::Full
                || self.linker.operation().usual_method == "PUT" && self.draft.path.is_empty();
            return is_needed && self.linker.for_key(key, shape, self.draft.path, depth + 1).is_some();
        }
        let is_wrapper = words::among(key, WRAPPERS)
            || words::noun(key) == self.linker.templates.operation_index.subject(self.linker.id);
        let is_text = matches!(shape.json_type(), Some(JsonType::String | JsonType::Boolean))
            || shape.items().json_type() == Some(JsonType::String);
        self.draft.style == Style::Full
            || is_text && shape.json_type() != Some(JsonType::Boolean) && is_descriptive(key)
            || depth == 0 && self.linker.is_looked_up_by(key)
            || depth == 0 && (is_wrapper || shape.format() == Some("binary") || is_text && !shape.examples().is_empty())
    }

    fn list(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        let (tuple, limits) = (shape.tuple(), shape.limits());
        if !tuple.is_empty() {
            return Expr::List(tuple.iter().map(|item| self.value(key, item, None, depth + 1)).collect());
        }
        // To a search or a bulk change, an empty list may mean all things.
        let is_narrow = self.linker.index.effect(self.linker.id) == Effect::Create || !self.draft.path.is_empty();
        if is_narrow
            && depth > 0
            && limits.min_items.unwrap_or(0) == 0
            && self.linker.operation().usual_method != "DELETE"
        {
            self.draft.offered.entry(key.to_owned()).and_modify(|offer| offer.may_be_empty = true);
            if self.draft.repairs.get(key) == Some(&Repair::Empty) {
                return Expr::List(Vec::new());
            }
        }
        let shown = example.and_then(Value::as_array).map_or(0, Vec::len);
        let count =
            limits.min_items.unwrap_or(1).max(shown).clamp(1, MAX_ITEMS).min(limits.max_items.unwrap_or(MAX_ITEMS));
        let (items, allowed) = (shape.items(), shape.items().allowed_values());
        let was_in_list = std::mem::replace(&mut self.is_in_list, true);
        let item = |position| {
            self.value(key, &items, example.and_then(|it| it.get(position)).or(allowed.get(position)), depth + 1)
        };
        let list = Expr::List((0..count).map(item).collect());
        self.is_in_list = was_in_list;
        list
    }

    fn scalar(&mut self, key: &str, shape: &Shape<'_>, example: Option<&Value>, depth: usize) -> Expr {
        let (linker, style) = (self.linker, self.draft.style);
        let has_choice =
            shape.allowed_values().len() > 1 || matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number));
        let is_id = shape.json_type() == Some(JsonType::Integer) || shape.format() == Some("uuid");
        // A list that is the whole body or a whole parameter has no name to go by.
        let is_bare_id = is_id && self.is_in_list && self.names.len() <= 1 && words::referred_noun(key).is_none();
        let link = linker.for_key(&self.with_holder(key), shape, self.draft.path, depth);
        self.draft.offered.entry(key.to_owned()).and_modify(|it| it.may_be_id = is_id && link.is_none());
        let rank = match self.draft.repairs.get(key) {
            // What a refusal says of an upload is about its content.
            Some(Repair::Use(_)) if shape.format() == Some("binary") => 1,
            // A server knows its own choices better than its spec does, but a word is never a number.
            Some(Repair::Use(value))
                if !linker.holds_secret(value) && (linker.fits(value, shape) || !shape.allowed_values().is_empty()) =>
            {
                return value.clone();
            }
            Some(Repair::Send(rank)) => *rank,
            Some(repair) => match self.thing_for(repair, key, shape) {
                Some(value) => return value,
                None => 0,
            },
            None => 0,
        };
        let mut hints =
            if has_choice && style != Style::Linked { Vec::new() } else { linker.hints(key, shape, self.draft.path) };
        hints.retain(|hint| !self.taken.contains(hint));
        let mut made_up = self.made_up(key, shape, example);
        // An update proves nothing if it sends the values that the thing was made with.
        let is_flag = shape.json_type() == Some(JsonType::Boolean);
        let is_update = linker.operation().usual_method != "POST";
        if self.draft.varies && depth > 0 && shape.tag().is_none() && (!is_flag || may_be_switched_on(key)) {
            let made_with = linker.made_with(key, self.draft.path).filter(|_| is_update).cloned();
            let before = made_with
                .or_else(|| shape.default_value().map(Expr::of))
                .or(is_flag.then(|| Expr::Literal(false.into())));
            let is_choice = |value: &Expr| has_choice && *value == made_up[0];
            let is_old = |value: &Expr| {
                value.is_repeatable() && before.as_ref().map_or_else(|| is_choice(value), |it| it == value)
            };
            let (old, new): (Vec<_>, Vec<_>) = made_up.iter().cloned().partition(is_old);
            made_up = [new, old].concat();
        }
        let is_demanded =
            self.draft.repairs.contains_key(key) && self.draft.offered.get(key).is_some_and(|offer| !offer.required);
        // A flag that is added with its usual value changes nothing.
        if is_flag && is_demanded && !self.draft.varies && may_be_switched_on(key) {
            let usual = shape.default_value().map_or(Expr::Literal(false.into()), Expr::of);
            made_up.sort_by_key(|value| *value == usual);
        }
        let trusts_hints = style == Style::Linked || is_demanded;
        let position = if trusts_hints { 0 } else { 1 };
        made_up.splice(position..position, hints.iter().cloned());
        let refers = link.is_some() || self.is_reference(key, shape);
        let subject_id = (refers || is_bare_id).then(|| linker.subject_id(shape)).flatten();
        let refers = refers || subject_id.is_some();
        // The pool is large, so it is asked only for what made-up values cannot be, or have failed to be.
        if refers && link.is_none() || rank > 0 {
            let position = if refers { 0 } else { made_up.len().min(1 + hints.len()) };
            let kind = Some(self.kind_of(key)).filter(|it| !it.is_empty()).or_else(|| linker.kind_in_item_path(key));
            let pooled = linker.pooled(key, &kind.unwrap_or_default(), shape, self.draft.path);
            let listed = if rank > 0 { linker.of_namesakes(key, shape) } else { Vec::new() };
            made_up.splice(
                position..position,
                linker.with_address(key, shape, self.draft.path, pooled).into_iter().chain(subject_id),
            );
            made_up.splice(1..1, listed);
        }
        let of_siblings = if self.names.len() == 1 { linker.of_siblings(key, shape) } else { Vec::new() };
        let refers = refers || !of_siblings.is_empty();
        let mut candidates = Vec::<Expr>::new();
        let is_required = self.names.len() == 1 && self.draft.offered.get(key).is_some_and(|offer| offer.required);
        let assigned = is_required.then(|| linker.assigned(key, self.draft.path)).flatten();
        let assigned =
            assigned.or_else(|| (self.names.len() == 1).then(|| linker.said_before(key, self.draft.path))?);
        for candidate in assigned.into_iter().chain(link).chain(of_siblings).chain(made_up) {
            let is_misfit = matches!(candidate, Expr::Link(_)) && !linker.fits(&candidate, shape);
            // A strict server takes a number as an id only in the type that its spec has there.
            let as_text = (depth > 0 && linker.is_number(&candidate) && shape.json_type() == Some(JsonType::String))
                .then(|| Expr::Text(vec![candidate.clone()]));
            for candidate in [candidate].into_iter().chain(as_text) {
                candidates.extend((!candidates.contains(&candidate) && !is_misfit).then_some(candidate));
            }
        }
        if let Some(offer) = self.draft.offered.get_mut(key) {
            (offer.candidates, offer.refers) = (candidates.len() + usize::from(rank == 0), refers);
            offer.is_file = shape.format() == Some("binary");
        }
        let value = candidates.swap_remove(rank.min(candidates.len() - 1));
        self.taken.extend(hints.into_iter().filter(|hint| *hint == value));
        times::spelled(self.draft.times.moved(value), self.draft.time_ending)
    }
}
