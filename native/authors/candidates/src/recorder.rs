//! The built-in author of unit tests. The module runs the code and records tests, and only those that add something
//! stay.

use std::sync::Mutex;

use antigen_base::{Result, Suite, lock};
use antigen_engine::{AttemptResult, Author, AuthorInput, AuthorStatus};
use antigen_events::unit::Unit;
use antigen_events::{Event, Events, Measurement, Progress, Step};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Candidates, Task};

pub struct Recorder<'a> {
    task: Task<'a>,
    /// A model may add to these afterwards.
    candidates: &'a Mutex<Candidates>,
    events: Events,
    has_written: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(task: Task<'a>, candidates: &'a Mutex<Candidates>, events: Events) -> Self {
        Self { task, candidates, events, has_written: false }
    }

    fn due(&self) -> Vec<(usize, &'a Unit)> {
        let has_work =
            |(_, unit): &(usize, &Unit)| !self.has_written && self.task.has_work(unit, &lock(self.candidates), true);
        self.task.targets.iter().enumerate().filter(has_work).collect()
    }
}

#[async_trait]
impl Author<Measurement> for Recorder<'_> {
    fn id(&self) -> &'static str {
        "builtin"
    }

    fn title(&self) -> &'static str {
        "the built-in author"
    }

    fn build_on(&mut self, _: AuthorInput<'_, Measurement>) -> Option<Suite> {
        Some(lock(self.candidates).suite())
    }

    async fn write(&mut self, _: Option<&AttemptResult<Measurement>>) -> Result<Step<Suite>> {
        let (due, Task { module, goal, jobs, .. }) = (self.due(), self.task);
        self.has_written = true;
        let record =
            async |(target, unit): (usize, &Unit)| Ok((target, module.record(unit, !goal.skips_trivial).await?));
        let records: Vec<_> = due.into_iter().map(record).collect();
        let (progress, total, mut done) = (Progress::start(&self.events, "classes"), records.len(), 0);
        let count = |_: &_| {
            done += 1;
            progress.report(done, total);
        };
        let records: Result<Vec<_>> = stream::iter(records).buffer_unordered(jobs).inspect(count).try_collect().await;
        for (target, recording) in records? {
            lock(self.candidates).offer(target, &recording.source);
            lock(self.candidates).mark_main_paths(target, &recording.main_paths);
        }
        Ok(Ok(lock(self.candidates).suite()))
    }

    fn review(&mut self, result: &AttemptResult<Measurement>) -> Option<Suite> {
        let rest = lock(self.candidates).review(result);
        let (faulty, needless): (Vec<_>, Vec<_>) =
            lock(self.candidates).take_rejections().into_iter().partition(|it| it.code.is_some());
        if !faulty.is_empty() {
            self.events.emit(Event::Rejected { tests: faulty.into_iter().map(|it| it.note).collect() });
        }
        if !needless.is_empty() {
            self.events.notice(format!("Tests that add no coverage and no kill are dropped: {}.", needless.len()));
        }
        rest
    }

    fn is_cumulative(&self) -> bool {
        true
    }

    fn status(&self) -> AuthorStatus {
        if self.due().is_empty() { AuthorStatus::Exhausted } else { AuthorStatus::HasWork }
    }
}
