//! Turns one scenario into a test: its set-up, the call, and what must hold afterwards.

use std::rc::Rc;

use antigen_api_client::failure_field;
use antigen_openapi::{Operation, Shape};
use serde_json::Value;

use super::Builder;
use super::assertions::{equals, is_filled};
use super::checked::Checked;
use super::claims::Claims;
use super::model::{Kind, Predicate, Statement, Term, Test};
use super::requests::{Block, Reply};
use crate::call::{Actor, Call, Part};
use crate::claims::{Entry, ValueCheck, View};
use crate::expect::{Expectation, Path, Step};
use crate::naming;
use crate::paging::cursors;
use crate::run::Exchange;
use crate::scenario::{ExpectedEffect, Purpose, Scenario, Status};
use crate::value::{Key, last_name, value_at};

struct ScenarioTest<'w, 'a> {
    builder: &'w Builder<'a>,
    scenario: &'w Scenario,
    views: &'w [View<'w>],
    block: Block,
}

impl Builder<'_> {
    pub(super) fn scenario_test(&self, scenario: &Scenario, views: &[View<'_>], checked: &mut Checked) -> Test {
        let mut test = ScenarioTest { builder: self, scenario, views, block: self.block() };
        test.set_up(checked);
        if scenario.call.actor == Actor::Stranger {
            test.block.statements.extend(self.become_stranger(true));
        }
        test.act(&scenario.call, scenario.follow_up.is_none());
        scenario.follow_up.iter().for_each(|follow_up| test.act(&follow_up.call, true));
        self.test(&scenario.name, scenario.finding.as_ref(), &self.calls_of(scenario), test.block.statements)
    }
}

