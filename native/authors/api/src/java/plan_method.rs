//! Writes the plan of a behaviour test as a method.

use std::collections::HashSet;

use serde_json::Value;

use super::body::Body;
use super::claims::path;
use super::fixtures::SIGN_UP_AND_LOG_IN;
use super::requests::{Variables, expecting, part_of, unless_taken};
use super::source::Method;
use super::syntax::{Code, Scope};
use super::{Writer, assertions};
use crate::behaviour::{Assertion, Selection, Step, Switch, Test, TestPlan, Topic, Weight};
use crate::call::{OperationId, Part};
use crate::expect::Step as PathStep;
use crate::paging::Position;
use crate::run::Exchange;
use crate::scenario::Status;
use crate::value::{Key, nodes};

/// The sorts of value that some test checks the form of: by operation and status, each field with its type.
#[derive(Default)]
pub struct Checked(HashSet<(OperationId, u16, Vec<Key>, String)>);

impl Checked {
    /// Whether the reply has a sort of value that no earlier one had.
    pub fn add(&mut self, exchange: &Exchange) -> bool {
        let before = self.0.len();
        for (keys, value) in exchange.reply.iter().flat_map(|reply| nodes(reply, usize::MAX)) {
            let is_empty = value == "" || value.as_array().is_some_and(Vec::is_empty);
            let sort = format!("{:?} {is_empty}", std::mem::discriminant(value));
            self.0.insert((exchange.operation, exchange.status, keys, sort));
        }
        self.0.len() > before
    }
}

struct PlanTest<'w, 'a> {
    writer: &'w Writer<'a>,
    plan: &'w TestPlan,
    scope: Scope,
    /// The variable for the reply of each step.
    replies: Vec<String>,
    body: Body,
}

impl Writer<'_> {
    pub(super) fn plan_test(&self, plan: &TestPlan, checked: &mut Checked) -> Method {
        let mut test =
            PlanTest { writer: self, plan, scope: Scope::of_variables(), replies: Vec::new(), body: Body::default() };
        test.body.add(self.precautions(&self.calls_of_plan(plan)));
        let mut outer = None;
        for (position, step) in plan.steps.iter().enumerate() {
            if plan.retries_from == Some(position) {
                outer = Some(std::mem::take(&mut test.body));
            }
            test.step(position, step, checked);
        }
        if let Some(mut outer) = outer {
            let inner =
                test.body.lines().into_iter().map(|line| if line.is_empty() { line } else { format!("    {line}") });
            outer.add(
                [String::new(), "retryingIfChanged(() -> {".into()]
                    .into_iter()
                    .chain(inner)
                    .chain(["});".into()])
                    .collect(),
            );
            test.body = outer;
        }
        Method::test(&plan.name.1, plan.finding.as_ref(), test.body.lines())
    }
}

