//! Turns what a fault run found into its report.

use std::collections::{BTreeSet, HashSet};

use antigen_base::{Result, files};
use antigen_events::{ExpectationSource, Finding, FindingKind, Judgement, OperationCounts, TestNote, Unreached};
use antigen_report::{REPORT_FILE, Report, Sample, Share, write_simulation_report};
use antigen_runner::TestResult;
use indexmap::IndexSet;

use super::FaultRun;
use crate::execution::TestCase;
use crate::plan::sample;
use crate::traffic::{Node, operation_of};
use crate::{HeldOut, JudgeSettings, test_runs};

const MAX_DENIAL_NOTICES: usize = 5;

impl FaultRun {
    /// Writes the reports into the attempt's folder, and keeps the outcomes for the next run.
    pub fn conclude(&mut self, settings: &JudgeSettings, left_out: &[Unreached]) -> Result<Judgement> {
        self.result_cache.save(
            &settings.result_cache,
            &*self.runner,
            &self.plan,
            &self.test_cases,
            &self.test_results,
        )?;
        let (report, folder) = (self.report(settings, left_out), self.runner.folder());
        report.write(&folder.join(REPORT_FILE))?;
        let able_to_fail = self.able_to_fail.clone();
        Ok(Judgement { able_to_fail, ..report.judgement(write_simulation_report(&report, folder)?) })
    }

    fn report(&self, settings: &JudgeSettings, left_out: &[Unreached]) -> Report {
        let indexes: Vec<usize> =
            (0..self.plan.faults.len()).filter(|&fault| self.skip_reasons[fault].is_some()).collect();
        let (operations, mut unreached) = self.operations(settings);
        let left_out: Vec<_> = left_out.iter().filter(|it| unreached.contains(&it.operation)).cloned().collect();
        unreached.retain(|operation| left_out.iter().all(|it| it.operation != *operation));
        let operations = OperationCounts { left_out: left_out.len(), ..operations };
        let (behaviour_indexes, behaviours) = self.judged_behaviours(&left_out, settings);
        let notice = Vec::from_iter(self.behaviours.plan.notice.clone());
        let mut report = Report {
            behaviours,
            reference: self.reference.clone(),
            shard: self.share(&indexes, behaviour_indexes, settings),
            unreached,
            left_out,
            unseen_fields: self.plan.unseen_fields(),
            brittle: self.brittle.clone(),
            strict: self.strict.clone(),
            set_aside: self.set_aside(settings),
            silent: self
                .test_cases
                .iter()
                .filter(|it| !it.is_whole_command())
                .filter_map(|test_case| self.silence_of(test_case))
                .collect(),
            passed_tests: self
                .test_cases
                .iter()
                .filter(|it| !it.is_whole_command())
                .map(|test_case| test_case.name.clone())
                .collect(),
            notices: [self.plan.notices.clone(), notice, self.tolerated_denials()].concat(),
            replies: self.samples(settings),
            faults: indexes.iter().map(|&fault| self.judged(fault, &self.test_results[fault], settings)).collect(),
            ..Report::default()
        };
        report.score.operations = operations;
        let has_run = |node: &&Node| node.test.is_test && node.result != Some(TestResult::Aborted);
        report.score.tests.total = self.recording.nodes.iter().filter(has_run).count();
        report.add_findings(self.findings(settings), |finding| settings.config.waiver_of(finding));
        settings.locate(&mut report);
        let mut report = settings.secrets.mask_document(report);
        report.settle(&settings.goal);
        report
    }

    fn findings(&self, settings: &JudgeSettings) -> Vec<Finding> {
        let findings = self.plan.findings.iter().map(|found| {
            let exchange = &self.recording.exchanges[found.exchange];
            let is_of_spec = found.kind == FindingKind::SchemaMismatch;
            Finding {
                kind: found.kind,
                summary: found.summary.clone(),
                cause: found.cause.clone(),
                operation: exchange.request.operation.to_string(),
                source: if is_of_spec { ExpectationSource::Spec } else { ExpectationSource::Requirement },
                test: self.recording.nodes[exchange.owner].test.name.to_string(),
                curl: test_runs::curl(&exchange.request, settings),
                ..Finding::default()
            }
        });
        findings.collect()
    }

    fn share(&self, indexes: &[usize], behaviour_indexes: Vec<usize>, settings: &JudgeSettings) -> Option<Share> {
        let shard = settings.shard?;
        let is_injected = |&fault: &usize| self.plan.faults[fault].is_gated || settings.held_out != HeldOut::Never;
        let whole: Vec<usize> = (0..self.plan.faults.len()).filter(is_injected).collect();
        let faults =
            whole.iter().map(|&fault| &self.plan.faults[fault]).map(|it| (it.fault.id(), it.is_gated, &it.excuse));
        let tests: BTreeSet<&str> = self.test_cases.iter().map(TestCase::id).collect();
        // The order of a reply's keys may differ between recordings, and then so do the shares.
        let faults: (Vec<_>, Vec<_>) =
            (faults.collect(), self.behaviours.plan.faults.iter().map(|it| it.id()).collect());
        let plan = files::digest(format!("{} {tests:?} {faults:?}", self.runner.digest()));
        let indexes = indexes.iter().filter_map(|fault| whole.binary_search(fault).ok()).collect();
        Some(Share { shard, plan, planned: whole.len(), indexes, behaviour_indexes })
    }

