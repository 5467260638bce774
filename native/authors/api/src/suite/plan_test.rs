//! Turns the plan of a behaviour test into a test.

use std::rc::Rc;

use serde_json::Value;

use super::Builder;
use super::assertions::{equals, has_key, is_filled};
use super::checked::Checked;
use super::model::{self, Kind, Predicate, Statement, Term};
use super::requests::{Block, Reply};
use crate::behaviour::{Assertion, Selection, Step, Switch, Test, TestPlan, Topic, Walk, Weight};
use crate::call::{Expr, Part};
use crate::naming;
use crate::paging::Position;
use crate::run::Exchange;
use crate::scenario::Status;
use crate::value::{Key, shapes_at, value_at};

struct PlanTest<'w, 'a> {
    builder: &'w Builder<'a>,
    plan: &'w TestPlan,
    block: Block,
}

impl Builder<'_> {
    pub(super) fn plan_test(&self, plan: &TestPlan, checked: &mut Checked) -> model::Test {
        let (mut test, mut first_retried) = (PlanTest { builder: self, plan, block: self.block() }, None);
        for (position, step) in plan.steps.iter().enumerate() {
            if plan.retries_from == Some(position) {
                first_retried = Some(test.block.statements.len());
            }
            test.step(position, step, checked);
        }
        let mut statements = test.block.statements;
        if let Some(retried) = first_retried.map(|first| statements.split_off(first)) {
            statements.extend([Statement::Blank, Statement::RetryIfChanged(retried)]);
        }
        self.test(&plan.name, plan.finding.as_ref(), &self.calls_of_plan(plan), statements)
    }
}

impl PlanTest<'_, '_> {
    fn step(&mut self, position: usize, step: &Step, checked: &mut Checked) {
        let (builder, seen) = (self.builder, &self.plan.runs[0].exchanges[position]);
        let follows_a_check = position > 0 && !self.plan.steps[position - 1].assertions.is_empty();
        if follows_a_check
            || step.switch.is_some() && (step.switch == Some(Switch::Back) || !self.plan.steps[position - 1].is_set_up)
            || position > 0
                && self.plan.steps[position - 1].is_set_up
                && !step.is_set_up
                && self.plan.steps[..position].iter().all(|it| it.is_set_up)
        {
            self.block.add(Statement::Blank);
        }
        match step.switch {
            Some(Switch::ToStranger) => self.block.statements.extend(builder.become_stranger(false)),
            Some(Switch::Back) => self.block.add(Statement::Do(Term::Client("switchBack", Vec::new()))),
            None => {}
        }
        if self.is_idle(position) {
            return self.block.by_position.push(None);
        }
        let bound = step.bindings.iter().filter_map(|(&id, &at)| Some((id, Rc::clone(self.block.reply_at(at)?))));
        self.block.by_call = bound.map(|(operation, reply)| ((operation, false), reply)).collect();
        let name = match step.label.as_str() {
            "" => builder.claim_variable(&mut self.block, &step.call, seen.status),
            label => self.block.scope.claim(&[label]),
        };
        let reply = match step.walk {
            Some(_) => Reply::of_pages(&name, seen),
            None => builder.reply(&self.block, &name, &step.call, seen),
        };
        match step.is_set_up {
            true => self.set_up(position, step, &reply, checked),
            false => self.send(position, step, &reply, checked),
        }
        self.block.by_position.push(Some(reply));
        let said: Vec<&Assertion> = step.assertions.iter().filter(|it| it.weight != Weight::Precondition).collect();
        for same in said.chunk_by(|one, next| one.selection == next.selection) {
            let selection = &same[0].selection;
            let subject = match self.select(selection) {
                Some(values @ Term::Each(..)) => {
                    let field = selection.path.split_at_elements().map(|(_, keys)| keys).unwrap_or_default();
                    let name = format!(
                        "{}s",
                        Some(crate::value::last_name(&field)).filter(|it| !it.is_empty()).unwrap_or("item")
                    );
                    Term::Variable(self.block.declare(Kind::List, &[&name, &format!("listed {name}")], values))
                }
                Some(entry @ Term::Helper(..)) => {
                    let entry = Term::Variable(self.block.declare(Kind::Json, &["entry"], entry));
                    self.block.statements.extend(self.form_of_entry(&entry, selection));
                    entry
                }
                Some(subject) => subject,
                None => continue,
            };
            let assertions: Vec<Statement> = same.iter().flat_map(|it| self.assertions(&subject, it)).collect();
            self.block.statements.extend(assertions);
        }
    }

