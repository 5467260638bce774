//! The first screen of the page: what is broken, what is unguarded and what was not reached.

use antigen_base::paths::name_of;
use antigen_events::MutantVerdict;
use indexmap::IndexMap;
use serde::Serialize;

use super::bugs::Bug;
use crate::wording::counted;
use crate::{CodeReport, Report};

const MAX_ITEMS: usize = 4;

#[derive(Serialize)]
pub struct Card {
    title: &'static str,
    /// The id of the part of the page that has the details.
    anchor: &'static str,
    /// The class that colours it.
    mark: &'static str,
    figure: String,
    items: Vec<String>,
    more: usize,
    note: Option<String>,
}

impl Card {
    /// `words` are for one item, for several, and for none.
    fn new(title: &'static str, anchor: &'static str, mut items: Vec<String>, count: usize, words: [&str; 3]) -> Self {
        let more = items.split_off(items.len().min(MAX_ITEMS)).len();
        let figure = if count == 0 { words[2].to_owned() } else { counted(count, words[0], words[1]) };
        Self { title, anchor, mark: if count == 0 { "guarded" } else { "unknown" }, figure, items, more, note: None }
    }

    fn unmeasured(title: &'static str, note: &str) -> Self {
        let card = Self::new(title, "", Vec::new(), 0, ["", "", "Not measured"]);
        Self { mark: "off", note: Some(note.to_owned()), ..card }
    }
}

pub fn cards(report: &Report, bugs: &[Bug]) -> [Card; 3] {
    let [unguarded, unreached] = match &report.code {
        Some(code) if !report.is_of_faults() => of_code(code),
        _ if !report.is_judged() => ["Unguarded", "Not reached"]
            .map(|title| Card::unmeasured(title, "The run ended before any fault was injected.")),
        _ => [unguarded(report), unreached(report)],
    };
    [broken(report, bugs), unguarded, unreached]
}

fn broken(report: &Report, bugs: &[Bug]) -> Card {
    let open: Vec<String> = bugs.iter().filter(|bug| bug.waived.is_none()).map(|bug| bug.headline.clone()).collect();
    let (count, waived) = (open.len(), bugs.len() - open.len());
    let words = match report.regressions.len() {
        0 => ["suspected bug", "suspected bugs", "No bug found"],
        _ => ["reply has changed", "replies have changed", ""],
    };
    let card = Card::new("Broken", "bugs", open, count, words);
    let note = (waived > 0).then(|| format!("{waived} waived"));
    Card { mark: if count > 0 { "unguarded" } else { card.mark }, note, ..card }
}

fn unguarded(report: &Report) -> Card {
    if report.score.faults.total == 0 {
        return Card::unmeasured("Unguarded", "No reply could be given a fault.");
    }
    let mut replies: IndexMap<String, Vec<&str>> = IndexMap::new();
    for fault in report.escapes() {
        let fields = replies.entry(fault.reply()).or_default();
        if !fields.contains(&fault.field.as_str()) {
            fields.push(&fault.field);
        }
    }
    replies.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    let of_fields = replies.iter().map(|(reply, fields)| format!("{reply}: {}", fields.join(", ")));
    let gaps: Vec<_> =
        report.behaviour_gaps().filter_map(|it| Some(format!("If {}", it.behaviour.as_ref()?.bug))).collect();
    let (fields, behaviours): (usize, _) = (replies.values().map(Vec::len).sum(), gaps.len());
    let anchor = if fields > 0 { "replies" } else { "behaviour" };
    let card =
        Card::new("Unguarded", anchor, of_fields.chain(gaps).collect(), fields + behaviours, ["", "", "Nothing"]);
    let counts = [(fields, "field", "fields"), (behaviours, "behaviour", "behaviours")];
    let parts: Vec<_> =
        counts.iter().filter(|it| it.0 > 0).map(|&(count, one, many)| counted(count, one, many)).collect();
    Card { figure: if parts.is_empty() { card.figure } else { parts.join(", ") }, ..card }
}

fn unreached(report: &Report) -> Card {
    let left_out = report.left_out.iter().map(|it| format!("{} (left out)", it.operation));
    let items: Vec<String> = report.unreached.iter().cloned().chain(left_out).collect();
    if items.is_empty() && report.faults.iter().all(|fault| fault.spec_forbids.is_none()) {
        return Card::unmeasured("Not reached", "Give a spec to see the operations that no test calls.");
    }
    let (count, many) = (items.len(), format!("of {} operations", report.score.operations.total));
    let note = (!report.left_out.is_empty()).then(|| format!("{} left out as not safe to call", report.left_out.len()));
    Card { note, ..Card::new("Not reached", "lists", items, count, [&many, &many, "Every operation is reached"]) }
}

fn of_code(code: &CodeReport) -> [Card; 2] {
    let card = |title, words: [&str; 3], count_in: &dyn Fn(&antigen_events::MeasuredFile) -> usize| {
        let mut files: Vec<_> = code.measurement.files.iter().map(|file| (count_in(file), &file.file)).collect();
        files.retain(|(count, _)| *count > 0);
        files.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let name = |file: &str| name_of(file).to_owned();
        let items = files.iter().map(|(count, file)| format!("{}: {count}", name(file))).collect();
        Card::new(title, "code", items, files.iter().map(|(count, _)| count).sum(), words)
    };
    let unguarded = if code.measurement.has_mutants && code.figures.mutants.total > 0 {
        card("Unguarded", ["mutant is not killed", "mutants are not killed", "Every mutant is killed"], &|file| {
            file.mutants.iter().filter(|mutant| mutant.verdict != MutantVerdict::Killed).count()
        })
    } else {
        Card::unmeasured("Unguarded", "No mutant was tried.")
    };
    let uncovered = card("Not reached", ["line", "lines", "Every line is covered"], &|file| {
        file.lines.iter().filter(|line| !line.covered).count()
    });
    [unguarded, uncovered]
}
