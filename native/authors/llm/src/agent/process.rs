//! One run of an agent: the prompt goes in, and its output is followed to the end.

use std::time::Duration;

use antigen_base::Result;
use antigen_process::ProcessTree;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use super::adapter::{Ending, Exit, Run, Transcript};
use super::program::Program;

/// How long its output is still read after it has exited, and how long it may take to exit after its final event.
const LINGER: Duration = Duration::from_secs(2);
/// A program that prints more than this is out of control.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Also returns all that it printed.
pub async fn follow(
    command: Command,
    program: &Program,
    prompt: &str,
    mut transcript: Box<dyn Transcript>,
    run: &Run<'_>,
) -> (Result<Ending>, String) {
    let (mut tree, mut input, output) = match ProcessTree::spawn_piped(command) {
        Ok(started) => started,
        Err(cause) => return (Err(program.cannot_start(&cause)), String::new()),
    };
    let mut log = String::new();
    let send = async {
        // A program that refuses to start closes its input. Its own output says why, so this error is ignored.
        let _ = input.write_all(prompt.as_bytes()).await;
        drop(input);
        let _ = tree.wait().await;
        tokio::time::sleep(LINGER).await;
    };
    let listen = async {
        let mut lines = BufReader::new(output.take(MAX_OUTPUT_BYTES)).split(b'\n');
        while !transcript.is_over()
            && let Ok(Some(line)) = lines.next_segment().await
        {
            let line = String::from_utf8_lossy(&line);
            log.extend([&line, "\n"]);
            transcript.follow(&line, run)?;
        }
        Ok(())
    };
    let limit = run.settings.timeout;
    let timed_out = tokio::select! {
        heard = listen => heard.map(|()| false),
        () = send => Ok(false),
        () = tokio::time::sleep(limit) => Ok(true),
    };
    let ending = match timed_out {
        Err(error) => Err(error),
        Ok(true) => {
            tree.stop().await;
            let cut_off = Some(format!("{} did not finish within {limit:?} (timeouts.llm).", run.title));
            Ok(Ending { cut_off, ..Ending::default() })
        }
        Ok(false) => {
            let status = tokio::time::timeout(LINGER, tree.wait()).await.ok().and_then(Result::ok);
            let complaint = run.model_context.secrets.mask(&tree.output().await);
            log += &complaint;
            let code = status.and_then(|status| status.code());
            let status = status.map_or_else(|| "its output closed".to_owned(), |status| status.to_string());
            transcript.ending(&Exit { code, status, complaint }, run)
        }
    };
    (ending, log)
}
