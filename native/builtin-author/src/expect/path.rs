//! A place in a reply, spelled as the generated `Json.at` reads it.

use std::fmt;

use crate::value::Key;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Path(pub Vec<Step>);

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Key(String),
    First,
    Elements,
    /// Every value of an object whose keys are data.
    Values,
    /// The next step is skipped where there is nothing to step into.
    Guard,
}

impl Path {
    pub fn of(keys: &[Key]) -> Self {
        let step = |key: &Key| if let Key::Name(name) = key { Step::Key(name.clone()) } else { Step::First };
        Self(keys.iter().map(step).collect())
    }

    pub fn then(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The steps that name the place, whether or not it is always there.
    pub fn unguarded(&self) -> Vec<&Step> {
        self.0.iter().filter(|step| **step != Step::Guard).collect()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |key: &str| !key.is_empty() && !key.contains(['.', '[', '?', '*']);
        for (place, step) in self.0.iter().enumerate() {
            let dot = if place == 0 { "" } else { "." };
            match step {
                Step::Key(key) if is_plain(key) => write!(formatter, "{dot}{key}")?,
                Step::Key(key) => write!(formatter, "['{}']", key.replace('\'', "''"))?,
                Step::First => formatter.write_str("[0]")?,
                Step::Elements => formatter.write_str("[]")?,
                Step::Values => write!(formatter, "{dot}*")?,
                Step::Guard => formatter.write_str("?")?,
            }
        }
        Ok(())
    }
}
