//! Splits what replies showed into checks that a schema keeps everywhere and demands that only one test can make.

use std::collections::BTreeMap;

use antigen_openapi::lists::leads_on;
use antigen_openapi::{JsonType, Shape, Spec};
use serde_json::Value;

use super::promised::schema_name;
use super::{Check, Detail, ObservedSchema, Path, Rule, Step, promised};
use crate::call::OperationId;
use crate::run::Exchange;
use crate::value::{nodes, plain_text};
use crate::words;

/// An operation and the status of its reply.
type Answer = (OperationId, u16);

/// What a test knows about a field of its own data beyond the field's schema.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PresenceCheck {
    NonEmpty,
    NonNull,
    Present,
}

#[derive(Debug, Default)]
pub struct Expectation {
    pub checks: Vec<Check>,
    pub demands: Vec<(PresenceCheck, Path)>,
}

pub struct Catalog<'a> {
    spec: &'a Spec,
    /// False where there are no replies to go by, only the spec.
    live: bool,
    answers: BTreeMap<Answer, ObservedSchema>,
    /// Names for the objects that several tests receive and the spec does not name.
    coined: BTreeMap<Answer, String>,
    schemas: BTreeMap<String, Schema<'a>>,
}

struct Schema<'a> {
    shape: Shape<'a>,
    form: ObservedSchema,
    /// Whether it was seen in a list, where other people's data may turn up.
    is_listed: bool,
}

/// A field in a reply, as one set of observations has it.
#[derive(Clone)]
struct ObservedField<'f, 'a> {
    form: &'f ObservedSchema,
    shape: Shape<'a>,
    optional: bool,
    /// Whether to allow all that the spec allows, seen or not.
    lenient: bool,
    /// Whether its holder has a list too, as that of a page's links has.
    is_beside_list: bool,
}

impl<'a> Catalog<'a> {
    /// Each exchange comes with the number of its run, counted from 0 for each test.
    pub fn new<'e>(spec: &'a Spec, exchanges: impl Iterator<Item = (usize, &'e Exchange)>, live: bool) -> Self {
        let mut replies: BTreeMap<Answer, Vec<&Value>> = BTreeMap::new();
        let mut uses: BTreeMap<Answer, usize> = BTreeMap::new();
        for (round, exchange) in exchanges {
            let answer = (exchange.operation, exchange.status);
            replies.entry(answer).or_default().extend(&exchange.reply);
            *uses.entry(answer).or_default() += usize::from(round == 0);
        }
        let mut catalog =
            Self { spec, live, answers: BTreeMap::new(), coined: BTreeMap::new(), schemas: BTreeMap::new() };
        if live {
            let form = |(answer, values): (Answer, _)| {
                let form = ObservedSchema::of_replies(values, &catalog.shape(answer));
                (answer, if answer.1 < 300 { form } else { form.outline(&catalog.shape(answer)) })
            };
            let answers: BTreeMap<Answer, ObservedSchema> = replies.into_iter().map(form).collect();
            catalog.coin_names(&answers, &uses);
            for (answer, form) in &answers {
                catalog.absorb(form, &catalog.shape(*answer), catalog.coined.get(answer).cloned(), false);
            }
            catalog.answers = answers;
        }
        catalog
    }

