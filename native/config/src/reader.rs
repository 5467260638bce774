//! Typed access to a YAML file. A value knows its file, line and key, and so every error does.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result, Secrets, files};

use crate::values::parse_duration;
use crate::{placeholders, schema, spelling};
use antigen_base::yaml::{self, Node, Value};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn real_environment(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

pub struct Source<'a> {
    path: &'a Path,
    environment: Environment<'a>,
    root: Option<Node>,
    secrets: RefCell<Vec<String>>,
    /// Whether a value has named a variable that is not set.
    pub lacks_variable: Cell<bool>,
    variables_read: Cell<usize>,
}

impl<'a> Source<'a> {
    pub fn parse(path: &'a Path, text: &str, environment: Environment<'a>) -> Result<Self> {
        let options = yaml::Options { is_strict: true, map_text: placeholders::restore_braces };
        let root = yaml::parse(&placeholders::hide_braces(text), options).map_err(|error| {
            Error::bad_input(format!("{}:{}: {}", path.display(), error.line, error.cause)).hint(error.hint)
        })?;
        Ok(Self {
            path,
            environment,
            root,
            secrets: RefCell::default(),
            lacks_variable: Cell::default(),
            variables_read: Cell::default(),
        })
    }

    pub fn root(&self) -> Option<Field<'_>> {
        self.root.as_ref().map(|node| Field { source: self, node, key: String::new() })
    }

    /// The values of the credential variables that were read.
    pub fn into_secrets(self) -> Vec<String> {
        self.secrets.into_inner()
    }
}

#[derive(Clone)]
pub struct Field<'a> {
    source: &'a Source<'a>,
    pub node: &'a Node,
    /// From the top of the file: `timeouts.llm`, `waive[2].reason`.
    pub key: String,
}

impl<'a> Field<'a> {
    /// `cause` continues a sentence that begins with the key.
    pub fn error(&self, cause: impl Display, hint: impl Into<String>) -> Error {
        let subject = if self.key.is_empty() { "the file".to_owned() } else { format!("`{}`", self.key) };
        Error::bad_input(format!("{}:{}: {subject} {cause}", self.source.path.display(), self.node.line)).hint(hint)
    }

    /// How often a value of its file has taken a variable so far.
    pub fn variables_read(&self) -> usize {
        self.source.variables_read.get()
    }

    fn child(&self, name: &str, node: &'a Node) -> Self {
        // A missing space after a colon makes the value part of the key, and the value may be a credential.
        let word = name.split(|letter: char| letter.is_whitespace() || ":=".contains(letter)).next().unwrap_or("");
        let word: String = word.chars().take(60).flat_map(char::escape_debug).collect();
        let (dot, cut) = (if self.key.is_empty() { "" } else { "." }, if word == name { "" } else { "..." });
        Self { source: self.source, node, key: format!("{}{dot}{word}{cut}", self.key) }
    }

    pub fn file(&self) -> &Path {
        self.source.path
    }

