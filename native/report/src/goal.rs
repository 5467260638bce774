//! What a suite must achieve, and how it falls short.

use antigen_base::text::goal_in_percent;
use antigen_events::{BehaviourCounts, FaultCounts, FaultScore};

use crate::report::VERSION;
use crate::{Baseline, Report, Verdict};

#[derive(Debug, Clone, Default)]
pub struct Goal {
    /// The share of faults to catch.
    pub rate: f64,
    /// The share of operations to reach.
    pub operations: f64,
    /// The share of behaviour faults to catch.
    pub behaviour: f64,
    pub allows_brittle_tests: bool,
    /// With a baseline, no new fault may escape, and no caught fault may be lost by removing its test. The rate is then
    /// not checked.
    pub baseline: Option<Baseline>,
}

impl Goal {
    pub(crate) fn shortfalls(&self, report: &Report) -> Vec<String> {
        let FaultScore { operations, tests, faults, behaviour, .. } = report.score;
        let callable = operations.total.saturating_sub(operations.left_out);

        let mut shortfalls = Vec::new();
        if operations.reached == 0 {
            shortfalls.push("No test got a 2xx reply from any operation".to_owned());
        } else if (operations.reached as f64 / callable as f64) < self.operations {
            let (reached, total, goal) = (operations.reached, callable, goal_in_percent(self.operations));
            let safe = if operations.left_out > 0 { " that are safe to call" } else { "" };
            shortfalls.push(format!("{reached} of {total} operations{safe} were reached, and the goal is {goal}"));
        }
        if faults.total == 0 {
            shortfalls.push("There was no fault to inject, so the tests are unproven".to_owned());
        } else if let Some(comparison) = &report.baseline {
            let count = comparison.worse.len();
            shortfalls.extend((count > 0).then(|| format!("{count} faults escape that did not in the baseline")));
            let count = comparison.dropped.len();
            shortfalls
                .extend((count > 0).then(|| format!("{count} faults that the baseline caught are no longer tested")));
        } else if faults.rate() < self.rate {
            let (rate, goal) = (faults.percent(), goal_in_percent(self.rate));
            shortfalls.push(format!("The fault detection rate is {rate}, and the goal is {goal}"));
        }
        if behaviour.rate() < self.behaviour {
            let (score, goal) = (behaviour.percent(), goal_in_percent(self.behaviour));
            shortfalls.push(format!("The behaviour score is {score}, and the goal is {goal}"));
        }
        if tests.brittle > 0 && !self.allows_brittle_tests {
            shortfalls.push(format!("{} of {} tests are brittle", tests.brittle, tests.total));
        }
        if let Some(check) = report.reference.as_ref().filter(|check| !check.disagreements.is_empty()) {
            let count = check.disagreements.len();
            shortfalls.push(format!("{count} of {} verdicts differ in the reference run", check.sampled));
        }
        shortfalls
    }
}

impl Report {
    /// Works out the figures and the shortfalls from the lists.
    pub fn settle(&mut self, goal: &Goal) {
        self.version = VERSION;
        self.score.faults = self.count(true);
        self.score.behaviour = self.count_behaviours();
        (self.score.tests.brittle, self.score.tests.set_aside) = (self.brittle.len(), self.set_aside.len());
        self.rate = self.score.faults.rate();
        self.held_out = Some(self.count(false)).filter(|counts| counts.total > 0);
        self.reused = self.faults.iter().filter(|fault| fault.reused).count();
        // The goal applies to the merged report, and not to one shard.
        let is_whole = self.shard.is_none();
        self.baseline = goal.baseline.as_ref().filter(|_| is_whole).map(|baseline| baseline.compare(self));
        self.shortfalls = if is_whole { goal.shortfalls(self) } else { Vec::new() };
    }

    fn count_behaviours(&self) -> BehaviourCounts {
        let [caught, escaped, uncovered, inconclusive] =
            [Verdict::Caught, Verdict::Escaped, Verdict::Uncovered, Verdict::Inconclusive]
                .map(|verdict| self.behaviours.iter().filter(|fault| fault.verdict == verdict).count());
        BehaviourCounts { total: caught + escaped + uncovered + inconclusive, caught, escaped, uncovered, inconclusive }
    }

    fn count(&self, gated: bool) -> FaultCounts {
        let count =
            |verdict| self.faults.iter().filter(|fault| fault.gated == gated && fault.verdict == verdict).count();
        let (caught, escaped, inconclusive) =
            (count(Verdict::Caught), count(Verdict::Escaped), count(Verdict::Inconclusive));
        FaultCounts {
            total: caught + escaped + inconclusive,
            caught,
            escaped,
            inconclusive,
            excused: count(Verdict::Excused),
        }
    }
}

#[cfg(test)]
mod tests {
    use antigen_events::{Comparison, ReferenceCheck};

    use super::*;

    fn shortfalls(rate: f64, reached: usize, (caught, total): (usize, usize)) -> Vec<String> {
        let mut score = FaultScore::default();
        (score.operations.reached, score.operations.total) = (reached, 4);
        (score.faults.caught, score.faults.total) = (caught, total);
        Goal { rate, operations: 0.5, ..Goal::default() }.shortfalls(&Report { score, ..Report::default() })
    }

    #[test]
    fn a_score_exactly_at_its_thresholds_meets_the_goal() {
        for caught in 0..=100 {
            let threshold = format!("{caught}e-2").parse().unwrap();
            assert_eq!(shortfalls(threshold, 2, (caught, 100)), [""; 0]);
        }
        assert_eq!(
            shortfalls(0.578, 1, (57, 100)),
            [
                "1 of 4 operations were reached, and the goal is 50%",
                "The fault detection rate is 57.0%, and the goal is 57.8%"
            ]
        );
    }

    #[test]
    fn nothing_to_judge_misses_even_a_goal_of_zero() {
        assert_eq!(shortfalls(0.0, 0, (0, 0)).len(), 2);
    }

    #[test]
    fn a_new_escape_a_brittle_test_and_a_differing_verdict_each_miss_the_goal() {
        let report = |count: usize| {
            let mut score = FaultScore::default();
            (score.operations.reached, score.faults.total, score.tests.total, score.tests.brittle) = (1, 9, 5, count);
            let names = vec![String::new(); count];
            let baseline = Some(Comparison { worse: names.clone(), ..Comparison::default() });
            let reference = Some(ReferenceCheck { sampled: 3, disagreements: names });
            Report { score, baseline, reference, ..Report::default() }
        };
        let (escapes, differs) =
            ("2 faults escape that did not in the baseline", "2 of 3 verdicts differ in the reference run");
        let goal = Goal { rate: 1.0, ..Goal::default() };

        assert_eq!(goal.shortfalls(&report(0)), [""; 0]);
        assert_eq!(goal.shortfalls(&report(2)), [escapes, "2 of 5 tests are brittle", differs]);
        assert_eq!(Goal { allows_brittle_tests: true, ..goal }.shortfalls(&report(2)), [escapes, differs]);
    }
}
