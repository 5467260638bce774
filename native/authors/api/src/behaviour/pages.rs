//! Pages are disjoint and together whole, and the total is that of them all.

use antigen_openapi::lists::{ListParameter, is_total};
use serde_json::Value;

use super::lists::List;
use super::plan::at;
use super::{Alternatives, Expect, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Call, Expr, Part, Source};
use crate::paging::cursors;
use crate::scenario::Purpose;
use crate::value::{Key, last_name, nodes, value_at};
use crate::words;

const MADE: usize = 3;
const PAGE: usize = 2;

/// How to ask for the second page.
enum Next {
    /// The list takes a size, and no position.
    Unknown,
    Number(ListParameter, i64),
    /// The first page has the cursor here.
    Cursor {
        part: Part,
        keys: Vec<Key>,
        is_in_url: bool,
    },
}

impl<'a> Planner<'a> {
    pub(super) fn pages(&self, list: &List<'a>) -> Vec<Alternatives> {
        if list.parameter(ListParameter::PageSize).is_none() {
            return Vec::new();
        }
        if !self.templates.operation_index.only_reads(list.call.operation) {
            return vec![Vec::from_iter(self.paging(list, &Next::Unknown))];
        }
        let by_page = list.first_page().map(|first| vec![Next::Number(ListParameter::PageNumber, first + 1)]);
        let by_offset = list.parameter(ListParameter::Offset).map(|it| vec![Next::Number(it.kind, PAGE as i64)]);
        let by_cursor = list.parameter(ListParameter::Cursor).map(|_| self.cursors(list));
        let mut ways: Vec<Vec<Next>> = [by_page, by_offset, by_cursor].into_iter().flatten().collect();
        if ways.is_empty() {
            ways.push(vec![Next::Unknown]);
        }
        let through = |list: &List<'a>, way: &[Next]| way.iter().filter_map(|next| self.paging(list, next)).collect();
        let mut plans: Vec<Alternatives> = ways.iter().map(|way| through(list, way)).collect();
        // A cursor holds the sort key of its entry, which is where paging most often goes wrong.
        if let Some(cursor) = list.parameter(ListParameter::Cursor).filter(|_| self.is_thorough) {
            for (call, order) in self.sorted_calls(list).into_iter().filter(|_| list.is_own) {
                let sorted = List { call, noun: format!("{} {order}", list.noun), ..list.clone() };
                plans.push(through(&sorted, &self.cursors(list)));
            }
            let mut steps = self.steps();
            steps.send(&cursor.set(&list.call, Expr::text("no-such-cursor")), "");
            steps.expect(Expect::INVALID);
            let title = format!("refuses to {} with malformed {}", self.command(&list.call), cursor.name());
            plans.push(vec![steps.finish(list.call.operation, Topic::Other, title)]);
        }
        plans
    }

    fn cursors(&self, list: &List<'a>) -> Vec<Next> {
        let sample = &self.templates.reached[&list.call.operation].sample;
        let forms = |(part, keys): (Part, Vec<Key>)| {
            // A list that had no second page has not shown which form it uses.
            let seen = value_at(sample.part(part), &keys).and_then(Value::as_str).filter(|it| !it.is_empty());
            let possible =
                [false, true].into_iter().filter(move |&it| seen.is_none_or(|seen| seen.contains('?') == it));
            possible.map(move |is_in_url| Next::Cursor { part, keys: keys.clone(), is_in_url })
        };
        cursors(self.spec, sample).into_iter().flat_map(forms).collect()
    }

