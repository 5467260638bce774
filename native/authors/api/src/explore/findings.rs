//! Tells a bug of the API from a test that merely did not work out.

use std::collections::BTreeSet;

use antigen_base::Result;
use antigen_events::FindingKind;
use antigen_openapi::{JsonType, Location};
use antigen_ownership::is_login;
use serde_json::Value;

use super::Explorer;
use super::statuses::{answer, is_crash, is_listed};
use crate::call::{Actor, Call, Expr, Part};
use crate::expect::{Check, Detail, Path, Rule, violations};
use crate::run::{Exchange, Run};
use crate::scenario::{Bug, ExpectedEffect, Purpose, Scenario, Status};
use crate::value::{Key, last_name, leaves, nodes, value_at};
use crate::words;

/// A summary names this many of a reply's broken fields.
const MAX_NAMED_BREAKS: usize = 2;
const TOTALS: &str = "total totalcount totalitems totalelements totalresults totalrecords";

/// What is wrong with a reply.
pub(super) struct Verdict {
    pub kind: FindingKind,
    /// Follows the operation's name in a sentence.
    pub problem: String,
    pub cause: String,
    pub right: Status,
}

impl Verdict {
    /// For a problem that has one cause wherever it is made.
    pub fn of(kind: FindingKind, problem: String, right: Status) -> Self {
        Self { kind, cause: problem.clone(), problem, right }
    }
}

