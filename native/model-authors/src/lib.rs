//! Authors that ask a model to write the tests.
//!
//! `author` hands out one assignment for each resource, a `backend` answers it, and the `ledger` keeps each test that
//! the loop proves. `units` does so for each method of a unit. Only `api` and `agent` know a provider.

mod agent;
mod api;
mod assignment;
mod author;
mod backend;
mod debug;
mod desk;
mod evidence;
mod json;
mod ledger;
mod prompt;
mod requirements;
mod units;
mod values;

pub use agent::{Agent, AgentSettings};
pub use api::ModelApi;
pub use author::{ModelAuthor, ModelSettings};
pub use backend::{Answer, Backend, Miss, NOTHING_TO_ADD, Prompt, Question, Written};
pub use debug::debug;
pub use desk::Desk;
pub use ledger::is_by_a_model;
pub use prompt::read_template;
pub use units::{Patience, UnitAuthor};
pub use values::ModelValues;
