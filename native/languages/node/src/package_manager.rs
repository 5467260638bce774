//! The package manager that a Node project uses.

use std::path::Path;

use antigen_base::paths::holds;

use crate::manifest::Manifest;

pub const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];

/// The name of its program. A workspace has its lock file further up.
pub fn of(project: &Path) -> &'static str {
    let depth = project.ancestors().position(|folder| holds(folder, &[".git"])).unwrap_or_default();
    let found = project.ancestors().take(depth + 1).find_map(|folder| {
        let manifest = Manifest::read(folder).unwrap_or_default();
        let named = manifest.0["packageManager"].as_str().and_then(|it| it.split('@').next());
        let by_lock = LOCK_FILES.iter().find(|(lock, _)| holds(folder, &[lock]));
        LOCK_FILES.iter().find(|(_, name)| Some(*name) == named).or(by_lock)
    });
    found.map_or("npm", |(_, name)| name)
}
