//! Works out which earlier call has the value that a key such as `productId` asks for.

use antigen_api_client::{Api, TokenSource};
use antigen_base::{Secrets, pattern};
use antigen_openapi::{JsonType, Location, Operation, Shape, Spec, parameter_names};
use antigen_ownership::{Effect, Index, is_identity};
use serde_json::Value;

use super::field_names::is_list_of_ids;
use super::identifiers::{identifiers, stated};
use super::needs::DESCRIBING_WORDS;
use super::scalars;
use crate::call::{Call, Expr, Link, Members, OperationId, Part};
use crate::namesakes::Namesakes;
use crate::pool::{IDENTIFIERS, singular_words};
use crate::request_templates::{RequestTemplate, RequestTemplates};
use crate::samples::{SampleFile, TEXT};
use crate::value::{Key, last_name, leaves};
use crate::words::{self, among, squash};

const MAX_SIBLINGS: usize = 3;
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
    /// Whether the calls that may change what other tests have made are being tried, so that one may build on another.
    pub goes_wide: bool,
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

    /// What the spec's own `links` say.
    pub(super) fn stated(&self, name: &str) -> Option<Expr> {
        let links = self.templates.operation_index.links_to(self.id).iter().filter(|(_, link)| link.parameter == name);
        let found =
            links.filter_map(|(from, it)| stated(self.templates, self.templates.reached.get(from)?, &it.expression));
        found.min_by_key(|link| !link.owned).map(Expr::Link)
    }

    pub(super) fn reached(&self, ids: impl IntoIterator<Item = OperationId>) -> Vec<&'a RequestTemplate> {
        ids.into_iter().filter_map(|id| self.templates.reached.get(&id)).collect()
    }

    /// A parameter mostly has its description beside its schema, and not in it. Its choices may stand in the operation's.
    pub(super) fn description<'s>(&'s self, key: &str, shape: &Shape<'s>) -> &'s str {
        let lists_choices = |sentence: &&str| {
            let said = singular_words(sentence);
            singular_words(key).iter().all(|word| said.contains(word)) && scalars::described_values(sentence).len() > 1
        };
        let of_operation =
            || pattern!(r"\.\s|\n\n").split(self.operation().description.as_deref()?).find(lists_choices);
        let of_parameter = || {
            let parameter = self.operation().parameters.iter().find(|it| it.name == key)?;
            parameter.description.as_deref().or_else(|| parameter.required.then(of_operation)?)
        };
        shape.description().or_else(of_parameter).unwrap_or_default()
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
        let mut candidates = scalars::candidates(key, self.description(key, shape), shape, examples);
        candidates.retain(|value| !self.holds_secret(value));
        candidates.splice(..0, self.announced_size(key, shape));
        if candidates.is_empty() { vec![Expr::Uuid] } else { candidates }
    }

    /// A call that begins an upload says how long the file is that a later call will send.
    fn announced_size(&self, key: &str, shape: &Shape<'_>) -> Option<Expr> {
        let operation = self.operation();
        let is_size = operation.usual_method == "POST"
            && words::mentions(&operation.path, "upload uploads")
            && words::ends_in(key, "size length bytes")
            && shape.json_type() == Some(JsonType::Integer);
        let size = is_size.then(|| TEXT.bytes().len())?;
        Some(Expr::Literal(size.into())).filter(|value| shape.limits().allows(size as f64) && self.fits(value, shape))
    }

    /// The choices that the spec lists for the same name in another place.
    pub fn of_namesakes(&self, key: &str, shape: &Shape<'_>) -> Vec<Expr> {
        let is_plain_text = matches!(shape.json_type(), None | Some(JsonType::String))
            && shape.format().is_none()
            && shape.allowed_values().is_empty();
        if !is_plain_text {
            return Vec::new();
        }
        let namesakes = self.templates.namesakes.get_or_init(|| Namesakes::of(self.spec));
        namesakes.values(self.templates.operation_index.subject(self.id), key).map(|text| Expr::text(text)).collect()
    }

    /// Whether a value is of the type that the spec asks for, and one of its choices if it has any.
    pub fn fits(&self, value: &Expr, shape: &Shape<'_>) -> bool {
        let known = match value {
            Expr::Literal(value) => Some(value),
            Expr::Link(link) => self.templates.sample_value(link),
            _ => None,
        };
        let is_word = known.and_then(Value::as_str).is_some_and(|text| text.parse::<f64>().is_err());
        let wants_number = matches!(shape.json_type(), Some(JsonType::Integer | JsonType::Number));
        let allowed = shape.allowed_values();
        !(wants_number && is_word) && (allowed.is_empty() || known.is_some_and(|it| allowed.contains(it)))
    }

    /// The version of the thing at `path`: as a read gives it, or where there is no read, as its maker did.
    pub fn etag(&self, path: &Members) -> Expr {
        let operation_index = &self.templates.operation_index;
        let has_read = operation_index
            .at(operation_index.outline(self.id))
            .iter()
            .any(|&id| self.spec.operations[id].usual_method == "GET");
        let maker = Call { path: path.clone(), ..Call::default() }.target().filter(|_| !has_read);
        let link = |operation| Link {
            operation,
            part: Part::Header,
            keys: vec![Key::name("etag")],
            owned: false,
            is_second: false,
        };
        maker.map_or(Expr::CurrentETag, |maker| Expr::Link(link(maker)))
    }

    pub fn holds_secret(&self, value: &Expr) -> bool {
        matches!(value, Expr::Literal(Value::String(text)) if self.secrets.mask(text) != *text)
    }

    /// The fields of what a POST adds to its collection, going by the update, the read or the reply.
    pub fn item_shape(&self) -> Option<Shape<'a>> {
        let operation_index = &self.templates.operation_index;
        let on_items = operation_index.on_items_of(operation_index.outline(self.id)).iter();
        let on_items =
            on_items.filter(|_| self.operation().usual_method == "POST").map(|&id| &self.spec.operations[id]);
        let sent = on_items.clone().filter_map(|it| Some(self.spec.shape(it.body.as_ref()?.schema)));
        let shown =
            on_items.filter(|it| it.usual_method == "GET").map(|it| self.spec.response_shape(it, it.success_status()));
        let own = self.spec.response_shape(self.operation(), self.operation().success_status());
        let own = (self.index.effect(self.id) == Effect::Create).then_some(own);
        let unwrapped = |shape: Shape<'a>| match shape.declared_keys()[..] {
            [key] if operation_index.is_wrapper(key) => shape.member(key),
            _ => self.spec.envelope().filter(|key| shape.declares(key)).map_or(shape.clone(), |key| shape.member(key)),
        };
        sent.chain(shown.chain(own).map(unwrapped)).find(|shape| !shape.writable_keys().is_empty())
    }

    /// The `code` of a new thing is that of a locale, if such things are found at `/{localeCode}`.
    pub fn kind_in_item_path(&self, key: &str) -> Option<String> {
        let operation_index = &self.templates.operation_index;
        let on_items = operation_index.on_items_of(operation_index.outline(self.id)).iter();
        let mut names = on_items.filter_map(|&id| parameter_names(&self.spec.operations[id].path).last());
        names.find_map(|name| words::referred_noun(name).filter(|_| words::split(name).last() == Some(&squash(key))))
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
        operation.usual_method == "POST" && key != "id" && names.any(|name| name == key)
    }

    /// Whether the calls on what this one makes must say `key` again, as where each thing is found only by its owner.
    pub fn is_asked_for_again(&self, key: &str) -> bool {
        let operation_index = &self.templates.operation_index;
        let asks = |&id: &OperationId| {
            self.spec.operations[id].parameter(Location::Query, key).is_some_and(|parameter| parameter.required)
        };
        self.operation().usual_method == "POST"
            && operation_index.on_items_of(operation_index.outline(self.id)).iter().any(asks)
    }

    /// What the thing at `path` was sent under such a key.
    pub fn said_before(&self, key: &str, path: &Members) -> Option<Expr> {
        let operation = Call { path: path.clone(), ..Call::default() }.target()?;
        let link = Link { operation, part: Part::Sent, keys: vec![Key::name(key)], owned: false, is_second: false };
        let is_fresh = self.made_with(key, path)?.is_fresh() && self.templates.sample_value(&link).is_some();
        (is_fresh && Linker { id: operation, ..*self }.is_asked_for_again(key)).then_some(Expr::Link(link))
    }

    /// Less certain values for `key`: what the path or its set-up has under that name, or a thing that it describes.
    pub fn hints(&self, key: &str, shape: &Shape<'_>, path: &Members) -> Vec<Expr> {
        let templates = self.templates;
        let set_up = templates.set_up(&Call { path: path.clone(), ..Call::default() });
        let field_of = |sources: &[OperationId], fits: &dyn Fn(&str) -> bool| {
            sources.iter().rev().find_map(|&operation| {
                let found = leaves(templates.reached[&operation].sample.part(Part::Reply), 2);
                let is_text = matches!(shape.json_type(), Some(JsonType::String) | None);
                let (keys, _) =
                    found.into_iter().find(|(keys, value)| fits(last_name(keys)) && value.is_string() == is_text)?;
                Some(Expr::Link(Link { operation, part: Part::Reply, keys, owned: false, is_second: false }))
            })
        };
        let field = |fits: &dyn Fn(&str) -> bool| field_of(&set_up, fits);
        let is_address = |value: &Expr| {
            self.operation().usual_method != "POST" && value.links().iter().any(|link| last_name(&link.keys) == key)
        };
        let in_path = path.iter().rev().filter(|(name, value)| (name == key || is_address(value)) && !value.is_fresh());
        let mut hints: Vec<Expr> = in_path.map(|(_, value)| value.clone()).collect();
        hints.extend(field(&|name| name == key).filter(|_| !is_identity(key)));
        // `expectedVersion` is the `version` that the thing has now.
        let is_state = |name: &str| !is_identity(name) && !among(name, BLAND_NAMES);
        let sources = [self.reads_above(), set_up.clone()].concat();
        hints.extend(field_of(&sources, &|name| is_state(name) && name != key && words::ends_in(key, name)));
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

    /// The reads of a thing that has no id, at or above this change's address. The nearest comes last.
    fn reads_above(&self) -> Vec<OperationId> {
        let operation_index = &self.templates.operation_index;
        if operation_index.only_reads(self.id) {
            return Vec::new();
        }
        let outline = operation_index.outline(self.id);
        let above = (1..=outline.len()).flat_map(|length| operation_index.at(&outline[..length])).copied();
        let is_single = |read: &&RequestTemplate| {
            self.spec.operations[read.call.operation].usual_method == "GET"
                && read.call.path.is_empty()
                && operation_index.on_items_of(operation_index.outline(read.call.operation)).is_empty()
                && self.cost_of(read.call.operation, &[]) == Some(1)
        };
        self.reached(above).into_iter().filter(is_single).map(|read| read.call.operation).collect()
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

    /// A reference that the server has given the thing at `path`. An update that sent another would move the thing.
    pub fn assigned(&self, key: &str, path: &Members) -> Option<Expr> {
        let operation = Call { path: path.clone(), ..Call::default() }.target()?;
        let link = Link { operation, part: Part::Reply, keys: vec![Key::name(key)], owned: false, is_second: false };
        let is_assigned = matches!(&*self.operation().usual_method, "PUT" | "PATCH")
            && words::referred_noun(key).is_some()
            && words::ends_in(key, "id uuid")
            && self.made_with(key, path).is_none()
            && self.templates.sample_value(&link).is_some_and(|it| it.is_string() || it.is_number());
        is_assigned.then_some(Expr::Link(link))
    }

    /// The id of a thing that the path speaks of and does not name: `POST /orders/archive` takes those of orders.
    pub fn subject_id(&self, shape: &Shape<'_>) -> Option<Expr> {
        self.subject_named("id", shape)
    }

    /// The same thing, by the identifier that `key` asks for.
    fn subject_named(&self, key: &str, shape: &Shape<'_>) -> Option<Expr> {
        let (templates, operation_index) = (self.templates, &self.templates.operation_index);
        let outline = operation_index.outline(self.id);
        // `POST /posts/{id}/tags` adds the tags whose ids it is given.
        let adds_existing = is_list_of_ids(key) && outline.iter().any(|segment| segment == "{}");
        if self.index.effect(self.id) == Effect::Create && !adds_existing {
            return None;
        }
        let lengths = (1..=outline.len()).rev().take_while(|&length| outline[length - 1] != "{}");
        let sources = lengths.flat_map(|length| {
            let noun = words::noun(&outline[length - 1]);
            let makers: Vec<_> = words::endings(&noun).flat_map(|noun| templates.makers_of(noun, self.id)).collect();
            // An entry of a list may be somebody else's, so it is only read.
            let lists = operation_index.at(&outline[..length]).iter().copied();
            let lists = lists.filter(|&list| operation_index.only_reads(list) && operation_index.only_reads(self.id));
            makers.into_iter().filter(|maker| templates.creates(maker.call.operation)).chain(self.reached(lists))
        });
        let mut usable = sources.filter(|source| self.cost_of(source.call.operation, &[]).is_some());
        let best =
            usable.find_map(|it| identifiers(templates, it, key, shape).into_iter().min_by_key(|(rank, _)| *rank));
        best.map(|(_, link)| Expr::Link(link))
    }

    /// What the calls beside this one have made: `POST /notes/get` takes the name that `POST /notes/upsert` was given.
    pub fn of_siblings(&self, key: &str, shape: &Shape<'_>) -> Vec<Expr> {
        let (templates, operation_index) = (self.templates, &self.templates.operation_index);
        let is_identifier = IDENTIFIERS.contains(&&*words::singular(&squash(key)));
        let Some((last, parent)) = operation_index.outline(self.id).split_last() else { return Vec::new() };
        if !self.searches_deeply || !is_identifier || last == "{}" || self.index.effect(self.id) == Effect::Create {
            return Vec::new();
        }
        let is_sibling = |&id: &OperationId| {
            operation_index.outline(id).len() == parent.len() + 1
                && templates.is_maker(id)
                && self.cost_of(id, &[]).is_some()
        };
        let noun = |id| operation_index.subject(id).rsplit(' ').next();
        let best = |sibling: &RequestTemplate| {
            let (rank, link) = identifiers(templates, sibling, key, shape).into_iter().min_by_key(|(rank, _)| *rank)?;
            Some(((noun(link.operation) != noun(self.id), !templates.creates(link.operation), rank), link))
        };
        let siblings = self.reached(operation_index.below(parent).filter(is_sibling));
        let mut links: Vec<_> = siblings.into_iter().filter_map(best).collect();
        links.sort_by_key(|(rank, _)| *rank);
        links.into_iter().take(MAX_SIBLINGS).map(|(_, link)| Expr::Link(link)).collect()
    }

    /// The value for a key of the body or query that refers to something else.
    pub fn for_key(&self, key: &str, shape: &Shape<'_>, path: &Members, depth: usize) -> Option<Expr> {
        let (operation, subject) = (self.operation(), self.templates.operation_index.subject(self.id));
        let is_bare_id = among(&squash(key), "id uuid pk") && depth <= 1 || is_list_of_ids(key) && depth <= 2;
        let is_own_id = key == "id" && depth <= 1 && operation.usual_method != "POST";
        if is_own_id && let Some((_, id @ Expr::Link(_))) = path.last() {
            return Some(id.clone());
        }
        if let Some(link) = self.stated(key) {
            return Some(link);
        }
        if is_bare_id && let Some(id) = self.subject_named(key, shape) {
            return Some(id);
        }
        let wanted = if is_own_id { subject.to_owned() } else { words::referred_noun(key)? };
        // `POST /teams` chooses its `teamId`, where `POST /projects/{id}/teams` adds a team that is there.
        if operation.usual_method == "POST" && wanted == subject && path.is_empty()
            || !shape.allowed_values().is_empty()
        {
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
