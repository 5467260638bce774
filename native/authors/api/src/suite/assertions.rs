//! Chooses the plainest assertion that says what was seen.

use antigen_openapi::JsonType;
use serde_json::Value;

use super::Builder;
use super::checked::Checked;
use super::model::{Predicate, Statement, Term};
use super::requests::Reply;
use crate::call::Call;
use crate::expect::{Expectation, PresenceCheck, shows_changing_records};
use crate::naming;
use crate::run::Exchange;
use crate::value::{Key, instant, value_at};

/// More fields than this that must be filled go into a schema.
const MAX_SEPARATE_DEMANDS: usize = 3;

impl Builder<'_> {
    /// The form of a whole reply.
    pub(super) fn form_of(&self, reply: &Reply, expectation: &Expectation) -> Vec<Statement> {
        let subject = match reply.seen.status {
            // Errors of several statuses may share the schema, so it is named after a field.
            300.. => {
                match reply.seen.reply.as_ref().and_then(|it| it.as_object()?.keys().find(|key| *key != "error")) {
                    Some(field) => format!("error with {field}"),
                    None => "error reply".to_owned(),
                }
            }
            _ => format!("{} reply", naming::command(self.operation(reply.seen.operation))),
        };
        self.form(&reply.body, reply.seen.reply.as_ref(), expectation, &subject)
    }

    /// What the replies to one call of a test keep, one for each of its runs. `None` unless all are JSON.
    pub(super) fn expectation(&self, call: &Call, exchanges: &[&Exchange]) -> Option<Expectation> {
        let (templates, id) = (&self.known.templates, call.operation);
        let replies: Vec<&Value> = exchanges.iter().map(|it| it.reply.as_ref()).collect::<Option<_>>()?;
        let answer = (id, exchanges.first().map_or(0, |it| it.status));
        let is_of_others = templates.operation_index.only_reads(id)
            && !templates.listings.contains_key(&id)
            && call.after.iter().all(|&earlier| templates.is_login(earlier));
        Some(match is_of_others && shows_changing_records(call, exchanges) {
            true => self.catalog.of_changing_records(answer, &replies, !call.path.is_empty()),
            false => self.catalog.particular(answer, &replies),
        })
    }

    /// A write in a set-up checks its own schema. The test demands the fields that are filled only there.
    pub(super) fn form_of_step(&self, reply: &Reply, exchanges: &[&Exchange], checked: &mut Checked) -> Vec<Statement> {
        let (id, status) = (reply.seen.operation, reply.seen.status);
        if exchanges.len() < 2 || self.known.templates.operation_index.only_reads(id) {
            return Vec::new();
        }
        let new = checked.add_filled(exchanges);
        if new.is_empty() {
            return Vec::new();
        }
        let replies: Vec<&Value> = exchanges.iter().filter_map(|it| it.reply.as_ref()).collect();
        let mut demands = self.catalog.particular((id, status), &replies).demands;
        demands.retain(|(_, path)| path.keys().is_some_and(|keys| new.contains(&keys)));
        self.form_of(reply, &Expectation { checks: Vec::new(), demands })
    }

    /// `seen` is what `value` was in one run, and `subject` names its schema if that is new.
    pub(super) fn form(
        &self,
        value: &Term,
        seen: Option<&Value>,
        expectation: &Expectation,
        subject: &str,
    ) -> Vec<Statement> {
        let demand = |(demand, path): &(PresenceCheck, crate::expect::Path)| {
            let keys = path.keys().filter(|keys| !keys.is_empty())?;
            Some(match demand {
                PresenceCheck::NonEmpty => is_filled(value.clone().at(&keys), seen.and_then(|it| value_at(it, &keys))),
                PresenceCheck::NonNull => Statement::Assert(value.clone().at(&keys), Predicate::IsNotNull),
                PresenceCheck::Present => has_key(value.clone(), &keys, true),
            })
        };
        let separate: Option<Vec<Statement>> = expectation.demands.iter().map(demand).collect();
        let separate = separate.filter(|all| all.len() <= MAX_SEPARATE_DEMANDS);
        let demands = if separate.is_some() { Vec::new() } else { expectation.demands.clone() };
        let schema =
            self.schemas.borrow_mut().name_for(&Expectation { checks: expectation.checks.clone(), demands }, subject);
        let schema = schema.map(|name| Statement::Assert(value.clone(), Predicate::MatchesSchema(name)));
        schema.into_iter().chain(separate.unwrap_or_default()).collect()
    }
}

/// `seen` is what the two were in each run.
pub fn equals<'v>(actual: Term, expected: Term, seen: impl IntoIterator<Item = &'v Value>) -> Statement {
    let mut seen: Vec<Value> = seen.into_iter().cloned().collect();
    seen.extend(if let Term::Literal(value) = &expected { Some(value.clone()) } else { None });
    let predicate = match seen.iter().find(|value| !is_written_one_way(value)) {
        None => Predicate::Equals(expected),
        Some(Value::Number(_)) => Predicate::EqualsDecimal(expected),
        Some(_) => Predicate::IsEquivalent(expected, Vec::new()),
    };
    Statement::Assert(actual, predicate)
}

/// A server may spell a time or a fraction in several ways, and give a list in any order.
fn is_written_one_way(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.len() <= 1 && items.iter().all(is_written_one_way),
        Value::Object(members) => members.values().all(is_written_one_way),
        _ => !value.is_f64() && instant(value).is_none(),
    }
}

pub fn is_filled(value: Term, seen: Option<&Value>) -> Statement {
    let predicate = match seen {
        Some(Value::Number(_) | Value::Bool(_)) => Predicate::IsNotNull,
        Some(Value::String(_)) => Predicate::IsFilled(Some(JsonType::String)),
        Some(Value::Array(_)) => Predicate::IsFilled(Some(JsonType::Array)),
        Some(Value::Object(_)) => Predicate::IsFilled(Some(JsonType::Object)),
        _ => Predicate::IsFilled(None),
    };
    Statement::Assert(value, predicate)
}

pub fn has_key(root: Term, keys: &[Key], is_there: bool) -> Statement {
    match keys.split_last() {
        Some((Key::Name(name), holder)) if is_there => {
            Statement::Assert(root.at(holder), Predicate::HasKey(name.clone()))
        }
        Some((Key::Name(name), holder)) => Statement::Assert(root.at(holder), Predicate::LacksKey(name.clone())),
        _ if is_there => Statement::Assert(root.at(keys), Predicate::IsNotNull),
        _ => Statement::Assert(root.at(keys).optional(), Predicate::IsBlank),
    }
}
