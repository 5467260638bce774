//! The fields of a reply that a bug could have left as they are. A test that demanded them would demand the bug.

use std::collections::HashSet;

use serde_json::Value;

use crate::call::{Call, Part};
use crate::explore::Knowledge;
use crate::request::is_identity;
use crate::run::{Exchange, Run};
use crate::value::{Key, last_name, nodes, same};
use crate::words;

const MAX_DEPTH: usize = 4;
/// An action and the state that it leads to begin alike: `cancel`, `CANCELLED`.
const STEM_LENGTH: usize = 4;
/// These should move with every change.
const CHANGE_MARKS: &str = "updated modified changed edited version revision etag";

/// `values` are the replies to `call`, which stands at `position` in each of `runs`.
pub(super) fn doubtful_fields(
    known: &Knowledge,
    runs: &[Run],
    position: usize,
    call: &Call,
    values: &[&Value],
) -> HashSet<String> {
    let (templates, run) = (&known.templates, &runs[0]);
    let listed = templates.listings.get(&call.operation).map(|listing| listing.identity.operation);
    let maker = if templates.creates(call.operation) { Some(call.operation) } else { listed.or(call.target()) };
    let writes = run.exchanges[..=position].iter().filter(|it| !templates.operation_index.only_reads(it.operation));
    let (made, changes): (Vec<_>, Vec<_>) = writes.partition(|it| templates.creates(it.operation));
    let made = made.into_iter().rfind(|it| Some(it.operation) == maker);
    let changes: Vec<_> = changes
        .into_iter()
        .filter(|it| !templates.is_login(it.operation) && !templates.creates(call.operation))
        .collect();

    let (shown, mut doubtful, mut settled) = (nodes(values[0], MAX_DEPTH), HashSet::new(), HashSet::new());
    for write in changes.iter().rev().chain(&made) {
        let sent = nodes(&write.sent, MAX_DEPTH);
        for (keys, value) in sent.iter().filter(|(keys, it)| !it.is_object() && !settled.contains(last_name(keys))) {
            let is_container = |it: &Value| it.as_array().is_some_and(|items| items.iter().any(Value::is_object));
            let mut namesakes = shown
                .iter()
                .filter(|(other, it)| {
                    other.last() == keys.last() && last_name(other) == last_name(keys) && !it.is_object()
                })
                .peekable();
            if !is_container(value) && namesakes.peek().is_some() && !namesakes.any(|(_, it)| same(it, value)) {
                doubtful.insert(last_name(keys).to_owned());
            }
        }
        settled.extend(sent.iter().map(|(keys, _)| last_name(keys).to_owned()));
    }
    if let Some((made, change)) = made.zip(changes.last()) {
        let is_action = change
            .sent
            .as_object()
            .is_none_or(|sent| !sent.keys().any(|name| shown.iter().any(|(keys, _)| last_name(keys) == name)));
        let verb =
            known.templates.operation_index.outline(change.operation).last().map(|segment| words::squash(segment));
        let names = left_unchanged(made, change, &shown, is_action, verb.as_deref().unwrap_or_default());
        doubtful.extend(names.map(str::to_owned));
    }
    doubtful.remove("");
    doubtful
}

/// Nothing says what else an update should change, or what an action should. So only what the test chose, and what
/// names the thing, is known to stay as it was.
fn left_unchanged<'v>(
    made: &'v Exchange,
    change: &'v Exchange,
    shown: &'v [(Vec<Key>, &'v Value)],
    is_action: bool,
    verb: &'v str,
) -> impl Iterator<Item = &'v str> {
    let chosen: HashSet<String> = [&made.sent, &change.sent]
        .into_iter()
        .flat_map(|it| nodes(it, MAX_DEPTH))
        .map(|(keys, _)| last_name(&keys).to_owned())
        .collect();
    let before = nodes(made.part(Part::Reply), MAX_DEPTH);
    let is_as_before = move |keys: &[Key], value: &Value| {
        before.iter().any(|(other, old)| other.ends_with(&keys[keys.len().saturating_sub(1)..]) && *old == value)
    };
    let resembles_verb =
        move |text: &str| verb.len() >= STEM_LENGTH && words::squash(text).contains(&verb[..STEM_LENGTH]);
    let is_doubtful = move |(keys, value): &&(Vec<Key>, &Value)| {
        let name = last_name(keys);
        let is_state = words::mentions(name, "status state stage phase");
        let is_fixed = is_identity(name) && !words::ends_in(name, "slug") || words::mentions(name, "created creation");
        let may_follow = match value {
            Value::Object(_) => false,
            _ if words::mentions(name, CHANGE_MARKS) || is_action && (resembles_verb(name) || is_state) => true,
            _ if is_fixed => false,
            Value::String(_) => !chosen.contains(name) && (is_action || !is_state) && keys.len() == 1,
            Value::Array(items) => is_action && items.is_empty(),
            _ => (is_action || !chosen.contains(name)) && keys.len() <= 2,
        };
        may_follow && is_as_before(keys, value)
    };
    shown.iter().filter(is_doubtful).map(|(keys, _)| last_name(keys))
}
