//! For each filter, one entry that fits and a decoy that does not. For a range, an entry on the bound.

use antigen_openapi::lists::{ListParameter, Order};
use antigen_openapi::{JsonType, words};
use serde_json::Value;

use super::attributes::Attribute;
use super::lists::{List, Parameter, means};
use super::pages::count_for;
use super::plan::{Steps, at};
use super::{Alternatives, Assertion, Planner, Selection, Test, TestPlan, Topic, Weight};
use crate::call::{Expr, Part, Source};
use crate::scenario::SEARCHES;
use crate::value::{Key, last_name, value_at};

const FEW_FILTERS: usize = 3;
/// Each costs a few things on the server.
const MAX_GUESSES: usize = 3;
const LOWER_BOUNDS: &str = "min minimum gte ge gt from since after start above over greater newer";
const UPPER_BOUNDS: &str = "max maximum lte le lt to until before end below under less older";
/// These promise that an entry on the bound is listed.
const INCLUSIVE: &str = "min minimum gte ge max maximum lte le";
const NEUTRAL: &str = "filter by is has in any all eq equals exact like contains icontains than with";

/// What a parameter's name says.
struct Meaning {
    field: Vec<String>,
    /// Whether it is a lower bound, if it is a bound.
    is_lower: Option<bool>,
    is_inclusive: bool,
}

impl<'a> Planner<'a> {
    pub(super) fn filters(&self, list: &List<'a>) -> Vec<Alternatives> {
        let open = list.parameters.iter().filter(|it| it.kind == ListParameter::Other);
        let plans = open.map(|parameter| {
            let filter = Filter { planner: self, list, parameter, attributes: self.attributes(list.maker) };
            let meaning = filter.meaning();
            let as_range = meaning.is_lower.map(|is_lower| filter.ranges(&meaning, is_lower)).unwrap_or_default();
            [as_range, filter.equalities(&meaning)].concat()
        });
        let mut plans = self.at_most(FEW_FILTERS, plans.filter(|alternatives| !alternatives.is_empty()));
        for parameter in list.parameters.iter().filter(|it| self.is_thorough && words::mentions(&it.name(), SEARCHES)) {
            plans.push(Filter { planner: self, list, parameter, attributes: self.attributes(list.maker) }.searches());
        }
        plans
    }
}

struct Filter<'p, 'a> {
    planner: &'p Planner<'a>,
    list: &'p List<'a>,
    parameter: &'p Parameter<'a>,
    attributes: Vec<Attribute<'a>>,
}

