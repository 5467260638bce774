//! A write changes what it was sent, and nothing else.

use antigen_events::FindingKind;
use antigen_openapi::words;
use antigen_ownership::is_identity;

use super::attributes::Attribute;
use super::plan::{Steps, at};
use super::{Alternatives, Expect, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Call, Change, Expr, OperationId, Part};
use crate::naming;
use crate::request::is_descriptive;
use crate::scenario::Purpose;
use crate::value::{Key, is_scalar, value_at};

/// A change to one thing that the test has made, and the read that shows that thing.
pub(super) struct Edit<'p, 'a> {
    pub planner: &'p Planner<'a>,
    pub call: &'p Call,
    pub maker: OperationId,
    pub read: Call,
}

impl<'a> Planner<'a> {
    pub(super) fn edit<'p>(&'p self, call: &'p Call) -> Option<Edit<'p, 'a>> {
        let (maker, read) = (call.target()?, self.proposer.read_back(call)?);
        (!self.templates.listings.contains_key(&read.operation)).then_some(Edit { planner: self, call, maker, read })
    }

    pub(super) fn writes(&self, call: &Call) -> Vec<Alternatives> {
        let (id, method) = (call.operation, self.operation(call).usual_method.as_str());
        if self.templates.creates(id) && self.templates.makes_own(id) {
            let plans = [self.defaults(id), self.location(id), self.shows_in_parent(id)];
            return plans.map(Vec::from_iter).into_iter().chain(self.deletes_of_other_forms(id)).collect();
        }
        let Some(edit) = self.edit(call).filter(|_| matches!(method, "PUT" | "PATCH" | "DELETE")) else {
            return vec![Vec::from_iter(self.sibling_stays_listed(call))];
        };
        let mut plans = vec![Vec::from_iter(edit.sibling_stays())];
        plans.extend(edit.partial_updates());
        plans.extend(
            [edit.refusal_stores_nothing(), edit.clears_fields(), edit.replaces_all(), edit.stranger_changes_nothing()]
                .map(Vec::from_iter),
        );
        plans
    }

    /// Where the sample of a read shows a field.
    pub(super) fn field_path_in(&self, read: OperationId, attribute: &Attribute<'_>) -> Vec<Key> {
        let (reply, mut locations) = (self.templates.reached[&read].sample.part(Part::Reply), attribute.field_paths());
        locations.sort_by_key(|keys| value_at(reply, keys).is_none());
        locations.swap_remove(0)
    }

    fn defaults(&self, maker: OperationId) -> Option<TestPlan> {
        let (read, usual) = (self.templates.on_product_of(maker, "GET")?, self.templates.call(maker));
        let mut optional = self.attributes(maker);
        optional.retain(|it| !it.is_required && it.shape.default_value().is_some_and(is_scalar));
        let is_sent = |it: &&Attribute| usual.body.iter().any(|body| body.at(&it.keys).is_some());
        let mut steps = self.steps();
        steps.make(
            maker,
            "",
            optional.iter().filter(is_sent).map(|it| Change { keys: it.keys.clone(), value: None }).collect(),
        );
        let fetched = steps.send(&read, "");
        for attribute in &optional {
            let location = Selection::reply(fetched, &self.field_path_in(read.operation, attribute));
            steps.assert(Weight::Optional, location, Test::Equals(Expr::of(attribute.shape.default_value()?)));
        }
        let title = format!("gives new {} its defaults", naming::thing(self.operation(usual)));
        (!optional.is_empty()).then(|| steps.finish(maker, Topic::Other, title))
    }

    fn location(&self, maker: OperationId) -> Option<TestPlan> {
        let (template, read) = (&self.templates.reached[&maker], self.templates.on_product_of(maker, "GET")?);
        template.sample.headers.get("location")?;
        let mut steps = self.steps();
        let (made, fetched) = (steps.make(maker, "", Vec::new()), steps.send(&read, ""));
        steps.assert(Weight::Needed, Selection::header(made, "location"), Test::LeadsTo(fetched));
        Some(steps.finish(
            maker,
            Topic::Other,
            format!("location leads to new {}", naming::thing(self.operation(&template.call))),
        ))
    }

    /// A parent may count its children, or sum them up.
    fn shows_in_parent(&self, maker: OperationId) -> Option<TestPlan> {
        let (call, delete) = (self.templates.call(maker), self.templates.clean_ups.get(&maker)?);
        let parent = call.target().filter(|_| self.is_thorough)?;
        let plan = self.changes_state(call, Some(delete), &self.templates.on_product_of(parent, "GET")?);
        let [child, parent] = [maker, parent].map(|it| naming::thing(&self.spec.operations[it]));
        Some(TestPlan { title: format!("{parent} shows that {child} is added and deleted"), ..plan })
    }

    /// For a thing that cannot be read alone.
    fn sibling_stays_listed(&self, call: &Call) -> Option<TestPlan> {
        let operation = self.operation(call);
        let read = self
            .proposer
            .list_back(call)
            .filter(|_| operation.usual_method == "DELETE" && words::ends_in_parameter(&operation.path))?;
        let (list, mut steps) = (self.list(&read)?, self.steps());
        let [sibling, deleted] = ["sibling", "unwanted"].map(|label| steps.make(list.maker, label, Vec::new()));
        steps.send(call, "");
        let ids = list.read(&mut steps, &list.call, &[sibling], false);
        steps.assert(Weight::Needed, ids.clone(), Test::Contains(vec![list.id_of(sibling)]));
        steps.assert(Weight::Needed, ids, Test::Lacks(list.id_of(deleted)));
        Some(steps.finish(
            call.operation,
            Topic::Other,
            format!("deleting one {} keeps the others", naming::thing(operation)),
        ))
    }
}

