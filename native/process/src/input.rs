//! What the user types.

use std::io::Write;

/// If the input has ended, the answer is no.
pub async fn says_yes(question: &str) -> bool {
    let _ = write!(std::io::stderr(), "{question} [y/N] ");
    read_line().await.is_some_and(|line| ["y", "yes"].contains(&line.trim().to_lowercase().as_str()))
}

/// Reads on its own thread, so that Ctrl-C still works.
pub async fn read_line() -> Option<String> {
    tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await.ok()??.ok()
}
