//! What the programs of a sandbox may reach besides its own folder.

use crate::links::behind_links;
use std::path::{Path, PathBuf};

use crate::Variables;

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// More files and folders to write to.
    pub write: Vec<PathBuf>,
    /// More to connect to. Each is `host:port`, or the path of a Unix socket.
    pub connect: Vec<String>,
    pub is_network_open: bool,
    /// Files and folders that cannot be read, except for those parts of them that can be written.
    pub hide: Vec<PathBuf>,
    /// Folders that cannot be changed, except for those parts of them that are in `write`.
    pub read_only: Vec<PathBuf>,
    pub variables: Variables,
    /// Whether the record lists the files that were read. Each read then costs some microseconds more.
    pub records_reads: bool,
}

impl Policy {
    /// Whether a program may change something that outlasts its sandbox, such as a database.
    pub fn reaches_outside(&self) -> bool {
        self.is_network_open || !self.connect.is_empty() || !self.write.is_empty()
    }

    /// Fences see the paths behind links, so the result holds those.
    pub(crate) fn with_writable(mut self, more: impl IntoIterator<Item = PathBuf>) -> Self {
        self.write.extend(more);
        self.write
            .iter_mut()
            .chain(&mut self.hide)
            .chain(&mut self.read_only)
            .for_each(|path| *path = behind_links(path));
        self
    }

    pub(crate) fn allows_everything(&self) -> bool {
        self.is_network_open && self.write.iter().any(|path| path.parent().is_none())
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn may_write(&self, path: &Path) -> bool {
        self.write.iter().any(|allowed| path.starts_with(allowed))
            && !self.is_hidden(path)
            && !self.is_closed_by(&self.read_only, path)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn is_hidden(&self, path: &Path) -> bool {
        self.is_closed_by(&self.hide, path)
    }

    #[cfg(target_os = "linux")]
    fn is_closed_by(&self, folders: &[PathBuf], path: &Path) -> bool {
        let is_opened = |closed: &Path| self.write.iter().any(|it| it.starts_with(closed) && path.starts_with(it));
        folders.iter().any(|closed| path.starts_with(closed) && !is_opened(closed))
    }
}
