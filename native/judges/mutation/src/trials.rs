//! What each test is known to do on each mutant, so that no pair is tried twice, in this run or in a later one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use antigen_events::{MeasuredFile, Mutant, MutantVerdict, TestName};
use antigen_runner::units::{Build, TestRun};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A test's name, and the digest of its text if an author wrote it in this run.
pub type Revision = (TestName, Option<String>);

pub fn revision(test: &TestRun) -> Revision {
    (test.name.clone(), test.revision.clone())
}

#[derive(Default)]
pub struct Trials {
    /// Each test has a number, since a mutant may have met hundreds.
    numbers: HashMap<Revision, usize>,
    /// By file and then by id. A file is here once its mutants are known.
    files: HashMap<String, IndexMap<String, Tried>>,
    /// The tests that have been tried on every mutant, killed or not.
    complete: HashSet<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tried {
    /// With the strongest verdict short of a kill.
    mutant: Mutant,
    killers: BTreeSet<usize>,
    /// The tests that were tried on it and did not kill it.
    others: BTreeSet<usize>,
}

/// One file's trials. A test's number is its place among the fingerprints.
#[derive(Serialize, Deserialize)]
struct Saved {
    fingerprint: String,
    tests: Vec<String>,
    mutants: Vec<Tried>,
}

/// What is still to be tried.
pub struct Due<'a> {
    pub tests: Vec<&'a TestRun>,
    pub settled: HashSet<String>,
}

