//! Claude Code as an author.

mod author;
mod call;
mod cli;
mod debug;
mod fence;
mod transcript;

pub use author::{ClaudeAuthor, ClaudeSettings};
pub use cli::ClaudeCli;
pub use debug::debug;
