//! Notices a server that still answers, but now fails what it did before, as one does that has lost its database.

use std::collections::{BTreeSet, HashMap, VecDeque};

use antigen_base::Result;

use super::connection::Connection;
use super::wire::Request;
use crate::call::{Call, OperationId};
use crate::run::Exchange;

/// How many of the latest repeated calls are looked at.
const WINDOW: usize = 40;
/// One bad record can break a list or two. It takes a fault of the whole server to break this many operations.
const MIN_FAILING_OPERATIONS: usize = 4;

#[derive(Default)]
pub struct Health {
    succeeded: HashMap<OperationId, Vec<Call>>,
    /// Plain reads that have worked, one for each operation. They take turns.
    controls: VecDeque<(OperationId, Request)>,
    /// For each of the latest calls that had succeeded before, its operation if it got a 5xx this time.
    repeats: VecDeque<Option<OperationId>>,
    is_failing: bool,
}

impl Health {
    /// After a 5xx, sends reads that have worked until one works again. True if the server has just begun to fail.
    pub fn check(
        &mut self,
        call: &Call,
        request: &Request,
        exchange: &Exchange,
        connection: &mut Connection,
    ) -> Result<bool> {
        let was_failing = self.is_failing;
        let succeeded = self.succeeded.entry(call.operation).or_default();
        if succeeded.contains(call) {
            self.note_repeat(call.operation, exchange.status);
        } else if exchange.succeeded() {
            let is_plain_read = request.method == "GET" && call.links().is_empty() && !call.is_permitted;
            self.controls.extend((is_plain_read && succeeded.is_empty()).then(|| (call.operation, request.clone())));
            succeeded.push(call.clone());
        }
        let mut status = exchange.status;
        for _ in 0..self.controls.len() {
            if !is_failure(status) || self.is_failing {
                break;
            }
            self.controls.rotate_left(1);
            let mut answer = Exchange { operation: self.controls[0].0, ..Exchange::default() };
            connection.transmit(&self.controls[0].1, &mut answer)?;
            status = answer.status;
            self.note_repeat(answer.operation, status);
        }
        Ok(self.is_failing && !was_failing)
    }

    fn note_repeat(&mut self, operation: OperationId, status: u16) {
        self.repeats.push_back(is_failure(status).then_some(operation));
        self.repeats.drain(..self.repeats.len().saturating_sub(WINDOW));
        let failing = BTreeSet::from_iter(self.repeats.iter().flatten()).len();
        self.is_failing = failing >= MIN_FAILING_OPERATIONS || self.is_failing && failing > 0;
    }

    /// Whether this answer says more about the server than about its request.
    pub fn explains(&self, exchange: &Exchange) -> bool {
        self.is_failing && is_failure(exchange.status)
    }

    /// A server that has been started again has a clean record.
    pub fn forget_failures(&mut self) {
        self.repeats.clear();
        self.is_failing = false;
    }
}

/// A 501 says that something is not offered.
fn is_failure(status: u16) -> bool {
    status >= 500 && status != 501
}
