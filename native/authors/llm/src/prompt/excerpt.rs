//! A few operations of the spec with only the schemas that they need, and what the server really replied to them.

use antigen_base::text::{shortened, single_spaced};
use antigen_base::{Secrets, pattern};
use antigen_events::Observation;
use antigen_openapi::{JsonType, Operation, Shape, Spec};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

/// Beyond this size, further schemas are only named. In some specs, each schema refers to all the others.
const MAX_SCHEMA_BYTES: usize = 12_000;
const MAX_DEPTH: usize = 5;
const MAX_FIELDS: usize = 80;
const MAX_CHOICES: usize = 12;
const MAX_DESCRIPTION_CHARS: usize = 400;
const MAX_NOTE_CHARS: usize = 100;
const MAX_BODY_CHARS: usize = 600;
const MAX_VALUE_CHARS: usize = 60;
/// A shorter object is clearer where it is used than under a name.
const MIN_SHARED_BYTES: usize = 40;

#[derive(Default)]
struct Schemas<'a> {
    named: IndexMap<&'a str, Shape<'a>>,
    /// The text of each longer object. Until all are known, an object is written as its index between two NUL
    /// characters.
    objects: IndexSet<String>,
    /// The fields and alternatives written so far for the present value.
    size: usize,
}

pub fn operations(spec: &Spec, operations: &[&Operation]) -> String {
    let (mut schemas, mut lines) = (Schemas::default(), Vec::new());
    for operation in operations {
        lines.push(format!("{operation}{}", note(operation.summary.as_deref(), MAX_NOTE_CHARS)));
        lines.extend(operation.description.iter().map(|text| format!("  {}", shorten(text, MAX_DESCRIPTION_CHARS))));
        for parameter in operation.parameters.iter().take(MAX_FIELDS) {
            let (index, name) = (format!("{:?}", parameter.location).to_lowercase(), &parameter.name);
            let (mark, kind) =
                (if parameter.required { "" } else { "?" }, schemas.value(&spec.shape(parameter.schema)));
            lines.push(format!(
                "  {index} {name}{mark}: {kind}{}",
                note(parameter.description.as_deref(), MAX_NOTE_CHARS)
            ));
        }
        lines.extend(
            operation
                .body
                .iter()
                .map(|it| format!("  body ({}): {}", it.media_type, schemas.value(&spec.shape(it.schema)))),
        );
        for response in &operation.responses {
            let kind =
                response.schema.map(|id| format!(" {}", schemas.value(&spec.shape(Some(id))))).unwrap_or_default();
            lines.push(format!(
                "  {}:{kind}{}",
                response.status,
                note(response.description.as_deref(), MAX_NOTE_CHARS)
            ));
        }
    }
    let (mut index, mut bytes) = (0, 0);
    while let Some((&name, shape)) = schemas.named.get_index(index).filter(|_| bytes < MAX_SCHEMA_BYTES) {
        let (shape, known) = (shape.clone(), schemas.objects.len());
        schemas.size = 0;
        let line = format!("{name} = {}", schemas.spelled_out(&shape, 0));
        (index, bytes) =
            (index + 1, bytes + line.len() + schemas.objects.iter().skip(known).map(String::len).sum::<usize>());
        lines.push(line);
    }
    schemas.with_objects(&lines.join("\n"))
}

impl<'a> Schemas<'a> {
    /// Spells out an object that is used once. One that is used again gets a name, and a line at the end.
    fn with_objects(&self, text: &str) -> String {
        let (reference, mut uses) = (pattern!(r"\x00(\d+)\x00"), vec![0; self.objects.len()]);
        let index = |found: &regex::Captures| found[1].parse::<usize>().ok().filter(|it| *it < self.objects.len());
        let holders = self.objects.iter().map(String::as_str).chain([text]);
        holders.flat_map(|it| reference.captures_iter(it)).filter_map(|it| index(&it)).for_each(|it| uses[it] += 1);
        let resolved = |text: &str, known: &[String]| {
            let of = |found: &regex::Captures| index(found).and_then(|it| known.get(it)).cloned().unwrap_or_default();
            reference.replace_all(text, of).into_owned()
        };
        let (mut known, mut definitions) = (Vec::new(), Vec::new());
        // An object comes after those within it.
        for (object, uses) in self.objects.iter().zip(uses) {
            let mut text = resolved(object, &known);
            if uses > 1 {
                let name = format!("#{}", definitions.len() + 1);
                definitions.push(format!("\n{name} = {text}"));
                text = name;
            }
            known.push(text);
        }
        resolved(text, &known) + &definitions.concat()
    }

    fn value(&mut self, shape: &Shape<'a>) -> String {
        self.size = 0;
        self.describe(shape, 0)
    }

    fn describe(&mut self, shape: &Shape<'a>, depth: usize) -> String {
        self.size += 1;
        let text = match shape.name() {
            Some(name) => {
                self.named.entry(name).or_insert_with(|| shape.clone());
                name.to_owned()
            }
            None => self.spelled_out(shape, depth),
        };
        if shape.is_nullable() { format!("{text} or null") } else { text }
    }

