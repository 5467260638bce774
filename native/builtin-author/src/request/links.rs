//! Works out which earlier call has the value that a path parameter or a key such as `productId` asks for.

use antigen_api::Auth;
use antigen_engine::Secrets;
use antigen_openapi::{JsonType, Location, Operation, Shape, Spec, parameter_names};
use serde_json::Value;

use super::scalars;
use crate::call::{Call, Expr, Key, Link, Members, OperationId, Part, last_name, leaves};
use crate::recipes::{Recipe, Recipes};
use crate::words::{self, among, squash};

/// The keys by which things are known, the most usual first.
const IDENTIFIERS: [&str; 11] =
    ["id", "uuid", "number", "slug", "username", "login", "name", "key", "code", "sha", "path"];
const WRAPPERS: &str = "data result item items results value values content entries";
const MAX_CANDIDATES: usize = 4;
const MAX_PATHS: usize = 8;
/// A value that worked under the same name elsewhere ranks behind a parent's product, and ahead of a guess by noun.
const NAMESAKE_RANK: usize = 29;
/// An entry of a list is somebody else's, and the last resort.
const LISTED_RANK: usize = 1000;
/// A description names its subject in its first few words.
const DESCRIBING_WORDS: usize = 5;

pub struct Linker<'a> {
    pub spec: &'a Spec,
    pub recipes: &'a Recipes,
    pub auth: &'a Auth,
    pub secrets: &'a Secrets,
    pub id: OperationId,
}

