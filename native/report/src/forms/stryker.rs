//! Stryker's mutation report. Each reply is a file, and each fault that counts for the goal is a mutant on its field's
//! line. Source files and their mutants follow.

use std::collections::HashMap;

use antigen_events::{MeasuredFile, Mutant, MutantVerdict};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::by_reply;
use crate::{Judged, Line, Report, Verdict};

#[derive(Serialize)]
struct File {
    language: &'static str,
    source: String,
    /// As text, since a tree of each would take many times the memory.
    mutants: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    schema_version: &'static str,
    thresholds: serde_json::Value,
    framework: serde_json::Value,
    files: IndexMap<String, File>,
    test_files: serde_json::Value,
}

pub fn render(report: &Report) -> String {
    let faults = by_reply(report.faults.iter().filter(|fault| fault.gated));
    let files = report.replies.iter().filter_map(|sample| {
        // Viewers read slashes as folders.
        let (method, rest) = sample.reply.split_once(' ')?;
        let (path, status) = rest.rsplit_once(' ')?;
        Some((
            format!("{path}/{method} {status}.json").trim_start_matches('/').to_owned(),
            file(&sample.lines, faults.get(&sample.reply)?),
        ))
    });
    let measured = report.code.iter().flat_map(|code| code.measurement.files.iter().map(move |file| (code, file)));
    let files =
        files.chain(measured.map(|(code, file)| {
            (file.file.clone(), source_file(file, code.sources.get(&file.file).map_or("", |it| it)))
        }));
    let killers = report.code.iter().flat_map(|code| code.mutants()).flat_map(|(_, mutant)| &mutant.killed_by);
    let tests: IndexSet<_> =
        report.faults.iter().flat_map(|fault| &fault.tests).map(|detail| &detail.test).chain(killers).collect();
    let tests: Vec<_> = tests.iter().map(|test| json!({"id": id_of(test), "name": test.to_string()})).collect();
    let document = Document {
        schema_version: "2",
        thresholds: json!({"high": 80, "low": 60}),
        framework: json!({"name": "Antigen", "version": env!("CARGO_PKG_VERSION")}),
        files: files.collect(),
        test_files: json!({"": {"tests": tests}}),
    };
    serde_json::to_string(&document).unwrap_or_default()
}

fn file(lines: &[Line], faults: &[&Judged]) -> File {
    let indexes: HashMap<&str, usize> =
        lines.iter().enumerate().filter_map(|(at, line)| Some((line.field.as_deref()?, at))).collect();
    let mutant = |fault: &&Judged| {
        let index = indexes.get(&*fault.field).copied().unwrap_or(0);
        let text = lines.get(index).map_or("null", |line| &line.text);
        let tests = |caught: bool| {
            fault.tests.iter().filter(move |it| it.caught || !caught).map(|it| id_of(&it.test)).collect::<Vec<_>>()
        };
        let error = fault.tests.last().and_then(|last| last.error.as_deref());
        to_raw_value(&json!({
            "id": fault.id,
            "mutatorName": fault.fault,
            "location": location(index, text),
            // Stryker counts a time-out as detected and leaves errors out. Only this status keeps the same rate.
            "status": match fault.verdict {
                Verdict::Caught => "Killed",
                Verdict::Escaped => "Survived",
                Verdict::Inconclusive | Verdict::Uncovered => "NoCoverage",
                Verdict::Excused => "Ignored",
            },
            "statusReason": fault.reason.as_deref().or(error).unwrap_or_default(),
            "coveredBy": tests(false),
            "killedBy": tests(true),
        }))
        .ok()
    };
    let source = lines.iter().map(|line| &*line.text).collect::<Vec<_>>().join("\n");
    File {
        language: "json",
        source: if lines.is_empty() { "null".to_owned() } else { source },
        mutants: faults.iter().filter_map(mutant).collect(),
    }
}

fn source_file(file: &MeasuredFile, source: &str) -> File {
    let lines: Vec<&str> = source.lines().collect();
    let mutant = |mutant: &Mutant| {
        let index = (mutant.line as usize).saturating_sub(1);
        to_raw_value(&json!({
            "id": mutant.id,
            "mutatorName": mutant.mutator,
            "description": mutant.description,
            "location": location(index, lines.get(index).unwrap_or(&"")),
            "status": match mutant.verdict {
                MutantVerdict::Killed => "Killed",
                MutantVerdict::Survived => "Survived",
                MutantVerdict::Uncovered | MutantVerdict::Inconclusive => "NoCoverage",
            },
            "statusReason": mutant.reason.as_deref().unwrap_or_default(),
            "killedBy": mutant.killed_by.iter().map(id_of).collect::<Vec<_>>(),
        }))
        .ok()
    };
    let language = match file.file.rsplit('.').next().unwrap_or_default() {
        "kt" => "kotlin",
        "java" => "java",
        "py" => "python",
        "go" => "go",
        "ts" | "mts" | "cts" | "tsx" => "typescript",
        _ => "javascript",
    };
    File { language, source: source.to_owned(), mutants: file.mutants.iter().filter_map(mutant).collect() }
}

/// A whole line, less its indent. `index` is counted from 0.
fn location(index: usize, text: &str) -> serde_json::Value {
    let position = |column: usize| json!({"line": index + 1, "column": column + 1});
    json!({"start": position(text.len() - text.trim_start().len()), "end": position(text.encode_utf16().count())})
}

fn id_of(test: &antigen_events::TestName) -> String {
    format!("{}#{}", test.class, test.method)
}
