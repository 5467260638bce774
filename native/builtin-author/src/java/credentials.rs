//! Writes how tests come by the credentials of antigen.yml.

use antigen_api::{Login, LoginAddress, TokenSource, User};
use antigen_openapi::Shape;
use serde_json::Value;

use super::requests::{expecting, part_of, setting, start};
use super::source::Method;
use super::syntax::{Code, string};
use super::{Writer, assertions};
use crate::call::{Actor, Part};
use crate::explore::Account;
use crate::scenario::Status;
use crate::value::Key;

/// The method for the main user, and the one for the stranger.
pub const USE_CREDENTIALS: [&str; 2] = ["useCredentials", "useOtherUsersCredentials"];

impl Writer<'_> {
    pub(super) fn credential_methods(&self) -> Vec<Method> {
        let has_stranger = self.known.scenarios.iter().any(|it| it.call.actor == Actor::Stranger);
        let accounts = self.known.accounts.iter().zip(USE_CREDENTIALS).take(1 + usize::from(has_stranger));
        let method = |(account, name): (&Account, &str)| {
            let user = &account.user;
            let fixed = |method, group, name: &String| {
                Code::call(method, [Code::string(name), setting(&user.setting(group, name))])
            };
            let headers = user.headers.keys().map(|name| fixed("authenticate", "header", name));
            let all = headers.chain(user.query.keys().map(|name| fixed("authenticateInQuery", "query", name)));
            let mut lines: Vec<String> = all.flat_map(|call| call.statement("")).collect();
            if let Some(login) = &user.login {
                lines.extend(self.log_in(account, login));
                lines.push(format!("renewCredentialsWith(this::{name});"));
            }
            let is_main = name == USE_CREDENTIALS[0];
            let annotations = Vec::from_iter(is_main.then(|| "@BeforeEach".to_owned()));
            (!lines.is_empty() || !is_main).then(|| Method { annotations, signature: format!("void {name}()"), lines })
        };
        accounts.filter_map(method).collect()
    }

    fn log_in(&self, Account { user, logins, .. }: &Account, login: &Login) -> Vec<String> {
        let (status, is_json) = logins.first().map_or((200, true), |it| (it.status, it.is_labelled_json()));
        let mut lines =
            expecting(login_request(user, login), Status::Exactly(status), is_json).statement("Reply login = ");
        let replies: Vec<&Value> = logins.iter().flat_map(|exchange| &exchange.reply).collect();
        if !replies.is_empty() {
            lines.extend(assertions::expectation(
                "login",
                &self.catalog.expect(&replies, Shape::unknown(), None),
                &self.schemas,
            ));
        }
        let reply = Code::Atom("login".to_owned());
        let token = match &login.token {
            TokenSource::Body(keys) => {
                let keys: Vec<Key> =
                    keys.iter().map(|key| if key == "0" { Key::First } else { Key::name(key) }).collect();
                part_of(reply, Part::Reply, &keys)
            }
            TokenSource::Header(name) => part_of(reply, Part::Header, &[Key::name(name)]),
            TokenSource::Cookies => reply.then("cookies", []),
        };
        let method = if login.is_in_query { "authenticateInQuery" } else { "authenticate" };
        [lines, authenticate(method, &login.carrier, &login.prefix, token, &login.suffix)].concat()
    }
}

fn login_request(user: &User, login: &Login) -> Code {
    let mut request = match &login.address {
        LoginAddress::Path(path) => start(&login.method, vec![Code::string(path)]),
        LoginAddress::OnServer(path) => start(&login.method, vec![Code::Atom(format!("origin() + {}", string(path)))]),
        LoginAddress::Url(_) => {
            start(&login.method, vec![setting(&user.login_url_setting())]).then("withoutCredentials", [])
        }
    };
    for name in login.headers.keys() {
        request = request.then("header", [Code::string(name), setting(&user.setting("login.header", name))]);
    }
    let mut body = login.body.clone();
    if login.has_client_in_header {
        request = request.then("basic", Login::CLIENT_FIELDS.map(|name| setting(&user.setting("login", name))));
        body.retain(|name, _| !Login::CLIENT_FIELDS.contains(&name.as_str()));
    }
    if login.is_form {
        request = request.then("contentType", [Code::string("application/x-www-form-urlencoded")]);
    }
    if body.is_empty() { request } else { request.then("body", [login_value(user, "", &Value::from_iter(body))]) }
}

/// Each text is read from the setting that has its keys as a name.
fn login_value(user: &User, name: &str, value: &Value) -> Code {
    let inner = |key: &str, value| login_value(user, format!("{name}.{key}").trim_start_matches('.'), value);
    match value {
        Value::String(_) => setting(&user.setting("login", name)),
        Value::Object(members) => members.iter().fold(Code::call("object", []), |object, (key, it)| {
            object.then("with", [Code::string(key), inner(key, it)])
        }),
        Value::Array(items) => Code::call("List.of", items.iter().zip(0..).map(|(it, at)| inner(&format!("{at}"), it))),
        Value::Null => Code::Atom("null".to_owned()),
        _ => Code::literal(value),
    }
}

pub fn authenticate(method: &str, carrier: &str, prefix: &str, token: Code, suffix: &str) -> Vec<String> {
    let mut terms = vec![string(prefix), format!("{}.asText()", token.flat()), string(suffix)];
    terms.retain(|term| term != "\"\"");
    Code::call(method, [Code::string(carrier), Code::Atom(terms.join(" + "))]).statement("")
}
