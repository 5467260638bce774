//! What Claude Code may read, write and inherit.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_api::Auth;
use antigen_config::ClaudeConfig;
use antigen_engine::{Layout, Secrets};
use serde_json::{Value, json};

use crate::mirror::Mirror;

/// Where a project commonly keeps credentials, as globs from its root.
const PRIVATE: [&str; 5] = ["**/antigen.yml", "**/antigen.yaml", "**/.env", "**/.env.*", ".git/**"];
/// A shorter value may be part of a credential by chance.
const MIN_TELLING_LENGTH: usize = 8;

/// The rules that name absolute paths. They go in a settings file, since the command line splits them at commas.
pub fn settings(config: &ClaudeConfig, layout: &Layout, mirror: &Mirror, spec: Option<&Path>) -> Value {
    let mut allow = rules("Read", &layout.project, "/**");
    if let Some(spec) = spec {
        allow.extend(rules("Read", spec, ""));
        if let Some(folder) = spec.parent().filter(|_| refers_to_other_files(spec)) {
            allow.extend(["yaml", "yml", "json"].iter().flat_map(|end| rules("Read", folder, &format!("/**/*.{end}"))));
        }
    }
    let mut deny: Vec<String> =
        PRIVATE.iter().flat_map(|glob| rules("Read", &layout.project, &format!("/{glob}"))).collect();
    // A denial beats any permission, so the work folder is closed entry by entry, around the mirror.
    let work_files = fs::read_dir(&layout.work).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in work_files.filter(|path| *path != mirror.root).chain(config.private_files.iter().cloned()) {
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
    path.canonicalize().ok().or_else(|| Some(resolve(path.parent()?)?.join(path.file_name()?)))
}

/// An absolute path as a gitignore pattern that matches it alone. `C:\shop` is `/c/shop`.
fn pattern(path: &Path) -> String {
    let mut text = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        text = text.trim_start_matches(r"\\?\").replace('\\', "/");
        if let Some((drive, rest)) = text.split_once(':') {
            text = format!("/{}{rest}", drive.to_lowercase());
        }
    }
    text.chars().flat_map(|letter| "\\*[]()".contains(letter).then_some('\\').into_iter().chain([letter])).collect()
}

/// Whether an environment variable carries one of the API's credentials.
pub fn is_withheld(name: &str, value: &str, auth: &Auth, secrets: &Secrets) -> bool {
    let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if starts_with(&["ANTHROPIC_", "CLAUDE_"]) || ["HOME", "PATH", "USER", "LOGNAME"].contains(&name) {
        return false;
    }
    let (value, masked) = (value.trim(), secrets.mask(value.trim()));
    let is_secret = masked != value && (masked.chars().all(|letter| letter == '*') || Secrets::is_sensitive_name(name));
    let is_part = value.len() >= MIN_TELLING_LENGTH && auth.variables().iter().any(|(_, whole)| whole.contains(value));
    is_secret || is_part || starts_with(&["API_HEADER_", "API_LOGIN_", "ANTIGEN_"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_apis_credentials_are_withheld_under_any_name_and_claudes_own_are_not() {
        let headers = [("Cookie".to_owned(), "sid=0123456789".to_owned()), ("X-Key".to_owned(), "admin".to_owned())];
        let (auth, secrets) = (
            Auth { main: antigen_api::User { headers: headers.into(), ..Default::default() }, others: Vec::new() },
            Secrets::default(),
        );
        auth.register_secrets(&secrets);
        secrets.add("model-key");
        let withheld = |(name, value)| is_withheld(name, value, &auth, &secrets);
        let private = [("SID", "0123456789"), ("K", "admin"), ("API_LOGIN_USER", "ann"), ("ANTIGEN_HEADER", "A: b")];
        assert_eq!(private.map(withheld), [true; 4]);
        let needed = [("ANTHROPIC_API_KEY", "model-key"), ("USER", "admin"), ("TMPDIR", "/home/admin"), ("LANG", "C")];
        assert_eq!(needed.map(withheld), [false; 4]);
    }
}
