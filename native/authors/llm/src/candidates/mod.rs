//! A model's API tests: those that are kept, those that are pending, and why the others were rejected.
//!
//! They are in files of their own, beside the draft. A kept test is replaced only by a version that has been proved
//! too.

mod completion;
mod constants;
mod intake;
mod lint;
mod review;
mod suspects;
mod traces;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use antigen_base::{Layout, Secrets, Suite};
use antigen_candidates::rules::{Reached, uses};
use antigen_events::{Finding, Funnel, Judgement, TestName, TestRun};
use antigen_openapi::Spec;
use antigen_runner::{SuiteStyle, test_name};
use antigen_syntax::{Language, Member, Role, SuiteFile};

use crate::requirements::Requirements;
use suspects::Suspect;

/// The comment on the first line of each file. It is how a later run knows them.
const MARK: &str = "Written by a model, and proved by Antigen.";

pub fn is_by_a_model(source: &str) -> bool {
    let source = source.trim_start_matches('\u{feff}');
    ["// ", "# "].iter().any(|start| source.strip_prefix(start).is_some_and(|comment| comment.starts_with(MARK)))
}

/// By the file's name in the output folder.
type Files = BTreeMap<String, SuiteFile>;

pub struct Candidates {
    layout: Layout,
    style: SuiteStyle,
    secrets: Secrets,
    spec: Arc<Spec>,
    requirements: Requirements,
    /// The built-in author's files. Without a draft, these are at most helpers.
    pub draft: Suite,
    pub has_draft: bool,
    pub draft_findings: Vec<Finding>,
    pub people: Suite,
    /// How the suite without the pending tests was judged.
    pub best: Option<Judgement>,
    kept: Files,
    /// Each takes the place of the kept file of its name.
    pending: Files,
    /// The files as the model last wrote them, including the rejected tests.
    offered: Files,
    rejections: Vec<Rejection>,
    /// What each test did against the server: in the last attempt, and in that of the kept suite.
    runs: Vec<TestRun>,
    pub kept_runs: Vec<TestRun>,
    /// The tests that Antigen disabled, by file and name. One that was not run has no evidence.
    disabled: BTreeMap<(String, String), Option<Suspect>>,
    /// The file, name and reason of each test that an earlier run disabled, until it has been run again.
    retried: Vec<(String, String, String)>,
    /// Whether the pending tests have already been run again after a problem that may have been chance.
    has_run_again: bool,
    /// Each stage that a test has reached, with the test's file and name. Without a server, a test is kept without a
    /// run.
    progress: BTreeSet<(Reached, String, String)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rejection {
    pub file: String,
    /// Empty where the whole file is meant.
    pub member: String,
    pub cause: Cause,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// With the text of the line.
    CompileError(String),
    Failure,
    Escapes,
    Unfit,
}

impl Candidates {
    pub fn new(
        layout: Layout,
        style: SuiteStyle,
        secrets: Secrets,
        spec: Arc<Spec>,
        requirements: Requirements,
    ) -> Self {
        let (draft, people, kept, pending, offered, rejections, progress) = Default::default();
        Self {
            layout,
            style,
            secrets,
            spec,
            requirements,
            draft,
            has_draft: false,
            draft_findings: Vec::new(),
            runs: Vec::new(),
            kept_runs: Vec::new(),
            disabled: BTreeMap::new(),
            retried: Vec::new(),
            people,
            best: None,
            kept,
            pending,
            offered,
            rejections,
            has_run_again: false,
            progress,
        }
    }

    /// The draft, what is kept, and what is pending.
    pub fn suite(&self) -> Suite {
        let own: Suite = self.current().map(|(file, class)| (file.clone(), self.render(file, class))).collect();
        self.draft.clone().overlaid_with(&own)
    }

    pub fn observe(&mut self, runs: &[TestRun]) {
        self.runs = runs.to_vec();
    }

    pub fn has_tests(&self) -> bool {
        self.has_draft || self.current().next().is_some()
    }

    pub fn is_trying(&self) -> bool {
        !self.pending.is_empty()
    }

    /// A file as the model last had it. One that is built on the helpers of Antigen 0.1.0 is not shown.
    pub fn latest(&self, file: &str) -> Option<String> {
        let class = self.offered.get(file).or(self.kept.get(file)).filter(|it| !it.has_older_helpers())?;
        Some(self.secrets.known_only().mask(&self.render(file, class)))
    }

    pub fn take_rejections(&mut self) -> Vec<Rejection> {
        std::mem::take(&mut self.rejections)
    }

