//! A model's attempts: each asks for the resources that have work, and adds what comes back as pending tests.

use std::sync::Arc;

use antigen_base::{Error, Result, Suite};
use antigen_engine::{AttemptResult, Author, AuthorInput, AuthorStatus};
use antigen_events::{AuthorSummary, Event, Feedback, Finding, Funnel, Judgement, Step, TestNote, TestRun};
use antigen_openapi::Operation;
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::assignment::{Assignment, Work};
use crate::candidates::{Candidates, Rejection, is_by_a_model};
use crate::prompt::PromptContext;
use crate::requirements::Requirements;
use crate::settings::ModelSettings;
use crate::{Answer, Backend, ModelContext, ModelError, Written};

pub struct ModelAuthor {
    /// Without one, it only keeps what a model wrote in an earlier run.
    backend: Option<Arc<Backend>>,
    model_context: Arc<ModelContext>,
    settings: ModelSettings,
    requirements: Requirements,
    prompt_context: PromptContext,
    assignments: Vec<Assignment>,
    /// The assignments of the attempt that is under way.
    asked: Vec<usize>,
    candidates: Candidates,
    is_over_budget: bool,
}

impl ModelAuthor {
    pub fn new(backend: Option<Arc<Backend>>, model_context: Arc<ModelContext>, settings: ModelSettings) -> Self {
        let requirements = Requirements::new(&settings.requirements, &model_context.secrets);
        let is_wanted = |it: &Operation| !settings.api.exclusions.matches(&it.method, &it.path);
        let assignments = Assignment::divide(&settings.spec, is_wanted, &requirements);
        let candidates = Candidates::new(
            settings.layout.clone(),
            settings.style.clone(),
            model_context.secrets.clone(),
            Arc::clone(&settings.spec),
            requirements.clone(),
        );
        let (prompt_context, asked, is_over_budget) = Default::default();
        Self {
            backend,
            model_context,
            settings,
            requirements,
            prompt_context,
            assignments,
            asked,
            candidates,
            is_over_budget,
        }
    }

