//! Lets the search use a slow thing again, once what was made below it has been deleted.
//!
//! Such a thing is only nearly as good as new, so tests are never watched on one.

use std::time::Duration;

use antigen_base::Result;

use super::Explorer;
use crate::run::{Exchange, Run};

/// A slow step takes this long at least.
const LEAST_TIME: Duration = Duration::from_millis(100);
/// And as long as this many ordinary requests, so that a busy machine does not make every step slow.
const LEAST_REQUESTS: u32 = 10;

impl Explorer<'_> {
    /// The positions of the steps that are worth keeping. None once the search is over.
    pub(super) fn slow_steps(&self, run: &Run) -> Vec<usize> {
        let may_keep = self.reuses_slow_steps
            && run.exchanges.iter().any(|it| it.duration >= LEAST_TIME)
            && run.exchanges.iter().all(|it| !self.single_things.contains(&it.operation));
        if !may_keep {
            return Vec::new();
        }
        let templates = &self.known.templates;
        let limit = LEAST_TIME.max(templates.median_duration() * LEAST_REQUESTS);
        let is_slow = |step: &Exchange| step.duration >= limit && step.succeeded() && templates.creates(step.operation);
        (0..run.exchanges.len()).filter(|&position| is_slow(&run.exchanges[position])).collect()
    }

    /// Cleans up after a call, which is the run's last exchange. As much of a slow set-up stays as the call left alone.
    pub(super) fn clean_up_or_keep(&mut self, run: Run) -> Result<()> {
        let first = self.slow_steps(&run).first().copied().unwrap_or(run.exchanges.len());
        let Some(length) = (first + 1..run.exchanges.len()).rfind(|&length| self.can_undo(&run, length)) else {
            return self.clean_up(run);
        };
        let set_up = self.undo(run, length)?;
        self.keep_prepared(set_up)
    }

    /// Whether deletes take away all that the steps from `start` on have changed.
    pub(super) fn can_undo(&self, run: &Run, start: usize) -> bool {
        let (templates, steps) = (&self.known.templates, &run.exchanges[start..]);
        let outline = |id| templates.operation_index.outline(id);
        let made = steps.iter().filter(|it| it.succeeded() && templates.creates(it.operation));
        let deletes: Vec<_> =
            made.filter_map(|it| Some((it.operation, templates.clean_ups.get(&it.operation)?))).collect();
        steps.iter().all(|step| {
            let is_deleted = deletes.iter().any(|(maker, delete)| {
                *maker == step.operation || outline(step.operation).starts_with(outline(delete.operation))
            });
            let has_failed = step.was_withheld() || step.meaning() >= 400;
            is_deleted || has_failed || self.is_plain_read(step.operation)
        })
    }

    /// The run as it was before the step at `start`. It is empty if a thing could not be deleted.
    pub(super) fn undo(&mut self, mut run: Run, start: usize) -> Result<Run> {
        let is_undone = self.delete_things_from(&run, start)?;
        run.truncate(start);
        if is_undone { Ok(run) } else { self.clean_up(run).map(|()| Run::default()) }
    }
}