    fn form_of_entry(&self, entry: &Term, selection: &Selection) -> Vec<Statement> {
        let (builder, plan) = (self.builder, self.plan);
        let list = selection.path.split_at_elements().filter(|_| plan.topic == Topic::FullEntry);
        let Some((list, _)) = list else { return Vec::new() };
        let (step, read) = (&plan.steps[selection.position], &plan.runs[0].exchanges[selection.position]);
        let list = step.walk.as_ref().map_or(&list, |walk| &walk.list);
        let (_, shape) = shapes_at(&builder.catalog.shape((read.operation, read.status)), &Key::First.after(list));
        let seen: Vec<&Value> = plan.runs.iter().flat_map(|run| selection.seen_in(run)).collect();
        let subject = format!("full {}", naming::thing(builder.operation(read.operation)));
        builder.form(entry, seen.first().copied(), &builder.catalog.expect(&seen, shape, None), &subject)
    }

    /// A read that only showed the author what was there before.
    fn is_idle(&self, position: usize) -> bool {
        let all = || self.plan.steps.iter().flat_map(|step| &step.assertions);
        all().any(|it| it.weight == Weight::OptionalSince(position))
            && all().all(|it| it.weight == Weight::OptionalSince(position))
    }

    fn set_up(&mut self, position: usize, step: &Step, reply: &Reply, checked: &mut Checked) {
        let (builder, id) = (self.builder, step.call.operation);
        let is_plain = |at: usize, id| {
            self.plan
                .steps
                .get(at)
                .is_some_and(|it| it.call.operation == id && it.is_set_up && it.changes == Some(Vec::new()))
        };
        let is_needed =
            |login| self.plan.steps.iter().flat_map(|it| it.call.links()).any(|link| link.operation == login);
        let session = builder.session_steps().filter(|[_, login]| !is_needed(*login));
        let is_session_at =
            |at: usize| session.is_some_and(|[sign_up, login]| is_plain(at, sign_up) && is_plain(at + 1, login));
        let call = match step.changes.as_deref().unwrap_or_default() {
            _ if position > 0 && is_session_at(position - 1) => return,
            _ if is_session_at(position) => builder.sign_up_and_log_in(),
            changes => builder.step_call(&mut self.block, id, changes),
        };
        self.block.add(Statement::Let(Kind::Response, reply.name.clone(), call));
        if self.plan.finding.is_none() && !is_session_at(position) {
            self.block.statements.extend(builder.form_of_step(
                reply,
                &Exchange::at(position, &self.plan.runs),
                checked,
            ));
        }
    }

    fn send(&mut self, position: usize, step: &Step, reply: &Rc<Reply>, checked: &mut Checked) {
        let (builder, plan, call, seen) = (self.builder, self.plan, &step.call, &reply.seen);
        let body = match &step.changes {
            Some(changes) => builder.body(&mut self.block, call.operation, changes),
            None => call.body.as_ref().map(|body| self.block.body(body, &builder.encoding(call))),
        };
        let request = builder.request(&self.block, call, body);
        let request = builder.unless_taken(&mut self.block, request, seen);
        if let Some(walk) = &step.walk {
            let entries = self.read_pages(request, walk, seen);
            return self.block.add(Statement::Let(Kind::Json, reply.name.clone(), entries));
        }
        let finding = plan.finding.as_ref().filter(|_| position + 1 == plan.steps.len());
        let status = finding.map_or(Status::of(builder.operation(call.operation), seen.status), |it| it.right);
        self.block.add(Statement::Let(Kind::Response, reply.name.clone(), Term::Request(Box::new(request))));
        self.block.add(Statement::Assert(reply.variable(), Predicate::HasStatus(status)));
        if seen.succeeded() && finding.is_none() {
            builder.add_consequences(&mut self.block, reply, call);
        }
        // The form of a reply is left to the simpler tests, unless none of them gets one like it.
        let exchanges = Exchange::at(position, &plan.runs);
        if plan.finding.is_none() && plan.topic != Topic::ChosenFields && checked.add(&exchanges) {
            let is_shared = builder.known.templates.listings.contains_key(&call.operation) && call.target().is_none();
            let expectation = match is_shared {
                true => Some(builder.catalog.common((call.operation, seen.status))),
                false => builder.expectation(call, &exchanges),
            };
            self.block.statements.extend(expectation.iter().flat_map(|it| builder.form_of(reply, it)));
        }
    }

