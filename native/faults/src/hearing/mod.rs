//! The judging of one suite: its controls, its harmless changes and its faults.

mod behaviours;
mod summing_up;

use std::collections::HashSet;
use std::sync::Arc;

use antigen_api::glob_matches;
use antigen_engine::runner::{Mode, Runner};
use antigen_engine::{Error, ReferenceCheck, Result, TestName, TestNote};
use antigen_report::Judged;

use crate::behaviour::BehaviourPlan;
use crate::body::Harmless;
use crate::judge::{CleanRun, run_live};
use crate::plan::{Plan, Scope};
use crate::traffic::Recording;
use crate::trial::{FieldFaults, Injection, Lane, Lanes, Memory, OUT_OF_TIME, Testimony, Witness, find_brittleness};
use crate::{JudgeSettings, ReferenceSample, verdict};
use behaviours::Behaviours;

/// A test that failed its second live run may be flaky, or may just need fresh state. This many controls tell which.
const CONTROLS_ON_SUSPICION: usize = 10;
const NO_FIT_TEST: &str = "no test that received the reply is fit to judge";

pub struct Hearing {
    pub runner: Arc<dyn Runner>,
    pub recording: Arc<Recording>,
    second: Recording,
    /// By exchange, whether a test itself gets the reply.
    received: Vec<bool>,
    witnesses: Vec<Witness>,
    plan: Plan,
    memory: Memory,
    behaviours: Behaviours,
    /// By fault. Those that have been dealt with have the reason to give if no test was heard.
    unheard: Vec<Option<&'static str>>,
    testimonies: Vec<Vec<Testimony>>,
    brittle: Vec<TestNote>,
    strict: Vec<TestNote>,
    able_to_fail: Vec<TestName>,
    reference: Option<ReferenceCheck>,
}

/// The work that comes before any plan.
enum Opening<Live, Alone> {
    Live(Live),
    Alone(Alone),
}

impl Hearing {
    /// Makes the second live run and the first controls, side by side, and then the plan.
    pub async fn open<'a>(lanes: &'a Lanes<'a>, clean_run: CleanRun, settings: &JudgeSettings) -> Result<Self> {
        let (CleanRun { runner, recording, mut second }, scope) = (clean_run, Scope::of(&settings.config));
        if settings.recording.is_some() {
            recording.note_data(&settings.secrets);
        }
        let may_go_live = settings.config.validation.live_fallback && settings.recording.is_none();
        let tests = recording.passed_tests().filter(|&test| !scope.leaves_out(&recording.nodes[test].test.name));
        let jobs = second.is_none().then_some(Opening::Live(())).into_iter().chain(tests.map(Opening::Alone)).collect();
        let opened = lanes.share(jobs, async |lane, job| {
            Ok(match job {
                Opening::Live(()) => Opening::Live(run_live(lane, settings, false).await?.0),
                Opening::Alone(_) if lane.time_left().is_zero() => Opening::Alone(None),
                Opening::Alone(test) => Opening::Alone(Some(Witness::call(lane, &recording, test, may_go_live).await?)),
            })
        });
        let mut witnesses = Vec::new();
        for result in opened.await? {
            match result {
                Opening::Live(recording) => second = Some(recording),
                Opening::Alone(witness) => witnesses.extend(witness),
            }
        }
        runner.end_live_worker().await;
        tracing::debug!("the second live run and {} controls are done", witnesses.len());

