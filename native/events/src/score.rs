//! What the loop needs to know of a judge's result.

use std::cmp::{Ordering, Reverse};

use crate::judgement::{Escape, FaultScore, Judgement};
use crate::measurement::Measurement;
use crate::{Event, Summary};

pub trait Score: Clone + Send + Sync + 'static {
    /// Each way in which the goal is missed, as a sentence. Empty when it is met.
    fn shortfalls(&self) -> &[String];

    /// Which of two suites is better, where both meet the goal or both miss it.
    fn compare(&self, other: &Self) -> Ordering;

    fn event(&self) -> Event;

    /// `summary` with the figures of this score.
    fn add_to(&self, summary: Summary) -> Summary;

    /// A suite that shows more bugs is the better one, whatever else it scores.
    fn suspected_bugs(&self) -> usize {
        0
    }

    /// How much of the subject the tests reach.
    fn reach(&self) -> usize {
        0
    }

    /// Misses the goal if it reaches less than an `earlier` attempt did.
    fn require_reach(&mut self, _earlier: usize) {}

    /// If both miss the goal in just the same way, the words that say so.
    fn same_shortfall(&self, _other: &Self) -> Option<&'static str> {
        None
    }

    /// The event that shows what the judge's last measures have added to `before`.
    fn final_event(&self, _before: &Self) -> Option<Event> {
        None
    }
}

impl Score for Judgement {
    fn shortfalls(&self) -> &[String] {
        &self.shortfalls
    }

    /// Operations count before the rate. Otherwise a suite could improve its rate by dropping an operation with
    /// escapes.
    fn compare(&self, other: &Self) -> Ordering {
        let rank = |FaultScore { operations, faults, tests, behaviour, .. }| {
            (operations.reached, faults.rate(), Reverse(tests.brittle), behaviour.caught)
        };
        rank(self.score).partial_cmp(&rank(other.score)).unwrap_or(Ordering::Equal)
    }

    fn event(&self) -> Event {
        Event::Judged(Box::new(self.clone()))
    }

    fn add_to(&self, summary: Summary) -> Summary {
        Summary {
            operations: Some(self.score.operations),
            tests: Some(self.score.tests),
            faults: Some(self.score.faults),
            behaviour: Some(self.score.behaviour),
            held_out: self.held_out,
            ..summary
        }
    }

    fn reach(&self) -> usize {
        self.score.operations.reached
    }

    fn require_reach(&mut self, earlier: usize) {
        let reached = self.reach();
        if reached < earlier {
            self.shortfalls
                .push(format!("{reached} operations were reached, and an earlier attempt reached {earlier}"));
        }
    }

    fn same_shortfall(&self, other: &Self) -> Option<&'static str> {
        let gaps = |judgement: &Self| {
            let name = |it: &Escape| (it.operation.clone(), it.status, it.field.clone(), it.fault.clone());
            let escapes: Vec<_> = judgement.escapes.iter().map(name).collect();
            let brittle: Vec<_> = judgement.brittle.iter().map(|note| note.test.clone()).collect();
            (escapes, brittle, judgement.unreached.clone(), judgement.score.behaviour.caught)
        };
        (gaps(self) == gaps(other)).then_some(match self.score.faults.escaped {
            0 if self.brittle.is_empty() => "the goal was missed in the same way",
            0 => "the same tests were brittle",
            _ => "the same faults escaped",
        })
    }

    /// More runs may show a test to be flaky, which changes the score.
    fn final_event(&self, before: &Self) -> Option<Event> {
        if self.score == before.score {
            self.held_out.map(|faults| Event::HeldOut { faults })
        } else {
            Some(self.event())
        }
    }
}

impl Score for Measurement {
    fn shortfalls(&self) -> &[String] {
        &self.shortfalls
    }

    fn compare(&self, other: &Self) -> Ordering {
        self.figures().overall().covered.cmp(&other.figures().overall().covered)
    }

    fn event(&self) -> Event {
        Event::Measured { tests: self.tests, figures: self.figures() }
    }

    fn add_to(&self, summary: Summary) -> Summary {
        let figures = self.figures();
        Summary {
            tests: Some(self.test_counts()),
            coverage: (figures.lines.total > 0).then(|| figures.coverage()),
            mutants: self.has_mutants.then_some(figures.mutants),
            ..summary
        }
    }

    fn suspected_bugs(&self) -> usize {
        self.suspected_bugs.len()
    }
}
