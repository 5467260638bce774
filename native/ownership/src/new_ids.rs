//! Finds the id of a new thing whose reply has it under no usual name, or not at all. A read must prove it.

use antigen_base::Secrets;
use antigen_openapi::words;
use serde_json::Value;

use crate::field_names::is_identity;
use crate::fields::{Field, entries, fields};
use crate::random::is_random;
use crate::{Check, Reply};

const MAX_READS: usize = 4;
const MAX_ID_LENGTH: usize = 100;
const MAX_DEPTH: usize = 4;
/// After this many searches that found no id, things are still sought only if one was found or they can be deleted.
const MAX_FAILURES: usize = 2;

/// The id of a new thing.
#[derive(Debug, Clone)]
pub struct NewId {
    pub field: String,
    pub text: String,
    /// `None` where the reply to the create has it, or where no test could find it.
    pub entry: Option<Entry>,
}

/// Where the list at the address of the create shows the new thing.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The names that lead to the list.
    pub list: Vec<String>,
    /// The field that has a random value of the create, under the same name in the entry and in the request.
    pub key: String,
    pub id: Value,
}

impl Check<'_> {
    pub(crate) fn find_new_id(&mut self, collection: &str, reply: &Reply) -> Option<NewId> {
        let failures = *self.state.things.failed_id_searches.entry(self.operation).or_insert(Some(0));
        if failures >= Some(MAX_FAILURES) && !self.can_be_deleted() {
            return None;
        }
        let found = self.find_in_reply(collection, reply).or_else(|| self.find_in_list(collection));
        let failures = failures.filter(|_| found.is_none()).map(|count| count + 1);
        self.state.things.failed_id_searches.insert(self.operation, failures);
        found
    }

    fn can_be_deleted(&self) -> bool {
        let outline = words::outline(&self.index.operation(self.operation).path);
        self.index.on_items(&outline).any(|it| it.method == "DELETE")
    }

    /// The values that only this request has.
    fn marks(&self) -> Vec<String> {
        let is_mark = |text: &String| self.state.random.is_made_up(text) && self.state.things.named(text).is_empty();
        fields(&self.request.body).iter().map(Field::text).filter(is_mark).collect()
    }

    /// Things that cannot be deleted would soon fill the first page, and a new one could no longer be found.
    fn find_in_list(&mut self, collection: &str) -> Option<NewId> {
        let (operation, marks) = (self.index.operation(self.operation), self.marks());
        let sent = self.request.body.as_object().filter(|_| self.can_be_deleted())?;
        let is_own = |text: &str| self.state.random.is_made_up(text);
        let mut keys: Vec<&String> = sent.keys().filter(|key| sent[*key].as_str().is_some_and(is_own)).collect();
        // A name that an own thing has already will do to delete the new one, but a test could not tell the two apart.
        let is_mark = |key: &String| marks.iter().any(|mark| sent[key] == *mark);
        keys.retain(|key| marks.is_empty() && is_identity(key) || is_mark(key));
        let read = (!keys.is_empty()).then(|| self.get(collection))?.filter(Reply::succeeded)?;
        let own_id = words::squash(&format!("{}id", words::subject(operation)));
        let is_id =
            |name: &str| words::among(&words::squash(name), "id pk uuid guid uid") || words::squash(name) == own_id;
        entries(&read.body)?.iter().find_map(|entry| {
            let key = *keys.iter().find(|key| entry[key] == sent[**key])?;
            let id = fields(entry).into_iter().find(|it| it.names.len() == 1 && !it.is_in_list && is_id(it.name()))?;
            let things = &self.state.things;
            let is_there = |it: &usize| things.all[*it].collection == collection && !things.all[*it].is_deleted;
            if !is_mark(key) && things.named(&id.text()).iter().any(is_there) {
                return None;
            }
            let marked = fields(&read.body).into_iter().find(|it| it.name() == key && *it.value == sent[key])?;
            let list = holders(&marked).iter().map(|name| (*name).to_owned()).collect();
            let entry = is_mark(key).then(|| Entry { list, key: key.clone(), id: id.value.clone() });
            Some(NewId { field: id.name().to_owned(), text: id.text(), entry })
        })
    }

    fn find_in_reply(&mut self, collection: &str, reply: &Reply) -> Option<NewId> {
        let new_id = |field: &Field<'_>| NewId { field: field.name().to_owned(), text: field.text(), entry: None };
        let mut shown = fields(&reply.body);
        if let Some(names) = self.state.things.id_fields.get(&self.operation) {
            return shown.iter().find(|field| field.names == *names).map(new_id);
        }
        let marks = self.marks();
        let is_beside_mark = |id: &Field<'_>| {
            let is_mark = |field: &Field<'_>| holders(field) == holders(id) && marks.contains(&field.text());
            id.name() == "id" && fields(&reply.body).iter().any(is_mark)
        };
        shown.retain(|field| self.may_be_new_id(field));
        shown.sort_by_key(|field| (!is_beside_mark(field), !words::ends_in(field.name(), "id ids"), field.names.len()));
        // The reads make every value of the reply a known one.
        let are_unseen: Vec<bool> = shown.iter().map(|field| self.state.random.is_made_up(&field.text())).collect();
        let found = shown.iter().zip(are_unseen).take(MAX_READS).find(|(field, is_unseen)| {
            match self.get(&self.index.item_path(collection, &field.text())) {
                Some(read) if marks.is_empty() => read.succeeded() && *is_unseen && has(&read.body, &[field.text()]),
                Some(read) => read.succeeded() && has(&read.body, &marks),
                None => is_beside_mark(field) && !self.has_id_at_top(reply),
            }
        });
        let (field, _) = found?;
        self.state.things.id_fields.insert(self.operation, field.names.iter().map(|it| (*it).to_owned()).collect());
        Some(new_id(field))
    }

    fn may_be_new_id(&self, field: &Field<'_>) -> bool {
        let text = field.text();
        let is_named_as_id = words::ends_in(field.name(), "id ids data result value");
        field.names.len() <= MAX_DEPTH
            && (is_random(&text) || is_named_as_id && !text.is_empty())
            && !text.contains([' ', '/'])
            && !self.state.random.was_sent(&text)
            && !Secrets::is_sensitive_name(field.name())
    }

    fn has_id_at_top(&self, reply: &Reply) -> bool {
        reply.body.as_object().into_iter().flatten().any(|(name, _)| words::ends_in(name, "id uuid pk"))
    }
}

/// The body for a reply that is no JSON. Some servers answer a create with nothing but the new id.
pub fn bare_id(text: &str) -> Value {
    let is_token =
        text.len() <= MAX_ID_LENGTH && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.:".contains(it));
    (is_token && is_random(text)).then_some(text).into()
}

fn holders<'f>(field: &'f Field<'_>) -> &'f [&'f str] {
    field.names.split_last().map_or(&[], |(_, holders)| holders)
}

/// A list may be the answer to any address, so what its entries have does not count.
fn has(thing: &Value, values: &[String]) -> bool {
    let is_list = thing.is_array() || entries(thing).is_some_and(|it| it.len() > 1);
    fields(thing).iter().any(|field| !(is_list && field.is_in_list) && values.contains(&field.text()))
}
