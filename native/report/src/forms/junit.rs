//! JUnit XML: a suite for each reply and source file, and a test for each fault on the gate and each mutant.

use antigen_engine::{Mutant, MutantVerdict, Result};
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
struct Page {
    tests: usize,
    failures: usize,
    errors: usize,
    suites: Vec<Suite>,
}

pub fn render(report: &Report) -> Result<String> {
    let case = |fault: &&Judged| Case {
        name: format!("{} {}", fault.field, fault.fault),
        verdict: fault.verdict,
        message: if fault.is_missed() { Some(fault.explanation()) } else { fault.reason.clone() },
    };
    let replies = by_reply(report.faults.iter().filter(|fault| fault.gated));
    let of_faults = replies.into_iter().map(|(name, faults)| suite(name, faults.iter().map(case).collect()));
    let files = report.code.iter().flat_map(|code| &code.measurement.files).filter(|file| !file.mutants.is_empty());
    let of_mutants = files.map(|file| suite(file.file.clone(), file.mutants.iter().map(mutant_case).collect()));
    let suites: Vec<Suite> = of_faults.chain(of_mutants).collect();
    let sum = |count: fn(&Suite) -> usize| suites.iter().map(count).sum();
    let page =
        Page { tests: sum(|it| it.cases.len()), failures: sum(|it| it.failures), errors: sum(|it| it.errors), suites };
    fill("junit.xml", include_str!("../../templates/junit.xml"), &page)
}

fn suite(name: String, cases: Vec<Case>) -> Suite {
    let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
    let (failures, errors, skipped) = (count(Verdict::Escaped), count(Verdict::Inconclusive), count(Verdict::Excused));
    Suite { name, failures, errors, skipped, cases }
}

fn mutant_case(mutant: &Mutant) -> Case {
    let verdict = match mutant.verdict {
        MutantVerdict::Killed => Verdict::Caught,
        MutantVerdict::Survived | MutantVerdict::Uncovered => Verdict::Escaped,
        MutantVerdict::Inconclusive => Verdict::Inconclusive,
    };
    Case { name: mutant.id.clone(), verdict, message: Some(format!("Line {}: {mutant}", mutant.line)) }
}
