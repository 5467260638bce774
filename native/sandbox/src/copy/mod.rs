//! A copy of the project, for tests, mutants and agents to work in.

mod artifacts;
mod project;

use std::path::{Path, PathBuf};
use std::{fs, io};

use antigen_base::{Error, Result, files};

pub use artifacts::{is_environment, is_made_by_a_tool};
pub use project::ProjectCopy;

const MODULES: &str = "node_modules";
/// A folder with more files or bytes than these is more likely a home folder than a project.
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 4 << 30;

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
pub fn link_packages(from: &Path, to: &Path, project: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)?.flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), to.join(entry.file_name()));
        if name.starts_with('@') {
            link_packages(&entry.path(), &path, project, copy)?;
        } else if (name == ".bin" || !name.starts_with('.')) && path.symlink_metadata().is_err() {
            link(&destination(&entry.path(), project, copy), &path)?;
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
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Windows lets few users make links.
#[cfg(not(unix))]
pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    if !target.is_dir() {
        return fs::copy(target, path).map(drop);
    }
    junction::create(target, path)
}

fn too_large(project: &Path, limit: &str) -> Error {
    Error::bad_input(format!("{} holds more than {limit}, which is too much to copy", project.display()))
        .hint("Point --project at the folder of the code under test.")
}
