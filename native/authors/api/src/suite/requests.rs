//! Turns calls and their values into terms.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use antigen_openapi::{Operation, is_json, is_xml};
use serde_json::Value;

use super::Builder;
use super::model::{Content, Encoding, Kind, Request, Sender, Statement, Term};
use super::names::Scope;
use crate::call::{Actor, Alphabet, Call, Expr, Members, OperationId, Part, SetUpCall, Source, Unique};
use crate::request::patch;
use crate::run::Exchange;
use crate::value::{Key, last_name, plain_text, value_at};

/// The statements of a test or a step so far, and the replies that it holds.
pub struct Block {
    pub scope: Scope,
    pub statements: Vec<Statement>,
    pub by_call: BTreeMap<SetUpCall, Rc<Reply>>,
    /// `None` for a call of the run whose reply the test does not hold.
    pub by_position: Vec<Option<Rc<Reply>>>,
    /// The variable with the text that fields of the latest body share.
    repeated: Option<String>,
}

/// A variable that holds a response.
pub struct Reply {
    pub name: String,
    /// Its parsed body.
    pub body: Term,
    pub seen: Arc<Exchange>,
    /// The body that it was sent.
    sent: Option<(Expr, Encoding, bool)>,
    /// Those of its path's values that can be worked out again.
    path: Vec<(String, Term)>,
}

impl Reply {
    /// For the entries of all pages of a list.
    pub fn of_pages(name: &str, seen: &Arc<Exchange>) -> Rc<Self> {
        let (name, seen) = (name.to_owned(), Arc::clone(seen));
        Rc::new(Self { body: Term::Variable(name.clone()), name, seen, sent: None, path: Vec::new() })
    }

    pub fn variable(&self) -> Term {
        Term::Variable(self.name.clone())
    }

    pub fn part(&self, part: Part, keys: &[Key]) -> Term {
        let (name, key) = (self.name.clone(), last_name(keys).to_owned());
        match part {
            Part::Reply => self.body.clone().at(keys),
            Part::Sent => self.sent_value(keys).unwrap_or_else(|| Term::Sent(name).at(keys)),
            Part::Path => match self.path.iter().find(|(known, _)| *known == key) {
                Some((_, value)) => value.clone(),
                None if self.seen.path[&key].is_i64() => Term::AsInteger(Box::new(Term::PathValue(name, key))),
                None => Term::PathValue(name, key),
            },
            Part::Header => Term::Header(name, key),
            Part::Text => Term::Text(name),
            Part::ListedId => {
                let id = Term::Helper("idOf", vec![self.variable()]);
                if self.seen.part(part).is_number() { Term::AsInteger(Box::new(id)) } else { id }
            }
            Part::Location => Term::Helper("idInLocation", vec![self.variable()]),
            Part::Address => Term::Helper("lastSegment", vec![Term::AsText(Box::new(self.body.clone().at(keys)))]),
        }
    }

    /// `None` where the body as it was sent no longer tells the value with its type.
    pub fn sent_value(&self, keys: &[Key]) -> Option<Term> {
        let sent = Term::Sent(self.name.clone());
        match &self.sent {
            Some((body, Encoding::Json, true)) => {
                let Expr::List(steps) = body else { return Some(sent.at(keys)) };
                // A patch that the author makes has one step.
                let value = [&[Key::First, Key::name("value")], keys.get(1..)?].concat();
                (steps.len() == 1).then(|| sent.at(&value))
            }
            Some((_, Encoding::Json, _)) | None => Some(sent.at(keys)),
            Some((body, encoding, _)) => match body.at(keys) {
                Some(Expr::Literal(value)) => Some(Term::Literal(value.clone())),
                Some(Expr::File(file)) => Some(Term::Literal(file.value())),
                _ => {
                    let is_text = keys.len() == 1 && value_at(&self.seen.sent, keys).is_some_and(Value::is_string);
                    (is_text && matches!(encoding, Encoding::Form | Encoding::Multipart(_))).then(|| sent.at(keys))
                }
            },
        }
    }
}

impl Block {
    pub fn new(scope: Scope) -> Self {
        Self { scope, statements: Vec::new(), by_call: BTreeMap::new(), by_position: Vec::new(), repeated: None }
    }