    /// The answers are in the order of `asked`.
    async fn ask_all(&self, backend: &Backend) -> Result<Vec<Answer>> {
        let writer = self.prompt_context.writer(
            &self.settings,
            &self.requirements,
            &self.candidates,
            backend,
            &self.model_context.secrets,
        )?;
        let ask = async |order: usize| {
            let assignment = &self.assignments[self.asked[order]];
            self.model_context.events.notice(format!("{}: asking {}...", assignment.name, backend.title()));
            backend.ask(&writer.question(assignment)?, &self.model_context).await.map(|answer| (order, answer))
        };
        let questions: Vec<_> = (0..self.asked.len()).map(ask).collect();
        let mut answers: Vec<_> = stream::iter(questions).buffer_unordered(self.settings.jobs).try_collect().await?;
        answers.sort_by_key(|(order, _)| *order);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    fn receive(&mut self, index: usize, answer: Answer) {
        let (assignment, events) = (&mut self.assignments[index], &self.model_context.events);
        assignment.work = Work::default();
        assignment.times_asked += 1;
        let best = self.candidates.best.as_ref();
        assignment.gaps_when_asked = best.map(|it| assignment.behaviour_gaps(it, &self.settings.spec));
        assignment.is_closed =
            answer.has_nothing_to_add() || matches!(answer.model_error, Some(ModelError::Refusal(_)));
        if answer.has_nothing_to_add() {
            events.notice(format!(
                "{}: the model has nothing to add. It said: {}",
                assignment.name,
                self.model_context.quote(&answer.said)
            ));
        }
        match answer.model_error {
            Some(ModelError::OverBudget) => self.is_over_budget = true,
            Some(
                ModelError::Shortfall(reason)
                | ModelError::Refusal(reason)
                | ModelError::Outage(Error { message: reason, .. }),
            ) => {
                events.warning(format!("{}: {reason}", assignment.name));
                assignment.work.model_error = Some(reason);
            }
            None => {}
        }
        answer.written.into_iter().for_each(|written| self.offer(index, written));
    }

    fn offer(&mut self, index: usize, written: Written) {
        let written = Written { source: self.requirements.spell_out(&written.source), ..written };
        let files = self.candidates.offer(&written, &self.assignments[index].name);
        self.assignments[index].files.extend(files);
    }

    /// Shows the latest rejections, and gives each to an assignment that wrote its file.
    fn hand_out_rejections(&mut self) {
        let rejections = self.candidates.take_rejections();
        let note = |it: &Rejection| TestNote {
            test: self.candidates.name_of(&it.file, &it.member),
            reason: it.reason.clone(),
        };
        if !rejections.is_empty() {
            self.model_context.events.emit(Event::Rejected { tests: rejections.iter().map(note).collect() });
            if !self.has_asked() {
                let backup = self.settings.layout.work.join("replaced");
                self.model_context.events.warning(format!(
                    "These tests are removed from the suite. Their old files are saved in {}.",
                    backup.display()
                ));
            }
        }
        for rejection in rejections {
            let mut indexes = self.asked.iter().copied().chain(0..self.assignments.len());
            if let Some(owner) = indexes.find(|&index| self.assignments[index].files.contains(&rejection.file)) {
                self.assignments[owner].work.rejections.push(rejection);
            }
        }
    }

    /// Works out what is left to do, once an attempt is over.
    fn plan_remaining_work(&mut self) {
        let coverage = self.candidates.coverage();
        let (best, spec) = (self.candidates.best.as_ref(), &self.settings.spec);
        for (index, assignment) in self.assignments.iter_mut().enumerate() {
            let unmet = assignment.requirements.iter().copied().filter(|&it| coverage[it].needs_test);
            assignment.work.unmet =
                unmet.map(|it| (it, coverage[it].trace.reason.clone().unwrap_or_default())).collect();
            let open = best.map_or(0, |best| assignment.behaviour_gaps(best, spec));
            assignment.work.is_gaining = open > 0 && assignment.gaps_when_asked.is_some_and(|then| open < then);
            let unfinished = best.filter(|it| !it.shortfalls.is_empty() || assignment.work.is_gaining);
            assignment.work.gaps = unfinished.and_then(|best| assignment.share_of(best, spec));
            if self.asked.contains(&index) && assignment.count_errors() {
                self.model_context.events.warning(format!(
                    "{}: the same error came back a fourth time, so it is given up.",
                    assignment.name
                ));
            }
        }
        self.asked.clear();
    }

    fn has_asked(&self) -> bool {
        self.assignments.iter().any(|assignment| assignment.times_asked > 0)
    }
}

#[async_trait]
impl Author<Judgement> for ModelAuthor {
    fn id(&self) -> &'static str {
        self.backend.as_deref().map_or("", Backend::id)
    }

