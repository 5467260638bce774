//! The verdict on one fault, from what each test did about it.

use antigen_engine::Secrets;
use antigen_engine::text::shortened;
use antigen_report::{Detail, Judged, Verdict};

use crate::advice;
use crate::plan::Planned;
use crate::trial::{Reaction, Testimony, Witness};

const MAX_MESSAGE_LETTERS: usize = 1000;

/// `unheard` is the reason to give if no test was run with the fault.
pub fn judge(
    planned: &Planned,
    heard: &[Testimony],
    witnesses: &[Witness],
    unheard: &str,
    secrets: &Secrets,
) -> Judged {
    let detail = |testimony: &Testimony| {
        let test = witnesses[testimony.witness].name.clone();
        match testimony.reaction.clone() {
            Reaction::Caught(failure) => Detail {
                test: if failure.test.method.is_empty() { test } else { failure.test },
                caught: true,
                error: Some(failure.message),
                location: failure.location,
            },
            Reaction::Missed => Detail { test, caught: false, error: None, location: None },
            Reaction::Inconclusive(reason) => Detail { test, caught: false, error: Some(reason), location: None },
        }
    };
    let tests: Vec<Detail> = heard.iter().map(detail).collect();
    let doubt = tests.iter().find_map(|detail| Some(format!("{}: {}", detail.test, detail.error.as_ref()?)));
    let (verdict, reason) = match (&planned.excuse, doubt) {
        (Some(excuse), _) => (Verdict::Excused, Some(excuse.clone())),
        _ if tests.iter().any(|detail| detail.caught) => (Verdict::Caught, None),
        (_, Some(doubt)) => (Verdict::Inconclusive, Some(doubt)),
        _ if tests.is_empty() => (Verdict::Inconclusive, Some(unheard.to_owned())),
        _ => (Verdict::Escaped, None),
    };
    let fault = &planned.fault;
    let is_missed = matches!(verdict, Verdict::Escaped | Verdict::Inconclusive);
    Judged {
        id: secrets.mask(&fault.id()),
        method: fault.reply.operation.method.clone(),
        path: secrets.mask(&fault.reply.operation.path),
        status: fault.reply.status,
        field: secrets.mask(&fault.field.to_string()),
        fault: fault.name(),
        gated: planned.is_gated,
        spec_forbids: planned.spec_forbids,
        verdict,
        reason,
        reused: !heard.is_empty() && heard.iter().all(|testimony| testimony.is_reused),
        assertion: is_missed.then(|| secrets.mask(&advice::assertion(fault))),
        tests,
    }
}

pub fn presentable(message: &str, secrets: &Secrets) -> String {
    shortened(&secrets.mask(message.trim()), MAX_MESSAGE_LETTERS)
}
