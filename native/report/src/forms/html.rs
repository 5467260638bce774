//! One page that needs no other file and no script.

use std::collections::HashMap;

use antigen_base::Result;
use antigen_events::{RequirementStatus, TestNote, Trace};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::bugs::{self, Bug};
use super::html_overview::{self, Card};
use super::{by_reply, fill};
use crate::fault::replay_command;
use crate::{Judged, Report, Sample, Verdict};

#[derive(Serialize)]
struct Page<'a> {
    is_of_faults: bool,
    code: Option<serde_json::Value>,
    headline: String,
    rate: String,
    behaviour_score: String,
    behaviours: Vec<serde_json::Value>,
    access: serde_json::Value,
    cards: [Card; 3],
    bugs: Vec<Bug>,
    open_findings: usize,
    held_out: Option<String>,
    score: antigen_events::FaultScore,
    reused: usize,
    shortfalls: &'a [String],
    columns: Vec<Column<'a>>,
    replies: Vec<ReplyView<'a>>,
    lists: Vec<(&'static str, Vec<String>)>,
}

#[derive(Serialize)]
struct Column<'a> {
    kind: &'a str,
    gated: bool,
}

#[derive(Serialize)]
struct ReplyView<'a> {
    name: &'a str,
    tally: Tally,
    cells: Vec<Tally>,
    lines: Vec<LineView<'a>>,
}

#[derive(Serialize)]
struct Tally {
    caught: usize,
    total: usize,
    mark: Mark,
}

#[derive(Serialize)]
struct LineView<'a> {
    text: &'a str,
    mark: Mark,
    /// The faults of its field that were not caught.
    misses: Vec<MissedFault<'a>>,
}

#[derive(Serialize)]
struct MissedFault<'a> {
    fault: &'a str,
    verdict: Verdict,
    gated: bool,
    reused: bool,
    spec_forbids: Option<bool>,
    reason: Option<&'a str>,
    assertion: Option<&'a str>,
    assertion_location: Option<&'a str>,
    tests: String,
    command: String,
}

/// The worst that happened to a group of faults, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Mark {
    None,
    Guarded,
    HeldOut,
    Unknown,
    Unguarded,
}

pub fn render(report: &Report, replay_options: &str) -> Result<String> {
    let faults = by_reply(&report.faults);
    let mut kinds: Vec<&str> = report.faults.iter().map(Judged::kind).collect::<IndexSet<_>>().into_iter().collect();
    let is_gated = |kind: &str| report.faults.iter().any(|fault| fault.gated && fault.kind() == kind);
    kinds.sort_by_cached_key(|kind| (!is_gated(kind), *kind));
    let replies = report
        .replies
        .iter()
        .filter_map(|sample| Some(reply_view(sample, faults.get(&sample.reply)?, &kinds, replay_options)));
    let bugs = bugs::of(report);
    let page = Page {
        headline: report.headline(),
        cards: html_overview::cards(report, &bugs),
        open_findings: bugs.iter().filter(|bug| bug.waived.is_none()).count(),
        bugs,
        is_of_faults: report.is_of_faults(),
        code: report.code.as_ref().map(super::html_code::view),
        rate: report.score.faults.percent(),
        behaviour_score: report.score.behaviour.percent(),
        behaviours: super::html_behaviour::operations(report, replay_options),
        access: super::html_behaviour::access(report),
        held_out: report.held_out.map(|counts| counts.percent()),
        score: report.score,
        reused: report.reused,
        shortfalls: &report.shortfalls,
        columns: kinds.iter().map(|kind| Column { kind, gated: is_gated(kind) }).collect(),
        replies: replies.collect(),
        lists: lists(report),
    };
    let template = include_str!("../../templates/index.html")
        .replace("<!-- code -->", include_str!("../../templates/code.html"))
        .replace("<!-- behaviour -->", include_str!("../../templates/behaviour.html"))
        .replace("/* style */", include_str!("../../templates/style.css"));
    fill("index.html", &template, &page)
}

