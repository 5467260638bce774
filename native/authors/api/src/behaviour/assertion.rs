//! What a step says about its reply. Exploring judges it here, as the generated test will.

use serde_json::Value;

use crate::call::{Expr, Part, Source};
use crate::expect::{Path, Step};
use crate::run::Run;
use crate::value::{Key, is_scalar, last_name, nodes, plain_text, same, value_at};
use crate::words;

/// A longer text is no state, and may be anything.
const MAX_STATE_LENGTH: usize = 20;
/// How many of an object's values stand for it.
const MAX_PARTS: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct Assertion {
    pub selection: Selection,
    pub test: Test,
    pub weight: Weight,
}

/// Values of the exchange at this position of the run.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    pub position: usize,
    pub part: Part,
    pub path: Path,
    /// Narrows them to the first that has this value in this field.
    pub entry: Option<(Vec<Key>, Expr)>,
}

/// What it means when an assertion does not hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Weight {
    /// The test does without it.
    Optional,
    /// The same, and it says nothing if it held already for the reply at this position.
    OptionalSince(usize),
    /// The plan does not fit this server.
    Needed,
    /// The same, but the next assertion implies it, so the test does not spell it out.
    Precondition,
    /// The server has a bug.
    Decisive,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Equals(Expr),
    Has(Vec<Key>, Expr),
    AtLeast(i64),
    HasSize(usize),
    IsPresent,
    IsMissing,
    /// Missing, null or empty.
    IsBlank,
    IsNotEmpty,
    Contains(Vec<Expr>),
    Lacks(Expr),
    /// Other values may stand between these.
    HasInOrder(Vec<Expr>),
    /// The values of these, one after the other.
    ConsistsOf(Vec<Selection>),
    /// It ends with the path that was asked for at this position.
    LeadsTo(usize),
    /// These fields are as they were in the reply at this position. Those that it lacks are dropped.
    Keeps(usize, Vec<Vec<Key>>),
    /// Stands for the states that differ from those at the first position, and if there is a second, are as in that.
    HasNewState(usize, Option<usize>),
    /// Stands for the fields that only one of two replies has: this, and the one at this position.
    HasOtherFields(usize),
}

impl Selection {
    pub fn reply(position: usize, keys: &[Key]) -> Self {
        Self { position, part: Part::Reply, path: Path::of(keys), entry: None }
    }

    pub fn header(position: usize, name: &str) -> Self {
        Self { position, part: Part::Header, path: Path::of(&[Key::name(name)]), entry: None }
    }

    pub fn seen_in<'r>(&self, run: &'r Run) -> Vec<&'r Value> {
        let has_reply = self.position < run.exchanges.len();
        if has_reply { self.values(run).into_iter().flatten().collect() } else { Vec::new() }
    }

    /// `None` for a field that is not there.
    fn values<'r>(&self, run: &'r Run) -> Vec<Option<&'r Value>> {
        let root = vec![Some(run.exchanges[self.position].part(self.part))];
        let values = self.path.0.iter().fold(root, |values, step| {
            let step_into = |value: Option<&'r Value>| match (step, value) {
                (Step::Key(key), Some(value)) => vec![value.get(key)],
                (Step::First, Some(value)) => vec![value.get(0)],
                (Step::Elements, Some(Value::Array(items))) => items.iter().map(Some).collect(),
                _ => vec![None],
            };
            values.into_iter().flat_map(step_into).collect()
        });
        let Some((keys, id)) = &self.entry else { return values };
        let id = run.clone().evaluate(id);
        vec![values.into_iter().flatten().find(|entry| id.is_some() && value_at(entry, keys) == id.as_ref())]
    }
}

impl Assertion {
    pub fn holds(&self, run: &Run) -> bool {
        self.judge(run).unwrap_or(false)
    }

