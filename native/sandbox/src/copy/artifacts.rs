//! What tools leave in a project, as opposed to what people write there.

use std::path::Path;

const TOOLS_OWN: &str =
    ".git .hg .gradle .kotlin .idea .tox .nox .mypy_cache .pytest_cache .ruff_cache __pycache__ .DS_Store";
const BUILD_FILES: [&str; 5] = ["build.gradle", "build.gradle.kts", "settings.gradle.kts", "pom.xml", "Cargo.toml"];

/// A tool's own file or folder, the output of a build, or an environment of Python's.
pub fn is_made_by_a_tool(path: &Path) -> bool {
    let is_output = ["build", "target"].iter().any(|name| path.ends_with(name))
        && BUILD_FILES.iter().any(|file| path.with_file_name(file).exists());
    is_output || TOOLS_OWN.split(' ').any(|name| path.ends_with(name)) || is_environment(path)
}

pub fn is_environment(folder: &Path) -> bool {
    folder.is_dir() && ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}
