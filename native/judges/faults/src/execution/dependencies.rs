//! Which earlier tests a test needs, as far as the recording shows: it sends back a value that one of them received.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::traffic::{Exchange, Recording};

/// A shorter value, such as an id of 1, is in many replies by chance. It counts only in the reply to a write.
const DISTINCT_LENGTH: usize = 6;
/// A shorter word with no digit is more likely a constant than something that the server made.
const TOKEN_LENGTH: usize = 16;

/// By node, the tests of the same file or class whose replies it uses.
pub struct Dependencies(HashMap<usize, BTreeSet<usize>>);

impl Dependencies {
    pub fn of(recording: &Recording) -> Self {
        let passed: BTreeSet<usize> = recording.passed_tests().collect();
        let mut needs: HashMap<usize, BTreeSet<usize>> = HashMap::new();
        // By class and value.
        let mut sources: HashMap<(usize, String), usize> = HashMap::new();
        let mut received: HashSet<(usize, String)> = HashSet::new();
        // By class and a value in the path, the tests that have read or changed that thing.
        let mut users: HashMap<(usize, String), Vec<usize>> = HashMap::new();
        for exchange in &recording.exchanges {
            let (owner, class, sent) = (exchange.owner, recording.class_of(exchange.owner), sent_values(exchange));
            let from_others = sent.iter().filter(|value| !received.contains(&(owner, (*value).clone())));
            let mut tests = Vec::new();
            for (key, source) in from_others.filter_map(|value| sources.get_key_value(&(class, value.clone()))) {
                tests.push(*source);
                if exchange.request.path.split('/').any(|segment| segment == key.1) {
                    let users = users.entry(key.clone()).or_default();
                    tests.extend(users.iter().filter(|user| *user > source));
                    users.push(owner);
                }
            }
            needs
                .entry(owner)
                .or_default()
                .extend(tests.into_iter().filter(|test| *test < owner && passed.contains(test)));
            for value in received_values(exchange).into_iter().filter(|value| !sent.contains(value)) {
                received.insert((owner, value.clone()));
                match (value.len() >= DISTINCT_LENGTH, exchange.request.only_reads()) {
                    (true, _) => _ = sources.entry((class, value)).or_insert(owner),
                    (false, false) => _ = sources.insert((class, value), owner),
                    (false, true) => {}
                }
            }
        }
        // A test with no call of its own may check the reply that the test before it has kept.
        let mut last_caller = HashMap::new();
        for &test in &passed {
            let parent = recording.nodes[test].parent;
            match needs.contains_key(&test) {
                true => _ = last_caller.insert(parent, test),
                false => _ = needs.insert(test, last_caller.get(&parent).copied().into_iter().collect()),
            }
        }
        Self(needs)
    }

    /// The test and all that it needs, in the order in which they ran.
    pub fn with(&self, test: usize) -> Vec<usize> {
        let (mut all, mut waiting) = (BTreeSet::new(), vec![test]);
        while let Some(test) = waiting.pop() {
            if all.insert(test) {
                waiting.extend(self.0.get(&test).into_iter().flatten());
            }
        }
        all.into_iter().collect()
    }
}

fn sent_values(Exchange { request, .. }: &Exchange) -> HashSet<String> {
    let mut values = HashSet::new();
    add_words(&request.path, &mut values);
    request.query_pairs().iter().for_each(|(_, value)| add_words(value, &mut values));
    add_headers(&request.headers, &mut values);
    add_json(&request.sent().unwrap_or_default(), &mut values);
    values
}

fn received_values(Exchange { reply, .. }: &Exchange) -> HashSet<String> {
    let mut values = HashSet::new();
    add_headers(&reply.headers, &mut values);
    add_json(&serde_json::from_slice(&reply.body).unwrap_or_default(), &mut values);
    values
}

/// Other headers have numbers too, such as the version of a client.
fn add_headers(headers: &hyper::HeaderMap, values: &mut HashSet<String>) {
    for (name, value) in headers {
        let mut words = HashSet::new();
        add_words(value.to_str().unwrap_or_default(), &mut words);
        values.extend(words.into_iter().filter(|word| name == "location" || word.len() >= DISTINCT_LENGTH));
    }
}

fn add_json(json: &Value, values: &mut HashSet<String>) {
    match json {
        Value::String(text) => add_words(text, values),
        Value::Number(number) => _ = values.insert(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| add_json(item, values)),
        Value::Object(members) => members.values().for_each(|member| add_json(member, values)),
        Value::Bool(_) | Value::Null => {}
    }
}

fn add_words(text: &str, values: &mut HashSet<String>) {
    let is_made = |word: &&str| word.len() >= TOKEN_LENGTH || word.contains(|letter: char| letter.is_ascii_digit());
    values.extend(text.split([' ', '/', '=', ';']).filter(is_made).map(str::to_owned));
}
