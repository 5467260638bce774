//! Writes how tests come by the credentials of antigen.yml.

use antigen_api_client::{Login, LoginAddress, TokenSource, User};
use antigen_openapi::Shape;
use serde_json::Value;

use super::fixtures::SIGN_UP_AND_LOG_IN;
use super::requests::{expecting, part_of, setting, start};
use super::source::Method;
use super::syntax::{Code, string};
use super::{Writer, assertions};
use crate::call::{Actor, Part};
use crate::explore::Account;
use crate::scenario::Status;
use crate::value::Key;

const USE_CREDENTIALS: &str = "useCredentials";
const USE_STRANGERS_CREDENTIALS: &str = "useOtherUsersCredentials";

/// The method that logs in the user whose credentials `user()` gives.
pub fn method_of(user: &str) -> String {
    format!("logInAs{}", super::syntax::pascal_case(user))
}

impl Writer<'_> {
    /// Where tests sign their users up, `signs_up` says whether these lines do that too.
    pub(super) fn become_stranger(&self, signs_up: bool) -> Vec<String> {
        let log_in = match self.known.templates.usual_session() {
            Some(_) if !signs_up => None,
            Some(_) if self.session_steps().is_some() => Some(SIGN_UP_AND_LOG_IN),
            Some(session) => Some(&*self.steps[&session.token.operation]),
            None => Some(USE_STRANGERS_CREDENTIALS),
        };
        ["switchUser"].into_iter().chain(log_in).map(|method| format!("{method}();")).collect()
    }

    pub(super) fn credential_methods(&self) -> Vec<Method> {
        let (actors, stranger): (Vec<Actor>, _) =
            (self.all_calls().iter().map(|it| it.actor).collect(), self.known.templates.stranger);
        let name_of = |user: usize| match user {
            0 => USE_CREDENTIALS.to_owned(),
            _ if Some(user) == stranger => USE_STRANGERS_CREDENTIALS.to_owned(),
            _ => method_of(&self.users[user]),
        };
        let is_named = |user: &usize| actors.contains(&Actor::User(*user));
        let is_used =
            |user: &usize| *user == 0 || is_named(user) || Some(*user) == stranger && actors.contains(&Actor::Stranger);
        let giver = |user: usize| Method {
            signature: format!("Credentials {}()", self.users[user]),
            lines: vec![format!("return credentialsOf({}, this::{});", string(&self.users[user]), name_of(user))],
            ..Method::default()
        };
        let method = |position: usize| {
            let (account, name) = (&self.known.accounts[position], name_of(position));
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
            let is_main = position == 0;
            let annotations = Vec::from_iter(is_main.then(|| "@BeforeEach".to_owned()));
            (!lines.is_empty() || !is_main).then(|| Method { annotations, signature: format!("void {name}()"), lines })
        };
        let users = 0..self.known.accounts.len();
        users.clone().filter(is_used).filter_map(method).chain(users.filter(is_named).map(giver)).collect()
    }

    fn log_in(&self, Account { user, logins, csrf, .. }: &Account, login: &Login) -> Vec<String> {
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
        lines.extend(authenticate(method, &login.carrier, &login.prefix, token, &login.suffix));
        if let Some(csrf) = csrf {
            let cookie = Code::Atom("login".to_owned()).then("cookie", [Code::string(&csrf.cookie)]);
            lines.extend(authenticate("authenticate", &csrf.header, "", cookie, ""));
        }
        lines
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
