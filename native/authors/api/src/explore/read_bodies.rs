//! Takes the fields of a refused write from a read of the same address: what a server shows, it mostly accepts.

use antigen_base::{Result, Secrets};
use serde_json::Value;

use super::Explorer;
use super::search::Search;
use crate::call::{Call, Expr, Link, Members, Part};
use crate::request::is_identity;
use crate::value::{Key, lists_in, value_at};

const MAX_FIELDS: usize = 60;

impl Explorer<'_> {
    pub(super) fn try_read_bodies(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, _)) = search.refused() else { return Ok(()) };
        let (Some(shown), Some(Expr::Object(sent))) = (self.shown_fields(&call), &call.body) else { return Ok(()) };
        // A new thing needs a name of its own.
        let is_create = self.operation(call.operation).usual_method == "POST";
        let is_kept = |(key, value): &&(String, Expr)| is_create && is_identity(key) && value.is_fresh();
        let own: Members = sent.iter().filter(is_kept).cloned().collect();
        for first in [sent, &own] {
            let others = shown.iter().filter(|(key, _)| first.iter().all(|(other, _)| other != key));
            let members: Members = first.iter().chain(others).cloned().collect();
            let with = |members: &Members| Call { body: Some(Expr::Object(members.clone())), ..call.clone() };
            if self.is_late() || !self.attempt(with(&members), search)?.is_some_and(|it| it.succeeded()) {
                continue;
            }
            let mut needed = members.clone();
            for member in members.iter().filter(|it| shown.contains(it)) {
                let fewer: Members = needed.iter().filter(|it| *it != member).cloned().collect();
                if !fewer.is_empty() && !self.is_late() && self.replace_if_it_works(with(&fewer), search)? {
                    needed = fewer;
                }
            }
            break;
        }
        Ok(())
    }

    /// The fields of the thing at the call's address. For a create, those of the first thing that is listed there.
    fn shown_fields(&self, call: &Call) -> Option<Members> {
        let (templates, operation) = (&self.known.templates, self.operation(call.operation));
        let values = |call: &'_ Call| call.path.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>();
        let others = templates.operation_index.at(templates.operation_index.outline(call.operation)).iter();
        let mut reads =
            others.filter(|&&id| self.operation(id).usual_method == "GET").filter_map(|id| templates.reached.get(id));
        let read = reads.find(|read| values(&read.call) == values(call))?;
        let reply = read.sample.part(Part::Reply);
        let holder = match &*operation.usual_method {
            // A listed thing is somebody else's, and so is all that it refers to.
            "POST" if call.is_permitted => Key::First.after(lists_in(reply).first()?),
            "POST" => return None,
            _ => Vec::from_iter(reply["data"].is_object().then(|| Key::name("data"))),
        };
        let shape = self.spec.shape(operation.body.as_ref()?.schema);
        let writable = shape.writable_keys();
        let is_usable = |(key, value): &(&String, &Value)| {
            let is_new_name = operation.usual_method == "POST" && is_identity(key);
            !value.is_null()
                && !Secrets::is_sensitive_name(key)
                && !crate::words::looks_like_data(key)
                && (writable.is_empty() || writable.contains(&key.as_str()))
                && !is_new_name
        };
        let field = |(key, _): (&String, &Value)| {
            let (operation, keys) = (read.call.operation, Key::name(key).after(&holder));
            (key.clone(), Expr::Link(Link { operation, part: Part::Reply, keys, owned: false, is_second: false }))
        };
        let fields: Members = value_at(reply, &holder)?.as_object()?.iter().filter(is_usable).map(field).collect();
        (1..=MAX_FIELDS).contains(&fields.len()).then_some(fields)
    }
}
