//! Finds a way to sign up and log in, for an API whose credentials the user did not configure.

use antigen_engine::Result;
use antigen_openapi::{Credential, Operation};

use super::Explorer;
use crate::call::{Call, Expr, Link, OperationId, Part};
use crate::recipes::Session;
use crate::request::{Draft, Style};
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves};
use crate::words;

/// The keys under which replies hold a token, the surest first.
const TOKEN_KEYS: [&str; 7] = ["accesstoken", "token", "jwt", "authtoken", "idtoken", "sessiontoken", "apikey"];
const MAX_CANDIDATES: usize = 3;

impl Explorer<'_> {
    pub(super) fn find_session(&mut self) -> Result<()> {
        if self.settings.api.auth.users().any(|user| user.has_credentials()) {
            return Ok(());
        }
        let with_password = self.allowed.iter().copied().filter(|&id| self.takes_password(self.operation(id)));
        let (logins, sign_ups): (Vec<_>, Vec<_>) = with_password.partition(|&id| is_login(self.operation(id)));
        for sign_up in sign_ups.into_iter().take(MAX_CANDIDATES) {
            self.search(&Call { operation: sign_up, ..Call::default() })?;
            let Some(sample) = self.known.recipes.reached.get(&sign_up).map(|recipe| recipe.sample.clone()) else {
                continue;
            };
            self.visited.insert(sign_up);
            for &login in logins.iter().take(MAX_CANDIDATES) {
                if self.log_in(login, &sample)? {
                    return Ok(());
                }
            }
            if self.start_session(&sample) {
                return Ok(());
            }
        }
        Ok(())
    }

    fn takes_password(&self, operation: &Operation) -> bool {
        let shape = self.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let is_password = |key: &&str| words::mentions(key, "password passwd passphrase");
        let holds_password = |key: &&str| is_password(key) || shape.member(key).writable_keys().iter().any(is_password);
        operation.method == "POST" && !operation.path.contains('{') && shape.writable_keys().iter().any(holds_password)
    }

    fn log_in(&mut self, login: OperationId, sign_up: &Exchange) -> Result<bool> {
        // Many login forms call the email address `username`.
        for (style, name_is_email) in [(Style::Minimal, false), (Style::Full, false), (Style::Minimal, true)] {
            let mut call: Call = Draft::new(&Vec::new(), style, 0).call(&self.linker(login));
            if let Some(body) = &mut call.body {
                use_account(body, "", sign_up, name_is_email);
            }
            let exchange = self.try_once(&call)?.exchange;
            if exchange.succeeded() && !call.links().is_empty() && self.start_session(&exchange) {
                self.visited.insert(login);
                self.learn(call, exchange);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn start_session(&mut self, exchange: &Exchange) -> bool {
        let found = leaves(exchange.part(Part::Reply), 3);
        let named =
            |key: &str| found.iter().find(|(keys, value)| value.is_string() && words::squash(last_name(keys)) == key);
        let Some((keys, _)) = TOKEN_KEYS.into_iter().chain([""]).find_map(named) else { return false };
        let mut credentials = self.spec.operations.iter().flat_map(|operation| &operation.credentials);
        let (header, prefix) = match credentials.find(|kind| matches!(kind, Credential::Bearer | Credential::Header(_)))
        {
            Some(Credential::Header(name)) if !name.eq_ignore_ascii_case("authorization") => (name.as_str(), ""),
            _ => ("Authorization", "Bearer "),
        };
        let token = Link { operation: exchange.operation, part: Part::Reply, keys: keys.clone(), owned: false };
        self.known.recipes.session = Some(Session { token, header: header.to_owned(), prefix: prefix.to_owned() });
        true
    }
}

fn is_login(operation: &Operation) -> bool {
    let last = words::segments(&operation.path).last().copied().unwrap_or_default();
    let name = words::squash(&format!("{last}{}", operation.id.as_deref().unwrap_or_default()));
    ["login", "signin", "token", "session", "authenticate"].iter().any(|word| name.contains(word)) || last == "auth"
}

/// Puts what the sign-up sent into each field of the same name.
fn use_account(value: &mut Expr, key: &str, sign_up: &Exchange, name_is_email: bool) {
    if let Expr::Object(members) = value {
        return members.iter_mut().for_each(|(key, member)| use_account(member, key, sign_up, name_is_email));
    }
    let sent = leaves(&sign_up.sent, 2);
    let named = |name: &str| sent.iter().find(|(keys, _)| words::squash(last_name(keys)) == name);
    let key = words::squash(key);
    let names_account = words::among(&key, "username user login identifier identity usernameoremail");
    let source: Option<&Vec<Key>> = match names_account {
        true if name_is_email => named("email"),
        true => named(&key).or_else(|| named("username")).or_else(|| named("email")),
        false => named(&key),
    }
    .map(|(keys, _)| keys);
    if let Some(keys) = source {
        *value = Expr::Link(Link { operation: sign_up.operation, part: Part::Sent, keys: keys.clone(), owned: true });
    } else if key == "granttype" {
        *value = Expr::text("password");
    }
}
