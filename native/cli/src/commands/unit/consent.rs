//! `--interactive`: nothing is written until the user has seen it.

use std::io::Write;

use antigen_engine::{Events, Result, Shelf, Suite};
use antigen_units::TestTree;

/// Stands in for the project while the loop runs.
pub struct Withheld;

impl Shelf for Withheld {
    fn put(&self, _: &Suite, _: &str, _: &Events) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// The files that the user says yes to. The end of the input is a no.
pub async fn accepted(draft: &Suite, tree: &TestTree, events: &Events) -> Suite {
    let mut accepted = Suite::default();
    for (name, source) in &draft.files {
        events.notice(tree.diff(name, source));
        let _ = write!(std::io::stderr(), "Write {name}? [y/N] ");
        // On a thread of its own, so that Ctrl-C is still heard.
        let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
        if matches!(answer, Ok(Some(Ok(line))) if ["y", "yes"].contains(&line.trim().to_lowercase().as_str())) {
            accepted.files.insert(name.clone(), source.clone());
        }
    }
    accepted
}
