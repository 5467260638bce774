//! One parent's things are not another's, and neither are one user's.

use antigen_events::FindingKind;
use antigen_openapi::{lists, words};

use super::lists::List;
use super::{Alternatives, Expect, Planner, Test, TestPlan, Topic, Weight};
use crate::call::{Actor, Call, OperationId};
use crate::naming;

impl<'a> Planner<'a> {
    pub(super) fn list_scopes(&self, list: &List<'a>) -> Vec<Alternatives> {
        let only_reads = self.templates.operation_index.only_reads(list.call.operation);
        [self.other_parents_entry(list), self.other_users_entry(list).filter(|_| only_reads)].map(Vec::from_iter).into()
    }

    pub(super) fn scopes(&self, call: &Call) -> Vec<Alternatives> {
        vec![Vec::from_iter(self.under_wrong_parent(call))]
    }

    /// Whether the test can go on as another user, and then as the first again.
    pub(super) fn can_switch_user(&self, call: &Call) -> bool {
        let has_own_login = self.templates.is_signed_in(call) && self.templates.usual_session().is_none();
        self.proposer.has_stranger(call) && !has_own_login && call.actor == Actor::Owner
    }

    fn other_parents_entry(&self, list: &List<'a>) -> Option<TestPlan> {
        let parent = list.call.target().filter(|it| list.is_own && self.seconds.contains_key(it))?;
        let mut steps = self.steps();
        let elsewhere = steps.make(list.maker, "elsewhere", Vec::new());
        steps.make(parent, "", Vec::new());
        let own = steps.make(list.maker, "own", Vec::new());
        let ids = list.read(&mut steps, &list.call, &[own], false);
        steps.assert(Weight::Needed, ids.clone(), Test::Contains(vec![list.id_of(own)]));
        steps.assert(Weight::Decisive, ids, Test::Lacks(list.id_of(elsewhere)));
        let (operation, parent) = (self.operation(&list.call), naming::thing(&self.spec.operations[parent]));
        let verb = if operation.usual_method == "DELETE" { "deletes" } else { "lists" };
        let plan =
            steps.finish(list.call.operation, Topic::Other, format!("{verb} only {} of its own {parent}", list.noun));
        // Each parent may count its children from one, so only a random name proves a mix-up.
        let made = &self.templates.reached[&list.maker].sample;
        let is_proof = crate::value::value_at(made.part(list.listing.identity.part), &list.listing.identity.keys)
            .is_some_and(|it| it.as_str().is_some_and(|it| it.len() >= 8));
        let is_its_collection = self.templates.operation_index.outline(list.maker)
            == self.templates.operation_index.outline(list.call.operation);
        Some(match is_proof && is_its_collection {
            true => plan.suspecting(FindingKind::IgnoredParameter, &format!("{verb} what belongs to another {parent}")),
            false => plan,
        })
    }

    fn other_users_entry(&self, list: &List<'a>) -> Option<TestPlan> {
        let operation = self.operation(&list.call);
        if !self.can_switch_user(&list.call) || !list.call.links().is_empty() || !self.proposer.is_protected(&list.call)
        {
            return None;
        }
        let mut steps = self.steps();
        let made = steps.make(list.maker, "", Vec::new());
        steps.become_stranger();
        let ids = list.read(&mut steps, &list.call, &[], false);
        steps.assert(Weight::Decisive, ids, Test::Lacks(list.id_of(made)));
        let plan = steps.finish(list.call.operation, Topic::Other, format!("keeps {} from other users", list.noun));
        Some(match lists::is_of_callers_things(operation) {
            true => plan.suspecting(FindingKind::ForeignAccess, "lists another user's things"),
            false => plan,
        })
    }

    /// The maker of the thing that the one at a call's address is under.
    pub(super) fn parent_of(&self, call: &Call) -> Option<OperationId> {
        let makers = call.path.iter().rev().flat_map(|(_, value)| value.links()).filter(|link| link.owned);
        makers.map(|link| link.operation).find(|it| Some(*it) != call.target())
    }

    fn under_wrong_parent(&self, read: &Call) -> Option<TestPlan> {
        let operation = self.operation(read);
        let is_of_one = operation.usual_method == "GET" && words::ends_in_parameter(&operation.path);
        let parent = self.parent_of(read).filter(|it| is_of_one && self.seconds.contains_key(it))?;
        let (mut steps, name) = (self.steps(), naming::thing(&self.spec.operations[parent]));
        steps.prepare(read);
        steps.make(parent, &format!("other {name}"), Vec::new());
        steps.send(read, "");
        steps.expect(Expect::OneOf(&[404, 403, 400]));
        Some(steps.finish(read.operation, Topic::Other, format!("cannot {} under another {name}", self.command(read))))
    }
}
