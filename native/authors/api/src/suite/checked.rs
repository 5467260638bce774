//! Keeps count of the sorts of value that some test is sure to see, and demands.

use std::collections::HashSet;

use serde_json::Value;

use crate::call::OperationId;
use crate::run::Exchange;
use crate::scenario::Scenario;
use crate::value::{Key, is_blank, nodes};

#[derive(Default)]
pub struct Checked(HashSet<Sort>);

#[derive(PartialEq, Eq, Hash)]
struct Sort {
    answer: (OperationId, u16),
    keys: Vec<Key>,
    kind: std::mem::Discriminant<Value>,
    is_blank: bool,
}

impl Checked {
    /// What these tests show in their own calls. A set-up step checks only what all its replies have in common.
    pub fn by(scenarios: &[Scenario]) -> Self {
        let mut checked = Self::default();
        for scenario in scenarios.iter().filter(|it| it.finding.is_none()) {
            for position in scenario.position()..=scenario.position() + 1 {
                checked.add(&Exchange::at(position, &scenario.runs));
            }
        }
        checked
    }

    /// Whether one call's replies all have a sort of value that no earlier call's had.
    pub fn add(&mut self, exchanges: &[&Exchange]) -> bool {
        let before = self.0.len();
        self.0.extend(steady_sorts(exchanges));
        self.0.len() > before
    }

    /// Adds only the values that are neither null nor empty, and gives the fields of those that are new.
    pub fn add_filled(&mut self, exchanges: &[&Exchange]) -> Vec<Vec<Key>> {
        let filled = steady_sorts(exchanges).into_iter().filter(|sort| !sort.is_blank);
        filled.filter_map(|sort| Some(sort.keys.clone()).filter(|_| self.0.insert(sort))).collect()
    }
}

fn steady_sorts(exchanges: &[&Exchange]) -> HashSet<Sort> {
    let sorts = |exchange: &&Exchange| -> HashSet<Sort> {
        let sort = |(keys, value)| Sort {
            answer: (exchange.operation, exchange.status),
            keys,
            kind: std::mem::discriminant(value),
            is_blank: is_blank(value),
        };
        exchange.reply.iter().flat_map(|reply| nodes(reply, usize::MAX)).map(sort).collect()
    };
    let common = |mut all: HashSet<Sort>, other: HashSet<Sort>| {
        all.retain(|sort| other.contains(sort));
        all
    };
    exchanges.iter().map(sorts).reduce(common).unwrap_or_default()
}
