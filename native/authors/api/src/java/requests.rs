//! Renders calls and their values as Java expressions.

use std::collections::BTreeMap;

use antigen_api_client::Setting;
use antigen_openapi::{Operation, is_json};

use super::assertions::select;
use super::syntax::{Code, string};
use crate::call::{Actor, Alphabet, Call, Expr, OperationId, Part, Source, Unique};
use crate::expect::Path;
use crate::run::Exchange;
use crate::samples::TEXT;
use crate::scenario::Status;
use crate::value::{Key, last_name};

/// What a test calls the things that it refers to.
#[derive(Default, Clone)]
pub struct Variables<'w> {
    /// The variable that holds the reply of each earlier call.
    pub by_operation: BTreeMap<OperationId, String>,
    pub by_position: Vec<String>,
    /// The method that gives each user's credentials.
    pub users: &'w [String],
    pub token_header: &'w str,
}

impl Variables<'_> {
    pub fn name(&self, operation: OperationId) -> Code {
        Code::Atom(self.by_operation.get(&operation).cloned().unwrap_or_default())
    }

    fn at(&self, Source { position, part, keys }: &Source) -> Code {
        part_of(Code::Atom(self.by_position[*position].clone()), *part, keys)
    }

    pub fn value(&self, expr: &Expr) -> Code {
        match expr {
            Expr::Literal(value) | Expr::Given(value, None) => Code::literal(value),
            Expr::Given(value, Some(name)) if value.is_number() => Code::call("new BigDecimal", [setting(name)]),
            Expr::Given(_, Some(name)) => setting(name),
            Expr::Unique(unique) => Code::Atom(spell_unique(unique)),
            Expr::Uuid => Code::call("uuid", []),
            Expr::UnusedId => Code::call("unusedId", []),
            Expr::HoursFromNow(hours) => Code::call("hoursFromNow", [Code::Atom(hours.to_string())]),
            Expr::DaysFromNow(days) => Code::call("daysFromNow", [Code::Atom(days.to_string())]),
            Expr::File(file) if *file == TEXT => Code::Atom("TestData.SAMPLE_FILE".to_owned()),
            Expr::File(file) => Code::Atom(format!("SampleFile.{}", file.extension.to_uppercase())),
            Expr::CurrentETag => Code::Atom("null".to_owned()),
            Expr::Link(link) => part_of(self.name(link.operation), link.part, &link.keys),
            Expr::At(source) => self.at(source),
            Expr::PartOf { whole, in_upper_case } => {
                let case = if *in_upper_case { ".toUpperCase(Locale.ROOT)" } else { "" };
                Code::Atom(format!("{}.asText().substring(1){case}", self.at(whole).flat()))
            }
            Expr::InUrl(source, name) => {
                Code::Atom(self.at(source).then("queryParameter", [Code::string(name)]).flat())
            }
            Expr::Object(members) => members.iter().fold(Code::call("object", []), |object, (key, value)| {
                object.then("with", [Code::string(key), self.value(value)])
            }),
            Expr::List(items) => Code::call("List.of", items.iter().map(|item| self.value(item))),
            Expr::Copies(count, item) => {
                Code::call("Collections.nCopies", [Code::Atom(count.to_string()), self.value(item)])
            }
            Expr::Joined(separator, items) => {
                let items = items.iter().map(|item| self.value(item));
                Code::call("joined", [Code::string(&separator.to_string())].into_iter().chain(items))
            }
        }
    }

    /// The path's template and the values of its parameters.
    pub fn address(&self, operation: &Operation, call: &Call) -> Vec<Code> {
        [Code::string(&operation.template())]
            .into_iter()
            .chain(call.path.iter().map(|(_, value)| self.value(value)))
            .collect()
    }

    pub fn request(&self, operation: &Operation, call: &Call, body: Option<Code>) -> Code {
        let mut request = start(&operation.method, self.address(operation, call));
        for (method, parameters) in [("query", &call.query), ("header", &call.headers), ("cookie", &call.cookies)] {
            for (name, value) in parameters {
                request = match value {
                    Expr::CurrentETag => request.then("withCurrentETag", []),
                    _ => request.then(method, [Code::string(name), self.value(value)]),
                };
            }
        }
        request = match call.actor {
            Actor::Nobody => request.then("withoutCredentials", []),
            Actor::Forger => request.then("withAltered", [Code::string(self.token_header)]),
            Actor::User(user) => request.then("as", [Code::call(&self.users[user], [])]),
            Actor::Owner | Actor::Stranger => request,
        };
        if let Some(body) = body {
            if let Some(declared) = operation.body.as_ref().filter(|it| it.media_type != "application/json") {
                request = request.then("contentType", [Code::string(&declared.media_type)]);
            }
            for (part, media_type) in operation.body.iter().flat_map(|it| &it.part_types) {
                let is_plain =
                    |(name, it): &(String, Expr)| name == part && !matches!(it, Expr::File(_) | Expr::Object(_));
                if is_json(media_type) && call.body.iter().flat_map(Expr::members).any(is_plain) {
                    request = request.then("jsonPart", [Code::string(part)]);
                }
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

/// A key that is short may be somebody else's by the time that the test runs.
pub fn unless_taken(request: Code, exchange: &Exchange) -> Code {
    match exchange.absent_key.as_deref() {
        None => request,
        Some("") => request.then("unlessTaken", []),
        Some(key) => request.then("unlessTaken", [Code::string(key)]),
    }
}

/// Sends `request`. Unless `is_json` is false, a body must be labelled as JSON.
pub fn expecting(request: Code, status: Status, is_json: bool) -> Code {
    let request = if is_json { request } else { request.then("inAnyMediaType", []) };
    match status {
        Status::Exactly(status) => request.then("expect", [Code::Atom(status.to_string())]),
        Status::Success => request.then("expectSuccess", []),
        Status::Refusal => request.then("expectRefusal", []),
        Status::NoServerError => request.then("expectNoServerError", []),
    }
}

pub fn setting(setting: &Setting) -> Code {
    Code::call("setting", [Code::string(&setting.property), Code::string(&setting.variable)])
}

/// A value of the exchange whose reply is `reply`.
pub fn part_of(reply: Code, part: Part, keys: &[Key]) -> Code {
    match part {
        Part::Reply => select(reply, &Path::of(keys)),
        Part::Sent => select(Code::Atom(reply.then("sent", []).flat()), &Path::of(keys)),
        Part::Path => Code::Atom(reply.then("pathParameter", [Code::string(last_name(keys))]).flat()),
        Part::Header => Code::Atom(reply.then("header", [Code::string(last_name(keys))]).flat()),
        Part::Location => Code::Atom(reply.then("idInLocation", []).flat()),
    }
}

fn spell_unique(unique: &Unique) -> String {
    let mut terms = if unique.alphabet == Alphabet::Hex && unique.length == Unique::LENGTH {
        vec![format!("unique({})", string(&unique.prefix))]
    } else {
        let prefix = (!unique.prefix.is_empty()).then(|| string(&unique.prefix));
        let middle = match unique.alphabet {
            Alphabet::Lower => format!("letters({})", unique.length),
            alphabet => format!("random({}, {})", string(alphabet.letters()), unique.length),
        };
        prefix.into_iter().chain([middle]).collect()
    };
    terms.extend((!unique.suffix.is_empty()).then(|| string(&unique.suffix)));
    terms.join(" + ")
}