    fn title(&self) -> &'static str {
        self.backend.as_deref().map_or("", Backend::title)
    }

    fn build_on(&mut self, input: AuthorInput<'_, Judgement>) -> Option<Suite> {
        self.candidates.people = input.kept.clone();
        self.candidates.draft = self.settings.helpers.clone();
        self.candidates.has_draft = input.draft.is_some_and(|it| !it.draft.files.is_empty());
        if let Some(draft) = input.draft {
            (self.candidates.draft, self.candidates.best) = (draft.draft.clone(), draft.result.score().cloned());
            self.candidates.kept_runs = draft.runs.to_vec();
        }
        self.candidates.draft_findings = input.findings.to_vec();
        self.prompt_context = PromptContext::new(&self.candidates.draft, &self.settings.style, input.observations);
        for (name, source) in input.installed.files.iter().chain(&input.kept.files).filter(|(_, it)| is_by_a_model(it))
        {
            let fits = self.assignments.iter().enumerate().filter_map(|(index, it)| Some((it.fit_of(name)?, index)));
            let owner = fits.max().map_or(0, |(_, index)| index);
            self.assignments.get_mut(owner)?.work.is_untouched = false;
            if !input.kept.files.contains_key(name) {
                let source = self.candidates.enabled_again(name, source);
                self.offer(owner, Written::at(name, source));
            }
        }
        self.candidates.open_pending();
        self.hand_out_rejections();
        if !self.candidates.is_trying() {
            self.plan_remaining_work();
            return None;
        }
        self.model_context.events.notice("Proving the tests that a model wrote in an earlier run...");
        Some(self.candidates.suite())
    }

    async fn write(&mut self, _: Option<&AttemptResult<Judgement>>) -> Result<Step<Suite>> {
        let Some(backend) = &self.backend else { return Ok(Ok(self.candidates.suite())) };
        if !self.has_asked() {
            self.candidates.reset_funnel();
        }
        self.asked = (0..self.assignments.len()).filter(|&index| self.assignments[index].has_work()).collect();
        let answers = self.ask_all(backend).await;
        self.model_context.events.emit(Event::Spent(self.model_context.spent()));
        let answers = answers?;
        let outage = |answer: &Answer| {
            if let Some(ModelError::Outage(error)) = &answer.model_error { Some(error.clone()) } else { None }
        };
        if let Some(error) = answers.iter().map(outage).collect::<Option<Vec<_>>>().and_then(|mut errors| errors.pop())
        {
            return Err(error);
        }
        self.asked.clone().into_iter().zip(answers).for_each(|(index, answer)| self.receive(index, answer));
        if self.is_over_budget {
            self.model_context
                .events
                .warning("The budget is used up, so the model is asked no more. The best suite so far is kept.");
        }
        self.candidates.open_pending();
        self.hand_out_rejections();
        let has_failed = |&index: &usize| self.assignments[index].work.is_pressing();
        let suite = self.candidates.suite();
        if self.candidates.is_trying() || self.candidates.has_tests() && !self.asked.iter().any(has_failed) {
            return Ok(Ok(suite));
        }
        self.plan_remaining_work();
        Ok(Err(Feedback::Stalled(format!("{} wrote no test that can be tried.", self.title()))))
    }

    fn observe(&mut self, runs: &[TestRun]) {
        self.candidates.observe(runs);
    }

    fn review(&mut self, result: &AttemptResult<Judgement>) -> Option<Suite> {
        let was_trying = self.candidates.is_trying();
        let is_kept = self.candidates.review(result);
        self.hand_out_rejections();
        // If no test is left, the attempt ends with this failure, which is the most useful feedback.
        if is_kept || !was_trying || !self.candidates.has_tests() && matches!(result, AttemptResult::Failed(..)) {
            self.plan_remaining_work();
            return None;
        }
        Some(self.candidates.suite())
    }

    fn is_cumulative(&self) -> bool {
        true
    }

    fn status(&self) -> AuthorStatus {
        let mut open = self
            .assignments
            .iter()
            .filter(|it| it.has_work() && self.backend.is_some() && !self.is_over_budget)
            .peekable();
        match open.peek() {
            None => AuthorStatus::Exhausted,
            Some(_) => {
                if open.any(|assignment| assignment.work.is_pressing() || assignment.work.is_gaining) {
                    AuthorStatus::HasWork
                } else {
                    AuthorStatus::Open
                }
            }
        }
    }

    fn findings(&self) -> Vec<Finding> {
        self.candidates.findings()
    }

    fn account(&self) -> Option<AuthorSummary> {
        let funnel = if self.has_asked() { self.candidates.funnel() } else { Funnel::default() };
        let requirements = self.candidates.coverage().into_iter().map(|coverage| coverage.trace).collect();
        Some(AuthorSummary { funnel, usage: self.model_context.spent(), requirements })
    }

    fn finish(&mut self) {
        if self.backend.is_some() {
            self.model_context.finish();
        }
        self.model_context.name_folder(&self.settings.layout.project);
    }
}
