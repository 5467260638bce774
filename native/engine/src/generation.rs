//! The loop: write, compile, run clean, judge, feed back.

use crate::stages::{note_lower_score, run_stage};
use crate::{
    Attempt, AttemptResult, Author, AuthorInput, AuthorStatus, Contents, Error, Event, Events, Feedback, Finding,
    Judge, Observation, Result, Stage, Stages, Suite, SuiteStore, Toolchain, Unreached,
};

pub struct Generation<'a, T, J> {
    pub toolchain: &'a mut T,
    pub judge: &'a mut J,
    pub output: &'a dyn SuiteStore,
    /// For each author.
    pub max_attempts: u32,
    /// An attempt that passes this stage has met the goal.
    pub last_stage: Stage,
    pub events: &'a Events,
}

#[derive(Debug)]
pub struct Conclusion {
    /// A draft's are not counted.
    pub attempts: u32,
    pub best: Attempt,
    /// The names of the files in the output folder, or `None` if no attempt was fit to be installed.
    pub installed: Option<Vec<String>>,
}

#[derive(Default)]
struct History {
    contents: Contents,
    /// The best of what earlier authors did, and then the attempts of the present one.
    attempts: Vec<Attempt>,
    builds: u32,
    /// What the earlier authors reported.
    observations: Vec<Observation>,
    findings: Vec<Finding>,
    left_out: Vec<Unreached>,
}

impl History {
    /// Of equals, the latest.
    fn best(&self) -> Option<&Attempt> {
        self.attempts.iter().max_by(|one, other| one.compare(other))
    }

    fn most_reached(&self) -> usize {
        self.attempts.iter().filter_map(Attempt::judgement).map(|it| it.score.operations.reached).max().unwrap_or(0)
    }
}

