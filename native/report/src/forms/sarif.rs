//! SARIF 2.1.0: a result for each escape on the gate, at its operation's line in the spec, and each living mutant.

use std::collections::HashMap;

use antigen_engine::{MutantVerdict, files};
use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Place, Report, Verdict};

/// GitHub shows no more than this many, and refuses a file with five times as many.
const MAX_RESULTS: usize = 5000;

pub fn render(report: &Report, fallback: &Place) -> Value {
    let places: HashMap<&str, &Place> =
        report.replies.iter().filter_map(|it| Some((&*it.reply, it.place.as_ref()?))).collect();
    let of_faults = report.escapes().map(|fault| {
        let place = places.get(&*fault.reply()).unwrap_or(&fallback);
        result(fault.kind(), fault.verdict == Verdict::Escaped, &fault.explanation(), place, ("fault/v1", &fault.id))
    });
    let misses = || {
        report.code.iter().flat_map(|code| code.misses().map(|(file, mutant)| (format!("{}{file}", code.root), mutant)))
    };
    let of_mutants = misses().map(|(file, mutant)| {
        let (place, text) =
            (Place { file, line: mutant.line.max(1) as usize }, format!("No test kills this mutant: {mutant}."));
        result(&mutant.mutator, mutant.verdict != MutantVerdict::Inconclusive, &text, &place, ("mutant/v1", &mutant.id))
    });
    let kinds = report.escapes().map(|fault| (fault.kind(), "catches a", "fault"));
    let kinds: IndexSet<_> = kinds.chain(misses().map(|(_, mutant)| (&*mutant.mutator, "kills a", "mutant"))).collect();
    let rule = |(kind, verb, noun): &(&str, &str, &str)| json!({"id": kind, "shortDescription": {"text": format!("No test {verb} {kind} {noun}")}});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Antigen", "version": env!("CARGO_PKG_VERSION"), "rules": kinds.iter().map(rule).collect::<Value>()}},
            "results": of_faults.chain(of_mutants).take(MAX_RESULTS).collect::<Value>(),
        }],
    })
}

fn result(rule: &str, is_sure: bool, text: &str, place: &Place, (scheme, id): (&str, &str)) -> Value {
    // In SARIF's messages, brackets make a link.
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": rule,
        "level": if is_sure { "warning" } else { "note" },
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&place.file)}, "region": {"startLine": place.line}}}],
        "partialFingerprints": {scheme: files::digest(id)},
    })
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ESCAPED).to_string()
}
