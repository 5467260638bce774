//! Finds the id of a new thing in a reply that has it under no usual name, by reading the thing with it.

use antigen_base::Secrets;
use antigen_openapi::words;
use percent_encoding::utf8_percent_encode;
use serde_json::Value;

use crate::fields::{Field, entries, fields};
use crate::paths::IN_PATH;
use crate::random::is_random;
use crate::{Check, Reply};

const MAX_READS: usize = 4;
const MAX_DEPTH: usize = 4;
/// After this many replies in which no id was found, those of the operation are no longer searched.
const MAX_FAILURES: usize = 2;

impl Check<'_> {
    /// The field's name and its value.
    pub(crate) fn find_new_id(&mut self, collection: &str, reply: &Reply) -> Option<(String, String)> {
        let mut shown = fields(&reply.body);
        let things = &self.state.things;
        if let Some(names) = things.id_fields.get(&self.operation) {
            let field = shown.iter().find(|field| field.names == *names)?;
            return Some((field.name().to_owned(), field.text()));
        } else if things.failed_id_searches.get(&self.operation) >= Some(&MAX_FAILURES) {
            return None;
        }
        let is_mark = |text: &String| self.state.random.is_made_up(text) && things.named(text).is_empty();
        let marks: Vec<String> = fields(&self.request.body).iter().map(Field::text).filter(is_mark).collect();
        let is_beside_mark = |id: &Field<'_>| {
            let is_mark = |field: &Field<'_>| holders(field) == holders(id) && marks.contains(&field.text());
            id.name() == "id" && fields(&reply.body).iter().any(is_mark)
        };
        shown.retain(|field| self.may_be_new_id(field));
        shown.sort_by_key(|field| (!is_beside_mark(field), !words::ends_in(field.name(), "id ids"), field.names.len()));
        // The reads make every value of the reply a known one.
        let are_unseen: Vec<bool> = shown.iter().map(|field| self.state.random.is_made_up(&field.text())).collect();
        let found = shown.iter().zip(are_unseen).take(MAX_READS).find(|(field, is_unseen)| {
            match self.get(&format!("{collection}/{}", utf8_percent_encode(&field.text(), IN_PATH))) {
                Some(read) if marks.is_empty() => read.succeeded() && *is_unseen && has(&read.body, &[field.text()]),
                Some(read) => read.succeeded() && has(&read.body, &marks),
                None => is_beside_mark(field) && !self.has_id_at_top(reply),
            }
        });
        let things = &mut self.state.things;
        let Some((field, _)) = found else {
            *things.failed_id_searches.entry(self.operation).or_default() += 1;
            return None;
        };
        things.id_fields.insert(self.operation, field.names.iter().map(|name| (*name).to_owned()).collect());
        Some((field.name().to_owned(), field.text()))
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

fn holders<'f>(field: &'f Field<'_>) -> &'f [&'f str] {
    field.names.split_last().map_or(&[], |(_, holders)| holders)
}

/// A list may be the answer to any address, so what its entries have does not count.
fn has(thing: &Value, values: &[String]) -> bool {
    let is_list = thing.is_array() || entries(thing).is_some_and(|it| it.len() > 1);
    fields(thing).iter().any(|field| !(is_list && field.is_in_list) && values.contains(&field.text()))
}
