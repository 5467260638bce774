//! The loop: write, compile, run clean, judge, feed back.

use crate::prover::{note_lost_ground, run_stage};
use crate::{
    Attempt, Author, Brief, Contents, Event, Events, Judge, OutputFolder, Proof, Prover, Result, Stage, Suite,
    Toolchain,
};

pub struct Generation<'a, T, J> {
    pub author: &'a mut dyn Author,
    pub toolchain: &'a mut T,
    pub judge: &'a mut J,
    pub output: &'a OutputFolder,
    pub max_attempts: u32,
    /// An attempt that passes this stage has met the goal.
    pub last_stage: Stage,
    pub events: &'a Events,
}

#[derive(Debug)]
pub struct Conclusion {
    pub attempts: u32,
    pub best: Attempt,
    /// The names of the files in the output folder, or `None` if no attempt was fit to be installed.
    pub installed: Option<Vec<String>>,
}

impl<T: Toolchain, J: Judge<T::Build>> Generation<'_, T, J> {
    pub async fn run(mut self) -> Result<Conclusion> {
        let contents = self.output.contents()?;
        let mut previous =
            if contents.author == self.author.id() { contents.generated.clone() } else { Suite::default() };
        let mut feedback = None;
        let mut earlier: Vec<Attempt> = Vec::new();
        let last = loop {
            let number = earlier.len() as u32 + 1;
            let brief =
                Brief { attempt: number, previous: &previous, kept: &contents.kept, feedback: feedback.as_ref() };
            let attempt = self.attempt(brief, &contents, &earlier).await?;
            feedback = attempt.feedback();
            if feedback.is_none() || number >= self.max_attempts {
                break attempt;
            }
            if let Some(twin) = earlier.iter().find(|other| other.repeats(&attempt)) {
                self.events.notice(format!(
                    "Stopping early: the same faults escaped in attempts {} and {number}.",
                    twin.number
                ));
                break attempt;
            }
            previous = attempt.draft.clone();
            earlier.push(attempt);
        };
        let attempts = last.number;
        let mut best = earlier
            .iter()
            .rev()
            .fold(&last, |best, other| if other.compare(best).is_gt() { other } else { best })
            .clone();
        let reached_before = most_reached(&earlier[..best.number as usize - 1]);
        self.conclude(&mut best, reached_before).await?;
        let installed = best.is_installable().then(|| self.install(&best)).transpose()?;
        Ok(Conclusion { attempts, best, installed })
    }

    async fn attempt(&mut self, brief: Brief<'_>, contents: &Contents, earlier: &[Attempt]) -> Result<Attempt> {
        let number = brief.attempt;
        self.events.emit(Event::AttemptStarted { attempt: number, max_attempts: self.max_attempts });
        let author = Some(self.author.title());
        let draft = match run_stage(self.events, Stage::Write, author, self.author.write(brief)).await? {
            Ok(draft) => draft,
            Err(failed) => return Ok(Attempt { number, draft: brief.previous.clone(), proof: failed }),
        };
        let suite = self.output.combine(&draft, contents);
        let proof = self.prove(number, &suite, most_reached(earlier)).await?;
        Ok(Attempt { number, draft, proof })
    }

    async fn prove(&mut self, attempt: u32, suite: &Suite, reached_before: usize) -> Result<Proof> {
        let mut prover = Prover { judge: self.judge, events: self.events };
        let build = match prover.compile(self.toolchain.compile(attempt, suite)).await? {
            Ok(_) if self.last_stage == Stage::Compile => return Ok(Proof::Compiled),
            Ok(build) => build,
            Err(failed) => return Ok(failed),
        };
        match prover.run_clean(build).await? {
            Ok((_, tests)) if self.last_stage == Stage::RunClean => Ok(Proof::Passed(tests)),
            Ok((baseline, _)) => prover.judge(baseline, reached_before).await,
            Err(failed) => Ok(failed),
        }
    }

    async fn conclude(&mut self, best: &mut Attempt, reached_before: usize) -> Result<()> {
        let Proof::Judged(judgement) = &mut best.proof else { return Ok(()) };
        let concluded = note_lost_ground(self.judge.conclude(judgement).await?, reached_before);
        // More runs may show a test to be flaky, which voids its catches.
        if concluded.score != judgement.score {
            self.events.emit(Event::Judged(Box::new(concluded.clone())));
        } else if let Some(faults) = concluded.held_out {
            self.events.emit(Event::HeldOut { faults });
        }
        **judgement = concluded;
        Ok(())
    }

    fn install(&self, best: &Attempt) -> Result<Vec<String>> {
        for name in self.output.install(&best.draft, self.author.id())? {
            self.events.warning(format!(
                "{name} was written or edited by hand, and those changes stay. --overwrite replaces them."
            ));
        }
        let contents = self.output.contents()?;
        Ok(contents.generated.overlaid_with(&contents.kept).files.into_keys().collect())
    }
}

fn most_reached(attempts: &[Attempt]) -> usize {
    attempts.iter().filter_map(Attempt::judgement).map(|judged| judged.score.operations.reached).max().unwrap_or(0)
}
