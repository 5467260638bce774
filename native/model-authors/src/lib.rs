//! Authors that ask a model to write the tests.
//!
//! `prompt` and `mirror` know no particular agent. All that is Claude Code's own is in `claude`.

mod claude;
mod mirror;
mod prompt;

pub use claude::{ClaudeAuthor, ClaudeCli, ClaudeSettings, debug};