impl<'a> Linker<'a> {
    pub fn operation(&self) -> &'a Operation {
        &self.spec.operations[self.id]
    }

    /// Whether the client sends this header by itself.
    pub fn sets_header(&self, name: &str) -> bool {
        let configured = self.auth.headers.keys().chain(self.auth.login.iter().map(|login| &login.header));
        let mut set =
            configured.map(String::as_str).chain(["authorization", "content-type", "content-length", "accept"]);
        set.any(|header| header.eq_ignore_ascii_case(name))
    }

    /// Ways to fill in the path, the likeliest first.
    pub fn paths(&self) -> Vec<Members> {
        let mut paths = vec![(0, Members::new())];
        for (place, name) in parameter_names(&self.operation().path).enumerate() {
            let candidates = self.for_parameter(place, name);
            let extend = |(cost, path): &(usize, Members)| {
                let with = |(rank, value): (usize, &Expr)| {
                    (cost + rank, [&path[..], &[(name.to_owned(), value.clone())]].concat())
                };
                candidates.iter().enumerate().map(with).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(extend).collect();
            paths.sort_by_key(|(cost, _)| *cost);
            paths.truncate(MAX_PATHS);
        }
        paths.into_iter().map(|(_, path)| path).collect()
    }

    fn for_parameter(&self, place: usize, name: &str) -> Vec<Expr> {
        let operation = self.operation();
        let parameter =
            operation.parameters.iter().find(|known| known.location == Location::Path && known.name == name);
        let shape = self.spec.shape(parameter.and_then(|parameter| parameter.schema));
        let examples: Vec<&Value> = parameter.iter().flat_map(|parameter| &parameter.examples).collect();
        let made_up = self.made_up(name, &shape, &examples);
        if !shape.allowed_values().is_empty() {
            return made_up.into_iter().take(2).collect();
        }
        let outline = words::outline(&operation.path);
        let at = words::segments(&operation.path).iter().position(|segment| segment.contains(&format!("{{{name}}}")));
        let parent = &outline[..at.unwrap_or(0)];
        if let Some(proved) = self.proved_binding(parent, place, name) {
            return vec![proved];
        }
        let mut links: Vec<(usize, Link)> = Vec::new();
        let description = parameter.and_then(|parameter| parameter.description.as_deref());
        let nouns = parameter_nouns(parent, name, description);
        for (maker, recipe, product) in self.recipes.makers(self.spec) {
            let path = words::outline(&maker.path);
            let is_parent = path == parent || path.split_last() == Some((&"{}", parent));
            let by_noun = nouns.iter().position(|noun| noun == product);
            let Some(distance) = is_parent.then_some(0).or(by_noun.map(|rank| 30 + rank * 30)) else { continue };
            let distance = distance + self.recipes.set_up(&recipe.call).len() * 3 + path.len();
            let key = if is_parent { name } else { described_key(description).unwrap_or(name) };
            links.extend(identifiers(maker, recipe, key, &shape, true).map(|(rank, link)| (distance + rank, link)));
        }
        links.extend(self.namesakes(name).map(|link| (NAMESAKE_RANK, link)));
        for (&id, recipe) in &self.recipes.reached {
            let list = &self.spec.operations[id];
            if list.method == "GET" && words::outline(&list.path) == parent {
                links.extend(
                    identifiers(list, recipe, name, &shape, false).map(|(rank, link)| (LISTED_RANK + rank, link)),
                );
            }
        }
        let is_chosen_by_caller =
            matches!(operation.method.as_str(), "POST" | "PUT") && outline.len() == parent.len() + 1;
        links.retain(|(rank, _)| *rank < LISTED_RANK || !is_chosen_by_caller);
        links.sort_by_key(|(rank, _)| *rank);
        let mut candidates: Vec<Expr> = Vec::new();
        let made_up = made_up.iter().take(1).chain(made_up.iter().find(|value| value.is_fresh())).cloned();
        for candidate in links.into_iter().take(MAX_CANDIDATES).map(|(_, link)| Expr::Link(link)).chain(made_up) {
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Values for `key` that come from no other call. None of them holds a credential.
    pub fn made_up(&self, key: &str, shape: &Shape<'_>, examples: &[&Value]) -> Vec<Expr> {
        let mut candidates = scalars::candidates(key, shape, examples);
        candidates
            .retain(|value| !matches!(value, Expr::Literal(Value::String(text)) if self.secrets.mask(text) != *text));
        if candidates.is_empty() { vec![Expr::Uuid] } else { candidates }
    }

    /// What filled a parameter of the same telling name, such as `{owner}`, in some other path.
    fn namesakes(&self, name: &str) -> impl Iterator<Item = Link> {
        let is_telling = !among(&squash(name), "id uuid name key index number slug code type");
        let all = self.recipes.reached.values().flat_map(|recipe| &recipe.call.path);
        let mut links = all.filter(|(other, _)| is_telling && other == name).flat_map(|(_, value)| value.links());
        links.find(|link| self.spec.operations[link.operation].method != "GET").cloned().into_iter()
    }

    /// Whether some path below this operation's has a parameter that `key` would supply, as `tag` does for `/{tag}`.
    pub fn is_looked_up_by(&self, key: &str) -> bool {
        let (operation, key) = (self.operation(), squash(key));
        let stem = operation.path.trim_end_matches('/');
        let below = self.spec.operations.iter().filter_map(|other| other.path.strip_prefix(stem)?.strip_prefix('/'));
        let mut names = below.filter_map(|rest| parameter_names(rest).next()).map(squash);
        operation.method == "POST" && key != "id" && names.any(|name| name == key)
    }

    /// Less certain values for `key`: a field of the same name in the path's own set-up, or a thing that it describes.
    pub fn hints(&self, key: &str, shape: &Shape<'_>, path: &Members) -> Vec<Expr> {
        let call = Call { path: path.clone(), ..Call::default() };
        let set_up = self.recipes.set_up(&call);
        let field = |fits: &dyn Fn(&str) -> bool| {
            set_up.iter().rev().find_map(|&operation| {
                let found = leaves(self.recipes.reached[&operation].sample.part(Part::Reply), 2);
                let is_text = matches!(shape.json_type(), Some(JsonType::String) | None);
                let (keys, _) =
                    found.into_iter().find(|(keys, value)| fits(last_name(keys)) && value.is_string() == is_text)?;
                Some(Expr::Link(Link { operation, part: Part::Reply, keys, owned: false }))
            })
        };
        let mut hints = Vec::from_iter(field(&|name| name == key).filter(|_| !scalars::is_identity(key)));
        let described = words::split(shape.description().unwrap_or_default()).into_iter().take(DESCRIBING_WORDS);
        let own_kind = words::subject(self.operation());
        for word in words::split(key).into_iter().rev().chain(described) {
            let word = words::singular(&word);
            let noun = if among(&word, "username login owner") { "user" } else { &word };
            let makers =
                self.recipes.makers(self.spec).filter(|(_, _, product)| *product == noun && *product != own_kind);
            let makers = makers
                .filter(|(_, recipe, _)| self.recipes.set_up(&recipe.call).iter().all(|step| set_up.contains(step)));
            let wanted = if shape.json_type() == Some(JsonType::String) { "name" } else { "id" };
            let links = makers.flat_map(|(maker, recipe, _)| identifiers(maker, recipe, wanted, shape, true));
            if let Some((_, link)) = links.min_by_key(|(rank, _)| *rank) {
                hints.push(Expr::Link(link));
                hints.extend(field(&|name| words::ends_in(name, noun)));
                break;
            }
        }
        hints
    }

    /// What a reached operation with the same beginning put in this place.
    fn proved_binding(&self, parent: &[&str], place: usize, name: &str) -> Option<Expr> {
        self.recipes.reached.iter().find_map(|(&id, recipe)| {
            let outline = words::outline(&self.spec.operations[id].path);
            let (proved_name, value) = recipe.call.path.get(place)?;
            let is_same_place = outline.starts_with(parent) && outline.get(parent.len()) == Some(&"{}");
            let is_made = matches!(value, Expr::Link(link) if self.spec.operations[link.operation].method != "GET");
            (is_same_place && proved_name == name && is_made).then(|| value.clone())
        })
    }

    /// The value for a key of the body or query that refers to something else.
    pub fn for_key(&self, key: &str, shape: &Shape<'_>, path: &Members, depth: usize) -> Option<Expr> {
        let operation = self.operation();
        let is_own_id = key == "id" && depth <= 1 && operation.method != "POST";
        if is_own_id && let Some((_, id @ Expr::Link(_))) = path.last() {
            return Some(id.clone());
        }
        let wanted = if is_own_id { words::subject(operation) } else { referred_noun(key)? };
        if operation.method == "POST" && wanted == words::subject(operation) || !shape.allowed_values().is_empty() {
            return None;
        }
        let fitting = self.recipes.makers(self.spec).filter(|(_, _, product)| names_kind(&wanted, product));
        let ranked = fitting.flat_map(|(maker, recipe, product)| {
            let distance = (wanted.len() - product.len(), self.recipes.set_up(&recipe.call).len());
            identifiers(maker, recipe, key, shape, true).map(move |(rank, link)| ((distance, rank), link))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, link)| Expr::Link(link))
    }
}

/// The kinds of thing that an operation may need to exist before it is called.
pub fn wanted_nouns(spec: &Spec, operation: &Operation) -> Vec<String> {
    let mut nouns = Vec::new();
    let outline = words::outline(&operation.path);
    for (at, segment) in words::segments(&operation.path).iter().enumerate() {
        for name in parameter_names(segment) {
            let parameter = operation.parameters.iter().find(|parameter| parameter.name == name);
            nouns.extend(parameter_nouns(
                &outline[..at],
                name,
                parameter.and_then(|parameter| parameter.description.as_deref()),
            ));
        }
    }
    let required = operation.parameters.iter().filter(|parameter| parameter.required);
    nouns.extend(required.filter_map(|parameter| referred_noun(&parameter.name)));
    add_referred_nouns(&spec.shape(operation.body.as_ref().and_then(|body| body.schema)), 0, &mut nouns);
    nouns
}

fn add_referred_nouns(shape: &Shape<'_>, depth: usize, nouns: &mut Vec<String>) {
    let shape = if shape.json_type() == Some(JsonType::Array) { shape.items() } else { shape.clone() };
    for key in shape.writable_keys().into_iter().filter(|key| depth == 0 || shape.requires(key)) {
        nouns.extend(referred_noun(key));
        if depth < 2 {
            add_referred_nouns(&shape.member(key), depth + 1, nouns);
        }
    }
}

/// `productId` refers to a product.
fn referred_noun(key: &str) -> Option<String> {
    let words = words::split(key);
    let (last, stem) = words.split_last()?;
    let refers = among(last, "id ids uuid slug key name code number sku") && !stem.is_empty();
    refers.then(|| words::noun(&stem.join(" ")))
}

/// `parent order` names an order.
fn names_kind(wanted: &str, kind: &str) -> bool {
    wanted.strip_suffix(kind).is_some_and(|rest| rest.is_empty() || rest.ends_with(' '))
}

fn parameter_nouns(parent: &[&str], name: &str, description: Option<&str>) -> Vec<String> {
    let by_name = referred_noun(name).unwrap_or_else(|| words::noun(name.strip_suffix("name").unwrap_or(name)));
    let by_description = described_key(description).map(|_| "user".to_owned());
    let mut literals = parent.iter().rev().filter(|segment| **segment != "{}").map(|segment| words::noun(segment));
    // In `/flows/name/{name}` and `/users/by-email/{email}`, the last literal only says how to look.
    let says_how = |noun: &str| {
        noun.starts_with("by ") || IDENTIFIERS.contains(&noun) && noun != "key" || noun == words::noun(name)
    };
    let by_path = literals.find(|noun| !says_how(noun));
    by_description.into_iter().chain([by_name]).chain(by_path).filter(|noun| !noun.is_empty()).collect()
}

/// A parameter such as `{assignee}` may be a user's name by its description alone.
fn described_key(description: Option<&str>) -> Option<&'static str> {
    words::split(description?).iter().take(DESCRIBING_WORDS).any(|word| word == "username").then_some("username")
}

/// The values of an exchange that could fill `name`, each with a rank. Lower is likelier.
fn identifiers<'a>(
    source: &Operation,
    recipe: &'a Recipe,
    name: &str,
    shape: &Shape<'_>,
    is_maker: bool,
) -> impl Iterator<Item = (usize, Link)> + use<'a> {
    let (kind, wanted) = (squash(&words::subject(source)), squash(name));
    let ending = words::split(name).pop().map(|word| words::singular(&word)).unwrap_or_default();
    let (json_type, format) = (shape.json_type(), shape.format());
    let rank = |part: Part, keys: &[Key], value: &Value| {
        let key = squash(last_name(keys));
        let holders = keys[..keys.len().saturating_sub(1)].iter();
        let holders = holders.filter_map(|key| if let Key::Name(name) = key { Some(squash(name)) } else { None });
        let foreign: Vec<String> =
            holders.filter(|key| !among(key, WRAPPERS) && words::singular(key) != kind).collect();
        let bare = key.strip_prefix(&kind).filter(|rest| !rest.is_empty()).unwrap_or(&key);
        let usual = IDENTIFIERS.iter().position(|identifier| *identifier == bare);
        let by_key = match &foreign[..] {
            [] if part == Part::Path => {
                recipe.call.path.last().filter(|(last, id)| id.is_fresh() && squash(last) == key).map(|_| 0)
            }
            [] if key == wanted => Some(0),
            [] if bare == ending || key.is_empty() || key == format!("{wanted}name") => Some(1),
            [] if ending == "name" && (key.ends_with("name") || key == "title") && !key.starts_with("full") => Some(3),
            [] => usual.map(|rank| if wanted == "index" && bare == "number" { 2 } else { rank + 4 }),
            // `{owner}` is the name of the reply's `owner`.
            [holder] if *holder == wanted => usual.map(|rank| rank / 4),
            _ => None,
        }?;
        let is_misfit = match json_type {
            Some(JsonType::Integer | JsonType::Number) if !value.is_number() => return None,
            _ if format == Some("uuid") && !value.as_str().is_some_and(words::is_uuid) => return None,
            Some(JsonType::String) => value.is_number() && ending != "id",
            _ => false,
        };
        let link =
            Link { operation: recipe.call.operation, part, keys: keys.to_vec(), owned: is_maker && foreign.is_empty() };
        Some((by_key + usize::from(is_misfit) * 20 + usize::from(part == Part::Sent) * 15, link))
    };
    let mut found = Vec::new();
    for part in [Part::Reply, Part::Sent, Part::Path].into_iter().take(if is_maker { 3 } else { 1 }) {
        found.extend(leaves(recipe.sample.part(part), 3).iter().filter_map(|(keys, value)| rank(part, keys, value)));
    }
    found.into_iter()
}
