//! Judges a suite by coverage, mutants and quality. The first suite that it sees is people's tests alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use antigen_engine::unit::Unit;
use antigen_engine::{
    Error, Feedback, Judge, MeasuredFile, Measurement, Merit, Mutant, MutantVerdict, Proof, Result, Step, TestCounts,
    TestFailure, TestName, TestNote,
};
use async_trait::async_trait;
use indexmap::IndexMap;

use crate::{Build, Goal, Module, Order, Run, TestRun, quality};

/// Leaving out failing tests may make others fail that leaned on them.
const MAX_RED_ROUNDS: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct Rigour {
    pub has_mutants: bool,
    /// How often each test is run again, on its own and in another order.
    pub reruns: usize,
}

pub struct CodeJudge<'a> {
    targets: &'a [Unit],
    goal: Goal,
    rigour: Rigour,
    /// Whether people's tests have been run.
    has_ground: bool,
    set_aside: Vec<TestNote>,
    flaws: Vec<TestNote>,
    /// People's tests that fail on their own, and so would seem to kill every mutant.
    unfit: HashSet<TestName>,
    /// What each test reached in every order. The set-up of a class falls to whichever test is first, and is no merit.
    steady: HashMap<Revision, BTreeSet<Merit>>,
    /// The mutants that each test was seen to kill. The code does not change within a run, so these stand.
    kills: HashMap<Revision, Vec<String>>,
    /// By id, each with its file and the strongest verdict short of a kill.
    mutants: Option<IndexMap<String, (String, Mutant)>>,
}

type Revision = (TestName, Option<String>);

fn revision(test: &TestRun) -> Revision {
    (test.name.clone(), test.revision.clone())
}

impl<'a> CodeJudge<'a> {
    pub fn new(module: &dyn Module, targets: &'a [Unit], goal: Goal, rigour: Rigour) -> Self {
        let is_of_a_target = |class: &str| targets.iter().any(|unit| class.contains(&unit.name));
        let files = module.tests().iter().map(|(_, file)| file).filter(|file| is_of_a_target(&file.name));
        let flaws = files.flat_map(quality::flaws).collect();
        let (set_aside, unfit, steady, kills) = Default::default();
        Self { targets, goal, rigour, has_ground: false, set_aside, flaws, unfit, steady, kills, mutants: None }
    }

    /// Sets aside people's failing tests, until the rest pass.
    async fn run_green(&mut self, build: &dyn Build) -> Result<Step<Run>> {
        for _ in 0..MAX_RED_ROUNDS {
            let except: Vec<TestName> = self.set_aside.iter().map(|note| note.test.clone()).collect();
            let run = build.run(Order::Usual { except: &except }).await?;
            let failures: Vec<TestFailure> = run.tests.iter().filter_map(|test| test.failure.clone()).collect();
            if failures.is_empty() || self.has_ground {
                return Ok(if failures.is_empty() { Ok(run) } else { Err(Feedback::TestFailures(failures)) });
            }
            self.set_aside.extend(failures.into_iter().map(|it| TestNote { test: it.test, reason: it.message }));
        }
        Err(Error::unavailable(format!("Other tests fail in each of {MAX_RED_ROUNDS} runs, so none can be trusted"))
            .hint("Make the project's tests pass, or choose steady ones with --tests."))
    }

    /// Returns the failures of new tests.
    async fn run_apart(&mut self, build: &dyn Build, run: &Run) -> Result<Vec<TestFailure>> {
        let is_due = |test: &&TestRun| {
            (test.revision.is_some() || self.rigour.has_mutants && !test.reached.is_empty())
                && !self.steady.contains_key(&revision(test))
        };
        let mut due: Vec<&TestRun> = run.tests.iter().filter(is_due).collect();
        let mut failures: Vec<TestFailure> = Vec::new();
        let mut reached: HashMap<&str, BTreeSet<Merit>> =
            due.iter().map(|it| (&*it.id, it.reached.iter().cloned().collect())).collect();
        for round in 0..self.rigour.reruns {
            due.reverse();
            let third = due.len() / 3;
            due.rotate_left(if round == 0 { 0 } else { third });
            let again = if due.is_empty() { Run::default() } else { build.run(Order::Apart(&due)).await? };
            for test in &again.tests {
                let again: HashSet<&Merit> = test.reached.iter().collect();
                reached.get_mut(&*test.id).into_iter().for_each(|merits| merits.retain(|merit| again.contains(merit)));
            }
            for failure in again.tests.into_iter().filter_map(|test| test.failure) {
                let is_it = |test: &&TestRun| {
                    test.name == failure.test || failure.test.method.is_empty() && test.name.class == failure.test.class
                };
                let message = format!("It fails when it is run again, on its own: {}", failure.message);
                for test in due.extract_if(.., |test| is_it(test)) {
                    if test.revision.is_some() {
                        failures.push(TestFailure {
                            test: test.name.clone(),
                            message: message.clone(),
                            location: None,
                        });
                    } else if self.unfit.insert(test.name.clone()) {
                        self.flaws.push(TestNote {
                            test: test.name.clone(),
                            reason: format!("It is given no mutants. {message}"),
                        });
                    }
                }
            }
        }
        self.steady.extend(due.into_iter().map(|test| (revision(test), reached.remove(&*test.id).unwrap_or_default())));
        Ok(failures)
    }

