//! A short page of Markdown, for a GitHub step's summary.

use antigen_base::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::{bugs, fill};
use crate::code::name_of;
use crate::{CodeReport, Judged, Report};

/// GitHub drops a summary of over a megabyte.
const MAX_ROWS: usize = 50;
const MAX_GAPS: usize = 15;

pub fn render(report: &Report) -> Result<String> {
    let bugs = bugs::of(report);
    let values = json!({"bugs": bugs[..bugs.len().min(MAX_ROWS)], "more": bugs.len().saturating_sub(MAX_ROWS)});
    let table = if bugs.is_empty() {
        String::new()
    } else {
        fill("bugs.md", include_str!("../../templates/bugs.md"), &values)?
    };
    // The bugs stand once, under the first heading.
    let of_faults = report.is_of_faults().then(|| of_faults(report, &table));
    let of_code = report.code.as_ref().map(|code| of_code(code, if of_faults.is_some() { "" } else { &table }));
    Ok([of_faults, of_code].into_iter().flatten().collect::<Result<Vec<_>>>()?.join("\n"))
}

fn of_code(code: &CodeReport, bugs: &str) -> Result<String> {
    let baseline = code.measurement.baseline.as_ref();
    let news: Vec<_> = code
        .misses()
        .filter(|(file, it)| baseline.is_none_or(|baseline| baseline.worse.contains(&name_of(file, it))))
        .collect();
    let rows = news.iter().take(MAX_ROWS).map(|(file, mutant)| [format!("{file}:{}", mutant.line), mutant.to_string()]);
    let values = json!({
        "headline": code.headline(),
        "bugs": bugs,
        "shortfalls": code.measurement.shortfalls,
        "lines": code.figures.lines.percent(),
        "branches": code.figures.branches.percent(),
        "mutants": code.figures.mutants,
        "baseline": baseline.map(|it| [it.better.len(), it.worse.len()]),
        "rows": rows.collect::<Vec<_>>(),
        "more": news.len().saturating_sub(MAX_ROWS),
    });
    fill("code.md", include_str!("../../templates/code.md"), &values)
}

fn of_faults(report: &Report, bugs: &str) -> Result<String> {
    let is_news = |id: &String| report.baseline.as_ref().is_none_or(|baseline| baseline.worse.contains(id));
    let mut fields: IndexMap<(String, &str), Vec<&str>> = IndexMap::new();
    for fault in report.escapes().filter(|fault| is_news(&fault.id)) {
        fields.entry((fault.reply(), &fault.field)).or_default().push(&fault.fault);
    }
    let rows = fields.iter().take(MAX_ROWS).map(|((reply, field), kinds)| json!([reply, field, kinds.join(", ")]));
    let gaps: Vec<String> = report.behaviour_gaps().filter(|it| is_news(&it.id)).map(Judged::explanation).collect();
    let values = json!({
        "behaviour": report.score.behaviour.percent(),
        "gaps": gaps[..gaps.len().min(MAX_GAPS)],
        "more_gaps": gaps.len().saturating_sub(MAX_GAPS),
        "headline": report.headline(),
        "bugs": bugs,
        "score": report.score,
        "held_out": report.held_out.map(|counts| counts.percent()),
        "shortfalls": report.shortfalls,
        "baseline": report.baseline.as_ref().map(|it| [it.better.len(), it.worse.len(), it.dropped.len()]),
        "rows": rows.collect::<Vec<_>>(),
        "more": fields.len().saturating_sub(MAX_ROWS),
    });
    fill("summary.md", include_str!("../../templates/summary.md"), &values)
}

/// Text that stays text in a table's cell.
pub fn cell(text: &str) -> String {
    let spell = |letter: char| match letter {
        '\n' => " ".to_owned(),
        _ if "\\`*_[]<>|&~$@#!:".contains(letter) => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.chars().map(spell).collect()
}
