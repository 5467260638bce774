//! Finds the one failure that several operations wait for, so that the user is told of it once.

use std::collections::BTreeMap;

use super::Explorer;
use crate::call::{Call, Expr, OperationId};
use crate::words;

impl Explorer<'_> {
    pub(super) fn trace_obstacles(&mut self) {
        self.trace_to_makers();
        self.trace_to_unknown_parents();
    }

    /// An operation that had only a guess for an id has failed for the same cause as the one that makes such things.
    fn trace_to_makers(&mut self) {
        let operation_index = &self.known.templates.operation_index;
        let lacking = |call: &Call| {
            let guesses =
                call.body.iter().flat_map(Expr::members).filter(|(_, it)| matches!(it, Expr::Uuid | Expr::UnusedId));
            let nouns = guesses.map(|(key, _)| words::referred_noun(key).unwrap_or_else(|| words::noun(key)));
            let makers = |noun: String| {
                let all = words::endings(&noun)
                    .map(|noun| operation_index.about(&["POST"], noun, call.operation))
                    .find(|it| !it.is_empty())?;
                all.iter().all(|&maker| !self.is_reached(maker) && maker != call.operation).then(|| all[0])
            };
            self.missing_maker(call).or_else(|| nouns.filter_map(makers).next())
        };
        let is_open = |id: &OperationId| self.was_tried_in_vain(*id);
        let refused = self.refused.iter().filter(|(id, (_, call_result))| {
            is_open(id) && matches!(call_result.exchange.meaning(), 400 | 404 | 422 | 500)
        });
        let causes: Vec<_> =
            refused.filter_map(|(&id, (call, _))| Some((id, lacking(call).filter(is_open)?))).collect();
        for (id, maker) in causes {
            self.known.obstacles.entry(id).and_modify(|obstacle| obstacle.needs = Some(maker));
        }
    }

    /// All that is below `/{tenant}` waits for one value, if no call makes or lists a tenant.
    fn trace_to_unknown_parents(&mut self) {
        let operation_index = &self.known.templates.operation_index;
        let mut groups = BTreeMap::<_, Vec<OperationId>>::new();
        for (&id, (call, call_result)) in &self.refused {
            let outline = operation_index.outline(id);
            let Some(((name, value), at)) = call.path.first().zip(outline.iter().position(|it| it == "{}")) else {
                continue;
            };
            let is_guess = !matches!(value, Expr::Link(_) | Expr::Given(..));
            let has_maker = operation_index.at(&outline[..at]).iter().any(|&it| !self.only_reads(it));
            if is_guess && self.was_tried_in_vain(id) && !has_maker && call_result.exchange.status == 404 {
                groups.entry((&outline[..=at], name.clone())).or_default().push(id);
            }
        }
        for ((parent, name), mut group) in groups {
            let is_in_path = |id: &OperationId| self.spec.operations[*id].path.contains(&format!("{{{name}}}"));
            let is_of_parent = |id: &OperationId| operation_index.outline(*id).starts_with(parent);
            // A name such as `id` means other things in other paths.
            let is_specific = self.allowed.iter().filter(|id| is_in_path(id)).all(is_of_parent);
            group.sort_by_key(|&id| (operation_index.outline(id).len(), !operation_index.only_reads(id)));
            let [root, waiting @ ..] = &group[..] else { continue };
            let is_known = self.known.templates.reached.keys().any(is_of_parent);
            if waiting.is_empty() || !is_specific || is_known {
                continue;
            }
            for id in &group {
                self.known.obstacles.entry(*id).and_modify(|obstacle| {
                    obstacle.remedy = format!("Give something that exists in antigen.yml: values: {{{name}: …}}");
                    obstacle.needs = (id != root).then_some(*root);
                });
            }
        }
    }
}
