//! JUnit XML: a suite for each reply and source file, and a test for each mutant and each fault that counts for the
//! goal. Regressions and findings come first, as one more suite. Behaviour faults have a suite too.

use antigen_base::Result;
use antigen_events::{Mutant, MutantVerdict};
use serde::Serialize;

use super::{bugs, by_reply, fill};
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
    details: String,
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
        details: String::new(),
    };
    let replies = by_reply(report.faults.iter().filter(|fault| fault.gated));
    let of_faults = replies.into_iter().map(|(name, faults)| suite(name, faults.iter().map(case).collect()));
    let files = report.code.iter().flat_map(|code| &code.measurement.files).filter(|file| !file.mutants.is_empty());
    let of_mutants = files.map(|file| suite(file.file.clone(), file.mutants.iter().map(mutant_case).collect()));
    // Without a threshold they are not part of the goal, so a gap must not show as a failed test.
    let behaviour_case = |fault: &Judged| Case {
        name: fault.id.clone(),
        verdict: if fault.is_missed() && !fault.gated { Verdict::Excused } else { fault.verdict },
        ..case(&fault)
    };
    let cases: Vec<Case> = report.behaviours.iter().map(behaviour_case).collect();
    let of_behaviours = (!cases.is_empty()).then(|| suite("Behaviour".to_owned(), cases));
    let bug_case = |bug: bugs::Bug| Case {
        name: format!("{}: {}", bug.kind, bug.headline),
        verdict: if bug.waived.is_some() { Verdict::Excused } else { Verdict::Escaped },
        details: bug.text(),
        message: Some(bug.waived.map_or(bug.headline, |reason| format!("Waived: {reason}"))),
    };
    let cases: Vec<Case> = bugs::of(report).into_iter().map(bug_case).collect();
    let of_bugs = (!cases.is_empty()).then(|| suite("Findings".to_owned(), cases));
    let suites: Vec<Suite> = of_bugs.into_iter().chain(of_faults).chain(of_behaviours).chain(of_mutants).collect();
    let sum = |count: fn(&Suite) -> usize| suites.iter().map(count).sum();
    let page =
        Page { tests: sum(|it| it.cases.len()), failures: sum(|it| it.failures), errors: sum(|it| it.errors), suites };
    fill("junit.xml", include_str!("../../templates/junit.xml"), &page)
}

fn suite(name: String, mut cases: Vec<Case>) -> Suite {
    cases.iter_mut().filter(|case| case.verdict == Verdict::Uncovered).for_each(|case| case.verdict = Verdict::Escaped);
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
    Case {
        name: mutant.id.clone(),
        verdict,
        message: Some(format!("Line {}: {mutant}", mutant.line)),
        details: String::new(),
    }
}
