//! The one sandbox in which replays, mutants and a model's tests run.
//!
//! A program in it writes only to the sandbox's private folder. It connects only to Antigen's own ports, and to ports
//! that the sandbox's programs opened. A [`Policy`] allows more, and a [`Record`] tells what was denied.

pub mod copy;
mod environment;
mod folder;
mod links;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod policy;
mod ports;
mod record;

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result};
use tokio::process::Command;

use environment::Environment;
pub use environment::Variables;
pub use folder::PrivateFolder;
#[cfg(target_os = "linux")]
use linux::Fence;
#[cfg(target_os = "macos")]
use macos::Fence;
pub use policy::Policy;
pub use ports::OwnPort;
pub use record::{Denial, Reading, Record};

/// Dropping it removes its folder, so end its programs first.
pub struct Sandbox {
    environment: Environment,
    /// The fence is the part of the operating system that enforces the policy. The error says why this system has none.
    fence: Result<Fence, String>,
    policy: Policy,
    folder: PrivateFolder,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Result<Self> {
        let folder = PrivateFolder::new()?;
        let environment = Environment::make(folder.path(), policy.variables)?;
        let policy = policy.with_writable([folder.path().to_owned()].into_iter().chain(environment.go_cache.clone()));
        Ok(Self { environment, fence: Fence::new(&policy), policy, folder })
    }

    /// Programs may write anywhere below it. The names `home` and `tmp` are taken.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn home(&self) -> &Path {
        &self.environment.home
    }

    pub fn temp(&self) -> &Path {
        &self.environment.temp
    }

    /// A JVM takes its home and its temporary folder from no variable.
    pub fn jvm_options(&self) -> [String; 2] {
        [format!("-Duser.home={}", self.home().display()), format!("-Djava.io.tmpdir={}", self.temp().display())]
    }

    /// Makes `command` start in the sandbox. Call it after the arguments, the folder and the variables are set.
    /// Variables that the command sets itself are kept. Fails where this system has no fence.
    pub fn confine(&self, command: &mut Command) -> Result<Record> {
        self.environment.apply(command);
        antigen_process::mark_descendants(command);
        let record = Record::default();
        match &self.fence {
            Ok(fence) => fence.apply(command, &record).map_err(|cause| no_fence(&cause.to_string()))?,
            Err(_) if self.policy.allows_everything() => {}
            Err(cause) => return Err(no_fence(cause)),
        }
        Ok(record)
    }

    pub fn can_confine(&self) -> bool {
        self.fence.is_ok() || self.policy.allows_everything()
    }

    /// Where [`Self::confine`] would fail, sets the variables alone. The program must keep to the returned policy.
    pub fn leave_fence_to_runtime(&self, command: &mut Command) -> &Policy {
        self.environment.apply(command);
        antigen_process::mark_descendants(command);
        &self.policy
    }

    /// Whether the kernel enforces the policy, including [`Policy::hide`].
    pub fn has_kernel_fence(&self) -> bool {
        self.fence.is_ok()
    }

    /// Whether [`Record::take_reads`] lists all that was read.
    pub fn records_reads(&self) -> bool {
        cfg!(target_os = "linux") && self.policy.records_reads && self.fence.is_ok()
    }

    /// The file outside the sandbox that `path` stands for. `None` for one that exists in the sandbox alone.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        match path.strip_prefix(self.home()) {
            Ok(inner) => Some(std::env::home_dir()?.join(inner)),
            Err(_) => (!path.starts_with(self.folder())).then(|| path.to_owned()),
        }
    }
}

fn no_fence(cause: &str) -> Error {
    Error::unavailable(format!("The tests cannot be kept in a sandbox on this system: {cause}")).hint(
        "Run Antigen on Linux 5.7 or later, or on macOS. Elsewhere, only API tests on JDK 17 to 23 have a sandbox. \
         On a machine that may be wrecked, write `disposable: true` and `sandbox: {write: [/]}` in antigen.yml.",
    )
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
enum Fence {}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl Fence {
    fn new(_: &Policy) -> Result<Self, String> {
        Err(format!("Antigen has no fence for {}", std::env::consts::OS))
    }

    fn apply(&self, _: &mut Command, _: &Record) -> std::io::Result<()> {
        match *self {}
    }
}
