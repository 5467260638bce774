//! Operations that act on a whole collection, such as "delete all". They are safe while it holds nothing of anyone else's.
//!
//! A lock keeps other runs of the suite out meanwhile. It holds on one machine, so the server must be on this one.

use antigen_engine::Result;

use super::{Explorer, Obstacle};
use crate::call::{Call, Guard, OperationId, Part};
use crate::request::{destroys, may_sweep};
use crate::run::Run;
use crate::value::{lists_in, value_at};
use crate::words;

impl Explorer<'_> {
    /// Whether it adds things whose ids it does not tell, to a collection that can be emptied.
    pub(super) fn leaves_litter(&self, id: OperationId) -> bool {
        let operation = self.operation(id);
        operation.method == "POST"
            && words::ends_in(&operation.path, "import bulk batch")
            && self.emptier_of(id).is_some()
    }

    fn emptier_of(&self, id: OperationId) -> Option<OperationId> {
        let atlas = &self.known.recipes.atlas;
        let mut siblings = atlas.at(atlas.outline(id).split_last()?.1).iter().copied();
        siblings.find(|&other| self.operation(other).method == "DELETE" && may_sweep(self.operation(other)))
    }

    pub(super) fn sweep_collections(&mut self) -> Result<()> {
        let is_open = |id: &OperationId| !self.known.recipes.reached.contains_key(id) && !self.refused.contains_key(id);
        let mut open: Vec<OperationId> = self.allowed.iter().copied().filter(is_open).collect();
        open.sort_by_key(|&id| self.operation(id).method != "DELETE");
        for id in open {
            if let Some(guard) = self.guard_for(id) {
                self.sweep(id, guard)?;
            }
            if self.leaves_litter(id) && !self.known.recipes.reached.contains_key(&id) {
                self.known.recipes.clean_ups.remove(&id);
                self.tried_paths.remove(&id);
                self.search(&Call { operation: id, ..Call::default() })?;
            }
        }
        Ok(())
    }

    fn sweep(&mut self, id: OperationId, guard: Guard) -> Result<()> {
        if !self.settings.live || !self.settings.api.is_on_this_machine() || !self.shows_nothing(&guard)? {
            let list = self.operation(guard.read.operation);
            let remedy = format!("It is tested against a server on this machine, while {list} lists nothing.");
            self.known.obstacles.insert(id, Obstacle { remedy, ..Obstacle::unsafe_to_call() });
            return Ok(());
        }
        let recipes = &self.known.recipes;
        let maker = recipes.listings.get(&guard.read.operation).map(|listing| listing.identity.operation);
        let maker = maker.filter(|maker| destroys(self.operation(id)) && recipes.clean_ups.contains_key(maker));
        if self.leaves_litter(id) {
            let Some(emptier) = self.emptier_of(id).filter(|it| recipes.reached.contains_key(it)) else {
                return Ok(());
            };
            self.known.recipes.clean_ups.insert(id, Call { operation: emptier, ..Call::default() });
        }
        self.tried_paths.remove(&id);
        self.search(&Call {
            operation: id,
            after: Vec::from_iter(maker),
            guard: Some(Box::new(guard)),
            ..Call::default()
        })
    }

    /// The one list of the collection that `id` is at, or directly under.
    fn guard_for(&self, id: OperationId) -> Option<Guard> {
        let (recipes, atlas) = (&self.known.recipes, &self.known.recipes.atlas);
        // A list that is one user's own says nothing of what others have.
        let outline = Some(atlas.outline(id)).filter(|_| may_sweep(self.operation(id)) && recipes.session.is_none())?;
        let parent = outline.split_last().map(|(_, parent)| parent).filter(|_| self.operation(id).method == "POST");
        let searches =
            parent.into_iter().flat_map(|it| ["filter", "search"].map(|verb| [it, &[verb.to_owned()]].concat()));
        let places =
            [outline].into_iter().chain(parent).filter(|place| !place.is_empty()).map(<[_]>::to_vec).chain(searches);
        let reads = places.flat_map(|place| atlas.at(&place).to_vec()).filter(|&read| atlas.only_reads(read));
        let recipe = reads.filter_map(|read| recipes.reached.get(&read)).next()?;
        let [list] = <[_; 1]>::try_from(lists_in(recipe.sample.part(Part::Reply))).ok()?;
        let is_unfiltered =
            recipe.call.query.iter().all(|(name, _)| words::among(&words::squash(name), words::PAGE_SIZES))
                && recipe.call.body.as_ref().is_none_or(|body| body.members().is_empty())
                && recipe.call.links().is_empty();
        is_unfiltered.then(|| Guard { read: Call { after: Vec::new(), ..recipe.call.clone() }, list })
    }

    pub(super) fn shows_nothing(&mut self, guard: &Guard) -> Result<bool> {
        self.release_prepared(0)?;
        let exchange = self.server.send(&guard.read, &mut Run::default(), &self.known.recipes)?;
        let list = value_at(exchange.part(Part::Reply), &guard.list).and_then(|list| list.as_array());
        Ok(exchange.succeeded() && list.is_some_and(Vec::is_empty))
    }
}
