//! `fault_simulation_report.json`, in the shape that MetaTest documented.

use indexmap::IndexMap;
use serde::Serialize;

use crate::{Report, Verdict};

type ByName<'a, T> = IndexMap<&'a str, T>;

#[derive(Serialize)]
struct Entry<'a> {
    caught_by_any_test: bool,
    details: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    test: &'a str,
    caught: bool,
    error: Option<&'a str>,
}

/// This form has no method or status, so an entry is true only if the fault was caught for each.
pub fn render(report: &Report) -> String {
    let mut paths = ByName::<ByName<ByName<Entry>>>::new();
    for fault in report.faults.iter().filter(|fault| fault.gated && fault.verdict != Verdict::Excused) {
        let kinds = paths.entry(&fault.path).or_default().entry(&fault.field).or_default();
        let entry = kinds.entry(&fault.fault).or_insert(Entry { caught_by_any_test: true, details: Vec::new() });
        entry.caught_by_any_test &= fault.verdict == Verdict::Caught;
        entry.details.extend(fault.tests.iter().map(|detail| Row {
            test: &detail.test.method,
            caught: detail.caught,
            error: detail.error.as_deref(),
        }));
        if fault.tests.is_empty() {
            entry.details.push(Row { test: "", caught: false, error: fault.reason.as_deref() });
        }
    }
    serde_json::to_string_pretty(&paths).unwrap_or_default() + "\n"
}
