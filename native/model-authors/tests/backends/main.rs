//! Each back end against a scripted server. No model takes part.

#[cfg(unix)]
mod claude_code;
#[cfg(unix)]
mod guard;
#[cfg(unix)]
mod other_agents;
mod prompts;
mod protocols;
mod support;
