//! The author of a challenge. It writes tests from the task alone, and repairs those that use wrong names for the code.

use antigen_base::{Error, Result, Suite};
use antigen_engine::{AttemptResult, Author, AuthorStatus};
use antigen_events::challenge::BrokenTest;
use antigen_events::{Event, Feedback, Measurement, Step, TestFailure};
use antigen_llm_author::{Answer, Backend, ModelContext, ModelError, Question};
use antigen_syntax::Language;
use async_trait::async_trait;

use crate::ChallengeWorkspace;
use crate::prompt::PromptBuilder;
use antigen_syntax::Outline;

pub struct Model {
    pub backend: Backend,
    pub model_context: ModelContext,
}

pub struct Tester<'a> {
    workspace: &'a ChallengeWorkspace,
    /// With none, the given tests are run as they are.
    model: Option<&'a Model>,
    given: Option<Outline>,
    attempts_left: u32,
    /// The tests that have not been rejected. Once there are some, they are only repaired, and never written again.
    tests: Option<Outline>,
    /// From the last run. One with no test's name is about an import, if it has a location.
    problems: Vec<TestFailure>,
    complaint: Option<String>,
    /// Why imports were taken out, which is why the tests that used them then break.
    lost_imports: Vec<String>,
    has_given_up: bool,
}

impl<'a> Tester<'a> {
    pub fn new(
        workspace: &'a ChallengeWorkspace,
        model: Option<&'a Model>,
        given: Option<(Language, &str)>,
        attempts: u32,
    ) -> Self {
        let given = given.and_then(|(language, source)| Outline::parse(language, source));
        let (tests, problems, complaint, lost_imports) = Default::default();
        let has_given_up = false;
        Self {
            workspace,
            model,
            given,
            attempts_left: attempts,
            tests,
            problems,
            complaint,
            lost_imports,
            has_given_up,
        }
    }

    fn can_ask(&self) -> bool {
        self.model.is_some() && self.attempts_left > 0 && !self.has_given_up
    }

    fn prompt_builder(&self) -> PromptBuilder<'_> {
        let is_agent = self.model.is_some_and(|model| matches!(model.backend, Backend::Agent(_)));
        PromptBuilder { workspace: self.workspace, is_agent, complaint: self.complaint.as_deref() }
    }

    /// The tests in the reply, or why there are none.
    async fn ask(&mut self, question: Question) -> Result<Result<Outline, String>> {
        let Model { backend, model_context, .. } =
            self.model.ok_or_else(|| Error::unavailable("There is no tester to ask"))?;
        // The project is not watched for changes: the agent works outside it, and the coder's changes must stay.
        let answer = backend.ask(&question, model_context).await?;
        model_context.events.emit(Event::Spent(model_context.spent()));
        self.has_given_up |= answer.has_nothing_to_add()
            || matches!(answer.model_error, Some(ModelError::Refusal(_) | ModelError::OverBudget));
        Ok(match answer.model_error {
            Some(ModelError::Outage(error)) if self.tests.is_none() => return Err(error),
            Some(ModelError::Outage(error)) => Err(error.message),
            Some(ModelError::OverBudget) => Err("The budget is used up.".to_owned()),
            Some(ModelError::Shortfall(reason) | ModelError::Refusal(reason)) => Err(reason),
            None if answer.has_nothing_to_add() => Err("The tester has nothing to add.".to_owned()),
            None => read_tests(&answer, &question).ok_or_else(|| "The reply holds no test function.".to_owned()),
        })
    }

    async fn draft(&mut self) -> Result<Result<Outline, String>> {
        let (subject, is_given) = (&self.workspace.settings.subject, self.given.is_some());
        let outline = match self.given.take() {
            Some(given) => given,
            None => match self.ask(self.prompt_builder().for_tests()?).await? {
                Ok(outline) => outline,
                Err(reason) => return Ok(Err(reason)),
            },
        };
        self.workspace.record().written = Some(outline.clone());
        let objections = crate::objections::objections(&outline, subject);
        let listed: Vec<String> = objections.iter().map(|it| format!("{}: {}", it.test, it.reason)).collect();
        let is_asked_for =
            |name: &&str| [format!("`{name}`"), format!("{name}(")].iter().any(|it| subject.text().contains(it));
        let own = outline.declarations().into_iter().find(|name| is_asked_for(name) && !name.contains("Test"));
        // A few bad tests are not worth asking again, which takes as long as the first time.
        let is_worth_asking = !is_given && self.complaint.is_none() && self.can_ask();
        let complaint = match own {
            _ if outline.tests.is_empty() => Some("The file holds no test function.".to_owned()),
            Some(name) if matches!(subject, crate::Subject::Task(_)) => {
                Some(format!("The tests define `{name}` themselves, and so would not test the code."))
            }
            _ if objections.len() == outline.tests.len() => Some(listed.join("\n")),
            _ if !is_worth_asking => None,
            _ if objections.len() * 3 > outline.tests.len() || objections.iter().any(|it| !it.is_rejected) => {
                Some(listed.join("\n"))
            }
            _ => outline.has_syntax_error().then(|| "The file has a syntax error.".to_owned()),
        };
        if let Some(complaint) = complaint {
            self.has_given_up |= is_given;
            return Ok(Err(complaint));
        }
        let fit = outline.keeping(|test| objections.iter().all(|it| it.test != test.name));
        self.workspace.record().challenge.broken.extend(objections);
        self.complaint = None;
        Ok(Ok(fit))
    }

    async fn repair(&mut self, old: &Outline) -> Result<Result<Outline, String>> {
        let code = self.workspace.code.get().ok_or_else(|| Error::unavailable("There is no code to bind to"))?;
        let new = match self.ask(self.prompt_builder().for_repair(old, &self.problems, code)?).await? {
            Ok(new) => new,
            Err(reason) => return Ok(Err(reason)),
        };
        let Some(repair) = old.repaired(&new, &code.names, |name| code.has_function(name)) else {
            return Ok(Err("The repair is refused: it changes the helpers or values that the tests share.".to_owned()));
        };
        let undone = format!("The repair of {} is refused: it changes what is expected.", repair.weakened.join(", "));
        self.complaint = (!repair.weakened.is_empty()).then_some(undone);
        if repair.outline.source == old.source || repair.outline.tests.is_empty() {
            self.has_given_up |= self.complaint.is_none();
            return Ok(Err(self.complaint.take().unwrap_or("The tester repaired nothing.".to_owned())));
        }
        self.complaint.iter().for_each(|complaint| self.workspace.settings.events.notice(complaint));
        repair.dropped.iter().for_each(|test| self.set_aside(test, "The tester dropped it, and did not repair it."));
        let mut record = self.workspace.record();
        (record.challenge.repairs, record.written) = (record.challenge.repairs + 1, Some(repair.outline.clone()));
        Ok(Ok(repair.outline))
    }

    fn set_aside(&self, test: &str, reason: &str) {
        let causes = self.lost_imports.iter().map(String::as_str).chain([reason]);
        let reason = causes.collect::<Vec<_>>().join("\n");
        self.workspace.record().challenge.broken.push(BrokenTest { test: test.to_owned(), reason, is_rejected: false });
    }

    /// Removes the tests and imports that are to blame. A helper is never removed alone, since a test without its
    /// set-up would wrongly blame the code.
    fn retreat(&mut self) -> Option<Suite> {
        self.has_given_up = true;
        let (before, problems) = (self.tests.take()?, std::mem::take(&mut self.problems));
        let problem_of = |name: &str| problems.iter().find(|it| it.test.method == name);
        let mut rest = before.keeping(|test| problem_of(&test.name).is_none());
        for test in &before.tests {
            problem_of(&test.name).iter().for_each(|problem| self.set_aside(&test.name, &problem.message));
        }
        for problem in problems.iter().filter(|it| it.test.method.is_empty()) {
            let Some(import) = &problem.location else { continue };
            rest = rest.without_import(import, &problem.message);
            self.lost_imports.extend(Some(problem.message.clone()).filter(|it| !it.ends_with("not used")));
        }
        if rest.source == before.source {
            let reason = problems.first().map_or("It cannot be run.", |problem| &problem.message);
            rest.tests.iter().for_each(|test| self.set_aside(&test.name, reason));
            return None;
        }
        (!rest.tests.is_empty()).then(|| self.put_in_play(rest))
    }

    fn put_in_play(&mut self, tests: Outline) -> Suite {
        let suite = Suite::from_iter([(format!("challenge.{}", tests.language.extension()), tests.source.clone())]);
        self.tests = Some(tests);
        suite
    }
}

