//! What the page shows of unit tests.

use antigen_events::{Figures, MeasuredFile, MutantVerdict, Tally, TestNote};
use serde_json::{Value, json};

use crate::CodeReport;

pub fn view(code: &CodeReport) -> Value {
    let measurement = &code.measurement;
    let notes = |notes: &[TestNote]| notes.iter().map(ToString::to_string).collect::<Vec<_>>();
    let baseline = measurement.baseline.clone().unwrap_or_default();
    let (blocked, failing): (Vec<_>, Vec<_>) =
        measurement.set_aside.iter().cloned().partition(|note| measurement.blocked.contains(&note.test));
    let lists = [
        ("Mutants that are worse than the baseline", baseline.worse),
        ("Mutants that are better than the baseline", baseline.better),
        ("Regressions: tests that were there and fail", notes(&failing)),
        ("Inconclusive: tests that the sandbox stopped", notes(&blocked)),
        ("Tests with flaws", notes(&measurement.flaws)),
    ];
    let file = |file: &MeasuredFile| json!({"name": file.file, "cells": cells(file.figures()), "lines": lines(file, code.sources.get(&file.file).map_or("", |it| it))});
    json!({
        "headline": code.headline(),
        "shortfalls": measurement.shortfalls,
        "has_mutants": measurement.has_mutants,
        "tests": measurement.tests,
        "figures": code.figures,
        "cells": cells(code.figures),
        "debts": code.debts,
        "lists": lists.into_iter().filter(|(_, items)| !items.is_empty()).collect::<Vec<_>>(),
        "files": measurement.files.iter().map(file).collect::<Vec<_>>(),
    })
}

/// Lines, branches and mutants.
fn cells(figures: Figures) -> [Value; 3] {
    let mark = |tally: Tally| match tally.covered {
        _ if tally.total == 0 => "none",
        0 => "unguarded",
        covered if covered < tally.total => "unknown",
        _ => "guarded",
    };
    [figures.lines, figures.branches, figures.mutants.tally()]
        .map(|it| json!({"tally": it, "percent": it.percent(), "mark": mark(it)}))
}

fn lines(file: &MeasuredFile, source: &str) -> Vec<Value> {
    let line = |(text, number): (&str, u32)| {
        let covered = file.lines.binary_search_by_key(&number, |it| it.line).ok().map(|index| file.lines[index]);
        let alive = file.mutants.iter().filter(|it| it.line == number && it.verdict != MutantVerdict::Killed);
        let missed = covered
            .filter(|it| it.branches.share() < 1.0)
            .map(|it| format!("{} of {} branches covered", it.branches.covered, it.branches.total));
        let notes: Vec<String> = missed.into_iter().chain(alive.map(ToString::to_string)).collect();
        let mark = match covered {
            Some(line) if !line.covered => "unguarded",
            _ if !notes.is_empty() => "unknown",
            Some(_) => "checked",
            None => "",
        };
        json!({"text": format!("{number:4}  {text}"), "mark": mark, "notes": if mark == "unguarded" { vec!["not covered".to_owned()] } else { notes }})
    };
    source.lines().zip(1..).map(line).collect()
}
