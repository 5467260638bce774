//! `--interactive`: nothing is written until the user has seen it.

use antigen_base::{Result, Suite};
use antigen_engine::SuiteStore;
use antigen_events::Events;
use antigen_process::says_yes;

use super::test_tree::TestTree;

/// Stands in for the project while the loop runs.
pub struct DryRunStore;

impl SuiteStore for DryRunStore {
    fn put(&self, _: &Suite, _: &str, _: &Events) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// The files that the user says yes to.
pub async fn accepted(draft: &Suite, tree: &TestTree, events: &Events) -> Suite {
    let mut accepted = Suite::default();
    for (name, source) in &draft.files {
        events.notice(tree.diff(name, source));
        if says_yes(&format!("Write {name}?")).await {
            accepted.files.insert(name.clone(), source.clone());
        }
    }
    accepted
}
