//! What is found out about source code and its tests, as lines for people.

use std::collections::BTreeMap;

use antigen_events::unit::{Debt, Unit};
use antigen_events::{Figures, MeasuredFile, Measurement, MutantVerdict, Tally};

use crate::output::page::Page;

/// `debt` is read for its list, so it shows more than the usual few.
const SHOWN_DEBTS: usize = 25;

pub fn discovered(module: &str, conventions: &BTreeMap<&str, String>, page: &mut Page) {
    page.say(format!("\n=== Module {module} ==="));
    for (name, fact) in conventions {
        page.say(format!("  {:14}{fact}", format!("{}:", name.replace('_', " "))));
    }
}

pub fn analyzed(units: &[Unit], page: &mut Page) {
    for unit in units.iter().filter(|unit| unit.methods.iter().any(|it| it.has_body)) {
        let methods: Vec<_> = unit.methods.iter().filter(|it| it.has_body && !it.is_trivial).collect();
        let cases: usize = methods.iter().map(|it| it.cases.len()).sum();
        page.say(format!(
            "\n{}: {}, {} methods, {cases} cases",
            unit.file,
            format!("{:?}", unit.layer).to_lowercase(),
            methods.len()
        ));
        unit.strategy.iter().for_each(|it| page.say(format!("  {} tests, as {}", it.technique.name(), it.reason)));
        for method in methods.iter().filter(|_| unit.strategy.is_none() || page.is_verbose).collect::<Vec<_>>() {
            page.say(format!("  {}  (complexity {})", method.signature, method.complexity));
            method.cases.iter().for_each(|case| page.say(format!("    - {}", case.description)));
        }
    }
}

pub fn figures(tests: usize, Figures { lines, branches, mutants }: Figures, page: &mut Page) {
    let of = |tally: Tally| format!("{} ({} of {})", tally.percent(), tally.covered, tally.total);
    page.say(format!("  Tests:     {tests}\n  Lines:     {}\n  Branches:  {}", of(lines), of(branches)));
    if mutants.total > 0 {
        let (survived, uncovered, inconclusive) = (mutants.survived, mutants.uncovered, mutants.inconclusive);
        page.say(format!(
            "  Mutants:   {} killed; {survived} survived, {uncovered} uncovered, {inconclusive} inconclusive",
            of(mutants.tally())
        ));
    }
}

pub fn assessed(measurement: &Measurement, page: &mut Page) {
    page.say("\n=== In all ===");
    figures(measurement.tests, measurement.figures(), page);
    let mut files: Vec<&MeasuredFile> =
        measurement.files.iter().filter(|it| it.figures().lines.share() < 1.0).collect();
    files.sort_by(|one, other| one.figures().lines.share().total_cmp(&other.figures().lines.share()));
    page.list(
        "Least covered",
        &files.iter().map(|it| format!("{}: {}", it.file, shares(it.figures()))).collect::<Vec<_>>(),
    );
    if let Some(baseline) = &measurement.baseline {
        page.say(format!("Baseline: {} better, {} worse", baseline.better.len(), baseline.worse.len()));
        page.list("Worse than the baseline", &baseline.worse);
    } else {
        survivors(measurement, page);
    }
    let (blocked, failing): (Vec<_>, Vec<_>) =
        measurement.set_aside.iter().partition(|note| measurement.blocked.contains(&note.test));
    page.list("Regressions: these tests were there and fail. They stay as they are", &failing);
    page.list("Inconclusive: the sandbox stopped these tests", &blocked);
    page.list("These tests showed a suspected bug and pass now. `antigen unit` enables them", &measurement.fixed_bugs);
    page.list("Tests with flaws", &measurement.flaws);
}

pub fn survivors(measurement: &Measurement, page: &mut Page) {
    let mutants = measurement.files.iter().flat_map(|file| file.mutants.iter().map(move |it| (&file.file, it)));
    let alive = mutants.clone().filter(|(_, it)| it.verdict == MutantVerdict::Survived);
    page.list(
        "Surviving mutants",
        &alive.map(|(file, it)| format!("{file}:{}: {}", it.line, it.description)).collect::<Vec<_>>(),
    );
    let inconclusive = mutants.filter(|(_, it)| it.verdict == MutantVerdict::Inconclusive);
    page.list(
        "Inconclusive mutants",
        &inconclusive.map(|(file, it)| format!("{file}:{}: {it}", it.line)).collect::<Vec<_>>(),
    );
}

pub fn ranked(debts: &[Debt], page: &mut Page) {
    let describe = |debt: &Debt| {
        let state =
            if debt.is_untested { "untested".to_owned() } else { format!("weakly tested, {}", shares(debt.figures)) };
        let methods = debt.methods[..debt.methods.len().min(3)].join(", ");
        let Debt { score, file, complexity, churn, command, .. } = debt;
        format!(
            "{score:.1}  {file}: {state}\ncomplexity {complexity}, {churn} commits in a year; worst: {methods}\n{command}"
        )
    };
    if debts.is_empty() {
        page.say("There is no test debt.");
    }
    let limit = if page.is_verbose { usize::MAX } else { SHOWN_DEBTS };
    page.list_up_to(limit, "Test debt, the worst first", &debts.iter().map(describe).collect::<Vec<_>>());
}

fn shares(figures: Figures) -> String {
    let named = [("lines", figures.lines), ("branches", figures.branches), ("mutants", figures.mutants.tally())];
    named
        .iter()
        .filter(|(_, it)| it.total > 0)
        .map(|(name, it)| format!("{} of {name}", it.percent()))
        .collect::<Vec<_>>()
        .join(", ")
}
