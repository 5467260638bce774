//! A copy in which tests find all that they find in the project. What is large is a link, and so cannot be changed.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};

use super::{MAX_FILES, MODULES, destination, is_environment, is_made_by_a_tool, link, link_packages, too_large};
use crate::links::behind_links;

/// Python's caches hold the paths of the project itself.
const LEFT_OUT: [&str; 2] = ["__pycache__", ".pytest_cache"];
/// Antigen's own files are read where they are.
const OWN_FOLDERS: [&str; 3] = ["build/antigen", "build/reports/antigen", "target/antigen"];
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A folder of build output that holds more than either is not copied.
const MAX_OUTPUT: Size = Size { entries: 300, bytes: 16 << 20 };
const MAX_OUTPUT_FILE_BYTES: u64 = 1 << 20;
/// Large output has real folders to this depth, such as `build/reports/tests`, so tests can add files to them.
const OUTPUT_DEPTH: usize = 3;
/// A folder above the project with more entries is no part of its surroundings.
const MAX_NEIGHBOURS: usize = 1000;
/// How many folders above a project are shown where it is in no repository.
const LEVELS_ABOVE: usize = 3;

pub struct ProjectCopy {
    project: PathBuf,
    root: PathBuf,
    /// The outermost folder around the project that is shown, and its path.
    top: (PathBuf, PathBuf),
    shared: Vec<PathBuf>,
}

struct Size {
    entries: usize,
    bytes: u64,
}

impl ProjectCopy {
    /// Makes it below `folder`. The `shared` paths are not copied: they lead to the project's own.
    pub fn make(project: &Path, folder: &Path, shared: &[PathBuf]) -> Result<Self> {
        let project = behind_links(project);
        // Tests and tools look for files above the project, within its repository.
        let repository = project.ancestors().skip(1).find(|it| it.join(".git").exists());
        let top = repository.or(project.ancestors().take(1 + LEVELS_ABOVE).last()).unwrap_or(&project).to_owned();
        let location = folder.join("copy");
        let mut root = location.clone();
        root.extend(project.strip_prefix(&top).unwrap_or(Path::new("")));
        let shared = shared.iter().map(|path| behind_links(path)).collect();
        fs::create_dir_all(&root).map_err(|cause| Error::io("create", &root, &cause))?;
        let copy = Self { project, root, top: (top, location), shared };
        copy.update()?;
        copy.link_surroundings().map_err(|cause| Error::io("link files into", &copy.top.1, &cause))?;
        Ok(copy)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a path of the project is in the copy. Any other path stays as it is.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        let Ok(inner) = behind_links(path).strip_prefix(&self.project).map(Path::to_owned) else { return path.into() };
        let mut location = self.root.clone();
        location.extend(&inner);
        location
    }

