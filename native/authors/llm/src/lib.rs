//! Authors that ask a model to write the tests.
//!
//! `author` hands out one assignment for each resource, a `backend` answers it, and the `candidates` keeps each test that
//! the loop proves. `units` does so for each unit. Only `api` and `agent` know a provider.

mod agent;
mod api;
mod assignment;
mod author;
mod backend;
mod candidates;
mod debug;
mod evidence;
mod json;
mod model_context;
mod prompt;
mod question;
mod requirements;
mod settings;
mod templates;
mod units;
mod values;

pub use agent::{Agent, AgentSettings};
pub use api::ModelApi;
pub use author::ModelAuthor;
pub use backend::Backend;
pub use candidates::is_by_a_model;
pub use debug::debug;
pub use model_context::ModelContext;
pub use prompt::excerpt::operations as describe_operations;
pub use question::{Answer, ModelError, NOTHING_TO_ADD, Prompt, Question, Written};
pub use settings::ModelSettings;
pub use templates::read_template;
pub use units::{RetryLimits, UnitAuthor};
pub use values::ModelValues;
