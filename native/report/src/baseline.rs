//! An earlier report, against which only what has changed counts.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use antigen_base::Result;
use antigen_events::{Comparison, Measurement, MutantVerdict};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::{Judged, Report, Verdict};

#[derive(Debug, Clone)]
pub struct Baseline {
    /// Whether each fault was caught, by its name.
    caught: IndexMap<String, bool>,
    /// Who caught each, and where.
    catches: HashMap<String, Catch>,
    /// The faults that did not count for the goal. It means nothing if they are missing now.
    held_out: HashSet<String>,
    /// Whether each behaviour fault was caught, by its name.
    behaviours: HashMap<String, bool>,
    /// False for a `fault_simulation_report.json`, which knows no method or status.
    has_ids: bool,
    /// By id. `None` where the report measured none.
    mutants: Option<HashMap<String, MutantVerdict>>,
}

#[derive(Deserialize)]
struct Entry {
    caught_by_any_test: bool,
    #[serde(default)]
    details: Vec<EntryDetail>,
}

#[derive(Deserialize)]
struct EntryDetail {
    #[serde(default)]
    test: String,
    #[serde(default)]
    caught: bool,
}

#[derive(Debug, Clone)]
struct Catch {
    /// `None` in a `fault_simulation_report.json`.
    method: Option<String>,
    path: String,
    /// The name of the test's method.
    test: String,
    was_in_spec: bool,
}

type ByName<T> = IndexMap<String, T>;

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let of_report = |report: Report| {
            let judged = report.behaviours.iter().filter(|fault| fault.verdict != Verdict::Excused);
            let behaviours = judged.map(|fault| (fault.id.clone(), !fault.is_missed())).collect();
            Self { mutants: mutants_of(&report), behaviours, ..Self::of(&report.faults) }
        };
        Report::read(path).map(of_report).or_else(|error| {
            let paths = std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            paths.map(Self::of_simulation_report).ok_or(error)
        })
    }

    fn of(faults: &[Judged]) -> Self {
        let judged = faults.iter().filter(|fault| fault.verdict != Verdict::Excused);
        let catch = |fault: &Judged| {
            let test = fault.tests.iter().find(|detail| detail.caught)?.test.method.clone();
            let (method, path) = (Some(fault.method.clone()), fault.path.clone());
            Some((fault.id.clone(), Catch { method, path, test, was_in_spec: fault.spec_forbids.is_some() }))
        };
        Self {
            catches: faults.iter().filter_map(catch).collect(),
            caught: judged.map(|fault| (fault.id.clone(), !fault.is_missed())).collect(),
            held_out: faults.iter().filter(|fault| !fault.gated).map(|fault| fault.id.clone()).collect(),
            behaviours: HashMap::new(),
            has_ids: true,
            mutants: None,
        }
    }

    fn of_simulation_report(paths: ByName<ByName<ByName<Entry>>>) -> Self {
        let (mut caught, mut catches) = (IndexMap::new(), HashMap::new());
        for (path, fields) in paths {
            for (field, kinds) in fields {
                for (kind, entry) in kinds {
                    let name = format!("{path} {field} {kind}");
                    if let Some(EntryDetail { test, .. }) = entry.details.into_iter().find(|detail| detail.caught) {
                        catches
                            .insert(name.clone(), Catch { method: None, path: path.clone(), test, was_in_spec: false });
                    }
                    caught.insert(name, entry.caught_by_any_test);
                }
            }
        }
        Self { caught, catches, held_out: HashSet::new(), behaviours: HashMap::new(), has_ids: false, mutants: None }
    }

    pub fn has_mutants(&self) -> bool {
        self.mutants.is_some()
    }

    /// A time-out never counts as worse, since it is chance which test meets a looping mutant first. Mutants of removed
    /// code do not count as lost.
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

    pub(crate) fn compare(&self, report: &Report) -> Comparison {
        let faults = &report.faults;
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
        let lost: Vec<String> = self.caught.iter().filter(is_lost).map(|(name, _)| name.clone()).collect();
        let left_the_api = left_the_api(report);
        let mut comparison = Comparison {
            dropped: lost.iter().filter(|name| !self.catches.get(*name).is_some_and(&left_the_api)).cloned().collect(),
            better: ids(&|fault| fault.verdict == Verdict::Caught && had_escaped(fault) && !is_missed[&name(fault)]),
            worse: ids(&|fault| fault.is_missed() && !had_escaped(fault)),
            lost,
        };
        // Behaviour faults come from the spec, so a new one does not count as worse. It had no test in the baseline
        // either.
        for fault in &report.behaviours {
            match self.behaviours.get(&fault.id) {
                Some(true) if fault.is_missed() => comparison.worse.push(fault.id.clone()),
                Some(false) if fault.verdict == Verdict::Caught => comparison.better.push(fault.id.clone()),
                _ => {}
            }
        }
        comparison
    }
}

/// Tells whether a fault is missing because the API changed. That is so if its operation has left the spec, or if the
/// test that caught it still runs and its operation is still called.
fn left_the_api(report: &Report) -> impl Fn(&Catch) -> bool {
    let called: HashSet<(&str, &str)> = report.faults.iter().map(|it| (it.method.as_str(), it.path.as_str())).collect();
    let tests: HashSet<&str> = report.passed_tests.iter().map(|test| test.method.as_str()).collect();
    let has_spec = !report.unreached.is_empty() || report.faults.iter().any(|fault| fault.spec_forbids.is_some());
    move |catch| {
        let is_its =
            |(method, path): (&str, &str)| path == catch.path && catch.method.as_ref().is_none_or(|it| it == method);
        if called.iter().copied().any(is_its) {
            return tests.contains(catch.test.as_str());
        }
        has_spec && catch.was_in_spec && !report.unreached.iter().filter_map(|it| it.split_once(' ')).any(is_its)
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
        let Comparison { better, worse, lost, .. } =
            Baseline::of(&then).compare(&Report { faults: now, ..Report::default() });
        assert_eq!([better.join(" "), worse.join(" "), lost.join(" ")], ["fixed", "broken new unwaived", "gone"]);
    }

    #[test]
    fn a_catch_that_goes_with_its_test_is_dropped_and_one_that_goes_with_the_api_is_not() {
        let test = |method: &str| antigen_events::TestName { class: "ShopTest".into(), method: method.into() };
        let caught = |path: &str, field: &str, by: &str| Judged {
            id: format!("{path} {field}"),
            method: "GET".into(),
            path: path.into(),
            gated: true,
            verdict: Verdict::Caught,
            spec_forbids: Some(true),
            tests: vec![crate::Detail { test: test(by), caught: true, error: None, location: None }],
            ..Judged::default()
        };
        let then = [
            caught("/carts", "id", "readsCart"),
            caught("/carts", "retired", "readsCart"),
            caught("/carts", "coupon", "deletedTest"),
            caught("/stock", "count", "skippedTest"),
            caught("/retired", "id", "deletedTest"),
        ];
        let now = Report {
            faults: vec![then[0].clone()],
            passed_tests: vec![test("readsCart")],
            unreached: vec!["GET /stock".into()],
            ..Report::default()
        };
        let comparison = Baseline::of(&then).compare(&now);
        assert_eq!(comparison.dropped, ["/carts coupon", "/stock count"]);
        assert_eq!(comparison.gone(), ["/carts retired", "/retired id"]);
    }
}
