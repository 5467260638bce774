//! The fields that a write can set, and values for them that differ or that have an order.

use antigen_openapi::{JsonType, Shape};
use serde_json::Value;

use super::Planner;
use super::plan::at;
use crate::call::{Call, Change, Expr, OperationId, Part, Unique};
use crate::request::may_be_switched_on;
use crate::value::{Key, last_name};
use crate::words;

/// Letters of one case, so that every collation puts them in this order.
const RUNGS: [&str; 3] = ["alfa", "mike", "zulu"];
/// A second field for a body that takes any.
const SPARE_FIELD: &str = "label";

#[derive(Clone)]
pub struct Attribute<'a> {
    pub keys: Vec<Key>,
    pub shape: Shape<'a>,
    pub value: Expr,
    pub is_required: bool,
}

impl<'a> Planner<'a> {
    pub(super) fn attributes(&self, write: OperationId) -> Vec<Attribute<'a>> {
        let call = self.templates.fullest.get(&write).unwrap_or(self.templates.call(write));
        let is_json = self.operation(call).body.as_ref().is_none_or(|it| antigen_openapi::is_json(&it.media_type));
        let (body, shape) = (call.body.iter().flat_map(Expr::members), self.body_shape(call));
        let of = |holder: &Shape<'a>, keys: &[Key], (key, value): &(String, Expr)| Attribute {
            keys: Key::name(key).after(keys),
            shape: holder.member(key),
            value: value.clone(),
            is_required: holder.requires(key),
        };
        let mut found = Vec::new();
        for member @ (key, value) in body.clone() {
            if !matches!(value, Expr::Object(_)) || !is_json || key != "data" && body.clone().count() > 1 {
                found.push(of(&shape, &[], member));
                continue;
            }
            let (wrapper, keys) = (shape.member(key), [Key::name(key)]);
            found.extend(value.members().iter().map(|member| of(&wrapper, &keys, member)));
            let spare = (SPARE_FIELD.to_owned(), Expr::Unique(Unique::new(SPARE_FIELD, "")));
            found.extend(
                (wrapper.has_data_keys() && !wrapper.declares(SPARE_FIELD)).then(|| of(&wrapper, &keys, &spare)),
            );
        }
        // The generated `Fields` reads a dot as a step.
        found.retain(|it| !it.name().contains(['.', '[']) && !antigen_ownership::is_password(it.name()));
        found
    }

    pub(super) fn body_shape(&self, call: &Call) -> Shape<'a> {
        self.spec.shape(self.operation(call).body.as_ref().and_then(|body| body.schema))
    }

    /// What turns a write's template into one that sets all its fields.
    pub(super) fn all_fields(&self, write: OperationId) -> Vec<Change> {
        let usual = self.templates.call(write).body.as_ref();
        let others = self.attributes(write).into_iter().filter(|it| usual.and_then(|body| body.at(&it.keys)).is_none());
        others.map(|it| it.set(it.value.clone())).collect()
    }

    /// What makes a maker's template set the fields that an update sends.
    pub(super) fn fields_of(&self, maker: OperationId, update: &Call) -> Vec<Change> {
        let mut changes = self.all_fields(maker);
        changes.retain(|change| update.body.iter().any(|body| body.at(&change.keys).is_some()));
        changes
    }

    /// Gives a field this value, unless the template does.
    pub(super) fn setting(&self, maker: OperationId, attribute: &Attribute<'_>, value: Expr) -> Vec<Change> {
        let usual = self.templates.call(maker).body.as_ref().and_then(|body| body.at(&attribute.keys));
        Vec::from_iter((usual != Some(&value)).then(|| attribute.set(value)))
    }
}

