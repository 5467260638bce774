//! Asks a model for the values that no search found. Its answer is one more request to try.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use antigen_base::Result;
use antigen_base::text::shortened;
use antigen_events::{RefusedRequest, Suggestions};
use antigen_openapi::Location;
use serde_json::{Map, Value};
use tokio::sync::{mpsc, oneshot};

use super::Explorer;
use super::search::Search;
use crate::call::{Call, Expr, Members, OperationId};
use crate::request::{ValidationError, guessed_parameter};
use crate::run::{Exchange, Run};

/// A second round is about the refusals that the first has led to.
const MAX_ROUNDS: usize = 3;
const MAX_REQUESTS_PER_QUESTION: usize = 8;
const MAX_REPLY_LETTERS: usize = 600;

/// Exploring has a thread of its own, and the model is asked on the one that can be interrupted.
pub type ValueRequests = mpsc::UnboundedSender<(Vec<RefusedRequest>, oneshot::Sender<Suggestions>)>;

impl Explorer<'_> {
    /// A model has been asked about `settled` in an earlier run.
    pub(super) fn ask_for_values(&mut self, order: &[OperationId], settled: &BTreeSet<OperationId>) -> Result<()> {
        let mut asked = BTreeSet::new();
        for _ in 0..MAX_ROUNDS {
            let mut open: Vec<OperationId> = order.iter().copied().filter(|id| !settled.contains(id)).collect();
            open.retain(|&id| {
                self.lacks_values(id).is_some_and(|it| !asked.contains(&(id, ValidationError::gist(it))))
            });
            // Other operations may be waiting for what a POST makes.
            open.sort_by_key(|&id| self.operation(id).usual_method != "POST");
            open.truncate(MAX_REQUESTS_PER_QUESTION);
            asked.extend(open.iter().map(|id| (*id, ValidationError::gist(&self.refused[id].1.exchange))));
            let before = self.known.templates.reached.len();
            let Some(suggestions) = self.ask(&open) else { break };
            for id in open {
                if let Some(values) = suggestions.get(&self.operation(id).to_string()) {
                    self.try_suggestion(id, values)?;
                }
            }
            if self.known.templates.reached.len() > before {
                self.reach_in_rounds(order, &BTreeSet::new())?;
            }
        }
        Ok(())
    }

    /// The refusal of an operation that other values could mend, and that waits for no other operation.
    fn lacks_values(&self, id: OperationId) -> Option<&Exchange> {
        let (call, call_result) = self.refused.get(&id).filter(|(_, call_result)| call_result.was_sent)?;
        let has_inputs = match call_result.exchange.meaning() {
            400 | 422 | 500 => call.body.is_some() || !self.operation(id).parameters.is_empty(),
            404 => call.body.is_some() || guessed_parameter(self.spec, &self.known.templates, call).is_some(),
            _ => false,
        };
        let is_open = self.known.obstacles.get(&id).is_some_and(|obstacle| !obstacle.is_left_out);
        (has_inputs && is_open && self.missing_maker(call).is_none()).then_some(&call_result.exchange)
    }

    fn ask(&mut self, operations: &[OperationId]) -> Option<Suggestions> {
        let requests = self.value_requests.as_ref().filter(|_| !operations.is_empty() && !self.is_late())?;
        let (started, (answer, answered)) = (Instant::now(), oneshot::channel());
        requests.send((operations.iter().map(|id| self.describe(&self.refused[id])).collect(), answer)).ok()?;
        let suggestions = answered.blocking_recv().ok();
        // The model has its own time limit.
        self.deadline += started.elapsed();
        suggestions
    }

    fn describe(&self, (call, call_result): &(Call, super::CallResult)) -> RefusedRequest {
        let (secrets, refusal, mut call) = (&self.settings.secrets, &call_result.exchange, call.clone());
        // What other replies held may be somebody's data.
        for value in call.scalars_mut() {
            match value {
                Expr::Link(link) => *value = Expr::text(&format!("<from {}>", self.operation(link.operation))),
                Expr::Given(..) => *value = Expr::text("<given>"),
                _ => {}
            }
        }
        let parameters = [call.path, call.query, call.headers].concat();
        secrets.learn_text(&refusal.text);
        RefusedRequest {
            operation: self.operation(call.operation).to_string(),
            parameters: Run::default().evaluate_members(&parameters).unwrap_or_default(),
            body: call.body.and_then(|body| Run::default().evaluate(&body)).unwrap_or_default(),
            status: refusal.status,
            reply: shortened(&secrets.mask(&refusal.text), MAX_REPLY_LETTERS),
        }
    }

    fn try_suggestion(&mut self, id: OperationId, suggested: &Value) -> Result<()> {
        let is_permitted = self.settings.ownership.is_permitted(id) && !self.only_reads(id);
        let frame = Call { is_permitted, ..self.refused[&id].0.clone() };
        let mut edits = edits_of(suggested);
        let (mut search, mut call) = (Search::default(), self.edited(&frame, &edits));
        let linker = self.linker(id);
        if call.scalars_mut().into_iter().any(|it| linker.holds_secret(it)) || self.forbidden_guess(&call).is_some() {
            return Ok(());
        }
        self.attempt(call, &mut search)?;
        if !search.has_succeeded() {
            return if search.closest.is_some() { self.conclude(id, search) } else { Ok(()) };
        }
        // A fixed value is kept only where the made-up one will not do, since a fixed name may be taken next time.
        for key in edits.keys().cloned().collect::<Vec<_>>() {
            let mut fewer = edits.clone();
            fewer.remove(&key);
            if self.replace_if_it_works(self.edited(&frame, &fewer), &mut search)? {
                edits = fewer;
            }
        }
        self.accept_if_it_works(search)
    }

    fn edited(&self, frame: &Call, edits: &BTreeMap<Edit, Value>) -> Call {
        let (mut call, operation) = (frame.clone(), self.operation(frame.operation));
        for (edit, value) in edits {
            match edit {
                Edit::Body => merge(call.body.get_or_insert(Expr::Object(Vec::new())), value),
                Edit::Field(name) => {
                    let field = Value::Object(Map::from_iter([(name.clone(), value.clone())]));
                    merge(call.body.get_or_insert(Expr::Object(Vec::new())), &field);
                }
                Edit::Parameter(_) if value.is_array() || value.is_object() => {}
                Edit::Parameter(name) => {
                    let declared = operation.parameters.iter().find(|parameter| parameter.name == *name);
                    match declared.map(|parameter| parameter.location) {
                        Some(Location::Path) if value.is_null() => {}
                        Some(Location::Path) => merge_member(&mut call.path, name, value),
                        Some(Location::Header) => merge_member(&mut call.headers, name, value),
                        Some(Location::Cookie) => {}
                        _ => merge_member(&mut call.query, name, value),
                    }
                }
            }
        }
        call
    }
}