    fn judge(&self, run: &Run) -> Option<bool> {
        let (values, value_of) = (self.selection.values(run), |expr: &Expr| run.clone().evaluate(expr));
        let only = values.first().copied().flatten().filter(|value| !value.is_null());
        let position_of = |wanted: &Value| values.iter().position(|value| value.is_some_and(|it| same(it, wanted)));
        let is_blank = only.is_none_or(|it| it == "" || it.as_array().is_some_and(Vec::is_empty));
        Some(match &self.test {
            Test::Equals(expected) => same(only?, &value_of(expected)?),
            Test::Has(keys, expected) => same(value_at(only?, keys)?, &value_of(expected)?),
            Test::AtLeast(least) => plain_text(only?).parse::<i64>().ok()? >= *least,
            Test::HasSize(size) => only?.as_array()?.len() == *size,
            Test::IsPresent => !values.contains(&None),
            Test::IsMissing => values == [None],
            Test::IsBlank => is_blank,
            Test::IsNotEmpty => !is_blank,
            Test::Contains(all) => all.iter().all(|it| value_of(it).is_some_and(|it| position_of(&it).is_some())),
            Test::Lacks(unwanted) => position_of(&value_of(unwanted)?).is_none(),
            Test::HasInOrder(all) => {
                all.iter().map(|it| position_of(&value_of(it)?)).collect::<Option<Vec<_>>>()?.is_sorted()
            }
            Test::ConsistsOf(parts) => parts.iter().flat_map(|it| it.values(run)).eq(values),
            Test::LeadsTo(position) => only?.as_str()?.ends_with(&run.exchanges[*position].address),
            Test::Keeps(before, fields) => fields.iter().all(|keys| {
                let old = value_at(run.exchanges[*before].part(Part::Reply), keys);
                old.zip(only.and_then(|now| value_at(now, keys))).is_some_and(|(old, now)| same(old, now))
            }),
            Test::HasNewState(..) | Test::HasOtherFields(_) => true,
        })
    }

    /// Fits it to the replies. False if it then says nothing.
    pub fn fit_to(&mut self, run: &Run) -> bool {
        let held_in =
            |position| Self { selection: Selection { position, ..self.selection.clone() }, ..self.clone() }.holds(run);
        match self.weight {
            Weight::Optional => return self.holds(run),
            Weight::OptionalSince(before) => return self.holds(run) && !held_in(before),
            _ => {}
        }
        let Test::Keeps(before, fields) = &mut self.test else { return true };
        let before = run.exchanges[*before].part(Part::Reply);
        fields.retain(|keys| value_at(before, keys).is_some_and(|old| !old.is_null() && !embeds_record(old)));
        !fields.is_empty()
    }

    /// The assertions that it stands for. `None` if the replies do not differ as it says.
    pub fn spelled_out(self, runs: &[Run]) -> Option<Vec<Self>> {
        match self.test {
            Test::HasNewState(since, back_to) => Self::of_new_state(self.selection.position, since, back_to, runs),
            Test::HasOtherFields(other) => Self::of_other_fields([self.selection.position, other], runs),
            Test::Has(ref keys, Expr::At(ref source)) => {
                let sent = runs[0].clone().evaluate(&Expr::At(source.clone()))?;
                let part = |inner: Vec<Key>| {
                    let source = Source { keys: [&source.keys[..], &inner].concat(), ..source.clone() };
                    Self { test: Test::Has([&keys[..], &inner].concat(), Expr::At(source)), ..self.clone() }
                };
                Some(parts_to_compare(&sent).into_iter().map(part).collect())
            }
            Test::Keeps(before, ref fields) => {
                let old = runs[0].exchanges[before].part(Part::Reply);
                let parts = |keys: &Vec<Key>| {
                    let parts = value_at(old, keys).map(parts_to_compare).unwrap_or_default();
                    parts.into_iter().map(|inner| [&keys[..], &inner].concat()).collect::<Vec<_>>()
                };
                Some(vec![Self { test: Test::Keeps(before, fields.iter().flat_map(parts).collect()), ..self }])
            }
            _ => Some(vec![self]),
        }
    }

