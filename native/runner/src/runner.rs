//! How a judge runs compiled tests without knowing their language.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::Result;
use antigen_events::TestName;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Check;

/// The id under which a runner of a command runs all of that command as one test.
pub const WHOLE_COMMAND: &str = "command/all";

/// A compiled suite, and the workers that run it.
#[async_trait]
pub trait Runner: Send + Sync {
    /// How many runs can go on at once. Workers are numbered from 0.
    fn workers(&self) -> usize;

    /// Where this attempt's files go.
    fn folder(&self) -> &Path;

    /// Is told the nodes of the recording, before any of its tests is run by id.
    fn prepare_for(&self, _nodes: &[&TestNode]) {}

    fn capabilities(&self) -> Capabilities;

    /// The likely reason why no call of this test was seen, and what to do about it.
    fn blind_spot(&self, test: &TestNode) -> String;

    /// The file of a test, relative to the project, with its line if that is known: `tests/test_users.py:12`.
    fn location_of(&self, test: &TestNode) -> Option<String> {
        test.location.clone()
    }

    /// The check as code, in the library that the test uses. `None` where a sentence must do.
    fn assertion(&self, _check: &Check, _test: &TestNode) -> Option<String> {
        None
    }

    /// Is the same on any machine for the same tests.
    fn digest(&self) -> String;

    /// For each test, a text that changes whenever something that a run of it reads does. `None` if that is unknown.
    fn fingerprints(&self, tests: &[&TestNode]) -> Vec<Option<String>>;

    /// The files that runs by id have read so far, besides those that the fingerprints cover.
    fn inputs(&self) -> Vec<Input> {
        Vec::new()
    }

    /// The tests wait for `observer`, so events arrive in order with the tests' requests. For tests that are chosen by
    /// id, only failures are sure to be in order. A worker that hangs or dies is replaced.
    async fn run(&self, worker: usize, run: Run<'_>, observer: &mut (dyn FnMut(TestEvent) + Send)) -> Result<RunEnd>;

    /// Discards whatever state a worker has gathered.
    async fn replace(&self, worker: usize);

    /// Ends the process of the live runs, where that is none of the workers. It may hold a port that a replay needs.
    async fn end_live_worker(&self) {}

    /// Lets warm workers run the clean-up that they have put off, such as dropping a test database.
    async fn finish(&self) {}
}

/// A file or folder on which the outcome of a test may depend.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Input {
    pub path: PathBuf,
    /// False where the test asked only whether it is there.
    pub is_read: bool,
}

/// What a runner can and cannot do.
#[derive(Debug, Clone, Copy)]
pub struct Capabilities {
    /// Whether each run starts from test code that holds no state.
    pub starts_clean: bool,
    /// Whether it runs its tests as one, in any order, and goes on after a failure.
    pub is_opaque: bool,
    /// Whether a variable that one test sets is still there in later runs. Such a runner keeps a process for each file.
    pub keeps_variables: bool,
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub selection: Selection<'a>,
    pub route: &'a Route,
    pub mode: Mode,
    pub timeout: Duration,
    /// Added to the time limit when the worker has yet to load what these tests need.
    pub cold_allowance: Duration,
    /// Asked once the time limit has passed. The run goes on while the answer is yes.
    pub is_busy: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Fast,
    /// In a new worker, with no short cut.
    Reference,
    /// With what the tests print, as [`TestEvent::Output`].
    Shown,
}

#[derive(Debug, Clone, Copy)]
pub enum Selection<'a> {
    /// The tests whose names match one of these globs; with none, all tests.
    Matching(&'a [String]),
    /// Tests by [`TestNode::id`]. They may be given faults, so they always run in the sandbox.
    Ids(&'a [String]),
}

impl Selection<'_> {
    /// As a worker is told it: its kind, and then its items.
    pub fn words(self) -> Vec<String> {
        let (kind, items) = match self {
            Self::Matching(globs) => ("matching", globs),
            Self::Ids(ids) => ("ids", ids),
        };
        [&[kind.to_owned()], items].concat()
    }
}

/// Sends the tests' HTTP traffic to a proxy on the loopback address.
#[derive(Debug, Clone)]
pub struct Route {
    pub proxy_port: u16,
    /// `None` where the tests alone know what they call.
    pub api: Option<ApiAddress>,
}

#[derive(Debug, Clone)]
pub struct ApiAddress {
    pub base_url: String,
    /// The scheme, host and port that the base URL starts with.
    pub origin: String,
    /// Any socket that is opened to this host and port goes to the proxy, whatever opens it.
    pub host: String,
    pub port: u16,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RunEnd {
    Completed,
    TimedOut,
    /// This holds the last lines that the worker printed.
    Crashed(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TestEvent {
    /// Nodes nest: a class starts before its tests and finishes after them.
    Started(TestNode),
    /// A test or its set-up has just thrown. What it does from here on is clean-up.
    Failing,
    /// The innermost running node finished. `other_socket` is the address of a connection that went past the proxy
    /// since the last such event.
    Finished {
        result: TestResult,
        other_socket: Option<String>,
    },
    /// The sandbox has denied the tests something since the last event.
    Denied(Denial),
    Output(String),
    /// The tests' own process has a server on this loopback port.
    Listening(u16),
    /// Until [`Self::Ready`], the worker starts up or cleans up after earlier runs. Its calls are no part of this run.
    Preparing,
    Ready,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Denial {
    /// Names the path or the address, and the setting that allows it.
    pub reason: String,
    /// Is the same whenever a test does the same thing again.
    pub pattern: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestNode {
    pub id: String,
    pub name: TestName,
    /// False for a class or a template.
    pub is_test: bool,
    /// Whether its children run in a declared order, and so may rely on each other.
    pub is_ordered: bool,
    /// See [`Runner::location_of`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TestResult {
    Passed,
    /// An assumption did not hold, which leaves a build green.
    Aborted,
    Failed(Failure),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: FailureCause,
    pub message: String,
    pub location: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureCause {
    /// The test or its set-up.
    Test,
    /// Its clean-up alone.
    CleanUp,
    /// A time limit of the test's own.
    TimeLimit,
    /// A broken connection or exhausted memory.
    Environment,
    /// The server that it starts could not have its port.
    PortInUse,
}

impl FailureCause {
    /// Whether a busy machine causes it too.
    pub fn may_be_chance(self) -> bool {
        matches!(self, Self::TimeLimit | Self::Environment | Self::PortInUse)
    }
}
