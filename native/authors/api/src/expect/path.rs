//! A field in a reply, or the same field in each of its entries.

use std::fmt;

use crate::value::Key;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Path(pub Vec<Step>);

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Key(String),
    /// A field of those objects alone whose discriminator has this value.
    KeyOfVariant {
        discriminator: String,
        tag: String,
        key: String,
    },
    First,
    /// The first element that has this text at this path.
    FirstWith(String, String),
    Elements,
    /// Every value of an object whose keys are data.
    Values,
    /// The next step is skipped where there is nothing to step into.
    Guard,
}

impl Path {
    pub fn of(keys: &[Key]) -> Self {
        let step = |key: &Key| match key {
            Key::Name(name) => Step::Key(name.clone()),
            Key::First => Step::First,
            Key::FirstWith(names, text) => Step::FirstWith(names.join("."), text.clone()),
        };
        Self(keys.iter().map(step).collect())
    }

    pub fn then(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` unless it leads to one field that is always there.
    pub fn keys(&self) -> Option<Vec<Key>> {
        let key = |step: &Step| match step {
            Step::Key(name) => Some(Key::name(name)),
            Step::First => Some(Key::First),
            Step::FirstWith(path, text) => {
                Some(Key::FirstWith(path.split('.').map(str::to_owned).collect(), text.clone()))
            }
            _ => None,
        };
        self.0.iter().map(key).collect()
    }

    /// A list, and a field in each of its entries.
    pub fn split_at_elements(&self) -> Option<(Vec<Key>, Vec<Key>)> {
        let (list, rest) = self.0.split_at(self.0.iter().position(|step| *step == Step::Elements)?);
        Self(list.to_vec()).keys().zip(Self(rest[1..].to_vec()).keys())
    }

    pub fn last_name(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|step| match step {
            Step::Key(key) | Step::KeyOfVariant { key, .. } => Some(key.as_str()),
            _ => None,
        })
    }

    /// The steps that name the field, whether or not it is always there.
    pub fn unguarded(&self) -> Vec<&Step> {
        self.0.iter().filter(|step| **step != Step::Guard).collect()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |key: &str| !key.is_empty() && !key.contains(['.', '[', '?', '*']);
        for (position, step) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Key(key) if is_plain(key) => write!(formatter, "{dot}{key}")?,
                Step::Key(key) => write!(formatter, "['{}']", key.replace('\'', "''"))?,
                Step::KeyOfVariant { discriminator, tag, key } => {
                    let member = Self(vec![Step::Key(key.clone())]).to_string();
                    write!(formatter, "[{discriminator}={tag}]{}{member}", if is_plain(key) { "." } else { "" })?;
                }
                Step::First => formatter.write_str("[0]")?,
                Step::FirstWith(path, text) => write!(formatter, "[{path}={text}]")?,
                Step::Elements => formatter.write_str("[]")?,
                Step::Values => write!(formatter, "{dot}*")?,
                Step::Guard => formatter.write_str("?")?,
            }
        }
        Ok(())
    }
}