fn reply_view<'a>(sample: &'a Sample, faults: &[&'a Judged], kinds: &[&str], replay_options: &str) -> ReplyView<'a> {
    let mut by_field: IndexMap<&str, Vec<&Judged>> = IndexMap::new();
    faults.iter().for_each(|fault| by_field.entry(&fault.field).or_default().push(fault));
    let line = |text: &'a str, faults: Vec<&'a Judged>| LineView {
        text,
        mark: tally(faults.iter().copied()).mark,
        misses: faults.iter().filter(|it| it.verdict != Verdict::Caught).map(|it| miss(it, replay_options)).collect(),
    };
    let mut take = |field: Option<&str>| field.and_then(|field| by_field.swap_remove(field)).unwrap_or_default();
    let mut lines: Vec<_> = sample.lines.iter().map(|it| line(&it.text, take(it.field.as_deref()))).collect();
    lines.extend(
        by_field.into_iter().map(|(field, faults)| line(if field == "$" { "(no JSON body)" } else { field }, faults)),
    );
    let cell = |kind: &&str| tally(faults.iter().copied().filter(|fault| fault.kind() == *kind));
    ReplyView {
        name: &sample.reply,
        tally: tally(faults.iter().copied().filter(|fault| fault.gated)),
        cells: kinds.iter().map(cell).collect(),
        lines,
    }
}

fn tally<'a>(faults: impl Iterator<Item = &'a Judged>) -> Tally {
    let marks = faults.filter(|fault| fault.verdict != Verdict::Excused).map(|fault| match fault.verdict {
        Verdict::Caught => Mark::Guarded,
        _ if !fault.gated => Mark::HeldOut,
        Verdict::Escaped => Mark::Unguarded,
        _ => Mark::Unknown,
    });
    marks.fold(Tally { caught: 0, total: 0, mark: Mark::None }, |sum, mark| Tally {
        caught: sum.caught + usize::from(mark == Mark::Guarded),
        total: sum.total + 1,
        mark: sum.mark.max(mark),
    })
}

fn miss<'a>(fault: &'a Judged, replay_options: &str) -> MissedFault<'a> {
    MissedFault {
        fault: &fault.fault,
        verdict: fault.verdict,
        gated: fault.gated,
        reused: fault.reused,
        spec_forbids: fault.spec_forbids,
        reason: fault.reason.as_deref(),
        assertion: fault.assertion.as_deref(),
        assertion_location: fault.assertion_location.as_deref(),
        tests: fault.tests.iter().map(|detail| detail.test.to_string()).collect::<Vec<_>>().join(", "),
        command: replay_command(fault, replay_options),
    }
}

/// Those that are not empty, each with its heading.
fn lists(report: &Report) -> Vec<(&'static str, Vec<String>)> {
    let notes = |notes: &[TestNote]| notes.iter().map(ToString::to_string).collect();
    let mut statuses: HashMap<&str, Vec<&str>> = HashMap::new();
    for (operation, status) in report.replies.iter().filter_map(|sample| sample.reply.rsplit_once(' ')) {
        statuses.entry(operation).or_default().push(status);
    }
    let (refused, never): (Vec<&String>, _) =
        report.unreached.iter().partition(|it| statuses.contains_key(it.as_str()));
    let baseline = report.baseline.clone().unwrap_or_default();
    let requirements = |status| Trace::listed(&report.requirements, status);
    let lists = [
        ("Requirements that are violated", requirements(RequirementStatus::Violated)),
        ("Requirements that are untested", requirements(RequirementStatus::Untested)),
        ("Requirements that are covered", requirements(RequirementStatus::Covered)),
        ("Caught in the baseline, and gone from the API", baseline.gone()),
        ("Worse than the baseline", baseline.worse),
        ("Better than the baseline", baseline.better),
        ("Caught in the baseline, and no longer tested", baseline.dropped),
        ("Verdicts that differ in the reference run", report.reference.clone().unwrap_or_default().disagreements),
        ("Operations never called", never.into_iter().cloned().collect()),
        (
            "Operations that never answered with a 2xx",
            refused.iter().map(|it| format!("{it}: {}", statuses[it.as_str()].join(", "))).collect(),
        ),
        (
            "Operations left out, as they are not safe to call",
            report.left_out.iter().map(ToString::to_string).collect(),
        ),
        ("Not given faults", report.notices.clone()),
        ("Brittle tests", notes(&report.brittle)),
        ("Strict tests", notes(&report.strict)),
        ("Tests set aside", notes(&report.set_aside)),
        ("Tests that made no call", notes(&report.silent)),
    ];
    lists.into_iter().filter(|(_, items)| !items.is_empty()).collect()
}
