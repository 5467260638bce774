//! Replies from a server that stores less than it was sent, or more.

use antigen_base::text::text_of;
use antigen_openapi::words;
use serde_json::Value;

use super::Play;
use crate::behaviour::endpoint::Field;
use crate::behaviour::entries;
use crate::behaviour::role::Role;
use crate::behaviour::script::{Call, Thing, View, subject, subject_pointer};
use crate::body::plausible;

/// What a field would hold if a write had not reached it.
#[derive(Clone, Copy)]
enum Earlier<'v> {
    Value(&'v Value),
    Missing,
    /// It was never set.
    Blank,
}

impl<'s> Play<'_, 's> {
    /// The write's own reply stays as it is: many servers answer with what they were sent.
    pub(super) fn lose_field(&mut self, field: &Field) -> Option<()> {
        let (write, thing) = (self.call, self.script.thing_of(self.call)?);
        let (sent, views) = (field.value_in(&write.step.sent)?, self.script.views_of(&thing));
        let earlier = self.earlier_value(field, &thing, &views)?;
        self.show(&views, write.at + 1, &thing, field, |shown| revert(shown, sent, earlier, field));
        // A filter for the value that was sent no longer finds the thing.
        let asks_for_it = |name: &String, call: &Call| {
            words::squash(name) == words::squash(field.name()) && call.parameter(name) == Some(text_of(sent))
        };
        for view in views.iter().filter(|it| it.call.at > write.at && it.call.endpoint.is_list) {
            if view.call.parameter_names().any(|name| asks_for_it(name, &view.call)) {
                let is_lost =
                    |entry: &Value| thing.is(entry) && entry.get(field.name()) != view.value().get(field.name());
                self.rewrite.edit_list(&view.call, |entries| entries.retain(|entry| !is_lost(entry)));
            }
        }
        Some(())
    }

    /// `None` where it is not known, and may be the very value that was sent.
    fn earlier_value(&self, field: &Field, thing: &Thing, views: &[View<'s>]) -> Option<Earlier<'s>> {
        let write = self.call;
        if write.has_created() {
            return Some(Earlier::Blank);
        }
        let before = || views.iter().rev().filter(|view| view.call.at < write.at);
        let maker = self.script.maker_of(&thing.address, write);
        let shown =
            before().find_map(|view| Some((view.call.at, view.call.step.body.pointer(&view.pointer_to(field)?)?)));
        let writes = self.script.before(write).filter(|it| it.has_written() && it.path == thing.address).chain(maker);
        let written = writes.filter_map(|it| Some((it.at, field.value_in(&it.step.sent)?)));
        if let Some((_, value)) = written.chain(shown).max_by_key(|(at, _)| *at) {
            return Some(Earlier::Value(value));
        }
        let is_fresh =
            field.value_in(&write.sent_again).is_some_and(|again| Some(again) != field.value_in(&write.sent));
        match before().any(|view| view.call.is_read() && !view.call.endpoint.is_list) {
            true => Some(Earlier::Missing),
            false => (maker.is_some() || is_fresh).then_some(Earlier::Blank),
        }
    }

    /// Changes a field in each view from `start` on, until the field is written again.
    fn show(
        &mut self,
        views: &[View<'s>],
        start: usize,
        thing: &Thing,
        field: &Field,
        change: impl Fn(&mut Value) -> bool,
    ) {
        let rewrites_it = |it: &Call| {
            let replaces = it.operation.method == "PUT" || field.value_in(&it.sent).is_some_and(|it| !it.is_object());
            it.has_written() && it.path == thing.address && replaces
        };
        let end = self.script.after(self.call).find(rewrites_it).map_or(usize::MAX, |it| it.at);
        for view in views.iter().filter(|view| (start..end).contains(&view.call.at)) {
            let Some(pointer) = view.pointer_to(field) else { continue };
            self.rewrite.edit(&view.call, |body| {
                if body.pointer_mut(&pointer).is_some_and(|shown| !change(shown)) {
                    let holder =
                        pointer.rsplit_once('/').and_then(|(holder, _)| body.pointer_mut(holder)?.as_object_mut());
                    holder.into_iter().for_each(|holder| _ = holder.shift_remove(field.name()));
                }
            });
        }
    }

    pub(super) fn reset_unsent_fields(&mut self) -> Option<()> {
        let (write, thing) = (self.call, self.script.thing_of(self.call)?);
        let views = self.script.views_of(&thing);
        // A thing cannot lack a required field, so those are reset only where there are no others.
        let maker = self.script.maker_of(&thing.address, write)?;
        let is_optional =
            |own: &&Field| maker.endpoint.fields.iter().all(|it| it.name() != own.name() || !it.contract.is_required);
        let has_optional = write.endpoint.fields.iter().any(|it| is_optional(&it));
        for field in write.endpoint.fields.iter().filter(|it| is_optional(it) || !has_optional) {
            let sent = field.value_in(&write.sent);
            // A wrapper that takes any key holds the fields themselves.
            let is_wrapper = field.keys == ["data"] && sent.is_some_and(Value::is_object);
            let earlier = self.script.before(write).filter(|it| it.has_written() && it.path == thing.address);
            let earlier = [maker].into_iter().chain(earlier);
            for set in earlier.filter_map(|it| field.value_in(&it.step.sent)).filter(|_| sent.is_none() || is_wrapper) {
                let mut unsent = set.clone();
                if let Some((unsent, sent)) = unsent.as_object_mut().zip(sent) {
                    unsent.retain(|key, _| key != "id" && sent.get(key).is_none());
                }
                let blank = if is_wrapper { Earlier::Value(&Value::Null) } else { Earlier::Blank };
                self.show(&views, write.at, &thing, field, |shown| revert(shown, &unsent, blank, field));
            }
        }
        Some(())
    }

    pub(super) fn store_refused(&mut self) -> Option<()> {
        let write = Some(self.call).filter(|it| it.endpoint.role == Role::Update && self.is_invalid())?;
        let thing = self.script.thing_of(write)?;
        let views = self.script.views_of(&thing);
        for (field, sent) in write.endpoint.fields.iter().filter_map(|it| Some((it, it.value_in(&write.step.sent)?))) {
            self.show(&views, write.at + 1, &thing, field, |shown| {
                overlay(shown, sent);
                true
            });
        }
        Some(())
    }

    pub(super) fn change_siblings(&mut self) -> Option<()> {
        let (thing, mut sent) = (self.script.thing_of(self.call)?, subject(&self.call.sent).clone());
        sent.as_object_mut()?.retain(|_, value| self.call.path.last() != Some(&text_of(value)));
        for (call, newer) in self.reads_of_siblings(&thing) {
            let is_older = |entry: &&mut Value| !newer.iter().chain([&thing]).any(|it| it.is(entry));
            self.rewrite.edit(&call, |body| match entries::pointer(body).filter(|_| call.endpoint.is_list) {
                Some(list) => {
                    let entries = body.pointer_mut(&list).and_then(Value::as_array_mut).into_iter().flatten();
                    entries.filter(is_older).for_each(|entry| overlay(entry, &sent));
                }
                None => body.pointer_mut(&subject_pointer(body)).into_iter().for_each(|it| overlay(it, &sent)),
            });
        }
        Some(())
    }
}

/// Puts what was sent into those fields that the reply has.
fn overlay(shown: &mut Value, sent: &Value) {
    match (shown, sent) {
        (Value::Object(shown), Value::Object(sent)) => {
            shown.iter_mut().for_each(|(key, member)| sent.get(key).into_iter().for_each(|it| overlay(member, it)));
        }
        (shown, _) if !sent.is_object() => *shown = sent.clone(),
        _ => {}
    }
}

/// Takes back the part of `shown` that came from `sent`. False if the field would not be there at all.
fn revert(shown: &mut Value, sent: &Value, earlier: Earlier<'_>, field: &Field) -> bool {
    let inner = &Field::default();
    match (&mut *shown, sent, earlier) {
        (Value::Object(members), Value::Object(sent), _) => members.retain(|key, member| {
            let earlier = match earlier {
                Earlier::Value(holder) => holder.get(key).map_or(Earlier::Missing, Earlier::Value),
                other => other,
            };
            key == "id" || sent.get(key).is_none_or(|sent| revert(member, sent, earlier, inner))
        }),
        (shown, sent, _) if !holds(shown, sent) => {}
        (_, _, Earlier::Missing) => return false,
        (_, _, Earlier::Value(old)) => *shown = old.clone(),
        (Value::Array(items), Value::Array(sent), _) if field.contract.is_required => {
            items.iter_mut().zip(sent).for_each(|(item, sent)| _ = revert(item, sent, earlier, inner));
        }
        _ => *shown = blank(shown, field),
    }
    true
}

/// A server may write a number in its own way, and add to the elements of a list.
fn holds(shown: &Value, sent: &Value) -> bool {
    match (shown, sent) {
        (Value::Array(shown), Value::Array(sent)) => shown.len() >= sent.len() && !sent.is_empty(),
        (Value::Number(shown), Value::Number(sent)) => shown.as_f64() == sent.as_f64(),
        (Value::String(shown), Value::String(sent)) if words::is_time(sent) => shown.get(..10) == sent.get(..10),
        _ => text_of(shown) == text_of(sent),
    }
}

/// An empty value that is still well formed, so that only a test that knows the right value notices it.
fn blank(shown: &Value, field: &Field) -> Value {
    let other = || serde_json::from_str(&plausible(shown, &shown.to_string(), &field.contract)?).ok();
    match (field.default.as_ref().filter(|it| !it.is_null()), shown) {
        (Some(default), _) => default.clone(),
        (_, Value::Array(_)) => Value::Array(Vec::new()),
        (_, Value::Bool(_)) => false.into(),
        _ => other().unwrap_or_else(|| shown.clone()),
    }
}
