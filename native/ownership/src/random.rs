//! Tells the random values that the run made up from those that came from the server or the spec.

use std::collections::HashSet;

use serde_json::Value;

use crate::Request;

/// Eight hexadecimal digits are the start of a UUID, which tests often use. Eight decimal ones may be a date.
const MIN_HEX: usize = 8;
const MIN_DIGITS: usize = 9;
const MIN_DISTINCT: usize = 4;
/// No word is as long as this.
const MIN_LETTERS: usize = 20;
/// How often letters and digits take turns in a text that no person chose.
const MIN_TURNS: usize = 4;

#[derive(Default)]
pub(crate) struct RandomValues {
    sent_first: HashSet<String>,
    of_others: HashSet<String>,
}

impl RandomValues {
    /// Whether the text holds a random part that the server has not shown before the run sent it.
    pub fn is_made_up(&self, text: &str) -> bool {
        random_parts(text).any(|part| !self.of_others.contains(&part))
    }

    /// Whether it holds a random part of an earlier request.
    pub fn was_sent(&self, text: &str) -> bool {
        random_parts(text).any(|part| self.sent_first.contains(&part))
    }

    pub fn note_request(&mut self, request: &Request) {
        let mut note =
            |text: &str| self.sent_first.extend(random_parts(text).filter(|it| !self.of_others.contains(it)));
        note(&request.path);
        request.query.iter().for_each(|(_, value)| note(value));
        each_text(&request.body, &mut note);
    }

    pub fn note_reply(&mut self, body: &Value) {
        each_text(body, &mut |text| self.note_text_of_others(text));
    }

    pub fn note_text_of_others(&mut self, text: &str) {
        self.of_others.extend(random_parts(text).filter(|part| !self.sent_first.contains(part)));
    }
}

/// Whether no two things have this value by chance, unlike a small number or a word.
pub(crate) fn is_random(text: &str) -> bool {
    random_parts(text).next().is_some()
}

fn random_parts(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    runs.filter(|run| run.len() >= MIN_HEX && looks_random(run)).map(str::to_ascii_lowercase)
}

fn looks_random(run: &str) -> bool {
    let is_varied = |text: &str| text.bytes().collect::<HashSet<_>>().len() >= MIN_DISTINCT;
    let is_random_number = |hex: &str| {
        let least = if hex.bytes().all(|byte| byte.is_ascii_digit()) { MIN_DIGITS } else { MIN_HEX };
        hex.len() >= least && is_varied(hex)
    };
    let turns = run.as_bytes().windows(2).filter(|it| it[0].is_ascii_digit() != it[1].is_ascii_digit()).count();
    run.split(|letter: char| !letter.is_ascii_hexdigit()).any(is_random_number)
        || run.len() >= MIN_LETTERS && is_varied(run)
        || turns >= MIN_TURNS
}

fn each_text(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Number(number) => visit(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(members) => members.values().for_each(|member| each_text(member, visit)),
        Value::Null | Value::Bool(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn words_dates_and_small_numbers_are_not_random() {
        for text in ["administrator", "customer123", "1001", "20240131", "2024-01-31T10:00:00Z", "00000000-0000"] {
            assert!(!is_random(text), "{text}");
        }
        for text in ["name0a1b2c3d4e5f", "1735689600123", "ann+9f8e7d6c@example.com", "x7k2m9q4"] {
            assert!(is_random(text), "{text}");
        }
    }

    #[test]
    fn a_value_is_the_runs_own_only_if_the_run_sent_it_before_the_server_showed_it() {
        let mut values = RandomValues::default();
        values.note_request(&Request { body: json!({"name": "mine0a1b2c3d"}), ..Request::default() });
        values.note_reply(&json!(["mine0a1b2c3d", "theirs9f8e7d6c"]));
        values.note_request(&Request { path: "/things/theirs9f8e7d6c".into(), ..Request::default() });
        assert!(values.is_made_up("mine0a1b2c3d") && !values.is_made_up("theirs9f8e7d6c"));
    }
}
