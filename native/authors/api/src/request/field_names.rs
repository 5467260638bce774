//! What the name of a field says about sending it.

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
