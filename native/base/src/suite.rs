//! A suite as a value, and the path in the project where it lives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Result, SourceText, files};

/// In the output folder. It is no file of the suite.
pub const MANIFEST_FILE: &str = "antigen-manifest.json";

/// Source text by path. Paths are relative to the output folder and use forward slashes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Suite {
    pub files: BTreeMap<String, String>,
}

impl Suite {
    /// Reads the files below `folder` that end in `.{extension}`. A folder that does not exist holds an empty suite.
    pub fn read(folder: &Path, extension: &str) -> Result<Self> {
        let mut suite = Self::default();
        for name in files::list(folder)? {
            if Path::new(&name).extension().is_some_and(|found| found == extension) {
                let source = SourceText::read(&folder.join(&name))?;
                suite.files.insert(name, source.text);
            }
        }
        Ok(suite)
    }

    /// Makes `folder`, which must be Antigen's own, hold this suite and nothing else.
    pub fn stage(&self, folder: &Path) -> Result<()> {
        files::clear(folder)?;
        self.files.iter().try_for_each(|(name, source)| files::write(&folder.join(name), source))
    }

    /// This suite with the files of `other` added, replacing those of the same name.
    #[must_use]
    pub fn overlaid_with(mut self, other: &Self) -> Self {
        self.files.extend(other.files.clone());
        self
    }
}

impl<N: Into<String>, S: Into<String>> FromIterator<(N, S)> for Suite {
    fn from_iter<I: IntoIterator<Item = (N, S)>>(files: I) -> Self {
        Self { files: files.into_iter().map(|(name, source)| (name.into(), source.into())).collect() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    /// Absolute.
    pub project: PathBuf,
    /// The output folder, relative to the project and with forward slashes: `src/test/java/generated`.
    pub output: String,
    /// The package of the files directly in the output folder.
    pub package: String,
    /// Antigen's own scratch folder, absolute: `build/antigen` in the project.
    pub work: PathBuf,
}

impl Layout {
    pub fn output_folder(&self) -> PathBuf {
        self.project.join(&self.output)
    }

    /// How a file of the suite is shown to people: relative to the project.
    pub fn display(&self, name: &str) -> String {
        format!("{}/{name}", self.resources().filter(|_| is_schema(name)).as_ref().unwrap_or(&self.output))
    }

    /// Where a file of the suite is installed.
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.project.join(self.display(name))
    }

    /// Reads the suite whose sources end in `.{extension}`, with its schemas and its settings.
    pub fn read_suite(&self, extension: &str) -> Result<Suite> {
        let others: &[&str] = match extension {
            "java" => &[],
            "py" => &["json"],
            _ => &["json", "cjs", "mjs", "js", "cts", "mts"],
        };
        let is_its = |name: &String| {
            let is_of_a_tool = name.split('/').any(|part| part.starts_with('.') || part == "node_modules");
            let ending = name.rsplit('.').next().unwrap_or_default();
            name != MANIFEST_FILE && (ending == extension || others.contains(&ending)) && !is_of_a_tool
        };
        let mut names: Vec<String> = files::list(&self.output_folder())?.into_iter().filter(is_its).collect();
        if let Some(resources) = self.resources() {
            names.extend(files::list(&self.project.join(resources))?.into_iter().filter(|name| is_schema(name)));
        }
        names.into_iter().map(|name| Ok((name.clone(), SourceText::read(&self.path_of(&name))?.text))).collect()
    }

    /// Java reads data from the class path, to which a build adds only what is among the resources.
    fn resources(&self) -> Option<String> {
        let (set, package) = self.output.strip_prefix("src/")?.split_once("/java/")?;
        Some(format!("src/{set}/resources/{package}"))
    }
}

/// Whether a suite's file of this name is a JSON Schema.
pub fn is_schema(name: &str) -> bool {
    name.starts_with("schemas/") && name.ends_with(".json")
}
