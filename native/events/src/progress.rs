//! Counts the steps of a long piece of work, and tells how long the rest will take.

use std::time::Instant;

use crate::{Event, Events};

pub struct Progress<'a> {
    events: &'a Events,
    /// What is counted, in the plural.
    of: &'static str,
    start: Instant,
}

impl<'a> Progress<'a> {
    pub fn start(events: &'a Events, of: &'static str) -> Self {
        Self { events, of, start: Instant::now() }
    }

    pub fn report(&self, done: usize, total: usize) {
        let left = |done: usize| self.start.elapsed().mul_f64(total.saturating_sub(done) as f64 / done as f64);
        let seconds_left = (done > 0).then(|| left(done).as_secs());
        self.events.emit(Event::Progress { done: done.min(total), total, of: self.of, seconds_left });
    }
}