/// Parses each code block of a reply in each possible language, and returns the result with the most tests.
fn read_tests(answer: &Answer, question: &Question) -> Option<Outline> {
    let languages = || [question.language].into_iter().chain(question.other_languages.iter().copied());
    let readings = answer.written.iter().flat_map(|it| languages().filter_map(|own| Outline::parse(own, &it.source)));
    let readings: Vec<Outline> = readings.filter(|it| !it.tests.is_empty()).collect();
    readings.into_iter().rev().max_by_key(|it| (it.tests.len(), !it.has_syntax_error()))
}

#[async_trait]
impl Author<Measurement> for Tester<'_> {
    fn id(&self) -> &'static str {
        self.model.map_or("file", |model| model.backend.id())
    }

    fn title(&self) -> &'static str {
        self.model.filter(|_| self.given.is_none()).map_or("the given file", |model| model.backend.title())
    }

    async fn write(&mut self, _: Option<&AttemptResult<Measurement>>) -> Result<Step<Suite>> {
        self.attempts_left = self.attempts_left.saturating_sub(1);
        let written = match self.tests.clone() {
            None => self.draft().await?,
            Some(old) => self.repair(&old).await?,
        };
        Ok(match written {
            Ok(tests) => Ok(self.put_in_play(tests)),
            Err(reason) if self.tests.is_some() && !self.can_ask() => match self.retreat() {
                Some(rest) => {
                    self.workspace
                        .settings
                        .events
                        .notice(format!("{reason} Going on without the tests that are broken."));
                    Ok(rest)
                }
                None => Err(Feedback::Stalled(reason)),
            },
            Err(reason) => {
                self.complaint = Some(reason.clone());
                Err(Feedback::Stalled(reason))
            }
        })
    }

    fn review(&mut self, result: &AttemptResult<Measurement>) -> Option<Suite> {
        let AttemptResult::Failed(_, Feedback::TestFailures(problems)) = result else { return None };
        self.problems = problems.clone();
        if self.can_ask() { None } else { self.retreat() }
    }

    fn status(&self) -> AuthorStatus {
        if self.given.is_some() || self.can_ask() { AuthorStatus::Open } else { AuthorStatus::Exhausted }
    }

    fn finish(&mut self) {
        self.model.iter().for_each(|model| model.model_context.finish());
    }
}