impl Trials {
    fn number(&mut self, test: &TestRun) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(revision(test)).or_insert(next)
    }

    fn present<'a>(&self, tests: impl IntoIterator<Item = &'a TestRun>) -> BTreeMap<usize, &'a TestRun> {
        tests.into_iter().filter_map(|test| Some((*self.numbers.get(&revision(test))?, test))).collect()
    }

    /// `None` if every verdict stands. With `every_killer`, new tests are also tried on the mutants that others kill.
    pub fn due<'a>(&mut self, tests: &[&'a TestRun], files: &[MeasuredFile], every_killer: bool) -> Option<Due<'a>> {
        let numbers: Vec<usize> = tests.iter().map(|test| self.number(test)).collect();
        let (mut due, mut settled, mut has_unknown) = (BTreeSet::<usize>::new(), HashSet::new(), false);
        for MeasuredFile { file, .. } in files {
            let reaching: Vec<usize> =
                (0..tests.len()).filter(|it| tests[*it].reached.iter().any(|item| item.file == *file)).collect();
            let Some(mutants) = self.files.get(file) else {
                has_unknown = true;
                due.extend(reaching);
                continue;
            };
            for (id, tried) in mutants {
                let is_killed = numbers.iter().any(|number| tried.killers.contains(number));
                let is_due = |index: &&usize| match every_killer && tests[**index].revision.is_some() {
                    true => !self.complete.contains(&numbers[**index]),
                    false => !is_killed && !tried.others.contains(&numbers[**index]),
                };
                let mut own = reaching.iter().filter(is_due).peekable();
                settled.extend(own.peek().is_none().then(|| id.clone()));
                due.extend(own);
            }
        }
        (has_unknown || !due.is_empty())
            .then(|| Due { tests: due.into_iter().map(|index| tests[index]).collect(), settled })
    }

    pub fn add(&mut self, due: &Due, files: &[MeasuredFile], mutants: Vec<(String, Mutant)>, every_killer: bool) {
        let numbers: HashMap<&TestName, usize> = due.tests.iter().map(|test| (&test.name, self.number(test))).collect();
        files.iter().for_each(|it| _ = self.files.entry(it.file.clone()).or_default());
        for (file, mut mutant) in mutants.into_iter().filter(|(_, it)| !due.settled.contains(&it.id)) {
            let killers: BTreeSet<usize> =
                mutant.killed_by.drain(..).filter_map(|it| numbers.get(&it).copied()).collect();
            if mutant.verdict == MutantVerdict::Killed {
                mutant.verdict = MutantVerdict::Survived;
            }
            let new = || Tried { mutant: mutant.clone(), killers: BTreeSet::new(), others: BTreeSet::new() };
            let tried = self.files.entry(file).or_default().entry(mutant.id.clone()).or_insert_with(new);
            // The tests after the first killer were not run.
            if killers.is_empty() || every_killer {
                tried.others.extend(numbers.values().filter(|number| !killers.contains(number)));
            }
            tried.killers.extend(killers);
            if tried.mutant.verdict < mutant.verdict {
                tried.mutant = mutant;
            }
        }
        self.complete.extend(numbers.values().filter(|_| every_killer));
    }

    /// A file's mutants, with the verdicts that these tests give.
    pub fn mutants(&self, file: &str, tests: &[TestRun]) -> Vec<Mutant> {
        let present = self.present(tests);
        let judged = |tried: &Tried| {
            let killed_by: Vec<TestName> =
                tried.killers.iter().filter_map(|it| Some(present.get(it)?.name.clone())).collect();
            match killed_by.is_empty() {
                true => tried.mutant.clone(),
                false => Mutant { verdict: MutantVerdict::Killed, reason: None, killed_by, ..tried.mutant.clone() },
            }
        };
        let mut mutants: Vec<Mutant> =
            self.files.get(file).into_iter().flat_map(IndexMap::values).map(judged).collect();
        mutants.sort_by(|one, other| (one.line, &one.id).cmp(&(other.line, &other.id)));
        mutants
    }

    /// Takes over what an earlier run learned of the files and the tests that are unchanged. Returns those tests.
    pub fn load<'a>(
        &mut self,
        folder: &Path,
        build: &dyn Build,
        tests: &'a [TestRun],
        files: &[MeasuredFile],
    ) -> Vec<&'a TestRun> {
        let reaching = tests.iter().filter(|test| !test.reached.is_empty());
        let by_fingerprint: HashMap<String, &TestRun> =
            reaching.filter_map(|test| Some((build.test_fingerprint(test)?, test))).collect();
        let mut unchanged = Vec::new();
        for MeasuredFile { file, lines, .. } in files {
            let saved =
                fs::read(path_of(folder, file)).ok().and_then(|bytes| serde_json::from_slice::<Saved>(&bytes).ok());
            let Some(saved) = saved.filter(|it| build.file_fingerprint(file).as_ref() == Some(&it.fingerprint)) else {
                continue;
            };
            let known: Vec<Option<&TestRun>> = saved.tests.iter().map(|it| by_fingerprint.get(it).copied()).collect();
            let numbers: Vec<Option<usize>> = known.iter().map(|test| test.map(|it| self.number(it))).collect();
            unchanged.extend(known.into_iter().flatten());
            let mutants = saved.mutants.into_iter().map(|tried| {
                let is_covered = lines.iter().any(|it| it.line == tried.mutant.line && it.covered);
                tried.renumbered(|old| numbers.get(old).copied().flatten(), is_covered)
            });
            self.files.insert(file.clone(), mutants.map(|it| (it.mutant.id.clone(), it)).collect());
        }
        unchanged
    }

    pub fn save(&self, folder: &Path, build: &dyn Build, tests: &[&TestRun]) -> Result<()> {
        let present = self.present(tests.iter().copied());
        let fingerprints: BTreeMap<usize, String> =
            present.iter().filter_map(|(number, test)| Some((*number, build.test_fingerprint(test)?))).collect();
        for (file, mutants) in &self.files {
            let Some(fingerprint) = build.file_fingerprint(file) else { continue };
            let reaches = |number: &&usize| present[number].reached.iter().any(|item| item.file == *file);
            let numbers: Vec<usize> = fingerprints.keys().filter(reaches).copied().collect();
            let saved = Saved {
                fingerprint,
                tests: numbers.iter().map(|number| fingerprints[number].clone()).collect(),
                mutants: mutants
                    .values()
                    .map(|tried| tried.with_numbers(|test| numbers.binary_search(&test).ok()))
                    .collect(),
            };
            files::write(&path_of(folder, file), serde_json::to_vec(&saved).unwrap_or_default())?;
        }
        Ok(())
    }
}

impl Tried {
    /// Leaves out the tests that have no new number.
    fn with_numbers(&self, number: impl Fn(usize) -> Option<usize>) -> Self {
        let kept = |all: &BTreeSet<usize>| all.iter().filter_map(|it| number(*it)).collect();
        Self { mutant: self.mutant.clone(), killers: kept(&self.killers), others: kept(&self.others) }
    }

