//! Where in a live run each test failed or was refused, measured in the run's exchanges.

use std::collections::HashMap;

use super::Request;

/// It is not stored with a recording. Nodes are those of the recording.
#[derive(Debug, Default)]
pub struct Timeline {
    /// The request that was sent last, until its reply comes.
    pub awaited: Option<Request>,
    pub failures: HashMap<usize, FailurePoint>,
    /// The first refusal of each node that had not failed by then.
    pub refusals: HashMap<usize, String>,
    /// How many exchanges had been made when the server first took no connection.
    pub outage: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct FailurePoint {
    /// How many exchanges the run had made.
    pub exchanges: usize,
    pub awaited: Option<Request>,
}
