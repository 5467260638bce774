//! A test of several steps, and the means to put one together.

use std::collections::BTreeMap;

use antigen_events::FindingKind;

use super::{Assertion, Second, Selection, Test, Weight};
use crate::call::{Actor, Call, Change, Expr, OperationId, Part, Source};
use crate::paging::Paging;
use crate::request_templates::RequestTemplates;
use crate::run::{Bindings, Run};
use crate::scenario::{Bug, TestId};
use crate::value::Key;

#[derive(Debug, Clone)]
pub struct TestPlan {
    pub operation: OperationId,
    pub topic: Topic,
    /// The behaviour that it shows, in words.
    pub title: String,
    pub steps: Vec<Step>,
    /// From this step on it reads a list that others may change meanwhile, and so tries again if it fails.
    pub retries_from: Option<usize>,
    /// The kind of bug and its description, should a decisive step or assertion fail.
    pub suspicion: Option<(FindingKind, String)>,
    /// Whether it could hold by chance, and so is watched more often.
    pub is_guess: bool,
    /// Each has one exchange for each step.
    pub runs: Vec<Run>,
    pub finding: Option<Bug>,
    /// Set once it has been written.
    pub name: TestId,
}

/// What a plan is about, where something else depends on that.
#[derive(Debug, Clone, PartialEq)]
pub enum Topic {
    Filter(String),
    Pages,
    /// Its replies lack fields on purpose, and so say nothing about their schema.
    ChosenFields,
    /// Its entry in a list has fields that no simpler test's has, so it checks that entry's form.
    FullEntry,
    Other,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub call: Call,
    /// Whether it is the operation's template, which tests share.
    pub is_set_up: bool,
    /// How its body differs from the template's. `None` where it does not start from that.
    pub changes: Option<Vec<Change>>,
    pub bindings: Bindings,
    /// The words for its reply. Empty where those of the operation will do.
    pub label: String,
    pub switch: Option<Switch>,
    pub expect: Expect,
    /// Whether another status shows a bug, and not just that the plan does not fit.
    pub is_decisive: bool,
    pub walk: Option<Walk>,
    pub assertions: Vec<Assertion>,
}

/// A change of user, before a step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Switch {
    ToStranger,
    Back,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expect {
    Success,
    OneOf(&'static [u16]),
    /// Whatever the server steadily answers, short of an error of its own.
    AsSeen,
}

/// Reads a list page by page, until it has found what it wants. The step's reply is then all the entries so far.
#[derive(Debug, Clone, PartialEq)]
pub struct Walk {
    pub list: Vec<Key>,
    pub paging: Paging,
    /// The field in an entry that has one of the wanted values.
    pub keys: Vec<Key>,
    pub wanted: Vec<Expr>,
}

impl Expect {
    pub const INVALID: Self = Self::OneOf(&[400, 422]);
    pub const TURNED_AWAY: Self = Self::OneOf(&[401, 403, 404]);
    pub const CONFLICT: Self = Self::OneOf(&[409, 400, 422]);

    pub fn accepts(self, status: u16) -> bool {
        match self {
            Self::Success => (200..300).contains(&status),
            Self::OneOf(statuses) => statuses.contains(&status),
            Self::AsSeen => (200..500).contains(&status),
        }
    }
}

impl Step {
    /// Does nothing if the step has a value of its own for that field.
    fn add(&mut self, change: Change) {
        if self.call.body.iter().all(|body| body.at(&change.keys).is_none()) {
            self.call = self.call.changed(std::slice::from_ref(&change));
            self.changes.iter_mut().for_each(|changes| changes.push(change.clone()));
        }
    }
}

impl TestPlan {
    /// Whether its last step demands that two pages make one of twice the size.
    pub fn compares_pages(&self) -> bool {
        self.steps.last().is_some_and(|last| last.assertions.iter().any(|it| matches!(it.test, Test::ConsistsOf(_))))
    }

    /// Whether it only makes things and is then refused. Like any refusal, it has no values to tell apart.
    pub fn is_plain_refusal(&self, templates: &RequestTemplates) -> bool {
        let is_usual = |id| templates.creates(id) || templates.operation_index.only_reads(id);
        let is_plain =
            |step: &Step| if step.is_set_up { is_usual(step.call.operation) } else { !step.expect.accepts(200) };
        self.steps.iter().all(|step| is_plain(step) && step.assertions.is_empty())
    }

    #[must_use]
    pub fn suspecting(self, kind: FindingKind, problem: &str) -> Self {
        Self { suspicion: Some((kind, problem.to_owned())), ..self }
    }
}

#[derive(Clone)]
pub struct Steps<'a> {
    templates: &'a RequestTemplates,
    seconds: &'a BTreeMap<OperationId, Second>,
    all: Vec<Step>,
    bindings: Bindings,
    switch: Option<Switch>,
    /// While a stranger acts, the owner's bindings.
    owners: Option<Bindings>,
    pub retries_from: Option<usize>,
}

pub fn at(position: usize, part: Part, keys: &[Key]) -> Expr {
    Expr::At(Source { position, part, keys: keys.to_vec() })
}

