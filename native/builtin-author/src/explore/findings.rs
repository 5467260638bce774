//! Tells a bug of the API from a test that merely did not work out.

use std::collections::BTreeSet;

use antigen_engine::Result;
use antigen_openapi::Operation;
use serde_json::Value;

use super::Explorer;
use crate::call::{Actor, Call, Expr};
use crate::expect::breaks;
use crate::run::{Exchange, Run};
use crate::scenario::{Bug, Purpose, Scenario, Shows, Status};
use crate::words;

/// A summary names this many of a reply's broken fields.
const MAX_NAMED_BREAKS: usize = 2;

impl Explorer<'_> {
    /// No request, however poorly guessed, should get a 5xx.
    pub(super) fn note_crashes(&mut self) {
        for (id, (call, exchange)) in std::mem::take(&mut self.crashes) {
            let is_noted = |it: &Scenario| {
                it.call.operation == id
                    && it.finding.is_some()
                    && it.runs.iter().flat_map(|run| run.exchanges.last()).any(is_crash)
            };
            let is_documented = exchange.status != 500 && is_listed(self.operation(id), exchange.status);
            if !is_documented && !self.known.scenarios.iter().any(is_noted) {
                let complaint = format!("answers {}", exchange.status);
                self.add_finding(
                    Scenario::new(Purpose::DoesNotCrash, call),
                    &complaint,
                    Status::NoServerError,
                    &exchange,
                );
            }
        }
    }

    /// Holds the replies of the tests that work to the spec. A schema's fault is noted where it is first seen.
    pub(super) fn note_broken_promises(&mut self) {
        let mut seen = BTreeSet::new();
        let working = self.known.scenarios.iter().filter(|it| it.finding.is_none() && it.call.guard.is_none());
        for scenario in working.cloned().collect::<Vec<_>>() {
            let (operation, exchange) =
                (self.operation(scenario.call.operation), &scenario.runs[0].exchanges[scenario.place()]);
            let alone = |purpose| Scenario {
                changes: scenario.changes.clone(),
                ..Scenario::new(purpose, scenario.call.clone())
            };
            let status = Status::of(operation, exchange.status);
            if status == Status::Success && scenario.purpose == Purpose::Succeeds {
                let complaint = format!("answers {}, which the spec does not list", exchange.status);
                self.add_finding(
                    alone(Purpose::KeepsStatus),
                    &complaint,
                    Status::Exactly(operation.success_status()),
                    exchange,
                );
            }
            let mut found = breaks(self.spec, exchange);
            found.retain(|it| seen.insert(it.identity.clone()));
            if !found.is_empty() {
                let mut named: Vec<String> = found.iter().take(MAX_NAMED_BREAKS).map(|it| it.wording.clone()).collect();
                named.extend(
                    (found.len() > MAX_NAMED_BREAKS).then(|| format!("and {} more", found.len() - MAX_NAMED_BREAKS)),
                );
                let complaint = format!("breaks its schema: {}", named.join(", "));
                let finding = self.add_finding(alone(Purpose::KeepsSchema), &complaint, status, exchange);
                finding.checks = found.into_iter().map(|it| it.check).collect();
            }
        }
    }

    /// Adds a disabled test if the last exchange of `run`, which `scenario` did not expect, is the API's fault.
    pub(super) fn note_finding(&mut self, scenario: &Scenario, run: &Run) -> Result<()> {
        let (operation, Some(last)) = (self.operation(scenario.call.operation), run.exchanges.last()) else {
            return Ok(());
        };
        let is_follow_up = run.exchanges.len() > self.known.recipes.set_up(&scenario.call).len() + 1;
        let verdict = if is_follow_up { missed_effect(scenario, run) } else { self.wrong_answer(scenario, last, run)? };
        if let Some((purpose, complaint, right)) = verdict {
            let follow_up = scenario.follow_up.clone().filter(|_| is_follow_up);
            let disabled = Scenario { purpose, follow_up, runs: vec![run.clone()], ..scenario.clone() };
            self.add_finding(disabled, &complaint, right, last);
        } else if is_crash(last) && !is_follow_up && operation.response(last.status).is_none_or(|_| last.status == 500)
        {
            self.crashes.entry(last.operation).or_insert_with(|| (scenario.call.clone(), last.clone()));
        }
        Ok(())
    }

    fn wrong_answer(
        &mut self,
        scenario: &Scenario,
        last: &Exchange,
        run: &Run,
    ) -> Result<Option<(Purpose, String, Status)>> {
        let (operation, status) = (self.operation(last.operation), last.status);
        let listed =
            |statuses: &[u16]| statuses.iter().copied().find(|&it| is_listed(operation, it)).map(Status::Exactly);
        let is_crash = status == 500 || status > 500 && !is_listed(operation, status);
        let is_odd = (400..500).contains(&status)
            && ![401, 403, 404, 429].contains(&status)
            && operation.response(status).is_none();
        let (is_wrong, circumstance, right) = match &scenario.purpose {
            Purpose::Rejects(breach) => {
                (last.succeeded() || is_odd, format!("to a request {}", breach.wording), listed(&[400, 422]))
            }
            Purpose::UnknownId => {
                (is_odd && !matches!(status, 400 | 410 | 422), "to an unknown id".into(), Some(Status::Exactly(404)))
            }
            Purpose::WrongPassword => (last.succeeded(), "to a wrong password".into(), listed(&[401])),
            Purpose::NoCredentials => {
                let is_promised =
                    !operation.credentials.is_empty() && (operation.method != "GET" || is_listed(operation, 401));
                (last.succeeded() && is_promised, "without credentials".into(), listed(&[401, 403]))
            }
            Purpose::Isolates => {
                (last.succeeded() && self.is_private(&scenario.call, run)?, "to another user".into(), None)
            }
            Purpose::Conflicts => (false, "when it is repeated".into(), listed(&[409])),
            Purpose::Pages if last.succeeded() => {
                let entries = self.known.recipes.listings.get(&last.operation).and_then(|it| it.entries(last));
                let is_ignored = entries.is_some_and(|entries| entries.len() > 1);
                return Ok(is_ignored
                    .then(|| (Purpose::Pages, "ignores the size of a page".into(), Status::of(operation, status))));
            }
            _ => return Ok(None),
        };
        let unlisted = if is_odd { ", which the spec does not list" } else { "" };
        let complaint = format!("answers {status} {circumstance}{unlisted}");
        Ok((is_wrong || is_crash).then(|| (scenario.purpose.clone(), complaint, right.unwrap_or(Status::Refusal))))
    }

    /// Whether another user should have been turned away: not from adding to a thing, nor from reading a public one.
    fn is_private(&mut self, call: &Call, run: &Run) -> Result<bool> {
        let operation = self.operation(call.operation);
        if !words::ends_in_parameter(&operation.path) || operation.method == "POST" {
            return Ok(false);
        }
        if !self.only_reads(call.operation) {
            return Ok(true);
        }
        let anonymous = Call { actor: Actor::Nobody, ..call.clone() };
        Ok(self.known.recipes.session.is_none()
            && !self.server.send(&anonymous, &mut run.clone(), &self.known.recipes)?.succeeded())
    }

    fn add_finding(&mut self, scenario: Scenario, complaint: &str, right: Status, exchange: &Exchange) -> &mut Bug {
        let summary = self.settings.secrets.mask(&format!("{} {complaint}", self.operation(scenario.call.operation)));
        let (finding, place) =
            (Bug { summary, right, checks: Vec::new(), curl: exchange.curl.clone() }, self.known.scenarios.len());
        self.known.scenarios.push(scenario);
        self.known.scenarios[place].finding.insert(finding)
    }
}

