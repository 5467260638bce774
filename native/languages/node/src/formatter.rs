//! Runs the formatters that a Node project has installed on chosen files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_base::paths::holds;
use antigen_process::program::finish;
use antigen_syntax::Language;
use tokio::process::Command;

use crate::manifest::Manifest;

/// `files` have full paths.
pub async fn format(project: &Path, files: &[PathBuf], timeout: Duration) -> Result<()> {
    // In a workspace, the tools may be declared and installed further up.
    let depth = project.ancestors().position(|folder| holds(folder, &[".git"])).unwrap_or_default();
    let folders: Vec<&Path> = project.ancestors().take(depth + 1).collect();
    let manifests: Vec<Manifest> = folders.iter().filter_map(|folder| Manifest::read(folder).ok()).collect();
    let command_of = |package: &str, name: &str| {
        let programs = std::env::join_paths(folders.iter().map(|it| it.join("node_modules").join(".bin"))).ok();
        let is_declared = manifests.iter().any(|manifest| manifest.dependencies().contains_key(package));
        let mut command = Command::new(which::which_in(name, programs, project).ok().filter(|_| is_declared)?);
        command.current_dir(project);
        Some(command)
    };

    let scripts: Vec<_> = files.iter().filter(|file| Language::of(&file.to_string_lossy()).is_some()).collect();
    if let Some(mut eslint) = command_of("eslint", "eslint").filter(|_| !scripts.is_empty()) {
        eslint.arg("--fix").args(scripts);
        // It also fails on problems that it cannot fix. The project's own check reports those.
        finish(eslint, timeout).await?;
    }
    if let Some(mut biome) = command_of("@biomejs/biome", "biome") {
        biome.args(["check", "--write", "--no-errors-on-unmatched", "--files-ignore-unknown=true"]).args(files);
        finish(biome, timeout).await?;
    }
    if let Some(mut prettier) = command_of("prettier", "prettier") {
        prettier.args(["--write", "--ignore-unknown"]).args(files);
        finish(prettier, timeout).await?.or_fail("run Prettier on the generated files")?;
    }
    Ok(())
}
