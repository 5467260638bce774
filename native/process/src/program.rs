//! Runs the user's own programs, each within a time.

use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use antigen_base::{Error, Result};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use crate::ProcessTree;

/// A mutant may print without end.
const MAX_PRINTED: u64 = 256 << 20;

pub struct Ended {
    /// `None` if its time ran out.
    pub status: Option<ExitStatus>,
    /// The last lines of all that it printed, or of its errors where `printed` is kept.
    pub output: String,
    pub printed: String,
}

impl Ended {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// `purpose` follows "Cannot".
    pub fn or_fail(self, purpose: &str) -> Result<Self> {
        if self.is_success() {
            return Ok(self);
        }
        let cause = if self.status.is_none() { "It took longer than timeouts.build." } else { &self.output };
        Err(Error::unavailable(format!("Cannot {purpose}\n{cause}")).hint("Make that work by hand, then run again."))
    }
}

/// The first of these on the PATH.
pub fn find(names: &[&str], product: &str) -> Result<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
        Error::unavailable(format!("There is no `{}` on the PATH", names[0])).hint(format!("Install {product}."))
    })
}

pub fn spawn(command: Command) -> Result<ProcessTree> {
    let refusal = cannot_start(&command);
    ProcessTree::spawn(command).map_err(refusal)
}

pub async fn finish(command: Command, limit: Duration) -> Result<Ended> {
    let mut tree = spawn(command)?;
    let status = tokio::time::timeout(limit, tree.wait()).await.ok().and_then(Result::ok);
    Ok(Ended { status, output: tree.output().await, printed: String::new() })
}

/// Keeps all of its standard output.
pub async fn capture(command: Command, limit: Duration) -> Result<Ended> {
    let refusal = cannot_start(&command);
    let (mut tree, input, output) = ProcessTree::spawn_piped(command).map_err(refusal)?;
    drop(input);
    let (mut printed, mut output) = (Vec::new(), output.take(MAX_PRINTED));
    let status = {
        let mut reading = std::pin::pin!(async { while output.read_buf(&mut printed).await.is_ok_and(|it| it > 0) {} });
        let mut waiting = std::pin::pin!(tokio::time::timeout(limit, tree.wait()));
        tokio::select! {
            () = &mut reading => waiting.await,
            status = &mut waiting => {
                // What it left running may hold the pipe open.
                let _ = tokio::time::timeout(Duration::from_millis(500), reading).await;
                status
            }
        }
    };
    let printed = String::from_utf8_lossy(&printed).into_owned();
    Ok(Ended { status: status.ok().and_then(Result::ok), output: tree.output().await, printed })
}

fn cannot_start(command: &Command) -> impl FnOnce(std::io::Error) -> Error + use<> {
    let program = command.as_std().get_program().display().to_string();
    move |cause| {
        Error::unavailable(format!("Cannot start {program}: {cause}")).hint("Install it, or put it on the PATH.")
    }
}
