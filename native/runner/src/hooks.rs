//! The files that a language loads into the process of its tests.

use std::path::Path;

use antigen_base::{Result, files};
use include_dir::Dir;

/// Folders within `hooks` are left out, such as the cache that Python makes beside its sources.
pub fn write_hooks(hooks: &Dir, folder: &Path) -> Result<()> {
    hooks.files().try_for_each(|file| files::write(&folder.join(file.path()), file.contents()))
}
