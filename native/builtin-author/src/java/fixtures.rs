//! Writes the set-up steps and request bodies that tests share.

use super::credentials::authenticate;
use super::requests::{Variables, expecting, part_of};
use super::source::Method;
use super::syntax::{Code, Scope};
use super::{Writer, assertions};
use crate::call::{Call, Expr, OperationId, Part};
use crate::scenario::Status;

pub const SIGN_UP_AND_LOG_IN: &str = "signUpAndLogIn";

impl Writer<'_> {
    pub(super) fn fixture_methods(&self) -> Vec<Method> {
        let steps = self.steps.iter().map(|(&id, name)| self.step(self.known.recipes.call(id), name));
        self.credential_methods().into_iter().chain(self.sign_up_and_log_in()).chain(steps).collect()
    }

    pub(super) fn body_methods(&self) -> Vec<Method> {
        let method = |(&id, name): (&OperationId, &String)| {
            let body = self.known.recipes.call(id).body.as_ref()?;
            let (variables, parameters) = self.parameters(&self.sources_of(body), &mut Scope::of_variables());
            let lines = variables.value(body).statement("return ");
            Some(Method { signature: format!("static Fields {name}({parameters})"), lines, ..Method::default() })
        };
        self.bodies.iter().filter_map(method).collect()
    }

    /// The body of the operation's recipe.
    pub(super) fn valid_body(&self, id: OperationId, variables: &Variables) -> Option<Code> {
        let body = self.known.recipes.reached.get(&id)?.call.body.as_ref()?;
        Some(self.bodies.get(&id).map_or_else(
            || variables.value(body),
            |name| {
                Code::call(&format!("Bodies.{name}"), self.sources_of(body).into_iter().map(|id| variables.name(id)))
            },
        ))
    }

    fn sources_of(&self, body: &Expr) -> Vec<OperationId> {
        let sources: indexmap::IndexSet<OperationId> = body.links().iter().map(|link| link.operation).collect();
        sources.into_iter().collect()
    }

    fn parameters(&self, sources: &[OperationId], scope: &mut Scope) -> (Variables, String) {
        let mut variables = Variables::default();
        let declare = |&id: &OperationId| {
            let recipe = &self.known.recipes.reached[&id];
            let name = self.claim_variable(scope, &recipe.call, recipe.sample.status);
            variables.0.insert(id, name.clone());
            format!("Reply {name}")
        };
        let parameters = sources.iter().map(declare).collect::<Vec<_>>().join(", ");
        (variables, parameters)
    }

    fn step(&self, call: &Call, name: &str) -> Method {
        let (id, mut scope) = (call.operation, Scope::of_variables());
        let sample = &self.known.recipes.reached[&id].sample;
        let status = sample.status;
        let (mut variables, parameters) = self.parameters(&self.arguments(call), &mut scope);
        let reply = self.claim_variable(&mut scope, call, status);
        let request = variables.request(self.operation(id), call, self.valid_body(id, &variables));
        let request = expecting(request, Status::of(self.operation(id), status), sample.is_labelled_json());
        variables.0.insert(id, reply.clone());
        let mut after = self.consequences(id, &variables);
        after.extend(assertions::expectation(&reply, &self.catalog.common((id, status)), &self.schemas));
        let lines = if after.is_empty() {
            request.statement("return ")
        } else {
            [request.statement(&format!("Reply {reply} = ")), after, vec![format!("return {reply};")]].concat()
        };
        Method { signature: format!("Reply {name}({parameters})"), lines, ..Method::default() }
    }

    /// What follows a call that succeeded: its clean-up is booked, and its token is used from then on.
    pub(super) fn consequences(&self, id: OperationId, variables: &Variables) -> Vec<String> {
        let recipes = &self.known.recipes;
        let mut lines = Vec::new();
        if let Some(delete) = recipes.clean_ups.get(&id) {
            lines.extend(
                Code::call("deleteAfterTest", variables.address(self.operation(delete.operation), delete))
                    .statement(""),
            );
        }
        if let Some(session) = recipes.session.as_ref().filter(|_| recipes.is_login(id)) {
            let token = part_of(variables.name(id), Part::Reply, &session.token.keys);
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

    /// The sign-up and the login, where a test can run the two as one step.
    pub(super) fn session_steps(&self) -> Option<[OperationId; 2]> {
        let login = self.known.recipes.session.as_ref()?.token.operation;
        let [sign_up] = self.known.recipes.set_up(self.known.recipes.call(login))[..] else { return None };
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
