//! Acts on what the last attempt showed.

use antigen_engine::{Feedback, Result, TestName};

use super::observe::ROUNDS;
use super::{Explorer, Obstacle};
use crate::scenario::{Purpose, Scenario};

/// A test that fails first stops counting on the field that it failed on, then on any value, and then is dropped.
const MAX_STRIKES: u32 = 3;

impl Explorer<'_> {
    /// Watching a test again adds the forms of reply that it had not seen.
    pub(super) fn revise(&mut self, feedback: &Feedback) -> Result<()> {
        let (faulty, weak): (Vec<(&TestName, &str)>, Vec<&TestName>) = match feedback {
            Feedback::TestFailures(failures) => {
                (failures.iter().map(|it| (&it.test, &*it.message)).collect(), Vec::new())
            }
            Feedback::BelowGoal(judgement) => (
                judgement.brittle.iter().chain(&judgement.set_aside).map(|note| (&note.test, &*note.reason)).collect(),
                judgement.escapes.iter().flat_map(|escape| escape.seen_by.first()).collect(),
            ),
            Feedback::CompileErrors(errors) => {
                let is_broken =
                    |class: &str| errors.iter().any(|error| error.file.ends_with(&format!("/{class}.java")));
                self.drop_tests("its test did not compile", |scenario| is_broken(&scenario.name.0));
                return Ok(());
            }
            Feedback::Stalled(_) | Feedback::Gaps(_) => return Ok(()),
        };
        for scenario in &mut self.known.scenarios {
            if let Some((_, message)) = faulty.iter().find(|(test, _)| is_named(scenario, test)) {
                let is_explained = self.known.unsteady.learn_from_failure(message);
                scenario.strikes = (scenario.strikes + 1).max(if is_explained { 1 } else { 2 });
            }
        }
        self.drop_tests("its test did not pass reliably", |scenario| scenario.strikes >= MAX_STRIKES);
        let revisited: Vec<&TestName> = faulty.iter().map(|(test, _)| *test).chain(weak).collect();
        (0..ROUNDS)
            .try_for_each(|_| self.observe_each(|scenario| revisited.iter().any(|test| is_named(scenario, test))))
    }

    fn drop_tests(&mut self, reason: &str, is_dropped: impl Fn(&Scenario) -> bool) {
        for dropped in self.known.scenarios.extract_if(.., |scenario| is_dropped(scenario)) {
            if dropped.purpose == Purpose::Succeeds {
                self.known.obstacles.insert(dropped.call.operation, Obstacle::unreliable(reason));
            }
        }
    }
}

fn is_named(scenario: &Scenario, test: &TestName) -> bool {
    test.method == scenario.name.1 && test.class.rsplit('.').next() == Some(&scenario.name.0)
}
