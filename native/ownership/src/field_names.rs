//! What the name of a field says about its value.

use antigen_openapi::words::{self, among, ends_in, mentions};

/// Words for a person or an account that a request may name.
const PARTIES: &str = "user owner author assignee member collaborator customer account recipient sender follower \
    reviewer participant payer payee buyer seller employee manager friend target source parent from to";

/// Whether servers commonly refuse a second thing with the same value under this name.
pub fn is_identity(name: &str) -> bool {
    let identities = "id uuid name username nickname login title email slug code key sku isbn handle reference";
    ends_in(name, identities) && !mentions(name, "country currency language locale postal zip")
}

pub fn is_party(noun: &str) -> bool {
    ends_in(&words::noun(noun), PARTIES) || among(noun, "username login")
}
