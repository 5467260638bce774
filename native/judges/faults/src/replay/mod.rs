//! Answers a test's requests from the recording, with no server.

mod difference;
mod substitutions;
mod times;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;

use hyper::StatusCode;
use serde_json::{Value, json};

use crate::traffic::{Exchange, Recording, Reply, Request};
use difference::{Difference, differences, tree_of};
use substitutions::Substitutions;
pub use times::Times;

/// One exchange that a test is expected to make.
#[derive(Debug, Clone, PartialEq)]
pub struct ExpectedExchange {
    pub exchange: usize,
    /// The locations in the request where a passing control sent values that it had generated.
    pub fresh: HashSet<String>,
    recorded: Arc<Value>,
}

impl ExpectedExchange {
    pub fn new(recording: &Recording, exchange: usize) -> Self {
        Self { exchange, fresh: HashSet::new(), recorded: Arc::new(tree_of(&recording.exchanges[exchange].request)) }
    }
}

pub struct Replay {
    recording: Arc<Recording>,
    expected_exchanges: Vec<ExpectedExchange>,
    /// Indexes in `expected_exchanges`, in the order of their first use.
    used: Vec<usize>,
    /// Whether other tests' exchanges may answer too. Run alone, a test may do a lazy set-up that another test did in
    /// the recording.
    may_borrow: bool,
    /// Whether the requests must come in the recorded order.
    is_ordered: bool,
    substitutions: Substitutions,
    /// `None` leaves the times in the replies as they were recorded.
    times: Option<Times>,
    rewrite: Option<Arc<Rewrite>>,
}

#[derive(Debug)]
pub enum Answer {
    Recorded {
        exchange: usize,
        reply: Reply,
        /// Whether the test has asked more often than it did of the server.
        is_repeat: bool,
        /// Whether the request varies in a way that no control has, or the reply may hold a value that was wrongly substituted.
        has_new_variation: bool,
        /// Whether the request is unlike the recorded one in a new way, or holds a faulted value.
        is_altered: bool,
        /// Whether the recorded reply followed a write that this run has left out.
        skips_write: bool,
    },
    /// The path holds the faulted value, so no server would know it.
    NotFound,
    Unrecorded,
}

/// How well a request fits an expected exchange.
struct Fit {
    expected: usize,
    /// The differences that no earlier fresh value accounts for.
    unexplained: Vec<Difference>,
    /// Those of them that no control has shown either.
    surprises: Vec<Difference>,
}

impl Replay {
    pub fn new(
        recording: Arc<Recording>,
        expected_exchanges: Vec<ExpectedExchange>,
        may_borrow: bool,
        is_ordered: bool,
    ) -> Self {
        let (used, substitutions, times, rewrite) = Default::default();
        Self { recording, expected_exchanges, used, may_borrow, is_ordered, substitutions, times, rewrite }
    }

    #[must_use]
    pub fn with_times(self, times: Option<Times>) -> Self {
        Self { times, ..self }
    }

    #[must_use]
    pub fn with_rewrite(self, rewrite: Option<Arc<Rewrite>>) -> Self {
        Self { rewrite, ..self }
    }

    /// Until a fault is `delivered`, any difference in a request counts as a generated value. After that, the fault may
    /// have caused it. `delivered` holds the ways in which the fault's values would appear in a URL.
    pub fn answer(&mut self, request: &Request, delivered: Option<&[String]>) -> Answer {
        let tree = tree_of(request);
        let is_acceptable = |fit: &Fit| delivered.is_none() || fit.surprises.is_empty();
        let unused = (0..self.expected_exchanges.len()).filter(|expected| !self.used.contains(expected));
        let next = self.best(unused, request, &tree).filter(is_acceptable);
        // A repeat of the same read is likelier than a read of another path with a generated name.
        let is_elsewhere = next.as_ref().is_some_and(|fit| fit.surprises.iter().any(Difference::is_in_path));
        let same_again = || self.repetition(request, &tree).is_some_and(|fit| fit.unexplained.is_empty());
        let is_same_again = is_elsewhere && same_again();
        // So is a call of the same path by another test whose set-up this test shares.
        let is_other_operation =
            next.as_ref().is_some_and(|fit| self.request(fit.expected).operation != request.operation);
        let of_another_test =
            (is_other_operation && !is_same_again).then(|| self.borrow(request, &tree, true)).flatten();
        let fit = match of_another_test.or(next) {
            Some(next) if !(self.skips_write(next.expected) || is_same_again) => Some(next),
            next => self.repetition(request, &tree).or(next).or_else(|| self.borrow(request, &tree, false)),
        };
        match (fit, delivered) {
            (Some(fit), _) => self.play(fit, delivered.unwrap_or_default()),
            (None, Some(readings)) if self.has_fault_in_path(request, &tree, readings) => Answer::NotFound,
            (None, _) => Answer::Unrecorded,
        }
    }

