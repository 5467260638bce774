//! Turns what a hearing found into its report.

use std::collections::{BTreeSet, HashSet};

use antigen_engine::runner::TestResult;
use antigen_engine::{Judgement, OperationCounts, Result, TestNote, files};
use antigen_report::{Place, REPORT_FILE, Report, Sample, Share, write_simulation_report};
use indexmap::IndexSet;

use super::Hearing;
use crate::plan::{operation_of, sample};
use crate::traffic::Node;
use crate::trial::Witness;
use crate::{HeldOut, JudgeSettings};

impl Hearing {
    /// Writes the reports into the attempt's folder, and keeps the reactions for the next run.
    pub fn conclude(&mut self, settings: &JudgeSettings) -> Result<Judgement> {
        self.memory.save(&settings.memory, &self.plan, &self.witnesses, &self.testimonies)?;
        let (report, folder) = (self.report(settings), self.runner.folder());
        report.write(&folder.join(REPORT_FILE))?;
        let able_to_fail = self.able_to_fail.clone();
        Ok(Judgement { able_to_fail, ..report.judgement(write_simulation_report(&report, folder)?) })
    }

    fn report(&self, settings: &JudgeSettings) -> Report {
        let places: Vec<usize> = (0..self.plan.faults.len()).filter(|&fault| self.unheard[fault].is_some()).collect();
        let (operations, unreached) = self.operations(settings);
        let masked = |texts: &[String]| texts.iter().map(|text| settings.secrets.mask(text)).collect();
        let mut report = Report {
            reference: self.reference.clone(),
            shard: self.share(&places, settings),
            unreached,
            unseen_fields: self.plan.unseen_fields(),
            brittle: self.brittle.clone(),
            strict: self.strict.clone(),
            set_aside: self.set_aside(settings),
            silent: self.witnesses.iter().filter_map(|witness| self.silence_of(witness)).collect(),
            findings: masked(&self.plan.findings),
            notices: masked(&self.plan.notices),
            replies: self.samples(settings),
            faults: places.iter().map(|&fault| self.judged(fault, &self.testimonies[fault], settings)).collect(),
            ..Report::default()
        };
        report.score.operations = operations;
        let has_run = |node: &&Node| node.test.is_test && node.result != Some(TestResult::Aborted);
        report.score.tests.total = self.recording.nodes.iter().filter(has_run).count();
        report.settle(&settings.goal);
        report
    }

    fn share(&self, places: &[usize], settings: &JudgeSettings) -> Option<Share> {
        let shard = settings.shard?;
        let is_injected = |&fault: &usize| self.plan.faults[fault].is_gated || settings.held_out != HeldOut::Never;
        let whole: Vec<usize> = (0..self.plan.faults.len()).filter(is_injected).collect();
        let faults =
            whole.iter().map(|&fault| &self.plan.faults[fault]).map(|it| (it.fault.id(), it.is_gated, &it.excuse));
        let tests: BTreeSet<&str> = self.witnesses.iter().map(Witness::id).collect();
        // The order of a reply's keys may differ between recordings, and then so do the shares.
        let plan = files::digest(format!("{} {tests:?} {:?}", self.runner.digest(), faults.collect::<Vec<_>>()));
        let places = places.iter().filter_map(|fault| whole.binary_search(fault).ok()).collect();
        Some(Share { shard, plan, planned: whole.len(), places })
    }

    fn operations(&self, settings: &JudgeSettings) -> (OperationCounts, Vec<String>) {
        let successes = self.plan.catalog.classes.iter().flatten().filter(|class| (200..300).contains(&class.status));
        let reached: HashSet<String> = successes.map(|class| class.operation.to_string()).collect();
        let Some(spec) = &settings.spec else {
            return (OperationCounts { total: reached.len(), reached: reached.len() }, Vec::new());
        };
        let exclusions = &settings.target.exclusions;
        let wanted =
            spec.operations.iter().filter(|operation| !exclusions.excludes(&operation.method, &operation.path));
        let (met, unreached): (Vec<_>, Vec<_>) =
            wanted.map(ToString::to_string).partition(|name| reached.contains(name));
        (OperationCounts { total: met.len() + unreached.len(), reached: met.len() }, unreached)
    }

    /// The tests that failed their first live run and passed their second, each with its failure.
    fn flaky(&self) -> impl Iterator<Item = TestNote> {
        self.recording.nodes.iter().filter_map(|node| match &node.result {
            Some(TestResult::Failed(failure)) if node.obstacle.is_none() => Some(TestNote {
                test: node.test.name.clone(),
                reason: format!("It is flaky. Against the server it failed, and then passed: {}", failure.message),
            }),
            _ => None,
        })
    }

    fn set_aside(&self, settings: &JudgeSettings) -> Vec<TestNote> {
        let unfit = self
            .witnesses
            .iter()
            .filter_map(|it| Some(TestNote { test: it.name.clone(), reason: it.unfit()?.to_owned() }));
        self.flaky()
            .chain(self.recording.obstacles())
            .chain(unfit)
            .map(|note| TestNote { reason: settings.present(&note.reason), ..note })
            .collect()
    }

    /// Why no call of a test was seen. A test that checks what its set-up received has no need of one.
    fn silence_of(&self, witness: &Witness) -> Option<TestNote> {
        let (recording, node) = (&self.recording, witness.node);
        let exchanges: Vec<_> =
            witness.exchanges().into_iter().map(|exchange| &recording.exchanges[exchange]).collect();
        let mut with_api = exchanges.iter().filter(|exchange| !exchange.request.is_foreign).peekable();
        let reason = match (&recording.nodes[node].other_socket, with_api.peek().is_some(), exchanges.first()) {
            (Some(address), ..) if with_api.all(|exchange| exchange.owner != node) => format!(
                "It connected to {address} with a client that is not known to speak HTTP. If that is the API, pass it as --base-url."
            ),
            (_, true, _) => return None,
            (_, _, Some(foreign)) => format!("It called only {}, which is not the base URL.", foreign.request.origin),
            _ => self.runner.manner().blind_spot.to_owned(),
        };
        Some(TestNote { test: witness.name.clone(), reason })
    }

    fn samples(&self, settings: &JudgeSettings) -> Vec<Sample> {
        let classes: IndexSet<_> = self.plan.faults.iter().map(|planned| &planned.fault.reply).collect();
        let spec = settings.spec.as_deref();
        let operations: Vec<_> = classes.iter().map(|class| operation_of(&class.operation, spec?)).collect();
        let samples = classes.into_iter().zip(operations).map(|(class, operation)| {
            let outline = self.plan.catalog.outlines.get(class).filter(|outline| !outline.example.is_empty());
            Sample {
                reply: settings.secrets.mask(&class.to_string()),
                place: spec
                    .zip(operation)
                    .map(|(spec, it)| Place { file: settings.spec_name.clone(), line: spec.line_of(it) }),
                lines: outline.map(|outline| sample::lines(outline, &settings.secrets)).unwrap_or_default(),
            }
        });
        samples.collect()
    }
}
