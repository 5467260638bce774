//! Tests of what a server does, as plans of several steps that know no output language.
//!
//! A planner offers alternatives for each test. Exploring runs them in turn, and keeps the first that holds.

mod access;
mod actions;
mod addresses;
mod assertion;
mod attributes;
mod conditions;
mod deletes;
mod filters;
mod lists;
mod names;
mod orders;
mod pages;
mod plan;
mod scopes;
mod writes;

use std::collections::BTreeMap;

use antigen_openapi::{Operation, Spec};

pub use assertion::{Assertion, Selection, Test, Weight};
pub use plan::{Expect, Step, Switch, TestPlan, Topic, Walk};

use crate::call::{Call, OperationId};
use crate::naming;
use crate::request_templates::RequestTemplates;
use crate::scenario::{Proposer, Purpose, Scenario};
use plan::Steps;

/// The ways to write one test, the strongest first.
pub type Alternatives = Vec<TestPlan>;

/// What it takes to make a second thing of a kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Second {
    SameSetUp,
    /// As a payment needs an order of its own.
    OwnReferences,
}

pub struct Planner<'a> {
    pub proposer: Proposer<'a>,
    pub spec: &'a Spec,
    pub templates: &'a RequestTemplates,
    /// The simpler tests that work.
    pub scenarios: &'a [Scenario],
    /// By maker. One that is not here makes no second thing.
    pub seconds: &'a BTreeMap<OperationId, Second>,
    /// Whether there is room for all its tests, or only for the first few of each sort.
    pub is_thorough: bool,
}

impl<'a> Planner<'a> {
    pub fn plans(&self, id: OperationId) -> Vec<Alternatives> {
        let call = self.templates.call(id);
        if call.runs_alone || self.succeeding(id, &Purpose::Succeeds).is_none() {
            return Vec::new();
        }
        let of_list = self.list(call).map(|list| {
            let full = [self.shows_new_entry(&list), self.shows_all_fields(&list)].map(Vec::from_iter).into();
            [full, self.filters(&list), self.orders(&list), self.pages(&list), self.list_scopes(&list)].concat()
        });
        let others = [
            self.writes(call),
            self.names(call),
            self.actions(call),
            self.scopes(call),
            self.addresses(call),
            self.conditions(call),
        ];
        of_list.into_iter().chain(others).flatten().filter(|alternatives| !alternatives.is_empty()).collect()
    }

    /// Makes two things of a kind, to see whether that can be done in this way.
    pub fn two_of(&self, maker: OperationId) -> TestPlan {
        let mut steps = self.steps();
        (0..2).for_each(|_| _ = steps.make(maker, "", Vec::new()));
        steps.finish(maker, Topic::Other, String::new())
    }

    fn steps(&self) -> Steps<'a> {
        Steps::new(self.templates, self.seconds)
    }

    fn operation(&self, call: &Call) -> &'a Operation {
        &self.spec.operations[call.operation]
    }

    fn command(&self, call: &Call) -> String {
        naming::command(self.operation(call))
    }

    fn doing(&self, call: &Call) -> String {
        naming::as_gerund(&self.command(call))
    }

    fn succeeding(&self, id: OperationId, purpose: &Purpose) -> Option<&'a Scenario> {
        self.scenarios_of(id).find(|it| it.purpose == *purpose)
    }

    fn scenarios_of(&self, id: OperationId) -> impl Iterator<Item = &'a Scenario> + use<'a> {
        self.scenarios.iter().filter(move |it| it.call.operation == id && it.finding.is_none())
    }

    fn at_most<T>(&self, few: usize, all: impl Iterator<Item = T>) -> Vec<T> {
        /// A spec may give a list a hundred parameters.
        const MANY: usize = 24;
        all.take(if self.is_thorough { MANY } else { few }).collect()
    }
}
