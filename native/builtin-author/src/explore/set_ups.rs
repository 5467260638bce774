//! Runs calls after their set-up, and cleans up. A set-up that a call leaves unchanged serves the next call too.

use antigen_engine::Result;

use super::Explorer;
use crate::call::{Call, Exchange, OperationId, Run};
use crate::recipes::only_reads;

/// How many set-ups stay on the server at once.
const MAX_PREPARED: usize = 6;

pub(super) struct Trial {
    /// The call's own, or that of the set-up step that failed.
    pub exchange: Exchange,
    pub run: Run,
    /// Whether the whole set-up succeeded.
    pub was_sent: bool,
    /// Whether the run is now the caller's to keep or to clean up.
    pub is_spent: bool,
}

impl Explorer<'_> {
    pub(super) fn try_call(&mut self, call: &Call) -> Result<Trial> {
        let set_up = self.known.recipes.set_up(call);
        let mut run = self.take_prepared(&set_up);
        for &step in &set_up[run.exchanges.len()..] {
            let exchange = self.server.send(self.known.recipes.call(step), &mut run, &self.known.recipes)?;
            if !exchange.succeeded() {
                return Ok(Trial { exchange, run, was_sent: false, is_spent: true });
            }
        }
        let before = run.clone();
        let exchange = self.server.send(call, &mut run, &self.known.recipes)?;
        let is_spent = !only_reads(self.operation(call.operation)) && !(400..500).contains(&exchange.status);
        if !is_spent {
            self.keep_prepared(before)?;
        }
        Ok(Trial { exchange, run, was_sent: true, is_spent })
    }

    /// Tries a call of which nothing is needed afterwards.
    pub(super) fn try_once(&mut self, call: &Call) -> Result<Trial> {
        let trial = self.try_call(call)?;
        self.finish(&trial)?;
        Ok(trial)
    }

    pub(super) fn finish(&mut self, trial: &Trial) -> Result<()> {
        if trial.is_spent { self.clean_up(trial.run.clone()) } else { Ok(()) }
    }

    /// The longest prepared run that `set_up` begins with.
    fn take_prepared(&mut self, set_up: &[OperationId]) -> Run {
        let fits = |run: &Run| {
            run.exchanges.len() <= set_up.len()
                && run.exchanges.iter().zip(set_up).all(|(done, step)| done.operation == *step)
        };
        let fitting = self.prepared.iter().enumerate().filter(|(_, run)| fits(run));
        let longest = fitting.max_by_key(|(_, run)| run.exchanges.len()).map(|(place, _)| place);
        longest.and_then(|place| self.prepared.remove(place)).unwrap_or_default()
    }

    pub(super) fn keep_prepared(&mut self, run: Run) -> Result<()> {
        self.prepared.extend((!run.exchanges.is_empty()).then_some(run));
        self.release_prepared(MAX_PREPARED)
    }

    /// Cleans up all but the `kept` newest set-ups.
    pub(super) fn release_prepared(&mut self, kept: usize) -> Result<()> {
        let surplus: Vec<Run> = self.prepared.drain(..self.prepared.len().saturating_sub(kept)).collect();
        surplus.into_iter().try_for_each(|run| self.clean_up(run))
    }

    pub(super) fn clean_up(&mut self, run: Run) -> Result<()> {
        let recipes = &self.known.recipes;
        let is_unsettled = |made: &Exchange| {
            let operation = &self.spec.operations[made.operation];
            made.succeeded()
                && matches!(&*operation.method, "POST" | "PUT")
                && !recipes.clean_ups.contains_key(&made.operation)
        };
        if let Some(untidy) = self.untidy.as_mut().filter(|_| run.exchanges.iter().any(is_unsettled)) {
            untidy.push(run);
            return Ok(());
        }
        for place in (0..run.exchanges.len()).rev() {
            let made = &run.exchanges[place];
            if let Some(delete) = recipes.clean_ups.get(&made.operation).filter(|_| made.succeeded()) {
                // Links take the first exchange of their operation, and a run may hold two.
                let mut view = run.clone();
                view.exchanges[..=place].rotate_right(1);
                self.server.send(delete, &mut view, recipes)?;
            }
        }
        Ok(())
    }
}
