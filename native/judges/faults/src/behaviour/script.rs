//! What one test did: its exchanges in order, the things that they are about, and where replies show those.

use std::collections::HashMap;
use std::ops::Deref;

use antigen_base::text::text_of;
use antigen_openapi::words;
use hyper::header::LOCATION;
use serde_json::Value;

use super::endpoint::{Endpoint, Field};
use super::entries::{self, below};
use super::role::Role;
use super::step::Step;
use crate::traffic::OperationName;

/// An id of at least this length is taken to be unique in the whole API. A shorter one is unique only in its
/// collection.
const DISTINCTIVE_LENGTH: usize = 8;
const KEYS: &str = "id pk uuid key slug number index username login name code";

#[derive(Clone, Copy)]
pub struct Call<'s> {
    /// Its index in the script.
    pub at: usize,
    pub step: &'s Step<'s>,
    pub endpoint: &'s Endpoint,
}

pub struct Script<'s>(pub Vec<Call<'s>>);

pub struct Thing {
    pub address: Vec<String>,
    /// The field that holds the end of its address. `None` for a singleton.
    key: Option<String>,
}

/// A location in a reply that shows a thing.
pub struct View<'s> {
    pub call: Call<'s>,
    pub pointer: String,
}

/// Where a body holds its thing: at its top, or in a wrapper.
pub fn subject_pointer(body: &Value) -> String {
    let members = body.as_object().into_iter().flatten();
    let is_alone = members.clone().count() == 1;
    let mut wrappers = members.filter(|(key, value)| value.is_object() && (is_alone || *key == "data"));
    wrappers.next().filter(|_| body.get("id").is_none()).map_or_else(String::new, |(key, _)| below("", key))
}

pub fn subject(body: &Value) -> &Value {
    body.pointer(&subject_pointer(body)).unwrap_or(body)
}

impl<'s> Deref for Call<'s> {
    type Target = Step<'s>;

    fn deref(&self) -> &Step<'s> {
        self.step
    }
}

impl Call<'_> {
    pub fn is_read(&self) -> bool {
        self.endpoint.role == Role::Read
    }

    pub fn has_written(&self) -> bool {
        !matches!(self.endpoint.role, Role::Read | Role::Login) && self.succeeded()
    }

    pub fn has_created(&self) -> bool {
        self.succeeded()
            && (self.endpoint.role == Role::Create || self.endpoint.role == Role::Update && self.status() == 201)
    }

    /// Whether it is a list of that collection, or a search of it such as `/orders/filter`.
    pub fn lists(&self, collection: &[String]) -> bool {
        let is_search = self.operation.method == "POST" && self.path.len() == collection.len() + 1;
        self.endpoint.is_list
            && self.succeeded()
            && (self.path == collection || is_search && self.path.starts_with(collection))
    }
}

impl Thing {
    pub fn collection(&self) -> &[String] {
        &self.address[..self.address.len().saturating_sub(1)]
    }

    pub fn is(&self, entry: &Value) -> bool {
        let id = self.key.as_ref().and_then(|key| entry.get(key)).map(text_of);
        id.is_some() && id.as_ref() == self.address.last()
    }
}

impl<'s> View<'s> {
    pub fn value(&self) -> &'s Value {
        self.call.step.body.pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    /// Where it shows a field that was sent. The request and the reply may each have a wrapper, or not.
    pub fn pointer_to(&self, field: &Field) -> Option<String> {
        let from_top = field.keys.iter().fold(String::new(), |pointer, key| below(&pointer, key));
        let is_entry = self.call.endpoint.is_list;
        let as_wrapper = (field.keys == ["data"] && is_entry).then(|| self.pointer.clone());
        let locations = [Some(below(&self.pointer, field.name())), (!is_entry).then_some(from_top), as_wrapper];
        locations.into_iter().flatten().find(|pointer| self.call.body.pointer(pointer).is_some())
    }
}

impl<'s> Script<'s> {
    pub fn of(
        exchanges: &[usize],
        steps: &'s [Option<Step>],
        endpoints: &HashMap<&OperationName, &'s Endpoint>,
    ) -> Self {
        let known = exchanges
            .iter()
            .filter_map(|&it| steps[it].as_ref())
            .filter_map(|it| Some((it, *endpoints.get(it.operation)?)));
        Self(known.enumerate().map(|(at, (step, endpoint))| Call { at, step, endpoint }).collect())
    }

