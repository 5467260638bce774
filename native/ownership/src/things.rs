//! The things that the run is proved to have made.

use std::collections::{HashMap, HashSet};

use crate::Request;

pub(crate) struct Thing {
    /// The operation that made it.
    pub maker: usize,
    /// What it may be called: by its collection, and by its schema.
    pub nouns: Vec<String>,
    /// The path of its collection.
    pub collection: String,
    /// The values in that path.
    pub parents: Vec<String>,
    /// The values that may name it, each after its field. The likeliest comes first.
    pub identifiers: Vec<(String, String)>,
    /// Every value of its reply, by the path of its field. An address may be made of any of them.
    pub shown: HashMap<String, String>,
    /// The names and ids that replies about it have shown, such as those of its parts.
    pub parts: HashSet<String>,
    /// The own thing that it was added below, or that it refers to.
    pub holder: Option<usize>,
    /// The request that made it, less its body.
    pub request: Request,
    pub is_deleted: bool,
}

/// How one thing was deleted.
pub(crate) struct Delete {
    pub operation: usize,
    /// The field of the thing that filled each parameter of the path.
    pub fields: Vec<String>,
    /// The required parameters of its query.
    pub query: Vec<(String, QueryValue)>,
}

pub(crate) enum QueryValue {
    /// That of this field of the thing.
    Field(String),
    Constant(String),
}

#[derive(Default)]
pub(crate) struct Things {
    pub all: Vec<Thing>,
    by_identifier: HashMap<String, Vec<usize>>,
    /// A maker, a field of its reply and the outline of a path, where a read showed that the field names the thing.
    pub proved_addresses: HashSet<(usize, String, String)>,
    /// By the maker of the thing.
    pub deletes: HashMap<usize, Delete>,
    /// Things that may or may not be new, by the request that gave them. The same request giving another settles it.
    pub unproven: HashMap<String, Thing>,
    /// The requests that are known to make a new thing each time.
    pub always_new: HashSet<String>,
    /// For a maker whose reply has the id under no usual name, the names that lead to it.
    pub id_fields: HashMap<usize, Vec<String>>,
    /// For such a maker, how often the id was sought in vain. `None` once one was found.
    pub failed_id_searches: HashMap<usize, Option<usize>>,
    /// The id of each maker's latest proved thing.
    pub latest_ids: HashMap<usize, String>,
}

impl Thing {
    pub fn id(&self) -> Option<&str> {
        self.identifiers.first().map(|(_, value)| value.as_str())
    }

    pub fn is_a(&self, noun: &str) -> bool {
        let ends_alike = |one: &str, other: &str| antigen_openapi::words::endings(one).any(|ending| ending == other);
        self.nouns.iter().any(|own| ends_alike(noun, own) || ends_alike(own, noun))
    }
}

impl Things {
    pub fn add(&mut self, thing: Thing) {
        self.latest_ids.extend(thing.id().map(|id| (thing.maker, id.to_owned())));
        for (_, value) in &thing.identifiers {
            self.by_identifier.entry(value.clone()).or_default().push(self.all.len());
        }
        self.all.push(thing);
    }

    pub fn add_identifier(&mut self, thing: usize, field: &str, value: String) {
        self.by_identifier.entry(value.clone()).or_default().push(thing);
        self.all[thing].identifiers.push((field.to_owned(), value));
    }

    /// The things that `value` may name, the newest first. Deleted ones are among them.
    pub fn named(&self, value: &str) -> Vec<usize> {
        self.by_identifier.get(value).into_iter().flatten().rev().copied().collect()
    }

    /// The newest thing of this kind that is still there and has this value.
    pub fn find(&self, noun: &str, value: &str) -> Option<usize> {
        let fits = |thing: &Thing| {
            // A small number names a thing only as its id: a second number may be another thing's id.
            let is_telling = crate::random::is_random(value);
            !thing.is_deleted && (is_telling || thing.is_a(noun) && thing.id() == Some(value))
        };
        self.named(value).into_iter().find(|&thing| fits(&self.all[thing]))
    }
}