    async fn try_mutants(&mut self, build: &dyn Build, run: &Run) -> Result<()> {
        let is_due = |test: &&TestRun| {
            !test.reached.is_empty() && !self.unfit.contains(&test.name) && !self.kills.contains_key(&revision(test))
        };
        let due: Vec<&TestRun> = run.tests.iter().filter(is_due).collect();
        if due.is_empty() && self.mutants.is_some() {
            return Ok(());
        }
        // Which new test is worth keeping shows only in all that each one kills.
        let every_killer = due.iter().any(|test| test.revision.is_some());
        let mut kills: HashMap<TestName, Vec<String>> = HashMap::new();
        let known = self.mutants.get_or_insert_default();
        for (file, mut mutant) in build.mutate(&due, every_killer).await? {
            mutant.killed_by.drain(..).for_each(|test| kills.entry(test).or_default().push(mutant.id.clone()));
            if mutant.verdict == MutantVerdict::Killed {
                mutant.verdict = MutantVerdict::Survived;
            }
            if known.get(&mutant.id).is_none_or(|(_, earlier)| earlier.verdict < mutant.verdict) {
                known.insert(mutant.id.clone(), (file, mutant));
            }
        }
        self.kills.extend(due.into_iter().map(|test| (revision(test), kills.remove(&test.name).unwrap_or_default())));
        Ok(())
    }

    fn kills_of(&self, test: &TestRun) -> &[String] {
        self.kills.get(&revision(test)).map_or(&[], Vec::as_slice)
    }

    fn merits(&self, run: &Run) -> BTreeMap<TestName, BTreeSet<Merit>> {
        let kill = |id: &String| Some(Merit { file: self.mutants.as_ref()?.get(id)?.0.clone(), name: id.clone() });
        let reached = |test: &TestRun| match self.steady.get(&revision(test)).filter(|_| test.revision.is_some()) {
            Some(steady) => steady.iter().cloned().collect(),
            None => test.reached.clone(),
        };
        let all = |test: &TestRun| {
            reached(test).into_iter().chain(self.kills_of(test).iter().filter_map(kill)).collect::<BTreeSet<_>>()
        };
        let (new, people): (Vec<&TestRun>, _) = run.tests.iter().partition(|test| test.revision.is_some());
        let ground: BTreeSet<Merit> = people.into_iter().flat_map(all).collect();
        new.into_iter().map(|test| (test.name.clone(), &all(test) - &ground)).collect()
    }

    /// With the verdicts that the tests of this run give.
    fn with_mutants(&self, run: &Run) -> Vec<MeasuredFile> {
        let mut killers: HashMap<&str, Vec<TestName>> = HashMap::new();
        for test in &run.tests {
            self.kills_of(test).iter().for_each(|id| killers.entry(id).or_default().push(test.name.clone()));
        }
        let mut files: IndexMap<&str, MeasuredFile> =
            run.files.iter().map(|it| (it.file.as_str(), it.clone())).collect();
        for (name, mutant) in self.mutants.iter().flat_map(IndexMap::values) {
            let Some(file) = files.get_mut(name.as_str()) else { continue };
            file.mutants.push(match killers.remove(mutant.id.as_str()) {
                Some(killed_by) => Mutant { verdict: MutantVerdict::Killed, reason: None, killed_by, ..mutant.clone() },
                None => mutant.clone(),
            });
        }
        files
            .values_mut()
            .for_each(|file| file.mutants.sort_by(|one, other| (one.line, &one.id).cmp(&(other.line, &other.id))));
        files.into_values().collect()
    }
}

#[async_trait]
impl<'a> Judge<Box<dyn Build + 'a>> for CodeJudge<'a> {
    type CleanRun = (Box<dyn Build + 'a>, Run);

    async fn run_clean(&mut self, build: Box<dyn Build + 'a>) -> Result<Step<(Self::CleanRun, TestCounts)>> {
        let run = match self.run_green(&*build).await? {
            Ok(run) => run,
            Err(feedback) => return Ok(Err(feedback)),
        };
        self.has_ground = true;
        let failures = self.run_apart(&*build, &run).await?;
        let counts = TestCounts { total: run.tests.len(), set_aside: self.set_aside.len(), brittle: 0 };
        Ok(if failures.is_empty() { Ok(((build, run), counts)) } else { Err(Feedback::TestFailures(failures)) })
    }

    async fn judge(&mut self, (build, run): Self::CleanRun) -> Result<Proof> {
        if self.rigour.has_mutants {
            self.try_mutants(&*build, &run).await?;
        }
        let mut measurement = Measurement {
            files: self.with_mutants(&run),
            has_mutants: self.rigour.has_mutants,
            tests: run.tests.len(),
            set_aside: self.set_aside.clone(),
            flaws: self.flaws.clone(),
            merits: self.merits(&run),
            ..Measurement::default()
        };
        measurement.shortfalls = self.goal.shortfalls(&measurement, self.targets);
        Ok(Proof::Measured(Box::new(measurement)))
    }
}
