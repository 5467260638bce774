//! An agent's working directory: a private copy of the project, from which only the tests are brought back.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use antigen_base::{Error, Result, Secrets, files};
use antigen_sandbox::{PrivateFolder, copy};

use super::AgentSettings;
use crate::question::REPORT;
use crate::{Question, Written};

/// Where a project keeps credentials, and the settings of agents, which could start programs or widen their rights.
const LEFT_OUT: [&str; 9] =
    ["antigen.yml", "antigen.yaml", ".env", ".envrc", ".git", ".claude", ".codex", ".gemini", ".mcp.json"];
/// In these, a value needs no quotes.
const SETTINGS_EXTENSIONS: [&str; 7] = ["properties", "yml", "yaml", "ini", "conf", "cfg", "env"];
/// A larger file is data, and no agent would read it whole.
const MAX_FILE_BYTES: u64 = 2 << 20;

/// The project with its secrets masked. It is made once, and each working directory is a copy of it.
pub struct MaskedProject {
    folder: PrivateFolder,
    names: Vec<String>,
}

pub struct WorkDir {
    pub root: PathBuf,
    /// Relative to the root, as it is to the project.
    pub output: String,
    extensions: Vec<&'static str>,
    /// The length and the time of each file before the agent began.
    stamps: BTreeMap<String, Stamp>,
    /// The test files before the agent began, by their names in the output folder.
    tests: BTreeMap<String, Vec<u8>>,
}

type Stamp = Option<(u64, SystemTime)>;

impl MaskedProject {
    pub fn make(AgentSettings { layout, private_files, .. }: &AgentSettings, secrets: &Secrets) -> Result<Self> {
        let (folder, mut names) = (PrivateFolder::new()?, copy::files_of(&layout.project)?);
        names.retain(|name| {
            let path = layout.project.join(name);
            let is_private = name.split('/').any(|part| LEFT_OUT.contains(&part) || part.starts_with(".env."));
            // A link may lead to a private file, or out of the copy.
            let is_small_file = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
            is_small_file && !is_private && !private_files.contains(&path) && !path.starts_with(&layout.work)
        });
        copy::make(&layout.project, &names, folder.path())?;
        for path in names.iter().map(|name| folder.path().join(name)) {
            let Ok(bytes) = fs::read(&path) else { continue };
            let is_settings = path.extension().is_some_and(|it| SETTINGS_EXTENSIONS.iter().any(|known| it == *known));
            let text = String::from_utf8_lossy(&bytes);
            let masked = if is_settings { secrets.mask_settings(&text) } else { secrets.mask_own_text(&text) };
            if masked != text {
                files::write(&path, masked)?;
            }
        }
        Ok(Self { folder, names })
    }
}

impl WorkDir {
    /// Makes it below `folder`. `usual_output` is the folder of an API suite, which holds the question's files alone.
    pub fn make(project: &MaskedProject, folder: &Path, usual_output: &str, question: &Question) -> Result<Self> {
        let (root, output) = (folder.join("project"), question.folder.as_deref().unwrap_or(usual_output).to_owned());
        copy::make(project.folder.path(), &project.names, &root)?;
        let tests = root.join(&output);
        if question.folder.is_none() {
            files::clear(&tests)?;
        }
        fs::create_dir_all(&tests).map_err(|cause| Error::io("create", &tests, &cause))?;
        question.files.files.iter().try_for_each(|(name, source)| files::write(&tests.join(name), source))?;
        question.report.iter().try_for_each(|report| files::write(&root.join(REPORT), report))?;
        let extensions = question.languages().flat_map(|it| it.extensions()).copied().collect();
        let mut made = Self { root, output, extensions, stamps: BTreeMap::new(), tests: BTreeMap::new() };
        (made.stamps, made.tests) = (made.read_stamps()?, made.read_tests()?);
        Ok(made)
    }

    /// The test files that the agent made or changed. Deleting or emptying one is no change.
    pub fn written(&self) -> Result<Vec<Written>> {
        let changed = self.read_tests()?.into_iter().filter(|(name, bytes)| self.tests.get(name) != Some(bytes));
        let sources = changed.map(|(name, bytes)| Written::at(&name, String::from_utf8_lossy(&bytes).into_owned()));
        Ok(sources.filter(|file| !file.source.trim().is_empty()).collect())
    }

    /// The other files that it made or changed.
    pub fn strays(&self) -> Result<Vec<String>> {
        let folder = format!("{}/", self.output);
        let changed = self.read_stamps()?.into_iter().filter(|(name, stamp)| self.stamps.get(name) != Some(stamp));
        Ok(changed.map(|(name, _)| name).filter(|name| !(name.starts_with(&folder) && self.is_code(name))).collect())
    }

    /// A path in the copy or the project, as people know it.
    pub fn display(&self, path: &str, project: &Path) -> String {
        let inside = [&self.root, project].into_iter().find_map(|root| Path::new(path).strip_prefix(root).ok());
        inside.map_or_else(|| path.to_owned(), files::slashed)
    }

    fn is_code(&self, name: &str) -> bool {
        name.rsplit_once('.').is_some_and(|(_, extension)| self.extensions.contains(&extension))
    }

    fn read_stamps(&self) -> Result<BTreeMap<String, Stamp>> {
        let stamp = |name: &str| self.root.join(name).metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        Ok(copy::files_of(&self.root)?.into_iter().map(|name| (name.clone(), stamp(&name))).collect())
    }

    fn read_tests(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let folder = self.root.join(&self.output);
        // Through a link, any file of the user's could be brought back as a test.
        let is_inside = |name: &String| files::resolve(&folder.join(name)).is_ok_and(|it| it.starts_with(&self.root));
        let names = files::list(&folder)?.into_iter().filter(|name| self.is_code(name)).filter(is_inside);
        names.map(|name| Ok((name.clone(), files::read(&folder.join(name))?))).collect()
    }
}
