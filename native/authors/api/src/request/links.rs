//! Works out which earlier call has the value that a path parameter or a key such as `productId` asks for.

use antigen_api_client::{Api, TokenSource};
use antigen_base::Secrets;
use antigen_openapi::{JsonType, Location, Operation, Shape, Spec, parameter_names};
use antigen_ownership::{Effect, Index, is_identity};
use serde_json::Value;

use super::identifiers::{identifiers, stated};
use super::needs::{DESCRIBING_WORDS, is_username, parameter_nouns, position_of, referred_noun};
use super::parents::with_shared_parents;
use super::{scalars, styles};
use crate::call::{Call, Expr, Link, Members, OperationId, Part};
use crate::request_templates::{RequestTemplate, RequestTemplates};
use crate::samples::SampleFile;
use crate::value::{Key, last_name, leaves, value_at};
use crate::words::{self, among, squash};

const MAX_CANDIDATES: usize = 4;
const MAX_PATHS: usize = 8;
/// A value that worked under the same name elsewhere ranks behind a parent's product, and ahead of a guess by noun.
const NAMESAKE_RANK: usize = 29;
const NOUN_RANK: usize = 30;
/// An entry of a list is somebody else's, and the last resort.
const LISTED_RANK: usize = 1000;
pub(super) const BLAND_NAMES: &str = "id pk uuid name key index number slug code type";

pub struct Linker<'a> {
    pub spec: &'a Spec,
    pub templates: &'a RequestTemplates,
    pub api: &'a Api,
    pub index: &'a Index,
    pub secrets: &'a Secrets,
    pub id: OperationId,
    /// Whether there is time for the less likely values, too.
    pub searches_deeply: bool,
}

