//! Entries that are made out of order, and each sort of them.

use antigen_events::FindingKind;
use antigen_openapi::lists::{ListParameter, Order};
use antigen_openapi::words;
use serde_json::Value;

use super::attributes::Attribute;
use super::lists::{List, Parameter, means};
use super::{Alternatives, Planner, Test, TestPlan, Topic, Weight};
use crate::call::{Call, Expr};
use crate::value::{last_name, plain_text};

const FEW_SORTS: usize = 2;
const MAX_FREE_FIELDS: usize = 2;
const MAX_GUESSES: usize = 3;
const FALLING: &str = "desc descending newest latest recent reverse highest most";
const RISING: &str = "asc ascending oldest earliest lowest least";
const BY_AGE: &str = "id added created creation newest latest recent oldest earliest modified updated date time";
/// The ways in which servers spell a falling sort by a field.
const FALLING_SPELLINGS: [&str; 4] = ["-{}", "{},desc", "{}:desc", "{} desc"];

impl<'a> Planner<'a> {
    pub(super) fn orders(&self, list: &List<'a>) -> Vec<Alternatives> {
        if !self.templates.operation_index.only_reads(list.call.operation) {
            return Vec::new();
        }
        let mut attributes = self.attributes(list.maker);
        attributes.retain(|it| it.ladder().is_some());
        let sorts = list.parameters.iter().filter(|it| it.kind == ListParameter::Sort);
        let (directions, keys): (Vec<_>, Vec<_>) = sorts.partition(|it| {
            let allowed = it.shape.allowed_values();
            !allowed.is_empty()
                && allowed.iter().all(|value| {
                    field_in(&plain_text(value)).is_empty() && plain_text(value).to_lowercase().contains("sc")
                })
        });
        let mut all = Vec::new();
        for key in &keys {
            match key.item().allowed_values() {
                [] => all.extend(self.free_sorts(list, key, &attributes)),
                allowed => {
                    all.extend(allowed.iter().map(|it| {
                        self.listed_sort(list, key.set(&list.call, Expr::Literal(it.clone())), it, &attributes)
                    }))
                }
            }
        }
        for (direction, value) in
            directions.iter().flat_map(|it| it.shape.allowed_values().iter().map(move |value| (it, value)))
        {
            let (call, is_falling) =
                (direction.set(&list.call, Expr::Literal(value.clone())), falls(&plain_text(value)) == Some(true));
            let title = format!("sorts {} in {} order", list.noun, plain_text(value));
            let with_key = keys
                .iter()
                .flat_map(|key| keyed(key, &attributes))
                .map(|(key, name, by)| (key.set(&call, name), Some(by)));
            let calls = with_key.take(MAX_GUESSES).chain([(call.clone(), None)]);
            let plans = calls.map(|(call, by)| self.sorted(list, &call, by, is_falling, title.clone()));
            all.push(plans.map(|plan| TestPlan { is_guess: true, ..plan }).collect());
        }
        let promised = list.order.map(|order| {
            let (is_falling, first) = if order == Order::NewestFirst { (true, "newest") } else { (false, "oldest") };
            vec![self.sorted(list, &list.call, None, is_falling, format!("lists {first} {} first", list.noun))]
        });
        self.at_most(FEW_SORTS, promised.into_iter().chain(all))
    }

    /// The list in a rising and in a falling order, each with the words for that.
    pub(super) fn sorted_calls(&self, list: &List<'a>) -> Vec<(Call, String)> {
        let Some(key) = list.parameter(ListParameter::Sort) else { return Vec::new() };
        let field = self.attributes(list.maker).into_iter().find(|it| it.is_unique_text());
        let values: Vec<String> = match key.item().allowed_values() {
            [] => field.iter().flat_map(|it| [it.name().to_owned(), format!("-{}", it.name())]).collect(),
            allowed => allowed.iter().take(2).map(plain_text).collect(),
        };
        values.iter().map(|it| (key.set(&list.call, Expr::text(it)), format!("sorted by {}", in_words(it)))).collect()
    }

