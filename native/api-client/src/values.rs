//! The user's own values, for what cannot be guessed.

use antigen_base::glob_matches;
use serde_json::Value;

use crate::Setting;

#[derive(Debug, Clone, PartialEq)]
pub struct GivenValue {
    /// A glob over `METHOD /path`.
    pub operation: String,
    /// Of a parameter, or of a field at any depth of the body.
    pub name: String,
    pub value: Value,
    /// Where tests read it, if it may not be written into them.
    pub setting: Option<Setting>,
}

impl GivenValue {
    pub fn applies_to(&self, operation: &str) -> bool {
        glob_matches(&self.operation, operation)
    }
}
