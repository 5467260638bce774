//! What any author of unit tests is asked to do.

use antigen_events::unit::Unit;
use antigen_runner::units::{Goal, Module};

use crate::Candidates;

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub module: &'a dyn Module,
    pub targets: &'a [Unit],
    pub goal: Goal,
    pub requirements: &'a [String],
    /// Whether a unit that already meets the goal is left alone.
    pub only_fills_gaps: bool,
    /// How many targets are worked on at once.
    pub jobs: usize,
}

impl Task<'_> {
    /// In the first round, any gap in a unit is work. Later, only a missed goal is.
    pub fn has_work(&self, unit: &Unit, candidates: &Candidates, is_first_round: bool) -> bool {
        let Some(best) = &candidates.best else { return is_first_round };
        best.file(&unit.file).is_some_and(|file| match is_first_round && !self.only_fills_gaps {
            true => file.figures().overall().share() < 1.0,
            false => !self.goal.is_met_by(unit, file),
        })
    }
}
