//! Gives each operation that lists things one of the test's own to list: an empty list proves nothing.

use antigen_engine::Result;
use antigen_openapi::{Location, Operation};
use serde_json::Value;

use super::{Explorer, Trial};
use crate::call::{Call, Exchange, Expr, OperationId, Part, Run, leaves};
use crate::recipes::only_reads;
use crate::words;

const MAX_MAKERS: usize = 3;
const LARGE_PAGE: f64 = 100.0;

impl Explorer<'_> {
    pub(super) fn fill_lists(&mut self) -> Result<()> {
        for id in self.allowed() {
            let Some(recipe) = self.known.recipes.reached.get(&id) else { continue };
            let operation = self.operation(id);
            let is_about_one = words::ends_in_parameter(&operation.path) && recipe.call.target().is_some();
            if (only_reads(operation) || operation.method == "DELETE")
                && !is_about_one
                && holds_list(recipe.sample.part(Part::Reply))
            {
                self.fill_list(&recipe.call.clone())?;
            }
        }
        Ok(())
    }

    fn fill_list(&mut self, bare: &Call) -> Result<()> {
        let operation = self.operation(bare.operation);
        let page_size = self.page_size(operation, bare).filter(|_| only_reads(operation));
        for (is_sibling, maker) in self.makers_for(bare) {
            let after = [&bare.after[..], &[maker]].concat();
            let call = Call { after, lists: Some(maker), ..bare.clone() };
            let paged =
                page_size.clone().map(|size| Call { query: [&call.query[..], &[size]].concat(), ..call.clone() });
            for call in paged.into_iter().chain([call]) {
                if self.is_late() {
                    return Ok(());
                }
                let Trial { exchange, run, .. } = self.try_once(&call)?;
                if exchange.succeeded() && (is_sibling || shows_product(&exchange, maker, &run)) {
                    self.learn(call, exchange);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The calls that may add to a list, and whether each has the list's own path.
    fn makers_for(&self, list: &Call) -> Vec<(bool, OperationId)> {
        let (recipes, path) = (&self.known.recipes, &self.operation(list.operation).path);
        let (outline, nouns, set_up) = (words::outline(path), words::path_nouns(path), recipes.set_up(list));
        let mut ranked = Vec::new();
        for (&id, recipe) in &recipes.reached {
            let (maker, needs) = (self.operation(id), recipes.set_up(&recipe.call));
            let maker_path = words::outline(&maker.path);
            let adds = matches!(maker.method.as_str(), "POST" | "PUT") && !only_reads(maker);
            let is_sibling = maker.method == "POST" && maker_path == outline;
            let is_child = maker_path.starts_with(&outline) && maker_path[outline.len()..].iter().all(|s| *s == "{}");
            let by_noun = nouns.iter().rev().take(2).position(|noun| *noun == words::subject(maker));
            let by_noun = by_noun.filter(|rank| maker.method == "POST" && (*rank == 0 || !set_up.contains(&id)));
            let rank = is_sibling.then_some(0).or(is_child.then_some(1)).or(by_noun.map(|rank| rank + 2));
            if let Some(rank) = rank.filter(|_| adds && !needs.contains(&list.operation)) {
                ranked.push((rank, needs.iter().filter(|need| !set_up.contains(need)).count(), id));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().take(MAX_MAKERS).map(|(rank, _, id)| (rank == 0, id)).collect()
    }

    /// Asks for a large page, so that the test's own entry stays on it as data piles up.
    fn page_size(&self, operation: &Operation, call: &Call) -> Option<(String, Expr)> {
        if operation.summary.iter().chain(&operation.description).any(|text| words::mentions(text, "newest")) {
            return None;
        }
        let parameter = operation.parameters.iter().find(|parameter| {
            parameter.location == Location::Query
                && words::among(&words::squash(&parameter.name), "limit size pagesize perpage maxresults")
                && call.query.iter().all(|(name, _)| *name != parameter.name)
        })?;
        let size = self.spec.shape(parameter.schema).limits().maximum.unwrap_or(LARGE_PAGE).min(LARGE_PAGE * 10.0);
        Some((parameter.name.clone(), Expr::Literal((size as i64).into())))
    }
}

fn holds_list(reply: &Value) -> bool {
    let members =
        |value: &'_ Value| value.as_object().into_iter().flat_map(|members| members.values()).any(Value::is_array);
    reply.is_array() || members(reply) || ["data", "result", "_embedded"].iter().any(|key| members(&reply[key]))
}

fn shows_product(list: &Exchange, maker: OperationId, run: &Run) -> bool {
    let Some(made) = run.success(maker) else { return false };
    let values = [Part::Reply, Part::Sent, Part::Path].into_iter().flat_map(|part| leaves(made.part(part), 3));
    values.filter(|(_, value)| run.is_distinctive(value)).any(|(_, value)| list.text.contains(&value.to_string()))
}
