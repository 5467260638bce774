//! A short page of Markdown, for a GitHub step's summary.

use antigen_engine::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::fill;
use crate::code::name_of;
use crate::{CodeReport, Report};

/// GitHub drops a summary of over a megabyte.
const MAX_ROWS: usize = 50;

pub fn render(report: &Report) -> Result<String> {
    let halves = [report.is_of_faults().then(|| of_faults(report)), report.code.as_ref().map(of_code)];
    Ok(halves.into_iter().flatten().collect::<Result<Vec<_>>>()?.join("\n"))
}

fn of_code(code: &CodeReport) -> Result<String> {
    let baseline = code.measurement.baseline.as_ref();
    let news: Vec<_> = code
        .misses()
        .filter(|(file, it)| baseline.is_none_or(|baseline| baseline.worse.contains(&name_of(file, it))))
        .collect();
    let rows = news.iter().take(MAX_ROWS).map(|(file, mutant)| [format!("{file}:{}", mutant.line), mutant.to_string()]);
    let values = json!({
        "headline": code.headline(),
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

fn of_faults(report: &Report) -> Result<String> {
    let is_news = |id: &String| report.baseline.as_ref().is_none_or(|baseline| baseline.worse.contains(id));
    let mut fields: IndexMap<(String, &str), Vec<&str>> = IndexMap::new();
    for fault in report.escapes().filter(|fault| is_news(&fault.id)) {
        fields.entry((fault.reply(), &fault.field)).or_default().push(&fault.fault);
    }
    let rows = fields.iter().take(MAX_ROWS).map(|((reply, field), kinds)| json!([reply, field, kinds.join(", ")]));
    let values = json!({
        "rate": report.score.faults.percent(),
        "score": report.score,
        "held_out": report.held_out.map(|counts| counts.percent()),
        "shortfalls": report.shortfalls,
        "baseline": report.baseline.as_ref().map(|it| [it.better.len(), it.worse.len(), it.lost.len()]),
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
