//! Whoever writes the code while the tests are written.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result};
use antigen_events::Events;
use antigen_process::{ProcessTree, read_line, shell_command};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Linux starts no program with a variable of 128 kB.
const MAX_VARIABLE_BYTES: usize = 100_000;

#[derive(Default)]
pub struct Coder {
    command: Option<ProcessTree>,
    signal: Option<Signal>,
}

/// How the user says that the code is there.
pub enum Signal {
    Line,
    File(PathBuf),
}

impl Coder {
    /// `command` runs in the project itself, through the shell and with the user's whole environment.
    pub fn start(command: Option<&str>, signal: Option<Signal>, project: &Path, task: &str) -> Result<Self> {
        let spawn = |line: &str| {
            let mut command = shell_command(line, &[]);
            command.current_dir(project).envs((task.len() < MAX_VARIABLE_BYTES).then_some(("ANTIGEN_TASK", task)));
            ProcessTree::spawn(command).map_err(|cause| {
                Error::unavailable(format!("Cannot start the command of --with: {cause}")).hint("Check the PATH.")
            })
        };
        Ok(Self { command: command.map(spawn).transpose()?, signal })
    }

    /// Returns at once the second time.
    pub(crate) async fn finish(&mut self, events: &Events) -> Result<()> {
        self.finish_command(events).await?;
        match self.signal.take() {
            None => {}
            Some(Signal::File(file)) => {
                events.notice(format!("Waiting for {} to exist...", file.display()));
                while !file.exists() {
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
            }
            Some(Signal::Line) => {
                events.notice("The tests are written. Press Enter when the code is ready.");
                read_line().await.ok_or_else(|| {
                    Error::bad_input("The input ended before anyone said that the code is ready")
                        .hint("Send a line when it is, or use --wait FILE and create that file.")
                })?;
            }
        }
        Ok(())
    }

    /// Waits for the coder even if the run has failed, since stopping it would leave its work half done.
    pub async fn finish_command(&mut self, events: &Events) -> Result<()> {
        let Some(mut tree) = self.command.take() else { return Ok(()) };
        if tokio::time::timeout(POLL_INTERVAL, tree.wait()).await.is_err() {
            events.notice("Waiting for the coder...");
        }
        let status = tree.wait().await.map_err(|cause| Error::unavailable(format!("Lost the coder: {cause}")))?;
        let output = tree.output().await;
        if !status.success() {
            return Err(Error::unavailable(format!("The command of --with failed ({status})\n{output}"))
                .hint("Its code is not judged. Once it is finished, run the saved tests with --tests."));
        }
        output.lines().for_each(|line| events.notice(format!("  coder | {line}")));
        Ok(())
    }
}
