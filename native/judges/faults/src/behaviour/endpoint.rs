//! The parts of an operation that its behaviour faults depend on.

use std::collections::BTreeSet;
use std::sync::Arc;

use antigen_base::text::text_of;
use antigen_openapi::lists::{self, ListParameter};
use antigen_openapi::{JsonType, Location, Operation, Shape, Spec, words};
use antigen_ownership::{Effect, Index, is_password};
use serde_json::Value;

use super::role::{Role, readable_body};
use super::rules::{self, Rule};
use crate::body::Contract;
use crate::traffic::OperationName;

/// These say how a reply is sent, not what the server did.
const TRANSPORT_HEADERS: &str = "contenttype contentlength contentencoding transferencoding date connection";

#[derive(Default)]
pub struct Endpoint {
    pub name: OperationName,
    /// Its path's segments, with `{}` for each parameter.
    pub outline: Vec<String>,
    pub role: Role,
    pub is_list: bool,
    /// Those of a read that may be left out.
    pub parameters: Vec<Parameter>,
    pub fields: Vec<Field>,
    /// The names in its reply, squashed. Empty where any may be there.
    pub shown: BTreeSet<String>,
    /// The field or header that counts the entries of all pages.
    pub total: Option<String>,
    pub rules: Vec<Rule>,
    pub refusals: BTreeSet<u16>,
    pub headers: Vec<String>,
    pub success: u16,
    pub is_protected: bool,
    pub is_of_callers_things: bool,
    pub promises_order: bool,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    /// Empty where any value will do.
    pub values: Vec<String>,
}

/// A field that a write sends.
#[derive(Clone, Default)]
pub struct Field {
    /// Its name, after that of its wrapper if the body has one.
    pub keys: Vec<String>,
    pub default: Option<Value>,
    pub contract: Contract,
}

impl Field {
    pub fn name(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    pub fn value_in<'v>(&self, body: &'v Value) -> Option<&'v Value> {
        self.keys.iter().try_fold(body, |holder, key| holder.get(key)).filter(|value| !value.is_null())
    }

    /// Whether a test can expect to read its value back. A server may assign its own id, and rightly hides a password.
    pub fn can_be_read_back(name: &str) -> bool {
        !words::among(name, "id pk") && !is_password(name)
    }
}

impl Role {
    pub fn of(method: &str, path: &str, effect: Effect, has_body: bool) -> Self {
        match (effect, method) {
            (Effect::Read, _) => Self::Read,
            (Effect::Login, _) => Self::Login,
            (Effect::Create, _) => Self::Create,
            (_, "DELETE") if words::ends_in_parameter(path) => Self::Delete,
            (_, "PUT" | "PATCH") if has_body => Self::Update,
            _ => Self::Action,
        }
    }
}

impl Endpoint {
    pub fn all_of(spec: &Arc<Spec>) -> Vec<Self> {
        let index = Index::of(Arc::clone(spec));
        spec.operations.iter().enumerate().map(|(id, it)| Self::of(it, index.effect(id), spec)).collect()
    }

    pub fn named(name: OperationName) -> Self {
        Self { outline: words::outline(&name.path).into_iter().map(str::to_owned).collect(), name, ..Self::default() }
    }

    fn of(operation: &Operation, effect: Effect, spec: &Spec) -> Self {
        let Operation { method, path, .. } = operation;
        let (role, success) = (Role::of(method, path, effect, operation.body.is_some()), operation.success_status());
        let body = readable_body(operation, spec);
        let reply = spec.response_shape(operation, success);
        let entry = entry_shape(&reply, path).filter(|_| role == Role::Read);
        let mut headers = operation.response(success).map(|it| it.headers.clone()).unwrap_or_default();
        headers.retain(|name| !words::among(&words::squash(name), TRANSPORT_HEADERS));
        let beside_entries =
            reply.declared_keys().into_iter().flat_map(|key| [vec![key], reply.member(key).declared_keys()]);
        let counters = beside_entries.flatten().chain(headers.iter().map(String::as_str));
        let total = counters.filter(|_| entry.is_some()).find(|name| lists::is_total(name)).map(str::to_owned);
        Self {
            role,
            is_list: entry.is_some(),
            parameters: if role == Role::Read { optional_parameters(operation, &body, spec) } else { Vec::new() },
            fields: if matches!(role, Role::Create | Role::Update) { fields_of(&body) } else { Vec::new() },
            shown: names_in(entry.as_ref().unwrap_or(&reply)),
            total,
            rules: rules::of(operation, role, spec),
            refusals: operation.responses.iter().filter_map(|it| it.status.parse().ok()).collect(),
            headers,
            success,
            is_protected: !operation.credentials.is_empty(),
            is_of_callers_things: lists::is_of_callers_things(operation),
            promises_order: lists::promised_order(operation).is_some(),
            ..Self::named(OperationName { method: method.clone(), path: path.clone(), is_in_spec: true })
        }
    }

