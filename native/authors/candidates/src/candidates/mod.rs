//! The tests that an author has added: those that are kept, and those that are pending. Each is kept or rejected on its own.

mod file;
mod redundant;
mod review;

use antigen_base::{Secrets, Suite};
use antigen_events::unit::{Technique, Unit};
use antigen_events::{Funnel, Measurement, TestNote};
use antigen_runner::units::{Module, TestLocation};
use antigen_syntax::{Member, Role, TestFile, lint};

use file::{CandidateFile, Entry};

pub struct Candidates {
    /// One for each target, in their order.
    files: Vec<CandidateFile>,
    secrets: Secrets,
    rejections: Vec<Rejection>,
    /// Whether the tests that an earlier run disabled have been tried again.
    has_retried: bool,
    /// The measurement of the existing tests together with the new tests that are kept.
    pub best: Option<Measurement>,
    pub funnel: Funnel,
}

#[derive(Debug, Clone)]
pub struct Rejection {
    pub target: usize,
    pub note: TestNote,
    /// The member's source. `None` if it was rejected only because it adds no coverage and kills no mutant.
    pub code: Option<String>,
}

impl Candidates {
    pub fn new(module: &dyn Module, targets: &[Unit], secrets: &Secrets) -> Self {
        let candidate_file = |unit: &Unit| {
            let checks_structure = unit.strategy.as_ref().is_some_and(|it| it.technique == Technique::Architecture);
            CandidateFile::new(module.test_location(unit), unit, checks_structure)
        };
        let (rejections, has_retried, best, funnel) = Default::default();
        Self {
            files: targets.iter().map(candidate_file).collect(),
            secrets: secrets.known_only(),
            rejections,
            has_retried,
            best,
            funnel,
        }
    }

    pub fn test_location(&self, target: usize) -> &TestLocation {
        &self.files[target].test_location
    }

    /// A target's test class as it stands, with what is pending.
    pub fn class(&self, target: usize) -> Option<TestFile> {
        let CandidateFile { test_location, .. } = &self.files[target];
        match self.files[target].render() {
            Some(joined) => TestFile::parse(test_location.language, &joined.source, &test_location.class),
            None => test_location.existing.clone(),
        }
    }

    /// Adds each member of `source` that the target's test class lacks, as pending. Returns false if `source` has no
    /// tests.
    pub fn offer(&mut self, target: usize, source: &str) -> bool {
        let candidate_file = &mut self.files[target];
        let Some(offered) = candidate_file.read(source) else { return false };
        candidate_file.open(&offered);
        let known: Vec<Member> = candidate_file.members().cloned().collect();
        let visible: Vec<&Member> = known.iter().chain(&offered.members).collect();
        for member in &offered.members {
            let twin = self.files[target].members().find(|other| other.key == member.key);
            let objection = match twin {
                Some(twin) if !twin.code.differs_from(&member.code) || member.role != Role::Test => continue,
                Some(_) => Some("A test of that name is there already, and stays as it is.".to_owned()),
                None => lint::objection(member, &visible, &self.secrets).or_else(|| offered.head.cheat(&self.secrets)),
            };
            self.funnel.written += usize::from(member.role == Role::Test);
            let entry = Entry::new(member.clone());
            match objection {
                Some(reason) => self.note(target, &entry, reason, true),
                None => self.files[target].entries.push(entry),
            }
        }
        self.files[target].tidy();
        true
    }

    /// Such a test stays even if tests of special cases cover all that it does.
    pub fn mark_main_paths(&mut self, target: usize, names: &[String]) {
        self.files[target]
            .entries
            .iter_mut()
            .for_each(|entry| entry.is_main_path |= names.contains(&entry.member.name));
    }

    /// Marks all tests so far as the draft, so that the next author's counts start at zero.
    pub fn end_draft(&mut self) {
        self.files.iter_mut().flat_map(|file| &mut file.entries).for_each(|entry| entry.is_draft = true);
        self.funnel = Funnel::default();
    }

    pub fn has_draft(&self, target: usize) -> bool {
        self.files[target].entries.iter().any(|entry| entry.is_draft)
    }

    /// The files that differ from the project's.
    pub fn suite(&self) -> Suite {
        self.files
            .iter()
            .filter_map(|candidate_file| {
                Some((candidate_file.test_location.file.clone(), candidate_file.render()?.source))
            })
            .collect()
    }

    pub fn is_trying(&self) -> bool {
        self.files.iter().any(CandidateFile::is_trying)
    }

    pub fn take_rejections(&mut self) -> Vec<Rejection> {
        std::mem::take(&mut self.rejections)
    }

    fn note(&mut self, target: usize, entry: &Entry, reason: String, is_faulty: bool) {
        let note = TestNote {
            test: self.files[target].test_location.name_of(&entry.member.name),
            reason: self.secrets.mask(&reason),
        };
        let code = is_faulty.then(|| self.secrets.mask(&entry.member.code.text));
        self.rejections.push(Rejection { target, note, code });
    }
}
