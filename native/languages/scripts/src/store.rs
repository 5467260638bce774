//! The tools that measure. They are installed once for each user, at pinned versions, and never into a project.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};
use antigen_events::Events;

/// `fill` installs `packages` into the folder that it is given. `kind` tells apart what cannot be shared.
pub async fn entry(
    kind: &str,
    packages: &[&str],
    events: &Events,
    fill: impl AsyncFnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let hint = "Name a folder that can be written in ANTIGEN_CACHE_DIR.";
    let cache = antigen_runner::user_cache::cache_folder()
        .ok_or_else(|| Error::unavailable("There is no home folder").hint(hint))?;
    let folder = cache.join(format!("{kind}-{}", &files::digest(packages.join(" "))[..12]));
    if folder.is_dir() {
        return Ok(folder);
    }
    events.notice(format!("Installing {} into {}. This happens once.", packages.join(", "), cache.display()));
    let staged = std::fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
    let staged = staged.map_err(|cause| Error::io("write to", &cache, &cause).hint(hint))?;
    fill(staged.path()).await?;
    // Another run must see all of an entry or none, and may have been faster.
    match std::fs::rename(staged.path(), &folder) {
        Err(cause) if !folder.is_dir() => Err(Error::io("create", &folder, &cause).hint(hint)),
        _ => Ok(folder),
    }
}
