//! The built-in author of unit tests. Its module runs the code, and it keeps those records that gain something.

use antigen_engine::unit::Unit;
use antigen_engine::{Author, Event, Events, Feedback, Ground, Outlook, Proof, Result, Step, Suite};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Brief, Ledger};

pub struct Recorder<'a> {
    brief: Brief<'a>,
    ledger: Ledger,
    events: Events,
    has_written: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(brief: Brief<'a>, ledger: Ledger, events: Events) -> Self {
        Self { brief, ledger, events, has_written: false }
    }

    fn due(&self) -> Vec<(usize, &'a Unit)> {
        let has_work = |(_, unit): &(usize, &Unit)| !self.has_written && self.brief.has_work(unit, &self.ledger, true);
        self.brief.targets.iter().enumerate().filter(has_work).collect()
    }
}

#[async_trait]
impl Author for Recorder<'_> {
    fn id(&self) -> &'static str {
        "builtin"
    }

    fn title(&self) -> &'static str {
        "the built-in author"
    }

    fn build_on(&mut self, _: Ground<'_>) -> Option<Suite> {
        Some(self.ledger.suite())
    }

    async fn write(&mut self, _: Option<&Feedback>) -> Result<Step<Suite>> {
        let (due, Brief { module, goal, jobs, .. }) = (self.due(), self.brief);
        self.has_written = true;
        let record =
            async |(target, unit): (usize, &Unit)| Ok((target, module.record(unit, !goal.skips_trivial).await?));
        let records: Vec<_> = due.into_iter().map(record).collect();
        let records: Result<Vec<_>> = stream::iter(records).buffer_unordered(jobs).try_collect().await;
        for (target, source) in records? {
            self.ledger.offer(target, "", &source.unwrap_or_default());
        }
        Ok(Ok(self.ledger.suite()))
    }

    fn review(&mut self, proof: &Proof) -> Option<Suite> {
        let rest = self.ledger.review(proof);
        let (faulty, needless): (Vec<_>, Vec<_>) =
            self.ledger.take_rejections().into_iter().partition(|it| it.code.is_some());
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

    fn outlook(&self) -> Outlook {
        if self.due().is_empty() { Outlook::Exhausted } else { Outlook::HasWork }
    }
}
