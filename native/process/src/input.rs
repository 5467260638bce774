//! What the user types.

use std::io::Write;

/// The end of the input is a no.
pub async fn says_yes(question: &str) -> bool {
    let _ = write!(std::io::stderr(), "{question} [y/N] ");
    read_line().await.is_some_and(|line| ["y", "yes"].contains(&line.trim().to_lowercase().as_str()))
}

/// On a thread of its own, so that Ctrl-C is still heard.
pub async fn read_line() -> Option<String> {
    tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await.ok()??.ok()
}
