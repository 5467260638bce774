//! The parts of the page that show behaviour faults, and who can do what.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::fault::replay_command;
use crate::{Judged, Report, Verdict};

/// One entry for each operation, those with the most gaps first.
pub fn operations(report: &Report, replay_options: &str) -> Vec<Value> {
    let mut operations: IndexMap<String, Vec<&Judged>> = IndexMap::new();
    report.behaviours.iter().for_each(|fault| operations.entry(fault.operation()).or_default().push(fault));
    let gaps_in = |faults: &[&Judged]| faults.iter().filter(|fault| fault.is_missed()).count();
    operations.sort_by(|_, one, _, other| gaps_in(other).cmp(&gaps_in(one)));
    let row = |fault: &&Judged| {
        let was_run = fault.is_missed() && !fault.tests.is_empty();
        let tests = fault.tests.iter().filter(|detail| was_run || detail.caught);
        json!({
            "verdict": if fault.verdict == Verdict::Excused { "waived" } else { fault.verdict.name() },
            "mark": match fault.verdict {
                Verdict::Caught => "guarded",
                Verdict::Escaped | Verdict::Uncovered => "unguarded",
                Verdict::Inconclusive => "unknown",
                Verdict::Excused => "held-out",
            },
            "bug": fault.behaviour.as_ref().map(|it| &it.bug),
            "advice": fault.behaviour.as_ref().filter(|_| fault.is_missed()).map(|it| &it.advice),
            "reason": fault.reason,
            "tests": tests.map(|detail| detail.test.to_string()).collect::<Vec<_>>(),
            "command": was_run.then(|| replay_command(fault, replay_options)),
            "waiver": fault.is_missed().then(|| format!("{}, field {}", fault.fault, fault.field)),
        })
    };
    let view = |(name, mut faults): (String, Vec<&Judged>)| {
        faults.sort_by_key(|fault| !fault.is_missed());
        let caught = faults.iter().filter(|fault| fault.verdict == Verdict::Caught).count();
        let rows: Vec<Value> = faults.iter().map(row).collect();
        json!({"name": name, "caught": caught, "total": caught + gaps_in(&faults), "rows": rows})
    };
    operations.into_iter().map(view).collect()
}

/// A column for each user, and a row of statuses for each operation.
pub fn access(report: &Report) -> Value {
    let users: IndexSet<&str> = report.access.iter().map(|it| it.user.as_str()).collect();
    let mut rows: IndexMap<&str, Vec<Option<u16>>> = IndexMap::new();
    for entry in &report.access {
        let cells = rows.entry(&entry.operation).or_insert_with(|| vec![None; users.len()]);
        users.get_index_of(entry.user.as_str()).into_iter().for_each(|column| cells[column] = Some(entry.status));
    }
    json!({"users": Vec::from_iter(users), "rows": Vec::from_iter(rows)})
}
