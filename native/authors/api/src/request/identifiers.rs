//! The values of one exchange that could fill a parameter or a field of a later call.

use antigen_base::Secrets;
use antigen_openapi::{JsonType, Shape};
use serde_json::Value;

use super::field_names::is_descriptive;
use crate::call::{Expr, Link, Part};
use crate::pool::IDENTIFIERS;
use crate::request_templates::{RequestTemplate, RequestTemplates};
use crate::value::{Key, last_name, leaves, lists_in, value_at};
use crate::words::{self, among, squash};

/// Behind a key of the very name, or `id`.
const LOCATION_RANK: usize = 5;
/// An id that the caller has chosen, under a name of its own. It comes before the thing's name.
const CHOSEN_RANK: usize = 8;
const LINK_HOLDERS: &str = "links self";
/// A token under a key of no known name.
const UNNAMED_RANK: usize = 24;
/// The last words of the keys whose values do not name the thing that has them.
const OF_OTHERS: &str = "id ids by owner user author parent version";

/// Each with a rank. Lower is likelier.
pub fn identifiers(
    templates: &RequestTemplates,
    source: &RequestTemplate,
    name: &str,
    shape: &Shape<'_>,
) -> Vec<(usize, Link)> {
    // `{id1}` and `{id2}` are two ids.
    let name =
        name.strip_suffix(['1', '2']).filter(|it| it.ends_with(char::is_alphabetic) && *it != "sha").unwrap_or(name);
    let operation = source.call.operation;
    let subject = templates.operation_index.subject(operation);
    let (kind, wanted, is_maker) = (squash(subject), squash(name), templates.is_maker(operation));
    let ending = words::split(name).pop().map(|word| words::singular(&word)).unwrap_or_default();
    let page = only_list(source.sample.part(Part::Reply)).filter(|_| templates.operation_index.only_reads(operation));
    let new_id = source.sample.place_of_new_id();
    let address_at = |keys: &[Key]| {
        words::id_in_address(last_name(keys), value_at(source.sample.part(Part::Reply), keys)?.as_str()?)
    };
    let rank = |part: Part, keys: &[Key], value: &Value| {
        let in_entry = page.as_ref().and_then(|list| keys.strip_prefix(&list[..])).unwrap_or(keys);
        let (key, foreign) = (squash(last_name(keys)), foreign_holders(templates, in_entry, subject));
        let bare = key.strip_prefix(&kind).filter(|rest| !rest.is_empty()).unwrap_or(&key);
        let usual = IDENTIFIERS.iter().position(|identifier| *identifier == bare);
        let is_token = || part == Part::Reply && is_maker && is_new_token(source, keys, value);
        let is_second_id = || ending == "id" && is_token() && is_id_of_no_other_kind(templates, last_name(keys));
        let is_new_id = new_id.as_ref().is_some_and(|it| it.0 == part && it.1 == keys);
        let foreign = if is_new_id { Vec::new() } else { foreign };
        let by_key = match &foreign[..] {
            _ if is_new_id && key != wanted => Some(if ending == "id" { 1 } else { 4 }),
            _ if part == Part::Sent && matches!(source.call.body, Some(Expr::File(_))) => None,
            _ if part == Part::Location => Some(LOCATION_RANK),
            _ if part == Part::Address => {
                let (noun, _) = address_at(keys)?;
                let is_wanted = squash(&noun) == kind || wanted.starts_with(&squash(&noun));
                (is_wanted && foreign.iter().all(|it| among(it, LINK_HOLDERS) || *it == squash(&noun)))
                    .then_some(LOCATION_RANK + 1)
            }
            [] if part == Part::Path => {
                source.call.path.last().filter(|(last, id)| id.is_fresh() && squash(last) == key).map(|_| 0)
            }
            [] if key == wanted => Some(0),
            [] if bare == ending || key.is_empty() || key == format!("{wanted}name") => Some(1),
            // The id of a key may be its `accessKeyId`.
            [] if ending == "id" && key.ends_with(&format!("{kind}id")) && !kind.is_empty() => Some(5),
            [] if ending == "name" && is_qualified_name(source, keys, value) => Some(2),
            [] if ending == "name" && (key.ends_with("name") || key == "title") && !key.starts_with("full") => Some(3),
            [] if ending == "id" && format!("{key}id") == wanted && kind == key => Some(2),
            [] if wanted == "index" && bare == "number" => Some(2),
            // A member is known by the id of the user who was added.
            [] if part == Part::Sent && ending == "id" && is_added_thing(templates, source, keys) => Some(CHOSEN_RANK),
            [] if usual.is_none() && is_maker && is_chosen_id(source, keys, value) => Some(CHOSEN_RANK),
            [] if part == Part::Reply && is_maker && is_only_name(source, keys, value) => Some(UNNAMED_RANK),
            [] if usual.is_none() && is_second_id() => Some(UNNAMED_RANK),
            [] => usual
                .map(|rank| rank + 4)
                .or_else(|| (is_token() && !words::ends_in(last_name(keys), OF_OTHERS)).then_some(UNNAMED_RANK)),
            // `{owner}` is the name of the reply's `owner`.
            [holder] if *holder == wanted => usual.map(|rank| rank / 4),
            _ => None,
        }?;
        // A reply may have as text what a path calls a number.
        let is_digits = (matches!(part, Part::Location | Part::Address) || words::ends_in(last_name(keys), "id pk"))
            && value.as_str().is_some_and(|text| text.parse::<u64>().is_ok());
        let is_misfit = match shape.json_type() {
            Some(JsonType::Integer | JsonType::Number) if is_second_id() => true,
            Some(JsonType::Integer | JsonType::Number) if !value.is_number() && !is_digits => return None,
            Some(JsonType::Boolean) => return None,
            _ if shape.format() == Some("uuid") && !value.as_str().is_some_and(words::is_uuid) => return None,
            _ if part == Part::Reply && address_at(keys).is_some() => true,
            Some(JsonType::String) => value.is_number() && ending != "id",
            _ => false,
        };
        let is_own = match (part == Part::Address).then(|| address_at(keys)).flatten() {
            Some((noun, _)) => squash(&noun) == kind,
            None => foreign.is_empty(),
        };
        let link = Link {
            operation,
            part,
            keys: keys.to_vec(),
            owned: templates.makes_own(operation) && is_own,
            is_second: false,
        };
        Some((by_key + usize::from(is_misfit) * 20 + usize::from(part == Part::Sent) * 15, link))
    };
    let (mut found, parts) = (Vec::new(), [Part::Reply, Part::Address, Part::Location, Part::Sent, Part::Path]);
    for part in parts.into_iter().take(if is_maker { parts.len() } else { 2 }) {
        let depth = page.as_ref().map_or(0, |list| list.len() + 2).max(3) + usize::from(part == Part::Address) * 2;
        found
            .extend(leaves(source.sample.part(part), depth).iter().filter_map(|(keys, value)| rank(part, keys, value)));
    }
    // It may lie deeper than the others, or be all that there is.
    let ranked = new_id.as_ref().and_then(|(part, keys, value)| rank(*part, keys, value));
    found.extend(ranked.filter(|it| !found.contains(it)));
    found
}

