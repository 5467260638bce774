//! Regressions and findings in one shape, for every form that shows them.

use antigen_events::{FindingGroup, Regression};
use indexmap::IndexSet;
use serde::Serialize;

use crate::{Report, SourceLine};

/// One cause, with the request that shows it.
#[derive(Serialize)]
pub struct Bug {
    /// A finding's kind, or `regression`.
    pub kind: &'static str,
    pub title: &'static str,
    pub headline: String,
    /// The same in every run.
    pub id: String,
    pub waived: Option<String>,
    pub operations: Vec<String>,
    pub tests: Vec<String>,
    /// Sentences on what was expected and what happened.
    pub details: Vec<String>,
    pub curl: String,
    pub place: Option<SourceLine>,
}

/// The most serious first.
pub fn of(report: &Report) -> Vec<Bug> {
    let regressions = Regression::grouped(&report.regressions).into_iter().map(|group| regression(&group, report));
    let mut bugs: Vec<Bug> = regressions.chain(report.all_finding_groups().map(|it| finding(it, report))).collect();
    bugs.sort_by_key(|bug| bug.waived.is_some());
    bugs
}

fn regression(group: &[&Regression], report: &Report) -> Bug {
    let first = group[0];
    Bug {
        kind: "regression",
        title: "Regression",
        headline: first.headline(),
        id: format!("regression {}", first.headline()),
        waived: None,
        operations: vec![first.operation.clone()],
        tests: group.iter().map(|it| it.test.to_string()).collect(),
        details: vec![first.difference.clone()],
        curl: first.curl.clone(),
        place: report.operation_lines.get(&first.operation).cloned(),
    }
}

fn finding(group: &FindingGroup, report: &Report) -> Bug {
    let (example, headline) = (group.example().cloned().unwrap_or_default(), group.headline());
    let root = report.code.as_ref().map_or("", |code| &code.root);
    let in_source = example
        .location
        .as_ref()
        .map(|it| SourceLine { file: format!("{root}{}", it.file), line: it.line.max(1) as usize });
    let tests: IndexSet<&String> = group.findings.iter().map(|it| &it.test).filter(|test| !test.is_empty()).collect();
    let details = [
        (example.summary != headline).then(|| format!("For example: {}", example.summary)),
        (!example.test.is_empty()).then(|| format!("Expected by {}.", example.source)),
        example.location.as_ref().map(|location| format!("At {location}.")),
        (!example.set_up.is_empty()).then(|| format!("The request comes after {}.", example.set_up.join(", "))),
    ];
    Bug {
        kind: group.kind.name(),
        title: group.kind.title(),
        headline,
        id: format!("{} {} {}", group.kind.name(), group.cause, group.waived.is_some()),
        waived: group.waived.clone(),
        operations: group.operations().into_iter().filter(|it| !it.is_empty()).map(str::to_owned).collect(),
        tests: tests.into_iter().cloned().collect(),
        details: details.into_iter().flatten().collect(),
        place: report.operation_lines.get(&example.operation).cloned().or(in_source),
        curl: example.curl,
    }
}

impl Bug {
    /// All that is known of it, as lines of plain text.
    pub fn text(&self) -> String {
        let operations = (self.operations.len() > 1).then(|| format!("In {}", self.operations.join(", ")));
        let tests = (!self.tests.is_empty()).then(|| format!("Tests: {}", self.tests.join(", ")));
        let curl = (!self.curl.is_empty()).then(|| self.curl.clone());
        let lines = [self.headline.clone()].into_iter().chain(operations).chain(self.details.clone());
        lines.chain(tests).chain(curl).collect::<Vec<_>>().join("\n")
    }
}
