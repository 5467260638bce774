//! Tells the data that this run created from the records that were on the server before, which belong to other people.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use super::search::{ValueSet, is_whole_word};
use crate::text::exception_name;
use crate::text::leaves;

/// Shorter numbers are in messages for other reasons: a status, a line, a count.
const MIN_NUMBER_LENGTH: usize = 5;

/// A request and its reply, as far as they show whose data they hold.
pub struct DataExchange<'a> {
    pub is_write: bool,
    pub path: &'a str,
    /// The path as the spec has it. Its words are public, even where a reply holds them too.
    pub template: &'a str,
    pub sent: &'a Value,
    pub status: u16,
    pub reply: &'a Value,
}

#[derive(Default)]
pub struct ForeignData {
    /// What the run sent, what its own records hold, and the names of fields.
    own: HashSet<String>,
    /// The paths at which the run's own records may be read.
    own_paths: HashSet<String>,
    foreign: HashSet<String>,
    searchable: ValueSet,
}

impl ForeignData {
    pub fn note(&mut self, &DataExchange { is_write, path, template, sent, status, reply }: &DataExchange<'_>) {
        template.split('/').for_each(|segment| self.add_own(segment.to_owned()));
        let path = path.trim_end_matches('/');
        // A test may send back what it has read, which does not make it the run's own.
        let made_up: HashSet<String> =
            leaves(sent).filter_map(text_of).filter(|text| !self.foreign.contains(text)).collect();
        made_up.iter().for_each(|text| self.add_own(text.clone()));

        let record = if reply["data"].is_object() { &reply["data"] } else { reply };
        let fields = || record.as_object().into_iter().flat_map(|members| members.values()).filter_map(text_of);
        let is_created = is_write && (status == 201 || fields().any(|text| made_up.contains(&text)));
        let is_refusal = status >= 400;
        if is_created && !is_refusal {
            self.own_paths.extend(fields().map(|id| format!("{path}/{id}")));
            self.own_paths.extend(fields().any(|id| path.rsplit('/').next() == Some(&id)).then(|| path.to_owned()));
        }
        let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        let is_own = is_refusal || is_created || parents.any(|parent| self.own_paths.contains(parent));
        self.add(reply, is_own, false);
    }

    pub fn is_foreign(&self, value: &str) -> bool {
        self.foreign.contains(value)
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        // Somebody's record may hold a word such as `lang`, which tells nothing as part of an exception's name.
        let exceptions = exception_name().find_iter(text);
        let names: Vec<Range<usize>> = exceptions.map(|name| name.range()).collect();
        let is_part_of_name = |found: &Range<usize>| {
            names.iter().any(|name| name.start <= found.start && found.end <= name.end && name != found)
        };
        self.searchable.find(text).into_iter().filter(|it| is_whole_word(text, it) && !is_part_of_name(it)).collect()
    }

    fn add(&mut self, value: &Value, is_own: bool, is_in_record: bool) {
        match value {
            Value::Object(members) => {
                // A record inside another, such as its owner, has an id of its own.
                let is_record = members.contains_key("id");
                for (key, member) in members {
                    if key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
                        self.add_own(key.clone());
                    }
                    self.add(member, is_own && !(is_record && is_in_record), is_record || is_in_record);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(item, is_own, is_in_record)),
            _ => match text_of(value) {
                Some(text) if is_own => self.add_own(text),
                Some(text) if !self.own.contains(&text) => {
                    if text.len() >= MIN_NUMBER_LENGTH || text.parse::<f64>().is_err() {
                        self.searchable.insert(&text);
                    }
                    self.foreign.insert(text);
                }
                _ => {}
            },
        }
    }

    pub fn add_own(&mut self, text: String) {
        if self.foreign.remove(&text) {
            self.searchable.remove(&text);
        }
        self.own.insert(text);
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !["", "null", "true", "false"].contains(&text.as_str()) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
