//! Makes up requests from the spec and from what earlier calls returned. Nothing here touches the network.

mod breach;
mod complaint;
mod draft;
mod identifiers;
mod links;
mod needs;
mod parents;
pub mod patch;
mod pattern;
mod ranking;
mod safety;
mod scalars;
mod styles;
pub mod xml;

pub use antigen_ownership::is_identity;
pub use breach::{Breach, Change, at_limits, breaches};
pub use complaint::Complaint;
pub use draft::{Draft, Style, Variation, is_descriptive, may_be_switched_on};
pub use links::Linker;
pub use needs::{referred_noun, wanted_nouns};
pub use parents::with_shared_parents;
pub use safety::guessed_parameter;
pub use scalars::{other_value, unique_variant, unknown_id};