    /// For calls that are no part of the run. Any exchange of the recording may answer them.
    #[must_use]
    pub fn borrowing(&self) -> Self {
        Self::new(Arc::clone(&self.recording), Vec::new(), true, false)
    }

    /// Learns the values that the application has made afresh, from the reply that it gave in the place of a recorded
    /// one. Returns whether they explain all that differs.
    pub fn learn_from_reply(&mut self, exchange: usize, reply: &Reply) -> bool {
        let recorded = &self.recording.exchanges[exchange].reply;
        let tree = |reply: &Reply| json!({ "body": serde_json::from_slice::<Value>(&reply.body).ok() });
        let new = tree(reply);
        differences(&tree(recorded), &new).iter().for_each(|difference| self.substitutions.learn(difference));
        recorded.status == reply.status && tree(&self.substitutions.carry_into(recorded)) == new
    }

    pub fn status_of(&self, exchange: usize) -> StatusCode {
        self.recording.exchanges[exchange].reply.status
    }

    /// What a server with the behaviour fault would give, if that is not the recorded reply.
    pub fn rewritten(&self, exchange: usize) -> Option<Reply> {
        self.rewrite.as_ref()?.reply(exchange).map(|reply| self.substitutions.carry_into(reply))
    }

    pub fn is_ambiguous(&self) -> bool {
        self.substitutions.is_ambiguous
    }

    /// The expected exchanges that were used, in that order, with all that they have learned.
    pub fn into_script(self) -> Vec<ExpectedExchange> {
        self.used.iter().map(|&expected| self.expected_exchanges[expected].clone()).collect()
    }

    fn play(&mut self, fit: Fit, readings: &[String]) -> Answer {
        let is_faulted = |it: &Difference| it.texts.as_ref().is_some_and(|(_, new)| readings.contains(new));
        let skips_write = self.skips_write(fit.expected);
        let (exchange, is_repeat) = (self.expected_exchanges[fit.expected].exchange, self.used.contains(&fit.expected));
        if !is_repeat {
            self.used.push(fit.expected);
        }
        for difference in &fit.unexplained {
            self.substitutions.learn(difference);
            self.expected_exchanges[fit.expected].fresh.insert(difference.pointer.clone());
        }
        let recorded = &self.recording.exchanges[exchange];
        let rewritten = self.rewrite.as_ref().and_then(|rewrite| rewrite.reply(exchange));
        let rewritten = rewritten.map(|reply| Exchange { reply: reply.clone(), ..recorded.clone() });
        let recorded = rewritten.as_ref().unwrap_or(recorded);
        let moved = self.times.as_mut().map(|times| times.reply_at(recorded, SystemTime::now()));
        let reply = self.substitutions.carry_into(moved.as_ref().unwrap_or(&recorded.reply));
        Answer::Recorded {
            exchange,
            reply,
            is_repeat,
            has_new_variation: !fit.surprises.is_empty() || self.substitutions.is_ambiguous,
            is_altered: !fit.surprises.is_empty() || fit.unexplained.iter().any(is_faulted),
            skips_write,
        }
    }