    pub fn before(&self, call: Call<'_>) -> impl DoubleEndedIterator<Item = Call<'s>> + use<'s, '_> {
        self.0[..call.at].iter().copied()
    }

    pub fn after(&self, call: Call<'_>) -> impl Iterator<Item = Call<'s>> + use<'s, '_> {
        self.0[call.at + 1..].iter().copied()
    }

    /// The thing that a call makes, or that its path names.
    pub fn thing_of(&self, call: Call<'s>) -> Option<Thing> {
        let depth = match call.endpoint.role {
            Role::Create => return self.product_of(call),
            Role::Update if !call.endpoint.ends_in_parameter() => None,
            _ => call.endpoint.thing_depth(),
        };
        Some(depth.map_or(Thing { address: call.path.clone(), key: None }, |depth| self.thing_at(&call.path[..depth])))
    }

    pub fn thing_at(&self, address: &[String]) -> Thing {
        let is_about_it = |call: &&Call| call.path == address || call.has_created() && address.starts_with(&call.path);
        let mut shown = self.0.iter().filter(is_about_it).flat_map(|call| keys_of(subject(&call.step.body)));
        let key = shown.find(|(_, id)| Some(id) == address.last()).map_or("id", |(key, _)| key);
        Thing { address: address.to_vec(), key: Some(key.to_owned()) }
    }

    fn product_of(&self, create: Call<'s>) -> Option<Thing> {
        let location =
            create.recorded.reply.headers.get(LOCATION).and_then(|it| words::segments(it.to_str().ok()?).pop());
        let mut ids = keys_of(subject(&create.step.body));
        ids.extend(location.map(|id| ("id", id.to_owned())).into_iter().chain(keys_of(subject(&create.step.sent))));
        let address = |id: &String| [&create.path[..], std::slice::from_ref(id)].concat();
        let is_used = |(_, id): &&(&str, String)| self.after(create).any(|call| call.path.starts_with(&address(id)));
        let (key, id) = ids.iter().find(is_used).or(ids.first())?;
        Some(Thing { address: address(id), key: Some((*key).to_owned()) })
    }

    /// The call that made a thing, if the test did and has not deleted it by then.
    pub fn maker_of(&self, address: &[String], by: Call<'_>) -> Option<Call<'s>> {
        let is_there = |call: &Call<'s>| self.thing_of(*call).is_some_and(|thing| thing.address == address);
        let maker = self.before(by).rfind(|call| call.has_created() && is_there(call))?;
        let deletes_it =
            |call: &Call| call.operation.method == "DELETE" && call.succeeded() && address.starts_with(&call.path);
        (!self.0[maker.at..by.at].iter().any(deletes_it)).then_some(maker)
    }

    pub fn views_of(&self, thing: &Thing) -> Vec<View<'s>> {
        let is_distinctive = thing.address.last().is_some_and(|id| id.len() >= DISTINCTIVE_LENGTH);
        let view = |&call: &Call<'s>| {
            let (role, collection) = (call.endpoint.role, thing.collection());
            let pointer = if call.endpoint.is_list && call.path != thing.address {
                let index = entries::of(&call.body).iter().position(|entry| thing.is(entry))?;
                (is_distinctive || call.lists(collection))
                    .then(|| format!("{}/{index}", entries::pointer(&call.body).unwrap_or_default()))?
            } else {
                let is_near = role == Role::Create && call.path == collection
                    || role == Role::Action && call.path.starts_with(&thing.address);
                let shows_it =
                    call.path == thing.address || (is_distinctive || is_near) && thing.is(subject(&call.body));
                (shows_it && call.body.is_object() && role != Role::Delete).then(|| subject_pointer(&call.body))?
            };
            Some(View { call, pointer })
        };
        self.0.iter().filter(|call| call.succeeded()).filter_map(view).collect()
    }
}

/// The fields of a thing that could be the end of its address, the likeliest first.
fn keys_of(thing: &Value) -> Vec<(&str, String)> {
    let rank = |key: &str| {
        let parts = words::split(key);
        Some((parts.len(), KEYS.split(' ').position(|known| parts.last().is_some_and(|last| last == known))?))
    };
    let members = thing.as_object().into_iter().flatten().filter(|(_, value)| value.is_string() || value.is_number());
    let mut ranked: Vec<_> =
        members.filter_map(|(key, value)| Some((rank(key)?, key.as_str(), text_of(value)))).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, key, id)| (key, id)).collect()
}
