//! Replies from a server whose delete or action does nothing, or whose delete takes too much.

use antigen_openapi::words;
use antigen_ownership::is_identity;
use hyper::StatusCode;
use serde_json::Value;

use super::Play;
use super::lists::is_whole;
use crate::behaviour::role::Role;
use crate::behaviour::script::{Call, Thing};
use crate::traffic::{Reply, is_credential_parameter};

const CLOCKS: &str = "updated modified changed etag version revision";

impl<'s> Play<'_, 's> {
    pub(super) fn lose_delete(&mut self) -> Option<()> {
        let (delete, thing) = (self.call, self.script.thing_of(self.call)?);
        let last_seen = self.script.views_of(&thing).into_iter().rfind(|view| view.call.at < delete.at);
        let brings_it_back_or_takes_more = |it: &Call| it.has_written() && thing.address.starts_with(&it.path);
        for call in self.script.after(delete).take_while(|it| !brings_it_back_or_takes_more(it)) {
            if self.answer_as_before(call) {
                continue;
            }
            if call.path == thing.address && matches!(call.status(), 401 | 403 | 404 | 410) && call.user == delete.user
            {
                self.accept(call);
            } else if let Some(view) = last_seen.as_ref().filter(|_| call.lists(thing.collection()) && is_whole(call)) {
                self.rewrite.edit_list(&call, |entries| {
                    entries.splice(..0, (!entries.iter().any(|it| thing.is(it))).then(|| view.value().clone()));
                });
            }
        }
        // Where the spec speaks of conflicts, a thing of the same name cannot be made while the first is there.
        let first = self.script.maker_of(&thing.address, delete);
        let is_in_conflict = |again: &Call| {
            again.endpoint.role == Role::Create
                && again.endpoint.refusals.contains(&StatusCode::CONFLICT.as_u16())
                && first.is_some_and(|it| it.user == again.user && have_same_identity(&it.step.sent, &again.step.sent))
        };
        if let Some(again) = self.script.after(delete).find(brings_it_back_or_takes_more).filter(is_in_conflict) {
            self.rewrite.replace(&again, Reply::made_up(StatusCode::CONFLICT, ""));
        }
        // A thing may stay, and only be marked as deleted.
        self.show_earlier_state(&thing)
    }

    pub(super) fn lose_action(&mut self) -> Option<()> {
        let (action, thing) = (self.call, self.script.thing_of(self.call)?);
        let deletes_all =
            action.operation.method == "DELETE" && action.parameter_names().all(|it| is_credential_parameter(it));
        for call in self.script.after(action).take_while(|it| !it.has_written()) {
            if call.asks_the_same_as(&action) && !call.succeeded() {
                self.accept(call);
            } else if call.path == action.path && !self.answer_as_before(call) && deletes_all && call.endpoint.is_list {
                self.add_products(call, |maker| maker.path == action.path);
            }
        }
        self.show_earlier_state(&thing)
    }

    /// A read that was also made just before the lost write gets that reply again.
    fn answer_as_before(&mut self, read: Call<'s>) -> bool {
        let is_next = self.script.0[self.call.at + 1..read.at].iter().all(|it| !it.has_written());
        let mut just_before = self.script.before(self.call).rev().take_while(|it| !it.has_written());
        let Some(earlier) = just_before.find(|it| read.is_read() && is_next && it.asks_the_same_as(&read)) else {
            return false;
        };
        if (earlier.status(), &earlier.body) != (read.status(), &read.body) {
            self.rewrite.replace(&read, earlier.recorded.reply.clone());
        }
        true
    }

    fn show_earlier_state(&mut self, thing: &Thing) -> Option<()> {
        let (write, views) = (self.call, self.script.views_of(thing));
        let end = self.script.after(write).find(Call::has_written).map_or(usize::MAX, |next| next.at);
        let before = views.iter().rfind(|view| view.call.at < write.at)?.value();
        for view in views.iter().filter(|view| (write.at + 1..end).contains(&view.call.at)) {
            let has_changed = |(key, now): &(&String, &Value)| before.get(key).is_some_and(|old| old != *now);
            let changed: Vec<&String> =
                view.value().as_object()?.iter().filter(has_changed).map(|(key, _)| key).collect();
            if changed.iter().any(|key| !words::mentions(key, CLOCKS)) {
                self.rewrite.edit(&view.call, |body| {
                    if let Some(Value::Object(shown)) = body.pointer_mut(&view.pointer) {
                        shown.extend(changed.iter().map(|key| ((*key).clone(), before[key].clone())));
                    }
                });
            }
        }
        Some(())
    }

    pub(super) fn delete_siblings(&mut self) -> Option<()> {
        let thing = self.script.thing_of(self.call)?;
        for (call, newer) in self.reads_of_siblings(&thing) {
            if call.endpoint.is_list {
                self.rewrite.edit_list(&call, |entries| entries.retain(|it| newer.iter().any(|new| new.is(it))));
            } else {
                self.rewrite.replace(&call, Reply::made_up(StatusCode::NOT_FOUND, "Not Found"));
            }
        }
        Some(())
    }

    /// The later reads of a thing's collection or of another thing in it, each with the things made since.
    pub(super) fn reads_of_siblings(&self, thing: &Thing) -> Vec<(Call<'s>, Vec<Thing>)> {
        let read = |call: Call<'s>| {
            let since = self.script.0[self.call.at + 1..call.at].iter().filter(|it| it.has_written());
            let newer: Vec<Thing> = since.filter_map(|it| self.script.thing_of(*it)).collect();
            let is_sibling = call.endpoint.outline == self.call.endpoint.outline
                && call.path.starts_with(thing.collection())
                && newer.iter().chain([thing]).all(|it| it.address != call.path);
            (is_sibling || call.lists(thing.collection())).then_some((call, newer))
        };
        self.script.after(self.call).filter(|it| it.is_read() && it.succeeded()).filter_map(read).collect()
    }
}

/// Whether two bodies agree on every field that a server may demand to be unique. With no such field, on all.
fn have_same_identity(one: &Value, other: &Value) -> bool {
    let members = [one, other].into_iter().filter_map(Value::as_object).flat_map(|body| body.keys());
    let names: Vec<&String> = members.filter(|name| is_identity(name)).collect();
    if names.is_empty() { one == other } else { names.iter().all(|name| one[name] == other[name]) }
}
