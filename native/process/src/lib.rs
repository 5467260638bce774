//! Child processes that end together with everything they started, and the input of this one.

pub mod git;
mod input;
pub mod program;
mod shell;
mod tail;
#[cfg(unix)]
mod watchdog;

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::process::{ChildStdin, ChildStdout, Command};

pub use input::{read_line, says_yes};
pub use shell::shell_command;
use tail::Tail;
#[cfg(unix)]
pub use watchdog::end_group_at_exit;

/// How long a process that was asked to stop has before it is killed.
const GRACE: Duration = Duration::from_secs(3);

/// A child in a process group (on Windows, a job) of its own. Dropping it kills the whole group.
pub struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    output: Tail,
    #[cfg(unix)]
    group: u32,
}

impl ProcessTree {
    /// Starts `command` with no input, keeping the end of all that it prints.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::null());
        let mut tree = Self::start(command)?;
        tree.output.follow(tree.child.stdout().take());
        Ok(tree)
    }

    /// Starts `command` with its input and output in the caller's hands, keeping the end of its error output.
    pub fn spawn_piped(mut command: Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command.stdin(Stdio::piped());
        let mut tree = Self::start(command)?;
        let pipes = tree.child.stdin().take().zip(tree.child.stdout().take());
        let (input, output) = pipes.ok_or_else(|| io::Error::other("the child has no pipes"))?;
        Ok((tree, input, output))
    }

    fn start(mut command: Command) -> io::Result<Self> {
        tracing::debug!("starting {}", command.as_std().get_program().to_string_lossy());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        end_with_this_process(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut child = command.wrap(KillOnDrop).spawn()?;
        let mut output = Tail::default();
        output.follow(child.stderr().take());
        #[cfg(unix)]
        let group = child.id().ok_or_else(|| io::Error::other("the child has no id"))?;
        #[cfg(unix)]
        end_group_at_exit(group);
        Ok(Self {
            child,
            output,
            #[cfg(unix)]
            group,
        })
    }

    /// Waits for the child itself, not for what it left running.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// The last lines that were printed. They may hold secrets.
    pub async fn output(&mut self) -> String {
        self.output.text().await
    }

    /// All that is kept of what it has printed, with no wait for more. It may hold secrets.
    pub fn output_so_far(&self) -> String {
        self.output.so_far()
    }

    /// Asks the tree to stop, and kills what is left of it after a grace period.
    pub async fn stop(#[cfg_attr(not(unix), allow(unused_mut))] mut self) {
        #[cfg(unix)]
        if self.child.signal(libc::SIGTERM).is_ok() {
            let _ = tokio::time::timeout(GRACE, self.wait()).await;
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        let killed = self.child.start_kill();
        #[cfg(unix)]
        watchdog::forget(self.group);
        if killed.is_err() {
            return;
        }
        // Reap the child, so that it is really gone by the time Antigen exits.
        let deadline = std::time::Instant::now() + GRACE;
        while matches!(self.child.inner_mut().try_wait(), Ok(None)) && std::time::Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

/// On Linux, even those of the command's descendants that leave its process group then end with Antigen.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn mark_descendants(command: &mut Command) {
    #[cfg(unix)]
    command.env(watchdog::MARK_VARIABLE, &*watchdog::MARK);
}

/// Limits only the memory that the process can write, since Node and Go reserve far more than they use. Only Linux
/// enforces it.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn limit_memory(command: &mut Command, megabytes: u64) {
    // SAFETY: `setrlimit` is async-signal-safe. It fails only where a lower limit already holds.
    #[cfg(target_os = "linux")]
    unsafe {
        let bytes = megabytes.saturating_mul(1 << 20) as libc::rlim_t;
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            Ok(())
        });
    }
}

/// Covers the moment before the watchdog knows of the child. The kernel ties the signal to the spawning thread, so
/// children are started from the runtime's own threads and never from `spawn_blocking`.
#[cfg(target_os = "linux")]
fn end_with_this_process(command: &mut Command) {
    // SAFETY: `prctl` is async-signal-safe, and the closure touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        });
    }
}

#[cfg(all(test, unix))]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    use super::*;

    fn shell(script: &str) -> Command {
        shell_command(script, &[])
    }

    #[tokio::test]
    async fn dropping_the_tree_ends_a_grandchild() {
        let (tree, _input, output) = ProcessTree::spawn_piped(shell("sleep 600 & echo started; wait")).unwrap();
        let mut output = BufReader::new(output);
        output.read_line(&mut String::new()).await.unwrap();
        drop(tree);
        // The grandchild holds the pipe, so its end proves that the grandchild is gone.
        let mut rest = Vec::new();
        let end = tokio::time::timeout(Duration::from_secs(30), output.read_to_end(&mut rest)).await;
        assert_eq!(end.unwrap().unwrap(), 0);
    }

    #[tokio::test]
    async fn a_leftover_grandchild_does_not_hold_up_the_exit_status_or_the_output() {
        let mut tree = ProcessTree::spawn(shell("sleep 600 & echo broken >&2; exit 7")).unwrap();
        assert_eq!(tree.wait().await.unwrap().code(), Some(7));
        assert_eq!(tree.output().await, "broken");
    }
}
