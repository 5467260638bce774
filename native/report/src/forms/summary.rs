//! A short page of Markdown, for a GitHub step's summary.

use antigen_engine::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::fill;
use crate::Report;

/// GitHub drops a summary of over a megabyte.
const MAX_ROWS: usize = 50;

pub fn render(report: &Report) -> Result<String> {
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