    fn of_other_fields([one, other]: [usize; 2], runs: &[Run]) -> Option<Vec<Self>> {
        let only_in = |with: usize, without: usize| {
            let is_own = |keys: &Vec<Key>| {
                let has = |run: &Run, position: usize, keys: &[Key]| {
                    value_at(run.exchanges[position].part(Part::Reply), keys).is_some()
                };
                let holder = &keys[..keys.len().saturating_sub(1)];
                let is_field = keys.last().and_then(Key::as_name).is_some_and(|name| !words::looks_like_data(name));
                is_field
                    && runs
                        .iter()
                        .all(|run| has(run, with, keys) && has(run, without, holder) && !has(run, without, keys))
            };
            let keys =
                nodes(runs[0].exchanges[with].part(Part::Reply), 3).into_iter().map(|(keys, _)| keys).find(is_own)?;
            let of = |at, keys, test| Self { selection: Selection::reply(at, keys), test, weight: Weight::Needed };
            // Only an object can be asked for its keys.
            let holder = &keys[..keys.len() - 1];
            let holders = || runs.iter().filter_map(|run| value_at(run.exchanges[without].part(Part::Reply), holder));
            let lack = match () {
                () if holders().all(Value::is_object) => of(without, &keys, Test::IsMissing),
                () if holders().all(Value::is_null) => of(without, holder, Test::IsBlank),
                () => return None,
            };
            Some(vec![of(with, &keys, Test::IsPresent), lack])
        };
        only_in(one, other).or_else(|| only_in(other, one))
    }

    fn of_new_state(position: usize, since: usize, back_to: Option<usize>, runs: &[Run]) -> Option<Vec<Self>> {
        let state =
            |run: &Run, position: usize, keys: &[Key]| match value_at(run.exchanges[position].part(Part::Reply), keys)?
            {
                Value::Array(items) => Some(Test::HasSize(items.len())),
                Value::Null => Some(Test::IsBlank),
                value
                    if is_scalar(value)
                        && plain_text(value).len() <= MAX_STATE_LENGTH
                        && !words::is_time(&plain_text(value)) =>
                {
                    Some(Test::Equals(Expr::Literal(value.clone())))
                }
                value => is_scalar(value).then_some(Test::IsNotEmpty),
            };
        let new_state = |(keys, _): (Vec<Key>, &Value)| {
            let test = state(&runs[0], position, &keys)?;
            let is_steady = |run: &Run| {
                let is_it = |position| state(run, position, &keys).as_ref() == Some(&test);
                is_it(position) && !is_it(since) && back_to.is_none_or(is_it)
            };
            let is_own = !keys.contains(&Key::First) && !words::looks_like_data(last_name(&keys));
            (is_own && runs.iter().all(is_steady)).then(|| Self {
                selection: Selection::reply(position, &keys),
                test,
                weight: Weight::Needed,
            })
        };
        let status = |position: usize| runs[0].exchanges[position].status;
        if status(position) != status(since) {
            return back_to.is_none_or(|it| status(it) == status(position)).then(Vec::new);
        }
        let found: Vec<Self> =
            nodes(runs[0].exchanges[position].part(Part::Reply), 2).into_iter().filter_map(new_state).collect();
        (!found.is_empty()).then_some(found)
    }
}

/// A reference may be shown with the whole of its parent, whose counters and times change in the background.
fn embeds_record(value: &Value) -> bool {
    value.as_object().is_some_and(|members| members.values().any(|member| !member["id"].is_null()))
}

/// A record may gain a field without harm, so it is compared by its values, and never whole.
fn parts_to_compare(value: &Value) -> Vec<Vec<Key>> {
    let below = |key: Key, inner: &Value| {
        parts_to_compare(inner).into_iter().map(move |keys| [std::slice::from_ref(&key), &keys].concat())
    };
    match value {
        Value::Null => Vec::new(),
        Value::Object(members) if !members.keys().any(|key| words::looks_like_data(key)) => {
            members.iter().flat_map(|(key, inner)| below(Key::name(key), inner)).take(MAX_PARTS).collect()
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => below(Key::First, &items[0]).collect(),
        _ => vec![Vec::new()],
    }
}
