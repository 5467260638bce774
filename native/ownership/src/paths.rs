//! Finds what a request acts on, and refuses one whose path names something of somebody else's.

use antigen_openapi::words::{self, squash};
use antigen_openapi::{JsonType, Location, Shape, parameter_names};
use percent_encoding::percent_decode_str;

use crate::field_names::is_party;
use crate::fields::{fields, id_of};
use crate::random::is_random;
use crate::things::Thing;
use crate::{Check, Effect, Reason, Role};

/// No table that Antigen meets has counted this far.
pub(crate) const UNUSED_IDS_FROM: i64 = 1_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// A read, a login, or an action on an account that the run signed up or on a thing that is not there.
    None,
    /// An own thing, or a part of it.
    Own(usize),
    /// A thing that is not there yet, below this own thing if any.
    New(Option<usize>),
}

impl Target {
    pub fn own_thing(self) -> Option<usize> {
        match self {
            Self::Own(thing) => Some(thing),
            Self::New(holder) => holder,
            Self::None => None,
        }
    }
}

/// A parameter of the path, with its value in one request.
pub(crate) struct Step<'a> {
    pub name: &'a str,
    pub value: String,
    /// Among the segments of the template.
    pub position: usize,
    /// The request's path up to this segment, and up to the one before.
    pub path: String,
    pub collection: String,
    /// The last fixed segment before it.
    pub literal: &'a str,
    /// Whether another parameter follows at once, as in `/{owner}/{repo}`.
    pub is_partial: bool,
}

impl<'a> Check<'a> {
    pub(crate) fn steps(&self) -> Vec<Step<'a>> {
        let (template, request) = (&self.index.operation(self.operation).path, &self.request.path);
        let (template, given) =
            (words::segments(template), words::segments_like(template, request).unwrap_or_default());
        let mut ends = vec![0];
        for segment in &given {
            let start = ends[ends.len() - 1];
            ends.push(start + request[start..].find(segment).unwrap_or(0) + segment.len());
        }
        let path = |length: usize| request[..ends[length]].to_owned();
        let step = |(at, (segment, text)): (usize, (&&'a str, &&str))| {
            let (before, after) = (segment.split('{').next()?, segment.rsplit('}').next()?);
            let text = text.strip_prefix(before).and_then(|it| it.strip_suffix(after)).unwrap_or(text);
            Some(Step {
                name: parameter_names(segment).next()?,
                value: percent_decode_str(text).decode_utf8_lossy().into_owned(),
                position: at,
                path: path(at + 1),
                collection: path(at),
                literal: template[..at].iter().rfind(|it| !it.contains('{')).copied().unwrap_or_default(),
                is_partial: template.get(at + 1).is_some_and(|next| next.contains('{')),
            })
        };
        template.iter().zip(&given).enumerate().filter_map(step).collect()
    }

