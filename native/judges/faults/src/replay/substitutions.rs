//! A test may generate new values in each run, such as a random name. This puts them into the recorded replies that
//! held the old ones.

use std::collections::HashMap;

use hyper::header::HeaderValue;

use super::difference::{Difference, plain_number};
use crate::json::{Document, Edit, Value, quote};
use crate::traffic::Reply;
use antigen_openapi::words::is_time;

/// A value of at least this length is replaced wherever it appears, even inside other text.
const FRAGMENT_LENGTH: usize = 6;
/// A value of at least this length is replaced under any key. A shorter one, such as a quantity, only under the same
/// key.
const WHOLE_LENGTH: usize = 4;
/// Servers rewrite the end of a time. These are its lengths up to the millisecond, the second and the day.
const TIME_PREFIXES: [usize; 3] = [23, 19, 10];

#[derive(Debug, Default)]
pub struct Substitutions {
    /// Longest first.
    fragments: Vec<(String, String)>,
    /// By key and recorded value. The empty key stands for any.
    values: HashMap<(String, String), String>,
    /// Whether one recorded value has stood for two new ones, so that a reply may hold the wrong one.
    pub is_ambiguous: bool,
}

impl Substitutions {
    pub fn explains(&self, difference: &Difference) -> bool {
        difference.texts.as_ref().is_some_and(|(old, new)| self.carry(&difference.key, old).as_ref() == Some(new))
    }

    pub fn learn(&mut self, difference: &Difference) {
        let Some((old, new)) = &difference.texts else { return };
        let is_distinct = old.len() >= WHOLE_LENGTH && old.parse::<bool>().is_err();
        let key = if is_distinct { "" } else { &difference.key };
        let earlier = self.values.insert((key.to_owned(), old.clone()), new.clone());
        self.is_ambiguous |= earlier.is_some_and(|earlier| earlier != *new);

        self.add_fragment(old, new);
        if is_time(old) && is_time(new) {
            for (old, new) in TIME_PREFIXES.iter().filter_map(|&length| old.get(..length).zip(new.get(..length))) {
                self.add_fragment(old, new);
            }
            return;
        }
        // A server may build a slug or a URL from the random part alone, in its own letter case.
        let words = |text| str::split(text, |letter: char| !letter.is_alphanumeric()).collect::<Vec<_>>();
        let (old_words, new_words) = (words(old), words(new));
        if old_words.len() == new_words.len() {
            for (old, new) in old_words.into_iter().zip(new_words) {
                self.add_fragment(&old.to_lowercase(), &new.to_lowercase());
                self.add_fragment(&old.to_uppercase(), &new.to_uppercase());
                self.add_fragment(old, new);
            }
        }
    }

    pub fn carry_into(&self, recorded: &Reply) -> Reply {
        let mut reply = recorded.clone();
        if self.values.is_empty() {
            return reply;
        }
        for value in reply.headers.values_mut() {
            let carried = value.to_str().ok().and_then(|text| self.carry_fragments(text));
            if let Some(carried) = carried.and_then(|text| HeaderValue::try_from(text).ok()) {
                *value = carried;
            }
        }
        let body = match recorded.json() {
            Some(document) => document.edited(self.edits(&document)),
            None => std::str::from_utf8(&recorded.body).ok().and_then(|text| self.carry("", text)),
        };
        reply.body = body.map_or(reply.body, Into::into);
        reply
    }

    fn edits(&self, document: &Document) -> Vec<Edit> {
        let mut edits = Vec::new();
        document.root.visit("", &mut |key, node| {
            let carried = match &node.value {
                Value::String(text) => self.carry(key, text).map(|text| quote(&text)),
                Value::Number | Value::Boolean => self.carry_literal(key, document.source(node)),
                _ => None,
            };
            edits.extend(carried.map(|text| (node.span.clone(), text)));
            for member in node.members() {
                edits.extend(self.carry(key, &member.key).map(|name| (member.key_span.clone(), quote(&name))));
            }
        });
        edits
    }

