//! Makes up requests from the spec and from what earlier calls returned. Nothing here touches the network.

mod combinations;
mod confirmations;
mod draft;
mod error_text;
mod field_names;
mod guesses;
mod identifiers;
mod inputs;
mod invalid_input;
mod links;
mod needs;
mod parents;
pub mod patch;
mod paths;
mod pattern;
mod ranking;
mod safety;
mod scalars;
mod styles;
mod validation_error;
pub mod xml;

pub use antigen_ownership::is_identity;
pub use combinations::Combinations;
pub use draft::{ANY_KEY, Draft, Style, Variation};
pub use field_names::{is_descriptive, may_be_switched_on};
pub use inputs::Inputs;
pub use invalid_input::{InvalidInput, at_limits, invalid_inputs};
pub use links::Linker;
pub use needs::wanted_nouns;
pub use parents::with_shared_parents;
pub use safety::guessed_parameter;
pub use scalars::{other_value, unique_variant, unknown_id};
pub use validation_error::ValidationError;
