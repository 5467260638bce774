//! How findings end a run of any command.

use antigen_config::Config;
use antigen_events::{Event, Events, FindingCounts, FindingGroup, Summary};

/// Shows the findings and counts them. They miss the goal only if the user has asked to fail on findings.
pub fn conclude(summary: Summary, groups: Vec<FindingGroup>, config: &Config, events: &Events) -> Summary {
    let (counts, summary) = (FindingCounts::of(&groups), show(summary, groups, events));
    match counts.shortfall().filter(|_| config.validation.fail_on_findings) {
        Some(shortfall) => summary.falling_short(&shortfall),
        None => summary,
    }
}

/// Shows the findings and counts them, with no gate.
pub fn show(summary: Summary, groups: Vec<FindingGroup>, events: &Events) -> Summary {
    let counts = FindingCounts::of(&groups);
    list(groups, events);
    Summary { findings: Some(counts), ..summary }
}

pub fn list(groups: Vec<FindingGroup>, events: &Events) {
    if !groups.is_empty() {
        events.emit(Event::Findings { groups });
    }
}
