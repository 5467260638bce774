//! The fields whose values no test may count on, although they looked steady when it was watched.

use std::collections::BTreeSet;

use antigen_base::pattern;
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
    /// The texts, each with its field, that one write got and an equal one did not.
    drawn: BTreeSet<(String, String)>,
}

impl VolatileFields {
    pub fn holds(&self, operation: OperationId, name: &str) -> bool {
        self.anywhere.contains(name) || self.in_replies.contains(&(operation, name.to_owned()))
    }

    /// Whether the server draws this field from these choices, as it may a colour. In one operation, two runs may
    /// draw the same by chance, so the others count too.
    pub fn is_drawn(&self, operation: OperationId, name: &str, choices: &[Value]) -> bool {
        let was_drawn = |choice: &str| self.drawn.contains(&(name.to_owned(), choice.to_owned()));
        !choices.is_empty() && self.between_runs.contains(&(operation, name.to_owned()))
            || choices.iter().filter_map(Value::as_str).any(was_drawn)
    }

    /// Two runs of one test.
    pub fn compare_runs(&mut self, one: &Run, other: &Run, only_reads: impl Fn(OperationId) -> bool) {
        for (one, other) in one.exchanges.iter().zip(&other.exchanges) {
            for (name, value) in differences(one.part(Part::Reply), other.part(Part::Reply)) {
                // A read may show other people's things.
                let text = value.as_str().filter(|_| !only_reads(one.operation));
                self.drawn.extend(text.map(|text| (name.clone(), text.to_owned())));
                self.between_runs.insert((one.operation, name));
            }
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

    /// Reads a failure, with the line of its assertion last. False where it names no field that could be left out.
    pub fn learn_from_failure(&mut self, failure: &str) -> bool {
        let compared = pattern!(concat!(
            r"\$(\.\S+) differs|JSON path (\S+) doesn't match|",
            r"\n\s*(?:assert |expect\(|\w+(?:That|Equivalent|_equivalent)\()(.*?)(?: == | is |, |\)\.(?:to|is)).*$"
        ));
        let field = compared.captures(failure).and_then(|found| found.iter().skip(1).flatten().next());
        // The status of the response itself is no field.
        let field = field.filter(|it| !pattern!(r"^\w+\.status(_code)?$").is_match(it.as_str()));
        let name =
            field.and_then(|it| pattern!(r"[A-Za-z_][\w-]*").find_iter(it.as_str()).last()).map(|it| it.as_str());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_in_any_language_names_the_field_that_it_compared() {
        for failure in [
            "1 expectation failed.\nJSON path stock[0].level doesn't match.\n",
            "[$.stock[].level differs] expected: 1\n",
            "assert 1 == 2\n    assert item.json()[\"stock\"][0][\"level\"] == sent(item)[\"size\"]",
            "expected 1 to be 2\n  expect(item.body.stock[0].level).toBe(2);",
        ] {
            let mut volatile = VolatileFields::default();
            assert!(volatile.learn_from_failure(failure) && volatile.holds(0, "level"), "{failure}");
        }
        let of_status = "assert 500 == 200\n    assert item.status_code == 200, item.text";
        assert!(!VolatileFields::default().learn_from_failure(of_status));
    }
}