    fn listed_sort(&self, list: &List<'a>, call: Call, value: &Value, attributes: &[Attribute<'a>]) -> Alternatives {
        let text = plain_text(value);
        let (field, direction) = (field_in(&text), falls(&text));
        let title = format!("sorts {} by {}", list.noun, in_words(&text));
        let named: Vec<&Attribute> = attributes.iter().filter(|it| means(&field, it.name())).take(1).collect();
        let keys: Vec<Option<&Attribute>> = match named[..] {
            [attribute] => vec![Some(attribute)],
            _ if words::mentions(&text, BY_AGE) => vec![None],
            _ => attributes.iter().take(MAX_FREE_FIELDS).map(Some).collect(),
        };
        let directions = direction.map_or(vec![false, true], |it| vec![it]);
        let plans =
            keys.iter().flat_map(|by| directions.iter().map(|&it| self.sorted(list, &call, *by, it, title.clone())));
        let weigh = |plan: TestPlan| match named.is_empty() {
            true => TestPlan { is_guess: true, ..plan },
            false => plan.suspecting(FindingKind::IgnoredParameter, &format!("does not sort by {text}")),
        };
        plans.map(weigh).collect()
    }

    /// The spec names no values, so the usual spellings of a field and a direction are tried.
    fn free_sorts(&self, list: &List<'a>, key: &Parameter<'a>, attributes: &[Attribute<'a>]) -> Vec<Alternatives> {
        let shown = self.shown_by(list.maker);
        let clock =
            shown.iter().map(|(keys, _)| last_name(keys)).find(|name| words::mentions(name, "created modified"));
        let fields =
            attributes.iter().take(MAX_FREE_FIELDS).map(|it| (it.name(), Some(it))).chain(clock.map(|it| (it, None)));
        let plan = |(name, by): (&str, Option<&Attribute<'a>>), spelling: &str, is_falling: bool| {
            let call = key.set(&list.call, Expr::text(&spelling.replace("{}", name)));
            let title = format!("sorts {} by {name}{}", list.noun, if is_falling { " descending" } else { "" });
            TestPlan { is_guess: true, ..self.sorted(list, &call, by, is_falling, title) }
        };
        fields
            .flat_map(|it| {
                [vec![plan(it, "{}", false)], FALLING_SPELLINGS.map(|spelling| plan(it, spelling, true)).into()]
            })
            .collect()
    }

    /// With no attribute, it is by the order in which things are made.
    fn sorted(
        &self,
        list: &List<'a>,
        call: &Call,
        by: Option<&Attribute<'a>>,
        is_falling: bool,
        title: String,
    ) -> TestPlan {
        let (mut steps, ladder) = (self.steps(), by.and_then(|it| Some((it, it.ladder()?))));
        // A sort by another random text would come out right one time in six, so that one rises as they are made.
        let usual = self.templates.call(list.maker).body.as_ref();
        let is_rival = |it: &Attribute| {
            it.is_unique_text()
                && by.is_some_and(|by| by.is_unique_text() && by.keys != it.keys)
                && usual.is_some_and(|body| body.at(&it.keys).is_some())
        };
        let mut rivals = self
            .attributes(list.maker)
            .into_iter()
            .filter(is_rival)
            .find_map(|it| Some(it.ladder()?.map(|value| it.set(value))))
            .into_iter()
            .flatten();
        let mut make = |label, rung: usize| {
            let changes = ladder.iter().flat_map(|(it, values)| self.setting(list.maker, it, values[rung].clone()));
            steps.make(list.maker, label, changes.chain(rivals.next()).collect())
        };
        let made: Vec<usize> = match ladder {
            Some(_) => {
                let [middle, high, low] =
                    [("middle", 1), ("high", 2), ("low", 0)].map(|(label, rung)| make(label, rung));
                vec![low, middle, high]
            }
            None => ["oldest", "middle", "newest"].map(|label| make(label, 0)).into(),
        };
        let ids = list.read(&mut steps, call, &made, false);
        let mut rising: Vec<Expr> = made.iter().map(|&it| list.id_of(it)).collect();
        steps.assert(Weight::Precondition, ids.clone(), Test::Contains(rising.clone()));
        if is_falling {
            rising.reverse();
        }
        steps.assert(Weight::Decisive, ids, Test::HasInOrder(rising));
        steps.finish(call.operation, Topic::Other, title)
    }
}

fn in_words(value: &str) -> String {
    value.strip_prefix('-').map_or(value.to_owned(), |field| format!("{field} descending"))
}

fn field_in(value: &str) -> Vec<String> {
    words::split(value).into_iter().filter(|word| !words::among(word, FALLING) && !words::among(word, RISING)).collect()
}

fn falls(value: &str) -> Option<bool> {
    let is_falling = value.starts_with('-') || words::mentions(value, FALLING);
    (is_falling || words::mentions(value, RISING)).then_some(is_falling)
}

/// The values of a sort parameter, each with a field that it may mean, the likeliest first.
fn keyed<'k, 'a>(
    key: &'k Parameter<'a>,
    attributes: &'k [Attribute<'a>],
) -> Vec<(&'k Parameter<'a>, Expr, &'k Attribute<'a>)> {
    let allowed = key.item().allowed_values().to_vec();
    let mut pairs = Vec::new();
    for attribute in attributes {
        let values = if allowed.is_empty() { vec![attribute.name().into()] } else { allowed.clone() };
        pairs.extend(values.into_iter().map(|value| (value, attribute)));
    }
    pairs.retain(|(value, by)| {
        means(&field_in(&plain_text(value)), by.name()) || !words::mentions(&plain_text(value), BY_AGE)
    });
    pairs.sort_by_key(|(value, by)| !means(&field_in(&plain_text(value)), by.name()));
    pairs.into_iter().map(|(value, by)| (key, Expr::Literal(value), by)).collect()
}
