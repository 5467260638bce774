//! The spec's operations by their paths and by what they are about, so that no step has to look through them all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use antigen_openapi::{Operation, ResponseLink, Spec, parameter_names};
use antigen_ownership::{Effect, Ownership};
use indexmap::IndexSet;

use crate::call::OperationId;
use crate::words;

/// A word such as `status` is the subject of operations all over a large spec.
const MAX_NAMESAKES: usize = 12;
const WRAPPERS: &str = "data result item items results value values content entries";
const READING: &str = "find search filter query count list read get paginate lookup history average";

#[derive(Default)]
pub struct OperationIndex {
    entries: Vec<Entry>,
    kinds: HashSet<String>,
    envelope: Option<String>,
    /// For the parameter after a collection that takes a POST, the kinds of thing that it names.
    kinds_by_parameter: HashMap<String, HashSet<String>>,
    by_outline: BTreeMap<String, Vec<OperationId>>,
    /// By method and noun.
    by_noun: HashMap<(String, String), Vec<OperationId>>,
    /// By the operation that a link leads to, each with the one that it starts from.
    links: HashMap<OperationId, Vec<(OperationId, ResponseLink)>>,
}

struct Entry {
    outline: Vec<String>,
    /// Its subject, and then another name for what it may make.
    nouns: Vec<String>,
    only_reads: bool,
    is_action: bool,
}

impl OperationIndex {
    pub fn of(spec: &Spec, ownership: &Ownership) -> Self {
        let (mut operation_index, mut by_name) = (
            Self { kinds: kinds_with_ids(spec), envelope: spec.envelope().map(str::to_owned), ..Self::default() },
            HashMap::new(),
        );
        let spellings = spellings(spec);
        for (id, operation) in spec.operations.iter().enumerate() {
            let outline: Vec<String> = words::outline(&operation.path).into_iter().map(str::to_owned).collect();
            let schema = spec.response_shape(operation, operation.success_status()).name().map(words::noun);
            let makes_it = operation.usual_method == "POST" && !words::ends_in_parameter(&operation.path);
            let is_collection = outline.last().is_some_and(|last| words::singular(last) != *last);
            let adds = ownership.index.effect(id) == Effect::Create || operation.success_status() == 201;
            let filled = (makes_it && !is_collection).then(|| filled_collection(spec, &outline)).flatten();
            let mut nouns = vec![filled.filter(|_| adds).map_or_else(|| words::subject(operation), words::noun)];
            let other = match () {
                () if !makes_it => None,
                () if is_collection => schema,
                () if filled.is_some() => filled.map(words::noun),
                () => {
                    let named =
                        schema.iter().chain(&operation.summary).find_map(|it| kind_in(it, &operation_index.kinds));
                    named.filter(|kind| adds || is_only_source(spec, operation, kind))
                }
            };
            nouns.extend(other.filter(|noun| *noun != nouns[0]));
            if let Some(spaced) = spellings.get(&nouns[0]) {
                nouns[0].clone_from(spaced);
            }
            for noun in nouns.iter().map(|noun| words::squash(noun)).collect::<BTreeSet<_>>() {
                operation_index.by_noun.entry((operation.usual_method.clone(), noun)).or_default().push(id);
            }
            operation_index.by_outline.entry(outline.join("/")).or_default().push(id);
            // A name is no proof, but it will do where the user has allowed the call anyway.
            let is_allowed_search =
                operation.usual_method == "POST" && is_named_as_read(operation) && ownership.is_permitted(id);
            let only_reads = ownership.index.effect(id) == Effect::Read || is_allowed_search;
            let is_action = makes_it && ownership.index.effect(id) == Effect::Change;
            operation_index.entries.push(Entry { outline, nouns, only_reads, is_action });
            by_name.extend(operation.id.iter().cloned().chain([operation.to_string()]).map(|name| (name, id)));
        }
        for (id, operation) in spec.operations.iter().enumerate() {
            if let [.., collection, item] = &words::segments(&operation.path)[..] {
                let outline = operation_index.outline(id);
                let makers = operation_index.at(&outline[..outline.len() - 1]);
                let has_maker = makers.iter().any(|&maker| spec.operations[maker].usual_method == "POST");
                for name in parameter_names(item).filter(|_| has_maker && !collection.contains('{')) {
                    operation_index
                        .kinds_by_parameter
                        .entry(name.to_owned())
                        .or_default()
                        .insert(words::noun(collection));
                }
            }
            for link in operation.responses.iter().flat_map(|response| &response.links) {
                if let Some(&target) = by_name.get(&link.target) {
                    operation_index.links.entry(target).or_default().push((id, link.clone()));
                }
            }
        }
        operation_index
    }