    /// The opposite of [`Self::path_of`]. `None` for a path that is not in the copy.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.top.0.join(path.strip_prefix(&self.top.1).ok()?))
    }

    /// `text` with the project's path in the place of the copy's, which means nothing to a reader.
    pub fn with_original_paths(&self, text: &str) -> String {
        text.replace(&*self.root.to_string_lossy(), &self.project.to_string_lossy())
    }

    /// The opposite of [`Self::with_original_paths`], for an argument or the value of a variable.
    pub fn with_copied_paths(&self, text: &str) -> String {
        let (project, root) = (self.project.to_string_lossy(), self.root.to_string_lossy());
        let is_in_name = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        let (mut result, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(&*project) {
            let end = start + project.len();
            if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
                result.extend([&text[done..start], &root]);
                done = end;
            }
        }
        result + &text[done..]
    }

    /// Copies each file of the project that the copy lacks, or has in another version. It removes nothing.
    pub fn update(&self) -> Result<()> {
        self.copy_folder(&self.project, &self.root, None, &mut 0)
    }

    /// Brings back those of these paths of the copy that are gone, and that the project has. Parents must come first.
    pub fn restore(&self, removed: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        for path in removed.into_iter().filter(|path| path.symlink_metadata().is_err()) {
            let is_in_real_folder = path.parent().is_some_and(|it| files::resolve(it).is_ok_and(|real| real == it));
            if let Ok(inner) = path.strip_prefix(&self.root)
                && is_in_real_folder
                && inner.iter().all(|part| LEFT_OUT.iter().chain([&MODULES]).all(|name| part != *name))
            {
                self.copy_entry(&self.project.join(inner), &path, None, &mut 0)?;
            }
        }
        Ok(())
    }

    /// `output_depth` counts the folders of large output that `from` is or is in.
    fn copy_folder(&self, from: &Path, to: &Path, output_depth: Option<usize>, count: &mut usize) -> Result<()> {
        if real_folder(to).is_err() {
            return Ok(());
        }
        // A folder that the user cannot read, such as a container's data, is nothing that tests could use.
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            *count += 1;
            if *count > MAX_FILES {
                return Err(too_large(&self.project, "200,000 files"));
            }
            self.copy_entry(&entry.path(), &to.join(entry.file_name()), output_depth, count)?;
        }
        Ok(())
    }

    fn copy_entry(&self, from: &Path, to: &Path, output_depth: Option<usize>, count: &mut usize) -> Result<()> {
        let Ok(found) = from.symlink_metadata() else { return Ok(()) };
        let largest = if output_depth.is_some() { MAX_OUTPUT_FILE_BYTES } else { MAX_FILE_BYTES };
        let copied = if found.is_dir() && self.is_left_out(from) {
            Ok(())
        } else if self.shared.iter().any(|shared| shared == from) {
            link(from, to)
        } else if from.ends_with(MODULES) && from.is_dir() {
            real_folder(to).and_then(|()| link_packages(from, to, &self.project, &self.root))
        } else if found.is_symlink() {
            link(&destination(from, &self.project, &self.root), to)
        } else if found.is_dir() {
            let is_output = output_depth.is_some() || is_made_by_a_tool(from);
            let depth = (is_output && !fits(from, &mut { MAX_OUTPUT })).then(|| output_depth.unwrap_or(0) + 1);
            if !is_environment(from) && !from.ends_with(".git") && depth <= Some(OUTPUT_DEPTH) {
                return self.copy_folder(from, to, depth, count);
            }
            link(from, to)
        } else if found.is_file() && found.len() <= largest {
            copy_file(from, &found, to)
        } else {
            link(from, to)
        };
        let harmless = [io::ErrorKind::NotFound, io::ErrorKind::PermissionDenied, io::ErrorKind::AlreadyExists];
        copied.or_else(
            |cause| if harmless.contains(&cause.kind()) { Ok(()) } else { Err(Error::io("copy", from, &cause)) },
        )
    }

    /// The temporary folder, with this and other copies, may be inside the project.
    fn is_left_out(&self, folder: &Path) -> bool {
        LEFT_OUT.iter().chain(&OWN_FOLDERS).any(|name| folder.ends_with(name))
            || folder.file_name().is_some_and(crate::folder::is_private_name)
    }

    fn link_surroundings(&self) -> io::Result<()> {
        let above = self.project.ancestors().zip(self.root.ancestors()).skip(1);
        for (from, to) in above.take_while(|(_, to)| to.starts_with(&self.top.1)) {
            let entries: Vec<_> = fs::read_dir(from).into_iter().flatten().flatten().take(MAX_NEIGHBOURS + 1).collect();
            let is_temporary = files::resolve(&std::env::temp_dir()).is_ok_and(|temporary| temporary == from);
            // Where a link is a copy, only the folders are shown.
            let is_shown = |entry: &&fs::DirEntry| cfg!(unix) || entry.path().is_dir();
            for entry in entries.iter().filter(|_| entries.len() <= MAX_NEIGHBOURS && !is_temporary).filter(is_shown) {
                let _ = link(&entry.path(), &to.join(entry.file_name()));
            }
        }
        // Node looks for libraries in each folder above the project.
        let path = self.top.1.with_file_name(MODULES);
        let mut further_up = self.top.0.ancestors().map(|it| it.join(MODULES)).filter(|it| it.is_dir());
        further_up.try_for_each(|modules| link_packages(&modules, &path, &self.project, &self.root))
    }
}