impl<'a> Filter<'_, 'a> {
    fn meaning(&self) -> Meaning {
        let (name, subject) = (self.parameter.name(), self.planner.templates.operation_index.subject(self.list.maker));
        let mut field = words::split(&name);
        let own = subject.split(' ').count();
        if field.len() > own && words::noun(&field[..own].join(" ")) == subject {
            field.drain(..own);
        }
        // In `start_time.before`, the last such word is the bound.
        let is_bound = |word: &String| words::among(word, LOWER_BOUNDS) || words::among(word, UPPER_BOUNDS);
        let is_a_field = self.attributes.iter().any(|it| words::squash(it.name()) == field.concat());
        let bound = field.iter().rposition(is_bound).filter(|_| !is_a_field).map(|position| field.remove(position));
        field.retain(|word| !words::among(word, NEUTRAL));
        let is = |list| bound.as_ref().map(|word| words::among(word, list));
        Meaning { field, is_lower: is(LOWER_BOUNDS), is_inclusive: is(INCLUSIVE) == Some(true) }
    }

    fn equalities(&self, meaning: &Meaning) -> Alternatives {
        if meaning.is_lower.is_some() && !meaning.field.is_empty() {
            return Vec::new();
        }
        let is_named = |name: &str| means(&meaning.field, name) || means(&meaning.field, &format!("is {name}"));
        let mut named: Vec<&Attribute> = self.attributes.iter().filter(|it| is_named(it.name())).collect();
        named.sort_by_key(|it| it.name().len());
        let shown = self.planner.shown_by(self.list.maker).into_iter().filter(|(keys, _)| is_named(last_name(keys)));
        let by_reply =
            shown.take(1).flat_map(|(keys, usual)| [self.by_action(&keys, usual), self.by_own_value(&keys, usual)]);
        let found: Alternatives =
            named.iter().take(2).map(|it| self.by_attribute(it)).chain(by_reply).flatten().collect();
        if !found.is_empty() || self.parameter.keys.len() > 1 || meaning.is_lower.is_some() {
            return found;
        }
        // The spec does not say which field it is about, so those that could be are tried.
        let shape = self.parameter.item();
        let is_search = words::mentions(&self.parameter.name(), SEARCHES);
        let could_be = |it: &&Attribute| match shape.allowed_values() {
            _ if is_search => it.is_unique_text(),
            [] => it.is_of_type(shape.json_type()) && it.shape.allowed_values().is_empty() && self.planner.is_thorough,
            allowed => it.shape.allowed_values().iter().any(|value| allowed.contains(value)),
        };
        self.attributes.iter().filter(could_be).filter_map(|it| self.by_attribute(it)).take(MAX_GUESSES).collect()
    }

    /// A search finds a thing by a part of its text, and most do in any case.
    fn searches(&self) -> Alternatives {
        let plan = |(text, in_upper_case): (&Attribute<'_>, bool)| {
            let (mut steps, maker) = (self.planner.steps(), self.list.maker);
            let changes = || self.planner.setting(maker, text, text.value.clone());
            let [decoy, fit] = ["decoy", "wanted"].map(|label| steps.make(maker, label, changes()));
            let whole = Source { position: fit, part: Part::Sent, keys: text.keys.clone() };
            let plan = self.conclude(steps, Expr::PartOf { whole, in_upper_case }, true, &[fit], &[decoy]);
            let case = if in_upper_case { " in any case" } else { "" };
            TestPlan {
                title: format!("finds {} by part of {}{case}", self.list.noun, text.name()),
                topic: Topic::Other,
                ..plan
            }
        };
        let texts = self.attributes.iter().filter(|it| it.is_unique_text()).take(2);
        texts.flat_map(|it| [(it, true), (it, false)]).map(plan).collect()
    }

    /// The wanted entry and the decoy, made so that the decoy comes first in the list.
    fn make_two(&self, mut make: impl FnMut(bool, &str) -> usize) -> [usize; 2] {
        if self.list.order == Some(Order::OldestFirst) {
            let decoy = make(false, "decoy");
            return [make(true, "wanted"), decoy];
        }
        [make(true, "wanted"), make(false, "decoy")]
    }

    fn by_attribute(&self, attribute: &Attribute<'_>) -> Option<TestPlan> {
        let (mut steps, maker) = (self.planner.steps(), self.list.maker);
        let reference = if let Expr::Link(link) = &attribute.value { Some(link.operation) } else { None };
        let [wanted, other] =
            attribute.pair().or(reference.map(|_| [attribute.value.clone(), attribute.value.clone()]))?;
        let [fit, decoy] = self.make_two(|is_wanted, label| {
            reference.into_iter().for_each(|it| steps.forget(it));
            let value = if is_wanted { &wanted } else { &other };
            steps.make(maker, label, self.planner.setting(maker, attribute, value.clone()))
        });
        let is_narrow = !wanted.is_repeatable() || reference.is_some();
        Some(self.conclude(steps, attribute.as_sent(&wanted, fit), is_narrow, &[fit], &[decoy]))
    }

    /// By a value that the server gives each thing, such as its id.
    fn by_own_value(&self, keys: &[Key], usual: &Value) -> Option<TestPlan> {
        let mut steps = self.planner.steps();
        let [decoy, fit] = ["decoy", "wanted"].map(|label| steps.make(self.list.maker, label, Vec::new()));
        let may_differ = !usual.is_boolean() && self.parameter.item().allowed_values().is_empty();
        may_differ.then(|| self.conclude(steps, at(fit, Part::Reply, keys), true, &[fit], &[decoy]))
    }

    /// By a state that only an action or an update leads to.
    fn by_action(&self, keys: &[Key], usual: &Value) -> Option<TestPlan> {
        let templates = self.planner.templates;
        let (&action, state) = templates.reached.iter().find_map(|(id, template)| {
            let state = value_at(template.sample.part(Part::Reply), keys).filter(|it| *it != usual && !it.is_null())?;
            let is_state = state.is_boolean() || self.parameter.item().allowed_values().contains(state);
            let changes_it =
                template.call.target() == Some(self.list.maker) && !templates.operation_index.only_reads(*id);
            (is_state && changes_it && !templates.creates(*id) && !template.call.runs_alone).then_some((id, state))
        })?;
        let mut steps = self.planner.steps();
        let [fit, decoy] = self.make_two(|_, label| steps.make(self.list.maker, label, Vec::new()));
        steps.bind(self.list.maker, fit);
        let acted = steps.make(action, "", Vec::new());
        let mut plan = self.conclude(steps, Expr::Literal(state.clone()), false, &[fit], &[decoy]);
        // No other test lists a thing in this state.
        let (last, made) = (
            plan.steps.iter_mut().find(|step| !step.assertions.is_empty())?,
            templates.reached[&self.list.maker].sample.part(Part::Reply),
        );
        let entry = self.list.entry_of(fit, last.assertions[0].selection.clone());
        for (keys, value) in self
            .planner
            .shown_by(action)
            .into_iter()
            .filter(|(keys, _)| value_at(made, keys).is_none_or(Value::is_null))
        {
            let test = Test::Has(keys[keys.len() - 1..].to_vec(), at(acted, Part::Reply, &keys));
            last.assertions.extend((value != "").then(|| Assertion {
                selection: entry.clone(),
                test,
                weight: Weight::Optional,
            }));
        }
        Some(plan)
    }

    fn ranges(&self, meaning: &Meaning, is_lower: bool) -> Alternatives {
        let (maker, kind) = (self.list.maker, self.parameter.item().json_type());
        let is_time = |value: &Value| value.as_str().is_some_and(words::is_time);
        let has_order = |it: &&Attribute| match &it.value {
            Expr::HoursFromNow(_) | Expr::DaysFromNow(_) => true,
            Expr::Literal(value) => value.is_number() && !meaning.field.is_empty(),
            _ => false,
        };
        let is_named = |name: &str| meaning.field.is_empty() || means(&meaning.field, name);
        let settable = self.attributes.iter().filter(has_order).filter(|it| is_named(it.name()) && it.is_of_type(kind));
        let settable = settable.filter_map(|it| Some((it.keys.clone(), Some((it, it.ladder()?)))));
        // Things that are made one after another have rising times and ids.
        let rises = |(keys, value): &(Vec<Key>, &Value)| {
            let is_number = matches!(kind, Some(JsonType::Integer | JsonType::Number));
            let is_clock = words::mentions(last_name(keys), "created modified updated timestamp id");
            is_named(last_name(keys)) && is_clock && if is_number { value.is_number() } else { is_time(value) }
        };
        let stamps = self.planner.shown_by(maker).into_iter().filter(rises).map(|(keys, _)| (keys, None));
        let mut plans = Vec::new();
        for (keys, ladder) in settable.chain(stamps).take(2) {
            let (mut steps, mut labels) = (self.planner.steps(), ["below", "on bound", "above"].into_iter());
            let [low, middle, high] = [0, 1, 2].map(|rung| {
                let changes =
                    ladder.iter().flat_map(|(it, values)| self.planner.setting(maker, it, values[rung].clone()));
                steps.make(maker, labels.next().unwrap_or_default(), changes.collect())
            });
            let bound =
                ladder.as_ref().map_or(at(middle, Part::Reply, &keys), |(it, values)| it.as_sent(&values[1], middle));
            let (inside, outside) = if is_lower { (high, low) } else { (low, high) };
            plans.push(self.conclude(steps.clone(), bound.clone(), false, &[middle, inside], &[outside]));
            // A server that leaves out what it should not is not held to that.
            let left_out = if meaning.is_inclusive { vec![outside] } else { vec![outside, middle] };
            plans.push(self.conclude(steps, bound, false, &[inside], &left_out));
        }
        plans
    }

    fn conclude(
        &self,
        mut steps: Steps<'_>,
        value: Expr,
        is_narrow: bool,
        fits: &[usize],
        decoys: &[usize],
    ) -> TestPlan {
        let (list, name) = (self.list, self.parameter.name());
        let call = self.parameter.set(&list.call, value);
        let ids = list.read(&mut steps, &call, fits, is_narrow);
        steps.assert(Weight::Needed, ids.clone(), Test::Contains(fits.iter().map(|&it| list.id_of(it)).collect()));
        decoys.iter().for_each(|&decoy| steps.assert(Weight::Needed, ids.clone(), Test::Lacks(list.id_of(decoy))));
        for total in self.planner.totals(list, ids.position).into_iter().filter(|_| is_narrow || list.is_own) {
            let count = count_for(&total, fits.len());
            steps.assert(Weight::Optional, total, Test::Equals(count));
        }
        // A server that cuts the page first and filters it then would give none.
        let is_choice = !self.parameter.item().allowed_values().is_empty()
            && self.planner.templates.operation_index.only_reads(call.operation);
        if let Some(size) = list.parameter(ListParameter::PageSize).filter(|_| is_choice) {
            let page = steps.send(&size.set(&call, Expr::Literal(1.into())), "short page");
            steps.assert(Weight::Optional, Selection::reply(page, &list.listing.list), Test::HasSize(1));
        }
        let title = match self.planner.operation(&list.call).usual_method.as_str() {
            "DELETE" => format!("deletes only {} that fit {name}", list.noun),
            _ => format!("filters {} by {}", list.noun, name.split_once('.').map_or(&*name, |(_, rest)| rest)),
        };
        steps.finish(list.call.operation, Topic::Filter(name), title)
    }
}
