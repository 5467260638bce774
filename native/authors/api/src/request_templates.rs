//! What exploring has learned: for each operation that was reached, one call that works.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use antigen_openapi::Spec;
use antigen_ownership::{Ownership, destroys};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::call::{Actor, Call, Change, EarlierField, Expr, Link, OperationId, Part, SetUpCall};
use crate::listing::Listing;
use crate::namesakes::Namesakes;
use crate::operation_index::OperationIndex;
use crate::path_values::{PathValue, PathValues};
use crate::pool::{Pool, names_kind};
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves, plain_text, value_at};
use crate::words;

#[derive(Default)]
pub struct RequestTemplates {
    pub operation_index: OperationIndex,
    /// In the order in which they were reached.
    pub reached: IndexMap<OperationId, RequestTemplate>,
    /// For a call that makes or renames something, the call that deletes it.
    pub clean_ups: BTreeMap<OperationId, Call>,
    /// For a create or an update, a call with more optional fields than its template has.
    pub fullest: BTreeMap<OperationId, Call>,
    /// For a create whose body has alternatives, a call for each of the others, with its name.
    pub variants: BTreeMap<OperationId, Vec<(String, Call)>>,
    /// For a read, where it lists what its set-up made.
    pub listings: BTreeMap<OperationId, Listing>,
    /// How a test gets an account and a token of its own.
    pub session: Option<Session>,
    /// The user of antigen.yml who plays the stranger.
    pub stranger: Option<usize>,
    /// Whether a call has worked that names a thing by its address, as in `"author": "/authors/7"`.
    pub refers_by_address: bool,
    pub pool: Pool,
    pub path_values: PathValues,
    makers: BTreeSet<OperationId>,
    /// Worked out only once a request has been refused.
    pub namesakes: OnceLock<Namesakes>,
}

pub struct RequestTemplate {
    pub call: Call,
    /// The exchange that proved it.
    pub sample: Arc<Exchange>,
}

pub struct Session {
    pub token: Link,
    pub header: String,
    pub prefix: String,
    /// Whether tests act as the user of antigen.yml, and sign one up only for a call that changes its own account.
    pub is_occasional: bool,
}

impl RequestTemplates {
    pub fn new(spec: &Spec, ownership: &Ownership) -> Self {
        Self { operation_index: OperationIndex::of(spec, ownership), ..Self::default() }
    }

    pub fn call(&self, operation: OperationId) -> &Call {
        &self.reached[&operation].call
    }

    /// What a link gave in the exchange that proved its call.
    pub fn sample_value(&self, link: &Link) -> Option<&Value> {
        value_at(self.reached[&link.operation].sample.part(link.part), &link.keys)
    }

    /// How long the server takes for an ordinary request.
    pub fn median_duration(&self) -> Duration {
        let mut durations: Vec<_> = self.reached.values().map(|it| it.sample.duration).collect();
        durations.sort_unstable();
        durations.get(durations.len() / 2).copied().unwrap_or_default()
    }

    /// The calls that come before `call`, each after those that it needs itself.
    pub fn set_up(&self, call: &Call) -> Vec<OperationId> {
        self.set_up_calls(call).into_iter().map(|(operation, _)| operation).collect()
    }

    pub fn set_up_calls(&self, call: &Call) -> IndexSet<SetUpCall> {
        let mut order = IndexSet::new();
        self.add_set_up(call, &mut order);
        // What an earlier field refers to must be there before the step that sends it.
        let calls = order.iter().map(|&(step, _)| self.call(step)).chain([call]);
        let fields = calls.flat_map(|it| &it.earlier_fields).filter(|it| order.contains(&(it.operation, false)));
        let sources: Vec<_> = fields.flat_map(|it| it.value.links()).map(|link| link.operation).collect();
        if !sources.is_empty() {
            let logins = call.after.iter().copied().filter(|&earlier| self.is_login(earlier));
            let after = logins.chain(sources).collect();
            let rest = std::mem::take(&mut order);
            self.add_set_up(&Call { after, ..Call::default() }, &mut order);
            order.extend(rest);
        }
        order.extend(call.again.map(|operation| (operation, true)));
        order
    }

