//! A model's attempts at unit tests: each asks once about a unit, with what its tests still miss.

mod context;
mod question;
mod topic;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use antigen_base::{Error, Result, Suite, lock};
use antigen_candidates::{Candidates, Rejection, Task};
use antigen_engine::{AttemptResult, Author, AuthorInput, AuthorStatus};
use antigen_events::{AuthorSummary, Event, Measurement, Step};
use antigen_syntax::{Catalog, expectations};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Backend, ModelContext, ModelError};
use question::QuestionWriter;
use topic::Topic;

/// When a unit is given up.
#[derive(Debug, Clone, Copy)]
pub struct RetryLimits {
    pub rounds: u32,
    /// A round that gains fewer percentage points is stale.
    pub least_gain: f64,
}

pub struct UnitAuthor<'a> {
    task: Task<'a>,
    catalog: &'a Catalog<'a>,
    backend: &'a Backend,
    model_context: &'a ModelContext,
    retry_limits: RetryLimits,
    /// They hold the built-in author's draft, if there is one.
    candidates: &'a Mutex<Candidates>,
    /// One for each target.
    progress: Vec<Progress>,
    rejections: Vec<Rejection>,
    is_over_budget: bool,
}

#[derive(Default)]
struct Progress {
    rounds: u32,
    stale_rounds: u32,
    /// Its share of lines, branches and mutants when the round that is under way began.
    before: Option<f64>,
    /// Whether the model has nothing more for it.
    is_closed: bool,
}

/// What came of one target's question.
#[derive(Default)]
struct Session {
    is_closed: bool,
    outage: Option<Error>,
    is_over_budget: bool,
}

impl<'a> UnitAuthor<'a> {
    pub fn new(
        task: Task<'a>,
        candidates: &'a Mutex<Candidates>,
        catalog: &'a Catalog<'a>,
        backend: &'a Backend,
        model_context: &'a ModelContext,
        retry_limits: RetryLimits,
    ) -> Self {
        let progress = task.targets.iter().map(|_| Progress::default()).collect();
        Self {
            task,
            catalog,
            backend,
            model_context,
            retry_limits,
            candidates,
            progress,
            rejections: Vec::new(),
            is_over_budget: false,
        }
    }

    fn candidates(&self) -> MutexGuard<'_, Candidates> {
        lock(self.candidates)
    }

    /// `None` if there is nothing to ask.
    fn topic(&self, target: usize) -> Option<Topic<'a>> {
        let (unit, progress, candidates) = (&self.task.targets[target], &self.progress[target], self.candidates());
        if self.is_over_budget || progress.is_closed || progress.stale_rounds >= self.retry_limits.rounds {
            return None;
        }
        let measured = candidates.best.as_ref().and_then(|best| best.file(&unit.file));
        let faulty = candidates.best.iter().flat_map(|it| &it.faulty_methods).filter(|(file, _)| *file == unit.file);
        let faulty: BTreeSet<String> = faulty.map(|(_, method)| method.clone()).collect();
        let topic = Topic::of(unit, measured, self.task.goal, Vec::from_iter(faulty));
        let has_gaps = topic.is_open() && self.task.has_work(unit, &candidates, progress.rounds == 0);
        (has_gaps || self.checks_docs(target, &candidates)).then_some(topic)
    }

    /// A draft records buggy behaviour as well as correct behaviour. So a model checks the docs even if the draft
    /// leaves no gap.
    fn checks_docs(&self, target: usize, candidates: &Candidates) -> bool {
        let unit = &self.task.targets[target];
        self.progress[target].rounds == 0
            && candidates.has_draft(target)
            && expectations(unit, self.task.requirements).iter().any(|it| it.method.is_some())
    }

    fn share(&self, target: usize) -> f64 {
        let candidates = self.candidates();
        let measured = candidates.best.as_ref().and_then(|best| best.file(&self.task.targets[target].file));
        measured.map_or(0.0, |file| file.figures().overall().share())
    }

    async fn ask_about(&self, target: usize, topic: Topic<'a>) -> Result<(usize, Session)> {
        let (unit, events) = (&self.task.targets[target], &self.model_context.events);
        events.notice(format!("{}: asking {}...", unit.name, self.backend.title()));
        let question = QuestionWriter::new(self, target).await?.question(&topic, &self.candidates())?;
        let answer = self.backend.ask(&question, self.model_context).await?;
        let is_refused = matches!(answer.model_error, Some(ModelError::Refusal(_)));
        let session = Session { is_closed: answer.has_nothing_to_add() || is_refused, ..Session::default() };
        match answer.model_error {
            Some(ModelError::OverBudget) => return Ok((target, Session { is_over_budget: true, ..session })),
            Some(ModelError::Outage(error)) => return Ok((target, Session { outage: Some(error), ..session })),
            Some(ModelError::Shortfall(reason) | ModelError::Refusal(reason)) => {
                events.warning(format!("{}: {reason}", unit.name))
            }
            None => {}
        }
        let offered = answer.written.iter().filter(|it| self.candidates().offer(target, &it.source)).count();
        if offered == 0 && !answer.written.is_empty() {
            events.warning(format!("{}: the reply's code holds no test.", unit.name));
        }
        Ok((target, session))
    }

    fn show_rejections(&mut self) {
        let rejections = self.candidates().take_rejections();
        if !rejections.is_empty() {
            self.model_context
                .events
                .emit(Event::Rejected { tests: rejections.iter().map(|it| it.note.clone()).collect() });
        }
        self.rejections.extend(rejections);
    }

    fn plan_remaining_work(&mut self) {
        for target in 0..self.progress.len() {
            let (share, RetryLimits { rounds, least_gain }) = (self.share(target), self.retry_limits);
            let progress = &mut self.progress[target];
            let Some(before) = progress.before.take() else { continue };
            progress.stale_rounds = if (share - before) * 100.0 < least_gain { progress.stale_rounds + 1 } else { 0 };
            if progress.stale_rounds == rounds {
                let name = &self.task.targets[target].name;
                self.model_context.events.notice(format!(
                    "{name}: {rounds} rounds in a row gained under {least_gain} point, so it is given up."
                ));
            }
        }
    }
}

