//! Reads antigen.yml and the other files that configure a run.
//!
//! Every value is checked here, while its file and line are known. No error repeats a credential.

mod agent;
mod agent_yml;
mod auth;
mod author;
mod claude;
mod config;
mod faults;
mod given;
mod invariant;
mod json;
mod language;
mod llm;
mod load;
mod metatest;
mod placeholders;
mod reader;
mod requirements;
mod sandbox;
mod schema;
mod server;
mod spelling;
mod unit;
mod values;
mod waiver;

pub use agent::AgentConfig;
pub use agent_yml::split_globs;
pub use author::AuthorName;
pub use claude::ClaudeConfig;
pub use config::{Config, SpecSource, Timeouts, Validation};
pub use faults::{BehaviourKind, FaultKind, Gate};
pub use invariant::{Invariant, Operator, Rule};
pub use language::SuiteLanguage;
pub use llm::{
    Budget, Connection, Endpoint, LlmConfig, Price, Sourced, parse_protocol, parse_temperature, parse_tokens, save,
};
pub use metatest::MetatestConfig;
pub use reader::real_environment;
pub use requirements::read_requirements_file;
pub use sandbox::SandboxConfig;
pub use schema::json_schema;
pub use server::{Launch, ServerConfig};
pub use unit::{Tier, UnitConfig, parse_percentage};
pub use values::{parse_amount, parse_base_url, parse_duration, parse_header, parse_threshold, parse_url};
pub use waiver::{FindingWaiver, Waiver};
