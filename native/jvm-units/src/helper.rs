//! A JVM that runs Antigen's own Java, and the line to it.

use std::io;
use std::time::Duration;

use antigen_engine::{Error, Result};
use antigen_process::ProcessTree;
use antigen_toolchains::{Channel, Invitation, Jdk, SHORT_RUN_OPTIONS, argument_file};
use tokio::process::Command;

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Helper {
    process: ProcessTree,
    pub channel: Channel,
}

impl Helper {
    /// `arguments` are those of `java`. `prepare` sets the folder and the environment.
    pub async fn start(jdk: &Jdk, arguments: &[String], prepare: impl FnOnce(&mut Command)) -> Result<Self> {
        let file = argument_file(&[&quick_options(arguments), arguments].concat())?;
        let mut command = Command::new(jdk.tool("java"));
        prepare(command.arg(format!("@{}", file.path().display())));
        let connect = async {
            let invitation = Invitation::give(&mut command).await?;
            let mut process = ProcessTree::spawn(command)?;
            tokio::select! {
                channel = invitation.accept() => return Ok(Self { process, channel: channel? }),
                _ = process.wait() => {}
                () = tokio::time::sleep(BOOT_TIMEOUT) => {}
            }
            Err(io::Error::other(process.output().await))
        };
        connect.await.map_err(|cause: io::Error| {
            Error::unavailable(format!("The test JVM does not start\n{cause}"))
                .hint("Check the JVM arguments and the working directory of the project's test task.")
        })
    }

    /// Why one that stopped answering did so.
    pub async fn last_words(mut self) -> String {
        let _ = tokio::time::timeout(Duration::from_secs(1), self.process.wait()).await;
        self.process.output().await
    }
}

/// For a JVM that lives for seconds. It refuses to start with two collectors.
pub fn quick_options(others: &[String]) -> Vec<String> {
    let has_collector = others.iter().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC"));
    SHORT_RUN_OPTIONS.into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).map(String::from).collect()
}

pub fn text(path: impl AsRef<std::path::Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}
