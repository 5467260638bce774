//! Runs a command from its start to its end, and follows each test framework that it starts.

use std::process::ExitStatus;

use antigen_events::TestName;
use antigen_process::ProcessTree;

use crate::channel::ChannelListener;
use crate::{Failure, FailureCause, Mode, Run, RunEnd, Selection, TestEvent, TestNode, TestResult, WHOLE_COMMAND};

/// A shell or npm reports a child that a signal ended with a code from here on.
const FIRST_SIGNAL_CODE: i32 = 128;

pub type Observer<'a> = &'a mut (dyn FnMut(TestEvent) + Send);

/// A command that has been started.
pub struct Started {
    pub process: ProcessTree,
    pub listener: ChannelListener,
    /// The command line, as a test's name.
    pub name: TestName,
}

impl Started {
    /// Where no hook reports a test, the command is one test, and its exit code is the result.
    pub async fn run_whole(mut self, run: &Run<'_>, observer: Observer<'_>) -> RunEnd {
        let globs = if let Selection::Matching(globs) = run.selection { globs } else { &[] };
        let (mut has_tests, mut has_failure) = (false, false);
        observer(TestEvent::Started(TestNode {
            id: "command".to_owned(),
            name: self.name.clone(),
            ..TestNode::default()
        }));
        let status = loop {
            // A request belongs to the test that is running, so the frameworks' processes take turns.
            let channel = tokio::select! {
                biased;
                channel = self.listener.accept() => channel,
                status = self.process.wait() => break status.ok(),
            };
            let followed = async {
                let mut channel = channel?;
                channel.receive().await?;
                channel.send(&Selection::Matching(globs).words()).await?;
                let mut observer = |event: TestEvent| {
                    has_tests |= matches!(&event, TestEvent::Started(node) if node.is_test);
                    has_failure |= matches!(&event, TestEvent::Finished { result: TestResult::Failed(_), .. });
                    observer(event);
                };
                channel.follow(&mut observer).await
            };
            if followed.await.is_err() {
                return RunEnd::Crashed(self.process.output().await);
            }
        };
        let output = self.process.output().await;
        if run.mode == Mode::Shown {
            observer(TestEvent::Output(output.clone()));
        }
        let Some(result) = result_of(status, &output) else { return RunEnd::Crashed(output) };
        // With a part of the tests, a threshold of coverage fails the command too.
        let result = if has_failure || !globs.is_empty() { TestResult::Passed } else { result };
        let is_asked_for = matches!(run.selection, Selection::Ids(_));
        if is_asked_for || result != TestResult::Passed || !has_tests && !has_failure && globs.is_empty() {
            self.report(result, observer);
        }
        observer(TestEvent::Finished { result: TestResult::Passed, other_socket: None });
        RunEnd::Completed
    }

    /// Reports the command as one test.
    pub fn report(&self, result: TestResult, observer: Observer<'_>) {
        let (id, name) = (WHOLE_COMMAND.to_owned(), self.name.clone());
        observer(TestEvent::Started(TestNode { id, name, is_test: true, ..TestNode::default() }));
        observer(TestEvent::Finished { result, other_socket: None });
    }
}

/// `None` if a signal ended the command.
pub fn result_of(status: Option<ExitStatus>, output: &str) -> Option<TestResult> {
    match status?.code()? {
        0 => Some(TestResult::Passed),
        code @ 1..FIRST_SIGNAL_CODE => {
            let is_port_in_use = output.contains("EADDRINUSE") || output.contains("ddress already in use");
            let cause = if is_port_in_use { FailureCause::PortInUse } else { FailureCause::Test };
            Some(TestResult::Failed(Failure { cause, message: format!("exit code {code}\n{output}"), location: None }))
        }
        _ => None,
    }
}
