//! The kinds of thing that an operation's parameters and fields refer to, going by their names.

use antigen_openapi::{JsonType, Location, Operation, Shape, Spec, parameter_names};

use crate::pool::IDENTIFIERS;
use crate::words::{self, referred_noun};

/// A description names its subject in its first few words.
pub const DESCRIBING_WORDS: usize = 5;

/// What may have to exist before an operation is called.
pub fn wanted_nouns(spec: &Spec, operation: &Operation) -> Vec<String> {
    let mut nouns: Vec<String> =
        parameter_names(&operation.path).flat_map(|name| parameter_nouns(operation, name)).collect();
    let required = operation.parameters.iter().filter(|parameter| parameter.required);
    nouns.extend(required.filter_map(|parameter| referred_noun(&parameter.name)));
    add_referred_nouns(&spec.shape(operation.body.as_ref().and_then(|body| body.schema)), 0, &mut nouns);
    nouns
}

fn add_referred_nouns(shape: &Shape<'_>, depth: usize, nouns: &mut Vec<String>) {
    let shape = if shape.json_type() == Some(JsonType::Array) { shape.items() } else { shape.clone() };
    for key in shape.writable_keys().into_iter().filter(|key| depth == 0 || shape.requires(key)) {
        // Some frameworks name a reference after its thing alone.
        let member = shape.member(key);
        let is_number = [member.json_type(), member.items().json_type()].contains(&Some(JsonType::Integer));
        let is_id = is_number || [member.format(), member.items().format()].contains(&Some("uuid"));
        nouns.extend(referred_noun(key).or((is_id && shape.requires(key)).then(|| words::noun(key))));
        if depth < 2 {
            add_referred_nouns(&shape.member(key), depth + 1, nouns);
        }
    }
}

/// The segment of the path that holds `{name}`.
pub fn position_of(operation: &Operation, name: &str) -> usize {
    words::segments(&operation.path).iter().position(|segment| segment.contains(&format!("{{{name}}}"))).unwrap_or(0)
}

/// What a parameter of the path may name, the likeliest first.
pub fn parameter_nouns(operation: &Operation, name: &str) -> Vec<String> {
    let by_name = referred_noun(name).unwrap_or_else(|| words::noun(name.strip_suffix("name").unwrap_or(name)));
    let by_description = is_username(operation, name).then(|| "user".to_owned());
    let parent = words::outline(&operation.path).into_iter().take(position_of(operation, name));
    let literals = parent.rev().filter(|segment| *segment != "{}").map(words::noun);
    // In `/flows/name/{name}` and `/users/by-email/{email}`, the last literal only says how to look.
    let says_how = |noun: &str| {
        noun.starts_with("by ") || IDENTIFIERS.contains(&noun) && noun != "key" || noun == words::noun(name)
    };
    // In `/chats/shared/{id}`, the last literal only says which of them.
    let by_path = literals.filter(|noun| !says_how(noun)).take(1 + usize::from(is_after_adjective(operation, name)));
    // `{orderItemLinkId}` may name what `/order_items` makes.
    let shortened = by_name.rsplit_once(' ').map(|(start, _)| start.to_owned()).filter(|start| start.contains(' '));
    by_description.into_iter().chain([by_name]).chain(by_path).chain(shortened).filter(|it| !it.is_empty()).collect()
}

/// Whether a parameter stands after a collection and one more word that is no plural.
fn is_after_adjective(operation: &Operation, name: &str) -> bool {
    let is_plural = |segment: &str| words::singular(segment) != segment;
    let outline = words::outline(&operation.path);
    matches!(outline[..position_of(operation, name)], [.., first, last] if is_plural(first) && !is_plural(last) && last != "{}")
}

/// A parameter such as `{assignee}` may be a user's name by its description alone.
pub fn is_username(operation: &Operation, name: &str) -> bool {
    let description = operation.parameter(Location::Path, name).and_then(|parameter| parameter.description.as_deref());
    words::split(description.unwrap_or_default()).iter().take(DESCRIBING_WORDS).any(|word| word == "username")
}