impl Explorer<'_> {
    /// Holds the replies of the tests that work to the spec. A schema's fault is noted where it is first seen.
    pub(super) fn note_broken_promises(&mut self) {
        let mut seen = BTreeSet::new();
        let working = self.known.scenarios.iter().filter(|it| it.finding.is_none());
        for scenario in working.cloned().collect::<Vec<_>>() {
            let (operation, exchange) =
                (self.operation(scenario.call.operation), &scenario.runs[0].exchanges[scenario.position()]);
            let alone = |purpose| Scenario {
                changes: scenario.changes.clone(),
                ..Scenario::new(purpose, scenario.call.clone())
            };
            let status = Status::of(operation, exchange.status);
            if status == Status::Success && scenario.purpose == Purpose::Succeeds {
                let problem = format!("answers {}, which the spec does not list", exchange.status);
                let right = Status::Exactly(operation.success_status());
                let verdict = Verdict::of(FindingKind::UnlistedStatus, problem, right);
                self.add_finding(alone(Purpose::KeepsStatus), verdict, exchange);
            }
            let mut found = violations(self.spec, exchange);
            found.retain(|it| seen.insert(it.identity.clone()));
            if !found.is_empty() {
                let mut named: Vec<String> = found.iter().take(MAX_NAMED_BREAKS).map(|it| it.wording.clone()).collect();
                named.extend(
                    (found.len() > MAX_NAMED_BREAKS).then(|| format!("and {} more", found.len() - MAX_NAMED_BREAKS)),
                );
                let problem = format!("breaks its schema: {}", named.join(", "));
                let (kind, cause) = (FindingKind::SchemaMismatch, found[0].cause.clone());
                let verdict = Verdict { kind, problem, cause, right: status };
                let finding = self.add_finding(alone(Purpose::KeepsSchema), verdict, exchange);
                finding.checks = found.into_iter().map(|it| it.check).collect();
            }
        }
    }

    /// Adds a disabled test if the last exchange of `run`, which `scenario` did not expect, is the API's fault.
    pub(super) fn note_finding(&mut self, scenario: &Scenario, run: &Run) -> Result<()> {
        let Some(last) = run.exchanges.last() else { return Ok(()) };
        let is_follow_up = run.exchanges.len() > self.known.templates.set_up(&scenario.call).len() + 1;
        let verdict =
            if is_follow_up { self.missed_effect(scenario, run) } else { self.wrong_answer(scenario, last, run)? };
        if let Some((purpose, verdict)) = verdict {
            let follow_up = scenario.follow_up.clone().filter(|_| is_follow_up);
            let disabled = Scenario { purpose, follow_up, runs: vec![run.clone()], ..scenario.clone() };
            self.add_finding(disabled, verdict, last);
        } else if !is_follow_up {
            self.remember_crash(&scenario.call, last);
        }
        Ok(())
    }

    fn wrong_answer(&mut self, scenario: &Scenario, last: &Exchange, run: &Run) -> Result<Option<(Purpose, Verdict)>> {
        let (operation, status) = (self.operation(last.operation), last.status);
        let listed =
            |statuses: &[u16]| statuses.iter().copied().find(|&it| is_listed(operation, it)).map(Status::Exactly);
        // A refusal is right, whichever 4xx it has. One that the spec does not list is only a gap of the spec.
        let (if_accepted, circumstance, right) = match &scenario.purpose {
            Purpose::Rejects(invalid_input) => {
                // A read may take a bad value for the default. That is a bug only where the spec promises a refusal.
                let is_promised = invalid_input.location.is_none()
                    || invalid_input.location == Some(Location::Query) && listed(&[400, 422]).is_some();
                (
                    is_promised.then_some(FindingKind::AcceptsInvalidInput),
                    format!("to a request {}", invalid_input.wording),
                    listed(&[400, 422]),
                )
            }
            Purpose::UnknownId => (None, "to an unknown id".into(), Some(Status::Exactly(404))),
            Purpose::UnknownReference(name) => (None, format!("to an unknown {name}"), listed(&[404, 400, 422])),
            Purpose::WrongPassword => {
                (Some(FindingKind::MissingAuthentication), "to a wrong password".into(), listed(&[401]))
            }
            Purpose::NoCredentials => {
                // A security scheme at the top of a spec covers its public reads too, and its ways to get credentials.
                let is_way_in = self.has_password_field(operation)
                    && (is_login(operation) || words::ends_in(&operation.path, "register registration signup up"));
                let is_promised = !operation.credentials.is_empty()
                    && !is_way_in
                    && (!self.only_reads(last.operation)
                        || is_listed(operation, 401) && self.shows_private_data(scenario, last, run)?);
                (
                    is_promised.then_some(FindingKind::MissingAuthentication),
                    "without credentials".into(),
                    listed(&[401, 403]),
                )
            }
            Purpose::Isolates => {
                let is_private = last.succeeded() && self.is_private(&scenario.call, run)?;
                (is_private.then_some(FindingKind::ForeignAccess), "to another user".into(), None)
            }
            Purpose::Conflicts => (None, "when it is repeated".into(), listed(&[409])),
            Purpose::Pages if last.succeeded() => {
                let entries = self.known.templates.listings.get(&last.operation).and_then(|it| it.entries(last));
                let (problem, right) = ("ignores the size of a page".into(), Status::of(operation, status));
                let verdict = Verdict::of(FindingKind::IgnoredParameter, problem, right);
                return Ok(entries.is_some_and(|entries| entries.len() > 1).then_some((Purpose::Pages, verdict)));
            }
            _ => return Ok(None),
        };
        let (problem, right) = (format!("{} {circumstance}", answer(last)), right.unwrap_or(Status::Refusal));
        let general = match &scenario.purpose {
            Purpose::Rejects(invalid_input) => format!("a request {}", invalid_input.rule.replace("{}", "…")),
            _ => circumstance.trim_start_matches("to ").to_owned(),
        };
        let verdict = if is_crash(operation, last) {
            let cause = self.cause_of_crash(last).unwrap_or(format!("{} for {general}", answer(last)));
            Some(Verdict { kind: FindingKind::ServerError, problem, cause, right })
        } else if last.is_refusal_in_body() {
            let problem = format!("answers {status} with an error {circumstance}, where the spec has a status for it");
            let cause = format!("a refusal has the status {status}");
            Some(Verdict { kind: FindingKind::UnlistedStatus, problem, cause, right })
        } else {
            let cause = |kind| {
                if kind == FindingKind::AcceptsInvalidInput {
                    format!("{general} is accepted")
                } else {
                    problem.clone()
                }
            };
            let kind = if_accepted.filter(|_| last.succeeded());
            kind.map(|kind| Verdict { kind, cause: cause(kind), problem: problem.clone(), right })
        };
        Ok(verdict.map(|verdict| (scenario.purpose.clone(), verdict)))
    }

    /// Whether a read gives a stranger all that it gives the user. A list that shows only what is public is by design.
    fn shows_private_data(&mut self, scenario: &Scenario, anonymous: &Exchange, run: &Run) -> Result<bool> {
        let signed_in = Call { actor: Actor::Owner, ..scenario.call.clone() };
        let usual = self.server.send(&signed_in, &mut run.clone(), &self.known.templates)?;
        let is_empty = leaves(anonymous.part(Part::Reply), 3).is_empty();
        Ok(!usual.succeeded() || usual.text.len() <= anonymous.text.len() && !is_empty)
    }

    /// Some servers answer a read of nothing with a 2xx, and leave out what they show of a thing.
    fn shows_thing(&self, read: &Exchange) -> bool {
        let usual = &self.known.templates.reached[&read.operation].sample;
        let (reply, members) = (read.part(Part::Reply), usual.part(Part::Reply).as_object().into_iter().flatten());
        let has_content = |value: &Value| !leaves(value, 3).is_empty();
        read.succeeded()
            && read.status == usual.status
            && (usual.text.is_empty() || !["", "null", "[]"].contains(&read.text.trim()))
            && members.filter(|(_, value)| has_content(value)).all(|(key, _)| has_content(&reply[key]))
    }

    fn missed_effect(&self, scenario: &Scenario, run: &Run) -> Option<(Purpose, Verdict)> {
        let [.., call, read] = &run.exchanges[..] else { return None };
        let ignored = |problem| Verdict::of(FindingKind::IgnoredParameter, problem, Status::Exactly(read.status));
        match (&scenario.purpose, scenario.follow_up.as_ref()?.shows) {
            // A 202 promises the deletion for later.
            (_, ExpectedEffect::Deletion) if self.shows_thing(read) && call.status != 202 => {
                let problem = "leaves the resource in place".to_owned();
                let cause = format!("{} {problem}", self.operation(call.operation));
                Some((
                    Purpose::Removes,
                    Verdict { kind: FindingKind::SurvivesDelete, problem, cause, right: Status::Exactly(404) },
                ))
            }
            (Purpose::Filters { parameter, field: Some(_) }, _)
                if read.text == call.text && is_unmistakable(scenario, parameter, run) =>
            {
                Some((scenario.purpose.clone(), ignored(format!("ignores the filter {parameter}"))))
            }
            (Purpose::Pages, ExpectedEffect::NextPage) if self.repeats_page(call, read) => {
                Some((Purpose::Pages, ignored("shows the first page again as the second".to_owned())))
            }
            _ => None,
        }
    }

    pub(super) fn repeats_page(&self, first: &Exchange, second: &Exchange) -> bool {
        let listing = self.known.templates.listings.get(&first.operation);
        let entries = |page| listing.and_then(|it| it.entries(page)).filter(|entries| !entries.is_empty());
        entries(first).is_some() && entries(first) == entries(second)
    }

    /// Each test of pages has made two things, so a total of one is that of its page.
    pub(super) fn note_wrong_totals(&mut self) {
        let paging = self.known.scenarios.iter().filter(|it| it.purpose == Purpose::Pages && !it.runs.is_empty());
        for scenario in paging.cloned().collect::<Vec<_>>() {
            let at = scenario.position();
            let is_total =
                |keys: &[Key]| words::among(&words::squash(last_name(keys)), TOTALS) && !keys.contains(&Key::First);
            let is_too_low = |keys: &[Key]| {
                scenario.runs.iter().all(|run| {
                    value_at(run.exchanges[at].part(Part::Reply), keys).and_then(Value::as_u64).is_some_and(|it| it < 2)
                })
            };
            let exchange = &scenario.runs[0].exchanges[at];
            let has_two =
                scenario.follow_up.is_some() && scenario.runs[0].exchanges.last().is_some_and(|it| it.succeeded());
            let mut locations = nodes(exchange.part(Part::Reply), 2).into_iter().map(|(keys, _)| keys);
            if let Some(keys) = locations.find(|keys| has_two && is_total(keys) && is_too_low(keys)) {
                let problem = format!("gives the size of one page as `{}`", last_name(&keys));
                let verdict = Verdict::of(FindingKind::FailingTest, problem, Status::Exactly(exchange.status));
                let rule = Rule {
                    types: vec![JsonType::Integer],
                    detail: Some(Detail::Range(Some(2.0), None)),
                    ..Rule::default()
                };
                let bug =
                    self.add_finding(Scenario::new(Purpose::CountsAllPages, scenario.call.clone()), verdict, exchange);
                bug.checks = vec![Check { path: Path::of(&keys), rule }];
            }
        }
    }

    /// Whether another user should have been turned away: not from adding to a thing, nor from reading a public one.
    fn is_private(&mut self, call: &Call, run: &Run) -> Result<bool> {
        let operation = self.operation(call.operation);
        if !words::ends_in_parameter(&operation.path) || operation.usual_method == "POST" {
            return Ok(false);
        }
        if !self.only_reads(call.operation) {
            return Ok(true);
        }
        let anonymous = Call { actor: Actor::Nobody, ..call.clone() };
        Ok(self.known.templates.usual_session().is_none()
            && !self.server.send(&anonymous, &mut run.clone(), &self.known.templates)?.succeeded())
    }

    pub(super) fn add_finding(&mut self, scenario: Scenario, verdict: Verdict, exchange: &Exchange) -> &mut Bug {
        let (Verdict { kind, problem, cause, right }, operation) = (verdict, scenario.call.operation);
        let summary = self.settings.secrets.mask_own_text(&format!("{} {problem}", self.operation(operation)));
        let finding = Bug { summary, operation, kind, cause, right, checks: Vec::new(), curl: exchange.curl.clone() };
        let position = self.known.scenarios.len();
        self.known.scenarios.push(scenario);
        self.known.scenarios[position].finding.insert(finding)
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