/// What an expression of the spec's `links` reads, if the source's exchange has it.
pub fn stated(templates: &RequestTemplates, source: &RequestTemplate, expression: &str) -> Option<Link> {
    let operation = source.call.operation;
    let key = |name: &str| if name == "0" { Key::First } else { Key::Name(name.replace("~1", "/").replace("~0", "~")) };
    let (part, keys): (Part, Vec<Key>) = match expression.split_once('#') {
        Some(("$response.body", pointer)) => (Part::Reply, pointer.split('/').skip(1).map(key).collect()),
        Some(("$request.body", pointer)) => (Part::Sent, pointer.split('/').skip(1).map(key).collect()),
        _ => match expression.strip_prefix("$response.header.") {
            Some(name) if name.eq_ignore_ascii_case("location") => (Part::Location, Vec::new()),
            Some(name) => (Part::Header, vec![Key::Name(name.to_lowercase())]),
            None => (Part::Path, vec![Key::name(expression.strip_prefix("$request.path.")?)]),
        },
    };
    if let Some((_, value)) = source.call.path.iter().find(|(name, _)| part == Part::Path && name == last_name(&keys))
        && !value.is_fresh()
    {
        return value.links().pop().cloned();
    }
    value_at(source.sample.part(part), &keys).filter(|value| !value.is_null())?;
    // A link from a new order may as well lead to its customer, who is not the test's to change.
    let subject = templates.operation_index.subject(operation);
    let is_own_field = foreign_holders(templates, &keys, subject).is_empty()
        && (part == Part::Header || words::referred_noun(last_name(&keys)).is_none_or(|noun| subject.ends_with(&noun)));
    Some(Link { operation, part, keys, owned: templates.makes_own(operation) && is_own_field, is_second: false })
}

