//! One share of a plan of faults.

use std::fmt;
use std::str::FromStr;

use antigen_base::Result;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

/// What a shard's report says of itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Share {
    #[serde(flatten)]
    pub shard: Shard,
    /// A digest of the tests and of the whole plan.
    pub plan: String,
    /// How many faults the whole plan has.
    pub planned: usize,
    /// The index in the plan of each fault in the report.
    #[serde(rename = "places")]
    pub indexes: Vec<usize>,
    /// The same for its behaviour faults.
    #[serde(default)]
    #[serde(rename = "behaviour_places")]
    pub behaviour_indexes: Vec<usize>,
}

impl Shard {
    /// Whether this shard injects the fault at this index. Faults are dealt out to the shards in turn.
    pub fn takes(self, index: usize) -> bool {
        index % self.count + 1 == self.index
    }

    pub fn file_name(self) -> String {
        format!("shard-{}-of-{}.json", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            text.split_once('/')
                .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }))
        };
        parse()
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("Write I/N, with I from 1 to N, such as 2/4.")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
