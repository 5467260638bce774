//! What an operation does to a server's data.

use antigen_openapi::Operation;

use crate::wording;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Adds a thing to a collection.
    Create,
    Login,
    /// Anything else, and so whatever is not known.
    Change,
}

pub(crate) fn is_read_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
}

impl Effect {
    /// By its method and its wording alone, for an operation that no spec describes.
    pub fn is_read(operation: &Operation) -> bool {
        is_read_method(&operation.method) && !wording::says_change(operation)
    }
}
