//! The constants of the spec that a reply is seen to hold. Any other value that the server chose may be a bug, a secret
//! or somebody's data, so no test names it.

use std::collections::HashSet;

use antigen_openapi::Shape;
use serde_json::Value;
use time::Duration;

use super::view::{DataOwner, Field};
use super::{Expected, ValueCheck, View};
use crate::BuiltinSettings;
use crate::expect::is_as_promised;
use crate::request::is_identity;
use crate::value::{Key, instant, last_name, plain_text, shapes_at, sole_value_at};
use crate::words::{self, mentions};

/// Those that say what state a thing is in.
const MAX_TELLING: usize = 6;
/// More would make the test a snapshot.
const MAX_CONSTANTS: usize = 40;
/// Well within the hour that the generated test allows.
const RECENT: Duration = Duration::minutes(10);
/// A new thing has none of what these count.
const TALLIES: &str = "count num";
/// An action and the state that it leads to begin alike: `cancel`, `CANCELLED`.
const STEM_LENGTH: usize = 4;

impl View<'_> {
    /// `samples` are more replies to the same call. With `explained`, adds every value that no test at all speaks of.
    pub(super) fn add_constants(
        &mut self,
        settings: &BuiltinSettings,
        samples: &[&Value],
        explained: Option<&HashSet<Field>>,
    ) {
        if self.values.len() < 2 {
            return;
        }
        let (exchange, shape) = (&self.runs[0].exchanges[self.position], self.shape(settings));
        let is_new = self.known.templates.creates(exchange.operation);
        let (mut telling, mut others) = (0, 0);
        for (keys, value) in self.open_scalars() {
            let (holder, member) = shapes_at(&shape, &keys);
            let is_open = explained.is_some_and(|it| !it.contains(&self.field(&keys)));
            let mut seen = self.values.iter().chain(samples).map(|other| sole_value_at(other, &keys));
            let is_constant = seen.all(|other| other == Some(value))
                && self.may_pin(&keys, value, &member, settings)
                && is_as_promised(value, &member);
            if is_constant && self.is_telling(&keys, value, &holder, &member) && telling < MAX_TELLING {
                telling += 1;
                self.claim(keys, Expected::Literal(value.clone()));
            } else if is_constant && is_open && others < MAX_CONSTANTS {
                others += 1;
                self.claim(keys, Expected::Literal(value.clone()));
            } else if (is_open || is_new && explained.is_some() && keys.len() == 1) && self.is_recent(&keys) {
                self.claims.push(ValueCheck::IsRecent(keys));
            } else if let Some(ending) =
                Some(&keys).filter(|_| is_open && !self.is_in_foreign_object(&keys)).and_then(|it| self.ending_of(it))
            {
                self.claims.push(ValueCheck::EndsWith(keys, ending));
            }
        }
        if let Some(explained) = explained.filter(|_| self.data_owner == DataOwner::Own && self.enters_lists) {
            self.add_sizes(samples, explained);
        }
    }

    fn shape<'s>(&self, settings: &'s BuiltinSettings) -> Shape<'s> {
        let exchange = &self.runs[0].exchanges[self.position];
        let reply = settings.spec.response_shape(&settings.spec.operations[exchange.operation], exchange.status);
        shapes_at(&reply, &self.field(&[]).1).1
    }

    fn add_sizes(&mut self, samples: &[&Value], explained: &HashSet<Field>) {
        for (keys, value) in self.nodes().into_iter().filter(|(keys, _)| keys.len() == 1) {
            let size = |value: &Value| value.as_array().map(Vec::len);
            let is_steady =
                self.values.iter().chain(samples).all(|it| sole_value_at(it, &keys).and_then(size) == size(value));
            let is_open = !self.covered.contains(&keys) && !explained.contains(&self.field(&keys));
            let is_own = !self.is_volatile(last_name(&keys)) && !self.is_in_foreign_object(&keys);
            let is_said = self
                .covered
                .iter()
                .any(|it| it.starts_with(&keys) && self.claims.iter().any(|it| matches!(it, ValueCheck::Matches(..))));
            let sent =
                self.runs[0].exchanges[..=self.position].iter().rev().find_map(|it| it.sent.get(last_name(&keys)));
            if let Some(size) = size(value)
                .filter(|&own| Some(own) == sent.and_then(size))
                .filter(|&size| size > 0 && is_steady && is_open && is_own && !is_said)
            {
                self.claims.push(ValueCheck::HasSize(keys, size));
            }
        }
    }

    fn is_telling(&self, keys: &[Key], value: &Value, holder: &Shape<'_>, member: &Shape<'_>) -> bool {
        let name = last_name(keys);
        let says_much = match value {
            Value::String(text) => {
                words::among(name, "status state") && !text.is_empty() || member.allowed_values().len() > 1
            }
            _ => holder.requires(name),
        };
        says_much
            && keys.len() <= 2
            && !keys.contains(&Key::First)
            && (self.data_owner == DataOwner::Own || name == "page")
    }

    fn may_pin(&self, keys: &[Key], value: &Value, member: &Shape<'_>, settings: &BuiltinSettings) -> bool {
        let (name, allowed, templates) = (last_name(keys), member.allowed_values(), &self.known.templates);
        let is_stated = member.default_value() == Some(value) || allowed == std::slice::from_ref(value);
        let is_new = templates.creates(self.call.operation);
        let is_constant = match value {
            // The state of a server is nobody's data, but that of a record is.
            _ if self.data_owner != DataOwner::Own => {
                let is_record = self.values[0].as_object().is_none_or(|it| it.keys().any(|name| is_identity(name)));
                let is_status =
                    words::among(name, "status") && (allowed.contains(value) || member.examples().contains(&value));
                allowed == std::slice::from_ref(value)
                    || !is_record && keys.len() == 1 && (is_status || is_stated && name == "page")
            }
            _ if is_stated => true,
            _ if is_new && member.default_value().is_some() => false,
            _ if self.known.volatile.is_drawn(self.call.operation, name, allowed) => false,
            _ if !allowed.is_empty() => allowed.contains(value) && !self.is_other_state_than_named(value, allowed),
            Value::Bool(flag) => !flag || !is_new || words::among(name, "success ok"),
            Value::Number(_) => value == 0 && is_new && mentions(name, TALLIES),
            Value::String(text) => {
                let is_word = text.len() > 1 && text.chars().all(|letter| letter.is_alphabetic() || letter == '_');
                words::among(name, "status state") && is_word && settings.spec.text.contains(text.as_str())
            }
            _ => false,
        };
        let names: Vec<&str> = keys.iter().filter_map(Key::as_name).collect();
        let is_secret =
            value.is_string() && allowed.is_empty() && settings.secrets.is_secret(&names, &plain_text(value));
        is_constant && !is_secret && !self.is_in_foreign_object(keys)
    }

    /// After `cancel`, any state but `CANCELLED` is suspect.
    fn is_other_state_than_named(&self, value: &Value, allowed: &[Value]) -> bool {
        let operation_index = &self.known.templates.operation_index;
        let mut calls = self.runs[0].exchanges[..=self.position].iter().map(|exchange| exchange.operation);
        let verb = calls
            .rfind(|&id| !operation_index.only_reads(id))
            .and_then(|id| operation_index.outline(id).last())
            .map(|it| words::squash(it));
        let is_named = |state: &Value| {
            verb.as_ref()
                .and_then(|it| it.get(..STEM_LENGTH))
                .is_some_and(|stem| words::squash(&plain_text(state)).starts_with(stem))
        };
        allowed.iter().any(is_named) && !is_named(value)
    }

    fn is_recent(&self, keys: &[Key]) -> bool {
        let times = self.at(keys).unwrap_or_default().into_iter().map(instant);
        let mut pairs = times.zip(self.runs.iter().map(|run| run.exchanges[self.position].time));
        self.data_owner == DataOwner::Own
            && pairs.all(|(time, now)| time.zip(now).is_some_and(|(time, now)| (time - now).abs() < RECENT))
            && !self.is_in_foreign_object(keys)
    }
}