impl<'a> Linker<'a> {
    pub fn operation(&self) -> &'a Operation {
        &self.spec.operations[self.id]
    }

    /// Whether the client sends this parameter by itself.
    pub fn is_sent_anyway(&self, location: Location, name: &str) -> bool {
        let user = &self.api.auth.main;
        let configured = user.headers.keys().chain(user.query.keys()).chain(user.login.iter().map(|it| &it.carrier));
        let standard = ["authorization", "content-type", "content-length", "accept"].into_iter();
        // The login gives it.
        let is_csrf = ["csrf", "xsrf"].iter().any(|word| name.to_lowercase().contains(word));
        if is_csrf && user.login.as_ref().is_some_and(|login| matches!(login.token, TokenSource::Cookies)) {
            return true;
        }
        let mut sent = configured.map(String::as_str).chain(standard.filter(|_| location == Location::Header));
        sent.any(|other| other.eq_ignore_ascii_case(if location == Location::Cookie { "cookie" } else { name }))
    }

    /// What the user gave for `name`.
    pub fn given(&self, name: &str, shape: &Shape<'_>) -> Option<Expr> {
        let mut named = self.api.values.iter().filter(|given| given.name == name);
        let given = named.find(|given| given.applies_to(&self.operation().to_string()))?;
        let value = match (&given.value, shape.json_type()) {
            (Value::String(text), Some(JsonType::Integer | JsonType::Number)) => text.parse().ok().map(Value::Number),
            (value @ (Value::Number(_) | Value::Bool(_)), Some(JsonType::String)) => Some(value.to_string().into()),
            (value @ (Value::Array(_) | Value::Object(_)), _) => return Some(Expr::of(value)),
            _ => None,
        };
        let value = Expr::Given(value.unwrap_or_else(|| given.value.clone()), given.setting.clone());
        Some(if shape.json_type() == Some(JsonType::Array) { Expr::List(vec![value]) } else { value })
    }

    /// Ways to fill in the path, the likeliest first.
    pub fn paths(&self) -> Vec<Members> {
        let mut paths = vec![(0, Members::new())];
        for name in parameter_names(&self.operation().path) {
            let candidates = self.for_parameter(name);
            let extend = |(cost, path): &(usize, Members)| {
                let with = |(rank, value): (usize, &Expr)| {
                    (cost + rank, [&self.parents_of(value, path)[..], &[(name.to_owned(), value.clone())]].concat())
                };
                // A parent's small id is also that of its first part, but only by chance.
                let is_taken = |value: &Expr| self.is_number(value) && path.iter().any(|(_, earlier)| earlier == value);
                let free = candidates.iter().filter(|value| candidates.len() == 1 || !is_taken(value));
                free.enumerate().map(with).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(extend).collect();
            paths.sort_by_key(|(cost, _)| *cost);
            let is_new = |at: &usize| paths[..*at].iter().all(|(_, earlier)| *earlier != paths[*at].1);
            paths = (0..paths.len()).filter(is_new).take(MAX_PATHS).map(|at| paths[at].clone()).collect();
        }
        let mut all = Vec::new();
        for (_, path) in paths {
            if self.searches_deeply {
                let shared = with_shared_parents(self.templates, Call { path: path.clone(), ..Call::default() }).path;
                all.extend((shared != path).then_some(shared));
            }
            all.push(path);
        }
        all
    }

    fn is_number(&self, value: &Expr) -> bool {
        let Expr::Link(Link { operation, part, keys, .. }) = value else { return false };
        value_at(self.templates.reached[operation].sample.part(*part), keys).is_some_and(Value::is_number)
    }

    /// A thing is found only under the parents that it was made or listed under.
    fn parents_of(&self, thing: &Expr, parents: &Members) -> Members {
        let (operation_index, mut parents) = (&self.templates.operation_index, parents.clone());
        let Expr::Link(Link { operation: source, .. }) = *thing else { return parents };
        let shared = &words::segments(&self.operation().path)[..operation_index.shared(self.id, source)];
        let count = shared.iter().flat_map(|segment| parameter_names(segment)).count();
        for ((_, own), (_, proved)) in parents.iter_mut().zip(&self.templates.call(source).path).take(count) {
            if proved.is_repeatable() && !matches!(own, Expr::Given(..)) {
                own.clone_from(proved);
            }
        }
        parents
    }

    fn for_parameter(&self, name: &str) -> Vec<Expr> {
        let (operation, templates) = (self.operation(), self.templates);
        let parameter = operation.parameter(Location::Path, name);
        let shape = self.spec.shape(parameter.and_then(|parameter| parameter.schema));
        let is_compound = shape.json_type() == Some(JsonType::Object) || shape.limits().min_items > Some(1);
        if let Some(parameter) = parameter.filter(|_| is_compound && self.given(name, &shape).is_none()) {
            return vec![styles::in_path(parameter, &shape, |key, shape| self.made_up(key, shape, &[]))];
        }
        let shape = if shape.json_type() == Some(JsonType::Array) { shape.items() } else { shape };
        let examples: Vec<&Value> = parameter.iter().flat_map(|parameter| &parameter.examples).collect();
        let made_up = self.made_up(name, &shape, &examples);
        let mut candidates = Vec::from_iter(self.given(name, &shape).into_iter().chain(self.stated(name)));
        let (outline, at) = (templates.operation_index.outline(self.id), position_of(operation, name));
        if !shape.allowed_values().is_empty() {
            candidates.extend(made_up.into_iter().take(2));
        } else if let Some(proved) = templates.binding(Some(&outline[..at]), name) {
            candidates.push(Expr::Link(proved.clone()));
            // One operation may want the name where the others take the id.
            let maker = templates.reached.get(&proved.operation).filter(|_| outline.len() == at + 1);
            let others = maker.into_iter().flat_map(|maker| identifiers(templates, maker, "name", &shape));
            let others = others.filter(|(_, link)| link.owned && last_name(&link.keys) != last_name(&proved.keys));
            candidates.extend(others.min_by_key(|(rank, _)| *rank).map(|(_, link)| Expr::Link(link)));
        } else {
            let mut links = self.ranked_links(name, &shape, &outline[..at]);
            let is_chosen_by_caller = matches!(operation.method.as_str(), "POST" | "PUT") && outline.len() == at + 1;
            links.retain(|(rank, _)| *rank < LISTED_RANK || !is_chosen_by_caller);
            links.sort_by_key(|(rank, _)| *rank);
            let has_no_maker = links.first().is_none_or(|(rank, _)| *rank >= LISTED_RANK);
            let pooled = self.pooled(name, "", &shape, &Members::new()).into_iter();
            let (own, others): (Vec<_>, Vec<_>) = pooled
                .filter(|_| (has_no_maker || self.searches_deeply) && !is_chosen_by_caller)
                .partition(|it| it.links().iter().all(|link| link.owned));
            let (own, others): (Vec<_>, Vec<_>) =
                (own.into_iter().take(2).collect(), others.into_iter().take(2).collect());
            let ranked = links.iter().map(|(_, link)| Expr::Link(link.clone()));
            let found = own.iter().filter(|_| has_no_maker).cloned().chain(ranked).chain(others.clone());
            candidates.extend(found.take(MAX_CANDIDATES));
            if self.searches_deeply {
                // The likeliest may all be from one call, and that the wrong one.
                let is_first_of_source =
                    |at: &usize| links[..*at].iter().all(|(_, it)| it.operation != links[*at].1.operation);
                let firsts = (0..links.len()).filter(is_first_of_source).map(|at| Expr::Link(links[at].1.clone()));
                candidates.extend(firsts.take(MAX_CANDIDATES).chain(own).chain(others));
            }
            candidates.extend(made_up.iter().take(1).chain(made_up.iter().find(|value| value.is_fresh())).cloned());
            candidates.extend(scalars::unused_id(&shape).filter(|_| is_chosen_by_caller));
        }
        candidates
            .iter()
            .enumerate()
            .filter(|(at, it)| !candidates[..*at].contains(it))
            .map(|(_, it)| it.clone())
            .collect()
    }

    /// What the spec's own `links` say.
    fn stated(&self, name: &str) -> Option<Expr> {
        let links = self.templates.operation_index.links_to(self.id).iter().filter(|(_, link)| link.parameter == name);
        let found =
            links.filter_map(|(from, it)| stated(self.templates, self.templates.reached.get(from)?, &it.expression));
        found.min_by_key(|link| !link.owned).map(Expr::Link)
    }

    fn reached(&self, ids: impl IntoIterator<Item = OperationId>) -> Vec<&'a RequestTemplate> {
        ids.into_iter().filter_map(|id| self.templates.reached.get(&id)).collect()
    }

    fn ranked_links(&self, name: &str, shape: &Shape<'_>, parent: &[String]) -> Vec<(usize, Link)> {
        let (templates, operation_index) = (self.templates, &self.templates.operation_index);
        let ranked = |source: &RequestTemplate, key: &str, base: usize| {
            let distance =
                base + templates.set_up(&source.call).len() * 3 + operation_index.outline(source.call.operation).len();
            identifiers(templates, source, key, shape).into_iter().map(move |(rank, link)| (distance + rank, link))
        };
        let mut links = Vec::new();
        let is_maker = |template: &&RequestTemplate| templates.is_maker(template.call.operation);
        let own_place =
            self.reached(operation_index.at(parent).iter().chain(operation_index.on_items_of(parent)).copied());
        links.extend(own_place.iter().copied().filter(is_maker).flat_map(|maker| ranked(maker, name, 0)));
        let key = if is_username(self.operation(), name) { "username" } else { name };
        let mut elsewhere = Vec::new();
        for (noun, rank) in parameter_nouns(self.operation(), name).iter().zip(1..) {
            elsewhere.extend(templates.makers_of(noun, self.id).flat_map(|maker| ranked(maker, key, rank * NOUN_RANK)));
        }
        let namesake = templates.binding(None, name).filter(|_| !among(&squash(name), BLAND_NAMES));
        let rank = |link: &Link| if operation_index.only_reads(link.operation) { LISTED_RANK } else { NAMESAKE_RANK };
        elsewhere.extend(namesake.map(|link| (rank(link), link.clone())));
        // A name that was chosen in another path means nothing in this one, if this one can make its own.
        let makes_its_own = operation_index
            .on_items_of(parent)
            .iter()
            .any(|&id| matches!(&*self.spec.operations[id].method, "PUT" | "POST"));
        links.extend(elsewhere.into_iter().filter(|(_, link)| link.part != Part::Path || !makes_its_own));
        let lists = self.reached(operation_index.at(parent).iter().copied()).into_iter();
        links.extend(
            lists
                .filter(|it| operation_index.only_reads(it.call.operation))
                .flat_map(|list| ranked(list, name, LISTED_RANK)),
        );
        if links.is_empty() {
            links.extend(self.nearby(name, parent).into_iter().flat_map(|source| ranked(source, name, LISTED_RANK)));
        }
        links
    }

    /// The calls under the same parent that may know `name`: they have a field of that name, or are about the same.
    fn nearby(&self, name: &str, parent: &[String]) -> Vec<&'a RequestTemplate> {
        let (operation_index, wanted) = (&self.templates.operation_index, squash(name));
        let Some(scope) = parent.iter().rposition(|segment| segment == "{}").map(|last| last + 1) else {
            return Vec::new();
        };
        let knows_it = |source: &&RequestTemplate| {
            let id = source.call.operation;
            let has_field =
                || leaves(source.sample.part(Part::Reply), 2).iter().any(|(it, _)| squash(last_name(it)) == wanted);
            !operation_index.outline(id)[scope..].iter().any(|segment| segment == "{}")
                && !among(&wanted, BLAND_NAMES)
                && (self.templates.is_maker(id) && operation_index.shared(id, self.id) > scope || has_field())
        };
        self.reached(operation_index.below(&parent[..scope])).into_iter().filter(knows_it).collect()
    }

    /// Values for `key` that come from no other call. None of them holds a credential.
    pub fn made_up(&self, key: &str, shape: &Shape<'_>, examples: &[&Value]) -> Vec<Expr> {
        if shape.format() == Some("binary") {
            let stated = self.operation().body.as_ref().and_then(|body| body.part_type(key)).or(shape.media_type());
            let said = [
                stated,
                Some(key),
                shape.description(),
                self.operation().summary.as_deref(),
                Some(&self.operation().path),
            ];
            return SampleFile::ranked(&said.map(Option::unwrap_or_default)).into_iter().map(Expr::File).collect();
        }
        let mut candidates = scalars::candidates(key, shape, examples);
        candidates.retain(|value| !self.holds_secret(value));
        if candidates.is_empty() { vec![Expr::Uuid] } else { candidates }
    }

    /// The version of the thing at `path`: as a read gives it, or where there is no read, as its maker did.
    pub fn etag(&self, path: &Members) -> Expr {
        let operation_index = &self.templates.operation_index;
        let has_read = operation_index
            .at(operation_index.outline(self.id))
            .iter()
            .any(|&id| self.spec.operations[id].method == "GET");
        let maker = Call { path: path.clone(), ..Call::default() }.target().filter(|_| !has_read);
        let link = |operation| Link { operation, part: Part::Header, keys: vec![Key::name("etag")], owned: false };
        maker.map_or(Expr::CurrentETag, |maker| Expr::Link(link(maker)))
    }

    pub fn holds_secret(&self, value: &Expr) -> bool {
        matches!(value, Expr::Literal(Value::String(text)) if self.secrets.mask(text) != *text)
    }

    /// Whether some path below this operation's has a parameter that `key` would supply, as `tag` does for `/{tag}`.
    pub fn is_looked_up_by(&self, key: &str) -> bool {
        let (operation, operation_index, key) = (self.operation(), &self.templates.operation_index, squash(key));
        let known = parameter_names(&operation.path).count();
        let below = operation_index.below(operation_index.outline(self.id)).map(|id| &self.spec.operations[id].path);
        // A key of several parts stands in several segments in a row.
        let own_names = |path: &'a String| {
            let count = words::outline(path)
                .iter()
                .skip(operation_index.outline(self.id).len())
                .take_while(|it| **it == "{}")
                .count();
            parameter_names(path).skip(known).take(count.max(1))
        };
        let mut names = below.flat_map(own_names).map(squash);
        operation.method == "POST" && key != "id" && names.any(|name| name == key)
    }

    /// Less certain values for `key`: what the path or its set-up has under that name, or a thing that it describes.
    pub fn hints(&self, key: &str, shape: &Shape<'_>, path: &Members) -> Vec<Expr> {
        let templates = self.templates;
        let set_up = templates.set_up(&Call { path: path.clone(), ..Call::default() });
        let field = |fits: &dyn Fn(&str) -> bool| {
            set_up.iter().rev().find_map(|&operation| {
                let found = leaves(templates.reached[&operation].sample.part(Part::Reply), 2);
                let is_text = matches!(shape.json_type(), Some(JsonType::String) | None);
                let (keys, _) =
                    found.into_iter().find(|(keys, value)| fits(last_name(keys)) && value.is_string() == is_text)?;
                Some(Expr::Link(Link { operation, part: Part::Reply, keys, owned: false }))
            })
        };
        let is_address = |value: &Expr| {
            self.operation().method != "POST" && value.links().iter().any(|link| last_name(&link.keys) == key)
        };
        let in_path = path.iter().rev().filter(|(name, value)| (name == key || is_address(value)) && !value.is_fresh());
        let mut hints: Vec<Expr> = in_path.map(|(_, value)| value.clone()).collect();
        hints.extend(field(&|name| name == key).filter(|_| !is_identity(key)));
        let described = words::split(shape.description().unwrap_or_default()).into_iter().take(DESCRIBING_WORDS);
        for word in words::split(key).into_iter().rev().chain(described) {
            let word = words::singular(&word);
            let noun = if among(&word, "username login owner") { "user" } else { &word };
            let makers =
                templates.makers_of(noun, self.id).filter(|_| noun != templates.operation_index.subject(self.id));
            let makers = makers.filter(|maker| templates.set_up(&maker.call).iter().all(|step| set_up.contains(step)));
            let wanted = if shape.json_type() == Some(JsonType::String) { "name" } else { "id" };
            let links = makers.flat_map(|maker| identifiers(templates, maker, wanted, shape));
            if let Some((_, link)) = links.min_by_key(|(rank, _)| *rank) {
                hints.push(Expr::Link(link));
                hints.extend(field(&|name| words::ends_in(name, noun)));
                break;
            }
        }
        hints
    }

    /// The id of the first entry of a list of what `key` refers to.
    pub fn listed(&self, key: &str, noun: &str, shape: &Shape<'_>) -> Option<Expr> {
        let lists = words::endings(noun)
            .flat_map(|noun| self.reached(self.templates.operation_index.about(&["GET"], noun, self.id)));
        let ids =
            lists.filter(|list| list.call.path.is_empty()).flat_map(|it| identifiers(self.templates, it, key, shape));
        ids.min_by_key(|(rank, _)| *rank).map(|(_, link)| Expr::Link(link))
    }

    /// What the thing that `path` names was made with, under `key`.
    pub fn made_with(&self, key: &str, path: &Members) -> Option<&'a Expr> {
        let maker = Call { path: path.clone(), ..Call::default() }.target()?;
        let mut objects = Vec::from_iter(&self.templates.call(maker).body);
        while let Some(object) = objects.pop() {
            if let Some((_, value)) = object.members().iter().find(|(name, _)| name == key) {
                return Some(value);
            }
            objects.extend(object.members().iter().map(|(_, value)| value));
        }
        None
    }

    /// The id of a thing that the path speaks of and does not name: `POST /orders/archive` takes those of orders.
    pub fn subject_id(&self, shape: &Shape<'_>) -> Option<Expr> {
        if self.index.effect(self.id) == Effect::Create {
            return None;
        }
        let (templates, operation_index) = (self.templates, &self.templates.operation_index);
        let outline = operation_index.outline(self.id);
        let lengths = (1..=outline.len()).rev().take_while(|&length| outline[length - 1] != "{}");
        let sources = lengths.flat_map(|length| {
            let makers = templates.makers_of(&words::noun(&outline[length - 1]), self.id);
            // An entry of a list may be somebody else's, so it is only read.
            let lists = operation_index.at(&outline[..length]).iter().copied();
            let lists = lists.filter(|&list| operation_index.only_reads(list) && operation_index.only_reads(self.id));
            makers.filter(|maker| templates.creates(maker.call.operation)).chain(self.reached(lists))
        });
        let mut usable = sources.filter(|source| self.cost_of(source.call.operation, &[]).is_some());
        let best =
            usable.find_map(|it| identifiers(templates, it, "id", shape).into_iter().min_by_key(|(rank, _)| *rank));
        best.map(|(_, link)| Expr::Link(link))
    }

    /// The value for a key of the body or query that refers to something else.
    pub fn for_key(&self, key: &str, shape: &Shape<'_>, path: &Members, depth: usize) -> Option<Expr> {
        let (operation, subject) = (self.operation(), self.templates.operation_index.subject(self.id));
        let is_bare_id =
            among(&squash(key), "id ids uuid uuids pk pks") && (depth <= 1 || depth == 2 && key.ends_with('s'));
        let is_own_id = key == "id" && depth <= 1 && operation.method != "POST";
        if is_own_id && let Some((_, id @ Expr::Link(_))) = path.last() {
            return Some(id.clone());
        }
        if let Some(link) = self.stated(key) {
            return Some(link);
        }
        if is_bare_id && let Some(id) = self.subject_id(shape) {
            return Some(id);
        }
        let wanted = if is_own_id { subject.to_owned() } else { referred_noun(key)? };
        if operation.method == "POST" && wanted == subject || !shape.allowed_values().is_empty() {
            return None;
        }
        words::endings(&wanted).find_map(|noun| {
            // A test's later calls could not tell two things of one maker apart.
            let makers = self.templates.makers_of(noun, self.id).filter(|maker| maker.call.operation != self.id);
            let ranked = makers.flat_map(|maker| {
                let distance = self.templates.set_up(&maker.call).len();
                identifiers(self.templates, maker, key, shape)
                    .into_iter()
                    .map(move |(rank, link)| ((distance, rank), link))
            });
            ranked.min_by_key(|(rank, _)| *rank).map(|(_, link)| Expr::Link(link))
        })
    }
}
