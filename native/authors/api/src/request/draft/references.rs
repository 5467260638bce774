//! Finds the things that a request refers to, and keeps guesses at other people's out of one that changes something.

use antigen_openapi::{JsonType, Shape};
use antigen_ownership::{Role, is_party};
use serde_json::Value;

use super::{Pass, Repair};
use crate::call::Expr;
use crate::pool::{IDENTIFIERS, names_kind};
use crate::request::scalars;
use crate::words;

const EXCLUSIVE_MARKS: &str = "default primary main current";

impl Pass<'_, '_> {
    /// `last` is a member below the value at hand. In a read, and with the user's permission, any value will do.
    fn role(&self, last: Option<&str>, shape: &Shape<'_>) -> Role {
        let names: Vec<&str> = self.names.iter().map(String::as_str).chain(last).collect();
        let is_free = self.draft.is_permitted || self.linker.templates.operation_index.only_reads(self.linker.id);
        if is_free || !shape.allowed_values().is_empty() {
            Role::Plain
        } else {
            self.linker.index.role(self.linker.id, &names, shape)
        }
    }

    /// Whether a key names another thing, whoever's it may be.
    pub(super) fn is_reference(&self, key: &str, shape: &Shape<'_>) -> bool {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let is_chosen_id = words::among(&words::squash(key), "id uuid") && names.len() <= 1;
        shape.allowed_values().is_empty()
            && match self.linker.index.role(self.linker.id, &names, shape) {
                Role::Reference(_) => !is_chosen_id,
                Role::PossibleReference(_) => shape.json_type() == Some(JsonType::Integer),
                Role::Key | Role::Plain => false,
            }
    }

    /// Notes the value that each field such as `targetType` will have, since `targetId` must name a thing of that type.
    pub(super) fn note_kinds(&mut self, shape: &Shape<'_>, keys: &[&str]) {
        for key in keys.iter().filter(|key| names_kind(key)) {
            let rank = if let Some(Repair::Send(rank)) = self.draft.repairs.get(*key) { *rank } else { 0 };
            if let Some(kind) = shape.member(key).allowed_values().get(rank).and_then(Value::as_str) {
                self.kinds.insert(stem_of(key), kind.to_owned());
            }
        }
    }

    /// The `methodId` of a `payment` is a `payment_methodId`, if a call makes payment methods.
    pub(super) fn with_holder(&self, key: &str) -> String {
        let (operation_index, holder) = (&self.linker.templates.operation_index, self.names.iter().nth_back(1));
        let full = match holder {
            Some(holder) if words::referred_noun(key).is_some() => Some(format!("{holder}_{key}")),
            // `page_to` holds the id of a page.
            Some(holder) if key == "id" && words::ends_in(holder, "to from") => {
                words::split(holder).split_last().map(|(_, kind)| format!("{}_id", kind.join("_")))
            }
            _ => None,
        };
        let is_made = |kind: String| !operation_index.about(&["POST"], &kind, self.linker.id).is_empty();
        full.filter(|full| words::referred_noun(full).is_some_and(is_made)).unwrap_or_else(|| key.to_owned())
    }

    pub(super) fn kind_of(&self, key: &str) -> String {
        let mut holders = self.names.iter().rev().skip(1).filter(|_| IDENTIFIERS.contains(&key));
        let holder = holders.find(|name| !self.linker.templates.operation_index.is_wrapper(name));
        let stated = self.kinds.get(&stem_of(key)).filter(|_| words::ends_in(key, "id uuid"));
        stated.or(holder).cloned().unwrap_or_default()
    }

    /// The value of a repair that refers to another thing, if there is such a thing.
    pub(super) fn thing_for(&self, repair: &Repair, key: &str, shape: &Shape<'_>) -> Option<Expr> {
        let linker = self.linker;
        let spoken_of = |key, said| linker.spoken_of(key, said, shape, self.draft.path).into_iter();
        match repair {
            Repair::Refer(said, rank) => spoken_of(key, said).nth(*rank),
            Repair::ReferById(said) => spoken_of("id", said).next(),
            Repair::AnyThing(rank) => linker.any_things(shape).into_iter().nth(*rank),
            Repair::FromEntry(kind) => linker.of_listed_entry(kind, if key == kind { "name" } else { key }),
            Repair::Qualify(said, separator) => {
                let name = self.made_up(key, shape, None).into_iter().find(Expr::is_fresh)?;
                Some(Expr::Text(vec![spoken_of("name", said).next()?, Expr::text(&separator.to_string()), name]))
            }
            Repair::Omit | Repair::Withhold | Repair::Send(_) | Repair::Use(_) | Repair::Empty => None,
        }
    }

    /// Whether a key names a thing, and no call has made one for it.
    pub(super) fn is_blind_reference(&self, key: &str, shape: &Shape<'_>, depth: usize) -> bool {
        matches!(self.role(Some(key), shape), Role::Reference(_))
            && self.linker.for_key(key, shape, self.draft.path, depth + 1).is_none()
            || self.role(Some(key), shape) == Role::Key && words::ends_in(key, "id")
    }

    /// The values that come from no call, less those that could name somebody else's thing.
    pub(super) fn made_up(&self, key: &str, shape: &Shape<'_>, example: Option<&Value>) -> Vec<Expr> {
        let mut values = self.linker.made_up(key, shape, example.as_slice());
        let (unused, is_number) = (scalars::unused_id(shape), matches!(values[0], Expr::Literal(Value::Number(_))));
        let is_guess = |value: &Expr| matches!(value, Expr::Literal(Value::Number(_) | Value::String(_)));
        match self.role(None, shape) {
            Role::Key => {
                values.splice(..0, unused);
                values.sort_by_key(|value| !value.is_fresh());
            }
            Role::Reference(noun) if values.iter().any(Expr::is_fresh) || unused.is_some() => {
                values.retain(|value| !is_guess(value));
                values.splice(..0, self.linker.listed(key, &noun, shape).into_iter().chain(unused));
            }
            Role::PossibleReference(noun)
                if is_party(&noun) && !is_number && shape.format().is_none() && values.iter().any(Expr::is_fresh) =>
            {
                values.retain(|value| !may_be_name(value));
            }
            Role::PossibleReference(noun) => {
                values.extend(self.linker.listed(key, &noun, shape).into_iter().chain(unused))
            }
            Role::Plain if self.names.len() == 1 && self.linker.is_looked_up_by(key) => {
                drop(values.splice(..0, unused))
            }
            Role::Reference(_) | Role::Plain => values.extend(unused),
        }
        if self.draft.has_whole_numbers {
            values.sort_by_key(|value| matches!(value, Expr::Literal(number) if number.is_f64()));
        }
        // Only one thing of a kind has such a mark, so setting it takes it from another.
        if !self.draft.is_permitted
            && words::mentions(key, EXCLUSIVE_MARKS)
            && values.contains(&Expr::Literal(false.into()))
        {
            values = vec![Expr::Literal(false.into())];
        }
        values
    }
}

fn stem_of(key: &str) -> String {
    words::split(key).split_last().map(|(_, stem)| stem.join(" ")).unwrap_or_default()
}

/// An example such as `alice` may be the name of a real account.
fn may_be_name(value: &Expr) -> bool {
    matches!(value, Expr::Literal(Value::String(text)) if !text.contains(' ') && !words::is_time(text))
}
