//! The stages after writing, each between its two events. A suite that is already there goes through these alone.

use std::time::Instant;

use crate::{AttemptResult, Event, Events, Feedback, Judge, Judgement, Result, Stage, Step, TestCounts};

/// Each stage gives its product, or the result that ends the attempt.
pub struct Stages<'a, J> {
    pub judge: &'a mut J,
    pub events: &'a Events,
}

impl<J> Stages<'_, J> {
    pub async fn compile<B>(&self, work: impl Future<Output = Result<Step<B>>>) -> Result<Result<B, AttemptResult>> {
        run_stage(self.events, Stage::Compile, None, work).await
    }

    pub async fn run_clean<B>(&mut self, build: B) -> Result<Result<(J::CleanRun, TestCounts), AttemptResult>>
    where
        J: Judge<B>,
    {
        run_stage(self.events, Stage::RunClean, None, self.judge.run_clean(build)).await
    }

    /// Reaching fewer operations than `reached_before` misses the goal, whatever the rate.
    pub async fn judge<B>(&mut self, clean_run: J::CleanRun, reached_before: usize) -> Result<AttemptResult>
    where
        J: Judge<B>,
    {
        let start = start_stage(self.events, Stage::Judge, None);
        let judged = self.judge.judge(clean_run).await.map(|result| match result {
            AttemptResult::Judged(judgement) => {
                AttemptResult::Judged(Box::new(note_lower_score(*judgement, reached_before)))
            }
            other => other,
        });
        let passed = judged.as_ref().is_ok_and(|result| result.feedback().is_none());
        finish_stage(self.events, Stage::Judge, start, passed);
        match &judged {
            Ok(AttemptResult::Judged(judgement)) => self.events.emit(Event::Judged(judgement.clone())),
            Ok(AttemptResult::Measured(it)) => self.events.emit(Event::measured(it)),
            _ => {}
        }
        judged
    }
}

pub(crate) fn note_lower_score(mut judgement: Judgement, reached_before: usize) -> Judgement {
    let reached = judgement.score.operations.reached;
    if reached < reached_before {
        judgement
            .shortfalls
            .push(format!("{reached} operations were reached, and an earlier attempt reached {reached_before}"));
    }
    judgement
}

pub(crate) async fn run_stage<P>(
    events: &Events,
    stage: Stage,
    author: Option<&'static str>,
    work: impl Future<Output = Result<Step<P>>>,
) -> Result<Result<P, AttemptResult>> {
    let start = start_stage(events, stage, author);
    let step = work.await;
    finish_stage(events, stage, start, matches!(step, Ok(Ok(_))));
    Ok(step?.map_err(|feedback: Feedback| {
        events.emit(Event::AttemptFailed { feedback: feedback.clone() });
        AttemptResult::Failed(stage, feedback)
    }))
}

fn start_stage(events: &Events, stage: Stage, author: Option<&'static str>) -> Instant {
    events.emit(Event::StageStarted { stage, author });
    Instant::now()
}

fn finish_stage(events: &Events, stage: Stage, start: Instant, passed: bool) {
    events.emit(Event::StageFinished { stage, passed, millis: start.elapsed().as_millis() as u64 });
}
