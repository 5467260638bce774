//! The faults in single replies, as a set to be injected.

use std::collections::HashMap;
use std::sync::Arc;

use antigen_config::FaultKind;

use super::{Change, FaultSet, ResultCache, TestCase, TestOutcome};
use crate::plan::{Plan, Planned};
use crate::traffic::Recording;

const PROBES_OF_A_KIND: usize = 100;

pub struct FieldFaults<'a> {
    plan: &'a Plan,
    result_cache: &'a ResultCache,
    /// For each exchange, the tests that make it, each with how unlikely it is to check that reply.
    receivers: HashMap<usize, Vec<(Cost, usize)>>,
}

/// A test checks the reply to its last call most closely, and a short test is quick to run.
type Cost = (usize, usize);

impl<'a> FieldFaults<'a> {
    pub fn new(plan: &'a Plan, recording: &Recording, test_cases: &[TestCase], result_cache: &'a ResultCache) -> Self {
        let mut receivers: HashMap<usize, Vec<_>> = HashMap::new();
        for (test_case, script) in test_cases.iter().map(TestCase::exchanges).enumerate() {
            // A whole command is the slowest to run.
            let mut calls_after = if test_cases[test_case].is_whole_command() { usize::MAX / 2 } else { 0 };
            for &exchange in script.iter().rev() {
                receivers.entry(exchange).or_default().push(((calls_after, script.len()), test_case));
                calls_after += usize::from(recording.exchanges[exchange].request.operation.method != "DELETE");
            }
        }
        Self { plan, result_cache, receivers }
    }

    /// The faults that are likeliest to make a test fail. Most tests check a status, and the rest check that a field is
    /// there. `None` if the user has excluded all of the test's replies.
    pub fn plainest_for(&self, test_case: &TestCase) -> Option<Vec<usize>> {
        let (exchanges, faults) = (test_case.exchanges(), &self.plan.faults);
        let is_received = |it: &Planned| exchanges.iter().any(|exchange| it.offered_by.binary_search(exchange).is_ok());
        let received: Vec<usize> = (0..faults.len()).filter(|&fault| is_received(&faults[fault])).collect();
        let of_kind = |kind| {
            received.iter().copied().filter(move |&fault| faults[fault].fault.kind == kind).take(PROBES_OF_A_KIND)
        };
        let kinds = [FaultKind::WrongStatus, FaultKind::MissingField, FaultKind::WrongValue];
        (!received.is_empty()).then(|| kinds.into_iter().flat_map(of_kind).collect())
    }
}

impl FaultSet for FieldFaults<'_> {
    fn receivers(&self, fault: usize, _: &[TestCase]) -> Vec<usize> {
        let exchanges = self.plan.faults[fault].offered_by.iter();
        let mut ranked: Vec<_> = exchanges.filter_map(|exchange| self.receivers.get(exchange)).flatten().collect();
        ranked.sort_unstable();
        let test_cases: indexmap::IndexSet<usize> = ranked.into_iter().map(|(_, test_case)| *test_case).collect();
        test_cases.into_iter().collect()
    }

    fn change(&self, fault: usize, _: usize) -> Change {
        Change::Fault(Arc::clone(&self.plan.faults[fault].fault), Arc::clone(&self.plan.catalog))
    }

    fn share_a_batch(&self, one: usize, other: usize) -> bool {
        self.plan.faults[one].fault.reply == self.plan.faults[other].fault.reply
    }

    fn confirm_each_other(&self, one: usize, other: usize) -> bool {
        self.plan.faults[one].fault.field == self.plan.faults[other].fault.field
    }

    fn recall(&self, fault: usize, test_case: usize) -> Option<TestOutcome> {
        self.result_cache.recall(test_case, &self.plan.faults[fault].fault)
    }
}
