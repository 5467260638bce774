//! The binary as users run it: with a real JVM, and a server on the loopback address.
#![cfg(unix)]

mod awkward_api;
mod bad_input;
mod behaviour;
mod builds;
mod builtin_author;
mod challenge;
mod claude_author;
mod claude_plugin;
mod clients;
mod coding_agents;
mod commands;
mod ecosystems;
mod excluded_tests;
mod extended_faults;
mod findings;
mod first_contact;
mod http_features;
mod init;
mod interrupts;
mod model_author;
mod model_settings;
mod ownership;
mod plan;
mod planted_secrets;
mod project_builds;
mod regressions;
mod released_files;
mod reports;
#[cfg(target_os = "linux")]
mod runners;
mod sandbox;
mod scale;
mod server_bugs;
mod snapshots;
mod suites;
mod support;
mod test_tasks;
mod unit_applications;
mod unit_bugs;
mod unit_reuse;
mod unit_sandbox;
mod units;
mod verdicts;
mod whole_commands;
