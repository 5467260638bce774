//! The `auth:` block. Any value in it may be a credential, so its errors show none.

use antigen_api::{Auth, Login};
use antigen_engine::{Result, Secrets};
use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::reader::Field;
use crate::values::{check_header_name, check_header_value, parse_url_path};
use crate::yaml::Value;

pub const KEYS: [&str; 2] = ["headers", "login"];
const LOGIN_KEYS: [&str; 6] = ["path", "method", "body", "token", "header", "prefix"];

pub fn read(field: &Field) -> Result<Auth> {
    let keys = field.section(&KEYS)?;
    let headers = keys.read("headers", read_headers)?.unwrap_or_default();
    Ok(Auth { headers, login: keys.read("login", read_login)?.flatten() })
}

fn read_headers(field: &Field) -> Result<IndexMap<String, String>> {
    let mut headers = IndexMap::<String, String>::new();
    for (name, header) in field.entries()? {
        check_header_name(name).map_err(|advice| header.error("is not a header's name", advice))?;
        if headers.keys().any(|other| other.eq_ignore_ascii_case(name)) {
            return Err(header.error("is given twice", "Keep one of the two: the case of a header's name is ignored."));
        }
        let value = header.text()?;
        if value.is_empty() {
            return Err(no_value(&header));
        }
        check_header_value(&value).map_err(|advice| header.error("cannot be sent in a header", advice))?;
        headers.insert(name.to_owned(), value);
    }
    Ok(headers)
}

fn no_value(field: &Field) -> antigen_engine::Error {
    field.error("has no value", "Give it one, in quotes if it starts with # or &. A variable must not be empty.")
}

fn read_login(field: &Field) -> Result<Option<Login>> {
    let keys = field.section(&LOGIN_KEYS)?;
    if keys.is_empty() {
        return Ok(None);
    }
    let mut login = Login {
        method: "POST".to_owned(),
        path: keys.require("path", "/auth/login")?.parsed("a path", parse_url_path)?,
        body: keys.read("body", read_body)?.unwrap_or_default(),
        token: "token".to_owned(),
        header: "Authorization".to_owned(),
        prefix: "Bearer ".to_owned(),
    };
    keys.set(&mut login.method, "method", |method| method.one_of("a method", &["POST", "PUT", "PATCH", "GET"]))?;
    keys.set(&mut login.token, "token", |token| {
        let text = token.text()?;
        let place = text.strip_prefix("$.").unwrap_or(&text);
        if place.split('.').any(str::is_empty) {
            return Err(token.error("is not a place in the reply", "Join keys with dots, such as data.accessToken."));
        }
        Ok(place.to_owned())
    })?;
    keys.set(&mut login.header, "header", |header| {
        let name = header.text()?;
        check_header_name(&name).map_err(|_| header.error("is not a header's name", "Write the name alone."))?;
        Ok(name)
    })?;
    // `prefix: ""` is the one way to say that the token stands alone.
    if let Some(prefix) = keys.written("prefix").filter(|prefix| !matches!(*prefix.node.value, Value::Empty)) {
        login.prefix = prefix.exact_text()?;
        check_header_value(&login.prefix).map_err(|advice| prefix.error("cannot be sent in a header", advice))?;
        // YAML drops the space after an unquoted `Bearer`.
        if is_bare(prefix) && login.prefix.ends_with(char::is_alphanumeric) {
            login.prefix.push(' ');
        }
    }
    Ok(Some(login))
}

fn is_bare(field: &Field) -> bool {
    matches!(*field.node.value, Value::Scalar { quoted: false, .. })
}

fn read_body(field: &Field) -> Result<IndexMap<String, Json>> {
    let entry = |(name, value): (&str, Field)| {
        let is_nested = value.is_map() || value.is_list();
        let json = if is_nested || !is_credential(name, &value) {
            read_json(name, &value)?
        } else if value.is_blank()? {
            return Err(no_value(&value));
        } else {
            // Only text is kept out of the tests' source, so a password of digits must not become a number.
            Json::String(value.exact_text()?)
        };
        Ok((name.to_owned(), json))
    };
    field.entries()?.into_iter().map(entry).collect()
}

fn is_credential(name: &str, field: &Field) -> bool {
    let Value::Scalar { text, .. } = &*field.node.value else { return Secrets::is_sensitive_name(name) };
    text.contains("${env:") || (Secrets::is_sensitive_name(name) && !["true", "false"].contains(&text.as_str()))
}

fn read_json(name: &str, field: &Field) -> Result<Json> {
    match &*field.node.value {
        Value::Map(_) => {
            let entry = |(name, value): (&str, Field)| Ok((name.to_owned(), read_json(name, &value)?));
            field.entries()?.into_iter().map(entry).collect::<Result<_>>().map(Json::Object)
        }
        Value::List(_) => field.all_items().iter().map(|item| read_json(name, item)).collect(),
        Value::Empty => Ok(Json::Null),
        Value::Scalar { .. } if is_credential(name, field) => Err(field.error(
            "is a credential below the top level of the body, so it would be written into the tests",
            "Log in outside Antigen, and give the token in `auth.headers`.",
        )),
        Value::Scalar { text, quoted } => {
            // `007` and `1.10` stay text: as numbers they would be sent differently.
            let literal = serde_json::from_str::<Json>(text).ok().filter(|json| !quoted && json.to_string().eq(text));
            Ok(literal.unwrap_or_else(|| Json::String(text.clone())))
        }
    }
}
