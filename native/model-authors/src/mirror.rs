//! An agent's working directory: a stand-in for the project that holds only the output folder.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_engine::{Layout, Result, Secrets, Suite, files};

const REPORT: &str = "fault_simulation_report.json";

pub struct Mirror {
    pub root: PathBuf,
    /// Relative to the root, as it is to the project.
    pub output: String,
}

impl Mirror {
    /// Starts afresh, so that nothing an earlier run left (settings, links) has a say in this one.
    pub fn seeded(layout: &Layout, seed: &Suite) -> Result<Self> {
        let mirror = Self { root: layout.work.join("mirror"), output: layout.output.clone() };
        files::clear(&mirror.root)?;
        seed.stage(&mirror.root.join(&mirror.output))?;
        Ok(mirror)
    }

    /// Copies a report to where the agent can read it, away from the recordings that it may not.
    pub fn add_report(&self, report: &Path, secrets: &Secrets) -> Result<Option<PathBuf>> {
        let Ok(text) = fs::read_to_string(report) else { return Ok(None) };
        let copy = self.root.join(REPORT);
        files::write(&copy, secrets.mask(&text))?;
        Ok(Some(copy))
    }

    /// An agent with no shell cannot delete a file, so one that it emptied counts as deleted.
    pub fn suite(&self) -> Result<Suite> {
        let mut suite = Suite::read(&self.root.join(&self.output), "java")?;
        suite.files.retain(|_, source| !source.trim().is_empty());
        Ok(suite)
    }

    /// The files here that are no part of the suite.
    pub fn strays(&self) -> Result<Vec<String>> {
        let folder = format!("{}/", self.output);
        let belongs = |name: &str| name == REPORT || (name.starts_with(&folder) && name.ends_with(".java"));
        Ok(files::list(&self.root)?.into_iter().filter(|name| !belongs(name)).collect())
    }

    /// A path that the agent named, as people know it.
    pub fn display(&self, path: &str) -> String {
        let roots = [Some(self.root.clone()), self.root.canonicalize().ok()];
        let inside = roots.iter().flatten().find_map(|root| Path::new(path).strip_prefix(root).ok());
        inside.map_or_else(|| path.to_owned(), |inside| inside.to_string_lossy().replace('\\', "/"))
    }
}
