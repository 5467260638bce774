//! A temporary folder that only its owner can enter, and that does not outlive its run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};

const PREFIX: &str = "antigen-run-";
/// The system releases the lock on this file however the run ends.
const LOCK: &str = "lock";
/// The name is short, since the path of a Unix socket below it may have only about 100 bytes.
const CONTENT: &str = "w";

/// Dropping it removes it. If Antigen is killed, the next run removes it.
pub struct PrivateFolder {
    top: PathBuf,
    content: PathBuf,
    _lock: File,
}

impl PrivateFolder {
    pub fn new() -> Result<Self> {
        let temporary = std::env::temp_dir();
        let temporary = files::resolve(&temporary).unwrap_or(temporary);
        Self::below(&temporary).map_err(|cause| Error::io("write to", &temporary, &cause))
    }

    /// Removes the folders of runs that were killed.
    pub fn remove_leftovers() {
        remove_leftovers(&std::env::temp_dir());
    }

    /// It holds no link, since tools report the paths behind links.
    pub fn path(&self) -> &Path {
        &self.content
    }

    fn below(parent: &Path) -> io::Result<Self> {
        let builder = &mut tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let top = builder.prefix(PREFIX).tempdir_in(parent)?;
        // The file gets its name only once it is locked, so no other run takes this folder for a leftover.
        let lock = tempfile::NamedTempFile::new_in(&top)?;
        // Where a file system has no locks, no other run gets this one either.
        let _ = lock.as_file().try_lock();
        let lock = lock.persist(top.path().join(LOCK))?;
        let content = top.path().join(CONTENT);
        let folder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(folder, 0o700);
        folder.create(&content)?;
        Ok(Self { top: top.keep(), content, _lock: lock })
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        remove(&self.top);
    }
}

pub(crate) fn is_private_name(name: &std::ffi::OsStr) -> bool {
    name.to_string_lossy().starts_with(PREFIX)
}

fn remove_leftovers(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if is_private_name(&entry.file_name())
            && entry.metadata().is_ok_and(|found| found.is_dir() && is_ours(&found))
            && let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

/// The lock goes last, so the next run can finish the work.
fn remove(top: &Path) {
    let content = top.join(CONTENT);
    if fs::remove_dir_all(&content).is_err() {
        make_writable(&content);
        let _ = fs::remove_dir_all(&content);
    }
    if !content.exists() {
        let _ = fs::remove_dir_all(top);
    }
}

/// Go and some tests leave folders that cannot be changed.
#[cfg(unix)]
fn make_writable(folder: &Path) {
    if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        fs::read_dir(folder).into_iter().flatten().flatten().for_each(|entry| make_writable(&entry.path()));
    }
}

#[cfg(not(unix))]
fn make_writable(_: &Path) {}

#[cfg(unix)]
fn is_ours(found: &fs::Metadata) -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    std::os::unix::fs::MetadataExt::uid(found) == unsafe { libc::geteuid() }
}

/// Each user has a temporary folder of their own there.
#[cfg(not(unix))]
fn is_ours(_: &fs::Metadata) -> bool {
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_the_folder_of_a_run_that_has_ended_is_a_leftover() {
        let parent = tempfile::tempdir().unwrap();
        let running = PrivateFolder::below(parent.path()).unwrap();
        let [killed, other] = ["antigen-run-killed", "antigen-notes"].map(|name| parent.path().join(name));
        for file in [killed.join("lock"), killed.join("w/shop/.env"), other.join("lock")] {
            files::write(&file, "").unwrap();
        }
        std::os::unix::fs::symlink(&other, killed.join("w/link")).unwrap();
        fs::set_permissions(killed.join("w/shop"), PermissionsExt::from_mode(0o500)).unwrap();

        remove_leftovers(parent.path());

        assert_eq!([running.path(), &killed, &other.join("lock")].map(Path::exists), [true, false, true]);
        let top = running.top.clone();
        assert_eq!(top.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        drop(running);
        assert!(!top.exists());
    }
}
