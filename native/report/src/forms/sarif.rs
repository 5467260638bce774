//! SARIF 2.1.0: a result for each escape on the gate, at its operation's line in the spec.

use std::collections::HashMap;

use antigen_engine::files;
use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::{Judged, Place, Report, Verdict};

/// GitHub shows no more than this many, and refuses a file with five times as many.
const MAX_RESULTS: usize = 5000;

pub fn render(report: &Report, fallback: &Place) -> Value {
    let places: HashMap<&str, &Place> =
        report.replies.iter().filter_map(|it| Some((&*it.reply, it.place.as_ref()?))).collect();
    let result = |fault: &Judged| {
        let place = places.get(&*fault.reply()).unwrap_or(&fallback);
        // In SARIF's messages, brackets make a link.
        let text = fault.explanation().replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        json!({
            "ruleId": fault.kind(),
            "level": if fault.verdict == Verdict::Escaped { "warning" } else { "note" },
            "message": {"text": text},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&place.file)}, "region": {"startLine": place.line}}}],
            "partialFingerprints": {"fault/v1": files::digest(&fault.id)},
        })
    };
    let kinds: IndexSet<&str> = report.escapes().map(Judged::kind).collect();
    let rule =
        |kind: &&str| json!({"id": kind, "shortDescription": {"text": format!("No test catches a {kind} fault")}});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Antigen", "version": env!("CARGO_PKG_VERSION"), "rules": kinds.iter().map(rule).collect::<Value>()}},
            "results": report.escapes().take(MAX_RESULTS).map(result).collect::<Value>(),
        }],
    })
}

fn uri(path: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(spell).collect()
}
