//! The tests that are worth trying for a reached operation.

use std::collections::BTreeSet;

use antigen_api_client::Auth;
use antigen_openapi::{Location, Operation, Spec};
use antigen_ownership::destroys;

use super::{ExpectedEffect, Purpose, Scenario};
use crate::call::{Actor, Call, Change, Expr, Link, OperationId, Part, Unique};
use crate::request::{at_limits, invalid_inputs, unknown_id};
use crate::request_templates::RequestTemplates;
use crate::value::Key;
use crate::words;

/// About how many tests of broken requests a suite gets. A large API has fewer for each operation.
const INVALID_INPUTS_IN_ALL: usize = 1024;
const MAX_INVALID_INPUTS: usize = 40;
/// In a larger spec, a test of an unknown id must be cheap to set up.
const MAX_SMALL_SPEC: usize = 250;

pub struct Proposer<'a> {
    pub spec: &'a Spec,
    pub templates: &'a RequestTemplates,
    pub auth: &'a Auth,
    /// The operations that get all their tests, however large the spec.
    pub deepened: &'a BTreeSet<OperationId>,
}

impl Proposer<'_> {
    /// The first is the one that succeeds.
    pub fn propose(&self, id: OperationId) -> Vec<Scenario> {
        let call = self.templates.call(id);
        let success = self.with_follow_up(Scenario::new(Purpose::Succeeds, call.clone()));
        if call.runs_alone && destroys(self.operation(call)) {
            return vec![success];
        }
        let fullest = self.templates.fullest.get(&id).map(|call| Scenario::new(Purpose::WithAllFields, call.clone()));
        let mut others = Vec::from_iter(fullest.map(|scenario| self.with_follow_up(scenario)));
        for (name, variant) in self.templates.variants.get(&id).into_iter().flatten() {
            others.push(self.with_follow_up(Scenario::new(Purpose::AsVariant(name.clone()), variant.clone())));
        }
        others.extend(self.at_limits(call));
        others.extend(self.filters(call).into_iter().chain(self.pages(call)).chain(self.rejections(call)));
        others.extend(self.wrong_password(call).into_iter().chain(self.conflict(call)).chain(self.unknown_id(call)));
        others.extend(self.unknown_references(call));
        others.extend(self.without_credentials(call).into_iter().chain(self.as_stranger(call)));
        [vec![success], others].concat()
    }

    pub(super) fn operation(&self, call: &Call) -> &Operation {
        &self.spec.operations[call.operation]
    }

    fn is_signed_in(&self, call: &Call) -> bool {
        self.templates.is_signed_in(call) && self.templates.usual_session().is_some()
    }

    fn with_follow_up(&self, scenario: Scenario) -> Scenario {
        let (templates, call) = (self.templates, &scenario.call.clone());
        let (id, is_delete) = (call.operation, self.operation(call).usual_method == "DELETE");
        // A sign-up shows its effect in the login that it makes possible.
        let login = templates.usual_session().map(|session| templates.call(session.token.operation));
        if let Some(login) = login.filter(|login| templates.set_up(login) == [id]) {
            return scenario.then(login.clone(), ExpectedEffect::Thing);
        }
        // A read's own test already shows the product of the maker that it was proved on.
        let product = templates.is_maker(id).then(|| templates.on_product_of(id, "GET")).flatten();
        if let Some(read) = product {
            return if templates.call(read.operation).target() == Some(id) && scenario.purpose == Purpose::Succeeds {
                scenario
            } else {
                scenario.then(read, ExpectedEffect::Thing)
            };
        }
        match (self.read_back(call), self.list_back(call)) {
            (Some(read), _) => {
                scenario.then(read, if is_delete { ExpectedEffect::Deletion } else { ExpectedEffect::Thing })
            }
            (_, Some(list)) => scenario.then(
                list,
                if destroys(self.operation(call)) { ExpectedEffect::Absence } else { ExpectedEffect::Thing },
            ),
            _ => scenario,
        }
    }

    /// The GET of the very thing that `call` changes.
    pub fn read_back(&self, call: &Call) -> Option<Call> {
        let (templates, operation) = (self.templates, self.operation(call));
        let outline = templates.operation_index.outline(call.operation);
        if templates.operation_index.only_reads(call.operation) || call.target().is_none() {
            return None;
        }
        let is_action =
            operation.usual_method == "POST" && call.body.is_none() && !words::ends_in_parameter(&operation.path);
        let location = match operation.usual_method.as_str() {
            _ if is_action => &outline[..outline.len() - 1],
            "POST" => return None,
            "DELETE" if !words::ends_in_parameter(&operation.path) => return None,
            _ => outline,
        };
        let values = |call: &'_ Call| call.path.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>();
        let at_hand = [templates.set_up(call), vec![call.operation]].concat();
        let reads = templates
            .operation_index
            .at(location)
            .iter()
            .filter_map(|id| templates.reached.get(id))
            .map(|template| &template.call);
        let mut reads = reads.filter(|read| self.operation(read).usual_method == "GET" && values(read) == values(call));
        reads.find(|read| templates.set_up(read).iter().all(|needed| at_hand.contains(needed))).cloned()
    }

    /// The list that shows what `call` changes, for a thing that cannot be read alone.
    pub fn list_back(&self, call: &Call) -> Option<Call> {
        let (templates, outline) = (self.templates, self.templates.operation_index.outline(call.operation));
        let parent = outline.split_last().filter(|(last, _)| *last == "{}").map_or(outline, |(_, parent)| parent);
        let candidates = templates
            .lists_emptied_by(call.operation)
            .filter(|_| call.runs_alone && destroys(self.operation(call)))
            .chain(templates.operation_index.at(parent).iter().copied());
        let set_up = templates.set_up(call);
        let lists_it = |id: &OperationId| {
            templates.listings.contains_key(id)
                && templates.set_up(templates.call(*id)).iter().all(|step| set_up.contains(step))
        };
        let is_change = !templates.operation_index.only_reads(call.operation) && !templates.is_maker(call.operation);
        candidates.filter(|_| is_change).find(lists_it).map(|id| templates.call(id).clone())
    }

    /// The test starts from the valid body, and so needs all of its set-up.
    fn changed(&self, purpose: Purpose, call: &Call, changes: Vec<Change>) -> Scenario {
        let again = call.links().into_iter().find(|link| link.is_second).map(|link| link.operation);
        let mut call = Call { after: self.templates.set_up(call), again, ..call.clone() };
        for change in &changes {
            // The test spells out each change, also one that a later change overwrites.
            call.after.extend(change.value.iter().flat_map(Expr::links).map(|link| link.operation));
            call.body.iter_mut().for_each(|body| change.apply(body));
        }
        Scenario { changes, ..Scenario::new(purpose, call) }
    }

    fn at_limits(&self, call: &Call) -> Vec<Scenario> {
        let scenario =
            |is_upper| self.changed(Purpose::AtLimits { is_upper }, call, at_limits(self.spec, call, is_upper));
        let applies = !self.templates.operation_index.only_reads(call.operation)
            && call.links().iter().all(|link| link.part != Part::Sent);
        [true, false].into_iter().filter(|_| applies).map(scenario).filter(|it| !it.changes.is_empty()).collect()
    }

    fn rejections(&self, call: &Call) -> Vec<Scenario> {
        let only_reads = self.templates.operation_index.only_reads(call.operation);
        let mut all: Vec<_> = invalid_inputs(self.spec, call, only_reads).into_iter().map(|it| (None, it)).collect();
        // An optional field is put in as the fullest call has it, and then broken.
        if let Some((fullest, body)) =
            self.templates.fullest.get(&call.operation).and_then(|it| Some((it, it.body.as_ref()?)))
        {
            for invalid_input in invalid_inputs(self.spec, fullest, only_reads) {
                let keys = &invalid_input.change.keys;
                let Some(length) =
                    (1..=keys.len()).find(|&it| call.body.iter().all(|usual| usual.at(&keys[..it]).is_none()))
                else {
                    continue;
                };
                let holder = (length < keys.len())
                    .then(|| Change { keys: keys[..length].to_vec(), value: body.at(&keys[..length]).cloned() });
                all.push((holder, invalid_input));
            }
        }
        // Whole steps, so that one more operation in the spec seldom changes the tests of the others.
        let count =
            (INVALID_INPUTS_IN_ALL / self.spec.operations.len().next_power_of_two()).clamp(1, MAX_INVALID_INPUTS);
        let count = if self.deepened.contains(&call.operation) { MAX_INVALID_INPUTS } else { count };
        let scenario = |(holder, invalid_input): (Option<Change>, crate::request::InvalidInput)| {
            let change = invalid_input.change.clone();
            if invalid_input.location.is_none() {
                return self.changed(
                    Purpose::Rejects(invalid_input),
                    call,
                    holder.into_iter().chain([change]).collect(),
                );
            }
            let name = crate::value::last_name(&change.keys);
            let mut call = self.bare(call);
            let parameters =
                if invalid_input.location == Some(Location::Header) { &mut call.headers } else { &mut call.query };
            parameters.retain(|(other, _)| other != name);
            parameters.extend(change.value.clone().map(|value| (name.to_owned(), value)));
            Scenario::new(Purpose::Rejects(invalid_input), call)
        };
        all.into_iter().take(count).map(scenario).collect()
    }

    /// With no set-up but its login and what it takes values from.
    fn bare(&self, call: &Call) -> Call {
        let mut call = call.clone();
        call.after.retain(|&earlier| self.templates.is_login(earlier));
        call
    }

    fn wrong_password(&self, call: &Call) -> Option<Scenario> {
        let mut members = call.body.iter().flat_map(Expr::members).filter(|_| self.templates.is_login(call.operation));
        let (key, _) = members.find(|(key, value)| words::mentions(key, "password") && !value.links().is_empty())?;
        let change = Change { keys: vec![Key::name(key)], value: Some(Expr::Unique(Unique::new("Wrong1!", ""))) };
        Some(self.changed(Purpose::WrongPassword, call, vec![change]))
    }

    fn conflict(&self, call: &Call) -> Option<Scenario> {
        let (operation, id) = (self.operation(call), call.operation);
        let is_documented = operation.responses.iter().any(|response| response.status == "409");
        let is_json = operation.body.as_ref().is_none_or(|body| antigen_openapi::is_json(&body.media_type));
        let mut again = Call { after: [self.templates.set_up(call), vec![id]].concat(), ..call.clone() };
        if !call.body.iter().all(Expr::is_repeatable) {
            again.body = Some(Expr::Link(Link {
                operation: id,
                part: Part::Sent,
                keys: Vec::new(),
                owned: true,
                is_second: false,
            }));
        }
        (operation.usual_method == "POST"
            && is_documented
            && is_json
            && call.path.iter().all(|(_, it)| it.is_repeatable()))
        .then(|| Scenario::new(Purpose::Conflicts, again))
    }

    fn unknown_id(&self, call: &Call) -> Option<Scenario> {
        let operation = self.operation(call);
        let (name, Expr::Link(_)) = call.path.last()? else { return None };
        let is_plain =
            matches!(operation.usual_method.as_str(), "GET" | "DELETE") && words::ends_in_parameter(&operation.path);
        let shape = self.spec.shape(operation.parameter(Location::Path, name)?.schema);
        let mut unknown = self.bare(call);
        unknown.path.last_mut()?.1 =
            unknown_id("unknown", &shape, &self.templates.reached[&call.operation].sample.path[name])?;
        // One parent is enough to show how the API answers, and each costs every run of the suite.
        let is_cheap = is_plain
            && self.templates.set_up(&self.without_login(&unknown)).len()
                <= usize::from(operation.usual_method == "GET");
        // A PUT may make the thing, and a test would not know to delete it.
        let may_make_it = operation.usual_method == "PUT" && !operation.lists(404);
        ((is_cheap || self.has_room_for(call)) && !may_make_it).then(|| Scenario::new(Purpose::UnknownId, unknown))
    }

    fn has_room_for(&self, call: &Call) -> bool {
        self.spec.operations.len() <= MAX_SMALL_SPEC || self.deepened.contains(&call.operation)
    }

    /// A body that names a thing which does not exist.
    fn unknown_references(&self, call: &Call) -> Vec<Scenario> {
        let sent = &self.templates.reached[&call.operation].sample.sent;
        let shape = self.spec.shape(self.operation(call).body.as_ref().and_then(|body| body.schema));
        let scenario = |(keys, value): (Vec<Key>, &serde_json::Value)| {
            let Expr::Link(Link { owned: true, part: Part::Reply, .. }) = call.body.as_ref()?.at(&keys)? else {
                return None;
            };
            let name = crate::value::last_name(&keys).to_owned();
            let value =
                unknown_id("unknown", &crate::value::shapes_at(&shape, &keys).1, value).filter(|_| name != "id")?;
            Some(self.changed(Purpose::UnknownReference(name), call, vec![Change { keys, value: Some(value) }]))
        };
        let applies = self.has_room_for(call) && !self.templates.operation_index.only_reads(call.operation);
        crate::value::leaves(sent, 3).into_iter().filter(|_| applies).filter_map(scenario).take(2).collect()
    }

    fn without_login(&self, call: &Call) -> Call {
        Call { after: Vec::new(), ..call.clone() }
    }

    fn without_credentials(&self, call: &Call) -> Option<Scenario> {
        let has_credentials = self.auth.main.has_credentials() || self.is_signed_in(call);
        let is_guarded = self.operation(call).usual_method == "GET" || self.is_protected(call);
        let is_cheap = call.links().is_empty()
            && (self.operation(call).usual_method == "GET" || self.templates.is_maker(call.operation));
        let applies = has_credentials
            && is_guarded
            && !call.runs_alone
            && (is_cheap || self.has_room_for(call) && self.is_protected(call));
        // A call that would fail anyway proves nothing, so it keeps the set-up that makes it work.
        let call = if is_cheap { self.without_login(call) } else { call.clone() };
        applies.then(|| Scenario::new(Purpose::NoCredentials, Call { actor: Actor::Nobody, ..call }))
    }

    pub fn is_protected(&self, call: &Call) -> bool {
        self.is_signed_in(call) || !self.operation(call).credentials.is_empty()
    }

    pub fn has_stranger(&self, call: &Call) -> bool {
        self.templates.stranger.is_some() || self.is_signed_in(call)
    }

    fn as_stranger(&self, call: &Call) -> Option<Scenario> {
        let has_stranger = self.has_stranger(call) && call.actor == Actor::Owner;
        let is_on_own_thing = call.target().is_some() && !self.templates.is_login(call.operation);
        (has_stranger && is_on_own_thing)
            .then(|| Scenario::new(Purpose::Isolates, Call { actor: Actor::Stranger, ..call.clone() }))
    }
}
