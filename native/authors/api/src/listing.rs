//! Where a list shows the thing that a test made.

use serde_json::Value;

use crate::call::{Link, OperationId, Part};
use crate::run::{Exchange, Run};
use crate::value::{Key, last_name, leaves, lists_in, value_at};
use crate::words;

/// A value that is deeper in an entry than this belongs to something else.
const MAX_DEPTH: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Listing {
    pub list: Vec<Key>,
    /// The field in an entry that tells it from the others.
    pub keys: Vec<Key>,
    /// What the test's own entry has there.
    pub identity: Link,
    /// Whether other people's entries keep it off the first page.
    pub is_on_later_page: bool,
}

impl Listing {
    /// An id that is a small number counts only with `trusts_ids`: in a list of other things it may be met by chance.
    pub fn detect(read: &Exchange, maker: OperationId, run: &Run, trusts_ids: bool) -> Option<Self> {
        let (made, reply) = (run.success(maker)?, read.part(Part::Reply));
        let mut sources = Vec::new();
        for part in [Part::Reply, Part::Sent, Part::Path] {
            sources.extend(leaves(made.part(part), MAX_DEPTH + 1).into_iter().map(|(keys, value)| (part, keys, value)));
        }
        // What the maker was given by an earlier call is that call's mark, and is on its other things too.
        let earlier = run.exchanges.iter().take_while(|exchange| exchange.operation != maker);
        let inherited: Vec<&Value> = earlier.flat_map(|it| leaves(it.part(Part::Reply), 2)).map(|(_, it)| it).collect();
        let is_mark = |value: &Value| run.is_distinctive(value) || value.as_str().is_some_and(words::is_hash);
        sources.retain(|(_, keys, value)| {
            is_mark(value) || trusts_ids && keys.len() == 1 && words::among(last_name(keys), "id pk")
        });
        sources.sort_by_key(|(_, keys, value)| {
            (
                inherited.contains(value) && is_mark(value),
                !is_mark(value),
                keys.len(),
                !words::among(last_name(keys), "id pk uuid name"),
                !antigen_ownership::is_identity(last_name(keys)),
            )
        });
        sources.into_iter().find_map(|(part, source, own)| {
            lists_in(reply).into_iter().find_map(|list| {
                let holds = |(keys, value): &(Vec<Key>, &Value)| *value == own && (own.is_string() || *keys == source);
                let mut entries = value_at(reply, &list)?.as_array()?.iter();
                let (keys, _) = entries.find_map(|entry| leaves(entry, MAX_DEPTH).into_iter().find(holds))?;
                let is_nameable =
                    list.iter().chain(&keys).filter_map(Key::as_name).all(|key| !words::looks_like_data(key));
                let identity = Link { operation: maker, part, keys: source.clone(), owned: true, is_second: false };
                is_nameable.then_some(Self { list, keys, identity, is_on_later_page: false })
            })
        })
    }

    pub fn entries<'a>(&self, read: &'a Exchange) -> Option<&'a [Value]> {
        value_at(read.part(Part::Reply), &self.list)?.as_array().map(Vec::as_slice)
    }

    /// The test's own entry, and its field.
    pub fn own_entry<'a>(&self, read: &'a Exchange, run: &Run) -> Option<(usize, &'a Value)> {
        let own = run.resolve(&self.identity)?;
        self.entries(read)?.iter().enumerate().find(|(_, entry)| value_at(entry, &self.keys) == Some(own))
    }
}
