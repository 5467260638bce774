//! Findings about requests that got a 5xx or no reply, or that took the server down.

use std::sync::Arc;

use antigen_events::FindingKind;

use super::findings::Verdict;
use super::statuses::{answer, is_crash};
use super::{Explorer, Obstacle};
use crate::run::Exchange;
use crate::scenario::{Purpose, Scenario, Status};
use crate::value::leaves;
use crate::words;

/// A shorter message, such as "Internal Server Error", is the same whatever went wrong.
const MIN_TELLING_WORDS: usize = 5;
const MAX_QUOTED_WORDS: usize = 14;

impl Explorer<'_> {
    /// No request, however poorly guessed, should get a 5xx.
    pub(super) fn note_crashes(&mut self) {
        for (id, (call, exchange)) in std::mem::take(&mut self.crashes) {
            let is_noted = |it: &Scenario| {
                it.finding.as_ref().is_some_and(|bug| bug.operation == id && bug.kind == FindingKind::ServerError)
            };
            if is_crash(self.operation(id), &exchange) && !self.known.scenarios.iter().any(is_noted) {
                let (problem, kind) = (answer(&exchange), FindingKind::ServerError);
                let cause = self.cause_of_crash(&exchange).unwrap_or(format!("{} {problem}", self.operation(id)));
                let verdict = Verdict { kind, problem, cause, right: Status::NoServerError };
                self.add_finding(Scenario::new(Purpose::DoesNotCrash, call), verdict, &exchange);
            }
        }
    }

    /// No enabled test sends such a request again.
    pub(super) fn note_outages(&mut self) {
        let outages = self.server.fatal_calls().iter().map(|it| (it.call.clone(), it.exchange.clone(), it.hangs));
        for (call, exchange, hangs) in outages.collect::<Vec<_>>() {
            let (templates, id) = (&self.known.templates, call.operation);
            self.known.scenarios.retain(|scenario| {
                let set_up = templates.set_up(&scenario.call).into_iter().map(|step| templates.call(step));
                let follow_up = scenario.follow_up.iter().map(|it| &it.call);
                !set_up.chain([&scenario.call]).chain(follow_up).any(|sent| *sent == call)
            });
            let problem = if hangs { "makes the server hang" } else { "takes the server down" }.to_owned();
            self.known
                .obstacles
                .insert(id, Obstacle::new(format!("it {problem}"), "Put that bug of the server right."));
            let is_noted = |it: &Scenario| {
                it.finding.as_ref().is_some_and(|bug| bug.operation == id && bug.kind == FindingKind::ServerDown)
            };
            if !self.known.scenarios.iter().any(is_noted) {
                let (kind, cause) = (FindingKind::ServerDown, format!("{} {problem}", self.operation(id)));
                let verdict = Verdict { kind, problem, cause, right: Status::NoServerError };
                self.add_finding(Scenario::new(Purpose::DoesNotCrash, call), verdict, &exchange);
            }
        }
    }

    pub(super) fn remember_crash(&mut self, call: &crate::call::Call, exchange: &Arc<Exchange>) {
        if is_crash(self.operation(call.operation), exchange) && !self.crashes.contains_key(&call.operation) {
            self.crashes.insert(call.operation, (call.clone(), Arc::clone(exchange)));
            self.cache.note_call(call, self.goes_wide);
        }
    }

    /// The server's own message, less the words that differ from one request to the next.
    pub(super) fn cause_of_crash(&self, exchange: &Exchange) -> Option<String> {
        let texts = leaves(exchange.reply.as_ref()?, 2).into_iter().filter_map(|(_, value)| value.as_str());
        let message = self.settings.secrets.mask(texts.max_by_key(|text| text.split(' ').count())?);
        let is_steady = |word: &&str| !words::looks_like_data(word) && !word.contains(|it: char| it.is_ascii_digit());
        let steady: Vec<&str> = message.split_whitespace().filter(is_steady).take(MAX_QUOTED_WORDS).collect();
        let is_stock_phrase = words::mentions(&message, "internal unexpected occurred wrong");
        (steady.len() >= MIN_TELLING_WORDS && !is_stock_phrase)
            .then(|| format!("{}: {}", answer(exchange), steady.join(" ")))
    }
}
