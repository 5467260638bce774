//! The variables, the home and the temporary folder of a sandboxed program.

use std::env::var_os;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use tokio::process::Command;

/// Programs need these to start. None is a secret.
const ESSENTIAL: [&str; 7] = ["PATH", "LANG", "LC_ALL", "SYSTEMROOT", "COMSPEC", "PATHEXT", "WINDIR"];
/// Programs add folders of their own to these, so the private home has real ones.
const SHARED_FOLDERS: [&str; 8] = [
    ".cache",
    ".config",
    ".local",
    ".local/share",
    ".local/state",
    "Library",
    "Library/Caches",
    "Library/Application Support",
];
/// npm, uv and Go write to these on each start, and can start without what is in them.
const LEFT_EMPTY: [&str; 4] = [".npm", ".cache/uv", ".config/go", "Library/Application Support/go"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Variables {
    /// The user's variables, and a private home with links to what is in the real one.
    #[default]
    All,
    /// Only the variables that any program needs, and an empty home.
    Essential,
}

pub(crate) struct Environment {
    pub home: PathBuf,
    pub temp: PathBuf,
    /// Filling a private one would add half a minute to each run. Go checks what it takes from it.
    pub go_cache: Option<PathBuf>,
    variables: Variables,
}

impl Environment {
    pub fn make(folder: &Path, variables: Variables) -> Result<Self> {
        let (home, temp) = (folder.join("home"), folder.join("tmp"));
        [&home, &temp].into_iter().try_for_each(|folder| files::clear(folder))?;
        if let Some(real) = std::env::home_dir().filter(|_| cfg!(unix) && variables == Variables::All) {
            link_entries(&real, &home, Path::new(""));
        }
        let usual = || Some(user_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")?.join("go-build"));
        let go_cache = var_os("GOCACHE").map(PathBuf::from).or_else(usual);
        // Go puts these in its cache, so no other folder is opened by mistake.
        let go_cache = go_cache.filter(|it| it.is_absolute() && it.join("README").is_file() && it.join("00").is_dir());
        Ok(Self { home, temp, go_cache, variables })
    }

    pub fn apply(&self, command: &mut Command) {
        let own: Vec<(OsString, Option<OsString>)> =
            command.as_std().get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned))).collect();
        if self.variables == Variables::Essential {
            // Each is removed by its name, so that the command can be copied with all its changes.
            let is_essential = |name: &OsString| ESSENTIAL.iter().any(|it| name.eq_ignore_ascii_case(it));
            for (name, _) in std::env::vars_os().filter(|(name, _)| !is_essential(name)) {
                command.env_remove(name);
            }
        } else {
            let usual =
                || Some(user_folder("XDG_CONFIG_HOME", ".config", "Library/Application Support")?.join("go/env"));
            command.envs(var_os("GOENV").map(PathBuf::from).or_else(usual).map(|file| ("GOENV", file)));
            // npm and npx name the real home's cache to all that they start.
            command.env_remove("XDG_CACHE_HOME").env_remove("XDG_STATE_HOME").env_remove("npm_config_cache");
        }
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, &self.home)));
        command.envs(["TMPDIR", "TEMP", "TMP", "GOTMPDIR"].map(|name| (name, &self.temp)));
        command.env("GOCACHE", self.go_cache.clone().unwrap_or_else(|| self.home.join("go-build")));
        for (name, value) in own {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}

/// Version managers, installed libraries and settings are found through the links, and cannot be changed through them.
fn link_entries(real: &Path, private: &Path, folder: &Path) {
    for entry in fs::read_dir(real.join(folder)).into_iter().flatten().flatten() {
        let name = folder.join(entry.file_name());
        let is_one_of = |names: &[&str]| names.iter().any(|it| name == Path::new(it));
        if is_one_of(&SHARED_FOLDERS) && fs::create_dir(private.join(&name)).is_ok() {
            link_entries(real, private, &name);
        } else if !is_one_of(&LEFT_EMPTY) {
            let _ = crate::copy::link(&entry.path(), &private.join(&name));
        }
    }
}

/// One of the user's folders, as Go finds it.
fn user_folder(variable: &str, on_linux: &str, on_macos: &str) -> Option<PathBuf> {
    match std::env::consts::OS {
        "windows" => var_os(if on_linux == ".cache" { "LOCALAPPDATA" } else { "APPDATA" }).map(PathBuf::from),
        "macos" => Some(std::env::home_dir()?.join(on_macos)),
        _ => var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(on_linux))),
    }
}
