//! JSON bodies: their fields, and the changes that are made to them.

mod contract;
mod fault;
mod field;
mod harmless;
mod outline;
mod violation;
mod wrong;

pub use antigen_config::FaultKind;
pub use contract::{Contract, pattern_of};
pub use fault::{Fault, wrong_status};
pub use field::{FieldPath, Step};
pub use harmless::Harmless;
pub use outline::{Occurrence, Outline, collect_swapped_keys};
pub use violation::Violation;
pub use wrong::plausible;