impl<'a> Steps<'a> {
    pub fn new(templates: &'a RequestTemplates, seconds: &'a BTreeMap<OperationId, Second>) -> Self {
        let (all, bindings, switch, owners, retries_from) = Default::default();
        Self { templates, seconds, all, bindings, switch, owners, retries_from }
    }

    pub fn next_position(&self) -> usize {
        self.all.len()
    }

    /// Adds what a call needs and no step has made yet.
    pub fn prepare(&mut self, call: &Call) {
        for id in self.templates.set_up(call) {
            if !self.bindings.contains_key(&id) {
                self.add(self.templates.call(id).clone(), "", Some(Vec::new())).is_set_up = true;
                self.bind(id, self.all.len() - 1);
            }
        }
    }

    /// Runs a template once more. Later calls take their values from this step.
    pub fn make(&mut self, maker: OperationId, label: &str, changes: Vec<Change>) -> usize {
        let call = self.templates.call(maker).changed(&changes);
        if self.bindings.contains_key(&maker) && self.seconds.get(&maker) == Some(&Second::OwnReferences) {
            let in_body = call.body.iter().flat_map(Expr::links).map(|link| link.operation);
            let in_path: Vec<OperationId> =
                call.path.iter().flat_map(|(_, it)| it.links()).map(|it| it.operation).collect();
            in_body.filter(|it| !in_path.contains(it)).for_each(|it| self.forget(it));
        }
        // Only its own user can delete an account, so each is made by a new user, who then logs in.
        let login = self.templates.login_after(maker);
        if login.is_some() && self.bindings.contains_key(&maker) {
            self.switch = Some(Switch::ToStranger);
        }
        self.prepare(&call);
        self.add(call, label, Some(changes)).is_set_up = true;
        let position = self.bind(maker, self.all.len() - 1);
        login.into_iter().for_each(|login| _ = self.make(login, "", Vec::new()));
        position
    }

    /// Sends a call that the test spells out.
    pub fn send(&mut self, call: &Call, label: &str) -> usize {
        let is_usual = self.templates.reached.get(&call.operation).is_some_and(|it| it.call.body == call.body);
        self.prepare(call);
        self.add(call.clone(), label, is_usual.then(Vec::new));
        self.all.len() - 1
    }

    pub fn send_changed(&mut self, call: &Call, label: &str, changes: Vec<Change>) -> usize {
        // The body that it starts from may take values that the changed one does not.
        self.prepare(call);
        let location = self.send(&call.changed(&changes), label);
        self.last().changes = Some(changes);
        location
    }

    fn add(&mut self, mut call: Call, label: &str, changes: Option<Vec<Change>>) -> &mut Step {
        if self.owners.is_some() && call.actor == Actor::Owner && self.templates.usual_session().is_none() {
            call.actor = Actor::Stranger;
        }
        self.all.push(Step {
            call,
            is_set_up: false,
            changes,
            bindings: self.bindings.clone(),
            label: label.to_owned(),
            switch: self.switch.take(),
            expect: Expect::Success,
            is_decisive: false,
            walk: None,
            assertions: Vec::new(),
        });
        self.last()
    }

    pub fn last(&mut self) -> &mut Step {
        let last = self.all.len() - 1;
        &mut self.all[last]
    }

    pub fn expect(&mut self, expect: Expect) {
        self.last().expect = expect;
    }

    /// Any other status of the last step is the suspected bug.
    pub fn insist_on(&mut self, expect: Expect) {
        (self.last().expect, self.last().is_decisive) = (expect, true);
    }

    pub fn assert(&mut self, weight: Weight, selection: Selection, test: Test) {
        self.last().assertions.push(Assertion { selection, test, weight });
    }

    pub fn bind(&mut self, operation: OperationId, position: usize) -> usize {
        self.bindings.insert(operation, position);
        position
    }

    pub fn position_of(&self, operation: OperationId) -> Option<usize> {
        self.bindings.get(&operation).copied()
    }

    /// The next call that needs such a thing gets a new one.
    pub fn forget(&mut self, operation: OperationId) {
        self.bindings.remove(&operation);
    }

    /// Where tests sign their users up, the stranger is signed up now.
    pub fn become_stranger(&mut self) {
        (self.switch, self.owners) = (Some(Switch::ToStranger), Some(self.bindings.clone()));
        if let Some(login) = self.templates.usual_session().map(|session| session.token.operation) {
            let signed_in = Call { after: vec![login], ..Call::default() };
            self.templates.set_up(&signed_in).into_iter().for_each(|step| self.forget(step));
            self.prepare(&signed_in);
        }
    }

    pub fn become_owner(&mut self) {
        (self.switch, self.bindings) = (Some(Switch::Back), self.owners.take().unwrap_or_default());
    }

    pub fn finish(self, operation: OperationId, topic: Topic, title: String) -> TestPlan {
        let (suspicion, is_guess, runs, finding, name) = Default::default();
        let Self { all: mut steps, retries_from, .. } = self;
        for field in steps.iter().flat_map(|step| step.call.earlier_fields.clone()).collect::<Vec<_>>() {
            steps
                .iter_mut()
                .filter(|step| step.call.operation == field.operation)
                .for_each(|it| it.add(field.change()));
        }
        TestPlan { operation, topic, title, steps, retries_from, suspicion, is_guess, runs, finding, name }
    }
}
