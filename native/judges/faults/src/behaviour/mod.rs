//! Behaviour faults are bugs of a server whose replies are all well formed. Each is simulated by rewriting one test's
//! recording.
//!
//! `endpoint` describes each operation, `bug` what could be wrong with it, `script` what a test did, and `play` what
//! that test would have received from a server with the bug.

mod bug;
mod endpoint;
mod entries;
mod play;
mod rewrite;
mod role;
mod rules;
mod script;
mod seen;
mod step;
mod wording;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use antigen_config::BehaviourKind;
use antigen_report::BehaviourWording;

use crate::JudgeSettings;
use crate::execution::{Change, FaultSet, TestCase};
use crate::plan::{Catalog, Scope};
use crate::replay::Rewrite;
use crate::traffic::{OperationName, Recording};
use bug::Bug;
use endpoint::Endpoint;
use script::Script;
use step::Step;

const NO_SPEC: &str = "There is no spec, so behaviour faults were planned only for the operations, parameters and \
    fields that the tests use.";
const NO_PROBE: &str = "the recording has no reply to this read without it";

#[derive(Default)]
pub struct BehaviourPlan {
    pub faults: Vec<Behaviour>,
    pub notice: Option<String>,
}

pub struct Behaviour {
    pub operation: OperationName,
    pub kind: BehaviourKind,
    /// What it is about, such as a parameter.
    pub subject: String,
    pub wording: BehaviourWording,
    pub excuse: Option<String>,
    /// The tests whose replies it would change, likeliest catcher first.
    pub cases: Vec<(usize, Arc<Rewrite>)>,
    /// Why a test may have such a case although none is known.
    pub doubt: Option<&'static str>,
    /// Whether a test might notice it in the application's own data, which no rewritten reply can show.
    pub may_show_in_data: bool,
}

impl Behaviour {
    pub fn id(&self) -> String {
        format!("{} {} {}", self.operation, self.subject, self.kind.name())
    }
}

impl BehaviourPlan {
    pub fn new(
        [recording, second]: [&Recording; 2],
        catalog: &Catalog,
        test_cases: &[TestCase],
        settings: &JudgeSettings,
    ) -> Self {
        let (scope, twins) = (Scope::of(&settings.config), recording.twins(second));
        let mut endpoints = settings.spec.as_ref().map(Endpoint::all_of).unwrap_or_default();
        let steps = Step::all_of(recording, &twins, catalog, settings.spec.as_deref());
        seen::complete(&mut endpoints, &steps, settings.spec.is_none());
        let by_name: HashMap<&OperationName, &Endpoint> = endpoints.iter().map(|it| (&it.name, it)).collect();
        let scripts: Vec<Script> = test_cases.iter().map(|it| Script::of(&it.exchanges(), &steps, &by_name)).collect();
        let world = play::World::of(&scripts);

        let with_application = test_cases.iter().filter(|it| it.needs_application() && it.unfit().is_none());
        let requests = with_application.flat_map(TestCase::exchanges).map(|it| &recording.exchanges[it].request);
        let watched_writes: HashSet<_> = requests.filter(|it| !it.only_reads()).map(|it| &it.operation).collect();
        let is_wanted = |endpoint: &&Endpoint| {
            let OperationName { method, path, .. } = &endpoint.name;
            !settings.target.exclusions.matches(method, path) && scope.covers_operation(&endpoint.name)
        };
        let wanted: Vec<&Endpoint> = endpoints.iter().filter(is_wanted).collect();
        let plan = |(endpoint, bug): (Option<&Endpoint>, Bug)| {
            let operation = endpoint.map_or_else(bug::any_operation, |it| it.name.clone());
            let (kind, subject) = (bug.kind(), bug.subject());
            let (cases, lacks_probe) = world.cases(endpoint, &bug);
            Behaviour {
                excuse: scope.waiver_of(&operation, &subject, kind.name()),
                wording: wording::of(&operation, &bug),
                cases: cases.into_iter().map(|(test_case, rewrite)| (test_case, Arc::new(rewrite))).collect(),
                doubt: lacks_probe.then_some(NO_PROBE),
                may_show_in_data: watched_writes.contains(&operation)
                    && matches!(kind, BehaviourKind::LostWrite | BehaviourKind::OverReach),
                operation,
                kind,
                subject,
            }
        };
        let faults: Vec<Behaviour> = bug::all_of(&wanted, &endpoints).into_iter().map(plan).collect();
        let notice = (settings.spec.is_none() && !faults.is_empty()).then(|| NO_SPEC.to_owned());
        Self { faults, notice }
    }
}

impl FaultSet for BehaviourPlan {
    fn name(&self) -> &'static str {
        "behaviour faults"
    }

    fn receivers(&self, fault: usize, test_cases: &[TestCase]) -> Vec<usize> {
        let all = self.faults[fault].cases.iter().map(|(test_case, _)| *test_case);
        // These faults cannot be given to a test that runs against the live server, since that server does not have the
        // bug.
        all.filter(|&test_case| !test_cases[test_case].is_live).collect()
    }

    fn change(&self, fault: usize, test_case: usize) -> Change {
        let case = self.faults[fault].cases.iter().find(|(known, _)| *known == test_case);
        case.map_or(Change::None, |(_, rewrite)| Change::Behaviour(Arc::clone(rewrite)))
    }

    fn share_a_batch(&self, one: usize, other: usize) -> bool {
        self.faults[one].operation == self.faults[other].operation
    }
}