/// A test may have put a link in its place, and nothing is written through one.
fn real_folder(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) { Ok(()) } else { fs::create_dir(path) }
}

/// The copy keeps the time of the file, by which caches and the next update know it.
fn copy_file(from: &Path, found: &Metadata, to: &Path) -> io::Result<()> {
    let modified = found.modified()?;
    match to.symlink_metadata() {
        Ok(known) if known.is_dir() || known.len() == found.len() && known.modified()? == modified => return Ok(()),
        Ok(_) => fs::remove_file(to)?,
        Err(_) => {}
    }
    fs::copy(from, to)?;
    fs::File::options().read(true).write(cfg!(windows)).open(to)?.set_modified(modified)
}

/// Stops looking as soon as the `room` is used up.
fn fits(folder: &Path, room: &mut Size) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().all(|entry| {
        let Ok(found) = entry.metadata() else { return true };
        let Some((entries, bytes)) = room.entries.checked_sub(1).zip(room.bytes.checked_sub(found.len())) else {
            return false;
        };
        *room = Size { entries, bytes };
        !found.is_dir() || fits(&entry.path(), room)
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn all_can_be_read_and_only_what_is_small_is_copied() {
        let (top, private) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let project = top.path().join("services/shop");
        let copied = ["pom.xml", "data/rows.db", "target/logs/app.log", "target/classes/a/Small.class"];
        let linked = [
            ".venv/pyvenv.cfg",
            "node_modules/left-pad/index.js",
            "target/classes/a/b/0.class",
            "uploads/shared.txt",
            "../../contracts/shop.json",
            "../../.git/HEAD",
        ];
        copied.iter().chain(&linked).for_each(|name| files::write(&project.join(name), name).unwrap());
        (1..400).for_each(|it| fs::write(project.join(format!("target/classes/a/b/{it}.class")), "").unwrap());

        let copy = ProjectCopy::make(&project, private.path(), &[project.join("uploads")]).unwrap();

        for name in copied.iter().chain(&linked) {
            let path = files::resolve(&copy.root().join(name)).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), *name);
            assert_eq!(path.starts_with(behind_links(private.path())), copied.contains(name), "{name}");
        }
    }

    #[test]
    fn only_whole_paths_of_the_project_lead_to_the_copy() {
        let [project, private] = [(); 2].map(|()| crate::PrivateFolder::new().unwrap());
        let copy = ProjectCopy::make(project.path(), private.path(), &[]).unwrap();
        let (old, new) = (project.path().display(), copy.root().display());
        assert_eq!(
            copy.with_copied_paths(&format!("{old}:sqlite:///{old}/rows.db:{old}-data:/mnt{old}")),
            format!("{new}:sqlite:///{new}/rows.db:{old}-data:/mnt{old}")
        );
    }

    #[test]
    fn an_update_brings_back_what_was_lost_and_writes_through_no_link() {
        let [project, private, outside] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        ["kept/a.txt", "lost/b.txt", "swapped/c.txt"]
            .iter()
            .for_each(|it| files::write(&project.path().join(it), it).unwrap());
        let copy = ProjectCopy::make(project.path(), private.path(), &[]).unwrap();
        ["lost", "swapped"].iter().for_each(|name| fs::remove_dir_all(copy.root().join(name)).unwrap());
        link(outside.path(), &copy.root().join("swapped")).unwrap();
        fs::write(project.path().join("kept/a.txt"), "edited").unwrap();

        copy.restore(["lost", "lost/b.txt", "swapped/c.txt"].map(|name| copy.root().join(name))).unwrap();
        assert!(copy.root().join("lost/b.txt").exists());
        copy.update().unwrap();

        let read = |name| fs::read_to_string(copy.root().join(name)).unwrap();
        assert_eq!([read("kept/a.txt"), read("lost/b.txt")], ["edited", "lost/b.txt"]);
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
    }
}
