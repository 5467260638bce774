//! The loop: write, compile, run clean, judge, feed back.

use antigen_base::{Error, Result, Suite};
use antigen_events::{Event, Events, Finding, Observation, Score, Stage, Unreached};

use crate::stages::run_stage;
use crate::{
    Attempt, AttemptResult, Author, AuthorInput, AuthorStatus, Installed, Judge, Stages, SuiteStore, Toolchain,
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
pub struct Conclusion<S> {
    /// The attempts at a draft are not counted.
    pub attempts: u32,
    pub best: Attempt<S>,
    /// The names of the files in the output folder, or `None` if no attempt was fit to be installed.
    pub installed: Option<Vec<String>>,
}

struct History<S> {
    installed: Installed,
    /// The best of what earlier authors did, and then the attempts of the present one.
    attempts: Vec<Attempt<S>>,
    builds: u32,
    /// What the earlier authors reported.
    observations: Vec<Observation>,
    findings: Vec<Finding>,
    left_out: Vec<Unreached>,
}

impl<S: Score> History<S> {
    /// If several attempts are equally good, this is the latest.
    fn best(&self) -> Option<&Attempt<S>> {
        self.attempts.iter().max_by(|one, other| one.compare(other))
    }

    fn most_reached(&self) -> usize {
        self.attempts.iter().filter_map(|attempt| attempt.result.score()).map(S::reach).max().unwrap_or(0)
    }
}

impl<S: Score, T: Toolchain, J: Judge<T::Build, Score = S>> Generation<'_, T, J> {
    /// Each author builds on the best attempt of the one before. Earlier authors write a draft for the last one that can
    /// write.
    pub async fn run(mut self, authors: &mut [Box<dyn Author<S> + '_>]) -> Result<Conclusion<S>> {
        let (attempts, builds, observations, findings, left_out) = Default::default();
        let mut history =
            History { installed: self.output.installed()?, attempts, builds, observations, findings, left_out };
        let lead = authors.iter().rposition(|author| author.status() != AuthorStatus::Exhausted).unwrap_or(0);
        let (mut attempts, lead_title) = (0, authors.get(lead).map_or("", |author| author.title()));
        for (index, author) in authors.iter_mut().enumerate() {
            // If the draft cannot pass, for example because a person's test is broken, the next author's tests would
            // not pass either.
            if history.best().and_then(|best| best.result.failed_stage()).is_some_and(|stage| stage != Stage::Write) {
                if index <= lead {
                    self.events.notice(format!("The draft does not pass, so {lead_title} is not asked."));
                }
                break;
            }
            self.hand_over(&mut **author, &mut history).await?;
            let before = history.attempts.len();
            let ended = self.attempts(&mut **author, index < lead, &mut history).await;
            let own = &history.attempts[before..];
            if let Err(error) = ended {
                let is_worth_keeping = author.is_cumulative() && own.iter().any(Attempt::is_installable);
                if let Some(best) = history.best().filter(|_| is_worth_keeping) {
                    self.output.put(&best.draft, author.id(), self.events)?;
                    self.events.notice("The best suite so far is installed.");
                }
                return Err(error);
            }
            if index == lead {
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

    async fn hand_over(&mut self, author: &mut dyn Author<S>, history: &mut History<S>) -> Result<()> {
        history.attempts = history.best().cloned().into_iter().collect();
        let draft = history.best().filter(|best| best.is_installable());
        let Installed { generated: installed, kept } = &history.installed;
        let History { observations, findings, left_out, .. } = &*history;
        if let Some(inherited) =
            author.build_on(AuthorInput { draft, observations, findings, left_out, installed, kept })
        {
            let attempt = self.settle(author, inherited, history).await?;
            history.attempts.push(attempt);
        }
        Ok(())
    }

    async fn attempts(&mut self, author: &mut dyn Author<S>, is_draft: bool, history: &mut History<S>) -> Result<()> {
        let (first, max_attempts) = (history.attempts.len(), self.max_attempts);

        for number in 1..=max_attempts {
            let is_met = history.best().is_some_and(|best| best.result.meets_goal());
            match author.status() {
                AuthorStatus::Exhausted => break,
                AuthorStatus::Open if is_met || self.is_stuck(&history.attempts[first..]) => break,
                AuthorStatus::Open | AuthorStatus::HasWork => {}
            }
            self.events.emit(match is_draft {
                true => Event::DraftStarted { attempt: number },
                false => Event::AttemptStarted { attempt: number, max_attempts },
            });
            let last = history.attempts[first..].last().map(|last| &last.result).filter(|last| !last.meets_goal());
            let written = run_stage(self.events, Stage::Write, Some(author.title()), author.write(last)).await?;
            self.judge.leave_out(author.left_out());
            let attempt = match written {
                Ok(draft) => self.settle(author, draft, history).await?,
                Err(result) => Attempt { draft: Suite::default(), result, reached_before: 0, runs: [].into() },
            };

            history.attempts.push(attempt);
        }
        Ok(())
    }

    fn is_stuck(&self, attempts: &[Attempt<S>]) -> bool {
        let Some((last, earlier)) = attempts.split_last() else { return false };
        let same = |(other, number): (&Attempt<S>, usize)| {
            Some((last.result.score()?.same_shortfall(other.result.score()?)?, number))
        };
        let Some((what, twin)) = earlier.iter().zip(1..).find_map(same) else { return false };
        let last = attempts.len();
        self.events.notice(format!("Stopping early: {what} in attempts {twin} and {last}."));
        true
    }

    /// Proves a draft, and again each time that its author takes tests out of it.
    async fn settle(
        &mut self,
        author: &mut dyn Author<S>,
        mut draft: Suite,
        history: &mut History<S>,
    ) -> Result<Attempt<S>> {
        loop {
            let is_same =
                |other: &&Attempt<S>| author.is_cumulative() && other.is_installable() && other.draft == draft;
            let attempt = match history.attempts.iter().rfind(is_same) {
                Some(same) => {
                    self.events.notice("The suite has not changed, so it is not run again.");
                    same.clone()
                }
                None => {
                    history.builds += 1;
                    let (suite, reached_before) = (self.output.combined_with(&draft)?, history.most_reached());
                    let mut stages = Stages { judge: self.judge, events: self.events };
                    let compilation = self.toolchain.compile(history.builds, &suite);
                    let result = stages.prove(compilation, self.last_stage, reached_before).await?;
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

    async fn conclude(&mut self, best: &mut Attempt<S>) -> Result<()> {
        let AttemptResult::Scored(score) = &mut best.result else { return Ok(()) };
        let mut concluded = self.judge.conclude(score).await?;
        concluded.require_reach(best.reached_before);
        concluded.final_event(score).into_iter().for_each(|event| self.events.emit(event));
        **score = concluded;
        Ok(())
    }
}
