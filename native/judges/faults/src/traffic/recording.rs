//! One run of tests: what ran, how it ended, and the exchanges that each part made.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use antigen_events::{TestName, TestNote};
use antigen_runner::{TestNode, TestResult};
use serde::{Deserialize, Serialize};

use super::timeline::{FailurePoint, Timeline};
use super::{Exchange, Probe, Reply, Request};

/// From this size on, equal bodies are kept once.
const LARGE_BODY_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub struct Recording {
    /// In the order in which they started.
    pub nodes: Vec<Node>,
    pub exchanges: Vec<Exchange>,
    pub timeline: Timeline,
    /// Innermost last.
    running: Vec<(usize, Instant)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Node {
    pub test: TestNode,
    pub parent: Option<usize>,
    /// `None` if it never finished.
    pub result: Option<TestResult>,
    pub elapsed: Duration,
    /// The address of a connection that went past the proxy.
    pub other_socket: Option<String>,
    /// What it sent or received that could not be recorded. How it then ended means nothing.
    pub obstacle: Option<String>,
}

impl Recording {
    pub fn of(nodes: Vec<Node>, exchanges: Vec<Exchange>) -> Self {
        Self { nodes, exchanges, ..Self::default() }
    }

    pub fn start(&mut self, test: TestNode) {
        let parent = self.current();
        // A test of Go turns out to be a group of tests when its first subtest starts.
        parent.inspect(|&parent| self.nodes[parent].test.is_test = false);
        self.timeline.awaited = None;
        self.running.push((self.nodes.len(), Instant::now()));
        self.nodes.push(Node {
            test,
            parent,
            result: None,
            elapsed: Duration::ZERO,
            other_socket: None,
            obstacle: None,
        });
    }

    pub fn finish(&mut self, result: TestResult, other_socket: Option<String>) {
        if matches!(result, TestResult::Failed(_)) {
            self.note_failure();
        }
        let Some((index, start)) = self.running.pop() else { return };
        let node = &mut self.nodes[index];
        (node.result, node.elapsed, node.other_socket) = (Some(result), start.elapsed(), other_socket);
    }

    /// An exchange made while tests are being found belongs to whatever starts next.
    pub fn add(&mut self, request: Request, mut reply: Reply, overlaps: bool, probes: Vec<Probe>) {
        if reply.body.len() >= LARGE_BODY_BYTES
            && let Some(same) = self.exchanges.iter().rev().find(|earlier| earlier.reply.body == reply.body)
        {
            reply.body = same.reply.body.clone();
        }
        self.timeline.awaited = None;
        let (owner, time) = (self.current().unwrap_or(self.nodes.len()), Some(SystemTime::now()));
        self.exchanges.push(Exchange { owner, request, reply, overlaps, time, probes });
    }

    /// The running test has failed here, unless it did so earlier.
    pub fn note_failure(&mut self) {
        if let Some(running) = self.current() {
            let point = FailurePoint { exchanges: self.exchanges.len(), awaited: self.timeline.awaited.clone() };
            self.timeline.failures.entry(running).or_insert(point);
        }
    }

    pub fn note_refusal(&mut self, reason: &str) {
        self.timeline.awaited = None;
        if let Some(running) = self.current().filter(|running| !self.timeline.failures.contains_key(running)) {
            self.timeline.refusals.entry(running).or_insert_with(|| reason.to_owned());
        }
    }

    pub fn note_obstacle(&mut self, reason: &str) {
        if let Some(running) = self.current() {
            self.nodes[running].obstacle.get_or_insert_with(|| reason.to_owned());
        }
    }

    /// The tests, or their set-ups, that could not be recorded, each with the reason.
    pub fn obstacles(&self) -> impl Iterator<Item = TestNote> {
        self.nodes
            .iter()
            .filter_map(|node| Some(TestNote { test: node.test.name.clone(), reason: node.obstacle.clone()? }))
    }

    /// Drops the exchanges that came after the last node.
    pub fn close(&mut self) {
        self.exchanges.retain(|exchange| exchange.owner < self.nodes.len());
    }

    /// Whether any test touches something real besides the API. A pooled connection is opened by one and used by all.
    pub fn has_side_effects(&self) -> bool {
        self.nodes.iter().any(|node| node.other_socket.is_some())
    }

    pub fn running_test(&self) -> TestName {
        self.current().map(|index| self.nodes[index].test.name.clone()).unwrap_or_default()
    }

    pub fn passed_tests(&self) -> impl Iterator<Item = usize> {
        let has_passed =
            |node: &Node| node.test.is_test && node.obstacle.is_none() && node.result == Some(TestResult::Passed);
        (0..self.nodes.len()).filter(move |&index| has_passed(&self.nodes[index]))
    }

    /// How the test with this id, or its class's set-up, failed or hung. `None` if it passed or was never begun.
    pub fn problem_of(&self, id: &str) -> Option<&str> {
        let above = self.nodes.iter().filter(|node| node.parent.is_some() && is_within(id, &node.test.id));
        above.rev().find_map(|node| match &node.result {
            Some(TestResult::Failed(failure)) => Some(failure.message.as_str()),
            None if node.test.is_test
                || self.current().is_some_and(|last| self.nodes[last].test.id == node.test.id) =>
            {
                Some("it did not finish")
            }
            _ => None,
        })
    }

    /// The node itself, then what it is in.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.nodes[index].parent)
    }

    /// The outermost class, file or group that a test is in. The node of its engine or framework does not count.
    pub fn class_of(&self, index: usize) -> usize {
        let is_class = |node: &Node| node.parent.is_some() && !node.test.name.class.is_empty();
        self.lineage(index).filter(|&index| is_class(&self.nodes[index])).last().unwrap_or(index)
    }

    /// For each exchange, the one that the same step of the same test made in `other`.
    pub fn twins<'a>(&self, other: &'a Self) -> Vec<Option<&'a Exchange>> {
        let mut by_owner: HashMap<&str, VecDeque<&Exchange>> = HashMap::new();
        for exchange in &other.exchanges {
            by_owner.entry(&other.nodes[exchange.owner].test.id).or_default().push_back(exchange);
        }
        let twin = |exchange: &Exchange| {
            let steps = by_owner.get_mut(self.nodes[exchange.owner].test.id.as_str())?;
            let step = steps.pop_front().filter(|step| {
                step.reply.status == exchange.reply.status && step.request.may_be_same_operation(&exchange.request)
            });
            // Once two runs of a test make different calls, their later steps can no longer be paired.
            if step.is_none() {
                steps.clear();
            }
            step
        };
        self.exchanges.iter().map(twin).collect()
    }

    fn current(&self) -> Option<usize> {
        self.running.last().map(|&(location, _)| location)
    }
}

fn is_within(id: &str, container: &str) -> bool {
    id.strip_prefix(container).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
