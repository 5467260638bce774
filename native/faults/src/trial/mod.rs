//! Runs of tests: live, as a control, and with a change made to their replies.

mod brittleness;
mod injection;
mod lane;
mod memory;
mod reaction;
mod session;
mod witness;

pub use brittleness::find_brittleness;
pub use injection::Injection;
pub use lane::{Lane, Lanes, Stations};
pub use memory::Memory;
pub use reaction::{OUT_OF_TIME, Reaction, Testimony};
pub use session::{Change, Session};
pub use witness::Witness;
