//! What is still open in a unit, and so what a question is about.

use antigen_events::unit::{Method, Unit};
use antigen_events::{MeasuredFile, MutantVerdict};
use antigen_runner::units::Goal;

pub struct Topic<'a> {
    /// The methods that have gaps, private ones too.
    pub methods: Vec<&'a Method>,
    /// Their lines and mutants, and those outside any method. `None` where nothing is measured.
    pub gaps: Option<MeasuredFile>,
    /// The names of the methods that a failing test shows to be wrong.
    pub faulty: Vec<String>,
}

impl<'a> Topic<'a> {
    /// The gaps of a `faulty` method can often be closed only by a test that expects the bug, so they are left open.
    pub fn of(unit: &'a Unit, measured: Option<&MeasuredFile>, goal: Goal, faulty: Vec<String>) -> Self {
        let is_faulty = |method: &Method| {
            let callers = unit.methods.iter().filter(|it| faulty.contains(&it.name));
            faulty.contains(&method.name) || callers.flat_map(|it| helpers(unit, it)).any(|it| it == method)
        };
        let is_left_out = |method: &Method| goal.skips_trivial && method.is_trivial || is_faulty(method);
        let (left_out, counted): (Vec<&Method>, Vec<&Method>) = unit.methods.iter().partition(|it| is_left_out(it));
        let gaps = measured.map(|file| file.part(|line| left_out.iter().all(|it| !it.lines.range().contains(&line))));
        let is_open = |method: &&Method| {
            method.has_body
                && gaps.as_ref().is_none_or(|it| has_gaps(&it.part(|line| method.lines.range().contains(&line))))
        };
        Self { methods: counted.into_iter().filter(is_open).collect(), gaps, faulty }
    }

    pub fn is_open(&self) -> bool {
        self.gaps.as_ref().is_none_or(has_gaps)
    }

    /// The lines that are not covered, are only partly covered, or have a surviving mutant.
    pub fn open_lines(&self) -> impl Iterator<Item = u32> {
        let lines = self.gaps.iter().flat_map(|it| &it.lines).filter(|it| !it.covered || it.branches.share() < 1.0);
        let mutants = self.gaps.iter().flat_map(|it| &it.mutants).filter(|it| it.verdict == MutantVerdict::Survived);
        lines.map(|it| it.line).chain(mutants.map(|it| it.line))
    }
}

/// No test can do anything about a mutant that loops for ever.
fn has_gaps(part: &MeasuredFile) -> bool {
    let figures = part.figures();
    figures.lines.share() < 1.0
        || figures.branches.share() < 1.0
        || part.mutants.iter().any(|it| it.verdict <= MutantVerdict::Survived)
}

/// The private methods that it calls, at any depth.
pub fn helpers<'a>(unit: &'a Unit, method: &'a Method) -> Vec<&'a Method> {
    let (mut reached, mut next) = (vec![method], 0);
    while let Some(&caller) = reached.get(next) {
        let called =
            unit.methods.iter().filter(|it| it.is_private && caller.names.contains(&it.name) && !reached.contains(it));
        reached.extend(called.collect::<Vec<_>>());
        next += 1;
    }
    reached.split_off(1)
}
