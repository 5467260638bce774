//! Runs each fault against the tests that received its reply, until one catches it.

use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use antigen_base::{Result, Secrets};
use antigen_events::{Event, Events};
use antigen_runner::Mode;

use super::outcome::settle;
use super::{Change, TestCase, TestOutcome, TestResult, Worker, Workers};

/// The most faults between two controls. It also keeps one large reply from leaving the other workers idle.
const BATCH_SIZE: usize = 32;
/// The remaining time is estimated only after this many faults are done.
const FAULTS_TO_ESTIMATE_BY: usize = 20;

/// Faults, each known by its index.
pub trait FaultSet: Sync {
    /// The tests whose replies a fault changes, likeliest catcher first.
    fn receivers(&self, fault: usize, test_cases: &[TestCase]) -> Vec<usize>;

    fn change(&self, fault: usize, test_case: usize) -> Change;

    fn share_a_batch(&self, one: usize, other: usize) -> bool;

    /// Whether a test that fails on both faults has shown that it did not fail by chance.
    fn confirm_each_other(&self, _one: usize, _other: usize) -> bool {
        false
    }

    /// What they are called in a count of progress.
    fn name(&self) -> &'static str {
        "faults"
    }

    /// What a test did about a fault in an earlier run.
    fn recall(&self, _fault: usize, _test_case: usize) -> Option<TestOutcome> {
        None
    }
}

/// By fault and test.
type Outcomes = HashMap<(usize, usize), TestOutcome>;

pub struct Injection<'a> {
    pub faults: &'a dyn FaultSet,
    pub test_cases: &'a [TestCase],
    pub secrets: &'a Secrets,
}

struct Progress<'a> {
    done: AtomicUsize,
    total: usize,
    of: &'static str,
    start: Instant,
    events: &'a Events,
}

impl<'a> Injection<'a> {
    /// Fills in the test results for these faults. If a test is set aside, now or earlier, its results are dropped, and
    /// the faults that it caught are run against the other tests.
    pub async fn run(
        &self,
        workers: &'a Workers<'a>,
        mut open: Vec<usize>,
        test_results: &mut [Vec<TestResult>],
        events: &Events,
    ) -> Result<()> {
        while !open.is_empty() {
            let progress = Progress {
                done: AtomicUsize::new(0),
                total: open.len(),
                of: self.faults.name(),
                start: Instant::now(),
                events,
            };
            progress.show(0);
            let results = workers
                .share(self.batches(&open, workers.count()), |worker, batch| self.run_batch(worker, batch, &progress))
                .await?;
            results.into_iter().flatten().for_each(|(fault, results)| test_results[fault] = results);
            open = self.drop_void(test_results);
        }
        Ok(())
    }

    /// Drops the results of the tests that are set aside. Returns the faults that are no longer caught.
    pub fn drop_void(&self, test_results: &mut [Vec<TestResult>]) -> Vec<usize> {
        let is_void = |test_result: &TestResult| self.test_cases[test_result.test_case].unfit().is_some();
        let is_void_catch = |test_result: &TestResult| is_void(test_result) && test_result.is_catch();
        let reopened = (0..test_results.len()).filter(|&fault| test_results[fault].iter().any(is_void_catch)).collect();
        test_results.iter_mut().for_each(|results| results.retain(|test_result| !is_void(test_result)));
        reopened
    }

    /// One fault on its own, with nothing reused and no short cut. Each result comes with what the test printed.
    pub async fn run_alone(&self, worker: Worker<'_>, fault: usize, mode: Mode) -> Result<Vec<(TestResult, String)>> {
        let mut results: Vec<(TestResult, String)> = Vec::new();
        for test_case in self.candidates(fault) {
            if results.last().is_none_or(|(last, _)| !last.is_catch()) {
                let (outcome, output) = self.ask(worker.in_mode(mode), test_case, fault).await?;
                results.push((TestResult { test_case, outcome, is_reused: false }, output));
            }
        }
        Ok(results)
    }

