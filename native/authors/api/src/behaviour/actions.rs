//! The state after an action and after its undo, and an action that comes at the wrong time.

use antigen_openapi::words;

use super::plan::Steps;
use super::{Alternatives, Expect, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Call, OperationId};
use crate::scenario::Purpose;

const FEW_STATES: usize = 1;
const OPPOSITES: [(&str, &str); 9] = [
    ("enable", "disable"),
    ("close", "reopen"),
    ("close", "open"),
    ("pause", "resume"),
    ("start", "stop"),
    ("archive", "restore"),
    ("complete", "reopen"),
    ("checkout", "return"),
    ("borrow", "return"),
];
const WRONG_STATE: Expect = Expect::OneOf(&[409, 400, 422, 403, 405]);

impl<'a> Planner<'a> {
    pub(super) fn actions(&self, call: &Call) -> Vec<Alternatives> {
        let Some(maker) = call.target().filter(|_| self.is_action(call)) else { return Vec::new() };
        let on_same_thing = |other: &&Call| {
            other.operation != call.operation
                && other.target() == Some(maker)
                && self.is_action(other)
                && !other.runs_alone
        };
        let others: Vec<&Call> = self.templates.reached.values().map(|it| &it.call).filter(on_same_thing).collect();
        let undo = others.iter().copied().find(|other| self.undoes(other, call));
        let is_shown = self.succeeding(call.operation, &Purpose::Succeeds).is_some_and(|it| it.follow_up.is_some());
        let reads = if is_shown && undo.is_none() { Vec::new() } else { self.reads_of_state(call) };
        let mut plans = vec![reads.iter().map(|read| self.changes_state(call, undo, read)).collect()];
        if self.operation(call).usual_method == "POST" {
            plans.extend([self.twice(call), self.too_early(call)].map(Vec::from_iter));
            let needed = self.templates.set_up(call);
            let earlier = others
                .iter()
                .filter(|it| !needed.contains(&it.operation) && !self.templates.set_up(it).contains(&call.operation));
            plans.extend(self.at_most(FEW_STATES, earlier.take(3).map(|it| vec![self.too_late(call, it)])));
        }
        plans
    }

    fn is_action(&self, call: &Call) -> bool {
        let (operation, operation_index) = (self.operation(call), &self.templates.operation_index);
        let is_switch = matches!(&*operation.usual_method, "PUT" | "DELETE") && operation.body.is_none();
        let is_delete_of_thing = operation.usual_method == "DELETE"
            && self.templates.clean_ups.values().any(|it| it.operation == call.operation);
        let empties_list = self.templates.listings.contains_key(&call.operation);
        operation_index.is_action(call.operation) && !operation_index.only_reads(call.operation)
            || is_switch && !is_delete_of_thing && !empties_list
    }

    fn undoes(&self, undo: &Call, action: &Call) -> bool {
        let [undo, action] = [undo, action]
            .map(|it| (self.templates.operation_index.outline(it.operation), &self.operation(it).usual_method));
        let [after, verb] = [undo.0, action.0].map(|it| it.last().map_or(String::new(), |last| words::squash(last)));
        undo.0 == action.0 && undo.1 == "DELETE"
            || ["un", "de"].iter().any(|prefix| after.strip_prefix(prefix) == Some(&verb))
            || OPPOSITES.contains(&(&verb, &after))
    }

    /// The reads at its own path, and at that of its thing.
    fn reads_of_state(&self, call: &Call) -> Vec<Call> {
        let outline = self.templates.operation_index.outline(call.operation);
        let thing = outline.iter().rposition(|it| it == "{}").map(|last| &outline[..=last]).filter(|it| *it != outline);
        let ids = [outline].into_iter().chain(thing).flat_map(|position| self.templates.operation_index.at(position));
        let reads = ids
            .filter_map(|id| self.templates.reached.get(id))
            .map(|it| &it.call)
            .filter(|it| self.operation(it).usual_method == "GET");
        let of_same_thing = |read: &Call| {
            let path =
                read.path.iter().zip(&call.path).map(|((name, _), (_, value))| (name.clone(), value.clone())).collect();
            let after = read.after.iter().copied().filter(|&it| self.templates.is_login(it)).collect();
            Call { path, after, ..read.clone() }
        };
        reads.map(of_same_thing).filter(|read| read.path.iter().all(|(_, it)| it.is_repeatable())).collect()
    }

    pub(super) fn changes_state(&self, call: &Call, undo: Option<&Call>, read: &Call) -> TestPlan {
        let mut steps = self.steps();
        let look = |steps: &mut Steps<'_>, label| {
            let location = steps.send(read, label);
            steps.expect(Expect::AsSeen);
            location
        };
        steps.prepare(call);
        let before = look(&mut steps, "before");
        let done = steps.send(call, "");
        steps.bind(call.operation, done);
        let after = look(&mut steps, "after");
        steps.assert(Weight::Needed, Selection::reply(after, &[]), Test::HasNewState(before, None));
        let Some(undo) = undo else {
            return steps.finish(call.operation, Topic::Other, format!("{} changes its state", self.doing(call)));
        };
        steps.send(undo, "");
        let undone = look(&mut steps, "undone");
        steps.assert(Weight::Needed, Selection::reply(undone, &[]), Test::HasNewState(after, Some(before)));
        steps.finish(call.operation, Topic::Other, format!("{} can be undone", self.doing(call)))
    }

    fn twice(&self, call: &Call) -> Option<TestPlan> {
        let mut steps = self.steps();
        steps.make(call.operation, "", Vec::new());
        let plan = self.refused(steps, call, "twice");
        self.succeeding(call.operation, &Purpose::Conflicts).is_none().then_some(plan)
    }

    /// Without the step that it was found to need, such as a payment before shipping.
    fn too_early(&self, call: &Call) -> Option<TestPlan> {
        let (after, skipped): (Vec<OperationId>, Vec<OperationId>) =
            call.after.iter().partition(|&&it| self.templates.is_login(it));
        let when = format!("before {}", self.doing(self.templates.call(*skipped.last()?)));
        Some(self.refused(self.steps(), &Call { after, ..call.clone() }, &when))
    }

    fn too_late(&self, call: &Call, earlier: &Call) -> TestPlan {
        let mut steps = self.steps();
        steps.prepare(call);
        steps.make(earlier.operation, "", Vec::new());
        self.refused(steps, call, &format!("after {}", self.doing(earlier)))
    }

    fn refused(&self, mut steps: Steps<'_>, call: &Call, when: &str) -> TestPlan {
        steps.send(call, "");
        steps.expect(WRONG_STATE);
        steps.finish(call.operation, Topic::Other, format!("refuses to {} {when}", self.command(call)))
    }
}