    pub fn shape(&self, (id, status): Answer) -> Shape<'a> {
        self.spec.response_shape(&self.spec.operations[id], status)
    }

    fn coin_names(&mut self, answers: &BTreeMap<Answer, ObservedSchema>, uses: &BTreeMap<Answer, usize>) {
        let mut groups: BTreeMap<(String, Vec<&String>), Vec<Answer>> = BTreeMap::new();
        for (&answer, form) in answers {
            if form.objects == form.seen && form.size() > 2 && schema_name(&self.shape(answer)).is_none() {
                let operation = &self.spec.operations[answer.0];
                let subject = words::subject(operation);
                let lists = form.members.values().any(|member| member.arrays > 0) && form.members.len() <= 3;
                let name = match operation.usual_method.as_str() {
                    _ if answer.1 >= 300 => format!("error {}", answer.1),
                    "DELETE" => format!("deleted {subject}"),
                    "GET" if lists && !words::ends_in_parameter(&operation.path) => format!("{subject} list"),
                    _ => subject,
                };
                groups.entry((name, form.members.keys().collect())).or_default().push(answer);
            }
        }
        groups.retain(|_, group| group.iter().filter_map(|answer| uses.get(answer)).sum::<usize>() > 1);
        for (position, ((name, _), group)) in groups.into_iter().enumerate() {
            // The mark keeps it apart from the spec's names and from its namesakes, and is no part of any Java name.
            self.coined.extend(group.into_iter().map(|answer| (answer, format!("{name}\0{position}"))));
        }
    }

    fn absorb(&mut self, form: &ObservedSchema, shape: &Shape<'a>, name: Option<String>, mut is_listed: bool) {
        let mut shape = shape.clone();
        if let Some(name) = name.or_else(|| schema_name(&shape)).filter(|_| form.objects > 0) {
            let fresh = || Schema { shape: shape.clone(), form: ObservedSchema::default(), is_listed };
            let schema = self.schemas.entry(name).or_insert_with(fresh);
            schema.form.merge(form);
            schema.is_listed |= is_listed;
            (shape, is_listed) = (schema.shape.clone(), schema.is_listed);
        }
        for (key, member) in &form.members {
            self.absorb(member, &shape.member(key), None, is_listed);
        }
        form.values.iter().for_each(|values| self.absorb(values, &shape.values(), None, is_listed));
        form.items.iter().for_each(|items| self.absorb(items, &shape.items(), None, true));
    }

    /// The checks of each schema, by name.
    pub fn schemas(&self, answers: impl Iterator<Item = Answer>) -> BTreeMap<String, Vec<Check>> {
        if !self.live {
            return promised::schemas(answers.map(|answer| self.shape(answer)));
        }
        let checks = |schema: &Schema<'a>| {
            let mut checks = Vec::new();
            for (step, child) in schema.field().children() {
                self.add_checks(&child, None, Path(vec![step]), &mut checks);
            }
            checks
        };
        self.schemas.iter().map(|(name, schema)| (name.clone(), checks(schema))).collect()
    }

    /// What every reply of this operation and status keeps.
    pub fn common(&self, answer: Answer) -> Expectation {
        let mut checks = Vec::new();
        match self.answers.get(&answer) {
            _ if !self.live => checks = promised::checks(&self.shape(answer)),
            Some(form) if form.seen > 0 => {
                let location = ObservedField::root(form, self.shape(answer));
                self.add_checks(&location, self.coined.get(&answer), Path::default(), &mut checks);
            }
            _ => {}
        }
        Expectation { checks, demands: Vec::new() }
    }

    /// What the replies to one call of one test keep.
    pub fn particular(&self, answer: Answer, replies: &[&Value]) -> Expectation {
        if !self.live || answer.1 >= 300 {
            return self.common(answer);
        }
        self.expect(replies, self.shape(answer), self.coined.get(&answer))
    }

    /// The same, where the records are not the test's and come and go. Of a record, at most its own keys are demanded.
    pub fn of_changing_records(&self, answer: Answer, replies: &[&Value], is_record: bool) -> Expectation {
        // A server that leaves out what is null may leave out any optional key of the next record.
        let writes_nulls = replies.iter().any(|reply| nodes(reply, usize::MAX).iter().any(|(_, it)| it.is_null()));
        let lenient = |(demand, path): (PresenceCheck, Path)| {
            let entry = path.0.iter().position(|step| *step == Step::Elements).map(|list| list + 1);
            match if is_record { Some(0) } else { entry } {
                None => Some((demand, path)),
                Some(start) => (writes_nulls && path.0.len() == start + 1).then_some((PresenceCheck::Present, path)),
            }
        };
        let demands = self.particular(answer, replies).demands.into_iter().filter_map(lenient).collect();
        Expectation { demands, ..self.common(answer) }
    }

    pub fn expect(&self, values: &[&Value], shape: Shape<'a>, name: Option<&String>) -> Expectation {
        let (form, mut expectation) =
            (ObservedSchema::of_replies(values.iter().copied(), &shape), Expectation::default());
        let location = ObservedField::root(&form, shape);
        self.add_checks(&location, name, Path::default(), &mut expectation.checks);
        self.add_demands(&location, None, name, &Path::default(), &mut expectation);
        expectation
    }

    fn schema_of(&self, location: &ObservedField<'_, 'a>, name: Option<&String>) -> Option<(&String, &Schema<'a>)> {
        let name = name.cloned().or_else(|| schema_name(&location.shape)).filter(|_| location.form.objects > 0)?;
        self.schemas.get_key_value(&name)
    }

    /// Checks `location` and all below it, down to the objects that have a schema of their own.
    fn add_checks(&self, location: &ObservedField<'_, 'a>, name: Option<&String>, path: Path, checks: &mut Vec<Check>) {
        let (mut rule, schema) = (location.rule(), self.schema_of(location, name));
        let below = if rule.needs_guard() { path.then(Step::Guard) } else { path.clone() };
        let children = location.children();
        if let Some((name, _)) = schema {
            rule.detail = Some(Detail::Schema(name.clone()));
        }
        // A field that must be there already proves that its holder is an object.
        let is_implied = schema.is_none()
            && !rule.needs_guard()
            && children.iter().any(|(step, child)| matches!(step, Step::Key(_)) && !child.rule().optional);
        if !is_implied {
            checks.push(Check { path, rule });
        }
        for (step, child) in children.into_iter().filter(|(step, _)| schema.is_none() || *step == Step::Elements) {
            self.add_checks(&child, None, below.then(step), checks);
        }
    }

    /// Adds what `own` keeps and its schema does not check. `shared` is the same field in that schema.
    fn add_demands(
        &self,
        own: &ObservedField<'_, 'a>,
        shared: Option<&ObservedField<'_, 'a>>,
        name: Option<&String>,
        path: &Path,
        expectation: &mut Expectation,
    ) {
        let rule = own.rule();
        if let Some(shared) = shared {
            tighten(&rule, &shared.rule(), path, expectation);
        }
        let below = if rule.needs_guard() { path.then(Step::Guard) } else { path.clone() };
        let own = ObservedField { shape: shared.map_or(&own.shape, |shared| &shared.shape).clone(), ..own.clone() };
        let schema = self.schema_of(&own, name).map(|(_, schema)| schema.field());
        let own = ObservedField { shape: schema.as_ref().map_or(own.shape, |schema| schema.shape.clone()), ..own };
        let of_schema = schema.as_ref().map(ObservedField::children);
        let of_holder = shared.map(ObservedField::children);
        for (step, child) in own.children() {
            let known = if step == Step::Elements {
                &of_holder
            } else {
                if schema.is_some() { &of_schema } else { &of_holder }
            };
            let counterpart = known.iter().flatten().find(|(other, _)| *other == step).map(|(_, location)| location);
            if known.is_some() && counterpart.is_none() {
                self.add_checks(&child, None, below.then(step.clone()), &mut expectation.checks);
            }
            self.add_demands(&child, counterpart, None, &below.then(step), expectation);
        }
    }
}

