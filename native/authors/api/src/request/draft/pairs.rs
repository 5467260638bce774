//! Gives a body two things of one kind where it would name one twice: a transfer needs two accounts.

use super::{Draft, Variation};
use crate::call::{Call, Expr, Link};
use crate::request_templates::RequestTemplates;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pair {
    /// No thing is named twice.
    None,
    Same,
    Different,
}

impl<'a> Draft<'a> {
    pub(super) fn with_different_things(&self) -> Option<Variation<'a>> {
        let draft = Self { pair: Pair::Different, ..self.clone() };
        (self.pair == Pair::Same).then_some(Variation { draft, cost: 1, changed: None })
    }

    /// Notes whether the body names a thing twice, or gives it a second one there.
    pub(super) fn settle_pair(&mut self, templates: &RequestTemplates, call: &mut Call) {
        // `POST /pages/{id}/pages` links a page to another one.
        let (index, id) = (&templates.operation_index, call.operation);
        let is_link_to_own_kind = |link: &&Link| {
            index.subject(link.operation) == index.subject(id) && index.outline(id).last().is_some_and(|it| it != "{}")
        };
        let in_path = call.path.iter().flat_map(|(_, value)| value.links());
        let mut seen: Vec<Link> = in_path.filter(is_link_to_own_kind).cloned().collect();
        for value in call.body.iter_mut().flat_map(Expr::scalars_mut) {
            let Expr::Link(link @ Link { owned: true, .. }) = value else { continue };
            if !seen.contains(link) || !templates.creates(link.operation) {
                seen.push(link.clone());
            } else if self.pair == Pair::Different {
                link.is_second = true;
                return;
            } else {
                self.pair = Pair::Same;
            }
        }
    }
}
