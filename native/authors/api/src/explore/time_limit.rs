//! Shortens a suite that would not finish within `timeouts.test`, so that the rest of it can be proved.

use std::time::Duration;

use super::{Explorer, Obstacle};
use crate::run::Run;
use crate::scenario::Purpose;
use crate::scenario::TestId;

/// What a test spends on a request beside waiting for the server.
const CLIENT_TIME: Duration = Duration::from_millis(5);
/// The share of the time that a shortened suite fills. The rest is for its clean-up, and for a slower run.
const SAFE_SHARE: f64 = 0.6;
/// If less than this share of the limit had been work when the time ran out, then one test hung.
const LEAST_BUSY_SHARE: f64 = 0.05;

/// A test, by its index among the scenarios or the plans.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Test {
    Scenario(usize),
    Plan(usize),
}

struct Timed<'a> {
    test: Test,
    name: &'a TestId,
    /// Whether it is the one test without which its operation is not reached.
    is_first: bool,
    duration: Duration,
}

impl Explorer<'_> {
    pub(super) fn fit_into_test_time(&mut self) {
        let limit = self.settings.test_time;
        if self.settings.live && self.timed_tests().iter().map(|it| it.duration).sum::<Duration>() > limit {
            self.shorten_to(limit.mul_f64(SAFE_SHARE));
        }
    }

    /// Acts on a run that ended before its last test did.
    pub(super) fn shorten_after_stall(&mut self) {
        let last_run = std::mem::take(&mut self.known.last_run);
        let Some((stalled, _)) = last_run.last() else { return };
        let has_passed = |it: &&Timed| last_run.iter().any(|(test, passed)| *passed && it.name.name == *test);
        let done: Duration = self.timed_tests().iter().filter(has_passed).map(|it| it.duration).sum();
        if done >= self.settings.test_time.mul_f64(LEAST_BUSY_SHARE) {
            return self.shorten_to(done.mul_f64(SAFE_SHARE));
        }
        self.drop_tests("its test did not finish", |scenario| scenario.name.name == *stalled);
        self.known.plans.retain(|plan| plan.name.name != *stalled);
    }

    /// Keeps each operation's first test, and then the quickest.
    fn shorten_to(&mut self, mut time: Duration) {
        let mut tests = self.timed_tests();
        tests.sort_by_key(|it| (!it.is_first, it.duration));
        let fits = |it: &&Timed| time.checked_sub(it.duration).map(|left| time = left).is_some();
        let kept = tests.iter().take_while(fits).count();
        let mut surplus: Vec<Test> = tests[kept..].iter().map(|it| it.test).collect();
        surplus.sort_unstable();
        for test in surplus.iter().rev() {
            match *test {
                Test::Plan(index) => drop(self.known.plans.remove(index)),
                Test::Scenario(index) => {
                    let scenario = self.known.scenarios.remove(index);
                    if scenario.purpose == Purpose::Succeeds {
                        let obstacle = Obstacle::new("the suite has no time for its test", "Raise timeouts.test.");
                        self.known.obstacles.insert(scenario.call.operation, obstacle);
                    }
                }
            }
        }
        let (count, limit) = (surplus.len(), self.settings.test_time);
        self.settings.events.warning(format!(
            "The suite would take longer than {limit:?}, so {count} of its tests are left out. Raise timeouts.test."
        ));
    }

    /// The enabled tests.
    fn timed_tests(&self) -> Vec<Timed<'_>> {
        let duration = |runs: &[Run]| {
            runs.last().into_iter().flat_map(|run| &run.exchanges).map(|it| it.duration + CLIENT_TIME).sum()
        };
        let scenarios = self.known.scenarios.iter().enumerate().filter(|(_, it)| it.finding.is_none());
        let plans = self.known.plans.iter().enumerate().filter(|(_, it)| it.finding.is_none());
        let scenarios = scenarios.map(|(index, it)| Timed {
            test: Test::Scenario(index),
            name: &it.name,
            is_first: it.purpose == Purpose::Succeeds,
            duration: duration(&it.runs),
        });
        let plans = plans.map(|(index, it)| Timed {
            test: Test::Plan(index),
            name: &it.name,
            is_first: false,
            duration: duration(&it.runs),
        });
        scenarios.chain(plans).collect()
    }
}