    /// Whether any of these faults makes a test fail.
    pub async fn can_fail(&self, worker: Worker<'_>, test_case: usize, faults: Vec<usize>) -> Result<bool> {
        for fault in faults {
            if matches!(self.ask(worker, test_case, fault).await?.0, TestOutcome::Caught(_)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The fit tests that receive the fault, likeliest catcher first.
    fn candidates(&self, fault: usize) -> Vec<usize> {
        let mut test_cases = self.faults.receivers(fault, self.test_cases);
        test_cases.retain(|&test_case| self.test_cases[test_case].unfit().is_none());
        test_cases
    }

    fn batches<'f>(&self, open: &'f [usize], workers: usize) -> Vec<&'f [usize]> {
        let size = open.len().div_ceil(workers).min(BATCH_SIZE);
        let groups = open.chunk_by(|one, next| self.faults.share_a_batch(*one, *next));
        let mut batches: Vec<_> = groups.flat_map(|faults| faults.chunks(size)).collect();
        batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
        batches
    }

    async fn run_batch(
        &self,
        worker: Worker<'_>,
        batch: &[usize],
        progress: &Progress<'_>,
    ) -> Result<Vec<(usize, Vec<TestResult>)>> {
        let (mut results, mut catchers) = (Vec::new(), Vec::new());
        let asked = self.ask_file_by_file(worker, batch).await?;
        for faults in batch.chunk_by(|one, next| self.faults.confirm_each_other(*one, *next)) {
            let first = results.len();
            for &fault in faults {
                results.push((fault, self.run_fault(worker, fault, &asked, &mut catchers).await?));
                progress.show(progress.done.fetch_add(1, Ordering::Relaxed) + 1);
            }
            self.confirm(worker, &mut results[first..]).await?;
        }
        // A control: if an earlier fault had left state in this worker, the catching tests would now fail without any
        // fault.
        for test_case in catchers.into_iter().filter(|_| worker.capabilities().starts_clean) {
            self.test_cases[test_case].control(worker).await?;
        }
        Ok(results)
    }

    /// Where each file has a process of its own, going through all files for each fault would start them again and again.
    async fn ask_file_by_file(&self, worker: Worker<'_>, batch: &[usize]) -> Result<Outcomes> {
        let mut by_file: IndexMap<&str, Vec<(usize, usize)>> = IndexMap::new();
        for &fault in batch.iter().filter(|_| worker.capabilities().keeps_variables) {
            for test_case in self.candidates(fault) {
                by_file.entry(&self.test_cases[test_case].name.class).or_default().push((fault, test_case));
            }
        }
        let (mut outcomes, mut caught) = (Outcomes::new(), HashSet::new());
        for &(fault, test_case) in by_file.values().flatten().filter(|_| by_file.len() > 1) {
            if !caught.contains(&fault) && self.test_cases[test_case].unfit().is_none() {
                let outcome = self.ask(worker, test_case, fault).await?.0;
                caught.extend(matches!(outcome, TestOutcome::Caught(_)).then_some(fault));
                outcomes.insert((fault, test_case), outcome);
            }
        }
        Ok(outcomes)
    }

    async fn run_fault(
        &self,
        worker: Worker<'_>,
        fault: usize,
        asked: &Outcomes,
        catchers: &mut Vec<usize>,
    ) -> Result<Vec<TestResult>> {
        let known =
            |test_case: usize| asked.get(&(fault, test_case)).cloned().or_else(|| self.faults.recall(fault, test_case));
        let mut candidates: Vec<_> =
            self.candidates(fault).into_iter().map(|test_case| (test_case, known(test_case))).collect();
        candidates.sort_by_key(|(test_case, known)| {
            (!matches!(known, Some(TestOutcome::Caught(_))), !catchers.contains(test_case))
        });
        let mut test_results = Vec::new();
        for (test_case, known) in candidates {
            let is_reused = known.is_some() && !asked.contains_key(&(fault, test_case));
            let outcome = match known {
                Some(outcome) => outcome,
                None => self.ask(worker, test_case, fault).await?.0,
            };
            test_results.push(TestResult { test_case, outcome, is_reused });
            if test_results.last().is_some_and(TestResult::is_catch) {
                catchers.extend(Some(test_case).filter(|test_case| !is_reused && !catchers.contains(test_case)));
                break;
            }
        }
        Ok(test_results)
    }

    /// A flaky test fails with any fault, so one failure proves nothing. A catch is trusted at once if the test failed
    /// on all of a field's faults and its runs share no state. Any other catch must be repeated.
    async fn confirm(&self, worker: Worker<'_>, results: &mut [(usize, Vec<TestResult>)]) -> Result<()> {
        let starts_clean = worker.capabilities().starts_clean;
        let is_consistent = |test_case: usize| {
            let own =
                || results.iter().flat_map(|(_, all)| all).filter(|test_result| test_result.test_case == test_case);
            starts_clean && own().count() > 1 && own().all(TestResult::is_catch)
        };
        let needs_repeating = |(_, all): &(usize, Vec<TestResult>)| {
            all.last().is_some_and(|last| last.is_catch() && !last.is_reused && !is_consistent(last.test_case))
        };
        let doubted: Vec<bool> = results.iter().map(needs_repeating).collect();
        for ((fault, test_results), _) in results.iter_mut().zip(doubted).filter(|(_, is_doubted)| *is_doubted) {
            if !starts_clean {
                self.confirm_in_clean_worker(worker, *fault, test_results).await?;
            } else if let Some(catch) = test_results.last_mut() {
                match self.ask(worker, catch.test_case, *fault).await?.0 {
                    TestOutcome::Missed => {
                        let reason = "It is flaky: it failed on a fault once, and passed the next time";
                        self.test_cases[catch.test_case].set_aside(reason.to_owned());
                    }
                    again => catch.outcome = again,
                }
            }
        }
        Ok(())
    }

    /// In such a worker, the previous fault may have caused a failure. A failure counts only if it follows a passing
    /// control.
    async fn confirm_in_clean_worker(
        &self,
        worker: Worker<'_>,
        fault: usize,
        test_results: &mut Vec<TestResult>,
    ) -> Result<()> {
        let suspect = test_results.pop().map(|catch| catch.test_case);
        let mut waiting = self.candidates(fault);
        waiting.retain(|&test_case| test_results.iter().all(|result| result.test_case != test_case));
        waiting.sort_by_key(|&test_case| Some(test_case) != suspect);
        for test_case in waiting {
            self.test_cases[test_case].ensure_clean_worker(worker).await?;
            test_results.push(TestResult {
                test_case,
                outcome: self.ask(worker, test_case, fault).await?.0,
                is_reused: false,
            });
            if test_results.last().is_some_and(TestResult::is_catch) {
                break;
            }
        }
        Ok(())
    }

    async fn ask(&self, worker: Worker<'_>, test_case: usize, fault: usize) -> Result<(TestOutcome, String)> {
        settle(worker, &self.test_cases[test_case], &self.faults.change(fault, test_case), self.secrets).await
    }
}

impl Progress<'_> {
    fn show(&self, done: usize) {
        let seconds_left = seconds_left(self.start.elapsed(), done, self.total);
        self.events.emit(Event::Progress { done, total: self.total, of: self.of, seconds_left });
    }
}

fn seconds_left(spent: Duration, done: usize, total: usize) -> Option<u64> {
    (done >= FAULTS_TO_ESTIMATE_BY.min(total / 2).max(1))
        .then(|| (spent.as_secs_f64() * (total - done) as f64 / done as f64).ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_is_guessed_at_the_pace_so_far() {
        let after_ten_seconds = [19, 20, 30, 100].map(|done| seconds_left(Duration::from_secs(10), done, 100));
        assert_eq!(after_ten_seconds, [None, Some(40), Some(24), Some(0)]);
    }
}