#[async_trait]
impl Author<Measurement> for UnitAuthor<'_> {
    fn id(&self) -> &'static str {
        self.backend.id()
    }

    fn title(&self) -> &'static str {
        self.backend.title()
    }

    fn build_on(&mut self, _: AuthorInput<'_, Measurement>) -> Option<Suite> {
        self.candidates().end_draft();
        Some(self.candidates().suite())
    }

    async fn write(&mut self, _: Option<&AttemptResult<Measurement>>) -> Result<Step<Suite>> {
        let due = (0..self.progress.len()).filter_map(|target| Some((target, self.topic(target)?)));
        let questions: Vec<_> = due.map(|(target, topic)| self.ask_about(target, topic)).collect();
        let sessions: Result<Vec<_>> = stream::iter(questions).buffer_unordered(self.task.jobs).try_collect().await;
        self.model_context.events.emit(Event::Spent(self.model_context.spent()));
        let sessions = sessions?;
        let is_all_down = sessions.iter().all(|(_, session)| session.outage.is_some() || session.is_over_budget);
        for (target, session) in sessions {
            match session.outage {
                Some(error) if is_all_down => return Err(error),
                Some(error) => {
                    self.model_context.events.warning(format!("{}: {}", self.task.targets[target].name, error.message))
                }
                None => self.is_over_budget |= session.is_over_budget,
            }
            let share = self.share(target);
            let progress = &mut self.progress[target];
            progress.is_closed |= session.is_closed;
            (progress.rounds, progress.before) = (progress.rounds + 1, Some(share));
        }
        if self.is_over_budget {
            self.model_context
                .events
                .warning("The budget is used up, so the model is asked no more. The best suite so far is kept.");
        }
        self.rejections.clear();
        self.show_rejections();
        Ok(Ok(self.candidates().suite()))
    }

    fn review(&mut self, result: &AttemptResult<Measurement>) -> Option<Suite> {
        let rest = self.candidates().review(result);
        self.show_rejections();
        if rest.is_none() {
            self.plan_remaining_work();
        }
        rest
    }

    fn is_cumulative(&self) -> bool {
        true
    }

    fn status(&self) -> AuthorStatus {
        if (0..self.progress.len()).all(|target| self.topic(target).is_none()) {
            AuthorStatus::Exhausted
        } else {
            AuthorStatus::HasWork
        }
    }

    fn account(&self) -> Option<AuthorSummary> {
        Some(AuthorSummary {
            funnel: self.candidates().funnel,
            usage: self.model_context.spent(),
            requirements: Vec::new(),
        })
    }
}
