//! The query, the headers and the body of a call as one tree, in which each input has a place of its own.

use antigen_openapi::{Location, Shape};
use serde_json::Value;

use super::Linker;
use crate::call::{Call, Change, Expr};
use crate::run::Exchange;
use crate::value::{Key, last_name, shapes_at, value_at};

/// The keys that lead to an input. The first says in which part of the request it is.
pub type Place = Vec<Key>;

const MAX_DEPTH: usize = 6;

#[derive(Clone, PartialEq)]
pub struct Inputs(Expr);

impl Inputs {
    pub fn of(call: &Call) -> Self {
        let parameters = [("query", &call.query), ("headers", &call.headers)];
        let parameters = parameters.map(|(part, members)| (part.to_owned(), Expr::Object(members.clone())));
        Self(Expr::Object(parameters.into_iter().chain(call.body.clone().map(|it| ("body".to_owned(), it))).collect()))
    }

    /// `call`, with these inputs in the place of its own.
    pub fn put_into(&self, call: &Call) -> Call {
        let part = |name| self.0.at(&[Key::name(name)]);
        let [query, headers] = ["query", "headers"].map(|it| part(it).map_or(&[][..], Expr::members).to_vec());
        Call { query, headers, body: part("body").cloned(), ..call.clone() }
    }

    /// The outermost first. Of a list, only the first element counts.
    pub fn all(&self) -> Vec<(Place, &Expr)> {
        let mut found = vec![(Place::new(), &self.0)];
        let mut next = 0;
        while let Some((place, value)) = found.get(next).cloned().filter(|(place, _)| place.len() < MAX_DEPTH) {
            match value {
                Expr::List(items) => found.extend(items.first().map(|first| (Key::First.after(&place), first))),
                _ => found.extend(value.members().iter().map(|(name, it)| (Key::name(name).after(&place), it))),
            }
            next += 1;
        }
        found.retain(|(place, _)| place.len() > 1 || is_in_body(place));
        found
    }

    pub fn get(&self, place: &[Key]) -> Option<&Expr> {
        self.0.at(place)
    }

    /// With no value, the input is left out.
    pub fn set(&mut self, place: &[Key], value: Option<Expr>) {
        Change { keys: place.to_vec(), value }.apply(&mut self.0);
    }
}

pub fn is_in_body(place: &[Key]) -> bool {
    place.first() == Some(&Key::name("body"))
}

/// The key that it stands under. A whole body has none.
pub fn name_of(place: &[Key]) -> &str {
    last_name(&place[1..])
}

/// What the spec says of the input, and whether it requires it where its holder is sent.
pub fn shape_at<'a>(linker: &Linker<'a>, place: &[Key]) -> (Shape<'a>, bool) {
    let (operation, name) = (linker.operation(), name_of(place));
    if is_in_body(place) {
        let body = linker.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let (holder, shape) = shapes_at(&body, &place[1..]);
        return (shape, holder.requires(name));
    }
    let parameter = [Location::Query, Location::Header].into_iter().find_map(|it| operation.parameter(it, name));
    (linker.spec.shape(parameter.and_then(|it| it.schema)), parameter.is_some_and(|it| it.required))
}

/// The text that a request had there.
pub fn sent_text<'e>(exchange: &'e Exchange, place: &[Key]) -> &'e str {
    let part = if is_in_body(place) { &exchange.sent } else { &exchange.query };
    value_at(part, &place[1..]).and_then(Value::as_str).unwrap_or_default()
}

pub fn is_holder(value: &Expr) -> bool {
    matches!(value, Expr::Object(_) | Expr::List(_))
}
