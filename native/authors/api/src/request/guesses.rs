//! The less likely values for one input, which only the last search tries.

use std::cmp::Reverse;

use antigen_openapi::{JsonType, Shape, is_json};
use antigen_ownership::{Effect, is_identity, is_party};
use serde_json::Value;

use super::identifiers::identifiers;
use super::inputs::{is_holder, is_in_body, name_of, sent_text, shape_at};
use super::{Linker, ValidationError, is_descriptive, scalars};
use crate::call::{Call, Expr, Link, OperationId, Part, Unique};
use crate::pool::{IDENTIFIERS, names_kind};
use crate::request_templates::RequestTemplate;
use crate::run::Exchange;
use crate::value::{Key, last_name, lists_in, value_at};
use crate::words;

const MAX_THINGS: usize = 3;
const MAX_KINDS: usize = 6;
const MAX_ENTRIES: usize = 8;
/// For a number with bounds that the spec does not state, such as a year or a port.
const MAGNITUDES: [i64; 4] = [10, 2020, 100_000, -1];
/// Seconds since 1970, in the future and in the past. They fit a signed number of 32 bits.
const EPOCH_SECONDS: [i64; 2] = [2_100_000_000, 1_700_000_000];

impl Linker<'_> {
    /// For an input that a refusal blames, and that had the value `sent`.
    pub(super) fn guesses_after(&self, refusal: &Exchange, call: &Call, place: &[Key], sent: &Expr) -> Vec<Expr> {
        let (name, (shape, _), error) = (name_of(place), shape_at(self, place), ValidationError::of(refusal));
        let (said, mut guesses) = (error.about(name, sent_text(refusal, place)), Vec::new());
        if !is_holder(sent) {
            guesses.extend(error.demand(name).into_iter().chain(error.quoted_values(name)));
            guesses.extend(self.spoken_of(name, said, &shape, &call.path).into_iter().take(MAX_THINGS));
        }
        guesses.extend(self.with_kind_and_id(sent, &error));
        guesses.extend(self.references(call, place, true));
        let kind = words::referred_noun(name).unwrap_or_else(|| words::noun(name));
        guesses.extend((is_party(&kind) && self.only_adds()).then(|| self.caller(name, &shape)).flatten());
        // A server may want the class of an object named in it, where its spec shows no discriminator.
        let holder = (names_kind(name) && is_in_body(place)).then(|| shape_at(self, &place[..place.len() - 1]).0);
        let class = holder.and_then(|holder| holder.name());
        guesses.extend(class.into_iter().flat_map(|class| spellings(&words::split(class).join(" "))));
        guesses.extend(names_kind(name).then(|| self.kinds_of_things()).into_iter().flatten());
        match sent {
            // "Unknown domain" asks for an address in one that the server knows.
            Expr::Unique(address) if address.suffix.starts_with('@') => {
                let user = Expr::Unique(Unique { suffix: "@".to_owned(), ..address.clone() });
                let domains = self.spoken_of("name", said, &Shape::unknown(), &call.path).into_iter().take(1);
                guesses.extend(domains.map(|domain| Expr::Text(vec![user.clone(), domain])));
            }
            Expr::Unique(_) if shape.format().is_none() => {
                // "The name lacks a namespace" asks for `sales.orders`.
                let holder = self.spoken_of("name", said, &shape, &call.path).into_iter().take(1);
                guesses.extend(holder.map(|holder| Expr::Text(vec![holder, Expr::text("."), sent.clone()])));
                guesses.extend(scalars::name_forms());
            }
            Expr::Literal(Value::String(text)) if !shape.allowed_values().is_empty() => {
                guesses.extend([text.to_uppercase(), text.to_lowercase()].map(|it| Expr::text(&it)));
            }
            Expr::Literal(Value::Number(_)) if is_unbounded(&shape) && words::referred_noun(name).is_none() => {
                guesses.extend(MAGNITUDES.map(|number| Expr::Literal(number.into())));
            }
            _ => {}
        }
        guesses.extend(if is_in_body(place) { self.other_forms(sent) } else { Vec::new() });
        guesses.retain(|value| !self.holds_secret(value));
        guesses
    }

    /// For an input that the spec requires, or that is named as it is, whatever the refusal says.
    pub(super) fn guesses(&self, call: &Call, place: &[Key]) -> Vec<Expr> {
        let (is_required, mut guesses) = (shape_at(self, place).1, Vec::new());
        // To a bulk change, an empty value may mean all things.
        guesses.extend(if is_required && self.only_adds() { self.blanks(place) } else { Vec::new() });
        let is_order =
            self.templates.operation_index.only_reads(self.id) && words::mentions(name_of(place), "sort order");
        guesses.extend(["id", "name"].into_iter().filter(|_| is_required && is_order).map(Expr::text));
        [self.references(call, place, is_required), guesses].concat()
    }

    pub(super) fn only_adds(&self) -> bool {
        self.index.effect(self.id) == Effect::Create || self.templates.operation_index.only_reads(self.id)
    }

    /// The ways to send a required input and say nothing with it.
    fn blanks(&self, place: &[Key]) -> Vec<Expr> {
        let (shape, _) = shape_at(self, place);
        let empty = match shape.json_type() {
            Some(JsonType::Array) => Some(Expr::List(Vec::new())),
            Some(JsonType::String) => (!is_identity(name_of(place))).then(|| Expr::text("")),
            _ => None,
        };
        let is_json = self.operation().body.as_ref().is_some_and(|body| is_json(&body.media_type));
        let null = (shape.is_nullable() && is_json).then_some(Expr::Literal(Value::Null));
        null.into_iter().chain(empty).filter(|_| is_in_body(place)).collect()
    }

    /// What a field such as `objectType` may call the things that a test can make.
    fn kinds_of_things(&self) -> Vec<Expr> {
        self.any_things(&Shape::unknown()).iter().take(MAX_THINGS).flat_map(|id| self.spellings_of_kind(id)).collect()
    }

    fn spellings_of_kind(&self, id: &Expr) -> Vec<Expr> {
        let kinds = id.links().into_iter().map(|link| self.templates.operation_index.subject(link.operation));
        kinds.flat_map(spellings).collect()
    }

    /// An object of an id and one more text may refer to a thing of any kind: `{"class": "Post", "id": 7}`.
    fn with_kind_and_id(&self, sent: &Expr, error: &ValidationError) -> Vec<Expr> {
        let kind = match sent.members() {
            [(id, _), (kind, _)] | [(kind, _), (id, _)] if id == "id" => kind,
            _ => return Vec::new(),
        };
        let mut things = self.any_things(&Shape::unknown());
        let subject = |link: &Link| self.templates.operation_index.subject(link.operation);
        things.sort_by_key(|id| !id.links().into_iter().any(|link| error.speaks_of(subject(link))));
        let references = |id: &Expr| {
            let reference = |spelling| Expr::Object(vec![(kind.clone(), spelling), ("id".to_owned(), id.clone())]);
            self.spellings_of_kind(id).into_iter().map(reference).collect::<Vec<_>>()
        };
        things.iter().take(MAX_THINGS).flat_map(references).collect()
    }

    /// The things that an input may refer to, each in the forms that APIs use for that.
    fn references(&self, call: &Call, place: &[Key], tries_each_kind: bool) -> Vec<Expr> {
        let (name, (shape, _)) = (name_of(place), shape_at(self, place));
        let is_list = shape.json_type() == Some(JsonType::Array);
        let shape = if is_list { shape.items() } else { shape };
        let is_plain = matches!(shape.json_type(), Some(JsonType::Boolean | JsonType::Number))
            || matches!(shape.format(), Some("date" | "date-time" | "binary" | "email" | "password"))
            || !shape.allowed_values().is_empty()
            || is_descriptive(name);
        if name.is_empty() || is_plain {
            return Vec::new();
        } else if shape.json_type() == Some(JsonType::Integer) && words::ends_in(name, "at time date timestamp") {
            let times = EPOCH_SECONDS.into_iter().flat_map(|seconds| [seconds, seconds * 1000]);
            return times.filter(|_| !is_list).map(|time| Expr::Literal(time.into())).collect();
        }
        let is_object = shape.json_type() == Some(JsonType::Object);
        // In a parameter, a number is as good as a text.
        let is_any = is_object || !is_in_body(place) && shape.json_type() == Some(JsonType::String);
        let scalar = if is_any { Shape::unknown() } else { shape };
        let kind = words::referred_noun(name).unwrap_or_else(|| words::noun(name));
        let [mut ids, names] = ["id", "name"].map(|key| self.pooled(key, &kind, &scalar, &call.path));
        let subject = self.templates.operation_index.subject(self.id);
        let choices = [&kind, subject].into_iter().take(1 + usize::from(names_kind(name)));
        let names: Vec<Expr> =
            names.into_iter().take(1).chain(choices.flat_map(|it| self.listed_choices(it))).collect();
        ids.truncate(1);
        if tries_each_kind && (ids.is_empty() || IDENTIFIERS.contains(&name)) {
            // The rules of ownership cannot tell what kind of thing a number names under a key that does not say.
            let others = self.ids_nearby(&scalar).into_iter().chain(self.any_things(&scalar));
            let others = others.filter(|id| call.is_permitted || !self.is_number(id));
            ids.extend(others.take(MAX_KINDS));
        }
        let objects = |key: &str, values: &[Expr]| {
            values.iter().map(|value| Expr::Object(vec![(key.to_owned(), value.clone())])).collect()
        };
        let first = ids.first().into_iter().chain(names.first());
        let entries: Vec<Expr> = first.flat_map(|value| self.of_named_entries(value)).collect();
        // A list may need two different things.
        let pair = ids.first().filter(|_| is_list && !is_object).and_then(with_second);
        let forms = match is_object {
            true => [objects("id", &ids), objects("name", &names), ids, objects("id", &entries)],
            false => [ids.clone(), names, Vec::from_iter(ids.first().and_then(|id| self.address_of(id))), entries],
        };
        forms.concat().into_iter().map(|form| if is_list { Expr::List(vec![form]) } else { form }).chain(pair).collect()
    }

    /// The ids that the calls beside this one answer with: `GET /checkout/start` begins what `/checkout/pay` goes on with.
    fn ids_nearby(&self, shape: &Shape<'_>) -> Vec<Expr> {
        let operation_index = &self.templates.operation_index;
        let least = operation_index.outline(self.id).len().saturating_sub(1).max(1);
        let with_id = |(&operation, template): (&OperationId, &RequestTemplate)| {
            let shared = Some(operation_index.shared(self.id, operation)).filter(|shared| *shared >= least)?;
            let cost = self.cost_of(operation, &[])?;
            let ids = identifiers(self.templates, template, "id", shape).into_iter();
            let (_, link) = ids.filter(|(_, link)| link.keys == [Key::name("id")]).min_by_key(|(rank, _)| *rank)?;
            Some(((Reverse(shared), cost), link))
        };
        let mut ids: Vec<_> = self.templates.reached.iter().filter_map(with_id).collect();
        ids.sort_by_key(|(rank, _)| *rank);
        ids.into_iter().take(2).map(|(_, link)| Expr::Link(link)).collect()
    }

    /// The same field of each entry that came with the server, in the list that a value is from. The first entry may be
    /// of no use, or another one each time.
    pub fn of_named_entries(&self, value: &Expr) -> Vec<Expr> {
        // A test would hold their names, which may be somebody's data.
        let Some(link) = value.links().pop().filter(|link| self.api.disposable && !link.owned) else {
            return Vec::new();
        };
        let Some(at) = link.keys.iter().position(|key| *key == Key::First) else { return Vec::new() };
        let list = value_at(self.templates.reached[&link.operation].sample.part(link.part), &link.keys[..at]);
        let entry = |entry: &Value| {
            if let Some(text) = entry.as_str() {
                return is_lasting(text).then(|| Expr::text(text));
            }
            let is_name = |(key, it): &(&String, &Value)| {
                let is_id = *key == last_name(&link.keys);
                (is_id || words::among(key, "name slug key code value label")) && it.as_str().is_some_and(is_lasting)
            };
            let (key, name) = entry.as_object()?.iter().find(is_name)?;
            let mut keys = link.keys.clone();
            keys[at] = Key::FirstWith(vec![key.clone()], name.as_str()?.to_owned());
            Some(Expr::Link(Link { keys, ..link.clone() }))
        };
        let others = list.and_then(Value::as_array).into_iter().flatten().filter_map(entry);
        others.filter(|it| !self.holds_secret(it)).take(MAX_ENTRIES).collect()
    }

    /// A read such as `/pots/types` may give the choices for `type`: as entries with a `value`, or as the keys of a map.
    fn listed_choices(&self, kind: &str) -> Vec<Expr> {
        let reads = self.reached(self.templates.operation_index.about(&["GET"], kind, self.id));
        let Some(read) = reads.into_iter().find(|read| read.call.links().is_empty()) else { return Vec::new() };
        let (operation, reply) = (read.call.operation, read.sample.part(Part::Reply));
        if let Some(list) = lists_in(reply).first() {
            let keys = Key::name("value").after(&Key::First.after(list));
            let link = Link { operation, part: Part::Reply, keys, owned: false, is_second: false };
            return Vec::from_iter(self.templates.sample_value(&link).map(|_| Expr::Link(link.clone())));
        }
        let keys = reply.as_object().into_iter().flatten().map(|(key, _)| key);
        let choices = keys.filter(|key| self.api.disposable && is_lasting(key));
        choices.take(MAX_ENTRIES).map(|key| Expr::text(key)).collect()
    }

    /// The spec may be wrong about a type, or silent about a length.
    fn other_forms(&self, value: &Expr) -> Vec<Expr> {
        let listed = Expr::List(vec![value.clone()]);
        match value {
            Expr::List(items) => {
                let twice = items.first().filter(|it| !it.is_repeatable()).map(|it| Expr::List(vec![it.clone(); 2]));
                twice.into_iter().chain(items.first().cloned()).collect()
            }
            Expr::Object(_) => value.at(&[Key::name("id")]).cloned().into_iter().chain([listed]).collect(),
            Expr::Link(_) => {
                let as_text = self.is_number(value).then(|| Expr::Text(vec![value.clone()]));
                [listed, Expr::Object(vec![("id".to_owned(), value.clone())])].into_iter().chain(as_text).collect()
            }
            Expr::Literal(number) if number.is_number() => vec![listed, Expr::text(&number.to_string())],
            _ => vec![listed],
        }
    }
}

fn spellings(kind: &str) -> [Expr; 3] {
    [kind.replace(' ', "_"), words::pascal_case(kind), kind.replace(' ', "_").to_uppercase()].map(|it| Expr::text(&it))
}

fn is_unbounded(shape: &Shape<'_>) -> bool {
    let limits = shape.limits();
    shape.allowed_values().is_empty() && limits.minimum.or(limits.above).or(limits.maximum).or(limits.below).is_none()
}

/// A list of this thing and of a second one like it.
fn with_second(id: &Expr) -> Option<Expr> {
    let Expr::Link(link @ Link { owned: true, .. }) = id else { return None };
    Some(Expr::List(vec![id.clone(), link.of_second()]))
}

/// Whether a text is one that came with the server, and not one that this run or the server has drawn.
fn is_lasting(text: &str) -> bool {
    (1..=40).contains(&text.len())
        && text.bytes().filter(u8::is_ascii_digit).count() < 3
        && !words::looks_like_data(text)
}
