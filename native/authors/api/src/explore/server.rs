//! Sends calls as the right user, to the live server or to a stub.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use antigen_base::{Result, pattern};
use antigen_openapi::{JsonType, Operation, Shape, Spec};
use antigen_ownership::{Caller, Reader};
use serde_json::Value;

use super::account::Account;
use super::connection::Connection;
use super::liveness::{Liveness, Outage};
use super::wire::Request;
use super::{follow_ups, stub};
use crate::BuiltinSettings;
use crate::call::{Actor, Call, Expr, OperationId};
use crate::request_templates::{RequestTemplates, Session};
use crate::run::{Exchange, Run};
use crate::value::{Key, plain_text};

pub struct Server<'a> {
    settings: &'a BuiltinSettings,
    /// None where replies are made up from the spec.
    live: Option<Liveness<'a>>,
    stub: HashMap<OperationId, Option<Value>>,
    has_write_only_fields: bool,
    /// Whether a read that was to prove a thing the run's own got a 401.
    has_expired_token: bool,
    /// The main user's first.
    pub accounts: Vec<Account>,
}

impl<'a> Server<'a> {
    pub fn connect(settings: &'a BuiltinSettings, time_limit: Duration, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let mut connection =
            settings.live.then(|| Connection::new(&settings.api, time_limit, cancelled)).transpose()?;
        let mut accounts: Vec<Account> = settings.api.auth.users().map(Account::new).collect();
        if let Some(connection) = &mut connection {
            accounts.iter_mut().try_for_each(|account| account.log_in(connection, settings))?;
        }
        let has_write_only_fields = settings.spec.has_write_only_fields();
        let live = connection.map(|connection| Liveness::new(settings, connection));
        Ok(Self { settings, live, stub: HashMap::new(), has_write_only_fields, has_expired_token: false, accounts })
    }

    /// Sends `call` and adds the exchange to `run`. One that cannot be sent has status 0.
    pub fn send(&mut self, call: &Call, run: &mut Run, templates: &RequestTemplates) -> Result<Arc<Exchange>> {
        // A call that has begun goes on to the reads that prove its thing the run's own, so that it can be deleted.
        self.live.iter().try_for_each(|live| live.connection.stop_if_cancelled())?;
        let (spec, base_url) = (&self.settings.spec, &self.settings.api.base_url);
        let operation = &spec.operations[call.operation];
        let mut exchange = Exchange { operation: call.operation, ..Exchange::default() };
        match Request::of(base_url, operation, call, run, &mut exchange) {
            Some(request)
                if self.live.is_none() || !self.leads_to_excluded(operation, &request.url[base_url.len()..]) =>
            {
                if self.live.is_some() {
                    exchange.curl = request.curl(base_url, &self.curl_options(call, run, templates));
                }
                self.transmit(&request, call, run, templates, &mut exchange)?;
                let is_unauthorized = exchange.status == 401 || exchange.refusal.is_some() && self.has_expired_token;
                if is_unauthorized && call.actor != Actor::Forger && self.renew(call, run, templates)? {
                    self.transmit(&request, call, run, templates, &mut exchange)?;
                }
                if let Some(reply) = exchange.reply.as_mut().filter(|_| self.has_write_only_fields) {
                    take_out_write_only(
                        reply,
                        &spec.response_shape(operation, exchange.status),
                        &[],
                        &mut exchange.leaked,
                    );
                }
            }
            _ => {
                "an earlier reply lacked a value that this call needs".clone_into(&mut exchange.text);
                let is_lacking = |value: &Expr| value.links().iter().any(|link| run.resolve(link).is_none());
                let mut inputs = call.query.iter().chain(call.body.iter().flat_map(Expr::members));
                exchange.lacking = inputs.find(|(_, value)| is_lacking(value)).map(|(name, _)| name.clone());
                exchange.remedy = Some("Give that value under `values` in antigen.yml, or write this test by hand.");
            }
        }
        let exchange = Arc::new(exchange);
        run.exchanges.push(Arc::clone(&exchange));
        Ok(exchange)
    }

    pub fn is_fatal(&self, call: &Call) -> bool {
        self.live.as_ref().is_some_and(|live| live.is_fatal(call))
    }

    /// How often the server has gone down and come back.
    pub fn outages(&self) -> usize {
        self.live.as_ref().map_or(0, |live| live.outage_count)
    }

