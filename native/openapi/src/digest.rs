//! A digest of what the spec demands of each operation. Prose, examples and the order of keys do not change it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use antigen_base::files;
use serde_json::Value;

use crate::Operation;
use crate::documents::{Documents, Node};

const PROSE: [&str; 10] = [
    "description",
    "summary",
    "title",
    "example",
    "examples",
    "externalDocs",
    "tags",
    "operationId",
    "deprecated",
    "servers",
];
/// The keys of the maps below these are names that the API chose, so a field may be called `description`.
const NAMED: [&str; 4] = ["properties", "headers", "mapping", "encoding"];
/// What stands below these is data.
const DATA: [&str; 3] = ["enum", "const", "default"];
const DIGEST_LENGTH: usize = 12;

/// A part of the spec, without the parts that it refers to.
struct Part<'a> {
    digest: String,
    references: Vec<Node<'a>>,
}

/// By `METHOD /path`.
pub(crate) fn of_operations(documents: &Documents, operations: &[Operation]) -> BTreeMap<String, String> {
    let (root, mut parts) = (documents.root(), HashMap::<*const Value, Part>::new());
    let paths = root.get("paths").and_then(|paths| documents.resolve(paths));
    let mut digest_of = |operation: &Operation| {
        // An operation with servers of its own has their path before its key, which may lack its first slash.
        let written = &operation.written_path;
        let item = written.char_indices().find_map(|(at, _)| paths?.get(&written[at..]));
        let item = documents.resolve(item?)?;
        let mut methods = item.entries().chain(item.map("additionalOperations"));
        let own = documents.resolve(methods.find(|(key, _)| key.eq_ignore_ascii_case(&operation.method))?.1)?;
        let security = root.get("security").filter(|_| own.get("security").is_none());
        let mut waiting: Vec<Node> = [Some(own), item.get("parameters"), security].into_iter().flatten().collect();
        let (mut seen, mut digests) = (BTreeSet::new(), BTreeSet::new());
        while let Some(node) = waiting.pop() {
            let address = std::ptr::from_ref(node.value);
            if seen.insert(address) {
                let part = parts.entry(address).or_insert_with(|| Part::read(documents, node));
                digests.insert(part.digest.clone());
                waiting.extend(&part.references);
            }
        }
        Some(files::digest(digests.into_iter().collect::<String>())[..DIGEST_LENGTH].to_owned())
    };
    operations.iter().map(|operation| (operation.to_string(), digest_of(operation).unwrap_or_default())).collect()
}

impl<'a> Part<'a> {
    fn read(documents: &'a Documents, node: Node<'a>) -> Self {
        let (mut text, mut references) = (String::new(), Vec::new());
        write(node.value, "", &mut text, &mut references);
        let references = references.into_iter().filter_map(|reference| documents.find(node, reference)).collect();
        Self { digest: files::digest(text), references }
    }
}

/// `keyword` is the key above `value`, or empty where that key is a name.
fn write<'a>(value: &'a Value, keyword: &str, text: &mut String, references: &mut Vec<&'a str>) {
    match value {
        Value::Object(members) if !DATA.contains(&keyword) => {
            let has_names = NAMED.contains(&keyword);
            let is_demand =
                |key: &str| has_names || !PROSE.contains(&key) && (!key.starts_with("x-") || key == "x-nullable");
            references.extend(members.get("$ref").and_then(Value::as_str));
            text.push('{');
            for (key, member) in members.iter().filter(|(key, _)| is_demand(key)).collect::<BTreeMap<_, _>>() {
                *text += &format!("{key:?}:");
                // `default` is also the name of a response.
                write(member, if has_names || keyword == "responses" { "" } else { key }, text, references);
            }
            text.push('}');
        }
        Value::Array(items) if !DATA.contains(&keyword) => {
            let mut texts = vec![String::new(); items.len()];
            items.iter().zip(&mut texts).for_each(|(item, text)| write(item, "", text, references));
            if ["required", "parameters"].contains(&keyword) {
                texts.sort();
            }
            *text += &format!("[{}]", texts.concat());
        }
        _ => *text += &format!("{value},"),
    }
}

#[cfg(test)]
mod tests {
    use crate::Spec;

    const SPEC: &str = "openapi: 3.0.3
paths:
  /racks:
    get: {summary: Lists, responses: {200: {content: {application/json: {schema: {$ref: '#/Rack'}}}}}}
  ping:
    get: {responses: {204: {description: Up}}}
Rack: {required: [a, b], properties: {shelf: {$ref: '#/Shelf'}}}
Shelf: {description: Wood, properties: {description: {type: string}, rack: {$ref: '#/Rack'}}}
";

    fn changed_by(old: &str, new: &str) -> Vec<String> {
        let digests = |text: &str| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("api.yaml"), text).unwrap();
            Spec::load(&folder.path().join("api.yaml")).unwrap().digests
        };
        assert!(SPEC.contains(old));
        let before = digests(SPEC);
        digests(&SPEC.replace(old, new)).into_iter().filter(|(name, it)| before[name] != *it).map(|it| it.0).collect()
    }

    #[test]
    fn only_a_new_demand_changes_a_digest_and_only_that_of_the_operations_that_it_reaches() {
        for (old, new) in
            [("Lists", "Shows"), ("Wood", "Steel"), ("[a, b]", "[b, a]"), ("paths:", "servers: []\npaths:")]
        {
            assert_eq!(changed_by(old, new), [""; 0], "{new}");
        }
        assert_eq!(changed_by("{type: string}", "{type: integer}"), ["GET /racks"]);
        assert_eq!(changed_by("204", "200"), ["GET /ping"]);
        assert_eq!(changed_by("paths:", "security: [{key: []}]\npaths:"), ["GET /ping", "GET /racks"]);
    }
}