    pub fn add(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// Puts `value` in a variable.
    pub fn declare(&mut self, kind: Kind, names: &[&str], value: Term) -> String {
        let name = self.scope.claim(names);
        self.add(Statement::Let(kind, name.clone(), value));
        name
    }

    pub fn variable_of(&self, call: SetUpCall) -> Term {
        self.by_call.get(&call).map_or(Term::Literal(Value::Null), |reply| reply.variable())
    }

    pub fn reply_at(&self, position: usize) -> Option<&Rc<Reply>> {
        self.by_position.get(position)?.as_ref()
    }

    pub fn source(&self, Source { position, part, keys }: &Source) -> Term {
        self.reply_at(*position).map_or(Term::Literal(Value::Null), |reply| reply.part(*part, keys))
    }

    pub fn value(&self, expr: &Expr) -> Term {
        self.value_in(expr, &Encoding::Json)
    }

    pub fn body(&mut self, body: &Expr, encoding: &Encoding) -> Term {
        self.repeated = body.repeated().map(|unique| self.declare(Kind::Scalar, &["confirmed"], random_text(unique)));
        self.value_in(body, encoding)
    }

    /// Only some encodings can hold a file.
    pub fn value_in(&self, expr: &Expr, encoding: &Encoding) -> Term {
        let all = |items: &[Expr]| items.iter().map(|item| self.value_in(item, encoding)).collect();
        match expr {
            Expr::Literal(value) | Expr::Given(value, None) => Term::Literal(value.clone()),
            Expr::Given(value, Some(name)) if value.is_number() => {
                Term::AsNumber(Box::new(Term::Setting(name.clone())))
            }
            Expr::Given(_, Some(name)) => Term::Setting(name.clone()),
            Expr::Unique(unique) => random_text(unique),
            Expr::Repeated(unique) => self.repeated.clone().map_or_else(|| random_text(unique), Term::Variable),
            Expr::Uuid => Term::Helper("uuid", Vec::new()),
            Expr::UnusedId => Term::Helper("unusedId", Vec::new()),
            Expr::HoursFromNow(hours) => Term::Helper("hoursFromNow", vec![Term::Literal((*hours).into())]),
            Expr::DaysFromNow(days) => Term::Helper("daysFromNow", vec![Term::Literal((*days).into())]),
            Expr::File(file) if matches!(encoding, Encoding::Multipart(_) | Encoding::Raw) => Term::File(file),
            Expr::File(file) => Term::Literal(file.value()),
            Expr::CurrentETag => Term::CurrentETag,
            Expr::Link(link) => match self.by_call.get(&link.source()) {
                Some(reply) => reply.part(link.part, &link.keys),
                None => Term::Literal(Value::Null),
            },
            Expr::At(source) => self.source(source),
            Expr::PartOf { whole, in_upper_case } => Term::Rest(Box::new(self.source(whole)), *in_upper_case),
            Expr::InUrl(source, name) => Term::Helper("queryValue", vec![self.source(source), Term::text(name)]),
            Expr::Object(members) => {
                Term::Object(members.iter().map(|(key, value)| (key.clone(), self.value_in(value, encoding))).collect())
            }
            Expr::List(items) => Term::List(all(items)),
            Expr::Copies(count, item) => Term::Copies(*count, Box::new(self.value_in(item, encoding))),
            Expr::Text(parts) => Term::concat(parts.iter().map(|part| match part {
                Expr::Link(_) => Term::AsText(Box::new(self.value(part))),
                _ => self.value(part),
            })),
            Expr::Joined(separator, items) => Term::Joined(*separator, all(items)),
        }
    }

    fn parameters(&self, members: &Members) -> Vec<(String, Term)> {
        let parameter = |(name, value): &(String, Expr)| match self.value(value) {
            whole @ (Term::Object(_) | Term::List(_) | Term::Copies(..)) => {
                (name.clone(), Term::AsJsonText(Box::new(whole)))
            }
            value => (name.clone(), value),
        };
        members.iter().map(parameter).collect()
    }
}

impl Builder<'_> {
    /// For the variable `name`, which holds the reply to `call`.
    pub(super) fn reply(&self, block: &Block, name: &str, call: &Call, seen: &Arc<Exchange>) -> Rc<Reply> {
        let is_known = |(_, value): &&(String, Expr)| match value {
            Expr::Link(link) => block.by_call.contains_key(&link.source()),
            _ => matches!(value, Expr::Literal(_) | Expr::Given(..) | Expr::At(_)),
        };
        let path = call.path.iter().filter(is_known).map(|(name, value)| (name.clone(), block.value(value))).collect();
        let is_patch = self.operation(call.operation).body.iter().any(|it| patch::is_json_patch(&it.media_type));
        let sent = call.body.clone().map(|body| (body, self.encoding(call), is_patch));
        let body = Term::Body(name.to_owned(), !self.settings.live || seen.is_labelled_json());
        Rc::new(Reply { name: name.to_owned(), body, seen: Arc::clone(seen), sent, path })
    }

