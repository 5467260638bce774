//! Stops making set-ups for an operation whose search gets nowhere. On a slow server they cost nearly all the time.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::call::{Call, OperationId};
use crate::request::ValidationError;
use crate::request_templates::RequestTemplates;
use crate::run::Exchange;

/// What an operation may spend for each kind of refusal that it has heard.
const TIME: Duration = Duration::from_secs(2);
/// Or the time of this many ordinary requests, so that a busy machine gets the same search.
const REQUESTS: u32 = 250;
/// However slow the server is.
const LEAST_TRIES: usize = 4;

#[derive(Default)]
pub struct SetUpBudget {
    /// The calls that may change other people's things are another search, with a budget of its own.
    by_search: HashMap<(OperationId, bool), Spending>,
}

#[derive(Default)]
struct Spending {
    time: Duration,
    tries: usize,
    heard: HashSet<(u16, String)>,
    /// How many operations had been reached at its last try.
    reached: usize,
}

impl SetUpBudget {
    /// A call that builds on what has been reached since the last try may always go.
    pub fn allows(&self, call: &Call, templates: &RequestTemplates) -> bool {
        let Some(spending) = self.by_search.get(&(call.operation, call.runs_alone)) else { return true };
        if spending.tries < LEAST_TRIES {
            return true;
        }
        let is_new = |step: &OperationId| templates.reached.get_index_of(step) >= Some(spending.reached);
        spending.time < TIME.max(templates.median_duration() * REQUESTS) * spending.heard.len() as u32
            || templates.set_up(call).iter().any(is_new)
    }

    /// `time` went into other requests than the call's own.
    pub fn spend(&mut self, call: &Call, answer: &Exchange, time: Duration, templates: &RequestTemplates) {
        let spending = self.by_search.entry((call.operation, call.runs_alone)).or_default();
        spending.heard.extend((answer.operation == call.operation).then(|| ValidationError::gist(answer)));
        (spending.time, spending.tries) = (spending.time + time, spending.tries + 1);
        spending.reached = templates.reached.len();
    }
}