    pub(crate) fn find_target(&mut self, absent_key: &mut Option<String>) -> Result<Target, Reason> {
        let (steps, operation) = (self.steps(), self.index.operation(self.operation));
        let ends_in_key = words::ends_in_parameter(&operation.path);
        // The parameters before the first own thing must be where that thing lives.
        let (mut own, mut parents) = (None, Vec::<&Step<'_>>::new());
        for (at, step) in steps.iter().enumerate() {
            let refuse = |step: &Step<'_>| Err(Reason::OthersInPath(step.name.to_owned()));
            if let Some(thing) = self.own_thing(&steps[..=at]) {
                let home = &self.state.things.all[thing].parents;
                let stranger = parents.drain(..).find(|it| !it.is_partial && !home.contains(&it.value));
                if let Some(stranger) = stranger.filter(|it| !self.is_constant(it)) {
                    return refuse(stranger);
                }
                own = Some(thing);
            } else if own.is_some_and(|thing| self.is_part_of(thing, step)) {
            } else if ends_in_key && at + 1 == steps.len() && self.is_absent(step, own.is_some()) {
                *absent_key = (!is_random(&step.value) && operation.method != "DELETE").then(String::new);
                return self.check_parents(&parents).map(|()| Target::New(own));
            } else if at + 1 == steps.len() && self.is_surely_absent(step) {
                let target = if self.effect() == Effect::Create { Target::New(own) } else { Target::None };
                return self.check_parents(&parents).map(|()| target);
            } else if own.is_some() && !step.is_partial {
                return refuse(step);
            } else {
                parents.push(step);
            }
        }
        match (self.effect(), own, parents.iter().find(|it| !self.is_constant(it))) {
            (Effect::Create, ..) => self.check_parents(&parents).map(|()| Target::New(own)),
            (.., Some(stranger)) => Err(Reason::OthersInPath(stranger.name.to_owned())),
            (_, Some(thing), _) => Ok(Target::Own(thing)),
            (Effect::Login, ..) if self.logs_into_own_account() => Ok(Target::None),
            _ if self.has_own_account() && self.index.is_about_caller(self.operation) => Ok(Target::None),
            _ => self.target_in_body().map(Target::Own).ok_or(Reason::NoOwnTarget),
        }
    }

    /// The own thing that the last of `steps` names.
    pub(crate) fn own_thing(&mut self, steps: &[Step<'_>]) -> Option<usize> {
        let (step, before) = steps.split_last()?;
        let outline = words::outline(&self.index.operation(self.operation).path);
        let outline = outline[..=step.position].join("/");
        // Thousands of own things may have the number 1, and one read serves for all.
        let mut read = None;
        self.note_second_id(step);
        for candidate in self.state.things.named(&step.value) {
            let things = &self.state.things;
            let thing = &things.all[candidate];
            let field = thing.identifiers.iter().find(|(_, value)| *value == step.value)?.0.clone();
            let is_same_kind = [step.literal, step.name].iter().any(|it| thing.is_a(&noun_of(it)));
            let is_at_home = before.iter().all(|it| thing.parents.contains(&it.value) || is_random(&it.value));
            let is_in_place = thing.collection == step.collection || is_same_kind && is_at_home;
            let address = (thing.maker, field, outline.clone());
            if is_random(&step.value) && (is_in_place || self.state.random.was_sent(&step.value)) {
                return Some(candidate);
            }
            // The server may have given the number of a deleted thing to somebody else's.
            if thing.is_deleted || !is_in_place && !is_at_home {
                continue;
            }
            let is_likeliest = thing.id() == Some(&step.value) || squash(&address.1) == squash(step.name);
            if things.proved_addresses.contains(&address) || self.reader.is_none() {
                return Some(candidate);
            }
            let is_own = match read.get_or_insert_with(|| self.get(&step.path)) {
                Some(reply) if reply.succeeded() => self.shows(candidate, &reply.body, is_in_place),
                Some(reply) if reply.says_absent() => false,
                _ if is_in_place && is_likeliest => return Some(candidate),
                _ => false,
            };
            if is_own {
                self.state.things.proved_addresses.insert(address);
                return Some(candidate);
            }
        }
        None
    }

    /// A field such as `externalId` may name its thing or another. A read at that address tells which.
    fn note_second_id(&mut self, step: &Step<'_>) {
        let things = &self.state.things;
        if !is_random(&step.value) || !things.named(&step.value).is_empty() {
            return;
        }
        let field_in = |(at, thing): (usize, &Thing)| {
            let is_at_hand = !thing.is_deleted && thing.collection == step.collection;
            let fields = thing.shown.iter().filter(|(_, value)| is_at_hand && **value == step.value);
            Some((at, fields.map(|(field, _)| field).min()?.clone()))
        };
        let Some((thing, field)) = things.all.iter().enumerate().rev().find_map(field_in) else { return };
        let Some(reply) = self.get(&step.path).filter(|reply| reply.succeeded()) else { return };
        let id = id_in_reply(&reply.body);
        if id.is_some() && id.as_deref() == self.state.things.all[thing].id() {
            self.state.things.add_identifier(thing, &field, step.value.clone());
        }
    }

    fn shows(&self, thing: usize, body: &serde_json::Value, is_in_place: bool) -> bool {
        let thing = &self.state.things.all[thing];
        let is_mark = |text: &String| self.state.random.was_sent(text) && thing.shown.values().any(|it| it == text);
        let own_fields = fields(body).into_iter().filter(|field| field.names.len() <= 2 && !field.is_in_list);
        let id = id_in_reply(body);
        own_fields.map(|field| field.text()).any(|text| is_mark(&text)) || is_in_place && id.as_deref() == thing.id()
    }

    /// A branch of an own repository is a part of it. A user who is named below it is not.
    fn is_part_of(&self, thing: usize, step: &Step<'_>) -> bool {
        let mut lineage = std::iter::successors(Some(thing), |&thing| self.state.things.all[thing].holder);
        self.is_constant(step)
            || self.is_own_member(step)
            || self.state.random.was_sent(&step.value) && self.index.operation(self.operation).method != "PUT"
            || !self.is_independent(step)
                && lineage.any(|thing| self.state.things.all[thing].parts.contains(&step.value))
    }

    /// In `/teams/{team}/users/{user}`, the number of a user that the run has made.
    fn is_own_member(&self, step: &Step<'_>) -> bool {
        let (things, noun) = (&self.state.things, noun_of(step.literal));
        let is_member = |thing: &Thing| thing.parents.is_empty() && thing.nouns.first() == Some(&noun);
        things.find(&noun, &step.value).is_some_and(|it| is_member(&things.all[it]))
    }

    /// Whether a parameter names a kind of thing that also stands on its own.
    fn is_independent(&self, step: &Step<'_>) -> bool {
        [step.literal, step.name].map(noun_of).iter().any(|noun| is_party(noun) || self.index.is_top_kind(noun))
    }

    /// An action on an id that the run made up, and that the server says it does not know, has nothing to act on.
    fn is_surely_absent(&mut self, step: &Step<'_>) -> bool {
        let is_unused_number = step.value.parse::<i64>().is_ok_and(|number| number >= UNUSED_IDS_FROM);
        let is_unused = self.state.random.is_made_up(&step.value) || is_unused_number;
        is_unused
            && words::ends_in(step.name, "id uuid pk")
            && self.get(&step.path).is_some_and(|reply| reply.status == 404)
    }

    fn is_absent(&mut self, step: &Step<'_>, is_below_own: bool) -> bool {
        let is_unused_number = step.value.parse::<i64>().is_ok_and(|number| number >= UNUSED_IDS_FROM);
        let is_unused = self.state.random.is_made_up(&step.value) || is_unused_number;
        // A number or a name that nothing has may still be an argument, as in `/logs/before/{time}`.
        let is_key = words::singular(step.literal) != step.literal
            && (self.shape_of(step).json_type() == Some(JsonType::String) || words::ends_in(step.name, "id"))
            && !words::mentions(step.name, "before after since until date time pattern prefix query");
        let things = &self.state.things;
        let was_deleted = things.named(&step.value).iter().any(|&it| things.all[it].collection == step.collection);
        // What is absent from an own thing may be somebody else's, as a user is who has yet to join a team.
        let may_exist_elsewhere = self.is_independent(step) || step.value.parse::<i64>().is_ok();
        let may_be_others = is_below_own && !is_unused && !was_deleted && may_exist_elsewhere;
        match self.get(&step.path) {
            _ if may_be_others || self.is_constant(step) => false,
            Some(reply) if reply.says_absent() => true,
            Some(reply) if reply.succeeded() && id_of(&reply.body).is_some() => is_unused && is_below_own,
            _ => is_unused && (is_key || is_below_own) || was_deleted,
        }
    }

    /// A thing may be added below what the user named, and below what no operation changes.
    fn check_parents(&mut self, parents: &[&Step<'_>]) -> Result<(), Reason> {
        for step in parents {
            let is_reference_data =
                self.state.tripwire.is_reference_data(&noun_of(step.literal), &step.value, self.index);
            if !is_reference_data && !self.is_constant(step) && !self.is_given(&step.value) {
                return Err(Reason::OthersInPath(step.name.to_owned()));
            }
        }
        Ok(())
    }

    /// `POST /users/ban` acts on the user that its body must name. An optional filter does not count: a server that
    /// ignores it would act on everything.
    fn target_in_body(&self) -> Option<usize> {
        let operation = self.index.operation(self.operation);
        let nouns = words::path_nouns(&operation.path);
        let body = self.index.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let in_body = fields(&self.request.body).into_iter().filter(|field| {
            let is_required = body.requires(field.name()) || field.name() == "id" && operation.method != "DELETE";
            field.names.len() == 1 && is_required && self.request.body.is_object()
        });
        let is_required = |name: &str| operation.parameter(Location::Query, name).is_some_and(|it| it.required);
        let in_query = self.request.query.iter().filter(|(name, _)| is_required(name)).cloned();
        in_body.map(|field| (field.name().to_owned(), field.text())).chain(in_query).find_map(|(name, value)| {
            let is_id = matches!(
                self.index.role(self.operation, &[&name], &Shape::unknown()),
                Role::Reference(_) | Role::PossibleReference(_)
            );
            let thing = nouns.iter().find_map(|noun| {
                self.state.things.find(noun, &value).filter(|&it| self.state.things.all[it].is_a(noun))
            })?;
            (is_id || self.state.random.was_sent(&value)).then_some(thing)
        })
    }

    /// A wrong password for somebody else's name could lock that account.
    fn logs_into_own_account(&self) -> bool {
        let mut names = fields(&self.request.body).into_iter().filter(|field| !crate::is_password(field.name()));
        names.any(|field| self.state.random.is_made_up(&field.text()))
    }

    pub(crate) fn is_given(&self, text: &str) -> bool {
        self.api.values.iter().any(|given| fields(&given.value).iter().any(|field| field.text() == text))
    }

    fn is_constant(&self, step: &Step<'_>) -> bool {
        self.shape_of(step).allowed_values().iter().any(|value| fields(value).iter().any(|it| it.text() == step.value))
    }

    fn shape_of(&self, step: &Step<'_>) -> Shape<'a> {
        let parameter = self.index.operation(self.operation).parameter(Location::Path, step.name);
        self.index.spec.shape(parameter.and_then(|parameter| parameter.schema))
    }
}

fn id_in_reply(body: &serde_json::Value) -> Option<String> {
    [body, &body["data"]].into_iter().find_map(id_of)
}

/// `user` for `users` and for `userId`.
fn noun_of(name: &str) -> String {
    let mut parts = words::split(name);
    if parts.len() > 1 {
        parts.pop_if(|last| words::among(last, "id uuid pk name slug key number code"));
    }
    words::noun(&parts.join(" "))
}
