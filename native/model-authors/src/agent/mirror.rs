//! An agent's working directory: a stand-in for the project that holds only the output folder.

use std::path::{Path, PathBuf};

use antigen_engine::{Layout, Result, Suite, files};

use crate::prompt::REPORT;
use crate::{Question, Written};

pub struct Mirror {
    pub root: PathBuf,
    /// Relative to the root, as it is to the project.
    pub output: String,
    extensions: Vec<&'static str>,
}

impl Mirror {
    /// The folder that holds all mirrors.
    pub fn home(layout: &Layout) -> PathBuf {
        layout.work.join("agents")
    }

    /// Starts afresh, so that nothing an earlier run left (settings, links) has a say in this one.
    pub fn seeded(layout: &Layout, question: &Question) -> Result<Self> {
        let output = question.folder.as_ref().unwrap_or(&layout.output).clone();
        let mirror = Self {
            root: Self::home(layout).join(&question.name),
            output,
            extensions: question.languages().flat_map(|it| it.extensions()).copied().collect(),
        };
        files::clear(&mirror.root)?;
        question.files.stage(&mirror.root.join(&mirror.output))?;
        question.report.iter().try_for_each(|report| files::write(&mirror.root.join(REPORT), report))?;
        Ok(mirror)
    }

    /// The files that are no longer as in `seed`. Deleting or emptying one is no change.
    pub fn changes(&self, seed: &Suite) -> Result<Vec<Written>> {
        let read = self.extensions.iter().map(|extension| Suite::read(&self.root.join(&self.output), extension));
        let now = read.collect::<Result<Vec<_>>>()?.into_iter().flat_map(|suite| suite.files);
        let changed = now.filter(|(name, source)| !source.trim().is_empty() && seed.files.get(name) != Some(source));
        Ok(changed.map(|(name, source)| Written::at(&name, source)).collect())
    }

    /// The files here that are no part of the suite.
    pub fn strays(&self) -> Result<Vec<String>> {
        let folder = format!("{}/", self.output);
        let belongs = |name: &str| {
            name == REPORT
                || (name.starts_with(&folder) && self.extensions.iter().any(|end| name.ends_with(&format!(".{end}"))))
        };
        Ok(files::list(&self.root)?.into_iter().filter(|name| !belongs(name)).collect())
    }

    /// A path in the mirror or the project, as people know it.
    pub fn display(&self, path: &str, project: &Path) -> String {
        let roots = [Some(self.root.clone()), files::resolve(&self.root).ok(), Some(project.to_owned())];
        let inside = roots.iter().flatten().find_map(|root| Path::new(path).strip_prefix(root).ok());
        inside.map_or_else(|| path.to_owned(), files::slashed)
    }
}
