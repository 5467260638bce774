//! What the spec says about one value, merged across `$ref`, `allOf`, `oneOf` and `anyOf`.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::schema::{JsonType, Limits, Schema, SchemaId, Xml};

/// How far `requires` looks into alternatives of alternatives. Their number multiplies at each level.
const MAX_CHOICE_DEPTH: usize = 2;

#[derive(Clone)]
pub struct Shape<'a> {
    table: &'a [Schema],
    roots: Arc<[Part]>,
    /// The roots and all that they include, outermost first.
    parts: Arc<[Part]>,
}

#[derive(Clone, Copy)]
struct Part {
    id: SchemaId,
    /// False for one of several alternatives.
    certain: bool,
}

impl<'a> Shape<'a> {
    /// The shape of a value that the spec says nothing about.
    pub fn unknown() -> Self {
        Self::of(&[], None)
    }

    pub(crate) fn of(table: &'a [Schema], id: Option<SchemaId>) -> Self {
        Self::merge(table, id.map(|id| Part { id, certain: true }).into_iter().collect(), None)
    }

    /// With a `choice`, takes that one of each set of alternatives and leaves out the others.
    fn merge(table: &'a [Schema], roots: Arc<[Part]>, choice: Option<usize>) -> Self {
        let mut found: IndexMap<SchemaId, bool> = IndexMap::new();
        let mut waiting: Vec<Part> = roots.iter().rev().copied().collect();
        while let Some(Part { id, certain }) = waiting.pop() {
            if found.get(&id).is_some_and(|known| *known || !certain) {
                continue;
            }
            found.insert(id, certain);
            let schema = &table[id.0];
            let (nulls, mut real): (Vec<_>, Vec<_>) = schema.alternatives.iter().partition(|id| table[id.0].only_null);
            if let Some(choice) = choice.filter(|_| !real.is_empty()) {
                real = vec![real[choice % real.len()]];
            }
            let is_only = certain && real.len() == 1;
            waiting.extend(nulls.into_iter().map(|id| Part { id, certain: false }));
            waiting.extend(real.into_iter().rev().map(|id| Part { id, certain: is_only }));
            waiting.extend(schema.all_of.iter().rev().map(|&id| Part { id, certain }));
        }
        Self { table, roots, parts: found.into_iter().map(|(id, certain)| Part { id, certain }).collect() }
    }

    pub fn member(&self, key: &str) -> Self {
        if self.declares(key) { self.descend(|schema| schema.properties.get(key).copied()) } else { self.values() }
    }

    pub fn items(&self) -> Self {
        self.descend(|schema| schema.items)
    }

    /// The shape of the members that are not declared by name.
    pub fn values(&self) -> Self {
        self.descend(|schema| schema.additional)
    }

    /// The shape of the names of those members.
    pub fn key_names(&self) -> Self {
        self.descend(|schema| schema.key_names)
    }

    /// The shapes of the first elements, where the list is a tuple.
    pub fn tuple(&self) -> Vec<Self> {
        self.certain().flat_map(|schema| &schema.tuple).map(|&id| Self::of(self.table, Some(id))).collect()
    }

    fn descend(&self, child: impl Fn(&Schema) -> Option<SchemaId>) -> Self {
        let step = |part: &Part| Some(Part { id: child(&self.table[part.id.0])?, ..*part });
        let mut roots: Vec<Part> = self.parts.iter().filter_map(step).collect();
        if let [only] = &mut roots[..] {
            only.certain = true;
        }
        Self::merge(self.table, roots.into(), None)
    }

    /// How many alternatives the value has; 1 where there is no choice.
    pub fn variant_count(&self) -> usize {
        let count = |schema: &Schema| schema.alternatives.iter().filter(|id| !self.table[id.0].only_null).count();
        self.all().map(count).max().unwrap_or(0).max(1)
    }

    /// This shape, narrowed to one of its alternatives.
    pub fn variant(&self, index: usize) -> Self {
        Self::merge(self.table, self.roots.clone(), Some(index))
    }

    /// The field that tells the alternatives apart, and its value in each of them.
    pub fn discriminator(&self) -> Option<(&'a str, Vec<&'a Value>)> {
        let count = Some(self.variant_count()).filter(|count| *count > 1)?;
        let variants: Vec<Self> = (0..count).map(|index| self.variant(index)).collect();
        variants[0].declared_keys().into_iter().find_map(|key| {
            let value = |variant: &Self| {
                let member = variant.member(key);
                member.tag().or(if let [only] = member.allowed_values() { Some(only) } else { None })
            };
            let values: Vec<&Value> = variants.iter().map(value).collect::<Option<_>>()?;
            (1..count).all(|index| !values[..index].contains(&values[index])).then_some((key, values))
        })
    }

    pub fn declares(&self, key: &str) -> bool {
        self.all().any(|schema| schema.properties.contains_key(key))
    }

    pub fn has_data_keys(&self) -> bool {
        self.all().any(|schema| schema.additional.is_some())
    }

    /// Whether the spec rules out keys that it does not declare.
    pub fn is_closed(&self) -> bool {
        let mut objects = self.all().filter(|schema| !schema.properties.is_empty()).peekable();
        !self.has_data_keys()
            && (self.certain().any(|schema| schema.closed)
                || objects.peek().is_some() && objects.all(|schema| schema.closed))
    }

