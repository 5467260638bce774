//! Repeats the ids of the path in the body. Many servers demand that, and their specs do not say so.

use super::{BLIND, Draft, Pass, Variation};
use crate::call::{Expr, Members};
use crate::request::ValidationError;
use crate::run::Exchange;
use crate::words;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum PathIds {
    None,
    /// The id of the thing that an update is about, as `id`.
    Own,
    /// That, and each parameter under its own name.
    All,
}

impl<'a> Draft<'a> {
    /// "The ID in the body and the URL must be the same" names no field of the spec.
    pub(super) fn with_path_ids(&self, refusal: &Exchange, validation_error: &ValidationError) -> Vec<Variation<'a>> {
        let has_ids = refusal.sent.is_object() && self.path.iter().any(|(_, value)| !value.links().is_empty());
        let cost = if validation_error.speaks_of("id") { 0 } else { BLIND - 3 };
        let further = [PathIds::Own, PathIds::All].into_iter().filter(|it| has_ids && *it > self.path_ids);
        further.map(|path_ids| Variation { draft: Self { path_ids, ..self.clone() }, cost, changed: None }).collect()
    }
}

impl Pass<'_, '_> {
    pub(super) fn add_path_ids(&self, members: &mut Members) {
        let (is_update, path, wanted) = (self.is_on_item(), self.draft.path, self.draft.path_ids);
        let own = path.last().filter(|_| is_update && wanted != PathIds::None).map(|(_, id)| ("id", id));
        let named = path.iter().filter(|_| wanted == PathIds::All);
        for (name, value) in own.into_iter().chain(named.map(|(name, value)| (name.as_str(), value))) {
            let is_new = members.iter().all(|(other, _)| words::squash(other) != words::squash(name));
            if is_new && matches!(value, Expr::Link(_)) && (is_update || name != "id") {
                members.push((name.to_owned(), value.clone()));
            }
        }
    }
}