    fn carry_literal(&self, key: &str, source: &str) -> Option<String> {
        let new = self.carry_whole(key, &plain_number(source))?;
        let parsed: serde_json::Value = serde_json::from_str(new).ok()?;
        // A client may well tell 12.0 from 12.
        let point = if source.contains('.') && (parsed.is_i64() || parsed.is_u64()) { ".0" } else { "" };
        (parsed.is_number() || parsed.is_boolean()).then(|| format!("{new}{point}"))
    }

    fn carry(&self, key: &str, text: &str) -> Option<String> {
        self.carry_whole(key, text).cloned().or_else(|| self.carry_fragments(text))
    }

    fn carry_whole(&self, key: &str, text: &str) -> Option<&String> {
        [key, ""].into_iter().find_map(|key| self.values.get(&(key.to_owned(), text.to_owned())))
    }

    /// One pass, so that what was put in is never replaced again.
    fn carry_fragments(&self, text: &str) -> Option<String> {
        let present: Vec<_> = self.fragments.iter().filter(|(old, _)| text.contains(old.as_str())).collect();
        let (mut carried, mut rest) = (String::new(), text);
        let first_in = |rest: &str| {
            let found = present.iter().filter_map(|(old, new)| Some((rest.find(old.as_str())?, old, new)));
            found.min_by_key(|(start, ..)| *start)
        };
        while let Some((start, old, new)) = first_in(rest) {
            carried.extend([&rest[..start], new]);
            rest = &rest[start + old.len()..];
        }
        (!present.is_empty()).then(|| carried + rest)
    }

    fn add_fragment(&mut self, old: &str, new: &str) {
        if old.len() >= FRAGMENT_LENGTH && old != new {
            self.fragments.retain(|(known, _)| known != old);
            let index = self.fragments.partition_point(|(known, _)| known.len() > old.len());
            self.fragments.insert(index, (old.to_owned(), new.to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::difference::differences;
    use super::*;

    fn carried(recorded: serde_json::Value, new: serde_json::Value, reply: &str) -> String {
        let mut substitutions = Substitutions::default();
        differences(&json!({ "body": recorded }), &json!({ "body": new }))
            .iter()
            .for_each(|found| substitutions.learn(found));
        let reply = Reply { body: reply.to_owned().into(), ..Reply::default() };
        String::from_utf8(substitutions.carry_into(&reply).body.into()).unwrap()
    }

    #[test]
    fn a_fresh_name_is_carried_whole_in_part_and_in_another_case() {
        assert_eq!(
            carried(
                json!({"name": "Lamp Ab12Cd34"}),
                json!({"name": "Lamp Zz98Yy76"}),
                r#"{"title": "Lamp Ab12Cd34", "url": "/p/lamp-ab12cd34", "Ab12Cd34": 1.50}"#
            ),
            r#"{"title": "Lamp Zz98Yy76", "url": "/p/lamp-zz98yy76", "Zz98Yy76": 1.50}"#
        );
    }

    #[test]
    fn a_short_value_is_carried_only_under_its_own_key() {
        assert_eq!(
            carried(
                json!({"count": 2, "price": 2.5}),
                json!({"count": 3, "price": 4}),
                r#"{"id":2,"count":2,"price":2.50}"#
            ),
            r#"{"id":2,"count":3,"price":4.0}"#
        );
    }

    #[test]
    fn a_time_is_carried_although_the_server_rewrote_its_end() {
        assert_eq!(
            carried(
                json!({"at": "2026-01-31T10:00:05.123456Z"}),
                json!({"at": "2026-01-31T10:00:09.987654Z"}),
                r#"["2026-01-31T10:00:05.123Z","2026-01-31T10:00:05+00:00"]"#
            ),
            r#"["2026-01-31T10:00:09.987Z","2026-01-31T10:00:09+00:00"]"#
        );
    }

    #[test]
    fn two_values_that_swap_are_each_carried_once() {
        let (old, new) = (json!(["aaaaaaaa", "bbbbbbbb"]), json!(["bbbbbbbb", "aaaaaaaa"]));
        assert_eq!(carried(old, new, "aaaaaaaa, then bbbbbbbb"), "bbbbbbbb, then aaaaaaaa");
    }
}
