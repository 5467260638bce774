//! The rule that a test changes and deletes only what it made itself.

use antigen_openapi::{Operation, Spec};

use crate::call::{Call, Expr};
use crate::recipes::Recipes;
use crate::words::{self, mentions};

const DESTRUCTIVE: &str =
    "delete remove reset clear purge prune flush wipe drop truncate destroy erase empty revoke cleanup";
/// These act on the whole service, whatever collection their path is under.
const DISRUPTIVE: &str = "shutdown restart reboot reload stop kill terminate restore rollback migrate";
const CHANGING: &str = "update set change edit modify replace rename save persist enable disable pause resume cancel \
                        rotate lock unlock logout signout settings config configuration";
/// Paths that mean the caller's own account.
const OWN_ACCOUNT: &str = "me user profile account logout signout session password cart";

/// `has_own_account` says that the caller is a user whom the test signed up.
pub fn is_safe(spec: &Spec, recipes: &Recipes, call: &Call, has_own_account: bool) -> bool {
    let (operation, destroys) = (&spec.operations[call.operation], destroys(&spec.operations[call.operation]));
    let is_own = |value: &Expr| value.is_fresh() || matches!(value, Expr::Link(link) if link.owned);
    let is_harmless = recipes.atlas.only_reads(call.operation) && !destroys;
    if is_harmless || call.guard.is_some() || call.path.iter().any(|(_, value)| is_own(value)) {
        return true;
    }
    let is_post = operation.method == "POST" && !sets_singleton(spec, recipes, call);
    let only_adds =
        (is_post || recipes.puts_new_item(spec, call)) && !destroys && !mentions(&name(operation), CHANGING);
    if !call.path.is_empty() {
        // A collection below something that the user named may be added to.
        let last = words::segments(&operation.path).last().copied().unwrap_or_default();
        return only_adds
            && words::singular(last) != last
            && call.path.iter().all(|(_, it)| matches!(it, Expr::Given(..)));
    }
    let names_own = |(key, value): &(String, Expr)| {
        words::ends_in(key, "id ids") && !value.links().is_empty() && value.links().iter().all(|link| link.owned)
    };
    // An optional filter does not count: a server that ignores it would delete everything.
    let is_required =
        |key: &str| operation.parameters.iter().any(|parameter| parameter.required && parameter.name == key);
    let aims_at_own = call.query.iter().any(|member| is_required(&member.0) && names_own(member))
        || call.body.iter().flat_map(Expr::members).any(|member| names_own(member) && (!destroys || member.0 == "id"));
    only_adds || aims_at_own || has_own_account && mentions(&operation.path, OWN_ACCOUNT)
}

pub fn destroys(operation: &Operation) -> bool {
    let says = |list| mentions(&name(operation), list);
    operation.method == "DELETE" || operation.method != "GET" && (says(DESTRUCTIVE) || says(DISRUPTIVE))
}

/// Whether it may be taken to act on one collection alone.
pub fn may_sweep(operation: &Operation) -> bool {
    !operation.path.contains('{') && !mentions(&name(operation), DISRUPTIVE) && !mentions(&operation.path, OWN_ACCOUNT)
}

fn name(operation: &Operation) -> String {
    let verb = operation.summary.as_deref().and_then(|summary| words::split(summary).into_iter().next());
    format!("{} {} {}", operation.path, operation.id.as_deref().unwrap_or_default(), verb.unwrap_or_default())
}

/// A path with a singular name that can also be deleted, such as `/user/avatar`, holds one thing, which a POST replaces.
fn sets_singleton(spec: &Spec, recipes: &Recipes, call: &Call) -> bool {
    let outline = recipes.atlas.outline(call.operation);
    outline.last().is_none_or(|last| words::singular(last) == *last)
        && recipes.atlas.at(outline).iter().any(|&other| spec.operations[other].method == "DELETE")
}