    /// Where its verdict may be owed to a test that is gone, the other tests must give it again.
    fn renumbered(self, number: impl Fn(usize) -> Option<usize>, is_covered: bool) -> Self {
        let Self { killers, others, .. } = self.with_numbers(number);
        let is_whole = others.len() == self.others.len() && killers.is_empty() == self.killers.is_empty();
        // A busy machine may have made it inconclusive, so that verdict never stands.
        if self.mutant.verdict == MutantVerdict::Uncovered
            || self.mutant.verdict == MutantVerdict::Survived && (is_whole || is_covered)
        {
            return Self { mutant: self.mutant, killers, others };
        }
        let verdict = if killers.is_empty() { MutantVerdict::Uncovered } else { MutantVerdict::Survived };
        Self { mutant: Mutant { verdict, reason: None, ..self.mutant }, killers, others: BTreeSet::new() }
    }
}

fn path_of(folder: &Path, file: &str) -> PathBuf {
    folder.join(format!("{}.json", &files::digest(file)[..16]))
}

/// The tests that coverage needs come first, so that those which add only kills are credited with as few as can be.
pub fn in_order_of_need(mut tests: Vec<&TestRun>) -> Vec<&TestRun> {
    let mut holders = HashMap::<_, usize>::new();
    tests.iter().flat_map(|test| &test.reached).for_each(|item| *holders.entry(item).or_default() += 1);
    let mut spare = HashSet::new();
    for test in tests.iter().rev().filter(|test| test.revision.is_some()) {
        if test.reached.iter().all(|item| holders[item] > 1) {
            test.reached.iter().for_each(|item| *holders.entry(item).or_default() -= 1);
            spare.insert(&test.name);
        }
    }
    let rank = |test: &&TestRun| (test.revision.is_some(), spare.contains(&test.name));
    let ranks: HashMap<&TestName, _> = tests.iter().map(|test| (&test.name, rank(test))).collect();
    tests.sort_by_key(|test| ranks[&test.name]);
    tests
}

#[cfg(test)]
mod tests {
    use antigen_events::CoverageItem;

    use super::*;

    fn test(number: usize) -> TestRun {
        let name = TestName { class: "T".to_owned(), method: number.to_string() };
        let reached = vec![CoverageItem { file: "A".to_owned(), name: "0".to_owned() }];
        TestRun { name, revision: Some("new".to_owned()), reached, ..TestRun::default() }
    }

    #[test]
    fn whichever_tests_come_and_go_a_mutant_is_killed_just_if_one_that_is_there_kills_it() {
        let mut random = fastrand::Rng::with_seed(3);
        let files = [MeasuredFile { file: "A".to_owned(), ..MeasuredFile::default() }];
        for _ in 0..100 {
            let kills: Vec<Vec<bool>> = (0..6).map(|_| (0..8).map(|_| random.u8(..5) == 0).collect()).collect();
            let kills = |mutant: usize, test: &TestRun| kills[mutant][test.name.method.parse::<usize>().unwrap()];
            let mut trials = Trials::default();
            for _ in 0..6 {
                let tests: Vec<TestRun> = (0..8).filter(|_| random.bool()).map(test).collect();
                let present: Vec<&TestRun> = tests.iter().collect();
                if let Some(due) = trials.due(&present, &files, false) {
                    let tried = |number: usize| {
                        let killed_by =
                            Vec::from_iter(due.tests.iter().find(|it| kills(number, it)).map(|it| it.name.clone()));
                        let verdict =
                            if killed_by.is_empty() { MutantVerdict::Survived } else { MutantVerdict::Killed };
                        let (mutator, description, reason) = Default::default();
                        (
                            "A".to_owned(),
                            Mutant {
                                id: number.to_string(),
                                line: 1,
                                mutator,
                                description,
                                verdict,
                                reason,
                                killed_by,
                            },
                        )
                    };
                    let mutants = (0..6).map(tried).collect();
                    trials.add(&due, &files, mutants, false);
                }

                let killed: Vec<bool> =
                    trials.mutants("A", &tests).iter().map(|it| it.verdict == MutantVerdict::Killed).collect();
                assert_eq!(killed, Vec::from_iter((0..6).map(|mutant| tests.iter().any(|it| kills(mutant, it)))));
                assert!(trials.due(&present, &files, false).is_none());
            }
        }
    }
}