    pub fn is_list(&self) -> bool {
        matches!(*self.node.value, Value::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(*self.node.value, Value::Map(_))
    }

    /// Whether there is no value, or only blank text.
    pub fn is_blank(&self) -> Result<bool> {
        Ok(!self.is_list() && !self.is_map() && self.text()?.is_empty())
    }

    /// The keys of a map whose keys are the user's own, in order.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let Value::Map(entries) = &*self.node.value else {
            let hint = "Write one `key: value` a line, with a space after the colon, indented below its parent.";
            return Err(self.error(format!("must hold keys, and holds {}", self.shape()), hint));
        };
        let mut seen = HashSet::new();
        let entry = |(name, node): &'a (String, Node)| {
            let field = self.child(name, node);
            if seen.insert(name) {
                return Ok((name.as_str(), field));
            }
            let first = self.node.get(name).map_or(0, |node| node.line);
            Err(field.error(format!("is given twice, first on line {first}"), "Keep one of the two."))
        };
        entries.iter().map(entry).collect()
    }

    /// A map that may hold only the `known` keys.
    pub fn section(&self, known: &[&str]) -> Result<Section<'a>> {
        let (section, unknown) = self.lenient_section(known)?;
        match unknown.first() {
            Some((name, field)) => Err(field.error("is not a known key", schema::advice_on_key(name, known))),
            None => Ok(section),
        }
    }

    /// The `known` keys of a map, and the others.
    pub fn lenient_section(&self, known: &[&str]) -> Result<(Section<'a>, Vec<(&'a str, Self)>)> {
        let (entries, unknown) = self.entries()?.into_iter().partition(|(name, _)| known.contains(name));
        Ok((Section { parent: self.clone(), entries }, unknown))
    }

    /// Every item of a list, counted from 1 in errors. Any other value is a list of one.
    pub fn all_items(&self) -> Vec<Self> {
        let Value::List(items) = &*self.node.value else { return vec![self.clone()] };
        let item = |(node, location)| Self { source: self.source, node, key: format!("{}[{location}]", self.key) };
        items.iter().zip(1..).map(item).collect()
    }

    /// Reads each item that is not blank.
    pub fn list<T>(&self, mut read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for item in self.all_items() {
            if !item.is_blank()? {
                values.push(read(&item)?);
            }
        }
        Ok(values)
    }

    /// The text with its variables filled in, and its white space kept.
    pub fn exact_text(&self) -> Result<String> {
        match &*self.node.value {
            Value::Empty => Ok(String::new()),
            Value::Scalar { text, .. } => self.expand(text),
            _ => Err(self.error(
                format!("must be one value, and holds {}", self.shape()),
                "Put quotes around text that holds `: ` or starts with { or [.",
            )),
        }
    }

    pub fn text(&self) -> Result<String> {
        Ok(self.exact_text()?.trim().to_owned())
    }

    /// `parse` fails with advice that does not repeat the value. The error shows the value as the file has it, so
    /// that what a variable holds is never shown.
    pub fn parsed<T>(&self, what: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
        parse(&self.text()?).map_err(|advice| match &*self.node.value {
            Value::Scalar { text, .. } if text.len() <= 60 && !text.contains(['@', '?', '\n']) => {
                self.error(format!("is `{text}`, which is not {what}"), advice)
            }
            _ => self.error(format!("is not {what}"), advice),
        })
    }

    pub fn flag(&self) -> Result<bool> {
        self.parsed("true or false", |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err("Write true or false.".to_owned()),
        })
    }

    pub fn one_of(&self, what: &str, names: &[&str]) -> Result<String> {
        self.parsed(what, |text| spelling::choose(text, names).map(|index| names[index].to_owned()))
    }

    /// A path, from the folder of the file that names it.
    pub fn path(&self) -> Result<PathBuf> {
        // The same file is read on Windows and elsewhere.
        let text = self.text()?.replace('\\', "/");
        let home = || home_folder(self.source.environment);
        let path = match text.strip_prefix("~/").and_then(|rest| Some(home()?.join(rest))) {
            Some(path) => path,
            None => self.source.path.parent().unwrap_or(Path::new("")).join(text),
        };
        Ok(path.components().collect())
    }

    /// Reads the YAML or JSON file that this value names. `what` is its role.
    pub fn read_file<T>(&self, what: &str, read: impl FnOnce(&Field) -> Result<T>) -> Result<T> {
        let path = self.path()?;
        let source = Source::parse(&path, &files::read_user_text(&path, what)?, self.source.environment)?;
        let empty = || self.error("names an empty file", format!("Check that it is the {what}."));
        let value = read(&source.root().ok_or_else(empty)?)?;
        self.source.secrets.borrow_mut().extend(source.into_secrets());
        Ok(value)
    }

    fn shape(&self) -> &'static str {
        match *self.node.value {
            Value::Empty => "nothing",
            Value::Scalar { .. } => "plain text",
            Value::List(_) => "a list",
            Value::Map(_) => "keys",
        }
    }

    /// One pass: what a variable holds is never read as another variable. `$${env:` stands for `${env:` itself.
    fn expand(&self, mut text: &str) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${env:") {
            expanded.push_str(before);
            if before.ends_with('$') {
                expanded.push_str("{env:");
                text = rest;
                continue;
            }
            let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let Some((name, after)) = rest.split_once('}').filter(|(name, _)| is_name(name)) else {
                let hint = "Write ${env:NAME}, where NAME has only letters, digits and underscores.";
                return Err(self.error("holds a malformed reference to a variable", hint));
            };
            expanded.push_str(&self.variable(name)?);
            text = after;
        }
        Ok(expanded + text)
    }

    fn variable(&self, name: &str) -> Result<String> {
        let value = (self.source.environment)(name).ok_or_else(|| {
            self.source.lacks_variable.set(true);
            self.error(
                format!("needs the environment variable {name}, which is not set"),
                format!("Set {name}, or write the value in its place."),
            )
        })?;
        self.source.variables_read.update(|count| count + 1);
        if Secrets::is_sensitive_name(name) && !value.trim().is_empty() {
            self.source.secrets.borrow_mut().push(value.trim().to_owned());
        }
        Ok(value)
    }
}

pub fn home_folder(environment: Environment) -> Option<PathBuf> {
    ["HOME", "USERPROFILE"].into_iter().filter_map(environment).find(|home| !home.is_empty()).map(PathBuf::from)
}

/// A map with fixed keys. A key with a blank value counts as absent.
pub struct Section<'a> {
    parent: Field<'a>,
    entries: Vec<(&'a str, Field<'a>)>,
}

impl<'a> Section<'a> {
    /// The key's value even if it is blank.
    pub fn written(&self, key: &str) -> Option<&Field<'a>> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, field)| field)
    }

    pub fn get(&self, key: &str) -> Result<Option<&Field<'a>>> {
        match self.written(key) {
            Some(field) if !field.is_blank()? => Ok(Some(field)),
            _ => Ok(None),
        }
    }

    pub fn read<T>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key)?.map(read).transpose()
    }

    /// Overwrites `setting` if the key has a value.
    pub fn set<T, V: Into<T>>(
        &self,
        setting: &mut T,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<V>,
    ) -> Result<()> {
        if let Some(value) = self.read(key, read)? {
            *setting = value.into();
        }
        Ok(())
    }

    pub fn require(&self, key: &str, example: &str) -> Result<&Field<'a>> {
        let hint = || format!("Add it, such as `{key}: {example}`.");
        self.get(key)?.ok_or_else(|| self.parent.error(format!("needs `{key}`"), hint()))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.iter().all(|(_, field)| field.is_blank().unwrap_or(false))
    }
}

pub fn read_duration(field: &Field) -> Result<Duration> {
    field.parsed("a time limit", |text| parse_duration(text, Duration::from_secs(1)))
}

pub fn user_folder(environment: Environment) -> Option<PathBuf> {
    let chosen = environment("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = chosen.or_else(|| Some(home_folder(environment)?.join(".config")))?;
    Some(folder.join("antigen"))
}
