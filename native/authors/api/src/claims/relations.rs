//! Finds the single values that a test can name: what it sent, and the ids and names of what it made.

use serde_json::Value;

use super::view::is_nameable;
use super::{Expected, Source, ValueCheck, View};
use crate::call::Part;
use crate::expect::ECHOES;
use crate::explore::Knowledge;
use crate::scenario::{Purpose, Scenario};
use crate::value::{Key, is_scalar, last_name, leaves, nodes, plain_text};
use crate::words;

const MAX_DEPTH: usize = 5;
/// A value that turns up deeper than this under another name belongs to something else.
const MAX_MOVED_DEPTH: usize = 2;
const MAX_SOURCES: usize = 2;

impl<'r> View<'r> {
    /// A refusal may repeat the body that it refuses, or the field at fault.
    pub(super) fn of_refusal(known: &'r Knowledge, scenario: &'r Scenario) -> Option<Self> {
        let (position, Purpose::Rejects(invalid_input)) = (scenario.position(), &scenario.purpose) else { return None };
        let replies = scenario.runs.iter().map(|run| run.exchanges[position].reply.as_ref());
        let mut view = Self::new(known, &scenario.runs, position, &scenario.call, replies.collect::<Option<_>>()?);
        for (keys, _) in view.nodes().into_iter().filter(|(keys, _)| words::mentions(last_name(keys), ECHOES)) {
            let sources =
                [Vec::new(), invalid_input.change.keys.clone()].map(|keys| Source { position, part: Part::Sent, keys });
            let repeats = |source: &Source| {
                view.at_source(source) == view.at(&keys) && view.at(&keys).is_some_and(|it| !it[0].is_null())
            };
            if let Some(source) =
                sources.into_iter().find(repeats).filter(|_| !view.covered.iter().any(|it| keys.starts_with(it)))
            {
                view.claim(keys, Expected::At(source));
            }
        }
        Some(view)
    }

    pub(super) fn add_relations(&mut self) {
        let positions = [self.position].into_iter().chain(self.earlier_positions());
        let echoes: Vec<_> =
            positions.map(|position| self.echoes(position)).filter(|it| !it.is_empty()).take(MAX_SOURCES).collect();
        for (keys, source) in echoes.into_iter().flatten() {
            // What the call itself sent is worth saying, even where a comparison of two replies implies it.
            let is_said = self.claims.iter().any(|claim| matches!(claim, ValueCheck::Equals(said, _) if *said == keys));
            if !is_said && (source.position == self.position || !self.covered.contains(&keys)) {
                self.claim(keys, Expected::At(source));
            }
        }
        let marks = self.marks();
        for (keys, _) in self.open_scalars() {
            let fitting = marks.iter().filter(|source| self.may_refer(&keys, source) && self.agrees(&keys, source));
            let best = fitting.min_by_key(|source| (source.keys.len(), last_name(&source.keys) != last_name(&keys)));
            if let Some(source) = best {
                self.claim(keys, Expected::At(source.clone()));
            }
        }
    }

    /// What comes back of the body that was sent in `position`, if this is the thing that it was sent for.
    fn echoes(&self, position: usize) -> Vec<(Vec<Key>, Source)> {
        let (run, id) = (&self.runs[0], vec![Key::name("id")]);
        let made_id = Source { position, part: Part::Reply, keys: id.clone() };
        let has_same_id = self.at(&id).is_some_and(|ids| self.is_distinctive(&ids)) && self.agrees(&id, &made_id);
        let (mut found, mut is_same_thing) = (Vec::new(), position == self.position || has_same_id);
        let own = self.nodes();
        for (sent, value) in nodes(&run.exchanges[position].sent, MAX_DEPTH).into_iter().filter(|(_, it)| is_scalar(it))
        {
            let source = Source { position, part: Part::Sent, keys: sent };
            let is_moved = |keys: &[Key]| {
                keys.len() <= MAX_MOVED_DEPTH
                    && (run.is_distinctive(value) || !source.keys.is_empty() && keys.ends_with(&source.keys))
            };
            let positions = own.iter().map(|(keys, _)| keys).filter(|keys| **keys == source.keys || is_moved(keys));
            let agreeing = positions.filter(|keys| self.agrees(keys, &source) && !self.is_volatile(last_name(keys)));
            let Some(keys) = agreeing.min_by_key(|keys| **keys != source.keys) else { continue };
            is_same_thing |= run.is_fresh(value) && keys.ends_with(&source.keys) && keys.len() <= source.keys.len() + 1;
            is_same_thing |= run.is_distinctive(value) && *keys == source.keys;
            found.extend(is_nameable(&source.keys).then(|| (keys.clone(), source)));
        }
        if is_same_thing { found } else { Vec::new() }
    }

