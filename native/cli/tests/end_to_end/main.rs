//! The binary as users run it: with a real JVM, and a server on the loopback address.
#![cfg(unix)]

mod awkward_api;
mod bad_input;
mod builds;
mod builtin_author;
mod challenge;
mod claude_author;
mod claude_plugin;
mod commands;
mod ecosystems;
mod extended_faults;
mod init;
mod interrupts;
mod model_author;
mod model_settings;
mod plan;
mod reports;
mod scale;
mod suites;
mod support;
mod units;
mod verdicts;
