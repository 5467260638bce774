//! What the loop needs to know of a judge's result.

use std::cmp::Ordering;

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
