//! How tests come by the credentials of antigen.yml.

use antigen_api_client::{Login, LoginAddress, TokenSource, User};
use antigen_openapi::Shape;
use serde_json::Value;

use super::Builder;
use super::model::{Content, Encoding, Function, Kind, Predicate, Request, Sender, Statement, Term};
use crate::call::Actor;
use crate::explore::Account;
use crate::scenario::Status;
use crate::value::Key;

pub const USE_CREDENTIALS: &str = "useCredentials";
pub const USE_STRANGERS_CREDENTIALS: &str = "useOtherUsersCredentials";

impl Builder<'_> {
    /// The step that logs in the user whose credentials the step `user` gives.
    pub(super) fn log_in_as(&self, user: &str) -> String {
        self.spell(&format!("logInAs{}", antigen_openapi::words::pascal_case(user)))
    }

    /// Where tests sign their users up, `signs_up` says whether these statements do that too.
    pub(super) fn become_stranger(&self, signs_up: bool) -> Vec<Statement> {
        let log_in = match self.known.templates.usual_session() {
            Some(_) if !signs_up => None,
            Some(_) if self.session_steps().is_some() => Some(self.sign_up_and_log_in()),
            Some(session) => Some(Term::Step(self.steps[&session.token.operation].clone(), Vec::new())),
            None => Some(Term::Step(self.spell(USE_STRANGERS_CREDENTIALS), Vec::new())),
        };
        [Term::Client("switchUser", Vec::new())].into_iter().chain(log_in).map(Statement::Do).collect()
    }

    pub(super) fn credential_steps(&self) -> Vec<Function> {
        let (actors, stranger): (Vec<Actor>, _) =
            (self.all_calls().iter().map(|it| it.actor).collect(), self.known.templates.stranger);
        let name_of = |user: usize| match user {
            0 => self.spell(USE_CREDENTIALS),
            _ if Some(user) == stranger => self.spell(USE_STRANGERS_CREDENTIALS),
            _ => self.log_in_as(&self.users[user]),
        };
        let step_of = |user: usize| Term::Lambda(None, Box::new(Term::Step(name_of(user), Vec::new())));
        let is_named = |user: &usize| actors.contains(&Actor::User(*user));
        let is_used =
            |user: &usize| *user == 0 || is_named(user) || Some(*user) == stranger && actors.contains(&Actor::Stranger);
        let giver = |user: usize| {
            let credentials = Term::Client("credentialsOf", vec![Term::text(&self.users[user]), step_of(user)]);
            let statements = vec![Statement::Return(credentials)];
            Function { name: self.users[user].clone(), result: Some(Kind::User), statements, ..Function::default() }
        };
        let step = |position: usize| {
            let account = &self.known.accounts[position];
            let user = &account.user;
            let fixed =
                |method, group, name: &String| authenticate(method, name, Term::Setting(user.setting(group, name)));
            let headers = user.headers.keys().map(|name| fixed("authenticate", "header", name));
            let mut statements: Vec<_> =
                headers.chain(user.query.keys().map(|name| fixed("authenticateInQuery", "query", name))).collect();
            if let Some(login) = &user.login {
                statements.extend(self.log_in(account, login));
                statements.push(Statement::Do(Term::Client("renewCredentialsWith", vec![step_of(position)])));
            }
            let runs_before_each_test = position == 0;
            let step = Function { name: name_of(position), runs_before_each_test, statements, ..Function::default() };
            (!step.statements.is_empty() || !runs_before_each_test).then_some(step)
        };
        let users = 0..self.known.accounts.len();
        users.clone().filter(is_used).filter_map(step).chain(users.filter(is_named).map(giver)).collect()
    }

    fn log_in(&self, Account { user, logins, csrf, .. }: &Account, login: &Login) -> Vec<Statement> {
        let (status, is_json) = logins.first().map_or((200, true), |it| (it.status, it.is_labelled_json()));
        let name = self.variables.clone().claim(&["login", "session"]);
        let (reply, body) = (Term::Variable(name.clone()), Term::Body(name.clone(), is_json));
        let mut statements = vec![
            Statement::Let(Kind::Response, name.clone(), Term::Request(Box::new(login_request(user, login)))),
            Statement::Assert(reply.clone(), Predicate::HasStatus(Status::Exactly(status))),
        ];
        let replies: Vec<&Value> = logins.iter().flat_map(|exchange| &exchange.reply).collect();
        if let Some(first) = replies.first() {
            let expectation = self.catalog.expect(&replies, Shape::unknown(), None);
            statements.extend(self.form(&body, Some(first), &expectation, "login reply"));
        }
        let token = match &login.token {
            TokenSource::Body(keys) => {
                let keys: Vec<Key> =
                    keys.iter().map(|key| if key == "0" { Key::First } else { Key::name(key) }).collect();
                as_text(body.at(&keys), replies.first().and_then(|it| crate::value::value_at(it, &keys)))
            }
            TokenSource::Header(header) => Term::Header(name, header.clone()),
            TokenSource::Cookies => Term::Helper("cookiesOf", vec![reply.clone()]),
        };
        let method = if login.is_in_query { "authenticateInQuery" } else { "authenticate" };
        let value = Term::concat([Term::text(&login.prefix), token, Term::text(&login.suffix)]);
        statements.push(authenticate(method, &login.carrier, value));
        if let Some(csrf) = csrf {
            let cookie = Term::Helper("cookieOf", vec![reply, Term::text(&csrf.cookie)]);
            statements.push(authenticate("authenticate", &csrf.header, cookie));
        }
        statements
    }
}

