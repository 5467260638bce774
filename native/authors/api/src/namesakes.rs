//! The values that the spec gives a name in one place. Elsewhere it often calls the same field a plain string.

use std::collections::{HashMap, HashSet};

use antigen_openapi::{JsonType, Shape, Spec};
use indexmap::IndexSet;
use serde_json::Value;

use crate::pool::singular_words;
use crate::words;

const MAX_DEPTH: usize = 3;
const MAX_VALUES: usize = 4;

/// The members of enums, by the words of the field or parameter that has them, or of their schema's name.
#[derive(Default)]
pub struct Namesakes(HashMap<Vec<String>, IndexSet<String>>);

impl Namesakes {
    pub fn of(spec: &Spec) -> Self {
        let (mut namesakes, mut seen) = (Self::default(), HashSet::new());
        for operation in &spec.operations {
            for parameter in &operation.parameters {
                namesakes.add(&parameter.name, &spec.shape(parameter.schema), 0, &mut seen);
            }
            let replies = operation.responses.iter().map(|response| response.schema);
            for schema in operation.body.iter().map(|body| body.schema).chain(replies) {
                namesakes.add(&words::subject(operation), &spec.shape(schema), 0, &mut seen);
            }
        }
        namesakes
    }

    fn add<'a>(&mut self, key: &str, shape: &Shape<'a>, depth: usize, seen: &mut HashSet<&'a str>) {
        let shape = if shape.json_type() == Some(JsonType::Array) { &shape.items() } else { shape };
        [key].into_iter().chain(shape.name()).for_each(|name| self.note(name, shape));
        if depth >= MAX_DEPTH || shape.name().is_some_and(|name| !seen.insert(name)) {
            return;
        }
        for member in shape.declared_keys() {
            // A `type` says little without the thing that has it.
            let holders = [key].into_iter().chain(shape.name());
            holders.for_each(|holder| self.note(&format!("{holder} {member}"), &shape.member(member)));
            self.add(member, &shape.member(member), depth + 1, seen);
        }
    }

    fn note(&mut self, name: &str, shape: &Shape<'_>) {
        for text in shape.allowed_values().iter().filter_map(Value::as_str).filter(|it| !it.is_empty()) {
            self.0.entry(singular_words(name)).or_default().insert(text.to_owned());
        }
    }

    /// For a field of a `subject`.
    pub fn values(&self, subject: &str, key: &str) -> impl Iterator<Item = &String> + use<'_> {
        let mut names = [format!("{subject} {key}"), key.to_owned()].into_iter();
        names.find_map(|name| self.0.get(&singular_words(&name))).into_iter().flatten().take(MAX_VALUES)
    }
}
