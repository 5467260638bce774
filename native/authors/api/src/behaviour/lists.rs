//! A list that a test can fill, and the parameters that it takes.

use antigen_openapi::lists::{self, ListParameter, Order};
use antigen_openapi::{JsonType, Location, Shape};
use serde_json::Value;

use super::plan::{Steps, at};
use super::{Planner, Selection, Test, TestPlan, Topic, Walk, Weight};
use crate::call::{Call, Change, Expr, OperationId, Part};
use crate::expect::{Path, Step};
use crate::listing::Listing;
use crate::naming;
use crate::paging::Paging;
use crate::value::{Key, is_scalar, nodes};
use crate::words;

const MAX_BODY_DEPTH: usize = 3;
const LARGE_PAGE: f64 = 100.0;

#[derive(Clone)]
pub struct List<'a> {
    /// With no step that fills it.
    pub call: Call,
    pub listing: &'a Listing,
    pub maker: OperationId,
    pub parameters: Vec<Parameter<'a>>,
    /// What it lists, in words.
    pub noun: String,
    /// Whether only the test adds to it.
    pub is_own: bool,
    pub order: Option<Order>,
    pub paging: Option<Paging>,
}

/// One in the query, or in the body of a search that is sent by POST.
#[derive(Clone)]
pub struct Parameter<'a> {
    pub keys: Vec<Key>,
    pub is_in_body: bool,
    pub shape: Shape<'a>,
    pub kind: ListParameter,
}

impl<'a> Planner<'a> {
    pub(super) fn list(&self, call: &Call) -> Option<List<'a>> {
        let (listing, operation) = (self.templates.listings.get(&call.operation)?, self.operation(call));
        let maker = listing.identity.operation;
        let has_own_user = self.templates.usual_session().is_some() && lists::is_of_callers_things(operation);
        let is_nested =
            call.target().is_some_and(|parent| self.templates.set_up(self.templates.call(maker)).contains(&parent));
        // A delete of what a filter finds is safe to try only among the test's own things.
        let is_safe = self.templates.operation_index.only_reads(call.operation) || is_nested;
        (self.seconds.contains_key(&maker) && is_safe).then(|| List {
            call: Call { after: call.after.iter().copied().filter(|&it| it != maker).collect(), ..call.clone() },
            listing,
            maker,
            parameters: self.parameters(call),
            noun: naming::listed(&self.command(call)).to_owned(),
            is_own: is_nested || has_own_user,
            order: lists::promised_order(operation),
            paging: Paging::of(self.spec, &self.templates.reached[&call.operation].sample),
        })
    }

    /// The list's plain test reads one page.
    pub(super) fn shows_new_entry(&self, list: &List<'a>) -> Option<TestPlan> {
        let mut steps = list.listing.is_on_later_page.then(|| self.steps())?;
        let made = steps.make(list.maker, "", Vec::new());
        let ids = list.read(&mut steps, &list.call, &[made], false);
        steps.assert(Weight::Needed, ids, Test::Contains(vec![list.id_of(made)]));
        let title = format!("lists new {}", naming::thing(&self.spec.operations[list.maker]));
        Some(steps.finish(list.call.operation, Topic::Other, title))
    }

    /// The list's plain test makes an entry with few fields.
    pub(super) fn shows_all_fields(&self, list: &List<'a>) -> Option<TestPlan> {
        let (mut steps, optional) = (self.steps(), self.all_fields(list.maker));
        let made = steps.make(list.maker, "", optional.clone());
        let entry = list.entry_of(made, list.read(&mut steps, &list.call, &[made], false));
        for Change { keys, value } in &optional {
            let inner = Vec::from_iter(matches!(value, Some(Expr::List(_))).then_some(Key::First));
            let sent = at(made, Part::Sent, &[&keys[..], &inner].concat());
            steps.assert(Weight::Optional, entry.clone(), Test::Has([&keys[keys.len() - 1..], &inner].concat(), sent));
        }
        let title = format!("{} shows optional fields", self.doing(&list.call));
        (!optional.is_empty()).then(|| steps.finish(list.call.operation, Topic::FullEntry, title))
    }

    pub(super) fn parameters(&self, call: &Call) -> Vec<Parameter<'a>> {
        let of = |keys: Vec<Key>, is_in_body, shape| {
            let kind = if let [Key::Name(name)] = &keys[..] { ListParameter::of(name) } else { ListParameter::Other };
            Parameter { keys, is_in_body, shape, kind }
        };
        let in_query = self.operation(call).parameters.iter().filter(|it| it.location == Location::Query);
        let mut found: Vec<_> =
            in_query.map(|it| of(vec![Key::name(&it.name)], false, self.spec.shape(it.schema))).collect();
        let mut holders = Vec::from_iter(call.body.is_some().then(|| (Vec::new(), self.body_shape(call))));
        while let Some((keys, holder)) = holders.pop() {
            for key in holder.writable_keys() {
                let (keys, shape) = (Key::name(key).after(&keys), holder.member(key));
                match shape.json_type() {
                    Some(JsonType::Object) => holders.extend((keys.len() < MAX_BODY_DEPTH).then_some((keys, shape))),
                    _ => found.push(of(keys, true, shape)),
                }
            }
        }
        found.retain(|it| !it.shape.is_deprecated());
        found
    }

    /// The values at the top of a maker's reply, or of its wrapper.
    pub(super) fn shown_by(&self, maker: OperationId) -> Vec<(Vec<Key>, &'a Value)> {
        let mut found = nodes(self.templates.reached[&maker].sample.part(Part::Reply), 2);
        found.retain(|(keys, value)| is_scalar(value) && (keys.len() == 1 || keys.first() == Some(&Key::name("data"))));
        found
    }
}

