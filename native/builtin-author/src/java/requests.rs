//! Spells calls and their values as Java expressions.

use std::collections::BTreeMap;

use antigen_openapi::Operation;

use super::assertions::select;
use super::syntax::{Code, string};
use crate::call::{Alphabet, Call, Expr, Key, OperationId, Part, Unique, last_name};
use crate::expect::Path;

/// The variable that holds the reply of each earlier call.
#[derive(Default)]
pub struct Variables(pub BTreeMap<OperationId, String>);

impl Variables {
    pub fn name(&self, operation: OperationId) -> Code {
        Code::Atom(self.0.get(&operation).cloned().unwrap_or_default())
    }

    pub fn value(&self, expr: &Expr) -> Code {
        match expr {
            Expr::Literal(value) => Code::literal(value),
            Expr::Unique(unique) => Code::Atom(spell_unique(unique)),
            Expr::Uuid => Code::call("uuid", []),
            Expr::HoursFromNow(hours) => Code::call("hoursFromNow", [Code::Atom(hours.to_string())]),
            Expr::DaysFromNow(days) => Code::call("daysFromNow", [Code::Atom(days.to_string())]),
            Expr::File => Code::Atom("TestData.SAMPLE_FILE".to_owned()),
            Expr::Link(link) => part_of(self.name(link.operation), link.part, &link.keys),
            Expr::Object(members) => members.iter().fold(Code::call("object", []), |object, (key, value)| {
                object.then("with", [Code::string(key), self.value(value)])
            }),
            Expr::List(items) => Code::call("List.of", items.iter().map(|item| self.value(item))),
        }
    }

    /// The path's template and the values of its parameters.
    pub fn address(&self, operation: &Operation, call: &Call) -> Vec<Code> {
        let template = operation.path.split('#').next().unwrap_or_default();
        [Code::string(template)].into_iter().chain(call.path.iter().map(|(_, value)| self.value(value))).collect()
    }

    pub fn request(&self, operation: &Operation, call: &Call, body: Option<Code>) -> Code {
        let mut request = start(&operation.method, self.address(operation, call));
        for (method, parameters) in [("query", &call.query), ("header", &call.headers)] {
            for (name, value) in parameters {
                request = request.then(method, [Code::string(name), self.value(value)]);
            }
        }
        if call.anonymous {
            request = request.then("withoutCredentials", []);
        }
        if let Some((body, declared)) = body.zip(operation.body.as_ref()) {
            if declared.media_type != "application/json" {
                request = request.then("contentType", [Code::string(&declared.media_type)]);
            }
            request = request.then("body", [body]);
        }
        request
    }
}

pub fn start(method: &str, address: Vec<Code>) -> Code {
    match method {
        "GET" | "POST" | "PUT" | "PATCH" | "DELETE" => Code::call(&method.to_lowercase(), address),
        _ => Code::call("request", [Code::string(method)].into_iter().chain(address)),
    }
}

/// A value of the exchange whose reply is `reply`.
pub fn part_of(reply: Code, part: Part, keys: &[Key]) -> Code {
    match part {
        Part::Reply => select(reply, &Path::of(keys)),
        Part::Sent => select(Code::Atom(reply.then("sent", []).flat()), &Path::of(keys)),
        Part::Path => Code::Atom(reply.then("pathParameter", [Code::string(last_name(keys))]).flat()),
    }
}

fn spell_unique(unique: &Unique) -> String {
    let mut terms = if unique.alphabet == Alphabet::Hex && unique.length == Unique::LENGTH {
        vec![format!("unique({})", string(&unique.prefix))]
    } else {
        let prefix = (!unique.prefix.is_empty()).then(|| string(&unique.prefix));
        prefix
            .into_iter()
            .chain([format!("random({}, {})", string(unique.alphabet.letters()), unique.length)])
            .collect()
    };
    terms.extend((!unique.suffix.is_empty()).then(|| string(&unique.suffix)));
    terms.join(" + ")
}
