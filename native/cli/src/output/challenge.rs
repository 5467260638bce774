//! Prints the result of a challenge.

use antigen_events::challenge::{Challenge, Confinement, Defect};

use super::page::Page;
use super::units;

pub fn describe(challenge: &Challenge, page: &mut Page) {
    let counts = challenge.counts();
    page.say(format!(
        "\n=== In all ===\n  Passed: {}   Failed: {}   Broken: {}",
        counts.passed, counts.findings, counts.broken
    ));
    page.list("The code does not compile or load", &challenge.code_errors);
    page.list_up_to(usize::MAX, "The code is wrong", &challenge.findings.iter().map(defect).collect::<Vec<_>>());
    let broken: Vec<String> = challenge.broken.iter().map(|it| format!("{}: {}", it.test, it.reason)).collect();
    page.list("These tests are broken, and say nothing of the code", &broken);
    if let Some(measurement) = &challenge.measurement {
        let mutants = measurement.figures().mutants;
        page.say(format!("The passing tests kill {} of {} mutants.", mutants.killed, mutants.total));
        units::survivors(measurement, page);
    }
    page.list("Installed for this run", &challenge.installed);
    page.say(confinement(&challenge.confinement));
}

fn defect(Defect { test, input, expected, actual, sentence, is_cited }: &Defect) -> String {
    let rows = [
        ("input:", input),
        ("expected:", expected),
        ("actual:", actual),
        (if *is_cited { "because:" } else { "nearest:" }, sentence),
    ];
    let rows = rows.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("\n{name:10}{text}"));
    test.clone() + &rows.collect::<String>()
}

fn confinement(it: &Confinement) -> String {
    let memory = it.memory_mb.map_or("no limit on memory".to_owned(), |limit| format!("{limit} MB"));
    let walls = match it.sandbox {
        true => format!("in the sandbox, {} the network", if it.network { "with" } else { "without" }),
        false => "with no sandbox".to_owned(),
    };
    let variables = if it.variables.is_empty() { "none".to_owned() } else { it.variables.join(", ") };
    let sight =
        if it.tester_is_blind { "" } else { "\nThe tester was not shown the code, but nothing kept it from looking." };
    format!(
        "The tests ran in a copy, with {} s each and {memory}, {walls}. Variables passed on: {variables}.{sight}",
        it.seconds_a_test
    )
}