fn missed_effect(scenario: &Scenario, run: &Run) -> Option<(Purpose, String, Status)> {
    let [.., call, read] = &run.exchanges[..] else { return None };
    match (&scenario.purpose, scenario.follow_up.as_ref()?.shows) {
        // A 202 promises the deletion for later.
        (_, Shows::Deletion) if read.succeeded() && call.status != 202 => {
            Some((Purpose::Removes, "leaves the resource in place".to_owned(), Status::Exactly(404)))
        }
        (Purpose::Filters { parameter, field: Some(_) }, _)
            if read.text == call.text && is_unmistakable(scenario, parameter, run) =>
        {
            Some((scenario.purpose.clone(), format!("ignores the filter {parameter}"), Status::Exactly(read.status)))
        }
        _ => None,
    }
}

/// A flag may mean "these too", and a word that the server does not know may mean "any".
fn is_unmistakable(scenario: &Scenario, parameter: &str, run: &Run) -> bool {
    let value = |call: &'_ Call| call.query.iter().find(|(name, _)| name == parameter).map(|(_, value)| value.clone());
    let is_of_enum =
        matches!(scenario.follow_up.as_ref().and_then(|it| value(&it.call)), Some(Expr::Literal(Value::String(_))));
    is_of_enum
        || matches!(value(&scenario.call), Some(Expr::Link(link)) if run.resolve(&link).is_some_and(|it| run.is_distinctive(it)))
}

fn is_listed(operation: &Operation, status: u16) -> bool {
    operation.responses.iter().any(|response| response.status == status.to_string())
}

fn is_crash(exchange: &std::sync::Arc<Exchange>) -> bool {
    exchange.status >= 500
}
