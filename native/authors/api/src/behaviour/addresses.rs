//! What a server does with an address: one that is new, one whose parent has gone, and one that is no address at all.

use antigen_openapi::{JsonType, Location, words};

use super::{Alternatives, Expect, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Call, Change, Expr, Link, Part};
use crate::naming;
use crate::request::unknown_id;
use crate::value::Key;

const GONE: Expect = Expect::OneOf(&[404, 410, 403]);

impl Planner<'_> {
    pub(super) fn addresses(&self, call: &Call) -> Vec<Alternatives> {
        let operation = self.operation(call);
        if call.target().is_none() {
            return Vec::new();
        }
        let plans = match operation.usual_method.as_str() {
            _ if !words::ends_in_parameter(&operation.path) => Vec::new(),
            "GET" => vec![self.malformed_id(call), self.gone_with_parent(call)],
            "PUT" => vec![self.creates_by_put(call), self.other_id_in_body(call)],
            "PATCH" => vec![self.other_id_in_body(call)],
            "DELETE" => vec![self.deleted_twice(call)],
            _ => Vec::new(),
        };
        plans.into_iter().chain([self.unknown_parent(call)]).map(Vec::from_iter).collect()
    }

    /// For an operation that no call succeeds with: each part of its path in turn names nothing, as do those after it.
    pub fn absences(&self, call: &Call) -> Vec<Alternatives> {
        let operation = self.operation(call);
        let is_own = |(_, value): &&(String, Expr)| matches!(value, Expr::Link(link) if link.owned);
        let unknown = |(name, _): &(String, Expr)| {
            let shape = self.spec.shape(operation.parameter(Location::Path, name)?.schema);
            let like = if shape.json_type() == Some(JsonType::Integer) { 0.into() } else { "".into() };
            Some((name.clone(), unknown_id("unknown", &shape, &like).filter(|_| shape.allowed_values().is_empty())?))
        };
        let plan = |position: usize| {
            let rest: Vec<_> = call.path[position..].iter().map(unknown).collect::<Option<_>>()?;
            let mut steps = self.steps();
            steps.send(&Call { path: [&call.path[..position], &rest].concat(), ..call.clone() }, "");
            steps.expect(Expect::OneOf(&[404]));
            let title = format!("cannot {} with unknown {}", self.command(call), call.path[position].0);
            Some(vec![steps.finish(call.operation, Topic::Other, title)])
        };
        let positions = (0..call.path.len()).take(call.path.iter().take_while(is_own).count() + 1);
        positions.filter(|_| operation.lists(404) && self.is_thorough).filter_map(plan).collect()
    }

    /// An id of the right form that nothing has, for the parameter at this position of the path.
    fn unused(&self, call: &Call, position: usize) -> Option<Expr> {
        let (name, _) = call.path.get(position)?;
        let shape = self.spec.shape(self.operation(call).parameter(Location::Path, name)?.schema);
        unknown_id("unknown", &shape, &self.templates.reached[&call.operation].sample.path[name])
    }

    fn with_id(call: &Call, position: usize, id: Expr) -> Call {
        let mut call = call.clone();
        call.path[position].1 = id;
        call
    }

    fn malformed_id(&self, read: &Call) -> Option<TestPlan> {
        let mut steps = self.steps();
        steps.send(&Self::with_id(read, read.path.len() - 1, Expr::text("not an id!")), "");
        steps.expect(Expect::INVALID);
        let title = format!("refuses to {} with malformed id", self.command(read));
        self.is_thorough.then(|| steps.finish(read.operation, Topic::Other, title))
    }

    fn unknown_parent(&self, read: &Call) -> Option<TestPlan> {
        let (position, mut steps) = (read.path.len().checked_sub(2).filter(|_| self.is_thorough)?, self.steps());
        steps.send(&Self::with_id(read, position, self.unused(read, position)?), "");
        steps.expect(GONE);
        let title = format!("cannot {} under unknown {}", self.command(read), read.path[position].0);
        Some(steps.finish(read.operation, Topic::Other, title))
    }

    /// Where a parent can be made again at the same address, its old children must not come back with it.
    fn gone_with_parent(&self, read: &Call) -> Option<TestPlan> {
        let parent = self.parent_of(read).filter(|_| self.is_thorough)?;
        let (delete, mut steps) = (self.templates.clean_ups.get(&parent)?, self.steps());
        steps.prepare(read);
        steps.send(delete, "");
        let put =
            self.templates.operation_index.at(self.templates.operation_index.outline(delete.operation)).iter().find(
                |&&id| {
                    let operation = &self.spec.operations[id];
                    operation.usual_method == "PUT" && operation.lists(201) && self.templates.reached.contains_key(&id)
                },
            );
        let again = put.map(|&id| self.templates.call(id)).filter(|it| it.target() == Some(parent));
        again.iter().for_each(|call| _ = steps.send(call, ""));
        steps.send(read, "");
        steps.expect(GONE);
        again.iter().for_each(|_| _ = steps.send(delete, ""));
        let [child, parent] = [self.operation(read), &self.spec.operations[parent]].map(naming::thing);
        Some(steps.finish(read.operation, Topic::Other, format!("{child} is deleted with its {parent}")))
    }

    /// Only below a thing of the test's own, which takes it along should the test fail before its delete.
    fn creates_by_put(&self, put: &Call) -> Option<TestPlan> {
        let (edit, last) = (self.edit(put).filter(|_| self.operation(put).lists(201))?, put.path.len() - 1);
        let (mut steps, fresh) = (self.steps(), Self::with_id(put, last, self.unused(put, last)?));
        fresh.target()?;
        let made = steps.send(&fresh, "created");
        steps.expect(Expect::OneOf(&[201]));
        let id = super::plan::at(made, Part::Path, &[Key::name(&put.path[last].0)]);
        let fetched = steps.send(&Self::with_id(&edit.read, last, id), "");
        let locations = self.attributes(put.operation).iter().flat_map(|it| it.field_paths()).collect();
        steps.assert(Weight::Needed, Selection::reply(fetched, &[]), Test::Keeps(made, locations));
        let title = format!("putting unknown {} creates it", naming::thing(self.operation(put)));
        Some(steps.finish(put.operation, Topic::Other, title))
    }

    fn other_id_in_body(&self, update: &Call) -> Option<TestPlan> {
        let (_, Expr::Link(Link { part: Part::Reply, keys, operation: maker, .. })) = update.path.last()? else {
            return None;
        };
        let (shape, holder) = (self.body_shape(update), &keys[..keys.len().checked_sub(1)?]);
        let takes_it = crate::value::shapes_at(&shape, holder).1;
        let is_open = takes_it.json_type() == Some(JsonType::Object)
            && (takes_it.has_data_keys() || takes_it.writable_keys().contains(&crate::value::last_name(keys)));
        let mut steps = self.steps();
        let other = super::plan::at(steps.make(*maker, "other", Vec::new()), Part::Reply, keys);
        steps.make(*maker, "", Vec::new());
        steps.send_changed(update, "", vec![Change { keys: keys.clone(), value: Some(other) }]);
        steps.expect(Expect::CONFLICT);
        let title = format!("refuses to {} with another id in body", self.command(update));
        let applies =
            is_open && self.seconds.contains_key(maker) && update.body.iter().any(|it| !it.members().is_empty());
        applies.then(|| steps.finish(update.operation, Topic::Other, title))
    }

    fn deleted_twice(&self, delete: &Call) -> Option<TestPlan> {
        let mut steps = self.steps();
        (0..2).for_each(|_| _ = steps.send(delete, ""));
        steps.expect(GONE);
        let title = format!("cannot {} twice", self.command(delete));
        self.is_thorough.then(|| steps.finish(delete.operation, Topic::Other, title))
    }
}
