//! SARIF 2.1.0: a result for each regression, group of findings, escape that counts for the goal, behaviour gap and
//! surviving mutant.

use std::collections::HashMap;

use antigen_base::files;
use antigen_events::MutantVerdict;
use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::bugs::{self, Bug};
use crate::{Report, SourceLine, Verdict};

/// GitHub shows no more than this many, and refuses a file with five times as many.
const MAX_RESULTS: usize = 5000;

pub fn render(report: &Report, fallback: &SourceLine) -> Value {
    let locations: HashMap<&str, &SourceLine> =
        report.replies.iter().filter_map(|it| Some((&*it.reply, it.place.as_ref()?))).collect();
    let of_faults = report.escapes().map(|fault| {
        let location = locations.get(&*fault.reply()).unwrap_or(&fallback);
        result(fault.kind(), fault.verdict == Verdict::Escaped, &fault.explanation(), location, ("fault/v1", &fault.id))
    });
    let of_behaviours = report.behaviour_gaps().map(|fault| {
        let (location, is_sure) =
            (report.operation_lines.get(&fault.operation()), fault.gated && fault.reason.is_none());
        result(fault.kind(), is_sure, &fault.explanation(), location.unwrap_or(fallback), ("behaviour/v1", &fault.id))
    });
    let misses = || {
        report.code.iter().flat_map(|code| code.misses().map(|(file, mutant)| (format!("{}{file}", code.root), mutant)))
    };
    let of_mutants = misses().map(|(file, mutant)| {
        let (location, text) =
            (SourceLine { file, line: mutant.line.max(1) as usize }, format!("No test kills this mutant: {mutant}."));
        result(
            &mutant.mutator,
            mutant.verdict != MutantVerdict::Inconclusive,
            &text,
            &location,
            ("mutant/v1", &mutant.id),
        )
    });
    let kinds = report.escapes().chain(report.behaviour_gaps()).map(|fault| (fault.kind(), "catches a", "fault"));
    let kinds: IndexSet<_> = kinds.chain(misses().map(|(_, mutant)| (&*mutant.mutator, "kills a", "mutant"))).collect();
    let rule = |(kind, verb, noun): &(&str, &str, &str)| json!({"id": kind, "shortDescription": {"text": format!("No test {verb} {kind} {noun}")}});
    let bugs = bugs::of(report);
    let of_bugs = bugs.iter().map(|bug| bug_result(bug, fallback));
    let bug_kinds: IndexSet<_> = bugs.iter().map(|bug| (bug.kind, bug.title)).collect();
    let bug_rules = bug_kinds.iter().map(|(kind, title)| json!({"id": kind, "shortDescription": {"text": title}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Antigen", "version": env!("CARGO_PKG_VERSION"), "rules": bug_rules.chain(kinds.iter().map(rule)).collect::<Value>()}},
            "results": of_bugs.chain(of_faults).chain(of_mutants).chain(of_behaviours).take(MAX_RESULTS).collect::<Value>(),
        }],
    })
}

fn bug_result(bug: &Bug, fallback: &SourceLine) -> Value {
    let mut result =
        result(bug.kind, true, &bug.text(), bug.place.as_ref().unwrap_or(fallback), ("finding/v1", &bug.id));
    // GitHub ignores suppressions, so a waived finding is also only a note.
    result["level"] = if bug.waived.is_some() { "note" } else { "error" }.into();
    if let Some(reason) = &bug.waived {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

fn result(rule: &str, is_sure: bool, text: &str, location: &SourceLine, (scheme, id): (&str, &str)) -> Value {
    // In SARIF's messages, brackets make a link.
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": rule,
        "level": if is_sure { "warning" } else { "note" },
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&location.file)}, "region": {"startLine": location.line}}}],
        // GitHub tells alerts apart by the second key alone, and many results share one line of the spec.
        "partialFingerprints": {scheme: files::digest(id), "primaryLocationLineHash": files::digest(id)},
    })
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ESCAPED).to_string()
}
