//! Where a path really leads.

use std::path::{Path, PathBuf};

use antigen_base::files;

/// The path need not exist yet.
pub(crate) fn behind_links(path: &Path) -> PathBuf {
    let resolved = |start: &Path| {
        let (mut whole, rest) = (files::resolve(start).ok()?, path.strip_prefix(start).ok()?);
        whole.extend(rest);
        Some(whole)
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
