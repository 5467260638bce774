//! A user of antigen.yml, logged in.

use antigen_api_client::{Auth, Login, LoginAddress, TokenSource, User};
use antigen_base::{Error, Result};
use antigen_openapi::{Credential, Location, Spec};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::connection::Connection;
use super::wire::{Request, encode};
use crate::BuiltinSettings;
use crate::run::Exchange;
use crate::value::plain_text;

pub struct Account {
    /// With its login in the form that the server takes.
    pub user: User,
    /// Those of its logins that worked.
    pub logins: Vec<Exchange>,
    pub csrf: Option<CsrfToken>,
    token: Option<String>,
}

/// A cookie of the login that the server wants back in a header too.
pub struct CsrfToken {
    pub cookie: String,
    pub header: String,
    value: String,
}

impl CsrfToken {
    /// The header is the one that the spec names, or else that of the cookie's framework.
    fn of(spec: &Spec, login: &Exchange) -> Option<Self> {
        let is_about_it = |name: &str| ["csrf", "xsrf"].iter().any(|word| name.to_lowercase().contains(word));
        let mut cookies = login.headers["set-cookie"].as_str()?.split("; ").filter_map(|it| it.split_once('='));
        let (cookie, value) = cookies.find(|(name, _)| is_about_it(name))?;
        let mut stated = spec.operations.iter().flat_map(|operation| {
            let schemes = operation.credentials.iter().filter_map(Credential::header);
            schemes.chain(operation.parameters.iter().filter(|it| it.location == Location::Header).map(|it| &*it.name))
        });
        let usual = match cookie {
            "csrftoken" => "X-CSRFToken",
            _ if cookie.to_lowercase().contains("xsrf") => "X-XSRF-TOKEN",
            _ => "X-CSRF-Token",
        };
        let header = stated.find(|name| is_about_it(name)).unwrap_or(usual).to_owned();
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        Some(Self { cookie: cookie.to_owned(), header, value })
    }
}

impl Account {
    pub fn new(user: &User) -> Self {
        Self { user: user.clone(), logins: Vec::new(), csrf: None, token: None }
    }

    pub fn name(&self, auth: &Auth) -> String {
        let given = [&self.user.name, &auth.main_name].into_iter().find(|name| !name.is_empty());
        given.map_or("main user".to_owned(), String::clone)
    }

    pub fn authenticate(&self, request: &mut Request) {
        self.add_fixed_credentials(request);
        self.csrf.iter().for_each(|csrf| request.add_header(&csrf.header, csrf.value.clone()));
        match self.user.login.as_ref().zip(self.token.as_ref()) {
            Some((login, token)) if login.is_in_query => request.add_query(&login.carrier, token),
            Some((login, token)) => request.add_header(&login.carrier, token.clone()),
            None => {}
        }
    }

    fn add_fixed_credentials(&self, request: &mut Request) {
        self.user.headers.iter().for_each(|(name, value)| request.add_header(name, value.clone()));
        self.user.query.iter().for_each(|(name, value)| request.add_query(name, value));
    }

    /// The options of curl that send its credentials, from the variables that tests read too.
    pub fn curl_options(&self) -> String {
        let User { headers, query, login, .. } = &self.user;
        let variable = |group, name| format!("${}", self.user.setting(group, name).variable);
        let mut all: Vec<_> = headers.keys().map(|name| (false, name, variable("header", name))).collect();
        all.extend(query.keys().map(|name| (true, name, variable("query", name))));
        all.extend(
            login.iter().map(|it| (it.is_in_query, &it.carrier, format!("{}${{TOKEN}}{}", it.prefix, it.suffix))),
        );
        let option = |(is_in_query, name, value): (bool, &String, String)| match is_in_query {
            true => format!(" --url-query \"{name}={value}\""),
            false => format!(" -H \"{name}: {value}\""),
        };
        all.into_iter().map(option).collect()
    }