    /// The values of the test so far that could name something.
    fn marks(&self) -> Vec<Source> {
        let earlier = self
            .earlier_positions()
            .flat_map(|position| [Part::Reply, Part::Location, Part::Sent].map(|part| (position, part)));
        let mut marks = Vec::new();
        for (position, part) in
            earlier.chain([Part::Path, Part::Location, Part::Sent].map(|part| (self.position, part)))
        {
            let found = leaves(self.runs[0].exchanges[position].part(part), MAX_MOVED_DEPTH).into_iter();
            let usable = found.filter(|(keys, _)| is_nameable(keys) && !keys.contains(&Key::First));
            marks.extend(usable.map(|(keys, _)| Source { position, part, keys }));
        }
        marks
    }

    /// Small numbers meet by chance, so one counts only where the names say that it is the same id.
    fn may_refer(&self, keys: &[Key], source: &Source) -> bool {
        let Some(values) = self.at_source(source) else { return false };
        let (name, other) = (words::squash(last_name(keys)), words::squash(last_name(&source.keys)));
        let subject = words::squash(
            self.known.templates.operation_index.subject(self.runs[0].exchanges[source.position].operation),
        );
        let is_asked_for = self.call.path.last().and_then(|(_, value)| value.links().pop()).is_some_and(|link| {
            link.operation == self.runs[0].exchanges[source.position].operation
                && link.part == source.part
                && link.keys == source.keys
        });
        let is_item = self.entry.is_none()
            && self.known.templates.operation_index.outline(self.call.operation).last().is_some_and(|it| it == "{}");
        let is_foreign_key = source.keys.len() == 1
            && (other == "id" && name == format!("{subject}id")
                || name == other && name.len() > 2 && name.ends_with("id"));
        self.is_distinctive(&values) || is_foreign_key || is_asked_for && is_item && keys == source.keys
    }

    /// What a text that is made from others, such as a URL, ends with.
    pub(super) fn ending_of(&self, keys: &[Key]) -> Option<Expected> {
        let texts: Vec<&str> = self.at(keys)?.into_iter().map(Value::as_str).collect::<Option<_>>()?;
        let ends_with = |values: Vec<&Value>| {
            texts.iter().zip(values).all(|(text, value)| {
                let rest = text.strip_suffix(&plain_text(value)).filter(|_| is_scalar(value) && value != "");
                rest.is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '=', ':', '-', '_']))
            })
        };
        let holder = keys.split_last()?.1;
        let beside = self.nodes().into_iter().map(|(other, _)| other).filter(|other| {
            other != keys
                && other.split_last().is_some_and(|(_, it)| it == holder)
                && words::ends_in(last_name(other), "id number name login sha uuid slug key")
        });
        let is_built = texts[0].contains('/') || self.is_distinctive(&self.at(keys)?);
        if let Some(other) = beside.filter(|_| is_built).find(|other| self.at(other).is_some_and(&ends_with)) {
            return Some(Expected::Beside(other));
        }
        let is_ending =
            |source: &Source| self.at_source(source).is_some_and(|it| self.is_distinctive(&it) && ends_with(it));
        self.marks().into_iter().find(is_ending).map(Expected::At)
    }
}