    fn spelled_out(&mut self, shape: &Shape<'a>, depth: usize) -> String {
        let (count, allowed) = (shape.variant_count(), shape.allowed_values());
        if depth > MAX_DEPTH || self.size > MAX_FIELDS {
            return "...".to_owned();
        }
        if count > 1 {
            self.size += count.min(MAX_CHOICES);
            let variants: Vec<_> =
                (0..count.min(MAX_CHOICES)).map(|it| self.plain(&shape.variant(it), depth + 1)).collect();
            return variants.join(" | ");
        }
        if !allowed.is_empty() {
            let values: Vec<String> = allowed.iter().take(MAX_CHOICES).map(Value::to_string).collect();
            return values.join("|") + if allowed.len() > MAX_CHOICES { "|..." } else { "" };
        }
        self.plain(shape, depth)
    }

    fn plain(&mut self, shape: &Shape<'a>, depth: usize) -> String {
        let limits = shape.limits();
        let whole = |count: Option<usize>| count.map(|count| count as f64);
        match shape.json_type() {
            Some(JsonType::Array) => {
                format!(
                    "[{}]{}",
                    self.describe(&shape.items(), depth + 1),
                    range(whole(limits.min_items), whole(limits.max_items))
                )
            }
            Some(JsonType::Object) => self.object(shape, depth),
            Some(JsonType::String) => {
                let details = shape
                    .format()
                    .into_iter()
                    .chain(shape.pattern())
                    .map(|it| format!(" {}", shorten(it, MAX_NOTE_CHARS)));
                format!(
                    "string{}{}",
                    details.collect::<String>(),
                    range(whole(limits.min_length), whole(limits.max_length))
                )
            }
            Some(other) => {
                format!("{other:?}").to_lowercase()
                    + &range(limits.minimum.or(limits.above), limits.maximum.or(limits.below))
            }
            None => "any".to_owned(),
        }
    }

    fn object(&mut self, shape: &Shape<'a>, depth: usize) -> String {
        let (readable, writable) = (shape.declared_keys(), shape.writable_keys());
        let mut fields = Vec::new();
        for key in shape.keys_where(|_| true).into_iter().take(MAX_FIELDS) {
            let (member, mark) = (shape.member(key), if shape.requires(key) { "" } else { "?" });
            let access = [(&writable, " readOnly"), (&readable, " writeOnly")]
                .into_iter()
                .find(|(keys, _)| !keys.contains(&key));
            let about = note(member.description().filter(|_| member.name().is_none()), MAX_NOTE_CHARS);
            fields.push(format!(
                "{key}{mark}: {}{}{about}",
                self.describe(&member, depth + 1),
                access.map_or("", |(_, it)| it)
            ));
        }
        if shape.has_data_keys() {
            fields.push(format!("*: {}", self.describe(&shape.values(), depth + 1)));
        }
        let text = format!("{{{}}}", fields.join(", "));
        let is_short = text.len() < MIN_SHARED_BYTES && !text.contains('\0');
        if is_short { text } else { format!("\0{}\0", self.objects.insert_full(text).0) }
    }
}

/// One line for each operation and status that was seen. Refusals that look alike are shown once.
pub fn observations(all: &[Observation], operations: &[&Operation], secrets: &Secrets) -> Vec<String> {
    let names: Vec<String> = operations.iter().map(ToString::to_string).collect();
    let mut statuses = Vec::new();
    let is_new = |seen: &&Observation| {
        names.contains(&seen.operation) && (seen.status < 400 || !statuses.contains(&seen.status)) && {
            statuses.push(seen.status);
            true
        }
    };
    let body = |value: &Value| match value {
        Value::Null => String::new(),
        _ => format!(" {}", shorten(&pruned(value, &[], secrets).to_string(), MAX_BODY_CHARS)),
    };
    let line = |seen: &Observation| {
        let sent = if seen.status < 400 { body(&seen.sent) } else { String::new() };
        format!("{}{sent} -> {}{}", seen.operation, seen.status, body(&seen.reply))
    };
    all.iter().filter(is_new).map(line).collect()
}

/// A shorter body: one element of each list, short strings, and nothing that may be a credential.
fn pruned(value: &Value, names: &[&str], secrets: &Secrets) -> Value {
    match value {
        Value::Object(members) => {
            let member =
                |(key, it): (&String, _)| (secrets.mask_own_text(key), pruned(it, &[names, &[key]].concat(), secrets));
            members.iter().map(member).collect()
        }
        Value::Array(items) => items.iter().take(1).map(|item| pruned(item, names, secrets)).collect(),
        Value::Number(number) if secrets.is_secret(names, &number.to_string()) => "***".into(),
        Value::String(text) => shorten(&secrets.mask_field(names, text), MAX_VALUE_CHARS).into(),
        other => other.clone(),
    }
}

fn range(least: Option<f64>, most: Option<f64>) -> String {
    let text = |bound: Option<f64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
    if least.or(most).is_none() { String::new() } else { format!(" {}..{}", text(least), text(most)) }
}

fn note(text: Option<&str>, limit: usize) -> String {
    text.filter(|text| !text.trim().is_empty()).map(|text| format!(" ({})", shorten(text, limit))).unwrap_or_default()
}

fn shorten(text: &str, limit: usize) -> String {
    shortened(&single_spaced(text), limit)
}
