//! Tests of a list's filters and pages.

use antigen_openapi::lists::ListParameter;
use antigen_openapi::{Location, Parameter};
use serde_json::Value;

use super::{ExpectedEffect, Proposer, Purpose, Scenario};
use crate::call::{Call, Expr, Link, Part};
use crate::request::other_value;
use crate::value::{Key, is_scalar, last_name, nodes};
use crate::words::{self, among, squash};

const MAX_FILTERS: usize = 2;
pub const SEARCHES: &str = "q query search keyword term text";

impl Proposer<'_> {
    fn open_parameters(&self, call: &Call) -> impl Iterator<Item = &Parameter> {
        let is_open = |it: &&Parameter| it.location == Location::Query && (!it.required || among(&it.name, SEARCHES));
        self.operation(call).parameters.iter().filter(is_open)
    }

    pub(super) fn filters(&self, call: &Call) -> Vec<Scenario> {
        let Some(listing) = self.templates.listings.get(&call.operation) else { return Vec::new() };
        let maker = listing.identity.operation;
        let made = nodes(self.templates.reached[&maker].sample.part(Part::Reply), 2);
        let scenario = |parameter: &Parameter| {
            let (name, shape) = (squash(&parameter.name), self.spec.shape(parameter.schema));
            let is_own_field = |keys: &[Key]| keys.len() == 1 || keys.first() == Some(&Key::name("data"));
            let named = |wanted: &dyn Fn(&str) -> bool| {
                made.iter().find(|(keys, value)| {
                    is_scalar(value) && **value != "" && is_own_field(keys) && wanted(last_name(keys))
                })
            };
            let field = named(&|key| squash(key) == name && !words::mentions(key, "time modified at date size"));
            let (keys, value): &(_, &Value) =
                field.or_else(|| named(&|key| among(key, "name title username")).filter(|_| among(&name, SEARCHES)))?;
            let own = Expr::Link(Link {
                operation: maker,
                part: Part::Reply,
                keys: keys.clone(),
                owned: false,
                is_second: false,
            });
            let other = with(call, &parameter.name, other_value("unknown", &shape, value)?);
            let field = field.map(|(keys, _)| vec![Key::name(last_name(keys))]);
            let purpose = Purpose::Filters { parameter: parameter.name.clone(), field };
            Some(Scenario::new(purpose, with(call, &parameter.name, own)).then(other, ExpectedEffect::Absence))
        };
        self.open_parameters(call).filter_map(scenario).take(MAX_FILTERS).collect()
    }

    pub(super) fn pages(&self, call: &Call) -> Option<Scenario> {
        let maker = self.templates.listings.get(&call.operation)?.identity.operation;
        let named = |kind| self.open_parameters(call).find(|parameter| ListParameter::of(&parameter.name) == kind);
        let size = named(ListParameter::PageSize)?;
        let mut first = Call { again: Some(maker), ..with(call, &size.name, Expr::Literal(1.into())) };
        let by_page = named(ListParameter::PageNumber).map(|page| {
            let shape = self.spec.shape(page.schema);
            let start = shape.default_value().and_then(Value::as_f64).or(shape.limits().minimum).unwrap_or(1.0);
            (page, start as i64 + 1)
        });
        // Some servers page only when they are told which page.
        if let Some((page, second)) = by_page {
            first = with(&first, &page.name, Expr::Literal((second - 1).into()));
        }
        let next = by_page.or_else(|| Some((named(ListParameter::Offset)?, 1)));
        let scenario = Scenario::new(Purpose::Pages, first.clone());
        Some(match next {
            Some((parameter, number)) => {
                scenario.then(with(&first, &parameter.name, Expr::Literal(number.into())), ExpectedEffect::NextPage)
            }
            None => scenario,
        })
    }
}

fn with(call: &Call, name: &str, value: Expr) -> Call {
    let mut call = call.clone();
    call.query.retain(|(other, _)| other != name);
    call.query.push((name.to_owned(), value));
    call
}
