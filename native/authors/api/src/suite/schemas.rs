//! Turns checks into JSON Schemas, with the keywords that every draft and every validator reads alike.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use antigen_openapi::JsonType;
use antigen_openapi::words::{camel_case, pascal_case};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::expect::{Check, Detail, EMAIL, Expectation, Path, PresenceCheck, Rule, Step, URI};

const DATE: &str = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$";

#[derive(Default)]
pub struct Schemas {
    /// The name of each of the catalog's schemas.
    names: BTreeMap<String, String>,
    all: BTreeMap<String, Value>,
    /// The name of each schema that was made for a reply, by its text.
    by_text: HashMap<String, String>,
    /// In lower case, since two files may not differ by case alone.
    taken: BTreeSet<String>,
    used: BTreeSet<String>,
}

/// What is known of one field.
#[derive(Default)]
struct Node {
    /// Each holds.
    own: Vec<Map<String, Value>>,
    implied_type: Option<&'static str>,
    required: Vec<String>,
    properties: IndexMap<String, Node>,
    items: Option<Box<Node>>,
    values: Option<Box<Node>>,
    /// By the discriminator and its value.
    variants: IndexMap<(String, String), Node>,
}

impl Schemas {
    pub fn of(mut catalog: BTreeMap<String, Vec<Check>>) -> Self {
        let mut schemas = Self::default();
        catalog.retain(|_, checks| checks.iter().any(|check| !check.rule.types.is_empty() || !check.rule.optional));
        // Errors that the spec does not name mostly look alike, whatever their status.
        let is_error = |name: &&String| name.starts_with("error ") && name.contains('\0');
        for (name, checks) in &catalog {
            let alike = catalog.keys().filter(is_error).filter(|other| is_error(&name) && catalog[*other] == *checks);
            if let [first, _, ..] = alike.collect::<Vec<_>>()[..] {
                let own = schemas.names.get(first).cloned().unwrap_or_else(|| schemas.claim(&["error reply"]));
                schemas.names.insert(name.clone(), own);
                continue;
            }
            let full = name.split('\0').next().unwrap_or_default();
            let own = schemas.claim(&[full.rsplit('.').next().unwrap_or_default(), full]);
            schemas.names.insert(name.clone(), own);
        }
        for (name, checks) in &catalog {
            let root = Node { implied_type: Some("object"), ..schemas.tree(checks) };
            schemas.all.insert(schemas.names[name].clone(), root.schema());
        }
        schemas
    }

    pub fn name_of(&self, schema: &str) -> Option<&String> {
        self.names.get(schema)
    }

    /// The name of a schema that demands all of `expectation`. `subject` names a new one. `None` if it demands nothing.
    pub fn name_for(&mut self, expectation: &Expectation, subject: &str) -> Option<String> {
        let mut root = self.tree(&expectation.checks);
        for (demand, path) in &expectation.demands {
            let own = match demand {
                PresenceCheck::NonEmpty => json!({"not": {"enum": [null, "", [], {}]}}),
                PresenceCheck::NonNull => json!({"not": {"type": "null"}}),
                PresenceCheck::Present => json!({}),
            };
            root.add(&path.0, true, own.as_object().cloned().unwrap_or_default());
        }
        let schema = Some(root.schema()).filter(|schema| *schema != json!({}))?;
        let name = match referred(&schema).filter(|_| schema.as_object().is_some_and(|it| it.len() == 1)) {
            Some(name) => name.to_owned(),
            None => self.by_text.get(&schema.to_string()).cloned().unwrap_or_else(|| {
                let name = self.claim_for(&schema, expectation, subject);
                self.by_text.insert(schema.to_string(), name.clone());
                self.all.insert(name.clone(), schema);
                name
            }),
        };
        self.used.insert(name.clone());
        Some(name)
    }

    /// Those that were asked for, and those that they refer to.
    pub fn into_used(mut self) -> BTreeMap<String, Value> {
        let (mut found, mut waiting) = (BTreeMap::new(), Vec::from_iter(self.used));
        while let Some(name) = waiting.pop() {
            if let Some(schema) = self.all.remove(&name) {
                add_references(&schema, &mut waiting);
                found.insert(name, schema);
            }
        }
        found
    }

