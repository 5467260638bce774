//! What one test says about the values of a reply.

use serde_json::Value;

pub use crate::call::Source;
use crate::value::Key;

/// Each begins with the field that it is about.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueCheck {
    Equals(Vec<Key>, Expected),
    EndsWith(Vec<Key>, Expected),
    /// The same thing as at the source: all fields that both have agree, apart from those of these names.
    Matches(Vec<Key>, Source, Vec<String>),
    /// A time close to that of the reply.
    IsRecent(Vec<Key>),
    HasSize(Vec<Key>, usize),
    HasNoDuplicates(Vec<Key>),
    /// A list, and a map of its entries that one of them has filled.
    OneFills(Vec<Key>, Key),
    /// A list, a field in each of its entries, and what is there.
    AllHave(Vec<Key>, Vec<Key>, Expected),
    NoneHas(Vec<Key>, Vec<Key>, Expected),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expected {
    Literal(Value),
    At(Source),
    /// Another field of the same view.
    Beside(Vec<Key>),
}
