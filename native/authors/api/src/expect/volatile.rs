//! The fields whose values no test may count on, although they looked steady when it was watched.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::call::{OperationId, Part};
use crate::request::is_identity;
use crate::run::Run;
use crate::value::{last_name, nodes, same, value_at};

const MAX_DEPTH: usize = 5;

#[derive(Default)]
pub struct VolatileFields {
    anywhere: BTreeSet<String>,
    in_replies: BTreeSet<(OperationId, String)>,
    /// Those that differ between two runs of one test. They hold still within a test, but are no constants.
    between_runs: BTreeSet<(OperationId, String)>,
}

impl VolatileFields {
    pub fn holds(&self, operation: OperationId, name: &str) -> bool {
        self.anywhere.contains(name) || self.in_replies.contains(&(operation, name.to_owned()))
    }

    pub fn differs_between_runs(&self, operation: OperationId, name: &str) -> bool {
        self.between_runs.contains(&(operation, name.to_owned()))
    }

    /// A value that the server draws, such as a colour, may be the same twice in one test by chance, but not in all.
    pub fn compare_runs(&mut self, one: &Run, other: &Run) {
        for (one, other) in one.exchanges.iter().zip(&other.exchanges) {
            let names = differences(one.part(Part::Reply), other.part(Part::Reply)).map(|(name, _)| name);
            self.between_runs.extend(names.map(|name| (one.operation, name)));
        }
    }

    /// Two replies to the same read.
    pub fn compare_reads(&mut self, operation: OperationId, one: &Value, other: &Value) {
        self.in_replies.extend(differences(one, other).map(|(name, _)| (operation, name)));
    }

    /// A flag or a count that changes with no call in between is set in the background, sooner or later.
    pub fn compare_with_new(&mut self, made: &Value, read: &Value) {
        if !made["id"].is_null() && made["id"] == read["id"] {
            let in_background = differences(made, read).filter(|(name, value)| !is_identity(name) && !value.is_null());
            self.anywhere.extend(in_background.filter(|(_, value)| !value.is_string()).map(|(name, _)| name));
        }
    }

    /// Reads the message of a generated assertion. False where it names no field that could be left out.
    pub fn learn_from_failure(&mut self, message: &str) -> bool {
        let location =
            message.split_once(": $").and_then(|(_, rest)| rest.split_once(" to be ")).map(|(location, _)| location);
        let name = location
            .and_then(|location| location.rsplit('.').next()?.split('[').next())
            .filter(|name| !name.is_empty());
        self.anywhere.extend(name.filter(|name| *name != "id").map(str::to_owned));
        name.is_some_and(|name| name != "id")
    }
}

fn differences<'v>(one: &'v Value, other: &'v Value) -> impl Iterator<Item = (String, &'v Value)> {
    let differs = |(keys, value): &(Vec<_>, &Value)| match (value, value_at(other, keys)) {
        (Value::Array(one), Some(Value::Array(other))) => one.len() != other.len(),
        (Value::Object(_), _) | (_, None) => false,
        (value, Some(other)) => !same(value, other),
    };
    nodes(one, MAX_DEPTH).into_iter().filter(differs).map(|(keys, value)| (last_name(&keys).to_owned(), value))
}
