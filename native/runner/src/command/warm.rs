//! A test framework's process that has loaded its tests, and runs them by id again and again.

use std::time::Duration;

use antigen_process::ProcessTree;
use antigen_sandbox::Record;
use tokio::time::timeout;

use super::whole::{Observer, Started, result_of};
use crate::{Channel, RunEnd, TestEvent, TestResult};

/// How long the clean-up that a process has put off may take.
const TIME_TO_END: Duration = Duration::from_secs(10);

pub struct WarmProcess {
    process: ProcessTree,
    pub channel: Channel,
    pub record: Record,
    /// The starts of the ids that it can run.
    serves: Vec<String>,
}

impl WarmProcess {
    /// Waits for the hook of the process that has the test. If none has it, the error is how the run ends.
    pub async fn connect(
        mut started: Started,
        record: Record,
        observer: Observer<'_>,
    ) -> Result<Self, (RunEnd, Record)> {
        let status = tokio::select! {
            biased;
            Ok(mut channel) = started.listener.accept() => {
                let serves = channel.receive().await.unwrap_or_default();
                return Ok(Self { process: started.process, channel, record, serves });
            }
            status = started.process.wait() => status.ok(),
        };
        observer(TestEvent::Ready);
        let output = started.process.output().await;
        let end = match result_of(status, &output) {
            None => RunEnd::Crashed(output),
            Some(TestResult::Passed) => RunEnd::Completed,
            Some(failed) => {
                started.report(failed, observer);
                RunEnd::Completed
            }
        };
        Err((end, record))
    }

    pub fn serves(&self, id: &str) -> bool {
        let is_within = |start: &String| id.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with('/'));
        self.serves.iter().any(is_within)
    }

    /// The hook closes the channel when it has cleaned up.
    pub async fn end(&mut self) {
        if self.channel.send(&["end".to_owned()]).await.is_ok() {
            let _ = timeout(TIME_TO_END, self.channel.follow(&mut |_| {})).await;
        }
    }

    /// Some frameworks print only as they exit.
    pub async fn output(mut self) -> String {
        self.end().await;
        let _ = timeout(TIME_TO_END, self.process.wait()).await;
        self.process.output().await
    }
}
