//! The part of a fault run that is about behaviour faults.

use antigen_base::Result;
use antigen_events::Unreached;
use antigen_report::Judged;
use antigen_runner::Mode;

use super::FaultRun;
use crate::behaviour::BehaviourPlan;
use crate::execution::{FaultSet, Injection, OUT_OF_TIME, TestResult, Worker, Workers};
use crate::{JudgeSettings, verdict};

const NOT_REPLAYED: &str = "no test that has a case for it can be replayed";

pub struct Behaviours {
    pub plan: BehaviourPlan,
    pub test_results: Vec<Vec<TestResult>>,
}

impl Behaviours {
    pub fn new(plan: BehaviourPlan) -> Self {
        Self { test_results: vec![Vec::new(); plan.faults.len()], plan }
    }

    /// The indexes of this run's share.
    pub fn own(&self, settings: &JudgeSettings) -> Vec<usize> {
        (0..self.plan.faults.len()).filter(|&index| settings.shard.is_none_or(|shard| shard.takes(index))).collect()
    }
}

impl FaultRun {
    pub async fn inject_behaviours<'a>(&mut self, workers: &'a Workers<'a>, settings: &JudgeSettings) -> Result<()> {
        let mut open = self.behaviours.own(settings);
        let Behaviours { plan, test_results } = &mut self.behaviours;
        open.retain(|&fault| plan.faults[fault].excuse.is_none() && !plan.faults[fault].cases.is_empty());
        let injection = Injection { faults: &*plan, test_cases: &self.test_cases, secrets: &settings.secrets };
        injection.run(workers, open, test_results, &settings.events).await
    }

    pub async fn retry_void_behaviours<'a>(
        &mut self,
        workers: &'a Workers<'a>,
        settings: &JudgeSettings,
    ) -> Result<()> {
        let Behaviours { plan, test_results } = &mut self.behaviours;
        let injection = Injection { faults: &*plan, test_cases: &self.test_cases, secrets: &settings.secrets };
        injection.run(workers, injection.drop_void(test_results), test_results, &settings.events).await
    }

    pub(super) async fn show_behaviour(
        &self,
        worker: Worker<'_>,
        fault: usize,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let injection =
            Injection { faults: &self.behaviours.plan, test_cases: &self.test_cases, secrets: &settings.secrets };
        let (results, outputs): (Vec<_>, _) =
            injection.run_alone(worker, fault, Mode::Shown).await?.into_iter().unzip();
        Ok((self.judged_behaviour(fault, &results, settings), outputs))
    }

    /// With their indexes. An operation that was not safe to call has none.
    pub(super) fn judged_behaviours(
        &self,
        left_out: &[Unreached],
        settings: &JudgeSettings,
    ) -> (Vec<usize>, Vec<Judged>) {
        let Behaviours { plan, test_results } = &self.behaviours;
        let mut own = self.behaviours.own(settings);
        own.retain(|&fault| left_out.iter().all(|it| it.operation != plan.faults[fault].operation.to_string()));
        own.into_iter().map(|fault| (fault, self.judged_behaviour(fault, &test_results[fault], settings))).unzip()
    }

    fn judged_behaviour(&self, index: usize, results: &[TestResult], settings: &JudgeSettings) -> Judged {
        let (plan, test_cases) = (&self.behaviours.plan, &self.test_cases);
        let has_fit_test = plan.receivers(index, test_cases).iter().any(|&it| test_cases[it].unfit().is_none());
        let skip_reasons = match (has_fit_test, plan.faults[index].cases.is_empty()) {
            (true, _) => Some(OUT_OF_TIME),
            (_, false) => Some(NOT_REPLAYED),
            (_, true) => plan.faults[index].doubt,
        };
        verdict::judge_behaviour(&plan.faults[index], results, test_cases, skip_reasons, settings)
    }
}
