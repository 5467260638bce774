//! Schemas as a flat table whose entries refer to each other by index, so that a cycle costs nothing.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::Value;

use crate::documents::{Documents, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SchemaId(pub(crate) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl JsonType {
    /// `1.0` is an integer.
    pub fn accepts(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Array => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

/// The bounds on a value. Each applies to the types that it makes sense for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub above: Option<f64>,
    pub below: Option<f64>,
    pub multiple_of: Option<f64>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub min_items: Option<usize>,
    pub max_items: Option<usize>,
    pub unique_items: bool,
}

impl Limits {
    pub fn allows(&self, number: f64) -> bool {
        self.minimum.is_none_or(|bound| number >= bound)
            && self.maximum.is_none_or(|bound| number <= bound)
            && self.above.is_none_or(|bound| number > bound)
            && self.below.is_none_or(|bound| number < bound)
            && self.multiple_of.is_none_or(|step| (number / step - (number / step).round()).abs() <= 1e-6)
    }
}

/// How a value is written in XML.
#[derive(Debug, Clone, Default)]
pub struct Xml {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub is_attribute: bool,
    /// Whether a list has an element of its own around its items.
    pub is_wrapped: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Schema {
    /// The name under which references know it.
    pub name: Option<String>,
    pub description: Option<String>,
    pub json_type: Option<JsonType>,
    pub nullable: bool,
    pub only_null: bool,
    pub read_only: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub format: Option<String>,
    /// What a string holds, such as `image/png`.
    pub media_type: Option<String>,
    pub pattern: Option<String>,
    pub limits: Limits,
    pub xml: Option<Xml>,
    pub allowed: Vec<Value>,
    /// The value by which a discriminator names the alternative that this field is in.
    pub tag: Option<Value>,
    pub default: Option<Value>,
    pub examples: Vec<Value>,
    pub properties: IndexMap<String, SchemaId>,
    pub required: Vec<String>,
    /// The schema of undeclared keys, where the spec says that there are some.
    pub additional: Option<SchemaId>,
    /// The schema of those keys themselves.
    pub key_names: Option<SchemaId>,
    pub closed: bool,
    pub items: Option<SchemaId>,
    pub tuple: Vec<SchemaId>,
    pub all_of: Vec<SchemaId>,
    /// From `oneOf` and `anyOf`.
    pub alternatives: Vec<SchemaId>,
}

pub(crate) struct SchemaTable<'a> {
    documents: &'a Documents,
    schemas: Vec<Schema>,
    ids: HashMap<*const Value, SchemaId>,
    /// A queue, because chains of references are too long for recursion in large specs.
    unread: Vec<(SchemaId, Node<'a>)>,
    /// The references by which a schema extends another. They mean the parent alone, and not its children too.
    extensions: HashSet<*const Value>,
}

impl<'a> SchemaTable<'a> {
    pub fn new(documents: &'a Documents) -> Self {
        Self { documents, schemas: Vec::new(), ids: HashMap::new(), unread: Vec::new(), extensions: HashSet::new() }
    }

    pub fn add(&mut self, node: Node<'a>) -> SchemaId {
        *self.ids.entry(node.value).or_insert_with(|| {
            let id = SchemaId(self.schemas.len());
            self.schemas.push(Schema::default());
            self.unread.push((id, node));
            id
        })
    }

    /// An object whose members are given one by one, as Swagger 2.0 gives the fields of a form.
    pub fn add_object(&mut self, properties: IndexMap<String, SchemaId>, required: Vec<String>) -> SchemaId {
        self.schemas.push(Schema { json_type: Some(JsonType::Object), properties, required, ..Schema::default() });
        SchemaId(self.schemas.len() - 1)
    }

    pub fn finish(mut self) -> Vec<Schema> {
        while let Some((id, node)) = self.unread.pop() {
            let schema = self.read(node);
            self.schemas[id.0] = Schema { name: self.schemas[id.0].name.take(), ..schema };
        }
        self.schemas
    }

    fn read(&mut self, node: Node<'a>) -> Schema {
        let mut schema = read_keywords(node);
        schema.all_of.extend(node.text("$ref").and_then(|reference| self.add_target(node, reference)));
        if !self.extensions.contains(&std::ptr::from_ref(node.value)) {
            schema.alternatives.extend(self.add_children(node));
        }
        self.extensions.extend(node.list("allOf").map(|it| std::ptr::from_ref(it.value)));
        schema.all_of.extend(node.list("allOf").map(|part| self.add(part)));
        schema
            .alternatives
            .extend(node.list("oneOf").chain(node.list("anyOf")).map(|it| self.add_alternative(node, it)));
        // `type: [string, number]` allows either.
        let types: Vec<JsonType> = node.list("type").filter_map(|name| json_type(name.value.as_str()?)).collect();
        for &kind in types.iter().filter(|_| types.len() > 1) {
            self.schemas.push(Schema { json_type: Some(kind), ..Schema::default() });
            schema.alternatives.push(SchemaId(self.schemas.len() - 1));
            schema.json_type = None;
        }
        for (key, member) in node.map("properties").filter(|(_, member)| lacks_item_type(*member)) {
            self.documents.warn(member, key, &format!("The array {key} has no `items`, so any element will do"));
        }
        schema.properties.extend(node.map("properties").map(|(key, member)| (key.to_owned(), self.add(member))));
        schema.tuple.extend(node.list("prefixItems").chain(node.list("items")).map(|item| self.add(item)));
        schema.items = node.get("items").filter(|items| items.value.is_object()).map(|items| self.add(items));
        let additional = node.get("additionalProperties").filter(|node| node.value != &Value::Bool(false));
        schema.key_names = node.get("propertyNames").map(|names| self.add(names));
        let patterned = node.map("patternProperties").next().map(|(_, member)| member);
        schema.additional = patterned.or(additional).map(|member| self.add(member));
        schema
    }

    /// With a discriminator, the alternative also fixes the value of that field.
    fn add_alternative(&mut self, choice: Node<'a>, alternative: Node<'a>) -> SchemaId {
        let id = self.add(alternative);
        let Some((discriminator, reference)) = choice.get("discriminator").zip(alternative.text("$ref")) else {
            return id;
        };
        self.tagged(id, discriminator, reference)
    }

    /// The schemas that extend the one that `node` refers to, if that has a discriminator and names no alternatives.
    fn add_children(&mut self, node: Node<'a>) -> Vec<SchemaId> {
        let Some((reference, parent)) = node.text("$ref").zip(self.documents.resolve(node)) else { return Vec::new() };
        let is_parent = |_: &Node<'a>| parent.get("oneOf").or(parent.get("anyOf")).is_none();
        let (Some(discriminator), Some((folder, _))) =
            (parent.get("discriminator").filter(is_parent), reference.rsplit_once('/'))
        else {
            return Vec::new();
        };
        let extends = |(_, sibling): &(&str, Node<'a>)| {
            let mut parts = sibling.list("allOf").filter_map(|part| self.documents.resolve(part));
            parts.any(|part| std::ptr::eq(part.value, parent.value))
        };
        let children: Vec<_> =
            self.documents.follow(node, folder).into_iter().flat_map(Node::entries).filter(extends).collect();
        let add = |(name, child): (&str, Node<'a>)| {
            let id = self.add(child);
            self.tagged(id, discriminator, &format!("{folder}/{name}"))
        };
        children.into_iter().map(add).collect()
    }

    /// Swagger 2.0 gives a discriminator by its field's name alone.
    fn tagged(&mut self, id: SchemaId, discriminator: Node<'a>, reference: &str) -> SchemaId {
        let Some(key) = discriminator.text("propertyName").or(discriminator.value.as_str()) else { return id };
        let name = reference.rsplit('/').next().unwrap_or(reference);
        let names_it = |(_, target): &(&str, Node)| target.value == reference || target.value == name;
        let tag = discriminator.map("mapping").find(names_it).map_or(name, |(tag, _)| tag);
        self.schemas.push(Schema { tag: Some(tag.into()), ..Schema::default() });
        let properties = IndexMap::from([(key.to_owned(), SchemaId(self.schemas.len() - 1))]);
        self.schemas.push(Schema { all_of: vec![id], properties, required: vec![key.to_owned()], ..Schema::default() });
        SchemaId(self.schemas.len() - 1)
    }

    fn add_target(&mut self, node: Node<'a>, reference: &str) -> Option<SchemaId> {
        self.documents.resolve(node)?;
        let id = self.add(self.documents.follow(node, reference)?);
        let last = reference.rsplit('/').next().unwrap_or(reference);
        let name = if reference.contains('#') { last } else { last.split('.').next().unwrap_or(last) };
        self.schemas[id.0].name.get_or_insert_with(|| name.to_owned());
        Some(id)
    }
}

fn lacks_item_type(node: Node<'_>) -> bool {
    let keys = ["items", "prefixItems", "$ref", "allOf", "oneOf", "anyOf"];
    node.text("type") == Some("array") && keys.iter().all(|key| node.get(key).is_none())
}

/// Everything that refers to no other schema.
fn read_keywords(node: Node<'_>) -> Schema {
    let text = |key| node.text(key).map(str::to_owned);
    let values = |key| node.list(key).map(|item| item.value.clone());
    let value = |key| node.value.get(key).filter(|value| !value.is_null()).cloned();
    let types: Vec<&str> =
        node.text("type").into_iter().chain(node.list("type").filter_map(|name| name.value.as_str())).collect();
    Schema {
        description: text("description"),
        json_type: types.iter().find_map(|name| json_type(name)),
        nullable: node.flag("nullable")
            || node.flag("x-nullable")
            || types.contains(&"null")
            || values("enum").any(|value| value.is_null()),
        only_null: types == ["null"],
        read_only: node.flag("readOnly"),
        write_only: node.flag("writeOnly"),
        deprecated: node.flag("deprecated"),
        format: if types == ["file"] { Some("binary") } else { node.text("format").or(content_format(node)) }
            .map(str::to_owned),
        media_type: text("contentMediaType"),
        pattern: text("pattern"),
        limits: read_limits(node),
        xml: node.get("xml").map(|xml| Xml {
            name: xml.text("name").map(str::to_owned),
            namespace: xml.text("namespace").map(str::to_owned),
            is_attribute: xml.flag("attribute"),
            is_wrapped: xml.flag("wrapped"),
        }),
        allowed: values("enum").filter(|value| !value.is_null()).chain(value("const")).collect(),
        default: value("default"),
        examples: value("example").into_iter().chain(value("x-example")).chain(values("examples")).collect(),
        required: node.list("required").filter_map(|key| key.value.as_str().map(str::to_owned)).collect(),
        closed: node.value.get("additionalProperties") == Some(&Value::Bool(false)),
        ..Schema::default()
    }
}

/// OpenAPI 3.1 says with these two keywords what 3.0 says with the formats `byte` and `binary`.
fn content_format(node: Node<'_>) -> Option<&'static str> {
    match (node.text("contentEncoding"), node.text("contentMediaType")) {
        (Some("base64"), _) => Some("byte"),
        (None, Some(media_type)) if crate::is_json(media_type) => Some("json"),
        (None, Some(media_type)) if !media_type.starts_with("text/") => Some("binary"),
        _ => None,
    }
}

fn read_limits(node: Node<'_>) -> Limits {
    // Some generators write 5 as 5.0 or as "5".
    let number = |key| {
        node.value.get(key).and_then(|it| it.as_f64().or_else(|| it.as_str()?.parse().ok())).filter(|it| it.is_finite())
    };
    let count = |key| number(key).filter(|count| *count >= 0.0).map(|count| count as usize);
    // Before OpenAPI 3.1, an exclusive bound is a flag beside the inclusive one.
    let exclusive = |key, inclusive| if node.flag(key) { number(inclusive) } else { number(key) };
    Limits {
        minimum: number("minimum"),
        maximum: number("maximum"),
        above: exclusive("exclusiveMinimum", "minimum"),
        below: exclusive("exclusiveMaximum", "maximum"),
        multiple_of: number("multipleOf").filter(|step| *step > 0.0),
        min_length: count("minLength"),
        max_length: count("maxLength"),
        min_items: count("minItems"),
        max_items: count("maxItems"),
        unique_items: node.flag("uniqueItems"),
    }
}

fn json_type(name: &str) -> Option<JsonType> {
    Some(match name {
        "string" | "file" => JsonType::String,
        "integer" => JsonType::Integer,
        "number" => JsonType::Number,
        "boolean" => JsonType::Boolean,
        "array" => JsonType::Array,
        "object" => JsonType::Object,
        _ => return None,
    })
}
