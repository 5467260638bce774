//! Findings about values that a write accepts and the server then does not show.

use std::collections::BTreeSet;

use antigen_base::Secrets;
use antigen_events::FindingKind;
use antigen_ownership::Role;
use serde_json::Value;

use super::Explorer;
use super::findings::Verdict;
use crate::call::{OperationId, Part};
use crate::request::is_descriptive;
use crate::run::{Exchange, Run};
use crate::scenario::{ExpectedEffect, Purpose, Scenario, Status};
use crate::value::{Key, is_scalar, last_name, nodes, plain_text, same, shapes_at, sole_value_at};
use crate::words;

const MAX_DEPTH: usize = 3;

/// A write, and a reply about the same thing, by where they stand in each run of a test.
struct Pair<'s> {
    scenario: &'s Scenario,
    write: usize,
    view: usize,
}

/// A field by the keys that lead to it in the request, and in the reply.
type Field = (Vec<Key>, Vec<Key>);

impl Pair<'_> {
    fn exchanges(&self) -> (&Exchange, &Exchange) {
        let exchanges = &self.scenario.runs[0].exchanges;
        (&exchanges[self.write], &exchanges[self.view])
    }

    fn fields(&self) -> Vec<Field> {
        let (write, view) = self.exchanges();
        let is_wrapped = view.part(Part::Reply)["data"].is_object() && write.sent.get("data").is_none();
        let wrapper = Vec::from_iter(is_wrapped.then(|| Key::name("data")));
        let sent =
            nodes(&write.sent, MAX_DEPTH).into_iter().filter(|(keys, value)| is_scalar(value) && !keys.is_empty());
        sent.map(|(keys, _)| (keys.clone(), [&wrapper[..], &keys].concat())).collect()
    }

    fn is_stored(&self, (sent, shown): &Field) -> bool {
        let (write, view) = self.exchanges();
        let values = sole_value_at(&write.sent, sent).zip(sole_value_at(view.part(Part::Reply), shown));
        values.is_some_and(|(sent, shown)| same(sent, shown))
    }
}