impl Expectation {
    /// Of a list whose `elements` include the test's own, keeps for that one all that it alone can prove.
    /// Other people's entries are then held to their schema only.
    pub fn hand_over(&mut self, elements: &Path, own_entry: &Self) -> Self {
        let prefix = elements.unguarded();
        let is_below = |path: &Path, suffix: &Path| path.unguarded() == [&prefix[..], &suffix.unguarded()].concat();
        let is_checked = |check: &Check| {
            self.checks.iter().any(|other| is_below(&other.path, &check.path) && other.rule == check.rule)
        };
        let checks =
            own_entry.checks.iter().filter(|check| !check.path.is_root() && !is_checked(check)).cloned().collect();
        self.demands.retain(|(_, path)| !own_entry.demands.iter().any(|(_, suffix)| is_below(path, suffix)));
        Self { checks, demands: own_entry.demands.clone() }
    }
}

fn tighten(own: &Rule, shared: &Rule, path: &Path, expectation: &mut Expectation) {
    let is_fuller = own.non_empty && !shared.non_empty && !shared.detail.as_ref().is_some_and(Detail::implies_content);
    let is_surer = !own.optional && shared.optional;
    let is_set = !own.nullable && shared.nullable;
    let is_narrower = !own.types.is_empty() && own.types.len() < shared.types.len();
    let can_be_empty = |kind: &JsonType| matches!(kind, JsonType::String | JsonType::Array | JsonType::Object);
    let demand = match (own.optional, own.nullable) {
        _ if is_narrower => None,
        _ if !is_fuller && !is_surer && !is_set => return,
        (false, false) if own.non_empty || !own.types.iter().any(can_be_empty) => Some(PresenceCheck::NonEmpty),
        (false, false) => Some(PresenceCheck::NonNull),
        (false, true) if !is_fuller => Some(PresenceCheck::Present),
        _ => None,
    };
    match demand {
        Some(demand) => expectation.demands.push((demand, path.clone())),
        None => expectation
            .checks
            .push(Check { path: path.clone(), rule: Rule { detail: None, length: (None, None), ..own.clone() } }),
    }
}

