//! Makes up requests from the spec and from what earlier calls returned. Nothing here touches the network.

mod breach;
mod draft;
mod links;
mod pattern;
mod safety;
mod scalars;

pub use breach::{Breach, breaches};
pub use draft::{Draft, Style};
pub use links::{Linker, wanted_nouns};
pub use safety::is_safe;
pub use scalars::unknown_id;
