//! Runs of tests: live, as a control, and with a change made to their replies.

mod brittleness;
mod field_faults;
mod injection;
mod lane;
mod memory;
mod reaction;
mod session;
mod witness;

pub use brittleness::find_brittleness;
pub use field_faults::FieldFaults;
pub use injection::{FaultSet, Injection};
pub use lane::{Lane, Lanes, Stations};
pub use memory::Memory;
pub use reaction::{OUT_OF_TIME, Reaction, Testimony};
pub use session::{Change, Session, Standing};
pub use witness::Witness;
