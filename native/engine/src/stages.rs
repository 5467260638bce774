//! The stages after writing, each between its two events. A suite that is already there goes through these alone.

use std::time::Instant;

use antigen_base::Result;
use antigen_events::{Event, Events, Feedback, Score, Stage, Step, TestCounts};

use crate::{AttemptResult, Judge};

pub struct Stages<'a, J> {
    pub judge: &'a mut J,
    pub events: &'a Events,
}

/// The product of a stage, or the result that ends the attempt.
type Passed<P, S> = Result<Result<P, AttemptResult<S>>>;

impl<J> Stages<'_, J> {
    pub async fn compile<B>(&self, work: impl Future<Output = Result<Step<B>>>) -> Passed<B, J::Score>
    where
        J: Judge<B>,
    {
        run_stage(self.events, Stage::Compile, None, work).await
    }

    pub async fn run_clean<B>(&mut self, build: B) -> Passed<(J::CleanRun, TestCounts), J::Score>
    where
        J: Judge<B>,
    {
        run_stage(self.events, Stage::RunClean, None, self.judge.run_clean(build)).await
    }

    /// Reaching less than `reached_before` misses the goal, whatever else the score says.
    pub async fn judge<B>(&mut self, clean_run: J::CleanRun, reached_before: usize) -> Result<AttemptResult<J::Score>>
    where
        J: Judge<B>,
    {
        let start = start_stage(self.events, Stage::Judge, None);
        let mut judged = self.judge.judge(clean_run).await;
        if let Ok(AttemptResult::Scored(score)) = &mut judged {
            score.require_reach(reached_before);
        }
        finish_stage(self.events, Stage::Judge, start, judged.as_ref().is_ok_and(AttemptResult::meets_goal));
        judged.iter().filter_map(AttemptResult::score).for_each(|score| self.events.emit(score.event()));
        judged
    }

    /// Takes a suite through all the stages up to `last`.
    pub async fn prove<B>(
        &mut self,
        compilation: impl Future<Output = Result<Step<B>>>,
        last: Stage,
        reached_before: usize,
    ) -> Result<AttemptResult<J::Score>>
    where
        J: Judge<B>,
    {
        let build = match self.compile(compilation).await? {
            Ok(_) if last == Stage::Compile => return Ok(AttemptResult::Compiled),
            Ok(build) => build,
            Err(failed) => return Ok(failed),
        };
        match self.run_clean(build).await? {
            Ok((_, tests)) if last == Stage::RunClean => Ok(AttemptResult::Passed(tests)),
            Ok((clean_run, _)) => self.judge(clean_run, reached_before).await,
            Err(failed) => Ok(failed),
        }
    }
}

pub(crate) async fn run_stage<P, S>(
    events: &Events,
    stage: Stage,
    author: Option<&'static str>,
    work: impl Future<Output = Result<Step<P>>>,
) -> Passed<P, S> {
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