/// What one suggested value is for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Edit {
    Parameter(String),
    Field(String),
    /// A body that is no object.
    Body,
}

fn edits_of(suggested: &Value) -> BTreeMap<Edit, Value> {
    let members = |key: &str| suggested[key].as_object().cloned().into_iter().flatten();
    let parameters = members("parameters").map(|(name, value)| (Edit::Parameter(name), value));
    let whole = Some(&suggested["body"]).filter(|body| !body.is_object() && !body.is_null());
    let fields = members("body").map(|(name, value)| (Edit::Field(name), value));
    parameters.chain(fields).chain(whole.map(|body| (Edit::Body, body.clone()))).collect()
}

/// As a JSON Merge Patch does, but what comes from another call or from the user stays.
fn merge(target: &mut Expr, patch: &Value) {
    match (&mut *target, patch) {
        (Expr::Link(_) | Expr::Given(..), _) => {}
        (Expr::Object(members), Value::Object(patch)) => {
            patch.iter().for_each(|(name, value)| merge_member(members, name, value));
        }
        (Expr::List(items), Value::Array(patch)) if items.len() == patch.len() => {
            items.iter_mut().zip(patch).for_each(|(item, value)| merge(item, value));
        }
        _ if patch.is_null() => {}
        _ => *target = Expr::of(patch),
    }
}

fn merge_member(members: &mut Members, name: &str, value: &Value) {
    match members.iter_mut().find(|(known, _)| known == name) {
        _ if value.is_null() => members.retain(|(known, _)| known != name),
        Some((_, member)) => merge(member, value),
        None => members.push((name.to_owned(), Expr::of(value))),
    }
}