    pub fn outline(&self, id: OperationId) -> &[String] {
        &self.entries[id].outline
    }

    pub fn subject(&self, id: OperationId) -> &str {
        &self.entries[id].nouns[0]
    }

    pub fn has_kind(&self, noun: &str) -> bool {
        words::endings(noun).any(|ending| self.kinds.contains(ending))
    }

    /// Whether each has addresses of its own, as a task group and a group may have.
    pub fn are_different_kinds(&self, one: &str, other: &str) -> bool {
        one != other && self.kinds.contains(one) && self.kinds.contains(other)
    }

    /// Whether a parameter of this name is the id of several kinds of thing, as an `{item_id}` may be.
    pub fn names_several_kinds(&self, parameter: &str) -> bool {
        self.kinds_by_parameter.get(parameter).is_some_and(|kinds| kinds.len() > 2)
    }

    /// Whether a key only frames a thing or a list, and names neither.
    pub fn is_wrapper(&self, key: &str) -> bool {
        words::among(key, WRAPPERS) || self.envelope.as_ref().is_some_and(|it| words::squash(it) == words::squash(key))
    }

    /// Whether what is under a key is about `subject` itself, as an order's `orderInfo` is, and not about another thing.
    pub fn is_part_of(&self, key: &str, subject: &str) -> bool {
        let noun = words::noun(key);
        let is_section = |rest: &str| !rest.contains(' ') && !self.kinds.contains(rest) && !self.kinds.contains(&noun);
        self.is_wrapper(key)
            || words::squash(&noun) == words::squash(subject)
            || noun.strip_prefix(&format!("{subject} ")).is_some_and(is_section)
    }

    /// Whether an operation changes nothing: a GET, or a search that is sent by POST.
    pub fn only_reads(&self, id: OperationId) -> bool {
        self.entries[id].only_reads
    }

    /// Whether it is a POST that the spec does not show to add anything, such as `/orders/{id}/cancel`.
    pub fn is_action(&self, id: OperationId) -> bool {
        self.entries[id].is_action
    }

    pub fn at(&self, outline: &[String]) -> &[OperationId] {
        self.by_outline.get(&outline.join("/")).map_or(&[], Vec::as_slice)
    }

    /// The operations on one item of the collection at `outline`.
    pub fn on_items_of(&self, outline: &[String]) -> &[OperationId] {
        self.at(&[outline, &["{}".to_owned()]].concat())
    }

    /// The operations whose paths go on from `outline`.
    pub fn below(&self, outline: &[String]) -> impl Iterator<Item = OperationId> + use<'_> {
        let prefix = format!("{}/", outline.join("/"));
        let deeper = self.by_outline.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix));
        deeper.flat_map(|(_, ids)| ids.iter().copied())
    }

    /// The fixed words that other paths have between `parent` and an id, as `/pets/cat/{id}` has for `/pets/{kind}/{id}`.
    pub fn kinds_below(&self, parent: &[String]) -> Vec<&str> {
        let kinds = self.below(parent).filter_map(|id| match &self.outline(id)[parent.len()..] {
            [kind, next, ..] if kind != "{}" && next == "{}" => Some(kind.as_str()),
            _ => None,
        });
        kinds.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The operations of these methods about `noun`, those with a path most like that of `near` first.
    pub fn about(&self, methods: &[&str], noun: &str, near: OperationId) -> Vec<OperationId> {
        let groups = methods.iter().filter_map(|method| self.by_noun.get(&((*method).to_owned(), words::squash(noun))));
        let mut found: Vec<OperationId> = groups.flatten().copied().collect();
        found.sort_by_cached_key(|&id| (Reverse(self.shared(id, near)), self.outline(id).len(), id));
        found.truncate(MAX_NAMESAKES);
        found
    }

    /// How many segments two paths begin alike with.
    pub fn shared(&self, one: OperationId, other: OperationId) -> usize {
        self.outline(one).iter().zip(self.outline(other)).take_while(|(one, other)| one == other).count()
    }

    pub fn links_to(&self, id: OperationId) -> &[(OperationId, ResponseLink)] {
        self.links.get(&id).map_or(&[], Vec::as_slice)
    }
}

