//! Runs a program under limits, with few variables, and in bubblewrap where that works.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_ecosystems::program::finish;
use antigen_engine::challenge::Confinement;
use antigen_engine::{Result, files};
use tokio::process::Command;

/// No program starts without these. None is a secret.
const NEEDED: [&str; 7] = ["PATH", "LANG", "LC_ALL", "SYSTEMROOT", "COMSPEC", "PATHEXT", "WINDIR"];
const PRIVATE: [&str; 8] = [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".claude"];
const APART: [&str; 6] = ["--unshare-pid", "--proc", "/proc", "--die-with-parent", "--cap-drop", "ALL"];
const PROBE_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct Limits {
    /// For one test.
    pub time: Duration,
    pub memory_mb: u64,
    pub has_network: bool,
    pub variables: Vec<(String, OsString)>,
}

/// The program, or why it does not apply.
#[derive(Debug, Clone)]
pub struct Bubblewrap(pub Result<PathBuf, String>);

pub struct Sandbox {
    pub limits: Limits,
    pub bubblewrap: Bubblewrap,
    /// The one folder that can be written.
    pub scratch: PathBuf,
}

impl Bubblewrap {
    /// Containers and hardened systems have the program and refuse what it does, so it is tried.
    pub async fn find() -> Self {
        let Ok(program) = which::which("bwrap") else { return Self(Err("it is not installed".to_owned())) };
        let mut probe = Command::new(&program);
        probe.args(["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-net", "--unshare-ipc"]).args(APART).arg("true");
        Self(match finish(probe, PROBE_TIME).await {
            Ok(ended) if ended.is_success() => Ok(program),
            Ok(ended) => Err(format!("it does not work here: {}", ended.output.lines().next().unwrap_or_default())),
            Err(error) => Err(error.message),
        })
    }

    /// The words that start a program to which `hidden` folders are empty, but for what is `shown` in them.
    pub fn veil(&self, hidden: &[PathBuf], shown: &[PathBuf]) -> Vec<OsString> {
        let Ok(program) = &self.0 else { return Vec::new() };
        let mut words: Vec<&OsStr> = vec![program.as_os_str()];
        words.extend(["--dev-bind", "/", "/"].iter().chain(&APART).map(OsStr::new));
        words.extend(hidden.iter().flat_map(|folder| ["--tmpfs".as_ref(), folder.as_os_str()]));
        words.extend(shown.iter().flat_map(|path| ["--bind".as_ref(), path.as_os_str(), path.as_os_str()]));
        words.into_iter().chain(["--".as_ref()]).map(OsStr::to_owned).collect()
    }
}

impl Sandbox {
    pub fn new(limits: Limits, bubblewrap: Bubblewrap, scratch: PathBuf) -> Result<Self> {
        ["home", "tmp"].iter().try_for_each(|name| files::clear(&scratch.join(name)))?;
        Ok(Self { limits, bubblewrap, scratch })
    }

    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = self.command_with_own_limit(program, folder);
        antigen_process::limit_memory(&mut command, self.limits.memory_mb);
        command
    }

    /// For a JVM, which claims a share of the machine's memory when it starts, and keeps to a limit that it is told.
    pub fn command_with_own_limit(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = match &self.bubblewrap.0 {
            Ok(bubblewrap) => {
                let mut command = Command::new(bubblewrap);
                command.args(self.walls()).arg("--chdir").arg(folder).arg("--").arg(program);
                command
            }
            Err(_) => Command::new(program),
        };
        command.current_dir(folder).env_clear().env("NO_COLOR", "1");
        command.envs(NEEDED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.scratch.join("home"))));
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, self.scratch.join("tmp"))));
        command.envs(self.limits.variables.iter().map(|(name, value)| (name, value)));
        command
    }

    fn walls(&self) -> Vec<OsString> {
        let words = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-ipc"].into_iter().chain(APART);
        let mut words: Vec<OsString> =
            words.chain((!self.limits.has_network).then_some("--unshare-net")).map(OsString::from).collect();
        let home = std::env::home_dir().unwrap_or_default();
        // A socket can be used even where nothing can be written. NixOS keeps its programs beside the sockets.
        let is_needed = self.limits.has_network || Path::new("/run/current-system").exists();
        let hidden = PRIVATE.iter().map(|name| home.join(name)).chain((!is_needed).then(|| "/run".into()));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let holds_programs = |folder: &PathBuf| std::env::split_paths(&path).any(|it| it.starts_with(folder));
        for folder in hidden.filter_map(|it| files::resolve(&it).ok()).filter(|it| it.is_dir() && !holds_programs(it)) {
            words.extend(["--tmpfs".into(), folder.into()]);
        }
        words.extend(["--bind".into(), self.scratch.clone().into(), self.scratch.clone().into()]);
        words
    }

    pub fn confinement(&self, is_on_jvm: bool) -> Confinement {
        let Limits { time, memory_mb, has_network, variables } = &self.limits;
        Confinement {
            seconds_a_test: time.as_secs_f64(),
            memory_mb: (is_on_jvm || cfg!(target_os = "linux")).then_some(*memory_mb),
            bubblewrap: self.bubblewrap.0.is_ok(),
            why_no_bubblewrap: self.bubblewrap.0.clone().err(),
            network: *has_network || self.bubblewrap.0.is_err(),
            variables: variables.iter().map(|(name, _)| name.clone()).collect(),
            tester_is_blind: true,
        }
    }
}
