//! Sends calls as the right user, to the live server or to an imagined one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use antigen_engine::Result;
use antigen_openapi::{Operation, Shape};
use serde_json::Value;

use super::account::Account;
use super::connection::Connection;
use super::imagined;
use super::wire::Request;
use crate::BuiltinSettings;
use crate::call::{Actor, Call, OperationId};
use crate::recipes::Recipes;
use crate::run::{Exchange, Run};
use crate::value::{Key, plain_text};

pub struct Server<'a> {
    settings: &'a BuiltinSettings,
    /// None where replies are imagined from the spec.
    connection: Option<Connection>,
    imagined: HashMap<OperationId, Option<Value>>,
    has_write_only_fields: bool,
    /// The main user's, and then the stranger's.
    pub accounts: Vec<Account>,
}

impl<'a> Server<'a> {
    pub fn connect(settings: &'a BuiltinSettings, time_limit: Duration, cancelled: Arc<AtomicBool>) -> Result<Self> {
        let mut connection =
            settings.live.then(|| Connection::new(&settings.api, time_limit, cancelled)).transpose()?;
        let mut accounts: Vec<Account> = settings.api.auth.users().take(2).map(Account::new).collect();
        if let Some(connection) = &mut connection {
            accounts.iter_mut().try_for_each(|account| account.log_in(connection, settings))?;
        }
        let has_write_only_fields = settings.spec.has_write_only_fields();
        Ok(Self { settings, connection, imagined: HashMap::new(), has_write_only_fields, accounts })
    }

    /// Sends `call` and adds the exchange to `run`. One that cannot be sent has status 0.
    pub fn send(&mut self, call: &Call, run: &mut Run, recipes: &Recipes) -> Result<Arc<Exchange>> {
        let (spec, base_url) = (&self.settings.spec, &self.settings.api.base_url);
        let operation = &spec.operations[call.operation];
        let mut exchange = Exchange { operation: call.operation, ..Exchange::default() };
        match Request::of(base_url, operation, call, run, &mut exchange) {
            Some(_) if self.connection.is_none() => {
                exchange.status = operation.success_status();
                exchange.reply =
                    self.imagined.entry(call.operation).or_insert_with(|| imagined::reply(spec, operation)).clone();
            }
            Some(request) if !self.leads_to_excluded(operation, &request.url[base_url.len()..]) => {
                exchange.curl = request.curl(base_url, &self.curl_options(call, run, recipes));
                self.transmit(&request, call, run, recipes, &mut exchange)?;
                if exchange.status == 401 && self.renew(call, run, recipes)? {
                    self.transmit(&request, call, run, recipes, &mut exchange)?;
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
            _ => exchange.text = "an earlier reply lacked a value that this call needs".to_owned(),
        }
        let exchange = Arc::new(exchange);
        run.exchanges.push(Arc::clone(&exchange));
        Ok(exchange)
    }

    fn account_of(&self, call: &Call) -> Option<usize> {
        match call.actor {
            Actor::Owner => Some(0),
            Actor::Stranger => Some(self.accounts.len() - 1),
            Actor::Nobody => None,
        }
    }

    fn transmit(
        &mut self,
        request: &Request,
        call: &Call,
        run: &Run,
        recipes: &Recipes,
        exchange: &mut Exchange,
    ) -> Result<()> {
        let mut request = request.clone();
        if let Some(account) = self.account_of(call) {
            self.accounts[account].authenticate(&mut request);
            if let Some((session, token)) = recipes.session.as_ref().zip(session_token(run, recipes)) {
                request.add_header(&session.header, format!("{}{}", session.prefix, plain_text(token)));
            }
        }
        self.connection.iter_mut().try_for_each(|connection| connection.transmit(&request, exchange))
    }

    /// Logs in again, since the token may have expired. False where there is no login to repeat.
    fn renew(&mut self, call: &Call, run: &mut Run, recipes: &Recipes) -> Result<bool> {
        let Some((account, connection)) = self.account_of(call).zip(self.connection.as_mut()) else { return Ok(false) };
        if self.accounts[account].user.login.is_some() {
            return self.accounts[account].log_in(connection, self.settings).map(|()| true);
        }
        let session =
            recipes.session.as_ref().filter(|_| call.actor == Actor::Owner && session_token(run, recipes).is_some());
        let Some(token) = session.map(|session| &session.token) else { return Ok(false) };
        // A sign-up that gives the token itself would give another account's.
        let login =
            recipes.reached.get(&token.operation).map(|recipe| &recipe.call).filter(|it| !it.links().is_empty());
        let Some(login) = login else { return Ok(false) };
        let mut again = run.clone();
        again.exchanges.retain(|exchange| exchange.operation != token.operation);
        self.send(&Call { actor: Actor::Nobody, ..login.clone() }, &mut again, recipes)?;
        run.token = again.resolve(token).cloned();
        Ok(run.token.is_some())
    }

    fn curl_options(&self, call: &Call, run: &Run, recipes: &Recipes) -> String {
        let session = recipes.session.iter().filter(|_| session_token(run, recipes).is_some());
        let token: String = session.map(|it| format!(" -H \"{}: {}${{TOKEN}}\"", it.header, it.prefix)).collect();
        self.account_of(call).map_or(String::new(), |account| self.accounts[account].curl_options() + &token)
    }

    fn leads_to_excluded(&self, operation: &Operation, path: &str) -> bool {
        let is_excluded = |found: &Operation| self.settings.api.exclusions.excludes(&found.method, &found.path);
        is_excluded(operation) || self.settings.spec.find_operation(&operation.method, path).is_some_and(is_excluded)
    }
}

fn session_token<'r>(run: &'r Run, recipes: &Recipes) -> Option<&'r Value> {
    run.token.as_ref().or_else(|| run.resolve(&recipes.session.as_ref()?.token))
}

/// So that no test comes to expect them.
fn take_out_write_only(value: &mut Value, shape: &Shape<'_>, keys: &[Key], taken: &mut Vec<Vec<Key>>) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|it| take_out_write_only(it, &shape.items(), &Key::First.after(keys), taken))
        }
        Value::Object(members) => {
            for key in shape.write_only_keys() {
                let leaked = members.shift_remove(key).filter(|value| !value.is_null());
                taken.extend(leaked.map(|_| Key::name(key).after(keys)));
            }
            for (key, member) in members.iter_mut().filter(|(_, member)| member.is_object() || member.is_array()) {
                take_out_write_only(member, &shape.member(key), &Key::name(key).after(keys), taken);
            }
        }
        _ => {}
    }
}
