//! Feedback, grouped and cut to a size that leaves a model room to work.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::text::shortened;
use antigen_base::{Layout, Secrets, Suite};
use antigen_events::{Escape, Judgement};
use serde_json::{Value, json};

use crate::assignment::Work;
use crate::candidates::{Cause, Rejection};
use crate::question::REPORT;
use crate::requirements::Requirements;

const MAX_LINES: usize = 25;
const MAX_LINE_CHARS: usize = 1500;
const MAX_REPLIES: usize = 25;
const MAX_FIELDS: usize = 25;
const MAX_TESTS: usize = 3;

pub struct Problems<'a> {
    pub work: &'a Work,
    pub gaps: Option<&'a Judgement>,
    /// Whether the model can read the report.
    pub has_report: bool,
}

impl Problems<'_> {
    /// What `prompts/feedback.md` is filled from. `files` are as the model is shown them.
    pub fn facts(&self, files: &Suite, requirements: &Requirements, layout: &Layout, secrets: &Secrets) -> Value {
        let line = |Rejection { file, member, cause, reason }: &Rejection| match cause {
            Cause::CompileError(code) => {
                let number = files.files.get(file).and_then(|source| source.lines().position(|line| line == code));
                let index = number.map(|number| format!(":{}", number + 1)).unwrap_or_default();
                format!("{}{index}: {reason}\nat `{}`", layout.display(file), code.trim())
            }
            _ => format!("{}: {reason}", if member.is_empty() { file } else { member }),
        };
        let list = |is_wanted: fn(&Cause) -> bool| {
            let lines: Vec<String> = self.work.rejections.iter().filter(|it| is_wanted(&it.cause)).map(line).collect();
            bounded(&lines, MAX_LINES, secrets)
        };
        json!({
            "miss": self.work.model_error.as_ref().map(|reason| shorten(reason, secrets)),
            "errors": list(|cause| matches!(cause, Cause::CompileError(_))),
            "failures": list(|cause| *cause == Cause::Failure),
            "leaky": list(|cause| *cause == Cause::Escapes),
            "unfit": list(|cause| *cause == Cause::Unfit),
            "gaps": self.gaps.map(|gaps| below_goal(gaps, secrets)),
            "report": self.has_report.then_some(REPORT),
            "unmet": self.work.unmet.iter().filter(|_| !self.work.is_untouched).map(|(it, reason)| format!("{} ({reason})", requirements.numbered(*it))).collect::<Value>(),
            "needs_root_cause": self.work.needs_root_cause,
        })
    }
}

fn below_goal(judgement: &Judgement, secrets: &Secrets) -> Value {
    let mut replies = BTreeMap::<_, Vec<&Escape>>::new();
    for escape in &judgement.escapes {
        replies.entry((&escape.operation, escape.status)).or_default().push(escape);
    }
    let mut replies: Vec<_> = replies.into_values().collect();
    replies.sort_by_key(|escapes| std::cmp::Reverse(escapes.len()));
    json!({
        "rate": judgement.score.faults.percent(),
        "escapes": replies.iter().take(MAX_REPLIES).map(|escapes| reply(escapes, secrets)).collect::<Value>(),
        "more_replies": replies.len().saturating_sub(MAX_REPLIES),
        "behaviours": bounded(&judgement.behaviour_gaps, MAX_LINES, secrets),
        "unreached": bounded(&judgement.unreached, MAX_LINES, secrets),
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

/// Masks first: half of a secret would no longer be recognised. What a server or a test said is masked already.
fn shorten(text: &str, secrets: &Secrets) -> String {
    shortened(&secrets.mask_own_text(text.trim()), MAX_LINE_CHARS)
}