impl<'a> Edit<'_, 'a> {
    fn is_delete(&self) -> bool {
        self.planner.operation(self.call).usual_method == "DELETE"
    }

    fn thing(&self) -> String {
        naming::thing(self.planner.operation(self.call))
    }

    /// Makes the thing, and reads it.
    pub(super) fn begin(&self, label: &str, changes: Vec<Change>) -> (Steps<'a>, usize) {
        let mut steps = self.planner.steps();
        steps.make(self.maker, label, changes);
        let before = steps.send(&self.read, "before");
        (steps, before)
    }

    /// Reads the thing again, and sees that no field that a write can set has changed.
    pub(super) fn assert_unchanged(&self, steps: &mut Steps<'_>, before: usize) {
        let settable = [self.maker, self.call.operation].into_iter().flat_map(|it| self.planner.attributes(it));
        let locations: indexmap::IndexSet<Vec<Key>> = settable.flat_map(|it| it.field_paths()).collect();
        let after = steps.send(&self.read, "after");
        steps.insist_on(Expect::Success);
        steps.assert(
            Weight::Decisive,
            Selection::reply(after, &[]),
            Test::Keeps(before, locations.into_iter().collect()),
        );
    }

    fn finish(&self, steps: Steps<'_>, title: String) -> TestPlan {
        steps.finish(self.call.operation, Topic::Other, title)
    }

    fn sibling_stays(&self) -> Option<TestPlan> {
        let (planner, templates) = (self.planner, self.planner.templates);
        let names_it = self.call.path.last()?.1.links().iter().any(|link| link.operation == self.maker);
        if !names_it
            || !words::ends_in_parameter(&planner.operation(self.call).path)
            || !planner.seconds.contains_key(&self.maker)
        {
            return None;
        }
        // Only its own user can read an account.
        let is_account = templates.login_after(self.maker).is_some();
        // A field that the sibling lacks could not show the update's value.
        let fields = if self.is_delete() { Vec::new() } else { planner.fields_of(self.maker, self.call) };
        let mut steps = planner.steps();
        let sibling = steps.make(self.maker, "sibling", fields);
        // Making the other thing may change the sibling, so that comes before the first read.
        let other = (!is_account).then(|| steps.make(self.maker, &self.thing(), Vec::new()));
        steps.bind(self.maker, sibling);
        let before = steps.send(&self.read, "before");
        match other {
            Some(other) => _ = steps.bind(self.maker, other),
            None => steps.become_stranger(),
        }
        let sends_nothing = self
            .call
            .body
            .iter()
            .all(|body| planner.attributes(self.call.operation).iter().all(|it| body.at(&it.keys).is_none()));
        match sends_nothing && !self.is_delete() {
            true => steps.send_changed(self.call, "", planner.all_fields(self.call.operation)),
            false => steps.send(self.call, ""),
        };
        match is_account {
            true => steps.become_owner(),
            false => _ = steps.bind(self.maker, sibling),
        }
        self.assert_unchanged(&mut steps, before);
        let (verb, problem) = if self.is_delete() { ("deleting", "deletes") } else { ("updating", "changes") };
        let plan = self.finish(steps, format!("{verb} one {} keeps the others", self.thing()));
        Some(plan.suspecting(FindingKind::FailingTest, &format!("{problem} other things than the one that it names")))
    }

    /// Two tests, so that each field is left out of one.
    fn partial_updates(&self) -> Vec<Alternatives> {
        let (planner, made_with) = (self.planner, self.planner.attributes(self.maker));
        let all = planner.attributes(self.call.operation);
        let mut choices: Vec<&Attribute> = all.iter().filter(|it| it.pair().is_some() && !it.is_required).collect();
        // A name may be the thing's address, or have a slug follow it.
        choices.sort_by_key(|it| (is_identity(it.name()), !is_descriptive(it.name()) && !it.is_unique_text()));
        choices.retain(|_| planner.operation(self.call).usual_method == "PATCH");
        let plan = |changed: &&Attribute| {
            let others: Vec<&Attribute> = made_with.iter().filter(|it| it.name() != changed.name()).collect();
            let kept = others.iter().filter(|it| all.iter().all(|own| own.name() != it.name() || !own.is_required));
            let (mut steps, before) = self.begin("", planner.all_fields(self.maker));
            let old = made_with.iter().find(|it| it.name() == changed.name()).map(|it| &it.value);
            let value = changed.pair()?.into_iter().find(|it| !it.is_repeatable() || Some(it) != old)?;
            let mut body = Expr::Object(Vec::new());
            let required = all.iter().filter(|it| it.is_required).map(|it| it.set(it.value.clone()));
            required.chain([changed.set(value)]).for_each(|change| change.apply(&mut body));
            let update = steps.send(&Call { body: Some(body), ..self.call.clone() }, "updated");
            let after = steps.send(&self.read, "after");
            let location = Selection::reply(after, &planner.field_path_in(self.read.operation, changed));
            steps.assert(Weight::Needed, location, Test::Equals(at(update, Part::Sent, &changed.keys)));
            let locations =
                kept.filter(|it| !words::mentions(it.name(), "slug version")).flat_map(|it| it.field_paths()).collect();
            steps.assert(Weight::Decisive, Selection::reply(after, &[]), Test::Keeps(before, locations));
            let rest = if let [only] = others[..] { only.name() } else { "other fields" };
            let plan = self.finish(steps, format!("updating the {} keeps the {rest}", changed.name()));
            (!others.is_empty())
                .then(|| vec![plan.suspecting(FindingKind::LostWrite, "resets fields that were not sent")])
        };
        choices.iter().filter_map(plan).take(1 + usize::from(planner.is_thorough)).collect()
    }

    fn refusal_stores_nothing(&self) -> Option<TestPlan> {
        let is_on_usual_field =
            |change: &&Change| change.value.is_some() && self.call.body.iter().any(|it| it.at(&change.keys).is_some());
        let rejections =
            self.planner.scenarios_of(self.call.operation).filter(|it| matches!(it.purpose, Purpose::Rejects(_)));
        let invalid_input =
            rejections.flat_map(|it| &it.changes).min_by_key(|it| (it.value.is_none(), !is_on_usual_field(it)))?;
        let (mut steps, before) = self.begin("", self.planner.fields_of(self.maker, self.call));
        steps.send_changed(self.call, "", vec![invalid_input.clone()]);
        steps.expect(Expect::INVALID);
        self.assert_unchanged(&mut steps, before);
        let plan = self.finish(steps, format!("refused {} leaves {} as it was", self.noun_of_call(), self.thing()));
        Some(plan.suspecting(FindingKind::AcceptsInvalidInput, "stores an update that it refuses"))
    }

    fn noun_of_call(&self) -> &'static str {
        match self.planner.operation(self.call).usual_method.as_str() {
            "DELETE" => "delete",
            "PUT" => "replacement",
            _ => "update",
        }
    }

    /// A server that asks whether a value is set, and not whether it was sent, passes over these.
    fn clears_fields(&self) -> Option<TestPlan> {
        let (planner, made_with) = (self.planner, self.planner.attributes(self.maker));
        let (mut set, mut cleared) = (Vec::new(), Vec::new());
        for attribute in planner.attributes(self.call.operation) {
            let Some((old, blank)) = made_with.iter().find(|it| it.name() == attribute.name()).zip(attribute.blank())
            else {
                continue;
            };
            set.extend(planner.setting(self.maker, old, old.pair().map_or(old.value.clone(), |[full, _]| full)));
            cleared.push((attribute.set(blank), planner.field_path_in(self.read.operation, &attribute)));
        }
        let (mut steps, before) = self.begin("", set);
        steps.send_changed(self.call, "", cleared.iter().map(|(change, _)| change.clone()).collect());
        let after = steps.send(&self.read, "after");
        for (change, location) in &cleared {
            let test =
                change.value.clone().filter(|it| matches!(it, Expr::Literal(_))).map_or(Test::IsBlank, Test::Equals);
            steps.assert(Weight::OptionalSince(before), Selection::reply(after, location), test);
        }
        let title = format!("{} stores false zero and empty values", planner.doing(self.call));
        (!cleared.is_empty() && planner.is_thorough).then(|| self.finish(steps, title))
    }

    /// A PUT replaces the thing, so what it leaves out is as in a new one.
    fn replaces_all(&self) -> Option<TestPlan> {
        let (planner, made_with) = (self.planner, self.planner.attributes(self.maker));
        let mut optional = planner.attributes(self.call.operation);
        optional.retain(|it| !it.is_required && made_with.iter().any(|old| old.name() == it.name()));
        let is_sent = |it: &&Attribute| self.call.body.iter().any(|body| body.at(&it.keys).is_some());
        let (mut steps, before) = self.begin("", planner.all_fields(self.maker));
        steps.send_changed(
            self.call,
            "",
            optional.iter().filter(is_sent).map(|it| Change { keys: it.keys.clone(), value: None }).collect(),
        );
        let after = steps.send(&self.read, "after");
        for attribute in &optional {
            let default = attribute.shape.default_value().filter(|it| is_scalar(it));
            let test = default.map_or(Test::IsBlank, |it| Test::Equals(Expr::of(it)));
            steps.assert(
                Weight::OptionalSince(before),
                Selection::reply(after, &planner.field_path_in(self.read.operation, attribute)),
                test,
            );
        }
        let applies = planner.operation(self.call).usual_method == "PUT" && !optional.is_empty() && planner.is_thorough;
        applies.then(|| self.finish(steps, format!("{} resets what is left out", planner.doing(self.call))))
    }

    fn stranger_changes_nothing(&self) -> Option<TestPlan> {
        self.planner
            .succeeding(self.call.operation, &Purpose::Isolates)
            .filter(|_| self.planner.can_switch_user(self.call))?;
        let (mut steps, before) = self.begin("", Vec::new());
        steps.prepare(self.call);
        let own = steps.position_of(self.maker)?;
        steps.become_stranger();
        steps.bind(self.maker, own);
        steps.send(self.call, "");
        steps.expect(Expect::TURNED_AWAY);
        steps.become_owner();
        self.assert_unchanged(&mut steps, before);
        let plan =
            self.finish(steps, format!("another users {} leaves {} as it was", self.noun_of_call(), self.thing()));
        Some(plan.suspecting(FindingKind::ForeignAccess, "refuses another user, and makes the change all the same"))
    }
}