impl<T: Toolchain, J: Judge<T::Build>> Generation<'_, T, J> {
    /// Each author builds on the best attempt of the one before. The last that can write leads, and what those before
    /// it write is its draft.
    pub async fn run(mut self, authors: &mut [Box<dyn Author + '_>]) -> Result<Conclusion> {
        let mut history = History { contents: self.output.contents()?, ..History::default() };
        let lead = authors.iter().rposition(|author| author.status() != AuthorStatus::Exhausted).unwrap_or(0);
        let (mut attempts, lead_title) = (0, authors.get(lead).map_or("", |author| author.title()));
        for (place, author) in authors.iter_mut().enumerate() {
            // What keeps a draft from passing, such as a person's broken test, would stop the next author's tests too.
            if matches!(history.best(), Some(Attempt { result: AttemptResult::Failed(stage, _), .. }) if *stage != Stage::Write)
            {
                if place <= lead {
                    self.events.notice(format!("The draft does not pass, so {lead_title} is not asked."));
                }
                break;
            }
            self.hand_over(&mut **author, &mut history).await?;
            let before = history.attempts.len();
            let ended = self.attempts(&mut **author, place < lead, &mut history).await;
            let own = &history.attempts[before..];
            if let Err(error) = ended {
                let is_worth_keeping = author.is_cumulative() && own.iter().any(Attempt::is_installable);
                if let Some(best) = history.best().filter(|_| is_worth_keeping) {
                    self.output.put(&best.draft, author.id(), self.events)?;
                    self.events.notice("The best suite so far is installed.");
                }
                return Err(error);
            }
            if place == lead {
                attempts = own.len() as u32;
            }
            history.observations.extend(author.observations());
            history.findings.extend(author.findings());
            history.left_out.extend(author.left_out());
        }
        let mut best = history.best().cloned().ok_or_else(|| Error::unavailable("No author made an attempt"))?;
        self.conclude(&mut best).await?;
        let installed =
            best.is_installable().then(|| self.output.put(&best.draft, authors[lead].id(), self.events)).transpose()?;
        if installed.is_some() || attempts > 0 {
            authors.iter_mut().for_each(|author| author.finish());
        }
        Ok(Conclusion { attempts, best, installed })
    }

    async fn hand_over(&mut self, author: &mut dyn Author, history: &mut History) -> Result<()> {
        history.attempts = history.best().cloned().into_iter().collect();
        let draft = history.best().filter(|best| best.is_installable());
        let Contents { generated: installed, kept, .. } = &history.contents;
        let History { observations, findings, left_out, .. } = &*history;
        if let Some(inherited) =
            author.build_on(AuthorInput { draft, observations, findings, left_out, installed, kept })
        {
            let attempt = self.settle(author, inherited, history).await?;
            history.attempts.push(attempt);
        }
        Ok(())
    }

    async fn attempts(&mut self, author: &mut dyn Author, is_draft: bool, history: &mut History) -> Result<()> {
        let (first, max_attempts) = (history.attempts.len(), self.max_attempts);
        let mut feedback: Option<Feedback> = None;
        for number in 1..=max_attempts {
            let is_met = history.best().is_some_and(|best| best.feedback().is_none());
            match author.status() {
                AuthorStatus::Exhausted => break,
                AuthorStatus::Open if is_met || self.is_stuck(&history.attempts[first..]) => break,
                AuthorStatus::Open | AuthorStatus::HasWork => {}
            }
            self.events.emit(match is_draft {
                true => Event::DraftStarted { attempt: number },
                false => Event::AttemptStarted { attempt: number, max_attempts },
            });
            let written = run_stage(self.events, Stage::Write, Some(author.title()), author.write(feedback.as_ref()));
            let written = written.await?;
            self.judge.leave_out(author.left_out());
            let attempt = match written {
                Ok(draft) => self.settle(author, draft, history).await?,
                Err(result) => Attempt { draft: Suite::default(), result, reached_before: 0, runs: [].into() },
            };
            feedback = attempt.feedback();
            history.attempts.push(attempt);
        }
        Ok(())
    }

    fn is_stuck(&self, attempts: &[Attempt]) -> bool {
        let Some((last, earlier)) = attempts.split_last() else { return false };
        let Some(twin) = earlier.iter().position(|other| other.repeats(last)) else { return false };
        let what = match last.judgement() {
            Some(judgement) if judgement.score.faults.escaped > 0 => "the same faults escaped",
            Some(judgement) if !judgement.brittle.is_empty() => "the same tests were brittle",
            _ => "the goal was missed in the same way",
        };
        let (twin, last) = (twin + 1, attempts.len());
        self.events.notice(format!("Stopping early: {what} in attempts {twin} and {last}."));
        true
    }

    /// Proves a draft, and again each time that its author takes tests out of it.
    async fn settle(&mut self, author: &mut dyn Author, mut draft: Suite, history: &mut History) -> Result<Attempt> {
        loop {
            let is_same = |other: &&Attempt| author.is_cumulative() && other.is_installable() && other.draft == draft;
            let attempt = match history.attempts.iter().rfind(is_same) {
                Some(same) => {
                    self.events.notice("The suite is as it was, and its proof stands.");
                    same.clone()
                }
                None => {
                    history.builds += 1;
                    let (suite, reached_before) =
                        (self.output.combine(&draft, &history.contents), history.most_reached());
                    let result = self.prove(history.builds, &suite, reached_before).await?;
                    Attempt { result, draft, reached_before, runs: self.judge.take_runs().into() }
                }
            };
            author.observe(&attempt.runs);
            match author.review(&attempt.result) {
                Some(smaller) => draft = smaller,
                None => return Ok(attempt),
            }
        }
    }

    async fn prove(&mut self, build: u32, suite: &Suite, reached_before: usize) -> Result<AttemptResult> {
        let mut stages = Stages { judge: self.judge, events: self.events };
        let build = match stages.compile(self.toolchain.compile(build, suite)).await? {
            Ok(_) if self.last_stage == Stage::Compile => return Ok(AttemptResult::Compiled),
            Ok(build) => build,
            Err(failed) => return Ok(failed),
        };
        match stages.run_clean(build).await? {
            Ok((_, tests)) if self.last_stage == Stage::RunClean => Ok(AttemptResult::Passed(tests)),
            Ok((clean_run, _)) => stages.judge(clean_run, reached_before).await,
            Err(failed) => Ok(failed),
        }
    }

    async fn conclude(&mut self, best: &mut Attempt) -> Result<()> {
        let AttemptResult::Judged(judgement) = &mut best.result else { return Ok(()) };
        let concluded = note_lower_score(self.judge.conclude(judgement).await?, best.reached_before);
        // More runs may show a test to be flaky, which voids its catches.
        if concluded.score != judgement.score {
            self.events.emit(Event::Judged(Box::new(concluded.clone())));
        } else if let Some(faults) = concluded.held_out {
            self.events.emit(Event::HeldOut { faults });
        }
        **judgement = concluded;
        Ok(())
    }
}
