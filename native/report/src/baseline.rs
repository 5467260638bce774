//! An earlier report, against which only what has changed counts.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use antigen_engine::{Comparison, Measurement, MutantVerdict, Result};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::{Judged, Report, Verdict};

#[derive(Debug, Clone)]
pub struct Baseline {
    /// Whether each fault was caught, by its name.
    caught: IndexMap<String, bool>,
    /// The faults that were off the gate, whose absence now means nothing.
    held_out: HashSet<String>,
    /// False for a `fault_simulation_report.json`, which knows no method or status.
    has_ids: bool,
    /// By id. `None` where the report measured none.
    mutants: Option<HashMap<String, MutantVerdict>>,
}

#[derive(Deserialize)]
struct Entry {
    caught_by_any_test: bool,
}

type ByName<T> = IndexMap<String, T>;

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        Report::read(path).map(|report| Self { mutants: mutants_of(&report), ..Self::of(&report.faults) }).or_else(
            |error| {
                let paths = std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
                paths.map(Self::of_simulation_report).ok_or(error)
            },
        )
    }

    fn of(faults: &[Judged]) -> Self {
        let judged = faults.iter().filter(|fault| fault.verdict != Verdict::Excused);
        Self {
            caught: judged.map(|fault| (fault.id.clone(), !fault.is_missed())).collect(),
            held_out: faults.iter().filter(|fault| !fault.gated).map(|fault| fault.id.clone()).collect(),
            has_ids: true,
            mutants: None,
        }
    }

    fn of_simulation_report(paths: ByName<ByName<ByName<Entry>>>) -> Self {
        let mut caught = IndexMap::new();
        for (path, fields) in paths {
            for (field, kinds) in fields {
                caught.extend(
                    kinds.into_iter().map(|(kind, it)| (format!("{path} {field} {kind}"), it.caught_by_any_test)),
                );
            }
        }
        Self { caught, held_out: HashSet::new(), has_ids: false, mutants: None }
    }

    pub fn has_mutants(&self) -> bool {
        self.mutants.is_some()
    }

    /// Which test meets a looping mutant first is chance, so a time-out is never worse. Nor is code that is gone lost.
    pub fn compare_mutants(&self, measurement: &Measurement) -> Comparison {
        let mut comparison = Comparison::default();
        for file in &measurement.files {
            for mutant in &file.mutants {
                let then = self.mutants.as_ref().and_then(|mutants| mutants.get(&mutant.id));
                let list = match (then.is_some_and(|then| *then <= MutantVerdict::Survived), mutant.verdict) {
                    (true, MutantVerdict::Killed) => &mut comparison.better,
                    (false, MutantVerdict::Survived | MutantVerdict::Uncovered) => &mut comparison.worse,
                    _ => continue,
                };
                list.push(crate::code::name_of(&file.file, mutant));
            }
        }
        comparison
    }

    pub(crate) fn compare(&self, faults: &[Judged]) -> Comparison {
        let name =
            |it: &Judged| if self.has_ids { it.id.clone() } else { format!("{} {} {}", it.path, it.field, it.fault) };
        let mut is_missed: HashMap<String, bool> = HashMap::new();
        faults.iter().for_each(|fault| *is_missed.entry(name(fault)).or_default() |= fault.gated && fault.is_missed());
        let had_escaped = |fault: &Judged| self.caught.get(&name(fault)) == Some(&false);
        let ids = |keep: &dyn Fn(&Judged) -> bool| {
            faults.iter().filter(|it| it.gated && keep(it)).map(|it| it.id.clone()).collect()
        };
        let is_lost = |(name, caught): &(&String, &bool)| {
            **caught && !is_missed.contains_key(*name) && !self.held_out.contains(*name)
        };
        Comparison {
            better: ids(&|fault| fault.verdict == Verdict::Caught && had_escaped(fault) && !is_missed[&name(fault)]),
            worse: ids(&|fault| fault.is_missed() && !had_escaped(fault)),
            lost: self.caught.iter().filter(is_lost).map(|(name, _)| name.clone()).collect(),
        }
    }
}

fn mutants_of(report: &Report) -> Option<HashMap<String, MutantVerdict>> {
    let code = report.code.as_ref().filter(|code| code.measurement.has_mutants)?;
    Some(code.mutants().map(|(_, mutant)| (mutant.id.clone(), mutant.verdict)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(verdicts: &[(&str, Verdict)]) -> Vec<Judged> {
        verdicts
            .iter()
            .map(|&(id, verdict)| Judged { id: id.into(), verdict, gated: true, ..Judged::default() })
            .collect()
    }

    #[test]
    fn only_a_new_miss_is_worse() {
        use Verdict::*;
        let then = faults(&[
            ("old", Escaped),
            ("fixed", Inconclusive),
            ("broken", Caught),
            ("gone", Caught),
            ("unwaived", Excused),
        ]);
        let now = faults(&[
            ("old", Inconclusive),
            ("fixed", Caught),
            ("broken", Inconclusive),
            ("new", Escaped),
            ("unwaived", Escaped),
        ]);
        let Comparison { better, worse, lost } = Baseline::of(&then).compare(&now);
        assert_eq!([better.join(" "), worse.join(" "), lost.join(" ")], ["fixed", "broken new unwaived", "gone"]);
    }
}