impl<'a> ScenarioTest<'_, 'a> {
    fn set_up(&mut self, checked: &mut Checked) {
        let (builder, templates) = (self.builder, &self.builder.known.templates);
        let set_up = templates.set_up(&self.scenario.call);
        let calls = set_up
            .iter()
            .map(|&id| templates.call(id))
            .chain([&self.scenario.call])
            .chain(self.scenario.follow_up.iter().map(|it| &it.call));
        let links: Vec<_> = calls.flat_map(Call::links).collect();
        let session = builder.session_steps().filter(|steps| set_up.starts_with(steps));
        let session = session.filter(|[_, login]| links.iter().all(|link| link.operation != *login));
        for &id in &set_up {
            let (template, changes) = (&templates.reached[&id], templates.changes_in_set_up(&self.scenario.call, id));
            let step = match session {
                Some([_, login]) if login == id => {
                    self.block.by_position.push(None);
                    continue;
                }
                Some([sign_up, _]) if sign_up == id => builder.sign_up_and_log_in(),
                _ => builder.step_call(&mut self.block, id, &changes),
            };
            let seen = self.seen_next().filter(|it| it.operation == id).unwrap_or_else(|| template.sample.clone());
            let exchanges = Exchange::at(self.block.by_position.len(), &self.scenario.runs);
            let reply = self.declare(&template.call.changed(&changes), template.sample.status, step, &seen);
            if self.scenario.finding.is_none() && session.is_none_or(|[sign_up, _]| sign_up != id) {
                self.block.statements.extend(builder.form_of_step(&reply, &exchanges, checked));
            }
        }
    }

    /// The exchange of the next call, in the first run.
    fn seen_next(&self) -> Option<std::sync::Arc<Exchange>> {
        self.scenario.runs.first()?.exchanges.get(self.block.by_position.len()).cloned()
    }

    fn declare(&mut self, call: &Call, status: u16, value: Term, seen: &std::sync::Arc<Exchange>) -> Rc<Reply> {
        let name = self.builder.claim_variable(&mut self.block, call, status);
        let reply = self.builder.reply(&self.block, &name, call, seen);
        let is_second = self.block.by_call.contains_key(&(call.operation, false));
        self.block.by_call.entry((call.operation, is_second)).or_insert_with(|| Rc::clone(&reply));
        self.block.by_position.push(Some(Rc::clone(&reply)));
        self.block.add(Statement::Let(Kind::Response, name, value));
        reply
    }

    fn act(&mut self, call: &Call, is_last: bool) {
        let (builder, scenario, position) = (self.builder, self.scenario, self.block.by_position.len());
        let (operation, is_main) = (builder.operation(call.operation), std::ptr::eq(call, &scenario.call));
        let exchanges = Exchange::at(position, &scenario.runs);
        let finding = scenario.finding.as_ref().filter(|_| is_last);
        let mut seen =
            self.seen_next().unwrap_or_else(|| Exchange { operation: call.operation, ..Exchange::default() }.into());
        let follows_delete = !is_main && scenario.follow_up.iter().any(|it| it.shows == ExpectedEffect::Deletion);
        let (status, shown) = match finding.map(|finding| finding.right) {
            // Where that says that a thing is gone, no other success will do.
            None if follows_delete && seen.status == 204 => (Status::Exactly(204), 204),
            None => (Status::of(operation, seen.status), seen.status),
            Some(right @ Status::Exactly(status)) => (right, status),
            Some(right @ Status::Success) => (right, operation.success_status()),
            Some(right) => (right, 400),
        };
        if finding.is_some() {
            // The reply that showed the bug says nothing of how the right one is labelled.
            std::sync::Arc::make_mut(&mut seen).text.clear();
        }
        self.block.add(Statement::Blank);
        let body = self.body(call, is_main);
        let request = builder.request(&self.block, call, body);
        let request = builder.unless_taken(&mut self.block, request, &seen);
        let reply = self.declare(call, shown, Term::Request(Box::new(request)), &seen);
        self.block.statements.extend(is_main.then_some(Statement::Blank));
        self.block.add(Statement::Assert(reply.variable(), Predicate::HasStatus(status)));
        let refusal =
            seen.reply.as_ref().filter(|_| seen.is_refusal_in_body() && finding.is_none()).and_then(failure_field);
        if let Some((name, value)) = refusal {
            let field = reply.part(Part::Reply, &[Key::name(name)]);
            self.block.add(match value {
                Value::Bool(_) | Value::Number(_) => equals(field, Term::Literal(value.clone()), []),
                _ => is_filled(field, Some(value)),
            });
        } else if !exchanges.is_empty() && (200..300).contains(&shown) {
            builder.add_consequences(&mut self.block, &reply, call);
        }
        let expectation = match scenario.finding {
            Some(_) => Some(Expectation {
                checks: finding.map(|it| it.checks.clone()).unwrap_or_default(),
                demands: Vec::new(),
            }),
            None => builder.expectation(call, &exchanges),
        };
        match expectation {
            Some(mut expectation) => {
                let claims = self.claims(&reply, position, &mut expectation);
                self.block.statements.extend(builder.form_of(&reply, &expectation).into_iter().chain(claims));
            }
            None if exchanges.iter().any(|exchange| exchange.text.is_empty()) => {}
            None => self.block.add(is_filled(Term::Text(reply.name.clone()), Some(&Value::from("")))),
        }
        if finding.is_none() {
            self.add_checks_of_purpose(&reply, operation, &exchanges, is_main);
        }
    }

    fn add_checks_of_purpose(&mut self, reply: &Reply, operation: &Operation, exchanges: &[&Exchange], is_main: bool) {
        match &self.scenario.purpose {
            Purpose::Succeeds if is_main => {
                let headers =
                    promised_headers(operation, exchanges).map(|name| Term::Header(reply.name.clone(), name.clone()));
                self.block.statements.extend(headers.map(|header| is_filled(header, Some(&Value::from("")))));
            }
            Purpose::Pages if is_main => {
                for keys in self.next_page_fields(exchanges) {
                    self.block
                        .add(is_filled(reply.part(Part::Reply, &keys), value_at(reply.seen.part(Part::Reply), &keys)));
                }
            }
            // A refusal for another reason would have the same status.
            Purpose::Rejects(invalid_input) => {
                let name = last_name(&invalid_input.change.keys);
                if exchanges.iter().all(|exchange| exchange.text.contains(name))
                    && self.builder.tells_refusals_apart(name, reply.seen.status)
                {
                    self.block
                        .add(Statement::Assert(Term::Text(reply.name.clone()), Predicate::Mentions(name.to_owned())));
                }
            }
            _ => {}
        }
    }

    /// The fields that lead on from a page of one entry. The test has made two, so there is a next page on any server.
    fn next_page_fields(&self, pages: &[&Exchange]) -> Vec<Vec<Key>> {
        let maker = self.scenario.call.again.map(|maker| self.builder.known.templates.call(maker));
        let makes_two = maker.is_some_and(|it| it.body.iter().any(|body| !body.is_repeatable()));
        let locations =
            pages.first().filter(|_| makes_two).map(|page| cursors(self.builder.spec, page)).unwrap_or_default();
        let is_filled = |keys: &Vec<Key>| {
            pages.iter().all(|it| value_at(it.part(Part::Reply), keys).is_some_and(|it| !it.is_null() && it != ""))
        };
        locations
            .into_iter()
            .filter_map(|(part, keys)| (part == Part::Reply).then_some(keys))
            .filter(is_filled)
            .collect()
    }

    fn body(&mut self, call: &Call, is_main: bool) -> Option<Term> {
        if !is_main || !self.builder.starts_from_valid_body(self.scenario) {
            return call.body.as_ref().map(|body| self.block.body(body, &self.builder.encoding(call)));
        }
        self.builder.body(&mut self.block, call.operation, &self.scenario.changes)
    }

    /// Also takes out of the reply's `expectation` what the claims make needless.
    fn claims(&mut self, reply: &Reply, position: usize, expectation: &mut Expectation) -> Vec<Statement> {
        let mut statements = Vec::new();
        for view in self.views.iter().filter(|view| view.position == position) {
            match &view.entry {
                Some(entry) => statements.extend(self.entry_claims(reply, view, entry, expectation)),
                None => {
                    drop_implied(expectation, &view.claims);
                    statements.extend(Claims { block: &self.block, view, value: &reply.body }.assertions());
                }
            }
        }
        statements
    }

    fn entry_claims(
        &mut self,
        reply: &Reply,
        view: &View<'_>,
        entry: &Entry,
        of_list: &mut Expectation,
    ) -> Vec<Statement> {
        let (builder, exchange) = (self.builder, &self.scenario.runs[0].exchanges[view.position]);
        let Some(id) = Claims { block: &self.block, view, value: &reply.body }.expected(&entry.identity) else {
            return Vec::new();
        };
        let elements = Path::of(&entry.list).then(Step::Elements);
        let step_into =
            |shape: Shape<'a>, step: &Step| if let Step::Key(key) = step { shape.member(key) } else { shape.items() };
        let shape = elements.0.iter().fold(builder.catalog.shape((exchange.operation, exchange.status)), step_into);
        let mut expectation = of_list.hand_over(&elements, &builder.catalog.expect(&view.values, shape, None));
        drop_implied(&mut expectation, &view.claims);
        // The list's own test checks the entry's fields.
        if matches!(self.scenario.purpose, Purpose::Filters { .. }) {
            expectation = Expectation::default();
        }
        let name = self.block.scope.claim(&["listed", "entry"]);
        let (listed, subject) = (Term::Variable(name.clone()), naming::thing(builder.operation(exchange.operation)));
        let mut statements =
            builder.form(&listed, view.values.first().copied(), &expectation, &format!("listed {subject}"));
        statements.extend(Claims { block: &self.block, view, value: &listed }.assertions());
        if statements.is_empty() || entry.keys.is_empty() {
            let ids = Term::Each(Box::new(reply.body.clone()), entry.list.clone(), entry.keys.clone());
            return vec![Statement::Assert(ids, Predicate::Contains(vec![id]))];
        }
        let found = reply.body.clone().at(&entry.list).entry_with(entry.keys.clone(), id);
        [Statement::Let(Kind::Json, name, found)].into_iter().chain(statements).collect()
    }
}

/// Those of the spec's headers that the server does send.
fn promised_headers<'o>(operation: &'o Operation, exchanges: &[&Exchange]) -> impl Iterator<Item = &'o String> {
    let declared =
        exchanges.first().and_then(|it| operation.response(it.status)).into_iter().flat_map(|it| &it.headers);
    let is_sent = |name: &&String| {
        exchanges.iter().all(|it| it.headers[name.to_lowercase()].as_str().is_some_and(|it| !it.is_empty()))
    };
    // One that leads to another page is there only while the list is long.
    declared.filter(is_sent).filter(|name| !crate::words::mentions(name, "link next content"))
}

/// A field whose value is named is there, and is not empty.
fn drop_implied(expectation: &mut Expectation, claims: &[ValueCheck]) {
    let is_named =
        |path: &Path| claims.iter().any(|it| matches!(it, ValueCheck::Equals(keys, _) if Path::of(keys) == *path));
    expectation.demands.retain(|(_, path)| !is_named(path));
}
