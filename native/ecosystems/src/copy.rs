//! A copy of the project, for tests and mutants to run in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use antigen_engine::{Error, Result, files};
use antigen_units::is_made_by_a_tool;

const MODULES: &str = "node_modules";
/// More than either is no project, and more likely a home folder.
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 4 << 30;

/// The text that each of these files has in the place of the project's. `None` where there is no such file.
pub type Overlay = BTreeMap<String, Option<String>>;

pub struct Copy {
    pub root: PathBuf,
    project: PathBuf,
    shown: Overlay,
    /// Caches take a file of the same size and second for the one that they know, so each change gets a later second.
    clock: SystemTime,
}

impl Copy {
    pub fn of(project: &Path, root: PathBuf) -> Result<Self> {
        make(project, &files_of(project)?, &root)?;
        Ok(Self { root, project: project.to_owned(), shown: Overlay::new(), clock: SystemTime::now() })
    }

    /// Makes it the project with these changes, and no others.
    pub fn show(&mut self, overlay: Overlay) -> Result<()> {
        self.clock += Duration::from_secs(1);
        let names: BTreeSet<&String> = self.shown.keys().chain(overlay.keys()).collect();
        for name in names.into_iter().filter(|name| self.shown.get(*name) != overlay.get(*name)) {
            let path = self.root.join(name);
            // It may be a link, and nothing is written through one.
            let _ = fs::remove_file(&path);
            let own = || fs::read(self.project.join(name)).ok();
            if let Some(content) = overlay.get(name).map_or_else(own, |text| text.clone().map(String::into_bytes)) {
                files::write(&path, content)?;
                let touched = fs::File::options().write(true).open(&path).and_then(|it| it.set_modified(self.clock));
                touched.map_err(|cause| Error::io("write", &path, &cause))?;
            }
        }
        self.shown = overlay;
        Ok(())
    }

    /// For a tool's own files.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(format!("antigen-{name}"))
    }

    /// Without the copy's place, which means nothing to a reader.
    pub fn tidy(&self, text: &str) -> String {
        without_folder(text, &self.root)
    }
}

/// `text` with each path and URL below `folder` made relative to it.
pub fn without_folder(text: &str, folder: &Path) -> String {
    let start = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    let slashed = format!("{}/", files::slashed(folder));
    let url = format!("file:///{}", slashed.trim_start_matches('/'));
    text.replace(&url, "").replace(&start, "").replace(&slashed, "")
}

/// A folder that goes away with its value. Its path holds no link, as tools report the paths behind links.
pub fn scratch() -> Result<tempfile::TempDir> {
    let temporary = std::env::temp_dir();
    let temporary = files::resolve(&temporary).unwrap_or(temporary);
    let made = tempfile::Builder::new().prefix("antigen-").tempdir_in(&temporary);
    made.map_err(|cause| Error::io("write to", &temporary, &cause))
}

/// Its files and links, sorted and relative, less what tools make. A `node_modules` is one entry.
pub fn files_of(project: &Path) -> Result<Vec<String>> {
    let (mut found, mut waiting) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = waiting.pop() {
        let folder = project.join(&prefix);

        // A folder that the user cannot read, such as a container's data, is nothing that tests could use.
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()) else {
                continue;
            };
            let path = format!("{prefix}{name}");
            if is_made_by_a_tool(&entry.path()) || ["build/antigen", "build/reports/antigen"].contains(&&*path) {
                continue;
            } else if kind.is_dir() && name != MODULES {
                waiting.push(format!("{path}/"));
            } else if kind.is_dir() || kind.is_file() || kind.is_symlink() {
                found.push(path);
            }
        }
        if found.len() > MAX_FILES {
            return Err(too_large(project, "200,000 files"));
        }
    }
    found.sort();
    Ok(found)
}

pub fn make(project: &Path, names: &[String], copy: &Path) -> Result<()> {
    let mut bytes = 0;
    fs::create_dir_all(copy).map_err(|cause| Error::io("create", copy, &cause))?;
    for name in names {
        let (from, to) = (project.join(name), copy.join(name));
        let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| match fs::read_link(&from) {
            _ if from.ends_with(MODULES) => link_packages(&from, &to, project, copy).map(|()| 0),
            Ok(_) => link(&destination(&from, project, copy), &to).map(|()| 0),
            Err(_) => fs::copy(&from, &to),
        });
        match copied {
            Ok(length) => bytes += length,
            Err(cause) if [io::ErrorKind::NotFound, io::ErrorKind::PermissionDenied].contains(&cause.kind()) => {}
            Err(cause) => return Err(Error::io("copy", &from, &cause)),
        }
        if bytes > MAX_BYTES {
            return Err(too_large(project, "4 GB"));
        }
    }
    // A package of a workspace finds its libraries further up.
    for shared in project.ancestors().skip(1).map(|folder| folder.join(MODULES)).filter(|it| it.is_dir()) {
        link_packages(&shared, &copy.join(MODULES), project, copy).map_err(|it| Error::io("link", &shared, &it))?;
    }
    Ok(())
}

/// One by one, so that what tools cache in the folder stays in the copy.
pub(crate) fn link_packages(from: &Path, to: &Path, project: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)?.flatten() {
        let (name, place) = (entry.file_name().to_string_lossy().into_owned(), to.join(entry.file_name()));
        if name.starts_with('@') {
            link_packages(&entry.path(), &place, project, copy)?;
        } else if (name == ".bin" || !name.starts_with('.')) && place.symlink_metadata().is_err() {
            link(&destination(&entry.path(), project, copy), &place)?;
        }
    }
    Ok(())
}

/// A link into the project leads into the copy, so that nothing is written through it.
fn destination(path: &Path, project: &Path, copy: &Path) -> PathBuf {
    let target = files::resolve(path).unwrap_or_else(|_| path.to_owned());
    match target.strip_prefix(project) {
        Ok(inner) if inner.iter().all(|part| part != MODULES) => copy.join(inner),
        _ => target,
    }
}

#[cfg(unix)]
pub(crate) fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Windows lets few users make links.
#[cfg(not(unix))]
pub(crate) fn link(target: &Path, place: &Path) -> io::Result<()> {
    if !target.is_dir() {
        return fs::copy(target, place).map(drop);
    }
    junction::create(target, place)
}

fn too_large(project: &Path, limit: &str) -> Error {
    Error::bad_input(format!("{} holds more than {limit}, which is too much to copy", project.display()))
        .hint("Point --project at the folder of the code under test.")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_is_undone_by_the_next_and_never_reaches_the_project_through_a_link() {
        let top = tempfile::tempdir().unwrap();
        let (project, outside) = (top.path().join("shop"), top.path().join("shared.py"));
        files::write(&project.join("cart.py"), "cart").unwrap();
        files::write(&outside, "shared").unwrap();
        link(&outside, &project.join("shared.py")).unwrap();
        let mut copy = Copy::of(&project, top.path().join("copy")).unwrap();
        let read =
            |copy: &Copy| ["cart.py", "shared.py", "new.py"].map(|it| fs::read_to_string(copy.root.join(it)).ok());

        let changed = Some("changed".to_owned());
        copy.show(
            [("cart.py".into(), None), ("shared.py".into(), changed.clone()), ("new.py".into(), changed.clone())]
                .into(),
        )
        .unwrap();
        assert_eq!(read(&copy), [None, changed.clone(), changed]);
        assert_eq!(fs::read_to_string(&outside).unwrap(), "shared");

        copy.show(Overlay::new()).unwrap();
        assert_eq!(read(&copy), [Some("cart".to_owned()), Some("shared".to_owned()), None]);
    }
}