    fn add_set_up(&self, call: &Call, order: &mut IndexSet<SetUpCall>) {
        let (login, others): (Vec<_>, Vec<_>) =
            call.after.iter().map(|&earlier| (earlier, false)).partition(|&(earlier, _)| self.is_login(earlier));
        for (earlier, is_second) in login.into_iter().chain(call.links().into_iter().map(Link::source)).chain(others) {
            if !order.contains(&(earlier, false)) {
                self.add_set_up(self.call(earlier), order);
            }
            order.extend([(earlier, false), (earlier, is_second)]);
        }
    }

    /// The optional fields that `call`, or a step of its set-up, needs of that set-up.
    pub fn earlier_fields(&self, call: &Call) -> Vec<EarlierField> {
        let set_up = self.set_up(call);
        let all = set_up.iter().map(|&step| self.call(step)).chain([call]).flat_map(|it| &it.earlier_fields);
        let mut fields: Vec<_> = all.filter(|field| set_up.contains(&field.operation)).cloned().collect();
        fields.sort_by_key(|field| (field.operation, field.key.clone()));
        fields.dedup_by_key(|field| (field.operation, field.key.clone()));
        fields
    }

    /// How the body of one step of its set-up differs from that step's template.
    pub fn changes_in_set_up(&self, call: &Call, step: OperationId) -> Vec<Change> {
        self.earlier_fields(call).iter().filter(|field| field.operation == step).map(EarlierField::change).collect()
    }

    /// What one user has made is deleted by that user, unless the delete needs another.
    pub fn clean_up_of(&self, call: &Call) -> Option<Call> {
        let delete = self.clean_ups.get(&call.operation)?;
        let is_by_maker = delete.actor == Actor::Owner && matches!(call.actor, Actor::User(_));
        Some(Call { actor: if is_by_maker { call.actor } else { delete.actor }, ..delete.clone() })
    }

    /// Whether a thing was made, and neither the request nor the reply has the value that its delete needs.
    pub fn cannot_delete(&self, made: &Exchange) -> bool {
        let is_lacking = |link: &Link| {
            link.operation == made.operation
                && matches!(link.part, Part::Reply | Part::Sent)
                && value_at(made.part(link.part), &link.keys).is_none_or(Value::is_null)
        };
        made.succeeded() && self.clean_ups.get(&made.operation).is_some_and(|it| it.links().into_iter().any(is_lacking))
    }

    pub fn is_login(&self, operation: OperationId) -> bool {
        self.session.as_ref().is_some_and(|session| session.token.operation == operation)
    }

    /// The session that every test uses that needs credentials.
    pub fn usual_session(&self) -> Option<&Session> {
        self.session.as_ref().filter(|session| !session.is_occasional)
    }

    /// The login that a test makes with what this operation has signed up.
    pub fn login_after(&self, sign_up: OperationId) -> Option<OperationId> {
        let login = self.usual_session()?.token.operation;
        self.set_up(self.call(login)).contains(&sign_up).then_some(login)
    }

    pub fn is_signed_in(&self, call: &Call) -> bool {
        call.after.iter().any(|&earlier| self.is_login(earlier))
    }

    /// Whether what it gives is the test's to change and delete.
    pub fn makes_own(&self, operation: OperationId) -> bool {
        let is_own = |template: &RequestTemplate| !template.sample.is_unproven || template.call.is_permitted;
        self.is_maker(operation) && self.reached.get(&operation).is_some_and(is_own)
    }

    /// Whether its reply is about a new thing. That of an action is mostly about the thing that it acts on.
    pub fn creates(&self, operation: OperationId) -> bool {
        self.is_maker(operation) && !self.operation_index.is_action(operation)
    }

    /// Whether it may bring something into being.
    pub fn is_maker(&self, operation: OperationId) -> bool {
        self.makers.contains(&operation)
    }

