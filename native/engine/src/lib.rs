//! The loop that writes, compiles, runs and judges a suite, and the types that every part shares.
//!
//! This crate knows no language, provider or build tool. It prints nothing: all it has to say is an [`Event`].

mod account;
mod attempt;
pub mod challenge;
mod contract;
mod error;
mod event;
mod exploration;
mod feedback;
pub mod files;
mod finding;
mod generation;
mod judgement;
mod manifest;
mod measurement;
mod merge;
mod output_folder;
mod roles;
pub mod runner;
mod secrets;
mod source_text;
mod stages;
mod suite;
mod test_run;
pub mod text;
pub mod unit;

pub use account::{AuthorSummary, Funnel, RequirementStatus, Trace, Usage};
pub use attempt::{Attempt, AttemptResult};
pub use contract::{ChangeCounts, Regression, SuiteChanges};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Events, Outcome, PROTOCOL_VERSION, Stage, Summary};
pub use exploration::{Access, Exploration, Observation, PlannedOperation, RefusedRequest, Suggestions, Unreached};
pub use feedback::{CompileError, Feedback, TestFailure, TestName};
pub use finding::{ExpectationSource, Finding, FindingCounts, FindingGroup, FindingKind, SourceLocation};
pub use generation::{Conclusion, Generation};
pub use judgement::{
    BehaviourCounts, BehaviourGap, Comparison, Escape, FaultCounts, Judgement, OperationCounts, ReferenceCheck, Score,
    TestCounts, TestNote,
};
pub use measurement::{
    Coverage, CoverageItem, CoveredLine, Figures, MeasuredFile, Measurement, Mutant, MutantCounts, MutantVerdict,
    SuspectedBug, Tally,
};
pub use merge::{Parts, Splitter};
pub use output_folder::{Contents, OutputFolder};
pub use roles::{Author, AuthorInput, AuthorStatus, Judge, Step, SuiteStore, Toolchain, ValueSource};
pub use secrets::{DataExchange, Secrets, StandIns};
pub use source_text::SourceText;
pub use stages::Stages;
pub use suite::{Layout, Suite};
pub use test_run::{TestEnd, TestExchange, TestRun};
