//! What a run reports. These types are written as JSON, so their names and fields are part of the public interface.

mod brief;
pub mod challenge;
mod contract;
mod event;
mod exploration;
mod feedback;
mod finding;
mod judgement;
mod measurement;
mod progress;
mod score;
mod test_run;
pub mod unit;
mod usage;

pub use brief::{Brief, BriefList};
pub use contract::{ChangeCounts, Regression, SuiteChanges};
pub use event::{Event, Events, Outcome, PROTOCOL_VERSION, Stage, Summary};
pub use exploration::{Access, Exploration, Observation, PlannedOperation, RefusedRequest, Suggestions, Unreached};
pub use feedback::{CompileError, Feedback, Step, TestFailure, TestName};
pub use finding::{ExpectationSource, Finding, FindingCounts, FindingGroup, FindingKind, SourceLocation};
pub use judgement::{
    BehaviourCounts, BehaviourGap, Comparison, Escape, FaultCounts, FaultScore, Judgement, OperationCounts,
    ReferenceCheck, TestCounts, TestNote,
};
pub use measurement::{
    Coverage, CoverageItem, CoveredLine, Figures, MeasuredFile, Measurement, Mutant, MutantCounts, MutantVerdict,
    SuspectedBug, Tally,
};
pub use progress::Progress;
pub use score::Score;
pub use test_run::{TestEnd, TestExchange, TestRun};
pub use usage::{AuthorSummary, Funnel, RequirementStatus, Trace, Usage};