impl PlanTest<'_, '_> {
    fn variables(&self, step: &Step) -> Variables<'_> {
        let by_operation = step.bindings.iter().map(|(&id, &position)| (id, self.replies[position].clone())).collect();
        Variables { by_operation, by_position: self.replies.clone(), ..self.writer.variables() }
    }

    fn step(&mut self, position: usize, step: &Step, checked: &mut Checked) {
        let (writer, seen) = (self.writer, &self.plan.runs[0].exchanges[position]);
        let follows_a_check = position > 0 && !self.plan.steps[position - 1].assertions.is_empty();
        if follows_a_check
            || step.switch.is_some() && (step.switch == Some(Switch::Back) || !self.plan.steps[position - 1].is_set_up)
            || position > 0
                && self.plan.steps[position - 1].is_set_up
                && !step.is_set_up
                && self.plan.steps[..position].iter().all(|it| it.is_set_up)
        {
            self.body.add(vec![String::new()]);
        }
        match step.switch {
            Some(Switch::ToStranger) => self.body.add(writer.become_stranger(false)),
            Some(Switch::Back) => self.body.add(vec!["switchBack();".to_owned()]),
            None => {}
        }
        if self.is_idle(position) {
            return self.replies.push(String::new());
        }
        let variable = match step.label.as_str() {
            "" => writer.claim_variable(&mut self.scope, &step.call, seen.status),
            label => self.scope.claim(&[label]),
        };
        match step.is_set_up {
            true => self.set_up(position, step, &variable),
            false => self.send(position, step, &variable, checked),
        }
        self.replies.push(variable);
        let said: Vec<&Assertion> = step.assertions.iter().filter(|it| it.weight != Weight::Precondition).collect();
        let chain = |same: &[&Assertion]| {
            let subject = Code::call("assertThat", [self.select(&same[0].selection)]);
            same.iter().fold(subject, |code, it| self.assertion(code, &it.test)).statement("")
        };
        let lines = said.chunk_by(|one, next| one.selection == next.selection).flat_map(chain).collect();
        self.body.add(lines);
    }

    /// A read that only showed the author what was there before.
    fn is_idle(&self, position: usize) -> bool {
        let all = || self.plan.steps.iter().flat_map(|step| &step.assertions);
        all().any(|it| it.weight == Weight::OptionalSince(position))
            && all().all(|it| it.weight == Weight::OptionalSince(position))
    }

    fn set_up(&mut self, position: usize, step: &Step, variable: &str) {
        let (writer, id, variables) = (self.writer, step.call.operation, self.variables(step));
        let is_plain = |at: usize, id| {
            self.plan
                .steps
                .get(at)
                .is_some_and(|it| it.call.operation == id && it.is_set_up && it.changes == Some(Vec::new()))
        };
        let is_needed =
            |login| self.plan.steps.iter().flat_map(|it| it.call.links()).any(|link| link.operation == login);
        let session = writer.session_steps().filter(|[_, login]| !is_needed(*login));
        let is_session_at =
            |at: usize| session.is_some_and(|[sign_up, login]| is_plain(at, sign_up) && is_plain(at + 1, login));
        let code = match step.changes.as_deref().unwrap_or_default() {
            _ if position > 0 && is_session_at(position - 1) => return,
            _ if is_session_at(position) => Code::call(SIGN_UP_AND_LOG_IN, []),
            changes => writer.step_call(id, changes, &variables),
        };
        self.body.declare("Reply", variable, code);
    }

    fn send(&mut self, position: usize, step: &Step, variable: &str, checked: &mut Checked) {
        let (writer, plan, call) = (self.writer, self.plan, &step.call);
        let (operation, seen, mut variables) =
            (writer.operation(call.operation), &plan.runs[0].exchanges[position], self.variables(step));
        let body = match &step.changes {
            Some(changes) => writer.changed_body(call.operation, changes, &variables),
            None => call.body.as_ref().map(|body| variables.value(body)),
        };
        let request = unless_taken(variables.request(operation, call, body), seen);
        if let Some(walk) = &step.walk {
            let (list, parameter) = (path(&walk.list), Code::string(&walk.paging.parameter));
            let code = match &walk.paging.position {
                Position::Page(first) => request.then("byPage", [list, parameter, Code::literal(&(*first).into())]),
                Position::Offset => request.then("byOffset", [list, parameter]),
                Position::Cursor(part, keys) => {
                    let cursor = part_of(Code::Atom("it".to_owned()), *part, keys).flat();
                    request.then("byCursor", [list, parameter, Code::Atom(format!("it -> {cursor}"))])
                }
            };
            let wanted = [path(&walk.keys)].into_iter().chain(walk.wanted.iter().map(|it| variables.value(it)));
            return self.body.declare("Json", variable, code.then("upTo", wanted));
        }
        let finding = plan.finding.as_ref().filter(|_| position + 1 == plan.steps.len());
        let status = finding.map_or(Status::of(operation, seen.status), |it| it.right);
        variables.by_operation.insert(call.operation, variable.to_owned());
        let mut lines = if seen.succeeded() && finding.is_none() {
            writer.consequences(seen, call, &variables)
        } else {
            Vec::new()
        };
        // The form of a reply is left to the simpler tests, unless none of them gets one like it.
        let replies: Option<Vec<&Value>> =
            plan.runs.iter().map(|run| run.exchanges.get(position)?.reply.as_ref()).collect();
        if let Some(replies) =
            replies.filter(|_| plan.finding.is_none() && plan.topic != Topic::ChosenFields && checked.add(seen))
        {
            let is_shared = writer.known.templates.listings.contains_key(&call.operation) && call.target().is_none();
            let answer = (call.operation, seen.status);
            let expectation =
                if is_shared { writer.catalog.common(answer) } else { writer.catalog.particular(answer, &replies) };
            lines.extend(assertions::expectation(variable, &expectation, &writer.schemas));
        }
        self.body.declare("Reply", variable, expecting(request, status, seen.is_labelled_json()));
        self.body.add(lines);
    }

    fn select(&self, Selection { position, part, path: steps, entry }: &Selection) -> Code {
        let reply = Code::Atom(self.replies[*position].clone());
        let selected = match (part, &steps.0[..]) {
            (Part::Header, [PathStep::Key(name)]) => part_of(reply, *part, &[Key::name(name)]),
            _ => assertions::select(reply, steps),
        };
        let variables = Variables { by_position: self.replies.clone(), ..self.writer.variables() };
        entry.iter().fold(selected, |all, (keys, id)| all.then("find", [path(keys), variables.value(id)]))
    }

    fn assertion(&self, subject: Code, test: &Test) -> Code {
        let variables = Variables { by_position: self.replies.clone(), ..self.writer.variables() };
        let values = |all: &[crate::call::Expr]| all.iter().map(|it| variables.value(it)).collect::<Vec<_>>();
        let reply = |position: &usize| Code::Atom(self.replies[*position].clone());
        let (method, arguments) = match test {
            Test::Equals(value) => ("isEqualTo", vec![variables.value(value)]),
            Test::Has(keys, value) => ("has", vec![path(keys), variables.value(value)]),
            Test::AtLeast(least) => ("countsAtLeast", vec![Code::literal(&(*least).into())]),
            Test::HasSize(size) => ("hasSize", vec![Code::literal(&(*size).into())]),
            Test::IsMissing => ("isMissing", Vec::new()),
            Test::IsBlank => ("isBlank", Vec::new()),
            Test::IsPresent | Test::HasOtherFields(_) => ("isPresent", Vec::new()),
            Test::IsNotEmpty | Test::HasNewState(..) => ("isNotEmpty", Vec::new()),
            Test::Contains(all) => ("contains", values(all)),
            Test::Lacks(value) => ("doesNotContain", vec![variables.value(value)]),
            Test::HasInOrder(all) => ("containsSubsequence", values(all)),
            Test::ConsistsOf(parts) => ("consistsOf", parts.iter().map(|it| self.select(it)).collect()),
            Test::LeadsTo(position) => ("endsWith", vec![Code::Atom(reply(position).then("path", []).flat())]),
            Test::Keeps(before, fields) => {
                ("agreesWith", [reply(before)].into_iter().chain(fields.iter().map(|it| path(it))).collect())
            }
        };
        subject.then(method, arguments)
    }
}
