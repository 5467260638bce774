//! The part of a hearing that is about behaviour faults.

use antigen_engine::runner::Mode;
use antigen_engine::{Result, Unreached};
use antigen_report::Judged;

use super::Hearing;
use crate::behaviour::BehaviourPlan;
use crate::trial::{FaultSet, Injection, Lane, Lanes, OUT_OF_TIME, Testimony};
use crate::{JudgeSettings, verdict};

const NOT_REPLAYED: &str = "no test that has a case for it can be replayed";

pub struct Behaviours {
    pub plan: BehaviourPlan,
    pub testimonies: Vec<Vec<Testimony>>,
}

impl Behaviours {
    pub fn new(plan: BehaviourPlan) -> Self {
        Self { testimonies: vec![Vec::new(); plan.faults.len()], plan }
    }

    /// The places of this run's share.
    pub fn own(&self, settings: &JudgeSettings) -> Vec<usize> {
        (0..self.plan.faults.len()).filter(|&place| settings.shard.is_none_or(|shard| shard.takes(place))).collect()
    }
}

impl Hearing {
    pub async fn inject_behaviours<'a>(&mut self, lanes: &'a Lanes<'a>, settings: &JudgeSettings) -> Result<()> {
        let mut open = self.behaviours.own(settings);
        let Behaviours { plan, testimonies } = &mut self.behaviours;
        open.retain(|&fault| plan.faults[fault].excuse.is_none() && !plan.faults[fault].cases.is_empty());
        let injection = Injection { faults: &*plan, witnesses: &self.witnesses, secrets: &settings.secrets };
        injection.run(lanes, open, testimonies, &settings.events).await
    }

    pub async fn retry_void_behaviours<'a>(&mut self, lanes: &'a Lanes<'a>, settings: &JudgeSettings) -> Result<()> {
        let Behaviours { plan, testimonies } = &mut self.behaviours;
        let injection = Injection { faults: &*plan, witnesses: &self.witnesses, secrets: &settings.secrets };
        injection.run(lanes, injection.drop_void(testimonies), testimonies, &settings.events).await
    }

    pub(super) async fn show_behaviour(
        &self,
        lane: Lane<'_>,
        fault: usize,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let injection =
            Injection { faults: &self.behaviours.plan, witnesses: &self.witnesses, secrets: &settings.secrets };
        let (heard, outputs): (Vec<_>, _) = injection.run_alone(lane, fault, Mode::Shown).await?.into_iter().unzip();
        Ok((self.judged_behaviour(fault, &heard, settings), outputs))
    }

    /// With their places. An operation that was not safe to call has none.
    pub(super) fn judged_behaviours(
        &self,
        left_out: &[Unreached],
        settings: &JudgeSettings,
    ) -> (Vec<usize>, Vec<Judged>) {
        let Behaviours { plan, testimonies } = &self.behaviours;
        let mut own = self.behaviours.own(settings);
        own.retain(|&fault| left_out.iter().all(|it| it.operation != plan.faults[fault].operation.to_string()));
        own.into_iter().map(|fault| (fault, self.judged_behaviour(fault, &testimonies[fault], settings))).unzip()
    }

    fn judged_behaviour(&self, place: usize, heard: &[Testimony], settings: &JudgeSettings) -> Judged {
        let (plan, witnesses) = (&self.behaviours.plan, &self.witnesses);
        let has_fit_test = plan.receivers(place, witnesses).iter().any(|&it| witnesses[it].unfit().is_none());
        let unheard = match (has_fit_test, plan.faults[place].cases.is_empty()) {
            (true, _) => Some(OUT_OF_TIME),
            (_, false) => Some(NOT_REPLAYED),
            (_, true) => plan.faults[place].doubt,
        };
        verdict::judge_behaviour(&plan.faults[place], heard, witnesses, unheard, settings)
    }
}
