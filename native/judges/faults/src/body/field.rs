//! The name of a field, which is the same in every run.

use std::fmt;

use crate::json::quote;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(pub Vec<Step>);

pub use antigen_runner::check::PathStep as Step;

impl FieldPath {
    pub fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str("$");
        }
        let is_plain =
            |key: &str| !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        for (index, step) in self.0.iter().enumerate() {
            let dot = if index == 0 { "" } else { "." };
            match step {
                Step::Key(key) if is_plain(key) => write!(formatter, "{dot}{key}")?,
                Step::Key(key) => write!(formatter, "[{}]", quote(key))?,
                Step::DataKeys => write!(formatter, "{dot}*")?,
                Step::Elements => formatter.write_str("[]")?,
            }
        }
        Ok(())
    }
}
