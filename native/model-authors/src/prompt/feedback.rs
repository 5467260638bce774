//! Feedback, grouped and cut to a size that leaves a model room to work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use antigen_engine::{Escape, Feedback, Judgement, Secrets};
use serde_json::{Value, json};

const MAX_LINES: usize = 40;
const MAX_LINE_CHARS: usize = 800;
const MAX_REPLIES: usize = 40;
const MAX_FIELDS: usize = 25;
const MAX_TESTS: usize = 3;

/// What `prompts/feedback.md` is filled from.
pub fn facts(feedback: &Feedback, report: Option<&Path>, secrets: &Secrets) -> Value {
    match feedback {
        Feedback::Stalled(reason) => json!({"kind": "stalled", "reason": shorten(reason, secrets)}),
        Feedback::CompileErrors(errors) => json!({"kind": "compile", "errors": bounded(errors, MAX_LINES, secrets)}),
        Feedback::TestFailures(tests) => json!({"kind": "tests", "failures": bounded(tests, MAX_LINES, secrets)}),
        Feedback::BelowGoal(judgement) => below_goal(judgement, report, secrets),
    }
}

fn below_goal(judgement: &Judgement, report: Option<&Path>, secrets: &Secrets) -> Value {
    let mut replies = BTreeMap::<_, Vec<&Escape>>::new();
    for escape in &judgement.escapes {
        replies.entry((&escape.operation, escape.status)).or_default().push(escape);
    }
    let mut replies: Vec<_> = replies.into_values().collect();
    replies.sort_by_key(|escapes| std::cmp::Reverse(escapes.len()));
    json!({
        "kind": "below_goal",
        "rate": judgement.score.faults.percent(),
        "faults": judgement.score.faults,
        "shortfalls": bounded(&judgement.shortfalls, MAX_LINES, secrets),
        "escapes": replies.iter().take(MAX_REPLIES).map(|escapes| reply(escapes, secrets)).collect::<Value>(),
        "more_replies": replies.len().saturating_sub(MAX_REPLIES),
        "brittle": bounded(&judgement.brittle, MAX_LINES, secrets),
        "set_aside": bounded(&judgement.set_aside, MAX_LINES, secrets),
        "unreached": bounded(&judgement.unreached, MAX_LINES, secrets),
        "unseen_fields": judgement.unseen_fields,
        "report": report.map(|path| path.display().to_string()),
    })
}

/// The escapes of one operation and status, one line a field.
fn reply(escapes: &[&Escape], secrets: &Secrets) -> Value {
    let mut fields = BTreeMap::<&str, Vec<String>>::new();
    for escape in escapes {
        let doubt = escape.inconclusive.as_ref().map(|reason| format!(" (no verdict: {reason})")).unwrap_or_default();
        fields.entry(&escape.field).or_default().push(format!("{}{doubt}", escape.fault));
    }
    let lines: Vec<String> = fields.iter().map(|(field, faults)| format!("{field}: {}", faults.join(", "))).collect();
    let tests: BTreeSet<_> = escapes.iter().flat_map(|escape| &escape.seen_by).collect();
    json!({
        "name": escapes.first().map(|first| shorten(&format!("{} {}", first.operation, first.status), secrets)),
        "seen_by": tests.iter().take(MAX_TESTS).map(|test| shorten(&test.to_string(), secrets)).collect::<Value>(),
        "fields": bounded(&lines, MAX_FIELDS, secrets),
    })
}

fn bounded(items: &[impl ToString], limit: usize, secrets: &Secrets) -> Value {
    let lines: Value = items.iter().take(limit).map(|item| shorten(&item.to_string(), secrets)).collect();
    json!({"lines": lines, "more": items.len().saturating_sub(limit)})
}

/// Masks first: half of a secret would no longer be recognised.
fn shorten(text: &str, secrets: &Secrets) -> String {
    let text = secrets.mask(text.trim());
    match text.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
