//! What the name of a field says about sending it.

use crate::pool::IDENTIFIERS;
use crate::words;

/// Keys that hold free text, and so can be sent without changing what a request means.
const DESCRIPTIVE: &str = "name title description summary note notes comment body content message text tags email";

/// Whether a field holds free text, such as a title or a note.
pub fn is_descriptive(key: &str) -> bool {
    words::among(&words::squash(key), DESCRIPTIVE)
}

/// Whether a flag only describes the thing. Another sends a message, grants a right, or is taken from another thing.
pub fn may_be_switched_on(key: &str) -> bool {
    !words::mentions(key, "send notify notification email admin superuser staff force run default primary main current")
}

/// `ids`, `keys` or `names`: which things a call on a whole collection is about.
pub fn is_list_of_ids(key: &str) -> bool {
    words::squash(key).strip_suffix('s').is_some_and(|one| IDENTIFIERS.contains(&one))
}
