//! The judge as a whole.

mod behaviours;
mod checks;
mod clean_runs;
mod fitness;
mod harness;
mod runs;
mod shelves;
mod times;
mod verdicts;

use antigen_events::TestNote;
use antigen_report::Report;

use crate::JudgeSettings;

/// Leaves one fault for each field.
fn only_null(settings: &mut JudgeSettings) {
    settings.config.metatest.fault_types = Some(vec!["null_field".into()]);
}

/// Each verdict on the gate, with its reason.
fn verdicts(report: &Report) -> String {
    let line = |it: &antigen_report::Judged| {
        format!("{}{}", it.verdict.name(), it.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default())
    };
    report.faults.iter().filter(|it| it.gated).map(line).collect::<Vec<_>>().join(", ")
}

fn notes(notes: &[TestNote]) -> String {
    notes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// The tests that each fault was put to.
fn asked(report: &Report) -> String {
    let of_fault =
        |it: &antigen_report::Judged| it.tests.iter().map(|it| &*it.test.method).collect::<Vec<_>>().join(" ");
    report.faults.iter().map(of_fault).collect::<Vec<_>>().join(", ")
}
