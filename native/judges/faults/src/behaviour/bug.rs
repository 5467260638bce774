//! The bugs that each operation could have. A bug that no reply could show is left out.

use std::collections::HashMap;

use antigen_config::BehaviourKind;
use antigen_openapi::lists::ListParameter;

use super::endpoint::{Endpoint, Field};
use super::role::Role;
use super::rules::{Constraint, Rule};
use crate::traffic::OperationName;

pub enum Bug {
    IgnoresParameter(String),
    LosesField(Box<Field>),
    LosesDelete,
    LosesAction,
    ResetsUnsentFields,
    ChangesSiblings,
    DeletesSiblings,
    IgnoresParent,
    IgnoresOwner,
    /// A sort parameter, and one of its values if the spec lists them.
    ReversesSort(String, Option<String>),
    ReversesUsualOrder,
    CountsOnePage(String),
    RepeatsEntry(String),
    SkipsEntry(String),
    SkipsRule(Rule),
    StoresRefused,
    TakesNoCredentials,
    TakesWrongCredentials,
    SkipsRefusal(u16),
    OmitsHeader(String),
}

impl Bug {
    pub fn kind(&self) -> BehaviourKind {
        match self {
            Self::IgnoresParameter(_) => BehaviourKind::IgnoredParameter,
            Self::LosesField(_) | Self::LosesDelete | Self::LosesAction => BehaviourKind::LostWrite,
            Self::ResetsUnsentFields | Self::ChangesSiblings | Self::DeletesSiblings => BehaviourKind::OverReach,
            Self::IgnoresParent | Self::IgnoresOwner => BehaviourKind::WrongScope,
            Self::ReversesSort(..) | Self::ReversesUsualOrder => BehaviourKind::WrongOrder,
            Self::CountsOnePage(_) | Self::RepeatsEntry(_) | Self::SkipsEntry(_) => BehaviourKind::WrongCount,
            Self::SkipsRule(_)
            | Self::StoresRefused
            | Self::TakesNoCredentials
            | Self::TakesWrongCredentials
            | Self::SkipsRefusal(_) => BehaviourKind::SkippedCheck,
            Self::OmitsHeader(_) => BehaviourKind::MissingHeader,
        }
    }

    pub fn subject(&self) -> String {
        match self {
            Self::IgnoresParameter(name)
            | Self::ReversesSort(name, None)
            | Self::CountsOnePage(name)
            | Self::RepeatsEntry(name)
            | Self::SkipsEntry(name)
            | Self::OmitsHeader(name) => name.clone(),
            Self::LosesField(field) => field.keys.join("."),
            Self::ReversesSort(name, Some(value)) => format!("{name}={value}"),
            Self::SkipsRule(rule) => format!("{}:{}", rule.field(), rule.keyword()),
            Self::SkipsRefusal(status) => status.to_string(),
            Self::LosesDelete | Self::LosesAction => "effect".to_owned(),
            Self::ResetsUnsentFields => "unsent_fields".to_owned(),
            Self::ChangesSiblings | Self::DeletesSiblings => "siblings".to_owned(),
            Self::IgnoresParent => "parent".to_owned(),
            Self::IgnoresOwner => "owner".to_owned(),
            Self::ReversesUsualOrder => "order".to_owned(),
            Self::StoresRefused => "refused_write".to_owned(),
            Self::TakesNoCredentials => "no_credentials".to_owned(),
            Self::TakesWrongCredentials => "wrong_credentials".to_owned(),
        }
    }
}

/// A server checks credentials in one place, so that check has one fault for all operations.
pub fn any_operation() -> OperationName {
    OperationName { method: "ANY".to_owned(), path: "/".to_owned(), is_in_spec: false }
}

struct Api<'e>(HashMap<&'e [String], Vec<&'e Endpoint>>);

pub fn all_of<'e>(wanted: &[&'e Endpoint], all: &'e [Endpoint]) -> Vec<(Option<&'e Endpoint>, Bug)> {
    let mut api = Api(HashMap::new());
    for endpoint in all {
        api.0.entry(&endpoint.outline).or_default().push(endpoint);
        // A search such as `/orders/filter` shows the collection too.
        let is_search = endpoint.is_list && endpoint.name.method == "POST";
        if let Some((_, collection)) = endpoint.outline.split_last().filter(|_| is_search) {
            api.0.entry(collection).or_default().push(endpoint);
        }
    }
    let of_one = |&endpoint: &&'e Endpoint| {
        let bugs = [of_reads(endpoint), api.of_writes(endpoint), api.of_scope(endpoint), api.of_checks(endpoint)];
        let headers = endpoint.headers.iter().cloned().map(Bug::OmitsHeader);
        bugs.into_iter().flatten().chain(headers).map(move |bug| (Some(endpoint), bug))
    };
    let of_all = wanted.iter().any(|it| it.is_protected).then_some((None, Bug::TakesWrongCredentials));
    wanted.iter().flat_map(of_one).chain(of_all).collect()
}

