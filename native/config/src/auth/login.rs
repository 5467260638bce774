//! `auth.login` and `auth.oauth2`.

use antigen_api_client::{Login, LoginAddress, TokenSource};
use antigen_base::Result;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{header_name, no_value, read_headers};
use crate::json::{is_credential, read_json};
use crate::reader::Field;
use crate::schema::{self, names};
use crate::values::{check_header_value, parse_url, parse_url_path};
use antigen_base::yaml::Value;

const KEYS: [&str; 10] = names(&schema::LOGIN);

pub fn read(field: &Field) -> Result<Option<Login>> {
    let keys = field.section(&KEYS)?;
    if keys.is_empty() {
        return Ok(None);
    }
    let mut login = Login::at(read_address(keys.require("path", "/auth/login")?)?);
    keys.set(&mut login.method, "method", |method| method.one_of("a method", &["POST", "PUT", "PATCH", "GET"]))?;
    keys.set(&mut login.headers, "headers", read_headers)?;
    keys.set(&mut login.body, "body", read_body)?;
    if let Some(form) = keys.get("form")? {
        if !login.body.is_empty() {
            return Err(form.error("cannot stand beside `body`", "Keep `body` for JSON, or `form` for a form."));
        }
        (login.body, login.is_form) = (read_body(form)?, true);
    }
    if keys.read("cookies", Field::flag)? == Some(true) {
        return Ok(Some(login.by_cookies()));
    }
    keys.set(&mut login.token, "token", |token| {
        let text = token.text()?;
        let location = text.strip_prefix("$.").unwrap_or(&text);
        if location.split('.').any(str::is_empty) {
            return Err(token.error("is not a place in the reply", "Join keys with dots, such as data.accessToken."));
        }
        Ok(TokenSource::Body(location.split('.').map(str::to_owned).collect()))
    })?;
    keys.set(&mut login.token, "tokenHeader", |header| header_name(header).map(TokenSource::Header))?;
    keys.set(&mut login.carrier, "header", header_name)?;
    // `prefix: ""` is the only way to say that the token has no prefix.
    if let Some(prefix) = keys.written("prefix").filter(|prefix| !matches!(*prefix.node.value, Value::Empty)) {
        login.prefix = prefix.exact_text()?;
        check_header_value(&login.prefix).map_err(|advice| prefix.error("cannot be sent in a header", advice))?;
        // YAML drops the space after an unquoted `Bearer`.
        let is_bare = matches!(*prefix.node.value, Value::Scalar { quoted: false, .. });
        if is_bare && login.prefix.ends_with(char::is_alphanumeric) {
            login.prefix.push(' ');
        }
    }
    Ok(Some(login))
}

/// The client credentials grant.
pub fn read_oauth2(field: &Field) -> Result<Login> {
    let keys = field.section(&names(&schema::OAUTH2))?;
    let address = read_address(keys.require("tokenUrl", "https://id.example.com/token")?)?;
    let fields = [
        ("grant_type", Some("client_credentials".to_owned())),
        ("client_id", Some(keys.require("clientId", "tests")?.text()?)),
        ("client_secret", Some(keys.require("clientSecret", "${env:CLIENT_SECRET}")?.text()?)),
        ("scope", keys.read("scope", |scope| Ok(scope.list(Field::text)?.join(" ")))?),
        ("audience", keys.read("audience", Field::text)?),
    ];
    Ok(Login {
        body: fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.into()))).collect(),
        is_form: true,
        has_client_in_header: true,
        token: TokenSource::Body(vec!["access_token".to_owned()]),
        ..Login::at(address)
    })
}

fn read_address(field: &Field) -> Result<LoginAddress> {
    if field.text()?.contains("://") {
        return field.parsed("a URL", parse_url).map(LoginAddress::Url);
    }
    field.parsed("a path", parse_url_path).map(LoginAddress::Path)
}

fn read_body(field: &Field) -> Result<IndexMap<String, Json>> {
    let entry = |(name, value): (&str, Field)| {
        if is_credential(name, &value) && value.is_blank()? {
            return Err(no_value(&value));
        }
        Ok((name.to_owned(), read_json(name, &value)?))
    };
    field.entries()?.into_iter().map(entry).collect()
}
