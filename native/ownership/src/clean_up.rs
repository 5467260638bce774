//! Deletes what the run made and its tests did not delete, however the run ends.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use antigen_api_client::{RateLimiter, blocking_client};
use antigen_openapi::{parameter_names, words};
use percent_encoding::utf8_percent_encode;

use crate::index::IN_PATH;
use crate::paths::Target;
use crate::things::{Delete, QueryValue, Thing};
use crate::{Check, Ownership, Reader, Reply, Request};

const REQUEST_TIME: Duration = Duration::from_secs(5);
/// How long a reply that is under way is waited for. It may tell of one more thing.
const REPLY_TIME: Duration = Duration::from_secs(2);
const ALL_TIME: Duration = Duration::from_secs(30);
/// A notice names this many ids of each operation.
const MAX_NAMED: usize = 3;

impl Ownership {
    /// Refuses all further changes, deletes, and lists what is left. Must be called outside the async runtime.
    pub fn clean_up(&self) {
        self.state().is_closed = true;
        let started = Instant::now();
        while Arc::strong_count(&self.in_flight) > 1 && started.elapsed() < REPLY_TIME {
            std::thread::sleep(Duration::from_millis(10));
        }
        let Ok(client) = blocking_client(&self.api.base_url, REQUEST_TIME) else { return };
        let (rate_limiter, mut is_down) = (RateLimiter::new(self.api.rate_limit), false);
        self.delete_own_things(&mut |request: &Request| {
            if is_down || started.elapsed() > ALL_TIME {
                return None;
            }
            std::thread::sleep(rate_limiter.book());
            let call = client.request(request.method.parse().ok()?, request.url(&self.api.base_url));
            let sent = request.headers.iter().fold(call, |call, (name, value)| call.header(name, value)).send();
            is_down = sent.is_err();
            let reply = sent.ok()?;
            let (status, text) = (reply.status().as_u16(), reply.text().ok()?);
            Some(Reply { status, body: serde_json::from_str(&text).unwrap_or_default(), ..Reply::default() })
        });
        self.list_leftovers();
    }

    fn delete_own_things(&self, send: &mut Reader<'_>) {
        let count = self.state().things.all.len();
        for thing in (0..count).rev() {
            let Some((operation, request)) = self.delete_of(thing) else { continue };
            if !self.is_own_address(operation, &request, send) {
                continue;
            }
            if send(&request).is_some_and(|reply| reply.succeeded() || matches!(reply.status, 404 | 410)) {
                self.state().things.all[thing].is_deleted = true;
            }
        }
    }

    /// The rules apply here too, since a guessed address could be somebody else's.
    fn is_own_address(&self, operation: usize, request: &Request, send: &mut Reader<'_>) -> bool {
        let (state, read) = (&mut *self.state(), &mut |request: &Request| send(request));
        let is_dropped = state.dropped.contains_key(&operation);
        let mut check = Check { index: &self.index, api: &self.api, state, operation, request, reader: Some(read) };
        !is_dropped && matches!(check.find_target(&mut None), Ok(Target::Own(_)))
    }

    fn delete_of(&self, thing: usize) -> Option<(usize, Request)> {
        let (state, spec) = (self.state(), &self.index.spec);
        let (made, encode) = (&state.things.all[thing], |text: &str| utf8_percent_encode(text, IN_PATH).to_string());
        // Two operations may make the same kind of thing, which one deletes.
        let is_alike = |maker: &usize| {
            words::subject(self.index.operation(*maker)) == made.nouns.first().cloned().unwrap_or_default()
        };
        let mut deletes =
            state.things.deletes.iter().filter(|(maker, delete)| {
                is_alike(maker) && delete.fields.iter().all(|it| made.shown.contains_key(it))
            });
        let has_own_item = spec.find_operation("DELETE", &self.index.item_path(&made.collection, "0")).is_some();
        let known = state
            .things
            .deletes
            .get(&made.maker)
            .or_else(|| deletes.next().map(|(_, it)| it).filter(|_| !has_own_item));
        let mut request = made.request.clone();
        let (operation, path) = match known {
            _ if is_gone(made, &state.things.all) => return None,
            Some(Delete { operation, fields, query }) => {
                for (name, source) in query {
                    let value = match source {
                        QueryValue::Field(field) => made.shown.get(field)?,
                        QueryValue::Constant(value) => value,
                    };
                    request.query.push((name.clone(), value.clone()));
                }
                let mut path = self.index.operation(*operation).template();
                for (name, field) in parameter_names(&path.clone()).zip(fields) {
                    path = path.replace(&format!("{{{name}}}"), &encode(made.shown.get(field)?));
                }
                (self.index.operation(*operation), path)
            }
            None => {
                let item = spec.find_operation("DELETE", &self.index.item_path(&made.collection, made.id()?))?;
                let parameter = parameter_names(&item.path).last().filter(|_| words::ends_in_parameter(&item.path))?;
                let named = made.identifiers.iter().find(|(field, _)| words::squash(field) == words::squash(parameter));
                let id = named.map_or(made.id()?, |(_, value)| value);
                (item, self.index.item_path(&made.collection, id) + if item.path.ends_with('/') { "/" } else { "" })
            }
        };
        let is_excluded = self.api.exclusions.matches("DELETE", &operation.path);
        (!is_excluded).then(|| (spec.index_of(operation), Request { path, ..request }))
    }

    fn list_leftovers(&self) {
        let (state, mut left) = (self.state(), BTreeMap::<usize, Vec<Option<String>>>::new());
        for thing in state.things.all.iter().filter(|thing| !is_gone(thing, &state.things.all)) {
            left.entry(thing.maker).or_default().push(thing.id().map(str::to_owned));
        }
        if left.is_empty() || self.api.disposable {
            return;
        }
        let line = |(maker, things): (usize, Vec<Option<String>>)| {
            let mut ids: Vec<&str> = things.iter().flatten().take(MAX_NAMED).map(String::as_str).collect();
            ids.extend((things.len() > ids.len() && !ids.is_empty()).then_some("…"));
            let ids = if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) };
            format!("\n  - {} from {}{ids}", things.len(), self.index.operation(maker))
        };
        let lines: String = left.into_iter().map(line).collect();
        self.events.notice(format!("The run could not delete these things, so they are left on the server:{lines}"));
    }
}

/// What is below a deleted thing has gone with it.
fn is_gone(thing: &Thing, all: &[Thing]) -> bool {
    thing.is_deleted || !thing.parents.is_empty() && thing.holder.is_some_and(|holder| is_gone(&all[holder], all))
}
