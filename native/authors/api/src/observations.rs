//! The real exchanges that a model is shown. Other people's records appear in them as shapes.

use std::collections::BTreeMap;

use antigen_base::{DataExchange, Secrets};
use antigen_events::Observation;
use serde_json::Value;

use crate::explore::Knowledge;
use crate::value::plain_text;
use crate::{BuiltinSettings, words};

/// The first exchange of each operation and status.
pub fn observations(settings: &BuiltinSettings, known: &Knowledge) -> Vec<Observation> {
    let (spec, secrets, mut first) = (&settings.spec, &settings.secrets, BTreeMap::new());
    let runs = known.scenarios.iter().filter(|scenario| scenario.finding.is_none()).flat_map(|it| it.runs.first());
    for exchange in runs.flat_map(|run| &run.exchanges) {
        let fill =
            |path: String, (name, value): (&String, &Value)| path.replace(&format!("{{{name}}}"), &plain_text(value));
        let path =
            exchange.path.as_object().into_iter().flatten().fold(spec.operations[exchange.operation].template(), fill);
        let is_write = !known.templates.operation_index.only_reads(exchange.operation) && !exchange.is_unproven;
        let (sent, reply) = (&exchange.sent, exchange.reply.as_ref().unwrap_or(&Value::Null));
        secrets.learn_json(reply);
        let template = &spec.operations[exchange.operation].path;
        secrets.note_data(&DataExchange { is_write, path: &path, template, sent, status: exchange.meaning(), reply });
        first.entry((exchange.operation, exchange.status)).or_insert(exchange);
    }
    let observation = |exchange: &std::sync::Arc<crate::run::Exchange>| Observation {
        operation: spec.operations[exchange.operation].to_string(),
        status: exchange.status,
        sent: shown(&exchange.sent, secrets),
        reply: shown(exchange.reply.as_ref().unwrap_or(&Value::Null), secrets),
    };
    first.into_values().map(observation).collect()
}

fn shown(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::Object(members) => {
            let name = |name: &String| if words::looks_like_data(name) { "<key>".to_owned() } else { name.clone() };
            members.iter().map(|(key, member)| (name(key), shown(member, secrets))).collect()
        }
        Value::Array(items) => items.iter().map(|item| shown(item, secrets)).collect(),
        Value::String(_) if secrets.is_foreign(value) => "<string>".into(),
        Value::Number(_) if secrets.is_foreign(value) => "<number>".into(),
        _ => value.clone(),
    }
}
