//! The verdict on one fault, from what each test did about it.

use antigen_base::Secrets;
use antigen_report::{BehaviourWording, Detail, Judged, Verdict};
use antigen_runner::Runner;

use crate::behaviour::Behaviour;
use crate::execution::{TestCase, TestOutcome, TestResult};
use crate::plan::Planned;
use crate::{JudgeSettings, advice};

/// If no test was run with the fault, `skip_reason` says why. Without such a reason, the fault is uncovered.
fn verdict_of(
    results: &[TestResult],
    test_cases: &[TestCase],
    excuse: Option<&str>,
    skip_reason: Option<&str>,
) -> Judged {
    let detail = |test_result: &TestResult| {
        let test = test_cases[test_result.test_case].name.clone();
        match test_result.outcome.clone() {
            TestOutcome::Caught(failure) => Detail {
                test: if failure.test.method.is_empty() { test } else { failure.test },
                caught: true,
                error: Some(failure.message),
                location: failure.location,
            },
            TestOutcome::Missed => Detail { test, caught: false, error: None, location: None },
            TestOutcome::Inconclusive(reason) => Detail { test, caught: false, error: Some(reason), location: None },
        }
    };
    let tests: Vec<Detail> = results.iter().map(detail).collect();
    let doubt = tests
        .iter()
        .filter(|detail| !detail.caught)
        .find_map(|detail| Some(format!("{}: {}", detail.test, detail.error.as_ref()?)));
    let (verdict, reason) = match (excuse, doubt) {
        (Some(excuse), _) => (Verdict::Excused, Some(excuse.to_owned())),
        _ if tests.iter().any(|detail| detail.caught) => (Verdict::Caught, None),
        (_, Some(doubt)) => (Verdict::Inconclusive, Some(doubt)),
        _ if tests.is_empty() => {
            skip_reason.map_or((Verdict::Uncovered, None), |it| (Verdict::Inconclusive, Some(it.to_owned())))
        }
        _ => (Verdict::Escaped, None),
    };
    let reused = !results.is_empty() && results.iter().all(|test_result| test_result.is_reused);
    Judged { verdict, reason, reused, tests, ..Judged::default() }
}

pub fn judge_behaviour(
    fault: &Behaviour,
    results: &[TestResult],
    test_cases: &[TestCase],
    skip_reason: Option<&str>,
    settings: &JudgeSettings,
) -> Judged {
    let mask = |text: &str| settings.secrets.mask_own_text(text);
    let mut judged = verdict_of(results, test_cases, fault.excuse.as_deref(), skip_reason);
    if fault.may_show_in_data && matches!(judged.verdict, Verdict::Escaped | Verdict::Uncovered) {
        let reason = "no check of a reply notices it, but a test may look at the application's own data";
        (judged.verdict, judged.reason) = (Verdict::Inconclusive, Some(reason.to_owned()));
    }
    Judged {
        id: mask(&fault.id()),
        method: fault.operation.method.clone(),
        path: mask(&fault.operation.path),
        field: mask(&fault.subject),
        fault: fault.kind.name().to_owned(),
        gated: settings.goal.behaviour > 0.0,
        behaviour: Some(BehaviourWording { bug: mask(&fault.wording.bug), ..fault.wording.clone() }),
        ..judged
    }
}

pub fn judge(
    planned: &Planned,
    results: &[TestResult],
    test_cases: &[TestCase],
    skip_reason: &str,
    runner: &dyn Runner,
    secrets: &Secrets,
) -> Judged {
    let (fault, judged) =
        (&planned.fault, verdict_of(results, test_cases, planned.excuse.as_deref(), Some(skip_reason)));
    // The first test that was asked is the one that checks this reply most closely.
    let test = results.first().map(|result| test_cases[result.test_case].test()).filter(|_| judged.is_missed());
    let code = || runner.assertion(&advice::check_for(fault), test.unwrap_or(test_cases.first()?.test()));
    Judged {
        id: secrets.mask_own_text(&fault.id()),
        method: fault.reply.operation.method.clone(),
        path: secrets.mask_own_text(&fault.reply.operation.path),
        status: fault.reply.status,
        field: secrets.mask_own_text(&fault.field.to_string()),
        fault: fault.name(),
        gated: planned.is_gated,
        spec_forbids: planned.spec_forbids,
        assertion: judged
            .is_missed()
            .then(|| secrets.mask_own_text(&code().unwrap_or_else(|| advice::in_words(fault)))),
        assertion_location: test.and_then(|test| runner.location_of(test)),
        ..judged
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::presentable_reason;

    #[test]
    fn a_password_that_is_a_common_word_does_not_garble_a_reason() {
        let secrets = Secrets::default();
        secrets.add("test");
        assert_eq!(presentable_reason("the test timed out", &secrets), "the test timed out");
        assert_eq!(
            presentable_reason("the test failed: wrong guess test", &secrets),
            "the test failed: wrong guess ***"
        );
    }
}
