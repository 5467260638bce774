//! Findings as lines for people: one entry for each cause, the most serious first.

use antigen_events::{FindingCounts, FindingGroup};

use crate::output::page::Page;

/// How many operations of a group are named without --verbose.
const NAMED_OPERATIONS: usize = 3;

pub fn describe(groups: &[FindingGroup], page: &mut Page) {
    let (waived, open): (Vec<_>, Vec<_>) = groups.iter().partition(|group| group.waived.is_some());
    let entries: Vec<String> = open.iter().map(|group| entry(group, page.is_verbose)).collect();
    page.list_up_to(usize::MAX, &format!("\nSuspected bugs, the most serious first ({})", open.len()), &entries);
    let reason =
        |group: &&FindingGroup| format!("{}\n{}", group.headline(), group.waived.as_deref().unwrap_or_default());
    page.list("Waived findings", &waived.iter().map(reason).collect::<Vec<_>>());
}

/// The line that stands right under the run's result.
pub fn count(counts: FindingCounts) -> Option<String> {
    let FindingCounts { total, waived } = counts;
    let bugs = if total == 1 { "suspected bug" } else { "suspected bugs" };
    (total > 0).then(|| format!("Findings: {total} {bugs}, {waived} waived"))
}

fn entry(group: &FindingGroup, is_verbose: bool) -> String {
    let mut lines = vec![format!("[{}] {}", group.kind.name(), group.headline())];
    let operations = group.operations();
    if operations.len() > 1 {
        let shown = if is_verbose { operations.len() } else { operations.len().min(NAMED_OPERATIONS) };
        let more =
            if shown < operations.len() { format!(" and {} more", operations.len() - shown) } else { String::new() };
        lines.push(format!("In {}{more}", operations[..shown].join(", ")));
    }
    if let Some(example) = group.example() {
        lines.extend((operations.len() > 1).then(|| format!("For example: {}", example.summary)));
        lines.extend(
            (!example.test.is_empty()).then(|| format!("Test: {}. Expected by {}.", example.test, example.source)),
        );
        lines.extend(example.location.iter().map(|location| format!("At {location}")));
        lines.extend((!example.set_up.is_empty()).then(|| format!("# after {}", example.set_up.join(", "))));
        lines.push(example.curl.clone());
    }
    lines.join("\n")
}