/// A path may run words together that a parameter shows apart, as in `/tasktypes/{taskTypeId}`.
fn spellings(spec: &Spec) -> HashMap<String, String> {
    let names = spec.operations.iter().flat_map(|operation| parameter_names(&operation.path));
    names
        .filter_map(words::referred_noun)
        .filter(|noun| noun.contains(' '))
        .map(|noun| (words::squash(&noun), noun))
        .collect()
}

/// The nouns that stand before a parameter in some path.
fn kinds_with_ids(spec: &Spec) -> HashSet<String> {
    let of_path = |operation: &Operation| {
        let outline = words::outline(&operation.path);
        outline.windows(2).filter(|pair| pair[1] == "{}").map(|pair| words::noun(pair[0])).collect::<Vec<_>>()
    };
    spec.operations.iter().flat_map(of_path).collect()
}

/// The first and longest of `kinds` in a text: `POST /auth/register` makes a user if its reply is a `UserRead`.
fn kind_in(text: &str, kinds: &HashSet<String>) -> Option<String> {
    let said = words::split(text);
    let mut spans = (0..said.len()).flat_map(|start| (start + 1..=said.len()).rev().map(move |end| start..end));
    spans.find_map(|span| Some(words::noun(&said[span].join(" "))).filter(|it| !it.is_empty() && kinds.contains(it)))
}

/// `POST /send` makes a message if it answers with an id, and no other POST is about messages.
fn is_only_source(spec: &Spec, operation: &Operation, kind: &str) -> bool {
    let reply = spec.response_shape(operation, operation.success_status());
    !operation.path.contains('{')
        && reply.declared_keys().iter().any(|key| words::ends_in(key, "id"))
        && !spec.operations.iter().any(|other| other.usual_method == "POST" && words::subject(other) == kind)
}

/// `POST /reports/upload` makes a report, if reports have ids and there is no `POST /reports`.
fn filled_collection<'o>(spec: &Spec, outline: &'o [String]) -> Option<&'o str> {
    let [.., collection, _] = outline else { return None };
    let parent = &outline[..outline.len() - 1];
    let mut near = spec.operations.iter().map(|other| (other, words::outline(&other.path)));
    let has_items =
        near.clone().any(|(_, it)| it.split_last().is_some_and(|(last, rest)| *last == "{}" && rest == parent));
    (collection != "{}" && has_items && !near.any(|(other, it)| other.usual_method == "POST" && it == parent))
        .then_some(collection)
}

pub fn is_named_as_read(operation: &Operation) -> bool {
    if operation.usual_method != "POST" {
        return matches!(operation.usual_method.as_str(), "GET" | "HEAD" | "OPTIONS" | "QUERY");
    }
    let last = words::segments(&operation.path).last().map_or(String::new(), |segment| (*segment).to_owned());
    let verb = |text: &Option<String>| text.as_deref().and_then(|text| words::split(text).into_iter().next());
    let verbs = [words::split(&last).into_iter().next(), verb(&operation.id), verb(&operation.summary)];
    // "Get or create" and "mark as read" change things, whatever else they are called.
    let writes = verbs[1..].iter().flatten().any(|verb| words::among(verb, "create add mark set update"))
        || operation.id.iter().chain(&operation.summary).any(|text| words::mentions(text, "create delete"));
    !writes && verbs.iter().flatten().any(|verb| words::among(verb, READING))
}
