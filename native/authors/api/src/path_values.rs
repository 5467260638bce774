//! What has filled each parameter of a path in a call that worked.
//!
//! Many operations accept any id, so a success alone proves little. A read that shows the thing does.

use std::collections::HashMap;

use crate::call::Link;

/// Stands for any path.
const ANYWHERE: &str = "*";

#[derive(Default)]
pub struct PathValues {
    /// By the path up to the parameter, and by its name.
    known: HashMap<(String, String), PathValue>,
}

#[derive(Clone)]
pub struct PathValue {
    pub link: Link,
    /// Whether it is taken from a read, and so may be somebody else's.
    pub is_listed: bool,
    /// Whether a read of the thing itself, or of one below it, has shown it.
    pub is_confirmed: bool,
}

impl PathValues {
    pub fn after(&self, parent: &[String], name: &str) -> Option<&PathValue> {
        self.known.get(&(parent.join("/"), name.to_owned()))
    }

    pub fn anywhere(&self, name: &str) -> Option<&PathValue> {
        self.known.get(&(ANYWHERE.to_owned(), name.to_owned()))
    }

    /// The first value stays until a surer one comes.
    pub fn learn(&mut self, parent: &[String], name: &str, value: &PathValue) {
        let sureness = |it: &PathValue| (it.is_confirmed, !it.is_listed);
        let own_parent = (value.is_confirmed || !value.is_listed).then(|| parent.join("/"));
        for parent in own_parent.into_iter().chain([ANYWHERE.to_owned()]) {
            let known = self.known.entry((parent, name.to_owned())).or_insert_with(|| value.clone());
            if sureness(value) > sureness(known) {
                known.clone_from(value);
            }
        }
    }
}
