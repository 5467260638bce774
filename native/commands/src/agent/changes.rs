//! How the scores of a class or a resource have changed since its last brief or check.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::{Result, files};
use antigen_events::{Brief, Tally};

/// Adds the changes to the brief, and keeps its scores in `work` for the next one.
pub fn add_changes(brief: &mut Brief, work: &Path) -> Result<()> {
    if brief.scores.is_empty() {
        return Ok(());
    }
    let file = work.join("checks").join(format!("{}.json", &files::digest(&brief.subject)[..16]));
    let earlier: BTreeMap<String, Tally> =
        files::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let scores = BTreeMap::from_iter(brief.scores.iter().copied());
    let change = |(name, now): &(&str, Tally)| {
        let before = earlier.get(*name).filter(|before| *before != now)?;
        Some(format!("{name}: {} of {}, now {} of {}", before.covered, before.total, now.covered, now.total))
    };
    let changes: Vec<String> = brief.scores.iter().filter_map(change).collect();
    brief.add("Changed since the last run", changes);
    files::write(&file, serde_json::json!(scores).to_string())
}
