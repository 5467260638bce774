//! Describes a new thing: what kind it is, where it lives, and which values name it.

use antigen_openapi::{Shape, parameter_names, words};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::changes::parts;
use crate::field_names::is_identity;
use crate::fields::{Field, fields};
use crate::random::is_random;
use crate::things::Thing;
use crate::{Check, Reply, Role, is_password};

/// Stands in for a field's name where the id comes from this header.
const LOCATION: &str = "Location";
const MAX_SHOWN_DEPTH: usize = 3;

impl Check<'_> {
    pub(crate) fn describe(&self, holder: Option<usize>, reply: &Reply) -> Thing {
        let (operation, mut steps) = (self.index.operation(self.operation), self.steps());
        let key = steps.pop_if(|_| words::ends_in_parameter(&operation.path));
        let (nouns, body) = (self.nouns(reply), self.own_entry(&reply.body));
        let (shown, sent) = (fields(body), fields(&self.request.body));
        let own_address = |field: &Field<'_>| {
            words::id_in_address(field.name(), field.value.as_str()?).filter(|(noun, _)| *noun == nouns[0])
        };
        let addressed = || shown.iter().filter(|it| it.names.len() <= MAX_SHOWN_DEPTH).find_map(own_address);
        let located = last_segment(reply).or_else(|| Some(addressed()?.1)).map(|id| (LOCATION.to_owned(), id));

        let mut identifiers = self.identifiers(&shown, &nouns, located.clone());
        identifiers.splice(..0, key.iter().map(|step| (step.name.to_owned(), step.value.clone())));
        let is_chosen = |field: &&Field<'_>| {
            let is_key = self.index.role(self.operation, &field.names, &Shape::unknown()) == Role::Key;
            self.is_identifier(field, &nouns) && (is_key || self.state.random.is_made_up(&field.text()))
        };
        identifiers.extend(sent.iter().filter(is_chosen).map(|it| (it.name().to_owned(), it.text())));

        let in_path = steps.iter().chain(&key).map(|step| (format!("{{{}}}", step.name), step.value.clone()));
        let values = sent.iter().chain(&shown).filter(|field| field.names.len() <= MAX_SHOWN_DEPTH);
        Thing {
            maker: self.operation,
            nouns,
            collection: key.as_ref().map_or(self.request.path.trim_end_matches('/'), |key| &key.collection).to_owned(),
            parents: steps.iter().map(|step| step.value.clone()).collect(),
            shown: values.map(|field| (field.names.join("."), field.text())).chain(in_path).chain(located).collect(),
            identifiers,
            parts: parts(body).collect(),
            holder,
            request: self.request.with_same_credentials("DELETE", "", self.api),
            is_deleted: false,
        }
    }

    fn nouns(&self, reply: &Reply) -> Vec<String> {
        let operation = self.index.operation(self.operation);
        let subject = words::subject(operation);
        let schema = self.index.spec.response_shape(operation, reply.status).name().map(words::noun);
        // `/pets/add` and `/auth/register` end in a verb.
        let ends_in_verb = self.index.kind_in(&subject).is_none();
        let before_verb = words::path_nouns(&operation.path).into_iter().nth_back(1).filter(|_| ends_in_verb);
        [subject].into_iter().chain(schema).chain(before_verb).collect()
    }

    /// A create may answer with the whole collection.
    fn own_entry<'v>(&self, body: &'v Value) -> &'v Value {
        let content = self.index.spec.envelope().and_then(|key| body.get(key));
        let body = content.filter(|it| it.is_object() && body.get("data").is_none()).unwrap_or(body);
        let is_new = |entry: &&Value| fields(entry).iter().any(|field| self.state.random.was_sent(&field.text()));
        match body.as_array().or(body["data"].as_array()).filter(|entries| entries.len() > 1) {
            Some(entries) => entries.iter().find(is_new).unwrap_or(&Value::Null),
            None => body,
        }
    }

    /// The id first, then the `Location`, then the field that the path of an item names, then the others.
    fn identifiers(
        &self,
        shown: &[Field<'_>],
        nouns: &[String],
        located: Option<(String, String)>,
    ) -> Vec<(String, String)> {
        let parameter = self.item_parameter();
        let ids = usual_ids(&nouns[0]);
        let named = shown.iter().filter(|field| self.is_identifier(field, nouns));
        let mut identifiers: Vec<_> =
            named.map(|field| (field.name().to_owned(), field.text())).chain(located).collect();
        identifiers.sort_by_key(|(name, _)| {
            let squashed = words::squash(name);
            (!ids.contains(&squashed), name != LOCATION, Some(squashed) != parameter)
        });
        identifiers
    }

    /// Whether nothing but a guess says which value of its reply is its id.
    pub(crate) fn lacks_usual_id(&self, thing: &Thing) -> bool {
        let is_usual = |name: &str| {
            let squashed = words::squash(name);
            usual_ids(&thing.nouns[0]).contains(&squashed)
                || name == LOCATION
                || Some(squashed) == self.item_parameter()
        };
        !words::ends_in_parameter(&self.index.operation(self.operation).path)
            && !thing.identifiers.iter().any(|(name, _)| is_usual(name))
    }

    /// What the path of one such thing calls it.
    fn item_parameter(&self) -> Option<String> {
        let outline = words::outline(&self.index.operation(self.operation).path);
        self.index.on_items(&outline).find_map(|it| parameter_names(&it.path).last()).map(words::squash)
    }

    fn is_identifier(&self, field: &Field<'_>, nouns: &[String]) -> bool {
        let (name, text) = (field.name(), field.text());
        let names_another = match self.index.role(self.operation, &field.names, &Shape::unknown()) {
            Role::Reference(noun) | Role::PossibleReference(noun) if !nouns.contains(&noun) => {
                !self.state.random.was_sent(&text) || self.own_reference(field).is_some()
            }
            _ => false,
        };
        let is_telling = is_identity(name)
            || is_random(&text)
            || words::ends_in(name, "number index pk")
            || name.is_empty()
            || name.ends_with("id") && self.item_parameter() == Some(words::squash(name));
        nouns.iter().any(|noun| field.is_own(noun)) && is_telling && !names_another && !is_password(name)
    }
}

fn usual_ids(noun: &str) -> [String; 3] {
    ["id".to_owned(), "pk".to_owned(), words::squash(&format!("{noun}id"))]
}

fn last_segment(reply: &Reply) -> Option<String> {
    let path = reply.location.as_deref()?.split(['?', '#']).next()?;
    Some(percent_decode_str(path.trim_end_matches('/').rsplit('/').next()?).decode_utf8_lossy().into_owned())
}
