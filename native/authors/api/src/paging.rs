//! How to get from one page of a list to the next.

use antigen_openapi::lists::{ListParameter, leads_on};
use antigen_openapi::{Location, Spec};
use indexmap::IndexSet;
use serde_json::Value;

use crate::call::{Call, Expr, Part};
use crate::run::{Exchange, parameter_in};
use crate::value::{Key, last_name, nodes, plain_text, value_at};

/// A list that is longer than this would make each of its tests slow.
pub const MAX_PAGES: usize = 50;
/// A header that leads to the next page is often left out of the spec, and out of a reply that has no next page.
const NEXT_PAGE_HEADERS: [&str; 3] = ["link", "next-page", "x-next-cursor"];

#[derive(Debug, Clone, PartialEq)]
pub struct Paging {
    pub parameter: String,
    pub position: Position,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Position {
    /// With the number of the first page.
    Page(i64),
    Offset,
    /// Each page has the next one's cursor here, alone or in a URL.
    Cursor(Part, Vec<Key>),
}

impl Paging {
    /// `sample` is an exchange of the list.
    pub fn of(spec: &Spec, sample: &Exchange) -> Option<Self> {
        let in_query = spec.operations[sample.operation].parameters.iter().filter(|it| it.location == Location::Query);
        let of_kind = |kind| in_query.clone().find(|it| ListParameter::of(&it.name) == kind);
        let by_page = of_kind(ListParameter::PageNumber).map(|parameter| {
            let shape = spec.shape(parameter.schema);
            let first = shape.default_value().and_then(Value::as_f64).or(shape.limits().minimum).unwrap_or(1.0);
            (parameter, Position::Page(first as i64))
        });
        let by_cursor = || {
            let (part, keys) = cursors(spec, sample).into_iter().next()?;
            Some((of_kind(ListParameter::Cursor)?, Position::Cursor(part, keys)))
        };
        let by_offset = of_kind(ListParameter::Offset).map(|it| (it, Position::Offset));
        let (parameter, position) = by_page.or(by_offset).or_else(by_cursor)?;
        Some(Self { parameter: parameter.name.clone(), position })
    }

    /// The call for what follows these pages, which had so many entries. `None` at the end of the list.
    pub fn next(&self, first: &Call, pages: &[impl AsRef<Exchange>], entries: usize) -> Option<Call> {
        let value: Value = match (&self.position, pages.last()) {
            (Position::Page(first), _) => (first + pages.len() as i64).into(),
            (Position::Offset, _) => entries.into(),
            (Position::Cursor(..), None) => return Some(first.clone()),
            (Position::Cursor(part, keys), Some(last)) => {
                let text =
                    plain_text(value_at(last.as_ref().part(*part), keys).filter(|it| !it.is_null() && *it != "")?);
                let is_last = text.contains("rel=") && !text.contains("rel=\"next\"");
                (!is_last).then(|| parameter_in(&text, &self.parameter).unwrap_or(text))?.into()
            }
        };
        Some(Call {
            query: [&first.query[..], &[(self.parameter.clone(), Expr::Literal(value))]].concat(),
            ..first.clone()
        })
    }
}

/// The fields where a page may have the next one's cursor. Those that this page fills come first.
pub fn cursors(spec: &Spec, sample: &Exchange) -> Vec<(Part, Vec<Key>)> {
    let operation = &spec.operations[sample.operation];
    let shape = spec.response_shape(operation, sample.status);
    let seen = nodes(sample.part(Part::Reply), 2).into_iter().map(|(keys, _)| keys);
    let mut locations: IndexSet<Vec<Key>> = seen.collect();
    for key in shape.declared_keys() {
        let inner = shape.member(key).declared_keys().into_iter().map(|it| vec![Key::name(key), Key::name(it)]);
        locations.extend([vec![Key::name(key)]].into_iter().chain(inner));
    }
    locations.retain(|keys| !keys.contains(&Key::First) && leads_on(last_name(keys)));
    let declared = operation.response(sample.status).into_iter().flat_map(|it| &it.headers).filter(|it| leads_on(it));
    let headers: IndexSet<_> =
        declared.map(|it| it.to_lowercase()).chain(NEXT_PAGE_HEADERS.map(String::from)).collect();
    let in_headers = headers.into_iter().map(|name| (Part::Header, vec![Key::Name(name)]));
    let mut found: Vec<_> = locations.into_iter().map(|keys| (Part::Reply, keys)).chain(in_headers).collect();
    found.sort_by_key(|(part, keys)| !value_at(sample.part(*part), keys).is_some_and(Value::is_string));
    found
}
