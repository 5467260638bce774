//! JUnit XML: a suite for each reply, and a test for each fault on the gate.

use antigen_engine::Result;
use serde::Serialize;

use super::{by_reply, fill};
use crate::{Judged, Report, Verdict};

#[derive(Serialize)]
struct Suite {
    name: String,
    failures: usize,
    errors: usize,
    skipped: usize,
    cases: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    name: String,
    verdict: Verdict,
    message: Option<String>,
}

#[derive(Serialize)]
struct Page<'a> {
    faults: &'a antigen_engine::FaultCounts,
    suites: Vec<Suite>,
}

pub fn render(report: &Report) -> Result<String> {
    let case = |fault: &&Judged| Case {
        name: format!("{} {}", fault.field, fault.fault),
        verdict: fault.verdict,
        message: if fault.is_missed() { Some(fault.explanation()) } else { fault.reason.clone() },
    };
    let suite = |(name, faults): (String, Vec<&Judged>)| {
        let count = |verdict| faults.iter().filter(|fault| fault.verdict == verdict).count();
        let (failures, errors, skipped) =
            (count(Verdict::Escaped), count(Verdict::Inconclusive), count(Verdict::Excused));
        Suite { name, failures, errors, skipped, cases: faults.iter().map(case).collect() }
    };
    let suites = by_reply(report.faults.iter().filter(|fault| fault.gated)).into_iter().map(suite).collect();
    fill("junit.xml", include_str!("../../templates/junit.xml"), &Page { faults: &report.score.faults, suites })
}
