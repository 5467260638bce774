//! Tells the user what would be tested, what the suite leaves out, and what is wrong with the API.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::Result;
use antigen_events::{ExpectationSource, Exploration, Finding, FindingKind, PlannedOperation, Unreached};
use antigen_openapi::Spec;

use crate::call::{Call, OperationId};
use crate::explore::{self, Knowledge, Obstacle};
use crate::scenario::{Bug, Purpose, TestId};
use crate::{BuiltinSettings, render, suite};

/// A line names this many of the operations that give one undocumented status.
const MAX_NAMED: usize = 3;

/// In the order of trying, and then those that are left out. `settings` must not be live.
pub fn plan(settings: &BuiltinSettings) -> Result<Vec<PlannedOperation>> {
    let (spec, mut known) = (&settings.spec, explore::foresee(settings)?);
    suite::name_tests(settings, &mut known, &*render::renderer_for(settings));
    let mut tests: BTreeMap<OperationId, Vec<String>> = BTreeMap::new();
    for scenario in &known.scenarios {
        tests.entry(scenario.call.operation).or_default().push(scenario.name.name.to_string());
    }
    let is_planned = |id: &OperationId| tests.contains_key(id);
    let planned: Vec<_> = known.templates.reached.iter().filter(|(id, _)| is_planned(id)).collect();
    let others: Vec<_> = spec.operations.iter().enumerate().filter(|(id, _)| !is_planned(id)).collect();
    let tried = planned.into_iter().map(|(id, template)| PlannedOperation {
        operation: spec.operations[*id].to_string(),
        set_up: set_up(spec, &known, &template.call),
        tests: tests.remove(id).unwrap_or_default(),
        left_out: None,
    });
    let left_out = others.into_iter().map(|(id, operation)| {
        let reason = match known.obstacles.get(&id) {
            _ if settings.api.exclusions.matches(&operation.method, &operation.path) => "excluded".to_owned(),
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
    let mask = |text: &String| settings.secrets.mask_own_text(text);
    let describe = |finding: &Bug, set_up: Vec<String>, test: &TestId| {
        let source = match finding.kind {
            FindingKind::ServerDown | FindingKind::ServerError | FindingKind::SurvivesDelete => ExpectationSource::Http,
            FindingKind::LostWrite | FindingKind::FailingTest => ExpectationSource::SentValue,
            _ => ExpectationSource::Spec,
        };
        Finding {
            summary: mask(&finding.summary),
            test: test.name.to_string(),
            set_up,
            curl: settings.secrets.mask(&finding.curl),
            kind: finding.kind,
            operation: settings.spec.operations[finding.operation].to_string(),
            source,
            location: None,
            cause: mask(&finding.cause),
        }
    };
    let findings = known.scenarios.iter().filter_map(|scenario| {
        let finding = scenario.finding.as_ref()?;
        // The curl line is that of the last call, but for a lost write it is that of the write.
        let mut set_up = set_up(&settings.spec, known, &scenario.call);
        match &scenario.purpose {
            Purpose::KeepsWrite { write, .. } => set_up.truncate(*write),
            _ => set_up.extend(
                scenario.follow_up.iter().map(|_| settings.spec.operations[scenario.call.operation].to_string()),
            ),
        }
        Some(describe(finding, set_up, &scenario.name))
    });
    let of_plans = known.plans.iter().filter_map(|plan| {
        let last = plan.steps.iter().rposition(|step| step.call.operation == plan.operation)?;
        let set_up = plan.steps[..last].iter().map(|step| settings.spec.operations[step.call.operation].to_string());
        Some(describe(plan.finding.as_ref()?, set_up.collect(), &plan.name))
    });
    Exploration {
        unreached: untested(settings, known, false),
        left_out: untested(settings, known, true),
        findings: findings.chain(of_plans).collect(),
        spec_gaps: spec_gaps(&settings.spec, known),
        unmet_requirements: settings.requirements.iter().map(mask).collect(),
    }
}

fn set_up(spec: &Spec, known: &Knowledge, call: &Call) -> Vec<String> {
    known.templates.set_up(call).into_iter().map(|step| spec.operations[step].to_string()).collect()
}

/// The operations that are neither excluded nor tested: those that are not safe to call, or the others.
fn untested(settings: &BuiltinSettings, known: &Knowledge, are_left_out: bool) -> Vec<Unreached> {
    let logins = explore::logins(settings);
    let successes = known.scenarios.iter().filter(|it| it.purpose == Purpose::Succeeds && it.finding.is_none());
    let tested: BTreeSet<_> = successes.map(|scenario| scenario.call.operation).collect();
    let untested = settings.spec.operations.iter().enumerate().filter(|(id, operation)| {
        !tested.contains(id)
            && known.obstacles.get(id).is_some_and(|obstacle| obstacle.is_left_out) == are_left_out
            && !settings.api.exclusions.matches(&operation.method, &operation.path)
            && !logins.iter().any(|login| std::ptr::eq(*login, *operation))
    });
    let describe = |(id, operation): (OperationId, &antigen_openapi::Operation)| {
        let Obstacle { reason, remedy, .. } = known.obstacles.get(&id).cloned().unwrap_or_else(Obstacle::out_of_time);
        let earlier = std::iter::successors(Some(id), |id| known.obstacles.get(id)?.needs).skip(1);
        // Two operations may each need the other's thing.
        let chain: Vec<OperationId> = earlier.take(known.obstacles.len()).collect();
        let root = chain.last().filter(|root| known.obstacles.get(root).is_some_and(|it| it.needs.is_none()));
        let needs = root.map(|&root| settings.spec.operations[root].to_string());
        Unreached { operation: operation.to_string(), reason, remedy, needs }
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
