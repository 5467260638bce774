//! The set-up steps and request bodies that tests share.

use antigen_openapi::parameter_names;
use antigen_ownership::{Entry, NewId};

use super::Builder;
use super::assertions::equals;
use super::credentials::{as_text, authenticate};
use super::model::{Edit, Function, Kind, Predicate, Statement, Term};
use super::requests::{Block, Reply};
use crate::call::{Actor, Call, Change, Expr, OperationId, Part, SetUpCall};
use crate::run::Exchange;
use crate::scenario::Status;
use crate::value::{Key, last_name, shapes_at, value_at};

pub const SIGN_UP_AND_LOG_IN: &str = "signUpAndLogIn";

impl Builder<'_> {
    pub(super) fn step_functions(&self) -> Vec<Function> {
        let steps = self.steps.iter().flat_map(|(&id, name)| self.functions_of_step(id, name));
        self.credential_steps().into_iter().chain(self.session_function()).chain(steps).collect()
    }

    pub(super) fn body_functions(&self) -> Vec<Function> {
        let function = |(&id, name): (&OperationId, &String)| {
            let call = self.known.templates.call(id);
            let body = call.body.as_ref()?;
            let (mut block, parameters) = self.with_parameters(&sources_of(body));
            let value = block.body(body, &self.encoding(call));
            let statements = [block.statements, vec![Statement::Return(value)]].concat();
            Some(Function {
                name: name.clone(),
                parameters,
                result: Some(Kind::Body),
                statements,
                ..Function::default()
            })
        };
        self.bodies.iter().filter_map(function).collect()
    }

    /// The body of the operation's template, with these changes.
    pub(super) fn body(&self, block: &mut Block, id: OperationId, changes: &[Change]) -> Option<Term> {
        let call = &self.known.templates.reached.get(&id)?.call;
        let (mut body, encoding) = (call.body.clone()?, self.encoding(call));
        let arguments = sources_of(&body).into_iter().map(|id| block.variable_of(id)).collect();
        let edit = |change: &Change| {
            let is_field = |keys: &&[Key]| matches!(keys.split_last(), Some((Key::Name(_), holder)) if matches!(body.at(holder), Some(Expr::Object(_))));
            let keys = (1..=change.keys.len()).rev().map(|length| &change.keys[..length]).find(is_field);
            let was_there = keys.is_some_and(|keys| body.at(keys).is_some());
            change.apply(&mut body);
            let value = body.at(keys?).map(|value| block.value_in(value, &encoding));
            Some((was_there || value.is_some()).then_some((keys?.to_vec(), value)))
        };
        let edits: Vec<Option<Option<Edit>>> = changes.iter().map(edit).collect();
        let (Some(name), Some(edits)) = (self.bodies.get(&id), edits.into_iter().collect::<Option<Vec<_>>>()) else {
            return Some(block.body(&body, &encoding));
        };
        let (valid, edits) = (Term::SharedBody(name.clone(), arguments), Vec::from_iter(edits.into_iter().flatten()));
        if edits.is_empty() {
            return Some(valid);
        }
        if self.conventions.can_change_in_place(&edits) {
            return Some(Term::Changed(Box::new(valid), edits));
        }
        let variable = block.declare(Kind::Body, &["body"], valid);
        block.statements.extend(edits.into_iter().map(|edit| Statement::Edit(variable.clone(), edit)));
        Some(Term::Variable(variable))
    }

    /// Runs a step of the set-up, with these changes to its body.
    pub(super) fn step_call(&self, block: &mut Block, id: OperationId, changes: &[Change]) -> Term {
        let (name, arguments, body) = match self.steps_with_body.get(&id).filter(|_| !changes.is_empty()) {
            None => (&self.steps[&id], self.arguments(self.known.templates.call(id)), None),
            Some(name) => (name, self.arguments_beside_body(id), self.body(block, id, changes)),
        };
        Term::Step(name.clone(), arguments.into_iter().map(|it| block.variable_of(it)).chain(body).collect())
    }

    pub(super) fn sign_up_and_log_in(&self) -> Term {
        Term::Step(self.spell(SIGN_UP_AND_LOG_IN), Vec::new())
    }

    fn with_parameters(&self, sources: &[SetUpCall]) -> (Block, Vec<(Kind, String)>) {
        let mut block = self.block();
        let declare = |&(id, is_second): &SetUpCall| {
            let template = &self.known.templates.reached[&id];
            let name = self.claim_variable(&mut block, &template.call, template.sample.status);
            // Its body may not be the template's.
            let call = Call { path: Vec::new(), ..template.call.clone() };
            block.by_call.insert((id, is_second), self.reply(&block, &name, &call, &template.sample));
            (Kind::Response, name)
        };
        let parameters = sources.iter().map(declare).collect();
        (block, parameters)
    }

    /// A step that some test gives a body of its own has a second function for that.
    fn functions_of_step(&self, id: OperationId, name: &str) -> Vec<Function> {
        let call = self.known.templates.call(id);
        let Some(with_body) = self.steps_with_body.get(&id) else { return vec![self.step(call, name, false)] };
        let (mut block, parameters) = self.with_parameters(&self.arguments(call));
        let body = self.body(&mut block, id, &[]);
        let arguments = self.arguments_beside_body(id).into_iter().map(|it| block.variable_of(it)).chain(body);
        let statements = vec![Statement::Return(Term::Step(with_body.clone(), arguments.collect()))];
        let plain = Function {
            name: name.to_owned(),
            parameters,
            result: Some(Kind::Response),
            statements,
            ..Function::default()
        };
        vec![plain, self.step(call, with_body, true)]
    }

    fn step(&self, call: &Call, name: &str, takes_body: bool) -> Function {
        let (id, sample) = (call.operation, &self.known.templates.reached[&call.operation].sample);
        let arguments = if takes_body { self.arguments_beside_body(id) } else { self.arguments(call) };
        let (mut block, mut parameters) = self.with_parameters(&arguments);
        let given = takes_body.then(|| block.scope.claim(&["body"]));
        parameters.extend(given.clone().map(|name| (Kind::Body, name)));
        let body = given.map(Term::Variable).or_else(|| self.body(&mut block, id, &[]));
        let request = self.request(&block, call, body);
        let request = self.unless_taken(&mut block, request, sample);
        let variable = self.claim_variable(&mut block, call, sample.status);
        let reply = self.reply(&block, &variable, call, sample);
        block.add(Statement::Let(Kind::Response, variable, Term::Request(Box::new(request))));
        block.add(Statement::Assert(
            reply.variable(),
            Predicate::HasStatus(Status::of(self.operation(id), sample.status)),
        ));
        self.add_consequences(&mut block, &reply, call);
        block.statements.extend(self.form_of(&reply, &self.catalog.common((id, sample.status))));
        block.add(Statement::Return(reply.variable()));
        let statements = block.statements;
        Function { name: name.to_owned(), parameters, result: Some(Kind::Response), statements, ..Function::default() }
    }

    /// What follows a call that succeeded: its clean-up is booked, and its token is used from then on.
    pub(super) fn add_consequences(&self, block: &mut Block, reply: &std::rc::Rc<Reply>, call: &Call) {
        let (id, templates) = (call.operation, &self.known.templates);
        let earlier = block.by_call.insert((id, false), reply.clone());
        let proof = self.proof_of_ownership(&reply.seen, call);
        if let Some((sent, keys)) = proof.and_then(|keys| Some((reply.sent_value(&keys)?, keys))) {
            block.add(equals(reply.part(Part::Reply, &keys), sent, []));
        }
        let is_id_known = self.look_up_id(block, reply, call).is_some();
        let needs_id = |delete: &Call| delete.links().iter().any(|it| it.operation == id && it.part == Part::ListedId);
        if let Some(delete) = templates.clean_up_of(call).filter(|delete| is_id_known || !needs_id(delete)) {
            let needs_more =
                matches!(delete.actor, Actor::User(_)) || delete.asks_for_etag() || !delete.query.is_empty();
            let request = match needs_more {
                true => self.request(block, &delete, None),
                false => self.address(block, &delete),
            };
            block.add(Statement::DeleteAfterTest(request));
        }
        if let Some(session) = templates.session.as_ref().filter(|_| templates.is_login(id)) {
            let keys = &session.token.keys;
            let token = as_text(reply.part(Part::Reply, keys), value_at(reply.seen.part(Part::Reply), keys));
            block
                .statements
                .extend(session.is_occasional.then(|| Statement::Do(Term::Client("switchUser", Vec::new()))));
            block.add(authenticate(
                "authenticate",
                &session.header,
                Term::concat([Term::text(&session.prefix), token]),
            ));
            if let Some([sign_up, _]) = self.session_steps() {
                let log_in = Term::Step(self.steps[&id].clone(), vec![block.variable_of((sign_up, false))]);
                block.add(Statement::Do(Term::Client(
                    "renewCredentialsWith",
                    vec![Term::Lambda(None, Box::new(log_in))],
                )));
            }
        }
        block.by_call.extend(earlier.map(|reply| ((id, false), reply)));
    }

    /// Where a create does not tell the new thing's id, the test finds it in the list.
    fn look_up_id(&self, block: &mut Block, created: &Reply, call: &Call) -> Option<()> {
        let NewId { field, entry: Some(Entry { list, key, .. }), .. } = created.seen.new_id.as_ref()? else {
            return None;
        };
        let operation_index = &self.known.templates.operation_index;
        let mut beside = operation_index.at(operation_index.outline(call.operation)).iter().copied();
        let operation = beside.find(|&id| self.operation(id).method == "GET")?;
        let names = parameter_names(&self.operation(operation).path).map(str::to_owned);
        let path = names.zip(call.path.iter().map(|(_, value)| value.clone())).collect();
        let read = Call { operation, path, headers: call.headers.clone(), actor: call.actor, ..Call::default() };
        let keys = vec![Key::name(key)];
        let (sent, request) = (created.sent_value(&keys)?, self.request(block, &read, None));
        let listed = block.declare(Kind::Response, &["listed"], Term::Request(Box::new(request)));
        let entries = Term::Body(listed, true).at(&Vec::from_iter(list.iter().map(|name| Key::name(name))));
        let id = entries.entry_with(keys, sent).at(&[Key::name(field)]);
        block.add(Statement::Do(Term::Helper("noteId", vec![created.variable(), id])));
        Some(())
    }

    /// A field with a random value that comes back. A server that answers with another's thing would not have it.
    fn proof_of_ownership(&self, exchange: &Exchange, call: &Call) -> Option<Vec<Key>> {
        let (templates, body) = (&self.known.templates, call.body.as_ref()?);
        // What is made below the test's own thing is its own in any case.
        if !templates.creates(call.operation)
            || !templates.clean_ups.contains_key(&call.operation)
            || call.target().is_some()
        {
            return None;
        }
        let members = |keys: Vec<Key>, holder: &'_ Expr| -> Vec<(Vec<Key>, Expr)> {
            holder.members().iter().map(|(name, value)| (Key::name(name).after(&keys), value.clone())).collect()
        };
        let outer = members(Vec::new(), body);
        let inner: Vec<_> = outer.iter().flat_map(|(keys, value)| members(keys.clone(), value)).collect();
        let is_echoed = |keys: &Vec<Key>| match self.settings.live {
            true => {
                value_at(exchange.part(Part::Reply), keys).is_some_and(|it| Some(it) == value_at(&exchange.sent, keys))
            }
            false => {
                let (holder, _) = shapes_at(&self.catalog.shape((call.operation, exchange.status)), keys);
                holder.declared_keys().contains(&last_name(keys))
            }
        };
        outer.into_iter().chain(inner).filter(|(_, value)| value.is_fresh()).map(|(keys, _)| keys).find(is_echoed)
    }

    /// The sign-up and the login, where a test can run the two as one step.
    pub(super) fn session_steps(&self) -> Option<[OperationId; 2]> {
        let login = self.known.templates.session.as_ref()?.token.operation;
        let [sign_up] = self.known.templates.set_up(self.known.templates.call(login))[..] else { return None };
        self.steps.contains_key(&login).then_some([sign_up, login])
    }

    fn session_function(&self) -> Option<Function> {
        let [sign_up, login] = self.session_steps()?;
        let (_, account) = self.with_parameters(&[(sign_up, false)]).1.pop()?;
        let statements = vec![
            Statement::Let(Kind::Response, account.clone(), Term::Step(self.steps[&sign_up].clone(), Vec::new())),
            Statement::Do(Term::Step(self.steps[&login].clone(), vec![Term::Variable(account.clone())])),
            Statement::Return(Term::Variable(account)),
        ];
        Some(Function {
            name: self.spell(SIGN_UP_AND_LOG_IN),
            result: Some(Kind::Response),
            statements,
            ..Function::default()
        })
    }
}

fn sources_of(body: &Expr) -> Vec<SetUpCall> {
    let sources: indexmap::IndexSet<SetUpCall> = body.links().iter().map(|link| link.source()).collect();
    sources.into_iter().collect()
}
