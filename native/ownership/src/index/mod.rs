//! The spec's operations by their paths, and the kinds of thing that it knows.

mod effects;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use antigen_openapi::{Operation, Spec, words};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Effect;
use effects::effect_of;
pub(crate) use effects::is_list;

pub(crate) const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Index {
    pub spec: Arc<Spec>,
    effects: Vec<Effect>,
    by_outline: HashMap<String, Vec<usize>>,
    /// The nouns of all collections.
    kinds: HashSet<String>,
    /// The nouns of the collections that stand below no other thing.
    top_kinds: HashSet<String>,
    /// The nouns in the paths of the operations that change something.
    changeable: HashSet<String>,
}

impl Index {
    pub fn of(spec: Arc<Spec>) -> Self {
        let (effects, by_outline, kinds, top_kinds, changeable) = Default::default();
        let mut index = Self { spec: Arc::clone(&spec), effects, by_outline, kinds, top_kinds, changeable };
        for (id, operation) in spec.operations.iter().enumerate() {
            let outline = words::outline(&operation.path);
            index.by_outline.entry(outline.join("/")).or_default().push(id);
            for (at, segment) in outline.iter().enumerate().filter(|(_, segment)| **segment != "{}") {
                if outline.get(at + 1) == Some(&"{}") || words::singular(segment) != *segment {
                    index.kinds.insert(words::noun(segment));
                    index.top_kinds.extend((!outline[..at].contains(&"{}")).then(|| words::noun(segment)));
                }
            }
        }
        index.effects = spec.operations.iter().map(|operation| effect_of(operation, &index)).collect();
        for (operation, effect) in spec.operations.iter().zip(&index.effects) {
            let nouns = words::path_nouns(&operation.path).into_iter().rev();
            // Adding below a thing does not change the thing itself.
            match effect {
                Effect::Read | Effect::Login => {}
                Effect::Create => index.changeable.extend(nouns.take(1)),
                Effect::Change if words::ends_in_parameter(&operation.path) => index.changeable.extend(nouns.take(1)),
                Effect::Change => index.changeable.extend(nouns.take(2)),
            }
        }
        index
    }

    pub fn effect(&self, operation: usize) -> Effect {
        self.effects[operation]
    }

    /// Whether the operation acts on the account of whoever calls it.
    pub fn is_about_caller(&self, operation: usize) -> bool {
        self.effect(operation) == Effect::Change && crate::wording::is_about_caller(self.operation(operation))
    }

    pub(crate) fn operation(&self, id: usize) -> &Operation {
        &self.spec.operations[id]
    }

    pub(crate) fn at(&self, outline: &[&str]) -> impl Iterator<Item = &Operation> + use<'_> {
        self.by_outline.get(&outline.join("/")).into_iter().flatten().map(|&id| self.operation(id))
    }

    pub(crate) fn find(&self, method: &str, outline: &[&str]) -> Option<&Operation> {
        self.at(outline).find(|operation| operation.method == method)
    }

    /// The operations on one item of the collection at `outline`.
    pub(crate) fn on_items(&self, outline: &[&str]) -> impl Iterator<Item = &Operation> + use<'_> {
        self.at(&[outline, &["{}"]].concat())
    }

    pub(crate) fn item_path(&self, collection: &str, id: &str) -> String {
        self.spec.item_path(collection, &utf8_percent_encode(id, IN_PATH).to_string())
    }

    pub(crate) fn has_items(&self, outline: &[&str]) -> bool {
        self.on_items(outline).next().is_some()
    }

    /// The kind of thing that a name ends with: `user` for `assigned_users`.
    pub(crate) fn kind_in(&self, name: &str) -> Option<String> {
        words::endings(&words::noun(name)).find(|noun| self.kinds.contains(*noun)).map(str::to_owned)
    }

    pub(crate) fn is_top_kind(&self, noun: &str) -> bool {
        self.top_kinds.contains(noun)
    }

    pub(crate) fn is_changeable(&self, noun: &str) -> bool {
        self.changeable.contains(noun)
    }
}