impl Attribute<'_> {
    pub fn name(&self) -> &str {
        last_name(&self.keys)
    }

    pub fn set(&self, value: Expr) -> Change {
        Change { keys: self.keys.clone(), value: Some(value) }
    }

    /// The fields where a reply may show it. The request and the reply may each have a wrapper, or not.
    pub fn field_paths(&self) -> Vec<Vec<Key>> {
        let other =
            if self.keys.len() > 1 { self.keys[1..].to_vec() } else { [&[Key::name("data")], &self.keys[..]].concat() };
        vec![self.keys.clone(), other]
    }

    /// `value`, as it was sent at this position. Of a list, the first element.
    pub fn as_sent(&self, value: &Expr, position: usize) -> Expr {
        match value {
            Expr::Literal(_) => value.clone(),
            Expr::List(items) if matches!(items.first(), Some(Expr::Literal(_))) => items[0].clone(),
            Expr::List(_) => at(position, Part::Sent, &Key::First.after(&self.keys)),
            _ => at(position, Part::Sent, &self.keys),
        }
    }

    pub fn is_unique_text(&self) -> bool {
        matches!(self.value, Expr::Unique(_))
    }

    /// Two values that are never the same. The first is not the default.
    pub fn pair(&self) -> Option<[Expr; 2]> {
        let (mut allowed, value) = (self.shape.allowed_values().to_vec(), self.value.clone());
        allowed.sort_by_key(|it| Some(it) == self.shape.default_value());
        match (&value, &allowed[..]) {
            (Expr::Given(..), _) => None,
            (_, [one, .., other]) => Some([one, other].map(|it| Expr::Literal(it.clone()))),
            (Expr::Literal(Value::Bool(_)), _) => {
                may_be_switched_on(self.name()).then(|| [true, false].map(|it| Expr::Literal(it.into())))
            }
            (Expr::List(items), _) => {
                let item = Attribute { shape: self.shape.items(), value: items.first()?.clone(), ..self.clone() };
                Some(item.pair()?.map(|it| Expr::List(vec![it])))
            }
            _ if value.is_fresh() => Some([value.clone(), value]),
            _ => self.ladder().map(|[low, _, high]| [high, low]),
        }
    }

    /// False, zero or an empty list, where the field takes that.
    pub fn blank(&self) -> Option<Expr> {
        let limits = self.shape.limits();
        let takes_zero =
            limits.minimum == Some(0.0) && limits.above.is_none() && self.shape.allowed_values().is_empty();
        match &self.value {
            Expr::Literal(Value::Bool(_)) => may_be_switched_on(self.name()).then(|| Expr::Literal(false.into())),
            Expr::Literal(Value::Number(_)) => takes_zero.then(|| Expr::Literal(0.into())),
            Expr::List(_) => (limits.min_items.unwrap_or(0) == 0).then(|| Expr::List(Vec::new())),
            _ => None,
        }
    }

    /// Three values, rising.
    pub fn ladder(&self) -> Option<[Expr; 3]> {
        let (limits, shape) = (self.shape.limits(), &self.shape);
        let is_free = shape.pattern().is_none() && limits.min_length.unwrap_or(0) <= Unique::LENGTH;
        let texts = |start: &str, suffix: &str| {
            let length = start.len() + RUNGS[0].len() + Unique::LENGTH + suffix.len();
            let fits = is_free && limits.max_length.is_none_or(|most| most >= length);
            fits.then(|| RUNGS.map(|rung| Expr::Unique(Unique::new(&format!("{start}{rung}"), suffix))))
        };
        match &self.value {
            _ if !shape.allowed_values().is_empty() => None,
            Expr::Unique(unique) if unique.prefix.chars().all(char::is_alphabetic) => texts("", &unique.suffix),
            Expr::Unique(url) if url.prefix.ends_with('/') => texts(&url.prefix, &url.suffix),
            Expr::Literal(Value::String(text)) if shape.format().is_none() && !words::is_time(text) => texts("", ""),
            Expr::HoursFromNow(hours) => Some([0, 24, 48].map(|it| Expr::HoursFromNow(hours + it))),
            Expr::DaysFromNow(days) => Some([0, 1, 2].map(|it| Expr::DaysFromNow(days + it))),
            Expr::Literal(Value::Number(usual)) => {
                let step = limits.multiple_of.unwrap_or(1.0).max(1.0);
                let fits = |it: f64| {
                    limits.minimum.is_none_or(|least| it >= least)
                        && limits.maximum.is_none_or(|most| it <= most)
                        && limits.above.is_none_or(|bound| it > bound)
                        && limits.below.is_none_or(|bound| it < bound)
                };
                let starts = [0.0, -1.0, -2.0].map(|shift| usual.as_f64().unwrap_or(0.0).ceil() + shift * step);
                let start = starts.into_iter().find(|it| fits(*it) && fits(it + 2.0 * step))?;
                Some([0.0, 1.0, 2.0].map(|rung| Expr::Literal(((start + rung * step) as i64).into())))
            }
            _ => None,
        }
    }

    pub fn is_of_type(&self, kind: Option<JsonType>) -> bool {
        let own = if matches!(self.value, Expr::List(_)) { self.shape.items() } else { self.shape.clone() }.json_type();
        let plain = |kind| if kind == JsonType::Integer { JsonType::Number } else { kind };
        own.zip(kind).is_none_or(|(own, kind)| plain(own) == plain(kind))
    }
}
