//! Tells the user what would be tested, what the suite leaves out, and what is wrong with the API.

use std::collections::{BTreeMap, BTreeSet};

use antigen_engine::{Exploration, Finding, Observation, PlannedOperation, Result, Unreached};
use antigen_openapi::Spec;

use crate::call::{Call, OperationId};
use crate::explore::{self, Knowledge, Obstacle};
use crate::scenario::Purpose;
use crate::{BuiltinSettings, java};

/// A line names this many of the operations that give one undocumented status.
const MAX_NAMED: usize = 3;

/// In the order of trying, and then those that are left out. `settings` must not be live.
pub fn plan(settings: &BuiltinSettings) -> Result<Vec<PlannedOperation>> {
    let (spec, mut known) = (&settings.spec, explore::foresee(settings)?);
    java::name_tests(spec, &mut known.scenarios);
    let mut tests: BTreeMap<OperationId, Vec<String>> = BTreeMap::new();
    for scenario in &known.scenarios {
        tests.entry(scenario.call.operation).or_default().push(format!("{}.{}", scenario.name.0, scenario.name.1));
    }
    let tried = known.recipes.reached.iter().map(|(id, recipe)| PlannedOperation {
        operation: spec.operations[*id].to_string(),
        set_up: set_up(spec, &known, &recipe.call),
        tests: tests.remove(id).unwrap_or_default(),
        left_out: None,
    });
    let others = spec.operations.iter().enumerate().filter(|(id, _)| !known.recipes.reached.contains_key(id));
    let left_out = others.map(|(id, operation)| {
        let reason = match known.obstacles.get(&id) {
            _ if settings.api.exclusions.excludes(&operation.method, &operation.path) => "excluded".to_owned(),
            Some(obstacle) => format!("{}. {}", obstacle.reason, obstacle.remedy),
            None => "it is the login, which every test calls".to_owned(),
        };
        PlannedOperation {
            operation: operation.to_string(),
            set_up: Vec::new(),
            tests: Vec::new(),
            left_out: Some(reason),
        }
    });
    Ok(tried.chain(left_out).collect())
}

pub fn exploration(settings: &BuiltinSettings, known: &Knowledge) -> Exploration {
    let mask = |text: &String| settings.secrets.mask(text);
    let findings = known.scenarios.iter().filter_map(|scenario| {
        let (finding, (class, method)) = (scenario.finding.as_ref()?, &scenario.name);
        let mut set_up = set_up(&settings.spec, known, &scenario.call);
        set_up.extend(scenario.follow_up.iter().map(|_| settings.spec.operations[scenario.call.operation].to_string()));
        Some(Finding {
            summary: mask(&finding.summary),
            test: format!("{class}.{method}"),
            set_up,
            curl: mask(&finding.curl),
        })
    });
    Exploration {
        unreached: unreached(settings, known),
        findings: findings.collect(),
        spec_gaps: spec_gaps(&settings.spec, known),
        unmet_requirements: settings.requirements.iter().map(mask).collect(),
    }
}

/// The first exchange of each operation and status.
pub fn observations(spec: &Spec, known: &Knowledge) -> Vec<Observation> {
    let mut first = BTreeMap::new();
    let runs = known.scenarios.iter().filter(|scenario| scenario.finding.is_none()).flat_map(|it| it.runs.first());
    for exchange in runs.flat_map(|run| &run.exchanges) {
        first.entry((exchange.operation, exchange.status)).or_insert_with(|| Observation {
            operation: spec.operations[exchange.operation].to_string(),
            status: exchange.status,
            sent: exchange.sent.clone(),
            reply: exchange.reply.clone().unwrap_or_default(),
        });
    }
    first.into_values().collect()
}

fn set_up(spec: &Spec, known: &Knowledge, call: &Call) -> Vec<String> {
    known.recipes.set_up(call).into_iter().map(|step| spec.operations[step].to_string()).collect()
}

/// Each operation that is neither excluded nor tested.
fn unreached(settings: &BuiltinSettings, known: &Knowledge) -> Vec<Unreached> {
    let logins = explore::logins(settings);
    let successes = known.scenarios.iter().filter(|it| it.purpose == Purpose::Succeeds && it.finding.is_none());
    let tested: BTreeSet<_> = successes.map(|scenario| scenario.call.operation).collect();
    let untested = settings.spec.operations.iter().enumerate().filter(|(id, operation)| {
        !tested.contains(id)
            && !settings.api.exclusions.excludes(&operation.method, &operation.path)
            && !logins.iter().any(|login| std::ptr::eq(*login, *operation))
    });
    let describe = |(id, operation): (OperationId, &antigen_openapi::Operation)| {
        let Obstacle { reason, remedy } = known.obstacles.get(&id).cloned().unwrap_or_else(Obstacle::out_of_time);
        Unreached { operation: operation.to_string(), reason, remedy }
    };
    untested.map(describe).collect()
}

fn spec_gaps(spec: &Spec, known: &Knowledge) -> Vec<String> {
    let mut gaps: BTreeMap<u16, BTreeSet<OperationId>> = BTreeMap::new();
    let runs = known.scenarios.iter().filter(|scenario| scenario.finding.is_none()).flat_map(|it| it.runs.first());
    for exchange in runs.flat_map(|run| &run.exchanges).filter(|exchange| exchange.status >= 400) {
        if spec.operations[exchange.operation].response(exchange.status).is_none() {
            gaps.entry(exchange.status).or_default().insert(exchange.operation);
        }
    }
    let line = |(status, operations): (u16, BTreeSet<OperationId>)| {
        let mut named: Vec<String> =
            operations.iter().take(MAX_NAMED).map(|&id| spec.operations[id].to_string()).collect();
        named.extend((operations.len() > MAX_NAMED).then(|| format!("and {} more", operations.len() - MAX_NAMED)));
        format!("{status} from {}", named.join(", "))
    };
    gaps.into_iter().map(line).collect()
}
