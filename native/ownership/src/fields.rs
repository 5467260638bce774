//! What a field of a request or a reply stands for, going by its name and its schema.

use antigen_openapi::words::{self, among, ends_in, mentions};
use antigen_openapi::{Shape, parameter_names};
use serde_json::Value;

use crate::field_names::{is_identity, is_party};
use crate::{Effect, Index};

const WRAPPERS: &str = "data result item attributes value content payload";
/// Numbers that are part of an address or a card, and name no record.
const PLAIN_NUMBERS: &str = "phone telephone mobile fax card house street building page line version";
const MAX_DEPTH: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    /// The id that the client chooses for the thing that it creates.
    Key,
    /// Names another thing, of this kind.
    Reference(String),
    /// A name such as `owner`, which holds another thing's id in some APIs and plain text in others.
    PossibleReference(String),
    Plain,
}

/// A string or a number of a JSON value, with the names of the members that lead to it.
pub(crate) struct Field<'a> {
    pub names: Vec<&'a str>,
    pub value: &'a Value,
    pub is_in_list: bool,
}

impl Index {
    /// `names` lead to the field from the top of the request's body.
    pub fn role(&self, operation: usize, names: &[&str], shape: &Shape<'_>) -> Role {
        let (named, Some((name, holders))) = (self.operation(operation), names.split_last()) else {
            return Role::Plain;
        };
        let subject = words::subject(named);
        let holders: Vec<&str> = holders.iter().copied().filter(|it| !is_wrapper(it, &subject)).collect();
        let (mut stem, outline) = (words::split(name), words::outline(&named.path));
        let ending = stem.pop().map(|word| words::singular(&word)).unwrap_or_default();
        let stem = words::noun(&stem.join(" "));
        // `POST /projects/{id}/teams` adds a team that was made at `/teams`.
        let adds_existing = stem == subject && outline.contains(&"{}") && self.is_top_kind(&subject);
        if self.effect(operation) == Effect::Create && holders.is_empty() && !(adds_existing && ending == "id") {
            let mut parameters = self.on_items(&outline).filter_map(|it| parameter_names(&it.path).last());
            let is_own_id = among(&ending, "id uuid") && (stem.is_empty() || stem == subject);
            if is_own_id
                || parameters.any(|it| {
                    [words::squash(name), words::squash(&format!("{subject}{name}"))].contains(&words::squash(it))
                })
            {
                return Role::Key;
            }
        }
        let owner = if stem.is_empty() { holders.last().map_or(subject.clone(), |it| words::noun(it)) } else { stem };
        let is_about_another = owner != subject || self.effect(operation) != Effect::Create;
        let is_known = |noun: &str| self.kind_in(noun).is_some() || is_party(noun);
        let says_id = shape
            .description()
            .is_some_and(|it| words::split(it).iter().take(4).any(|it| among(it, "id ids identifier")));
        match ending.as_str() {
            "id" | "uuid" | "guid" | "pk" => Role::Reference(owner),
            "number" | "no" | "nr" if is_about_another && !ends_in(&owner, PLAIN_NUMBERS) => Role::Reference(owner),
            _ if says_id || shape.format() == Some("uuid") => Role::Reference(words::noun(name)),
            "name" | "slug" | "code" | "key" | "sku" | "ref" | "reference" | "email"
                if owner != subject && is_known(&owner) =>
            {
                Role::PossibleReference(owner)
            }
            _ if is_known(name) => Role::PossibleReference(words::noun(name)),
            _ => Role::Plain,
        }
    }
}

/// Whether a whole number under this name is an amount, whatever things have it as their id.
pub(crate) fn is_measure(name: &str, shape: &Shape<'_>) -> bool {
    const MEASURES: &str = "quantity qty count amount price cost total cents size length width height weight age year \
        month day days hours minutes seconds duration timeout limit max min rating score stars priority level rank \
        position index percent percentage version stock capacity pages points value balance budget retries port";
    let limits = shape.limits();
    mentions(name, MEASURES)
        || limits.maximum.or(limits.below).is_some_and(|bound| bound < f64::from(i32::MAX))
        || shape.default_value().is_some()
}

fn is_wrapper(name: &str, subject: &str) -> bool {
    among(name, WRAPPERS) || words::noun(name) == subject
}

impl Field<'_> {
    pub fn name(&self) -> &str {
        self.names.last().copied().unwrap_or_default()
    }

    /// As it stands in a URL.
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }

    /// Whether it belongs to the thing itself, and not to another that is shown within it.
    pub fn is_own(&self, subject: &str) -> bool {
        self.names.iter().rev().skip(1).all(|holder| is_wrapper(holder, subject))
    }
}

pub(crate) fn fields(value: &Value) -> Vec<Field<'_>> {
    let (mut found, mut waiting) = (Vec::new(), vec![Field { names: Vec::new(), value, is_in_list: false }]);
    while let Some(Field { names, value, is_in_list }) = waiting.pop() {
        match value {
            Value::String(_) | Value::Number(_) => found.push(Field { names, value, is_in_list }),
            _ if names.len() >= MAX_DEPTH => {}
            Value::Object(members) => waiting.extend(members.iter().rev().map(|(name, value)| Field {
                names: [&names[..], &[name.as_str()]].concat(),
                value,
                is_in_list,
            })),
            Value::Array(items) => {
                waiting.extend(items.iter().rev().map(|value| Field { names: names.clone(), value, is_in_list: true }))
            }
            _ => {}
        }
    }
    found
}

/// The schema of the field that `names` lead to, through any lists on the way.
pub(crate) fn shape_at<'a>(root: &Shape<'a>, names: &[&str]) -> Shape<'a> {
    let element = |shape: Shape<'a>| match shape.json_type() {
        Some(antigen_openapi::JsonType::Array) => shape.items(),
        _ => shape,
    };
    names.iter().fold(element(root.clone()), |holder, name| element(holder.member(name)))
}

/// The things of a list or of a page. `None` for any other reply.
pub(crate) fn entries(body: &Value) -> Option<&Vec<Value>> {
    let is_of_things = |list: &&Vec<Value>| list.iter().all(Value::is_object);
    let members = || body.as_object().filter(|it| !it.contains_key("id")).into_iter().flat_map(|it| it.values());
    let inner = members().filter_map(Value::as_object).flat_map(|it| it.values());
    body.as_array()
        .or_else(|| members().chain(inner).filter_map(Value::as_array).filter(is_of_things).max_by_key(|it| it.len()))
}

/// What tells an entry of a list from the others.
pub(crate) fn id_of(entry: &Value) -> Option<String> {
    let all = fields(entry);
    let own = || all.iter().filter(|field| field.names.len() <= 1 && !field.is_in_list);
    let named = |names: &str| own().find(|field| among(&field.name().to_lowercase(), names));
    let likeliest = named("id _id pk uuid").or_else(|| named("slug key code number username name"));
    likeliest.or_else(|| own().find(|field| is_identity(field.name()))).or_else(|| own().next()).map(Field::text)
}
