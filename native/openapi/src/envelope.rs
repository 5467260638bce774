//! Finds the key under which an API wraps the content of its replies.

use std::collections::{BTreeMap, BTreeSet};

use crate::Spec;

/// Fewer different things than this under one key may be chance.
const MIN_CONTENTS: usize = 4;
/// A larger spec shows its habits in this many operations.
const MAX_OPERATIONS: usize = 300;

/// The key that most replies have, and under which they differ the most.
pub(crate) fn of(spec: &Spec) -> Option<String> {
    let (mut replies, mut by_key) = (0, BTreeMap::<&str, (usize, BTreeSet<Vec<&str>>)>::new());
    for operation in spec.operations.iter().take(MAX_OPERATIONS) {
        let reply = spec.response_shape(operation, operation.success_status());
        let keys = reply.declared_keys();
        replies += usize::from(!keys.is_empty());
        for key in keys {
            let (count, contents) = by_key.entry(key).or_default();
            *count += 1;
            contents.insert(reply.member(key).declared_keys());
        }
    }
    by_key.retain(|_, (count, contents)| *count * 4 > replies * 3 && contents.len() >= MIN_CONTENTS);
    by_key.into_iter().max_by_key(|(_, (_, contents))| contents.len()).map(|(key, _)| key.to_owned())
}
