//! The end of a child's output, held in memory: a log file would keep whatever secrets the child printed.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use antigen_base::lock;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinSet;

const KEPT_BYTES: usize = 16 << 10;
const SHOWN_LINES: usize = 40;
/// A grandchild may hold a pipe open for ever, so the wait for the last bytes is bounded.
const DRAIN_TIME: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Tail {
    bytes: Arc<Mutex<VecDeque<u8>>>,
    readers: JoinSet<()>,
}

impl Tail {
    pub fn follow(&mut self, stream: Option<impl AsyncRead + Send + Unpin + 'static>) {
        let Some(mut stream) = stream else { return };
        let bytes = Arc::clone(&self.bytes);
        self.readers.spawn(async move {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = stream.read(&mut chunk).await {
                let mut bytes = lock(&bytes);
                bytes.extend(&chunk[..length]);
                let excess = bytes.len().saturating_sub(KEPT_BYTES);
                bytes.drain(..excess);
            }
        });
    }

    pub async fn text(&mut self) -> String {
        let drained = async { while self.readers.join_next().await.is_some() {} };
        let _ = tokio::time::timeout(DRAIN_TIME, drained).await;
        let text = self.so_far();
        let lines: Vec<&str> = text.trim().lines().collect();
        lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
    }

    pub fn so_far(&self) -> String {
        String::from_utf8_lossy(lock(&self.bytes).make_contiguous()).into_owned()
    }
}
