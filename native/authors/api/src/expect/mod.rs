//! Decides what form each reply must have. Nothing here knows a language or touches the network.
//!
//! A *check* is about a field's form, and holds for anyone's data. A *claim* is about a value in one test.

mod catalog;
mod changing;
mod check;
mod form;
mod path;
mod promised;
mod rule;
mod violations;
mod volatile;

pub use catalog::{Catalog, Expectation, PresenceCheck};
pub use changing::shows_changing_records;
pub use check::Check;
pub use form::{ECHOES, ObservedSchema};
pub use path::{Path, Step};
pub use rule::{Detail, EMAIL, Rule, URI};
pub use violations::{is_as_promised, violations};
pub use volatile::VolatileFields;
