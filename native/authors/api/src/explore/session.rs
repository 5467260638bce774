//! Finds a way to sign up and log in: for all tests if the user configured no credentials, and else for those that
//! change the caller's own account.

use antigen_base::Result;
use antigen_openapi::{Credential, Operation};
use antigen_ownership::{Effect, is_login, is_password};

use super::Explorer;
use super::search::Search;
use crate::call::{Actor, Call, Expr, Link, OperationId, Part};
use crate::request::{Draft, Style};
use crate::request_templates::{RequestTemplate, Session};
use crate::run::Exchange;
use crate::value::{Key, last_name, leaves};
use crate::words;

/// The keys under which replies hold a token, the surest first.
const TOKEN_KEYS: [&str; 7] = ["accesstoken", "token", "jwt", "authtoken", "idtoken", "sessiontoken", "apikey"];
const MAX_CANDIDATES: usize = 3;

impl Explorer<'_> {
    pub(super) fn find_session(&mut self) -> Result<()> {
        let is_occasional = self.has_credentials();
        let index = &self.settings.ownership.index;
        if is_occasional
            && !self.allowed.iter().any(|&id| index.is_about_caller(id) && !self.operation(id).path.contains('{'))
        {
            return Ok(());
        }
        let configured = super::logins(self.settings).into_iter().map(|login| self.spec.index_of(login));
        let candidates = self.allowed.iter().copied().chain(configured);
        let with_password = candidates.filter(|&id| self.takes_password(self.operation(id)));
        let (logins, sign_ups): (Vec<_>, Vec<_>) = with_password.partition(|&id| is_login(self.operation(id)));
        let is_sign_up = |id: &OperationId| {
            index.effect(*id) == Effect::Create
                || self.settings.ownership.is_permitted(*id) && !index.is_about_caller(*id)
        };
        let sign_ups: Vec<OperationId> = sign_ups.into_iter().filter(is_sign_up).take(MAX_CANDIDATES).collect();
        for sign_up in sign_ups.into_iter().filter(|_| !is_occasional || !logins.is_empty()) {
            // Other calls need the account, so a sign-up that the user has allowed cannot wait until the end.
            (self.goes_wide, self.searches_deeply) = (true, true);
            self.search(sign_up)?;
            (self.goes_wide, self.searches_deeply) = (false, false);
            let Some(sample) = self.known.templates.reached.get(&sign_up).map(|template| template.sample.clone())
            else {
                continue;
            };
            self.visited.insert(sign_up);
            for &login in logins.iter().take(MAX_CANDIDATES) {
                if self.log_in(login, &sample)? {
                    return Ok(());
                }
            }
            if !is_occasional && self.start_session(&sample) {
                return Ok(());
            }
        }
        Ok(())
    }

    fn has_credentials(&self) -> bool {
        self.settings.api.auth.main.has_credentials()
    }

    /// Whether it may be a sign-up or a login.
    fn takes_password(&self, operation: &Operation) -> bool {
        operation.usual_method == "POST" && !operation.path.contains('{') && self.has_password_field(operation)
    }

    pub(super) fn has_password_field(&self, operation: &Operation) -> bool {
        let shape = self.spec.shape(operation.body.as_ref().and_then(|body| body.schema));
        let is_password = |key: &&str| is_password(key);
        let holds_password = |key: &&str| is_password(key) || shape.member(key).writable_keys().iter().any(is_password);
        shape.writable_keys().iter().any(holds_password)
    }

    fn log_in(&mut self, login: OperationId, sign_up: &Exchange) -> Result<bool> {
        // Many login forms call the email address `username`.
        for (style, name_is_email) in [(Style::Minimal, false), (Style::Full, false), (Style::Minimal, true)] {
            let mut call: Call = Draft::new(&Vec::new(), style, 0).call(&self.linker(login));
            if self.has_credentials() {
                call.actor = Actor::Nobody;
            }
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

    /// A call that checks a password gets the name and the password of an account that the test has made.
    pub(super) fn try_own_accounts(&mut self, search: &mut Search) -> Result<()> {
        let Some((call, _)) = search.refused().filter(|(call, _)| self.searches_deeply && call.body.is_some()) else {
            return Ok(());
        };
        // A create that takes a password would only make the same account again.
        let is_create = self.settings.ownership.index.effect(call.operation) == Effect::Create;
        if is_create && !is_login(self.operation(call.operation)) {
            return Ok(());
        }
        let templates = &self.known.templates;
        let is_sign_up = |template: &&RequestTemplate| {
            let id = template.call.operation;
            templates.creates(id)
                && self.takes_password(self.operation(id))
                && call.target().is_none_or(|target| target == id)
                && self.linker(call.operation).cost_of(id, &[]).is_some()
        };
        let with_account = |(sign_up, name_is_email): (&RequestTemplate, bool)| {
            let (mut other, mut made) = (call.clone(), Exchange::clone(&sign_up.sample));
            // An account may be made without a password.
            let fields = self.unsent_fields(&call.preceded_by(made.operation)).into_iter();
            for field in fields.filter(|it| it.operation == made.operation && it.key == "password") {
                made.sent.as_object_mut()?.insert(field.key.clone(), "any".into());
                other.earlier_fields = vec![field];
            }
            other.body.iter_mut().for_each(|body| use_account(body, "", &made, name_is_email));
            let is_its_password = |link: &&Link| link.part == Part::Sent && is_password(last_name(&link.keys));
            other.links().iter().any(is_its_password).then_some(other)
        };
        let sign_ups = templates.reached.values().filter(is_sign_up).take(MAX_CANDIDATES);
        let calls: Vec<_> = sign_ups.flat_map(|it| [(it, false), (it, true)]).filter_map(with_account).collect();
        for other in calls {
            if !search.has_succeeded() && !self.is_late() {
                self.attempt(other, search)?;
            }
        }
        Ok(())
    }

    fn start_session(&mut self, exchange: &Exchange) -> bool {
        let found = leaves(exchange.part(Part::Reply), 3);
        let named =
            |key: &str| found.iter().find(|(keys, value)| value.is_string() && words::squash(last_name(keys)) == key);
        let Some((keys, _)) = TOKEN_KEYS.into_iter().chain([""]).find_map(named) else { return false };
        let mut credentials = self.spec.operations.iter().flat_map(|operation| &operation.credentials);
        let scheme = credentials.find(|kind| matches!(kind, Credential::Bearer | Credential::Header { .. }));
        let (header, prefix) = match scheme {
            Some(Credential::Header { name, prefix })
                if !prefix.is_empty() || !name.eq_ignore_ascii_case("authorization") =>
            {
                (name.as_str(), prefix.as_str())
            }
            _ => ("Authorization", "Bearer "),
        };
        let token = Link {
            operation: exchange.operation,
            part: Part::Reply,
            keys: keys.clone(),
            owned: false,
            is_second: false,
        };
        self.known.templates.session = Some(Session {
            token,
            header: header.to_owned(),
            prefix: prefix.to_owned(),
            is_occasional: self.has_credentials(),
        });
        true
    }
}

/// Puts what the sign-up sent into each field of the same name.
fn use_account(value: &mut Expr, key: &str, sign_up: &Exchange, name_is_email: bool) {
    if let Expr::Object(members) = value {
        return members.iter_mut().for_each(|(key, member)| use_account(member, key, sign_up, name_is_email));
    }
    let sent = leaves(&sign_up.sent, 2);
    let named = |name: &str| sent.iter().find(|(keys, _)| words::squash(last_name(keys)) == name);
    let is_present_password = is_password(key) && words::mentions(key, "old current existing");
    let key = words::squash(key);
    let names_account = words::among(&key, "username user login identifier identity usernameoremail");
    let source: Option<&Vec<Key>> = match names_account {
        true if name_is_email => named("email"),
        true => named(&key).or_else(|| named("username")).or_else(|| named("email")),
        false if is_present_password || key == "password" => named("password").or_else(|| named("password1")),
        false => named(&key),
    }
    .map(|(keys, _)| keys);
    if let Some(keys) = source {
        *value = Expr::Link(Link {
            operation: sign_up.operation,
            part: Part::Sent,
            keys: keys.clone(),
            owned: true,
            is_second: false,
        });
    } else if key == "granttype" {
        *value = Expr::text("password");
    }
}
