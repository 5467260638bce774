//! Decides what each test asserts. Nothing here knows Java or touches the network.

mod catalog;
mod form;
mod path;
mod promised;
mod relations;
mod rule;

pub use catalog::{Catalog, Check, Demand, Expectation};
pub use form::Form;
pub use path::{Path, Step};
pub use relations::{Entry, Relation, entry_of, relations};
pub use rule::{Detail, Rule};
