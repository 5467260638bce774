//! All that was seen at one field of many replies.

use std::collections::BTreeMap;

use antigen_openapi::{DOCUMENT_FIELDS, Shape};
use serde_json::Value;

use crate::words;

/// The keys under which an error body repeats the request.
pub const ECHOES: &str = "input request body data value received";

#[derive(Debug, Clone, Default)]
pub struct ObservedSchema {
    pub seen: usize,
    pub nulls: usize,
    /// The strings, numbers and booleans.
    pub scalars: Vec<Value>,
    pub arrays: usize,
    pub objects: usize,
    pub empty_arrays: usize,
    pub empty_objects: usize,
    pub items: Option<Box<ObservedSchema>>,
    pub members: BTreeMap<String, ObservedSchema>,
    /// Takes the place of `members` where the keys are data.
    pub values: Option<Box<ObservedSchema>>,
    /// The objects of each alternative, by its number, where a field tells them apart.
    pub variants: BTreeMap<usize, ObservedSchema>,
}

impl ObservedSchema {
    /// Of a document, only the outermost fields are kept.
    pub fn of_replies<'v>(replies: impl IntoIterator<Item = &'v Value>, shape: &Shape<'_>) -> Self {
        let mut form = Self::of(replies, shape);
        // The faults are planned by a count of their own. The margin keeps every field that gets one checked.
        if form.size() > DOCUMENT_FIELDS + DOCUMENT_FIELDS / 4 {
            form.keep_outermost();
        }
        form
    }

    fn keep_outermost(&mut self) {
        self.variants.clear();
        self.items.iter_mut().for_each(|items| items.keep_outermost());
        for field in self.members.values_mut().chain(self.values.as_deref_mut()) {
            (field.members, field.variants, field.items, field.values) = Default::default();
        }
    }

    fn of<'v>(values: impl IntoIterator<Item = &'v Value>, shape: &Shape<'_>) -> Self {
        let mut form = Self::default();
        form.add_all(values.into_iter().collect(), shape);
        form
    }

    fn add_all(&mut self, values: Vec<&Value>, shape: &Shape<'_>) {
        if let Some((key, tags)) = values.iter().any(|it| it.is_object()).then(|| shape.discriminator()).flatten() {
            for (index, tag) in tags.into_iter().enumerate() {
                let own: Vec<&Value> = values.iter().copied().filter(|value| value[key] == *tag).collect();
                self.variants.extend((!own.is_empty()).then(|| (index, Self::of_variant(own, &shape.variant(index)))));
            }
        }
        self.add_values(values, shape);
    }

    fn of_variant(values: Vec<&Value>, shape: &Shape<'_>) -> Self {
        let mut form = Self::default();
        form.add_values(values, shape);
        form
    }

    fn add_values(&mut self, values: Vec<&Value>, shape: &Shape<'_>) {
        let mut items = Vec::new();
        let mut members: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for value in values {
            self.seen += 1;
            match value {
                Value::Null => self.nulls += 1,
                Value::Array(elements) => {
                    self.arrays += 1;
                    self.empty_arrays += usize::from(elements.is_empty());
                    items.extend(elements);
                }
                Value::Object(object) => {
                    self.objects += 1;
                    self.empty_objects += usize::from(object.is_empty());
                    object.iter().for_each(|(key, member)| members.entry(key).or_default().push(member));
                }
                _ if self.scalars.last() == Some(value) => {}
                _ => self.scalars.push(value.clone()),
            }
        }
        self.items = (!items.is_empty()).then(|| Box::new(Self::of(items, &shape.items())));
        if members.is_empty() {
            return;
        }
        let is_map = shape.values().json_type().is_some() || members.keys().any(|key| words::looks_like_data(key));
        if is_map && shape.declared_keys().is_empty() {
            self.values = Some(Box::new(Self::of(members.into_values().flatten(), &shape.values())));
        } else {
            members.retain(|key, _| shape.declares(key) || !words::looks_like_data(key));
            let member = |(key, values): (&str, Vec<&Value>)| (key.to_owned(), Self::of(values, &shape.member(key)));
            self.members = members.into_iter().map(member).collect();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.seen += other.seen;
        self.nulls += other.nulls;
        self.arrays += other.arrays;
        self.objects += other.objects;
        self.empty_arrays += other.empty_arrays;
        self.empty_objects += other.empty_objects;
        self.scalars.extend(other.scalars.iter().cloned());
        for (own, others) in [(&mut self.items, &other.items), (&mut self.values, &other.values)] {
            others.iter().for_each(|form| own.get_or_insert_default().merge(form));
        }
        for (key, member) in &other.members {
            self.members.entry(key.clone()).or_default().merge(member);
        }
        for (index, variant) in &other.variants {
            self.variants.entry(*index).or_default().merge(variant);
        }
        if let Some(values) = &mut self.values {
            std::mem::take(&mut self.members).values().for_each(|member| values.merge(member));
        }
    }

    /// Without the nested objects in which an error body repeats the request.
    pub fn outline(mut self, shape: &Shape<'_>) -> Self {
        let member = |(key, mut form): (String, Self)| {
            let shape = shape.member(&key);
            if shape.declared_keys().is_empty() && words::mentions(&key, ECHOES) {
                (form.members, form.values) = (BTreeMap::new(), None);
            }
            (key, form.outline(&shape))
        };
        self.members = self.members.into_iter().map(member).collect();
        self.items = self.items.map(|items| Box::new(items.outline(&shape.items())));
        self
    }

    /// How many fields it has, at all depths.
    pub fn size(&self) -> usize {
        let children = self.members.values().chain(self.items.as_deref()).chain(self.values.as_deref());
        1 + children.map(Self::size).sum::<usize>()
    }

    /// The members in the spec's order, then those that it does not declare.
    pub fn ordered_members(&self, shape: &Shape<'_>) -> Vec<(&str, &Self)> {
        let declared = shape.declared_keys();
        let mut members: Vec<_> = self.members.iter().map(|(key, member)| (key.as_str(), member)).collect();
        members.sort_by_key(|(key, _)| declared.iter().position(|known| known == key).unwrap_or(usize::MAX));
        members
    }
}
