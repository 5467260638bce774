//! The `auth:` block. Any value in it may be a credential, so its errors show none.

mod fuzzing_commons;
mod login;

use antigen_api_client::{Auth, User};
use antigen_base::{Error, Result};
use indexmap::IndexMap;

use crate::reader::{Field, Section};
use crate::schema::{self, names};
use crate::values::{check_header_name, check_header_value};

pub const KEYS: [&str; 9] = names(&schema::AUTH);

pub fn read(field: &Field) -> Result<Auth> {
    let keys = field.section(&KEYS)?;
    let shared = read_user(&keys, User::default())?;
    let mut users = keys.read("file", |file| fuzzing_commons::read(file, &shared))?.unwrap_or_default();
    for (name, entry) in keys.read("users", Field::entries)?.unwrap_or_default() {
        let user = read_user(&entry.section(&names(&schema::USER))?, User { name: name.to_owned(), ..shared.clone() })?;
        add_user(&mut users, user, &entry)?;
    }
    let mut users = users.into_iter();
    let mut main = users.next().unwrap_or(shared);
    Ok(Auth { main_name: std::mem::take(&mut main.name), main, others: users.collect() })
}

fn add_user(users: &mut Vec<User>, user: User, entry: &Field) -> Result<()> {
    let variable = |user: &User| user.setting("", "").variable;
    if user.name.is_empty() || users.iter().any(|other| variable(other) == variable(&user)) {
        return Err(entry.error("has no name of its own", "Give each user a name that differs in its letters."));
    }
    if users.iter().any(|other| *other == User { name: other.name.clone(), ..user.clone() }) {
        return Err(entry.error("has the same credentials as another user", "Give each user an account of their own."));
    }
    users.push(user);
    Ok(())
}

/// `user` holds what all users share.
fn read_user(keys: &Section, mut user: User) -> Result<User> {
    for (name, value) in keys.read("headers", read_headers)?.unwrap_or_default() {
        user.set_header(&name, value);
    }
    for (one, other) in [("basic", "bearer"), ("login", "oauth2")] {
        if let Some(second) = keys.get(other)?.filter(|_| keys.get(one).is_ok_and(|it| it.is_some())) {
            return Err(second.error(format!("cannot stand beside `{one}`"), "Keep one of the two."));
        }
    }
    if let Some(basic) = keys.read("basic", |field| field.section(&names(&schema::BASIC)))? {
        let password = basic.read("password", Field::exact_text)?.unwrap_or_default();
        user.set_header("Authorization", Auth::basic(&basic.require("user", "qa")?.text()?, &password));
    }
    if let Some(token) = keys.written("bearer").map(header_value).transpose()? {
        user.set_header("Authorization", format!("Bearer {}", token.trim_start_matches("Bearer ")));
    }
    let mut cookies = Vec::new();
    for (name, cookie) in keys.read("cookies", Field::entries)?.unwrap_or_default() {
        check_header_name(name).map_err(|_| cookie.error("is not a cookie's name", "Write the name alone."))?;
        cookies.push(format!("{name}={}", header_value(&cookie)?));
    }
    if let Some(key) = keys.read("apiKey", |field| field.section(&names(&schema::API_KEY)))? {
        let name = header_name(key.require("name", "X-Api-Key")?)?;
        let value = header_value(key.require("value", "${env:API_KEY}")?)?;
        match key.read("in", |path| path.one_of("a place", &["header", "query", "cookie"]))?.as_deref() {
            Some("query") => drop(user.query.insert(name, value)),
            Some("cookie") => cookies.push(format!("{name}={value}")),
            _ => user.set_header(&name, value),
        }
    }
    if !cookies.is_empty() {
        user.set_header("Cookie", cookies.join("; "));
    }
    let own_login = keys.read("login", login::read)?.flatten().or(keys.read("oauth2", login::read_oauth2)?);
    Ok(User { login: own_login.or(user.login), ..user })
}

fn read_headers(field: &Field) -> Result<IndexMap<String, String>> {
    let mut headers = IndexMap::<String, String>::new();
    for (name, header) in field.entries()? {
        check_header_name(name).map_err(|advice| header.error("is not a header's name", advice))?;
        if headers.keys().any(|other| other.eq_ignore_ascii_case(name)) {
            return Err(header.error("is given twice", "Keep one of the two: the case of a header's name is ignored."));
        }
        headers.insert(name.to_owned(), header_value(&header)?);
    }
    Ok(headers)
}

fn header_name(field: &Field) -> Result<String> {
    let name = field.text()?;
    check_header_name(&name).map_err(|_| field.error("is not a header's name", "Write the name alone."))?;
    Ok(name)
}

fn header_value(field: &Field) -> Result<String> {
    let value = Some(field.text()?).filter(|value| !value.is_empty()).ok_or_else(|| no_value(field))?;
    check_header_value(&value).map_err(|advice| field.error("cannot be sent in a header", advice))?;
    Ok(value)
}

fn no_value(field: &Field) -> Error {
    field.error("has no value", "Give it one, in quotes if it starts with # or &. A variable must not be empty.")
}
