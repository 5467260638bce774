//! Decides what each test asserts. Nothing here knows a language or touches the network.
//!
//! A *check* is about a field's form, and holds for anyone's data. A *claim* is about a value in one test.

mod catalog;
mod claim;
mod consistency;
mod constants;
mod doubts;
mod form;
mod lists;
mod path;
mod promised;
mod relations;
mod rule;
mod view;
mod violations;
mod volatile;

pub use catalog::{Catalog, Check, Expectation, PresenceCheck};
pub use claim::{Expected, Source, ValueCheck};
pub use form::ObservedSchema;
pub use path::{Path, Step};
pub use rule::{Detail, EMAIL, Rule, URI};
pub use view::{Entry, View, views};
pub use violations::violations;
pub use volatile::VolatileFields;
