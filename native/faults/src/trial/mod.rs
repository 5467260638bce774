//! Runs of tests: live, as a control, and with a change made to their replies.

mod brittleness;
mod finding;
mod injection;
mod lane;
mod memory;
mod session;
mod witness;

pub use brittleness::find_brittleness;
pub use finding::{Finding, OUT_OF_TIME, Testimony};
pub use injection::Injection;
pub use lane::{Lane, Lanes, Stations};
pub use memory::Memory;
pub use session::{Change, Session};
pub use witness::Witness;
