//! Fills in the parameters of a path.

use antigen_base::Secrets;
use antigen_openapi::{JsonType, Location, Shape, parameter_names};
use serde_json::Value;

use super::identifiers::identifiers;
use super::links::BLAND_NAMES;
use super::needs::{is_username, parameter_nouns, position_of};
use super::parents::with_shared_parents;
use super::{Linker, scalars, styles};
use crate::call::{Call, Expr, Link, Members, Part};
use crate::path_values::PathValue;
use crate::pool::names_kind;
use crate::request_templates::RequestTemplate;
use crate::value::{last_name, leaves};
use crate::words::{self, among, squash};

const MAX_CANDIDATES: usize = 4;
const MAX_PATHS: usize = 8;
/// A value that worked under the same name elsewhere ranks behind a parent's product, and ahead of a guess by noun.
const NAMESAKE_RANK: usize = 29;
const NOUN_RANK: usize = 30;
/// An entry of a list is somebody else's, and the last resort.
const LISTED_RANK: usize = 1000;

impl<'a> Linker<'a> {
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
                let of_kind = self.of_kind_before(name, path);
                of_kind.iter().chain(free).enumerate().map(with).collect::<Vec<_>>()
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

    /// The first thing in the list of those that `{name}` may name, by its id or else by a name. A list that needs no
    /// set-up comes first.
    pub fn listed_thing(&self, name: &str, by_id: bool) -> Option<Link> {
        let operation = self.operation();
        let shape = self.spec.shape(operation.parameter(Location::Path, name)?.schema);
        let parent = &self.templates.operation_index.outline(self.id)[..position_of(operation, name)];
        let listed = self.ranked_links(name, &shape, parent).into_iter().filter(|(rank, _)| *rank >= LISTED_RANK);
        let order = |(rank, link): &(usize, Link)| {
            let has_set_up = !self.templates.set_up(self.templates.call(link.operation)).is_empty();
            (has_set_up, words::ends_in(last_name(&link.keys), "id") != by_id, *rank)
        };
        listed.min_by_key(order).map(|(_, link)| link)
    }

    /// Whether it stands where the first does in `/{kind}/{id}`.
    fn is_kind_before_id(&self, name: &str) -> bool {
        let operation = self.operation();
        let is_id = |other: &str| {
            position_of(operation, other) == position_of(operation, name) + 1 && words::ends_in(other, "id")
        };
        !words::ends_in(name, "id") && parameter_names(&operation.path).any(is_id)
    }

    /// The collections of some things that a test can make, each with the word for one such thing.
    fn collections(&self) -> Vec<Expr> {
        let operation_index = &self.templates.operation_index;
        let things = self.any_things(&Shape::unknown());
        let collections =
            things.iter().flat_map(Expr::links).filter_map(|it| operation_index.outline(it.operation).last());
        collections.take(2).flat_map(|it| [Expr::text(it), Expr::text(&words::singular(it))]).collect()
    }

    /// In `/{kind}/{id}`, the first value says what the second must name.
    fn of_kind_before(&self, name: &str, path: &Members) -> Option<Expr> {
        let operation = self.operation();
        let (before, Expr::Literal(Value::String(kind))) = path.last()? else { return None };
        let is_next = position_of(operation, before) + 1 == position_of(operation, name);
        let shape = self.spec.shape(operation.parameter(Location::Path, name)?.schema);
        let key = format!("{}_id", words::noun(kind));
        (is_next && words::ends_in(name, "id")).then(|| self.for_key(&key, &shape, path, 1))?
    }

    pub(super) fn is_number(&self, value: &Expr) -> bool {
        matches!(value, Expr::Link(link) if self.templates.sample_value(link).is_some_and(Value::is_number))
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
        let parameter = self.operation().parameter(Location::Path, name);
        let shape = self.spec.shape(parameter.and_then(|parameter| parameter.schema));
        let is_compound = shape.json_type() == Some(JsonType::Object) || shape.limits().min_items > Some(1);
        let Some(parameter) = parameter.filter(|_| is_compound && self.given(name, &shape).is_none()) else {
            return self
                .for_scalar(name, if shape.json_type() == Some(JsonType::Array) { shape.items() } else { shape });
        };
        let mut candidates = vec![styles::in_path(parameter, &shape, |key, shape| self.made_up(key, shape, &[]))];
        // A spec that is made from code shows the class into which the server reads a plain text.
        if shape.json_type() == Some(JsonType::Object) {
            let has_plain_example =
                parameter.examples.iter().filter_map(Value::as_str).any(|it| !it.contains([',', '=']));
            let position = usize::from(!has_plain_example);
            candidates.splice(position..position, self.for_scalar(name, Shape::unknown()));
        }
        candidates
    }

