//! A name that only one thing may have. Many specs do not say which.

use antigen_ownership::is_identity;

use super::attributes::Attribute;
use super::plan::at;
use super::{Alternatives, Expect, Planner, TestPlan, Topic};
use crate::call::{Call, Change, OperationId, Part};
use crate::naming;
use crate::scenario::Purpose;

impl<'a> Planner<'a> {
    pub(super) fn names(&self, call: &Call) -> Vec<Alternatives> {
        let (id, method) = (call.operation, self.operation(call).usual_method.as_str());
        match call.target() {
            _ if self.templates.creates(id) => vec![
                self.unique_fields(id).iter().filter_map(|name| self.taken_on_create(id, name)).collect(),
                Vec::from_iter(self.free_after_delete(id)),
            ],
            Some(maker) if matches!(method, "PUT" | "PATCH") => vec![
                self.unique_fields(maker).iter().filter_map(|name| self.taken_on_update(call, maker, name)).collect(),
                Vec::from_iter(self.kept_on_update(call, maker)),
            ],
            _ => Vec::new(),
        }
    }

    /// The fields that may be such a name. None unless a second thing of that name, should one be made, can be deleted.
    fn unique_fields(&self, maker: OperationId) -> Vec<Attribute<'a>> {
        let is_usual = |it: &Attribute| self.templates.call(maker).body.iter().any(|body| body.at(&it.keys).is_some());
        let can_be_undone = self.templates.clean_ups.contains_key(&maker) && self.seconds.contains_key(&maker);
        let mut names = self.attributes(maker);
        names.retain(|it| can_be_undone && it.is_unique_text() && is_identity(it.name()) && is_usual(it));
        names
    }

    fn has_conflicts(&self, maker: OperationId) -> bool {
        self.succeeding(maker, &Purpose::Conflicts).is_some()
    }

    /// Makes an update send the name that the thing at this position was made with.
    fn repeating(&self, update: &Call, name: &Attribute<'_>, position: usize) -> Option<Change> {
        let own = self.attributes(update.operation).into_iter().find(|it| it.name() == name.name())?;
        Some(own.set(at(position, Part::Sent, &name.keys)))
    }

    fn taken_on_create(&self, maker: OperationId, name: &Attribute<'_>) -> Option<TestPlan> {
        let (call, mut steps) = (self.templates.call(maker), self.steps());
        let first = steps.make(maker, "first", Vec::new());
        steps.send_changed(call, "", vec![name.set(at(first, Part::Sent, &name.keys))]);
        steps.expect(Expect::CONFLICT);
        let title = format!("refuses to {} with taken {}", self.command(call), name.name());
        (!self.has_conflicts(maker)).then(|| steps.finish(maker, Topic::Other, title))
    }

    fn free_after_delete(&self, maker: OperationId) -> Option<TestPlan> {
        let (names, mut steps) = (self.unique_fields(maker), self.steps());
        let first = steps.make(maker, "deleted", Vec::new());
        let after = Vec::from_iter(self.templates.login_after(maker));
        steps.send(&Call { after, ..self.templates.clean_ups.get(&maker)?.clone() }, "");
        steps.make(maker, "", names.iter().map(|name| name.set(at(first, Part::Sent, &name.keys))).collect());
        let title = format!("deleted {} can be made again", naming::thing(&self.spec.operations[maker]));
        (self.is_thorough && self.has_conflicts(maker) && !names.is_empty())
            .then(|| steps.finish(maker, Topic::Other, title))
    }

    fn taken_on_update(&self, update: &Call, maker: OperationId, name: &Attribute<'_>) -> Option<TestPlan> {
        let mut steps = self.steps();
        let [other, _] = ["other", ""].map(|label| steps.make(maker, label, Vec::new()));
        steps.send_changed(update, "", vec![self.repeating(update, name, other)?]);
        steps.expect(Expect::CONFLICT);
        let title = format!("refuses to {} with taken {}", self.command(update), name.name());
        Some(steps.finish(update.operation, Topic::Other, title))
    }

    /// A thing is in no conflict with itself.
    fn kept_on_update(&self, update: &Call, maker: OperationId) -> Option<TestPlan> {
        let (mut names, mut steps) = (self.unique_fields(maker), self.steps());
        let made = steps.make(maker, "", Vec::new());
        names.retain(|name| self.repeating(update, name, made).is_some());
        steps.send_changed(update, "", names.iter().filter_map(|name| self.repeating(update, name, made)).collect());
        let title = format!("can {} and keep its {}", self.command(update), names.last()?.name());
        (self.is_thorough && self.has_conflicts(maker)).then(|| steps.finish(update.operation, Topic::Other, title))
    }
}
