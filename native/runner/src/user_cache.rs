//! A cache of what is slow to make and the same in every project. If it cannot be used, the run is only slower.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files};
use antigen_events::Events;
use etcetera::BaseStrategy;

pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("ANTIGEN_CACHE_DIR").map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("antigen")))
}

/// Whether there is such an entry, and it has been copied to `target`.
pub fn restore(name: &str, target: &Path) -> bool {
    cache_folder().is_some_and(|cache| cache.join(name).is_dir() && copy(&cache.join(name), target).is_ok())
}

pub fn keep(name: &str, made: &Path) {
    let Some(cache) = cache_folder().filter(|cache| std::fs::create_dir_all(cache).is_ok()) else { return };
    // Another run must see all of an entry or none.
    if let Ok(staged) = tempfile::tempdir_in(&cache)
        && copy(made, staged.path()).is_ok()
    {
        let _ = std::fs::rename(staged.path(), cache.join(name));
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    files::list(from)?.iter().try_for_each(|name| files::write(&to.join(name), files::read(&from.join(name))?))
}

/// The tools that measure are installed once for each user, at pinned versions, and never into a project.
/// `fill` installs `packages` into the folder that it is given. `kind` tells apart what cannot be shared.
pub async fn tools(
    kind: &str,
    packages: &[&str],
    events: &Events,
    fill: impl AsyncFnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let hint = "Name a folder that can be written in ANTIGEN_CACHE_DIR.";
    let cache = cache_folder().ok_or_else(|| Error::unavailable("There is no home folder").hint(hint))?;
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
