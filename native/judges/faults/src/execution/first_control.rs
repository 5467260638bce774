//! Finds the cheapest way to run a test in which it passes with no fault.

use std::collections::HashSet;
use std::sync::Arc;

use antigen_base::Result;

use super::dependencies::Dependencies;
use super::session::InProcess;
use super::test_case::TestCase;
use super::worker::Worker;
use crate::traffic::Recording;

pub struct FirstControl<'a> {
    recording: &'a Arc<Recording>,
    dependencies: Option<Dependencies>,
    may_go_live: bool,
    application: InProcess,
}

impl<'a> FirstControl<'a> {
    /// `reaches_outside` is whether the sandbox lets tests change something that outlasts it.
    pub fn new(recording: &'a Arc<Recording>, worker: Worker<'_>, may_go_live: bool, reaches_outside: bool) -> Self {
        Self {
            recording,
            // A variable left by an earlier run would hide that this test depends on another.
            dependencies: worker.capabilities().keeps_variables.then(|| Dependencies::of(recording)),
            may_go_live,
            application: if reaches_outside { InProcess::GuardedApplication } else { InProcess::Application },
        }
    }

    pub async fn run(&self, worker: Worker<'_>, test: usize) -> Result<TestCase> {
        let recording = self.recording;
        let ordered = recording.lineage(test).filter(|&it| recording.nodes[it].test.is_ordered).last();
        let alone = match &self.dependencies {
            Some(dependencies) if ordered.is_none() => dependencies.with(test),
            _ => self.up_to(test, ordered.unwrap_or(test)),
        };
        // A test may also depend on earlier tests without declaring an order.
        let with_class = self.up_to(test, recording.class_of(test));
        let mut first = self.test_case(&alone, InProcess::Recording);
        let Some(mut problem) = first.check_fitness(worker).await? else { return Ok(first) };
        let (calls_own_process, has_earlier_tests) = (first.calls_own_process(), with_class != alone);
        let usual = if calls_own_process { self.application } else { InProcess::Recording };
        let mut denial = first.denial_in_control().cloned();
        let ways = [
            (calls_own_process, &alone, self.application, false),
            (has_earlier_tests, &with_class, InProcess::Recording, false),
            (calls_own_process && has_earlier_tests, &with_class, self.application, false),
            (worker.capabilities().keeps_variables, &alone, usual, true),
            (worker.capabilities().keeps_variables && has_earlier_tests, &with_class, usual, true),
        ];
        for (is_possible, tests, in_process, needs_new_worker) in ways {
            if !is_possible || needs_new_worker && denial.is_some() {
                continue;
            }
            tracing::debug!("{} has failed a control: {problem:?}", first.name);
            let mut test_case = self.test_case(tests, in_process);
            test_case.needs_new_worker = needs_new_worker;
            let Some(its_problem) = test_case.check_fitness(worker).await? else {
                tracing::debug!(
                    "{} runs after {} tests, from {in_process:?}, cold: {needs_new_worker}",
                    first.name,
                    tests.len() - 1
                );
                return Ok(test_case);
            };
            if in_process != InProcess::Recording {
                (problem, denial) = (its_problem, denial.or(test_case.denial_in_control().cloned()));
            }
        }
        if let Some(denial) = denial {
            first.set_aside(format!("It does not pass in the sandbox. {denial}\nIt failed with: {problem}"));
            return Ok(first);
        }
        if self.may_go_live {
            first.is_live = true;
            let Some(live_problem) = first.check_fitness(worker).await? else { return Ok(first) };
            problem = live_problem;
        }
        let how = match self.may_go_live {
            true => "on its own, even against the live server",
            false if calls_own_process => "when it is run again, with the recording or with its own application",
            false => "against the recording (validation.liveFallback would try the server)",
        };
        first.set_aside(format!("It does not pass {how}: {problem}"));
        Ok(first)
    }

    /// A command may make calls outside its tests: in a script, as a file loads, or in a last clean-up. Only a run of
    /// the whole command can be given faults in those replies.
    pub async fn run_for_the_rest(&self, worker: Worker<'_>, test_cases: &[TestCase]) -> Result<Option<TestCase>> {
        let Recording { exchanges, nodes, .. } = &**self.recording;
        let asked: HashSet<usize> = test_cases.iter().flat_map(TestCase::exchanges).collect();
        let asked_classes: HashSet<_> = asked.iter().map(|&it| exchanges[it].class()).collect();
        let is_left = |index: &usize| {
            let (exchange, owner) = (&exchanges[*index], &nodes[exchanges[*index].owner].test);
            let is_for_api = !exchange.request.is_foreign && !exchange.overlaps;
            let is_outside = owner.name.class.is_empty() || !asked_classes.contains(&exchange.class());
            is_for_api && !owner.is_test && is_outside && !asked.contains(index)
        };
        let rest: Vec<usize> = (0..exchanges.len()).filter(is_left).collect();
        if rest.is_empty() || !worker.capabilities().keeps_variables || worker.time_left().is_zero() {
            return Ok(None);
        }
        let mut whole = TestCase::whole_command(self.recording, rest.clone());
        let mut problem = whole.check_fitness(worker).await?;
        if problem.is_some() && whole.calls_own_process() {
            whole = TestCase::whole_command(self.recording, rest);
            whole.in_process = self.application;
            problem = whole.check_fitness(worker).await?;
        }
        let reason =
            |problem| format!("It makes calls outside its tests, and does not pass against the recording: {problem}");
        problem.into_iter().for_each(|problem| whole.set_aside(reason(problem)));
        Ok(Some(whole))
    }

    fn test_case(&self, tests: &[usize], in_process: InProcess) -> TestCase {
        let mut test_case = TestCase::of(self.recording, tests);
        test_case.in_process = in_process;
        // A clean-up that was put off may hold a faulted value.
        if self.application == InProcess::Application {
            test_case.in_process_while_preparing = InProcess::Application;
        }
        test_case
    }

    /// `test`, after the tests that ran before it inside `container`.
    fn up_to(&self, test: usize, container: usize) -> Vec<usize> {
        let is_inside = |&index: &usize| self.recording.lineage(index).any(|above| above == container);
        self.recording.passed_tests().filter(|index| *index <= test).filter(is_inside).collect()
    }
}
