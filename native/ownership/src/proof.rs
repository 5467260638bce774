//! Learns from a reply what the run has made. A thing counts as its own only with proof that the thing is new.

use std::collections::HashSet;

use antigen_openapi::words;
use serde_json::Value;

use crate::field_names::{is_identity, is_party};
use crate::fields::{Field, entries, fields, id_of};
use crate::paths::{Target, UNUSED_IDS_FROM};
use crate::random::is_random;
use crate::things::Thing;
use crate::{Check, Clearance, Effect, NewId, Reply};

/// A name of this many letters is seldom met twice.
const MIN_RARE_LENGTH: usize = 8;

impl Check<'_> {
    /// False if the call was meant to add a thing, and the thing is not proved to be new.
    pub(crate) fn learn(&mut self, clearance: &Clearance, reply: &Reply, new_id: &mut Option<NewId>) -> bool {
        self.note_tokens(reply);
        let method = self.request.method.as_str();
        match clearance.target {
            Target::New(holder) if matches!(method, "POST" | "PUT") => {
                holder.into_iter().for_each(|thing| self.note_parts(thing, &reply.body));
                let refers_to = || fields(&self.request.body).iter().find_map(|field| self.own_reference(field));
                let mut thing = self.describe(holder.or_else(refers_to), reply);
                *new_id = self.lacks_usual_id(&thing).then(|| self.find_new_id(&thing.collection, reply)).flatten();
                if let Some(NewId { field, text, .. }) = new_id.clone() {
                    thing.shown.entry(field.clone()).or_insert(text.clone());
                    thing.identifiers.insert(0, (field, text));
                }
                return self.note_new(thing, clearance, reply);
            }
            Target::Own(thing) if method == "DELETE" => self.note_deletion(thing),
            Target::Own(thing) => self.note_change(thing, reply),
            _ if self.effect() == Effect::Read => self.note_read(reply),
            _ => {}
        }
        !clearance.is_permitted
    }

    /// The ids in the collection now, if the request holds nothing by which its thing could be known.
    pub(crate) fn ids_if_needed(&mut self, target: &Target) -> Option<HashSet<String>> {
        let is_known = self.has_made_up_value() || self.state.things.always_new.contains(&self.signature());
        (*target == Target::New(None) && self.effect() == Effect::Create && !is_known).then(|| self.listed_ids())?
    }

    fn listed_ids(&mut self) -> Option<HashSet<String>> {
        let list = self.get(&self.request.path.clone()).filter(Reply::succeeded)?;
        Some(entries(&list.body)?.iter().filter_map(id_of).collect())
    }

    fn note_new(&mut self, mut thing: Thing, clearance: &Clearance, reply: &Reply) -> bool {
        let id = thing.id().map(str::to_owned).unwrap_or_default();
        if self.state.tripwire.was_listed(&thing, &id) {
            return false;
        }
        // A call below an own thing may answer with somebody else's, such as the driver that an order was given.
        if thing.holder.is_some() && !self.has_made_up_value() && !self.names_holder(&thing, reply) {
            thing.nouns.truncate(usize::from(!thing.nouns.iter().any(|noun| is_party(noun))));
        }
        let was_absent = thing.holder.is_some() || self.effect() != Effect::Create || clearance.absent_key.is_some();
        let is_stubbed = self.reader.is_none() && (reply.status == 201 || self.has_made_up_value());
        let is_proved = was_absent
            || is_stubbed
            || id.is_empty()
            || self.carries_made_up_value(&thing, reply)
            || self.follows_own_thing(&id, reply)
            || self.is_newly_listed(&id, clearance)
            || self.differs_from_last(&id);
        let signature = self.signature();
        if !is_proved {
            self.state.things.unproven.insert(signature, thing);
            return false;
        }
        // The same request with other random values makes a new thing too, even where a read fails to show that.
        if self.has_made_up_value() {
            self.state.things.unproven.remove(&signature).into_iter().for_each(|last| self.add_new(last));
            self.state.things.always_new.insert(signature);
        }
        self.add_new(thing);
        true
    }

    fn is_newly_listed(&mut self, id: &str, clearance: &Clearance) -> bool {
        let was_absent = clearance.ids_before.as_ref().is_some_and(|ids| !ids.contains(id));
        was_absent && self.listed_ids().is_some_and(|ids| ids.contains(id))
    }

    pub(crate) fn names_holder(&self, thing: &Thing, reply: &Reply) -> bool {
        let holder = thing.holder.and_then(|holder| self.state.things.all[holder].id());
        fields(&reply.body).iter().any(|field| field.names != ["id"] && Some(&*field.text()) == holder)
    }

    pub(crate) fn add_new(&mut self, thing: Thing) {
        let things = &mut self.state.things;
        let is_same = |&known: &usize| {
            things.all[known].collection == thing.collection
                && things.all[known].id() == thing.id()
                && !things.all[known].is_deleted
        };
        let Some(known) = thing.id().and_then(|id| things.named(id).into_iter().find(is_same)) else {
            return things.add(thing);
        };
        // The server has given the id of a thing that went with its parent to a new one, which has other names.
        if thing.identifiers.iter().any(|it| !things.all[known].identifiers.contains(it)) {
            things.all[known].is_deleted = true;
            things.add(thing);
        }
    }

    /// A reply with little more than an id is checked by reading the thing.
    pub(crate) fn carries_made_up_value(&mut self, thing: &Thing, reply: &Reply) -> bool {
        let sent: Vec<String> = fields(&self.request.body)
            .iter()
            .map(Field::text)
            .filter(|it| self.state.random.is_made_up(it))
            .map(|it| it.to_lowercase())
            .collect();
        let shows = |body: &Value| {
            fields(body).iter().any(|field| sent.iter().any(|own| field.text().to_lowercase().contains(own)))
        };
        if sent.is_empty() || shows(&reply.body) {
            return !sent.is_empty();
        }
        let locations =
            [self.index.item_path(&thing.collection, thing.id().unwrap_or_default()), self.request.path.clone()];
        locations.iter().any(|path| {
            let is_about_it = |entry: &&Value| id_of(entry).as_deref() == thing.id();
            self.get(path).is_some_and(|read| match entries(&read.body).filter(|_| *path == self.request.path) {
                Some(listed) => listed.iter().filter(is_about_it).any(&shows),
                None => shows(&read.body),
            })
        })
    }

    /// A number beyond that of the maker's last thing did not exist then. Nor did a new id under a rare name.
    fn follows_own_thing(&self, id: &str, reply: &Reply) -> bool {
        let Some(latest) = self.state.things.latest_ids.get(&self.operation) else { return false };
        let is_rare = |field: &Field<'_>| {
            is_identity(field.name()) && field.text().split(' ').any(|it| it.len() >= MIN_RARE_LENGTH)
        };
        match id.parse::<i64>().ok().zip(latest.parse::<i64>().ok()) {
            Some((id, latest)) if id < UNUSED_IDS_FROM => id > latest,
            _ => {
                reply.status == 201
                    && self.state.random.is_made_up(id)
                    && fields(&self.request.body).iter().any(is_rare)
            }
        }
    }

    /// A get-or-create gives the same thing for the same request, so one that gives two things has made both.
    fn differs_from_last(&mut self, id: &str) -> bool {
        let (signature, things) = (self.signature(), &mut self.state.things);
        if things.unproven.get(&signature).is_some_and(|last| last.id() != Some(id)) {
            let last = things.unproven.remove(&signature);
            last.into_iter().for_each(|thing| things.add(thing));
            things.always_new.insert(signature.clone());
        }
        things.always_new.contains(&signature)
    }

    /// The request less its random values and times, which differ each time.
    pub(crate) fn signature(&self) -> String {
        let is_fixed = |field: &Field<'_>| {
            !is_random(&field.text()) && !words::is_time(&field.text()) && self.own_reference(field).is_none()
        };
        let fixed = fields(&self.request.body).into_iter().filter(is_fixed);
        fixed.fold(self.operation.to_string(), |text, field| format!("{text} {}={}", field.name(), field.value))
    }
}
