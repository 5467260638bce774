//! Runs each test as it will be written, more than once, and keeps those that behave the same every time.

use antigen_engine::{Feedback, Result, TestName};
use antigen_openapi::Shape;
use serde_json::Value;

use super::{Explorer, Trial};
use crate::call::{Exchange, Key, OperationId, Part, Run, last_name, leaves, value_at};
use crate::expect::Form;
use crate::recipes::only_reads;
use crate::scenario::{Purpose, Scenario, propose};
use crate::words;

/// The first round leaves behind whatever cannot be deleted, and the second sees lists with that in them.
const ROUNDS: usize = 2;
/// A reply with more fields than this is a document, such as the API's own spec, and no one would read its test.
const MAX_FIELDS: usize = 1500;
/// A test is loosened when it first fails, and dropped when it fails again.
const MAX_STRIKES: u32 = 2;

impl Explorer<'_> {
    pub(super) fn observe_all(&mut self) -> Result<()> {
        let (auth, recipes) = (&self.settings.api.auth, &self.known.recipes);
        let has_credentials = auth.login.is_some() || !auth.headers.is_empty();
        let all = recipes.reached.keys().flat_map(|&id| propose(self.spec, recipes, id, has_credentials));
        let mut scenarios: Vec<Scenario> = all.collect();
        if !self.settings.live {
            scenarios.retain(|scenario| scenario.purpose == Purpose::Succeeds);
            scenarios.iter_mut().for_each(|scenario| scenario.follow_up = None);
        }
        self.known.scenarios = scenarios;
        for _ in 0..if self.settings.live { ROUNDS } else { 1 } {
            self.observe_each(|_| true)?;
        }
        self.known.scenarios.retain(|scenario| !scenario.runs.is_empty());
        self.note_crashes();
        self.known.scenarios.sort_by_key(|scenario| (scenario.call.operation, scenario.finding.is_some()));
        Ok(())
    }

    /// Acts on what the last attempt showed. Watching a test again adds the forms of reply that it had not seen.
    pub(super) fn revise(&mut self, feedback: &Feedback) -> Result<()> {
        let (faulty, weak): (Vec<&TestName>, Vec<&TestName>) = match feedback {
            Feedback::TestFailures(failures) => (failures.iter().map(|failure| &failure.test).collect(), Vec::new()),
            Feedback::BelowGoal(judgement) => (
                judgement.brittle.iter().chain(&judgement.set_aside).map(|note| &note.test).collect(),
                judgement.escapes.iter().flat_map(|escape| &escape.seen_by).collect(),
            ),
            Feedback::CompileErrors(errors) => {
                let is_broken =
                    |class: &str| errors.iter().any(|error| error.file.ends_with(&format!("/{class}.java")));
                self.drop_tests("its test did not compile", |scenario| is_broken(&scenario.name.0));
                return Ok(());
            }
            Feedback::Stalled(_) => return Ok(()),
        };
        let is_among = |tests: &[&TestName], scenario: &Scenario| {
            tests
                .iter()
                .any(|test| test.method == scenario.name.1 && test.class.rsplit('.').next() == Some(&scenario.name.0))
        };
        for scenario in &mut self.known.scenarios {
            scenario.strikes += u32::from(is_among(&faulty, scenario));
        }
        self.drop_tests("its test did not pass reliably", |scenario| scenario.strikes >= MAX_STRIKES);
        for _ in 0..ROUNDS {
            self.observe_each(|scenario| is_among(&faulty, scenario) || is_among(&weak, scenario))?;
        }
        Ok(())
    }

    fn drop_tests(&mut self, reason: &str, is_dropped: impl Fn(&Scenario) -> bool) {
        for dropped in self.known.scenarios.extract_if(.., |scenario| is_dropped(scenario)) {
            if dropped.purpose == Purpose::Succeeds {
                self.known.obstacles.insert(dropped.call.operation, reason.to_owned());
            }
        }
    }

    fn observe_each(&mut self, is_chosen: impl Fn(&Scenario) -> bool) -> Result<()> {
        let mut scenarios: Vec<(usize, Scenario)> =
            std::mem::take(&mut self.known.scenarios).into_iter().enumerate().collect();
        // Tests with the same set-up share it until one changes it, so those that do come last.
        let changes = |scenario: &Scenario| {
            scenario.purpose == Purpose::Succeeds && !only_reads(self.operation(scenario.call.operation))
        };
        scenarios.sort_by_cached_key(|(_, scenario)| (self.known.recipes.set_up(&scenario.call), changes(scenario)));
        let (mut kept, mut guarded, mut last_set_up) = (Vec::new(), Vec::new(), Vec::new());
        for (place, mut scenario) in scenarios {
            // One test of missing credentials for each resource says all there is to say.
            let guards = scenario.purpose == Purpose::NoCredentials;
            let resource = words::resource(self.operation(scenario.call.operation));
            if guards && guarded.contains(&resource) {
                continue;
            }
            // A list must not seem to be filled by what another test's set-up made.
            let set_up = self.known.recipes.set_up(&scenario.call);
            if !set_up.starts_with(&std::mem::replace(&mut last_set_up, set_up.clone())) {
                self.release_prepared(0)?;
            }
            if self.is_late() || scenario.finding.is_some() || !is_chosen(&scenario) || self.observe(&mut scenario)? {
                guarded.extend(guards.then_some(resource));
                kept.push((place, scenario));
            }
        }
        kept.sort_by_key(|(place, _)| *place);
        self.known.scenarios.splice(..0, kept.into_iter().map(|(_, scenario)| scenario));
        self.release_prepared(0)
    }

    /// Runs a test once more. False where it is not fit to keep.
    fn observe(&mut self, scenario: &mut Scenario) -> Result<bool> {
        let id = scenario.call.operation;
        let mut trial = self.try_call(&scenario.call)?;
        let repeats = |run: &Run, runs: &[Run]| {
            let same_status = |(one, other): (&Exchange, &Exchange)| one.status == other.status;
            runs.iter().all(|earlier| earlier.exchanges.iter().zip(&run.exchanges).all(same_status))
        };
        let is_steady = trial.was_sent && repeats(&trial.run, &scenario.runs);
        let works = is_steady && scenario.purpose.accepts(trial.exchange.status);
        let mut keeps_follow_up = true;
        if let Some(read) = scenario.follow_up.as_ref().filter(|_| works) {
            let reply = self.server.send(read, &mut trial.run, &self.known.recipes)?;
            keeps_follow_up = self.shows_effect(id, &reply) && repeats(&trial.run, &scenario.runs);
        }
        self.finish(&trial)?;
        let Trial { exchange, mut run, .. } = trial;
        if is_steady && !(works && keeps_follow_up) {
            self.note_finding(scenario, &run);
        }
        let is_document = self.settings.live && Form::of(&exchange.reply, &Shape::unknown()).size() > MAX_FIELDS;
        if !works || is_document {
            if scenario.purpose == Purpose::Succeeds && is_document {
                self.known.obstacles.insert(id, format!("its reply has more than {MAX_FIELDS} fields to check"));
            } else if scenario.purpose == Purpose::Succeeds {
                self.note_obstacle(id, &exchange);
            }
            return Ok(false);
        }
        if !keeps_follow_up {
            scenario.follow_up = None;
            let length = run.exchanges.len() - 1;
            scenario.runs.iter_mut().chain([&mut run]).for_each(|run| run.exchanges.truncate(length));
        }
        scenario.runs.push(run);
        Ok(true)
    }

    /// After a delete, the thing must be gone, or else be in another state than it usually is.
    fn shows_effect(&self, changed_by: OperationId, read: &Exchange) -> bool {
        if self.operation(changed_by).method != "DELETE" {
            return read.succeeded();
        }
        let usual = self.known.recipes.reached[&read.operation].sample.part(Part::Reply);
        let has_changed = |(keys, value): &(Vec<Key>, &Value)| {
            words::among(last_name(keys), "status state") && value_at(usual, keys).is_some_and(|usual| usual != *value)
        };
        matches!(read.status, 404 | 410)
            || read.succeeded() && leaves(read.part(Part::Reply), 2).iter().any(has_changed)
    }
}
