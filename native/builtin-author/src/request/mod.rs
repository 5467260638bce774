//! Makes up requests from the spec and from what earlier calls returned. Nothing here touches the network.

mod breach;
mod complaint;
mod draft;
mod identifiers;
mod links;
mod needs;
mod pattern;
mod safety;
mod scalars;
mod styles;

pub use breach::{Breach, Change, at_limits, breaches};
pub use draft::{Draft, Style};
pub use links::Linker;
pub use needs::wanted_nouns;
pub use safety::{destroys, is_safe, may_sweep};
pub use scalars::{is_identity, other_value, unknown_id};