    /// The first of the expected exchanges that fit best.
    fn best(&self, expected_exchanges: impl Iterator<Item = usize>, request: &Request, tree: &Value) -> Option<Fit> {
        let rank = |fit: &Fit| {
            let misshapen = fit.surprises.iter().filter(|difference| difference.texts.is_none()).count();
            // Without a spec, a path of other words is most likely another operation.
            let is_elsewhere = fit.surprises.iter().any(Difference::is_in_path);
            let is_exact = fit.unexplained.iter().all(|difference| difference.pointer == "/origin");
            (is_elsewhere, misshapen, !fit.surprises.is_empty(), !is_exact, !fit.unexplained.is_empty())
        };
        expected_exchanges
            .filter(|&expected| self.request(expected).may_be_same_operation(request))
            .map(|expected| self.fit(expected, tree))
            .min_by_key(rank)
    }

    fn fit(&self, expected: usize, tree: &Value) -> Fit {
        let ExpectedExchange { fresh, recorded, .. } = &self.expected_exchanges[expected];
        let mut unexplained = differences(recorded, tree);
        unexplained.retain(|difference| !self.substitutions.explains(difference));
        let is_expected = |difference: &&Difference| fresh.contains(&difference.pointer) || difference.is_inevitable();
        let surprises = unexplained.iter().filter(|difference| !is_expected(difference)).cloned().collect();
        Fit { expected, unexplained, surprises }
    }

    /// A read that is made again, with no write since, gets the same reply again. That is how tests poll.
    fn repetition(&self, request: &Request, tree: &Value) -> Option<Fit> {
        let reads = self.used.iter().rev().copied().take_while(|&expected| self.request(expected).only_reads());
        self.best(reads, request, tree).filter(|fit| fit.surprises.is_empty())
    }

    fn borrow(&mut self, request: &Request, tree: &Value, needs_same_path: bool) -> Option<Fit> {
        if !self.may_borrow {
            return None;
        }
        let own = self.expected_exchanges.len();
        for (index, exchange) in self.recording.exchanges.iter().enumerate() {
            if exchange.request.may_be_same_operation(request)
                && (!needs_same_path || exchange.request.path == request.path)
                && self.expected_exchanges.iter().all(|expected| expected.exchange != index)
            {
                self.expected_exchanges.push(ExpectedExchange::new(&self.recording, index));
            }
        }
        let best = self.best(own..self.expected_exchanges.len(), request, tree);
        let chosen = best.as_ref().map(|fit| self.expected_exchanges.swap_remove(fit.expected));
        self.expected_exchanges.truncate(own);
        self.expected_exchanges.extend(chosen);
        best.map(|fit| Fit { expected: own, ..fit })
    }

    fn skips_write(&self, expected: usize) -> bool {
        // The first control's expected exchanges are a guess, and may hold the clean-up of other tests.
        let overlaps = |expected: usize| self.recording.exchanges[self.expected_exchanges[expected].exchange].overlaps;
        let is_skipped_write =
            |earlier| !self.used.contains(&earlier) && !self.request(earlier).only_reads() && !overlaps(earlier);
        self.is_ordered && !self.may_borrow && !overlaps(expected) && (0..expected).any(is_skipped_write)
    }

    fn has_fault_in_path(&self, request: &Request, tree: &Value, readings: &[String]) -> bool {
        // An empty id at the end makes the path that of the whole collection, which may well exist.
        if request.path.ends_with('/') && request.operation.is_in_spec {
            return false;
        }
        let is_faulted =
            |difference: &Difference| difference.texts.as_ref().is_some_and(|(_, new)| readings.contains(new));
        let mut alike =
            (0..self.expected_exchanges.len()).filter(|&expected| self.request(expected).has_same_outline(request));
        alike.any(|expected| {
            let mut in_path = self.fit(expected, tree).surprises;
            in_path.retain(Difference::is_in_path);
            !in_path.is_empty() && in_path.iter().all(is_faulted)
        })
    }

    fn request(&self, expected: usize) -> &Request {
        &self.recording.exchanges[self.expected_exchanges[expected].exchange].request
    }
}

#[cfg(test)]
mod tests;

/// By exchange. Each stands for the recorded reply, so a test's fresh values are carried into it too.
#[derive(Debug, Default)]
pub struct Rewrite(pub BTreeMap<usize, Reply>);

impl Rewrite {
    pub fn reply(&self, exchange: usize) -> Option<&Reply> {
        self.0.get(&exchange)
    }
}