impl<'a> Schema<'a> {
    fn field(&self) -> ObservedField<'_, 'a> {
        ObservedField {
            form: &self.form,
            shape: self.shape.clone(),
            optional: false,
            lenient: self.is_listed,
            is_beside_list: false,
        }
    }
}

impl<'f, 'a> ObservedField<'f, 'a> {
    fn root(form: &'f ObservedSchema, shape: Shape<'a>) -> Self {
        Self { form, shape, optional: false, lenient: false, is_beside_list: false }
    }

    fn rule(&self) -> Rule {
        let rule = Rule::observed(self.form, &self.shape);
        let may_be_empty = self.form.arrays > 0 && self.shape.limits().min_items.unwrap_or(0) == 0;
        Rule {
            optional: self.optional,
            nullable: rule.nullable || self.lenient && self.shape.is_nullable(),
            non_empty: rule.non_empty && !(self.lenient && may_be_empty),
            ..rule
        }
    }

    fn members(&self) -> Vec<(&'f str, Self)> {
        let has_required_keys = self.lenient && self.shape.declared_keys().iter().any(|key| self.shape.requires(key));
        let is_page = self.form.members.values().any(|member| member.arrays > 0);
        let member = |(key, form): (&'f str, &'f ObservedSchema)| {
            // Somebody else's entry may lack what the spec does not require, where it requires anything.
            let is_optional = self.shape.declares(key) && !self.shape.requires(key);
            // The last page leads nowhere, however long the list was when the test was written.
            let may_end = (is_page || self.is_beside_list) && leads_on(key) && form.objects == 0;
            let stays_at_end = form.nulls > 0 || form.scalars.iter().any(|it| it == "");
            let optional =
                form.seen < self.form.objects || is_optional && (has_required_keys || may_end && !stays_at_end);
            let (shape, lenient) = (self.shape.member(key), self.lenient || may_end);
            (key, Self { form, shape, optional, lenient, is_beside_list: is_page })
        };
        self.form.ordered_members(&self.shape).into_iter().map(member).collect()
    }

    /// A field that only some alternatives declare is checked in each of those.
    fn members_by_variant(&self) -> Vec<(Step, Self)> {
        let mut members: Vec<_> = self.members().into_iter().map(|(key, it)| (Step::Key(key.to_owned()), it)).collect();
        let is_spellable = |text: &str| !text.contains(['=', ']', '\'']);
        let discriminator = (!self.form.variants.is_empty()).then(|| self.shape.discriminator()).flatten();
        let Some((discriminator, tags)) = discriminator
            .filter(|(key, tags)| is_spellable(key) && tags.iter().all(|tag| tag.as_str().is_some_and(is_spellable)))
        else {
            return members;
        };
        let shapes: Vec<Shape<'a>> = (0..tags.len()).map(|index| self.shape.variant(index)).collect();
        let is_common = |key: &str| !self.shape.declares(key) || shapes.iter().all(|shape| shape.declares(key));
        members.retain(|(step, _)| matches!(step, Step::Key(key) if is_common(key)));
        for (&index, form) in self.form.variants.iter().filter(|(index, _)| **index < tags.len()) {
            let variant = Self { form, shape: shapes[index].clone(), ..self.clone() };
            let step = |key: &str| Step::KeyOfVariant {
                discriminator: discriminator.to_owned(),
                tag: plain_text(tags[index]),
                key: key.to_owned(),
            };
            members.extend(
                variant.members().into_iter().filter(|(key, _)| !is_common(key)).map(|(key, it)| (step(key), it)),
            );
        }
        members
    }

    fn children(&self) -> Vec<(Step, Self)> {
        let child =
            |form, shape, optional| Self { form, shape, optional, lenient: self.lenient, is_beside_list: false };
        let mut children = self.members_by_variant();
        children
            .extend(self.form.values.as_deref().map(|form| (Step::Values, child(form, self.shape.values(), false))));
        children
            .extend(self.form.items.as_deref().map(|form| (Step::Elements, child(form, self.shape.items(), false))));
        children
    }
}