    /// The keys that a reply may hold.
    pub fn declared_keys(&self) -> Vec<&'a str> {
        self.keys_without(|schema| schema.write_only)
    }

    /// The keys that a request may hold.
    pub fn writable_keys(&self) -> Vec<&'a str> {
        self.keys_without(|schema| schema.read_only)
    }

    pub fn write_only_keys(&self) -> Vec<&'a str> {
        self.keys_where(|key| self.member(key).certain().any(|schema| schema.write_only))
    }

    fn keys_without(&self, is_marked: impl Fn(&Schema) -> bool) -> Vec<&'a str> {
        self.keys_where(|key| !self.member(key).certain().any(&is_marked))
    }

    pub fn keys_where(&self, holds: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let keys: IndexSet<&str> = self.all().flat_map(|schema| schema.properties.keys()).map(String::as_str).collect();
        keys.into_iter().filter(|key| holds(key)).collect()
    }

    /// Whether the object must hold `key`, whichever alternative it is.
    pub fn requires(&self, key: &str) -> bool {
        self.requires_within(key, MAX_CHOICE_DEPTH)
    }

    fn requires_within(&self, key: &str, depth: usize) -> bool {
        let in_every_alternative = |schema: &Schema| {
            let mut real = schema.alternatives.iter().filter(|id| !self.table[id.0].only_null).peekable();
            real.peek().is_some() && real.all(|&id| Self::of(self.table, Some(id)).requires_within(key, depth - 1))
        };
        self.certain().any(|schema| schema.required.iter().any(|required| required == key))
            || depth > 0 && self.certain().any(in_every_alternative)
    }

    /// False when the spec does not say.
    pub fn is_nullable(&self) -> bool {
        self.all().any(|schema| schema.nullable)
    }

    /// False when the spec does not say.
    pub fn forbids_null(&self) -> bool {
        let says_what =
            |schema: &Schema| schema.json_type.is_some() || !schema.properties.is_empty() || !schema.allowed.is_empty();
        let allows_anything = |&id: &SchemaId| !Self::of(self.table, Some(id)).all().any(says_what);
        !self.is_nullable()
            && (self.certain().any(says_what)
                || self.all().any(says_what)
                    && !self.all().flat_map(|schema| &schema.alternatives).any(allows_anything))
    }

    /// The stated type, or the one that the keywords imply. Among alternatives, the first one's.
    pub fn json_type(&self) -> Option<JsonType> {
        let implied = |schema: &Schema| {
            let is_object = !schema.properties.is_empty() || schema.additional.is_some();
            let is_array = schema.items.is_some() || !schema.tuple.is_empty();
            is_object.then_some(JsonType::Object).or(is_array.then_some(JsonType::Array))
        };
        self.all().find_map(|schema| schema.json_type).or_else(|| self.all().find_map(implied))
    }

    /// The name of the schema that the value refers to.
    pub fn name(&self) -> Option<&'a str> {
        self.certain().find_map(|schema| schema.name.as_deref())
    }

    pub fn description(&self) -> Option<&'a str> {
        self.certain().find_map(|schema| schema.description.as_deref())
    }

    pub fn format(&self) -> Option<&'a str> {
        let format = self.certain().find_map(|schema| schema.format.as_deref())?;
        // Some generators add the version, as in `uuid4`.
        Some(if format == "guid" || format.starts_with("uuid") { "uuid" } else { format })
    }

    pub fn media_type(&self) -> Option<&'a str> {
        self.certain().find_map(|schema| schema.media_type.as_deref())
    }

    pub fn xml(&self) -> Xml {
        self.certain().find_map(|schema| schema.xml.clone()).unwrap_or_default()
    }

    pub fn pattern(&self) -> Option<&'a str> {
        self.certain().find_map(|schema| schema.pattern.as_deref())
    }

    /// The values of `enum` or `const`, without null. Empty where any value will do.
    pub fn allowed_values(&self) -> &'a [Value] {
        self.certain().map(|schema| &schema.allowed[..]).find(|values| !values.is_empty()).unwrap_or_default()
    }

    /// What a discriminator's field must be in the alternative that was chosen.
    pub fn tag(&self) -> Option<&'a Value> {
        self.certain().find_map(|schema| schema.tag.as_ref())
    }

    pub fn default_value(&self) -> Option<&'a Value> {
        self.certain().find_map(|schema| schema.default.as_ref())
    }

    pub fn examples(&self) -> Vec<&'a Value> {
        self.certain().flat_map(|schema| &schema.examples).collect()
    }

    pub fn is_deprecated(&self) -> bool {
        self.certain().any(|schema| schema.deprecated)
    }

    /// The tightest of the bounds that apply.
    pub fn limits(&self) -> Limits {
        let all = || self.certain().map(|schema| schema.limits);
        Limits {
            minimum: all().filter_map(|limits| limits.minimum).reduce(f64::max),
            maximum: all().filter_map(|limits| limits.maximum).reduce(f64::min),
            above: all().filter_map(|limits| limits.above).reduce(f64::max),
            below: all().filter_map(|limits| limits.below).reduce(f64::min),
            multiple_of: all().find_map(|limits| limits.multiple_of),
            min_length: all().filter_map(|limits| limits.min_length).max(),
            max_length: all().filter_map(|limits| limits.max_length).min(),
            min_items: all().filter_map(|limits| limits.min_items).max(),
            max_items: all().filter_map(|limits| limits.max_items).min(),
            unique_items: all().any(|limits| limits.unique_items),
        }
    }

    fn all(&self) -> impl Iterator<Item = &'a Schema> {
        self.parts.iter().map(|part| &self.table[part.id.0])
    }

    fn certain(&self) -> impl Iterator<Item = &'a Schema> {
        self.parts.iter().filter(|part| part.certain).map(|part| &self.table[part.id.0])
    }
}
