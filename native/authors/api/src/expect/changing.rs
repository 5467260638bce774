//! Tells the replies that show other records in each run, as those of a log do. The next may lack what these had.

use serde_json::Value;

use crate::call::{Call, Part};
use crate::run::Exchange;
use crate::value::{lists_in, value_at};

/// `exchanges` are those of `call`, one for each run of its test.
pub fn shows_changing_records(call: &Call, exchanges: &[&Exchange]) -> bool {
    let [first, others @ ..] = exchanges else { return false };
    let is_listed = call.path.iter().any(|(_, value)| !value.links().is_empty());
    let reply = first.part(Part::Reply);
    let ids = |reply: &Value, list| -> Option<Vec<Value>> {
        Some(value_at(reply, list)?.as_array()?.iter().map(|entry| entry["id"].clone()).collect())
    };
    let lists = lists_in(reply);
    let differs = |other: &&Exchange| match is_listed {
        true => other.address != first.address,
        false => lists.iter().any(|list| ids(reply, list) != ids(other.part(Part::Reply), list)),
    };
    call.links().iter().all(|link| !link.owned) && others.iter().any(differs)
}
