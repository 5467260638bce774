//! What is open in one class or one resource, for whoever writes its tests.

use std::fmt::Display;

use serde::{Serialize, Serializer};

use crate::Tally;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Brief {
    /// A source file, or the name of a resource.
    pub subject: String,
    /// Empty where the tests could not be run.
    #[serde(serialize_with = "as_object")]
    pub scores: Vec<(&'static str, Tally)>,
    pub lists: Vec<BriefList>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BriefList {
    pub title: &'static str,
    pub items: Vec<String>,
}

impl Brief {
    pub fn about(subject: &str) -> Self {
        Self { subject: subject.to_owned(), ..Self::default() }
    }

    /// A list with no items is left out.
    pub fn add(&mut self, title: &'static str, items: impl IntoIterator<Item = impl Display>) {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        self.lists.extend((!items.is_empty()).then_some(BriefList { title, items }));
    }
}

fn as_object<S: Serializer>(scores: &[(&'static str, Tally)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(scores.iter().copied())
}