    fn paging(&self, list: &List<'a>, next: &Next) -> Option<TestPlan> {
        let (mut steps, size) = (self.steps(), list.parameter(ListParameter::PageSize)?);
        let made: Vec<Expr> =
            ["first", "second", "third"].map(|it| list.id_of(steps.make(list.maker, it, Vec::new()))).into();
        steps.prepare(&list.call);
        steps.retries_from = (!list.is_own && !matches!(next, Next::Unknown)).then_some(steps.next_position());
        let of_size = |count: usize| size.set(&list.call, Expr::Literal(count.into()));
        // Some servers page only when they are told which page.
        let from_start = |call: Call| match (next, list.parameter(ListParameter::PageNumber)) {
            (Next::Number(ListParameter::PageNumber, second), Some(page)) => {
                page.set(&call, Expr::Literal((second - 1).into()))
            }
            _ => call,
        };
        let first = steps.send(&from_start(of_size(PAGE)), "first page");
        steps.assert(Weight::Needed, Selection::reply(first, &list.listing.list), Test::HasSize(PAGE));
        for total in self.totals(list, first) {
            let count = count_for(&total, MADE);
            steps.assert(
                Weight::Optional,
                total,
                if list.is_own { Test::Equals(count) } else { Test::AtLeast(MADE as i64) },
            );
        }
        let sample = &self.templates.reached[&list.call.operation].sample;
        for (_, keys) in cursors(self.spec, sample).into_iter().filter(|(part, _)| *part == Part::Reply) {
            steps.assert(Weight::Optional, Selection::reply(first, &keys), Test::IsNotEmpty);
        }
        let (position, value) = match next {
            Next::Unknown => {
                return Some(steps.finish(
                    list.call.operation,
                    Topic::Pages,
                    format!("{} keeps to page size", self.doing(&list.call)),
                ));
            }
            Next::Number(kind, number) => (list.parameter(*kind)?, Expr::Literal((*number).into())),
            Next::Cursor { part, keys, is_in_url } => {
                let (cursor, source) = (
                    list.parameter(ListParameter::Cursor)?,
                    Source { position: first, part: *part, keys: keys.clone() },
                );
                (cursor, if *is_in_url { Expr::InUrl(source, cursor.name()) } else { at(first, *part, keys) })
            }
        };
        let second = steps.send(&position.set(&of_size(PAGE), value), "second page");
        steps.assert(Weight::Needed, Selection::reply(second, &list.listing.list), Test::IsNotEmpty);
        for keys in ways_back(sample.part(Part::Reply)) {
            steps.assert(Weight::Optional, Selection::reply(second, &keys), Test::IsNotEmpty);
        }
        if let (Next::Cursor { part, keys, .. }, true) = (next, list.is_own) {
            steps.assert(Weight::Optional, Selection { part: *part, ..Selection::reply(second, keys) }, Test::IsBlank);
        }
        let both = list.ids_on_page(steps.send(&from_start(of_size(2 * PAGE)), "double page"));
        steps.assert(
            Weight::Needed,
            both.clone(),
            Test::ConsistsOf(vec![list.ids_on_page(first), list.ids_on_page(second)]),
        );
        if list.is_own {
            steps.assert(Weight::Optional, both, Test::Contains(made));
        }
        let has_namesake = list.parameters.iter().filter(|it| it.kind.is_position()).count() > 1
            || self.scenarios.iter().any(|it| {
                it.call.operation == list.call.operation && it.purpose == Purpose::Pages && it.finding.is_some()
            });
        let way = if has_namesake { format!(" by {}", position.name()) } else { String::new() };
        Some(steps.finish(list.call.operation, Topic::Pages, format!("pages through {}{way}", list.noun)))
    }

    pub(super) fn totals(&self, list: &List<'a>, position: usize) -> Vec<Selection> {
        let sample = &self.templates.reached[&list.call.operation].sample;
        let counts =
            |keys: &[Key]| !keys.contains(&Key::First) && (is_total(last_name(keys)) || last_name(keys) == "count");
        let of = |part| {
            let positions = nodes(sample.part(part), 2).into_iter().filter(|(keys, _)| counts(keys));
            positions.map(move |(keys, _)| Selection { part, ..Selection::reply(position, &keys) })
        };
        of(Part::Reply).chain(of(Part::Header)).collect()
    }
}

/// The fields that lead to the page before. A first page has nothing in them.
fn ways_back(page: &Value) -> Vec<Vec<Key>> {
    let leads_back = |(keys, value): &(Vec<Key>, &Value)| {
        !keys.contains(&Key::First) && words::mentions(last_name(keys), "prev previous") && !value.is_boolean()
    };
    nodes(page, 2).into_iter().filter(leads_back).map(|(keys, _)| keys).collect()
}

/// A header gives it as text.
pub fn count_for(total: &Selection, count: usize) -> Expr {
    Expr::Literal(if total.part == Part::Header { count.to_string().into() } else { count.into() })
}
