//! The rule that a test changes and deletes only what it made itself.

use antigen_openapi::{Operation, Spec};

use crate::call::{Call, Expr};
use crate::recipes::{only_reads, puts_new_item};
use crate::words::{self, mentions};

const DESTRUCTIVE: &str = "delete remove reset clear purge prune flush wipe drop truncate destroy erase empty revoke \
                           shutdown restart reboot reload stop kill terminate restore rollback migrate cleanup";
const CHANGING: &str = "update set change edit modify replace rename save persist enable disable pause resume cancel \
                        rotate lock unlock logout signout settings config configuration";
/// Paths that mean the caller's own account.
const OWN_ACCOUNT: &str = "me user profile account logout signout session password cart";

/// `has_own_account` says that the caller is a user whom the test signed up.
pub fn is_safe(spec: &Spec, call: &Call, has_own_account: bool) -> bool {
    let operation = &spec.operations[call.operation];
    let is_own = |value: &Expr| value.is_fresh() || matches!(value, Expr::Link(link) if link.owned);
    let verb = operation.summary.as_deref().and_then(|summary| words::split(summary).into_iter().next());
    let name =
        format!("{} {} {}", operation.path, operation.id.as_deref().unwrap_or_default(), verb.unwrap_or_default());
    let destroys = operation.method == "DELETE" || operation.method != "GET" && mentions(&name, DESTRUCTIVE);
    if only_reads(operation) && !destroys || call.path.iter().any(|(_, value)| is_own(value)) {
        return true;
    }
    if !call.path.is_empty() {
        return false;
    }
    let body = if let Some(Expr::Object(members)) = &call.body { &members[..] } else { &[] };
    let names_own = |(key, value): &(String, Expr)| {
        words::ends_in(key, "id ids") && !value.links().is_empty() && value.links().iter().all(|link| link.owned)
    };
    // An optional filter does not count: a server that ignores it would delete everything.
    let is_required =
        |key: &str| operation.parameters.iter().any(|parameter| parameter.required && parameter.name == key);
    let aims_at_own = call.query.iter().any(|member| is_required(&member.0) && names_own(member))
        || body.iter().any(|member| names_own(member) && (!destroys || member.0 == "id"));
    let is_post = operation.method == "POST" && !sets_singleton(spec, operation);
    let only_adds = (is_post || puts_new_item(spec, call)) && !destroys && !mentions(&name, CHANGING);
    only_adds || aims_at_own || has_own_account && mentions(&operation.path, OWN_ACCOUNT)
}

/// A path with a singular name that can also be deleted, such as `/user/avatar`, holds one thing, which a POST replaces.
fn sets_singleton(spec: &Spec, operation: &Operation) -> bool {
    let last = words::segments(&operation.path).last().copied().unwrap_or_default();
    words::singular(last) == last
        && spec.operations.iter().any(|other| other.method == "DELETE" && other.path == operation.path)
}