    /// Does nothing for a user with fixed credentials.
    pub fn log_in(&mut self, connection: &mut Connection, settings: &BuiltinSettings) -> Result<()> {
        let Some(login) = self.user.login.clone() else { return Ok(()) };
        let mut exchange = Exchange::default();
        connection.transmit(&self.login_request(&login, &settings.api.base_url), &mut exchange)?;
        match token_of(&login, &exchange) {
            Some(token) => {
                let value = format!("{}{token}{}", login.prefix, login.suffix);
                settings.secrets.add(&token);
                settings.secrets.add_header(&value);
                self.token = Some(value);
                self.csrf =
                    CsrfToken::of(&settings.spec, &exchange).filter(|_| matches!(login.token, TokenSource::Cookies));
                self.csrf.iter().for_each(|csrf| settings.secrets.add(&csrf.value));
                self.logins.push(exchange);
                Ok(())
            }
            // The standard has every server take the client in a header, and some take it only in the form.
            None if login.has_client_in_header && self.logins.is_empty() => {
                self.user.login = Some(Login { has_client_in_header: false, ..login });
                self.log_in(connection, settings)
            }
            None => Err(self.failure(&login, &exchange)),
        }
    }

    fn login_request(&self, login: &Login, base_url: &str) -> Request {
        let mut request = Request { method: login.method.clone(), url: login.url(base_url), ..Request::default() };
        if !matches!(login.address, LoginAddress::Url(_)) {
            self.add_fixed_credentials(&mut request);
        }
        login.headers.iter().for_each(|(name, value)| request.add_header(name, value.clone()));
        let mut body = login.body.clone();
        if login.has_client_in_header {
            let [id, secret] =
                Login::CLIENT_FIELDS.map(|name| plain_text(&body.shift_remove(name).unwrap_or_default()));
            request.add_header("Authorization", Auth::basic(&encode(&id), &encode(&secret)));
        }
        if !body.is_empty() {
            let media_type = if login.is_form { "application/x-www-form-urlencoded" } else { "application/json" };
            request.set_body(media_type, &Value::from_iter(body));
        }
        request
    }

    fn failure(&self, login: &Login, exchange: &Exchange) -> Error {
        let whose = if self.user.name.is_empty() { String::new() } else { format!(" of {}", self.user.name) };
        let lacking = match &login.token {
            TokenSource::Body(keys) => format!("no token at `{}`", keys.join(".")),
            TokenSource::Header(name) => format!("no header {name}"),
            TokenSource::Cookies => "no cookie".to_owned(),
        };
        let (LoginAddress::Path(address) | LoginAddress::OnServer(address) | LoginAddress::Url(address)) =
            &login.address;
        let keys =
            exchange.reply.iter().filter_map(Value::as_object).flat_map(|reply| reply.keys().map(String::as_str));
        let hint = match keys.collect::<Vec<_>>() {
            keys if exchange.succeeded() && !keys.is_empty() => {
                format!(
                    "The reply has {}. Name the token under auth.login.token, or set `cookies: true`.",
                    keys.join(", ")
                )
            }
            _ => "Check the login's address and credentials under `auth` in antigen.yml.".to_owned(),
        };
        let request = format!("{} {}", login.method, address.split('?').next().unwrap_or_default());
        Error::bad_input(format!("The login{whose} {request} answered {}, with {lacking}", exchange.status)).hint(hint)
    }
}

fn token_of(login: &Login, exchange: &Exchange) -> Option<String> {
    let token = match &login.token {
        TokenSource::Body(keys) => keys.iter().try_fold(exchange.reply.as_ref()?, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })?,
        TokenSource::Header(name) => &exchange.headers[name.to_lowercase()],
        TokenSource::Cookies => &exchange.headers["set-cookie"],
    };
    token.as_str().filter(|token| !token.is_empty() && exchange.status < 400).map(str::to_owned)
}