    /// All the time that requests have taken, without the pauses that a rate limit asks for.
    pub fn time_waited(&self) -> Duration {
        self.live.as_ref().map_or(Duration::ZERO, |live| live.connection.time_waited)
    }

    pub fn fatal_calls(&self) -> &[Outage] {
        self.live.as_ref().map_or(&[], |live| &live.outages)
    }

    fn account_of(&self, call: &Call, templates: &RequestTemplates) -> Option<usize> {
        match call.actor {
            Actor::Owner | Actor::Forger => Some(0),
            Actor::Stranger => Some(templates.stranger.unwrap_or(0)),
            Actor::User(user) => Some(user),
            Actor::Nobody => None,
        }
    }

    fn transmit(
        &mut self,
        request: &Request,
        call: &Call,
        run: &Run,
        templates: &RequestTemplates,
        exchange: &mut Exchange,
    ) -> Result<()> {
        let mut request = request.clone();
        if let Some(account) = self.account_of(call, templates) {
            let session = session_of(call, run, templates);
            if !session.is_some_and(|(session, _)| session.is_occasional) {
                self.accounts[account].authenticate(&mut request);
            }
            if let Some((session, token)) = session {
                request.add_header(&session.header, format!("{}{}", session.prefix, plain_text(token)));
            }
        }
        let BuiltinSettings { spec, api, ownership, .. } = self.settings;
        if let Some(header) = super::token_header(templates, &api.auth.main).filter(|_| call.actor == Actor::Forger) {
            request.alter_header(&header);
        }
        if let Some(live) = self.live.as_mut().filter(|_| call.asks_for_etag()) {
            follow_ups::add_current_etag(&mut live.connection, self.settings, &mut request)?;
        }
        let described = request.described(&api.base_url, &exchange.sent);
        let caller = Caller { guesses: true, uses_permission: call.is_permitted };
        self.has_expired_token = false;
        let admitted = self.with_reader(|reader| ownership.admit(Some(call.operation), &described, caller, reader));
        let clearance = match admitted {
            Ok(clearance) => clearance,
            Err(refusal) => {
                (exchange.status, exchange.reply, exchange.refusal) = (0, None, Some(refusal));
                return Ok(());
            }
        };
        exchange.refusal = None;
        exchange.absent_key = clearance.absent_key.clone();
        match &mut self.live {
            Some(live) => {
                live.transmit(call, &request, exchange)?;
                follow_ups::await_work(&mut live.connection, self.settings, &request, exchange)?;
                if is_stray_page(spec, exchange) {
                    (exchange.status, exchange.text) = (0, "a web page came, where the spec promises data".to_owned());
                    exchange.remedy = Some("Check the base URL, and that the server has this path.");
                }
            }
            None => {
                let operation = &spec.operations[call.operation];
                exchange.status = operation.success_status();
                exchange.reply =
                    self.stub.entry(call.operation).or_insert_with(|| stub::reply(spec, call.operation)).clone();
            }
        }
        let reply = exchange.described_reply();
        let outcome = self.with_reader(|reader| ownership.record(clearance, &described, &reply, reader));
        (exchange.is_unproven, exchange.new_id) = (outcome.is_unproven, outcome.new_id);
        if outcome.harm.is_some() {
            (exchange.status, exchange.reply, exchange.refusal) = (0, None, outcome.harm);
        }
        Ok(())
    }

