//! What Claude Code may read and write.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_engine::files;
use serde_json::{Value, json};

use crate::agent::{AgentSettings, Mirror};

/// Where a project commonly keeps credentials, as globs from its root.
const PRIVATE: [&str; 5] = ["**/antigen.yml", "**/antigen.yaml", "**/.env", "**/.env.*", ".git/**"];

/// The rules that name absolute paths. They go in a settings file, since the command line splits them at commas.
pub fn settings(AgentSettings { layout, spec, private_files, .. }: &AgentSettings) -> Value {
    let mut allow = rules("Read", &layout.project, "/**");
    if let Some(spec) = spec {
        allow.extend(rules("Read", spec, ""));
        if let Some(folder) = spec.parent().filter(|_| refers_to_other_files(spec)) {
            allow.extend(["yaml", "yml", "json"].iter().flat_map(|end| rules("Read", folder, &format!("/**/*.{end}"))));
        }
    }
    let mut deny: Vec<String> =
        PRIVATE.iter().flat_map(|glob| rules("Read", &layout.project, &format!("/{glob}"))).collect();
    // A denial beats any permission, so the work folder is closed entry by entry, around the mirrors.
    let work_files = fs::read_dir(&layout.work).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in work_files.filter(|path| *path != Mirror::home(layout)).chain(private_files.iter().cloned()) {
        deny.extend(rules("Read", &path, if path.is_dir() { "/**" } else { "" }));
    }
    // However far the user widens the rest, only the loop installs a suite.
    deny.extend(rules("Edit", &layout.output_folder(), "/**"));
    json!({"permissions": {"allow": allow, "deny": deny}})
}

fn refers_to_other_files(spec: &Path) -> bool {
    let is_local = |rest: &str| rest.trim_start_matches(['"', '\'', ':', ' ']).starts_with('#');
    fs::read_to_string(spec).is_ok_and(|text| !text.split("$ref").skip(1).all(is_local))
}

/// One rule for the path as it is spelled, and one for where its links lead.
fn rules(tool: &str, path: &Path, glob: &str) -> Vec<String> {
    let mut spellings: Vec<String> =
        [path.to_owned()].into_iter().chain(resolve(path)).map(|path| pattern(&path)).collect();
    spellings.dedup();
    spellings.iter().map(|pattern| format!("{tool}(/{pattern}{glob})")).collect()
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> Option<PathBuf> {
    files::resolve(path).ok().or_else(|| Some(resolve(path.parent()?)?.join(path.file_name()?)))
}

/// An absolute path as a gitignore pattern that matches it alone. `C:\shop` is `/c/shop`.
fn pattern(path: &Path) -> String {
    let mut text = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        text = files::slashed(path);
        if let Some((drive, rest)) = text.split_once(':') {
            text = format!("/{}{rest}", drive.to_lowercase());
        }
    }
    text.chars().flat_map(|letter| "\\*[]()".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}