    pub fn ends_in_parameter(&self) -> bool {
        self.outline.last().is_some_and(|last| last == "{}")
    }

    /// How many segments of its path lead to the last thing that it names.
    pub fn thing_depth(&self) -> Option<usize> {
        self.outline.iter().rposition(|segment| segment == "{}").map(|at| at + 1)
    }

    pub fn is_paged(&self) -> bool {
        self.parameters.iter().any(|it| ListParameter::of(&it.name).is_paging())
    }

    pub fn may_show(&self, field: &Field) -> bool {
        self.shown.is_empty() || self.shown.contains(&words::squash(field.name()))
    }
}

/// `None` if the reply is not a list. An object with an id is not a list, even if it holds one.
fn entry_shape<'s>(reply: &Shape<'s>, path: &str) -> Option<Shape<'s>> {
    let entry = |list: &Shape<'s>| (list.json_type() == Some(JsonType::Array)).then(|| list.items());
    let is_page = !words::ends_in_parameter(path) && !reply.declares("id");
    let in_page = || {
        let lists = reply.declared_keys().into_iter().filter_map(|key| entry(&reply.member(key)));
        lists.filter(|_| is_page).find(|it| matches!(it.json_type(), Some(JsonType::Object) | None))
    };
    entry(reply).or_else(in_page)
}

fn wrapper_of<'s>(shape: &Shape<'s>, keys: &[&'s str]) -> Option<&'s str> {
    let is_wrapper = |key: &&str| (*key == "data" || keys.len() == 1) && !shape.member(key).writable_keys().is_empty();
    keys.iter().copied().find(is_wrapper)
}

fn names_in(shape: &Shape<'_>) -> BTreeSet<String> {
    let outer = shape.declared_keys();
    let wrapper = outer.iter().find(|key| **key == "data" || outer.len() == 1).map(|key| shape.member(key));
    if shape.has_data_keys() || wrapper.as_ref().is_some_and(Shape::has_data_keys) {
        return BTreeSet::new();
    }
    outer.iter().copied().chain(wrapper.iter().flat_map(Shape::declared_keys)).map(words::squash).collect()
}

fn fields_of(body: &Shape<'_>) -> Vec<Field> {
    let outer = body.writable_keys();
    let wrapper = wrapper_of(body, &outer).filter(|key| !body.member(key).has_data_keys());
    let mut locations: Vec<(Vec<&str>, Shape)> =
        outer.iter().filter(|key| Some(**key) != wrapper).map(|key| (vec![*key], body.clone())).collect();
    for (wrapper, holder) in wrapper.map(|key| (key, body.member(key))).iter() {
        locations.extend(holder.writable_keys().into_iter().map(|key| (vec![*wrapper, key], holder.clone())));
    }
    let field = |(keys, holder): (Vec<&str>, Shape)| {
        let name = *keys.last()?;
        let (shape, is_required) = (holder.member(name), holder.requires(name));
        let is_fixed = shape.allowed_values().len() == 1 || shape.tag().is_some();
        let is_open = Field::can_be_read_back(name) && !holder.write_only_keys().contains(&name) && !is_fixed;
        (is_open && !shape.is_deprecated()).then(|| Field {
            keys: keys.into_iter().map(str::to_owned).collect(),
            default: shape.default_value().cloned(),
            contract: Contract {
                is_required,
                allowed: shape.allowed_values().to_vec(),
                limits: shape.limits(),
                ..Contract::default()
            },
        })
    };
    locations.into_iter().filter_map(field).collect()
}

/// A search that is sent by POST has its parameters in its body.
fn optional_parameters(operation: &Operation, body: &Shape<'_>, spec: &Spec) -> Vec<Parameter> {
    let in_query = operation.parameters.iter().filter(|it| it.location == Location::Query && !it.required);
    let in_query = in_query.map(|it| (it.name.as_str(), spec.shape(it.schema)));
    let in_body = body.writable_keys().into_iter().filter(|key| !body.requires(key)).map(|key| (key, body.member(key)));
    let parameter = |(name, shape): (&str, Shape)| {
        let values = [shape.allowed_values(), shape.items().allowed_values()].concat();
        Parameter { name: name.to_owned(), values: values.iter().map(text_of).collect() }
    };
    let open = in_query.chain(in_body).filter(|(name, shape)| !shape.is_deprecated() && crate::traffic::may_drop(name));
    open.map(parameter).collect()
}
