//! The report of a fault simulation. Every figure follows from its list of faults, and every form from the report.

mod baseline;
mod fault;
mod forms;
mod goal;
mod merge;
mod report;

pub use baseline::Baseline;
pub use fault::{Detail, Judged, Verdict};
pub use forms::{Destination, publish, write_simulation_report};
pub use goal::Goal;
pub use merge::{Shard, Share, merge};
pub use report::{Line, Place, REPORT_FILE, Report, Sample};