    /// The calls that make a `noun`, those with a path most like that of `near` first.
    pub fn makers_of(&self, noun: &str, near: OperationId) -> impl Iterator<Item = &RequestTemplate> + use<'_> {
        let candidates = self.operation_index.about(&["POST", "PUT"], noun, near).into_iter();
        candidates.filter(|id| self.is_maker(*id)).map(|id| &self.reached[&id])
    }

    pub fn learn(&mut self, spec: &Spec, call: Call, sample: Arc<Exchange>) {
        let (id, operation) = (call.operation, &spec.operations[call.operation]);
        for (at, segment) in words::segments(&operation.path).into_iter().enumerate() {
            for (name, value) in call.path.iter().filter(|(name, _)| segment.contains(&format!("{{{name}}}"))) {
                let Expr::Link(link @ Link { is_second: false, .. }) = value else { continue };
                let is_listed = self.operation_index.only_reads(link.operation);
                let (outline, sent) = (self.operation_index.outline(id), plain_text(&sample.path[name]));
                let is_confirmed = operation.usual_method == "GET"
                    && words::ends_in_parameter(&operation.path)
                    && leaves(sample.part(Part::Reply), 2).iter().any(|(_, shown)| plain_text(shown) == sent);
                self.path_values.learn(
                    &outline[..at],
                    name,
                    &PathValue { link: link.clone(), is_listed, is_confirmed },
                );
            }
        }
        self.refers_by_address |= call.body.iter().flat_map(Expr::members).any(|(_, value)| value.is_address());
        self.makers.extend(self.makes(spec, &call).then_some(id));
        let chosen = call.path.last().filter(|(_, value)| value.is_fresh() && self.is_maker(id));
        self.pool.add(&self.operation_index, chosen.map(|(name, _)| name.as_str()), &sample);
        self.reached.insert(id, RequestTemplate { call, sample });
        let makers = match operation.usual_method.as_str() {
            "DELETE" => {
                self.makers_of(self.operation_index.subject(id), id).map(|maker| maker.call.operation).collect()
            }
            _ => Vec::from_iter(self.is_maker(id).then_some(id)),
        };
        for maker in makers {
            self.clean_ups.extend(self.on_product_of(maker, "DELETE").map(|delete| (maker, delete)));
        }
    }

    /// A maker is a POST, or a PUT that chooses the id or the name itself.
    fn makes(&self, spec: &Spec, call: &Call) -> bool {
        let operation = &spec.operations[call.operation];
        match operation.usual_method.as_str() {
            _ if call.runs_alone && destroys(operation) => false,
            "POST" | "PUT" if call.path.last().is_some_and(|(_, id)| id.is_fresh()) => true,
            "POST" => {
                let ends_in_kind =
                    call.path.last().is_some_and(|(name, it)| names_kind(name) && matches!(it, Expr::Literal(_)));
                !self.operation_index.only_reads(call.operation)
                    && (ends_in_kind || !words::ends_in_parameter(&operation.path))
            }
            _ => self.puts_new_item(spec, call),
        }
    }

    /// Whether a call puts an item with a new name into a collection, which some APIs do in place of a POST.
    pub fn puts_new_item(&self, spec: &Spec, call: &Call) -> bool {
        let (operation, mut members) = (&spec.operations[call.operation], call.body.iter().flat_map(Expr::members));
        operation.usual_method == "PUT"
            && !words::ends_in_parameter(&operation.path)
            && members.any(|(key, value)| words::among(key, "id name key slug") && value.is_fresh())
            && !self.operation_index.on_items_of(self.operation_index.outline(call.operation)).is_empty()
    }

    /// The lists of the collection that an operation is at, or directly under.
    pub fn lists_emptied_by(&self, id: OperationId) -> impl Iterator<Item = OperationId> + use<'_> {
        let outline = self.operation_index.outline(id);
        let parent = outline.split_last().map(|(_, parent)| parent).filter(|parent| !parent.is_empty());
        let locations = [outline].into_iter().chain(parent);
        locations
            .flat_map(|location| self.operation_index.at(location))
            .copied()
            .filter(|&list| self.listings.contains_key(&list) && self.operation_index.only_reads(list))
    }

    /// The plainest call of this method on the one thing that `maker` makes.
    pub fn on_product_of(&self, maker: OperationId, method: &str) -> Option<Call> {
        if method == "DELETE" && !self.makes_own(maker) {
            return None;
        }
        let candidates = self.operation_index.about(&[method], self.operation_index.subject(maker), maker).into_iter();
        let on_items =
            candidates.filter(|&id| self.operation_index.outline(id).last().is_some_and(|last| last == "{}"));
        let calls = on_items.filter_map(|id| self.aimed_at(&self.reached.get(&id)?.call, &self.reached[&maker]));
        calls.min_by_key(|call| call.path.len())
    }

    /// `call`, turned from the thing that it was proved on to the one that `maker` makes.
    fn aimed_at(&self, call: &Call, maker: &RequestTemplate) -> Option<Call> {
        let Some((_, Expr::Link(Link { operation: proved_on, owned: true, is_second: false, .. }))) = call.path.last()
        else {
            return None;
        };
        let (id, at_hand) = (maker.call.operation, self.set_up(&maker.call));
        let is_permitted = call.is_permitted || maker.call.is_permitted;
        let mut aimed = Call { after: Vec::new(), is_permitted, ..call.clone() };
        for (_, value) in aimed.path.iter_mut().chain(&mut aimed.query) {
            match value {
                Expr::Link(link) if link.operation == *proved_on && !at_hand.contains(proved_on) => {
                    value_at(maker.sample.part(link.part), &link.keys).filter(|value| !value.is_null())?;
                    link.operation = id;
                }
                Expr::Link(link) if !at_hand.contains(&link.operation) => return None,
                _ => {}
            }
        }
        // An id means the same only among things under the same parents.
        let (own, others) = (self.operation_index.outline(id), self.operation_index.outline(call.operation));
        let is_same_place = *proved_on == id || others.starts_with(own) && others.len() <= own.len() + 1;
        let stands_alone = call.links().iter().all(|link| link.operation == *proved_on) && call.path.len() > 1;
        let has_plain_headers = call.headers.iter().all(|(_, value)| *value == Expr::CurrentETag);
        // An address may go on in the query, as with `?project=…` or `?api-version=…`.
        // A fixed value is known to fit only the things of the maker that it was proved on.
        let is_fixed = |value: &Expr| *proved_on == id && matches!(value, Expr::Literal(_) | Expr::Given(..));
        let has_plain_query = call.query.iter().all(|(_, it)| matches!(it, Expr::Link(_)) || is_fixed(it));
        let is_plain = call.body.is_none() && has_plain_query && has_plain_headers && call.cookies.is_empty();
        (is_plain && (is_same_place || stands_alone) && aimed.target() == Some(id)).then_some(aimed)
    }

    /// Finds the calls that rename or move a thing, after which it is deleted at another address.
    pub fn follow_renames(&mut self) {
        let renamed = |(&id, template): (&OperationId, &RequestTemplate)| {
            let maker = template
                .call
                .target()
                .filter(|_| !self.operation_index.only_reads(id) && !self.is_maker_with_clean_up(id))?;
            let mut delete = self.clean_ups.get(&maker)?.clone();
            for (_, value) in &mut delete.path {
                if let Expr::Link(link) = value
                    && let Some(new) = self.new_value(link, template).filter(|_| link.operation == maker)
                {
                    *link = new;
                }
            }
            (delete != self.clean_ups[&maker]).then_some((id, delete))
        };
        let found: Vec<_> = self.reached.iter().filter_map(renamed).collect();
        self.clean_ups.extend(found);
    }

    fn is_maker_with_clean_up(&self, id: OperationId) -> bool {
        self.is_maker(id) && self.clean_ups.contains_key(&id)
    }

    /// Where a change gives a new value for what `old` reads: in a reply about the same thing, or in what it sent.
    fn new_value(&self, old: &Link, change: &RequestTemplate) -> Option<Link> {
        let (name, _) = change.call.path.iter().find(|(_, value)| value.links() == [old])?;
        let (reply, made) = (change.sample.part(Part::Reply), self.reached[&old.operation].sample.part(Part::Reply));
        let link = |part, keys| Link { operation: change.call.operation, part, keys, owned: true, is_second: false };
        let is_same_kind =
            reply.as_object().zip(made.as_object()).is_some_and(|(one, other)| one.keys().eq(other.keys()));
        if is_same_kind && old.part == Part::Reply {
            // A copy of the thing, such as a fork, is a maker's product, and has a clean-up of its own.
            let has_changed = value_at(reply, &old.keys).is_some_and(|new| *new != change.sample.path[name]);
            return has_changed.then(|| link(Part::Reply, old.keys.clone()));
        }
        let is_last = change.call.path.last().is_some_and(|(last, _)| last == name);
        let is_new_name = |key: &str| {
            ["newname".to_owned(), words::squash(&format!("new{}", last_name(&old.keys)))].contains(&words::squash(key))
        };
        let (key, _) =
            change.call.body.iter().flat_map(Expr::members).find(|(key, it)| is_new_name(key) && it.is_fresh())?;
        is_last.then(|| link(Part::Sent, vec![Key::name(key)]))
    }
}