    pub fn funnel(&self) -> Funnel {
        let reached = |stage| self.progress.iter().filter(|(reached, ..)| *reached == stage).count();
        let [written, compiled, passed, kept] =
            [Reached::Written, Reached::Compiled, Reached::Passed, Reached::Kept].map(reached);
        Funnel { written, compiled, passed, kept }
    }

    /// Tests of an earlier run are no part of this one's funnel.
    pub fn reset_funnel(&mut self) {
        self.progress.clear();
    }

    pub fn name_of(&self, file: &str, member: &str) -> TestName {
        test_name(&self.layout, file, member)
    }

    fn current(&self) -> impl Iterator<Item = (&String, &SuiteFile)> {
        self.kept.iter().filter(|(file, _)| !self.pending.contains_key(*file)).chain(&self.pending)
    }

    fn preamble(&self, file: &str) -> String {
        match self.style.language() {
            Language::Java => {
                let class = self.name_of(file, "").class;
                format!("// {MARK}\npackage {};\n", class.rsplit_once('.').map_or("", |(package, _)| package))
            }
            Language::Python => format!("# {MARK}\n"),
            _ => format!("// {MARK}\n"),
        }
    }

    fn render(&self, file: &str, class: &SuiteFile) -> String {
        class.render(&self.preamble(file))
    }

    fn kept_version(&self, file: &str, member: &Member) -> Option<&Member> {
        self.kept.get(file)?.member(&member.key)
    }

    fn is_new(&self, file: &str, member: &Member) -> bool {
        self.kept_version(file, member).is_none_or(|kept| kept.code.differs_from(&member.code))
    }

    /// The enabled pending tests that are new or changed, each with its file.
    fn candidates(&self) -> Vec<(String, Member)> {
        let all = self.pending.iter().flat_map(|(file, class)| class.tests().map(move |test| (file, test)));
        all.filter(|(file, test)| self.is_new(file, test) && !self.is_disabled(file, &test.name))
            .map(|(file, test)| (file.clone(), test.clone()))
            .collect()
    }

    fn advance(&mut self, stage: Reached) {
        self.progress.extend(self.candidates().into_iter().map(|(file, test)| (stage, file, test.name)));
    }

    fn note(&mut self, file: &str, member: &str, cause: Cause, reason: &str) {
        let rejection = Rejection {
            file: file.to_owned(),
            member: member.to_owned(),
            cause,
            reason: self.secrets.mask_own_text(reason),
        };
        if !self.rejections.contains(&rejection) {
            self.rejections.push(rejection);
        }
    }

    /// Removes a pending member, and the members that need it. If it has a kept version, that comes back.
    fn withdraw(&mut self, file: &str, member: &Member) {
        let (kept, is_new) = (self.kept_version(file, member).cloned(), self.is_new(file, member));
        let Some(class) = self.pending.get_mut(file) else { return };
        let Some(index) = class.members.iter().position(|other| other == member) else { return };
        if !is_new || member.role == Role::Lifecycle {
            self.pending.remove(file);
        } else if let Some(kept) = kept {
            class.members[index] = kept;
        } else {
            class.members.remove(index);
            let is_gone = member.role != Role::Test && class.members.iter().all(|other| other.name != member.name);
            let users = class.members.iter().filter(|user| is_gone && user.code.names.contains(&member.name));
            for user in users.cloned().collect::<Vec<_>>() {
                self.note(file, &user.name, Cause::Unfit, &format!("It needs `{}`, which was rejected.", member.name));
                self.withdraw(file, &user);
            }
        }
    }

    /// Removes unused helpers, imports and pending files, and pending files that are the same as the kept ones.
    fn tidy(&mut self) {
        loop {
            let before = self.pending.clone();
            for (file, class) in &before {
                let others = || self.current().filter(|(other, _)| *other != file).map(|(_, other)| other);
                let is_shared = class.language.is_jvm() && others().any(|other| other.mentions(&class.name));
                let tidied = if is_shared { class.clone() } else { without_unused_helpers(class) };
                let is_as_kept = self.kept.get(file).is_some_and(|kept| {
                    !kept.head.differs_from(&tidied.head) && tidied.members.iter().all(|it| !self.is_new(file, it))
                });
                if is_as_kept || !is_shared && tidied.tests().next().is_none() {
                    self.pending.remove(file);
                } else {
                    self.pending.insert(file.clone(), tidied.without_unused_imports());
                }
            }
            if self.pending == before {
                return;
            }
        }
    }
}

fn without_unused_helpers(class: &SuiteFile) -> SuiteFile {
    let is_used = |helper: &Member| class.members.iter().any(|user| user != helper && uses(user, helper));
    let members =
        class.members.iter().filter(|member| member.role != Role::Helper || is_used(member)).cloned().collect();
    SuiteFile { members, ..class.clone() }
}