    fn for_scalar(&self, name: &str, shape: Shape<'_>) -> Vec<Expr> {
        let (operation, templates) = (self.operation(), self.templates);
        let parameter = operation.parameter(Location::Path, name);
        let examples: Vec<&Value> = parameter.iter().flat_map(|parameter| &parameter.examples).collect();
        let made_up = self.made_up(name, &shape, &examples);
        let mut candidates = Vec::from_iter(self.given(name, &shape).into_iter().chain(self.stated(name)));
        let (outline, at) = (templates.operation_index.outline(self.id), position_of(operation, name));
        let is_last = outline.len() == at + 1;
        let known = templates.path_values.after(&outline[..at], name);
        if !shape.allowed_values().is_empty() {
            candidates.extend(self.chosen_by_maker(&outline[..at], &shape));
            candidates.extend(made_up.into_iter().take(if self.searches_deeply { MAX_PATHS } else { 2 }));
        } else if let Some(PathValue { link: proved, is_confirmed, .. }) = known.filter(|it| !it.is_listed) {
            candidates.push(Expr::Link(proved.clone()));
            // One operation may want the name where the others take the id.
            let maker = templates.reached.get(&proved.operation).filter(|_| is_last);
            let others = maker.into_iter().flat_map(|maker| identifiers(templates, maker, "name", &shape));
            let others = others.filter(|(_, link)| link.owned && last_name(&link.keys) != last_name(&proved.keys));
            candidates.extend(others.min_by_key(|(rank, _)| *rank).map(|(_, link)| Expr::Link(link)));
            candidates.extend(self.callers_own(name, &shape));
            if !is_confirmed && (self.searches_deeply || is_last && operation.usual_method == "GET") {
                candidates.extend(self.found_values(name, &shape, None));
            }
        } else {
            let is_extension = operation.path.contains(&format!(".{{{name}}}")) && words::mentions(name, "format ext");
            candidates.extend(is_extension.then(|| Expr::text("json")));
            candidates.extend(self.found_values(name, &shape, known.map(|it| &it.link)));
            candidates.extend(self.callers_own(name, &shape));
            candidates.extend(self.keys_of_parent(&outline[..at], &shape));
            candidates.extend(self.searches_deeply.then(|| self.of_namesakes(name, &shape)).into_iter().flatten());
            let has_maker = templates.operation_index.at(&outline[..at]).iter().any(|&it| templates.creates(it));
            let is_only_there = !is_last || templates.operation_index.only_reads(self.id);
            let first =
                (self.searches_deeply && !has_maker && is_only_there).then(|| first_of_a_kind(&shape)).flatten();
            // A parent that is there makes a better test than one that the server only fails to look for.
            if is_last || known.is_none() || !self.api.disposable {
                candidates.extend(made_up.iter().take(1).chain(made_up.iter().find(|it| it.is_fresh())).cloned());
                candidates.extend(scalars::unused_id(&shape).filter(|_| self.is_chosen_by_caller(name)));
            }
            if self.searches_deeply && (self.is_kind_before_id(name) || names_kind(name)) {
                let mut described = scalars::described_values(self.description(name, &shape));
                described
                    .extend(templates.operation_index.kinds_below(&outline[..at]).into_iter().take(2).map(Expr::text));
                let is_open = described.is_empty() && self.is_kind_before_id(name);
                candidates.extend(if is_open { self.collections() } else { Vec::new() });
                let given = candidates.iter().take_while(|it| matches!(it, Expr::Given(..))).count();
                candidates.splice(given..given, described);
            }
            candidates.extend(first.filter(|_| known.is_none()));
        }
        // An API's root lists the address of each collection, under the name of that.
        let is_url =
            |link: &Link| templates.sample_value(link).and_then(Value::as_str).is_some_and(|it| it.contains("://"));
        if candidates.len() > 1 && shape.format().is_none() {
            candidates.retain(|it| !it.links().into_iter().any(is_url));
        }
        scalars::distinct(candidates)
    }

    /// Some things below a user are open to that user alone.
    fn callers_own(&self, name: &str, shape: &Shape<'_>) -> Option<Expr> {
        let operation = self.operation();
        let is_user = parameter_nouns(operation, name).iter().any(|noun| words::ends_in(noun, "user account"));
        let changes_user = position_of(operation, name) + 1 == words::outline(&operation.path).len()
            && !self.templates.operation_index.only_reads(self.id);
        (self.searches_deeply && is_user && !changes_user).then(|| self.caller(name, shape))?
    }