    pub(super) fn encoding(&self, call: &Call) -> Encoding {
        let Some(declared) = &self.operation(call.operation).body else { return Encoding::Json };
        let is_plain_json = |(name, value): &&(String, Expr)| {
            declared.part_type(name).is_some_and(is_json) && !matches!(value, Expr::File(_) | Expr::Object(_))
        };
        match &call.body {
            _ if is_json(&declared.media_type) => Encoding::Json,
            Some(Expr::Object(members)) if declared.media_type.starts_with("multipart") => {
                Encoding::Multipart(members.iter().filter(is_plain_json).map(|(name, _)| name.clone()).collect())
            }
            Some(Expr::Object(_)) if is_xml(&declared.media_type) => Encoding::Xml,
            Some(Expr::Object(_)) => Encoding::Form,
            _ => Encoding::Raw,
        }
    }

    /// A call with nothing but its path.
    pub(super) fn address(&self, block: &Block, call: &Call) -> Request {
        let operation = self.operation(call.operation);
        let address = Term::text(&self.template(operation, call.operation));
        Request { path: block.parameters(&call.path), ..Request::to(&operation.method, address) }
    }

    /// With or without a slash at its end, as the server wants it.
    fn template(&self, operation: &Operation, id: OperationId) -> String {
        let template = operation.template();
        match template.strip_suffix('/') {
            _ if !self.redirected.contains(&id) => template,
            Some(bare) => bare.to_owned(),
            None => template + "/",
        }
    }

    pub(super) fn request(&self, block: &Block, call: &Call, body: Option<Term>) -> Request {
        let mut headers = block.parameters(&call.headers);
        let cookies = block.parameters(&call.cookies).into_iter().enumerate().flat_map(|(index, (name, value))| {
            let start = format!("{}{name}=", if index == 0 { "" } else { "; " });
            match value {
                Term::Literal(value) => vec![Term::text(&(start + &plain_text(&value)))],
                value => vec![Term::text(&start), Term::AsText(Box::new(value))],
            }
        });
        headers.extend((!call.cookies.is_empty()).then(|| ("Cookie".to_owned(), Term::concat(cookies))));
        for (name, _) in headers.iter_mut().filter(|(_, value)| matches!(value, Term::CurrentETag)) {
            "If-Match".clone_into(name);
        }
        let sender = match call.actor {
            Actor::Nobody => Sender::Nobody,
            Actor::Forger => Sender::Other(Term::Client("withAlteredToken", vec![Term::text(&self.token_header)])),
            Actor::User(user) => Sender::Other(Term::Step(self.users[user].clone(), Vec::new())),
            Actor::Owner | Actor::Stranger => Sender::CurrentUser,
        };
        let media_type = self.operation(call.operation).body.as_ref().map_or("application/json", |it| &it.media_type);
        let media_type = if let Some(Expr::File(file)) = call.body { file.labelled(media_type) } else { media_type };
        let content =
            body.map(|value| Content { value, media_type: media_type.to_owned(), encoding: self.encoding(call) });
        Request { query: block.parameters(&call.query), headers, sender, content, ..self.address(block, call) }
    }

    /// A key that is short may be somebody else's by the time that the test runs, so it is read first.
    pub(super) fn unless_taken(&self, block: &mut Block, mut request: Request, seen: &Exchange) -> Request {
        let Some(key) = &seen.absent_key else { return request };
        for (name, value) in request.path.iter_mut().filter(|(_, it)| matches!(it, Term::Helper(..) | Term::Concat(_)))
        {
            *value = Term::Variable(block.declare(Kind::Scalar, &[name, "key"], value.clone()));
        }
        let mut read = Request {
            path: request.path.clone(),
            sender: request.sender.clone(),
            ..Request::to("GET", request.address.clone())
        };
        if let (Some(content), Term::Literal(Value::String(template))) =
            (request.content.as_mut().filter(|_| !key.is_empty()), &request.address)
        {
            if !matches!(content.value, Term::Variable(_)) {
                content.value = Term::Variable(block.declare(Kind::Body, &["body"], content.value.clone()));
            }
            let keys: Vec<Key> = key.split('.').map(Key::name).collect();
            read.address = Term::text(&self.spec.item_path(template, "{newKey}"));
            read.path.push(("newKey".to_owned(), Term::Changed(Box::new(content.value.clone()), Vec::new()).at(&keys)));
        }
        block.add(Statement::AssumeAbsent(read));
        request
    }
}

fn random_text(unique: &Unique) -> Term {
    let (prefix, suffix, length) =
        (Term::text(&unique.prefix), Term::text(&unique.suffix), Term::Literal(unique.length.into()));
    match unique.alphabet {
        Alphabet::Hex if unique.length == Unique::LENGTH => {
            Term::concat([Term::Helper("unique", vec![prefix]), suffix])
        }
        Alphabet::Lower => Term::concat([prefix, Term::Helper("letters", vec![length]), suffix]),
        other => Term::concat([prefix, Term::Helper("randomText", vec![Term::text(other.letters()), length]), suffix]),
    }
}
