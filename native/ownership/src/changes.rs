//! Keeps track of what later calls do to the run's own things: deleting them, renaming them, showing their parts.

use antigen_base::Secrets;
use antigen_openapi::{JsonType, Location, Shape, words};
use serde_json::Value;

use crate::field_names::is_identity;
use crate::fields::{Field, fields};
use crate::paths::Step;
use crate::random::is_random;
use crate::things::{Delete, QueryValue, Thing};
use crate::{Check, Effect, Reply, is_password};

/// Of one reply, and of one thing. They keep the memory of a long run small.
const MAX_PARTS: usize = 200;
const MAX_PARTS_IN_ALL: usize = 1000;
const MIN_TOKEN_LENGTH: usize = 8;

impl Check<'_> {
    pub(crate) fn note_deletion(&mut self, thing: usize) {
        let (steps, operation) = (self.steps(), self.index.operation(self.operation));
        let things = &mut self.state.things;
        let names_it = steps
            .last()
            .is_none_or(|step| things.named(&step.value).contains(&thing) && words::ends_in_parameter(&operation.path));
        // A member that is taken out of a team is still there.
        let is_its_own_path = steps.last().is_none_or(|step| {
            step.collection == things.all[thing].collection
                || steps.iter().rev().skip(1).all(|it| it.is_partial || things.all[thing].parents.contains(&it.value))
                    && things.all[thing].is_a(&words::noun(step.literal))
                    && step.position <= steps.len() + 1
        });
        if !names_it || !is_its_own_path {
            return;
        }
        let deleted = &mut things.all[thing];
        deleted.is_deleted = true;
        let field_of = |step: &Step<'_>| {
            let fitting = deleted.shown.iter().filter(|(_, value)| **value == step.value).map(|(field, _)| field);
            // Small numbers meet by chance, so a field that is known to name the thing comes first.
            fitting
                .min_by_key(|field| {
                    (
                        !field.starts_with('{'),
                        !deleted.identifiers.iter().any(|(name, _)| field.ends_with(name)),
                        field.len(),
                        *field,
                    )
                })
                .cloned()
        };
        // A number may mean another's thing under another `?project=`, so such a value is never guessed.
        let required = |(name, value): &(String, String)| {
            let parameter = operation.parameter(Location::Query, name).filter(|it| it.required)?;
            let is_namesake = |field: &str| field.rsplit('.').next().map(words::squash) == Some(words::squash(name));
            let namesakes = deleted.shown.iter().filter(|(field, shown)| *shown == value && is_namesake(field));
            let source = match namesakes.map(|(field, _)| field).min_by_key(|field| (field.len(), *field)) {
                Some(field) => QueryValue::Field(field.clone()),
                None if is_constant(&self.index.spec.shape(parameter.schema)) => QueryValue::Constant(value.clone()),
                None => return None,
            };
            Some((name.clone(), source))
        };
        let query = self.request.query.iter().filter_map(required).collect();
        let fields: Option<Vec<_>> = steps.iter().map(field_of).collect();
        if let Some(fields) = fields.filter(|it| !it.is_empty()) {
            things.deletes.entry(deleted.maker).or_insert(Delete { operation: self.operation, fields, query });
        }
    }

    /// A change may give the thing a new name.
    pub(crate) fn note_change(&mut self, thing: usize, reply: &Reply) {
        self.note_parts(thing, &reply.body);
        let is_new_name = |field: &Field<'_>| is_identity(field.name()) && self.state.random.is_made_up(&field.text());
        let renamed: Vec<Field<'_>> = fields(&self.request.body).into_iter().filter(is_new_name).collect();
        for field in renamed {
            self.state.things.add_identifier(thing, field.name(), field.text());
        }
        // An action such as a copy answers with another thing, which is as new as one that a create gives.
        let made = self.describe(Some(thing), reply);
        let is_another = made.id().is_some_and(|id| !self.state.things.named(id).contains(&thing));
        let was_listed = self.state.tripwire.was_listed(&made, made.id().unwrap_or_default());
        let is_created = reply.status == 201 && self.names_holder(&made, reply) && !was_listed;
        if self.request.method == "POST" && is_another && (is_created || self.carries_made_up_value(&made, reply)) {
            // A copy under a new name is of the same kind as its original.
            let nouns = [&made.nouns[..], &self.state.things.all[thing].nouns[..usize::from(self.has_made_up_value())]]
                .concat();
            self.add_new(Thing { nouns, ..made });
        }
    }

    pub(crate) fn note_read(&mut self, reply: &Reply) {
        let is_made_up = |step: &&Step<'_>| is_random(&step.value);
        let (steps, things) = (self.steps(), &self.state.things);
        let at_home = |step: &Step<'_>| {
            things.named(&step.value).into_iter().find(|&it| {
                !things.all[it].is_deleted && (things.all[it].collection == step.collection || is_made_up(&step))
            })
        };
        if let Some(thing) = steps.iter().rev().find_map(at_home) {
            self.note_parts(thing, &reply.body);
        }
    }

    pub(crate) fn note_parts(&mut self, thing: usize, body: &Value) {
        let known = &mut self.state.things.all[thing].parts;
        known.extend(parts(body).take(MAX_PARTS_IN_ALL.saturating_sub(known.len())));
    }

    /// A token that is given for a password that the run made up belongs to an account that it signed up.
    pub(crate) fn note_tokens(&mut self, reply: &Reply) {
        let is_own_password =
            |field: &Field<'_>| is_password(field.name()) && self.state.random.is_made_up(&field.text());
        let opens_account = matches!(self.effect(), Effect::Login | Effect::Create);
        if opens_account && fields(&self.request.body).iter().any(is_own_password) {
            let is_token = |field: &Field<'_>| {
                field.names.is_empty()
                    || Secrets::is_sensitive_name(field.name())
                    || words::mentions(field.name(), "jwt access key")
            };
            let tokens = fields(&reply.body).into_iter().filter(is_token).map(|field| field.text());
            self.state
                .own_tokens
                .extend(tokens.chain(reply.cookies.iter().cloned()).filter(|it| it.len() >= MIN_TOKEN_LENGTH));
        }
    }
}

/// A number counts only where it is an id, since an amount may equal any id by chance.
pub(crate) fn parts(body: &Value) -> impl Iterator<Item = String> {
    let is_name = |field: &Field<'_>| match field.value {
        Value::Number(_) => {
            words::among(field.name(), "id number index") && (field.is_in_list || field.names.len() == 1)
        }
        _ => field.names.len() <= 3,
    };
    fields(body).into_iter().filter(is_name).map(|field| field.text()).take(MAX_PARTS)
}

fn is_constant(shape: &Shape<'_>) -> bool {
    shape.json_type() == Some(JsonType::Boolean) || shape.allowed_values().len() == 1
}
