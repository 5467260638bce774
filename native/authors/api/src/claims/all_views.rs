//! Gathers the claims of all tests, since what one test explains needs no constant in another.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::lists;
use super::view::{Field, View};
use crate::BuiltinSettings;
use crate::call::OperationId;
use crate::explore::Knowledge;
use crate::scenario::{Purpose, Scenario};

/// From this many strikes on, a test names no values.
const VALUELESS_STRIKES: u32 = 2;

/// For each scenario, the views of its call and of its follow-up.
pub fn views<'r>(settings: &BuiltinSettings, known: &'r Knowledge) -> Vec<Vec<View<'r>>> {
    let mut all: Vec<Vec<View>> = known.scenarios.iter().map(|it| lists::views_of(settings, known, it)).collect();
    let names_values = |scenario: &Scenario| scenario.finding.is_none() && scenario.strikes < VALUELESS_STRIKES;
    let mut explained: HashSet<Field> = HashSet::new();
    let mut samples: HashMap<OperationId, Vec<&Value>> = HashMap::new();
    for (scenario, views) in known.scenarios.iter().zip(&mut all).filter(|(scenario, _)| names_values(scenario)) {
        if matches!(scenario.purpose, Purpose::Rejects(_)) {
            views.extend(View::of_refusal(known, scenario));
            continue;
        }
        for view in views.iter_mut().filter(|_| !matches!(scenario.purpose, Purpose::Filters { .. })) {
            view.add_consistency_checks();
            view.add_relations();
            explained.extend(view.covered.iter().map(|keys| view.field(keys)).chain(view.cited.iter().cloned()));
        }
        for step in scenario.runs.iter().flat_map(|run| &run.exchanges[..scenario.position()]) {
            samples.entry(step.operation).or_default().extend(&step.reply);
        }
    }
    for (scenario, views) in known.scenarios.iter().zip(&mut all).filter(|(scenario, _)| names_values(scenario)) {
        for view in
            views.iter_mut().filter(|_| !matches!(scenario.purpose, Purpose::Filters { .. } | Purpose::Rejects(_)))
        {
            let is_main = scenario.purpose == Purpose::Succeeds && view.position == scenario.position();
            let others = samples.get(&view.call.operation).filter(|_| is_main && view.entry.is_none());
            view.add_constants(settings, others.map_or(&[], Vec::as_slice), is_main.then_some(&explained));
        }
    }
    all
}
