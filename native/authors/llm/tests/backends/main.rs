//! Each back end against a scripted server. No model takes part.

#[cfg(unix)]
mod claude_code;
#[cfg(unix)]
#[cfg(unix)]
mod other_agents;
mod own_command;
mod prompts;
mod protocols;
mod streaming;
mod support;
