//! Takes the operations in an order in which each finds what it needs.

use std::collections::BTreeSet;
use std::time::Instant;

use antigen_base::Result;
use antigen_openapi::{Operation, parameter_names};
use antigen_ownership::Effect;

use super::Explorer;
use super::search_cache::SearchCache;
use crate::call::OperationId;
use crate::request::wanted_nouns;
use crate::words;

/// Bounds the recursion from an operation to the makers of what it needs.
const MAX_NEED_DEPTH: usize = 12;
/// Of the time that the first tries leave. The rest is for filling lists, and for the calls that come last.
const SEARCH_SHARE: f64 = 0.6;

impl Explorer<'_> {
    pub(super) fn discover(&mut self) -> Result<()> {
        (self.untidy, self.reuses_slow_steps) = (Some(Vec::new()), true);
        self.find_session()?;
        // Each run finds its session anew.
        let earlier = SearchCache::read(self.settings);
        self.cache.calls.clear();
        self.repeat_calls(&earlier)?;
        // If time runs out, the plainest operations and the means to clean up are the ones to have.
        let mut order: Vec<OperationId> = self.allowed.iter().copied().collect();
        order.sort_by_cached_key(|&id| {
            let Operation { usual_method: method, path, .. } = self.operation(id);
            // The read of a thing shows which id is right, before a call that takes any can mislead the rest.
            let first = ["DELETE", "GET"].iter().position(|it| it == method && words::ends_in_parameter(path));
            (parameter_names(path).count(), first.unwrap_or(usize::MAX))
        });
        for &id in &order {
            self.reach(id, 0)?;
        }
        self.repeat_first_tries(&order)?;
        tracing::debug!("each operation has had its first tries");
        self.searches_deeply = true;
        let reserve = self.deadline.saturating_duration_since(Instant::now()).mul_f64(1.0 - SEARCH_SHARE);
        self.deadline -= reserve;
        let exhausted = self.find_exhausted(&earlier)?;
        self.reach_in_rounds(&order, &exhausted)?;
        self.ask_for_values(&order, &if earlier.has_asked_model { exhausted.clone() } else { BTreeSet::new() })?;
        self.cache.has_asked_model = self.value_requests.is_some() || earlier.has_asked_model && !exhausted.is_empty();
        tracing::debug!("the search is done");
        self.was_short_of_time |= self.is_late();
        self.deadline += reserve;
        self.known.templates.follow_renames();
        for run in self.untidy.take().unwrap_or_default().into_iter().rev() {
            self.clean_up(run)?;
        }
        self.release_prepared()?;
        self.fill_lists(&order)?;
        let unreached: Vec<OperationId> = order.iter().copied().filter(|&id| !self.is_reached(id)).collect();
        self.reach_wide_operations(&unreached, &earlier)?;
        self.save_search(!self.is_late() && !self.was_short_of_time)?;
        self.fill_lists(&unreached)?;
        tracing::debug!("the lists are filled, and the permitted calls are tried");
        self.fill_optional_fields(&Vec::from_iter(self.known.templates.reached.keys().copied()))?;
        self.choose_stranger();
        self.trace_obstacles();
        self.reuses_slow_steps = false;
        self.release_prepared()
    }

    /// Where things refer to each other in a circle, some operations have come before the maker of what they need.
    /// Their plain requests go before any search, since on a slow server the time may not last for all.
    fn repeat_first_tries(&mut self, order: &[OperationId]) -> Result<()> {
        loop {
            let before = self.known.templates.reached.len();
            for &id in order {
                let reached = &self.known.templates.reached;
                let has_news =
                    |&count: &usize| self.sources(id).iter().any(|source| reached.get_index_of(source) >= Some(count));
                if !self.is_reached(id) && !self.is_late() && self.reached_at_last_search.get(&id).is_some_and(has_news)
                {
                    self.search(id)?;
                }
            }
            if self.known.templates.reached.len() == before {
                return Ok(());
            }
        }
    }

    /// Comes back to the operations that failed, for as long as that reaches more. The first round skips `exhausted`.
    pub(super) fn reach_in_rounds(&mut self, order: &[OperationId], exhausted: &BTreeSet<OperationId>) -> Result<()> {
        let at_first = self.known.templates.reached.len();
        loop {
            let before = self.known.templates.reached.len();
            // A call must not work, or fail, only because of what earlier tries have left behind.
            for run in self.untidy.as_mut().map(std::mem::take).unwrap_or_default().into_iter().rev() {
                self.clean_up(run)?;
            }
            // A call whose set-up met a conflict has not been refused.
            for (id, failures) in &mut self.failures {
                failures.retain(|(_, exchange)| exchange.operation == *id || exchange.status != 409);
            }
            let mut open: Vec<_> = order.iter().filter(|id| before > at_first || !exhausted.contains(id)).collect();
            for &&id in &open {
                if !self.is_reached(id) && !self.is_late() {
                    self.search(id)?;
                    self.try_prerequisites(id)?;
                    self.try_things_named_by_key(id)?;
                    self.vary_earlier_calls(id)?;
                }
            }
            // It costs many requests, so it waits until the plainer searches get no further.
            let is_stuck = self.known.templates.reached.len() == before;
            // The time may not last for all, and other operations wait for those that make things.
            open.sort_by_key(|&&id| self.settings.ownership.index.effect(id) != Effect::Create);
            for &&id in open.iter().filter(|_| is_stuck) {
                if !self.is_reached(id) && !self.is_late() {
                    self.combine(id)?;
                    self.vary_choices(id)?;
                }
            }
            if self.known.templates.reached.len() == before {
                return Ok(());
            }
        }
    }

    pub(super) fn is_reached(&self, id: OperationId) -> bool {
        self.known.templates.reached.contains_key(&id)
    }

    /// Reaches the operations that make what `id` needs, and then `id`.
    fn reach(&mut self, id: OperationId, depth: usize) -> Result<()> {
        if depth > MAX_NEED_DEPTH || self.is_late() || !self.visited.insert(id) {
            return Ok(());
        }
        for source in self.sources(id) {
            self.reach(source, depth + 1)?;
        }
        self.search(id)
    }

    pub(super) fn sources(&self, id: OperationId) -> Vec<OperationId> {
        let (operation, operation_index) = (self.operation(id), &self.known.templates.operation_index);
        let (nouns, outline) = (wanted_nouns(self.spec, operation), operation_index.outline(id));
        let stated = operation_index.links_to(id).iter().map(|(source, _)| *source);
        let mut ranked: Vec<_> = stated.map(|other| (0, 0, other)).collect();
        for noun in nouns.iter().flat_map(|noun| words::endings(noun)) {
            let makers = operation_index.about(&["POST"], noun, id).into_iter();
            let makers = makers.filter(|&other| !words::ends_in_parameter(&self.operation(other).path));
            ranked.extend(makers.map(|other| (0, operation_index.outline(other).len(), other)));
            // What no call can make may be there to refer to.
            let lists =
                operation_index.about(&["GET"], noun, id).into_iter().filter(|_| !operation_index.only_reads(id));
            ranked.extend(lists.filter(|&other| !self.operation(other).path.contains('{')).map(|other| (3, 0, other)));
        }
        for length in (1..=outline.len()).filter(|_| !nouns.is_empty() || operation.usual_method != "POST") {
            let (is_item, is_own) = (outline[length - 1] == "{}", length == outline.len());
            let is_parent = outline.get(length).is_some_and(|next| next == "{}");
            let rank = |&other: &OperationId| match (self.operation(other).usual_method.as_str(), is_item) {
                ("POST", false) if is_parent || is_own => Some((0, length, other)),
                ("POST", true) => Some((1, length, other)),
                // A delete may answer 204 to any id, so the read comes first.
                ("GET", true) if is_own && operation.usual_method == "DELETE" => Some((1, length, other)),
                ("PUT", false) if is_parent => Some((2, length, other)),
                ("PUT", true) if operation.usual_method != "POST" || !is_own => Some((2, length, other)),
                ("GET", false) if is_parent => Some((3, length, other)),
                _ => None,
            };
            ranked.extend(operation_index.at(&outline[..length]).iter().filter_map(rank));
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, _, other)| other).filter(|other| self.allowed.contains(other)).collect()
    }
}
