//! Writes the set-up steps and request bodies that tests share.

use super::claims::path;
use super::credentials::authenticate;
use super::requests::{Variables, expecting, part_of, unless_taken};
use super::source::Method;
use super::syntax::{Code, Scope};
use super::{Writer, assertions};
use crate::call::{Actor, Call, Expr, OperationId, Part};
use crate::request::Change;
use crate::run::Exchange;
use crate::scenario::Status;
use crate::value::{Key, last_name, shapes_at, value_at};

pub const SIGN_UP_AND_LOG_IN: &str = "signUpAndLogIn";

impl Writer<'_> {
    pub(super) fn fixture_methods(&self) -> Vec<Method> {
        let steps = self.steps.iter().flat_map(|(&id, name)| self.step_methods(id, name));
        self.credential_methods().into_iter().chain(self.sign_up_and_log_in()).chain(steps).collect()
    }

    pub(super) fn body_methods(&self) -> Vec<Method> {
        let method = |(&id, name): (&OperationId, &String)| {
            let body = self.known.templates.call(id).body.as_ref()?;
            let (variables, parameters) = self.parameters(&self.sources_of(body), &mut Scope::of_variables());
            let lines = variables.value(body).statement("return ");
            Some(Method { signature: format!("static Fields {name}({parameters})"), lines, ..Method::default() })
        };
        self.bodies.iter().filter_map(method).collect()
    }

    /// The body of the operation's template.
    pub(super) fn valid_body(&self, id: OperationId, variables: &Variables) -> Option<Code> {
        let body = self.known.templates.reached.get(&id)?.call.body.as_ref()?;
        Some(self.bodies.get(&id).map_or_else(
            || variables.value(body),
            |name| {
                Code::call(&format!("Bodies.{name}"), self.sources_of(body).into_iter().map(|id| variables.name(id)))
            },
        ))
    }

    pub(super) fn changed_body(&self, id: OperationId, changes: &[Change], variables: &Variables) -> Option<Code> {
        Some(changes.iter().fold(self.valid_body(id, variables)?, |body, change| match &change.value {
            Some(value) if change.keys.len() == 1 => {
                body.then("with", [Code::string(last_name(&change.keys)), variables.value(value)])
            }
            Some(value) => body.then("replacing", [path(&change.keys), variables.value(value)]),
            None => body.then("without", [path(&change.keys)]),
        }))
    }

    /// Runs a step of the set-up, with these changes to its body.
    pub(super) fn step_call(&self, id: OperationId, changes: &[Change], variables: &Variables) -> Code {
        let (arguments, body) = match changes {
            [] => (self.arguments(self.known.templates.call(id)), None),
            _ => (self.arguments_beside_body(id), self.changed_body(id, changes, variables)),
        };
        Code::call(&self.steps[&id], arguments.into_iter().map(|it| variables.name(it)).chain(body))
    }

    fn sources_of(&self, body: &Expr) -> Vec<OperationId> {
        let sources: indexmap::IndexSet<OperationId> = body.links().iter().map(|link| link.operation).collect();
        sources.into_iter().collect()
    }

    fn parameters(&self, sources: &[OperationId], scope: &mut Scope) -> (Variables<'_>, String) {
        let mut variables = self.variables();
        let declare = |&id: &OperationId| {
            let template = &self.known.templates.reached[&id];
            let name = self.claim_variable(scope, &template.call, template.sample.status);
            variables.by_operation.insert(id, name.clone());
            format!("Reply {name}")
        };
        let parameters = sources.iter().map(declare).collect::<Vec<_>>().join(", ");
        (variables, parameters)
    }

    /// A step that some test gives a body of its own has a second method for that.
    fn step_methods(&self, id: OperationId, name: &str) -> Vec<Method> {
        let call = self.known.templates.call(id);
        if !self.steps_with_body.contains(&id) {
            return vec![self.step(call, name, false)];
        }
        let (variables, parameters) = self.parameters(&self.arguments(call), &mut Scope::of_variables());
        let arguments = self.arguments_beside_body(id).into_iter().map(|it| variables.name(it));
        let lines = Code::call(name, arguments.chain(self.valid_body(id, &variables))).statement("return ");
        vec![
            Method { signature: format!("Reply {name}({parameters})"), lines, ..Method::default() },
            self.step(call, name, true),
        ]
    }

    fn step(&self, call: &Call, name: &str, takes_body: bool) -> Method {
        let (id, mut scope) = (call.operation, Scope::of_variables());
        let sample = &self.known.templates.reached[&id].sample;
        let status = sample.status;
        let given = takes_body.then(|| scope.claim(&["body"]));
        let arguments = if takes_body { self.arguments_beside_body(id) } else { self.arguments(call) };
        let (mut variables, parameters) = self.parameters(&arguments, &mut scope);
        let all = [parameters].into_iter().chain(given.iter().map(|body| format!("Fields {body}")));
        let parameters = all.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ");
        let reply = self.claim_variable(&mut scope, call, status);
        let request = variables.request(
            self.operation(id),
            call,
            given.map(Code::Atom).or_else(|| self.valid_body(id, &variables)),
        );
        let request =
            expecting(unless_taken(request, sample), Status::of(self.operation(id), status), sample.is_labelled_json());
        variables.by_operation.insert(id, reply.clone());
        let mut after = self.consequences(sample, call, &variables);
        after.extend(assertions::expectation(&reply, &self.catalog.common((id, status)), &self.schemas));
        let lines = if after.is_empty() {
            request.statement("return ")
        } else {
            [request.statement(&format!("Reply {reply} = ")), after, vec![format!("return {reply};")]].concat()
        };
        Method { signature: format!("Reply {name}({parameters})"), lines, ..Method::default() }
    }

    /// What follows a call that succeeded: its clean-up is booked, and its token is used from then on.
    pub(super) fn consequences(&self, exchange: &Exchange, call: &Call, variables: &Variables) -> Vec<String> {
        let (id, templates) = (call.operation, &self.known.templates);
        let mut lines = Vec::new();
        if let Some(keys) = self.proof_of_ownership(exchange, call) {
            lines.extend(Code::call("requireOwn", [variables.name(id), path(&keys)]).statement(""));
        }
        if let Some(delete) = templates.clean_up_of(call) {
            let operation = self.operation(delete.operation);
            let arguments = match matches!(delete.actor, Actor::User(_)) || delete.asks_for_etag() {
                true => vec![variables.request(operation, &delete, None)],
                false => variables.address(operation, &delete),
            };
            lines.extend(Code::call("deleteAfterTest", arguments).statement(""));
        }
        if let Some(session) = templates.session.as_ref().filter(|_| templates.is_login(id)) {
            let token = part_of(variables.name(id), Part::Reply, &session.token.keys);
            lines.extend(session.is_occasional.then(|| "switchUser();".to_owned()));
            lines.extend(authenticate("authenticate", &session.header, &session.prefix, token, ""));
            if let Some([sign_up, _]) = self.session_steps() {
                lines.push(format!(
                    "renewCredentialsWith(() -> {}({}));",
                    self.steps[&id],
                    variables.name(sign_up).flat()
                ));
            }
        }
        lines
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

    fn sign_up_and_log_in(&self) -> Option<Method> {
        let [sign_up, login] = self.session_steps()?;
        let (variables, account) = self.parameters(&[sign_up], &mut Scope::of_variables());
        let lines = [
            Code::call(&self.steps[&sign_up], []).statement(&format!("{account} = ")),
            Code::call(&self.steps[&login], [variables.name(sign_up)]).statement(""),
            variables.name(sign_up).statement("return "),
        ];
        Some(Method { signature: format!("Reply {SIGN_UP_AND_LOG_IN}()"), lines: lines.concat(), ..Method::default() })
    }
}