fn login_request(user: &User, login: &Login) -> Request {
    let to = |address| Request::to(&login.method, address);
    let mut request = match &login.address {
        LoginAddress::Path(path) => to(Term::text(path)),
        LoginAddress::OnServer(path) => to(Term::concat([Term::Client("origin", Vec::new()), Term::text(path)])),
        LoginAddress::Url(_) => Request { sender: Sender::Nobody, ..to(Term::Setting(user.login_url_setting())) },
    };
    request.headers =
        login.headers.keys().map(|name| (name.clone(), Term::Setting(user.setting("login.header", name)))).collect();
    let mut body = login.body.clone();
    if login.has_client_in_header {
        let client = Login::CLIENT_FIELDS.map(|name| Term::Setting(user.setting("login", name)));
        request.headers.push(("Authorization".to_owned(), Term::Helper("basicAuth", client.into())));
        body.retain(|name, _| !Login::CLIENT_FIELDS.contains(&name.as_str()));
    }
    let (media_type, encoding) = match login.is_form {
        true => ("application/x-www-form-urlencoded", Encoding::Form),
        false => ("application/json", Encoding::Json),
    };
    let value = (!body.is_empty()).then(|| login_value(user, "", &Value::from_iter(body)));
    Request { content: value.map(|value| Content { value, media_type: media_type.to_owned(), encoding }), ..request }
}

/// Each text is read from the setting that has its keys as a name.
fn login_value(user: &User, name: &str, value: &Value) -> Term {
    let inner = |key: &str, value| login_value(user, format!("{name}.{key}").trim_start_matches('.'), value);
    match value {
        Value::String(_) => Term::Setting(user.setting("login", name)),
        Value::Object(members) => Term::Object(members.iter().map(|(key, it)| (key.clone(), inner(key, it))).collect()),
        Value::Array(items) => Term::List(items.iter().zip(0..).map(|(it, at)| inner(&format!("{at}"), it)).collect()),
        _ => Term::Literal(value.clone()),
    }
}

pub fn as_text(value: Term, seen: Option<&Value>) -> Term {
    if seen.is_some_and(Value::is_string) { value } else { Term::AsText(Box::new(value)) }
}

pub fn authenticate(method: &'static str, carrier: &str, value: Term) -> Statement {
    Statement::Do(Term::Client(method, vec![Term::text(carrier), value]))
}
