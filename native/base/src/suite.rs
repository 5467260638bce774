//! A suite as a value, and the path in the project where it lives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Result, SourceText, files};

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
        format!("{}/{name}", self.output)
    }
}
