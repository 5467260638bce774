//! Calls that between them show each input of an operation, with each of its likelier values.

use super::{Draft, Repair, Style};
use crate::call::Call;
use crate::request::Linker;

const MAX_RANK: usize = 12;
const MAX_VARIANTS: usize = 4;
/// How many levels of optional objects are opened.
const LEVELS: usize = 2;

impl Draft<'_> {
    /// The plainest first. They differ in which fields they have.
    pub fn sample_forms(&self, linker: &Linker<'_>) -> Vec<Call> {
        let styles = [Style::Minimal, Style::Typical, Style::Full, Style::Example];
        // The fullest style would give a body to a call that has none, such as a GET.
        let styles = styles.into_iter().take(if linker.operation().body.is_some() { styles.len() } else { 1 });
        let mut calls = Vec::from_iter(styles.map(|style| Self { style, ..self.clone() }.call(linker)));
        for variant in 0..MAX_VARIANTS {
            calls.extend(Self { variant, ..self.clone() }.open_levels(linker));
        }
        calls
    }

    /// They have all the fields, and differ in the values.
    pub fn sample_values(&self, linker: &Linker<'_>) -> Vec<Call> {
        let mut draft = self.clone();
        draft.open_levels(linker);
        let with_rank = |rank| {
            draft.repairs.values_mut().for_each(|repair| *repair = Repair::Send(rank));
            draft.call(linker)
        };
        (1..MAX_RANK).map(with_rank).collect()
    }

    /// Each call sends all that the one before could have held.
    fn open_levels(&mut self, linker: &Linker<'_>) -> Vec<Call> {
        let mut calls = vec![self.call(linker)];
        for _ in 0..LEVELS {
            self.repairs.extend(self.offered.keys().map(|key| (key.clone(), Repair::Send(0))));
            calls.push(self.call(linker));
        }
        calls
    }
}
