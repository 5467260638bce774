//! The fence on Linux. It needs no privilege.
//!
//! A seccomp filter stops each call that writes or connects, and a thread of Antigen's allows or denies it. That is
//! how hosts, Unix sockets and file modes are covered, and how a denial gets its name. A program could change a path
//! between the check and the call, so Landlock stands behind the thread where the kernel has it.

mod caller;
mod calls;
mod files;
mod filter;
mod network;
mod ruleset;
mod supervisor;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use tokio::process::Command;

use crate::{Denial, Policy, Record};
use filter::Filter;
use network::OwnSockets;
use supervisor::Supervisor;

pub struct Fence {
    policy: Arc<Policy>,
    filter: Arc<Filter>,
    sockets: Arc<OwnSockets>,
}

/// What becomes of a stopped call.
enum Answer {
    Proceed,
    /// It fails with this error number, as it would outside the sandbox.
    Fail(i32),
    Deny(Denial),
}

impl Fence {
    pub fn new(policy: &Policy) -> Result<Self, String> {
        let filter = Filter::new(policy).map_err(|cause| format!("it lets Antigen watch no system calls ({cause})"))?;
        Ok(Self { policy: Arc::new(policy.clone()), filter: Arc::new(filter), sockets: Arc::default() })
    }

    pub fn apply(&self, command: &mut Command, record: &Record) -> io::Result<()> {
        let ruleset = ruleset::of(&self.policy).map_err(io::Error::other)?;
        let (ours, theirs) = UnixStream::pair()?;
        let supervisor =
            Supervisor { policy: Arc::clone(&self.policy), sockets: Arc::clone(&self.sockets), record: record.clone() };
        std::thread::Builder::new().name("sandbox".to_owned()).spawn(move || supervisor.serve(&ours))?;
        let filter = Arc::clone(&self.filter);
        // SAFETY: the closure makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                // Many systems let Antigen inspect only its descendants, so an orphan must stay one.
                checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0).into())?;
                checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0).into())?;
                if let Some(ruleset) = &ruleset {
                    checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))?;
                }
                filter.install(&theirs)
            });
        }
        Ok(())
    }
}

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
