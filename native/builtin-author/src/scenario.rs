//! The tests of the suite, as calls, together with what was seen when they ran.

use antigen_openapi::Spec;

use crate::call::{Call, Expr, OperationId, Run};
use crate::recipes::{Recipes, only_reads};
use crate::request::{Breach, breaches, is_safe, unknown_id};
use crate::words;

#[derive(Debug, Clone)]
pub struct Scenario {
    pub purpose: Purpose,
    /// The call under test. Its set-up follows from the recipes.
    pub call: Call,
    /// A read that shows the call's effect.
    pub follow_up: Option<Call>,
    /// Each holds the set-up, the call and the follow-up, in that order.
    pub runs: Vec<Run>,
    /// How many attempts it has failed in, or been brittle in.
    pub strikes: u32,
    pub finding: Option<Finding>,
    /// Its class and method, once it has been written.
    pub name: (String, String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Succeeds,
    Rejects(Breach),
    UnknownId,
    NoCredentials,
    /// The call is made a second time.
    Conflicts,
    /// A deleted thing is gone. It has a test of its own only as a finding.
    Removes,
}

/// A bug of the API. Its test states the right behaviour and is disabled.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub summary: String,
    /// For the test's last call.
    pub right_status: u16,
    /// Repeats that call, without credentials.
    pub curl: String,
}

impl Purpose {
    /// Whether `status` is a right answer. Anything else is no test, and perhaps a bug of the API.
    pub fn accepts(&self, status: u16) -> bool {
        match self {
            Self::Succeeds | Self::Removes => (200..300).contains(&status),
            Self::Rejects(_) => matches!(status, 400 | 422),
            Self::UnknownId => status == 404,
            Self::NoCredentials => matches!(status, 401 | 403),
            Self::Conflicts => status == 409,
        }
    }
}

impl Scenario {
    pub fn new(purpose: Purpose, call: Call) -> Self {
        Self { purpose, call, follow_up: None, runs: Vec::new(), strikes: 0, finding: None, name: Default::default() }
    }
}

/// The tests worth trying for a reached operation. The first is the one that succeeds.
pub fn propose(spec: &Spec, recipes: &Recipes, id: OperationId, has_credentials: bool) -> Vec<Scenario> {
    let (operation, call) = (&spec.operations[id], recipes.call(id));
    let follow_up = login_after(recipes, id).or_else(|| read_back(spec, recipes, call));
    let mut scenarios = vec![Scenario { follow_up, ..Scenario::new(Purpose::Succeeds, call.clone()) }];
    let is_signed_in = call.after.iter().any(|&earlier| recipes.is_login(earlier));
    for breach in breaches(spec, call) {
        // The test starts from the valid body, and so needs all of its set-up.
        let broken = Call { body: breach.applied_to(call), after: recipes.set_up(call), lists: None, ..call.clone() };
        if is_safe(spec, &broken, is_signed_in) {
            scenarios.push(Scenario::new(Purpose::Rejects(breach), broken));
        }
    }
    let is_repeatable = call.path.iter().map(|(_, value)| value).chain(&call.body).all(Expr::is_repeatable);
    if operation.method == "POST"
        && is_repeatable
        && operation.responses.iter().any(|response| response.status == "409")
    {
        let after = [recipes.set_up(call), vec![id]].concat();
        scenarios.push(Scenario::new(Purpose::Conflicts, Call { after, ..call.clone() }));
    }
    scenarios.extend(with_unknown_id(spec, recipes, call).map(|call| Scenario::new(Purpose::UnknownId, call)));
    if (has_credentials || is_signed_in) && operation.method == "GET" && call.links().is_empty() {
        let call = Call { anonymous: true, after: Vec::new(), lists: None, ..call.clone() };
        scenarios.push(Scenario::new(Purpose::NoCredentials, call));
    }
    scenarios
}

/// A sign-up shows its effect in the login that it makes possible.
fn login_after(recipes: &Recipes, id: OperationId) -> Option<Call> {
    let login = recipes.call(recipes.session.as_ref()?.token.operation);
    (recipes.set_up(login) == [id]).then(|| login.clone())
}

/// The GET of the very thing that `call` changes.
fn read_back(spec: &Spec, recipes: &Recipes, call: &Call) -> Option<Call> {
    let operation = &spec.operations[call.operation];
    if only_reads(operation) || call.target().is_none() || operation.method == "POST" && call.body.is_some() {
        return None;
    }
    let values = |call: &'_ Call| call.path.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>();
    let (outline, set_up) = (words::outline(&operation.path), recipes.set_up(call));
    let reads_it = |read: &&Call| {
        let (reader, path) = (&spec.operations[read.operation], words::outline(&spec.operations[read.operation].path));
        let is_action_on_it = operation.method == "POST" && outline.split_last().is_some_and(|(_, item)| item == path);
        reader.method == "GET"
            && words::ends_in_parameter(&reader.path)
            && (path == outline || is_action_on_it)
            && values(read) == values(call)
            && recipes.set_up(read).iter().all(|needed| set_up.contains(needed))
    };
    recipes.reached.values().map(|recipe| &recipe.call).find(reads_it).cloned()
}

fn with_unknown_id(spec: &Spec, recipes: &Recipes, call: &Call) -> Option<Call> {
    let operation = &spec.operations[call.operation];
    let (name, Expr::Link(_)) = call.path.last()? else { return None };
    if operation.method != "GET" || !words::ends_in_parameter(&operation.path) {
        return None;
    }
    let schema = operation.parameters.iter().find(|parameter| parameter.name == *name)?.schema;
    let id = unknown_id("unknown", &spec.shape(schema), &recipes.reached[&call.operation].sample.path[name])?;
    let mut call = call.clone();
    call.path.last_mut()?.1 = id;
    call.after.retain(|&earlier| recipes.is_login(earlier));
    Some(call)
}