impl Explorer<'_> {
    pub(super) fn note_lost_writes(&mut self) {
        let is_plain = |it: &&Scenario| matches!(it.purpose, Purpose::Succeeds | Purpose::WithAllFields);
        let scenarios: Vec<Scenario> = self.known.scenarios.iter().filter(is_plain).cloned().collect();
        let pairs: Vec<Pair<'_>> = scenarios.iter().filter_map(|scenario| self.pair_of(scenario)).collect();
        let name_of = |pair: &Pair<'_>, (sent, _): &Field| {
            (
                self.known.templates.operation_index.subject(pair.exchanges().0.operation).to_owned(),
                last_name(sent).to_owned(),
            )
        };
        let stored = pairs
            .iter()
            .flat_map(|pair| pair.fields().into_iter().filter(|it| pair.is_stored(it)).map(|it| name_of(pair, &it)));
        let (storable, mut noted): (BTreeSet<_>, _) = (stored.collect(), BTreeSet::new());
        let mut lost = Vec::new();
        for pair in &pairs {
            let mut fields = pair.fields();
            fields.retain(|field| {
                self.must_be_stored(pair, field, storable.contains(&name_of(pair, field)))
                    && pair.scenario.runs.iter().all(|run| self.is_lost(pair, field, run))
                    && noted.insert((pair.exchanges().0.operation, last_name(&field.0).to_owned()))
            });
            lost.extend((!fields.is_empty()).then_some((pair, fields)));
        }
        lost.into_iter().for_each(|(pair, fields)| self.add_lost_write(pair, fields));
    }

    fn add_lost_write(&mut self, pair: &Pair<'_>, fields: Vec<Field>) {
        let (&Pair { scenario, write, view }, (sent, shown)) = (pair, pair.exchanges());
        let names: Vec<String> = fields.iter().map(|(sent, _)| format!("`{}`", last_name(sent))).collect();
        let summary = format!("{} does not store {}", self.operation(sent.operation), names.join(", "));
        let verdict = Verdict::of(
            FindingKind::LostWrite,
            summary.clone(),
            Status::of(self.operation(shown.operation), shown.status),
        );
        let follow_up = scenario.follow_up.clone().filter(|_| view > scenario.position());
        let mut run = scenario.runs[0].clone();
        run.exchanges.truncate(view + 1);
        let purpose = Purpose::KeepsWrite { write, view, fields };
        let bug = self.add_finding(Scenario { purpose, follow_up, runs: vec![run], ..scenario.clone() }, verdict, sent);
        (bug.summary, bug.operation) = (summary, sent.operation);
    }

    /// A read after the write is the better evidence, since a reply may only repeat the request.
    fn pair_of<'s>(&self, scenario: &'s Scenario) -> Option<Pair<'s>> {
        let (templates, at, id) = (&self.known.templates, scenario.position(), scenario.call.operation);
        if self.only_reads(id) {
            let made = scenario.runs.first()?.exchanges.get(at.checked_sub(1)?)?.operation;
            let reads_it = templates.on_product_of(made, "GET").is_some_and(|read| read.operation == id);
            return (templates.creates(made) && reads_it).then_some(Pair { scenario, write: at - 1, view: at });
        }
        let is_read_of_one = |read: OperationId| self.only_reads(read) && !templates.listings.contains_key(&read);
        let is_read_back =
            scenario.follow_up.iter().any(|it| it.shows == ExpectedEffect::Thing && is_read_of_one(it.call.operation));
        let is_read_elsewhere = !is_read_back && templates.creates(id) && templates.on_product_of(id, "GET").is_some();
        let stores = (self.is_update(id) || templates.creates(id)) && !scenario.runs.is_empty();
        (stores && !is_read_elsewhere).then_some(Pair { scenario, write: at, view: at + usize::from(is_read_back) })
    }

    /// A server may rightly pass over an optional field that does not apply, or a made-up value that means nothing to
    /// it. So an optional field counts only if it is free text, or if another operation stores such a value in it.
    fn must_be_stored(&self, pair: &Pair<'_>, (sent, _): &Field, is_stored_elsewhere: bool) -> bool {
        let ((write, view), name) = (pair.exchanges(), last_name(sent));
        let body = self.spec.shape(self.operation(write.operation).body.as_ref().and_then(|body| body.schema));
        let (holder, shape) = shapes_at(&body, sent);
        let names: Vec<&str> = sent.iter().filter_map(Key::as_name).collect();
        let is_required = holder.requires(name) && sent.len() <= 2;
        let is_plain = self.settings.ownership.index.role(write.operation, &names, &shape) == Role::Plain;
        // The server has the last word on ids and times, and rightly hides a password.
        let is_servers =
            name == "id" || sole_value_at(&write.sent, sent).and_then(Value::as_str).is_some_and(words::is_time);
        (is_required || is_descriptive(name) || is_stored_elsewhere && is_plain && !sent.contains(&Key::First))
            && !is_servers
            && !Secrets::is_sensitive_name(name)
            && !self.known.volatile.holds(view.operation, name)
            && write.status != 202
    }

    /// A value that the server only writes in another way, as in lower case, is not lost.
    fn is_lost(&self, pair: &Pair<'_>, (sent, shown): &Field, run: &Run) -> bool {
        let (write, view) = (&run.exchanges[pair.write], &run.exchanges[pair.view]);
        let Some(value) = sole_value_at(&write.sent, sent) else { return false };
        let reply = self.spec.response_shape(self.operation(view.operation), view.status);
        // An element of a list is declared with that list.
        let field = &shown[..shown.iter().rposition(|key| *key != Key::First).map_or(0, |last| last + 1)];
        let is_declared = shapes_at(&reply, field).0.declared_keys().contains(&last_name(shown))
            || field != shown && sole_value_at(view.part(Part::Reply), field).is_some();
        let was_echoed = sole_value_at(write.part(Part::Reply), shown).is_some_and(|echo| same(echo, value));
        let is_blank = |value: &Value| value.is_null() || value == "" || value == false || value == 0;
        let is_update = pair.write == pair.scenario.position() && !self.known.templates.creates(write.operation);
        let made = pair.scenario.call.target().filter(|_| is_update).and_then(|maker| run.success(maker));
        match sole_value_at(view.part(Part::Reply), shown) {
            Some(now) if same(now, value) || plain_text(now) == plain_text(value) => false,
            Some(now) if is_blank(now) && is_blank(value) => false,
            // A reply may give the whole thing where the request gave its id.
            Some(Value::Object(thing)) if thing.values().any(|it| same(it, value)) => false,
            Some(now) => {
                let before = made
                    .into_iter()
                    .flat_map(|it| [sole_value_at(it.part(Part::Reply), shown), sole_value_at(&it.sent, sent)]);
                before.flatten().any(|old| old == now)
                    || is_declared && is_blank(now) && !is_blank(value)
                    || was_echoed
                    || shapes_at(&reply, shown).1.default_value() == Some(now)
            }
            // A reply may have it under another key than the request.
            None if run.is_fresh(value) && view.text.contains(&value.to_string()) => false,
            None => {
                let list = shown.iter().position(|key| *key == Key::First).map(|at| &shown[..at]);
                let has_entries = list.and_then(|it| sole_value_at(view.part(Part::Reply), it)?.get(0)).is_some();
                is_declared && view.part(Part::Reply).is_object() && !is_blank(value) && !has_entries
            }
        }
    }
}
