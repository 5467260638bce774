//! Refuses a request whose body or query could name, or overwrite, something of somebody else's.

use antigen_openapi::{JsonType, Location, Shape, words};
use serde_json::Value;

use crate::field_names::{is_identity, is_party};
use crate::fields::{Field, fields, is_measure, shape_at};
use crate::paths::{Target, UNUSED_IDS_FROM};
use crate::random::is_random;
use crate::{Caller, Check, Clearance, Effect, Reason, Role};

impl Check<'_> {
    pub(crate) fn check_values(&mut self, clearance: &mut Clearance, caller: Caller) -> Result<(), Reason> {
        let (index, request) = (self.index, self.request);
        let operation = index.operation(self.operation);
        let body = index.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let query: Vec<Value> = request.query.iter().map(|(name, value)| serde_json::json!({ name: value })).collect();
        let in_query = query.iter().flat_map(fields).filter_map(|field| {
            let schema = operation.parameter(Location::Query, field.name())?.schema;
            Some((shape_at(&index.spec.shape(schema), &[]), field))
        });
        let in_body = fields(&request.body).into_iter().map(|field| (shape_at(&body, &field.names), field));
        let all: Vec<(Shape<'_>, Field<'_>)> = in_body.chain(in_query).collect();
        let is_unique = |(_, field): &(_, Field<'_>)| {
            is_identity(field.name()) && self.state.random.is_made_up(&field.text())
                || self.own_reference(field).is_some()
        };
        let has_unique_value = all.iter().any(is_unique);
        for (shape, field) in &all {
            let is_safe = match index.role(self.operation, &field.names, shape) {
                _ if self.effect() == Effect::Login => true,
                Role::Key if !field.is_in_list => self.is_free_key(field, shape, clearance),
                role => {
                    let may_overwrite = matches!(clearance.target, Target::New(None))
                        && self.may_be_natural_key(field, shape, has_unique_value, caller);
                    !may_overwrite && self.names_nothing_of_others(field, shape, &role, clearance.target, caller)
                }
            };
            if !is_safe {
                return Err(Reason::OthersInField(field.name().to_owned()));
            }
        }
        Ok(())
    }

    /// The own thing that a field refers to.
    pub(crate) fn own_reference(&self, field: &Field<'_>) -> Option<usize> {
        match self.index.role(self.operation, &field.names, &Shape::unknown()) {
            Role::Reference(noun) | Role::PossibleReference(noun) => self.state.things.find(&noun, &field.text()),
            Role::Key | Role::Plain => None,
        }
    }

    /// A server may save under the key that it is sent, whether or not something has it already.
    fn is_free_key(&mut self, field: &Field<'_>, shape: &Shape<'_>, clearance: &mut Clearance) -> bool {
        let (text, collection) = (field.text(), self.request.path.trim_end_matches('/'));
        let things = &self.state.things;
        let is_own =
            things.named(&text).iter().any(|&it| things.all[it].collection == collection && !things.all[it].is_deleted);
        let is_other_things = |thing: usize| is_random(&text) || things.all[thing].collection != collection;
        if is_own || cannot_be_id(field, shape) || self.own_reference(field).is_some_and(is_other_things) {
            return true;
        }
        // A key such as `username` below an own team names a thing that is there already.
        let names_party = is_party(field.name().trim_end_matches("Id").trim_end_matches("_id"))
            && matches!(clearance.target, Target::New(Some(_)));
        let is_made_up = self.state.random.is_made_up(&text);
        match self.get(&self.index.item_path(collection, &text)) {
            _ if names_party => is_made_up || self.state.things.find("user", &text).is_some(),
            Some(reply) if reply.says_absent() => {
                clearance.absent_key = (!is_made_up).then(|| field.names.join("."));
                true
            }
            Some(reply) if reply.succeeded() && crate::fields::id_of(&reply.body).is_some() => false,
            _ => is_made_up || matches!(clearance.target, Target::New(Some(_))) && !field.value.is_number(),
        }
    }

    /// Whether an upsert could take the value for that of a thing in the collection.
    fn may_be_natural_key(&self, field: &Field<'_>, shape: &Shape<'_>, has_unique_value: bool, caller: Caller) -> bool {
        let is_suspect = match field.value {
            _ if is_identity(field.name()) && shape.allowed_values().is_empty() => true,
            Value::Number(_) if is_measure(field.name(), shape) => !has_unique_value && !self.has_made_up_value(),
            _ => !has_unique_value || caller.guesses && shape.allowed_values().is_empty(),
        };
        let collection = self.request.path.trim_end_matches('/');
        is_suspect
            && !self.is_given(&field.text())
            && self.state.tripwire.is_taken(collection, field, is_identity(field.name()) && !has_unique_value)
    }

    fn names_nothing_of_others(
        &self,
        field: &Field<'_>,
        shape: &Shape<'_>,
        role: &Role,
        target: Target,
        caller: Caller,
    ) -> bool {
        let (text, state) = (field.text(), &*self.state);
        let is_part = target.own_thing().is_some_and(|thing| state.things.all[thing].parts.contains(&text));
        if state.random.is_made_up(&text)
            || !shape.allowed_values().is_empty()
            || cannot_be_id(field, shape)
            || self.is_given(&text)
            || self.own_reference(field).is_some()
            || is_random(&text) && !state.things.named(&text).is_empty()
        {
            return true;
        }
        let is_number = text.parse::<i64>().is_ok();
        match role {
            Role::PossibleReference(noun) if !is_number => {
                !state.tripwire.names_anothers(&text, true, self.index) || is_part && !is_party(noun)
            }
            Role::PossibleReference(_) if is_measure(field.name(), shape) => true,
            Role::Reference(noun) | Role::PossibleReference(noun) => {
                let is_in_path = self.steps().iter().any(|step| {
                    step.value == text
                        && (field.name() == "id"
                            || words::squash(step.name) == words::squash(field.name())
                            || words::noun(step.literal) == *noun)
                });
                is_in_path
                    || is_part && !is_party(noun) && !self.index.is_top_kind(noun)
                    || self.repeats_own_value(field, target)
                    || !is_party(noun) && state.tripwire.is_reference_data(noun, &text, self.index)
            }
            Role::Key => false,
            Role::Plain if is_number => {
                let may_be_id = field.value.is_number()
                    && shape.json_type() != Some(JsonType::Number)
                    && !is_measure(field.name(), shape);
                !(caller.guesses && may_be_id && state.tripwire.may_have_id(&text, self.index))
            }
            Role::Plain => is_part || !state.tripwire.names_anothers(&text, false, self.index),
        }
    }

    /// A PUT may send back what the own thing holds, such as the id of its owner.
    fn repeats_own_value(&self, field: &Field<'_>, target: Target) -> bool {
        let Target::Own(thing) = target else { return false };
        self.state.things.all[thing].shown.get(&field.names.join(".")) == Some(&field.text())
    }

    pub(crate) fn has_made_up_value(&self) -> bool {
        fields(&self.request.body).iter().any(|field| self.state.random.is_made_up(&field.text()))
    }
}

/// Tests of bad input send such values.
fn cannot_be_id(field: &Field<'_>, shape: &Shape<'_>) -> bool {
    let text = field.text();
    match text.parse::<i64>() {
        Ok(number) => !(0..UNUSED_IDS_FROM).contains(&number),
        Err(_) if matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number)) => true,
        Err(_) => !text.contains(char::is_alphanumeric) || shape.format() == Some("uuid") && !words::is_uuid(&text),
    }
}