    /// A read such as `/me` says who is calling.
    pub(super) fn caller(&self, name: &str, shape: &Shape<'_>) -> Option<Expr> {
        let templates = self.templates;
        let is_about_caller = |read: &&RequestTemplate| {
            let id = read.call.operation;
            templates.operation_index.only_reads(id)
                && read.call.links().is_empty()
                && words::mentions(templates.operation_index.subject(id), "me self whoami current")
        };
        let reads = templates.reached.values().filter(is_about_caller);
        reads
            .flat_map(|read| identifiers(templates, read, name, shape))
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, it)| Expr::Link(it))
    }

    /// `POST /rules` with the type `VALIDITY` makes what is at `/rules/VALIDITY`.
    fn chosen_by_maker(&self, parent: &[String], shape: &Shape<'_>) -> Option<Expr> {
        let at_parent = self.reached(self.templates.operation_index.at(parent).iter().copied());
        at_parent.into_iter().filter(|it| self.templates.creates(it.call.operation)).find_map(|maker| {
            let mut sent = leaves(&maker.sample.sent, 1).into_iter();
            let (keys, _) = sent.find(|(_, value)| shape.allowed_values().contains(value))?;
            let (operation, owned) = (maker.call.operation, self.templates.makes_own(maker.call.operation));
            Some(Expr::Link(Link { operation, part: Part::Sent, keys, owned, is_second: false }))
        })
    }

    /// Where `/types` gives an object of lists or objects, `/types/{kind}` mostly gives one of its members.
    fn keys_of_parent(&self, parent: &[String], shape: &Shape<'_>) -> Vec<Expr> {
        let at_parent = self.reached(self.templates.operation_index.at(parent).iter().copied());
        let read = at_parent.into_iter().find(|it| self.spec.operations[it.call.operation].usual_method == "GET");
        let is_text = matches!(shape.json_type(), None | Some(JsonType::String)) && shape.format().is_none();
        let Some(read) = read.filter(|_| self.searches_deeply && is_text) else { return Vec::new() };
        let declared = self.spec.response_shape(&self.spec.operations[read.call.operation], read.sample.status);
        // A key that the spec does not declare may be somebody's name, which no test should hold.
        let is_usable = |(key, value): &(&String, &Value)| {
            (value.is_array() || value.is_object())
                && (self.api.disposable || declared.declares(key))
                && !words::looks_like_data(key)
                && !self.templates.operation_index.is_wrapper(key)
        };
        let members: Vec<_> =
            read.sample.part(Part::Reply).as_object().into_iter().flatten().filter(is_usable).collect();
        // One list beside a few other fields is a page.
        members.iter().filter(|_| members.len() > 2).take(2).map(|(key, _)| Expr::text(key)).collect()
    }

    fn is_chosen_by_caller(&self, name: &str) -> bool {
        let (operation, outline) = (self.operation(), self.templates.operation_index.outline(self.id));
        matches!(operation.usual_method.as_str(), "POST" | "PUT") && outline.len() == position_of(operation, name) + 1
    }

    /// What other calls have for `{name}`. `listed` has been read at this very address.
    fn found_values(&self, name: &str, shape: &Shape<'_>, listed: Option<&Link>) -> Vec<Expr> {
        let (outline, at) = (self.templates.operation_index.outline(self.id), position_of(self.operation(), name));
        let is_chosen_by_caller = self.is_chosen_by_caller(name);
        let mut links = self.ranked_links(name, shape, &outline[..at]);
        links.retain(|(rank, _)| *rank < LISTED_RANK || !is_chosen_by_caller);
        links.sort_by_key(|(rank, _)| *rank);
        let has_no_maker = links.first().is_none_or(|(rank, _)| *rank >= LISTED_RANK);
        let pooled = self.pooled(name, "", shape, &Members::new()).into_iter();
        let (own, others): (Vec<_>, Vec<_>) = pooled
            .filter(|_| (has_no_maker || self.searches_deeply) && !is_chosen_by_caller)
            .partition(|it| it.links().iter().all(|link| link.owned));
        let (own, others) = (own.into_iter().take(2), others.into_iter().take(2));
        let ranked = links.iter().map(|(_, link)| Expr::Link(link.clone()));
        let likeliest = own.clone().filter(|_| has_no_maker).chain(ranked).chain(others.clone());
        let mut found: Vec<Expr> = likeliest.take(MAX_CANDIDATES).collect();
        if let Some(listed) = listed {
            let is_made = |link: &Link| link.owned && link.part != Part::Path && self.templates.creates(link.operation);
            let made = found.iter().take_while(|it| it.links().into_iter().all(is_made)).count();
            found.insert(made.min(2), Expr::Link(listed.clone()));
        }
        if self.searches_deeply {
            // The likeliest may all be from one call, and that the wrong one.
            let is_first_of_source =
                |at: &usize| links[..*at].iter().all(|(_, it)| it.operation != links[*at].1.operation);
            let firsts = (0..links.len()).filter(is_first_of_source).map(|at| Expr::Link(links[at].1.clone()));
            // No call makes an episode, but the reply about a series may show one.
            let collection = outline[..at].last().filter(|it| has_no_maker && !is_chosen_by_caller && *it != "{}");
            let shown = collection.map(|it| self.pooled(name, &words::noun(it), shape, &Members::new()));
            found.extend(shown.into_iter().flatten().take(2));
            found.extend(firsts.take(MAX_CANDIDATES).chain(own).chain(others));
        }
        found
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
        let namesake = templates.path_values.anywhere(name).map(|it| &it.link).filter(|_| !self.is_generic(name));
        let rank = |link: &Link| if operation_index.only_reads(link.operation) { LISTED_RANK } else { NAMESAKE_RANK };
        elsewhere.extend(namesake.map(|link| (rank(link), link.clone())));
        // A name that was chosen in another path means nothing in this one, if this one can make its own.
        let makes_its_own = operation_index
            .on_items_of(parent)
            .iter()
            .any(|&id| matches!(&*self.spec.operations[id].usual_method, "PUT" | "POST"));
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
        if self.searches_deeply && own_place.iter().all(|it| !templates.is_maker(it.call.operation)) {
            // `DELETE /rules/{id}` may take what `POST /rules/{group}/allow` has made.
            let below = self.reached(operation_index.below(parent)).into_iter().filter(is_maker);
            links.extend(below.filter(|_| !parent.is_empty()).flat_map(|maker| ranked(maker, name, LISTED_RANK)));
            // And `/media/files/{id}` what `POST /media` has.
            let above = parent.split_last().map(|(_, it)| it).filter(|it| it.last().is_some_and(|last| last != "{}"));
            let above = self.reached(above.into_iter().flat_map(|it| operation_index.at(it)).copied()).into_iter();
            links.extend(above.filter(is_maker).flat_map(|maker| ranked(maker, name, LISTED_RANK - 1)));
        }
        links.extend(self.tokens_of_own_things(name).into_iter().map(|link| (NOUN_RANK, link)));
        // A text, unlike a small number, does not fit by chance.
        let is_text = |it: &&PathValue| it.link.owned && !self.is_number(&Expr::Link(it.link.clone()));
        let bland = templates.path_values.anywhere(name).filter(|_| links.is_empty() && self.searches_deeply);
        links.extend(bland.filter(is_text).map(|it| (NAMESAKE_RANK, it.link.clone())));
        links
    }

    /// `/albums/shared/{token}` takes the `shareToken` of an album. The pool holds no value of such a name.
    fn tokens_of_own_things(&self, name: &str) -> Vec<Link> {
        if !Secrets::is_sensitive_name(name) {
            return Vec::new();
        }
        let (templates, ending) = (self.templates, words::split(name).pop().unwrap_or_default());
        let nouns = words::path_nouns(&self.operation().path);
        let makers = nouns.iter().flat_map(|noun| templates.makers_of(noun, self.id));
        let tokens = |maker: &RequestTemplate| {
            let operation = maker.call.operation;
            let shown = leaves(maker.sample.part(Part::Reply), 2).into_iter().map(|(keys, _)| keys);
            let link = |keys| Link { operation, part: Part::Reply, keys, owned: true, is_second: false };
            shown.filter(|keys| words::ends_in(last_name(keys), &ending)).map(link).collect::<Vec<_>>()
        };
        let is_own = |id| templates.creates(id) && templates.makes_own(id) && !templates.is_login(id);
        makers.filter(|maker| is_own(maker.call.operation)).flat_map(tokens).collect()
    }

    /// Whether a parameter's name says nothing of what it names.
    fn is_generic(&self, name: &str) -> bool {
        among(&squash(name), BLAND_NAMES) || self.templates.operation_index.names_several_kinds(name)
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
}

/// What a server mostly calls the one tenant, project or namespace that it starts with.
fn first_of_a_kind(shape: &Shape<'_>) -> Option<Expr> {
    match shape.json_type() {
        Some(JsonType::Integer | JsonType::Number) => Some(Expr::Literal(1.into())),
        _ => shape.format().is_none().then(|| Expr::text("default")),
    }
}