    /// Lends the rules of ownership the means to read from the server, if there is one.
    fn with_reader<T>(&mut self, work: impl FnOnce(Option<&mut Reader<'_>>) -> T) -> T {
        let (BuiltinSettings { spec, api, .. }, Some(live)) = (self.settings, &mut self.live) else {
            return work(None);
        };
        work(Some(&mut |read: &antigen_ownership::Request| {
            let (request, operation) =
                (Request::of_read(&api.base_url, read), spec.find_operation(&read.method, &read.path)?);
            let names = antigen_openapi::parameter_names(&operation.path);
            let path = names.map(|name| (name.to_owned(), Expr::UnusedId)).collect();
            let call = Call { operation: spec.index_of(operation), path, ..Call::default() };
            let bare = Request {
                headers: Vec::new(),
                ..Request::of_read(&api.base_url, &antigen_ownership::Request { query: Vec::new(), ..read.clone() })
            };
            let mut exchange =
                Exchange { operation: call.operation, curl: bare.curl(&api.base_url, ""), ..Exchange::default() };
            live.transmit(&call, &request, &mut exchange).ok().filter(|()| exchange.status != 0)?;
            self.has_expired_token |= exchange.status == 401;
            Some(exchange.described_reply())
        }))
    }

    /// Logs in again, since the token may have expired. False where there is no login to repeat.
    fn renew(&mut self, call: &Call, run: &mut Run, templates: &RequestTemplates) -> Result<bool> {
        let Some((account, live)) = self.account_of(call, templates).zip(self.live.as_mut()) else { return Ok(false) };
        if self.accounts[account].user.login.is_some() && (account > 0 || !templates.is_signed_in(call)) {
            return self.accounts[account].log_in(&mut live.connection, self.settings).map(|()| true);
        }
        let session =
            session_of(call, run, templates).map(|(session, _)| session).filter(|_| call.actor == Actor::Owner);
        let Some(token) = session.map(|session| &session.token) else { return Ok(false) };
        // A sign-up that gives the token itself would give another account's.
        let login =
            templates.reached.get(&token.operation).map(|template| &template.call).filter(|it| !it.links().is_empty());
        let Some(login) = login else { return Ok(false) };
        let mut again = run.clone();
        again.exchanges.retain(|exchange| exchange.operation != token.operation);
        self.send(&Call { actor: Actor::Nobody, ..login.clone() }, &mut again, templates)?;
        run.token = again.resolve(token).cloned();
        Ok(run.token.is_some())
    }

    fn curl_options(&self, call: &Call, run: &Run, templates: &RequestTemplates) -> String {
        let session = session_of(call, run, templates).into_iter().map(|(session, _)| session);
        let token: String = session.map(|it| format!(" -H \"{}: {}${{TOKEN}}\"", it.header, it.prefix)).collect();
        self.account_of(call, templates).map_or(String::new(), |account| self.accounts[account].curl_options() + &token)
    }

    fn leads_to_excluded(&self, operation: &Operation, path: &str) -> bool {
        let is_excluded = |found: &Operation| self.settings.api.exclusions.matches(&found.method, &found.path);
        let literal = path.split('?').next().unwrap_or(path);
        self.settings.api.exclusions.matches(&operation.method, literal)
            || is_excluded(operation)
            || self.settings.spec.find_operation(&operation.method, path).is_some_and(is_excluded)
    }
}

/// The session that a call is made in, with its token.
fn session_of<'r>(call: &Call, run: &'r Run, templates: &'r RequestTemplates) -> Option<(&'r Session, &'r Value)> {
    let session =
        templates.session.as_ref().filter(|session| !session.is_occasional || templates.is_signed_in(call))?;
    let session = Some(session).filter(|_| !matches!(call.actor, Actor::User(_)))?;
    Some((session, run.token.as_ref().or_else(|| run.resolve(&session.token))?))
}

/// A server with a single-page application answers every path that it does not know with that page, and a 200.
fn is_stray_page(spec: &Spec, exchange: &Exchange) -> bool {
    let operation = &spec.operations[exchange.operation];
    let promised = operation.success_status();
    let promises_data = || {
        promised != 200 && operation.response(promised).is_some() && operation.response(200).is_none()
            || matches!(spec.response_shape(operation, promised).json_type(), Some(JsonType::Object | JsonType::Array))
    };
    exchange.status == 200 && pattern!(r"(?i)^\s*<(!doctype html|html)").is_match(&exchange.text) && promises_data()
}

/// Some frameworks show a secret as a row of stars.
fn is_masked(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.chars().all(|letter| letter == '*'))
}

/// So that no test comes to expect them.
fn take_out_write_only(value: &mut Value, shape: &Shape<'_>, keys: &[Key], taken: &mut Vec<Vec<Key>>) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|it| take_out_write_only(it, &shape.items(), &Key::First.after(keys), taken))
        }
        Value::Object(members) => {
            for key in shape.write_only_keys() {
                let leaked = members.shift_remove(key).filter(|value| !value.is_null() && !is_masked(value));
                taken.extend(leaked.map(|_| Key::name(key).after(keys)));
            }
            for (key, member) in members.iter_mut().filter(|(_, member)| member.is_object() || member.is_array()) {
                take_out_write_only(member, &shape.member(key), &Key::name(key).after(keys), taken);
            }
        }
        _ => {}
    }
}
