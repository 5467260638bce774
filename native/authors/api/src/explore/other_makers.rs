//! Tries a refused call on a thing of the same kind that another call makes: only a copy can be synced with its original.

use antigen_base::Result;

use super::Explorer;
use super::search::Search;
use crate::call::{Call, Expr, OperationId, Part};
use crate::request_templates::RequestTemplate;

const MAX_MAKERS: usize = 4;

impl Explorer<'_> {
    pub(super) fn try_other_makers(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, refusal)) = search.refused().filter(|_| self.searches_deeply) else { return Ok(()) };
        let is_about_thing = matches!(refusal.meaning(), 400 | 403 | 405 | 409 | 412 | 422);
        let Some(maker) = call.target().filter(|_| is_about_thing) else { return Ok(()) };
        let templates = &self.known.templates;
        let with_maker = |other: &RequestTemplate| self.on_product_of(&call, maker, other);
        for other in templates.reached.values().filter_map(with_maker).take(MAX_MAKERS).collect::<Vec<_>>() {
            if !search.has_succeeded() && !self.is_late() {
                self.attempt(other, search)?;
            }
        }
        Ok(())
    }

    /// `None` unless the two makers answer with the same fields, and the call needs nothing else that is below `maker`.
    fn on_product_of(&self, call: &Call, maker: OperationId, other: &RequestTemplate) -> Option<Call> {
        let (templates, id) = (&self.known.templates, other.call.operation);
        let [usual, made] = [&templates.reached[&maker], other].map(|it| it.sample.part(Part::Reply).as_object());
        let (usual, made) = usual.zip(made).filter(|(usual, _)| usual.len() > 2)?;
        let is_same_kind = usual.keys().all(|key| made.contains_key(key));
        let builds_on = |step: &OperationId| *step != maker && templates.set_up(templates.call(*step)).contains(&maker);
        let is_usable = id != maker && templates.creates(id) && templates.makes_own(id) && !other.call.runs_alone;
        if !is_same_kind || !is_usable || templates.set_up(call).iter().any(builds_on) {
            return None;
        }
        let mut moved = Call { is_permitted: call.is_permitted || other.call.is_permitted, ..call.clone() };
        for value in moved.scalars_mut() {
            if let Expr::Link(link) = value
                && link.operation == maker
            {
                link.operation = id;
                templates.sample_value(link)?;
            }
        }
        Some(moved)
    }
}
