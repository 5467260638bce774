//! Regressions and changes to the suite, as lines for people.

use antigen_events::{ChangeCounts, Regression, SuiteChanges};
use indexmap::IndexMap;

use super::judgement::by_reason;
use super::page::Page;

/// How many different failures are shown for one operation and status, without --verbose.
const SHOWN_DIFFERENCES: usize = 3;

pub fn checked(passed: usize, failed: usize, regressions: &[Regression], page: &mut Page) {
    page.say(format!("Tests that were there: {passed} pass, {failed} fail"));
    let limit = if page.is_verbose { usize::MAX } else { SHOWN_DIFFERENCES };
    let entry = |group: &Vec<&Regression>| {
        let mut differences: IndexMap<&str, Vec<String>> = IndexMap::new();
        group.iter().for_each(|it| differences.entry(&it.difference).or_default().push(it.test.to_string()));
        let mut lines = vec![group[0].headline(), group[0].curl.clone()];
        for (difference, tests) in differences.iter().take(limit) {
            lines.push(format!("{}:", tests.join(", ")));
            lines.extend(difference.lines().map(|line| format!("  {line}")));
        }
        let others: Vec<String> = differences.into_values().skip(limit).flatten().collect();
        lines.extend((!others.is_empty()).then(|| format!("Also: {} (--verbose shows how)", others.join(", "))));
        lines.join("\n")
    };
    let entries: Vec<String> = Regression::grouped(regressions).iter().map(entry).collect();
    page.list_up_to(usize::MAX, "Regressions: these tests were proved, and now fail", &entries);
}

/// The list of removed tests is never shortened.
pub fn changed(changes: &SuiteChanges, page: &mut Page) {
    page.list("Tests added", &changes.added);
    page.list_up_to(usize::MAX, "Tests changed", &by_reason(&changes.changed, page.is_verbose));
    page.list_up_to(usize::MAX, "Tests removed", &by_reason(&changes.removed, true));
    if !changes.helpers.is_empty() {
        page.say(format!("Helpers changed: {}", changes.helpers.join(", ")));
    }
}

pub fn count(ChangeCounts { added, changed, removed }: ChangeCounts) -> String {
    format!("Tests: {added} added, {changed} changed, {removed} removed")
}