fn of_reads(endpoint: &Endpoint) -> Vec<Bug> {
    let mut bugs = Vec::new();
    for parameter in &endpoint.parameters {
        let name = || parameter.name.clone();
        bugs.push(Bug::IgnoresParameter(name()));
        match ListParameter::of(&parameter.name) {
            _ if !endpoint.is_list => {}
            ListParameter::Sort if parameter.values.is_empty() => bugs.push(Bug::ReversesSort(name(), None)),
            ListParameter::Sort => {
                bugs.extend(parameter.values.iter().map(|it| Bug::ReversesSort(name(), Some(it.clone()))))
            }
            ListParameter::PageSize => bugs.push(Bug::SkipsEntry(name())),
            kind if kind.is_position() => bugs.push(Bug::RepeatsEntry(name())),
            _ => {}
        }
    }
    bugs.extend((endpoint.is_list && endpoint.promises_order).then_some(Bug::ReversesUsualOrder));
    bugs.extend(endpoint.total.clone().filter(|_| endpoint.is_paged()).map(Bug::CountsOnePage));
    bugs
}

impl<'e> Api<'e> {
    fn at(&self, outline: &[String], role: Role) -> Vec<&'e Endpoint> {
        self.0.get(outline).into_iter().flatten().copied().filter(|it| it.role == role).collect()
    }

    /// The reads that may show what a write did.
    fn reads_after(&self, write: &Endpoint) -> Vec<&'e Endpoint> {
        let (own, parent) = (&write.outline[..], &write.outline[..write.outline.len().saturating_sub(1)]);
        let other = match write.role {
            Role::Create => self.at(&[own, &["{}".to_owned()]].concat(), Role::Read),
            _ if write.ends_in_parameter() => self.at(parent, Role::Read),
            Role::Action if parent.last().is_some_and(|last| last == "{}") => self.at(parent, Role::Read),
            _ => Vec::new(),
        };
        [self.at(own, Role::Read), other].concat()
    }

    /// Whether a test can make more things of the kind that the operation reads or changes.
    fn can_add_to(&self, endpoint: &Endpoint) -> bool {
        let collection = &endpoint.outline[..endpoint.outline.len() - usize::from(endpoint.ends_in_parameter())];
        !self.at(collection, Role::Create).is_empty()
    }

    fn of_writes(&self, write: &Endpoint) -> Vec<Bug> {
        let reads = self.reads_after(write);
        if reads.is_empty() {
            return Vec::new();
        }
        let readable = write.fields.iter().filter(|field| reads.iter().any(|read| read.may_show(field)));
        let mut bugs: Vec<Bug> = readable.map(|field| Bug::LosesField(Box::new(field.clone()))).collect();
        let has_siblings = write.ends_in_parameter() && self.can_add_to(write);
        match write.role {
            Role::Update if !bugs.is_empty() => {
                let is_partial = write.name.method == "PATCH";
                bugs.extend(
                    (is_partial && (bugs.len() > 1 || write.fields[0].name() == "data"))
                        .then_some(Bug::ResetsUnsentFields),
                );
                bugs.extend(has_siblings.then_some(Bug::ChangesSiblings));
                bugs.extend(
                    write.rules.iter().any(|it| it.constraint != Constraint::Present).then_some(Bug::StoresRefused),
                );
            }
            Role::Delete => {
                bugs.extend([Bug::LosesDelete].into_iter().chain(has_siblings.then_some(Bug::DeletesSiblings)))
            }
            Role::Action => bugs.push(Bug::LosesAction),
            _ => {}
        }
        bugs
    }

    fn has_owner(&self, endpoint: &Endpoint) -> bool {
        // What is below a collection of the caller's things is the caller's too.
        let is_private = |thing: &[String]| {
            let reads = (1..=thing.len()).flat_map(|depth| self.at(&thing[..depth], Role::Read));
            reads.filter(|read| read.is_list || read.ends_in_parameter()).any(|read| read.is_of_callers_things)
        };
        endpoint.is_protected
            && match endpoint.thing_depth() {
                Some(depth) => {
                    endpoint.is_of_callers_things
                        || endpoint.refusals.contains(&403)
                        || is_private(&endpoint.outline[..depth])
                }
                None => endpoint.is_list && endpoint.is_of_callers_things && self.can_add_to(endpoint),
            }
    }

    fn of_scope(&self, endpoint: &Endpoint) -> Vec<Bug> {
        let parents =
            endpoint.outline.iter().filter(|it| *it == "{}").count() - usize::from(endpoint.ends_in_parameter());
        let shows_children = endpoint.role == Role::Read && endpoint.is_list != endpoint.ends_in_parameter();
        let is_nested = shows_children && parents > 0 && self.can_add_to(endpoint);
        is_nested
            .then_some(Bug::IgnoresParent)
            .into_iter()
            .chain(self.has_owner(endpoint).then_some(Bug::IgnoresOwner))
            .collect()
    }

    fn of_checks(&self, endpoint: &Endpoint) -> Vec<Bug> {
        let rules =
            endpoint.rules.iter().filter(|rule| rule.constraint != Constraint::Number).cloned().map(Bug::SkipsRule);
        let names_a_thing = endpoint.thing_depth().is_some();
        let can_happen = |status: &u16| match status {
            401 => endpoint.role == Role::Login,
            403 => !(names_a_thing && self.has_owner(endpoint)),
            404 => names_a_thing || endpoint.role != Role::Read,
            409 | 412 => true,
            _ => false,
        };
        let refusals = endpoint.refusals.iter().copied().filter(can_happen).map(Bug::SkipsRefusal);
        rules.chain(endpoint.is_protected.then_some(Bug::TakesNoCredentials)).chain(refusals).collect()
    }
}