impl List<'_> {
    pub fn parameter(&self, kind: ListParameter) -> Option<&Parameter<'_>> {
        self.parameters.iter().find(|parameter| parameter.kind == kind)
    }

    /// What tells the thing that was made at this position from all others.
    pub fn id_of(&self, position: usize) -> Expr {
        at(position, self.listing.identity.part, &self.listing.identity.keys)
    }

    pub fn ids_on_page(&self, position: usize) -> Selection {
        self.ids_in(position, &self.listing.list)
    }

    fn ids_in(&self, position: usize, list: &[Key]) -> Selection {
        let path = [Path::of(list).then(Step::Elements).0, Path::of(&self.listing.keys).0].concat();
        Selection { position, part: Part::Reply, path: Path(path), entry: None }
    }

    /// The entry, among those with these ids, of the thing that was made at this position.
    pub fn entry_of(&self, made: usize, mut ids: Selection) -> Selection {
        ids.path.0.truncate(ids.path.0.len() - self.listing.keys.len());
        Selection { entry: Some((self.listing.keys.clone(), self.id_of(made))), ..ids }
    }

    pub fn first_page(&self) -> Option<i64> {
        let shape = &self.parameter(ListParameter::PageNumber)?.shape;
        Some(shape.default_value().and_then(Value::as_f64).or(shape.limits().minimum).unwrap_or(1.0) as i64)
    }

    /// Reads the list up to the things that were made in the `wanted` positions, however many others the server has.
    /// With `is_narrow`, the call's filter lets no one else's through.
    pub fn read(&self, steps: &mut Steps<'_>, call: &Call, wanted: &[usize], is_narrow: bool) -> Selection {
        let is_sorted = self.parameters.iter().any(|it| it.kind == ListParameter::Sort && it.is_sent_by(call));
        let is_crowded = !self.is_own && !is_narrow;
        let size = self.parameter(ListParameter::PageSize).filter(|it| is_crowded && !it.is_sent_by(call));
        let call = size.iter().fold(call.clone(), |call, size| {
            size.set(
                &call,
                Expr::Literal((size.shape.limits().maximum.unwrap_or(LARGE_PAGE).min(LARGE_PAGE) as i64).into()),
            )
        });
        let location = steps.send(&call, "listed");
        let is_on_first_page = !is_crowded || wanted.is_empty() || self.order == Some(Order::NewestFirst) && !is_sorted;
        let is_open =
            |paging: &Paging| !is_on_first_page && call.query.iter().all(|(name, _)| *name != paging.parameter);
        let Some(paging) = self.paging.clone().filter(is_open) else {
            return self.ids_on_page(location);
        };
        steps.last().walk = Some(Walk {
            list: self.listing.list.clone(),
            paging,
            keys: self.listing.keys.clone(),
            wanted: wanted.iter().map(|&it| self.id_of(it)).collect(),
        });
        self.ids_in(location, &[])
    }
}

impl Parameter<'_> {
    pub fn name(&self) -> String {
        self.keys.iter().filter_map(Key::as_name).collect::<Vec<_>>().join(".")
    }

    /// The shape of one value, where it takes a list of them.
    pub fn item(&self) -> Shape<'_> {
        if self.shape.json_type() == Some(JsonType::Array) { self.shape.items() } else { self.shape.clone() }
    }

    fn is_sent_by(&self, call: &Call) -> bool {
        call.query.iter().any(|(name, _)| *name == self.name())
            || call.body.iter().any(|it| it.at(&self.keys).is_some())
    }

    pub fn set(&self, call: &Call, value: Expr) -> Call {
        let mut call = call.clone();
        if let Some(body) = call.body.as_mut().filter(|_| self.is_in_body) {
            let value = if self.shape.json_type() == Some(JsonType::Array) { Expr::List(vec![value]) } else { value };
            Change { keys: self.keys.clone(), value: Some(value) }.apply(body);
        } else {
            call.query.retain(|(name, _)| *name != self.name());
            call.query.push((self.name(), value));
        }
        call
    }
}

/// Whether words such as `price` or `tag` mean a field such as `priceCents` or `tags`.
pub fn means(said: &[String], field: &str) -> bool {
    let singular = |parts: &[String]| parts.iter().map(|word| words::singular(word)).collect::<Vec<_>>();
    !said.is_empty()
        && (singular(&words::split(field)).starts_with(&singular(said)) || said.concat() == words::squash(field))
}
