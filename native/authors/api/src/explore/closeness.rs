//! Tells which of two refused calls is nearer to success, and so says better what is wrong.

use super::CallResult;
use crate::call::{Call, Expr, Link, Members};
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves, nodes, value_at};

const MAX_BLAMED_DEPTH: usize = 3;

/// How near a status is to success. A conflict says that the request itself was understood.
pub(super) fn closeness(call_result: &CallResult) -> u8 {
    let exchange = &call_result.exchange;
    match exchange.meaning() {
        _ if !call_result.was_sent || exchange.lacking.is_some() => 0,
        200..300 => 4,
        409 | 412 | 423 => 3,
        400 | 422 => 2,
        // With no id in the path, it is about a thing that the body names.
        404 if exchange.sent.is_object() && exchange.path.as_object().is_some_and(|it| it.is_empty()) => 2,
        404 if !exchange.sent.is_null() && quotes_body(exchange) => 2,
        401 => 0,
        _ => 1,
    }
}

fn quotes_body(refusal: &Exchange) -> bool {
    let (validation_error, in_path) = (ValidationError::of(refusal), leaves(&refusal.path, 1));
    let own = leaves(&refusal.sent, MAX_BLAMED_DEPTH).into_iter().map(|(_, value)| value);
    own.filter(|value| in_path.iter().all(|(_, other)| other != value))
        .any(|value| value.as_str().is_some_and(|text| validation_error.quotes(text)))
}

/// A refusal of an input that was added or changed on a guess hides why the request fails without that.
pub(super) fn blames_guess(
    call: &Call,
    call_result: &CallResult,
    (earlier_call, earlier): &(Call, CallResult),
) -> bool {
    let (refusal, before) = (&call_result.exchange, &earlier.exchange);
    if !call_result.was_sent || !earlier.was_sent {
        return false;
    } else if !matches!(refusal.meaning(), 400 | 422) {
        // The server had found the test's own thing, and now misses what was sent in its place.
        let is_dropped = |link: &&Link| link.owned && call.links().iter().all(|it| it.operation != link.operation);
        return refusal.status == 404 && before.status != 404 && earlier_call.links().iter().any(is_dropped);
    }
    let (validation_error, earlier_error) = (ValidationError::of(refusal), ValidationError::of(before));
    let is_newly_blamed = |name: &str| validation_error.names(name) && !earlier_error.names(name);
    // A real thing in the place of an unknown one may well bring the next objection.
    let was_not_found = !matches!(before.meaning(), 400 | 422);
    let is_guess = |new: &Expr| new.members().is_empty() && (new.links().is_empty() || !was_not_found);
    let blames_one_of = |new: &Members, old: &Members| {
        new.iter().any(|member| !old.contains(member) && is_guess(&member.1) && is_newly_blamed(&member.0))
    };
    if call.path != earlier_call.path {
        let mut changed = call.path.iter().filter(|it| !earlier_call.path.contains(it));
        // A wrong id may crash a server, but does not make it say that it is unavailable.
        return before.status > 500 && earlier_call.target().is_some()
            || blames_one_of(&call.path, &earlier_call.path)
            || !was_not_found && changed.any(|(name, _)| validation_error.names(name));
    }
    let is_guessed_field = |keys: &[Key]| {
        let [new, old] = [call, earlier_call].map(|call| call.body.as_ref().and_then(|body| body.at(keys)));
        new != old && new.is_some_and(is_guess) || value_at(&before.sent, keys).is_none()
    };
    let mut fields = nodes(&refusal.sent, MAX_BLAMED_DEPTH).into_iter().map(|(keys, _)| keys);
    let is_added = |(name, _): &&(String, Expr)| earlier_call.query.iter().all(|(other, _)| other != name);
    fields.any(|keys| is_guessed_field(&keys) && is_newly_blamed(last_name(&keys)))
        || call.query.iter().filter(is_added).any(|(name, _)| is_newly_blamed(name))
        || blames_one_of(&call.query, &earlier_call.query)
}