    fn read_pages(&mut self, request: model::Request, walk: &Walk, seen: &Exchange) -> Term {
        let (parameter, mut scope) = (Term::text(&walk.paging.parameter), self.block.scope.clone());
        let paging = match &walk.paging.position {
            Position::Page(first) => Term::Helper("byPage", vec![parameter, Term::Literal((*first).into())]),
            Position::Offset => Term::Helper("byOffset", vec![parameter]),
            Position::Cursor(part, keys) => {
                let page = scope.claim(&["page", "last page"]);
                let cursor = match part {
                    Part::Header => Term::Header(page.clone(), crate::value::last_name(keys).to_owned()),
                    _ => Term::Body(page.clone(), seen.is_labelled_json()).at(keys),
                };
                Term::Helper("byCursor", vec![parameter, Term::Lambda(Some(page), Box::new(cursor.optional()))])
            }
        };
        let query = scope.claim(&["query", "page query"]);
        let fetch = Term::Request(Box::new(model::Request { more_query: Some(query.clone()), ..request }));
        let wanted = Term::List(walk.wanted.iter().map(|it| self.block.value(it)).collect());
        let fields = [Term::Keys(walk.list.clone()), Term::Keys(walk.keys.clone()), wanted];
        Term::Helper(
            "readPages",
            [Term::Lambda(Some(query), Box::new(fetch)), paging].into_iter().chain(fields).collect(),
        )
    }

    fn select(&self, Selection { position, part, path, entry }: &Selection) -> Option<Term> {
        let reply = self.block.reply_at(*position)?;
        Some(match (path.split_at_elements(), entry) {
            (Some((list, _)), Some((keys, id))) => {
                reply.body.clone().at(&list).entry_with(keys.clone(), self.block.value(id))
            }
            (Some((list, keys)), None) => Term::Each(Box::new(reply.body.clone()), list, keys),
            (None, _) => reply.part(*part, &path.keys()?),
        })
    }

    fn assertions(&self, subject: &Term, Assertion { selection, test, .. }: &Assertion) -> Vec<Statement> {
        let seen: Vec<&Value> = self.plan.runs.iter().flat_map(|run| selection.seen_in(run)).collect();
        let values = |all: &[Expr]| all.iter().map(|it| self.block.value(it)).collect::<Vec<_>>();
        let equal_at = |keys: &[Key], expected: Option<Term>, other: Option<Value>| {
            let own = seen.iter().filter_map(|it| value_at(it, keys));
            expected.map(|expected| equals(subject.clone().at(keys), expected, own.chain(&other)))
        };
        let equal_to = |keys: &[Key], expr: &Expr| {
            let expected = match expr {
                Expr::At(source) if source.part == Part::Sent => {
                    self.block.reply_at(source.position).and_then(|reply| reply.sent_value(&source.keys))
                }
                _ => Some(self.block.value(expr)),
            };
            Vec::from_iter(equal_at(keys, expected, self.plan.runs[0].clone().evaluate(expr)))
        };
        let key = |is_there: bool| match subject {
            Term::Field(holder, keys) => has_key((**holder).clone(), keys, is_there),
            _ => has_key(subject.clone(), &[], is_there),
        };
        let predicate = match test {
            Test::Equals(expected) => return equal_to(&[], expected),
            Test::Has(keys, expected) => return equal_to(keys, expected),
            Test::Keeps(before, fields) => {
                let before = self.block.reply_at(*before);
                let kept = |keys: &Vec<Key>| {
                    let old = before.and_then(|it| value_at(it.seen.part(Part::Reply), keys)).cloned();
                    equal_at(keys, before.map(|it| it.part(Part::Reply, keys)), old)
                };
                return fields.iter().filter_map(kept).collect();
            }
            Test::IsMissing => return vec![key(false)],
            Test::IsPresent | Test::HasOtherFields(_) => return vec![key(true)],
            Test::IsNotEmpty | Test::HasNewState(..) => return vec![is_filled(subject.clone(), seen.first().copied())],
            Test::IsBlank => return vec![Statement::Assert(subject.clone().optional(), Predicate::IsBlank)],
            Test::AtLeast(least) => {
                let is_number = seen.iter().all(|it| it.is_number());
                let count = if is_number { subject.clone() } else { Term::AsInteger(Box::new(subject.clone())) };
                return vec![Statement::Assert(count, Predicate::IsAtLeast(*least))];
            }
            Test::HasSize(size) => Predicate::HasSize(*size),
            Test::Contains(all) => Predicate::Contains(values(all)),
            Test::Lacks(value) => Predicate::Lacks(self.block.value(value)),
            Test::HasInOrder(all) => Predicate::HasInOrder(values(all)),
            Test::ConsistsOf(parts) => Predicate::ConsistsOf(parts.iter().filter_map(|it| self.select(it)).collect()),
            Test::LeadsTo(position) => Predicate::EndsWith(Term::PathOf(
                self.block.reply_at(*position).map(|it| it.name.clone()).unwrap_or_default(),
            )),
        };
        vec![Statement::Assert(subject.clone(), predicate)]
    }
}
