//! What a package.json says about tests.

use std::path::Path;

use antigen_base::{Error, Result, files};
use serde_json::{Map, Value};

/// The options of a test script that decide how its files load, and that take a value.
const LOADING: [&str; 12] = [
    "--require",
    "-r",
    "--import",
    "--loader",
    "--config",
    "-c",
    "--ui",
    "--timeout",
    "--file",
    "--env",
    "--environment",
    "--testTimeout",
];
const SWITCHES: [&str; 3] = ["--globals", "--experimental-vm-modules", "--experimental-strip-types"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    Vitest,
    Jest,
    Mocha,
    Tape,
    /// `node:test`.
    Node,
}

#[derive(Debug, Default)]
pub struct Manifest(pub Value);

/// What is kept of the script that runs the tests.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Script {
    pub variables: Vec<(String, String)>,
    /// Each with its value, if it takes one.
    pub options: Vec<(String, Option<String>)>,
}

impl Framework {
    const ALL: [Self; 5] = [Self::Vitest, Self::Jest, Self::Mocha, Self::Tape, Self::Node];

    /// As it is imported.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::Tape => "tape",
            Self::Node => "node:test",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Vitest => "Vitest",
            Self::Jest => "Jest",
            Self::Mocha => "Mocha",
            Self::Tape | Self::Node => self.name(),
        }
    }

    /// The one that a test's text names.
    pub fn imported_by(source: &str) -> Option<Self> {
        let is_named =
            |it: &Self| ["'", "\"", "'@", "\"@"].iter().any(|start| source.contains(&format!("{start}{}", it.name())));
        Self::ALL.into_iter().find(is_named)
    }

    fn is_run_by(self, script: &str) -> bool {
        let word = if self == Self::Node { "--test" } else { self.name() };
        script.split([' ', '/']).any(|it| it.trim_start_matches('_').trim_end_matches(".js") == word)
    }
}

impl Manifest {
    /// Empty where the folder has none.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("package.json");
        if !path.is_file() {
            return Ok(Self::default());
        }
        serde_json::from_str(&files::read_user_text(&path, "the manifest")?).map(Self).map_err(|cause| {
            Error::bad_input(format!("{} is not JSON: {cause}", path.display()))
                .hint("Fix it, as npm cannot read it either.")
        })
    }

    /// Each with its range of versions.
    pub fn dependencies(&self) -> Map<String, Value> {
        let lists = ["peerDependencies", "dependencies", "devDependencies"].map(|key| self.0[key].as_object().cloned());
        lists.into_iter().flatten().flatten().collect()
    }

    pub fn has_modules(&self) -> bool {
        self.0["type"] == "module"
    }

    /// `test` first.
    fn test_scripts(&self) -> impl Iterator<Item = &str> {
        let others = self.0["scripts"].as_object().into_iter().flatten().filter(|(name, _)| name.starts_with("test"));
        self.0["scripts"]["test"].as_str().into_iter().chain(others.filter_map(|(_, script)| script.as_str()))
    }

    pub fn framework(&self) -> Option<Framework> {
        let by_script =
            self.test_scripts().find_map(|script| Framework::ALL.into_iter().find(|it| it.is_run_by(script)));
        by_script.or_else(|| Framework::ALL.into_iter().find(|it| self.dependencies().contains_key(it.name())))
    }

    /// Whether a new API suite is for Jest. Else it is for Vitest.
    pub fn prefers_jest(&self) -> bool {
        let has = |name: &str| self.dependencies().contains_key(name);
        match self.framework() {
            Some(Framework::Jest) => true,
            Some(Framework::Vitest) => false,
            _ => has("jest") && !has("vitest"),
        }
    }

    pub fn script(&self, framework: Framework) -> Script {
        let commands = self.test_scripts().flat_map(|script| script.split("&&"));
        let words = commands.filter(|it| framework.is_run_by(it)).find_map(shlex::split).unwrap_or_default();
        let (mut script, mut words) = (Script::default(), words.into_iter());
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value.to_owned())));
            match value {
                _ if LOADING.contains(&name) => script.options.push((name.to_owned(), value.or_else(|| words.next()))),
                _ if SWITCHES.contains(&name) => script.options.push((name.to_owned(), None)),
                Some(value) if !name.starts_with('-') => script.variables.push((name.to_owned(), value)),
                _ => {}
            }
        }
        script
    }
}

impl Script {
    pub fn values<'s>(&'s self, names: &'s [&str]) -> impl Iterator<Item = &'s str> {
        self.options.iter().filter(|(name, _)| names.contains(&&**name)).filter_map(|(_, value)| value.as_deref())
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|(name, _)| name == option)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_test_script_decides_the_framework_and_how_files_load() {
        let manifest = Manifest(json!({
            "scripts": {"test": "npm run test:unit", "test:unit": "tsc && cross-env TZ=UTC nyc mocha -r ts-node/register --bail --ui=tdd 'test/**'"},
            "devDependencies": {"jest": "30", "mocha": "11"},
        }));
        assert_eq!(manifest.framework(), Some(Framework::Mocha));
        let options =
            [("-r", "ts-node/register"), ("--ui", "tdd")].map(|(name, value)| (name.into(), Some(value.into())));
        assert_eq!(
            manifest.script(Framework::Mocha),
            Script { variables: vec![("TZ".into(), "UTC".into())], options: options.into() }
        );
    }
}