        // A server in the tests' own JVM makes calls while it serves one, and their replies reach no test.
        let asked: HashSet<usize> = witnesses.iter().flat_map(Witness::exchanges).collect();
        let is_received = |exchange: usize| !recording.exchanges[exchange].overlaps || asked.contains(&exchange);
        let received = (0..recording.exchanges.len()).map(is_received).collect();
        let second = second.unwrap_or_default();
        let plan = Plan::new(&recording, &second, settings.spec.as_deref(), &scope, &is_received);
        let behaviours =
            Behaviours::new(BehaviourPlan::new([&recording, &second], &plan.catalog, &witnesses, settings));
        let memory = Some(&*settings.memory).filter(|_| !settings.is_fresh);
        let memory = Memory::open(memory, &*runner, &recording, &plan, &witnesses);
        tracing::debug!("{} faults are planned", plan.faults.len());
        let (unheard, testimonies) = (vec![None; plan.faults.len()], vec![Vec::new(); plan.faults.len()]);
        let (brittle, strict, able_to_fail, reference) = Default::default();
        Ok(Self {
            runner,
            recording,
            second,
            received,
            witnesses,
            plan,
            memory,
            behaviours,
            unheard,
            testimonies,
            brittle,
            strict,
            able_to_fail,
            reference,
        })
    }

    /// Finds the tests that fail on something harmless.
    pub async fn examine<'a>(&mut self, lanes: &'a Lanes<'a>, settings: &JudgeSettings) -> Result<()> {
        let jobs = self.witnesses.iter().enumerate().collect();
        let notes =
            lanes.share(jobs, |lane, (place, witness)| self.examine_one(lane, place, witness, settings)).await?;
        for (note, is_strict) in notes.into_iter().flatten() {
            if is_strict { &mut self.strict } else { &mut self.brittle }.push(note);
        }
        tracing::debug!("the harmless changes are done");
        Ok(())
    }

    /// The note on a test, and whether it is merely strict.
    async fn examine_one(
        &self,
        lane: Lane<'_>,
        place: usize,
        witness: &Witness,
        settings: &JudgeSettings,
    ) -> Result<Option<(TestNote, bool)>> {
        let note = |reason: String| TestNote { test: witness.name.clone(), reason: settings.present_reason(&reason) };
        if let Some(problem) = self.second.problem_of(witness.id()).filter(|_| !lane.time_left().is_zero()) {
            for _ in 0..CONTROLS_ON_SUSPICION {
                if witness.unfit().is_none() {
                    witness.control(lane).await?;
                }
            }
            return Ok(Some((note(format!("It fails when the suite is run a second time: {problem}")), false)));
        }
        if witness.exchanges().is_empty() || settings.shard.is_some_and(|shard| !shard.takes(place)) {
            return Ok(None);
        }
        let found = find_brittleness(lane, witness, &self.plan.catalog).await?;
        let is_users = settings.users_classes.iter().any(|glob| glob_matches(glob, &witness.name.class));
        Ok(found.first().map(|(change, message)| {
            let is_strict = is_users && *change == Harmless::NewField;
            // A strict test needs no repair, so one line is enough.
            let message = if is_strict { message.lines().next().unwrap_or_default() } else { message };
            (note(format!("It fails when {}: {message}", change.description())), is_strict)
        }))
    }

    /// Injects this run's share of the faults on the gate, or of those off it.
    pub async fn inject<'a>(&mut self, lanes: &'a Lanes<'a>, is_gated: bool, settings: &JudgeSettings) -> Result<()> {
        let faults = &self.plan.faults;
        let all: Vec<usize> = (0..faults.len()).filter(|&fault| faults[fault].is_gated == is_gated).collect();
        // A field's faults stay together, since they confirm each other.
        let field = |fault: &usize| (&faults[*fault].fault.reply, &faults[*fault].fault.field);
        let fields = all.chunk_by(|one, next| field(one) == field(next)).enumerate();
        let own = fields.filter(|(place, _)| settings.shard.is_none_or(|shard| shard.takes(*place)));
        let own: Vec<usize> = own.flat_map(|(_, faults)| faults.iter().copied()).collect();

        let open = own.iter().copied().filter(|&fault| faults[fault].excuse.is_none()).collect();
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.witnesses, &self.memory);
        let injection = Injection { faults: &faults, witnesses: &self.witnesses, secrets: &settings.secrets };
        injection.run(lanes, open, &mut self.testimonies, &settings.events).await?;
        let reason = if lanes.first().time_left().is_zero() { OUT_OF_TIME } else { NO_FIT_TEST };
        own.into_iter().for_each(|fault| self.unheard[fault] = Some(reason));
        Ok(())
    }

    /// Finds the tests that can fail at all. No verdict depends on it.
    pub async fn probe<'a>(&mut self, lanes: &'a Lanes<'a>, settings: &JudgeSettings) -> Result<()> {
        if !settings.probes_each_test {
            return Ok(());
        }
        let heard = self.testimonies.iter().chain(&self.behaviours.testimonies).flatten();
        let catchers: HashSet<usize> = heard.filter(|it| it.is_catch()).map(|it| it.witness).collect();
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.witnesses, &self.memory);
        let injection = Injection { faults: &faults, witnesses: &self.witnesses, secrets: &settings.secrets };
        let probe = async |lane, witness: usize| {
            let is_able = catchers.contains(&witness)
                || match faults.plainest_for(&self.witnesses[witness]) {
                    Some(plainest) => injection.can_fail(lane, witness, plainest).await?,
                    None => true,
                };
            Ok(is_able.then(|| self.witnesses[witness].name.clone()))
        };
        self.able_to_fail =
            lanes.share((0..self.witnesses.len()).collect(), probe).await?.into_iter().flatten().collect();
        Ok(())
    }

    /// Reaches a sample of the verdicts again, with a new worker for each run.
    pub async fn check_against_reference<'a>(
        &mut self,
        lanes: &'a Lanes<'a>,
        sample: ReferenceSample,
        settings: &JudgeSettings,
    ) -> Result<()> {
        let mut faults: Vec<usize> =
            (0..self.plan.faults.len()).filter(|&it| !self.testimonies[it].is_empty()).collect();
        fastrand::Rng::with_seed(sample.seed).shuffle(&mut faults);
        faults.truncate(sample.size);
        settings.events.notice(format!("Reaching {} verdicts again, with a new worker for each run...", faults.len()));
        let compare = async |lane, fault: usize| {
            let slow = self.judge_alone(lane, fault, Mode::Reference, settings).await?.0;
            let fast = self.judged(fault, &self.testimonies[fault], settings).verdict;
            Ok((fast != slow.verdict)
                .then(|| format!("{}: {}, and {} in the reference run", slow.id, fast.name(), slow.verdict.name())))
        };
        let sampled = faults.len();
        let disagreements = lanes.share(faults, compare).await?.into_iter().flatten().collect();
        self.reference = Some(ReferenceCheck { sampled, disagreements });
        Ok(())
    }

    /// Any run may set a test aside, a probe or a reference run too. What it caught is then put to the others.
    pub async fn retry_void_catches<'a>(&mut self, lanes: &'a Lanes<'a>, settings: &JudgeSettings) -> Result<()> {
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.witnesses, &self.memory);
        let injection = Injection { faults: &faults, witnesses: &self.witnesses, secrets: &settings.secrets };
        let reopened = injection.drop_void(&mut self.testimonies);
        injection.run(lanes, reopened, &mut self.testimonies, &settings.events).await
    }

    pub async fn replay<'a>(
        &self,
        lanes: &'a Lanes<'a>,
        name: &str,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let ids =
            self.plan.faults.iter().map(|it| it.fault.id()).chain(self.behaviours.plan.faults.iter().map(|it| it.id()));
        let names: Vec<String> = ids.map(|id| settings.secrets.mask_own_text(&id)).collect();
        let fault =
            names.iter().position(|known| known.split_whitespace().eq(name.split_whitespace())).ok_or_else(|| {
                let nearest = names.iter().min_by_key(|known| strsim::levenshtein(known, name));
                let hint = nearest.map_or("The tests received no reply that could be given one.".to_owned(), |it| {
                    format!("Did you mean '{it}'?")
                });
                Error::bad_input(format!("The tests' replies offer no fault '{name}'")).hint(hint)
            })?;
        match fault.checked_sub(self.plan.faults.len()) {
            Some(behaviour) => self.show_behaviour(lanes.first(), behaviour, settings).await,
            None => self.judge_alone(lanes.first(), fault, Mode::Shown, settings).await,
        }
    }

    async fn judge_alone(
        &self,
        lane: Lane<'_>,
        fault: usize,
        mode: Mode,
        settings: &JudgeSettings,
    ) -> Result<(Judged, Vec<String>)> {
        let faults = FieldFaults::new(&self.plan, &self.recording, &self.witnesses, &self.memory);
        let injection = Injection { faults: &faults, witnesses: &self.witnesses, secrets: &settings.secrets };
        let (heard, outputs): (Vec<_>, _) = injection.run_alone(lane, fault, mode).await?.into_iter().unzip();
        Ok((self.judged(fault, &heard, settings), outputs))
    }

    fn judged(&self, fault: usize, heard: &[Testimony], settings: &JudgeSettings) -> Judged {
        let offered_by = &self.plan.faults[fault].offered_by;
        let receives = |witness: &Witness| witness.exchanges().iter().any(|it| offered_by.binary_search(it).is_ok());
        let denied = self.witnesses.iter().find_map(|it| {
            let reason = it.fatal_denial().filter(|_| heard.is_empty() && receives(it))?;
            Some(format!("{}: {}", it.name, settings.present_reason(reason)))
        });
        let unheard = denied.as_deref().or(self.unheard[fault]).unwrap_or(NO_FIT_TEST);
        verdict::judge(&self.plan.faults[fault], heard, &self.witnesses, unheard, settings.advice, &settings.secrets)
    }
}