    fn operations(&self, settings: &JudgeSettings) -> (OperationCounts, Vec<String>) {
        let is_refusal =
            |body: &[u8]| serde_json::from_slice(body).is_ok_and(|it| antigen_api_client::reports_failure(&it));
        let answers = self.plan.catalog.classes.iter().zip(&self.recording.exchanges).zip(&self.received);
        let successes = answers.filter(|((_, it), is_received)| {
            **is_received && it.reply.status.is_success() && !is_refusal(&it.reply.body)
        });
        let successes = successes.filter_map(|((class, _), _)| class.as_ref());
        let reached: HashSet<String> = successes.map(|class| class.operation.to_string()).collect();
        let Some(spec) = &settings.spec else {
            return (OperationCounts { total: reached.len(), reached: reached.len(), left_out: 0 }, Vec::new());
        };
        let exclusions = &settings.target.exclusions;
        let wanted = spec.operations.iter().filter(|operation| !exclusions.matches(&operation.method, &operation.path));
        let (met, unreached): (Vec<_>, Vec<_>) =
            wanted.map(ToString::to_string).partition(|name| reached.contains(name));
        (OperationCounts { total: met.len() + unreached.len(), reached: met.len(), left_out: 0 }, unreached)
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
            .test_cases
            .iter()
            .filter_map(|it| Some(TestNote { test: it.name.clone(), reason: it.unfit()?.to_owned() }));
        self.flaky()
            .chain(self.recording.obstacles())
            .chain(unfit)
            .map(|note| TestNote { reason: settings.present_reason(&note.reason), ..note })
            .collect()
    }

    /// A test that passes in spite of a denial may check less than it does outside the sandbox.
    fn tolerated_denials(&self) -> Vec<String> {
        let (mut seen, mut notices) = (HashSet::new(), Vec::new());
        for test_case in &self.test_cases {
            let tolerated = test_case.tolerated();
            let new = tolerated.iter().filter(|denial| seen.insert(denial.pattern.clone()));
            notices.extend(
                new.map(|denial| format!("{} passes in spite of the sandbox. {}", test_case.name, denial.reason)),
            );
        }
        notices.truncate(MAX_DENIAL_NOTICES);
        notices
    }

    /// Why no call of a test was seen. `None` if the test or its set-up made a call.
    fn silence_of(&self, test_case: &TestCase) -> Option<TestNote> {
        let (recording, node) = (&self.recording, test_case.node);
        let exchanges: Vec<_> =
            test_case.exchanges().into_iter().map(|exchange| &recording.exchanges[exchange]).collect();
        let mut with_api = exchanges.iter().filter(|exchange| !exchange.request.is_foreign).peekable();
        let has_own_call = exchanges.iter().any(|it| recording.lineage(node).any(|above| above == it.owner));
        let only_follows = !has_own_call && self.runner.capabilities().keeps_variables && !test_case.is_whole_command();
        let reason = match (&recording.nodes[node].other_socket, with_api.peek().is_some(), exchanges.first()) {
            (Some(address), ..) if with_api.all(|exchange| exchange.owner != node) => format!(
                "It connected to {address} with a client that is not known to speak HTTP. If that is the API, pass it as --base-url."
            ),
            (_, true, _) if only_follows => format!(
                "{} It is judged after the test before it, since it may check a reply that that test has kept.",
                self.runner.blind_spot(test_case.test())
            ),
            (_, true, _) => return None,
            (_, _, Some(foreign)) => format!("It called only {}, which is not the base URL.", foreign.request.origin),
            _ => self.runner.blind_spot(test_case.test()),
        };
        Some(TestNote { test: test_case.name.clone(), reason })
    }

    fn samples(&self, settings: &JudgeSettings) -> Vec<Sample> {
        let classes: IndexSet<_> = self.plan.faults.iter().map(|planned| &planned.fault.reply).collect();
        let spec = settings.spec.as_deref();
        let operations: Vec<_> = classes.iter().map(|class| operation_of(&class.operation, spec?)).collect();
        let samples = classes.into_iter().zip(operations).map(|(class, operation)| {
            let outline = self.plan.catalog.outlines.get(class).filter(|outline| !outline.example.is_empty());
            Sample {
                reply: class.to_string(),
                place: operation.and_then(|operation| settings.line_of(operation)),
                lines: outline.map(|outline| sample::lines(outline, &settings.secrets)).unwrap_or_default(),
            }
        });
        samples.collect()
    }
}
