//! The report of faults and of mutants. Every figure follows from their lists, and every form from the report.

mod baseline;
mod code;
mod fault;
mod forms;
mod goal;
mod merge;
mod report;
mod shard;
mod wording;

pub use baseline::Baseline;
pub use code::CodeReport;
pub use fault::{BehaviourWording, Detail, Judged, Verdict};
pub use forms::{Destination, SIMULATION_REPORT, publish, write_simulation_report};
pub use goal::Goal;
pub use merge::merge;
pub use report::{Line, REPORT_FILE, Report, Sample, SourceLine};
pub use shard::{Shard, Share};
pub use wording::counted;
