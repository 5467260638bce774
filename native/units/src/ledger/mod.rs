//! The tests that an author has added: those that are kept, and those on trial. Each stands or falls on its own.

mod page;
mod review;
mod worth;

use antigen_engine::unit::{Technique, Unit};
use antigen_engine::{Funnel, Measurement, Secrets, Suite, TestNote};
use antigen_source::{Member, Role, TestFile};

use crate::{Home, Module, quality};
use page::{Entry, Page};

pub struct Ledger {
    /// One for each target, in their order.
    pages: Vec<Page>,
    secrets: Secrets,
    rejections: Vec<Rejection>,
    /// Whether the tests that an earlier run disabled have been tried again.
    has_retried: bool,
    /// Of people's tests and those that are kept.
    pub standing: Option<Measurement>,
    pub funnel: Funnel,
}

#[derive(Debug, Clone)]
pub struct Rejection {
    pub target: usize,
    /// What the author gave with it.
    pub topic: String,
    pub note: TestNote,
    /// The member, unless all that is wrong with it is that it gains nothing.
    pub code: Option<String>,
}

impl Ledger {
    pub fn new(module: &dyn Module, targets: &[Unit], secrets: &Secrets) -> Self {
        let page = |unit: &Unit| {
            let checks_structure = unit.strategy.as_ref().is_some_and(|it| it.technique == Technique::Architecture);
            Page::new(module.home(unit), unit, checks_structure)
        };
        let (rejections, has_retried, standing, funnel) = Default::default();
        Self {
            pages: targets.iter().map(page).collect(),
            secrets: secrets.distinctive(),
            rejections,
            has_retried,
            standing,
            funnel,
        }
    }

    pub fn home(&self, target: usize) -> &Home {
        &self.pages[target].home
    }

    /// A target's test class as it stands, with what is on trial.
    pub fn class(&self, target: usize) -> Option<TestFile> {
        let Page { home, .. } = &self.pages[target];
        match self.pages[target].render() {
            Some(joined) => TestFile::parse(home.language, &joined.source, &home.class),
            None => home.existing.clone(),
        }
    }

    /// Puts on trial the members of `source` that the target's test class lacks. Returns whether it holds a class.
    pub fn offer(&mut self, target: usize, topic: &str, source: &str) -> bool {
        let page = &mut self.pages[target];
        let Some(offered) = page.read(source) else { return false };
        page.open(&offered);
        let known: Vec<Member> = page.members().cloned().collect();
        let visible: Vec<&Member> = known.iter().chain(&offered.members).collect();
        for member in &offered.members {
            let twin = self.pages[target].members().find(|other| other.key == member.key);
            let objection = match twin {
                Some(twin) if !twin.code.differs_from(&member.code) || member.role != Role::Test => continue,
                Some(_) => Some("A test of that name is there already, and stays as it is.".to_owned()),
                None => {
                    quality::objection(member, &visible, &self.secrets).or_else(|| offered.head.cheat(&self.secrets))
                }
            };
            self.funnel.written += usize::from(member.role == Role::Test);
            let entry = Entry::new(member.clone(), topic);
            match objection {
                Some(reason) => self.note(target, &entry, reason, true),
                None => self.pages[target].entries.push(entry),
            }
        }
        self.pages[target].tidy();
        true
    }

    /// The files that differ from the project's.
    pub fn suite(&self) -> Suite {
        self.pages.iter().filter_map(|page| Some((page.home.file.clone(), page.render()?.source))).collect()
    }

    pub fn is_trying(&self) -> bool {
        self.pages.iter().any(Page::is_trying)
    }

    pub fn take_rejections(&mut self) -> Vec<Rejection> {
        std::mem::take(&mut self.rejections)
    }

    fn note(&mut self, target: usize, entry: &Entry, reason: String, is_faulty: bool) {
        let note =
            TestNote { test: self.pages[target].home.name_of(&entry.member.name), reason: self.secrets.mask(&reason) };
        let code = is_faulty.then(|| self.secrets.mask(&entry.member.code.text));
        self.rejections.push(Rejection { target, topic: entry.topic.clone(), note, code });
    }
}
