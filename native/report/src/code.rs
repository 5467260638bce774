//! The half of a report that is about unit tests: coverage, mutants and debt.

use std::collections::BTreeMap;

use antigen_events::unit::Debt;
use antigen_events::{Figures, FindingCounts, FindingGroup, Measurement, Mutant, MutantVerdict};
use serde::{Deserialize, Serialize};

use crate::wording::counted;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeReport {
    pub figures: Figures,
    #[serde(flatten)]
    pub measurement: Measurement,
    pub debts: Vec<Debt>,
    pub finding_groups: Vec<FindingGroup>,
    /// What leads from the top of the repository to the project: empty, or ending in a slash.
    pub root: String,
    /// The text of each measured file.
    pub sources: BTreeMap<String, String>,
}

impl CodeReport {
    /// Each with its file.
    pub(crate) fn mutants(&self) -> impl Iterator<Item = (&str, &Mutant)> {
        self.measurement.files.iter().flat_map(|file| file.mutants.iter().map(|mutant| (file.file.as_str(), mutant)))
    }

    /// The mutants that count against the score.
    pub(crate) fn misses(&self) -> impl Iterator<Item = (&str, &Mutant)> {
        self.mutants().filter(|(_, mutant)| mutant.verdict != MutantVerdict::Killed)
    }

    pub(crate) fn headline(&self) -> String {
        let lines = format!("{} of lines covered", self.figures.lines.percent());
        let killed = format!("{} of mutants killed", self.figures.mutants.tally().percent());
        let open = FindingCounts::of(&self.finding_groups).open();
        let bugs = (open > 0).then(|| counted(open, "suspected bug", "suspected bugs"));
        let parts: Vec<_> =
            [self.measurement.has_mutants.then_some(killed), Some(lines), bugs].into_iter().flatten().collect();
        parts.join(", ")
    }
}

pub(crate) fn name_of(file: &str, mutant: &Mutant) -> String {
    format!("{file}:{}: {}", mutant.line, mutant.description)
}
