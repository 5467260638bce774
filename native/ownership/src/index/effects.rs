//! Reads from the spec what each operation does.

use antigen_openapi::{JsonType, Operation, Shape, words};

use super::Index;
use crate::effect::{Effect, is_read_method};
use crate::field_names::{is_identity, is_party};
use crate::wording;

pub(super) fn effect_of(operation: &Operation, index: &Index) -> Effect {
    if is_read_method(&operation.method) {
        return if Effect::is_read(operation) { Effect::Read } else { Effect::Change };
    }
    let spec = &index.spec;
    let sent = spec.shape(operation.body.as_ref().and_then(|body| body.schema));
    let reply = spec.response_shape(operation, operation.success_status());
    let takes_password = !operation.path.contains('{') && takes(&sent, wording::is_password);
    let may_replace_all = sent.json_type() == Some(JsonType::Array) || !wording::is_named_as_adding(operation);
    match operation.usual_method.as_str() {
        _ if operation.method == "PUT" && may_replace_all => Effect::Change,
        "POST" if words::ends_in_parameter(&operation.path) => Effect::Change,
        "POST" if takes_password && wording::is_login(operation) => Effect::Login,
        "POST" if is_search(operation, &reply) => Effect::Read,
        // With no name beside it, the password is the caller's own.
        "POST" if takes_password && !takes(&sent, names_account) => Effect::Change,
        "POST" if wording::denies_adding(operation) => Effect::Change,
        "POST" if adds(operation, &reply, index) || takes_password && is_sign_up(operation) => Effect::Create,
        _ => Effect::Change,
    }
}

/// Whether a body has such a field, at its top or in a wrapper.
fn takes(body: &Shape<'_>, is_such: fn(&str) -> bool) -> bool {
    let has_it = |shape: &Shape<'_>| shape.writable_keys().into_iter().any(is_such);
    has_it(body) || body.writable_keys().iter().any(|key| has_it(&body.member(key)))
}

fn names_account(key: &str) -> bool {
    is_identity(key) || is_party(key) || words::mentions(key, "phone")
}

fn is_sign_up(operation: &Operation) -> bool {
    wording::is_named_as_adding(operation) && !words::mentions(&operation.path, "password")
}

/// A search is sent by POST for the size of its criteria. It answers 200 with a list or a count.
fn is_search(operation: &Operation, reply: &Shape<'_>) -> bool {
    let is_count = matches!(reply.json_type(), Some(JsonType::Integer | JsonType::Number));
    wording::is_named_as_search(operation)
        && !wording::says_change(operation)
        && operation.success_status() == 200
        && (is_count || is_list(reply))
}

fn adds(operation: &Operation, reply: &Shape<'_>, index: &Index) -> bool {
    let outline = words::outline(&operation.path);
    let read = index.find("GET", &outline).map(|it| index.spec.response_shape(it, it.success_status()));
    let is_plural = outline.last().is_some_and(|last| words::singular(last) != *last);
    if index.has_items(&outline) || read.as_ref().is_some_and(|it| is_list(it) && (is_plural || !has_id(it))) {
        return is_plural || index.has_items(&outline) || operation.success_status() == 201;
    }
    // What can be read at the same path, and is no list, is a singleton.
    if read.is_some_and(|it| it.json_type().is_some()) || index.find("DELETE", &outline).is_some() && !is_plural {
        return false;
    }
    // Some frameworks answer every POST with 201, so an action needs more than that.
    let says_created = operation.responses.iter().any(|it| it.status == "201" || it.has_location());
    let is_named = wording::is_named_as_adding(operation) && !wording::path_says_change(&operation.path);
    says_created && is_plural && (is_named || !wording::says_change(operation)) || is_named && has_id(reply)
}

/// A list, or a page that holds one.
pub(crate) fn is_list(shape: &Shape<'_>) -> bool {
    let is_array = |shape: &Shape<'_>| shape.json_type() == Some(JsonType::Array);
    let holds_things = |key: &&str| {
        let member = shape.member(key);
        is_array(&member) && matches!(member.items().json_type(), Some(JsonType::Object) | None)
    };
    is_array(shape) || shape.declared_keys().iter().any(holds_things)
}

fn has_id(shape: &Shape<'_>) -> bool {
    let holds_id = |shape: &Shape<'_>| shape.declared_keys().iter().any(|key| words::ends_in(key, "id uuid pk"));
    holds_id(shape) || holds_id(&shape.member("data"))
}
