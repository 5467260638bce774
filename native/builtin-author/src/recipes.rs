//! What exploring has learned: for each operation that was reached, one call that works.

use std::collections::BTreeMap;

use antigen_openapi::{Operation, Spec};
use indexmap::IndexSet;

use crate::call::{Call, Exchange, Expr, Link, OperationId, value_at};
use crate::words;

#[derive(Default)]
pub struct Recipes {
    pub reached: BTreeMap<OperationId, Recipe>,
    /// For a call that makes something, the call that deletes it.
    pub clean_ups: BTreeMap<OperationId, Call>,
    /// How a test gets a token of its own, where the user configured no credentials.
    pub session: Option<Session>,
    /// What each maker makes.
    products: BTreeMap<OperationId, String>,
}

pub struct Recipe {
    pub call: Call,
    /// The exchange that proved it.
    pub sample: Exchange,
}

pub struct Session {
    pub token: Link,
    pub header: String,
    pub prefix: String,
}

impl Recipes {
    pub fn call(&self, operation: OperationId) -> &Call {
        &self.reached[&operation].call
    }

    /// The calls that come before `call`, each once and after those that it needs itself.
    pub fn set_up(&self, call: &Call) -> Vec<OperationId> {
        let mut order = IndexSet::new();
        self.add_set_up(call, &mut order);
        order.into_iter().collect()
    }

    fn add_set_up(&self, call: &Call, order: &mut IndexSet<OperationId>) {
        let (login, others): (Vec<_>, Vec<_>) = call.after.iter().partition(|&&earlier| self.is_login(earlier));
        for earlier in login.into_iter().chain(call.links().iter().map(|link| link.operation)).chain(others) {
            if !order.contains(&earlier) {
                self.add_set_up(self.call(earlier), order);
                order.insert(earlier);
            }
        }
    }

    pub fn is_login(&self, operation: OperationId) -> bool {
        self.session.as_ref().is_some_and(|session| session.token.operation == operation)
    }

    /// The calls that bring something into being, each with the noun for it.
    pub fn makers<'a>(&'a self, spec: &'a Spec) -> impl Iterator<Item = (&'a Operation, &'a Recipe, &'a str)> {
        self.products.iter().map(|(&id, noun)| (&spec.operations[id], &self.reached[&id], noun.as_str()))
    }

    /// A maker is a POST, or a PUT that chooses the id or the name itself.
    pub fn find_makers(&mut self, spec: &Spec) {
        let makes = |call: &Call, operation: &Operation| match operation.method.as_str() {
            "POST" | "PUT" if call.path.last().is_some_and(|(_, id)| id.is_fresh()) => true,
            "POST" => !only_reads(operation) && !words::ends_in_parameter(&operation.path),
            "PUT" => puts_new_item(spec, call),
            _ => false,
        };
        for (&id, recipe) in &self.reached {
            if !self.products.contains_key(&id) && makes(&recipe.call, &spec.operations[id]) {
                self.products.insert(id, words::subject(&spec.operations[id]));
            }
        }
    }

    /// Pairs each maker with the plainest call that deletes things of its kind.
    pub fn find_clean_ups(&mut self, spec: &Spec) {
        let all = self.reached.iter().map(|(&id, recipe)| (&spec.operations[id], &recipe.call));
        let deletes =
            all.filter(|(operation, _)| operation.method == "DELETE" && words::ends_in_parameter(&operation.path));
        let deletes: Vec<(String, &Call)> =
            deletes.map(|(operation, call)| (words::subject(operation), call)).collect();
        let pair = |(_, recipe, product): (&Operation, &Recipe, &str)| {
            let calls = deletes
                .iter()
                .filter(|(noun, _)| noun == product)
                .filter_map(|(_, delete)| self.aimed_at(delete, recipe));
            Some((recipe.call.operation, calls.min_by_key(|call| call.path.len())?))
        };
        self.clean_ups = self.makers(spec).filter_map(pair).collect();
    }

    /// `delete`, turned from the thing that it was proved on to the one that `maker` makes.
    fn aimed_at(&self, delete: &Call, maker: &Recipe) -> Option<Call> {
        let Some((_, Expr::Link(Link { operation: proved_on, owned: true, .. }))) = delete.path.last() else {
            return None;
        };
        let at_hand = self.set_up(&maker.call);
        let mut aimed = delete.clone();
        for (_, value) in &mut aimed.path {
            match value {
                Expr::Link(link) if link.operation == *proved_on && !at_hand.contains(proved_on) => {
                    value_at(maker.sample.part(link.part), &link.keys)?;
                    link.operation = maker.call.operation;
                }
                Expr::Link(link) if !at_hand.contains(&link.operation) => return None,
                _ => {}
            }
        }
        // An id means the same only among things under the same parents.
        let is_same_maker = *proved_on == maker.call.operation;
        let stands_alone = delete.links().iter().all(|link| link.operation == *proved_on) && delete.path.len() > 1;
        let is_plain = delete.body.is_none() && delete.query.is_empty() && delete.headers.is_empty();
        (is_plain && (is_same_maker || stands_alone) && aimed.target() == Some(maker.call.operation)).then_some(aimed)
    }
}

/// Whether an operation changes nothing: a GET, or a search that is sent by POST.
pub fn only_reads(operation: &Operation) -> bool {
    if operation.method != "POST" {
        return matches!(operation.method.as_str(), "GET" | "HEAD" | "OPTIONS" | "QUERY");
    }
    let last = words::segments(&operation.path).last().map_or(String::new(), |segment| (*segment).to_owned());
    let verb = |text: &Option<String>| text.as_deref().and_then(|text| words::split(text).into_iter().next());
    let verbs = [words::split(&last).into_iter().next(), verb(&operation.id), verb(&operation.summary)];
    let reading = "find search filter query count list read get paginate lookup history average";
    // "Get or create" and "mark as read" change things, whatever else they are called.
    let writes = verbs[1..].iter().flatten().any(|verb| words::among(verb, "create add mark set update"))
        || operation.id.iter().chain(&operation.summary).any(|text| words::mentions(text, "create delete"));
    !writes && verbs.iter().flatten().any(|verb| words::among(verb, reading))
}

/// Whether a call puts an item with a new name into a collection, which some APIs do in place of a POST.
pub fn puts_new_item(spec: &Spec, call: &Call) -> bool {
    let (operation, Some(Expr::Object(members))) = (&spec.operations[call.operation], &call.body) else { return false };
    let outline = words::outline(&operation.path);
    let is_item = |other: &Operation| words::outline(&other.path).split_last() == Some((&"{}", &outline));
    operation.method == "PUT"
        && !words::ends_in_parameter(&operation.path)
        && members.iter().any(|(key, value)| words::among(key, "id name key slug") && value.is_fresh())
        && spec.operations.iter().any(is_item)
}
