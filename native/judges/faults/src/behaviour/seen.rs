//! What the traffic shows of an operation, where no spec says it.

use antigen_openapi::lists::is_total;
use antigen_openapi::words;
use antigen_ownership::Effect;
use indexmap::IndexMap;
use serde_json::Value;

use super::endpoint::{Endpoint, Field, Parameter};
use super::entries;
use super::role::Role;
use super::script::subject_pointer;
use super::step::Step;
use crate::traffic::{OperationName, may_drop};

pub fn complete(endpoints: &mut Vec<Endpoint>, steps: &[Option<Step>], adds_operations: bool) {
    let mut by_name: IndexMap<&OperationName, Vec<&Step>> = IndexMap::new();
    steps.iter().flatten().for_each(|step| by_name.entry(step.operation).or_default().push(step));
    by_name.sort_keys();
    if adds_operations {
        endpoints.extend(by_name.iter().map(|(name, steps)| endpoint_of(name, steps)));
    }
    // Many specs leave a reply's schema out.
    for endpoint in endpoints.iter_mut().filter(|it| it.role == Role::Read && !it.is_list && it.shown.is_empty()) {
        let is_list = |step: &&Step| step.succeeded() && entries::is_list(&step.body, endpoint.ends_in_parameter());
        if let Some(step) = by_name.get(&endpoint.name).into_iter().flatten().copied().find(is_list) {
            let headers = step.recorded.reply.headers.keys().map(|name| name.as_str().to_owned());
            let names = entries::total_pointers(&step.body)
                .into_iter()
                .filter_map(|it| Some(it.rsplit_once('/')?.1.to_owned()));
            (endpoint.is_list, endpoint.total) = (true, names.chain(headers).find(|name| is_total(name)));
        }
    }
}

fn endpoint_of(name: &OperationName, steps: &[&Step]) -> Endpoint {
    let successes = || steps.iter().filter(|step| step.succeeded());
    let is_collection = words::segments(&name.path).last().is_some_and(|last| words::singular(last) != *last);
    let effect = match name.method.as_str() {
        "GET" | "HEAD" | "OPTIONS" => Effect::Read,
        "POST" if is_collection || successes().any(|step| step.status() == 201) => Effect::Create,
        _ => Effect::Change,
    };
    let role = Role::of(&name.method, &name.path, effect, steps.iter().any(|step| step.sent.is_object()));
    let names = successes().flat_map(|step| &step.query).map(|(name, _)| name);
    let parameters: indexmap::IndexSet<&String> = names.filter(|name| role == Role::Read && may_drop(name)).collect();
    let is_write = matches!(role, Role::Create | Role::Update);
    let fields: indexmap::IndexSet<Vec<String>> =
        successes().filter(|_| is_write).flat_map(|it| keys_in(&it.sent)).collect();
    Endpoint {
        role,
        parameters: parameters.into_iter().map(|name| Parameter { name: name.clone(), values: Vec::new() }).collect(),
        fields: fields.into_iter().map(|keys| Field { keys, ..Field::default() }).collect(),
        refusals: steps.iter().map(|step| step.status()).collect(),
        success: successes().next().map_or(200, |step| step.status()),
        is_protected: steps.iter().any(|step| step.user.is_empty() && step.status() == 401),
        ..Endpoint::named(name.clone())
    }
}

fn keys_in(sent: &Value) -> Vec<Vec<String>> {
    let pointer = subject_pointer(sent);
    let names = sent.pointer(&pointer).and_then(Value::as_object).into_iter().flat_map(|members| members.keys());
    let names = names.filter(|name| Field::can_be_read_back(name) && !words::looks_like_data(name));
    names.map(|name| pointer.split('/').skip(1).chain([name.as_str()]).map(str::to_owned).collect()).collect()
}
