//! A rule that the field at a path must keep.

use super::{Path, Rule};

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub path: Path,
    pub rule: Rule,
}
