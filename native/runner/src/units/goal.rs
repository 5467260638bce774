//! What unit tests must achieve, and how they fall short.

use antigen_base::text::goal_in_percent;
use antigen_events::unit::{Layer, Method, Unit};
use antigen_events::{MeasuredFile, Measurement, Tally};

/// So many are named in a shortfall.
const MAX_NAMES: usize = 3;

/// Each is a share from 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Goal {
    /// Of each unit's lines.
    pub lines: f64,
    /// Of each method's lines.
    pub method_lines: f64,
    /// Of all mutants.
    pub mutants: f64,
    pub skips_trivial: bool,
}

impl Goal {
    pub fn shortfalls(&self, measurement: &Measurement, targets: &[Unit]) -> Vec<String> {
        let (mut units, mut methods) = (Vec::new(), Vec::new());
        for (unit, file) in targets.iter().filter_map(|unit| Some((unit, measurement.file(&unit.file)?))) {
            let lines = self.counted_lines(unit, file);
            units.extend((lines.share() < self.lines).then(|| format!("{} ({})", unit.name, lines.percent())));
            let named =
                |(method, lines): (&Method, Tally)| format!("{}.{} ({})", unit.name, method.name, lines.percent());
            methods.extend(self.weak_methods(unit, file).map(named));
        }

        let below = |share: f64, kind: &str, names: &[String]| {
            let more = if names.len() > MAX_NAMES {
                format!(" and {} more {kind}", names.len() - MAX_NAMES)
            } else {
                String::new()
            };
            let shown = names[..names.len().min(MAX_NAMES)].join(", ");
            (!names.is_empty()).then(|| format!("Line coverage is below {} in {shown}{more}", goal_in_percent(share)))
        };
        let figures = measurement.figures();
        let (mutants, goal) = (figures.mutants.tally(), goal_in_percent(self.mutants));
        let shortfalls = [
            (measurement.tests == 0).then(|| "No test ran".to_owned()),
            (figures.lines.total == 0).then(|| "There is no code to measure".to_owned()),
            below(self.lines, "units", &units),
            below(self.method_lines, "methods", &methods),
            (mutants.share() < self.mutants)
                .then(|| format!("The mutation score is {}, and the goal is {goal}", mutants.percent())),
        ];
        shortfalls.into_iter().flatten().collect()
    }

    /// Whether this unit meets the goal.
    pub fn is_met_by(&self, unit: &Unit, file: &MeasuredFile) -> bool {
        let figures = file.figures();
        self.counted_lines(unit, file).share() >= self.lines
            && figures.mutants.tally().share() >= self.mutants
            && self.weak_methods(unit, file).next().is_none()
    }

    /// An accessor and a class that only wires others get no test of their own, so the goal asks for none.
    pub fn counted_lines(&self, unit: &Unit, file: &MeasuredFile) -> Tally {
        let is_trivial = |line: u32| {
            unit.layer == Layer::Configuration
                || unit.methods.iter().any(|it| it.is_trivial && it.lines.range().contains(&line))
        };
        let is_excused = |line: u32| {
            self.skips_trivial && is_trivial(line) && file.lines.iter().any(|it| it.line == line && !it.covered)
        };
        file.part(|line| !is_excused(line)).figures().lines
    }

    fn weak_methods<'a>(&self, unit: &'a Unit, file: &MeasuredFile) -> impl Iterator<Item = (&'a Method, Tally)> {
        let counted = unit.methods.iter().filter(|method| !(self.skips_trivial && method.is_trivial));
        let measured = counted.map(|it| (it, file.part(|line| it.lines.range().contains(&line)).figures().lines));
        measured.filter(|(_, lines)| lines.share() < self.method_lines)
    }
}
