//! The commands. Only they join languages, judges and authors. Each returns how the run ended, and reports all else
//! through events.

pub mod agent;
mod application;
mod author;
pub mod challenge;
pub mod config;
mod context;
mod contract;
pub mod debug;
mod editor_config;
mod exclusions;
mod existing;
mod findings;
pub mod formatter;
pub mod generate;
pub mod hook;
pub mod init;
mod languages;
pub mod merge;
mod model;
pub mod options;
mod output_folder;
pub mod plan;
pub mod replay;
pub mod serve;
mod server;
mod settings;
pub mod simulate;
mod spec;
mod suite_build;
mod suite_folder;
pub mod unit;
mod untracked;
mod workspace;

pub use context::Context;
