//! A delete that answers with the thing gives each form of it a reply of its own, which no clean-up checks.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{Alternatives, Planner, Topic};
use crate::call::{Call, OperationId, Part};
use crate::naming;
use crate::run::Exchange;
use crate::scenario::{Purpose, Scenario};
use crate::value::is_blank;

const FEW_STATES: usize = 2;

impl<'a> Planner<'a> {
    pub(super) fn deletes_of_other_forms(&self, maker: OperationId) -> Vec<Alternatives> {
        let reply = |id: OperationId| self.templates.reached[&id].sample.part(Part::Reply).as_object();
        let Some(delete) = self.templates.clean_ups.get(&maker) else { return Vec::new() };
        let is_thing = |(made, deleted): &(&Map<String, Value>, &Map<String, Value>)| made.keys().eq(deleted.keys());
        let Some((_, deleted)) = reply(maker).zip(reply(delete.operation)).filter(is_thing) else { return Vec::new() };
        let variants =
            self.templates.variants.get(&maker).into_iter().flatten().map(|(name, it)| (format!("as {name}"), it));
        let fullest = self.templates.fullest.get(&maker).map(|call| ("with all fields".to_owned(), call));
        let changed = self.changes_that_fill(maker, deleted).into_iter();
        let changed = changed.map(|it| (format!("after {}", self.doing(&it.call)), &it.call));
        let plan = |(form, call): (String, &Call)| {
            let mut steps = self.steps();
            let sent = steps.send(call, "");
            steps.bind(call.operation, sent);
            steps.send(&Call { after: Vec::from_iter(self.templates.login_after(maker)), ..delete.clone() }, "");
            let title = format!("deletes {} {form}", naming::thing(&self.spec.operations[maker]));
            vec![steps.finish(delete.operation, Topic::Other, title)]
        };
        variants.chain(fullest).chain(changed).map(plan).collect()
    }

    /// The fewest writes to the thing that fill the fields which are blank in `deleted`, however it was made.
    fn changes_that_fill(&self, maker: OperationId, deleted: &'a Map<String, Value>) -> Vec<&'a Scenario> {
        let mut blank: BTreeSet<&String> = deleted.iter().filter(|(_, it)| is_blank(it)).map(|(key, _)| key).collect();
        let is_other_form = |it: &&Scenario| matches!(it.purpose, Purpose::WithAllFields | Purpose::AsVariant(_));
        self.scenarios_of(maker).filter(is_other_form).for_each(|made| blank.retain(|key| !fills(made, key)));
        let changes_it = |it: &&Scenario| {
            matches!(it.purpose, Purpose::Succeeds | Purpose::WithAllFields)
                && it.finding.is_none()
                && it.call.target() == Some(maker)
                && !it.call.runs_alone
                && !self.templates.creates(it.call.operation)
                && !self.templates.operation_index.only_reads(it.call.operation)
                && self.operation(&it.call).usual_method != "DELETE"
        };
        let changes: Vec<&Scenario> = self.scenarios.iter().filter(changes_it).collect();
        let next = || {
            let count = |change: &Scenario| blank.iter().filter(|key| fills(change, key)).count();
            let useful = changes.iter().copied().filter(|it| count(it) > 0);
            let best = useful.min_by_key(|it| (Reverse(count(it)), it.position()))?;
            blank.retain(|key| !fills(best, key));
            Some(best)
        };
        self.at_most(FEW_STATES, std::iter::from_fn(next))
    }
}

/// Whether the call's reply, or the read after it, has a value in this field.
fn fills(scenario: &Scenario, key: &str) -> bool {
    let shown = scenario.runs.first().into_iter().flat_map(|run| &run.exchanges[scenario.position()..]);
    shown.map(|it| Exchange::part(it, Part::Reply)).any(|reply| !is_blank(&reply[key]))
}