/// Where a reply that is no thing itself has its one list of things, whatever it calls that.
fn only_list(reply: &Value) -> Option<Vec<Key>> {
    let is_of_things = |keys: &Vec<Key>| value_at(reply, keys).is_some_and(|list| list[0].is_object());
    let mut lists = lists_in(reply).into_iter().filter(is_of_things);
    let is_thing = IDENTIFIERS.iter().any(|key| *key != "code" && *key != "number" && reply.get(key).is_some());
    lists.next().filter(|_| lists.next().is_none() && !is_thing)
}

/// The keys on the way to a value that make it some other thing's.
fn foreign_holders(templates: &RequestTemplates, keys: &[Key], subject: &str) -> Vec<String> {
    let holders = keys[..keys.len().saturating_sub(1)].iter().filter_map(Key::as_name);
    holders.filter(|key| !templates.operation_index.is_part_of(key, subject)).map(squash).collect()
}

/// Whether a field has the thing's name after those of its parents, as in `sales.orders`.
fn is_qualified_name(source: &RequestTemplate, keys: &[Key], value: &Value) -> bool {
    let beside = Key::name("name").after(&keys[..keys.len().saturating_sub(1)]);
    let name = value_at(source.sample.part(Part::Reply), &beside).and_then(Value::as_str).filter(|it| !it.is_empty());
    name.zip(value.as_str()).and_then(|(name, text)| text.strip_suffix(name)).is_some_and(|it| it.ends_with(['.', ':']))
}

/// Whether a call below an own thing was sent another own thing there.
fn is_added_thing(templates: &RequestTemplates, source: &RequestTemplate, keys: &[Key]) -> bool {
    let is_own =
        |link: &Link| link.owned && templates.creates(link.operation) && Some(link.operation) != source.call.target();
    let sent = source.call.body.as_ref().and_then(|body| body.at(keys));
    source.call.target().is_some() && matches!(sent, Some(Expr::Link(link)) if is_own(link))
}

/// Whether a field such as `serialId` gives back a random value that the create was sent.
fn is_chosen_id(source: &RequestTemplate, keys: &[Key], value: &Value) -> bool {
    words::ends_in(last_name(keys), "id") && is_chosen(source, keys, value)
}

/// A thing that has no id of a usual name is known by some value that it was made with.
fn is_only_name(source: &RequestTemplate, keys: &[Key], value: &Value) -> bool {
    let is_id = |key: &str| IDENTIFIERS.contains(&key) || words::ends_in(key, "id");
    is_chosen(source, keys, value)
        && !is_descriptive(last_name(keys))
        && !Secrets::is_sensitive_name(last_name(keys))
        && !leaves(source.sample.part(Part::Reply), 2).iter().any(|(other, _)| is_id(last_name(other)))
}

fn is_chosen(source: &RequestTemplate, keys: &[Key], value: &Value) -> bool {
    let sent = source.call.body.as_ref().and_then(|body| body.at(keys));
    sent.is_some_and(|it| matches!(it, Expr::Unique(_))) && value_at(&source.sample.sent, keys) == Some(value)
}

/// Whether the server made a value up for the new thing, going by its look.
fn is_new_token(source: &RequestTemplate, keys: &[Key], value: &Value) -> bool {
    let is_token = |text: &str| {
        text.contains(|letter: char| letter.is_ascii_digit())
            && !words::is_time(text)
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
    };
    value.as_str().is_some_and(|text| is_token(text) && !source.sample.curl.contains(text))
        && !Secrets::is_sensitive_name(last_name(keys))
}

/// A thing may have a public id, such as `externalId`, beside the number of its row.
fn is_id_of_no_other_kind(templates: &RequestTemplates, key: &str) -> bool {
    let is_other_kind = |noun: &str| words::ends_in(noun, OF_OTHERS) || templates.operation_index.has_kind(noun);
    words::ends_in(key, "id") && words::referred_noun(key).is_some_and(|noun| !is_other_kind(&noun))
}
