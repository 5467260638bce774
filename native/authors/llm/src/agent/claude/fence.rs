//! What Claude Code may read outside its copy of the project.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::files;
use serde_json::{Value, json};

use crate::agent::AgentSettings;

/// Besides its working directory, it may read the spec. The rules go in a settings file, since the command line
/// splits their paths at commas.
pub fn settings(AgentSettings { spec, private_files, .. }: &AgentSettings) -> Value {
    let mut allow = Vec::new();
    if let Some(spec) = spec {
        allow.extend(rules("Read", spec, ""));
        if let Some(folder) = spec.parent().filter(|_| refers_to_other_files(spec)) {
            allow.extend(["yaml", "yml", "json"].iter().flat_map(|end| rules("Read", folder, &format!("/**/*.{end}"))));
        }
    }
    // They may lie beside the spec.
    let deny: Vec<String> = private_files.iter().flat_map(|path| rules("Read", path, "")).collect();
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