    fn claim_for(&mut self, schema: &Value, expectation: &Expectation, subject: &str) -> String {
        let paths =
            expectation.demands.iter().map(|(_, path)| path).chain(expectation.checks.iter().map(|it| &it.path));
        let fields: Vec<&str> = paths.filter_map(Path::last_name).collect();
        let choices: Vec<String> = match (referred(&schema["allOf"][0]), referred(&schema["items"])) {
            (Some(base), _) => {
                fields.iter().map(|field| format!("{base} with {field}")).chain([base.to_owned()]).collect()
            }
            (_, Some(item)) if schema["minItems"] == 1 => vec![format!("non empty {item} list")],
            (_, Some(item)) => vec![format!("{item} list")],
            _ => vec![name_of_plain(schema).unwrap_or_else(|| subject.to_owned())],
        };
        self.claim(&choices.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn claim(&mut self, choices: &[&str]) -> String {
        // Windows has no files of these names.
        let is_device = |name: &str| antigen_base::pattern!(r"^(con|prn|aux|nul|com\d|lpt\d)$").is_match(name);
        let mut names = choices.iter().map(|choice| pascal_case(&camel_case(choice))).collect::<Vec<_>>();
        let first = names.first().cloned().unwrap_or_default();
        let mut all = names.drain(..).chain((2..).map(|number| format!("{first}{number}")));
        all.find(|name| !is_device(&name.to_lowercase()) && self.taken.insert(name.to_lowercase())).unwrap_or_default()
    }

    fn tree(&self, checks: &[Check]) -> Node {
        let mut root = Node::default();
        for Check { path, rule } in checks {
            match (&rule.detail, path.0.split_last()) {
                (Some(Detail::Absent), Some((Step::Key(key), holder))) => {
                    root.add(holder, false, Map::from_iter([("not".to_owned(), json!({"required": [key]}))]));
                }
                _ if rule.types.is_empty() && rule.optional => {}
                _ => root.add(&path.0, !rule.optional, self.keywords(rule)),
            }
        }
        root
    }

    fn keywords(&self, rule: &Rule) -> Map<String, Value> {
        let mut types: Vec<&str> = rule.types.iter().map(|it| type_name(*it)).collect();
        types.extend((rule.nullable && !types.is_empty()).then_some("null"));
        let mut own = Map::new();
        let mut set = |keyword: &str, value: Value| own.insert(keyword.to_owned(), value);
        let named = if let Some(Detail::Schema(name)) = &rule.detail { self.names.get(name) } else { None };
        if let Some(name) = named {
            let reference = format!("{name}.json");
            types.retain(|it| *it != "object");
            match types[..] {
                [] => set("$ref", reference.into()),
                _ => set("anyOf", json!([{"$ref": reference}, {"type": one_or_all(&types)}])),
            };
            return own;
        }
        if types.is_empty() {
            return own;
        }
        set("type", one_or_all(&types));
        let number = |bound: f64| if bound.fract() == 0.0 { Value::from(bound as i64) } else { bound.into() };
        match &rule.detail {
            Some(Detail::Uuid) => _ = set("format", "uuid".into()),
            // RestAssured's validator ignores this format.
            Some(Detail::Date) => _ = [set("format", "date".into()), set("pattern", DATE.into())],
            Some(Detail::DateTime) => _ = set("format", "date-time".into()),
            // Validators differ in what they take for these two formats.
            Some(Detail::Email) => _ = set("pattern", EMAIL.into()),
            Some(Detail::Uri) => _ = set("pattern", URI.into()),
            Some(Detail::Pattern(pattern)) => _ = set("pattern", pattern.as_str().into()),
            Some(Detail::OneOf(allowed)) => {
                let all = allowed.iter().cloned().chain(rule.nullable.then_some(Value::Null));
                set("enum", all.collect::<indexmap::IndexSet<_>>().into_iter().collect());
            }
            Some(Detail::Range(minimum, maximum)) => {
                minimum.iter().for_each(|bound| _ = set("minimum", number(*bound)));
                maximum.iter().for_each(|bound| _ = set("maximum", number(*bound)));
            }
            Some(Detail::Schema(_) | Detail::Absent) | None => {}
        }
        if rule.non_empty && !rule.detail.as_ref().is_some_and(Detail::implies_content) {
            let least = [("string", "minLength"), ("array", "minItems"), ("object", "minProperties")];
            least.iter().filter(|(kind, _)| types.contains(kind)).for_each(|(_, keyword)| _ = set(keyword, 1.into()));
        }
        rule.length.0.iter().for_each(|least| _ = set("minLength", (*least).into()));
        rule.length.1.iter().for_each(|most| _ = set("maxLength", (*most).into()));
        own
    }
}

impl Node {
    /// A field that must be there demands its holders too, up to the nearest guard.
    fn add(&mut self, steps: &[Step], is_required: bool, own: Map<String, Value>) {
        let is_guarded = steps.first() == Some(&Step::Guard);
        let Some((step, rest)) = steps[usize::from(is_guarded)..].split_first() else {
            return self.own.extend((!own.is_empty() && !self.own.contains(&own)).then_some(own));
        };
        let is_needed = is_required && !rest.contains(&Step::Guard);
        if is_needed && !is_guarded && !matches!(step, Step::KeyOfVariant { .. }) {
            self.implied_type = Some(if *step == Step::Elements { "array" } else { "object" });
        }
        let inner = match step {
            Step::Key(key) => self.member(key, is_needed),
            Step::KeyOfVariant { discriminator, tag, key } => {
                self.variants.entry((discriminator.clone(), tag.clone())).or_default().member(key, is_needed)
            }
            Step::Values => self.values.get_or_insert_default(),
            Step::Elements | Step::First | Step::FirstWith(..) => self.items.get_or_insert_default(),
            Step::Guard => self,
        };
        inner.add(rest, is_required, own);
    }

    fn member(&mut self, key: &str, is_required: bool) -> &mut Self {
        if is_required && !self.required.iter().any(|it| it == key) {
            self.required.push(key.to_owned());
        }
        self.properties.entry(key.to_owned()).or_default()
    }

    fn schema(&self) -> Value {
        // Older drafts ignore all that stands beside a `$ref`.
        let (inline, mut parts): (Vec<_>, Vec<Value>) = match &self.own[..] {
            [only] if !only.contains_key("$ref") => (only.clone().into_iter().collect(), Vec::new()),
            all => (Vec::new(), all.iter().cloned().map(Value::Object).collect()),
        };
        for ((discriminator, tag), variant) in &self.variants {
            let is_it = json!({"required": [discriminator], "properties": {discriminator: {"enum": [tag]}}});
            parts.push(json!({"anyOf": [{"not": is_it}, variant.schema()]}));
        }
        let mut properties: Map<_, _> = self.properties.iter().map(|(key, it)| (key.clone(), it.schema())).collect();
        properties.retain(|_, schema| *schema != json!({}));
        let mut keywords = Map::from_iter(inline);
        let is_typed = keywords.contains_key("type") || parts.iter().any(|it| referred(it).is_some());
        let more = [
            ("type", self.implied_type.filter(|_| !is_typed).map(Value::from)),
            ("allOf", (!parts.is_empty()).then(|| parts.clone().into())),
            ("required", (!self.required.is_empty()).then(|| self.required.clone().into())),
            ("properties", (!properties.is_empty()).then(|| properties.into())),
            ("additionalProperties", self.values.as_ref().map(|it| it.schema())),
            ("items", self.items.as_ref().map(|it| it.schema())),
        ];
        keywords.extend(more.into_iter().filter_map(|(keyword, value)| Some((keyword.to_owned(), value?))));
        if keywords.len() == 1 && parts.len() == 1 { parts.remove(0) } else { keywords.into() }
    }
}

/// Unrelated replies share a schema that states only types, so it is named after none of them.
fn name_of_plain(schema: &Value) -> Option<String> {
    let (kind, keywords) = (schema["type"].as_str()?, schema.as_object()?.len());
    match schema.get("items") {
        Some(items) if keywords == 2 => Some(format!("{} list", name_of_plain(items)?.trim_start_matches("any "))),
        _ => (keywords == 1).then(|| format!("any {}", kind.replace("array", "list"))),
    }
}

fn referred(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_suffix(".json")
}

fn add_references(schema: &Value, found: &mut Vec<String>) {
    found.extend(referred(schema).map(str::to_owned));
    let inner = schema.as_array().into_iter().flatten().chain(schema.as_object().into_iter().flat_map(Map::values));
    inner.for_each(|it| add_references(it, found));
}

fn one_or_all(types: &[&str]) -> Value {
    if let [only] = types { (*only).into() } else { types.into() }
}

fn type_name(kind: JsonType) -> &'static str {
    match kind {
        JsonType::String => "string",
        JsonType::Integer => "integer",
        JsonType::Number => "number",
        JsonType::Boolean => "boolean",
        JsonType::Array => "array",
        JsonType::Object => "object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(steps: &[&str], types: &[JsonType], optional: bool) -> Check {
        let step = |name: &&str| match *name {
            "?" => Step::Guard,
            "[]" => Step::Elements,
            key => Step::Key(key.to_owned()),
        };
        Check {
            path: Path(steps.iter().map(step).collect()),
            rule: Rule { optional, types: types.into(), ..Rule::default() },
        }
    }

    #[test]
    fn a_required_field_demands_its_holders_up_to_the_nearest_guard() {
        let checks = vec![
            check(&["price", "cents"], &[JsonType::Integer], false),
            check(&["owner"], &[JsonType::Object], true),
            check(&["owner", "?", "tags", "[]"], &[JsonType::String], false),
        ];
        let mut schemas = Schemas::default();
        assert_eq!(schemas.name_for(&Expectation { checks, demands: Vec::new() }, "book").unwrap(), "Book");
        let tags = json!({"type": "array", "items": {"type": "string"}});
        assert_eq!(
            schemas.into_used()["Book"],
            json!({"type": "object", "required": ["price"], "properties": {
                "price": {"type": "object", "required": ["cents"], "properties": {"cents": {"type": "integer"}}},
                "owner": {"type": "object", "required": ["tags"], "properties": {"tags": tags}},
            }})
        );
    }

    #[test]
    fn a_date_is_checked_by_a_pattern_too() {
        let rule = Rule { types: vec![JsonType::String], detail: Some(Detail::Date), ..Rule::default() };
        let pattern = regex::Regex::new(Schemas::default().keywords(&rule)["pattern"].as_str().unwrap()).unwrap();
        assert_eq!(["2030-01-31", "", "2030-01-31T00:00:00Z"].map(|it| pattern.is_match(it)), [true, false, false]);
    }

    #[test]
    fn a_schema_that_states_only_types_is_not_named_after_its_first_reply() {
        let (list, texts) = (check(&[], &[JsonType::Array], false), check(&["[]"], &[JsonType::String], false));
        for (checks, name) in [(vec![list.clone()], "AnyList"), (vec![list, texts], "StringList")] {
            let expectation = Expectation { checks, demands: Vec::new() };
            assert_eq!(Schemas::default().name_for(&expectation, "list books reply").unwrap(), name);
        }
    }

    #[test]
    fn a_demand_beyond_a_named_schema_extends_it_and_an_unused_schema_is_left_out() {
        let fields = vec![check(&["note"], &[JsonType::String], true)];
        let mut schemas = Schemas::of([("a.Book".to_owned(), fields.clone()), ("Unused".to_owned(), fields)].into());
        let mut root = check(&[], &[JsonType::Object], false);
        root.rule.detail = Some(Detail::Schema("a.Book".to_owned()));
        let demands = vec![(PresenceCheck::Present, Path(vec![Step::Key("note".to_owned())]))];
        assert_eq!(schemas.name_for(&Expectation { checks: vec![root], demands }, "").unwrap(), "BookWithNote");
        let used = schemas.into_used();
        assert_eq!(used["BookWithNote"], json!({"allOf": [{"$ref": "Book.json"}], "required": ["note"]}));
        assert_eq!(Vec::from_iter(used.keys()), ["Book", "BookWithNote"]);
    }
}
