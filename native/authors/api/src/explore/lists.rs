//! Gives each operation that lists things one of the test's own to list: an empty list proves nothing.

use std::sync::Arc;

use antigen_base::Result;
use antigen_openapi::lists::ListParameter;
use antigen_openapi::{Location, Operation};
use serde_json::Value;

use super::{CallResult, Explorer};
use crate::call::{Call, Expr, OperationId, Part};
use crate::listing::Listing;
use crate::paging::{MAX_PAGES, Paging};
use crate::run::Exchange;
use crate::value::{lists_in, nodes, value_at};
use crate::words;

const MAX_MAKERS: usize = 3;
const LARGE_PAGE: f64 = 100.0;

impl Explorer<'_> {
    pub(super) fn fill_lists(&mut self, operations: &[OperationId]) -> Result<()> {
        for &id in std::collections::BTreeSet::from_iter(operations) {
            let Some(template) = self.known.templates.reached.get(&id) else { continue };
            let (operation, reply) = (self.operation(id), template.sample.part(Part::Reply));
            let is_about_one = words::ends_in_parameter(&operation.path) && template.call.target().is_some();
            if (self.only_reads(id) || operation.usual_method == "DELETE")
                && !is_about_one
                && !lists_in(reply).is_empty()
            {
                self.fill_list(&template.call.clone())?;
            }
        }
        Ok(())
    }

    fn fill_list(&mut self, bare: &Call) -> Result<()> {
        let id = bare.operation;
        let page_size = self.page_size(self.operation(id), bare).filter(|_| self.only_reads(id));
        let mut nested = None;
        for (is_sibling, maker) in self.makers_for(bare) {
            let call = bare.preceded_by(maker);
            let paged =
                page_size.clone().map(|size| Call { query: [&call.query[..], &[size]].concat(), ..call.clone() });
            for call in paged.into_iter().chain([call]) {
                if self.is_late() {
                    return Ok(());
                }
                let call_result = self.try_call(&call)?;
                let mut listing = Listing::detect(&call_result.exchange, maker, &call_result.run, is_sibling);
                if listing.is_none() && is_sibling && call_result.exchange.succeeded() && self.only_reads(id) {
                    listing = self.find_on_later_page(&call, maker, &call_result)?;
                }
                self.finish(&call_result)?;
                let CallResult { exchange, run, .. } = call_result;
                if exchange.succeeded() && (is_sibling || listing.is_some()) {
                    self.known.templates.listings.extend(listing.map(|listing| (id, listing)));
                    self.learn(call, exchange);
                    return Ok(());
                }
                if exchange.succeeded() {
                    let sent = run.success(maker).map(|made| nodes(&made.sent, usize::MAX)).unwrap_or_default();
                    let is_shown = |own: &Value| run.is_fresh(own) && exchange.text.contains(&own.to_string());
                    if sent.iter().any(|(_, own)| is_shown(own)) {
                        nested = nested.or(Some((call, exchange)));
                    }
                    break;
                }
            }
        }
        // The thing is no entry of the list, but part of one. Without it, the test would rely on what others left.
        nested.into_iter().for_each(|(call, exchange)| self.learn(call, exchange));
        Ok(())
    }

    /// Where the oldest come first, other people's entries fill the first pages.
    fn find_on_later_page(&mut self, call: &Call, maker: OperationId, first: &CallResult) -> Result<Option<Listing>> {
        let Some(paging) = Paging::of(self.spec, &first.exchange) else { return Ok(None) };
        let (mut pages, mut entries) = (vec![Arc::clone(&first.exchange)], length_of(&first.exchange));
        while let Some(next) = paging.next(call, &pages, entries).filter(|_| pages.len() < MAX_PAGES && entries > 0) {
            let page = self.server.send(&next, &mut first.run.clone(), &self.known.templates)?;
            let listing = Listing::detect(&page, maker, &first.run, true);
            if listing.is_some() || length_of(&page) == 0 || pages.iter().any(|earlier| earlier.text == page.text) {
                return Ok(listing.map(|listing| Listing { is_on_later_page: true, ..listing }));
            }
            entries += length_of(&page);
            pages.push(page);
        }
        Ok(None)
    }

    /// The calls that may add to a list, and whether each has the list's own path.
    fn makers_for(&self, list: &Call) -> Vec<(bool, OperationId)> {
        let (id, templates, operation_index) =
            (list.operation, &self.known.templates, &self.known.templates.operation_index);
        let (outline, set_up) = (operation_index.outline(id), templates.set_up(list));
        let siblings =
            operation_index.at(outline).iter().filter(|&&other| self.operation(other).usual_method == "POST");
        let mut ranked: Vec<(usize, OperationId)> = siblings.map(|&other| (0, other)).collect();
        let is_child = |other: &OperationId| {
            operation_index.outline(*other)[outline.len()..].iter().all(|segment| segment == "{}")
        };
        ranked.extend(operation_index.below(outline).filter(is_child).map(|other| (1, other)));
        let operation = self.operation(id);
        let shape = self.spec.response_shape(operation, operation.success_status());
        let by_path = words::path_nouns(&operation.path).into_iter().rev().take(2);
        for (noun, rank) in by_path.chain(shape.items().name().map(words::noun)).zip(2..) {
            // A second parent adds nothing to a list of the first.
            if rank == 3 && list.target().is_some_and(|parent| operation_index.subject(parent) == noun) {
                continue;
            }
            let makers = operation_index.about(&["POST"], &noun, id).into_iter();
            ranked.extend(makers.filter(|other| rank != 3 || !set_up.contains(other)).map(|other| (rank, other)));
        }
        let weighed = ranked.into_iter().filter_map(|(rank, other)| {
            let needs = templates.set_up(&templates.reached.get(&other)?.call);
            let adds = matches!(&*self.operation(other).usual_method, "POST" | "PUT")
                && !operation_index.only_reads(other)
                && !templates.call(other).runs_alone;
            (adds && !needs.contains(&id))
                .then(|| (rank, needs.iter().filter(|need| !set_up.contains(need)).count(), other))
        });
        let mut weighed: Vec<_> = weighed.collect();
        weighed.sort_unstable();
        let mut makers: Vec<(bool, OperationId)> = Vec::new();
        for (rank, _, other) in weighed {
            makers.extend(makers.iter().all(|(_, known)| *known != other).then_some((rank == 0, other)));
        }
        makers.truncate(MAX_MAKERS);
        makers
    }

    /// Asks for a large page, so that the test's own entry stays on it as data piles up.
    fn page_size(&self, operation: &Operation, call: &Call) -> Option<(String, Expr)> {
        let is_newest_first =
            operation.summary.iter().chain(&operation.description).any(|it| words::mentions(it, "newest"));
        // A list below a new thing may show more than what belongs to that thing.
        let is_shared = call.target().is_none() || length_of(&self.known.templates.reached[&call.operation].sample) > 0;
        let parameter = operation.parameters.iter().filter(|_| !is_newest_first && is_shared).find(|parameter| {
            parameter.location == Location::Query
                && ListParameter::of(&parameter.name) == ListParameter::PageSize
                && call.query.iter().all(|(name, _)| *name != parameter.name)
        })?;
        let size = self.spec.shape(parameter.schema).limits().maximum.unwrap_or(LARGE_PAGE).min(LARGE_PAGE * 10.0);
        Some((parameter.name.clone(), Expr::Literal((size as i64).into())))
    }
}

/// How many entries its longest list has.
fn length_of(page: &Exchange) -> usize {
    let reply = page.part(Part::Reply);
    lists_in(reply).iter().filter_map(|keys| Some(value_at(reply, keys)?.as_array()?.len())).max().unwrap_or(0)
}
